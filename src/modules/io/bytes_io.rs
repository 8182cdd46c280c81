//! `BytesIO`: a stream of bytes in memory.

use std::cell::{Cell, RefCell};

use super::base::BufferedStream;
use super::memory::{overwrite, restore_state, unpack_state};
use super::{Limit, closed_file, view_of};
use crate::object::{Buffer, RawBuffer, WritableBuffer};
use crate::prelude::*;

#[layout]
#[derive(Default)]
pub struct BytesIo {
    base: BufferedStream,
    /// The contents, for as long as they are still those of a `bytes` object.
    shared: Field<Bytes>,
    own: RefCell<HeapVec<u8>>,
    position: Cell<usize>,
    /// How many views of the contents there are, which keep them from moving.
    exports: Cell<usize>,
    is_closed: Cell<bool>,
}

impl BytesIo {
    #[inline]
    fn check_open(&self) -> PyResult<()> {
        if self.is_closed.get() { Err(closed_file()) } else { Ok(()) }
    }

    #[inline]
    fn check_movable(&self) -> PyResult<()> {
        if self.exports.get() > 0 {
            Err(raise!(BufferError, "Existing exports of data: object cannot be re-sized"))
        } else {
            Ok(())
        }
    }

    #[inline]
    fn with_contents<T>(&self, look: impl FnOnce(&[u8]) -> T) -> PyResult<T> {
        self.check_open()?;
        Ok(match self.shared.get() {
            Some(shared) => look(shared.as_slice()),
            None => look(&self.own.borrow()),
        })
    }

    /// Moves past as many of the bytes ahead as `count` says, and hands them to `deliver`.
    #[inline]
    fn consume<T>(&self, count: impl FnOnce(&[u8]) -> usize, deliver: impl FnOnce(&[u8]) -> T) -> PyResult<T> {
        self.with_contents(|contents| {
            let ahead = contents.get(self.position.get()..).unwrap_or_default();
            let taken = &ahead[..count(ahead).min(ahead.len())];
            self.position.update(|position| position + taken.len());
            deliver(taken)
        })
    }

    #[inline]
    fn unshare(&self) -> PyResult<()> {
        if let Some(shared) = self.shared.get() {
            self.own.replace(HeapVec::from_slice(shared.as_slice())?);
            self.shared.set(None);
        }
        Ok(())
    }

    fn empty(&self) -> PyResult<()> {
        self.check_movable()?;
        self.position.set(0);
        drop((self.own.take(), self.shared.take()));
        Ok(())
    }
}

