//! The functions that rvm exports but cannot honour. `docs/extensions.md` lists them.

use std::io::Write;

use super::prelude::*;

/// Raises the error of a function that rvm does not support.
#[cold]
pub(super) fn refuse(function: &str, reason: &str) -> Raised {
    raise!(NotImplementedError, "rvm does not support {function}(): {reason}")
}

/// For a function that has no result to fail with, and is called before there is an instance to raise in.
fn complain(function: &str, reason: &str) {
    _ = writeln!(std::io::stderr(), "rvm does not support {function}(): {reason}");
}

const OWN_HEAP: &str = "objects live in each instance's own heap";

#[export]
fn PyMem_SetupDebugHooks() {
    complain("PyMem_SetupDebugHooks", OWN_HEAP);
}

#[export]
fn PyObject_SetArenaAllocator(_allocator: *const c_void) {
    complain("PyObject_SetArenaAllocator", OWN_HEAP);
}

#[export]
unsafe fn PyObject_GetArenaAllocator(out: *mut [usize; 3]) {
    complain("PyObject_GetArenaAllocator", OWN_HEAP);
    // SAFETY: it is an out-parameter.
    unsafe { store(out, [0; 3]) };
}

/// None can be set.
#[export]
unsafe fn PyRefTracer_GetTracer(data: *mut *mut c_void) -> *const c_void {
    // SAFETY: it is an out-parameter.
    unsafe { store(data, std::ptr::null_mut()) };
    std::ptr::null()
}

/// Exports functions that ignore their arguments, and fail as their result type does.
macro_rules! unsupported {
    ($($reason:literal: $($function:ident -> $result:ty),+;)*) => {$($(
        #[export]
        fn $function() -> PyResult<$result> {
            Err(refuse(stringify!($function), $reason))
        }
    )+)*};
}

unsupported! {
    "a frame runs only as part of a call":
        PyEval_EvalFrame -> Owned, PyEval_EvalFrameEx -> Owned, PyGen_New -> Owned, PyGen_NewWithQualName -> Owned,
        PyCoro_New -> Owned, PyAsyncGen_New -> Owned;
    "objects are made and freed without a hook": PyRefTracer_SetTracer -> ();
    "frames are rvm's own, and only its loop can run them":
        _PyEval_EvalFrameDefault -> Owned, _PyInterpreterState_GetEvalFrameFunc -> *const c_void,
        _PyInterpreterState_SetEvalFrameFunc -> (), _PyFrame_IsEntryFrame -> ();
    "it serves CPython's own compiler and modules":
        _PyCode_CheckLineNumber -> (), _PyCode_ConstantKey -> Owned, _PyInterpreterState_RequireIDRef -> ();
    "there are no trampolines for profilers":
        PyUnstable_PerfTrampoline_CompileCode -> (), PyUnstable_PerfTrampoline_SetPersistAfterFork -> ();
}
