//! `property`.

use std::cell::Cell;

use super::is_abstract;
use crate::prelude::*;

#[layout]
pub struct Property {
    base: Object,
    pub getter: Field,
    setter: Field,
    deleter: Field,
    doc: Field,
    name: Field,
    /// Whether the docstring was taken from the getter, and so should follow a new one.
    has_getter_doc: Cell<bool>,
}

/// An attribute whose reading, assignment and deletion call functions.
#[class(
    name = "property",
    export = "PyProperty_Type",
    flags(BASE_TYPE),
    fields = fields!(Property: c"fget" readonly getter, c"fset" readonly setter, c"fdel" readonly deleter, c"__doc__" writable doc)
)]
impl Property {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        let [getter, setter, deleter, doc, name] = [const { Field::empty() }; _];
        Self { base: Object::blank(), getter, setter, deleter, doc, name, has_getter_doc: Cell::new(false) }
            .allocate_as(class)
    }

    #[slot]
    fn init(
        &self,
        #[named]
        #[default(None)]
        fget: Option<&Object>,
        #[default(None)] fset: Option<&Object>,
        #[default(None)] fdel: Option<&Object>,
        #[default(None)] doc: Option<&Object>,
    ) -> PyResult<()> {
        let fields =
            [(&self.getter, fget), (&self.setter, fset), (&self.deleter, fdel), (&self.doc, None), (&self.name, None)];
        fields.into_iter().for_each(|(field, value)| field.set(value.map(Object::retain)));
        let inherited = match (doc, fget) {
            (None, Some(getter)) => getter.find_attr(name!("__doc__"))?.filter(|doc| !doc.is_none()),
            _ => None,
        };
        self.has_getter_doc.set(inherited.is_some());
        let doc = doc.or(inherited.as_deref());
        if self.is_exact::<Self>() {
            self.doc.set(doc.map(Object::retain));
            return Ok(());
        }
        // A subclass's own `__doc__` hides the field. If it has no dict either, only a getter's docstring is missed.
        let stored = self.set_attr(name!("__doc__"), doc.unwrap_or(none()));
        if inherited.is_some() { stored } else { stored.catch(exc::AttributeError).map(drop) }
    }

    fn known_name(&self) -> PyResult<Option<Owned>> {
        match (self.name.get(), self.getter.get()) {
            (None, Some(getter)) => getter.find_attr(name!("__name__")),
            (name, _) => Ok(name),
        }
    }

    #[cold]
    fn lacks(&self, role: &str, instance: &Object) -> PyResult<Owned> {
        let class = instance.class().qualified_name()?.as_object().repr()?;
        Err(match self.known_name()? {
            Some(name) => raise!(AttributeError, "property {} of {class} object has no {role}", name.repr()?),
            None => raise!(AttributeError, "property of {class} object has no {role}"),
        })
    }

    #[slot]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        let Some(instance) = instance.and_then(Object::unless_none) else { return self.into_py() };
        self.getter.get().map_or_else(|| self.lacks("getter", instance), |getter| getter.call(&[instance]))
    }

    #[slot]
    fn descr_set(&self, instance: &Object, value: Option<&Object>) -> PyResult<()> {
        let result = match value {
            Some(value) => {
                self.setter.get().map_or_else(|| self.lacks("setter", instance), |it| it.call(&[instance, value]))
            }
            None => self.deleter.get().map_or_else(|| self.lacks("deleter", instance), |it| it.call(&[instance])),
        };
        result.map(drop)
    }

    /// A copy in which one of the three functions is another.
    fn copy_with(&self, replaced: &Field, function: &Object) -> PyResult<Owned> {
        let [getter, setter, deleter] = [&self.getter, &self.setter, &self.deleter].map(|field| {
            function
                .unless_none()
                .filter(|_| std::ptr::eq(field, replaced))
                .map_or_else(|| field.get_or_none(), Object::retain)
        });
        let doc = self.doc.get().filter(|_| !self.has_getter_doc.get() || getter.is_none());
        let copy =
            Object::call(&self.class().to_object(), &[&getter, &setter, &deleter, doc.as_deref().unwrap_or(none())])?;
        copy.downcast::<Self>().inspect(|copy| copy.name.set(self.name.get()));
        Ok(copy)
    }

    /// A copy of the property that reads with this function.
    #[method]
    fn getter(&self, object: &Object) -> PyResult<Owned> {
        self.copy_with(&self.getter, object)
    }

    /// A copy of the property that assigns with this function.
    #[method]
    fn setter(&self, object: &Object) -> PyResult<Owned> {
        self.copy_with(&self.setter, object)
    }

    /// A copy of the property that deletes with this function.
    #[method]
    fn deleter(&self, object: &Object) -> PyResult<Owned> {
        self.copy_with(&self.deleter, object)
    }

    /// Tells the property its name.
    #[method]
    fn __set_name__(&self, args: Args<'_>) -> PyResult<()> {
        let given = args.reject_keywords("property.__set_name__")?;
        let &[_, name] = given else {
            return Err(raise!(
                TypeError,
                "__set_name__() takes 2 positional arguments but {} were given",
                given.len()
            ));
        };
        self.name.set(name.retain());
        Ok(())
    }

    #[getter]
    fn __name__(&self) -> PyResult<Owned> {
        self.known_name()?.ok_or_else(|| raise!(AttributeError, "'property' object has no attribute '__name__'"))
    }

    #[setter]
    fn set___name__(&self, value: Option<&Object>) {
        self.name.set(value.map(Object::retain));
    }

    #[getter]
    fn __isabstractmethod__(&self) -> PyResult<bool> {
        Ok(is_abstract(self.getter.get())? || is_abstract(self.setter.get())? || is_abstract(self.deleter.get())?)
    }
}