/// A stream of bytes in memory.
#[class(name = "_io.BytesIO", base = BufferedStream, flags(BASE_TYPE))]
impl BytesIo {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::default().allocate_as(class)
    }

    #[slot]
    fn init(
        &self,
        #[named]
        #[default(None)]
        initial_bytes: Option<&Object>,
    ) -> PyResult<()> {
        self.empty()?;
        match initial_bytes {
            Some(bytes) if bytes.is_exact::<Bytes>() => self.shared.set(bytes.exact::<Bytes>().map(Bytes::retain)),
            Some(other) => self.write(other.buffer()?).map(|_| self.position.set(0))?,
            None => {}
        }
        Ok(())
    }

    /// All the contents.
    #[method]
    fn getvalue(&self) -> PyResult<Owned<Bytes>> {
        self.shared.get().map_or_else(|| self.with_contents(Bytes::new)?, Ok)
    }

    /// A writable view of the contents, during whose life they cannot change size.
    #[method]
    fn getbuffer(&self) -> PyResult<Owned> {
        self.check_open()?;
        view_of(&*Exporter { base: Object::blank(), source: self.retain() }.allocate()?)
    }

    /// Reads at most `size` bytes, or all that are left.
    #[method]
    #[method(name = "read1")]
    fn read(&self, #[default(Limit::NONE)] size: Limit) -> PyResult<Owned<Bytes>> {
        let whole = |taken: &[u8]| self.shared.get().filter(|shared| shared.as_slice().len() == taken.len());
        self.consume(|_| size.most(), |taken| whole(taken).map_or_else(|| Bytes::new(taken), Ok))?
    }

    /// Reads into a buffer, and returns the count.
    #[method]
    fn readinto(&self, mut buffer: WritableBuffer) -> PyResult<usize> {
        let room = buffer.len();
        if self.exports.get() > 0 {
            // The buffer may be a view of these very bytes.
            let data = self.consume(|_| room, HeapVec::from_slice)??;
            buffer[..data.len()].copy_from_slice(&data);
            return Ok(data.len());
        }
        self.consume(
            |_| room,
            |taken| {
                buffer[..taken.len()].copy_from_slice(taken);
                taken.len()
            },
        )
    }

    /// Reads up to the end of a line, or at most `size` bytes.
    #[method]
    fn readline(&self, #[default(Limit::NONE)] size: Limit) -> PyResult<Owned<Bytes>> {
        let most = size.most();
        self.consume(
            |ahead| memchr::memchr(b'\n', &ahead[..most.min(ahead.len())]).map_or(most, |end| end + 1),
            Bytes::new,
        )?
    }

    /// Reads all the lines, or stops once they are as long as a positive `size` together.
    #[method]
    fn readlines(&self, #[default(Limit::NONE)] size: Limit) -> PyResult<HeapVec<Owned>> {
        let (mut lines, start) = (HeapVec::new(), self.position.get());
        while (size.0 <= 0 || self.position.get().saturating_sub(start) < size.most())
            && let Some(line) = self.next()?
        {
            poll()?;
            lines.push(line.into_object())?;
        }
        Ok(lines)
    }

    /// Unlike other streams, it gives itself even when it is closed.
    #[slot]
    fn iter(&self) -> &Self {
        self
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Bytes>>> {
        Ok(Some(self.readline(Limit::NONE)?).filter(|line| !line.as_slice().is_empty()))
    }

    /// Writes bytes, and returns how many.
    #[method]
    fn write(&self, b: Buffer) -> PyResult<usize> {
        self.check_open()?;
        self.check_movable()?;
        if !b.is_empty() {
            self.unshare()?;
            overwrite(&mut self.own.borrow_mut(), self.position.get(), &b)?;
            self.position.update(|position| position + b.len());
        }
        Ok(b.len())
    }

    /// Writes each item, and adds no line endings.
    #[method]
    fn writelines(&self, lines: &Object) -> PyResult<()> {
        self.check_open()?;
        lines.iterate()?.try_for_each(|line| self.write(line?.buffer()?).map(drop))
    }

    /// Moves to `pos` from the start (0), the current position (1) or the end (2), and returns the new position.
    #[method]
    fn seek(&self, pos: isize, #[default(0)] whence: i32) -> PyResult<usize> {
        let length = self.with_contents(<[u8]>::len)?;
        let origin = match whence {
            0 if pos < 0 => return Err(raise!(ValueError, "negative seek value {pos}")),
            0 => 0,
            1 => self.position.get(),
            2 => length,
            _ => return Err(raise!(ValueError, "invalid whence ({whence}, should be 0, 1 or 2)")),
        };
        let position =
            pos.checked_add_unsigned(origin).ok_or_else(|| raise!(OverflowError, "new position too large"))?;
        self.position.set(position.max(0) as usize);
        self.tell()
    }

    /// The current position.
    #[method]
    fn tell(&self) -> PyResult<usize> {
        self.check_open().map(|()| self.position.get())
    }

    /// Drops the contents past `size`, which by default is the current position, and returns it.
    #[method]
    fn truncate(&self, #[default(None)] size: Option<Limit>) -> PyResult<usize> {
        let size = size.map_or(self.tell()? as isize, |size| size.0);
        self.check_movable()?;
        let size = usize::try_from(size).map_err(|_| raise!(ValueError, "negative size value {size}"))?;
        self.unshare()?;
        self.own.borrow_mut().truncate(size);
        Ok(size)
    }

    /// True, unless the stream is closed.
    #[method]
    #[method(name = "writable")]
    #[method(name = "seekable")]
    fn readable(&self) -> PyResult<bool> {
        self.check_open().map(|()| true)
    }

    /// Does nothing.
    #[method]
    fn flush(&self) -> PyResult<()> {
        self.check_open()
    }

    /// Drops the contents.
    #[method]
    fn close(&self) -> PyResult<()> {
        self.empty().map(|()| self.is_closed.set(true))
    }

    /// Whether the stream has been closed.
    #[getter]
    fn closed(&self) -> bool {
        self.is_closed.get()
    }

    #[method]
    fn __sizeof__(&self) -> usize {
        let shared = self.shared.get().filter(|shared| shared.reference_count() == 2);
        self.class().basic_size.get()
            + self.own.borrow().capacity()
            + shared.map_or(0, |shared| shared.as_slice().len())
    }

    #[method]
    fn __getstate__(&self) -> PyResult<Owned> {
        (self.getvalue()?, self.position.get(), self.dict.get().map(|dict| dict.duplicate())).into_py()
    }

    #[method]
    fn __setstate__(&self, state: &Object) -> PyResult<()> {
        let [contents, position, attributes] = unpack_state(self, state)?;
        self.empty()?;
        self.write(contents.buffer()?)?;
        restore_state(self, [position, attributes], ["second", "third"]).map(|position| self.position.set(position))
    }
}

/// What a view from `getbuffer` is a view of.
#[layout]
struct Exporter {
    base: Object,
    source: Owned<BytesIo>,
}

#[class(name = "_io._BytesIOBuffer", flags(DISALLOW_INSTANTIATION))]
impl Exporter {
    #[slot]
    #[expect(unsafe_code)]
    fn get_buffer(&self, view: &mut RawBuffer, request: i32) -> PyResult<()> {
        self.source.unshare()?;
        let contents = std::ptr::from_mut(&mut self.source.own.borrow_mut()[..]);
        // SAFETY: the stream is neither closed nor resized while it counts an export.
        unsafe { view.export_bytes(self, contents, false, request) }?;
        self.source.exports.update(|count| count + 1);
        Ok(())
    }

    #[slot]
    fn release_buffer(&self, _view: &mut RawBuffer) {
        self.source.exports.update(|count| count - 1);
    }
}
