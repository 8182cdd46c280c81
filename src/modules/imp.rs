//! `_imp`: the primitives under importlib.

use std::hash::Hasher;

use siphasher::sip::SipHasher13;

use crate::object::{Buffer, state};
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::runtime::library::Frozen;
use crate::runtime::threads::RecursiveLock;
use crate::runtime::{extensions, importing, restriction, settings};
use crate::types::exception::import_error;
use crate::types::{Code, MemoryView, marshal};

#[derive(Default)]
struct ImportLock(RecursiveLock);

/// Marks a native module whose `exec` has yet to run, with its place in the registry.
#[layout]
struct Unexecuted {
    base: Object,
    index: usize,
}

/// Marks a native module that is not filled yet.
#[class(name = "_imp.unexecuted")]
impl Unexecuted {}

fn frozen(name: &Str) -> Option<Frozen> {
    name.as_ascii().and_then(Frozen::find)
}

fn required_frozen(name: &Str) -> PyResult<Frozen> {
    match frozen(name) {
        Some(frozen) => Ok(frozen),
        None => {
            let message = Str::format(format_args!("No such frozen object named {}", name.as_object().repr()?))?;
            Err(import_error(exc::ImportError, &message, Some(name), None)?.raise())
        }
    }
}

pub struct Imp;

fn exec(module: &Module) -> PyResult<()> {
    module.add("check_hash_based_pycs", settings().check_hash_based_pycs.as_deref().unwrap_or("default"))?;
    module.add("pyc_magic_number_token", u32::from_le_bytes(rvm_bytecode::marshal::MAGIC))
}

/// The primitives that importlib is built on.
#[module(name = "_imp", exec = exec)]
impl Imp {
    /// Takes the import lock, which a thread may hold more than once.
    #[function]
    fn acquire_lock() -> PyResult<()> {
        state::<ImportLock>().0.acquire(Deadline::NEVER).map(drop)
    }

    /// Releases the import lock once.
    #[function]
    fn release_lock() -> PyResult<()> {
        if state::<ImportLock>().0.release() {
            Ok(())
        } else {
            Err(raise!(RuntimeError, "not holding the import lock"))
        }
    }

    /// Whether any thread holds the import lock.
    #[function]
    fn lock_held() -> bool {
        state::<ImportLock>().0.is_locked()
    }

    /// 1 for a native module, -1 for one that cannot be made again, and otherwise 0.
    #[function]
    fn is_builtin(name: &Str) -> i32 {
        match name.as_ascii() {
            Some("sys" | "builtins") => -1,
            text => (text.and_then(super::find).is_some() || extensions::BuiltIn::find(name).is_some()).into(),
        }
    }

    /// Makes the native module that a spec names, or returns None.
    #[function]
    fn create_builtin(spec: &Object) -> PyResult<Option<Owned>> {
        let name = spec.get_attr(name!("name"))?;
        let name =
            name.downcast::<Str>().ok_or_else(|| raise!(TypeError, "name must be string, not {}", name.type_name()))?;
        if Self::is_builtin(name) < 0 {
            let module = importing::add_module(name)?;
            let names = if *name == *"sys" { &thread().instance().sys } else { &thread().instance().builtins };
            module.dict.set(names.get());
            return Ok(Some(module.into_object()));
        }
        let Some(index) = super::REGISTRY.iter().position(|it| *name == *it.name) else {
            return extensions::BuiltIn::find(name)
                .map(|init| extensions::create_with(init, spec, name, None))
                .transpose();
        };
        restriction::check_module(name)?;
        let module = Module::of_native(&super::REGISTRY[index])?;
        restriction::curtail(&module, &super::REGISTRY[index])?;
        module.extension.set(Unexecuted { base: Object::blank(), index }.allocate()?.into_object());
        Ok(Some(module.into_object()))
    }

