//! `import.h`.

use super::prelude::*;
use crate::runtime::extensions::{BuiltIn, InitFunction};
use crate::runtime::library::Frozen;
use crate::runtime::{self, import, import_from, importing, run_code};
use crate::types::{Code, codecs};

#[export]
fn PyImport_GetMagicNumber() -> i64 {
    u32::from_le_bytes(rvm_bytecode::marshal::MAGIC).into()
}

#[export]
fn PyImport_GetMagicTag() -> *const c_char {
    crate::runtime::CACHE_TAG.as_ptr()
}

#[export]
fn PyImport_GetModuleDict() -> PyResult<Borrowed> {
    importing::modules().map(|modules| Borrowed::of(&modules))
}

#[export]
fn PyImport_GetModule(name: &Object) -> PyResult<Option<Owned>> {
    let module = importing::modules()?.get(name)?;
    if let Some((module, name)) = module.as_ref().zip(name.downcast()) {
        importing::wait_until_initialized(module, name)?;
    }
    Ok(module)
}

#[export]
fn PyImport_AddModuleRef(name: &str) -> PyResult<Owned<Module>> {
    importing::add_module(&*Str::new(name)?)
}

#[export]
fn PyImport_AddModuleObject(name: &Object) -> PyResult<Borrowed> {
    importing::add_module(name).map(|module| Borrowed::of(&module))
}

#[export]
fn PyImport_AddModule(name: &str) -> PyResult<Borrowed> {
    PyImport_AddModuleRef(name).map(|module| Borrowed::of(&module))
}

#[export]
fn PyImport_Import(name: &Object) -> PyResult<Owned> {
    importing::import_through_hook(name.downcast().ok_or_else(|| raise!(TypeError, "module name must be a string"))?)
}

#[export]
fn PyImport_ImportModule(name: &str) -> PyResult<Owned> {
    importing::import_through_hook(&*Str::new(name)?)
}

#[export]
fn PyImport_ImportModuleNoBlock(name: &str) -> PyResult<Owned> {
    let message = "PyImport_ImportModuleNoBlock() is deprecated and scheduled for removal in Python 3.15. \
                   Use PyImport_ImportModule() instead.";
    runtime::warn(exc::DeprecationWarning, message, 1)?;
    PyImport_ImportModule(name)
}

#[export]
fn PyImport_ImportModuleAttr(module: &Object, name: &Object) -> PyResult<Owned> {
    PyImport_Import(module)?.get_attr(crate::object::attribute::attribute_name(name)?)
}

#[export]
fn PyImport_ImportModuleAttrString(module: &str, name: &str) -> PyResult<Owned> {
    PyImport_ImportModule(module)?.get_attr(&*Str::interned(name)?)
}

#[export]
fn PyImport_ImportModuleLevelObject(
    name: Option<&Object>,
    globals: Option<&Object>,
    _locals: Option<&Object>,
    from_list: Option<&Object>,
    level: i32,
) -> PyResult<Owned> {
    importing::import_at_level(name.ok_or_else(|| raise!(ValueError, "Empty module name"))?, globals, from_list, level)
}

#[export]
fn PyImport_ImportModuleLevel(
    name: &str,
    globals: Option<&Object>,
    _locals: Option<&Object>,
    from_list: Option<&Object>,
    level: i32,
) -> PyResult<Owned> {
    importing::import_at_level(&*Str::new(name)?, globals, from_list, level)
}

#[export]
fn PyImport_ReloadModule(module: &Object) -> PyResult<Owned> {
    import_from("importlib", name!("reload"))?.call(&[module])
}

#[export]
fn PyImport_GetImporter(path: &Object) -> PyResult<Owned> {
    importing::finder_for(path)
}

#[export]
fn PyImport_ExecCodeModuleObject(
    name: &Object,
    code: &Code,
    path: Option<&Object>,
    cached: Option<&Object>,
) -> PyResult<Owned> {
    let (external, modules) = (import("_frozen_importlib_external")?, importing::modules()?);
    let (namespace, own_path) = (importing::add_module(name)?.namespace()?, code.filename.get());
    let details = [&namespace, name, path.unwrap_or(&own_path), cached.unwrap_or(none())];
    external.call_method(name!("_fix_up_module"), &details)?;
    if let Err(raised) = run_code(code, &namespace, None) {
        let exception = raised.take();
        modules.remove(name)?;
        return Err(exception.restore());
    }
    match modules.get(name)? {
        Some(module) => Ok(module),
        None => Err(raise!(ImportError, "Loaded module {} not found in sys.modules", name.repr()?)),
    }
}

#[export]
fn PyImport_ExecCodeModuleWithPathnames(
    name: &str,
    code: &Code,
    path: Option<&CStr>,
    cached: Option<&CStr>,
) -> PyResult<Owned> {
    let decode = |path: Option<&CStr>| path.map(|path| codecs::fs_decode(path.to_bytes()).into_py()).transpose();
    let (mut path, cached) = (decode(path)?, decode(cached)?);
    if let (None, Some(cached)) = (&path, &cached) {
        let source = import("_frozen_importlib_external")?.call_method(name!("_get_sourcefile"), &[cached]);
        path = source.map_err(Raised::clear).ok();
    }
    PyImport_ExecCodeModuleObject(&*Str::new(name)?, code, path.as_deref(), cached.as_deref())
}

#[export]
fn PyImport_ExecCodeModuleEx(name: &str, code: &Code, path: Option<&CStr>) -> PyResult<Owned> {
    PyImport_ExecCodeModuleWithPathnames(name, code, path, None)
}

#[export]
fn PyImport_ExecCodeModule(name: &str, code: &Code) -> PyResult<Owned> {
    PyImport_ExecCodeModuleEx(name, code, None)
}

#[export]
fn PyImport_ImportFrozenModuleObject(name: Option<&Object>) -> PyResult<bool> {
    let frozen = name.and_then(Object::downcast::<Str>).and_then(Str::as_ascii).and_then(Frozen::find);
    frozen.map_or(Ok(false), |frozen| frozen.run().map(|_| true))
}

#[export]
pub(super) fn PyImport_ImportFrozenModule(name: &str) -> PyResult<bool> {
    PyImport_ImportFrozenModuleObject(Some(&*Str::new(name)?))
}

#[export]
unsafe fn PyImport_ExtendInittab(table: *const BuiltIn) -> Option<()> {
    // SAFETY: the table ends with a null name, and the names are the host's constants.
    BuiltIn::add(unsafe { crate::object::named_rows(table) }.copied());
    Some(())
}

#[export]
pub(super) fn PyImport_AppendInittab(name: Option<&CStr>, init: Callback<InitFunction>) -> Option<()> {
    BuiltIn::add([BuiltIn::new(Box::leak(name?.into()), init.0)]);
    Some(())
}
