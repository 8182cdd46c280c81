//! The functions that OpenSSL calls back, which convert their arguments for `events` and `transport`, and installing
//! them.
//!
//! They run inside a call that the connection is making, so it is alive and the instance's lock is held.

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_void};
use std::sync::OnceLock;
use std::{ptr, slice};

use openssl_sys as sys;

use super::{BIO_new, BioMethod, Ssl, SslContext, Text, raw};
use crate::modules::foreign::lent::bytes_at;
use crate::modules::ssl::connection::Connection;
use crate::modules::ssl::transport::Moved;
use crate::object::boundary::contain;

type MessageHook = unsafe extern "C" fn(c_int, c_int, c_int, *const u8, usize, Subject<'_>, *mut c_void);
type ClientKeyHook = unsafe extern "C" fn(Subject<'_>, Text<'_>, *mut u8, c_uint, *mut u8, c_uint) -> c_uint;
type ServerKeyHook = unsafe extern "C" fn(Subject<'_>, Text<'_>, *mut u8, c_uint) -> c_uint;
type PasswordHook = unsafe extern "C" fn(*mut u8, c_int, c_int, *mut c_void) -> c_int;

unsafe extern "C" {
    safe fn SSL_set_msg_callback(ssl: &Ssl, hook: Option<MessageHook>);
    safe fn SSL_CTX_set_keylog_callback(context: &SslContext, hook: Option<extern "C" fn(Subject<'_>, Text<'_>)>);
    safe fn SSL_CTX_set_psk_client_callback(context: &SslContext, hook: Option<ClientKeyHook>);
    safe fn SSL_CTX_set_psk_server_callback(context: &SslContext, hook: Option<ServerKeyHook>);
    fn SSL_CTX_set_default_passwd_cb(context: &SslContext, hook: Option<PasswordHook>);
    fn SSL_CTX_set_default_passwd_cb_userdata(context: &SslContext, argument: *mut c_void);
    safe fn BIO_get_new_index() -> c_int;
}

/// The slot of a connection's extra data that the library leaves to the application.
const OWN_SLOT: c_int = 0;

/// What the library is calling back about. One is only made of the `SSL` that it passes to a hook.
#[repr(transparent)]
struct Subject<'a>(&'a Ssl);

impl<'a> Subject<'a> {
    fn connection(self) -> &'a Connection {
        // SAFETY: `attach` stored the connection before any call that can call back.
        unsafe { &*sys::SSL_get_ex_data(raw(self.0), OWN_SLOT).cast() }
    }
}

/// # Safety
/// The library is calling back about `bio`, which `attach` made.
unsafe fn transfer(bio: *mut sys::BIO, retry: c_int, work: impl FnOnce(&Connection) -> Moved) -> c_int {
    // SAFETY: `attach` stored the connection.
    contain(|| unsafe {
        sys::BIO_clear_retry_flags(bio);
        match work(&*sys::BIO_get_data(bio).cast()) {
            Moved::Bytes(count) => return count as c_int,
            Moved::Later => sys::BIO_set_flags(bio, retry | sys::BIO_FLAGS_SHOULD_RETRY),
            Moved::Failed => {}
        }
        -1
    })
}

unsafe extern "C" fn receive(bio: *mut sys::BIO, room: *mut c_char, length: c_int) -> c_int {
    if room.is_null() {
        return 0;
    }
    // SAFETY: the library lends that much room.
    unsafe {
        let room = slice::from_raw_parts_mut(room.cast(), length as usize);
        transfer(bio, sys::BIO_FLAGS_READ, |connection| connection.transport.receive(room))
    }
}

unsafe extern "C" fn send(bio: *mut sys::BIO, data: *const c_char, length: c_int) -> c_int {
    // SAFETY: the library lends that many bytes.
    unsafe {
        let data = bytes_at(data, length as usize);
        transfer(bio, sys::BIO_FLAGS_WRITE, |connection| connection.transport.send(data))
    }
}

unsafe extern "C" fn control(bio: *mut sys::BIO, command: c_int, _: c_long, _: *mut c_void) -> c_long {
    match command {
        // SAFETY: this is only asked after a read, and `attach` stored the connection.
        sys::BIO_CTRL_EOF => unsafe { &*sys::BIO_get_data(bio).cast::<Connection>() }.transport.has_ended().into(),
        sys::BIO_CTRL_FLUSH => 1,
        _ => 0,
    }
}

/// Makes the library move a connection's bytes through its transport, and call it back.
pub fn attach(connection: &Connection) -> Option<()> {
    static METHOD: OnceLock<usize> = OnceLock::new();
    const SOURCE_AND_SINK: c_int = 0x400;
    // SAFETY: the method is filled in before it is shared, and is never freed. An object does not move, and this one
    // owns the `SSL`, which takes over the `BIO`.
    unsafe {
        let method = *METHOD.get_or_init(|| {
            let method = sys::BIO_meth_new(BIO_get_new_index() | SOURCE_AND_SINK, c"rvm".as_ptr());
            if !method.is_null() {
                sys::BIO_meth_set_read__fixed_rust(method, Some(receive));
                sys::BIO_meth_set_write__fixed_rust(method, Some(send));
                sys::BIO_meth_set_ctrl__fixed_rust(method, Some(control));
            }
            method.expose_provenance()
        });
        let bio = std::mem::ManuallyDrop::new(BIO_new(ptr::with_exposed_provenance::<BioMethod>(method).as_ref()?)?);
        let (bio, ssl) = (raw(&**bio), raw(&*connection.ssl));
        sys::BIO_set_data(bio, raw(connection));
        sys::BIO_set_init(bio, 1);
        sys::SSL_set_bio(ssl, bio, bio);
        (sys::SSL_set_ex_data(ssl, OWN_SLOT, raw(connection)) == 1).then_some(())
    }
}

