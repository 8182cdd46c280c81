//! The native side of `import`: a module that is loaded already is found here, and all else is left to importlib.

mod names;

pub use names::{import_all, import_attribute};

use super::{audit, current_builtins, import_timing, startup, sys_attribute, warn};
use crate::interp::{Traceback, current_frame};
use crate::object::instance;
use crate::prelude::*;

pub fn modules() -> PyResult<Owned<Dict>> {
    instance().modules.get().ok_or_else(|| raise!(RuntimeError, "unable to get sys.modules"))
}

/// A module from `sys.modules`. It may be only partly initialized.
pub fn loaded(name: &Str) -> Option<Owned> {
    instance().modules.get()?.get_str(name).filter(|module| !module.is_none())
}

/// The module of that name in `sys.modules`, where an empty one is put if need be.
pub fn add_module(name: &Object) -> PyResult<Owned<Module>> {
    if let Some(Ok(module)) = modules()?.get(name)?.map(Owned::downcast_into) {
        return Ok(module);
    }
    let module = Module::new(name)?;
    modules()?.set(name, &module).map(|()| module)
}

/// Loads a native module without importlib, which start-up does not have yet.
pub(super) fn native(name: &str) -> PyResult<Owned<Module>> {
    let key = Str::interned(name)?;
    if let Some(Ok(module)) = loaded(&key).map(Owned::downcast_into) {
        return Ok(module);
    }
    let definition =
        crate::modules::find(name).ok_or_else(|| raise!(ImportError, "no built-in module named {name}"))?;
    let module = Module::of_native(definition)?;
    (definition.exec)(&module)?;
    modules()?.set(&key, &module).map(|()| module)
}

fn importlib() -> PyResult<Owned> {
    let missing = || raise!(ImportError, "sys.meta_path is None, Python is likely shutting down");
    instance().importlib.get().ok_or_else(missing)
}

/// Imports a module by its absolute name, and gives that module rather than its top-level package.
pub fn import(name: &str) -> PyResult<Owned> {
    import_absolute(&*Str::interned(name)?)
}

/// `from module import name`.
pub fn import_from(module: &str, name: &Str) -> PyResult<Owned> {
    import(module)?.get_attr(name)
}

/// Like [`import`], but through whatever the running code has as `__import__`.
pub fn import_through_hook(name: &Str) -> PyResult<Owned> {
    let globals = current_frame().map_or(none(), |frame| frame.globals());
    import_name(&current_builtins(), [name, globals, globals, &*List::new()?, Int::of_byte(0)])?;
    modules()?.get_item(name)
}

/// The finder for an entry of `sys.path`, or `None` if no hook takes it.
pub fn finder_for(path: &Object) -> PyResult<Owned> {
    import_from("_frozen_importlib_external", name!("PathFinder"))?.call_method(name!("_path_importer_cache"), &[path])
}

fn is_initializing(module: &Object) -> PyResult<bool> {
    let Some(spec) = module.find_attr(name!("__spec__"))? else { return Ok(false) };
    spec.has_true_attr(name!("_initializing"))
}

/// Waits for any other thread that is importing the module, and tells whether it was still being imported.
pub fn wait_until_initialized(module: &Object, name: &Str) -> PyResult<bool> {
    Ok(is_initializing(module)? && importlib()?.call_method(name!("_lock_unlock_module"), &[name]).map(|_| true)?)
}

pub fn import_absolute(name: &Str) -> PyResult<Owned> {
    startup::complete()?;
    if let Some(module) = loaded(name) {
        // The thread that was importing it may have failed.
        if wait_until_initialized(&module, name)? && loaded(name).is_none_or(|now| !now.is(&module)) {
            crate::object::check_stack("")?;
            return import_absolute(name);
        }
        import_timing::note_cached(name);
        return Ok(module);
    }
    let hooks =
        || (sys_attribute(name!("path")), sys_attribute(name!("meta_path")), sys_attribute(name!("path_hooks")));
    audit("import", || {
        let (path, meta_path, path_hooks) = hooks();
        (name, (), path, meta_path, path_hooks)
    })?;
    let arguments = [name.as_object(), &instance().known.import.get_or_none()];
    import_timing::timed(name, || importlib()?.call_method(name!("_find_and_load"), &arguments))
        .map_err(hide_importlib_frames)
}

/// The `import` statement. `arguments` are those of `__import__`.
pub fn import_name(builtins: &Object, arguments: [&Object; 5]) -> PyResult<Owned> {
    let function =
        builtins.find_item(name!("__import__"))?.ok_or_else(|| raise!(ImportError, "__import__ not found"))?;
    let [name, globals, _, from_list, level] = arguments;
    match instance().known.import.holds(&function) {
        true => import_at_level(name, Some(globals), Some(from_list), level.extract()?),
        false => function.call(&arguments),
    }
}

