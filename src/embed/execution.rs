//! Running source, code objects and calls.

use std::ffi::c_char;
use std::slice;

use arrayvec::ArrayVec;

use super::arguments::{self, Outcome, array, interned, misuse, text};
use super::handles::Handles;
use super::vm::produce;
use super::*;
use crate::interp::{Function, evaluate_unboxed};
use crate::object::{Unboxed, borrow_all};
use crate::prelude::*;
use crate::runtime::program::main_namespace;
use crate::runtime::{self, snippets};
use crate::types::{Code, codecs};

/// Options for `rvm_eval`.
#[repr(C)]
pub struct rvm_eval_options {
    pub struct_size: usize,
    /// The name that tracebacks show, instead of `<string>`.
    pub filename: *const c_char,
    /// A dict to run in, instead of that of `__main__`.
    pub globals: *const rvm_value,
    /// A mapping for the names that the statements bind, instead of the globals.
    pub locals: *const rvm_value,
}

/// # Safety
/// `name` is null or a C string.
pub(super) unsafe fn filename_of(name: *const c_char) -> Outcome<Owned<Str>> {
    if name.is_null() {
        return Ok(name!("<string>").retain());
    }
    // SAFETY: as the caller promises.
    Ok(codecs::fs_decode(unsafe { text(name, RVM_NUL_TERMINATED, "the file name") }?)?)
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
            let (filename, globals, locals) =
                options.map(|it| (it.filename, it.globals, it.locals)).unwrap_or_default();
            let (filename, globals) =
                (thread().heap().with_reserve(|| filename_of(filename))?, namespace(vm, globals)?);
            let locals = (!locals.is_null()).then(|| vm.object(locals, "locals")).transpose()?;
            if let Some(other) = locals.as_ref().filter(|locals| !locals.is_mapping()) {
                return Err(raise!(TypeError, "locals must be a mapping, not {}", other.type_name()).into());
            }
            Ok(snippets::evaluate(source, &filename, &globals, locals.as_deref())?)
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
    // SAFETY: the pointers are as the header says.
    unsafe {
        if let (Some(this), Some(callable)) = (vm.as_ref(), callable.as_ref())
            && let Some(status) = this.produce_quickly(
                out,
                #[inline(always)]
                move || call_function(this, callable, args, count),
            )
        {
            return status;
        }
        call_object(vm, callable, args, count, out)
    }
}

/// Numbers go to and from a Python function without becoming objects. It does nothing unless all the values are sound.
///
/// # Safety
/// `args` is null, or starts `count` values.
#[inline(always)]
unsafe fn call_function(
    vm: &rvm_vm,
    callable: &rvm_value,
    args: *const rvm_value,
    count: usize,
) -> Option<PyResult<Unboxed>> {
    // SAFETY: the host has passed that many values.
    let values =
        unsafe { if args.is_null() { (count == 0).then_some(&[][..])? } else { slice::from_raw_parts(args, count) } };
    let function = vm.handles.object_of(callable)?.downcast_into::<Function>().ok()?;
    evaluate_unboxed(function, values, Handles::number, |value| vm.handles.unboxed(value))
}

/// # Safety
/// The pointers are as the header says for `rvm_call`.
#[inline(never)]
unsafe fn call_object(
    vm: *mut rvm_vm,
    callable: *const rvm_value,
    args: *const rvm_value,
    count: usize,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            let callable = vm.object(callable, "the callable")?;
            let objects = array(args, count, "args")?.iter().map(|value| vm.handles.import(value, "an argument"));
            Ok(match count {
                0..=8 => callable.call(borrow_all(&objects.collect::<Outcome<ArrayVec<_, 8>>>()?)),
                _ => callable.call(borrow_all(&objects.collect::<Outcome<Vec<_>>>()?)),
            }?)
        })
    }
}

/// # Safety
/// `names` is null, or starts `count` pointers that are null or C strings.
unsafe fn keyword_names(names: *const *const c_char, count: usize) -> Outcome<Owned<Tuple>> {
    let seen = Dict::new()?;
    // SAFETY: as the caller promises.
    for name in unsafe { array(names, count, "names")?.iter().map(|&name| interned(name, "a keyword")) } {
        let name = name?;
        if seen.get_or_add(&name, none())?.is_some() {
            return Err(misuse(format_args!("the keyword '{name}' is given twice")));
        }
    }
    Ok(Tuple::try_collect(seen.entries().map(|(name, _)| name))?)
}

/// Calls an object with `count` arguments, of which the last `named` are keyword arguments with these `names`. More
/// names than arguments, or the same name twice, is `RVM_MISUSE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_call_keywords(
    vm: *mut rvm_vm,
    callable: *const rvm_value,
    args: *const rvm_value,
    count: usize,
    names: *const *const c_char,
    named: usize,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            if named > count {
                return Err(misuse(format_args!("there are {named} names for {count} arguments")));
            }
            let (callable, values) = (vm.object(callable, "the callable")?, vm.objects(args, count, "args")?);
            Ok(callable.call_with(Args::with_names(borrow_all(&values), Some(&*keyword_names(names, named)?)))?)
        })
    }
}

/// `object.name(*args)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_call_method(
    vm: *mut rvm_vm,
    object: *const rvm_value,
    name: *const c_char,
    args: *const rvm_value,
    count: usize,
    out: *mut rvm_value,
) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |vm| {
            let (object, name) = (vm.object(object, "the object")?, interned(name, "the name")?);
            Ok(object.call_method(&name, borrow_all(&vm.objects(args, count, "args")?))?)
        })
    }
}
