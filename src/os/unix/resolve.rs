//! The names of hosts, services, protocols and network interfaces.

use std::ffi::{CStr, c_char, c_void};
use std::net::{IpAddr, Ipv4Addr};
use std::ptr::null_mut;

pub use libc::{AI_NUMERICHOST, AI_PASSIVE};
use libc::{hostent, protoent, servent};

use super::address::{Address, RawAddress};
use super::call::{Argument, check, copy_text, look_up, until_nul, until_null};
use super::portable::shared::turn;
use super::socket::{AF_INET, AF_INET6};
use super::{Errno, Result};

/// The room for the name of a network interface, its terminator included.
pub const INTERFACE_NAME_SIZE: usize = libc::IF_NAMESIZE;

unsafe extern "C" {
    fn inet_aton(text: *const c_char, address: *mut [u8; 4]) -> i32;
    fn inet_ntop(family: i32, address: *const c_void, text: *mut c_char, size: u32) -> *const c_char;
    fn gethostbyname_r(
        name: *const c_char,
        entry: *mut hostent,
        room: *mut c_char,
        size: usize,
        found: *mut *mut hostent,
        code: *mut i32,
    ) -> i32;
    fn gethostbyaddr_r(
        address: *const c_void,
        length: u32,
        family: i32,
        entry: *mut hostent,
        room: *mut c_char,
        size: usize,
        found: *mut *mut hostent,
        code: *mut i32,
    ) -> i32;
    fn getservbyname_r(
        name: *const c_char,
        protocol: *const c_char,
        entry: *mut servent,
        room: *mut c_char,
        size: usize,
        found: *mut *mut servent,
    ) -> i32;
    fn getservbyport_r(
        port: i32,
        protocol: *const c_char,
        entry: *mut servent,
        room: *mut c_char,
        size: usize,
        found: *mut *mut servent,
    ) -> i32;
    fn getprotobyname_r(
        name: *const c_char,
        entry: *mut protoent,
        room: *mut c_char,
        size: usize,
        found: *mut *mut protoent,
    ) -> i32;
}

/// Why a name was not resolved. The first two have a code and its description.
pub enum Unresolved {
    Address(i32, Vec<u8>),
    Host(i32, Vec<u8>),
    System(Errno),
}

pub type Resolved<T> = std::result::Result<T, Unresolved>;

fn check_resolved(status: i32) -> Resolved<()> {
    match status {
        0 => Ok(()),
        libc::EAI_SYSTEM => Err(Unresolved::System(Errno::last())),
        _ => {
            let _turn = turn();
            // SAFETY: the description is a static C string.
            Err(Unresolved::Address(status, unsafe { copy_text(libc::gai_strerror(status)) }.unwrap_or_default()))
        }
    }
}

pub struct Endpoint {
    pub kind: i32,
    pub protocol: i32,
    pub canonical_name: Vec<u8>,
    pub address: Address,
}

/// `getaddrinfo`. The hints are the family, kind, protocol and flags.
pub fn endpoints(host: Option<&CStr>, service: Option<&CStr>, hints: [i32; 4]) -> Resolved<Vec<Endpoint>> {
    let [ai_family, ai_socktype, ai_protocol, ai_flags] = hints;
    let mut first = null_mut();
    // SAFETY: the hints are plain data, and the list is copied before it is freed.
    unsafe {
        let hints = libc::addrinfo { ai_family, ai_socktype, ai_protocol, ai_flags, ..std::mem::zeroed() };
        check_resolved(libc::getaddrinfo(host.raw(), service.raw(), &hints, &mut first))?;
        let copy = |entry: &libc::addrinfo| Endpoint {
            kind: entry.ai_socktype,
            protocol: entry.ai_protocol,
            canonical_name: copy_text(entry.ai_canonname).unwrap_or_default(),
            address: RawAddress::from_bytes(std::slice::from_raw_parts(
                entry.ai_addr.cast(),
                entry.ai_addrlen as usize,
            ))
            .decode(),
        };
        let all = std::iter::successors(first.as_ref(), |entry| entry.ai_next.as_ref()).map(copy).collect();
        libc::freeaddrinfo(first);
        Ok(all)
    }
}

/// The host and service of an address.
pub fn names_of(address: &Address, flags: i32) -> Resolved<[Vec<u8>; 2]> {
    const SIZE: u32 = libc::NI_MAXHOST;
    let (mut raw, mut host, mut service) = (address.encode(), [0; SIZE as usize], [0; SIZE as usize]);
    // SAFETY: the lengths are those of the address and the buffers.
    check_resolved(unsafe {
        libc::getnameinfo(raw.pointer(), raw.length, host.as_mut_ptr(), SIZE, service.as_mut_ptr(), SIZE, flags)
    })?;
    Ok([until_nul(&host), until_nul(&service)])
}

pub struct Host {
    pub name: Vec<u8>,
    pub aliases: Vec<Vec<u8>>,
    pub addresses: Vec<IpAddr>,
}

impl Host {
    pub fn named(name: &CStr) -> Resolved<Host> {
        let (name, mut code) = (name.as_ptr(), 0);
        // SAFETY: this is a reentrant look-up.
        unsafe {
            look_up(|entry, room, size, found| gethostbyname_r(name, entry, room, size, found, &mut code), Host::copy)
        }
        .ok_or_else(|| Host::failure(code))
    }

