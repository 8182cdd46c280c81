//! The state of one thread in one instance, with its poll word and its native stack check.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use rustc_hash::FxHashSet;

use super::words;
use super::{Field, Instance, Owned, PyResult, Raised};
use crate::heap::{Heap, tracking::GcHeader};
use crate::interp::monitoring::hooks::NativeHook;
use crate::interp::{DataStack, Frame, tier::Departure};
use crate::os::{stack, thread::SystemThread, wake::Waker};
use crate::runtime::stops::Stop;
use crate::types::{BaseException, Dict};

/// The bits of the poll word: what a thread should attend to at its next poll.
pub struct Pending;

impl Pending {
    /// The thread's call may have been stopped, or the instance poisoned. It stays set for as long as that is so.
    pub const STOP: usize = 1;
    /// A signal has arrived, or an exception was sent to this thread.
    pub const SIGNAL: usize = 2;
    pub const COLLECT: usize = 4;
    /// Another thread has waited long enough for the lock.
    pub const HAND_OVER: usize = 8;
    /// A tool listens for events. It stays set for as long.
    pub const TRACE: usize = 16;
}

/// `_PyErr_StackItem`: the exception being handled by the thread's own frames, or by one generator.
#[repr(C)]
pub struct HandledException {
    /// Empty or `None` when there is none.
    pub value: Field,
    pub previous: Cell<*const HandledException>,
}

impl HandledException {
    pub const fn empty() -> Self {
        Self { value: Field::empty(), previous: Cell::new(ptr::null()) }
    }
}

/// `PyThreadState`. The fields that wheels read are where CPython has them, and ours fill the gaps.
#[repr(C)]
pub struct ThreadState {
    pub(crate) heap: Cell<*const Heap>,
    /// The stack pointer below which native recursion raises `RecursionError`.
    stack_limit: Cell<usize>,
    instance: *const Instance,
    pub(crate) pending: AtomicUsize,
    status: Cell<u32>,
    pub(super) release_depth: Cell<u32>,
    pub(super) postponed: Cell<*const GcHeader>,
    /// How many more Python frames may be entered.
    pub recursion_remaining: Cell<i32>,
    pub recursion_limit: Cell<i32>,
    pub(super) out_of_memory: Cell<bool>,
    /// Whether a tool's callback is running, during which no event is reported.
    pub in_tracer: Cell<bool>,
    /// Whether the thread has done its work, and only has yet to free this state.
    pub has_ended: Cell<bool>,
    /// The state that was current on this system thread before this one.
    outer: Cell<*const ThreadState>,
    /// The innermost Python frame.
    pub frame: Cell<*const Frame>,
    /// The profile and trace functions, if they are written in C. The next two fields are then their arguments.
    pub native_hooks: [Cell<Option<NativeHook>>; 2],
    pub profile_function: Field,
    pub trace_function: Field,
    /// The raised exception.
    pub exception: Field<BaseException>,
    /// The top of the stack of exceptions being handled. Never null.
    pub handled: Cell<*const HandledException>,
    /// Storage for extensions and native modules.
    pub dict: Field<Dict>,
    pub gilstate_counter: Cell<i32>,
    /// An exception that another thread asked to have raised here.
    pub sent_exception: Field,
    /// `threading.get_ident()`.
    pub ident: Cell<u64>,
    /// The [`crate::os::thread::serial`] of the system thread that entered last.
    pub entered_by: Cell<u64>,
    own_handled: HandledException,
    pub coroutine_origin_depth: Cell<i32>,
    pub async_generator_first_iteration: Field,
    pub async_generator_finalizer: Field,
    /// The current `contextvars.Context`.
    pub context: Field,
    pub data_stack: DataStack,
    /// The addresses of the containers whose `repr` is under way.
    pub(super) being_shown: RefCell<FxHashSet<usize>>,
    /// Ends the thread's wait, if it is in one.
    pub waker: Waker,
    /// No other state of the process has had it.
    pub id: u64,
    /// What `in_tracer` was before each `PyThreadState_EnterTracing` that has yet to be undone, a bit for each.
    pub tracing_history: Cell<u32>,
    /// The bounds of the native stack, if C code has switched to one of its own.
    declared_stack: Cell<Option<(usize, usize)>>,
    /// The end of the stack that `stack_limit` is for.
    stack_end: Cell<usize>,
    pub stop: Stop,
    /// The middle of the native stack. Below it compiled code is not entered, so calls take no more of it.
    pub(crate) compiled_stack_limit: Cell<usize>,
    pub(crate) departure: Cell<Departure>,
    /// See [`super::quiet`].
    pub(super) is_quiet: Cell<bool>,
    /// See [`super::Pace::stoppable_once`].
    pub(super) is_finishing_pass: Cell<bool>,
    pub(super) held_back: RefCell<Vec<Owned>>,
}

