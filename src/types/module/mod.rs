//! The layout of modules.

mod methods;

pub use methods::{file_origin, may_shadow};

use crate::object::{Members, NativeModule, Visitor};
use crate::prelude::*;
use crate::runtime::extensions::Extension;
use crate::types::NativeFunction;

#[layout(custom_traverse)]
pub struct Module {
    base: Object,
    /// Missing only if C code allocated the module by hand.
    #[dict]
    pub dict: Field<Dict>,
    #[weaklist]
    weaklist: WeakList,
    /// What an extension's module keeps: its definition and its state.
    pub extension: Field,
}

impl Traverse for Module {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.dict.traverse(visit);
        Extension::traverse_state(self, visit);
    }

    /// The definition and the state stay, for the deallocators of what the module has made.
    fn break_cycles(&self) {
        Extension::clear_state(self);
        self.dict.set(None);
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        Extension::free_state(self);
    }
}

impl Module {
    pub fn name(&self) -> PyResult<Owned<Str>> {
        let name = self.namespace()?.get_str(name!("__name__")).and_then(|name| name.downcast_into().ok());
        name.ok_or_else(|| raise!(SystemError, "nameless module"))
    }

    /// The struct for [`Allocate::allocate_as`].
    pub fn unallocated() -> PyResult<Self> {
        let dict = Field::new(Dict::new()?);
        Ok(Self { base: Object::blank(), dict, weaklist: WeakList::empty(), extension: Field::empty() })
    }

    pub fn new(name: &Object) -> PyResult<Owned<Self>> {
        let module = Self::unallocated()?.allocate()?;
        module.name_and_document(name, none()).map(|()| module)
    }

    fn name_and_document(&self, name: &Object, doc: &Object) -> PyResult<()> {
        self.add("__name__", name)?;
        self.add("__doc__", doc)?;
        ["__package__", "__loader__", "__spec__"].into_iter().try_for_each(|name| self.add(name, ()))
    }

    /// A native module with its functions. Its `exec` has not run yet.
    pub fn of_native(definition: &NativeModule) -> PyResult<Owned<Self>> {
        let module = Self::new(&*Str::interned(definition.name)?)?;
        module.add("__doc__", definition.doc)?;
        definition.members.iter().try_for_each(|members| module.add_functions(members))?;
        Ok(module)
    }

    fn add_functions(&self, members: &'static Members) -> PyResult<()> {
        let name = self.namespace()?.get_str(name!("__name__"));
        let mut functions = NativeFunction::of_functions(members, Some(self), name.as_deref());
        functions.try_for_each(|function| function.and_then(|it| self.add(it.definition().name(), it)))
    }

    pub fn namespace(&self) -> PyResult<Owned<Dict>> {
        self.dict.get_or_try_init(Dict::new)
    }

    pub fn add(&self, name: &str, value: impl IntoPy) -> PyResult<()> {
        self.namespace()?.set_str(name, value)
    }

    /// Adds a built-in type under its own name.
    pub fn add_class<T: Class>(&self) -> PyResult<()> {
        self.add(T::type_object().short_name(), T::type_object())
    }
}

/// A namespace that `import` fills.
#[class(name = "module", export = "PyModule_Type", flags(BASE_TYPE), doc_signature = "(name, doc=None)",
    fields = fields!(Module: c"__dict__" readonly dict), include(methods::METHODS))]
impl Module {}
