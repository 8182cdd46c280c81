//! The abstract streams, whose methods are written in terms of one another.

use super::bytes_io::BytesIo;
use super::string_io::StringIo;
use super::{DEFAULT_BUFFER_SIZE, Limit, call_uninterrupted, closed_file, new_bytearray, unsupported};
use crate::object::{Buffer, WritableBuffer, then_always};
use crate::prelude::*;
use crate::runtime::reporting::report_about;

#[layout]
pub struct Stream {
    base: Object,
    #[dict]
    pub(super) dict: Field<Dict>,
    #[weaklist]
    weaklist: WeakList,
}

impl Default for Stream {
    fn default() -> Self {
        Self { base: Object::blank(), dict: Field::empty(), weaklist: WeakList::empty() }
    }
}

pub(super) fn is_closed(stream: &Object) -> PyResult<bool> {
    stream.find_attr(name!("closed"))?.map_or(Ok(false), |closed| closed.is_true())
}

/// Checks that a stream answers `True` when asked whether it is `readable`, `writable` or `seekable`.
pub(super) fn require(stream: &Object, ability: &Str) -> PyResult<bool> {
    if stream.call_method(ability, &[])?.is(Bool::of(true)) {
        return Ok(true);
    }
    Err(unsupported(&format!("File or stream is not {ability}.")))
}

fn returned_bytes(result: Owned, method: &str) -> PyResult<Owned<Bytes>> {
    let wrong =
        |other: Owned| raise!(OSError, "{method}() should have returned a bytes object, not '{}'", other.type_name());
    result.downcast_into().map_err(wrong)
}

