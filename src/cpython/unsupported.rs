//! The functions that rvm exports but cannot honour. `docs/extensions.md` lists them.

use super::prelude::*;

/// Raises the error of a function that rvm does not support.
#[cold]
pub(super) fn refuse(function: &str, reason: &str) -> Raised {
    raise!(NotImplementedError, "rvm does not support {function}(): {reason}")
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
    "there are no trampolines for profilers":
        PyUnstable_PerfTrampoline_CompileCode -> (), PyUnstable_PerfTrampoline_SetPersistAfterFork -> ();
}
