//! A few thread-local words in the initial-exec model, which a shared library reads without a call.

use std::arch::{asm, global_asm};

global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".p2align 3",
    ".globl rvm_thread_words",
    ".hidden rvm_thread_words",
    ".type rvm_thread_words, @tls_object",
    ".size rvm_thread_words, {size}",
    "rvm_thread_words: .zero {size}",
    ".popsection",
    size = const SIZE,
);

const SIZE: usize = 32;

/// The word at that index, which starts as null.
pub struct Word<const INDEX: usize>;

impl<const INDEX: usize> Word<INDEX> {
    const OFFSET: usize = {
        assert!(INDEX * 8 < SIZE);
        INDEX * 8
    };

    #[inline(always)]
    pub fn get(self) -> *const () {
        let word;
        // SAFETY: reads this thread's copy of one of the words defined above.
        unsafe {
            asm!(
                "mov {0}, qword ptr [rip + rvm_thread_words@GOTTPOFF]",
                "mov {0}, qword ptr fs:[{0} + {offset}]",
                out(reg) word,
                offset = const Self::OFFSET,
                options(pure, readonly, nostack, preserves_flags),
            );
        }
        word
    }

    #[inline(always)]
    pub fn set(self, word: *const ()) {
        // SAFETY: writes this thread's copy of one of the words defined above.
        unsafe {
            asm!(
                "mov {0}, qword ptr [rip + rvm_thread_words@GOTTPOFF]",
                "mov qword ptr fs:[{0} + {offset}], {1}",
                out(reg) _,
                in(reg) word,
                offset = const Self::OFFSET,
                options(nostack, preserves_flags),
            );
        }
    }
}
