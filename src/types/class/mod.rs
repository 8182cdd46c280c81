//! `object` and `type`.

use crate::prelude::*;

use crate::object::{HeapType, Members, Visitor};

/// The base of all classes.
#[class(name = "object", export = "PyBaseObject_Type", flags(BASE_TYPE))]
impl Object {}

/// The class of classes.
#[class(name = "type", export = "PyType_Type", subclass_flag = TYPE_SUBCLASS, flags(BASE_TYPE, ITEMS_AT_END))]
impl Type {
    /// `module.qualname`, without the module if that is `builtins` or `__main__`.
    pub fn full_name(&self) -> PyResult<Owned<Str>> {
        Str::new(self.name())
    }
}

impl Traverse for Type {
    const CYCLIC: bool = true;

    fn traverse(&self, _: &mut Visitor) {}
}

impl Traverse for HeapType {
    const CYCLIC: bool = true;

    fn traverse(&self, _: &mut Visitor) {}
}

/// Finishes a type: its resolution order, its inherited slots, and the descriptors in its dict.
pub fn ready(_class: &Type, _members: &[&Members]) -> PyResult<()> {
    Err(Raised)
}
