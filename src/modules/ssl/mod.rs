//! `_ssl`: TLS, over OpenSSL.

mod certificate;
mod connection;
mod context;
mod credentials;
mod error;
mod events;
#[allow(unsafe_code)]
mod library;
mod session;
mod transport;

use std::ffi::CStr;
use std::os::unix::ffi::OsStrExt;

use self::error::Kind;
use self::library::*;
use super::arguments::{Decoded, SystemText};
use crate::prelude::*;

/// What a context can be made for.
mod protocol {
    pub const CLIENT: i32 = 16;
    pub const SERVER: i32 = 17;
    pub const ALL: [(&str, i32); 6] = [
        ("PROTOCOL_TLS", 2),
        ("PROTOCOL_TLS_CLIENT", CLIENT),
        ("PROTOCOL_TLS_SERVER", SERVER),
        ("PROTOCOL_TLSv1", 3),
        ("PROTOCOL_TLSv1_1", 4),
        ("PROTOCOL_TLSv1_2", 5),
    ];

    /// The version of TLS, for a protocol that has just one.
    pub fn only_version(protocol: i32) -> Option<i32> {
        (3..=5).contains(&protocol).then(|| openssl_sys::TLS1_VERSION + protocol - 3)
    }
}

/// The options of a context.
mod option {
    use openssl_sys::*;

    /// All the workarounds for broken peers, but for one that makes an attack on CBC easier.
    const WORKAROUNDS: u64 = SSL_OP_ALL & !SSL_OP_DONT_INSERT_EMPTY_FRAGMENTS;
    pub const DEFAULT: u64 = WORKAROUNDS | SSL_OP_NO_SSLv3 | SSL_OP_NO_COMPRESSION | SSL_OP_CIPHER_SERVER_PREFERENCE;
    pub const NO_VERSION: u64 =
        SSL_OP_NO_SSLv3 | SSL_OP_NO_TLSv1 | SSL_OP_NO_TLSv1_1 | SSL_OP_NO_TLSv1_2 | SSL_OP_NO_TLSv1_3;
    pub const ALL: [(&str, u64); 17] = [
        ("ALL", WORKAROUNDS),
        ("NO_SSLv2", 0),
        ("NO_SSLv3", SSL_OP_NO_SSLv3),
        ("NO_TLSv1", SSL_OP_NO_TLSv1),
        ("NO_TLSv1_1", SSL_OP_NO_TLSv1_1),
        ("NO_TLSv1_2", SSL_OP_NO_TLSv1_2),
        ("NO_TLSv1_3", SSL_OP_NO_TLSv1_3),
        ("CIPHER_SERVER_PREFERENCE", SSL_OP_CIPHER_SERVER_PREFERENCE),
        ("SINGLE_DH_USE", 0),
        ("NO_TICKET", SSL_OP_NO_TICKET),
        ("LEGACY_SERVER_CONNECT", SSL_OP_LEGACY_SERVER_CONNECT),
        ("SINGLE_ECDH_USE", 0),
        ("NO_COMPRESSION", SSL_OP_NO_COMPRESSION),
        ("ENABLE_MIDDLEBOX_COMPAT", SSL_OP_ENABLE_MIDDLEBOX_COMPAT),
        ("NO_RENEGOTIATION", SSL_OP_NO_RENEGOTIATION),
        ("IGNORE_UNEXPECTED_EOF", 1 << 7),
        ("ENABLE_KTLS", 1 << 3),
    ];
}

const TRUSTED_FIRST: u64 = openssl_sys::X509_V_FLAG_TRUSTED_FIRST;

