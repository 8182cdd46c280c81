//! `moduleobject.h`, `modsupport.h`, `methodobject.h` and `import.h`.

use std::ptr::NonNull;

use super::prelude::*;
use crate::runtime::extensions::{Extension, ModuleDef};
use crate::runtime::importing;

/// # Safety
/// The pointer is null or to an extension's static, which may not be an object yet.
unsafe fn definition(raw: *const ModuleDef) -> PyResult<&'static ModuleDef> {
    // SAFETY: as the caller promises.
    unsafe { raw.as_ref() }.ok_or_else(bad_call)
}

#[export]
unsafe fn PyModuleDef_Init(raw: *const ModuleDef) -> PyResult<Borrowed> {
    // SAFETY: it is a definition.
    unsafe { definition(raw) }.inspect(|definition| definition.initialize()).map(|definition| Borrowed::of(definition))
}

#[export]
unsafe fn PyModule_Create2(raw: *const ModuleDef, _api_version: i32) -> PyResult<Owned<Module>> {
    // SAFETY: it is a definition.
    unsafe { definition(raw) }?.create_whole()
}

#[export]
unsafe fn PyState_FindModule(raw: *const ModuleDef) -> PyResult<Option<Borrowed>> {
    // SAFETY: it is a definition.
    Ok(unsafe { definition(raw) }?.find_module()?.map(|module| Borrowed::of(&module)))
}

#[export]
fn PyModule_GetState(module: &Module) -> Option<NonNull<u8>> {
    Extension::of(module)?.state.get()
}

#[export]
fn PyModule_GetNameObject(module: &Module) -> PyResult<Owned> {
    let name = module.namespace()?.get_str(name!("__name__")).filter(|name| name.is_a::<Str>());
    name.ok_or_else(|| raise!(SystemError, "nameless module"))
}

#[export]
fn PyModule_AddObjectRef(module: &Module, name: &str, value: &Object) -> PyResult<()> {
    module.add(name, value)
}

#[export]
unsafe fn PyModule_AddObject(module: &Module, name: &str, value: &Object) -> PyResult<()> {
    // SAFETY: the caller gives up its reference, but only on success.
    module.add(name, value).map(|()| drop(unsafe { Owned::from_raw(NonNull::from(value)) }))
}

#[export]
fn PyModule_AddIntConstant(module: &Module, name: &str, value: i64) -> PyResult<()> {
    module.add(name, value)
}

#[export]
fn PyModule_AddStringConstant(module: &Module, name: &str, value: &str) -> PyResult<()> {
    module.add(name, Str::interned(value))
}

#[export]
fn PyImport_AddModuleRef(name: &str) -> PyResult<Owned<Module>> {
    importing::add_module(&*Str::new(name)?)
}

#[export]
fn PyImport_Import(name: &Str) -> PyResult<Owned> {
    importing::import_through_hook(name)
}

#[export]
fn PyImport_ImportModule(name: &str) -> PyResult<Owned> {
    importing::import_through_hook(&*Str::new(name)?)
}
