//! The names of hosts, services, protocols and network interfaces.

use std::ffi::{CStr, c_char, c_void};
use std::net::{IpAddr, Ipv4Addr};
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use libc::{AI_NUMERICHOST, AI_PASSIVE, NI_NUMERICHOST};

use super::address::{Address, RawAddress};
use super::call::{Argument, check, copy_text, until_nul, until_null};
use super::socket::{AF_INET, AF_INET6};
use super::{Errno, Result};

/// The room for the name of a network interface, its terminator included.
pub const INTERFACE_NAME_SIZE: usize = libc::IF_NAMESIZE;

unsafe extern "C" {
    fn inet_aton(text: *const c_char, address: *mut [u8; 4]) -> i32;
    fn inet_ntop(family: i32, address: *const c_void, text: *mut c_char, size: u32) -> *const c_char;
    fn gethostbyname(name: *const c_char) -> *const libc::hostent;
    fn gethostbyaddr(address: *const c_void, size: u32, family: i32) -> *const libc::hostent;
    fn __h_errno_location() -> *const i32;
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
        // SAFETY: the description is a static C string.
        _ => Err(Unresolved::Address(status, unsafe { copy_text(libc::gai_strerror(status)) }.unwrap_or_default())),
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

/// The older look-ups answer in static storage.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Host {
    pub name: Vec<u8>,
    pub aliases: Vec<Vec<u8>>,
    pub addresses: Vec<IpAddr>,
}

impl Host {
    pub fn named(name: &CStr) -> Resolved<Host> {
        let _turn = turn();
        // SAFETY: the entry is copied during our turn.
        unsafe { Host::copy(gethostbyname(name.as_ptr())) }
    }

    pub fn at(address: IpAddr) -> Resolved<Host> {
        let (_turn, (family, octets)) = (turn(), packed(address));
        // SAFETY: the length is the address's, and the entry is copied during our turn.
        unsafe { Host::copy(gethostbyaddr(octets.as_ptr().cast(), octets.len() as u32, family)) }
    }

    /// # Safety
    /// `entry` is what a look-up has just returned.
    unsafe fn copy(entry: *const libc::hostent) -> Resolved<Host> {
        // SAFETY: by the contract.
        unsafe {
            let Some(entry) = entry.as_ref() else {
                let code = *__h_errno_location();
                return Err(Unresolved::Host(code, copy_text(libc::hstrerror(code)).unwrap_or_default()));
            };
            let address = |octets: *mut c_char| match entry.h_addrtype {
                AF_INET => IpAddr::from(*octets.cast::<[u8; 4]>()),
                _ => IpAddr::from(*octets.cast::<[u8; 16]>()),
            };
            Ok(Host {
                name: copy_text(entry.h_name).unwrap_or_default(),
                aliases: until_null(entry.h_aliases).filter_map(|alias| copy_text(alias)).collect(),
                addresses: until_null(entry.h_addr_list).map(address).collect(),
            })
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
    let _turn = turn();
    // SAFETY: the entry is read during our turn.
    unsafe { libc::getservbyname(name.as_ptr(), protocol.raw()).as_ref() }
        .map(|entry| u16::from_be(entry.s_port as u16))
}

pub fn service_at_port(port: u16, protocol: Option<&CStr>) -> Option<Vec<u8>> {
    let _turn = turn();
    // SAFETY: the entry is copied during our turn.
    unsafe { copy_text(libc::getservbyport(port.to_be().into(), protocol.raw()).as_ref()?.s_name) }
}

pub fn protocol_number(name: &CStr) -> Option<i32> {
    let _turn = turn();
    // SAFETY: the entry is read during our turn.
    unsafe { libc::getprotobyname(name.as_ptr()).as_ref() }.map(|entry| entry.p_proto)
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
