//! The objects that the host holds, and the conversions between objects and `rvm_value`.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};

use super::arguments::{Outcome, misuse};
use super::*;
use crate::object::{Unboxed, no_memory};
use crate::prelude::*;

/// A handle is an index in its low bits, under a stamp that no other handle in the process has had lately.
const INDEX_BITS: u32 = 28;
/// How many stamps a table takes from the process at a time.
const STAMP_BATCH: u64 = 1 << 10;

#[derive(Default)]
struct Table {
    entries: Vec<Option<(u64, Owned)>>,
    vacant: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Handles {
    table: RefCell<Table>,
    next_stamp: Cell<u64>,
}

fn index_of(handle: u64) -> usize {
    (handle % (1 << INDEX_BITS)) as usize
}

impl Handles {
    fn new_stamp(&self) -> u64 {
        static BATCHES: AtomicU64 = AtomicU64::new(1);
        let stamp = match self.next_stamp.get() {
            spent if spent.is_multiple_of(STAMP_BATCH) => BATCHES.fetch_add(1, Ordering::Relaxed) * STAMP_BATCH,
            stamp => stamp,
        };
        self.next_stamp.set(stamp + 1);
        stamp
    }

    fn insert(&self, object: Owned) -> PyResult<u64> {
        let mut table = self.table.borrow_mut();
        let index = table.vacant.pop().unwrap_or(table.entries.len());
        if index >> INDEX_BITS != 0 {
            drop(table);
            return Err(no_memory());
        }
        if index == table.entries.len() {
            table.entries.push(None);
        }
        let handle = self.new_stamp() << INDEX_BITS | index as u64;
        table.entries[index] = Some((handle, object));
        Ok(handle)
    }

    /// The host's form of an object, which the host then owns.
    #[inline(always)]
    pub fn export(&self, object: &Object) -> PyResult<rvm_value> {
        match object.exact::<Int>().and_then(Int::compact) {
            Some(int) => Ok(rvm_value::int(int)),
            None => self.export_any(object),
        }
    }

    #[inline(always)]
    pub fn export_unboxed(&self, value: Unboxed) -> PyResult<rvm_value> {
        match value {
            Unboxed::Integer(int) => Ok(rvm_value::int(int)),
            Unboxed::Real(f) => Ok(rvm_value::of(RVM_FLOAT, rvm_payload { f })),
            Unboxed::Object(object) => self.export(&object),
        }
    }

    #[inline(never)]
    fn export_any(&self, object: &Object) -> PyResult<rvm_value> {
        Ok(if let Some(int) = object.exact::<Int>().and_then(Int::to_i64) {
            rvm_value::int(int)
        } else if let Some(float) = object.exact::<Float>() {
            rvm_value::of(RVM_FLOAT, rvm_payload { f: float.value() })
        } else if object.is_none() {
            rvm_value::default()
        } else if object.is_exact::<Bool>() {
            rvm_value::of(RVM_BOOL, rvm_payload { i: object.is(Bool::of(true)).into() })
        } else {
            rvm_value::of(RVM_OBJECT, rvm_payload { handle: self.insert(object.retain())? })
        })
    }

    /// The object of a value that is a live handle.
    #[inline(always)]
    pub fn object_of(&self, value: &rvm_value) -> Option<Owned> {
        let handle = ((value.kind, value.reserved) == (RVM_OBJECT, 0)).then(|| value.bits())?;
        // SAFETY: nothing here changes the table.
        let table = unsafe { self.table.try_borrow_unguarded() }.ok()?;
        table.entries.get(index_of(handle))?.as_ref().filter(|entry| entry.0 == handle).map(|entry| entry.1.clone())
    }

    /// The same without counting it, for the collector.
    pub fn peek(&self, value: &rvm_value) -> Option<NonNull<Object>> {
        let table = self.table.borrow();
        let (handle, object) = table.entries.get(index_of(value.bits()))?.as_ref()?;
        (value.kind == RVM_OBJECT && *handle == value.bits()).then(|| NonNull::from(&**object))
    }

    /// The object that a value stands for.
    #[inline(always)]
    pub fn import(&self, value: &rvm_value, name: &str) -> Outcome<Owned> {
        self.object_of(value).map_or_else(|| self.import_inline(value, name), Ok)
    }

    /// The same for a value that is sound, and may stay a number.
    #[inline(always)]
    pub fn unboxed(&self, value: &rvm_value) -> Option<Unboxed> {
        #[inline(never)]
        fn object(handles: &Handles, value: &rvm_value) -> Option<Owned> {
            handles.import(value, "").inspect_err(|_| drop(thread().exception.take())).ok()
        }
        Self::number(value).or_else(|| object(self, value).map(Unboxed::Object))
    }

    #[inline(always)]
    pub fn number(value: &rvm_value) -> Option<Unboxed> {
        // Both fields at once, which takes one comparison.
        let kind = u64::from(value.kind) | u64::from(value.reserved) << 32;
        if kind == u64::from(RVM_INT) {
            return Some(Unboxed::Integer(value.bits() as i64));
        }
        std::hint::cold_path();
        (kind == u64::from(RVM_FLOAT)).then(|| Unboxed::Real(f64::from_bits(value.bits())))
    }

    /// Makes the object for a value that is not a live handle.
    #[inline(never)]
    fn import_inline(&self, value: &rvm_value, name: &str) -> Outcome<Owned> {
        let bits = value.bits();
        Ok(match value.kind {
            _ if value.reserved != 0 => return Err(misuse(format_args!("the reserved field of {name} is not zero"))),
            RVM_NONE => ().into_py()?,
            RVM_BOOL => (bits != 0).into_py()?,
            RVM_INT => (bits as i64).into_py()?,
            RVM_FLOAT => f64::from_bits(bits).into_py()?,
            RVM_OBJECT => return Err(misuse(format_args!("{name} has been released, or belongs to another instance"))),
            kind => return Err(misuse(format_args!("{name} is of an unknown kind: {kind}"))),
        })
    }

    /// Ends the host's hold on a value, if it has one.
    #[inline(always)]
    pub fn release(&self, value: &rvm_value) {
        if value.kind == RVM_OBJECT {
            self.remove(value.bits());
        }
    }

    fn remove(&self, handle: u64) {
        let (mut table, index) = (self.table.borrow_mut(), index_of(handle));
        let entry = table.entries.get_mut(index).and_then(|entry| entry.take_if(|entry| entry.0 == handle));
        table.vacant.extend(entry.is_some().then_some(index));
        // A finalizer may call the host, which may use the table.
        drop(table);
    }

    pub fn release_all(&self) {
        while !self.table.borrow().entries.is_empty() {
            drop(self.table.take());
        }
    }
}
