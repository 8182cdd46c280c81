//! `moduleobject.h`, and the part of `modsupport.h` and `pystate.h` about modules.

use std::ptr::NonNull;

use super::convert::FromC;
use super::prelude::*;
use crate::object::MethodDef;
use crate::runtime::extensions::{self, Extension, ModuleDef};
use crate::types::SimpleNamespace;

/// An extension's static, which may not be an object yet.
struct Definition(&'static ModuleDef);

impl FromC for Definition {
    type Raw = *const ModuleDef;

    unsafe fn from_c(raw: Self::Raw) -> PyResult<Self> {
        // SAFETY: as the caller promises.
        unsafe { raw.as_ref() }.map(Self).ok_or_else(bad_call)
    }
}

#[inline]
fn as_module(object: &Object) -> PyResult<&Module> {
    object.downcast().ok_or_else(bad_argument)
}

#[export]
fn PyModuleDef_Init(definition: Definition) -> PyResult<Borrowed> {
    definition.0.initialize().map(|()| Borrowed::of(definition.0))
}

#[export]
fn PyModule_Create2(definition: Definition, _api_version: i32) -> PyResult<Owned<Module>> {
    definition.0.create_whole()
}

#[export]
fn PyModule_FromDefAndSpec2(definition: Definition, spec: &Object, _api_version: i32) -> PyResult<Owned> {
    definition.0.create(spec)
}

#[export]
fn PyModule_ExecDef(module: &Object, definition: Definition) -> PyResult<()> {
    definition.0.initialize()?;
    definition.0.execute(as_module(module)?)
}

#[export]
fn PyState_FindModule(definition: Definition) -> Option<Borrowed> {
    definition.0.find_module().map(|module| Borrowed::of(&module))
}

fn remember(function: &str, definition: &ModuleDef, module: Option<&Object>) -> PyResult<()> {
    if definition.has_slots() {
        return Err(raise!(SystemError, "{function} called on module with slots"));
    }
    definition.remember_module(module)
}

#[export]
fn PyState_AddModule(module: &Object, definition: Definition) -> PyResult<()> {
    remember("PyState_AddModule", definition.0, Some(module))
}

#[export]
fn _PyState_AddModule(_thread: *const c_void, module: &Object, definition: Definition) -> PyResult<()> {
    PyState_AddModule(module, definition)
}

#[export]
fn PyState_RemoveModule(definition: Definition) -> PyResult<()> {
    remember("PyState_RemoveModule", definition.0, None)
}

#[export]
fn PyModule_NewObject(name: &Object) -> PyResult<Owned<Module>> {
    Module::new(name)
}

#[export]
fn PyModule_New(name: &str) -> PyResult<Owned<Module>> {
    Module::new(&*Str::new(name)?)
}

#[export]
fn PyModule_GetDict(module: &Module) -> PyResult<Borrowed> {
    module.namespace().map(|namespace| Borrowed::of(&namespace))
}

#[export]
fn PyModule_GetDef(module: &Object) -> PyResult<Option<Borrowed>> {
    Ok(Extension::of(as_module(module)?).map(|extension| Borrowed::of(&extension.definition)))
}

#[export]
fn PyModule_GetState(module: &Object) -> PyResult<Option<NonNull<u8>>> {
    Ok(Extension::of(as_module(module)?).and_then(|extension| extension.state.get()))
}

#[export]
fn PyModule_GetNameObject(module: &Object) -> PyResult<Owned<Str>> {
    as_module(module)?.name()
}

/// The namespace keeps the string alive.
#[export]
fn PyModule_GetName(module: &Object) -> PyResult<*const c_char> {
    Ok(PyModule_GetNameObject(module)?.to_c_str()?.as_ptr())
}

#[export]
fn PyModule_GetFilenameObject(module: &Object) -> PyResult<Owned<Str>> {
    let file = as_module(module)?.namespace()?.get_str(name!("__file__")).and_then(|it| it.downcast_into().ok());
    file.ok_or_else(|| raise!(SystemError, "module filename missing"))
}

#[export]
fn PyModule_GetFilename(module: &Object) -> PyResult<*const c_char> {
    Ok(PyModule_GetFilenameObject(module)?.to_c_str()?.as_ptr())
}

#[export]
fn PyModule_AddObjectRef(module: &Object, name: &str, value: Option<&Object>) -> PyResult<()> {
    match (module.downcast::<Module>(), value) {
        (None, _) => Err(raise!(TypeError, "PyModule_AddObjectRef() first argument must be a module")),
        (Some(module), Some(value)) => module.add(name, value),
        _ if thread().exception.is_set() => Err(Raised),
        _ => {
            Err(raise!(SystemError, "PyModule_AddObjectRef() must be called with an exception raised if value is NULL"))
        }
    }
}

#[export]
fn PyModule_Add(module: &Object, name: &str, value: Option<Owned>) -> PyResult<()> {
    PyModule_AddObjectRef(module, name, value.as_deref())
}

#[export]
unsafe fn PyModule_AddObject(module: &Object, name: &str, value: Option<&Object>) -> PyResult<()> {
    PyModule_AddObjectRef(module, name, value)?;
    // SAFETY: the caller gives up its reference, but only on success.
    drop(value.map(|value| unsafe { Owned::from_raw(NonNull::from(value)) }));
    Ok(())
}

#[export]
fn PyModule_AddIntConstant(module: &Object, name: &str, value: i64) -> PyResult<()> {
    PyModule_Add(module, name, Some(value.into_py()?))
}

#[export]
fn PyModule_AddStringConstant(module: &Object, name: &str, value: &str) -> PyResult<()> {
    PyModule_Add(module, name, Some(Str::interned(value).into_py()?))
}

#[export]
fn PyModule_AddType(module: &Object, class: super::types::Unchecked) -> PyResult<()> {
    class.ensure_ready()?;
    PyModule_AddObjectRef(module, class.name().rsplit('.').next().unwrap_or_default(), Some(&class))
}

#[export]
unsafe fn PyModule_AddFunctions(module: &Object, functions: *const MethodDef) -> PyResult<()> {
    // SAFETY: the table is the extension's static.
    unsafe { extensions::add_functions(module, &*PyModule_GetNameObject(module)?, functions) }
}

#[export]
fn PyModule_SetDocString(module: &Object, doc: &str) -> PyResult<()> {
    module.set_attr(name!("__doc__"), &*Str::new(doc)?)
}

#[export]
fn _PyNamespace_New(attributes: Option<&Dict>) -> PyResult<Owned> {
    SimpleNamespace::type_object().call_unpacked(Tuple::empty(), attributes)
}
