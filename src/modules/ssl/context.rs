//! `_SSLContext`: the settings that connections are made with.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use super::connection::Connection;
use super::library::*;
use super::transport::{MemoryBio, Transport};
use super::{credentials, error, option, protocol};
use crate::modules::arguments::{SystemText, non_negative};
use crate::modules::foreign::{Charge, Exclusive};
use crate::modules::socket::Socket;
use crate::os::Errno;
use crate::prelude::*;
use crate::runtime::warn;
use crate::types::bytes::BytesLike;
use crate::types::exception::os_error;

pub const DEFAULT_CIPHERS: &CStr =
    c"@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:!aNULL:!eNULL:!aDSS:!SHA1:!AESCCM";

/// About what the library allocates for a context that has no certificates.
pub const FOOTPRINT: usize = 24 << 10;

pub const CERT_NONE: i32 = 0;
pub const CERT_OPTIONAL: i32 = 1;
pub const CERT_REQUIRED: i32 = 2;

pub const LEAST_SUPPORTED: i32 = -2;
pub const GREATEST_SUPPORTED: i32 = -1;

#[layout]
pub struct Context {
    base: Object,
    pub inner: Handle<SslContext>,
    pub charge: Charge,
    /// Held while a key is loaded, since the password is asked for through the context.
    pub loading: Exclusive<()>,
    pub protocol: i32,
    pub checks_hostname: Cell<bool>,
    pub authenticates_later: Cell<bool>,
    /// Each name after its length.
    pub application_protocols: Field<Bytes>,
    pub name_callback: Field,
    pub message_callback: Field,
    pub client_key_callback: Field,
    pub server_key_callback: Field,
    key_log_name: Field,
    #[untraced]
    pub key_log: RefCell<Option<File>>,
}

fn deprecated(name: &str) -> PyResult<()> {
    warn(exc::DeprecationWarning, &format!("ssl.{name} is deprecated"), 2)
}

/// Stores a callback or `None`, and tells whether there now is one.
fn set_callback(field: &Field, value: &Object, complaint: &str) -> PyResult<bool> {
    if !value.is_none() && !value.is_callable() {
        return Err(raise!(TypeError, "{complaint}"));
    }
    field.set(value.unless_none().map(Object::retain));
    Ok(field.is_set())
}

fn describe_cipher(cipher: &Cipher) -> PyResult<Owned<Dict>> {
    let (fields, mut algorithm_bits) = (Dict::new()?, 0);
    fields.set_str("id", SSL_CIPHER_get_id(cipher))?;
    fields.set_str("name", SSL_CIPHER_get_name(cipher))?;
    fields.set_str("protocol", SSL_CIPHER_get_version(cipher))?;
    fields.set_str("description", cipher.description())?;
    fields.set_str("strength_bits", SSL_CIPHER_get_bits(cipher, Some(&mut algorithm_bits)))?;
    fields.set_str("alg_bits", algorithm_bits)?;
    fields.set_str("aead", SSL_CIPHER_is_aead(cipher) != 0)?;
    for (key, number) in [
        ("symmetric", SSL_CIPHER_get_cipher_nid(cipher)),
        ("digest", SSL_CIPHER_get_digest_nid(cipher)),
        ("kea", SSL_CIPHER_get_kx_nid(cipher)),
        ("auth", SSL_CIPHER_get_auth_nid(cipher)),
    ] {
        fields.set_str(key, (number != 0).then(|| OBJ_nid2ln(number)))?;
    }
    Ok(fields)
}

impl Context {
    fn verification(&self) -> &VerifyParameters {
        SSL_CTX_get0_param(&self.inner)
    }

    fn require(&self, demand: i32) -> PyResult<()> {
        let mode = match demand {
            CERT_NONE => openssl_sys::SSL_VERIFY_NONE,
            CERT_OPTIONAL => openssl_sys::SSL_VERIFY_PEER,
            CERT_REQUIRED => openssl_sys::SSL_VERIFY_PEER | openssl_sys::SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
            _ => return Err(raise!(ValueError, "invalid value for verify_mode")),
        };
        SSL_CTX_set_verify(&self.inner, mode, None);
        Ok(())
    }