/// What every stream has.
#[class(name = "_io._IOBase", flags(BASE_TYPE))]
impl Stream {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::default().allocate_as(class)
    }

    #[slot]
    fn finalize(&self) {
        if self.is_exact::<BytesIo>() || self.is_exact::<StringIo>() {
            return;
        }
        // A stream that cannot say whether it is closed was never opened.
        match self.get_attr(name!("closed")).and_then(|closed| closed.is_true()) {
            Ok(false) => {}
            _ => return Raised.clear(),
        }
        self.set_attr(name!("_finalizing"), Bool::of(true)).unwrap_or_else(Raised::clear);
        if let Err(raised) = self.call_method(name!("close"), &[]) {
            report_about(raised, "Exception ignored while finalizing file", self);
        }
    }

    /// Describes the stream to pickle. The oldest protocols would try to make a copy by calling the native type on it.
    #[method]
    fn __reduce_ex__(&self, protocol: i32) -> PyResult<Owned> {
        Object::type_object().call_method(name!("__reduce_ex__"), &[self, &*protocol.max(2).into_py()?])
    }

    #[getter]
    fn __dict__(&self) -> PyResult<Option<Owned<Dict>>> {
        self.instance_dict()
    }

    /// Whether the stream has been closed.
    #[getter]
    fn closed(&self) -> PyResult<bool> {
        self.has_attr(name!("__IOBase_closed"))
    }

    /// Flushes and closes the stream, unless it is closed already.
    #[method]
    pub(super) fn close(&self) -> PyResult<()> {
        if self.closed()? {
            return Ok(());
        }
        let flushed = self.call_method(name!("flush"), &[]).map(drop);
        then_always(flushed, || self.set_attr(name!("__IOBase_closed"), Bool::of(true)))
    }

    /// Passes on whatever has been written and is being held back.
    #[method]
    fn flush(&self) -> PyResult<()> {
        if self.closed()? { Err(closed_file()) } else { Ok(()) }
    }

    /// Moves to `offset` from the start (0), the current position (1) or the end (2), and returns the new position.
    #[method]
    fn seek(&self, _offset: i32, #[default(0)] _whence: i32) -> PyResult<()> {
        Err(unsupported("seek"))
    }

    /// The current position.
    #[method]
    fn tell(&self) -> PyResult<Owned> {
        self.call_method(name!("seek"), &[Int::of_byte(0), Int::of_byte(1)])
    }

    /// Sets the size, by default to the current position, and returns it.
    #[method]
    fn truncate(&self, #[default(None)] _size: Option<&Object>) -> PyResult<()> {
        Err(unsupported("truncate"))
    }

    /// Whether the stream can do that.
    #[method]
    #[method(name = "readable")]
    #[method(name = "writable")]
    fn seekable(&self) -> bool {
        false
    }

    /// The descriptor underneath.
    #[method]
    fn fileno(&self) -> PyResult<()> {
        Err(unsupported("fileno"))
    }

    /// Whether the stream is a terminal.
    #[method]
    fn isatty(&self) -> PyResult<bool> {
        self._checkClosed().map(|()| false)
    }

    #[method]
    fn _checkClosed(&self) -> PyResult<()> {
        if is_closed(self)? { Err(closed_file()) } else { Ok(()) }
    }

    #[method]
    fn _checkSeekable(&self) -> PyResult<bool> {
        require(self, name!("seekable"))
    }

    #[method]
    fn _checkReadable(&self) -> PyResult<bool> {
        require(self, name!("readable"))
    }

    #[method]
    fn _checkWritable(&self) -> PyResult<bool> {
        require(self, name!("writable"))
    }

    #[method]
    fn __enter__(&self) -> PyResult<&Self> {
        self._checkClosed().map(|()| self)
    }

    #[method]
    fn __exit__(&self, #[rest] _exception: &[&Object]) -> PyResult<Owned> {
        self.call_method(name!("close"), &[])
    }

    #[slot(iter)]
    fn lines(&self) -> PyResult<&Self> {
        self.__enter__()
    }

    #[slot]
    pub(super) fn next(&self) -> PyResult<Option<Owned>> {
        let line = self.call_method(name!("readline"), &[])?;
        Ok((line.length()? > 0).then_some(line))
    }

    /// Reads up to the end of a line, or at most `size` bytes.
    #[method]
    fn readline(&self, #[default(Limit::NONE)] size: Limit) -> PyResult<HeapVec<u8>> {
        let (can_peek, mut line) = (self.has_attr(name!("peek"))?, HeapVec::new());
        while line.len() < size.most() && line.last() != Some(&b'\n') {
            poll()?;
            let mut count = 1;
            if can_peek {
                let ahead = returned_bytes(call_uninterrupted(self, name!("peek"), &[Int::of_byte(1)])?, "peek")?;
                let ahead = ahead.as_slice();
                count =
                    memchr::memchr(b'\n', ahead).map_or(ahead.len(), |at| at + 1).clamp(1, size.most() - line.len());
            }
            let piece = returned_bytes(call_uninterrupted(self, name!("read"), &[&*count.into_py()?])?, "read")?;
            if piece.as_slice().is_empty() {
                break;
            }
            line.extend_from_slice(piece.as_slice())?;
        }
        Ok(line)
    }

    /// Reads all the lines, or stops once they are longer than a positive `hint` together.
    #[method]
    fn readlines(&self, #[default(Limit::NONE)] hint: Limit) -> PyResult<HeapVec<Owned>> {
        if hint.0 <= 0 {
            return self.to_vec();
        }
        let (mut lines, mut total) = (HeapVec::new(), 0usize);
        for line in self.iterate()? {
            let line = line?;
            total = total.saturating_add(line.length()?);
            lines.push(line)?;
            if total > hint.most() {
                break;
            }
        }
        Ok(lines)
    }

    /// Writes each item, and adds no line endings.
    #[method]
    fn writelines(&self, lines: &Object) -> PyResult<()> {
        self._checkClosed()?;
        lines.iterate()?.try_for_each(|line| call_uninterrupted(self, name!("write"), &[&*line?]).map(drop))
    }
}

#[layout]
#[derive(Default)]
pub struct RawStream {
    base: Stream,
}

/// A stream of bytes in which each call is at most one call to the system.
#[class(name = "_io._RawIOBase", base = Stream, flags(BASE_TYPE))]
impl RawStream {
    /// Reads at most `size` bytes, or all of them. Returns None if none are available without waiting.
    #[method]
    fn read(&self, #[default(-1)] size: isize) -> PyResult<Owned> {
        let Ok(size) = usize::try_from(size) else { return self.call_method(name!("readall"), &[]) };
        let space = new_bytearray(size)?;
        let count = self.call_method(name!("readinto"), &[&space])?;
        if count.is_none() {
            return Ok(count);
        }
        let (count, data) = (count.to_isize_or(exc::ValueError)?, space.buffer()?);
        let filled = usize::try_from(count).ok().and_then(|count| data.get(..count));
        filled
            .ok_or_else(|| raise!(ValueError, "readinto returned {count} outside buffer size {}", data.len()))
            .into_py()
    }

