//! `pythonrun.h`: compiling and running strings and files, and printing what they raise.

use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};

use rvm_bytecode::code_flag::ANY_FUTURE;
use rvm_compiler::Mode;

use super::convert::{FromC, allocate_terminated};
use super::lifecycle;
use super::prelude::*;
use crate::interp::{Traceback, current_frame};
use crate::object::allow_threads;
use crate::os::{self, stdio::File};
use crate::runtime::compiling::{self, compile_flag};
use crate::runtime::program::{self, main_namespace};
use crate::runtime::{PYTHON_VERSION, audit, import_from, reporting, run_code, settings, startup, streams};
use crate::types::{Code, codecs};

/// `PyCompilerFlags`.
#[repr(C)]
struct CompilerFlags {
    bits: std::cell::Cell<u32>,
    feature_version: i32,
}

type Flags<'a> = Option<&'a CompilerFlags>;

impl FromC for Flags<'_> {
    type Raw = *const CompilerFlags;

    unsafe fn from_c(raw: Self::Raw) -> PyResult<Self> {
        // SAFETY: as the caller promises.
        Ok(unsafe { raw.as_ref() })
    }
}

/// `Py_file_input`.
const STATEMENTS: i32 = 257;

/// The `__future__` features that the source asks for are added to the flags.
fn compile(source: &[u8], filename: &Str, start: i32, flags: Flags<'_>, optimize: i32) -> PyResult<Owned> {
    const IGNORE_COOKIE: u32 = 0x800;
    let mode = match start {
        256 => Mode::Single,
        STATEMENTS => Mode::Exec,
        258 => Mode::Eval,
        345 => Mode::FuncType,
        _ => return Err(raise!(ValueError, "invalid start argument: {start}")),
    };
    let (bits, version) =
        flags.map_or((0, PYTHON_VERSION[1] as i32), |flags| (flags.bits.get(), flags.feature_version));
    let source = match str::from_utf8(source) {
        Ok(text) if bits & IGNORE_COOKIE != 0 => text.into_py(),
        _ => Bytes::new(source).into_py(),
    }?;
    let optimize = u8::try_from(optimize.min(2)).ok();
    let compiled = compiling::compile_with_flags(&source, filename, mode, bits, optimize, version)?;
    if let Some((flags, code)) = flags.zip(compiled.exact::<Code>()) {
        flags.bits.set(bits | code.flags.get() & ANY_FUTURE);
    }
    Ok(compiled)
}

fn run(code: &Object, globals: &Object, locals: Option<&Object>) -> PyResult<Owned> {
    let globals = globals.downcast().ok_or_else(|| raise!(SystemError, "globals must be a real dict"))?;
    audit("exec", || (code,))?;
    run_code(code.extract()?, globals, locals)
}

fn decode(filename: Option<&CStr>) -> PyResult<Owned<Str>> {
    codecs::fs_decode(filename.unwrap_or(c"???").to_bytes())
}

fn read_to_end(file: File, closes: bool) -> PyResult<HeapVec<u8>> {
    let read = || {
        let (mut content, mut piece) = (HeapVec::new(), [0; 4096]);
        loop {
            let room = &mut piece;
            match allow_threads(move || file.read(room))? {
                0 => return Ok(content),
                count => content.extend_from_slice(&piece[..count])?,
            }
        }
    };
    let content = read();
    // SAFETY: the caller has given the file up.
    _ = closes.then(|| unsafe { file.close() });
    content
}

#[export]
fn Py_CompileStringObject(
    source: &CStr,
    filename: &Str,
    start: i32,
    flags: Flags<'_>,
    optimize: i32,
) -> PyResult<Owned> {
    compile(source.to_bytes(), filename, start, flags, optimize)
}

#[export]
fn Py_CompileStringExFlags(
    source: &CStr,
    filename: &CStr,
    start: i32,
    flags: Flags<'_>,
    optimize: i32,
) -> PyResult<Owned> {
    compile(source.to_bytes(), &*decode(Some(filename))?, start, flags, optimize)
}

#[export]
fn PyRun_StringFlags(
    source: &CStr,
    start: i32,
    globals: &Object,
    locals: Option<&Object>,
    flags: Flags<'_>,
) -> PyResult<Owned> {
    run(&*compile(source.to_bytes(), name!("<string>"), start, flags, -1)?, globals, locals)
}

