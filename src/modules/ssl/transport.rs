//! Where a connection's encrypted bytes come from and go to: a socket, or two `MemoryBIO` objects.
//!
//! Nothing here waits. The library gives up instead, and the connection waits outside it, where it can be woken and
//! where another thread may use the same connection in the other direction.

use std::cell::{Cell, RefCell};

use super::error::{self, Kind};
use crate::modules::socket::Socket;
use crate::os::address::Address;
use crate::os::socket::{self, MSG_DONTWAIT};
use crate::os::{self, Errno};
use crate::prelude::*;
use crate::types::bytes::BytesLike;
use crate::types::weakref::Reference;

/// How many bytes one call of the library may move before it has to come up for a poll.
const ALLOWANCE: usize = 1 << 18;

/// The outcome of a read or a write.
pub enum Moved {
    /// For a read, none means the end.
    Bytes(usize),
    Later,
    Failed,
}

#[derive(Traverse, Default)]
pub struct Transport {
    /// Weak, since the socket owns the connection.
    socket: Option<Owned<Reference>>,
    memory: Option<(Owned<MemoryBio>, Owned<MemoryBio>)>,
    fd: Cell<i32>,
    allowance: Cell<usize>,
    has_ended: Cell<bool>,
    pub failure: Cell<Option<Errno>>,
}

impl Transport {
    pub fn over_socket(socket: &Socket) -> PyResult<Self> {
        Ok(Self { socket: Some(Reference::new(socket, None)?), ..Self::default() })
    }

    pub fn in_memory(incoming: &MemoryBio, outgoing: &MemoryBio) -> Self {
        Self { memory: Some((incoming.retain(), outgoing.retain())), ..Self::default() }
    }

    /// The socket, unless the transport is in memory.
    pub fn socket(&self) -> PyResult<Option<Owned<Socket>>> {
        let gone = || error::plain(Kind::NoSocket, "Underlying socket connection gone");
        self.socket
            .as_ref()
            .map(|socket| socket.target().and_then(|it| it.downcast_into().ok()).ok_or_else(gone))
            .transpose()
    }

    /// Gets ready for one call of the library. `fd` is the socket's descriptor as it is now.
    pub fn begin(&self, fd: i32) {
        self.fd.set(fd);
        self.allowance.set(ALLOWANCE);
        self.failure.set(None);
    }

    /// Whether the library was made to give up, and could go on at once.
    pub fn is_exhausted(&self) -> bool {
        self.allowance.get() == 0
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.get()
    }

    fn attempt(&self, call: impl FnOnce() -> os::Result<usize>) -> Moved {
        match if self.is_exhausted() { Err(Errno::AGAIN) } else { call() } {
            Ok(count) => {
                self.allowance.update(|left| left.saturating_sub(count));
                Moved::Bytes(count)
            }
            Err(Errno::AGAIN | Errno::INTERRUPTED) => Moved::Later,
            Err(error) => {
                self.failure.set(Some(error));
                Moved::Failed
            }
        }
    }

    pub fn receive(&self, room: &mut [u8]) -> Moved {
        let moved = self.attempt(|| match &self.memory {
            Some((incoming, _)) if incoming.pending() == 0 && !incoming.eof() => Err(Errno::AGAIN),
            Some((incoming, _)) => Ok(incoming.take(room)),
            None => socket::receive(self.fd.get(), room, MSG_DONTWAIT).map(|(count, _)| count),
        });
        self.has_ended.set(matches!(moved, Moved::Bytes(0)));
        moved
    }

    pub fn send(&self, data: &[u8]) -> Moved {
        self.attempt(|| match &self.memory {
            Some((_, outgoing)) => outgoing.put(data).map(|()| data.len()).map_err(|raised| {
                raised.clear();
                Errno::NO_MEMORY
            }),
            None => socket::send(self.fd.get(), data, MSG_DONTWAIT, &Address::Missing),
        })
    }
}

#[layout]
pub struct MemoryBio {
    base: Object,
    bytes: RefCell<HeapVec<u8>>,
    /// How many of the bytes have been read.
    start: Cell<usize>,
    is_closed: Cell<bool>,
}

/// A queue of bytes between TLS and a transport of the caller's own.
#[class(name = "_ssl.MemoryBIO")]
impl MemoryBio {
    #[slot]
    fn new(class: &Type) -> PyResult<Owned<Self>> {
        let (bytes, start, is_closed) = Default::default();
        Self { base: Object::blank(), bytes, start, is_closed }.allocate_as(class)
    }

    fn take(&self, room: &mut [u8]) -> usize {
        let (count, start) = (room.len().min(self.pending()), self.start.get());
        room[..count].copy_from_slice(&self.bytes.borrow()[start..start + count]);
        self.start.set(start + count);
        if self.pending() == 0 {
            self.bytes.take();
            self.start.set(0);
        }
        count
    }

    fn put(&self, data: &[u8]) -> PyResult<()> {
        // What has been read is dropped only when it is the larger part, so that little is copied.
        let (left, mut bytes) = (self.pending(), self.bytes.borrow_mut());
        if self.start.get() > left {
            bytes.copy_within(self.start.take().., 0);
            bytes.truncate(left);
        }
        bytes.extend_from_slice(data)
    }

    /// Takes out at most `size` bytes, or all if that is negative.
    #[method]
    fn read(&self, #[default(-1)] size: isize) -> PyResult<Owned<Bytes>> {
        Bytes::build_up_to((size as usize).min(self.pending()), |room| Ok(self.take(room)))
    }

    /// Puts bytes in, and returns how many.
    #[method]
    fn write(&self, b: BytesLike<'_>) -> PyResult<usize> {
        if self.is_closed.get() {
            return Err(error::bare("cannot write() after write_eof()"));
        }
        self.put(&b).map(|()| b.len())
    }

    /// Says that no more will be put in.
    #[method]
    fn write_eof(&self) {
        self.is_closed.set(true);
    }

    /// How many bytes are waiting.
    #[getter]
    fn pending(&self) -> usize {
        self.bytes.borrow().len() - self.start.get()
    }

    /// Whether all has been read that ever will be put in.
    #[getter]
    fn eof(&self) -> bool {
        self.is_closed.get() && self.pending() == 0
    }
}
