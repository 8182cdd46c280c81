//! The iterators of ranges: one that counts in machine words, and one for numbers of any size.

use std::cell::Cell;

use super::{Range, advanced, one};
use crate::prelude::*;
use crate::types::int::arithmetic::{add, subtract};

/// An iterator of `size` numbers from `start` on.
pub fn over(start: &Int, step: &Int, size: &Int) -> PyResult<Owned> {
    if let (Some(start), Some(step), Some(size)) = (start.to_i64(), step.to_i64(), size.to_i64())
        && i64::try_from(i128::from(start) + i128::from(step) * i128::from(size)).is_ok()
    {
        return RangeIterator::new(start, step, size).into_py();
    }
    let (next, remaining) = (Held::new(start.retain()), Held::new(size.retain()));
    LongRangeIterator { base: Object::blank(), next, step: step.retain(), remaining }.allocate().into_py()
}

fn reduce(next: &Int, step: &Int, remaining: &Int) -> PyResult<Owned> {
    let rest = Range::new(next, &*advanced(next, remaining, step)?, step)?;
    (crate::runtime::builtin(name!("iter"))?, (rest,), ()).into_py()
}

/// The value after the last fits a word too.
#[layout]
pub struct RangeIterator {
    base: Object,
    pub(crate) next: Cell<i64>,
    pub(crate) step: i64,
    pub(crate) remaining: Cell<i64>,
}

#[class(name = "range_iterator", export = "PyRangeIter_Type", flags(DISALLOW_INSTANTIATION), ends_quietly = true)]
impl RangeIterator {
    /// The number after the last must fit a word.
    #[inline]
    pub fn new(start: i64, step: i64, size: i64) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), next: Cell::new(start), step, remaining: Cell::new(size) }.allocate()
    }

    #[inline(always)]
    pub fn next_value(&self) -> Option<i64> {
        (self.remaining.get() > 0).then(|| {
            self.remaining.set(self.remaining.get() - 1);
            self.next.replace(self.next.get() + self.step)
        })
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Int>>> {
        self.next_value().map(Int::new).transpose()
    }

    /// How many numbers are left.
    #[method]
    fn __length_hint__(&self) -> i64 {
        self.remaining.get()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        reduce(&*Int::new(self.next.get())?, &*Int::new(self.step)?, &*Int::new(self.remaining.get())?)
    }

    /// Skips that many numbers.
    #[method]
    fn __setstate__(&self, state: i64) {
        let skipped = state.clamp(0, self.remaining.get());
        self.next.set(self.next.get().wrapping_add(skipped.wrapping_mul(self.step)));
        self.remaining.set(self.remaining.get() - skipped);
    }
}

#[layout]
pub struct LongRangeIterator {
    base: Object,
    #[untraced]
    next: Held<Int>,
    #[untraced]
    step: Owned<Int>,
    #[untraced]
    remaining: Held<Int>,
}

#[class(
    name = "longrange_iterator",
    export = "PyLongRangeIter_Type",
    flags(DISALLOW_INSTANTIATION),
    ends_quietly = true
)]
impl LongRangeIterator {
    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Int>>> {
        let (value, remaining) = (self.next.get(), self.remaining.get());
        if remaining.is_zero() {
            return Ok(None);
        }
        let (next, remaining) = (add(&value, &self.step)?, subtract(&remaining, one())?);
        self.next.set(next);
        self.remaining.set(remaining);
        Ok(Some(value))
    }

    /// How many numbers are left.
    #[method]
    fn __length_hint__(&self) -> Owned<Int> {
        self.remaining.get()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        reduce(&self.next.get(), &self.step, &self.remaining.get())
    }

    /// Skips that many numbers.
    #[method]
    fn __setstate__(&self, state: &Object) -> PyResult<()> {
        let Some(state) = state.exact::<Int>() else {
            return Err(raise!(TypeError, "state must be an int, not {}", state.class().full_name()?));
        };
        let remaining = self.remaining.get();
        let skipped = if state.is_negative() {
            Int::of_byte(0)
        } else {
            std::cmp::min_by(state, &remaining, |a, b| a.compare_with(b))
        };
        self.next.set(advanced(&self.next.get(), skipped, &self.step)?);
        self.remaining.set(subtract(&remaining, skipped)?);
        Ok(())
    }
}
