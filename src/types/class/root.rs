//! `object`, the root of all classes.

use super::pickling;
use crate::object::attribute::{generic_getattr, generic_setattr};
use crate::object::construct::PLAIN_CONSTRUCTION;
use crate::object::{check_stack, generic_alloc};
use crate::prelude::*;
use crate::types::not_implemented;

/// The base of all classes. Its own instances have an identity and nothing else.
#[class(
    name = "object", export = "PyBaseObject_Type", flags(BASE_TYPE), setup = set_up,
    include(PLAIN_CONSTRUCTION, pickling::PICKLING), doc_signature = "()", ends_quietly = true
)]
impl Object {
    #[slot(repr)]
    fn plain_repr(&self) -> PyResult<Owned<Str>> {
        let class = self.class().retain();
        match class.module_name().filter(|module| **module != *"builtins") {
            Some(module) => Str::format(format_args!("<{module}.{} object at {self:p}>", class.qualified_name()?)),
            None => Str::format(format_args!("<{} object at {self:p}>", class.name())),
        }
    }

    #[slot(str)]
    fn plain_str(&self) -> PyResult<Owned> {
        self.ask_repr().unwrap_or_else(|| self.plain_repr().into_py())
    }

    #[slot(hash)]
    fn plain_hash(&self) -> isize {
        self.identity_hash()
    }

    #[slot(compare)]
    fn plain_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        match op {
            CompareOp::Equal => or_not_implemented(self.is(other).then_some(true)),
            CompareOp::NotEqual if let Some(equal) = self.ask_comparison(other, CompareOp::Equal) => {
                let equal = equal?;
                if equal.is_not_implemented() { Ok(equal) } else { (!equal.is_true()?).into_py() }
            }
            _ => not_implemented().into_py(),
        }
    }

    /// The class that the object is an instance of.
    #[getter]
    fn __class__(&self) -> &Type {
        self.class()
    }

    #[setter]
    fn set___class__(&self, value: Option<&Object>) -> PyResult<()> {
        self.assign_class(value.ok_or_else(|| raise!(TypeError, "can't delete __class__ attribute"))?)
    }

    /// Lets an abstract base class decide issubclass(): True, False, or NotImplemented for the usual rule.
    #[classmethod]
    fn __subclasshook__(_class: &Type, _object: &Object) -> &'static Object {
        not_implemented()
    }

    /// Called with each new subclass. This one does nothing.
    #[classmethod]
    fn __init_subclass__(class: &Type, args: Args<'_>) -> PyResult<()> {
        if args.is_empty() {
            return Ok(());
        }
        let method = format!("{}.__init_subclass__", class.qualified_name()?);
        let count = args.reject_keywords(&method)?.len();
        Err(raise!(TypeError, "{method}() takes no arguments ({count} given)"))
    }

    /// Gives str(self), and accepts only an empty specification.
    #[method]
    fn __format__(&self, format_spec: &Str) -> PyResult<Owned<Str>> {
        if !format_spec.is_empty() {
            return Err(raise!(TypeError, "unsupported format string passed to {}.__format__", self.type_name()));
        }
        self.str()
    }

    /// The bytes that the object itself takes up.
    #[method]
    fn __sizeof__(&self) -> usize {
        let class = self.class();
        class.basic_size.get() + class.item_size.get().saturating_mul(self.item_count())
    }

    /// The names of the object's attributes and of its class's.
    #[method]
    fn __dir__(&self) -> PyResult<Owned<List>> {
        let own = self.find_attr(name!("__dict__"))?;
        let names = own.as_deref().and_then(Object::downcast::<Dict>).map_or_else(Dict::new, Dict::duplicate)?;
        if let Some(class) = self.find_attr(name!("__class__"))? {
            merge_class_names(&names, &class)?;
        }
        names.mapping_keys()
    }
}

fn set_up(class: &Type) -> PyResult<()> {
    class.getattr.set(Some(generic_getattr));
    class.setattr.set(Some(generic_setattr));
    class.alloc.set(Some(generic_alloc));
    Ok(())
}

/// Adds the `__dict__` of a class and of all its `__bases__`, taking both attributes at their word.
pub fn merge_class_names(names: &Dict, class: &Object) -> PyResult<()> {
    check_stack(" in __bases__")?;
    if let Some(own) = class.find_attr(name!("__dict__"))? {
        names.update(&own)?;
    }
    let Some(bases) = class.find_attr(name!("__bases__"))? else { return Ok(()) };
    (0..bases.length()?).try_for_each(|index| merge_class_names(names, &*bases.item_at(index as isize)?))
}
