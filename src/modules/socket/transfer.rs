//! Sending and receiving.

use std::io::{IoSlice, IoSliceMut};

use super::endpoint::Socket;

use crate::object::{Buffer, WritableBuffer};
use crate::os;
use crate::os::address::Address;
use crate::os::clock::Deadline;
use crate::os::socket::{self, AF_ALG, ALG_SET_AEAD_ASSOCLEN, ALG_SET_IV, ALG_SET_OP, Received};
use crate::os::socket::{MSG_CTRUNC, MSG_PEEK, MSG_TRUNC, MSG_WAITALL, SCM_RIGHTS, SOL_ALG, SOL_SOCKET};
use crate::prelude::*;
use crate::runtime::audit;
use crate::runtime::blocking::Direction;

fn size(count: isize, method: &str) -> PyResult<usize> {
    count.try_into().map_err(|_| raise!(ValueError, "negative buffersize in {method}"))
}

/// The items of an argument, each converted.
fn each<T>(items: &Object, what: &str, convert: impl Fn(&Object) -> PyResult<T>) -> PyResult<HeapVec<T>> {
    if !items.is_iterable() {
        return Err(raise!(TypeError, "{what} must be an iterable"));
    }
    HeapVec::try_collect(items.to_vec()?.iter().map(|item| convert(item)))
}

/// An item of ancillary data to send: its level, its type and its contents.
type Control = (i32, i32, Buffer);

fn control(item: &Object) -> PyResult<Control> {
    let parts = if item.is_sequence() { item.to_vec()? } else { HeapVec::new() };
    let [level, kind, data] = &parts[..] else {
        return Err(raise!(TypeError, "[sendmsg ancillary data items]() argument must be 3-item sequence"));
    };
    Ok((level.extract()?, kind.extract()?, data.buffer()?))
}

/// Items of ancillary data as the system takes them. Their sizes are checked before any is copied.
fn pack_controls(controls: &[Control]) -> PyResult<HeapVec<u8>> {
    const MOST: usize = i32::MAX as usize;
    let total = controls.iter().try_fold(0, |total, (.., data)| match socket::control_space(data.len()) {
        space if space > MOST => Err(raise!(OSError, "ancillary data item too large")),
        space if total + space > MOST => Err(raise!(OSError, "too much ancillary data")),
        space => Ok(total + space),
    })?;
    let (mut packed, mut start) = (HeapVec::filled(total, 0)?, 0);
    for (level, kind, data) in controls {
        socket::write_control(&mut packed[start..], *level, *kind, data);
        start += socket::control_space(data.len());
    }
    Ok(packed)
}

/// Does as a blocking call on a stream does: goes on until `length` bytes have moved, the stream has ended or a call
/// has failed. `step` is told how many have moved so far. A failure is reported only if there are none.
fn move_all(length: usize, mut step: impl FnMut(usize) -> PyResult<os::Result<usize>>) -> PyResult<usize> {
    let mut moved = step(0)??;
    while (1..length).contains(&moved) {
        let Ok(count @ 1..) = step(moved)? else { break };
        moved += count;
        poll()?;
    }
    Ok(moved)
}

impl Socket {
    /// Whether `MSG_WAITALL` is carried out here, where a stop can end it. What is only peeked at cannot be gathered.
    fn gathers(&self, flags: i32) -> bool {
        flags & (MSG_WAITALL | MSG_PEEK) == MSG_WAITALL && self.would_wait_for_all(flags)
    }

    fn receive(&self, room: &mut [u8], flags: i32) -> PyResult<(usize, Address)> {
        let receive = |room: &mut [u8], flags| {
            self.perform(Direction::Read, flags, self.deadline(), |fd, flags| socket::receive(fd, room, flags))
        };
        if !self.gathers(flags) {
            return Ok(receive(room, flags)??);
        }
        let mut sender = Address::Missing;
        let count = move_all(room.len(), |moved| {
            Ok(receive(&mut room[moved..], flags & !MSG_WAITALL)?.map(|(count, address)| {
                sender = address;
                count
            }))
        })?;
        Ok((count, sender))
    }

    fn receive_bytes(&self, most: usize, flags: i32) -> PyResult<(Owned<Bytes>, Address)> {
        let mut sender = Address::Missing;
        let data = Bytes::build_up_to(most, |room| {
            if flags & MSG_TRUNC != 0 {
                // A stream then discards the bytes that it counts, and the room would keep what was there before.
                room.fill(0);
            }
            let count;
            (count, sender) = self.receive(room, flags)?;
            // `MSG_TRUNC` asks for the length of the whole datagram.
            Ok(count.min(most))
        })?;
        Ok((data, sender))
    }

