//! `cpython/code.h`: the pointers that tools attach to code objects.

use std::cell::RefCell;

use super::prelude::*;
use crate::interp::{Attachment, Release};
use crate::object::state;
use crate::types::Code;

/// For each index that has been given out, what releases its pointers.
#[derive(Default)]
struct Tools(RefCell<HeapVec<Option<Release>>>);

#[export]
unsafe fn PyUnstable_Eval_RequestCodeExtraIndex(release: *mut c_void) -> PyResult<usize> {
    // SAFETY: it is null, or a function that takes one pointer.
    let release = unsafe { std::mem::transmute::<*mut c_void, Option<Release>>(release) };
    let tools = state::<Tools>();
    let index = tools.0.borrow().len();
    tools.0.borrow_mut().push(release)?;
    Ok(index)
}

#[export]
unsafe fn PyUnstable_Code_SetExtra(code: &Code, index: usize, data: *mut c_void) -> PyResult<()> {
    let release = state::<Tools>().0.borrow().get(index).copied().ok_or_else(bad_call)?;
    // SAFETY: the function is the one that the tool gave for its pointers.
    code.executable.attach(index, unsafe { Attachment::new(data, release) })
}

#[export]
unsafe fn PyUnstable_Code_GetExtra(code: &Code, index: usize, out: *mut *mut c_void) -> PyResult<()> {
    // SAFETY: `out` is writable.
    unsafe { store(out, code.executable.attached(index).unwrap_or_default()) };
    Ok(())
}
