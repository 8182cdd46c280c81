//! Noticing a stop in the middle of a pass over data.

use super::{Pending, PyResult, thread};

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
        crate::runtime::attend(thread(), Pending::STOP)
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
