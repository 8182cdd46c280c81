//! The buffering that readers, writers and random-access streams share.
//!
//! Bytes are either read ahead or held back, never both: a write first gives back what was read ahead, and a read
//! first passes on what was held back. One thread at a time has the stream, so a buffer can be taken out of its cell
//! for as long as the raw stream works on it.

use std::cell::{Cell, RefCell};

use super::base::{BufferedStream, read_pieces};
use super::buffered_types::{Random, Reader, Writer};
use super::file::File;
use super::{call_uninterrupted, new_bytearray, uninitialized, view_of};
use crate::os::Errno;
use crate::os::clock::{Deadline, SECOND};
use crate::os::descriptor::{SEEK_CUR, SEEK_SET};
use crate::prelude::*;
use crate::runtime::is_finalizing;
use crate::runtime::threads::RecursiveLock;

#[derive(Default, Traverse)]
struct ReadAhead {
    data: HeapVec<u8>,
    start: usize,
    end: usize,
}

impl ReadAhead {
    fn unread(&self) -> &[u8] {
        &self.data[self.start..self.end]
    }

    fn take(&mut self, most: usize) -> &[u8] {
        let start = self.start;
        self.start += most.min(self.end - start);
        &self.data[start..self.start]
    }
}

#[layout]
#[derive(Default)]
pub struct Buffered {
    base: BufferedStream,
    pub(super) raw: Field,
    pub(super) is_detached: Cell<bool>,
    pub(super) finalizing: Cell<bool>,
    /// Zero once the stream is closed.
    pub(super) size: Cell<usize>,
    ahead: RefCell<ReadAhead>,
    held: RefCell<HeapVec<u8>>,
    /// The raw stream's position, if it is known.
    position: Cell<Option<i64>>,
    /// The `bytearray` that a raw stream written in Python reads into.
    landing: Field,
    lock: RecursiveLock,
}

/// A thread's turn at the stream.
pub(super) struct Turn<'a>(&'a Buffered);

impl Drop for Turn<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.lock.release();
    }
}

fn would_block(written: usize) -> Raised {
    let details = (Errno::AGAIN.0, "write could not complete without blocking", written).into_py();
    let raise = |details: Owned| details.to_tuple().map(|details| exc::BlockingIOError.raise(details.as_slice()));
    details.and_then(raise).unwrap_or(Raised)
}

impl Buffered {
    /// The object as one of the three types themselves, whose methods cannot have been overridden by a subclass.
    #[inline]
    pub(super) fn exactly(object: &Object) -> Option<&Buffered> {
        let reader = object.exact::<Reader>().map(|it| &**it);
        reader.or_else(|| object.exact::<Writer>().map(|it| &**it)).or_else(|| object.exact::<Random>().map(|it| &**it))
    }

    /// The object as an instance of one of the three types, or of a subclass.
    pub(super) fn of(object: &Object) -> Option<&Buffered> {
        let reader = object.downcast::<Reader>().map(|it| &**it);
        let writer = || object.downcast::<Writer>().map(|it| &**it);
        reader.or_else(writer).or_else(|| object.downcast::<Random>().map(|it| &**it))
    }

    pub(super) fn attach(&self, raw: &Object, size: isize, abilities: &[&Str]) -> PyResult<()> {
        let _turn = self.turn()?;
        self.is_detached.set(false);
        self.raw.set(None);
        abilities.iter().try_for_each(|ability| super::base::require(raw, ability).map(drop))?;
        if size <= 0 {
            return Err(raise!(ValueError, "buffer size must be strictly positive"));
        }
        // The buffers are made on first use, but a size that can never be had is refused now.
        if size > 1 << 30 {
            HeapVec::<u8>::with_capacity(size as usize)?;
        }
        self.release_buffers();
        self.size.set(size as usize);
        self.raw.set(raw.retain());
        Ok(())
    }

    pub(super) fn release_buffers(&self) {
        self.size.set(0);
        self.position.set(None);
        drop((self.ahead.take(), self.held.take(), self.landing.take()));
    }

    #[inline]
    pub(super) fn raw_stream(&self) -> PyResult<Owned> {
        self.raw.get().ok_or_else(|| match self.is_detached.get() {
            true => raise!(ValueError, "raw stream has been detached"),
            false => uninitialized(),
        })
    }

