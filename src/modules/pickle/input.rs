//! The bytes of a pickle on their way in. A file is left just after the pickle.

use super::errors::{malformed, unpickling_error};
use crate::object::Buffer;
use crate::prelude::*;

/// How much a file that can peek is asked to show.
const LOOK_AHEAD: usize = 128 * 1024;
/// More than this is read in growing pieces, so that a false length reserves little.
const FIRST_PIECE: usize = 1 << 20;

#[cold]
fn truncated() -> Raised {
    malformed("pickle data was truncated")
}

struct File {
    read: Owned,
    read_line: Owned,
    peek: Option<Owned>,
}

impl File {
    fn read(&self, count: usize) -> PyResult<Buffer> {
        self.read.call(&[&*count.into_py()?])?.buffer()?.settled()
    }

    fn read_much(&self, count: usize) -> PyResult<Buffer> {
        let mut all = HeapVec::new();
        while all.len() < count {
            let piece = self.read((count - all.len()).min(all.len().max(FIRST_PIECE)))?;
            if piece.is_empty() {
                break;
            }
            all.extend_from_slice(&piece)?;
        }
        Bytes::new(&all)?.buffer()
    }
}

pub struct Input {
    data: Buffer,
    position: usize,
    file: Option<File>,
    /// The file has only shown `data`, and is still at its start.
    is_peeked: bool,
    /// How much of the current frame is unread. Nothing may reach across its end.
    left_in_frame: usize,
}

impl Input {
    pub fn of_buffer(data: Buffer) -> Self {
        Self { data, position: 0, file: None, is_peeked: false, left_in_frame: 0 }
    }

    pub fn of_file(file: &Object) -> PyResult<Self> {
        let peek = file.find_attr(name!("peek"))?;
        let (Some(read), Some(read_line)) = (file.find_attr(name!("read"))?, file.find_attr(name!("readline"))?) else {
            return Err(raise!(TypeError, "file must have 'read' and 'readline' attributes"));
        };
        Ok(Self { file: Some(File { read, read_line, peek }), ..Self::of_buffer(Bytes::empty().buffer()?) })
    }

    /// Moves the file past what has been used of what it showed, and forgets the rest.
    pub fn settle(&mut self) -> PyResult<()> {
        if let Some(file) = self.file.as_ref().filter(|_| self.is_peeked) {
            file.read(self.position)?;
            (self.position, self.is_peeked) = (self.data.len(), false);
        }
        Ok(())
    }

    /// Whether `count` more bytes are at hand, after asking the file for them if need be.
    #[inline]
    pub fn has(&mut self, count: usize) -> PyResult<bool> {
        if count <= self.data.len() - self.position { Ok(true) } else { self.fetch(count) }
    }

    #[inline(never)]
    fn fetch(&mut self, count: usize) -> PyResult<bool> {
        self.settle()?;
        let Some(file) = self.file.as_mut().filter(|_| self.position == self.data.len()) else { return Ok(false) };
        if let Some(peek) = file.peek.as_ref().filter(|_| count < LOOK_AHEAD) {
            match peek
                .call(&[&*LOOK_AHEAD.into_py()?])
                .catch(exc::NotImplementedError)?
                .map(|it| it.buffer()?.settled())
                .transpose()?
            {
                Some(shown) if shown.len() >= count => {
                    (self.data, self.position, self.is_peeked) = (shown, 0, true);
                    return Ok(true);
                }
                Some(_) => {}
                None => file.peek = None,
            }
        }
        (self.data, self.position) = (if count > FIRST_PIECE { file.read_much(count) } else { file.read(count) }?, 0);
        Ok(count <= self.data.len())
    }

    pub fn start_frame(&mut self) -> PyResult<()> {
        let length = self.size::<8>()?;
        if self.left_in_frame > 0 {
            return Err(malformed("beginning of a new frame before end of current frame"));
        }
        self.require(length).map(|()| self.left_in_frame = length)
    }

    #[inline]
    fn require(&mut self, count: usize) -> PyResult<()> {
        if self.has(count)? { Ok(()) } else { Err(truncated()) }
    }

    #[inline(always)]
    pub fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        if (1..count).contains(&self.left_in_frame) {
            return Err(malformed("pickle exhausted before end of frame"));
        }
        self.require(count)?;
        self.left_in_frame = self.left_in_frame.saturating_sub(count);
        self.position += count;
        Ok(&self.data[self.position - count..self.position])
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> PyResult<[u8; N]> {
        self.take(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    /// An unsigned number of `N` bytes.
    #[inline(always)]
    pub fn size<const N: usize>(&mut self) -> PyResult<usize> {
        let size = self.array::<N>()?.iter().rfold(0, |high, &byte| high << 8 | usize::from(byte));
        if size > isize::MAX as usize {
            return Err(raise!(
                OverflowError,
                "a length in the pickle exceeds system's maximum size of {} bytes",
                isize::MAX
            ));
        }
        Ok(size)
    }

    /// The bytes that follow their length.
    #[inline]
    pub fn counted<const N: usize>(&mut self) -> PyResult<&[u8]> {
        let length = self.size::<N>()?;
        self.take(length)
    }

    /// The same, where the length has a sign.
    pub fn signed_counted(&mut self, opcode: &str) -> PyResult<&[u8]> {
        let length = usize::try_from(i32::from_le_bytes(self.array()?));
        self.take(length.map_err(|_| unpickling_error(format_args!("{opcode} pickle has negative byte count")))?)
    }

    /// The next line, without its end.
    pub fn line(&mut self) -> PyResult<&[u8]> {
        let find = |this: &Self| memchr::memchr(b'\n', &this.data[this.position..]);
        if find(self).is_none() {
            self.settle()?;
            let file = self.file.as_ref().filter(|_| self.position == self.data.len()).ok_or_else(truncated)?;
            (self.data, self.position) = (file.read_line.call(&[])?.buffer()?.settled()?, 0);
        }
        let length = find(self).ok_or_else(truncated)?;
        self.take(length + 1).map(|line| &line[..length])
    }

    pub fn nonempty_line(&mut self) -> PyResult<&[u8]> {
        Some(self.line()?).filter(|line| !line.is_empty()).ok_or_else(truncated)
    }
}
