//! Noticing a stop in the middle of a pass over data.

use std::ops::Range;

use super::{Pending, PyResult, thread};
use crate::heap::HeapVec;

/// Counts the steps of a loop, and now and then raises if the call is stopped. Unlike [`super::poll`] it runs no signal
/// handler, so the data cannot change under the loop; and a short loop never fails.
#[derive(Default)]
pub struct Pace(usize);

impl Pace {
    const STRIDE: usize = 1 << 14;

    #[inline(always)]
    pub fn step(&mut self) -> PyResult<()> {
        self.advance(1)
    }

    #[inline(always)]
    pub fn advance(&mut self, steps: usize) -> PyResult<()> {
        self.0 += steps;
        if self.0 < Self::STRIDE {
            return Ok(());
        }
        self.0 = 0;
        Self::check()
    }

    #[cold]
    fn check() -> PyResult<()> {
        let thread = thread();
        match thread.is_quiet.get() {
            _ if thread.is_finishing_pass.get() => Ok(()),
            false => crate::runtime::attend(thread, Pending::STOP),
            // The stop itself needs true frames. Quiet work that fails is done again where it has them.
            true if thread.pending() & Pending::STOP != 0 => Err(raise!(KeyboardInterrupt)),
            true => Ok(()),
        }
    }

    /// Runs a pass that runs no Python code, and whose work a stop throws away. If it took longer than each call may,
    /// it would never be done. So `note_stop` is called on a stop, and once it `was_stopped` a later call finishes it.
    #[inline(always)]
    pub fn stoppable_once(
        was_stopped: bool,
        note_stop: impl FnOnce(),
        pass: impl FnOnce() -> PyResult<()>,
    ) -> PyResult<()> {
        let thread = thread();
        thread.is_finishing_pass.set(was_stopped && !thread.stop.is_under_way());
        let outcome = pass();
        thread.is_finishing_pass.set(false);
        outcome.inspect_err(|_| _ = thread.stop.is_under_way().then(note_stop))
    }

    /// Whether a pass of that many steps has to look for a stop.
    #[inline(always)]
    pub fn is_long(steps: usize) -> bool {
        steps > Self::STRIDE
    }

    /// Gives `work` all of `0..count`, one piece after another.
    #[inline(always)]
    pub fn in_pieces(count: usize, mut work: impl FnMut(Range<usize>) -> PyResult<()>) -> PyResult<()> {
        let mut start = 0;
        loop {
            let end = count.min(start + Self::STRIDE);
            work(start..end)?;
            if end == count {
                return Ok(());
            }
            Self::check()?;
            start = end;
        }
    }

    /// [`HeapVec::from_fn`], for any number of items.
    #[inline(always)]
    pub fn from_fn<T>(length: usize, make: impl Fn(usize) -> T) -> PyResult<HeapVec<T>> {
        #[inline(never)]
        fn make_many<T>(length: usize, make: impl Fn(usize) -> T) -> PyResult<HeapVec<T>> {
            let mut all = HeapVec::with_capacity(length)?;
            Pace::in_pieces(length, |piece| all.extend(piece.map(&make))).map(|()| all)
        }
        if Self::is_long(length) { make_many(length, make) } else { HeapVec::from_fn(length, make) }
    }

    /// Sets that many items to zeroes, or after a stop some of them.
    ///
    /// # Safety
    /// There is room for them.
    #[inline(always)]
    pub unsafe fn clear<T>(start: *mut T, count: usize) -> PyResult<()> {
        #[cold]
        #[inline(never)]
        unsafe fn clear_many<T>(start: *mut T, count: usize) -> PyResult<()> {
            // SAFETY: as the caller promises.
            Pace::in_pieces(count, |piece| unsafe { Pace::clear(start.add(piece.start), piece.len()) })
        }
        // SAFETY: as the caller promises.
        unsafe {
            if Self::is_long(count) {
                return clear_many(start, count);
            }
            start.write_bytes(0, count);
        }
        Ok(())
    }

    /// [`HeapVec::from_slice`], for any number of items.
    #[inline(always)]
    pub fn copy<T: Clone>(items: &[T]) -> PyResult<HeapVec<T>> {
        #[cold]
        fn copy_long<T: Clone>(items: &[T]) -> PyResult<HeapVec<T>> {
            let mut copy = HeapVec::with_capacity(items.len())?;
            Pace::extend(&mut copy, items).map(|()| copy)
        }
        if Self::is_long(items.len()) { copy_long(items) } else { HeapVec::from_slice(items) }
    }

    /// [`HeapVec::extend_from_slice`], for any number of items. A stop leaves some of them added.
    #[inline(always)]
    pub fn extend<T: Clone>(all: &mut HeapVec<T>, items: &[T]) -> PyResult<()> {
        #[inline(never)]
        fn extend_long<T: Clone>(all: &mut HeapVec<T>, items: &[T]) -> PyResult<()> {
            all.reserve(items.len())?;
            Pace::in_pieces(items.len(), |piece| all.extend_from_slice(&items[piece]))
        }
        if Self::is_long(items.len()) { extend_long(all, items) } else { all.extend_from_slice(items) }
    }

    /// Moves the item at `source(index)` to each index. A stop leaves the items as they were.
    ///
    /// # Panics
    /// Unless `source` names each item once.
    #[inline]
    pub fn reorder<T>(items: &mut HeapVec<T>, source: impl Fn(usize) -> usize) -> PyResult<()> {
        let length = items.len();
        let mut reordered = HeapVec::<T>::with_capacity(length)?;
        let mut taken = HeapVec::filled(length.div_ceil(64), 0_u64)?;
        Self::in_pieces(length, |piece| {
            for (index, position) in piece.map(|index| (index, source(index))) {
                let (word, bit) = (&mut taken[position / 64], 1 << (position % 64));
                assert!(*word & bit == 0, "an item is named twice");
                *word |= bit;
                // SAFETY: there is room for the copy, which nothing owns while the length is zero.
                unsafe { reordered.raw().add(index).copy_from_nonoverlapping(&items[position], 1) };
            }
            Ok(())
        })?;
        // SAFETY: each item has been copied once, and passes to its copy.
        unsafe {
            items.set_len(0);
            reordered.set_len(length);
        }
        *items = reordered;
        Ok(())
    }

    /// Whether `test` holds of every piece of `data`.
    #[inline]
    pub fn all_pieces<T>(data: &[T], mut test: impl FnMut(&[T]) -> bool) -> PyResult<bool> {
        let mut pace = Self::default();
        for piece in data.chunks(Self::STRIDE) {
            if !test(piece) {
                return Ok(false);
            }
            pace.advance(piece.len())?;
        }
        Ok(true)
    }
}