    #[inline]
    pub(super) fn is_closed(&self) -> PyResult<bool> {
        let raw = self.raw_stream()?;
        raw.exact::<File>().map_or_else(|| raw.get_attr(name!("closed"))?.is_true(), |file| Ok(file.closed()))
    }

    #[inline]
    pub(super) fn turn(&self) -> PyResult<Turn<'_>> {
        if self.lock.is_locked() {
            self.wait_for_turn()?;
        } else {
            self.lock.acquire(Deadline::PAST)?;
        }
        Ok(Turn(self))
    }

    #[cold]
    fn wait_for_turn(&self) -> PyResult<()> {
        if self.lock.is_owned() {
            return Err(raise!(RuntimeError, "reentrant call inside {}", self.repr()?));
        }
        if self.lock.acquire(Deadline::after(is_finalizing().then_some(SECOND)))? {
            return Ok(());
        }
        let shown = self.ascii()?;
        Err(raise!(
            RuntimeError,
            "could not acquire lock for {shown} at interpreter shutdown, possibly due to daemon threads"
        ))
    }

    /// A turn at a stream that is open, or that still has something to read. `action` is for the error.
    #[inline]
    pub(super) fn begin(&self, action: &str) -> PyResult<Turn<'_>> {
        let turn = self.turn()?;
        if (self.unread_count() == 0 && self.is_closed()?) || self.size.get() == 0 {
            self.raw_stream()?;
            return Err(raise!(ValueError, "{action} closed file"));
        }
        Ok(turn)
    }

    #[inline]
    fn unread_count(&self) -> usize {
        self.ahead.borrow().unread().len()
    }

    fn note_position(&self, position: PyResult<Owned>) -> PyResult<i64> {
        self.position.set(None);
        let position = position?.to_isize_or(exc::ValueError)? as i64;
        if position < 0 {
            return Err(raise!(OSError, "Raw stream returned invalid position {position}"));
        }
        self.position.set(Some(position));
        Ok(position)
    }

    fn moved(&self, count: Option<usize>) -> Option<usize> {
        self.position.update(|position| position?.checked_add(count.unwrap_or(0) as i64));
        count
    }

    pub(super) fn current_position(&self) -> PyResult<i64> {
        let raw = self.note_position(self.raw_stream()?.call_method(name!("tell"), &[]))?;
        Ok(raw.saturating_add(self.held.borrow().len() as i64 - self.unread_count() as i64).max(0))
    }
}

/// Checks the count that a raw stream's method has returned.
fn valid_count(result: &Object, room: usize, method: &str) -> PyResult<Option<usize>> {
    let Some(count) = result.unless_none() else { return Ok(None) };
    let count = count.to_isize_or(exc::ValueError).map_err(|raised| {
        let cause = raised.take();
        raise!(OSError, "raw {method}() failed").caused_by(cause)
    })?;
    let invalid =
        || raise!(OSError, "raw {method}() returned invalid length {count} (should have been between 0 and {room})");
    usize::try_from(count).ok().filter(|&count| count <= room).map(Some).ok_or_else(invalid)
}

