//! The life of one compiled version of a code object, and the policy of when to make another.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use rvm_codegen::MachineCode;

use super::background::{self, Outcome};
use super::exit::Exit;
use super::profile::{Lesson, Profile};
use super::translate::translate;
use super::{first_coldness, jit};
use crate::interp::Frame;
use crate::interp::tier::Entry;
use crate::object::Pending;
use crate::os::memory::Executable as Pages;
use crate::prelude::*;
use crate::runtime::JitMode;
use crate::types::Code;

/// Code that has needed this many versions keeps the last, or if that is discarded, stays in the interpreter.
const MOST_VERSIONS: usize = 12;
/// How many exits the first version may take before it is replaced, if it is short. Each later one may take twice as many.
const FIRST_PATIENCE: u32 = 100;
/// How often the interpreter asks whether the machine code has come, in calls and turns of loops.
const ASKING_INTERVAL: u32 = 100;
/// In code units. A call of anything shorter is so quick that counting it would show, and its versions are small.
const SHORTEST_COUNTED: usize = 128;
const PAGE_SIZE: usize = 4096;
const LINE_SIZE: usize = 64;

pub(super) struct Compiled {
    /// All ones, or zero once it has been discarded. Compiled code reads it.
    pub validity: Cell<i64>,
    /// Null once the code has been freed.
    code: Cell<*const Code>,
    pub body: RefCell<Body>,
    /// How many native frames are in it. Compiled code keeps the count, and without one the body lasts as long as the code.
    pub occupants: Option<Cell<i32>>,
    /// How many more exits it may take.
    patience: Cell<u32>,
    job: Cell<Option<Arc<Outcome>>>,
    charged: Cell<usize>,
}

/// What only running it needs.
#[derive(Default)]
pub(super) struct Body {
    pub exits: Box<[Exit]>,
    /// Where the exits find their values.
    pub places: Box<[u16]>,
    pages: Option<Pages>,
}

impl Compiled {
    pub fn is_valid(&self) -> bool {
        self.validity.get() != 0
    }

    pub fn code(&self) -> Option<&Code> {
        // SAFETY: the pointer is cleared before the code is freed.
        unsafe { self.code.get().as_ref() }
    }

    /// Has the interpreter run the code again. Native frames that are in this version leave when they next look.
    pub fn discard(&self, reason: &str) {
        self.job.take();
        if let Some(code) = self.code().filter(|_| self.validity.replace(0) != 0) {
            jit().log(1, code, format_args!("is discarded: {reason}"));
            code.executable.set_entry(None);
            code.executable.coldness.set(first_coldness(code) / 4 + 1);
        }
    }

    /// The code is being freed.
    pub fn orphan(&self) {
        self.code.set(ptr::null());
        self.validity.set(0);
        crate::object::instance().heap().refund(self.charged.take());
    }

    /// Frees the body of a version that has been discarded, unless a native frame may be in it.
    fn free_if_vacant(&self) {
        if !self.is_valid() && self.occupants.as_ref().is_some_and(|count| count.get() == 0) {
            self.body.take();
            thread().heap().refund(self.charged.take());
        }
    }

    /// Counts an exit that a later version could do without.
    pub fn count_exit(&self) {
        match self.patience.get() {
            0 => self.discard("it has left too often"),
            u32::MAX => {}
            patience => self.patience.set(patience - 1),
        }
    }

    /// Counts memory against the instance's limit until the code is freed.
    fn charge(&self, bytes: usize) -> Result<(), String> {
        thread().heap().charge(bytes).ok_or("the memory limit leaves no room for it")?;
        self.charged.update(|charged| charged + bytes);
        Ok(())
    }

