//! `_warnings`: issuing warnings, and the settings that `warnings` starts from.

use crate::object::state;
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::runtime::import_from;
use crate::runtime::warnings::{Origin, Settings, issue};

pub struct Warnings;

fn exec(module: &Module) -> PyResult<()> {
    let settings = state::<Settings>();
    module.add("filters", settings.filters())?;
    module.add("_onceregistry", settings.once_registry())?;
    module.add("_defaultaction", settings.default_action())?;
    module.add("_warnings_context", settings.context())
}

fn category_of(message: &Object, category: Option<&Object>) -> PyResult<Owned> {
    let category =
        if message.is_instance(exc::Warning)? { message.class() } else { category.unwrap_or(exc::UserWarning) }
            .retain();
    if category.is_subclass(exc::Warning).catch(exc::Exception)? != Some(true) {
        return Err(raise!(TypeError, "category must be a Warning subclass, not '{}'", category.type_name()));
    }
    Ok(category)
}

/// A line of the source that a module's loader has.
fn source_line(globals: &Object, line: i32) -> PyResult<Option<Owned<Str>>> {
    let wrong = || raise!(TypeError, "module_globals must be a dict, not '{}'", globals.type_name());
    let name = globals.downcast::<Dict>().ok_or_else(wrong)?.get(name!("__name__"))?;
    let loader = import_from("importlib._bootstrap_external", name!("_bless_my_loader"))?.call(&[globals])?;
    let Some((name, get_source)) = name.zip(loader.find_attr(name!("get_source"))?) else { return Ok(None) };
    // `__main__` has a loader that knows it by its spec's name, or not at all.
    let spec = globals.downcast::<Dict>().and_then(|globals| globals.get_str(name!("__spec__")));
    let name = spec.map_or(Ok(None), |spec| spec.find_attr(name!("name")))?.unwrap_or(name);
    let Some(source) = get_source.call(&[&name]).catch(exc::ImportError)? else { return Ok(None) };
    let Some(source) = source.unless_none() else { return Ok(None) };
    let lines = source.extract::<&Str>()?.to_exact()?.call_method(name!("splitlines"), &[])?;
    Ok(usize::try_from(line - 1).ok().and_then(|index| lines.downcast::<List>()?.get(index)?.downcast_into().ok()))
}

/// The native half of `warnings`.
#[module(name = "_warnings", exec = exec)]
impl Warnings {
    /// Issues a warning about the caller `stacklevel` frames up. The filters may ignore it, or raise it.
    #[function]
    fn warn(
        #[named] message: &Object,
        #[default(None)] category: Option<&Object>,
        #[default(1)] stacklevel: isize,
        #[default(None)] source: Option<&Object>,
        #[keyword]
        #[default(Tuple::empty())]
        skip_file_prefixes: &Tuple,
    ) -> PyResult<()> {
        let category = category_of(message, category)?;
        let wrong = |it: &Object| raise!(TypeError, "Found non-str '{}' in skip_file_prefixes.", it.type_name());
        let prefixes =
            HeapVec::try_collect(skip_file_prefixes.iter().map(|it| it.downcast().ok_or_else(|| wrong(it))))?;
        let level = if prefixes.is_empty() { stacklevel } else { stacklevel.max(2) };
        issue(&category, message, &Origin::of_caller(level, &prefixes)?, source)
    }

    /// Issues a warning about a given line.
    #[function]
    fn warn_explicit(
        #[named] message: &Object,
        category: &Object,
        filename: &Str,
        lineno: i32,
        module: Option<&Object>,
        #[default(None)] registry: Option<&Object>,
        #[default(None)] module_globals: Option<&Object>,
        #[default(None)] source: Option<&Object>,
    ) -> PyResult<()> {
        let text = module_globals.map_or(Ok(None), |globals| source_line(globals, lineno.max(0)))?;
        let (module, registry) = (module.map(Object::retain), registry.map(Object::retain));
        issue(category, message, &Origin { module, registry, text, ..Origin::in_file(filename, lineno) }, source)
    }

    /// Makes the registries forget what they have seen. The lock must be held.
    #[function]
    fn _filters_mutated_lock_held() -> PyResult<()> {
        let settings = state::<Settings>();
        if !settings.lock.is_owned() {
            return Err(raise!(RuntimeError, "warnings lock is not held"));
        }
        settings.version.update(|version| version + 1);
        Ok(())
    }

    /// Takes the lock that guards the filters.
    #[function]
    fn _acquire_lock() -> PyResult<()> {
        state::<Settings>().lock.acquire(Deadline::NEVER).map(drop)
    }

    /// Frees the lock that guards the filters.
    #[function]
    fn _release_lock() -> PyResult<()> {
        let was_held = state::<Settings>().lock.release();
        if was_held { Ok(()) } else { Err(raise!(RuntimeError, "cannot release un-acquired lock")) }
    }
}
