//! The addresses of sockets, and the bytes that the system has for them.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddrV4, SocketAddrV6};

use libc::{AF_ALG, AF_CAN, AF_INET, AF_INET6, AF_NETLINK, AF_PACKET, AF_TIPC, AF_UNIX, AF_UNSPEC, AF_VSOCK};

/// The room for a path in an address, its terminator included.
pub const UNIX_PATH_SIZE: usize = 108;
pub const LONGEST_HARDWARE_ADDRESS: usize = 8;
/// The room for the kind and for the name of an algorithm, their terminators included.
pub const ALGORITHM_KIND_SIZE: usize = 14;
pub const ALGORITHM_NAME_SIZE: usize = 64;

/// An interface is known by its index, where 0 stands for any.
#[derive(Clone)]
pub enum Address {
    /// What an unconnected peer has.
    Missing,
    V4(SocketAddrV4),
    V6(SocketAddrV6),
    /// A path, or a name that starts with NUL.
    Unix(Vec<u8>),
    Netlink {
        process: u32,
        groups: u32,
    },
    Packet {
        interface: u32,
        protocol: u16,
        kind: u8,
        hardware_kind: u16,
        hardware: Vec<u8>,
    },
    VirtualMachine {
        context: u32,
        port: u32,
    },
    Can {
        interface: u32,
        station: CanStation,
    },
    /// What the numbers mean depends on the kind.
    Tipc {
        kind: u8,
        scope: i8,
        numbers: [u32; 3],
    },
    Algorithm {
        kind: Vec<u8>,
        name: Vec<u8>,
        features: u32,
        mask: u32,
    },
    /// A family, and the bytes after it.
    Other(u16, Vec<u8>),
}

/// What a protocol on the CAN bus adds to the interface.
#[derive(Clone, Copy)]
pub enum CanStation {
    Any,
    IsoTp { receiver: u32, sender: u32 },
    J1939 { name: u64, group: u32, address: u8 },
}

/// A `sockaddr` and its length.
#[repr(C, align(8))]
pub(super) struct RawAddress {
    bytes: [u8; size_of::<libc::sockaddr_storage>()],
    pub(super) length: u32,
}