    pub fn at(address: IpAddr) -> Resolved<Host> {
        let ((family, octets), mut code) = (packed(address), 0);
        let (start, length) = (octets.as_ptr().cast(), octets.len() as u32);
        // SAFETY: this is a reentrant look-up, and the length is the address's.
        unsafe {
            look_up(
                |entry, room, size, found| gethostbyaddr_r(start, length, family, entry, room, size, found, &mut code),
                Host::copy,
            )
        }
        .ok_or_else(|| Host::failure(code))
    }

    fn failure(code: i32) -> Unresolved {
        let _turn = turn();
        // SAFETY: the description is a static C string.
        Unresolved::Host(code, unsafe { copy_text(libc::hstrerror(code)) }.unwrap_or_default())
    }

    /// # Safety
    /// The C library has just filled `entry`.
    unsafe fn copy(entry: &hostent) -> Host {
        // SAFETY: by the contract.
        unsafe {
            let address = |octets: *mut c_char| match entry.h_addrtype {
                AF_INET => IpAddr::from(*octets.cast::<[u8; 4]>()),
                _ => IpAddr::from(*octets.cast::<[u8; 16]>()),
            };
            Host {
                name: copy_text(entry.h_name).unwrap_or_default(),
                aliases: until_null(entry.h_aliases).filter_map(|alias| copy_text(alias)).collect(),
                addresses: until_null(entry.h_addr_list).map(address).collect(),
            }
        }
    }
}

/// An address's family and bytes.
pub fn packed(address: IpAddr) -> (i32, Vec<u8>) {
    match address {
        IpAddr::V4(address) => (AF_INET, address.octets().to_vec()),
        IpAddr::V6(address) => (AF_INET6, address.octets().to_vec()),
    }
}

/// An address as the C library writes it.
pub fn address_text(address: IpAddr) -> Vec<u8> {
    let ((family, octets), mut text) = (packed(address), [0; 46]);
    // SAFETY: the address suits the family, and the length is the buffer's.
    unsafe { inet_ntop(family, octets.as_ptr().cast(), text.as_mut_ptr(), text.len() as u32) };
    until_nul(&text)
}

/// Reads an address in any of the traditional forms, such as `127.1`.
pub fn parse_loosely(text: &CStr) -> Option<Ipv4Addr> {
    let mut octets = [0; 4];
    // SAFETY: reads a C string and writes four bytes.
    (unsafe { inet_aton(text.as_ptr(), &mut octets) } != 0).then(|| octets.into())
}

pub fn port_of_service(name: &CStr, protocol: Option<&CStr>) -> Option<u16> {
    // SAFETY: this is a reentrant look-up.
    unsafe {
        look_up(
            |entry, room, size, found| getservbyname_r(name.as_ptr(), protocol.raw(), entry, room, size, found),
            |entry: &servent| u16::from_be(entry.s_port as u16),
        )
    }
}

pub fn service_at_port(port: u16, protocol: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: this is a reentrant look-up, whose entry has a name.
    unsafe {
        look_up(
            |entry, room, size, found| getservbyport_r(port.to_be().into(), protocol.raw(), entry, room, size, found),
            |entry: &servent| copy_text(entry.s_name).unwrap_or_default(),
        )
    }
}

pub fn protocol_number(name: &CStr) -> Option<i32> {
    // SAFETY: this is a reentrant look-up.
    unsafe {
        look_up(
            |entry, room, size, found| getprotobyname_r(name.as_ptr(), entry, room, size, found),
            |entry: &protoent| entry.p_proto,
        )
    }
}

pub fn set_host_name(name: &[u8]) -> Result<()> {
    // SAFETY: the pointer and length are the slice's.
    check(unsafe { libc::sethostname(name.as_ptr().cast(), name.len()) }).map(drop)
}

/// The index and name of each interface.
pub fn interfaces() -> Result<Vec<(u32, Vec<u8>)>> {
    // SAFETY: the array ends in an entry without a name, and is copied before it is freed.
    unsafe {
        let array = std::ptr::NonNull::new(libc::if_nameindex()).ok_or_else(Errno::last)?;
        let copy =
            |index| Some(array.add(index).as_ref()).and_then(|entry| Some((entry.if_index, copy_text(entry.if_name)?)));
        let all = (0..).map_while(copy).collect();
        libc::if_freenameindex(array.as_ptr());
        Ok(all)
    }
}

pub fn interface_index(name: &CStr) -> Result<u32> {
    // SAFETY: takes a C string.
    Some(unsafe { libc::if_nametoindex(name.as_ptr()) }).filter(|&index| index != 0).ok_or_else(Errno::last)
}

pub fn interface_name(index: u32) -> Result<Vec<u8>> {
    let mut name = [0; INTERFACE_NAME_SIZE];
    // SAFETY: the buffer has the size that the call asks for.
    let found = unsafe { libc::if_indextoname(index, name.as_mut_ptr()) };
    if found.is_null() { Err(Errno::last()) } else { Ok(until_nul(&name)) }
}
