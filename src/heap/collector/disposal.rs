//! What becomes of unreachable objects: weak references die, finalizers run, and then the cycles are broken.

use super::list::List;
use super::reachability::{Destinations, separate};
use super::{Collector, Debug};
use crate::object::{Object, Raised, release, thread};
use crate::runtime::{report_unraisable, streams};
use crate::types::weakref::{self, Callbacks};

fn has_finalizer(object: &Object) -> bool {
    object.class().finalize.get().is_some()
}

/// Kills the weak references to the garbage. It gives the callbacks that are due, and whether there is a finalizer.
fn sever(garbage: List<'_>) -> (Callbacks, bool) {
    let (mut callbacks, mut is_referred_to, mut needs_finalizing) = (Callbacks::default(), false, false);
    for object in garbage.objects() {
        // A reference that is garbage itself goes first, and silently: its callback could see the rest.
        weakref::silence(object);
        is_referred_to |= object.has_weak_references();
        needs_finalizing |= has_finalizer(object);
    }
    if is_referred_to {
        garbage.objects().for_each(|object| callbacks.sever(object));
    }
    (callbacks, needs_finalizing)
}

/// Runs the finalizers. Any of them may free any member of the list.
fn finalize(garbage: List<'_>, seen: List<'_>, age: usize, turn_of: fn(&Object) -> u8) {
    let mut next_turn = Some(0);
    while let Some(turn) = next_turn.take() {
        while let Some(object) = garbage.first() {
            seen.adopt(object, age);
            match has_finalizer(object).then(|| turn_of(object)) {
                Some(later) if later > turn => next_turn = Some(later.min(next_turn.unwrap_or(later))),
                Some(_) => release::finalize(&object.to_object()),
                None => {}
            }
        }
        garbage.append(seen);
    }
}

fn break_cycles(object: &Object) {
    let Some(clear) = object.class().clear.get() else { return };
    let object = object.to_object();
    // SAFETY: the slot is the object's own type's.
    unsafe { clear(&object) };
    if thread().exception.is_set() {
        report_unraisable(Raised, format_args!("Exception ignored in tp_clear of {}", object.type_name()), None);
    }
}

impl Collector {
    /// Disposes of the `count` members of the unreachable list. Returns how many of them stayed unreachable.
    pub(super) fn dispose(&self, lists: Destinations<'_>, spare: List<'_>, mut count: usize) -> usize {
        let Destinations { survivors, age, unreachable } = lists;
        let is_shown = self.debugs(Debug::COLLECTABLE);
        if is_shown {
            let describe = |object: &Object| format!("gc: collectable <{} {:#x}>\n", object.type_name(), object.id());
            streams::write_error(&unreachable.objects().map(describe).collect::<String>());
        }
        let (callbacks, needs_finalizing) = sever(unreachable);
        // Each of these runs Python code, which may revive some of the garbage.
        if callbacks.run() | needs_finalizing | is_shown {
            finalize(unreachable, spare, age, self.finalizing_turn.get());
            count = separate(lists).1;
            // Finalizers may have made new weak references, which must not lead to broken objects.
            drop(sever(unreachable));
        }
        let kept = self.debugs(Debug::SAVE_ALL).then(|| self.garbage.get()).flatten();
        while let Some(object) = unreachable.first() {
            // Usually it is freed at once, or with the next few.
            survivors.adopt(object, age);
            match &kept {
                Some(kept) => kept.push(object.to_object()).unwrap_or_else(Raised::clear),
                None => break_cycles(object),
            }
        }
        count
    }
}