impl RawAddress {
    pub(super) fn room() -> RawAddress {
        RawAddress { bytes: [0; _], length: size_of::<libc::sockaddr_storage>() as u32 }
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> RawAddress {
        RawAddress { length: 0, ..RawAddress::room() }.then(bytes)
    }

    /// Appends as much of a field as fits.
    fn then(mut self, field: &[u8]) -> RawAddress {
        let room = &mut self.bytes[self.length as usize..];
        let length = field.len().min(room.len());
        room[..length].copy_from_slice(&field[..length]);
        RawAddress { length: self.length + length as u32, ..self }
    }

    fn word(self, word: u32) -> RawAddress {
        self.then(&word.to_ne_bytes())
    }

    /// Pads with zeros up to a length.
    fn up_to(self, length: usize) -> RawAddress {
        RawAddress { length: self.length.max(length as u32), ..self }
    }

    pub(super) fn pointer(&mut self) -> *mut libc::sockaddr {
        self.bytes.as_mut_ptr().cast()
    }

    fn field<const SIZE: usize>(&self, offset: usize) -> [u8; SIZE] {
        std::array::from_fn(|index| self.bytes[offset + index])
    }

    pub(super) fn decode(&self) -> Address {
        let (family, port) = (u16::from_ne_bytes(self.field(0)), u16::from_be_bytes(self.field(2)));
        let word = |offset| u32::from_ne_bytes(self.field(offset));
        let text = |bytes: &[u8]| bytes.iter().copied().take_while(|&byte| byte != 0).collect();
        let Some(rest) = self.bytes.get(2..self.bytes.len().min(self.length as usize)) else { return Address::Missing };
        match family.into() {
            AF_INET => Address::V4(SocketAddrV4::new(Ipv4Addr::from(self.field(4)), port)),
            AF_INET6 => {
                let host = Ipv6Addr::from(self.field::<16>(8));
                Address::V6(SocketAddrV6::new(host, port, u32::from_be(word(4)), word(24)))
            }
            AF_UNIX if rest.starts_with(&[0]) => Address::Unix(rest.to_vec()),
            AF_UNIX => Address::Unix(text(rest)),
            AF_NETLINK => Address::Netlink { process: word(4), groups: word(8) },
            AF_PACKET => Address::Packet {
                interface: word(4),
                protocol: port,
                kind: self.bytes[10],
                hardware_kind: u16::from_ne_bytes(self.field(8)),
                hardware: self.bytes[12..].iter().copied().take(self.bytes[11].into()).collect(),
            },
            AF_VSOCK => Address::VirtualMachine { context: word(8), port: word(4) },
            AF_CAN => {
                // Each protocol gives only as much of the address as it uses.
                let station = match self.length {
                    16 => CanStation::IsoTp { receiver: word(8), sender: word(12) },
                    21 => {
                        let name = u64::from_ne_bytes(self.field(8));
                        CanStation::J1939 { name, group: word(16), address: self.bytes[20] }
                    }
                    _ => CanStation::Any,
                };
                Address::Can { interface: word(4), station }
            }
            AF_TIPC => Address::Tipc { kind: self.bytes[2], scope: self.bytes[3] as i8, numbers: [4, 8, 12].map(word) },
            AF_ALG => Address::Algorithm {
                kind: text(&self.bytes[2..16]),
                name: text(&self.bytes[24..]),
                features: word(16),
                mask: word(20),
            },
            _ => Address::Other(family, self.bytes[2..size_of::<libc::sockaddr>()].to_vec()),
        }
    }
}

impl Address {
    pub fn family(&self) -> i32 {
        match self {
            Address::Missing => AF_UNSPEC,
            Address::V4(_) => AF_INET,
            Address::V6(_) => AF_INET6,
            Address::Unix(_) => AF_UNIX,
            Address::Netlink { .. } => AF_NETLINK,
            Address::Packet { .. } => AF_PACKET,
            Address::VirtualMachine { .. } => AF_VSOCK,
            Address::Can { .. } => AF_CAN,
            Address::Tipc { .. } => AF_TIPC,
            Address::Algorithm { .. } => AF_ALG,
            Address::Other(family, _) => (*family).into(),
        }
    }

    pub(super) fn encode(&self) -> RawAddress {
        let raw = RawAddress::from_bytes(&(self.family() as u16).to_ne_bytes());
        match *self {
            Address::Missing => RawAddress::from_bytes(&[]),
            Address::V4(address) => {
                let raw = raw.then(&address.port().to_be_bytes()).then(&address.ip().octets());
                raw.up_to(size_of::<libc::sockaddr_in>())
            }
            Address::V6(address) => {
                let raw = raw.then(&address.port().to_be_bytes()).word(address.flowinfo().to_be());
                raw.then(&address.ip().octets()).word(address.scope_id())
            }
            Address::Netlink { process, groups } => raw.up_to(4).word(process).word(groups),
            Address::Packet { interface, protocol, kind, hardware_kind, ref hardware } => {
                let raw = raw.then(&protocol.to_be_bytes()).word(interface).then(&hardware_kind.to_ne_bytes());
                raw.then(&[kind, hardware.len() as u8]).then(hardware).up_to(size_of::<libc::sockaddr_ll>())
            }
            Address::VirtualMachine { context, port } => {
                raw.up_to(4).word(port).word(context).up_to(size_of::<libc::sockaddr_vm>())
            }
            Address::Can { interface, station } => {
                let raw = raw.up_to(4).word(interface);
                let raw = match station {
                    CanStation::Any => raw,
                    CanStation::IsoTp { receiver, sender } => raw.word(receiver).word(sender),
                    CanStation::J1939 { name, group, address } => {
                        raw.then(&name.to_ne_bytes()).word(group).then(&[address])
                    }
                };
                raw.up_to(size_of::<libc::sockaddr_can>())
            }
            Address::Tipc { kind, scope, numbers } => {
                numbers.into_iter().fold(raw.then(&[kind, scope as u8]), RawAddress::word)
            }
            Address::Algorithm { ref kind, ref name, features, mask } => {
                raw.then(kind).up_to(16).word(features).word(mask).then(name).up_to(size_of::<libc::sockaddr_alg>())
            }
            Address::Unix(ref rest) | Address::Other(_, ref rest) => raw.then(rest),
        }
    }
}
