//! What scripts have registered with a connection, and what it does when SQLite calls it back.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int};

use super::error::{self, Kind};
use crate::object::borrow_all;
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::runtime::blocking;
use crate::types::codecs;

/// Few, since one instruction can work on a value of any size.
const INSTRUCTIONS_BETWEEN_POLLS: c_int = 20;

#[derive(Default, Traverse)]
pub struct Callbacks {
    /// Functions, aggregates and collations. The library knows each by its index.
    registered: RefCell<HeapVec<Field>>,
    pub has_collations: Cell<bool>,
    pub authorizer: Field,
    pub tracer: Field,
    pub progress_handler: Field,
    /// After how many calls of the hook the handler is due, and how many of those are still to come.
    progress_period: Cell<c_int>,
    progress_countdown: Cell<c_int>,
    /// How many backups are under way.
    pub backups: Cell<usize>,
    /// Whether the library is in a state that it forbids callbacks to disturb.
    is_sealed: Cell<bool>,
    /// What a signal handler or a stop has raised during the current call.
    pub interruption: Field<BaseException>,
    /// Whether memory has been refused to end a recursion.
    pub lacks_stack: Cell<bool>,
}

fn decode(text: &[u8]) -> PyResult<Owned> {
    codecs::decode(text, "utf-8", "strict").into_py()
}

impl Callbacks {
    /// Does work during which no callback may run statements on the connection, or change what they depend on.
    pub fn sealed<R>(&self, work: impl FnOnce() -> R) -> R {
        let before = self.is_sealed.replace(true);
        let result = work();
        self.is_sealed.set(before);
        result
    }

    pub fn is_sealed(&self) -> bool {
        self.is_sealed.get()
    }

    pub fn check_unsealed(&self) -> PyResult<()> {
        match self.is_sealed() {
            true => Err(Kind::Programming.raise("SQLite does not allow this callback to use the connection.")),
            false => Ok(()),
        }
    }

    /// Gives the index by which the library is to know a callable.
    pub fn register(&self, callable: &Object) -> PyResult<usize> {
        let mut registered = self.registered.borrow_mut();
        let index = registered.iter().position(|slot| !slot.is_set()).unwrap_or(registered.len());
        if index == registered.len() {
            registered.push(Field::empty())?;
        }
        registered[index].set(callable.retain());
        Ok(index)
    }

    pub fn unregister(&self, index: usize) {
        let callable = self.registered.borrow().get(index).and_then(Field::take);
        drop(callable);
    }

    pub fn find(&self, index: usize) -> Owned {
        self.registered.borrow()[index].get_or_none()
    }

    /// Does something in which signal handlers may run and a stop may come, unless either has raised already. Tells
    /// whether the library's call may go on. It is in the middle of that, so the handlers cannot use the connection.
    fn unless_interrupted(&self, work: impl FnOnce() -> PyResult<()>) -> bool {
        !self.interruption.is_set() && self.sealed(work).map_err(|raised| self.interruption.set(raised.take())).is_ok()
    }

    /// Tells whether the statement may go on.
    pub fn poll(&self) -> bool {
        self.unless_interrupted(poll)
    }

    pub fn sleep(&self, nanoseconds: i64) {
        self.unless_interrupted(|| blocking::sleep(Deadline::after(Some(nanoseconds))));
    }

    /// Has the progress handler fall due after about this many instructions, or never if that is not positive. Gives
    /// the number after which the library is to call back each time.
    pub fn schedule_progress(&self, instructions: c_int) -> c_int {
        let period = (instructions.max(0) as u32).div_ceil(INSTRUCTIONS_BETWEEN_POLLS as u32) as c_int;
        self.progress_period.set(period);
        self.progress_countdown.set(period);
        if period == 0 { INSTRUCTIONS_BETWEEN_POLLS } else { instructions / period }
    }

    /// Counts one call of the hook. It needs no lock but the connection's.
    pub fn is_progress_due(&self) -> bool {
        let left = self.progress_countdown.get();
        self.progress_countdown.set(if left > 1 { left - 1 } else { self.progress_period.get() });
        left == 1
    }

    /// Tells whether the statement may go on.
    pub fn report_progress(&self) -> bool {
        self.sealed(|| {
            let Some(handler) = self.progress_handler.get() else { return true };
            let is_over = handler.call(&[]).and_then(|it| it.is_true());
            is_over.map_err(|raised| error::report(raised, &handler)) == Ok(false)
        })
    }

    /// The authorizer's verdict, unless it has failed to give one.
    pub fn authorize(&self, action: c_int, texts: [Option<&CStr>; 4]) -> Option<c_int> {
        self.sealed(|| {
            let Some(authorizer) = self.authorizer.get() else { return Some(libsqlite3_sys::SQLITE_OK) };
            let ask = || -> PyResult<Option<c_int>> {
                let texts = texts.into_iter().map(|text| text.map(|text| decode(text.to_bytes())).into_py());
                let arguments = HeapVec::try_collect([action.into_py()].into_iter().chain(texts))?;
                authorizer.call(borrow_all(&arguments))?.downcast::<Int>().map(|verdict| verdict.extract()).transpose()
            };
            ask().map_err(|raised| error::report(raised, &authorizer)).ok()?
        })
    }

    /// `expanded` has the values of the parameters in it, unless that has made it too long.
    pub fn trace(&self, sql: &CStr, expanded: Option<&CStr>) {
        let Some(tracer) = self.tracer.get() else { return };
        if expanded.is_none() {
            error::report(Kind::Data.raise("Expanded SQL string exceeds the maximum string length"), &tracer);
        }
        if let Err(raised) = decode(expanded.unwrap_or(sql).to_bytes()).and_then(|text| tracer.call(&[&text])) {
            error::report(raised, &tracer);
        }
    }

    pub fn collate(&self, index: usize, first: &[u8], second: &[u8]) -> c_int {
        let collation = self.find(index);
        let compare = || collation.call(&[&*decode(first)?, &*decode(second)?])?.to_isize_clamped();
        compare().map_err(|raised| error::report(raised, &collation)).unwrap_or(0).signum() as c_int
    }
}
