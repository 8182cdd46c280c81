//! Code objects: compiling them, storing them, and reading their bytecode. Formats are those of CPython 3.14.

use std::ffi::{c_char, c_void};

use rvm_bytecode::marshal::{MAGIC, MAGIC_NUMBER};
use rvm_compiler::Mode;

use super::arguments::{self, Outcome, array, known_flags, misuse, text};
use super::execution::filename_of;
use super::values::lend;
use super::vm::produce;
use super::*;
use crate::prelude::*;
use crate::runtime::snippets;
use crate::types::Code;
use crate::types::marshal::{self, CodePolicy};

/// The version of the bytecode that this header knows, which is also the first two bytes of a `.pyc` file.
pub const RVM_MAGIC_NUMBER: u32 = 3627;

/// The source is statements, as for `exec`.
pub const RVM_MODE_MODULE: u32 = 0;
/// It is one expression, as for `eval`, whose value is the result of `rvm_run_code`.
pub const RVM_MODE_EXPRESSION: u32 = 1;
/// It is one entry at a prompt, where the values of expressions are printed.
pub const RVM_MODE_INTERACTIVE: u32 = 2;

/// Allows `await` outside functions. If the source uses it, running the code gives a coroutine for
/// `rvm_coroutine_step`.
pub const RVM_COMPILE_TOP_LEVEL_AWAIT: u32 = 1;

/// Lets marshal data have code objects.
pub const RVM_MARSHAL_ALLOW_CODE: u32 = 1;

/// Options for `rvm_compile`.
#[repr(C)]
pub struct rvm_compile_options {
    pub struct_size: usize,
    /// The name that tracebacks show, instead of `<string>`.
    pub filename: *const c_char,
    /// One of `RVM_MODE_*`.
    pub mode: u32,
    /// Any of `RVM_COMPILE_*`.
    pub flags: u32,
}

static_assertions::const_assert_eq!(RVM_MAGIC_NUMBER, MAGIC_NUMBER as u32);

/// Compiles source, which is read as by `rvm_eval`, to a code object for `rvm_run_code`. Tracebacks through it show its
/// lines. `size` may be `RVM_NUL_TERMINATED`, and `options` NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_compile(
    vm: *mut rvm_vm,
    source: *const c_char,
    size: usize,
    options: *const rvm_compile_options,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |_| {
            let (source, options) = (text(source, size, "the source")?, arguments::options(options, "options")?);
            let (filename, mode, flags) = options.map(|it| (it.filename, it.mode, it.flags)).unwrap_or_default();
            let mode = match mode {
                RVM_MODE_MODULE => Mode::Exec,
                RVM_MODE_EXPRESSION => Mode::Eval,
                RVM_MODE_INTERACTIVE => Mode::Single,
                _ => return Err(misuse(format_args!("there is no mode number {mode}"))),
            };
            known_flags(flags, RVM_COMPILE_TOP_LEVEL_AWAIT)?;
            Ok(snippets::compile(source, &*filename_of(filename)?, mode, flags != 0).into_py()?)
        })
    }
}

/// Writes a value as marshal data, in a `bytes`. Code objects need `RVM_MARSHAL_ALLOW_CODE`. A value that the format
/// cannot hold raises `ValueError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_marshal_dumps(
    vm: *mut rvm_vm,
    value: *const rvm_value,
    flags: u32,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            known_flags(flags, RVM_MARSHAL_ALLOW_CODE)?;
            Ok(marshal::dumps_with(&*vm.object(value, "the value")?, marshal::VERSION, flags != 0).into_py()?)
        })
    }
}

/// Reads one value from marshal data of any version, such as CPython 3.14 writes. Code objects need
/// `RVM_MARSHAL_ALLOW_CODE`, and their bytecode is verified at once. Bad data raises, mostly `ValueError` or
/// `EOFError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_marshal_loads(
    vm: *mut rvm_vm,
    data: *const c_void,
    size: usize,
    flags: u32,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |_| {
            known_flags(flags, RVM_MARSHAL_ALLOW_CODE)?;
            let policy = if flags == 0 { CodePolicy::Refuse } else { CodePolicy::VerifyNow };
            Ok(marshal::loads_with(array(data.cast(), size, "the data")?, policy)?)
        })
    }
}

/// The header that rvm writes: the magic number, and then no flags, no time and no size of a source.
///
/// cbindgen:ignore
const PYC_HEADER: [u8; 16] = [MAGIC[0], MAGIC[1], MAGIC[2], MAGIC[3], 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

/// Gives the content of a `.pyc` file for a code object, in a `bytes`. It is tied to no source file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_pyc_dumps(vm: *mut rvm_vm, code: *const rvm_value, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            let body = marshal::dumps(&*vm.typed::<Code>(code, "the code")?)?;
            Ok(Bytes::concat(&[&PYC_HEADER, body.as_slice()]).into_py()?)
        })
    }
}

fn load_pyc(content: &[u8]) -> PyResult<Owned> {
    let (header, body) =
        content.split_at_checked(PYC_HEADER.len()).ok_or_else(|| raise!(EOFError, "the .pyc header is cut short"))?;
    if !header.starts_with(&MAGIC) {
        let found = u16::from_le_bytes([header[0], header[1]]);
        return Err(raise!(ValueError, "bad magic number in .pyc data: {found}, where {MAGIC_NUMBER} is needed"));
    }
    match marshal::loads_with(body, CodePolicy::VerifyNow)? {
        code if code.is_exact::<Code>() => Ok(code),
        other => Err(raise!(ValueError, "the .pyc data holds {}, not code", other.type_name())),
    }
}

/// Reads and verifies the code in the content of a `.pyc` file, without looking for its source. Another version's magic
/// number raises `ValueError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_pyc_loads(
    vm: *mut rvm_vm,
    data: *const c_void,
    size: usize,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |_| Ok(load_pyc(array(data.cast(), size, "the data")?)?)) }
}

/// The `RVM_MAGIC_NUMBER` of the library, which only a later version of Python would change. Any thread may call this.
#[unsafe(no_mangle)]
pub extern "C" fn rvm_magic_number() -> u32 {
    RVM_MAGIC_NUMBER
}

fn check_magic(magic: u32) -> Outcome<()> {
    match magic {
        RVM_MAGIC_NUMBER => Ok(()),
        _ => Err(misuse(format_args!("this library's bytecode has the magic number {RVM_MAGIC_NUMBER}, not {magic}"))),
    }
}

/// Gives a code object's `co_code`, which never changes and lasts as long as the value. `magic` is the version that the
/// host can decode, usually `RVM_MAGIC_NUMBER`: if the library has another, the status is `RVM_MISUSE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_code_units(
    vm: *mut rvm_vm,
    code: *const rvm_value,
    magic: u32,
    units: *mut *const rvm_code_unit,
    count: *mut usize,
) -> rvm_status {
    // SAFETY: the pointers are as the header says. The handle keeps the code.
    unsafe {
        lend(vm, units, count, |vm| {
            check_magic(magic)?;
            vm.typed::<Code>(code, "the code").map(|code| (code.units().as_ptr().cast(), code.units().len()))
        })
    }
}
