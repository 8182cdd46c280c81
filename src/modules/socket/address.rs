//! Socket addresses as Python writes them.

use std::ffi::CString;
use std::net::{IpAddr, Ipv4Addr, SocketAddrV4, SocketAddrV6};

use super::families;
use crate::modules::arguments::Decoded;
use crate::object::{Mismatch, allow_threads};
use crate::os::address::{Address, UNIX_PATH_SIZE};
use crate::os::resolve::{self, AI_PASSIVE};
use crate::os::socket::{
    AF_ALG, AF_CAN, AF_INET, AF_INET6, AF_NETLINK, AF_PACKET, AF_TIPC, AF_UNIX, AF_VSOCK, SOCK_DGRAM,
};
use crate::prelude::*;
use crate::types::{ByteArray, codecs};

/// A host's name or number, in the form that the resolver takes.
pub struct HostName(pub CString);

impl FromPy<'_> for HostName {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        let name = match object.downcast::<Str>() {
            Some(text) => match text.as_ascii() {
                Some(ascii) => CString::new(ascii),
                None => {
                    let encoded = codecs::encode(text, "idna", "strict").catch(exc::UnicodeError)?;
                    CString::new(encoded.ok_or_else(|| raise!(TypeError, "encoding of hostname failed"))?.as_slice())
                }
            },
            None if object.is_a::<Bytes>() || object.is_a::<ByteArray>() => CString::new(&*object.buffer()?),
            None => {
                return Err(raise!(TypeError, "str, bytes or bytearray expected, not {}", object.type_name()).into());
            }
        };
        Ok(Self(name.map_err(|_| raise!(TypeError, "host name must not contain null character"))?))
    }
}

impl HostName {
    /// The host's first address in a family, which may be unspecified. An empty name stands for every interface.
    pub fn resolve(&self, family: i32) -> PyResult<IpAddr> {
        match (self.0.to_bytes(), self.0.to_string_lossy().parse::<IpAddr>()) {
            (b"<broadcast>", _) if family == AF_INET6 => return Err(raise!(OSError, "address family mismatched")),
            (b"<broadcast>", _) => return Ok(Ipv4Addr::BROADCAST.into()),
            (_, Ok(address)) if family != if address.is_ipv4() { AF_INET6 } else { AF_INET } => return Ok(address),
            _ => {}
        }
        let endpoints = allow_threads(|| match self.0.is_empty() {
            true => resolve::endpoints(None, Some(c"0"), [family, SOCK_DGRAM, 0, AI_PASSIVE]),
            false => resolve::endpoints(Some(&self.0), None, [family, 0, 0, 0]),
        })?;
        match endpoints.first().map(|endpoint| &endpoint.address) {
            Some(Address::V4(address)) => Ok((*address.ip()).into()),
            Some(Address::V6(address)) => Ok((*address.ip()).into()),
            _ => Err(raise!(OSError, "unknown address family")),
        }
    }
}

/// A number that has to be in `0..=most`.
pub fn bounded(number: &Object, most: u32, caller: &str, what: &str) -> PyResult<u32> {
    let number = number.to_index()?.to_i64().and_then(|number| u32::try_from(number).ok());
    number.filter(|&it| it <= most).ok_or_else(|| raise!(OverflowError, "{caller}(): {what} must be 0-{most}."))
}

pub const MOST_FLOW: u32 = 0xF_FFFF;

fn parse_unix(object: &Object) -> PyResult<Address> {
    let encoded = object.downcast::<Str>().map(codecs::fs_encode).transpose()?;
    let path = encoded.as_ref().map_or(object, |encoded| encoded).buffer()?;
    // A name in the abstract namespace has no terminator.
    let terminator: &[u8] = if path.first().is_some_and(|&first| first != 0) { &[0] } else { &[] };
    if path.len() + terminator.len() > UNIX_PATH_SIZE {
        return Err(raise!(OSError, "AF_UNIX path too long"));
    }
    Ok(Address::Unix([&path, terminator].concat()))
}