#[export]
fn PyRun_FileExFlags(
    file: File,
    filename: &CStr,
    start: i32,
    globals: Option<&Object>,
    locals: Option<&Object>,
    closes: bool,
    flags: Flags<'_>,
) -> PyResult<Owned> {
    let code = compile(&read_to_end(file, closes)?, &*decode(Some(filename))?, start, flags, -1)?;
    run(&code, globals.ok_or_else(bad_call)?, locals)
}

/// Prints the exception of a failure, which is then -1.
fn printing_errors<T>(result: PyResult<T>) -> Option<T> {
    result.map_err(|Raised| PyErr_Print()).ok()
}

fn flush_streams() {
    let pending = thread().exception.take();
    [name!("stderr"), name!("stdout")].into_iter().for_each(streams::flush_quietly);
    thread().exception.set(pending);
}

#[export]
fn PyRun_SimpleStringFlags(source: &CStr, flags: Flags<'_>) -> Option<()> {
    printing_errors(
        main_namespace().and_then(|main| PyRun_StringFlags(source, STATEMENTS, &main, None, flags)).map(drop),
    )
}

fn run_main_file(content: &[u8], filename: &Str, flags: Flags<'_>) -> PyResult<()> {
    let globals = main_namespace()?;
    let is_named_here = !globals.has(name!("__file__"))?;
    if is_named_here {
        globals.set_str("__file__", filename)?;
        globals.set_str("__cached__", ())?;
    }
    let work = || {
        let is_compiled = program::is_compiled(codecs::fs_encode(filename)?.as_slice(), content);
        if *filename != *"<stdin>" {
            program::set_main_loader(filename, is_compiled)?;
        }
        let code = match is_compiled {
            true => program::load_compiled(content).into_py(),
            false => compile(content, filename, STATEMENTS, flags, -1),
        };
        run(&*code?, &globals, None)
    };
    let outcome = work().map_err(Raised::take);
    flush_streams();
    if is_named_here {
        [name!("__file__"), name!("__cached__")].into_iter().try_for_each(|name| globals.remove(name).map(drop))?;
    }
    outcome.map(drop).map_err(|exception| exception.restore())
}

#[export]
fn PyRun_SimpleFileExFlags(file: File, filename: Option<&CStr>, closes: bool, flags: Flags<'_>) -> Option<()> {
    printing_errors(read_to_end(file, closes).and_then(|content| run_main_file(&content, &*decode(filename)?, flags)))
}

#[export]
fn Py_FdIsInteractive(file: File, filename: Option<&CStr>) -> bool {
    let is_unnamed = filename.is_none_or(|name| name == c"<stdin>" || name == c"???");
    os::terminal::isatty(file.descriptor()) != 0 || is_unnamed && settings().flags.interactive > 0
}

#[export]
fn PyRun_AnyFileExFlags(file: File, filename: Option<&CStr>, closes: bool, flags: Flags<'_>) -> Option<()> {
    if !Py_FdIsInteractive(file, filename) {
        return PyRun_SimpleFileExFlags(file, filename, closes, flags);
    }
    let outcome = PyRun_InteractiveLoopFlags(file, filename, flags);
    // SAFETY: the caller has given the file up.
    _ = closes.then(|| unsafe { file.close() });
    outcome
}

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
            break compile(&source, filename, 256, flags, -1)?;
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
fn PyRun_InteractiveOneFlags(file: File, filename: Option<&CStr>, flags: Flags<'_>) -> Option<i32> {
    PyRun_InteractiveOneObject(file, &*printing_errors(decode(filename))?, flags)
}

