//! The part of `pythonrun.h` that prompts for lines and runs them.

use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};

use rvm_bytecode::code_flag::ANY_FUTURE;

use super::convert::allocate_terminated;
use super::prelude::*;
use super::running::{
    CompilerFlags, Flags, SINGLE_INPUT, compile, decode_filename, flush_streams, printing_errors, run,
};
use crate::object::allow_threads;
use crate::os::{self, stdio::File};
use crate::runtime::compiling::compile_flag;
use crate::runtime::program::main_namespace;
use crate::runtime::{PYTHON_VERSION, import_from, startup};
use crate::types::{Code, codecs};

/// A function that is called before each wait for a line.
#[unsafe(no_mangle)]
static PyOS_InputHook: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
/// A function that reads a line from a terminal, into a block from `PyMem_RawMalloc`.
#[unsafe(no_mangle)]
static PyOS_ReadlineFunctionPointer: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

/// The next line with its ending, or nothing at the end of the input.
fn read_line(input: File, output: File, prompt: &CStr) -> PyResult<Vec<u8>> {
    type Editor = unsafe extern "C" fn(File, File, *const c_char) -> *mut c_char;
    let is_terminal = [input, output].iter().all(|file| os::terminal::isatty(file.descriptor()) != 0);
    // SAFETY: the host has stored NULL or such functions, and the editor gives NULL or a line of its own making.
    let line = allow_threads(move || unsafe {
        let editor =
            std::mem::transmute::<*mut c_void, Option<Editor>>(PyOS_ReadlineFunctionPointer.load(Ordering::Relaxed));
        if let Some(editor) = editor.filter(|_| is_terminal) {
            let line = NonNull::new(editor(input, output, prompt.as_ptr()))?;
            let copy = CStr::from_ptr(line.as_ptr()).to_bytes().to_vec();
            os::memory::free(line.as_ptr().cast());
            return Some(copy);
        }
        _ = os::descriptor::write(2, prompt.to_bytes());
        std::mem::transmute::<*mut c_void, Option<extern "C" fn() -> i32>>(PyOS_InputHook.load(Ordering::Relaxed))
            .map(|hook| hook());
        let mut line = Vec::new();
        while line.last() != Some(&b'\n')
            && let Some(byte) = input.next_byte()
        {
            line.push(byte);
        }
        Some(line)
    });
    poll()?;
    line.ok_or_else(|| raise!(KeyboardInterrupt))
}

#[export]
fn PyOS_Readline(input: File, output: File, prompt: Option<&CStr>) -> PyResult<NonNull<u8>> {
    allocate_terminated(read_line(input, output, prompt.unwrap_or_default())?.into_iter())
}

/// Reads lines until they make a statement, and runs that. At the end of the input it gives false.
fn run_statement(file: File, filename: &Str, flags: Flags<'_>) -> PyResult<bool> {
    let compiler = import_from("codeop", name!("CommandCompiler"))?.call(&[])?;
    let features = flags.map_or(0, |flags| flags.bits.get() & (ANY_FUTURE | compile_flag::TOP_LEVEL_AWAIT));
    let inner = compiler.get_attr(name!("compiler"))?;
    inner.set_attr(name!("flags"), &*(inner.get_attr(name!("flags"))?.extract::<u32>()? | features).into_py()?)?;
    let mut source = Vec::new();
    let code = loop {
        let prompt = startup::sys()?.get_str(if source.is_empty() { name!("ps1") } else { name!("ps2") });
        let prompt = prompt.map_or_else(|| Str::new(""), |prompt| prompt.str())?;
        let line = read_line(file, File::standard_output(), prompt.to_c_str()?)?;
        source.extend_from_slice(&line);
        if line.is_empty() {
            if source.is_empty() {
                return Ok(false);
            }
            break compile(&source, filename, SINGLE_INPUT, flags, -1)?;
        }
        let text = codecs::decode(source.strip_suffix(b"\n").unwrap_or(&source), "utf-8", "strict")?;
        if let Ok(code) = compiler.call(&[&text, filename])?.downcast_into::<Code>() {
            flags.inspect(|flags| flags.bits.update(|bits| bits | code.flags.get() & ANY_FUTURE));
            break code.into_object();
        }
    };
    let outcome = run(&code, &*main_namespace()?, None);
    flush_streams();
    outcome.map(|_| true)
}

#[export]
fn PyRun_InteractiveOneObject(file: File, filename: &Object, flags: Flags<'_>) -> Option<i32> {
    const END_OF_INPUT: i32 = 11;
    let has_run = printing_errors(filename.extract().and_then(|filename| run_statement(file, filename, flags)))?;
    Some(if has_run { 0 } else { END_OF_INPUT })
}

#[export]
pub(super) fn PyRun_InteractiveOneFlags(file: File, filename: Option<&CStr>, flags: Flags<'_>) -> Option<i32> {
    PyRun_InteractiveOneObject(file, &*printing_errors(decode_filename(filename))?, flags)
}

#[export]
pub(super) fn PyRun_InteractiveLoopFlags(file: File, filename: Option<&CStr>, flags: Flags<'_>) -> Option<()> {
    /// Failing this often in a row without memory is taken to be for good.
    const MOST_MEMORY_ERRORS: usize = 16;
    let prepare = || {
        startup::sys()?.set_default(name!("ps1"), name!(">>> "))?;
        startup::sys()?.set_default(name!("ps2"), name!("... "))?;
        decode_filename(filename)
    };
    let (filename, mut memory_errors) = (printing_errors(prepare())?, 0);
    let own_flags = CompilerFlags { bits: 0.into(), feature_version: PYTHON_VERSION[1] as i32 };
    while memory_errors < MOST_MEMORY_ERRORS && !crate::runtime::stops::is_stopping() {
        let outcome = run_statement(file, &filename, flags.or(Some(&own_flags)));
        memory_errors = if outcome.is_err_and(|raised| raised.is(exc::MemoryError)) { memory_errors + 1 } else { 0 };
        if printing_errors(outcome) == Some(false) {
            return Some(());
        }
    }
    None
}