fn parse_internet(parts: &[&Object], family: i32, caller: &str) -> PyResult<Address> {
    let (most, complaint) = match family {
        AF_INET => (2, "AF_INET address must be a pair (host, port)"),
        _ => (4, "AF_INET6 address must be a tuple (host, port[, flowinfo[, scopeid]])"),
    };
    let ([host, port, rest @ ..], true) = (parts, parts.len() <= most) else {
        return Err(raise!(TypeError, "{complaint}"));
    };
    let (host, port) = (host.extract::<HostName>()?, bounded(port, u16::MAX.into(), caller, "port")? as u16);
    let flow = rest.first().map_or(Ok(0), |flow| bounded(flow, MOST_FLOW, caller, "flowinfo"))?;
    let scope = rest.get(1).map_or(Ok(0), |scope| scope.extract())?;
    Ok(match host.resolve(family)? {
        IpAddr::V4(address) => Address::V4(SocketAddrV4::new(address, port)),
        IpAddr::V6(address) => Address::V6(SocketAddrV6::new(address, port, flow, scope)),
    })
}

/// Reads an address of a family and protocol, for the method named `caller`.
pub fn parse(object: &Object, family: i32, protocol: i32, caller: &str) -> PyResult<Address> {
    let parts = |name: &str| {
        let not_a_tuple = || raise!(TypeError, "{caller}(): {name} address must be tuple, not {}", object.type_name());
        object.downcast::<Tuple>().map(Tuple::as_slice).ok_or_else(not_a_tuple)
    };
    match family {
        AF_UNIX => parse_unix(object),
        AF_INET => parse_internet(parts("AF_INET")?, family, caller),
        AF_INET6 => parse_internet(parts("AF_INET6")?, family, caller),
        AF_NETLINK => match parts("AF_NETLINK")? {
            [process, groups] => Ok(Address::Netlink { process: process.extract()?, groups: groups.extract()? }),
            _ => Err(raise!(TypeError, "AF_NETLINK address must be a pair (pid, groups)")),
        },
        AF_PACKET => families::packet(parts("AF_PACKET")?, caller),
        AF_VSOCK => families::virtual_machine(parts("AF_VSOCK")?),
        AF_CAN => families::can(parts("AF_CAN")?, protocol, caller),
        AF_TIPC => families::tipc(parts("AF_TIPC")?),
        AF_ALG => families::algorithm(parts("AF_ALG")?),
        _ => Err(raise!(OSError, "{caller}(): bad family")),
    }
}

pub fn text(address: impl Into<IpAddr>) -> Decoded<Vec<u8>> {
    Decoded(resolve::address_text(address.into()))
}

impl IntoPy for &Address {
    fn into_py(self) -> PyResult<Owned> {
        match self {
            Address::Missing => ().into_py(),
            Address::V4(address) => (text(*address.ip()), address.port()).into_py(),
            Address::V6(address) => {
                (text(*address.ip()), address.port(), address.flowinfo(), address.scope_id()).into_py()
            }
            Address::Unix(name) if name.starts_with(&[0]) => name.as_slice().into_py(),
            Address::Unix(path) => Decoded(path).into_py(),
            Address::Netlink { process, groups } => (*process, *groups).into_py(),
            Address::Packet { interface, protocol, kind, hardware_kind, hardware } => {
                (families::interface_name(*interface), *protocol, *kind, *hardware_kind, hardware.as_slice()).into_py()
            }
            Address::VirtualMachine { context, port } => (*context, *port).into_py(),
            Address::Can { interface, station } => families::describe_can(*interface, *station),
            Address::Tipc { kind, scope, numbers } => families::describe_tipc(*kind, *scope, *numbers),
            Address::Algorithm { kind, name, features, mask } => {
                (Decoded(kind), Decoded(name), *features, *mask).into_py()
            }
            Address::Other(family, rest) => (*family, rest.as_slice()).into_py(),
        }
    }
}
