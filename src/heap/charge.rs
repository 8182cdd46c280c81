//! Counting memory that the heap has not given out.

use std::cell::Cell;

use crate::object::no_memory;
use crate::prelude::*;

/// Memory outside the instance's heap that counts against its limit for as long as this lives.
#[derive(Default, Traverse)]
pub struct Charge(Cell<usize>);

impl Charge {
    pub fn new(bytes: usize) -> PyResult<Self> {
        let charge = Self::default();
        charge.set(bytes).map(|()| charge)
    }

    pub fn bytes(&self) -> usize {
        self.0.get()
    }

    /// Changes the amount. If more is refused, the old amount stays.
    pub fn set(&self, bytes: usize) -> PyResult<()> {
        self.try_set(bytes).ok_or_else(no_memory)
    }

    /// The same for memory that is there already, and so counts even past the limit.
    pub fn impose(&self, bytes: usize) {
        thread().heap().past_limit_by(usize::MAX / 4, || self.try_set(bytes));
    }

    fn try_set(&self, bytes: usize) -> Option<()> {
        match bytes.checked_sub(self.0.get()) {
            Some(0) => {}
            Some(more) => thread().heap().charge(more)?,
            None => thread().heap().refund(self.0.get() - bytes),
        }
        self.0.set(bytes);
        Some(())
    }

    pub fn add(&self, bytes: usize) -> PyResult<()> {
        self.set(self.0.get().saturating_add(bytes))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        thread().heap().refund(self.0.get());
    }
}
