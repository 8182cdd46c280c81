//! `sys`: the instance as scripts see it. The standard streams are added later, by start-up.

mod configuration;
pub mod facts;
mod hooks;
mod jit;
mod monitoring;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod threads;

use crate::object::{flags, instance};
use crate::prelude::*;
use crate::runtime;
use crate::types::int;

pub struct Sys;

fn exec(module: &Module) -> PyResult<()> {
    module.add("modules", instance().modules.get())?;
    facts::add(module)?;
    platform::add(module)?;
    configuration::add(module)?;
    module.add("_jit", Module::of_native(&jit::Jit::DEFINITION))?;
    module.add("monitoring", monitoring::module())?;
    for name in ["displayhook", "excepthook", "unraisablehook", "breakpointhook"] {
        module.add(&format!("__{name}__"), module.get_attr(&*Str::interned(name)?))?;
    }
    Ok(())
}

/// The runtime's configuration, its hooks, and its state.
#[module(name = "sys", exec = exec, include(hooks::HOOKS, threads::THREADS, platform::FUNCTIONS))]
impl Sys {
    /// Raises SystemExit. A status that is not an integer or None is printed, and means failure.
    #[function]
    fn exit(#[default(none())] status: &Object) -> PyResult<()> {
        Err(exc::SystemExit.exception_for(Some(status))?.raise())
    }

    /// The exception that is being handled, or None.
    #[function]
    fn exception() -> Option<Owned<BaseException>> {
        thread().handled_exception()
    }

    /// The class, value and traceback of the exception that is being handled, or three Nones.
    #[function]
    fn exc_info() -> PyResult<Owned> {
        match thread().handled_exception() {
            Some(exception) => (exception.class(), &exception, exception.traceback.get()).into_py(),
            None => ((), (), ()).into_py(),
        }
    }

    /// The one string object that stands for all equal interned strings.
    #[function]
    fn intern(string: &Str) -> PyResult<Owned<Str>> {
        let exact = string.exact::<Str>();
        exact.ok_or_else(|| raise!(TypeError, "can't intern subclass of string"))?.canonical()
    }

    /// Whether a string is interned.
    #[function]
    fn _is_interned(string: &Str) -> bool {
        string.is_interned()
    }

    /// How many strings are interned.
    #[function]
    fn getunicodeinternedsize() -> usize {
        instance().interned.count()
    }

    /// Whether an object is never freed.
    #[function]
    fn _is_immortal(op: &Object) -> bool {
        op.is_immortal()
    }

    /// The number of references to an object.
    #[function]
    fn getrefcount(object: &Object) -> u32 {
        object.reference_count()
    }

    /// The bytes that an object takes, not counting what it refers to.
    #[function]
    fn getsizeof(#[named] object: &Object, default: Option<&Object>) -> PyResult<Owned> {
        let measure = || {
            let size = object.call_special(name!("__sizeof__"), &[])?;
            let size =
                size.ok_or_else(|| raise!(TypeError, "Type {} doesn't define __sizeof__", object.type_name()))?;
            let size = size.required_int()?.extract::<isize>()?;
            let size = usize::try_from(size).map_err(|_| raise!(ValueError, "__sizeof__() should return >= 0"))?;
            let has = |flags| usize::from(object.class().has(flags));
            let words =
                2 * has(flags::MANAGED_DICT | flags::MANAGED_WEAKREF) + 2 * usize::from(object.is_collectable());
            (size + words * size_of::<usize>()).into_py()
        };
        default.map_or_else(measure, |default| Ok(measure().catch(exc::TypeError)?.unwrap_or_else(|| default.retain())))
    }

    /// How many blocks the instance's allocator has handed out.
    #[function]
    fn getallocatedblocks() -> usize {
        instance().heap().block_count()
    }

    /// Empties the cache of attribute lookups.
    #[function]
    fn _clear_internal_caches() {
        instance().clear_lookup_cache();
    }

    /// An older name for _clear_internal_caches.
    #[function]
    fn _clear_type_cache() -> PyResult<()> {
        let message = "sys._clear_type_cache() is deprecated and scheduled for removal in a future version. \
                       Use sys._clear_internal_caches() instead.";
        runtime::warn(exc::DeprecationWarning, message, 1).map(|()| Self::_clear_internal_caches())
    }

    /// Drops the __dict__ and __weakref__ descriptors of a class that is about to be replaced.
    #[function]
    fn _clear_type_descriptors(#[name("type")] class: &Type) -> PyResult<()> {
        if class.has(flags::IMMUTABLE) {
            return Err(raise!(TypeError, "argument is immutable"));
        }
        class.modified();
        let removed = [class.attributes().remove(name!("__dict__"))?, class.attributes().remove(name!("__weakref__"))?];
        class.modified();
        drop(removed);
        Ok(())
    }

    /// The encoding that str.encode uses unless told otherwise.
    #[function]
    fn getdefaultencoding() -> &'static str {
        "utf-8"
    }

    /// The encoding of file names.
    #[function]
    fn getfilesystemencoding() -> &'static str {
        "utf-8"
    }

    /// The error handler for file names.
    #[function]
    fn getfilesystemencodeerrors() -> &'static str {
        crate::os::facts::FILE_NAME_ERRORS
    }

    /// The most digits that a conversion between int and str may have, or 0 for any number.
    #[function]
    fn get_int_max_str_digits() -> usize {
        int::digit_limit()
    }

    /// Sets the most digits that a conversion between int and str may have.
    #[function]
    fn set_int_max_str_digits(#[named] maxdigits: i32) -> PyResult<()> {
        let limit = usize::try_from(maxdigits).ok().filter(|&limit| limit == 0 || limit >= int::LEAST_DIGIT_LIMIT);
        let complain = || raise!(ValueError, "maxdigits must be >= {} or 0", int::LEAST_DIGIT_LIMIT);
        int::set_digit_limit(limit.ok_or_else(complain)?);
        runtime::startup::sys()?.set_str("flags", configuration::flags())
    }

    /// Whether the instance is shutting down.
    #[function]
    fn is_finalizing() -> bool {
        runtime::is_finalizing()
    }

    /// The number of processors that -X cpu_count has set, or -1.
    #[function]
    fn _get_cpu_count_config() -> i32 {
        runtime::settings().cpu_count.unwrap_or(-1)
    }

    /// Gives the prompt that has no editing.
    #[function]
    fn _baserepl() -> PyResult<Owned> {
        runtime::import("_rvm_console")?.call_method(name!("interact_plainly"), &[])
    }

    /// Raises ValueError, since there are no trampolines for profilers.
    #[function]
    fn activate_stack_trampoline(_backend: &str) -> PyResult<()> {
        Err(raise!(ValueError, "perf trampoline not available"))
    }

    /// Does nothing, since no trampoline can be active.
    #[function]
    fn deactivate_stack_trampoline() {}

    /// False: no debugger can attach from outside.
    #[function]
    fn is_remote_debug_enabled() -> bool {
        false
    }

    /// False: there are no trampolines for profilers.
    #[function]
    fn is_stack_trampoline_active() -> bool {
        false
    }
}
