//! `typing.TypeAliasType`: what a `type` statement makes.

use super::lazy::Lazy;
use super::parameters::Parameter;
use super::{as_arguments, calling_module, iterate_unpacked};
use crate::prelude::*;
use crate::types::{generic_alias, union};

#[layout]
pub struct TypeAlias {
    base: Object,
    name: Owned<Str>,
    parameters: Owned<Tuple>,
    value: Lazy,
    /// Missing if it is that of the function which gives the value.
    module: Field,
}

/// The alias for a statement's name, type parameters or `None`, and the function that gives its value.
pub fn type_alias(parts: &Tuple) -> PyResult<Owned> {
    let &[name, parameters, function] = parts.as_slice() else {
        return Err(raise!(TypeError, "a type alias is made of a name, parameters and a function"));
    };
    let parameters = parameters.unless_none().map_or(Ok(Tuple::empty()), Object::extract)?.retain();
    let (name, value) = (name.extract::<&Str>()?.retain(), Lazy::deferred(Some(function)));
    TypeAlias { base: Object::blank(), name, parameters, value, module: Field::empty() }.allocate().into_py()
}

fn check_parameters(parameters: &Tuple) -> PyResult<()> {
    let mut follows_default = false;
    for object in parameters.iter() {
        let parameter = Parameter::of(object)?;
        if follows_default && !parameter.has_default()? {
            let shown = object.repr()?;
            return Err(raise!(TypeError, "non-default type parameter '{shown}' follows default type parameter"));
        }
        follows_default = parameter.has_default()?;
    }
    Ok(())
}

/// Another name for a type, as a `type` statement makes it.
#[class(name = "typing.TypeAliasType", export = "_PyTypeAlias_Type")]
impl TypeAlias {
    #[slot]
    fn new(
        class: &Type,
        #[named] name: &Str,
        value: &Object,
        #[keyword] type_params: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        let parameters = type_params.map_or(Some(Tuple::empty()), Object::downcast);
        let parameters = parameters.ok_or_else(|| raise!(TypeError, "type_params must be a tuple"))?.retain();
        check_parameters(&parameters)?;
        let (value, module) = (Lazy::known(Some(value.retain())), Field::new(calling_module()));
        Self { base: Object::blank(), name: name.retain(), parameters, value, module }.allocate_as(class)
    }

    #[getter]
    #[slot(repr)]
    #[method(name = "__reduce__")]
    fn __name__(&self) -> &Str {
        &self.name
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        iterate_unpacked(self)
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        union::or(left, right)
    }

    #[slot]
    fn subscript(&self, item: &Object) -> PyResult<Owned> {
        if self.parameters.is_empty() {
            return Err(raise!(TypeError, "Only generic type aliases are subscriptable"));
        }
        generic_alias::new(self, item)
    }

    /// The type parameters, with a variadic one unpacked.
    #[getter]
    fn __parameters__(&self) -> PyResult<Owned<Tuple>> {
        as_arguments(&self.parameters)
    }

    /// The type parameters.
    #[getter]
    fn __type_params__(&self) -> &Tuple {
        &self.parameters
    }

    /// The type that it stands for.
    #[getter]
    fn __value__(&self) -> PyResult<Option<Owned>> {
        self.value.get()
    }

    /// A function that gives the type in an annotation format.
    #[getter]
    fn evaluate_value(&self) -> PyResult<Option<Owned>> {
        self.value.evaluator()
    }

    #[getter]
    fn __module__(&self) -> PyResult<Option<Owned>> {
        self.value.function().map_or_else(|| Ok(self.module.get()), |function| function.find_attr(name!("__module__")))
    }
}
