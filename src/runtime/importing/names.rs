//! `from module import ...`: taking names from a module that has been imported, and saying why one is missing.

use super::{is_initializing, modules};
use crate::prelude::*;
use crate::runtime::{near_miss, sys_attribute};
use crate::types::exception::import_error;

/// One name of `from module import ...`.
pub fn import_attribute(module: &Object, name: &Str) -> PyResult<Owned> {
    if let Some(found) = module.find_attr(name)? {
        return Ok(found);
    }
    // In a circular import, a submodule is in `sys.modules` before it is an attribute of its package.
    let package = module.find_attr(name!("__name__"))?.and_then(|it| it.downcast_into::<Str>().ok());
    if let Some(package) = &package
        && let Some(found) = modules()?.get(&*Str::join(name!("."), [&**package, name].into_iter())?)?
    {
        return Ok(found);
    }
    Err(missing_attribute(module, package.as_deref(), name)?.raise())
}

#[cold]
fn missing_attribute(module: &Object, package: Option<&Str>, name: &Str) -> PyResult<Owned<BaseException>> {
    let spec = module.find_attr(name!("__spec__"))?.filter(|spec| !spec.is_none());
    let origin = spec.as_deref().map(crate::types::module::file_origin).transpose()?.flatten();
    let file = || module.downcast::<Module>()?.dict.get()?.get_str(name!("__file__"))?.downcast_into::<Str>().ok();
    let path = origin.clone().or_else(file);
    let shown = package.unwrap_or(name!("<unknown module name>")).as_object().repr()?;
    let start = format!("cannot import name {} from", name.as_object().repr()?);
    let may_shadow = origin.as_deref().map_or(Ok(false), crate::types::module::may_shadow)?;
    let is_standard = match (package, sys_attribute(name!("stdlib_module_names"))?) {
        (Some(package), Some(names)) => may_shadow && names.contains(package).map_err(Raised::clear) == Ok(true),
        _ => false,
    };
    let renaming = origin.map(|it| it.as_object().repr()).transpose()?.map(|it| format!("consider renaming {it}"));
    let partial = format!("partially initialized module {shown} (most likely due to a circular import)");
    let message = match (renaming, &path, is_initializing(module)?) {
        (Some(renaming), _, _) if is_standard => format!(
            "{start} {shown} ({renaming} since it has the same name as the standard library module named {shown} and \
             prevents importing that standard library module)"
        ),
        (Some(renaming), _, true) if may_shadow => {
            format!("{start} {shown} ({renaming} if it has the same name as a library you intended to import)")
        }
        (_, Some(path), true) => format!("{start} {partial} ({path})"),
        (_, None, true) => format!("{start} {partial}"),
        (_, Some(path), false) => format!("{start} {shown} ({path})"),
        (_, None, false) => format!("{start} {shown} (unknown location)"),
    };
    let cause = package.map(|package| near_miss::explanation(&format!("{package}.{name}"))).transpose()?;
    let error = import_error(
        exc::ImportError,
        &*Str::new(&(message + &cause.unwrap_or_default()))?,
        package.map(Str::as_object),
        path.as_deref().map(Str::as_object),
    )?;
    error.set_attr(name!("name_from"), name).map(|()| error)
}

/// `from module import *`.
pub fn import_all(namespace: &Object, module: &Object) -> PyResult<()> {
    let (names, is_listed) = match module.find_attr(name!("__all__"))? {
        Some(names) => (names, true),
        None => {
            let missing = || raise!(ImportError, "from-import-* object has no __dict__ and no __all__");
            (module.find_attr(name!("__dict__"))?.ok_or_else(missing)?.mapping_keys()?.into_object(), false)
        }
    };
    for index in 0.. {
        poll()?;
        let Some(item) = names.item_at(index).catch(exc::IndexError)? else { break };
        let Some(name) = item.downcast::<Str>() else {
            let owner = module.get_attr(name!("__name__"))?;
            if !owner.is_a::<Str>() {
                return Err(raise!(TypeError, "module __name__ must be a string, not {}", owner.type_name()));
            }
            let (what, place) = if is_listed { ("Item", "__all__") } else { ("Key", "__dict__") };
            return Err(raise!(TypeError, "{what} in {}.{place} must be str, not {}", owner.str()?, item.type_name()));
        };
        if is_listed || name.char_at(0) != Some('_'.into()) {
            namespace.set_item(name, &*module.get_attr(name)?)?;
        }
    }
    Ok(())
}