    fn version_bound(&self, command: Control, unbounded: i32) -> i32 {
        match self.inner.control(command, 0) as i32 {
            version if version == 0 || protocol::only_version(self.protocol).is_some() => unbounded,
            version => version,
        }
    }

    /// `unbounded` is the constant that lifts this bound.
    fn set_version_bound(&self, command: Control, unbounded: i32, version: i32) -> PyResult<()> {
        if protocol::only_version(self.protocol).is_some() {
            let complaint = "The context's protocol doesn't support modification of highest and lowest version.";
            return Err(raise!(ValueError, "{complaint}"));
        }
        let bound = match version {
            _ if version == unbounded => 0,
            LEAST_SUPPORTED => openssl_sys::TLS1_VERSION,
            GREATEST_SUPPORTED => openssl_sys::TLS1_3_VERSION,
            openssl_sys::SSL3_VERSION => deprecated("TLSVersion.SSLv3").map(|()| version)?,
            openssl_sys::TLS1_VERSION => deprecated("TLSVersion.TLSv1").map(|()| version)?,
            openssl_sys::TLS1_1_VERSION => deprecated("TLSVersion.TLSv1_1").map(|()| version)?,
            openssl_sys::TLS1_2_VERSION | openssl_sys::TLS1_3_VERSION => version,
            _ => return Err(raise!(ValueError, "Unsupported TLS/SSL version {version:#x}")),
        };
        match self.inner.control(command, bound) {
            0 => Err(raise!(ValueError, "Unsupported protocol version {version:#x}")),
            _ => Ok(()),
        }
    }
}

/// The settings, certificates and keys that TLS connections are made with.
#[class(name = "_ssl._SSLContext", flags(BASE_TYPE), include(credentials::METHODS))]
impl Context {
    #[slot]
    fn new(class: &Type, protocol: i32) -> PyResult<Owned<Self>> {
        const MOVING_WRITE_BUFFER: i32 = 2;
        const RELEASE_BUFFERS: i32 = 0x10;
        const NO_PARTIAL_WILDCARDS: u32 = 4;
        let method = match protocol {
            protocol::CLIENT => TLS_client_method(),
            protocol::SERVER => TLS_server_method(),
            _ => {
                let unknown = || raise!(ValueError, "invalid or unsupported protocol version {protocol}");
                deprecated(protocol::ALL.iter().find(|it| it.1 == protocol).ok_or_else(unknown)?.0)?;
                TLS_method()
            }
        };
        let context = Self {
            base: Object::blank(),
            charge: Charge::new(FOOTPRINT)?,
            inner: SSL_CTX_new(method).ok_or_else(error::last)?,
            loading: Exclusive::default(),
            protocol,
            checks_hostname: (protocol == protocol::CLIENT).into(),
            authenticates_later: false.into(),
            application_protocols: Field::empty(),
            name_callback: Field::empty(),
            message_callback: Field::empty(),
            client_key_callback: Field::empty(),
            server_key_callback: Field::empty(),
            key_log_name: Field::empty(),
            key_log: None.into(),
        };
        context.require(if protocol == protocol::CLIENT { CERT_REQUIRED } else { CERT_NONE })?;
        context.set_ciphers(DEFAULT_CIPHERS)?;
        let (inner, only) = (&*context.inner, protocol::only_version(protocol));
        SSL_CTX_set_options(inner, option::DEFAULT);
        inner.control(Control::AddModes, MOVING_WRITE_BUFFER | RELEASE_BUFFERS);
        error::check(inner.control(Control::SetLeastVersion, only.unwrap_or(openssl_sys::TLS1_2_VERSION)) == 1)?;
        error::check(only.is_none_or(|version| inner.control(Control::SetGreatestVersion, version) == 1))?;
        X509_VERIFY_PARAM_set_flags(context.verification(), super::TRUSTED_FIRST);
        X509_VERIFY_PARAM_set_hostflags(context.verification(), NO_PARTIAL_WILDCARDS);
        context.allocate_as(class)
    }