fn add_constants(module: &Module) -> PyResult<()> {
    macro_rules! group {
        ($prefix:literal: $($name:ident = $value:expr),* $(,)?) => {
            [$((concat!($prefix, stringify!($name)), $value as i32)),*]
                .into_iter()
                .try_for_each(|(name, value)| module.add(name, value))?
        };
    }
    group!("SSL_ERROR_":
        SSL = Kind::Protocol, WANT_READ = Kind::WantRead, WANT_WRITE = Kind::WantWrite, SYSCALL = Kind::System,
        WANT_X509_LOOKUP = Kind::WantLookup, ZERO_RETURN = Kind::ZeroReturn, WANT_CONNECT = Kind::WantConnect,
        EOF = Kind::End, INVALID_ERROR_CODE = Kind::Invalid,
    );
    group!("CERT_": NONE = context::CERT_NONE, OPTIONAL = context::CERT_OPTIONAL, REQUIRED = context::CERT_REQUIRED);
    group!("VERIFY_":
        DEFAULT = 0, CRL_CHECK_LEAF = 4, CRL_CHECK_CHAIN = 12, X509_STRICT = 0x20, ALLOW_PROXY_CERTS = 0x40,
        X509_TRUSTED_FIRST = TRUSTED_FIRST, X509_PARTIAL_CHAIN = 0x8_0000,
    );
    group!("ALERT_DESCRIPTION_":
        CLOSE_NOTIFY = 0, UNEXPECTED_MESSAGE = 10, BAD_RECORD_MAC = 20, RECORD_OVERFLOW = 22,
        DECOMPRESSION_FAILURE = 30, HANDSHAKE_FAILURE = 40, BAD_CERTIFICATE = 42, UNSUPPORTED_CERTIFICATE = 43,
        CERTIFICATE_REVOKED = 44, CERTIFICATE_EXPIRED = 45, CERTIFICATE_UNKNOWN = 46, ILLEGAL_PARAMETER = 47,
        UNKNOWN_CA = 48, ACCESS_DENIED = 49, DECODE_ERROR = 50, DECRYPT_ERROR = 51, PROTOCOL_VERSION = 70,
        INSUFFICIENT_SECURITY = 71, INTERNAL_ERROR = 80, USER_CANCELLED = 90, NO_RENEGOTIATION = 100,
        UNSUPPORTED_EXTENSION = 110, CERTIFICATE_UNOBTAINABLE = 111, UNRECOGNIZED_NAME = 112,
        BAD_CERTIFICATE_STATUS_RESPONSE = 113, BAD_CERTIFICATE_HASH_VALUE = 114, UNKNOWN_PSK_IDENTITY = 115,
    );
    group!("HOSTFLAG_":
        ALWAYS_CHECK_SUBJECT = 1, NO_WILDCARDS = 2, NO_PARTIAL_WILDCARDS = 4, MULTI_LABEL_WILDCARDS = 8,
        SINGLE_LABEL_SUBDOMAINS = 0x10, NEVER_CHECK_SUBJECT = 0x20,
    );
    group!("ENCODING_": PEM = certificate::PEM, DER = certificate::DER);
    group!("PROTO_":
        MINIMUM_SUPPORTED = context::LEAST_SUPPORTED, MAXIMUM_SUPPORTED = context::GREATEST_SUPPORTED, SSLv3 = 0x300,
        TLSv1 = 0x301, TLSv1_1 = 0x302, TLSv1_2 = 0x303, TLSv1_3 = 0x304,
    );
    module.add("PROTOCOL_SSLv23", protocol::ALL[0].1)?;
    protocol::ALL.into_iter().try_for_each(|(name, value)| module.add(name, value))?;
    option::ALL.into_iter().try_for_each(|(name, value)| module.add(&format!("OP_{name}"), value))?;
    let features =
        [("SNI TLS_UNIQUE ECDH ALPN TLSv1 TLSv1_1 TLSv1_2 TLSv1_3 PSK PHA", true), ("NPN SSLv2 SSLv3", false)];
    for (names, is_there) in features {
        names.split(' ').try_for_each(|name| module.add(&format!("HAS_{name}"), is_there))?;
    }
    module.add("_DEFAULT_CIPHERS", Text::new(context::DEFAULT_CIPHERS))
}

