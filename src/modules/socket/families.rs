//! The addresses of the families that only Linux has.

use crate::modules::arguments::{Decoded, SystemText};
use crate::os::address::{ALGORITHM_KIND_SIZE, ALGORITHM_NAME_SIZE, Address, CanStation, LONGEST_HARDWARE_ADDRESS};
use crate::os::resolve;
use crate::os::socket::{CAN_BCM, CAN_ISOTP, CAN_J1939, CAN_RAW};
use crate::prelude::*;

const TIPC_RANGE: u8 = 1;
const TIPC_NAME: u8 = 2;
const TIPC_PORT: u8 = 3;
const TIPC_CLUSTER_SCOPE: i8 = 2;

/// An unsigned field. As in C, -1 stands for the highest value.
fn word(number: &Object) -> PyResult<u32> {
    Ok(number.extract::<i64>()? as u32)
}

fn word_at(parts: &[&Object], index: usize) -> PyResult<u32> {
    parts.get(index).map_or(Ok(0), |number| word(number))
}

pub fn packet(parts: &[&Object], caller: &str) -> PyResult<Address> {
    let ([interface, protocol, rest @ ..], ..=5) = (parts, parts.len()) else {
        return Err(raise!(TypeError, "AF_PACKET address must be a tuple of two to five elements"));
    };
    let hardware = rest.get(2).map(|hardware| hardware.buffer()).transpose()?;
    if hardware.as_ref().is_some_and(|hardware| hardware.len() > LONGEST_HARDWARE_ADDRESS) {
        return Err(raise!(ValueError, "Hardware address must be 8 bytes or less"));
    }
    Ok(Address::Packet {
        protocol: super::address::bounded(protocol, u16::MAX.into(), caller, "proto")? as u16,
        kind: word_at(rest, 0)? as u8,
        hardware_kind: word_at(rest, 1)? as u16,
        hardware: hardware.as_deref().unwrap_or_default().to_vec(),
        interface: resolve::interface_index(interface.extract()?)?,
    })
}

pub fn virtual_machine(parts: &[&Object]) -> PyResult<Address> {
    let [context, port] = parts else { return Err(raise!(TypeError, "AF_VSOCK address must be a pair (cid, port)")) };
    Ok(Address::VirtualMachine { context: word(context)?, port: word(port)? })
}

pub fn can(parts: &[&Object], protocol: i32, caller: &str) -> PyResult<Address> {
    let malformed = |form| Err(raise!(TypeError, "AF_CAN address must be a tuple (interface, {form})"));
    let station = match (protocol, parts) {
        (CAN_RAW | CAN_BCM, [_]) => CanStation::Any,
        (CAN_ISOTP, [_, receiver, sender]) => CanStation::IsoTp { receiver: word(receiver)?, sender: word(sender)? },
        (CAN_J1939, [_, name, group, address]) => {
            CanStation::J1939 { name: name.extract()?, group: word(group)?, address: word(address)? as u8 }
        }
        (CAN_RAW | CAN_BCM, _) => return malformed(""),
        (CAN_ISOTP, _) => return malformed("rx_id, tx_id"),
        (CAN_J1939, _) => return malformed("name, pgn, addr"),
        _ => return Err(raise!(OSError, "{caller}(): unsupported CAN protocol")),
    };
    let SystemText(name) = parts[0].extract()?;
    let interface = match name.count_bytes() {
        0 => 0,
        resolve::INTERFACE_NAME_SIZE.. => return Err(raise!(OSError, "AF_CAN interface name too long")),
        _ => resolve::interface_index(&name)?,
    };
    Ok(Address::Can { interface, station })
}

pub fn tipc(parts: &[&Object]) -> PyResult<Address> {
    let ([kind, first, second, third, scope @ ..], ..=5) = (parts, parts.len()) else {
        return Err(raise!(TypeError, "AF_TIPC address must be a tuple (addr_type, v1, v2, v3[, scope])"));
    };
    let (kind, first, second, third) = (word(kind)?, word(first)?, word(second)?, word(third)?);
    let numbers = match kind.try_into() {
        Ok(TIPC_RANGE) => [first, second, third],
        Ok(TIPC_NAME) => [first, second, 0],
        Ok(TIPC_PORT) => [second, first, 0],
        _ => return Err(raise!(TypeError, "Invalid address type")),
    };
    let scope = scope.first().map_or(Ok(TIPC_CLUSTER_SCOPE), |scope| scope.extract())?;
    Ok(Address::Tipc { kind: kind as u8, scope, numbers })
}

pub fn algorithm(parts: &[&Object]) -> PyResult<Address> {
    let ([kind, name, rest @ ..], ..=4) = (parts, parts.len()) else {
        return Err(raise!(TypeError, "AF_ALG address must be a tuple (type, name[, feat[, mask]])"));
    };
    let text = |text: &Object, room: usize, what: &str| match text.extract::<&std::ffi::CStr>()?.to_bytes() {
        text if text.len() < room => Ok(text.to_vec()),
        _ => Err(raise!(ValueError, "AF_ALG {what} too long.")),
    };
    Ok(Address::Algorithm {
        kind: text(kind, ALGORITHM_KIND_SIZE, "type")?,
        name: text(name, ALGORITHM_NAME_SIZE, "name")?,
        features: word_at(rest, 0)?,
        mask: word_at(rest, 1)?,
    })
}

/// Empty for any interface, and for one that has gone.
pub fn interface_name(index: u32) -> Decoded<Vec<u8>> {
    Decoded(Some(index).filter(|&index| index != 0).and_then(|it| resolve::interface_name(it).ok()).unwrap_or_default())
}

pub fn describe_can(interface: u32, station: CanStation) -> PyResult<Owned> {
    let interface = interface_name(interface);
    match station {
        CanStation::Any => (interface,).into_py(),
        CanStation::IsoTp { receiver, sender } => (interface, receiver, sender).into_py(),
        CanStation::J1939 { name, group, address } => (interface, name, group, address).into_py(),
    }
}

pub fn describe_tipc(kind: u8, scope: i8, [first, second, third]: [u32; 3]) -> PyResult<Owned> {
    match kind {
        TIPC_RANGE => (kind, first, second, third, scope).into_py(),
        TIPC_NAME => (kind, first, second, second, scope).into_py(),
        TIPC_PORT => (kind, second, first, 0, scope).into_py(),
        _ => Err(raise!(ValueError, "Invalid address type")),
    }
}