    /// Fills a native module.
    #[function]
    fn exec_builtin(#[name("mod")] module: &Object) -> PyResult<i32> {
        let Some(module) = module.downcast::<Module>() else { return Ok(0) };
        match module.extension.get().and_then(|it| it.downcast_into::<Unexecuted>().ok()) {
            Some(marker) => {
                module.extension.set(None);
                (super::REGISTRY[marker.index].exec)(module)?;
            }
            None => extensions::execute(module)?,
        }
        Ok(0)
    }

    /// Loads the extension that a spec names, and makes its module.
    #[function]
    fn create_dynamic(spec: &Object, _file: Option<&Object>) -> PyResult<Owned> {
        extensions::create(spec)
    }

    /// What to add to the message for a missing module, if a file of that name is for another Python.
    #[function]
    fn _explain_absence(name: &Object) -> PyResult<String> {
        name.exact::<Str>().and_then(Str::as_ascii).map_or(Ok(String::new()), crate::runtime::near_miss::explanation)
    }

    /// Fills an extension's module.
    #[function]
    fn exec_dynamic(#[name("mod")] module: &Object) -> PyResult<i32> {
        Self::exec_builtin(module)
    }

    /// The endings of the names of extension files.
    #[function]
    fn extension_suffixes() -> PyResult<Owned<List>> {
        List::collect(crate::os::facts::EXTENSION_SUFFIXES.iter().copied())
    }

    /// Whether a module of that name is frozen.
    #[function]
    fn is_frozen(name: &Str) -> bool {
        frozen(name).is_some()
    }

    /// Whether a frozen module is a package.
    #[function]
    fn is_frozen_package(name: &Str) -> PyResult<bool> {
        Ok(required_frozen(name)?.is_package())
    }

    /// A frozen module's (data, whether it is a package, original name), or None.
    #[function]
    fn find_frozen(
        name: &Str,
        #[keyword]
        #[default(false)]
        withdata: bool,
    ) -> PyResult<Owned> {
        let describe = |frozen: Frozen| {
            let data = withdata.then(|| MemoryView::new(&*Bytes::new(&frozen.marshalled())?));
            (data, frozen.is_package(), frozen.original)
        };
        frozen(name).map(describe).into_py()
    }

    /// The code of a frozen module.
    #[function]
    fn get_frozen_object(name: &Str, #[default(None)] data: Option<&Object>) -> PyResult<Owned<Code>> {
        let Some(data) = data else { return required_frozen(name)?.code() };
        let shown = name.as_object().repr()?;
        let loaded = marshal::loads(&data.buffer()?)
            .map_err(|_| raise!(ImportError, "Frozen object named {shown} is invalid"))?;
        loaded.downcast_into().map_err(|_| raise!(TypeError, "frozen object {shown} is not a code object"))
    }

    /// Runs a frozen module and returns it, or None if there is none of that name.
    #[function]
    fn init_frozen(name: &Str) -> PyResult<Option<Owned<Module>>> {
        frozen(name).map(|frozen| frozen.run()).transpose()
    }

    /// The names of the frozen modules.
    #[function]
    fn _frozen_module_names() -> PyResult<Owned<List>> {
        List::collect(Frozen::all().map(|frozen| frozen.name))
    }

    /// Has no effect: only the modules that start-up needs are frozen, and those cannot be turned off.
    #[function]
    fn _override_frozen_modules_for_tests(#[name("override")] _value: i32) {}

    /// Changes co_filename in a code object and those inside it.
    #[function]
    fn _fix_co_filename(code: &Code, path: &Str) -> PyResult<()> {
        code.rename_file(path)
    }

    /// The hash that a .pyc file records of its source.
    #[function]
    fn source_hash(#[named] key: i64, source: Buffer) -> PyResult<Owned<Bytes>> {
        let mut hasher = SipHasher13::new_with_keys(key as u64, 0);
        hasher.write(&source);
        Bytes::new(&hasher.finish().to_le_bytes())
    }
}
