//! Telling C tools of the changes to a dict, each just before it is made. Only the table's flag is on the usual path.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::object::state;
use crate::object::watchers::{Watcher, Watchers};
use crate::prelude::*;
use crate::runtime::report_unraisable;

/// `PyDict_WatchEvent`.
#[repr(i32)]
#[derive(Clone, Copy, Debug)]
pub enum Event {
    Added,
    Modified,
    Deleted,
    Cloned,
    Cleared,
    Deallocated,
}

/// It is given the dict, and the key and the new value where there are any.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct DictWatcher(pub extern "C" fn(Event, &Dict, Option<&Object>, Option<&Object>) -> i32);

impl Watcher for DictWatcher {
    const KIND: &'static str = "dict";
    const FIRST: usize = 2;

    fn address(self) -> usize {
        self.0 as usize
    }
}

/// The JIT's bit in an audience.
const JIT: u8 = 1;

/// Which watchers each flagged dict has, by its address.
#[derive(Default)]
struct Audiences(RefCell<FxHashMap<usize, u8>>);

impl Dict {
    /// While it is, no specialized instruction may write to it directly.
    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.table.is_watched()
    }

    fn audience(&self) -> u8 {
        let recorded = state::<Audiences>().0.borrow().get(&self.id()).copied();
        recorded.filter(|_| self.is_watched()).unwrap_or(0)
    }

    fn set_audience(&self, watchers: u8) {
        let all = state::<Audiences>();
        match watchers {
            0 => all.0.borrow_mut().remove(&self.id()),
            _ => all.0.borrow_mut().insert(self.id(), watchers),
        };
        self.table.set_watched(watchers != 0);
    }

    /// Starts or stops telling the watcher of that number.
    pub fn watch(&self, number: i32, is_wanted: bool) -> PyResult<()> {
        let bit = state::<Watchers<DictWatcher>>().check(number)?;
        // The dict of a built-in type belongs to all instances, and never changes.
        if !self.is_immortal() {
            crate::jit::namespace_changes(self, None);
            self.set_audience(if is_wanted { self.audience() | bit } else { self.audience() & !bit });
        }
        Ok(())
    }

    /// Has the JIT told of each change from now on. It says whether no C tool is told too.
    pub fn watch_for_jit(&self) -> bool {
        self.set_audience(self.audience() | JIT);
        self.audience() == JIT
    }

    #[cold]
    pub(super) fn announce(&self, event: Event, key: Option<&Object>, value: Option<&Object>) {
        let (pending, audience) = (thread().exception.take(), self.audience());
        for (_, DictWatcher(callback)) in state::<Watchers<DictWatcher>>().each(audience) {
            if callback(event, self, key, value) < 0 {
                let event = format!("{event:?}").to_uppercase();
                let message =
                    format_args!("Exception ignored in PyDict_EVENT_{event} watcher callback for <dict at {self:p}>");
                report_unraisable(Raised, message, None);
            }
        }
        crate::jit::namespace_changes(self, key);
        thread().exception.set(pending);
    }

    /// Announces that a key is about to be set or, with no value, taken out. A watcher can run any code, so the
    /// change itself looks for the key anew.
    #[cold]
    pub(super) fn announce_change(&self, key: &Object, hash: isize, value: Option<&Object>) -> PyResult<()> {
        match (self.position(key, hash)?, value) {
            (None, None) => {}
            (None, Some(_)) => self.announce(Event::Added, Some(key), value),
            (Some(_), Some(_)) => self.announce(Event::Modified, Some(key), value),
            (Some(_), None) => self.announce(Event::Deleted, Some(key), None),
        }
        Ok(())
    }

    /// Forgets the watchers of a dict that is being freed.
    #[cold]
    pub(super) fn forget_audience(&self) {
        self.set_audience(0);
    }
}