    fn receive_message(&self, mut rooms: &mut [IoSliceMut<'_>], control_size: isize, flags: i32) -> PyResult<Received> {
        if !(0..=i32::MAX as isize).contains(&control_size) {
            return Err(raise!(ValueError, "invalid ancillary data buffer length"));
        }
        let control = &mut HeapVec::filled(control_size as usize, 0)?[..];
        let mut receive = |rooms: &mut [IoSliceMut<'_>], flags| {
            let receive = |fd, flags| socket::receive_message(fd, rooms, control, flags);
            self.perform(Direction::Read, flags, self.deadline(), receive)
        };
        if !self.gathers(flags) {
            return Ok(receive(rooms, flags)??);
        }
        let mut whole = Received { count: 0, controls: Vec::new(), flags: 0, address: Address::Missing };
        whole.count = move_all(rooms.iter().map(|room| room.len()).sum(), |_| {
            // The system ends a message with the part that brings descriptors, whether or not there is room for them.
            let has_rights = whole.controls.iter().any(|item| (item.level, item.kind) == (SOL_SOCKET, SCM_RIGHTS));
            if has_rights || whole.flags & MSG_CTRUNC != 0 {
                return Ok(Ok(0));
            }
            Ok(receive(rooms, flags & !MSG_WAITALL)?.map(|part| {
                let count = part.count;
                IoSliceMut::advance_slices(&mut rooms, count);
                if count > 0 || whole.count == 0 {
                    whole = part;
                }
                count
            }))
        })?;
        Ok(whole)
    }

    fn send_message(&self, buffers: &[Buffer], controls: &[Control], flags: i32, to: &Address) -> PyResult<usize> {
        let mut data = &mut HeapVec::collect(buffers.iter().map(|buffer| IoSlice::new(buffer)))?[..];
        let length = data.iter().map(|part| part.len()).sum();
        let mut packed = pack_controls(controls)?;
        let send = |moved| {
            let control = if moved == 0 { &mut packed[..] } else { &mut [] };
            let send = |fd, flags| socket::send_message(fd, data, control, flags, to);
            let outcome = self.perform(Direction::Write, flags, self.deadline(), send)?;
            Ok(outcome.inspect(|&count| IoSlice::advance_slices(&mut data, count.min(length - moved))))
        };
        move_all(if self.would_wait_for_all(flags) { length } else { 0 }, send)
    }

    fn send_to(&self, data: &[u8], flags: i32, address: &Address, deadline: Deadline) -> PyResult<usize> {
        move_all(if self.would_wait_for_all(flags) { data.len() } else { 0 }, |moved| {
            let send = |fd, flags| socket::send(fd, &data[moved..], flags, address);
            self.perform(Direction::Write, flags, deadline, send)
        })
    }
}

fn describe_message(data: impl IntoPy, message: &Received) -> PyResult<Owned> {
    let controls = List::collect(message.controls.iter().map(|item| (item.level, item.kind, item.data.as_slice())));
    (data, controls, message.flags, &message.address).into_py()
}

#[methods(METHODS)]
impl Socket {
    /// Receives at most `buffersize` bytes. There are none once the other end has closed.
    #[method]
    fn recv(&self, buffersize: isize, #[default(0)] flags: i32) -> PyResult<Owned<Bytes>> {
        match size(buffersize, "recv")? {
            0 => Bytes::new(&[]),
            most => Ok(self.receive_bytes(most, flags)?.0),
        }
    }

    /// Receives at most `buffersize` bytes, and returns them with the sender's address.
    #[method]
    fn recvfrom(&self, buffersize: isize, #[default(0)] flags: i32) -> PyResult<Owned> {
        let (data, sender) = self.receive_bytes(size(buffersize, "recvfrom")?, flags)?;
        (data, &sender).into_py()
    }

    /// Receives into a buffer, or into its first `nbytes`, and returns the count.
    #[method]
    fn recv_into(
        &self,
        #[named] mut buffer: WritableBuffer,
        #[default(0)] nbytes: isize,
        #[default(0)] flags: i32,
    ) -> PyResult<usize> {
        let most = if nbytes == 0 { buffer.len() } else { size(nbytes, "recv_into")? };
        let room = buffer.get_mut(..most).ok_or_else(|| raise!(ValueError, "buffer too small for requested bytes"))?;
        Ok(if room.is_empty() { 0 } else { self.receive(room, flags)?.0 })
    }

    /// Receives into a buffer, or into its first `nbytes`, and returns the count and the sender's address.
    #[method]
    fn recvfrom_into(
        &self,
        #[named] mut buffer: WritableBuffer,
        #[default(0)] nbytes: isize,
        #[default(0)] flags: i32,
    ) -> PyResult<Owned> {
        let most = if nbytes == 0 { buffer.len() } else { size(nbytes, "recvfrom_into")? };
        let too_many = || raise!(ValueError, "nbytes is greater than the length of the buffer");
        let (count, sender) = self.receive(buffer.get_mut(..most).ok_or_else(too_many)?, flags)?;
        (count, &sender).into_py()
    }

