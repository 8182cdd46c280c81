//! The cycle collector: three generations, and the schedule on which they are collected.
//!
//! A generation is collected with all the younger ones, and the survivors move up. The oldest waits until it has grown
//! by a fraction of itself, so the work stays in proportion to what is allocated.

mod disposal;
mod list;
mod reachability;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Instant;

use list::List;
use reachability::Destinations;
pub use reachability::for_each_referent;

use super::HeapVec;
use super::tracking::{GENERATIONS, GcHeader, Generations};
use crate::object::{Field, Object, Owned, PyResult, state, thread};
use crate::runtime::{reporting::report_failed_callback, streams};
use crate::types::{self, Dict, Str};

pub const OLDEST: usize = GENERATIONS - 1;
/// The age of the objects that no collection looks at.
const FROZEN: usize = GENERATIONS;

/// The bits of `gc.set_debug`.
pub struct Debug;

impl Debug {
    pub const STATS: i32 = 1;
    pub const COLLECTABLE: i32 = 2;
    pub const UNCOLLECTABLE: i32 = 4;
    pub const SAVE_ALL: i32 = 32;
}

#[derive(Default)]
pub struct Statistics {
    pub collections: Cell<usize>,
    pub collected: Cell<usize>,
}

pub struct Collector {
    is_enabled: Cell<bool>,
    is_running: Cell<bool>,
    thresholds: Cell<[i32; GENERATIONS]>,
    /// For each older generation, the collections of the one before since its own last.
    counts: [Cell<i32>; GENERATIONS],
    /// How many objects have joined the oldest generation since it was collected, and how many it waits for.
    promoted: Cell<usize>,
    promotions_awaited: Cell<usize>,
    /// The most objects, and the most bytes, that the heap has had when it turned out to hold next to no garbage.
    clean_size: Cell<(usize, usize)>,
    /// The heads of a collection's own lists.
    scratch: [GcHeader; 2],
    pub statistics: [Statistics; GENERATIONS],
    pub debug: Cell<i32>,
    /// Among garbage, finalizers run in order of this, and then of age. It must run no Python code.
    pub finalizing_turn: Cell<fn(&Object) -> u8>,
    /// `gc.garbage` and `gc.callbacks`, once the module has made them.
    pub garbage: Field<types::List>,
    pub callbacks: Field<types::List>,
}

impl Default for Collector {
    fn default() -> Self {
        Self {
            is_enabled: Cell::new(true),
            is_running: Cell::new(false),
            thresholds: Cell::new([Generations::DEFAULT_TRIGGER as i32, 10, 10]),
            counts: Default::default(),
            promoted: Cell::new(0),
            promotions_awaited: Cell::new(0),
            clean_size: Cell::new((0, 0)),
            scratch: [const { GcHeader::untracked() }; _],
            statistics: Default::default(),
            debug: Cell::new(0),
            finalizing_turn: Cell::new(|_| 0),
            garbage: Field::empty(),
            callbacks: Field::empty(),
        }
    }
}

fn generations() -> &'static Generations {
    &thread().instance().heap().generations
}

fn of_age(age: usize) -> List<'static> {
    // SAFETY: these are the heads of the current instance's lists.
    unsafe { List::new(&generations().lists[age]) }
}

/// The current instance's collector.
pub fn current() -> Rc<Collector> {
    state()
}

/// What a poll does once enough has been allocated.
pub fn collect_if_due() {
    thread().heap().relieve(|| _ = current().is_enabled().then(|| current().collect(OLDEST)));
    if generations().young_count.get() > generations().trigger.get() {
        let collector = current();
        collector.collect(collector.oldest_due());
    }
}

/// Collects every generation without telling `gc.callbacks`, as at shutdown.
pub fn collect_all() -> usize {
    let collector = current();
    collector.exclusively(|| collector.collect_quietly(OLDEST))
}

/// The tracked objects of one generation, or of all, that `is_wanted` picks. It must run no Python code.
pub fn objects(generation: Option<usize>, is_wanted: impl FnMut(&Object) -> bool) -> PyResult<HeapVec<Owned>> {
    objects_of_ages(generation.map_or(0..=OLDEST, |age| age..=age), is_wanted)
}

/// Every tracked object, frozen ones too.
pub fn all_objects() -> PyResult<HeapVec<Owned>> {
    objects_of_ages(0..=FROZEN, |_| true)
}

fn objects_of_ages(
    ages: std::ops::RangeInclusive<usize>,
    mut is_wanted: impl FnMut(&Object) -> bool,
) -> PyResult<HeapVec<Owned>> {
    let all = ages.flat_map(|age| of_age(age).objects());
    HeapVec::collect(all.filter(|object| object.reference_count() != 0 && is_wanted(object)).map(Object::to_object))
}

pub fn frozen_count() -> usize {
    of_age(FROZEN).headers().count()
}

impl Collector {
    pub fn is_running(&self) -> bool {
        self.is_running.get()
    }

    pub fn is_enabled(&self) -> bool {
        self.is_enabled.get()
    }

    pub fn set_enabled(&self, is_enabled: bool) {
        self.is_enabled.set(is_enabled);
        self.update_trigger();
    }

    pub fn thresholds(&self) -> [i32; GENERATIONS] {
        self.thresholds.get()
    }