fn exec(module: &Module) -> PyResult<()> {
    openssl_sys::init();
    add_constants(module)?;
    let number = OpenSSL_version_num();
    let parts = (number >> 28, number >> 20 & 0xFF, number >> 12 & 0xFF, number >> 4 & 0xFF, number & 0xF);
    module.add("OPENSSL_VERSION_NUMBER", number)?;
    module.add("OPENSSL_VERSION_INFO", parts)?;
    module.add("_OPENSSL_API_VERSION", parts)?;
    module.add("OPENSSL_VERSION", OpenSSL_version(0))?;
    module.add_class::<context::Context>()?;
    module.add_class::<connection::Connection>()?;
    module.add_class::<transport::MemoryBio>()?;
    module.add_class::<session::Session>()?;
    module.add_class::<certificate::Certificate>()?;
    error::add_classes(module)
}

/// The number, the two names and the dotted form of an object identifier.
fn describe_identifier(identifier: &Identifier) -> PyResult<Owned> {
    let dotted = Some(identifier.text(false)).filter(|dotted| !dotted.is_empty());
    match OBJ_obj2nid(identifier) {
        0 => Err(raise!(ValueError, "Unknown object")),
        number => (number, OBJ_nid2sn(number), OBJ_nid2ln(number), dotted).into_py(),
    }
}

pub struct Tls;

/// The native half of `ssl`.
#[module(name = "_ssl", exec = exec)]
impl Tls {
    /// Random bytes that are fit for secrets.
    #[function]
    fn RAND_bytes(n: i32) -> PyResult<Owned<Bytes>> {
        Bytes::build(n.try_into().map_err(|_| raise!(ValueError, "num must be positive"))?, |bytes| {
            bytes.chunks_mut(1 << 20).try_for_each(|piece| {
                poll()?;
                openssl::rand::rand_bytes(piece).map_err(|errors| error::bare(&errors.to_string()))
            })
        })
    }

    /// Stirs data into the generator. `entropy` is how many bytes of it at least are unpredictable.
    #[function]
    fn RAND_add(string: &Object, entropy: f64) -> PyResult<()> {
        let stir =
            |data: &[u8]| data.chunks(1 << 20).try_for_each(|piece| poll().map(|()| add_entropy(piece, entropy)));
        match string.downcast::<Str>() {
            Some(text) => stir(text.to_str()?.as_bytes()),
            None => stir(&string.buffer()?),
        }
    }

    /// Whether the generator has been seeded well enough.
    #[function(name = "RAND_status")]
    fn is_seeded() -> bool {
        RAND_status() == 1
    }

    /// For the file and then the folder of trusted certificates: the variable that names it, and the default.
    #[function]
    fn get_default_verify_paths() -> PyResult<Owned> {
        let [(file_variable, file), (folder_variable, folder)] = credentials::default_locations();
        let [file, folder] = [&file, &folder].map(|path| Decoded(path.as_os_str().as_bytes()));
        (file_variable, file, folder_variable, folder).into_py()
    }

    /// Describes the object identifier with these dotted numbers or, if `name` is set, with this name.
    #[function]
    fn txt2obj(#[named] txt: &CStr, #[default(false)] name: bool) -> PyResult<Owned> {
        let found = OBJ_txt2obj(Text::new(txt), (!name).into());
        ERR_clear_error();
        describe_identifier(&*found.ok_or_else(|| raise!(ValueError, "unknown object '{}'", txt.to_string_lossy()))?)
    }

    /// Describes the object identifier that OpenSSL has this number for.
    #[function]
    fn nid2obj(nid: i32) -> PyResult<Owned> {
        if nid < 0 {
            return Err(raise!(ValueError, "NID must be positive."));
        }
        let found = OBJ_nid2obj(nid);
        ERR_clear_error();
        describe_identifier(found.ok_or_else(|| raise!(ValueError, "unknown NID {nid}"))?)
    }

    /// Describes the first certificate in a file in PEM.
    #[function]
    fn _test_decode_cert(path: SystemText) -> PyResult<Owned<Dict>> {
        let file = BIO_new_file(Text::new(&*path.0), Text::new(c"rb")).ok_or_else(|| error::bare("Can't open file"))?;
        let first = PEM_read_bio_X509(&file, None, None, Text::new(c""));
        certificate::describe(&*first.ok_or_else(|| error::bare("Error decoding PEM-encoded file"))?)
    }
}