impl Ssl {
    pub fn report_messages(&self, is_on: bool) {
        unsafe extern "C" fn hook(
            is_sent: c_int,
            version: c_int,
            content: c_int,
            data: *const u8,
            length: usize,
            subject: Subject<'_>,
            _: *mut c_void,
        ) {
            // SAFETY: the library lends that many bytes.
            contain(|| unsafe {
                subject.connection().on_message(is_sent != 0, version, content, bytes_at(data, length))
            });
        }
        SSL_set_msg_callback(self, is_on.then_some(hook));
    }
}

impl SslContext {
    pub fn report_server_names(&self, is_on: bool) {
        unsafe extern "C" fn hook(ssl: *mut sys::SSL, alert: *mut c_int, _: *mut c_void) -> c_int {
            // SAFETY: the library is calling back, and lends a place for the alert.
            let (connection, alert) = unsafe { (Subject(&*ssl.cast()).connection(), &mut *alert) };
            match contain(|| Some(connection.on_server_name())) {
                Some(Ok(())) => return sys::SSL_TLSEXT_ERR_OK,
                Some(Err(refusal)) => *alert = refusal,
                None => {}
            }
            sys::SSL_TLSEXT_ERR_ALERT_FATAL
        }
        // SAFETY: the context is live.
        unsafe { sys::SSL_CTX_set_tlsext_servername_callback__fixed_rust(raw(self), is_on.then_some(hook)) };
    }

    pub fn report_protocol_offers(&self) {
        unsafe extern "C" fn hook(
            ssl: *mut sys::SSL,
            chosen: *mut *const u8,
            chosen_length: *mut u8,
            offer: *const u8,
            length: c_uint,
            _: *mut c_void,
        ) -> c_int {
            // SAFETY: the library lends the offer, into which the choice may point, and places for that.
            contain(|| unsafe {
                let choice = Subject(&*ssl.cast()).connection().on_protocol_offer(bytes_at(offer, length as usize))?;
                (*chosen, *chosen_length) = (choice.as_ptr(), choice.len() as u8);
                Some(sys::SSL_TLSEXT_ERR_OK)
            })
            .unwrap_or(sys::SSL_TLSEXT_ERR_NOACK)
        }
        // SAFETY: the context is live.
        unsafe { sys::SSL_CTX_set_alpn_select_cb__fixed_rust(raw(self), Some(hook), ptr::null_mut()) }
    }

    pub fn report_secrets(&self, is_on: bool) {
        extern "C" fn hook(subject: Subject<'_>, line: Text<'_>) {
            contain(|| subject.connection().on_secret(line.get().map_or(&[], CStr::to_bytes)));
        }
        SSL_CTX_set_keylog_callback(self, is_on.then_some(hook));
    }

    pub fn ask_for_client_keys(&self, is_on: bool) {
        unsafe extern "C" fn hook(
            subject: Subject<'_>,
            hint: Text<'_>,
            identity: *mut u8,
            identity_room: c_uint,
            key: *mut u8,
            key_room: c_uint,
        ) -> c_uint {
            // SAFETY: the library is calling back, and lends that much room.
            contain(|| unsafe {
                let identity = slice::from_raw_parts_mut(identity, identity_room as usize);
                subject.connection().on_client_key(
                    hint.get(),
                    identity,
                    slice::from_raw_parts_mut(key, key_room as usize),
                )
            })
            .map_or(0, |length| length as c_uint)
        }
        SSL_CTX_set_psk_client_callback(self, is_on.then_some(hook));
    }

    pub fn ask_for_server_keys(&self, is_on: bool) {
        unsafe extern "C" fn hook(subject: Subject<'_>, identity: Text<'_>, key: *mut u8, room: c_uint) -> c_uint {
            // SAFETY: the library is calling back, and lends that much room.
            contain(|| unsafe {
                subject.connection().on_server_key(identity.get(), slice::from_raw_parts_mut(key, room as usize))
            })
            .map_or(0, |length| length as c_uint)
        }
        SSL_CTX_set_psk_server_callback(self, is_on.then_some(hook));
    }

    /// Runs `load`, during which `ask` writes any password that is needed and tells its length.
    pub fn with_password<R>(&self, mut ask: &mut AskPassword<'_>, load: impl FnOnce() -> R) -> R {
        unsafe extern "C" fn hook(room: *mut u8, length: c_int, _: c_int, ask: *mut c_void) -> c_int {
            // SAFETY: the argument is the one below, and the library lends that much room.
            contain(|| unsafe {
                (*ask.cast::<&mut AskPassword<'_>>())(slice::from_raw_parts_mut(room, length as usize))
            })
            .map_or(-1, |length| length as c_int)
        }
        // SAFETY: the hook is removed before `ask` goes. A connection that is made meanwhile copies it, but only
        // functions that rvm does not use would call that copy.
        unsafe {
            SSL_CTX_set_default_passwd_cb(self, Some(hook));
            SSL_CTX_set_default_passwd_cb_userdata(self, (&raw mut ask).cast());
            let result = load();
            SSL_CTX_set_default_passwd_cb(self, None);
            SSL_CTX_set_default_passwd_cb_userdata(self, ptr::null_mut());
            result
        }
    }
}

pub type AskPassword<'a> = dyn FnMut(&mut [u8]) -> Option<usize> + 'a;
