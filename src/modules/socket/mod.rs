//! `_socket`: sockets, and the names of what they connect to.

mod address;
mod endpoint;
mod families;
mod names;
mod transfer;

use std::cell::Cell;
use std::ffi::CStr;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub use endpoint::Socket;
use endpoint::Timeout;

use super::arguments::{Decoded, add_constants, non_negative, raise_numbered};
use crate::object::{Buffer, state};
use crate::os::resolve::{self, Unresolved};
use crate::os::socket::{self, AF_INET, AF_INET6, AF_UNIX, SOCK_STREAM};
use crate::os::{self, Errno, descriptor};
use crate::prelude::*;

#[derive(Default)]
struct State {
    default_timeout: Cell<Timeout>,
}

exception_class!(fn address_error = "socket" "gaierror" (OSError) "An address could not be looked up.");
exception_class!(fn host_error = "socket" "herror" (OSError) "A host could not be looked up.");

impl From<Unresolved> for Raised {
    fn from(failure: Unresolved) -> Raised {
        match failure {
            Unresolved::Address(code, text) => raise_numbered(address_error(), code, &text),
            Unresolved::Host(code, text) => raise_numbered(host_error(), code, &text),
            Unresolved::System(error) => error.into(),
        }
    }
}

/// An unsigned number that is about to have its byte order changed.
fn unsigned<T: TryFrom<i128>>(number: &Object) -> PyResult<T> {
    let number = non_negative(number)?;
    let too_large = || raise!(OverflowError, "Python int too large for C uint{}_t", size_of::<T>() * 8);
    number.to_i128().and_then(|number| number.try_into().ok()).ok_or_else(too_large)
}

fn control_size(function: &str, length: isize, size: fn(usize) -> usize) -> PyResult<i32> {
    let size = usize::try_from(length).ok().and_then(|length| size(length).try_into().ok());
    size.ok_or_else(|| raise!(OverflowError, "{function}() argument out of range"))
}

pub struct Sockets;

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, os::constants::socket::SOCKET)?;
    module.add_class::<Socket>()?;
    module.add("SocketType", Socket::type_object())?;
    module.add("error", exc::OSError)?;
    module.add("timeout", exc::TimeoutError)?;
    module.add("gaierror", address_error())?;
    module.add("herror", host_error())?;
    module.add("has_ipv6", true)
}

/// The native half of `socket`.
#[module(name = "_socket", exec = exec, include(names::FUNCTIONS))]
impl Sockets {
    /// Two sockets that are connected to each other.
    #[function]
    fn socketpair(
        #[default(AF_UNIX)] family: i32,
        #[default(SOCK_STREAM)]
        #[name("type")]
        kind: i32,
        #[default(0)] proto: i32,
    ) -> PyResult<(Owned<Socket>, Owned<Socket>)> {
        let [one, other] = socket::pair(family, kind, proto)?.map(|fd| Socket::around(fd, family, kind, proto));
        Ok((one?, other?))
    }

    /// Closes a socket's descriptor.
    #[function]
    fn close(fd: i32) -> PyResult<()> {
        endpoint::close(fd)
    }

    /// Another descriptor for the same socket.
    #[function]
    fn dup(fd: i32) -> PyResult<i32> {
        Ok(descriptor::duplicate(fd)?)
    }

    /// The timeout that new sockets get, in seconds, or None.
    #[function]
    fn getdefaulttimeout() -> Timeout {
        state::<State>().default_timeout.get()
    }

    /// Sets the timeout that new sockets get, in seconds, or None.
    #[function]
    fn setdefaulttimeout(timeout: Timeout) {
        state::<State>().default_timeout.set(timeout);
    }

    /// Converts 16 bits between this machine's byte order and the network's.
    #[function]
    #[function(name = "ntohs")]
    fn htons(integer: &Object) -> PyResult<u16> {
        unsigned(integer).map(u16::to_be)
    }

    /// Converts 32 bits between this machine's byte order and the network's.
    #[function]
    #[function(name = "ntohl")]
    fn htonl(integer: &Object) -> PyResult<u32> {
        unsigned(integer).map(u32::to_be)
    }

    /// The four bytes of an IPv4 address.
    #[function]
    fn inet_aton(ip_addr: &CStr) -> PyResult<Owned<Bytes>> {
        let illegal = || raise!(OSError, "illegal IP address string passed to inet_aton");
        Bytes::new(&resolve::parse_loosely(ip_addr).ok_or_else(illegal)?.octets())
    }

    /// The text for the four bytes of an IPv4 address.
    #[function]
    fn inet_ntoa(packed_ip: Buffer) -> PyResult<String> {
        let octets = <[u8; 4]>::try_from(&*packed_ip);
        Ok(Ipv4Addr::from(octets.map_err(|_| raise!(OSError, "packed IP wrong length"))?).to_string())
    }

    /// The bytes of an address of a family.
    #[function]
    fn inet_pton(af: i32, ip: &CStr) -> PyResult<Owned<Bytes>> {
        let address = match af {
            AF_INET => ip.to_string_lossy().parse::<Ipv4Addr>().map(IpAddr::from),
            AF_INET6 => ip.to_string_lossy().parse::<Ipv6Addr>().map(IpAddr::from),
            _ => return Err(Errno::UNKNOWN_FAMILY.into()),
        };
        let address = address.map_err(|_| raise!(OSError, "illegal IP address string passed to inet_pton"))?;
        Bytes::new(&resolve::packed(address).1)
    }

    /// The text for the bytes of an address of a family.
    #[function]
    fn inet_ntop(af: i32, packed_ip: Buffer) -> PyResult<Decoded<Vec<u8>>> {
        let address = match af {
            AF_INET => <[u8; 4]>::try_from(&*packed_ip).map(IpAddr::from),
            AF_INET6 => <[u8; 16]>::try_from(&*packed_ip).map(IpAddr::from),
            _ => return Err(raise!(ValueError, "unknown address family {af}")),
        };
        let address = address.map_err(|_| raise!(ValueError, "invalid length of packed IP address string"))?;
        Ok(Decoded(resolve::address_text(address)))
    }

    /// The size of an item of ancillary data with this much in it, without padding.
    #[function(name = "CMSG_LEN")]
    fn control_length(length: isize) -> PyResult<i32> {
        control_size("CMSG_LEN", length, |length| socket::CONTROL_HEADER_SIZE + length)
    }

    /// The room for an item of ancillary data with this much in it.
    #[function(name = "CMSG_SPACE")]
    fn control_space(length: isize) -> PyResult<i32> {
        // There has to be room for the header of an item after it, too.
        control_size("CMSG_SPACE", length, |length| length + socket::control_space(1))?;
        control_size("CMSG_SPACE", length, socket::control_space)
    }
}