    pub fn set_thresholds(&self, thresholds: [i32; GENERATIONS]) {
        self.thresholds.set(thresholds);
        self.update_trigger();
    }

    fn update_trigger(&self) {
        let threshold = self.thresholds()[0];
        generations().trigger.set(if self.is_enabled() && threshold != 0 { threshold as isize } else { isize::MAX });
    }

    /// How far a generation is on its way to its threshold.
    pub fn count(&self, generation: usize) -> isize {
        if generation == 0 { generations().young_count.get() } else { self.counts[generation].get() as isize }
    }

    fn reset_counts(&self, oldest: usize) {
        generations().young_count.set(0);
        self.counts[..=oldest].iter().for_each(|count| count.set(0));
    }

    fn debugs(&self, flag: i32) -> bool {
        self.debug.get() & flag != 0
    }

    fn oldest_due(&self) -> usize {
        // Most of what was promoted may have been freed since. While the heap needs no more than it once did for the
        // living, a look would save no memory, and so is rare.
        let (promoted, (objects, bytes)) = (self.promoted.get(), self.clean_size.get());
        let is_within_bounds = thread().heap().used() < bytes + bytes / 4 && promoted < 16 * objects;
        let has_grown = promoted >= self.promotions_awaited.get() && !is_within_bounds;
        let is_due = |&age: &usize| self.counts[age].get() > self.thresholds()[age] && (age < OLDEST || has_grown);
        (1..GENERATIONS).rfind(is_due).unwrap_or(0)
    }

    /// Hides all that is tracked now from later collections.
    pub fn freeze(&self) {
        (0..GENERATIONS).rev().flat_map(|age| of_age(age).drain()).for_each(|it| of_age(FROZEN).push(it, FROZEN));
        self.reset_counts(OLDEST);
    }

    pub fn unfreeze(&self) {
        of_age(FROZEN).drain().for_each(|header| of_age(OLDEST).push(header, OLDEST));
    }

    /// Collects a generation and the younger ones, and returns how many objects were unreachable.
    pub fn collect(&self, generation: usize) -> usize {
        self.exclusively(|| {
            self.announce(name!("start"), generation, 0);
            let collected = self.collect_quietly(generation);
            self.announce(name!("stop"), generation, collected);
            collected
        })
    }

    /// Does nothing during a collection. A raised exception is left as it was.
    fn exclusively(&self, collect: impl FnOnce() -> usize) -> usize {
        if self.is_running.replace(true) {
            return 0;
        }
        let collected = crate::object::keeping_exception(collect);
        self.is_running.set(false);
        collected
    }

    fn announce(&self, phase: &Str, generation: usize, collected: usize) {
        let Some(callbacks) = self.callbacks.get() else { return };
        for callback in callbacks.iter() {
            let call = || {
                let facts = Dict::new()?;
                let items = [("generation", generation), ("collected", collected), ("uncollectable", 0)];
                items.into_iter().try_for_each(|(name, value)| facts.set_str(name, value))?;
                callback.call(&[phase, &facts])
            };
            if let Err(raised) = call() {
                report_failed_callback(raised, "GC", &callback);
            }
        }
    }

    fn collect_quietly(&self, generation: usize) -> usize {
        let start = self.debugs(Debug::STATS).then(|| describe_start(generation));
        self.reset_counts(generation);
        self.counts.get(generation + 1).inspect(|count| count.set(count.get().saturating_add(1)));
        let [unreachable, spare] = self.scratch.each_ref().map(|head| {
            head.reset();
            // SAFETY: it was just made a head.
            unsafe { List::new(head) }
        });
        (0..generation).rev().for_each(|younger| of_age(generation).append(of_age(younger)));
        let age = OLDEST.min(generation + 1);
        let lists = Destinations { survivors: of_age(age), age, unreachable };
        let (survived, found) = reachability::sift(of_age(generation), generation, lists);
        if generation == OLDEST {
            // A heap that is merely growing may double before the next look. One that had garbage is watched closely.
            let was_fruitful = found > self.promoted.replace(0) / 8;
            self.promotions_awaited.set(if was_fruitful { survived / 4 } else { survived });
            let (objects, bytes) = self.clean_size.get();
            let most = (objects.max(survived), bytes.max(thread().heap().used()));
            self.clean_size.set(if found > survived / 8 { (0, 0) } else { most });
        } else if age == OLDEST {
            self.promoted.set(self.promoted.get() + survived);
        }
        let collected = if found == 0 { 0 } else { self.dispose(lists, spare, found) };
        let statistics = &self.statistics[generation];
        statistics.collections.set(statistics.collections.get() + 1);
        statistics.collected.set(statistics.collected.get() + collected);
        if let Some(seconds) = start.map(|start| start.elapsed().as_secs_f64()) {
            streams::write_error(&format!(
                "gc: done, {collected} unreachable, 0 uncollectable, {seconds:.4}s elapsed\n"
            ));
        }
        collected
    }
}

fn describe_start(generation: usize) -> Instant {
    let [young, middle, old, frozen] = std::array::from_fn(|age| of_age(age).headers().count());
    streams::write_error(&format!(
        "gc: collecting generation {generation}...\ngc: objects in each generation: {young} {middle} {old}\n\
         gc: objects in permanent generation: {frozen}\n"
    ));
    Instant::now()
}
