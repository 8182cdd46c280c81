//! What an instance keeps for each system thread that has called it: a thread state, and the last error.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::{CString, c_char};
use std::pin::Pin;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering, fence};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use crate::object::words::{RECENT_SET, RECENT_VISITOR};
use crate::object::{Instance, ThreadState};
use crate::os::locked;
use crate::os::thread::SystemThread;
use crate::prelude::*;
use crate::runtime::rendering;

/// Why a thread's last call failed.
#[derive(Default)]
pub(super) struct Error {
    pub exception: Option<Owned<BaseException>>,
    /// For an exception, this is rendered when the host first asks.
    pub text: Option<CString>,
    /// And so are these.
    pub details: Option<Box<super::errors::Details>>,
}

/// Text for the host. A NUL would cut it short, so it is spelled out.
pub(super) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\x00")).expect("no NUL is left")
}

pub(super) struct Visitor {
    /// Dead once the system thread has ended.
    token: Weak<()>,
    pub thread: SystemThread,
    /// Whether it made the instance, and so uses the main state.
    pub is_creator: bool,
    state: OnceCell<Box<ThreadState>>,
    /// Used only under the instance's lock.
    pub error: RefCell<Error>,
    /// The text of the error before, which the host may have passed to the very call that cleared it.
    cleared: Cell<Error>,
    pub holds: Cell<super::threads::Holds>,
}

impl Visitor {
    #[inline]
    pub fn own_state(&self, instance: &Instance) -> &ThreadState {
        self.state.get_or_init(|| ThreadState::new(instance))
    }

    #[inline(always)]
    pub fn has_error(&self) -> bool {
        // SAFETY: the error is only ever moved in or out whole, so nothing has it borrowed.
        let error = unsafe { &*self.error.as_ptr() };
        error.exception.is_some() || error.text.is_some()
    }

    #[inline(always)]
    pub fn clear_error(&self) {
        // Releasing an exception can call the host, which can fail again.
        while self.has_error() {
            self.set_error_aside();
        }
    }

    #[cold]
    fn set_error_aside(&self) {
        let mut error = self.error.take();
        drop((error.exception.take(), self.cleared.take()));
        self.cleared.set(error);
    }

    pub fn error_text(&self) -> *const c_char {
        let mut error = self.error.take();
        error.text = error.text.or_else(|| error.exception.as_deref().map(|it| c_text(&rendering::render(it))));
        let text = error.text.as_deref().unwrap_or_default().as_ptr();
        drop(self.error.replace(error));
        text
    }

    fn retire(&self) {
        self.clear_error();
        drop(self.cleared.take());
        self.state.get().inspect(|state| state.clear());
    }

    /// Whether its thread has ended and left no object, so that it can be dropped without the instance's lock.
    fn is_abandoned(&self) -> bool {
        if self.token.strong_count() != 0 {
            return false;
        }
        // This sees all that the thread did before it dropped its token.
        fence(Ordering::Acquire);
        let cleared = self.cleared.take();
        let has_objects = self.state.get().is_some() || self.has_error() || cleared.details.is_some();
        self.cleared.set(cleared);
        !has_objects
    }
}

pub(super) struct Visitors {
    /// Tells this set from any other that the process has had.
    id: usize,
    all: Mutex<Vec<Pin<Box<Visitor>>>>,
}

/// A thread's claim on its visitors.
struct Token(Arc<()>);

impl Drop for Token {
    fn drop(&mut self) {
        RECENT_SET.set(ptr::null());
    }
}

thread_local! {
    static TOKEN: Token = Token(Arc::new(()));
}

impl Visitors {
    /// A set with the calling thread as the creator.
    pub fn new() -> Self {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(1);
        let visitors = Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), all: Mutex::default() };
        visitors.find_or_add(true);
        visitors
    }

    fn all(&self) -> MutexGuard<'_, Vec<Pin<Box<Visitor>>>> {
        locked(&self.all)
    }

    /// The calling thread's visitor, and whether it is new.
    #[inline(always)]
    pub fn current(&self) -> (&Visitor, bool) {
        self.recent().map_or_else(|| self.find_or_add(false), |visitor| (visitor, false))
    }

    /// The same if the thread's last call was to this instance too.
    #[inline(always)]
    pub fn recent(&self) -> Option<&Visitor> {
        // SAFETY: a visitor lasts as long as its set and its thread's token, and the end of the token clears the id.
        (RECENT_SET.get().addr() == self.id).then(|| unsafe { &*RECENT_VISITOR.get().cast() })
    }

    #[cold]
    fn find_or_add(&self, is_creator: bool) -> (&Visitor, bool) {
        // Calls from destructors of thread-locals, and from `atexit` functions, get a token that never ends.
        thread_local!(static LATE_TOKEN: &'static Arc<()> = Box::leak(Box::default()));
        let token = TOKEN
            .try_with(|token| Arc::downgrade(&token.0))
            .unwrap_or_else(|_| LATE_TOKEN.with(|token| Arc::downgrade(token)));
        let mut all = self.all();
        let found = all.iter().position(|visitor| visitor.token.ptr_eq(&token));
        if found.is_none() {
            // A script's threads become visitors by calling the host, and that retires nobody.
            all.retain(|visitor| !visitor.is_abandoned());
            let (thread, (state, error, cleared, holds)) = (SystemThread::current(), Default::default());
            all.push(Box::pin(Visitor { token, thread, is_creator, state, error, cleared, holds }));
        }
        let visitor = ptr::from_ref(&*all[found.unwrap_or(all.len() - 1)]);
        RECENT_SET.set(ptr::without_provenance(self.id));
        RECENT_VISITOR.set(visitor.cast());
        // SAFETY: the visitor is pinned, and lasts as long as its set and its thread's token.
        (unsafe { &*visitor }, found.is_none())
    }

    /// Releases what ended threads have left. The instance's lock is held.
    pub fn retire_ended(&self) {
        let ended: Vec<_> = self.all().extract_if(.., |visitor| visitor.token.strong_count() == 0).collect();
        ended.iter().for_each(|visitor| visitor.retire());
    }

    /// Releases all that visitors hold, from inside the main state of an instance that is being freed.
    pub fn retire_all(&self) {
        RECENT_SET.set(ptr::null());
        let all = std::mem::take(&mut *self.all());
        all.iter().for_each(|visitor| visitor.retire());
    }
}