    /// A connection over a socket.
    #[method]
    fn _wrap_socket(
        &self,
        #[named] sock: &Socket,
        server_side: bool,
        #[default(None)] server_hostname: Option<&Object>,
        #[keyword]
        #[default(None)]
        owner: Option<&Object>,
        #[default(None)] session: Option<&Object>,
    ) -> PyResult<Owned<Connection>> {
        Connection::new(self, Transport::over_socket(sock)?, server_side, server_hostname, owner, session)
    }

    /// A connection that reads from one buffer and writes to another.
    #[method]
    fn _wrap_bio(
        &self,
        #[named] incoming: &MemoryBio,
        outgoing: &MemoryBio,
        server_side: bool,
        #[default(None)] server_hostname: Option<&Object>,
        #[keyword]
        #[default(None)]
        owner: Option<&Object>,
        #[default(None)] session: Option<&Object>,
    ) -> PyResult<Owned<Connection>> {
        Connection::new(self, Transport::in_memory(incoming, outgoing), server_side, server_hostname, owner, session)
    }

    /// Chooses the ciphers for TLS 1.2 and below, in OpenSSL's notation.
    #[method]
    fn set_ciphers(&self, cipherlist: &CStr) -> PyResult<()> {
        match SSL_CTX_set_cipher_list(&self.inner, Text::new(cipherlist)) {
            0 => Err(error::bare("No cipher can be selected.")),
            _ => Ok(()),
        }
    }

    /// A dict about each cipher that is enabled, the most preferred first.
    #[method]
    fn get_ciphers(&self) -> PyResult<Owned<List>> {
        List::collect(SSL_CTX_get_ciphers(&self.inner).into_iter().flat_map(Stack::iter).map(describe_cipher))
    }

    /// Chooses the curve for the exchange of keys.
    #[method]
    fn set_ecdh_curve(&self, name: &Object) -> PyResult<()> {
        match OBJ_sn2nid(Text::new(&*name.extract::<SystemText>()?.0)) {
            0 => Err(raise!(ValueError, "unknown elliptic curve name {}", name.repr()?)),
            group => error::check(self.inner.set_group(group)),
        }
    }

    /// Sets the application protocols to offer or accept, each name after its length.
    #[method]
    fn _set_alpn_protocols(&self, protos: BytesLike<'_>) -> PyResult<()> {
        if protos.len() > u16::MAX.into() || !self.inner.offer_protocols(&protos) {
            return Err(error::bare("invalid list of protocols"));
        }
        self.application_protocols.set(Bytes::new(&protos)?);
        self.inner.report_protocol_offers();
        Ok(())
    }

    /// Sets the function that gives a client its identity and pre-shared key, from the server's hint.
    #[method]
    fn set_psk_client_callback(&self, #[named] callback: &Object) -> PyResult<()> {
        if self.protocol == protocol::SERVER {
            return Err(error::misuse("Cannot add PSK client callback to a PROTOCOL_TLS_SERVER context"));
        }
        self.inner.ask_for_client_keys(set_callback(&self.client_key_callback, callback, "callback must be callable")?);
        Ok(())
    }

    /// Sets the function that gives a server the pre-shared key for a client's identity.
    #[method]
    fn set_psk_server_callback(
        &self,
        #[named] callback: &Object,
        #[default(None)] identity_hint: Option<&CStr>,
    ) -> PyResult<()> {
        if self.protocol == protocol::CLIENT {
            return Err(error::misuse("Cannot add PSK server callback to a PROTOCOL_TLS_CLIENT context"));
        }
        if SSL_CTX_use_psk_identity_hint(&self.inner, Text::new(identity_hint)) == 0 {
            ERR_clear_error();
            return Err(raise!(ValueError, "failed to set server identity hint"));
        }
        self.inner.ask_for_server_keys(set_callback(&self.server_key_callback, callback, "callback must be callable")?);
        Ok(())
    }

