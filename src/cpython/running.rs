//! `pythonrun.h`: compiling and running strings and files.

use rvm_bytecode::code_flag::ANY_FUTURE;
use rvm_compiler::Mode;

use super::convert::FromC;
use super::interactive::{PyRun_InteractiveLoopFlags, PyRun_InteractiveOneFlags};
use super::prelude::*;
use super::reporting::PyErr_Print;
use crate::interp::current_frame;
use crate::object::allow_threads;
use crate::object::keeping_exception;
use crate::os::{self, stdio::File};
use crate::runtime::compiling;
use crate::runtime::program::{self, main_namespace};
use crate::runtime::{PYTHON_VERSION, audit, run_code, settings, streams};
use crate::types::{Code, codecs};

/// `PyCompilerFlags`.
#[repr(C)]
pub(super) struct CompilerFlags {
    pub(super) bits: std::cell::Cell<u32>,
    pub(super) feature_version: i32,
}

pub(super) type Flags<'a> = Option<&'a CompilerFlags>;

impl FromC for Flags<'_> {
    type Raw = *const CompilerFlags;

    unsafe fn from_c(raw: Self::Raw) -> PyResult<Self> {
        // SAFETY: as the caller promises.
        Ok(unsafe { raw.as_ref() })
    }
}

// What a source starts with: `Py_single_input` and its kin.
pub(super) const SINGLE_INPUT: i32 = 256;
const FILE_INPUT: i32 = 257;
const EVAL_INPUT: i32 = 258;
const FUNC_TYPE_INPUT: i32 = 345;

/// The `__future__` features that the source asks for are added to the flags.
pub(super) fn compile(source: &[u8], filename: &Str, start: i32, flags: Flags<'_>, optimize: i32) -> PyResult<Owned> {
    const IGNORE_COOKIE: u32 = 0x800;
    let mode = match start {
        SINGLE_INPUT => Mode::Single,
        FILE_INPUT => Mode::Exec,
        EVAL_INPUT => Mode::Eval,
        FUNC_TYPE_INPUT => Mode::FuncType,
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

pub(super) fn run(code: &Object, globals: &Object, locals: Option<&Object>) -> PyResult<Owned> {
    let globals = globals.downcast().ok_or_else(|| raise!(SystemError, "globals must be a real dict"))?;
    audit("exec", || (code,))?;
    run_code(code.extract()?, globals, locals)
}

pub(super) fn decode_filename(filename: Option<&CStr>) -> PyResult<Owned<Str>> {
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
    compile(source.to_bytes(), &*decode_filename(Some(filename))?, start, flags, optimize)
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
    let code = compile(&read_to_end(file, closes)?, &*decode_filename(Some(filename))?, start, flags, -1)?;
    run(&code, globals.ok_or_else(bad_call)?, locals)
}

/// Prints the exception of a failure, which is then -1.
pub(super) fn printing_errors<T>(result: PyResult<T>) -> Option<T> {
    result.map_err(|Raised| PyErr_Print()).ok()
}

pub(super) fn flush_streams() {
    keeping_exception(|| [name!("stderr"), name!("stdout")].into_iter().for_each(streams::flush_quietly));
}

#[export]
fn PyRun_SimpleStringFlags(source: &CStr, flags: Flags<'_>) -> Option<()> {
    printing_errors(
        main_namespace().and_then(|main| PyRun_StringFlags(source, FILE_INPUT, &main, None, flags)).map(drop),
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
            false => compile(content, filename, FILE_INPUT, flags, -1),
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
    printing_errors(
        read_to_end(file, closes).and_then(|content| run_main_file(&content, &*decode_filename(filename)?, flags)),
    )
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
