//! `member_descriptor`: an attribute that is a field of the object, be it a `__slots__` entry or part of a C struct.

use super::{COMMON, Descriptor};
use crate::object::MemberDef;
use crate::prelude::*;
use crate::runtime::audit;

const AUDIT_READ: i32 = 2;

#[layout]
pub struct MemberDescriptor {
    base: Descriptor,
    definition: &'static MemberDef,
}

pin_layout!(MemberDescriptor: 48, definition @ 40);

#[class(name = "member_descriptor", export = "PyMemberDescr_Type", include(COMMON))]
impl MemberDescriptor {
    /// # Safety
    /// The definition describes a field of `owner`'s instances, and lives as long as `owner` does.
    #[expect(unsafe_code)]
    pub unsafe fn new(owner: &Type, definition: &'static MemberDef) -> PyResult<Owned<Self>> {
        Self { base: Descriptor::new(owner, definition.name())?, definition }.allocate()
    }

    pub fn definition(&self) -> &MemberDef {
        self.definition
    }

    #[slot]
    #[expect(unsafe_code)]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        let Some(instance) = instance else { return self.into_py() };
        self.check_applies(instance)?;
        if self.definition.flags & AUDIT_READ != 0 {
            audit("object.__getattr__", || (instance, &self.name))?;
        }
        // SAFETY: the instance is of the type that the definition is for.
        unsafe { self.definition.get(instance) }
    }

    #[slot]
    #[expect(unsafe_code)]
    fn descr_set(&self, instance: &Object, value: Option<&Object>) -> PyResult<()> {
        self.check_applies(instance)?;
        // SAFETY: the instance is of the type that the definition is for.
        unsafe { self.definition.set(instance, value) }
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        self.describe("member")
    }

    #[getter]
    fn __doc__(&self) -> Option<&str> {
        self.definition.doc()
    }
}
