//! Start-up, in three stages. Each but the first waits until something needs it.
//!
//! 1. [`begin`] makes `builtins` and `__main__`, which is enough to evaluate code.
//! 2. [`sys`] makes that module, for native code that reads it.
//! 3. [`complete`] brings up importlib, the codecs and the standard streams, at the first import or use of a stream.

use super::threads::RecursiveLock;
use super::{blocking, import, importing, library, settings, signals, streams};
use crate::interp::monitoring;
use crate::object::{Instance, instance, state};
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::types::{NativeFunction, codecs, int};

/// Held by the thread that is completing start-up, which others wait for.
#[derive(Default)]
struct Completing(RecursiveLock);

pub(super) fn begin() -> PyResult<()> {
    let instance = instance();
    instance.prepare()?;
    instance.modules.set(Dict::new()?);
    let builtins = importing::native("builtins")?;
    let names = builtins.namespace()?;
    instance.builtins.set(names.clone());
    builtins.add("open", open_function(&builtins))?;
    builtins.add("__debug__", settings().flags.optimize == 0)?;
    let known = &instance.known;
    let functions = [(&known.len, "len"), (&known.isinstance, "isinstance"), (&known.all, "all"), (&known.any, "any")];
    for (field, name) in functions.into_iter().chain([(&known.import, "__import__"), (&known.open, "open")]) {
        field.set(names.get_str(&*Str::interned(name)?));
    }
    known.list_append.set(List::type_object().lookup(name!("append")));
    open_main()
}

/// Makes `__main__`, and applies the settings that need no module.
pub(super) fn open_main() -> PyResult<()> {
    importing::add_module(name!("__main__"))?.add("__builtins__", importing::native("builtins"))?;
    int::set_digit_limit(settings().flags.int_max_str_digits.unwrap_or(int::DEFAULT_DIGIT_LIMIT));
    if settings().owns_process {
        blocking::own_process();
        signals::install_defaults()?;
    } else if settings().handles_signals {
        let installed = signals::install_defaults().catch(exc::ValueError)?;
        installed.ok_or_else(|| raise!(RuntimeError, "another instance has the process's signals"))?;
    }
    Ok(())
}

/// `_io.open`, without the rest of that module.
fn open_function(builtins: &Module) -> PyResult<Owned<NativeFunction>> {
    let mut functions = crate::modules::find("_io").into_iter().flat_map(|io| io.members).flat_map(|it| it.methods);
    let open = functions.find(|function| function.name() == "open").expect("_io is built in and defines open");
    // SAFETY: a native module's functions take no notice of their receiver.
    unsafe { NativeFunction::new(open, Some(builtins), Some(name!("_io")), None) }
}

/// The dict of the `sys` module.
pub fn sys() -> PyResult<Owned<Dict>> {
    instance().sys.get_or_try_init(|| importing::native("sys")?.namespace())
}

/// Gives attributes of `sys` the values that a start with the present settings would.
pub fn renew_sys<'a>(names: impl IntoIterator<Item = &'a str>) -> PyResult<()> {
    let (sys, definition) = (sys()?, crate::modules::find("sys").expect("sys is built in"));
    let fresh = Module::of_native(definition)?;
    (definition.exec)(&fresh)?;
    names.into_iter().try_for_each(|name| {
        let original = sys.get_str(&*Str::format(format_args!("__{name}__"))?);
        sys.set_str(name, original.map_or_else(|| fresh.get_attr(&*Str::interned(name)?), Ok))
    })
}

/// Adds `name` or `name=value` to `sys._xoptions`.
pub fn add_x_option(options: &Dict, option: &std::ffi::OsStr) -> PyResult<()> {
    let mut parts = option.as_encoded_bytes().splitn(2, |&byte| byte == b'=').map(codecs::fs_decode);
    let name = parts.next().into_py()?;
    options.set(&name, &*parts.next().map_or_else(|| true.into_py(), IntoPy::into_py)?)
}

/// Finishes start-up, unless that has been done or this thread is doing it.
#[inline]
pub fn complete() -> PyResult<()> {
    if instance().is_started.get() { Ok(()) } else { complete_now() }
}

#[cold]
fn complete_now() -> PyResult<()> {
    let (completing, is_started) = (state::<Completing>(), &instance().is_started);
    if completing.0.is_owned() || super::is_finalizing() {
        return Ok(());
    }
    completing.0.acquire(Deadline::after(None))?;
    let is_due = !is_started.get();
    let outcome = if is_due { apart_from_caller(|| install_importers().and_then(|()| open_streams())) } else { Ok(()) };
    is_started.set(outcome.is_ok());
    completing.0.release();
    // A failure, such as one for want of memory, leaves the instance as it was, to try again.
    outcome.inspect_err(|_| instance().importlib.set(None))?;
    if is_due { apart_from_caller(customize) } else { Ok(()) }
}

/// Runs start-up's Python code so that its caller can neither see it nor starve it: with no frames above it, no
/// tracing, and the whole depth of recursion.
fn apart_from_caller<R>(work: impl FnOnce() -> R) -> R {
    let thread = thread();
    let frame = thread.frame.replace(std::ptr::null());
    let limit = thread.recursion_limit.get();
    let depth = limit - thread.recursion_remaining.replace(limit.max(Instance::RECURSION_LIMIT));
    let result = monitoring::with_events_suspended(true, work);
    // `sitecustomize` may have changed the limit.
    thread.recursion_remaining.set(thread.recursion_limit.get() - depth);
    thread.frame.set(frame);
    result
}

fn install_importers() -> PyResult<()> {
    sys()?;
    let (sys, imp) = (importing::native("sys")?, importing::native("_imp")?);
    if settings().flags.verbose > 0 {
        sys.add("stderr", streams::Printer::new(2))?;
    }
    let importlib = importing::add_module(name!("_frozen_importlib"))?;
    importlib.add("__origname__", "importlib._bootstrap")?;
    let code = library::Frozen::find("_frozen_importlib").expect("importlib is frozen").code()?;
    super::run_code(&code, &*importlib.namespace()?, None)?;
    instance().importlib.set(importlib.to_object());
    importlib.call_method(name!("_install"), &[&sys, &imp])?;
    importlib.call_method(name!("_install_external_importers"), &[])?;
    import("_rvm_library")?.call_method(name!("install"), &[])?;
    let main = importing::add_module(name!("__main__"))?;
    if main.find_attr(name!("__loader__"))?.is_none_or(|loader| loader.is_none()) {
        main.add("__loader__", importlib.get_attr(name!("BuiltinImporter")))?;
    }
    Ok(())
}

fn open_streams() -> PyResult<()> {
    import("_io")?.set_attr(name!("open"), &instance().known.open.get_or_none())?;
    import("encodings")?;
    streams::create()?;
    super::host::install_finder()
}

/// Runs what may be the user's code, which is free to start threads that import.
pub(super) fn customize() -> PyResult<()> {
    let settings = settings();
    if settings.fault_handler {
        import("faulthandler")?.call_method(name!("enable"), &[])?;
    }
    if settings.traced_frames > 0 {
        import("_tracemalloc")?.call_method(name!("start"), &[&*i32::from(settings.traced_frames).into_py()?])?;
    }
    if !settings.warning_options.is_empty() {
        import("warnings")?;
    }
    if settings.flags.site {
        import("site")?;
    }
    Ok(())
}