    /// Receives data and ancillary data, as (data, ancdata, flags, address).
    #[method]
    fn recvmsg(&self, bufsize: isize, #[default(0)] ancbufsize: isize, #[default(0)] flags: i32) -> PyResult<Owned> {
        let most = bufsize.try_into().map_err(|_| raise!(ValueError, "negative buffer size in recvmsg()"))?;
        let mut room = HeapVec::filled(most, 0)?;
        let message = self.receive_message(&mut [IoSliceMut::new(&mut room)], ancbufsize, flags)?;
        describe_message(&room[..message.count.min(most)], &message)
    }

    /// Receives data into buffers, and ancillary data, as (count, ancdata, flags, address).
    #[method]
    fn recvmsg_into(
        &self,
        buffers: &Object,
        #[default(0)] ancbufsize: isize,
        #[default(0)] flags: i32,
    ) -> PyResult<Owned> {
        let writable = |buffer: &Object| {
            WritableBuffer::from_py(buffer).map_err(|_| {
                raise!(TypeError, "recvmsg_into() argument 1 must be an iterable of single-segment read-write buffers")
            })
        };
        let mut buffers = each(buffers, "recvmsg_into() argument 1", writable)?;
        let mut rooms = HeapVec::collect(buffers.iter_mut().map(|buffer| IoSliceMut::new(buffer)))?;
        let message = self.receive_message(&mut rooms, ancbufsize, flags)?;
        describe_message(message.count, &message)
    }

    /// Sends some of the data, and returns how much.
    #[method]
    fn send(&self, data: Buffer, #[default(0)] flags: i32) -> PyResult<usize> {
        self.send_to(&data, flags, &Address::Missing, self.deadline())
    }

    /// Sends all the data. The timeout is for the whole of it.
    #[method]
    fn sendall(&self, data: Buffer, #[default(0)] flags: i32) -> PyResult<()> {
        let (mut rest, deadline) = (&*data, self.deadline());
        loop {
            rest = &rest[self.send_to(rest, flags, &Address::Missing, deadline)?..];
            poll()?;
            if rest.is_empty() {
                return Ok(());
            }
        }
    }

    /// Sends data, with or without flags, to the address that comes last. Returns how much was sent.
    #[method]
    fn sendto(&self, #[rest] args: &[&Object]) -> PyResult<usize> {
        let (data, flags, address) = match *args {
            [data, address] => (data.buffer()?, 0, address),
            [data, flags, address] => (data.buffer()?, flags.extract()?, address),
            _ => return Err(raise!(TypeError, "sendto() takes 2 or 3 arguments ({} given)", args.len())),
        };
        self.send_to(&data, flags, &self.destination(address, "socket.sendto")?, self.deadline())
    }

    /// Sends the contents of buffers, and ancillary data given as (level, type, data). Returns how much was sent.
    #[method]
    fn sendmsg(
        &self,
        buffers: &Object,
        ancdata: Option<&Object>,
        #[default(0)] flags: i32,
        #[default(None)] address: Option<&Object>,
    ) -> PyResult<usize> {
        let address = match address {
            Some(address) => self.destination(address, "socket.sendmsg")?,
            None => audit("socket.sendmsg", || (self, ())).map(|()| Address::Missing)?,
        };
        let buffers = each(buffers, "sendmsg() argument 1", Object::buffer)?;
        let controls = ancdata.map_or(Ok(HeapVec::new()), |items| each(items, "sendmsg() argument 2", control))?;
        self.send_message(&buffers, &controls, flags, &address)
    }

    /// Sends the contents of buffers to a cipher of the kernel, with the operation and its parameters.
    #[method]
    fn sendmsg_afalg(
        &self,
        #[named] msg: Option<&Object>,
        #[keyword] op: Option<&Int>,
        iv: Option<Buffer>,
        assoclen: Option<&Int>,
        #[default(0)] flags: i32,
    ) -> PyResult<usize> {
        if self.family() != AF_ALG {
            return Err(raise!(OSError, "algset is only supported for AF_ALG"));
        }
        let natural = |number: &Int| u32::try_from(number.to_i64()?).ok().map(u32::to_ne_bytes);
        let setting = |kind, parts: &[&[u8]]| Bytes::concat(parts)?.buffer().map(|data| (SOL_ALG, kind, data));
        let op = op.and_then(natural).ok_or_else(|| raise!(TypeError, "Invalid or missing argument 'op'"))?;
        let mut controls = vec![setting(ALG_SET_OP, &[&op])?];
        if let Some(iv) = iv {
            controls.push(setting(ALG_SET_IV, &[&(iv.len() as u32).to_ne_bytes(), &iv])?);
        }
        if let Some(length) = assoclen {
            let length = natural(length).ok_or_else(|| raise!(TypeError, "assoclen must be positive"))?;
            controls.push(setting(ALG_SET_AEAD_ASSOCLEN, &[&length])?);
        }
        let buffers =
            msg.map_or(Ok(HeapVec::new()), |buffers| each(buffers, "sendmsg() argument 1", Object::buffer))?;
        self.send_message(&buffers, &controls, flags, &Address::Missing)
    }
}
