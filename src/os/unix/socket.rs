//! Sockets.

use std::io::{IoSlice, IoSliceMut};
use std::ptr;

pub use libc::{AF_ALG, AF_CAN, AF_INET, AF_INET6, AF_NETLINK, AF_PACKET, AF_TIPC, AF_UNIX, AF_UNSPEC, AF_VSOCK};
pub use libc::{ALG_SET_AEAD_ASSOCLEN, ALG_SET_IV, ALG_SET_OP, CAN_BCM, CAN_ISOTP, CAN_J1939, CAN_RAW, SOL_ALG};
pub use libc::{MSG_CTRUNC, MSG_DONTWAIT, MSG_PEEK, MSG_TRUNC, SCM_RIGHTS, SOCK_CLOEXEC, SOCK_DGRAM};
pub use libc::{MSG_WAITALL, SO_ERROR, SO_PROTOCOL, SO_TYPE, SOCK_NONBLOCK, SOCK_STREAM, SOL_SOCKET, SOMAXCONN};

use super::address::{Address, RawAddress};
use super::call::{check, check_size, filled, system_calls};
use super::clock::SECOND;
use super::{Errno, Result};

/// The flags with which a call on a blocking socket does not wait for data.
pub const NEVER_WAITING: i32 = MSG_DONTWAIT | libc::MSG_OOB | libc::MSG_ERRQUEUE;

system_calls! {
    fn socket(family: i32, kind: i32, protocol: i32) -> Result<i32>;
    fn listen(fd: i32, backlog: i32) -> Result<()>;
    fn shutdown(fd: i32, how: i32) -> Result<()>;
}

pub fn pair(family: i32, kind: i32, protocol: i32) -> Result<[i32; 2]> {
    // SAFETY: the call writes two numbers.
    unsafe { filled(|ends: *mut [i32; 2]| libc::socketpair(family, kind | SOCK_CLOEXEC, protocol, ends.cast())) }
}

pub fn bind(fd: i32, address: &Address) -> Result<()> {
    let mut raw = address.encode();
    // SAFETY: the length is within the address.
    check(unsafe { libc::bind(fd, raw.pointer(), raw.length) }).map(drop)
}

pub fn connect(fd: i32, address: &Address) -> Result<()> {
    let mut raw = address.encode();
    // SAFETY: the length is within the address.
    check(unsafe { libc::connect(fd, raw.pointer(), raw.length) }).map(drop)
}

pub fn accept(fd: i32) -> Result<(i32, Address)> {
    let mut raw = RawAddress::room();
    // SAFETY: the length is the room in the address.
    let connection = check(unsafe { libc::accept4(fd, raw.pointer(), &mut raw.length, SOCK_CLOEXEC) })?;
    Ok((connection, raw.decode()))
}

/// The address of this end, or of the peer.
pub fn address(fd: i32, of_peer: bool) -> Result<Address> {
    let (mut raw, call) = (RawAddress::room(), if of_peer { libc::getpeername } else { libc::getsockname });
    // SAFETY: the length is the room in the address.
    check(unsafe { call(fd, raw.pointer(), &mut raw.length) }).map(|_| raw.decode())
}

/// Fills the start of `value`, and tells how much of it.
pub fn option(fd: i32, level: i32, name: i32, value: &mut [u8]) -> Result<usize> {
    let mut length = value.len() as u32;
    // SAFETY: the length is at most the slice's.
    check(unsafe { libc::getsockopt(fd, level, name, value.as_mut_ptr().cast(), &mut length) })?;
    Ok(value.len().min(length as usize))
}

pub fn number_option(fd: i32, level: i32, name: i32) -> Result<i32> {
    let mut value = [0; 4];
    option(fd, level, name, &mut value).map(|_| i32::from_ne_bytes(value))
}

/// The nanoseconds after which the system gives up a blocking call, if this is a socket and has been told.
pub fn time_limit(fd: i32, writing: bool) -> Option<i64> {
    let mut time = [[0; 8]; 2];
    option(fd, SOL_SOCKET, if writing { libc::SO_SNDTIMEO } else { libc::SO_RCVTIMEO }, time.as_flattened_mut())
        .ok()?;
    let [seconds, microseconds] = time.map(i64::from_ne_bytes);
    Some(seconds.saturating_mul(SECOND).saturating_add(microseconds * 1000)).filter(|&limit| limit > 0)
}

/// About how many more bytes the system would queue for sending, its own overhead included, if this is a stream.
pub fn room_to_send(fd: i32) -> Option<usize> {
    number_option(fd, SOL_SOCKET, SO_TYPE).ok().filter(|&kind| kind == SOCK_STREAM)?;
    let mut counts = [[0; 4]; libc::SK_MEMINFO_WMEM_QUEUED as usize + 1];
    option(fd, SOL_SOCKET, libc::SO_MEMINFO, counts.as_flattened_mut()).ok()?;
    let count = |index: i32| u32::from_ne_bytes(counts[index as usize]) as usize;
    let used = count(libc::SK_MEMINFO_WMEM_ALLOC).max(count(libc::SK_MEMINFO_WMEM_QUEUED));
    Some(count(libc::SK_MEMINFO_SNDBUF).saturating_sub(used))
}

