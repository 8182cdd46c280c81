//! The bytes of a pickle on their way out, gathered into frames.

use super::op;
use crate::prelude::*;

/// Short pickles then need no growing.
const FIRST_CAPACITY: usize = 960;
const FRAME_HEADER: usize = 9;
/// Shorter frames are not worth their header.
const SHORTEST_FRAME: usize = 4;
/// A frame ends once it is this long, and a payload this long goes outside any.
const FRAME_TARGET: usize = 64 * 1024;

pub struct Output {
    bytes: HeapVec<u8>,
    /// The file's method. Without one, everything stays in `bytes`.
    write: Option<Owned>,
    /// Where the open frame's header is.
    frame: Option<usize>,
}

impl Output {
    pub fn new(write: Option<Owned>) -> PyResult<Self> {
        Ok(Self { bytes: HeapVec::with_capacity(FIRST_CAPACITY)?, write, frame: None })
    }

    #[inline]
    pub fn op(&mut self, opcode: u8) -> PyResult<()> {
        self.bytes.push(opcode)
    }

    #[inline(always)]
    pub fn with(&mut self, opcode: u8, argument: &[u8]) -> PyResult<()> {
        self.bytes.push(opcode)?;
        self.raw(argument)
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) -> PyResult<()> {
        self.bytes.extend_from_slice(bytes)
    }

    /// An opcode whose argument is a line of text.
    pub fn line(&mut self, opcode: u8, text: &[u8]) -> PyResult<()> {
        self.with(opcode, text)?;
        self.bytes.push(b'\n')
    }

    /// An opcode, a length of `width` bytes, and the content. `whole` is an object with the same content, if there is one.
    #[inline]
    pub fn counted(&mut self, opcode: u8, width: usize, content: &[u8], whole: Option<&Object>) -> PyResult<()> {
        let was_framing = content.len() >= FRAME_TARGET && self.close_frame();
        // A copy of a fixed size is no call.
        self.with(opcode, &content.len().to_le_bytes())?;
        self.bytes.truncate(self.bytes.len() - (size_of::<usize>() - width));
        if content.len() < FRAME_TARGET {
            return self.raw(content);
        }
        match self.write.clone() {
            Some(write) => {
                let payload = whole.map_or_else(|| content.into_py(), IntoPy::into_py)?;
                self.flush()?;
                write.call(&[&payload])?;
            }
            None => self.raw(content)?,
        }
        if was_framing { self.open_frame() } else { Ok(()) }
    }

    pub fn open_frame(&mut self) -> PyResult<()> {
        self.frame = Some(self.bytes.len());
        self.with(op::FRAME, &[0; FRAME_HEADER - 1])
    }

    /// Says whether there was a frame.
    fn close_frame(&mut self) -> bool {
        let Some(header) = self.frame.take() else { return false };
        let length = self.bytes.len() - header - FRAME_HEADER;
        if length < SHORTEST_FRAME {
            self.bytes.copy_within(header + FRAME_HEADER.., header);
            self.bytes.truncate(header + length);
        } else {
            self.bytes[header + 1..header + FRAME_HEADER].copy_from_slice(&length.to_le_bytes());
        }
        true
    }

    /// Notes a point between opcodes, where a frame may end.
    #[inline]
    pub fn pause(&mut self) -> PyResult<()> {
        if self.frame.is_none_or(|header| self.bytes.len() - header < FRAME_HEADER + FRAME_TARGET) {
            return Ok(());
        }
        self.close_frame();
        self.flush()?;
        self.open_frame()
    }

    fn flush(&mut self) -> PyResult<()> {
        if let Some(write) = &self.write {
            write.call(&[&*Bytes::new(&self.bytes)?])?;
            self.bytes.clear();
        }
        Ok(())
    }

    /// The bytes that no file has taken.
    pub fn finish(mut self) -> PyResult<HeapVec<u8>> {
        self.close_frame();
        self.flush().map(|()| self.bytes)
    }
}
