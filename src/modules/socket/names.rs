//! Looking up hosts, services, protocols and interfaces.

use std::ffi::{CStr, CString};

use super::Sockets;
use super::address::{self, HostName};
use crate::modules::arguments::{Decoded, SystemText};
use crate::object::allow_threads;
use crate::os::address::Address;
use crate::os::resolve::{self, AI_NUMERICHOST, Endpoint, Host};
use crate::os::socket::{AF_INET, AF_UNSPEC, SOCK_DGRAM};
use crate::os::system;
use crate::prelude::*;
use crate::runtime::audit;
use crate::types::codecs;

impl IntoPy for Host {
    fn into_py(self) -> PyResult<Owned> {
        let (aliases, addresses) =
            (self.aliases.into_iter().map(Decoded), self.addresses.into_iter().map(address::text));
        (Decoded(self.name), List::collect(aliases), List::collect(addresses)).into_py()
    }
}

impl IntoPy for Endpoint {
    fn into_py(self) -> PyResult<Owned> {
        (self.address.family(), self.kind, self.protocol, Decoded(self.canonical_name), &self.address).into_py()
    }
}

/// As much of some bytes as C would read.
fn up_to_nul(bytes: &Bytes) -> CString {
    CString::new(bytes.as_slice().split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default()
}

fn host_argument(host: &Object) -> PyResult<CString> {
    match (host.downcast::<Str>(), host.downcast::<Bytes>()) {
        (Some(text), _) => Ok(up_to_nul(&*codecs::encode(text, "idna", "strict")?)),
        (_, Some(bytes)) => Ok(up_to_nul(bytes)),
        _ => Err(raise!(TypeError, "getaddrinfo() argument 1 must be string or None")),
    }
}

fn service_argument(port: &Object) -> PyResult<CString> {
    let text = match (port.downcast::<Str>(), port.downcast::<Bytes>()) {
        (Some(text), _) => text.retain(),
        (_, Some(bytes)) => return Ok(up_to_nul(bytes)),
        _ if port.has_index() => port.to_index()?.to_text(10)?,
        _ => return Err(raise!(OSError, "Int or String expected")),
    };
    Ok(up_to_nul(&*codecs::encode(&text, "utf-8", "strict")?))
}

#[methods(FUNCTIONS)]
impl Sockets {
    /// The ways to reach a service on a host, each as (family, type, proto, canonname, sockaddr).
    #[function]
    fn getaddrinfo(
        #[named] host: &Object,
        port: &Object,
        #[default(AF_UNSPEC)] family: i32,
        #[default(0)]
        #[name("type")]
        kind: i32,
        #[default(0)] proto: i32,
        #[default(0)] flags: i32,
    ) -> PyResult<Owned<List>> {
        let name = host.unless_none().map(host_argument).transpose()?;
        let service = port.unless_none().map(service_argument).transpose()?;
        audit("socket.getaddrinfo", || (host, port, family, kind, proto))?;
        let hints = [family, kind, proto, flags];
        List::collect(allow_threads(|| resolve::endpoints(name.as_deref(), service.as_deref(), hints))?)
    }

    /// The host and the service of an address.
    #[function]
    fn getnameinfo(sockaddr: &Object, flags: i32) -> PyResult<Owned> {
        let parts = sockaddr
            .downcast::<Tuple>()
            .ok_or_else(|| raise!(TypeError, "getnameinfo() argument 1 must be a tuple"))?;
        let ([host, port, rest @ ..], ..=4) = (parts.as_slice(), parts.len()) else {
            return Err(raise!(TypeError, "getnameinfo(): illegal sockaddr argument"));
        };
        let (host, port) = (host.extract::<&CStr>()?, service_argument(&*port.extract::<i32>()?.into_py()?)?);
        let flow =
            rest.first().map_or(Ok(0), |flow| address::bounded(flow, address::MOST_FLOW, "getnameinfo", "flowinfo"))?;
        audit("socket.getnameinfo", || (sockaddr,))?;
        let mut endpoints = resolve::endpoints(Some(host), Some(&port), [AF_UNSPEC, SOCK_DGRAM, 0, AI_NUMERICHOST])?;
        let [Endpoint { address, .. }] = &mut endpoints[..] else {
            return Err(raise!(OSError, "sockaddr resolved to multiple addresses"));
        };
        match address {
            Address::V6(address) => {
                address.set_flowinfo(flow);
                address.set_scope_id(rest.get(1).map_or(Ok(0), |scope| scope.extract())?);
            }
            _ if rest.is_empty() => {}
            _ => return Err(raise!(OSError, "IPv4 sockaddr must be 2 tuple")),
        }
        let [host, service] = allow_threads(|| resolve::names_of(address, flags))?;
        (Decoded(host), Decoded(service)).into_py()
    }

    /// This machine's name.
    #[function]
    fn gethostname() -> PyResult<Decoded<Vec<u8>>> {
        audit("socket.gethostname", Tuple::empty)?;
        let [_, name, ..] = system::names()?;
        Ok(Decoded(name))
    }

    /// Renames this machine.
    #[function]
    fn sethostname(name: &Object) -> PyResult<()> {
        let SystemText(text) = name.extract()?;
        audit("socket.sethostname", || (name,))?;
        Ok(resolve::set_host_name(text.to_bytes())?)
    }

    /// A host's IPv4 address.
    #[function]
    fn gethostbyname(host: &Object) -> PyResult<Decoded<Vec<u8>>> {
        audit("socket.gethostbyname", || (host,))?;
        host.extract::<HostName>()?.resolve(AF_INET).map(address::text)
    }

    /// A host's main name, its other names and its IPv4 addresses.
    #[function]
    fn gethostbyname_ex(host: &Object) -> PyResult<Host> {
        audit("socket.gethostbyname", || (host,))?;
        let name = host.extract::<HostName>()?;
        name.resolve(AF_INET)?;
        Ok(allow_threads(|| Host::named(&name.0))?)
    }

    /// The main name, other names and addresses of the host at an address.
    #[function]
    fn gethostbyaddr(host: &Object) -> PyResult<Host> {
        audit("socket.gethostbyaddr", || (host,))?;
        let address = host.extract::<HostName>()?.resolve(AF_UNSPEC)?;
        Ok(allow_threads(|| Host::at(address))?)
    }

    /// A service's port.
    #[function]
    fn getservbyname(servicename: &CStr, protocolname: Option<&CStr>) -> PyResult<u16> {
        audit("socket.getservbyname", || {
            (Decoded(servicename.to_bytes()), protocolname.map(CStr::to_bytes).map(Decoded))
        })?;
        let port = allow_threads(|| resolve::port_of_service(servicename, protocolname));
        port.ok_or_else(|| raise!(OSError, "service/proto not found"))
    }

    /// The service at a port.
    #[function]
    fn getservbyport(port: i32, protocolname: Option<&CStr>) -> PyResult<Decoded<Vec<u8>>> {
        let port = u16::try_from(port).map_err(|_| raise!(OverflowError, "getservbyport: port must be 0-65535."))?;
        audit("socket.getservbyport", || (port, protocolname.map(CStr::to_bytes).map(Decoded)))?;
        let name = allow_threads(|| resolve::service_at_port(port, protocolname));
        name.map(Decoded).ok_or_else(|| raise!(OSError, "port/proto not found"))
    }

    /// A protocol's number.
    #[function]
    fn getprotobyname(name: &CStr) -> PyResult<i32> {
        allow_threads(|| resolve::protocol_number(name)).ok_or_else(|| raise!(OSError, "protocol not found"))
    }

    /// The index and name of each network interface.
    #[function]
    fn if_nameindex() -> PyResult<Owned<List>> {
        List::collect(resolve::interfaces()?.into_iter().map(|(index, name)| (index, Decoded(name))))
    }

    /// The index of a network interface.
    #[function]
    fn if_nametoindex(oname: SystemText) -> PyResult<u32> {
        Ok(resolve::interface_index(&oname.0)?)
    }

    /// The name of a network interface.
    #[function]
    fn if_indextoname(if_index: &Object) -> PyResult<Decoded<Vec<u8>>> {
        Ok(Decoded(resolve::interface_name(super::unsigned(if_index)?)?))
    }
}
