//! An instance: one heap, one lock, and all the state that scripts can change.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::ptr::{self, NonNull};
use std::rc::Rc;
use std::sync::atomic::{AtomicI32, AtomicI64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::lookup::LookupCache;
use super::{Field, InstanceLock, PyResult, ThreadState, Type, thread};
use crate::heap::Heap;
use crate::runtime::timekeeper::Timing;
use crate::types::str::InternTable;
use crate::types::{BaseException, Dict, List, exc};

/// The built-in functions that the interpreter and `import` recognize.
#[derive(Default)]
pub struct Known {
    pub len: Field,
    pub isinstance: Field,
    pub all: Field,
    pub any: Field,
    pub import: Field,
    pub open: Field,
    pub list_append: Field,
}

pub struct Instance {
    pub lock: InstanceLock,
    /// Positive, and no other instance of the process has had it.
    pub id: i64,
    pub(super) lookup_cache: LookupCache,
    pub interned: InternTable,
    /// The direct subclasses of each shared type, not counted.
    pub(super) subclasses_of_shared: RefCell<FxHashMap<*const Type, crate::heap::HeapVec<NonNull<Type>>>>,
    /// The dict of the `builtins` module.
    pub builtins: Field<Dict>,
    /// The dict of the `sys` module.
    pub sys: Field<Dict>,
    /// The dict that `sys.modules` began as.
    pub modules: Field<Dict>,
    /// `_frozen_importlib`, once start-up has come that far.
    pub importlib: Field,
    pub audit_hooks: Field<List>,
    pub known: Known,
    /// Whether importlib and the standard streams are there.
    pub is_started: Cell<bool>,
    pub is_finalizing: Cell<bool>,
    /// Raised when not even a `MemoryError` can be made.
    pub(super) spare_memory_error: Field<BaseException>,
    /// What new threads start with.
    pub recursion_limit: AtomicI32,
    /// The most that the host lets that be.
    pub recursion_cap: Cell<Option<i32>>,
    pub timing: Timing,
    pub jit: crate::jit::Jit,
    /// Changes with the tools' events. Code that was marked for them under another version is out of date.
    pub monitoring_version: Cell<u64>,
    /// The last version given to a dict's keys or to a function.
    last_version: Cell<u32>,
    states: RefCell<FxHashMap<TypeId, Rc<dyn Any>>>,
    /// Some of those, each in a place that is known when rvm is compiled.
    recent_states: [Cell<Option<(TypeId, *const ())>>; 32],
    threads: Mutex<Vec<NonNull<ThreadState>>>,
    panic: OnceLock<String>,
    /// Last, so that the fields above can still free their blocks when they are dropped.
    heap: Box<Heap>,
}

/// The instance that the current thread is in.
#[inline(always)]
pub fn instance() -> &'static Instance {
    thread().instance()
}

/// The current instance's one value of type `T`, made on first use: the place for a native module's state.
/// It counts as a root for the collector, and is dropped when the instance shuts down.
#[inline]
pub fn state<T: Default + 'static>() -> Rc<T> {
    #[inline(never)]
    fn find(key: TypeId, make: fn() -> Rc<dyn Any>) -> *const () {
        let states = &instance().states;
        let found = states.borrow().get(&key).map(Rc::as_ptr);
        let found = found.unwrap_or_else(|| {
            let new = make();
            Rc::as_ptr(states.borrow_mut().entry(key).or_insert(new))
        });
        recent_state(key).set(Some((key, found.cast())));
        found.cast()
    }
    let key = TypeId::of::<T>();
    let recent = recent_state(key).get().filter(|recent| recent.0 == key);
    let state = recent.map_or_else(|| find(key, || Rc::new(T::default())), |recent| recent.1).cast::<T>();
    // SAFETY: states are keyed by their type, and one that is let go of is no longer recent.
    unsafe {
        Rc::increment_strong_count(state);
        Rc::from_raw(state)
    }
}

#[inline(always)]
fn recent_state(key: TypeId) -> &'static Cell<Option<(TypeId, *const ())>> {
    let all = &instance().recent_states;
    &all[FxBuildHasher.hash_one(key) as usize % all.len()]
}

/// Gives the current instance's [`state`] of type `T` a value.
pub fn set_state<T: 'static>(value: T) {
    recent_state(TypeId::of::<T>()).set(None);
    let old = instance().states.borrow_mut().insert(TypeId::of::<T>(), Rc::new(value));
    drop(old);
}

