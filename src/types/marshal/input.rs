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

pub struct Stream<'a> {
    file: &'a Object,
    buffer: HeapVec<u8>,
    position: usize,
}

impl<'a> Stream<'a> {
    /// The most that is asked for at once, so that a false length reserves little.
    const PIECE: usize = 1 << 16;

    pub fn new(file: &'a Object) -> PyResult<Self> {
        let nothing = file.call_method(name!("read"), &[Int::of_byte(0)])?;
        if !nothing.is_a::<Bytes>() {
            return Err(raise!(TypeError, "file.read() returned not bytes but {}", nothing.type_name()));
        }
        Ok(Self { file, buffer: HeapVec::new(), position: 0 })
    }

    /// Adds up to `wanted` bytes to the buffer, and says whether there were any.
    fn fetch(&mut self, wanted: usize) -> PyResult<bool> {
        poll()?;
        let piece = ByteArray::new(&HeapVec::filled(wanted, 0)?)?;
        let count: isize = self.file.call_method(name!("readinto"), &[&piece])?.extract()?;
        let (count, piece) = (count.max(0) as usize, piece.buffer()?);
        let content = piece.get(..count).filter(|_| count <= wanted).ok_or_else(|| {
            raise!(ValueError, "read() returned too much data: {wanted} bytes requested, {count} returned")
        })?;
        self.buffer.extend_from_slice(content).map(|()| count > 0)
    }
}

impl Input for Stream<'_> {
    fn has(&mut self, count: usize) -> PyResult<bool> {
        if self.position > self.buffer.len() / 2 {
            self.buffer.copy_within(self.position.., 0);
            self.buffer.truncate(self.buffer.len() - std::mem::take(&mut self.position));
        }
        while let missing @ 1.. = count.saturating_sub(self.buffer.len() - self.position) {
            if !self.fetch(missing.min(Self::PIECE))? {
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
