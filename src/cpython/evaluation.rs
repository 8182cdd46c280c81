//! `ceval.h`: running code objects, the depth of recursion, and calls that wait for the main thread.

use super::prelude::*;
use crate::interp::{Function, Method, evaluate};
use crate::object::check_stack;
use crate::runtime::{pending_calls, signals, threads};
use crate::types::{Code, NativeFunction, slice};

#[export]
fn PyEval_EvalCode(code: &Code, globals: &Dict, locals: Option<&Object>) -> PyResult<Owned> {
    evaluate(&*Function::new(code, globals)?, Args::default(), Some(locals.unwrap_or(globals)))
}

/// `keywords` has names and values in turn.
#[export]
#[expect(clippy::too_many_arguments, reason = "CPython fixes the signature")]
unsafe fn PyEval_EvalCodeEx(
    code: &Code,
    globals: &Dict,
    locals: Option<&Object>,
    positional: *const &Object,
    positional_count: i32,
    keywords: *const [&Object; 2],
    keyword_count: i32,
    defaults: *const &Object,
    default_count: i32,
    keyword_defaults: Option<&Dict>,
    closure: Option<&Tuple>,
) -> PyResult<Owned> {
    let (function, named) = (Function::new(code, globals)?, Dict::new()?);
    // SAFETY: each array is as long as its count says.
    let positional = unsafe {
        function.defaults.set(Tuple::new(items(defaults, default_count as isize)?)?);
        items(keywords, keyword_count as isize)?.iter().try_for_each(|[name, value]| named.set(name, value))?;
        Tuple::new(items(positional, positional_count as isize)?)?
    };
    function.keyword_defaults.set(keyword_defaults.map(Dict::retain));
    function.closure.set(closure.map(Tuple::retain));
    Args::from_tuple_and_dict(&positional, Some(&named), &mut |args| {
        evaluate(&function, args, Some(locals.unwrap_or(globals)))
    })
}

fn unbound(callable: &Object) -> &Object {
    std::iter::successors(Some(callable), |it| it.exact::<Method>().map(|it| &*it.function)).last().unwrap_or(callable)
}

#[export]
fn PyEval_GetFuncName(callable: &Object) -> PyResult<*const c_char> {
    let callable = unbound(callable);
    Ok(match (callable.exact::<Function>(), callable.downcast::<NativeFunction>()) {
        (Some(function), _) => function.name.get().to_c_str()?.as_ptr(),
        (_, Some(function)) => function.definition().name,
        _ => callable.class().raw_name.get(),
    })
}

#[export]
fn PyEval_GetFuncDesc(callable: &Object) -> *const c_char {
    let is_function =
        callable.is_exact::<Method>() || callable.is_exact::<Function>() || callable.is_a::<NativeFunction>();
    if is_function { c"()" } else { c" object" }.as_ptr()
}

#[export]
fn Py_GetRecursionLimit() -> i32 {
    thread().recursion_limit.get()
}

#[export]
fn Py_SetRecursionLimit(limit: i32) {
    threads::set_recursion_limit(limit.max(1));
}

#[export]
unsafe fn Py_EnterRecursiveCall(during: *const c_char) -> PyResult<()> {
    if thread().has_stack_room() {
        return Ok(());
    }
    // SAFETY: it is null or a C string.
    check_stack(unsafe { <Option<&str> as super::convert::FromC>::from_c(during) }?.unwrap_or_default())
}

/// The depth is read from the stack pointer, so nothing is counted.
#[export]
fn Py_LeaveRecursiveCall() {}

#[export]
unsafe fn _Py_CheckRecursiveCall(_thread: *const c_void, during: *const c_char) -> PyResult<()> {
    // SAFETY: as the caller promises.
    unsafe { Py_EnterRecursiveCall(during) }
}

#[export]
unsafe fn Py_AddPendingCall(function: Callback<pending_calls::Function>, argument: *mut c_void) -> Option<()> {
    // SAFETY: the caller wants the function called with that argument.
    unsafe { pending_calls::add(function.0?, argument) }.then_some(())
}

#[export]
fn Py_MakePendingCalls() -> PyResult<()> {
    signals::run_handlers().and_then(|()| pending_calls::run())
}

/// An `O&` converter, which leaves `out` alone for `None`.
#[export]
unsafe fn _PyEval_SliceIndex(value: &Object, out: *mut isize) -> bool {
    // SAFETY: `out` is writable.
    slice::bound(value).map(|index| index.map(|index| unsafe { store(out, index) })).is_ok()
}

#[export]
unsafe fn _PyEval_SliceIndexNotNone(value: &Object, out: *mut isize) -> bool {
    if !value.has_index() {
        let _: Raised = raise!(TypeError, "slice indices must be integers or have an __index__ method");
        return false;
    }
    // SAFETY: as the caller promises.
    unsafe { _PyEval_SliceIndex(value, out) }
}
