//! Descriptors: the objects in a class's dict that govern attributes of its instances.

mod decorators;
mod getset;
mod instance_method;
mod member;
mod method;
mod property;
mod tables;
mod tuple_getter;
mod wrapper;

pub use decorators::{ClassMethod, Decorator, StaticMethod};
pub use getset::GetSetDescriptor;
pub use instance_method::InstanceMethod;
pub use member::MemberDescriptor;
pub use method::{ClassMethodDescriptor, MethodDescriptor};
pub use property::Property;
pub use tables::add_descriptors;
pub use tuple_getter::TupleGetter;
pub use wrapper::{MethodWrapper, SlotWrapper, WrapperDef};

use crate::object::Namespace;
use crate::prelude::*;
use crate::runtime::builtin;

/// `PyDescrObject`: what all the descriptors of native definitions start with.
#[layout]
pub struct Descriptor {
    base: Object,
    owner: Owned<Type>,
    name: Owned<Str>,
    /// Where CPython caches the qualified name. Shared descriptors cannot be written, so it stays empty.
    reserved: usize,
}

pin_layout!(Descriptor: 40, owner @ 16, name @ 24);

impl Namespace for Descriptor {
    const NAME: &'static str = "descriptor";
}

impl Descriptor {
    fn new(owner: &Type, name: &str) -> PyResult<Self> {
        Ok(Self { base: Object::blank(), owner: owner.retain(), name: Str::interned(name)?, reserved: 0 })
    }

    /// Native code takes an object's layout on trust, so every use of a definition comes through here.
    #[inline]
    fn check_applies(&self, instance: &Object) -> PyResult<()> {
        if instance.has_type(&self.owner) { Ok(()) } else { Err(self.misapplied(instance)) }
    }

    #[cold]
    fn misapplied(&self, instance: &Object) -> Raised {
        let (name, owner, found) = (&self.name, self.owner.name(), instance.type_name());
        raise!(TypeError, "descriptor '{name}' for '{owner}' objects doesn't apply to a '{found}' object")
    }

    #[cold]
    fn needs_argument(&self) -> Raised {
        raise!(TypeError, "descriptor '{}' of '{}' object needs an argument", self.name, self.owner.name())
    }

    fn describe(&self, kind: &str) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<{kind} '{}' of '{}' objects>", self.name, self.owner.name()))
    }
}

#[methods(COMMON)]
impl Descriptor {
    #[getter(name = "__objclass__")]
    #[inline(always)]
    pub fn owner(&self) -> &Type {
        &self.owner
    }

    #[getter(name = "__name__")]
    pub fn name(&self) -> &Str {
        &self.name
    }

    #[getter]
    fn __qualname__(&self) -> PyResult<Owned<Str>> {
        let owner = self.owner.get_attr(name!("__qualname__"))?.downcast_into::<Str>();
        let owner =
            owner.map_err(|_| raise!(TypeError, "<descriptor>.__objclass__.__qualname__ is not a unicode object"))?;
        Str::format(format_args!("{owner}.{}", self.name))
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        // Looking a class method up would bind it.
        if self.is_exact::<ClassMethodDescriptor>() {
            return Err(raise!(TypeError, "cannot pickle '{}' object", self.type_name()));
        }
        (builtin(name!("getattr"))?, (&self.owner, &self.name)).into_py()
    }
}

/// Whether a function that a descriptor wraps is marked as abstract.
pub fn is_abstract(function: Option<Owned>) -> PyResult<bool> {
    let Some(function) = function else { return Ok(false) };
    function.has_true_attr(name!("__isabstractmethod__"))
}
