//! The attributes and methods of modules, and what is said about an attribute that one lacks.

use std::path::Path;

use crate::object::instance;
use crate::prelude::*;
use crate::runtime::{program, settings, startup, sys_attribute};
use crate::types::codecs;

/// The file that a module's spec says it came from.
pub fn file_origin(spec: &Object) -> PyResult<Option<Owned<Str>>> {
    if !spec.has_true_attr(name!("has_location"))? {
        return Ok(None);
    }
    Ok(spec.find_attr(name!("origin"))?.and_then(|origin| origin.downcast_into().ok()))
}

/// Whether the module in this file lies beside the program, where it hides any other of its name.
pub fn may_shadow(origin: &Str) -> PyResult<bool> {
    let Some(folder) = program::folder().filter(|_| !settings().flags.safe_path) else { return Ok(false) };
    let origin = codecs::fs_encode(origin)?;
    let origin = String::from_utf8_lossy(origin.as_slice());
    let file = Path::new(&*origin);
    Ok(if file.ends_with("__init__.py") { file.ancestors().nth(2) } else { file.parent() } == Some(&folder))
}

/// Whether a module's spec says that its code is still running.
fn is_initializing(spec: &Object) -> PyResult<bool> {
    spec.has_true_attr(name!("_initializing"))
}

#[methods(METHODS)]
impl Module {
    #[slot(new)]
    fn construct(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::unallocated()?.allocate_as(class)
    }

    #[slot]
    fn init(&self, #[named] name: &Str, #[default(none())] doc: &Object) -> PyResult<()> {
        self.name_and_document(name, doc)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned> {
        startup::complete()?;
        instance().importlib.get_or_none().call_method(name!("_module_repr"), &[self])
    }

    /// The attribute, from the module's own `__getattr__` if need be, or `None` if there is neither.
    pub fn module_attribute(&self, name: &Str) -> PyResult<Option<Owned>> {
        if let Some(found) = self.generic_attribute(name).catch(exc::AttributeError)?.flatten() {
            return Ok(Some(found));
        }
        self.namespace()?.get(name!("__getattr__"))?.map(|hook| hook.call(&[name])).transpose()
    }

    #[slot]
    fn getattr(&self, name: &Str) -> PyResult<Owned> {
        self.module_attribute(name)?.ok_or_else(|| self.explain_missing(name).unwrap_or_else(|raised| raised))
    }

    #[cold]
    fn explain_missing(&self, name: &Str) -> PyResult<Raised> {
        let namespace = self.namespace()?;
        let Some(Ok(own)) = namespace.get(name!("__name__"))?.map(Owned::downcast_into::<Str>) else {
            return Err(raise!(AttributeError, "module has no attribute '{name}'"));
        };
        let spec = namespace.get(name!("__spec__"))?.unwrap_or_else(|| none().retain());
        let (origin, lacks) = (file_origin(&spec)?, format_args!("has no attribute '{name}'"));
        let shadows = origin.as_deref().map_or(Ok(false), may_shadow)?;
        let is_standard =
            || sys_attribute(name!("stdlib_module_names"))?.map_or(Ok(false), |names| is_among(&own, &names));
        let is_submodule =
            || spec.find_attr(name!("_uninitialized_submodules"))?.map_or(Ok(false), |it| it.contains(name));
        let circular = "(most likely due to a circular import)";
        Err(match (origin, is_initializing(&spec)?) {
            (Some(origin), _) if shadows && is_standard()? => raise!(
                AttributeError,
                "module '{own}' {lacks} (consider renaming '{origin}' since it has the same name as the standard library \
                 module named '{own}' and prevents importing that standard library module)"
            ),
            (Some(origin), true) if shadows => raise!(
                AttributeError,
                "module '{own}' {lacks} (consider renaming '{origin}' if it has the same name as a library you intended \
                 to import)"
            ),
            (Some(origin), true) => {
                raise!(AttributeError, "partially initialized module '{own}' from '{origin}' {lacks} {circular}")
            }
            (None, true) => raise!(AttributeError, "partially initialized module '{own}' {lacks} {circular}"),
            _ if is_submodule()? => {
                raise!(AttributeError, "cannot access submodule '{name}' of module '{own}' {circular}")
            }
            _ => raise!(AttributeError, "module '{own}' {lacks}"),
        })
    }

    /// What `__dict__` gives, which a subclass may have overridden.
    fn visible_namespace(&self) -> PyResult<Owned<Dict>> {
        self.get_attr(name!("__dict__"))?
            .downcast_into()
            .map_err(|_| raise!(TypeError, "<module>.__dict__ is not a dictionary"))
    }

    /// The names in the module, or what its own __dir__ function gives.
    #[method]
    fn __dir__(&self) -> PyResult<Owned> {
        let namespace = self.visible_namespace()?;
        match namespace.get(name!("__dir__"))? {
            Some(hook) => hook.call(&[]),
            None => List::collect(namespace.entries().map(|(name, _)| name)).into_py(),
        }
    }

    /// The function that computes the annotations, or None.
    #[getter]
    fn __annotate__(&self) -> PyResult<Owned> {
        self.visible_namespace()?.set_default(name!("__annotate__"), none())
    }

    #[setter]
    fn set___annotate__(&self, value: Option<&Object>) -> PyResult<()> {
        let value = value.ok_or_else(|| raise!(TypeError, "cannot delete __annotate__ attribute"))?;
        if !value.is_none() && !value.is_callable() {
            return Err(raise!(TypeError, "__annotate__ must be callable or None"));
        }
        let namespace = self.visible_namespace()?;
        namespace.set(name!("__annotate__"), value)?;
        if value.is_none() { Ok(()) } else { namespace.remove(name!("__annotations__")).map(drop) }
    }

    /// The annotations of the module's variables. They are kept once the module has finished running.
    #[getter]
    fn __annotations__(&self) -> PyResult<Owned> {
        let namespace = self.visible_namespace()?;
        if let Some(kept) = namespace.get(name!("__annotations__"))? {
            return Ok(kept);
        }
        let is_running = namespace.get(name!("__spec__"))?.map_or(Ok(false), |spec| is_initializing(&spec))?;
        let annotate = namespace.get(name!("__annotate__"))?.filter(|annotate| annotate.is_callable());
        let annotations =
            annotate.map_or_else(|| Dict::new().into_py(), |annotate| annotate.call(&[Int::of_byte(1)]))?;
        if !annotations.is_a::<Dict>() {
            return Err(raise!(TypeError, "__annotate__ returned non-dict of type '{}'", annotations.type_name()));
        }
        if is_running {
            Ok(annotations)
        } else {
            namespace.set(name!("__annotations__"), &annotations).map(|()| annotations)
        }
    }

    #[setter]
    fn set___annotations__(&self, value: Option<&Object>) -> PyResult<()> {
        let (namespace, name) = (self.visible_namespace()?, name!("__annotations__"));
        match value {
            Some(value) => namespace.set(name, value)?,
            None => drop(namespace.remove(name)?.ok_or_else(|| raise!(AttributeError, "__annotations__"))?),
        }
        namespace.remove(name!("__annotate__")).map(drop)
    }
}

fn is_among(name: &Str, names: &Object) -> PyResult<bool> {
    crate::types::set::AnySet::of(names).map_or(Ok(false), |names| names.has(name))
}
