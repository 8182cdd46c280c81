//! `pyframe.h`, and the part of `ceval.h` that looks at the running frame.

use super::prelude::*;
use crate::interp::{FrameObject, current_frame};
use crate::object::instance;

#[export]
fn PyEval_GetFrameLocals() -> PyResult<Owned> {
    current_frame().ok_or_else(|| raise!(SystemError, "frame does not exist"))?.locals_snapshot()
}

#[export]
fn PyEval_GetFrameGlobals() -> Option<Owned<Dict>> {
    current_frame().map(|frame| frame.globals().retain())
}

#[export]
fn PyEval_GetFrameBuiltins() -> Owned {
    current_frame().map_or_else(|| instance().builtins.get_or_none(), |frame| frame.builtins().retain())
}

#[export]
fn PyFrame_GetLocals(frame: &FrameObject) -> PyResult<Owned> {
    frame.f_locals()
}
