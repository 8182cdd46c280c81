//! The bounds of the native stack, which grows downwards.

use std::mem::MaybeUninit;
use std::ops::Range;

pub use super::portable::stack::*;

pub(in crate::os) fn ask_system() -> Option<Range<usize>> {
    let mut attributes = MaybeUninit::uninit();
    let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only after `pthread_getattr_np` filled them.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        let status = libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        (status == 0).then_some(lowest.addr()..lowest.addr() + size)
    }
}