/// Reading. A count of `None` means that the raw stream would have had to wait.
impl Turn<'_> {
    fn read_raw(&self, buffer: &mut [u8]) -> PyResult<Option<usize>> {
        let raw = self.0.raw_stream()?;
        if let Some(file) = raw.exact::<File>() {
            return Ok(self.0.moved(file.read_into(buffer)?));
        }
        let kept = self.0.landing.take().filter(|landing| landing.length() == Ok(buffer.len()));
        let landing = kept.map_or_else(|| new_bytearray(buffer.len()), Ok)?;
        let data = landing.buffer()?;
        let result = call_uninterrupted(&raw, name!("readinto"), &[&*view_of(&landing)?])?;
        let count = valid_count(&result, buffer.len(), "readinto")?;
        buffer[..count.unwrap_or(0)].copy_from_slice(&data[..count.unwrap_or(0)]);
        self.0.landing.set((buffer.len() <= self.0.size.get()).then_some(landing));
        Ok(self.0.moved(count))
    }

    /// Reads ahead, when all that was read before is used up.
    fn refill(&self) -> PyResult<Option<usize>> {
        self.pass_on()?;
        let mut data = self.0.ahead.take().data;
        if data.is_empty() {
            data = HeapVec::filled(self.0.size.get(), 0)?;
        }
        let count = self.read_raw(&mut data)?;
        self.0.ahead.replace(ReadAhead { data, start: 0, end: count.unwrap_or(0) });
        Ok(count)
    }

    fn copy_unread(&self, buffer: &mut [u8]) -> usize {
        let mut ahead = self.0.ahead.borrow_mut();
        let data = ahead.take(buffer.len());
        buffer[..data.len()].copy_from_slice(data);
        data.len()
    }

    fn forget_unread(&self) {
        let mut ahead = self.0.ahead.borrow_mut();
        (ahead.start, ahead.end) = (0, 0);
    }

    /// Fills `buffer` as far as the data goes, or with `once`, as far as one read of the raw stream does.
    pub(super) fn read_into(&self, buffer: &mut [u8], once: bool) -> PyResult<Option<usize>> {
        let (mut filled, size) = (self.copy_unread(buffer), self.0.size.get());
        while filled < buffer.len() {
            let rest = &mut buffer[filled..];
            let count = if rest.len() >= size {
                self.pass_on()?;
                self.forget_unread();
                let length = if once { rest.len() } else { rest.len() - rest.len() % size };
                self.read_raw(&mut rest[..length])?
            } else if once && filled > 0 {
                break;
            } else {
                self.refill()?.map(|_| self.copy_unread(rest))
            };
            filled += count.unwrap_or(0);
            match count {
                None if filled == 0 => return Ok(None),
                Some(1..) if !once => poll()?,
                _ => break,
            }
        }
        Ok(Some(filled))
    }

    pub(super) fn read(&self, size: usize) -> PyResult<Option<Owned<Bytes>>> {
        if size <= self.0.unread_count() {
            return Bytes::new(self.0.ahead.borrow_mut().take(size)).map(Some);
        }
        let mut count = None;
        let data = Bytes::build_up_to(size, |buffer| {
            count = self.read_into(buffer, false)?;
            Ok(count.unwrap_or(0))
        })?;
        Ok(count.map(|_| data))
    }

    pub(super) fn read_once(&self, size: usize) -> PyResult<Owned<Bytes>> {
        if size == 0 || self.0.unread_count() > 0 {
            return Bytes::new(self.0.ahead.borrow_mut().take(size));
        }
        self.pass_on()?;
        self.forget_unread();
        Bytes::build_up_to(size, |buffer| Ok(self.read_raw(buffer)?.unwrap_or(0)))
    }

    pub(super) fn read_all(&self) -> PyResult<Owned> {
        self.pass_on()?;
        let (mut data, raw) = (HeapVec::from_slice(self.0.ahead.borrow().unread())?, self.0.raw_stream()?);
        self.forget_unread();
        self.0.position.set(None);
        let Some(readall) = raw.find_attr(name!("readall"))? else { return read_pieces(&raw, &[], data) };
        let rest = readall.call(&[])?;
        match rest.downcast::<Bytes>() {
            None if !rest.is_none() => Err(raise!(TypeError, "readall() should return bytes")),
            _ if data.is_empty() => Ok(rest),
            more => data.extend_from_slice(more.map_or(&[], Bytes::as_slice)).and_then(|()| data.into_py()),
        }
    }

    pub(super) fn peek(&self) -> PyResult<Owned<Bytes>> {
        if self.0.unread_count() == 0 {
            self.refill()?;
        }
        Bytes::new(self.0.ahead.borrow().unread())
    }

    #[inline]
    pub(super) fn read_line(&self, most: usize) -> PyResult<Owned<Bytes>> {
        let mut line = HeapVec::new();
        loop {
            let (mut ahead, room) = (self.0.ahead.borrow_mut(), most - line.len());
            let end = memchr::memchr(b'\n', &ahead.unread()[..room.min(ahead.unread().len())]);
            let piece = ahead.take(end.map_or(room, |end| end + 1));
            let is_complete = end.is_some() || piece.len() == room;
            if is_complete && line.is_empty() {
                return Bytes::new(piece);
            }
            line.extend_from_slice(piece)?;
            drop(ahead);
            poll()?;
            if is_complete || self.refill()?.unwrap_or(0) == 0 {
                return Bytes::new(&line);
            }
        }
    }
}

