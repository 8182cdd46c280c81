//! Running source, code objects and calls.

use std::ffi::c_char;

use arrayvec::ArrayVec;

use super::arguments::{self, Outcome, array, text, word};
use super::vm::{call, call_inline, deliver, produce};
use super::*;
use crate::interp::{Function, evaluate_unboxed};
use crate::object::{Unboxed, borrow_all};
use crate::prelude::*;
use crate::runtime::program::main_namespace;
use crate::runtime::{self, snippets};
use crate::types::{Code, codecs};

/// Options for `rvm_eval`. Set `struct_size` to the struct's size, and leave what you do not need zero.
#[repr(C)]
pub struct rvm_eval_options {
    pub struct_size: usize,
    /// The name that tracebacks show, instead of `<string>`.
    pub filename: *const c_char,
    /// A dict to run in, instead of that of `__main__`.
    pub globals: *const rvm_value,
}

/// # Safety
/// `globals` is null or readable.
unsafe fn namespace(vm: &rvm_vm, globals: *const rvm_value) -> Outcome<Owned<Dict>> {
    if globals.is_null() {
        return Ok(main_namespace()?);
    }
    // SAFETY: as the caller promises.
    let globals = unsafe { vm.object(globals, "globals") }?.downcast_into();
    Ok(globals.map_err(|other| raise!(TypeError, "globals must be a dict, not {}", other.type_name()))?)
}

/// Runs statements in `__main__`. The source is read as a file is: UTF-8, unless a coding line says otherwise. If the
/// last statement is an expression, its value is the result. `size` may be `RVM_NUL_TERMINATED`, and `options` NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_eval(
    vm: *mut rvm_vm,
    source: *const c_char,
    size: usize,
    options: *const rvm_eval_options,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            let (source, options) = (text(source, size, "the source")?, arguments::options(options, "options")?);
            let filename = match options.as_ref().map(|options| options.filename).filter(|name| !name.is_null()) {
                Some(name) => codecs::fs_decode(text(name, RVM_NUL_TERMINATED, "the file name")?)?,
                None => name!("<string>").retain(),
            };
            let globals = namespace(vm, options.map_or(std::ptr::null(), |options| options.globals))?;
            Ok(snippets::evaluate(source, &filename, &globals)?)
        })
    }
}

/// Runs the code of a module or an expression, in `globals` or with NULL in `__main__`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_run_code(
    vm: *mut rvm_vm,
    code: *const rvm_value,
    globals: *const rvm_value,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            let (code, globals) = (vm.object(code, "the code")?, namespace(vm, globals)?);
            Ok(runtime::run_code(code.extract::<&Code>()?, &globals, None)?)
        })
    }
}

/// Calls an object with positional arguments. `args` may be NULL if `count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_call(
    vm: *mut rvm_vm,
    callable: *const rvm_value,
    args: *const rvm_value,
    count: usize,
    out: *mut rvm_value,
) -> rvm_status {
    let mut value = rvm_value::default();
    // SAFETY: the pointers are as the header says.
    unsafe {
        let status = call_inline(
            vm,
            #[inline(always)]
            |vm| {
                let result = call_object(vm, &*vm.object(callable, "the callable")?, array(args, count, "args")?)?;
                if !out.is_null() {
                    value = vm.handles.export_unboxed(result)?;
                }
                Ok(())
            },
        );
        deliver(vm, status, value, out)
    }
}

/// Integers go to and from a Python function without becoming objects.
#[inline(always)]
fn call_object(vm: &rvm_vm, callable: &Object, args: &[rvm_value]) -> Outcome<Unboxed> {
    #[inline(never)]
    fn call_boxed(vm: &rvm_vm, callable: &Object, args: &[rvm_value]) -> Outcome<Owned> {
        let objects = args.iter().map(|value| vm.handles.import(value, "an argument"));
        Ok(match args.len() {
            0..=8 => callable.call(borrow_all(&objects.collect::<Outcome<ArrayVec<_, 8>>>()?)),
            _ => callable.call(borrow_all(&objects.collect::<Outcome<Vec<_>>>()?)),
        }?)
    }
    let values = args.iter().map(|value| vm.handles.import_unboxed(value, "an argument"));
    match callable.exact::<Function>().and_then(|function| evaluate_unboxed(function, values)) {
        Some(result) => result,
        None => call_boxed(vm, callable, args).map(Unboxed::Object),
    }
}

/// Binds a name in `__main__`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_set_global(vm: *mut rvm_vm, name: *const c_char, value: *const rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let (name, value) = (word(name, "the name")?, vm.object(value, "the value")?);
            Ok(main_namespace()?.set_str(name, value)?)
        })
    }
}