    fn install(&self, code: &Code, MachineCode { bytes, exit_places }: &MachineCode) -> Result<(), String> {
        let size = bytes.len().next_multiple_of(PAGE_SIZE);
        self.charge(size + size_of_val(&**exit_places))?;
        // If all entries were at the start of a page, they would compete for a few lines of the processor's cache.
        let offset = jit().installed.replace(jit().installed.get() + 1) * 23 % ((size - bytes.len()) / LINE_SIZE + 1)
            * LINE_SIZE;
        let pages = Pages::new(&[&vec![0; offset], &bytes[..]].concat()).map_err(|error| {
            jit().is_refused.set(error.kind() == std::io::ErrorKind::PermissionDenied);
            format!("the system gives no executable memory: {error}")
        })?;
        let (start, mut body) = (pages.start().as_ptr().wrapping_add(offset), self.body.borrow_mut());
        (body.pages, body.places) = (Some(pages), exit_places.as_slice().into());
        drop(body);
        jit().log(1, code, format_args!("is compiled: {} bytes at {start:p}", bytes.len()));
        // SAFETY: the code was made with that signature, and its pages last until it has been discarded and left.
        code.executable.set_entry(Some(unsafe { std::mem::transmute::<*mut u8, Entry>(start) }));
        code.executable.coldness.set(0);
        Ok(())
    }

    /// Installs the machine code if it has come.
    fn collect(&self, code: &Code, job: Arc<Outcome>) -> Result<(), String> {
        let Some(outcome) = job.get() else {
            background::queue().keep_going();
            code.executable.coldness.set(ASKING_INTERVAL);
            self.job.set(Some(job));
            return Ok(());
        };
        self.install(code, outcome.as_ref()?)
    }
}

fn start(profile: &Profile, frame: &Frame) -> Result<(), String> {
    let (code, number) = (frame.code(), profile.versions.borrow().len() + 1);
    if number > MOST_VERSIONS {
        return Err("it has been compiled too often".to_owned());
    }
    let is_stressed = jit().mode() == JitMode::Stress;
    let first_patience = if is_stressed { 2 } else { FIRST_PATIENCE + code.units().len() as u32 / 4 };
    let patience = Cell::new(if number >= MOST_VERSIONS - 2 { u32::MAX } else { first_patience << (number - 1) });
    let (body, job, charged) = Default::default();
    let occupants = (is_stressed || code.units().len() >= SHORTEST_COUNTED).then(Cell::default);
    let compiled =
        Rc::new(Compiled { validity: Cell::new(-1), code: Cell::new(code), body, occupants, patience, job, charged });
    profile.versions.borrow().iter().for_each(|version| version.free_if_vacant());
    profile.versions.borrow_mut().push(compiled.clone());
    let (function, exits) = translate(frame.function(), code, &compiled)?;
    jit().log(2, code, format_args!("is translated:\n{function}"));
    compiled.charge(exits.iter().map(Exit::memory_size).sum())?;
    compiled.body.borrow_mut().exits = exits.into();
    match compiled.is_valid() {
        false => Ok(()),
        // A fault of the back end only costs speed otherwise, and would go unseen.
        true if is_stressed => compiled.install(code, &rvm_codegen::compile(function)?),
        true => compiled.collect(code, background::submit(function)),
    }
}

/// Takes the next step towards running a hot frame in compiled code, from the instruction that it is at.
#[cold]
pub fn warm(frame: &Frame) {
    let (thread, code) = (thread(), frame.code());
    code.executable.coldness.set(first_coldness(code));
    let is_watched = thread.pending() & Pending::TRACE != 0 || thread.heap().watcher().is_some() || code.has_marks();
    if jit().mode() == JitMode::Off || is_watched || !code.executable.may_specialize() || !has_stack_for_translating() {
        return;
    }
    let profile = jit().profile(code);
    let awaited = profile.versions.borrow().last().and_then(|newest| Some((newest.clone(), newest.job.take()?)));
    let outcome = match awaited {
        Some((compiled, job)) => compiled.collect(code, job),
        None => {
            profile.learn(Lesson::Entry, frame.offset());
            start(&profile, frame)
        }
    };
    if let Err(reason) = outcome {
        jit().log(1, code, format_args!("stays in the interpreter: {reason}"));
        profile.versions.borrow().last().inspect(|newest| newest.validity.set(0));
        code.executable.coldness.set(u32::MAX);
    }
}

/// Translating recurses into what it inlines, and compiled code would not be entered lower down anyway.
fn has_stack_for_translating() -> bool {
    const ROOM: usize = if cfg!(debug_assertions) { 512 << 10 } else { 32 << 10 };
    crate::os::stack::pointer() > thread().compiled_stack_limit.get() + ROOM
}