/// Writing and seeking.
impl Turn<'_> {
    fn write_raw(&self, data: &[u8]) -> PyResult<Option<usize>> {
        let raw = self.0.raw_stream()?;
        // A file that appends writes at its end, wherever its position was.
        self.0.position.set(None);
        if let Some(file) = raw.exact::<File>() {
            return file.write_bytes(data);
        }
        let result = call_uninterrupted(&raw, name!("write"), &[&*view_of(&*Bytes::new(data)?)?])?;
        valid_count(&result, data.len(), "write")
    }

    /// Writes from the front of `data` until at most `keep` bytes are left, and tells whether that took no waiting.
    fn write_down_to(&self, data: &mut &[u8], keep: usize) -> PyResult<bool> {
        while data.len() > keep {
            let Some(count) = self.write_raw(data)? else { return Ok(false) };
            *data = &data[count..];
            // A signal may have cut the write short, and its handler must not wait for the next one to end.
            poll()?;
        }
        Ok(true)
    }

    fn try_to_pass_on(&self) -> PyResult<bool> {
        let mut held = self.0.held.take();
        let mut rest = &held[..];
        let outcome = self.write_down_to(&mut rest, 0);
        let (left, length) = (rest.len(), held.len());
        held.copy_within(length - left.., 0);
        held.truncate(left);
        self.0.held.replace(held);
        outcome
    }

    #[inline]
    fn pass_on(&self) -> PyResult<()> {
        if self.0.held.borrow().is_empty() || self.try_to_pass_on()? { Ok(()) } else { Err(would_block(0)) }
    }

    #[inline]
    fn give_back_unread(&self) -> PyResult<()> {
        match self.0.unread_count() {
            0 => Ok(()),
            count => self.seek_raw(-(count as i64), SEEK_CUR).map(drop),
        }
        .map(|()| self.forget_unread())
    }

    /// Brings the raw stream to where this one seems to be.
    pub(super) fn flush(&self) -> PyResult<()> {
        self.pass_on()?;
        self.give_back_unread()
    }

    #[inline]
    pub(super) fn write(&self, data: &[u8]) -> PyResult<usize> {
        self.give_back_unread()?;
        let (size, mut rest) = (self.0.size.get(), data);
        let fits = data.len() < size && self.0.held.borrow().len() + data.len() <= size;
        if !fits && self.try_to_pass_on()? {
            self.write_down_to(&mut rest, size - 1)?;
        }
        let mut held = self.0.held.borrow_mut();
        let count = rest.len().min(size - held.len());
        held.extend_from_slice(&rest[..count])?;
        drop(held);
        if count == rest.len() { Ok(data.len()) } else { Err(would_block(data.len() - rest.len() + count)) }
    }

    fn seek_raw(&self, offset: i64, whence: i32) -> PyResult<i64> {
        let result = self.0.raw_stream()?.call_method(name!("seek"), &[&*offset.into_py()?, &*whence.into_py()?]);
        self.0.note_position(result)
    }

    pub(super) fn seek(&self, offset: i64, whence: i32) -> PyResult<i64> {
        let unread = self.0.unread_count() as i64;
        if unread > 0 && matches!(whence, SEEK_SET | SEEK_CUR) {
            let current =
                self.0.position.get().map_or_else(|| self.0.current_position(), |raw| Ok((raw - unread).max(0)))?;
            let distance = if whence == SEEK_SET { offset.saturating_sub(current) } else { offset };
            let mut ahead = self.0.ahead.borrow_mut();
            if let Some(start) = ahead.start.checked_add_signed(distance as isize).filter(|&start| start <= ahead.end) {
                ahead.start = start;
                return Ok(current.saturating_add(distance).max(0));
            }
        }
        self.pass_on()?;
        let position =
            self.seek_raw(if whence == SEEK_CUR { offset.saturating_sub(unread) } else { offset }, whence)?;
        self.forget_unread();
        Ok(position)
    }
}
