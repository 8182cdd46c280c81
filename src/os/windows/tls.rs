//! One word in the module's thread-local section. With MinGW, `thread_local!` would make a call for each access.

use std::arch::{asm, global_asm};

global_asm!(".section .tls$,\"dw\"", ".p2align 3", ".globl rvm_thread_word", "rvm_thread_word: .zero 8", ".text");

#[inline(always)]
fn place() -> *mut *const () {
    let place;
    // SAFETY: the thread's environment block points to a table of each module's section, at the loader's index for it.
    unsafe {
        asm!(
            "movl _tls_index(%rip), {index:e}",
            "movq %gs:0x58, {place}",
            "movq ({place},{index},8), {place}",
            "leaq rvm_thread_word@SECREL32({place}), {place}",
            place = out(reg) place,
            index = out(reg) _,
            options(att_syntax, pure, readonly, nostack, preserves_flags),
        );
    }
    place
}

#[inline(always)]
pub fn get() -> *const () {
    // SAFETY: the word is this thread's own.
    unsafe { *place() }
}

#[inline(always)]
pub fn set(word: *const ()) {
    // SAFETY: the word is this thread's own.
    unsafe { *place() = word }
}
