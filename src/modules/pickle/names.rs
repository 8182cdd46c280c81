//! Classes and functions are pickled by name: finding the name of one, and the one that has a name.

use super::errors::pickling_error;
use crate::prelude::*;
use crate::runtime::importing::{import_through_hook, loaded};
use crate::runtime::{import_from, required_sys_attribute};

/// A table of `copyreg`'s.
pub fn registry(name: &Str) -> PyResult<Owned> {
    loaded(name!("copyreg")).map_or_else(|| import_from("copyreg", name), |module| module.get_attr(name))
}

/// The parts of a dotted name.
pub fn path_of(name: &Str) -> PyResult<HeapVec<Owned<Str>>> {
    let dots = name.chars().enumerate().filter(|&(_, code)| code == u32::from(b'.')).map(|(index, _)| index);
    let mut start = 0;
    HeapVec::try_collect(
        dots.chain([name.len()]).map(|end| name.substring(std::mem::replace(&mut start, end + 1)..end)),
    )
}

fn follow(start: &Object, path: &[Owned<Str>]) -> PyResult<Owned> {
    path.iter().try_fold(start.retain(), |object, name| object.get_attr(name))
}

/// The first module that has the object, for one that doesn't know its own.
fn search_modules(object: &Object, path: &[Owned<Str>]) -> PyResult<Owned> {
    let modules = required_sys_attribute(name!("modules"))?;
    for name in modules.to_tuple()?.iter() {
        let is_main = name.downcast::<Str>().is_some_and(|name| name == "__main__" || name == "__mp_main__");
        if let Some(module) = modules.find_item(name)?.filter(|module| !is_main && !module.is_none())
            && follow(&module, path).catch(exc::AttributeError)?.is_some_and(|found| found.is(object))
        {
            return Ok(name.retain());
        }
    }
    name!("__main__").into_py()
}

/// Raises `PicklingError` about an object, in the context of the exception that is raised.
fn unnameable(raised: Raised, object: &Object, reason: impl FnOnce(&Object) -> PyResult<Owned<Str>>) -> Raised {
    let context = raised.take();
    let raise = || Ok(pickling_error(format_args!("Can't pickle {}: {}", object.repr()?, reason(&context)?)));
    raise().unwrap_or_else(|raised| raised).during(context)
}

fn import(module: &Object) -> PyResult<Owned> {
    import_through_hook(module.downcast().ok_or_else(|| raise!(TypeError, "module name must be a string"))?)
}

pub struct Global {
    pub module: Owned,
    pub name: Owned,
}

impl Global {
    /// Finds the module in which `name` leads to the object.
    pub fn of(object: &Object, name: &Str) -> PyResult<Self> {
        let path = path_of(name)?;
        if path.iter().any(|part| **part == *"<locals>") {
            return Err(pickling_error(format_args!("Can't pickle local object {}", object.repr()?)));
        }
        let declared = object.find_attr(name!("__module__"))?.filter(|module| !module.is_none());
        let module = declared.map_or_else(|| search_modules(object, &path), Ok)?;
        let imported =
            import(&module).map_err(|raised| match raised.is(exc::ImportError) || raised.is(exc::ValueError) {
                true => unnameable(raised, object, Object::str),
                false => raised,
            })?;
        let found = follow(&imported, &path).map_err(|raised| match raised.is(exc::AttributeError) {
            true => {
                unnameable(raised, object, |_| Str::format(format_args!("it's not found as {}.{name}", module.str()?)))
            }
            false => raised,
        })?;
        if !found.is(object) {
            let (object, module) = (object.repr()?, module.str()?);
            return Err(pickling_error(format_args!(
                "Can't pickle {object}: it's not the same object as {module}.{name}"
            )));
        }
        Ok(Self { module, name: name.to_object() })
    }

    /// The name in the other major version of Python, by two tables of `_compat_pickle`'s.
    pub fn translated(self, names: &Str, modules: &Str) -> PyResult<Self> {
        let look_up = |table, key: &Object| import_from("_compat_pickle", table)?.find_item(key);
        let Some(pair) = look_up(names, &*(&self.module, &self.name).into_py()?)? else {
            return Ok(Self { module: look_up(modules, &self.module)?.unwrap_or(self.module), name: self.name });
        };
        let Some(&[module, name]) = pair.downcast::<Tuple>().map(Tuple::as_slice) else {
            return Err(raise!(
                RuntimeError,
                "_compat_pickle.{names} values should be 2-tuples, not {}",
                pair.type_name()
            ));
        };
        Ok(Self { module: module.retain(), name: name.retain() })
    }

    pub fn resolve(&self, allow_dots: bool) -> PyResult<Owned> {
        let (module, name) = (import(&self.module)?, crate::object::attribute::attribute_name(&self.name)?);
        if !allow_dots || name.chars().all(|code| code != u32::from(b'.')) {
            return module.get_attr(name);
        }
        follow(&module, &path_of(name)?).map_err(|raised| {
            if !raised.is(exc::AttributeError) {
                return raised;
            }
            let context = raised.take();
            let raise =
                || Ok(raise!(AttributeError, "Can't resolve path {} on module {}", name.repr()?, self.module.repr()?));
            raise().unwrap_or_else(|raised| raised).during(context)
        })
    }
}