impl Instance {
    pub const RECURSION_LIMIT: i32 = 1000;

    /// An empty instance. Enter it with a new [`ThreadState`], and call [`Self::prepare`] before anything else.
    pub fn new() -> Box<Self> {
        static NEXT_ID: AtomicI64 = AtomicI64::new(1);
        Box::new(Self {
            lock: InstanceLock::default(),
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            lookup_cache: LookupCache::new(),
            interned: InternTable::default(),
            subclasses_of_shared: RefCell::default(),
            builtins: Field::empty(),
            sys: Field::empty(),
            modules: Field::empty(),
            importlib: Field::empty(),
            audit_hooks: Field::empty(),
            known: Known::default(),
            is_started: Cell::new(false),
            is_finalizing: Cell::new(false),
            spare_memory_error: Field::empty(),
            recursion_limit: AtomicI32::new(Self::RECURSION_LIMIT),
            recursion_cap: Cell::new(None),
            timing: Timing::default(),
            jit: Default::default(),
            monitoring_version: Cell::new(0),
            last_version: Cell::new(0),
            states: RefCell::default(),
            recent_states: Default::default(),
            threads: Mutex::default(),
            panic: OnceLock::new(),
            heap: Heap::new(),
        })
    }

    pub fn prepare(&self) -> PyResult<()> {
        super::prepare_core_types();
        self.spare_memory_error.set(exc::MemoryError.new_exception(&[])?);
        Ok(())
    }

    /// Releases every object that the instance itself holds. It must be called, from inside, before the instance is
    /// dropped; what is left after it goes with the heap, without finalizers.
    pub fn clear(&self) {
        // Finalizers may ask for a state again, so go round until none is left.
        while !self.states.borrow().is_empty() {
            self.recent_states.iter().for_each(|recent| recent.set(None));
            drop(self.states.take());
        }
        [&self.modules, &self.sys, &self.builtins].into_iter().for_each(|field| field.set(None));
        let Known { len, isinstance, all, any, import, open, list_append } = &self.known;
        [len, isinstance, all, any, import, open, list_append, &self.importlib]
            .into_iter()
            .for_each(|field| field.set(None));
        self.audit_hooks.set(None);
        self.spare_memory_error.set(None);
        self.clear_lookup_cache();
    }

    pub fn clear_lookup_cache(&self) {
        self.lookup_cache.clear();
    }

    #[inline(always)]
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// A version that this instance has not used before, unless they have run out.
    pub fn new_version(&self) -> Option<u32> {
        self.last_version.get().checked_add(1).inspect(|&version| self.last_version.set(version))
    }

    /// The instance's thread states. Each stays alive while the guard does.
    pub fn threads(&self) -> MutexGuard<'_, Vec<NonNull<ThreadState>>> {
        self.threads.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// [`Self::threads`] for a signal handler, which must not wait.
    pub fn try_threads(&self) -> Option<MutexGuard<'_, Vec<NonNull<ThreadState>>>> {
        self.threads.try_lock().ok()
    }

    /// Calls `visit` on each thread state. It must not create or drop one.
    pub fn for_each_thread(&self, mut visit: impl FnMut(&ThreadState)) {
        // SAFETY: a state unregisters before it is freed, which needs the mutex that is held here.
        self.threads().iter().for_each(|thread| visit(unsafe { thread.as_ref() }));
    }

    pub(super) fn register(&self, thread: &ThreadState) {
        let mut threads = self.threads();
        // SAFETY: as in `for_each_thread`.
        threads.first().inspect(|first| thread.request(unsafe { first.as_ref() }.pending() & super::Pending::TRACE));
        threads.push(NonNull::from(thread));
    }

    pub(super) fn unregister(&self, thread: &ThreadState) {
        self.threads().retain(|other| !ptr::eq(other.as_ptr(), thread));
    }

    /// Marks the instance as unusable after a panic, and stops all its threads.
    pub(super) fn poison(&self, cause: &str) {
        self.panic.get_or_init(|| format!("internal error: {cause}"));
        self.for_each_thread(|thread| thread.request(super::Pending::STOP));
    }

    /// Why the instance is poisoned, if it is.
    #[inline(always)]
    pub fn panic_message(&self) -> Option<&str> {
        self.panic.get().map(String::as_str)
    }
}
