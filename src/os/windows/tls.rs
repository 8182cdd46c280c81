//! A few words in the module's thread-local section. With MinGW, `thread_local!` would make a call for each access.

use std::arch::{asm, global_asm};

global_asm!(".section .tls$,\"dw\"", ".p2align 3", ".globl rvm_thread_words", "rvm_thread_words: .zero 32", ".text");

#[inline(always)]
fn place() -> *mut [*const (); 4] {
    let place;
    // SAFETY: the thread's environment block points to a table of each module's section, at the loader's index for it.
    unsafe {
        asm!(
            "movl _tls_index(%rip), {index:e}",
            "movq %gs:0x58, {place}",
            "movq ({place},{index},8), {place}",
            "leaq rvm_thread_words@SECREL32({place}), {place}",
            place = out(reg) place,
            index = out(reg) _,
            options(att_syntax, pure, readonly, nostack, preserves_flags),
        );
    }
    place
}

/// The word at that index, which starts as null.
pub struct Word<const INDEX: usize>;

impl<const INDEX: usize> Word<INDEX> {
    #[inline(always)]
    pub fn get(self) -> *const () {
        // SAFETY: the words are this thread's own.
        unsafe { (*place())[INDEX] }
    }

    #[inline(always)]
    pub fn set(self, word: *const ()) {
        // SAFETY: the words are this thread's own.
        unsafe { (*place())[INDEX] = word }
    }
}