/// `__import__`.
pub fn import_at_level(
    name: &Object,
    globals: Option<&Object>,
    from_list: Option<&Object>,
    level: i32,
) -> PyResult<Owned> {
    let name = name.downcast::<Str>().ok_or_else(|| raise!(TypeError, "module name must be a string"))?;
    let absolute = match level {
        ..0 => return Err(raise!(ValueError, "level must be >= 0")),
        0 if name.is_empty() => return Err(raise!(ValueError, "Empty module name")),
        0 => name.retain(),
        _ => resolve_relative(name, &*package_of(globals)?, level)?,
    };
    let module = import_absolute(&absolute)?;
    if let Some(from_list) = from_list
        && from_list.is_true()?
    {
        if !module.has_attr(name!("__path__"))? {
            return Ok(module);
        }
        let arguments = [&*module, from_list, &instance().known.import.get_or_none()];
        return importlib()?.call_method(name!("_handle_fromlist"), &arguments).map_err(hide_importlib_frames);
    }
    let Some(dot) = name.chars().position(is_dot) else { return Ok(module) };
    let top = absolute.substring(0..absolute.len() - (name.len() - dot))?;
    if level == 0 {
        return import_absolute(&top);
    }
    match loaded(&top) {
        Some(module) => Ok(module),
        None => Err(raise!(KeyError, "{} not in sys.modules as expected", top.as_object().repr()?)),
    }
}

fn is_dot(code: u32) -> bool {
    code == u32::from('.')
}

/// A dotted name without its last part.
fn parent_of(name: &Str) -> PyResult<Option<Owned<Str>>> {
    name.chars().rposition(is_dot).map(|dot| name.substring(0..dot)).transpose()
}

fn resolve_relative(name: &Str, package: &Str, level: i32) -> PyResult<Owned<Str>> {
    if package.is_empty() {
        return Err(raise!(ImportError, "attempted relative import with no known parent package"));
    }
    let mut base = package.retain();
    for _ in 1..level {
        base = parent_of(&base)?
            .ok_or_else(|| raise!(ImportError, "attempted relative import beyond top-level package"))?;
    }
    if name.is_empty() { Ok(base) } else { Str::join(name!("."), [&*base, name].into_iter()) }
}

/// The package that relative imports start from, in a module with these globals.
fn package_of(globals: Option<&Object>) -> PyResult<Owned<Str>> {
    let unnamed = || raise!(KeyError, "'__name__' not in globals");
    let globals = globals.ok_or_else(unnamed)?.downcast::<Dict>();
    let globals = globals.ok_or_else(|| raise!(TypeError, "globals must be a dict"))?;
    let entry = |name| globals.get_str(name).filter(|value| !value.is_none());
    let text =
        |value: Owned, what| value.downcast_into::<Str>().map_err(|_| raise!(TypeError, "{what} must be a string"));
    match (entry(name!("__package__")), entry(name!("__spec__"))) {
        (Some(package), spec) => {
            let package = text(package, "package")?;
            if let Some(spec) = spec
                && !spec.get_attr(name!("parent"))?.equals(&package)?
            {
                warn(exc::DeprecationWarning, "__package__ != __spec__.parent", 1)?;
            }
            Ok(package)
        }
        (None, Some(spec)) => text(spec.get_attr(name!("parent"))?, "__spec__.parent"),
        (None, None) => {
            let message = "can't resolve package from __spec__ or __package__, falling back on __name__ and __path__";
            warn(exc::ImportWarning, message, 1)?;
            let name = text(globals.get_str(name!("__name__")).ok_or_else(unnamed)?, "__name__")?;
            if globals.has(name!("__path__"))? {
                return Ok(name);
            }
            Ok(parent_of(&name)?.unwrap_or_else(|| Str::empty().retain()))
        }
    }
}

/// Takes importlib's own frames out of a traceback: all of them for an `ImportError`, and otherwise each run that ends
/// by calling the imported code.
#[cold]
fn hide_importlib_frames(raised: Raised) -> Raised {
    let exception = raised.take();
    let first = Traceback::of(&exception).filter(|_| super::settings().flags.verbose == 0);
    let Some(first) = first else { return exception.restore() };
    let (mut kept, mut run_start) = (Vec::new(), 0);
    for entry in first.chain() {
        let code = entry.frame.code();
        let is_ours =
            code.filename.get().as_ascii().is_some_and(|name| name.starts_with("<frozen importlib._bootstrap"));
        kept.push(entry);
        if !is_ours {
            run_start = kept.len();
        } else if exception.has_type(exc::ImportError) || *code.name == *"_call_with_frames_removed" {
            kept.truncate(run_start);
        }
    }
    let relinked = kept.into_iter().rev().fold(None, |next: Option<Owned<Traceback>>, entry| {
        entry.next.set(next);
        Some(entry)
    });
    exception.traceback.set(relinked.map(Owned::into_object));
    exception.restore()
}
