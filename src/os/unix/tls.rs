//! One thread-local word in the initial-exec model, which a shared library reads without a call.

use std::arch::{asm, global_asm};

global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".p2align 3",
    ".globl rvm_thread_word",
    ".hidden rvm_thread_word",
    ".type rvm_thread_word, @tls_object",
    ".size rvm_thread_word, 8",
    "rvm_thread_word: .zero 8",
    ".popsection",
);

#[inline(always)]
pub fn get() -> *const () {
    let word;
    // SAFETY: reads this thread's copy of the word defined above.
    unsafe {
        asm!(
            "mov {0}, qword ptr [rip + rvm_thread_word@GOTTPOFF]",
            "mov {0}, qword ptr fs:[{0}]",
            out(reg) word,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    word
}

#[inline(always)]
pub fn set(word: *const ()) {
    // SAFETY: writes this thread's copy of the word defined above.
    unsafe {
        asm!(
            "mov {0}, qword ptr [rip + rvm_thread_word@GOTTPOFF]",
            "mov qword ptr fs:[{0}], {1}",
            out(reg) _,
            in(reg) word,
            options(nostack, preserves_flags),
        );
    }
}