    /// The counts of sessions and of what became of them.
    #[method]
    fn session_stats(&self) -> PyResult<Owned<Dict>> {
        let counts = Dict::new()?;
        for (key, counter) in [
            ("number", Control::Sessions),
            ("connect", Control::Connects),
            ("connect_good", Control::GoodConnects),
            ("connect_renegotiate", Control::RenegotiatedConnects),
            ("accept", Control::Accepts),
            ("accept_good", Control::GoodAccepts),
            ("accept_renegotiate", Control::RenegotiatedAccepts),
            ("hits", Control::Hits),
            ("misses", Control::Misses),
            ("timeouts", Control::Timeouts),
            ("cache_full", Control::CacheFull),
        ] {
            counts.set_str(key, self.inner.control(counter, 0))?;
        }
        Ok(counts)
    }

    /// What the context was made with.
    #[getter(name = "protocol")]
    fn protocol_number(&self) -> i32 {
        self.protocol
    }

    /// How strong keys and ciphers have to be, from 0 to 5.
    #[getter]
    fn security_level(&self) -> i32 {
        SSL_CTX_get_security_level(&self.inner)
    }

    /// Whether the peer's certificate is asked for, and whether it has to have one.
    #[getter]
    fn verify_mode(&self) -> i32 {
        match SSL_CTX_get_verify_mode(&self.inner) {
            openssl_sys::SSL_VERIFY_NONE => CERT_NONE,
            openssl_sys::SSL_VERIFY_PEER => CERT_OPTIONAL,
            _ => CERT_REQUIRED,
        }
    }

    #[setter]
    fn set_verify_mode(&self, value: &Object) -> PyResult<()> {
        match value.extract()? {
            CERT_NONE if self.checks_hostname.get() => {
                Err(raise!(ValueError, "Cannot set verify_mode to CERT_NONE when check_hostname is enabled."))
            }
            demand => self.require(demand),
        }
    }

    /// Whether the server's certificate has to be for the name that was asked for.
    #[getter]
    fn check_hostname(&self) -> bool {
        self.checks_hostname.get()
    }

    #[setter]
    fn set_check_hostname(&self, value: &Object) -> PyResult<()> {
        self.checks_hostname.set(value.is_true()?);
        if self.check_hostname() && self.verify_mode() == CERT_NONE { self.require(CERT_REQUIRED) } else { Ok(()) }
    }

    /// The `VERIFY_*` flags.
    #[getter]
    fn verify_flags(&self) -> u64 {
        X509_VERIFY_PARAM_get_flags(self.verification())
    }

    #[setter]
    fn set_verify_flags(&self, value: &Object) -> PyResult<()> {
        let flags = value.to_index()?.wrapped();
        X509_VERIFY_PARAM_clear_flags(self.verification(), !flags);
        error::check(X509_VERIFY_PARAM_set_flags(self.verification(), flags) == 1)
    }

    /// The `HOSTFLAG_*` flags.
    #[getter]
    fn _host_flags(&self) -> u32 {
        X509_VERIFY_PARAM_get_hostflags(self.verification())
    }

    #[setter]
    fn set__host_flags(&self, value: &Object) -> PyResult<()> {
        let flags = value.to_index()?.wrapped();
        X509_VERIFY_PARAM_set_hostflags(self.verification(), flags as u32);
        Ok(())
    }

    /// The `OP_*` flags.
    #[getter]
    fn options(&self) -> u64 {
        SSL_CTX_get_options(&self.inner)
    }

    #[setter]
    fn set_options(&self, value: &Object) -> PyResult<()> {
        let options = non_negative(value)?.extract::<u64>()?;
        if options & !self.options() & option::NO_VERSION != 0 {
            warn(exc::DeprecationWarning, "ssl.OP_NO_SSL*/ssl.OP_NO_TLS* options are deprecated", 2)?;
        }
        SSL_CTX_clear_options(&self.inner, !options);
        SSL_CTX_set_options(&self.inner, options);
        Ok(())
    }