pin_layout!(
    ThreadState: _, instance @ 16, status @ 32, exception @ 112, handled @ 120, gilstate_counter @ 136,
    async_generator_first_iteration @ 192, async_generator_finalizer @ 200
);

/// The current thread's state. Only code that holds an instance's lock runs, and so only such code calls this.
#[inline(always)]
pub fn thread() -> &'static ThreadState {
    debug_assert!(!words::STATE.get().is_null(), "no instance is entered on this thread");
    // SAFETY: the word is set while the thread is in an instance, and the state outlives that.
    unsafe { &*words::STATE.get().cast() }
}

impl ThreadState {
    /// Kept free below the limit: for the frames between two checks, C libraries, and raising the error itself.
    pub const STACK_MARGIN: usize = if cfg!(debug_assertions) { 160 << 10 } else { 64 << 10 };

    /// A state for a new thread of `instance`. It must be dropped while it, or another state of that instance, is
    /// current; or after [`Self::clear`].
    pub fn new(instance: &Instance) -> Box<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let limit = instance.recursion_limit.load(Ordering::Relaxed);
        let state = Box::new(Self {
            heap: Cell::new(instance.heap()),
            stack_limit: Cell::new(0),
            instance,
            pending: AtomicUsize::new(0),
            status: Cell::new(1),
            release_depth: Cell::new(0),
            postponed: Cell::new(ptr::null()),
            recursion_remaining: Cell::new(limit),
            recursion_limit: Cell::new(limit),
            out_of_memory: Cell::new(false),
            in_tracer: Cell::new(false),
            has_ended: Cell::new(false),
            outer: Cell::new(ptr::null()),
            frame: Cell::new(ptr::null()),
            native_hooks: Default::default(),
            profile_function: Field::empty(),
            trace_function: Field::empty(),
            exception: Field::empty(),
            handled: Cell::new(ptr::null()),
            dict: Field::empty(),
            gilstate_counter: Cell::new(1),
            sent_exception: Field::empty(),
            ident: Cell::new(crate::os::thread::pthread_self()),
            entered_by: Cell::new(0),
            being_shown: RefCell::default(),
            own_handled: HandledException::empty(),
            coroutine_origin_depth: Cell::new(0),
            async_generator_first_iteration: Field::empty(),
            async_generator_finalizer: Field::empty(),
            context: Field::empty(),
            data_stack: DataStack::empty(),
            waker: Waker::default(),
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            tracing_history: Cell::new(0),
            declared_stack: Cell::new(None),
            stack_end: Cell::new(0),
            stop: Stop::default(),
            compiled_stack_limit: Cell::new(0),
            departure: Cell::new(Departure::Declined),
            is_quiet: Cell::new(false),
            is_finishing_pass: Cell::new(false),
            held_back: RefCell::default(),
        });
        state.handled.set(&state.own_handled);
        instance.register(&state);
        state
    }

    /// Releases all that the state holds in the heap. The instance's lock is held.
    pub fn clear(&self) {
        self.dict.set(None);
        let hooks = [&self.async_generator_first_iteration, &self.async_generator_finalizer];
        let others = [&self.profile_function, &self.trace_function, &self.sent_exception, &self.context];
        hooks.into_iter().chain(others).chain([&self.own_handled.value]).for_each(|field| field.set(None));
        self.stop.report.set(None);
        self.exception.set(None);
        self.data_stack.release_unused();
    }

    /// The current thread's state, if it is in an instance.
    #[inline]
    pub fn current() -> Option<&'static Self> {
        // SAFETY: as in `thread`.
        unsafe { words::STATE.get().cast::<Self>().as_ref() }
    }

    /// Takes the instance's lock and makes this the current state. A state of another instance may be current, and is
    /// so again after [`Self::leave`].
    ///
    /// # Safety
    /// No thread has this state entered, and this thread does not hold the lock.
    pub unsafe fn enter(&self) {
        // SAFETY: as the caller promises.
        unsafe { self.enter_on(&SystemThread::current()) }
    }

    /// # Safety
    /// As for [`Self::enter`], and `thread` is the calling one.
    #[inline(always)]
    pub unsafe fn enter_on(&self, thread: &SystemThread) {
        self.instance().lock.acquire(self);
        self.outer.set(words::STATE.get().cast());
        if !self.is_fitted_to(thread) {
            self.entered_by.set(thread.serial);
            self.fit_stack(&thread.stack);
        }
        words::STATE.set(ptr::from_ref(self).cast());
    }

    /// Whether the calling thread was the last to enter the state, on the stack that it is on now.
    #[inline(always)]
    fn is_fitted_to(&self, thread: &SystemThread) -> bool {
        self.entered_by.get() == thread.serial && self.is_within_stack() && !stack::has_declarations()
    }

    /// Says where the native stack is, or that it is the one that the calling thread is on.
    pub fn declare_stack(&self, bounds: Option<Range<usize>>) {
        self.declared_stack.set(bounds.map(|bounds| (bounds.start, bounds.end)));
        self.find_stack();
    }

    /// Fits the stack check to the stack that the thread is on, and gives the bounds that it had.
    pub fn find_stack(&self) -> Range<usize> {
        self.fit_stack(&stack::of_thread())
    }

    #[inline(always)]
    fn fit_stack(&self, of_thread: &Range<usize>) -> Range<usize> {
        let declared = self.declared_stack.get().map(|(start, end)| start..end);
        let bounds = declared.or_else(stack::current_declared).unwrap_or(of_thread.clone());
        self.set_stack(bounds.start + Self::STACK_MARGIN..bounds.end)
    }

    /// Sets the part of the stack that may be used, and gives the previous one.
    #[inline(always)]
    pub fn set_stack(&self, usable: Range<usize>) -> Range<usize> {
        self.compiled_stack_limit.set(usable.start + usable.len().min(16 << 20) / 2);
        self.stack_limit.replace(usable.start)..self.stack_end.replace(usable.end)
    }

    /// Whether the thread is on the stack that its check is for, and has room there.
    #[inline(always)]
    pub fn is_within_stack(&self) -> bool {
        (self.stack_limit.get()..self.stack_end.get()).contains(&stack::pointer())
    }

    /// The same, with or without room.
    pub fn is_on_known_stack(&self) -> bool {
        (self.stack_limit.get().saturating_sub(Self::STACK_MARGIN)..self.stack_end.get()).contains(&stack::pointer())
    }

    /// # Safety
    /// This is the current state, and the thread touches no object of the instance until it enters again.
    #[inline(always)]
    pub unsafe fn leave(&self) {
        words::STATE.set(self.outer.get().cast());
        self.instance().lock.release();
    }

    #[inline(always)]
    pub fn instance(&self) -> &Instance {
        // SAFETY: an instance outlives its thread states.
        unsafe { &*self.instance }
    }

    #[inline(always)]
    pub fn heap(&self) -> &Heap {
        // SAFETY: the heap is the instance's, or one that `with_heap` keeps borrowed.
        unsafe { &*self.heap.get() }
    }

    /// Whether built-in types are being made, so that what is allocated now is for all instances.
    pub fn is_building_shared(&self) -> bool {
        !ptr::eq(self.heap.get(), self.instance().heap())
    }

    pub(super) fn with_heap<R>(&self, heap: &Heap, work: impl FnOnce() -> R) -> R {
        let own = self.heap.replace(heap);
        let result = self.with_stack_reserve(work);
        self.heap.set(own);
        result
    }

    /// Lets `work` use the margin of the native stack. It must be short, and run no Python code.
    pub fn with_stack_reserve<R>(&self, work: impl FnOnce() -> R) -> R {
        let limit = self.stack_limit.replace(0);
        let result = work();
        self.stack_limit.set(limit);
        result
    }

    /// The thread's innermost Python frame. The instance's lock is held, so another thread's cannot change.
    pub fn innermost_frame(&self) -> Option<&Frame> {
        // SAFETY: a frame in the chain is alive.
        unsafe { self.frame.get().as_ref() }
    }

    /// The innermost exception being handled: `sys.exception()`.
    pub fn handled_exception(&self) -> Option<Owned<BaseException>> {
        // SAFETY: each item is linked only while its generator runs.
        std::iter::successors(Some(self.handled_top()), |item| unsafe { item.previous.get().as_ref() })
            .find_map(|item| item.value.get()?.downcast_into().ok())
    }

    #[inline(always)]
    pub fn handled_top(&self) -> &HandledException {
        // SAFETY: the top is the state's own item, or that of a running generator.
        unsafe { &*self.handled.get() }
    }

    /// Asks the thread to attend to something. Any thread may call this, and so may a signal handler.
    #[inline]
    pub fn request(&self, bits: usize) {
        if self.pending() & bits != bits {
            self.pending.fetch_or(bits, Ordering::Release);
            if bits & (Pending::STOP | Pending::SIGNAL) != 0 {
                self.waker.wake();
            }
        }
    }

    #[inline(always)]
    pub fn pending(&self) -> usize {
        self.pending.load(Ordering::Relaxed)
    }

    /// Clears these bits, and tells whether any was set.
    pub fn acknowledge(&self, bits: usize) -> bool {
        self.pending() & bits != 0 && self.pending.fetch_and(!bits, Ordering::Acquire) & bits != 0
    }

    /// Raises the exception that unwinds a poisoned instance, and has every later poll raise it again.
    #[cold]
    pub fn raise_poisoned(&self) -> Raised {
        self.request(Pending::STOP);
        let cause = self.instance().panic_message().unwrap_or_default();
        self.with_stack_reserve(|| raise!(SystemError, "rvm: {cause}"))
    }

    #[inline(always)]
    pub fn check_stack(&self, during: &str) -> PyResult<()> {
        if self.has_stack_room() { Ok(()) } else { Err(self.stack_overflow(during)) }
    }

    #[inline(always)]
    pub fn has_stack_room(&self) -> bool {
        stack::pointer() >= self.stack_limit.get()
    }

    #[inline(always)]
    pub fn is_in_upper_half_of_stack(&self) -> bool {
        stack::pointer() >= self.compiled_stack_limit.get()
    }

    /// The bytes of native stack that are left above the margin.
    pub fn stack_room(&self) -> usize {
        stack::pointer().saturating_sub(self.stack_limit.get())
    }

    #[cold]
    #[inline(never)]
    pub fn stack_overflow(&self, during: &str) -> Raised {
        self.with_stack_reserve(|| raise!(RecursionError, "maximum recursion depth exceeded{during}"))
    }
}

impl Drop for ThreadState {
    fn drop(&mut self) {
        crate::runtime::signals::forget_thread(self);
        self.instance().unregister(self);
    }
}

/// Raises `RecursionError` if the native stack is nearly used up. `during` is empty, or like `" in comparison"`.
#[inline(always)]
pub fn check_stack(during: &str) -> PyResult<()> {
    thread().check_stack(during)
}

/// The poll for native loops: it raises if the call is stopped, and runs signal handlers, which are Python code.
/// It neither collects nor lets other threads in, so a native call stays atomic unless a signal arrives.
#[inline(always)]
pub fn poll() -> PyResult<()> {
    const URGENT: usize = Pending::STOP | Pending::SIGNAL;
    let thread = thread();
    #[cold]
    fn attend(thread: &ThreadState) -> PyResult<()> {
        if thread.is_quiet.get() { Ok(()) } else { crate::runtime::attend(thread, URGENT) }
    }
    if thread.pending() & URGENT == 0 { Ok(()) } else { attend(thread) }
}
