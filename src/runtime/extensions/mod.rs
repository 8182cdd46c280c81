//! Loading extension modules: from files, and from the table of a host's own.

mod built_in;
mod definition;
pub mod diagnosis;
#[cfg(unix)]
mod files;
mod interpreter_dict;
mod owner;

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

pub use built_in::BuiltIn;
pub use definition::{Extension, ModuleDef, add_functions, execute};
#[cfg(unix)]
pub use files::{create, host_fault};
pub use interpreter_dict::InterpreterDict;
pub use owner::*;

use super::visiting;
use crate::object::{instance, state};
use crate::os::library;
use crate::prelude::*;
use crate::types::exception::import_error;

/// A module's `PyInit_` function.
pub type InitFunction = unsafe extern "C" fn() -> Option<NonNull<Object>>;

pub struct Loader {
    /// `sys.getdlopenflags()`.
    pub flags: Cell<i32>,
    /// The full name of the module whose init function is running, which knows only the last part.
    loading: Field<Str>,
    /// The thread that runs an init function only to learn whether another instance may have the module, or zero.
    probing_thread: Cell<u64>,
    /// The modules that were made in one phase, by the index of their definition.
    by_index: RefCell<HeapVec<Option<Owned>>>,
    /// The first namespace of each module that must not be initialized again, by its init function and name.
    namespaces: Field<Dict>,
}

impl Default for Loader {
    fn default() -> Self {
        Self {
            flags: Cell::new(library::DEFAULT_FLAGS),
            loading: Field::empty(),
            probing_thread: Cell::new(0),
            by_index: RefCell::default(),
            namespaces: Field::empty(),
        }
    }
}

impl Loader {
    /// Forgets the host's own modules and data, which it sets up anew with each start.
    pub(super) fn forget_host(&self) -> PyResult<()> {
        for entry in BuiltIn::all() {
            let name = Str::new(entry.name())?;
            instance().modules.get().map(|modules| modules.remove(&name)).transpose()?;
            self.namespaces
                .get()
                .zip(entry.init)
                .map(|(kept, init)| kept.remove(&*key_of(init, &name)?))
                .transpose()?;
        }
        state::<InterpreterDict>().forget_host();
        Ok(())
    }
}

/// The last part of a module's name, which is all that its init function knows.
fn short_name(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, short)| short)
}

fn key_of(init: InitFunction, name: &Str) -> PyResult<Owned> {
    (init as usize, name).into_py()
}

fn refuse(message: &Str, name: &Str, path: Option<&Str>) -> Raised {
    let error = import_error(exc::ImportError, message, Some(name), path.map(Str::as_object));
    error.map_or_else(|raised| raised, |error| error.raise())
}

fn cannot_load(name: &Str, path: Option<&Str>, reason: &str) -> Raised {
    let message = Str::format(format_args!("cannot load the extension {name}: {reason}"));
    message.map_or_else(|raised| raised, |message| refuse(&message, name, path))
}

/// Runs an init function, which gives a module or a definition.
fn initialize(init: InitFunction, name: &Str) -> PyResult<Owned> {
    crate::types::prepare_exported_types();
    let (loader, text) = (state::<Loader>(), name.to_string());
    let short = short_name(&text);
    let outer = loader.loading.replace(name.retain());
    // SAFETY: the script has asked for this module, and so trusts it.
    let made = unsafe { init() };
    loader.loading.set(outer);
    if made.is_none() && !thread().exception.is_set() {
        return Err(raise!(SystemError, "initialization of {short} failed without raising an exception"));
    }
    // SAFETY: the result starts with a header.
    if made.is_some_and(|made| !unsafe { made.as_ref() }.has_class()) {
        return Err(raise!(SystemError, "init function of {short} returned uninitialized object"));
    }
    // SAFETY: the reference is new, or is to an immortal definition.
    let made = made.map(|made| unsafe { Owned::from_raw(made) }).ok_or(Raised);
    definition::checked_step(format_args!("initialization of {short}"), made)
}

/// The definition of a module that any instance may have. The init function runs in the extension instance, since it
/// may turn out to keep objects in statics.
fn isolated_definition(init: InitFunction, name: &Str) -> Option<&'static ModuleDef> {
    let (owner, name, mut found) = (owner().filter(|_| stage() != Stage::TornDown)?, name.to_string(), None);
    visiting::visit(owner, || {
        let loader = state::<Loader>();
        let outer = loader.probing_thread.replace(thread().ident.get());
        let made = Str::new(&name).and_then(|name| initialize(init, &name)).map_err(Raised::clear);
        loader.probing_thread.set(outer);
        found = made.ok().and_then(|made| made.downcast_into::<ModuleDef>().ok()).map(Owned::leak);
    });
    found.filter(|definition| definition.is_isolated())
}

/// Has an init function make the module that a spec names. `path` is its file, unless it is the host's.
pub fn create_with(init: InitFunction, spec: &Object, name: &Str, path: Option<&Str>) -> PyResult<Owned> {
    if !claim() {
        let reason = match stage() {
            Stage::Running => "another instance has loaded extensions, and this module supports only one in a process",
            _ => "another instance has loaded extensions and was freed: set the option 'extensions' to revive it",
        };
        return isolated_definition(init, name).ok_or_else(|| cannot_load(name, path, reason))?.create(spec);
    }
    let (loader, key) = (state::<Loader>(), key_of(init, name)?);
    if path.is_some() {
        owner::note_library(init as usize);
    }
    let namespaces = loader.namespaces.get_or_try_init(Dict::new)?;
    if let Some(namespace) = namespaces.get(&key)? {
        let module = super::importing::add_module(name)?;
        return module.namespace()?.update(&namespace).map(|()| module.into_object());
    }
    let made = initialize(init, name)?;
    if let Some(definition) = made.exact::<ModuleDef>() {
        return definition.create(spec);
    }
    let Some((module, extension)) = made.downcast().and_then(|module| Some((module, Extension::of(module)?))) else {
        let short = short_name(name.to_str()?);
        return Err(raise!(SystemError, "initialization of {short} did not return an extension module"));
    };
    path.map_or(Ok(()), |path| module.add("__file__", path))?;
    if extension.definition.state_size < 0 {
        namespaces.set(&key, &*module.namespace()?.duplicate()?)?;
    }
    extension.definition.remember_module(Some(module)).map(|()| made.clone())
}

/// Refuses the library that a spec names.
#[cfg(windows)]
pub fn create(spec: &Object) -> PyResult<Owned> {
    let (name, path) = (spec.get_attr(name!("name"))?, spec.get_attr(name!("origin"))?);
    super::restriction::forbid_import(name.extract()?)?;
    Err(cannot_load(name.extract()?, Some(path.extract()?), diagnosis::NOT_ON_WINDOWS))
}