    /// The oldest version of TLS that is accepted.
    #[getter]
    fn minimum_version(&self) -> i32 {
        self.version_bound(Control::LeastVersion, LEAST_SUPPORTED)
    }

    #[setter]
    fn set_minimum_version(&self, value: &Object) -> PyResult<()> {
        let version = value.extract()?;
        self.set_version_bound(Control::SetLeastVersion, LEAST_SUPPORTED, version)
    }

    /// The newest version of TLS that is accepted.
    #[getter]
    fn maximum_version(&self) -> i32 {
        self.version_bound(Control::GreatestVersion, GREATEST_SUPPORTED)
    }

    #[setter]
    fn set_maximum_version(&self, value: &Object) -> PyResult<()> {
        let version = value.extract()?;
        self.set_version_bound(Control::SetGreatestVersion, GREATEST_SUPPORTED, version)
    }

    /// How many session tickets a server of TLS 1.3 sends.
    #[getter]
    fn num_tickets(&self) -> usize {
        SSL_CTX_get_num_tickets(&self.inner)
    }

    #[setter]
    fn set_num_tickets(&self, value: &Object) -> PyResult<()> {
        let count = usize::try_from(value.extract::<i64>()?);
        let count = count.map_err(|_| raise!(ValueError, "value must be non-negative"))?;
        if self.protocol != protocol::SERVER {
            return Err(raise!(ValueError, "SSLContext is not a server context."));
        }
        error::check(SSL_CTX_set_num_tickets(&self.inner, count) == 1)
    }

    /// Whether a client of TLS 1.3 is asked for its certificate after the handshake instead of during it.
    #[getter]
    fn post_handshake_auth(&self) -> bool {
        self.authenticates_later.get()
    }

    #[setter]
    fn set_post_handshake_auth(&self, value: &Object) -> PyResult<()> {
        value.is_true().map(|is_on| self.authenticates_later.set(is_on))
    }

    /// What a server calls with the connection, the name that the client has asked for, and the context.
    #[getter]
    fn sni_callback(&self) -> Option<Owned> {
        self.name_callback.get()
    }

    #[setter]
    fn set_sni_callback(&self, value: &Object) -> PyResult<()> {
        if self.protocol == protocol::CLIENT {
            return Err(raise!(ValueError, "sni_callback cannot be set on TLS_CLIENT context"));
        }
        self.inner.report_server_names(set_callback(&self.name_callback, value, "not a callable object")?);
        Ok(())
    }

    /// What is called with each message of the protocol.
    #[getter]
    fn _msg_callback(&self) -> Option<Owned> {
        self.message_callback.get()
    }

    #[setter]
    fn set__msg_callback(&self, value: &Object) -> PyResult<()> {
        set_callback(&self.message_callback, value, "callback must be callable.").map(drop)
    }

    /// The file that the secrets of connections are appended to, for debugging.
    #[getter]
    fn keylog_filename(&self) -> Option<Owned> {
        self.key_log_name.get()
    }

    #[setter]
    fn set_keylog_filename(&self, value: &Object) -> PyResult<()> {
        let name = value.unless_none();
        let open = |name: &Object| {
            let path = name.extract::<SystemText>()?.0;
            let file = File::options().append(true).create(true).open(std::ffi::OsStr::from_bytes(path.to_bytes()));
            let headed = file.and_then(|mut file| match file.metadata()?.len() {
                0 => file.write_all(b"# TLS secrets log file, generated by OpenSSL / Python\n").map(|()| file),
                _ => Ok(file),
            });
            headed.map_err(|error| os_error(Errno::from(error).0, &[name]))
        };
        self.key_log.replace(name.map(open).transpose()?);
        self.inner.report_secrets(name.is_some());
        self.key_log_name.set(name.map(Object::retain));
        Ok(())
    }
}
