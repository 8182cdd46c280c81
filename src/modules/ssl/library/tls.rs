//! The calls on contexts, connections and sessions that pass memory by its address and length.

use std::ffi::{c_int, c_long, c_uint};

use super::*;
use crate::modules::foreign::lent::bytes_at;

impl Cipher {
    pub fn description(&self) -> String {
        let mut room = [0u8; 512];
        // SAFETY: the length is the array's.
        unsafe { openssl_sys::SSL_CIPHER_description(raw(self), room.as_mut_ptr().cast(), room.len() as c_int - 1) };
        CStr::from_bytes_until_nul(&room).unwrap_or_default().to_string_lossy().trim_end_matches('\n').to_owned()
    }
}

impl SslSession {
    pub fn id(&self) -> &[u8] {
        let mut length = 0;
        // SAFETY: the session tells where its id is, and how long.
        unsafe { bytes_at(openssl_sys::SSL_SESSION_get_id(raw(self), &mut length), length as usize) }
    }
}

/// The settings and counters of a context that are plain numbers, by the library's command for each.
#[derive(Clone, Copy)]
pub enum Control {
    Sessions = 20,
    Connects,
    GoodConnects,
    RenegotiatedConnects,
    Accepts,
    GoodAccepts,
    RenegotiatedAccepts,
    Hits,
    Misses = 29,
    Timeouts,
    CacheFull,
    AddModes = 33,
    SetLeastVersion = 123,
    SetGreatestVersion,
    LeastVersion = 130,
    GreatestVersion,
}

impl SslContext {
    pub fn control(&self, command: Control, value: c_int) -> c_long {
        // SAFETY: none of these commands uses the pointer.
        unsafe { openssl_sys::SSL_CTX_ctrl(raw(self), command as c_int, value.into(), ptr::null_mut()) }
    }

    pub fn set_group(&self, mut group: c_int) -> bool {
        const SET_GROUPS: c_int = 91;
        // SAFETY: the command reads an array of numbers, here of one.
        unsafe { openssl_sys::SSL_CTX_ctrl(raw(self), SET_GROUPS, 1, (&raw mut group).cast()) == 1 }
    }

    /// Reads Diffie-Hellman parameters, and uses them.
    pub fn read_dh_parameters(&self, file: &Bio) -> bool {
        let parameters = PEM_read_bio_DHparams(file, None, None, Text::new(c""));
        // SAFETY: the parameters are ours to free, and the context counts its own reference.
        unsafe {
            let is_set = !parameters.is_null() && openssl_sys::SSL_CTX_set_tmp_dh(raw(self), parameters) == 1;
            openssl_sys::DH_free(parameters);
            is_set
        }
    }

    pub fn offer_protocols(&self, list: &[u8]) -> bool {
        // SAFETY: the length is at most the slice's, which is copied.
        unsafe { openssl_sys::SSL_CTX_set_alpn_protos(raw(self), list.as_ptr(), list.len() as c_uint) == 0 }
    }
}

impl Ssl {
    /// The count, or what to ask `SSL_get_error` about.
    pub fn read(&self, room: &mut [u8]) -> Result<usize, c_int> {
        let mut count = 0;
        // SAFETY: the length is the slice's.
        let result = unsafe { openssl_sys::SSL_read_ex(raw(self), room.as_mut_ptr().cast(), room.len(), &mut count) };
        if result > 0 { Ok(count) } else { Err(result) }
    }

    pub fn write(&self, data: &[u8]) -> Result<usize, c_int> {
        let mut count = 0;
        // SAFETY: the length is the slice's.
        let result = unsafe { openssl_sys::SSL_write_ex(raw(self), data.as_ptr().cast(), data.len(), &mut count) };
        if result > 0 { Ok(count) } else { Err(result) }
    }

    /// Sets the name that the server is asked for.
    pub fn announce_host(&self, name: &CStr) -> bool {
        // SAFETY: the name is only read, and is copied.
        unsafe { openssl_sys::SSL_set_tlsext_host_name(raw(self), name.as_ptr().cast_mut()) == 1 }
    }

    /// Sets the name that the server's certificate must have.
    pub fn require_host(&self, name: &CStr) -> bool {
        // SAFETY: the length is the name's, which is copied.
        unsafe { X509_VERIFY_PARAM_set1_host(SSL_get0_param(self), Text::new(name), name.count_bytes()) == 1 }
    }

    /// Sets the name under which a server's sessions can be resumed.
    pub fn name_sessions(&self, name: &[u8]) -> bool {
        // SAFETY: the length is at most the slice's, which is copied.
        unsafe { SSL_set_session_id_context(self, name.as_ptr(), name.len() as c_uint) == 1 }
    }

    pub fn selected_protocol(&self) -> &[u8] {
        let (mut start, mut length) = (ptr::null(), 0);
        // SAFETY: the connection tells where the name is, and how long.
        unsafe {
            openssl_sys::SSL_get0_alpn_selected(raw(self), &mut start, &mut length);
            bytes_at(start, length as usize)
        }
    }

    /// The last `Finished` message of this end, or of the other.
    pub fn finished_message(&self, is_own: bool) -> Vec<u8> {
        let mut room = [0u8; 128];
        let get = if is_own { openssl_sys::SSL_get_finished } else { openssl_sys::SSL_get_peer_finished };
        // SAFETY: the length is the array's.
        let length = unsafe { get(raw(self), room.as_mut_ptr().cast(), room.len()) };
        room[..length.min(room.len())].to_vec()
    }
}

pub fn add_entropy(data: &[u8], entropy: f64) {
    // SAFETY: the length is at most the slice's.
    unsafe { openssl_sys::RAND_add(data.as_ptr().cast(), data.len().min(c_int::MAX as usize) as c_int, entropy) }
}
