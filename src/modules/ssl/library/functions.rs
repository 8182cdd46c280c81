//! The declarations of OpenSSL's functions.

use std::ffi::{c_int, c_long, c_uint, c_ulong};

use super::*;

/// A type of which no value is ever made.
#[repr(C)]
pub struct Absent([u8; 0]);

/// A pointer that is always null.
type Never = Option<&'static Absent>;

unsafe extern "C" {
    pub safe fn OpenSSL_version(which: c_int) -> Text<'static>;
    pub safe fn OpenSSL_version_num() -> c_ulong;
    pub safe fn RAND_status() -> c_int;

    pub safe fn ERR_peek_last_error() -> c_ulong;
    pub safe fn ERR_clear_error();
    pub safe fn ERR_reason_error_string(code: c_ulong) -> Text<'static>;

    pub safe fn OBJ_txt2obj(text: Text<'_>, only_numbers: c_int) -> Option<Handle<Identifier>>;
    pub safe fn OBJ_nid2obj(number: c_int) -> Option<&'static Identifier>;
    pub safe fn OBJ_obj2nid(identifier: &Identifier) -> c_int;
    pub safe fn OBJ_nid2sn(number: c_int) -> Text<'static>;
    pub safe fn OBJ_nid2ln(number: c_int) -> Text<'static>;
    pub safe fn OBJ_sn2nid(name: Text<'_>) -> c_int;

    pub(super) safe fn BIO_s_mem() -> &'static BioMethod;
    pub safe fn BIO_new(method: &'static BioMethod) -> Option<Handle<Bio>>;
    pub safe fn BIO_new_file(path: Text<'_>, mode: Text<'_>) -> Option<Handle<Bio>>;
    pub safe fn BIO_ctrl_pending(bio: &Bio) -> usize;

    pub safe fn ASN1_STRING_type(string: &Asn1String) -> c_int;
    pub(super) safe fn a2i_IPADDRESS(text: Text<'_>) -> Option<Handle<Asn1String>>;
    pub safe fn ASN1_TIME_print(out: &Bio, time: &Asn1String) -> c_int;
    pub safe fn i2a_ASN1_INTEGER(out: &Bio, number: &Asn1String) -> c_int;
    pub safe fn GENERAL_NAME_print(out: &Bio, name: &GeneralName) -> c_int;

    pub safe fn PEM_read_bio_X509(input: &Bio, _: Never, _: Never, password: Text<'_>) -> Option<Handle<X509>>;
    pub(super) safe fn PEM_read_bio_DHparams(
        input: &Bio,
        _: Never,
        _: Never,
        password: Text<'_>,
    ) -> *mut openssl_sys::DH;
    pub safe fn PEM_write_bio_X509(out: &Bio, certificate: &X509) -> c_int;
    pub safe fn PEM_write_bio_X509_AUX(out: &Bio, certificate: &X509) -> c_int;
    pub safe fn d2i_X509_bio(input: &Bio, _: Never) -> Option<Handle<X509>>;
    pub safe fn i2d_X509_bio(out: &Bio, certificate: &X509) -> c_int;

    pub(super) safe fn X509_up_ref(certificate: &X509) -> c_int;
    pub safe fn X509_cmp(first: &X509, second: &X509) -> c_int;
    pub safe fn X509_check_ca(certificate: &X509) -> c_int;
    pub safe fn X509_subject_name_hash(certificate: &X509) -> c_ulong;
    pub safe fn X509_get_version(certificate: &X509) -> c_long;
    pub safe fn X509_get_subject_name(certificate: &X509) -> &Name;
    pub safe fn X509_get_issuer_name(certificate: &X509) -> &Name;
    pub safe fn X509_get0_serialNumber(certificate: &X509) -> &Asn1String;
    pub safe fn X509_get0_notBefore(certificate: &X509) -> &Asn1String;
    pub safe fn X509_get0_notAfter(certificate: &X509) -> &Asn1String;
    pub safe fn X509_NAME_get_entry(name: &Name, index: c_int) -> Option<&NameEntry>;
    pub safe fn X509_NAME_print_ex(out: &Bio, name: &Name, indent: c_int, flags: c_ulong) -> c_int;
    pub safe fn X509_NAME_ENTRY_set(entry: &NameEntry) -> c_int;
    pub safe fn X509_NAME_ENTRY_get_object(entry: &NameEntry) -> &Identifier;
    pub safe fn X509_NAME_ENTRY_get_data(entry: &NameEntry) -> &Asn1String;
    pub safe fn X509_verify_cert_error_string(code: c_long) -> Text<'static>;
    pub safe fn X509_get_default_cert_file() -> Text<'static>;
    pub safe fn X509_get_default_cert_dir() -> Text<'static>;

    pub safe fn X509_STORE_add_cert(store: &Store, certificate: &X509) -> c_int;
    pub(super) safe fn X509_LOOKUP_file() -> &'static LookupMethod;
    pub(super) safe fn X509_STORE_add_lookup<'a>(store: &'a Store, method: &'static LookupMethod)
    -> Option<&'a Lookup>;
    pub safe fn X509_load_cert_crl_file(lookup: &Lookup, path: Text<'_>, format: c_int) -> c_int;
    pub safe fn X509_STORE_load_path(store: &Store, path: Text<'_>) -> c_int;
    pub(super) safe fn X509_STORE_lock(store: &Store) -> c_int;
    pub(super) fn X509_STORE_unlock(store: &Store) -> c_int;
    pub(super) fn X509_STORE_get0_objects(store: &Store) -> &Stack<StoreEntry>;
    pub(super) safe fn X509_OBJECT_get0_X509(entry: &StoreEntry) -> Option<&X509>;

    pub safe fn X509_VERIFY_PARAM_get_flags(parameters: &VerifyParameters) -> c_ulong;
    pub safe fn X509_VERIFY_PARAM_set_flags(parameters: &VerifyParameters, flags: c_ulong) -> c_int;
    pub safe fn X509_VERIFY_PARAM_clear_flags(parameters: &VerifyParameters, flags: c_ulong) -> c_int;
    pub safe fn X509_VERIFY_PARAM_get_hostflags(parameters: &VerifyParameters) -> c_uint;
    pub safe fn X509_VERIFY_PARAM_set_hostflags(parameters: &VerifyParameters, flags: c_uint);
    pub safe fn X509_VERIFY_PARAM_set1_ip_asc(parameters: &VerifyParameters, address: Text<'_>) -> c_int;
    pub(super) fn X509_VERIFY_PARAM_set1_host(parameters: &VerifyParameters, name: Text<'_>, length: usize) -> c_int;

    pub safe fn TLS_method() -> &'static Method;
    pub safe fn TLS_client_method() -> &'static Method;
    pub safe fn TLS_server_method() -> &'static Method;

    pub safe fn SSL_CTX_new(method: &'static Method) -> Option<Handle<SslContext>>;
    pub safe fn SSL_CTX_get_options(context: &SslContext) -> u64;
    pub safe fn SSL_CTX_set_options(context: &SslContext, options: u64) -> u64;
    pub safe fn SSL_CTX_clear_options(context: &SslContext, options: u64) -> u64;
    pub safe fn SSL_CTX_get_verify_mode(context: &SslContext) -> c_int;
    pub safe fn SSL_CTX_set_verify(context: &SslContext, mode: c_int, _: Never);
    pub safe fn SSL_CTX_get0_param(context: &SslContext) -> &VerifyParameters;
    pub safe fn SSL_CTX_get_cert_store(context: &SslContext) -> &Store;
    pub safe fn SSL_CTX_get_ciphers(context: &SslContext) -> Option<&Stack<Cipher>>;
    pub safe fn SSL_CTX_set_cipher_list(context: &SslContext, list: Text<'_>) -> c_int;
    pub safe fn SSL_CTX_get_num_tickets(context: &SslContext) -> usize;
    pub safe fn SSL_CTX_set_num_tickets(context: &SslContext, count: usize) -> c_int;
    pub safe fn SSL_CTX_get_security_level(context: &SslContext) -> c_int;
    pub safe fn SSL_CTX_use_certificate_chain_file(context: &SslContext, path: Text<'_>) -> c_int;
    pub safe fn SSL_CTX_use_PrivateKey_file(context: &SslContext, path: Text<'_>, format: c_int) -> c_int;
    pub safe fn SSL_CTX_check_private_key(context: &SslContext) -> c_int;
    pub safe fn SSL_CTX_use_psk_identity_hint(context: &SslContext, hint: Text<'_>) -> c_int;

    pub safe fn SSL_new(context: &SslContext) -> Option<Handle<Ssl>>;
    pub safe fn SSL_get_SSL_CTX(ssl: &Ssl) -> &SslContext;
    pub safe fn SSL_set_SSL_CTX<'a>(ssl: &'a Ssl, context: &SslContext) -> Option<&'a SslContext>;
    pub safe fn SSL_set_connect_state(ssl: &Ssl);
    pub safe fn SSL_set_accept_state(ssl: &Ssl);
    pub safe fn SSL_get0_param(ssl: &Ssl) -> &VerifyParameters;
    pub safe fn SSL_get_verify_mode(ssl: &Ssl) -> c_int;
    pub safe fn SSL_set_verify(ssl: &Ssl, mode: c_int, _: Never);
    pub safe fn SSL_get_verify_result(ssl: &Ssl) -> c_long;
    pub safe fn SSL_set_post_handshake_auth(ssl: &Ssl, is_allowed: c_int);
    pub safe fn SSL_verify_client_post_handshake(ssl: &Ssl) -> c_int;
    pub safe fn SSL_do_handshake(ssl: &Ssl) -> c_int;
    pub safe fn SSL_shutdown(ssl: &Ssl) -> c_int;
    pub safe fn SSL_get_shutdown(ssl: &Ssl) -> c_int;
    pub safe fn SSL_set_shutdown(ssl: &Ssl, mode: c_int);
    pub safe fn SSL_get_error(ssl: &Ssl, result: c_int) -> c_int;
    pub safe fn SSL_pending(ssl: &Ssl) -> c_int;
    pub safe fn SSL_is_init_finished(ssl: &Ssl) -> c_int;
    pub safe fn SSL_get_version(ssl: &Ssl) -> Text<'static>;
    pub safe fn SSL_get_servername(ssl: &Ssl, kind: c_int) -> Text<'_>;
    pub safe fn SSL_get0_peer_certificate(ssl: &Ssl) -> Option<&X509>;
    pub safe fn SSL_get_peer_cert_chain(ssl: &Ssl) -> Option<&Stack<X509>>;
    pub safe fn SSL_get0_verified_chain(ssl: &Ssl) -> Option<&Stack<X509>>;
    pub safe fn SSL_get_current_cipher(ssl: &Ssl) -> Option<&Cipher>;
    pub safe fn SSL_get_pending_cipher(ssl: &Ssl) -> Option<&Cipher>;
    pub safe fn SSL_get_ciphers(ssl: &Ssl) -> Option<&Stack<Cipher>>;
    pub safe fn SSL_get_client_ciphers(ssl: &Ssl) -> Option<&Stack<Cipher>>;
    pub safe fn SSL_get_current_compression(ssl: &Ssl) -> Option<&Compression>;
    pub safe fn SSL_COMP_get_name(method: &Compression) -> Text<'_>;
    pub safe fn SSL_get1_session(ssl: &Ssl) -> Option<Handle<SslSession>>;
    pub safe fn SSL_set_session(ssl: &Ssl, session: &SslSession) -> c_int;
    pub safe fn SSL_session_reused(ssl: &Ssl) -> c_int;
    pub(super) fn SSL_set_session_id_context(ssl: &Ssl, name: *const u8, length: c_uint) -> c_int;

    pub safe fn SSL_SESSION_get_time(session: &SslSession) -> c_long;
    pub safe fn SSL_SESSION_get_timeout(session: &SslSession) -> c_long;
    pub safe fn SSL_SESSION_get_ticket_lifetime_hint(session: &SslSession) -> c_ulong;
    pub safe fn SSL_SESSION_has_ticket(session: &SslSession) -> c_int;

    pub safe fn SSL_CIPHER_get_id(cipher: &Cipher) -> u32;
    pub safe fn SSL_CIPHER_get_name(cipher: &Cipher) -> Text<'_>;
    pub safe fn SSL_CIPHER_get_version(cipher: &Cipher) -> Text<'_>;
    pub safe fn SSL_CIPHER_get_bits(cipher: &Cipher, algorithm_bits: Option<&mut c_int>) -> c_int;
    pub safe fn SSL_CIPHER_is_aead(cipher: &Cipher) -> c_int;
    pub safe fn SSL_CIPHER_get_cipher_nid(cipher: &Cipher) -> c_int;
    pub safe fn SSL_CIPHER_get_digest_nid(cipher: &Cipher) -> c_int;
    pub safe fn SSL_CIPHER_get_kx_nid(cipher: &Cipher) -> c_int;
    pub safe fn SSL_CIPHER_get_auth_nid(cipher: &Cipher) -> c_int;
}
