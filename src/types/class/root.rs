//! `object`, the root of all classes.

use super::{pickling, reassign};
use crate::object::attribute::{generic_getattr, generic_setattr};
use crate::object::{check_stack, flags, generic_alloc};
use crate::prelude::*;
use crate::types::not_implemented;

/// The base of all classes. Its own instances have an identity and nothing else.
#[class(
    name = "object", export = "PyBaseObject_Type", flags(BASE_TYPE), setup = set_up, include(pickling::PICKLING),
    doc_signature = "()", ends_quietly = true
)]
impl Object {
    /// Arguments are an error unless they are meant for an `__init__` that the class overrides.
    #[slot(new)]
    #[inline]
    fn new_plain(class: &Type, args: Args<'_>) -> PyResult<Owned> {
        if !args.is_empty() && !class.has_plain_new() {
            return Err(raise!(TypeError, "object.__new__() takes exactly one argument (the type to instantiate)"));
        }
        if !args.is_empty() && class.has_plain_init() {
            return Err(raise!(TypeError, "{}() takes no arguments", class.name()));
        }
        if class.has(flags::ABSTRACT) {
            return Err(refuse_abstract(class)?);
        }
        // SAFETY: the slot is the class's own, and a class whose `__new__` is this one needs only zeroes.
        unsafe { class.alloc.get().unwrap_or(generic_alloc)(class, 0) }
    }

    /// Arguments are an error unless they were meant for a `__new__` that the class overrides.
    #[slot(init)]
    fn init_plain(&self, args: Args<'_>) -> PyResult<()> {
        let class = self.class();
        if args.is_empty() || (class.has_plain_init() && !class.has_plain_new()) {
            return Ok(());
        }
        let owner = if class.has_plain_init() { class.name() } else { "object" };
        Err(raise!(TypeError, "{owner}.__init__() takes exactly one argument (the instance to initialize)"))
    }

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
        // SAFETY: the slot is the object's own type's.
        self.class().repr.get().map_or_else(|| self.plain_repr().into_py(), |repr| unsafe { repr(self) })
    }

    #[slot(hash)]
    fn plain_hash(&self) -> isize {
        self.identity_hash()
    }

    #[slot(compare)]
    fn plain_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        match (op, self.class().compare.get()) {
            (CompareOp::Equal, _) => or_not_implemented(self.is(other).then_some(true)),
            (CompareOp::NotEqual, Some(compare)) => {
                // SAFETY: the slot is the object's own type's.
                let equal = unsafe { compare(self, other, CompareOp::Equal) }?;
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
        reassign::set_class(self, value.ok_or_else(|| raise!(TypeError, "can't delete __class__ attribute"))?)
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
        // SAFETY: an object with items has their number after its header.
        let items = (class.item_size.get() != 0).then(|| unsafe { self.at_offset::<isize>(16).read() }.unsigned_abs());
        class.basic_size.get() + class.item_size.get().saturating_mul(items.unwrap_or(0))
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

#[cold]
fn refuse_abstract(class: &Type) -> PyResult<Raised> {
    let names = class.get_attr(name!("__abstractmethods__"))?.to_list()?;
    names.sort()?;
    let (plural, names) =
        (if names.len() == 1 { "" } else { "s" }, name!("', '").call_method(name!("join"), &[&names])?);
    let (names, class) = (names.str()?, class.name());
    Ok(raise!(
        TypeError,
        "Can't instantiate abstract class {class} without an implementation for abstract method{plural} '{names}'"
    ))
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