/// Sets an option to some bytes, or else to a null pointer with a length.
pub fn set_option(fd: i32, level: i32, name: i32, value: std::result::Result<&[u8], u32>) -> Result<()> {
    let (data, length) = value.map_or_else(|length| (ptr::null(), length), |data| (data.as_ptr(), data.len() as u32));
    // SAFETY: the length is at most the slice's, and the kernel refuses to read from null.
    check(unsafe { libc::setsockopt(fd, level, name, data.cast(), length) }).map(drop)
}

pub fn receive(fd: i32, buffer: &mut [u8], flags: i32) -> Result<(usize, Address)> {
    let mut raw = RawAddress::room();
    // SAFETY: the lengths are those of the slice and the address.
    let count =
        unsafe { libc::recvfrom(fd, buffer.as_mut_ptr().cast(), buffer.len(), flags, raw.pointer(), &mut raw.length) };
    check_size(count).map(|count| (count, raw.decode()))
}

/// Sends to `address`, or to the peer if it is missing.
pub fn send(fd: i32, data: &[u8], flags: i32, address: &Address) -> Result<usize> {
    let mut raw = address.encode();
    let to = if raw.length == 0 { ptr::null_mut() } else { raw.pointer() };
    // SAFETY: the lengths are those of the slice and the address.
    check_size(unsafe {
        libc::sendto(fd, data.as_ptr().cast(), data.len(), flags | libc::MSG_NOSIGNAL, to, raw.length)
    })
}

/// An item of ancillary data.
pub struct Control {
    pub level: i32,
    pub kind: i32,
    pub data: Vec<u8>,
}

pub const CONTROL_HEADER_SIZE: usize = size_of::<libc::cmsghdr>();

/// The room that an item with this much data takes, padding included.
pub fn control_space(length: usize) -> usize {
    CONTROL_HEADER_SIZE + length.next_multiple_of(size_of::<usize>())
}

fn message(address: &mut RawAddress, vectors: *mut libc::iovec, count: usize, control: &mut [u8]) -> libc::msghdr {
    libc::msghdr {
        msg_name: if address.length == 0 { ptr::null_mut() } else { address.pointer().cast() },
        msg_namelen: address.length,
        msg_iov: vectors,
        msg_iovlen: count,
        msg_control: control.as_mut_ptr().cast(),
        msg_controllen: control.len(),
        msg_flags: 0,
    }
}

/// Writes an item of ancillary data into its [`control_space`].
pub fn write_control(room: &mut [u8], level: i32, kind: i32, data: &[u8]) {
    let length = CONTROL_HEADER_SIZE + data.len();
    let header = [&length.to_ne_bytes()[..], &level.to_ne_bytes(), &kind.to_ne_bytes()].concat();
    room[..CONTROL_HEADER_SIZE].copy_from_slice(&header);
    room[CONTROL_HEADER_SIZE..length].copy_from_slice(data);
}

/// `control` has the items of ancillary data, one after another.
pub fn send_message(fd: i32, data: &[IoSlice<'_>], control: &mut [u8], flags: i32, address: &Address) -> Result<usize> {
    let mut raw = address.encode();
    let message = message(&mut raw, data.as_ptr().cast_mut().cast(), data.len(), control);
    // SAFETY: an `IoSlice` is an `iovec`, and all that the message points to is still there.
    check_size(unsafe { libc::sendmsg(fd, &message, flags | libc::MSG_NOSIGNAL) })
}

pub struct Received {
    pub count: usize,
    pub controls: Vec<Control>,
    pub flags: i32,
    pub address: Address,
}

/// `control` is room for ancillary data.
pub fn receive_message(fd: i32, buffers: &mut [IoSliceMut<'_>], control: &mut [u8], flags: i32) -> Result<Received> {
    let mut raw = RawAddress::room();
    let mut message = message(&mut raw, buffers.as_mut_ptr().cast(), buffers.len(), control);
    // SAFETY: an `IoSliceMut` is an `iovec`, and all that the message points to is still there.
    let count = check_size(unsafe { libc::recvmsg(fd, &mut message, flags) })?;
    raw.length = message.msg_namelen;
    let (mut packed, mut controls) = (control.get(..message.msg_controllen).ok_or(Errno::RANGE)?, Vec::new());
    while let Some((header, rest)) = packed.split_first_chunk::<CONTROL_HEADER_SIZE>() {
        // SAFETY: the header is plain data of this size.
        let header = unsafe { header.as_ptr().cast::<libc::cmsghdr>().read_unaligned() };
        let length = header.cmsg_len.saturating_sub(CONTROL_HEADER_SIZE).min(rest.len());
        controls.push(Control { level: header.cmsg_level, kind: header.cmsg_type, data: rest[..length].to_vec() });
        packed = packed.get(control_space(length)..).unwrap_or_default();
    }
    Ok(Received { count, controls, flags: message.msg_flags, address: raw.decode() })
}
