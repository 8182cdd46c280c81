//! What a connection does when the library calls it back, which is mostly to call a function of its context.

use std::ffi::CStr;
use std::io::Write;

use super::connection::Connection;
use super::library::SSL_get_servername;
use crate::prelude::*;
use crate::runtime::reporting::report_failed_callback;
use crate::types::codecs;

const HANDSHAKE_FAILURE: i32 = 40;
const INTERNAL_ERROR: i32 = 80;

/// The names in a list where each comes after its length.
fn protocol_names(mut list: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = *list.split_off_first()?;
        list.split_off(..usize::from(length))
    })
}

/// Copies bytes to the start of `room` if they fit, and tells how many.
fn fill(room: &mut [u8], bytes: &[u8]) -> Option<usize> {
    room.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(bytes.len())
}

/// The argument of a callback for pre-shared keys, unless the peer has sent what is not UTF-8.
fn key_argument(text: Option<&CStr>) -> Option<Option<&str>> {
    text.filter(|text| !text.is_empty()).map(CStr::to_str).transpose().ok()
}

impl Connection {
    /// What callbacks are given for this connection, unless that has gone.
    fn representative(&self) -> Option<Owned> {
        match self.owner.get() {
            Some(owner) => owner.target(),
            None => Some(
                self.transport
                    .socket()
                    .map_err(Raised::clear)
                    .ok()?
                    .map_or_else(|| self.to_object(), Owned::into_object),
            ),
        }
    }

    /// The error is the alert to send.
    pub fn on_server_name(&self) -> Result<(), i32> {
        let context = self.context.get();
        let Some(callback) = context.name_callback.get() else { return Ok(()) };
        let connection = self.representative().ok_or(INTERNAL_ERROR)?;
        let refuse = |alert: i32| {
            let callback = &*callback;
            move |raised| {
                report_failed_callback(raised, "ssl servername callback", callback);
                alert
            }
        };
        let name = SSL_get_servername(&self.ssl, openssl_sys::TLSEXT_NAMETYPE_host_name).get();
        let name = name.map(|name| codecs::decode(name.to_bytes(), "ascii", "strict")).into_py();
        let name = name.map_err(refuse(INTERNAL_ERROR))?;
        self.is_choosing_context.set(true);
        let verdict = callback.call(&[&connection, &name, &context]);
        self.is_choosing_context.set(false);
        let verdict = verdict.map_err(refuse(HANDSHAKE_FAILURE))?;
        if verdict.is_none() { Ok(()) } else { Err(verdict.extract().map_err(refuse(INTERNAL_ERROR))?) }
    }

    /// The first of the server's application protocols that the client offers.
    pub fn on_protocol_offer<'a>(&self, offer: &'a [u8]) -> Option<&'a [u8]> {
        let own = self.context.get().application_protocols.get()?;
        protocol_names(own.as_slice()).find_map(|name| protocol_names(offer).find(|offered| *offered == name))
    }

    pub fn on_message(&self, is_sent: bool, version: i32, content: i32, data: &[u8]) {
        const RECORD_HEADER: i32 = 0x100;
        const INNER_CONTENT: i32 = 0x101;
        let callback = self.context.get().message_callback.get();
        let Some(callback) = callback.filter(|_| !self.interruption.is_set()) else { return };
        let (version, message) = match (content, data) {
            // A change of ciphers has no type, and Python has made one up.
            (20, _) => (version, 0x101),
            (21, &[_, kind, ..]) | (22 | INNER_CONTENT, &[kind, ..]) => (version, kind.into()),
            (RECORD_HEADER, &[kind, major, minor, ..]) => (u16::from_be_bytes([major, minor]).into(), kind.into()),
            _ => (version, -1),
        };
        let direction = if is_sent { "write" } else { "read" };
        let arguments = Tuple::try_collect(values![self.representative(), direction, version, content, message, data]);
        if let Err(raised) = arguments.and_then(|arguments| callback.call(arguments.as_slice())) {
            self.interruption.set(raised.take());
        }
    }

    pub fn on_secret(&self, line: &[u8]) {
        let context = self.context.get();
        let written = context.key_log.borrow().as_ref().map(|mut file| file.write_all(&[line, b"\n"].concat()));
        if let Some(Err(error)) = written {
            self.interruption.set(Raised::from(crate::os::Errno::from(error)).take());
        }
    }

    /// Writes the client's identity and key, and tells the key's length.
    pub fn on_client_key(&self, hint: Option<&CStr>, identity_room: &mut [u8], key_room: &mut [u8]) -> Option<usize> {
        let (callback, hint) = (self.context.get().client_key_callback.get()?, key_argument(hint)?);
        let mut ask = || -> PyResult<Option<usize>> {
            let answer = callback.call(&[&*hint.into_py()?])?;
            let &[identity, key] = answer.extract::<&Tuple>()?.as_slice() else {
                return Err(raise!(TypeError, "the callback must return an identity and a key"));
            };
            let identity = identity.unless_none().map_or(Ok(c""), Object::extract::<&CStr>)?;
            let key = key.buffer()?;
            Ok(fill(identity_room, identity.to_bytes_with_nul()).and_then(|_| fill(key_room, &key)))
        };
        ask().map_err(|raised| report_failed_callback(raised, "ssl PSK client callback", &callback)).ok()?
    }

    /// Writes the key for a client's identity, and tells its length.
    pub fn on_server_key(&self, identity: Option<&CStr>, room: &mut [u8]) -> Option<usize> {
        let (callback, identity) = (self.context.get().server_key_callback.get()?, key_argument(identity)?);
        let key = identity.into_py().and_then(|identity| callback.call(&[&identity])?.buffer());
        fill(room, &key.map_err(|raised| report_failed_callback(raised, "ssl PSK server callback", &callback)).ok()?)
    }
}
