//! What specialized instructions keep in the code units after them, and the counter that decides when to specialize.

use std::cell::Cell;
use std::ptr;

use rvm_bytecode::CodeUnit;

use crate::prelude::*;

/// The first cache unit of an adaptive instruction: how many more slow executions come before the next attempt to
/// specialize it, above four bits that count the attempts. Each attempt doubles the wait for the next.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Counter(u16);

impl Counter {
    const STEP: u16 = 1 << 4;
    const MOST_DOUBLINGS: u16 = 11;
    /// Code that runs once is not worth specializing.
    pub const FIRST: Self = Self(Self::STEP);

    /// One step closer to the next attempt, or `None` if that is due.
    #[inline(always)]
    pub fn tick(self) -> Option<Self> {
        self.0.checked_sub(Self::STEP).map(Self)
    }

    pub fn back_off(self) -> Self {
        let attempts = (self.0 % Self::STEP + 1).min(Self::MOST_DOUBLINGS);
        Self(Self::STEP << attempts | attempts)
    }

    pub fn as_unit(self) -> CodeUnit {
        let [opcode, arg] = self.0.to_ne_bytes();
        CodeUnit::new(opcode, arg)
    }
}

/// A place in a cache: a type and its distance from the instruction, in code units.
pub(super) struct Place<T>(pub usize, std::marker::PhantomData<T>);

const fn place<T>(distance: usize) -> Place<T> {
    Place(distance, std::marker::PhantomData)
}

pub(super) const COUNTER: Place<Counter> = place(1);
/// `BINARY_OP`: not zero if what uses the result accepts a tagged number.
pub(super) const MAY_TAG: Place<u16> = place(2);
/// The version of a type, or of a dict's keys.
pub(super) const VERSION: Place<u32> = place(2);
/// A position in a shape or a dict, or the offset of a slot.
pub(super) const POSITION: Place<u16> = place(4);
/// `LOAD_ATTR`: a class attribute. It is not counted: the class holds it while `VERSION` is current.
pub(super) const VALUE: Place<*const Object> = place(4);
/// `LOAD_ATTR` on a class: the version of its metaclass.
pub(super) const META_VERSION: Place<u32> = place(8);
/// The address of a [`SiteRecord`], in place of `VERSION` and `POSITION`.
pub(super) const RECORD: Place<RecordAddress> = place(2);

#[derive(Clone, Copy)]
#[repr(C, packed(2))]
pub(super) struct RecordAddress(u32, u16);

impl RecordAddress {
    pub fn of(record: &SiteRecord) -> Option<Self> {
        let address = ptr::from_ref(record).expose_provenance();
        Some(Self(address as u32, u16::try_from(address >> 32).ok()?))
    }

    #[inline(always)]
    pub fn get(self) -> *const SiteRecord {
        ptr::with_exposed_provenance(self.0 as usize | usize::from(self.1) << 32)
    }
}

/// Where instances of one class, which keep their values inline, have an attribute.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub version: u32,
    pub position: u32,
    /// The method, or null if the attribute is at `position`.
    pub method: *const Object,
}

/// The classes that one attribute site has seen. All zeroes is an empty record.
pub(super) struct SiteRecord {
    cases: [Cell<Case>; 7],
    added: Cell<usize>,
}

impl SiteRecord {
    #[inline(always)]
    pub fn find(&self, version: u32) -> Option<Case> {
        for case in &self.cases {
            if case.get().version == version {
                return (version != 0).then(|| case.get());
            }
        }
        None
    }

    /// Adds a case, in place of the oldest if there is no room.
    pub fn add(&self, case: Case) {
        if self.find(case.version).is_none() {
            self.cases[self.added.replace(self.added.get() + 1) % self.cases.len()].set(case);
        }
    }
}