#[export]
fn PyRun_InteractiveLoopFlags(file: File, filename: Option<&CStr>, flags: Flags<'_>) -> Option<()> {
    /// Failing this often in a row without memory is taken to be for good.
    const MOST_MEMORY_ERRORS: usize = 16;
    let prepare = || {
        startup::sys()?.set_default(name!("ps1"), name!(">>> "))?;
        startup::sys()?.set_default(name!("ps2"), name!("... "))?;
        decode(filename)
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

/// Exports the forms of a function that leave arguments out.
macro_rules! short_forms {
    ($($short:ident($($name:ident: $kind:ty),*) -> $result:ty = $call:expr;)*) => {$(
        #[export]
        fn $short($($name: $kind),*) -> $result {
            $call
        }
    )*};
}

type Name<'a> = Option<&'a CStr>;
type Namespace<'a> = Option<&'a Object>;

short_forms! {
    Py_CompileString(source: &CStr, name: &CStr, start: i32) -> PyResult<Owned> =
        Py_CompileStringExFlags(source, name, start, None, -1);
    Py_CompileStringFlags(source: &CStr, name: &CStr, start: i32, flags: Flags<'_>) -> PyResult<Owned> =
        Py_CompileStringExFlags(source, name, start, flags, -1);
    PyRun_String(source: &CStr, start: i32, globals: &Object, locals: Namespace<'_>) -> PyResult<Owned> =
        PyRun_StringFlags(source, start, globals, locals, None);
    PyRun_File(file: File, name: &CStr, start: i32, globals: Namespace<'_>, locals: Namespace<'_>) -> PyResult<Owned> =
        PyRun_FileExFlags(file, name, start, globals, locals, false, None);
    PyRun_FileEx(file: File, name: &CStr, start: i32, globals: Namespace<'_>, locals: Namespace<'_>, closes: bool)
        -> PyResult<Owned> = PyRun_FileExFlags(file, name, start, globals, locals, closes, None);
    PyRun_FileFlags(file: File, name: &CStr, start: i32, globals: Namespace<'_>, locals: Namespace<'_>, flags: Flags<'_>)
        -> PyResult<Owned> = PyRun_FileExFlags(file, name, start, globals, locals, false, flags);
    PyRun_SimpleString(source: &CStr) -> Option<()> = PyRun_SimpleStringFlags(source, None);
    PyRun_SimpleFile(file: File, name: Name<'_>) -> Option<()> = PyRun_SimpleFileExFlags(file, name, false, None);
    PyRun_SimpleFileEx(file: File, name: Name<'_>, closes: bool) -> Option<()> =
        PyRun_SimpleFileExFlags(file, name, closes, None);
    PyRun_AnyFile(file: File, name: Name<'_>) -> Option<()> = PyRun_AnyFileExFlags(file, name, false, None);
    PyRun_AnyFileEx(file: File, name: Name<'_>, closes: bool) -> Option<()> = PyRun_AnyFileExFlags(file, name, closes, None);
    PyRun_AnyFileFlags(file: File, name: Name<'_>, flags: Flags<'_>) -> Option<()> =
        PyRun_AnyFileExFlags(file, name, false, flags);
    PyRun_InteractiveOne(file: File, name: Name<'_>) -> Option<i32> = PyRun_InteractiveOneFlags(file, name, None);
    PyRun_InteractiveLoop(file: File, name: Name<'_>) -> Option<()> = PyRun_InteractiveLoopFlags(file, name, None);
}

/// Adds the running code's `__future__` features, and tells whether any flag is set.
#[export]
fn PyEval_MergeCompilerFlags(flags: Flags<'_>) -> bool {
    let features = current_frame().map_or(0, |frame| frame.code().flags.get() & ANY_FUTURE);
    flags.inspect(|flags| flags.bits.update(|bits| bits | features)).is_some_and(|flags| flags.bits.get() != 0)
}

/// A `SystemExit` ends the process, unless that belongs to a host of `rvm.h`.
#[export]
fn PyErr_PrintEx(remember: bool) {
    let Some(exception) = thread().exception.take() else { return };
    let exits = lifecycle::may_exit() && settings().flags.inspect == 0;
    let outcome = match exits && exception.has_type(exc::SystemExit) {
        true => Err(exception),
        false => reporting::report_uncaught(&exception, remember),
    };
    match outcome {
        Ok(()) => {}
        Err(exit) if exits => lifecycle::Py_Exit(program::exit_status(&exit)),
        Err(exit) => reporting::display_exception(&exit),
    }
}

#[export]
pub(super) fn PyErr_Print() {
    PyErr_PrintEx(true);
}

#[export]
fn PyErr_DisplayException(exception: &Object) {
    reporting::display_exception(exception);
}

#[export]
fn PyErr_Display(_class: Option<&Object>, value: &Object, traceback: Option<&Object>) {
    let bare = value.downcast::<BaseException>().filter(|it| it.traceback.get_or_none().is_none());
    if let Some((exception, traceback)) = bare.zip(traceback.filter(|it| it.is_a::<Traceback>())) {
        exception.traceback.set(traceback.retain());
    }
    reporting::display_exception(value);
}
