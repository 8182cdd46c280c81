//! `getset_descriptor`: an attribute that native functions compute.

use super::{COMMON, Descriptor};
use crate::object::boundary::check;
use crate::object::{GetSetDef, Members};
use crate::prelude::*;

#[layout]
pub struct GetSetDescriptor {
    base: Descriptor,
    definition: &'static GetSetDef,
}

pin_layout!(GetSetDescriptor: 48, definition @ 40);

#[class(name = "getset_descriptor", export = "PyGetSetDescr_Type", include(COMMON))]
impl GetSetDescriptor {
    /// # Safety
    /// The definition is for instances of `owner`, and is valid for as long as the descriptor lives.
    #[expect(unsafe_code)]
    pub unsafe fn new(owner: &Type, definition: &'static GetSetDef) -> PyResult<Owned<Self>> {
        Self { base: Descriptor::new(owner, definition.name())?, definition }.allocate()
    }

    /// The properties of a block for `T`, as descriptors of `owner`. There are none unless that is a subclass of `T`.
    #[expect(unsafe_code)]
    pub fn of_properties<T: Class + 'static>(
        members: &'static Members,
        owner: &Type,
    ) -> impl Iterator<Item = PyResult<Owned<Self>>> {
        assert!(members.suit::<T>());
        let properties = if owner.is_subtype(T::type_object()) { members.properties } else { &[] };
        // SAFETY: the properties take a `T`, which every instance of `owner` is.
        properties.iter().map(|property| unsafe { Self::new(owner, property) })
    }

    pub fn is_defined_by(&self, definition: &GetSetDef) -> bool {
        std::ptr::eq(self.definition, definition)
    }

    fn refuse(&self, access: &str) -> Raised {
        raise!(AttributeError, "attribute '{}' of '{}' objects is not {access}", self.name, self.owner.name())
    }

    #[slot]
    #[expect(unsafe_code)]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        let Some(instance) = instance else { return self.into_py() };
        self.check_applies(instance)?;
        // A getter may ask another object for the same attribute.
        crate::object::check_stack("")?;
        let get = self.definition.get.ok_or_else(|| self.refuse("readable"))?;
        // SAFETY: the instance is of the type that the definition is for.
        unsafe { get(instance, self.definition.closure) }
    }

    #[slot]
    #[expect(unsafe_code)]
    fn descr_set(&self, instance: &Object, value: Option<&Object>) -> PyResult<()> {
        self.check_applies(instance)?;
        let set = self.definition.set.ok_or_else(|| self.refuse("writable"))?;
        // SAFETY: the instance is of the type that the definition is for.
        check(unsafe { set(instance, value, self.definition.closure) }).map(drop)
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        self.describe("attribute")
    }

    #[getter]
    fn __doc__(&self) -> Option<&str> {
        self.definition.doc()
    }
}
