//! Where marshalled bytes come from: memory, or a file that is never read further than needed.

use crate::prelude::*;
use crate::types::ByteArray;

pub trait Input {
    /// Whether at least this many more bytes are there.
    fn has(&mut self, count: usize) -> PyResult<bool>;

    /// The next bytes, which [`Self::has`] has found.
    fn advance(&mut self, count: usize) -> &[u8];

    #[cold]
    fn too_short(&self) -> Raised {
        raise!(EOFError, "marshal data too short")
    }
}

impl Input for &[u8] {
    #[inline]
    fn has(&mut self, count: usize) -> PyResult<bool> {
        Ok(count <= self.len())
    }

    #[inline]
    fn advance(&mut self, count: usize) -> &[u8] {
        let taken;
        (taken, *self) = self.split_at(count);
        taken
    }
}

/// Reads up to so many bytes onto the end of a buffer, and says whether there were any.
pub type Fetch<'a> = &'a dyn Fn(usize, &mut HeapVec<u8>) -> PyResult<bool>;

pub struct Stream<'a> {
    fetch: Fetch<'a>,
    buffer: HeapVec<u8>,
    position: usize,
}

impl<'a> Stream<'a> {
    /// The most that is asked for at once, so that a false length reserves little.
    const PIECE: usize = 1 << 16;

    pub fn new(fetch: Fetch<'a>) -> Self {
        Self { fetch, buffer: HeapVec::new(), position: 0 }
    }
}

/// The [`Fetch`] of a file object.
pub fn fetch_from(file: &Object, wanted: usize, buffer: &mut HeapVec<u8>) -> PyResult<bool> {
    let piece = ByteArray::new(&HeapVec::filled(wanted, 0)?)?;
    let count: isize = file.call_method(name!("readinto"), &[&piece])?.extract()?;
    let (count, piece) = (count.max(0) as usize, piece.buffer()?);
    let content = piece.get(..count).filter(|_| count <= wanted).ok_or_else(|| {
        raise!(ValueError, "read() returned too much data: {wanted} bytes requested, {count} returned")
    })?;
    buffer.extend_from_slice(content).map(|()| count > 0)
}

impl Input for Stream<'_> {
    fn has(&mut self, count: usize) -> PyResult<bool> {
        if self.position > self.buffer.len() / 2 {
            self.buffer.copy_within(self.position.., 0);
            self.buffer.truncate(self.buffer.len() - std::mem::take(&mut self.position));
        }
        while let missing @ 1.. = count.saturating_sub(self.buffer.len() - self.position) {
            poll()?;
            if !(self.fetch)(missing.min(Self::PIECE), &mut self.buffer)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn advance(&mut self, count: usize) -> &[u8] {
        self.position += count;
        &self.buffer[self.position - count..self.position]
    }

    fn too_short(&self) -> Raised {
        raise!(EOFError, "EOF read where not expected")
    }
}