    /// Reads to the end.
    #[method]
    fn readall(&self) -> PyResult<Owned> {
        read_pieces(self, &[&*DEFAULT_BUFFER_SIZE.into_py()?], HeapVec::new())
    }

    #[method]
    fn write(&self, #[rest] args: &[&Object]) -> PyResult<()> {
        self.readinto(args)
    }

    #[method]
    fn readinto(&self, #[rest] _args: &[&Object]) -> PyResult<()> {
        Err(raise!(NotImplementedError))
    }
}

/// Adds to `data` what `stream.read(*args)` gives until that is nothing.
pub(super) fn read_pieces(stream: &Object, args: &[&Object], mut data: HeapVec<u8>) -> PyResult<Owned> {
    loop {
        poll()?;
        let piece = call_uninterrupted(stream, name!("read"), args)?;
        match piece.downcast::<Bytes>().map(Bytes::as_slice) {
            None if !piece.is_none() => return Err(raise!(TypeError, "read() should return bytes")),
            None if data.is_empty() => return Ok(piece),
            None | Some([]) => return data.into_py(),
            Some(piece) => data.extend_from_slice(piece)?,
        }
    }
}

#[layout]
#[derive(Default)]
pub struct BufferedStream {
    base: Stream,
}

/// A stream of bytes whose reads and writes are as long as was asked.
#[class(name = "_io._BufferedIOBase", base = Stream, flags(BASE_TYPE))]
impl BufferedStream {
    /// Gives up the raw stream, and returns it.
    #[method]
    fn detach(&self) -> PyResult<()> {
        Err(unsupported("detach"))
    }

    /// Reads `size` bytes unless the stream ends first, or all of them.
    #[method]
    fn read(&self, #[default(-1)] _size: i32) -> PyResult<()> {
        Err(unsupported("read"))
    }

    /// Reads at most `size` bytes, with at most one read of the raw stream.
    #[method]
    fn read1(&self, #[default(-1)] _size: i32) -> PyResult<()> {
        Err(unsupported("read1"))
    }

    /// Writes bytes, and returns how many.
    #[method]
    fn write(&self, _b: Buffer) -> PyResult<()> {
        Err(unsupported("write"))
    }

    /// Like `read`, but fills a buffer and returns the count.
    #[method]
    fn readinto(&self, buffer: WritableBuffer) -> PyResult<usize> {
        self.read_into_with(name!("read"), buffer)
    }

    /// Like `read1`, but fills a buffer and returns the count.
    #[method]
    fn readinto1(&self, buffer: WritableBuffer) -> PyResult<usize> {
        self.read_into_with(name!("read1"), buffer)
    }

    fn read_into_with(&self, method: &Str, mut buffer: WritableBuffer) -> PyResult<usize> {
        let room = buffer.len();
        let data = self.call_method(method, &[&*room.into_py()?])?;
        let data = data.downcast::<Bytes>().ok_or_else(|| raise!(TypeError, "read() should return bytes"))?.as_slice();
        let too_much =
            || raise!(ValueError, "read() returned too much data: {room} bytes requested, {} returned", data.len());
        buffer.get_mut(..data.len()).ok_or_else(too_much)?.copy_from_slice(data);
        Ok(data.len())
    }
}

#[layout]
#[derive(Default)]
pub struct TextStream {
    base: Stream,
}

/// A stream of characters.
#[class(name = "_io._TextIOBase", base = Stream, flags(BASE_TYPE))]
impl TextStream {
    /// Gives up the stream of bytes, and returns it.
    #[method]
    fn detach(&self) -> PyResult<()> {
        Err(unsupported("detach"))
    }

    /// Reads at most `size` characters, or all of them.
    #[method]
    fn read(&self, #[default(-1)] _size: i32) -> PyResult<()> {
        Err(unsupported("read"))
    }

    /// Reads up to the end of a line, or at most `size` characters.
    #[method]
    fn readline(&self, #[default(-1)] _size: i32) -> PyResult<()> {
        Err(unsupported("readline"))
    }

    /// Writes a string, and returns its length.
    #[method]
    fn write(&self, _s: &Str) -> PyResult<()> {
        Err(unsupported("write"))
    }

    /// None, unless a subclass knows better.
    #[getter]
    #[getter(name = "errors")]
    #[getter(name = "newlines")]
    fn encoding(&self) {}
}
