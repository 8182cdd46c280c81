//! The bounds of the native stack, which grows downwards.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use crate::os::stack::ask_system;

/// The current top of the native stack.
#[inline(always)]
pub fn pointer() -> usize {
    let address;
    // SAFETY: only reads a register.
    unsafe { std::arch::asm!("mov {}, rsp", out(reg) address, options(nomem, nostack, preserves_flags)) };
    address
}

/// The stacks that the host has made itself: the end of each, by its lowest address.
static DECLARED: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
/// Zero while there are none, and otherwise a number that has stood for no other set of them.
static VERSION: AtomicU64 = AtomicU64::new(0);

fn publish(declared: &BTreeMap<usize, usize>) {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    VERSION.store(if declared.is_empty() { 0 } else { NEXT.fetch_add(1, Ordering::Relaxed) }, Ordering::Relaxed);
}

/// Locks the declared stacks. `fork` holds them, so that the child does not inherit them half-changed.
pub fn declared() -> MutexGuard<'static, BTreeMap<usize, usize>> {
    crate::os::locked(&DECLARED)
}

/// Tells whether the stack was clear of all others.
pub fn declare(bounds: Range<usize>) -> bool {
    let mut declared = declared();
    let is_clear = declared.range(..bounds.end).next_back().is_none_or(|(_, &end)| end <= bounds.start);
    declared.extend(is_clear.then_some((bounds.start, bounds.end)));
    publish(&declared);
    is_clear
}

/// Tells whether there was such a stack.
pub fn forget(lowest: usize) -> bool {
    let mut declared = declared();
    let was_declared = declared.remove(&lowest).is_some();
    publish(&declared);
    was_declared
}

/// The stack that the caller is on, if it is a declared one or the thread's own. The first may lie within the second.
pub fn current() -> Option<Range<usize>> {
    current_declared().or_else(|| Some(of_thread()).filter(|bounds| bounds.contains(&pointer())))
}

/// The declared stack that the caller is on, if any.
#[inline(always)]
pub fn current_declared() -> Option<Range<usize>> {
    if has_declarations() { declared_around(pointer()) } else { None }
}

#[inline(always)]
pub fn has_declarations() -> bool {
    VERSION.load(Ordering::Relaxed) != 0
}

/// Each thread remembers the stack, or the gap between stacks, that it was last in. Its calls then share no lock.
#[cold]
fn declared_around(address: usize) -> Option<Range<usize>> {
    #[derive(Clone, Copy)]
    struct Span {
        version: u64,
        start: usize,
        end: usize,
        is_stack: bool,
    }
    thread_local!(static LAST: Cell<Option<Span>> = const { Cell::new(None) });

    let version = VERSION.load(Ordering::Relaxed);
    let span = LAST.get().filter(|it| it.version == version && (it.start..it.end).contains(&address));
    let span = span.unwrap_or_else(|| {
        let declared = declared();
        let (&start, &end) = declared.range(..=address).next_back().unwrap_or((&0, &0));
        let next = declared.range(address + 1..).next().map_or(usize::MAX, |(&start, _)| start);
        let is_stack = address < end;
        if is_stack {
            Span { version, start, end, is_stack }
        } else {
            Span { version, start: end, end: next, is_stack }
        }
    });
    LAST.set(Some(span));
    span.is_stack.then_some(span.start..span.end)
}

/// The addresses that this thread's own stack may reach.
pub fn of_thread() -> Range<usize> {
    /// What to count on when the system cannot tell, as for a main thread without `/proc`.
    const ASSUMED_ROOM: usize = 256 << 10;
    /// An unlimited stack would let runaway recursion take all the memory.
    const MOST_ROOM: usize = 1 << 30;
    thread_local!(static KNOWN: Cell<(usize, usize)> = const { Cell::new((0, 0)) });

    if KNOWN.get().1 == 0 {
        let known = ask_system().map(|bounds| (bounds.start.max(bounds.end.saturating_sub(MOST_ROOM)), bounds.end));
        KNOWN.set(known.unwrap_or((pointer() - ASSUMED_ROOM, usize::MAX)));
    }
    KNOWN.get().0..KNOWN.get().1
}
