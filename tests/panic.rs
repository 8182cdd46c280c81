//! What a host sees after a panic. No input is meant to cause one, so a callback here panics as rvm's own code would.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use rvm::embed::*;

unsafe extern "C" fn fault(_: *mut rvm_vm, _: *mut c_void, _: *const rvm_value, _: usize, _: *mut rvm_value) -> i32 {
    rvm::internal::contain::<()>(|| panic!("on purpose"));
    RVM_OK
}

unsafe extern "C" fn count(frees: *mut c_void) {
    // SAFETY: the data is the test's counter.
    unsafe { *frees.cast::<u32>() += 1 };
}

#[test]
fn a_panic_poisons_one_instance_and_each_later_call_says_so() {
    let (mut vm, mut other, mut frees, mut value) = (null_mut(), null_mut(), 0u32, rvm_value::int(1));
    let counter = (&raw mut frees).cast();
    // SAFETY: the pointers are as the header says.
    unsafe {
        let run = |vm, source: &CStr| rvm_eval(vm, source.as_ptr(), RVM_NUL_TERMINATED, null(), null_mut());
        let define =
            |vm| rvm_define(vm, null(), RVM_DEFINE_FUNCTION, c"f()".as_ptr(), Some(fault), counter, Some(count));
        assert_eq!([rvm_new(null(), &mut vm), rvm_new(null(), &mut other), define(vm)], [RVM_OK; 3]);
        assert_eq!(run(vm, c"while True:\n    try: f()\n    except BaseException: pass"), RVM_PANIC);
        let statuses = [
            run(vm, c"1"),
            define(vm),
            rvm_error_take(vm, &mut value),
            rvm_error_info(vm, null_mut()),
            rvm_collect(vm),
            rvm_lock(vm),
        ];
        assert_eq!((statuses, value.kind, *counter.cast::<u32>()), ([RVM_PANIC; 6], RVM_NONE, 1));
        assert_eq!(CStr::from_ptr(rvm_error_text(vm)), c"internal error: on purpose");
        assert_eq!([rvm_free(vm), run(other, c"1"), rvm_free(other)], [RVM_OK; 3]);
    }
    assert_eq!(frees, 2);
}
