//! `pylifecycle.h`: the start and end of Python, for a host that was written for CPython.
//!
//! `Py_Initialize` makes or revives the extension instance, and leaves its main thread entered.

use std::ffi::CString;
use std::ptr;
use std::sync::{LazyLock, Mutex};

use super::config::{self, Config, Options, Status, wide};
use super::prelude::*;
use super::state::PyThreadState_Swap;
use crate::object::{Instance, ThreadState, instance};
use crate::os::locked;
use crate::runtime::extensions::{self, Stage};
use crate::runtime::program::{self, Program};
use crate::runtime::{self, PYTHON_VERSION, Runtime, command, exit_hooks, rendering, signals, startup};

/// The instance that `Py_Initialize` has started, and what `Py_RunMain` would run.
static STARTED: Mutex<Option<(Runtime, Program)>> = Mutex::new(None);

/// Whether the process is Python's to end, as it is in CPython.
pub(super) fn may_exit() -> bool {
    runtime::settings().owns_process || extensions::is_owner(instance()) && locked(&STARTED).is_some()
}

pub(super) fn initialize(mut options: Options) -> Result<(), Status> {
    if locked(&STARTED).is_some() || ThreadState::current().is_some() {
        return Ok(());
    }
    extensions::host_fault().map_or(Ok(()), |fault| Err(Status::error(&fault)))?;
    options.config.add_preset();
    let (settings, program) = options.config.resolve(&options.early)?;
    options.config.adopt_program(&program);
    let runtime = Runtime::for_extensions(settings).map_err(|refusal| Status::error(&refusal.to_string()))?;
    // SAFETY: nothing else uses the main state yet, and the host goes on in it.
    unsafe { PyThreadState_Swap(runtime.main_thread()) };
    *locked(&STARTED) = Some((runtime, program));
    let start = || {
        crate::types::prepare_exported_types();
        crate::object::state::<extensions::InterpreterDict>().host_expects_teardown.set(true);
        if options.config.install_signal_handlers > 0 {
            runtime::blocking::own_process();
            signals::install_defaults()?;
        }
        config::activate(options);
        super::auditing::install_early_hooks()?;
        startup::complete()
    };
    start().map_err(|raised| {
        let status = Status::error(&rendering::render(&raised.take()));
        Py_FinalizeEx();
        status
    })
}

#[export]
fn Py_InitializeFromConfig(config: &mut Config) -> Result<(), Status> {
    initialize(config.with_preconfig())
}

#[export]
fn Py_InitializeEx(install_signal_handlers: i32) {
    let config = Config { install_signal_handlers, ..Config::from_globals() };
    initialize(config.with_preconfig()).unwrap_or_else(|status| status.end_process());
}

#[export]
fn Py_Initialize() {
    Py_InitializeEx(1);
}

#[export]
pub(super) fn Py_IsInitialized() -> bool {
    (ThreadState::current().is_some() || extensions::owner().is_some()) && !Py_IsFinalizing()
}

#[export]
fn Py_IsFinalizing() -> bool {
    ThreadState::current().map_or_else(|| extensions::stage() != Stage::Running, |_| runtime::is_finalizing())
}

/// Steps out of the instance that `Py_Initialize` has started, and takes it over.
fn take_started() -> Option<(Runtime, Program)> {
    let started = locked(&STARTED).take()?;
    // SAFETY: the host is done with its thread state.
    unsafe { PyThreadState_Swap(ptr::null()) };
    super::interpreters::end_all();
    config::forget_preconfig();
    Some(started)
}

#[export]
fn Py_FinalizeEx() -> Option<()> {
    take_started().is_none_or(|(runtime, _)| runtime.close()).then_some(())
}

#[export]
fn Py_Finalize() {
    Py_FinalizeEx();
}

#[export]
fn Py_RunMain() -> Option<i32> {
    take_started().map(|(runtime, program)| program::run_in(runtime, &program))
}

#[export]
unsafe fn Py_BytesMain(count: i32, arguments: *const *const c_char) -> i32 {
    // SAFETY: there are that many strings.
    command::main(unsafe { config::read_arguments(arguments, count as isize) })
}

#[export]
unsafe fn Py_Main(count: i32, arguments: *const *const u32) -> i32 {
    // SAFETY: there are that many strings.
    command::main(unsafe { wide::read_all(arguments, count as isize) })
}

#[export]
unsafe fn Py_FrozenMain(count: i32, arguments: *const *const c_char) -> i32 {
    // SAFETY: there are that many strings.
    let argv = wide::WideList::new(unsafe { config::read_arguments(arguments, count as isize) });
    let config = Config { argv, parse_argv: 0, ..Config::python() };
    initialize(config.with_preconfig()).unwrap_or_else(|status| status.end_process());
    let outcome = match super::import::PyImport_ImportFrozenModule("__main__") {
        Ok(false) => Err(raise!(ImportError, "the __main__ module is not frozen")),
        outcome => outcome,
    };
    let status = super::running::printing_errors(outcome).map_or(1, |_| 0);
    Py_FinalizeEx().map_or(program::LOST_OUTPUT, |()| status)
}

#[export]
pub(super) fn Py_Exit(status: i32) {
    let is_flushed = ThreadState::current().is_none() || Runtime::finish_before_exit();
    std::process::exit(if is_flushed { status } else { program::LOST_OUTPUT })
}

#[export]
fn Py_AtExit(function: Callback<extern "C" fn()>) -> Option<()> {
    exit_hooks::add_last(function.0?).then_some(())
}

#[export]
unsafe fn PyUnstable_AtExit(
    wanted: &Instance,
    function: Callback<exit_hooks::Native>,
    data: *mut c_void,
) -> PyResult<()> {
    let function = function.0.filter(|_| ptr::eq(wanted, instance())).ok_or_else(bad_call)?;
    // SAFETY: the caller wants the function called with that argument.
    unsafe { exit_hooks::add_native(function, data) }
}

#[unsafe(no_mangle)]
static Py_Version: u64 = Py_PACK_FULL_VERSION(PYTHON_VERSION[0], PYTHON_VERSION[1], PYTHON_VERSION[2], 0xF, 0) as u64;

#[export]
const fn Py_PACK_FULL_VERSION(major: u32, minor: u32, micro: u32, level: u32, serial: u32) -> u32 {
    (major & 0xFF) << 24 | (minor & 0xFF) << 16 | (micro & 0xFF) << 8 | (level & 0xF) << 4 | serial & 0xF
}

#[export]
fn Py_PACK_VERSION(major: u32, minor: u32) -> u32 {
    Py_PACK_FULL_VERSION(major, minor, 0, 0, 0)
}

macro_rules! facts {
    ($($function:ident $text:expr,)*) => {$(
        #[export]
        fn $function() -> *const c_char {
            static TEXT: LazyLock<CString> = LazyLock::new(|| CString::new($text).unwrap_or_default());
            TEXT.as_ptr()
        }
    )*};
}

facts! {
    Py_GetVersion runtime::version_text(),
    Py_GetBuildInfo runtime::BUILD,
    Py_GetCompiler runtime::COMPILER,
    Py_GetCopyright runtime::COPYRIGHT,
    Py_GetPlatform std::env::consts::OS,
}
