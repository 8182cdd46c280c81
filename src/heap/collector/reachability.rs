//! Finds the objects of a list that nothing outside the list leads to. It allocates nothing and does not recurse.
//!
//! An object with more references than the list accounts for is a root, and what a root leads to is alive. Counting
//! takes one traversal of each object, and following the roots would take a second. [`sift`] spares most of that: as it
//! counts, it notes each object's first referrer, its witness. An object whose chain of witnesses ends in a root is
//! alive, and finding that out reads only headers. Objects tend to come after their owners in the list, so few of the
//! living stay in doubt, and only the doubtful get the exact treatment of [`separate`].
//!
//! Meanwhile the backward link of each header serves as the notes:
//!
//! ```text
//!                 63       48 47                  4   3          2 1       0
//! sift            references  witness                 EXAMINED   verdict   FINALIZED
//! separate        references not accounted for        EXAMINED   DOUBTFUL  FINALIZED
//!                 or the next to follow               EXAMINED   ALIVE     FINALIZED
//! ```

use std::ffi::c_void;
use std::{ptr, slice};

use super::list::{List, forget};
use crate::heap::tracking::GcHeader;
use crate::object::{Object, is_tracked};
use crate::types::Tuple;

const EXAMINED: usize = 8;
const VERDICT: usize = 0b110;
const ALIVE: usize = 2;
const DOUBTFUL: usize = 4;

const COUNT_SHIFT: u32 = 48;
const WITNESS: usize = (1 << COUNT_SHIFT) - 1 - GcHeader::FLAGS;
const ONE_UNACCOUNTED: usize = GcHeader::FLAGS + 1;

/// Shows `visit` each object that `object` refers to. It must run no Python code.
#[inline(always)]
pub fn for_each_referent<F: FnMut(&Object)>(object: &Object, visit: &mut F) {
    unsafe extern "C" fn call<F: FnMut(&Object)>(referent: &Object, visit: *mut c_void) -> i32 {
        // SAFETY: the argument is the closure below.
        unsafe { (*visit.cast::<F>())(referent) };
        0
    }
    if let Some(traverse) = object.class().traverse.get() {
        // SAFETY: the slot is the object's own type's, and the function suits its argument.
        unsafe { traverse(object, call::<F>, ptr::from_mut(visit).cast()) };
    }
}

#[inline(always)]
fn for_each_referent_header(header: &GcHeader, mut visit: impl FnMut(&GcHeader)) {
    for_each_referent(object_of(header), &mut move |referent: &Object| {
        if referent.is_collectable() {
            // SAFETY: just checked.
            visit(unsafe { GcHeader::of(referent) });
        }
    });
}

#[inline(always)]
fn object_of(member: &GcHeader) -> &Object {
    // SAFETY: this file handles only members, never heads.
    unsafe { member.object() }
}

/// Replaces all of a header's notes.
#[inline(always)]
fn note(header: &GcHeader, notes: usize) {
    header.previous.set(header.previous.get() & GcHeader::FINALIZED | EXAMINED | notes);
}

#[inline(always)]
fn is_doubtful(header: &GcHeader) -> bool {
    header.previous.get() & (EXAMINED | VERDICT) == EXAMINED | DOUBTFUL
}

/// Where the members of a list go.
#[derive(Clone, Copy)]
pub(super) struct Destinations<'a> {
    pub survivors: List<'a>,
    /// The age of the survivors.
    pub age: usize,
    pub unreachable: List<'a>,
}

/// Sorts `candidates`, which holds exactly the objects up to the age `oldest`. It may be the survivors' list, too.
/// Returns how many survived and how many are unreachable.
pub(super) fn sift(candidates: List<'_>, oldest: usize, to: Destinations<'_>) -> (usize, usize) {
    for header in candidates.headers() {
        if header.previous.get() & EXAMINED == 0 {
            note(header, 0);
        }
        let address = ptr::from_ref(header).expose_provenance();
        let witness = if address & !WITNESS == 0 { address } else { 0 };
        for_each_referent_header(header, move |referent| {
            let mut notes = referent.previous.get();
            if notes & EXAMINED == 0 {
                if referent.age() > oldest || !referent.is_tracked() {
                    return;
                }
                notes = notes & GcHeader::FINALIZED | EXAMINED;
            }
            let is_first = notes & WITNESS == 0 && !ptr::eq(referent, header);
            referent.previous.set(notes.wrapping_add(1 << COUNT_SHIFT) | if is_first { witness } else { 0 });
        });
    }
    let mut acquitted = 0;
    for header in candidates.drain() {
        if !is_vouched_for(header) {
            note_references(header);
            to.unreachable.push_forward_only(header);
        } else if can_be_in_no_cycle(object_of(header)) {
            forget(header);
        } else {
            to.survivors.push(header, to.age);
            acquitted += 1;
        }
    }
    let (survived, unreachable) = settle(to);
    (acquitted + survived, unreachable)
}

