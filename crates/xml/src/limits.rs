//! Protection from documents that cost far more than their size.

use std::cell::Cell;

use crate::error::{Error, Result};

/// A cost may be any multiple of the document's size until it reaches the threshold, and then no more than the factor.
pub struct Limit {
    pub threshold: Cell<u64>,
    pub factor: Cell<f32>,
}

impl Limit {
    fn new(threshold: u64) -> Self {
        Self { threshold: Cell::new(threshold), factor: Cell::new(100.0) }
    }

    fn allows(&self, cost: u64, size: u64) -> bool {
        cost < self.threshold.get() || cost as f32 / size.max(1) as f32 <= self.factor.get()
    }
}

/// The accounts of a document, which the parsers of its external entities share.
pub struct Accounts {
    pub expansion: Limit,
    pub memory: Limit,
    direct: Cell<u64>,
    indirect: Cell<u64>,
}

impl Accounts {
    pub fn new() -> Self {
        Self {
            expansion: Limit::new(8 << 20),
            memory: Limit::new(64 << 20),
            direct: Cell::new(0),
            indirect: Cell::new(0),
        }
    }

    pub fn add_document(&self, size: usize) {
        self.direct.update(|total| total + size as u64);
    }

    pub fn add_entity(&self, size: usize) -> Result<()> {
        self.indirect.update(|total| total + size as u64);
        let is_allowed = self.expansion.allows(self.direct.get() + self.indirect.get(), self.direct.get());
        is_allowed.then_some(()).ok_or(Error::AmplificationLimitBreach)
    }

    pub fn check_memory(&self, size: usize) -> Result<()> {
        self.memory.allows(size as u64, self.direct.get()).then_some(()).ok_or(Error::NoMemory)
    }
}
