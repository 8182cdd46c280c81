//! The bounds of the native stack, which grows downwards.

use std::cell::Cell;

use crate::os::stack::ask_system;

/// The current top of the native stack.
#[inline(always)]
pub fn pointer() -> usize {
    let address;
    // SAFETY: only reads a register.
    unsafe { std::arch::asm!("mov {}, rsp", out(reg) address, options(nomem, nostack, preserves_flags)) };
    address
}

/// The lowest address that this thread's stack may reach.
pub fn lowest_address() -> usize {
    /// What to count on when the system cannot tell, as for a main thread without `/proc`.
    const ASSUMED_ROOM: usize = 256 << 10;
    /// An unlimited stack would let runaway recursion take all the memory.
    const MOST_ROOM: usize = 1 << 30;
    thread_local!(static KNOWN: Cell<usize> = const { Cell::new(0) });

    if KNOWN.get() == 0 {
        let lowest = ask_system().unwrap_or(pointer() - ASSUMED_ROOM);
        KNOWN.set(lowest.max(pointer().saturating_sub(MOST_ROOM)));
    }
    KNOWN.get()
}