/// Whether the chain of witnesses from here ends in a root. Each link is followed at most twice in a collection.
#[inline(always)]
fn is_vouched_for(start: &GcHeader) -> bool {
    // SAFETY: a witness is a member of the list.
    let witness =
        |of: &GcHeader| unsafe { ptr::with_exposed_provenance::<GcHeader>(of.previous.get() & WITNESS).as_ref() };
    let mut header = start;
    loop {
        let notes = header.previous.get();
        // One that has its links back was found alive.
        if notes & EXAMINED == 0 || notes & VERDICT == ALIVE {
            break;
        }
        if notes & VERDICT == DOUBTFUL {
            return false;
        }
        // Counts that differ in their low bits differ. If they only seem equal, the exact treatment will tell.
        if (notes >> COUNT_SHIFT) as u16 != object_of(header).reference_count() as u16 {
            break;
        }
        header.previous.set(notes | DOUBTFUL);
        let Some(next) = witness(header) else { return false };
        header = next;
    }
    let mut link = Some(start);
    while let Some(header) = link.filter(|link| is_doubtful(link)) {
        header.previous.set(header.previous.get() ^ DOUBTFUL ^ ALIVE);
        link = witness(header);
    }
    true
}

/// True for a tuple of atoms and of such tuples. One that C code is still filling in has null items.
#[inline(always)]
fn can_be_in_no_cycle(object: &Object) -> bool {
    let is_atom = |item: &Object| if item.is_exact::<Tuple>() { !is_tracked(item) } else { !item.is_collectable() };
    object.exact::<Tuple>().is_some_and(|tuple| {
        // SAFETY: that many nullable items follow.
        unsafe { slice::from_raw_parts(tuple.slots(), tuple.len()) }
            .iter()
            .all(|item| item.as_deref().is_some_and(is_atom))
    })
}

#[inline(always)]
fn note_references(header: &GcHeader) {
    let object = object_of(header);
    // An old-style finalizer cannot be run safely in a cycle, so its object counts as a root.
    let references = object.reference_count() as usize + usize::from(object.class().legacy_finalize.get().is_some());
    note(header, (references * ONE_UNACCOUNTED) | DOUBTFUL);
}

/// Moves out of the unreachable list whatever has become reachable again. Returns what [`sift`] does.
pub(super) fn separate(to: Destinations<'_>) -> (usize, usize) {
    to.unreachable.headers().for_each(note_references);
    settle(to)
}

/// The exact treatment, for the members of the unreachable list with their references noted.
fn settle(to: Destinations<'_>) -> (usize, usize) {
    for header in to.unreachable.headers() {
        for_each_referent_header(header, |referent| {
            if is_doubtful(referent) {
                debug_assert!(referent.previous.get() >= ONE_UNACCOUNTED, "a reference was shown but not counted");
                referent.previous.set(referent.previous.get().wrapping_sub(ONE_UNACCOUNTED));
            }
        });
    }
    for root in to.unreachable.headers().filter(|it| is_doubtful(it) && it.previous.get() >= ONE_UNACCOUNTED) {
        note(root, ALIVE);
        let mut to_follow = ptr::from_ref(root);
        // SAFETY: the stack is threaded through members of the list.
        while let Some(header) = unsafe { to_follow.as_ref() } {
            to_follow = header.backward_link();
            for_each_referent_header(header, |referent| {
                if is_doubtful(referent) {
                    note(referent, to_follow.expose_provenance() | ALIVE);
                    to_follow = referent;
                }
            });
        }
    }
    let (mut survived, mut unreachable) = (0, 0);
    for header in to.unreachable.drain() {
        let (list, count) =
            if is_doubtful(header) { (to.unreachable, &mut unreachable) } else { (to.survivors, &mut survived) };
        list.push(header, to.age);
        *count += 1;
    }
    (survived, unreachable)
}
