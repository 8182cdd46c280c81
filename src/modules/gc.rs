//! `gc`: control of the cycle collector, and a view of what it tracks.

use crate::heap::collector::{self, Debug, OLDEST, for_each_referent};
use crate::object;
use crate::prelude::*;
use crate::runtime::audit;

pub struct Gc;

fn exec(module: &Module) -> PyResult<()> {
    let collector = collector::current();
    module.add("garbage", collector.garbage.get_or_try_init(List::new))?;
    module.add("callbacks", collector.callbacks.get_or_try_init(List::new))?;
    module.add("DEBUG_STATS", Debug::STATS)?;
    module.add("DEBUG_COLLECTABLE", Debug::COLLECTABLE)?;
    module.add("DEBUG_UNCOLLECTABLE", Debug::UNCOLLECTABLE)?;
    module.add("DEBUG_SAVEALL", Debug::SAVE_ALL)?;
    module.add("DEBUG_LEAK", Debug::COLLECTABLE | Debug::UNCOLLECTABLE | Debug::SAVE_ALL)
}

/// Control of the collector that frees cycles of references.
#[module(name = "gc", exec = exec)]
impl Gc {
    /// Lets collections start by themselves.
    #[function]
    fn enable() {
        collector::current().set_enabled(true);
    }

    /// Stops collections from starting by themselves.
    #[function]
    fn disable() {
        collector::current().set_enabled(false);
    }

    /// Whether collections start by themselves.
    #[function]
    fn isenabled() -> bool {
        collector::current().is_enabled()
    }

    /// Collects a generation and the younger ones, and returns how many objects were unreachable.
    #[function]
    fn collect(
        #[named]
        #[default(2)]
        generation: i32,
    ) -> PyResult<usize> {
        let generation = usize::try_from(generation).ok().filter(|&generation| generation <= OLDEST);
        Ok(collector::current().collect(generation.ok_or_else(|| raise!(ValueError, "invalid generation"))?))
    }

    /// Sets what collections report on standard error, and whether they keep what they find: a sum of DEBUG_ flags.
    #[function]
    fn set_debug(flags: i32) {
        collector::current().debug.set(flags);
    }

    /// The DEBUG_ flags that are set.
    #[function]
    fn get_debug() -> i32 {
        collector::current().debug.get()
    }

    /// Sets how many new objects start a collection, or 0 for none, and after how many collections of one generation
    /// the next is included.
    #[function]
    fn set_threshold(threshold0: i32, threshold1: Option<i32>, threshold2: Option<i32>) {
        let collector = collector::current();
        let [_, middle, old] = collector.thresholds();
        collector.set_thresholds([threshold0, threshold1.unwrap_or(middle), threshold2.unwrap_or(old)]);
    }

    /// The three thresholds.
    #[function]
    fn get_threshold() -> (i32, i32, i32) {
        collector::current().thresholds().into()
    }

    /// The three counts that are compared with the thresholds.
    #[function]
    fn get_count() -> (isize, isize, isize) {
        let collector = collector::current();
        std::array::from_fn(|generation| collector.count(generation)).into()
    }

    /// For each generation, a dict of how often it was collected and what was found.
    #[function]
    fn get_stats() -> PyResult<Owned<List>> {
        List::collect(collector::current().statistics.iter().map(|statistics| {
            let facts = Dict::new()?;
            facts.set_str("collections", statistics.collections.get())?;
            facts.set_str("collected", statistics.collected.get())?;
            facts.set_str("uncollectable", 0).map(|()| facts)
        }))
    }

    /// A list of the objects that the collector tracks, in one generation or in all.
    #[function]
    fn get_objects(
        #[named]
        #[default(None)]
        generation: Option<isize>,
    ) -> PyResult<HeapVec<Owned>> {
        let generation = generation.unwrap_or(-1);
        audit("gc.get_objects", || (generation,))?;
        match generation {
            ..-1 => Err(raise!(ValueError, "generation parameter cannot be negative")),
            _ if generation > OLDEST as isize => Err(raise!(
                ValueError,
                "generation parameter must be less than the number of available generations (3)"
            )),
            _ => collector::objects(usize::try_from(generation).ok(), |_| true),
        }
    }

    /// A list of the tracked objects that refer directly to any of these.
    #[function]
    fn get_referrers(#[rest] objs: &[&Object]) -> PyResult<HeapVec<Owned>> {
        audit("gc.get_referrers", || (Tuple::new(objs),))?;
        let mut wanted = HeapVec::collect(objs.iter().map(|object| object.id()))?;
        wanted.sort_unstable();
        collector::objects(None, |object| {
            let mut refers = false;
            for_each_referent(object, &mut |referent: &Object| refers |= wanted.binary_search(&referent.id()).is_ok());
            refers
        })
    }

    /// A list of the objects that any of these refers to directly, as far as the collector is shown them.
    #[function]
    fn get_referents(#[rest] objs: &[&Object]) -> PyResult<HeapVec<Owned>> {
        audit("gc.get_referents", || (Tuple::new(objs),))?;
        let mut found = HeapVec::new();
        for object in objs.iter().filter(|object| object.is_collectable()) {
            // Room is made first, since raising MemoryError amid a traversal is not allowed.
            let mut count = 0;
            for_each_referent(object, &mut |_: &Object| count += 1);
            found.reserve(count)?;
            for_each_referent(object, &mut |referent: &Object| {
                found.push(referent.retain()).unwrap_or_else(Raised::clear)
            });
        }
        // An immortal dict is a built-in type's, which all instances share and none may write.
        HeapVec::collect(found.into_iter().filter(|referent| !(referent.is_immortal() && referent.is_a::<Dict>())))
    }

    /// Whether the collector tracks the object. One that can be in no cycle need not be.
    #[function]
    fn is_tracked(obj: &Object) -> bool {
        object::is_tracked(obj)
    }

    /// Whether the object's finalizer has already run.
    #[function]
    fn is_finalized(obj: &Object) -> bool {
        object::release::is_finalized(obj)
    }

    /// Hides all that is tracked now from later collections, so that a forked child does not write to it.
    #[function]
    fn freeze() {
        collector::current().freeze();
    }

    /// Returns the frozen objects to the oldest generation.
    #[function]
    fn unfreeze() {
        collector::current().unfreeze();
    }

    /// How many objects are frozen.
    #[function]
    fn get_freeze_count() -> usize {
        collector::frozen_count()
    }
}
