//! OpenSSL's functions, declared with references and owners where C has pointers, so that most are safe to call.
//!
//! Two rules make that hold. A context or a connection is only used under the instance's lock. And what a getter lends
//! is copied or counted before Python code runs, or its owner is changed.

use std::cell::UnsafeCell;
use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::slice;

use crate::prelude::*;

macro_rules! opaque {
    ($($name:ident)*) => {$(
        #[repr(C)]
        pub struct $name(UnsafeCell<[u8; 0]>);
    )*};
}

opaque!(Method SslContext Ssl Cipher SslSession Compression VerifyParameters Store StoreEntry);
opaque!(X509 Name NameEntry Identifier Asn1String Bio BioMethod);

// SAFETY: a store has a lock of its own.
unsafe impl Sync for Store {}

/// A type whose values are freed by a function of the library.
pub trait Free {
    /// # Safety
    /// The caller owns a reference to the value, and gives it up.
    unsafe fn free(value: *mut Self);
}

macro_rules! freed_by {
    ($($name:ty: $free:ident),*) => {$(
        impl Free for $name {
            unsafe fn free(value: *mut Self) {
                // SAFETY: as the caller promises.
                unsafe { openssl_sys::$free(value.cast()) }
            }
        }
    )*};
}

freed_by!(
    SslContext: SSL_CTX_free, Ssl: SSL_free, SslSession: SSL_SESSION_free, X509: X509_free,
    Identifier: ASN1_OBJECT_free, Asn1String: ASN1_STRING_free, Bio: BIO_free_all, GeneralName: GENERAL_NAME_free,
    AccessDescription: ACCESS_DESCRIPTION_free, DistributionPoint: DIST_POINT_free
);

/// An owned reference to a value of the library.
#[repr(transparent)]
pub struct Handle<T: Free>(NonNull<T>);

impl<T: Free> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the handle keeps the value alive.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Free> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: the reference is the handle's own.
        unsafe { T::free(self.0.as_ptr()) }
    }
}

impl<T: Free> Traverse for Handle<T> {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut crate::object::Visitor) {}
}

/// A C string, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    pub fn new(text: impl Into<Option<&'a CStr>>) -> Self {
        Self(text.into().map_or(ptr::null(), CStr::as_ptr), PhantomData)
    }

    pub fn get(self) -> Option<&'a CStr> {
        // SAFETY: the pointer is null or to a C string that lives for `'a`.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.get()?.to_str().ok()
    }
}

impl IntoPy for Text<'_> {
    fn into_py(self) -> PyResult<Owned> {
        self.get().map(|text| crate::types::codecs::decode(text.to_bytes(), "utf-8", "strict")).into_py()
    }
}

/// # Safety
/// `start` is null, or that many bytes are there for `'a`.
pub unsafe fn bytes_at<'a>(start: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: as the caller promises.
    if start.is_null() { &[] } else { unsafe { slice::from_raw_parts(start, length) } }
}

/// The library's array of pointers.
#[repr(C)]
pub struct Stack<T>(UnsafeCell<[u8; 0]>, PhantomData<T>);

impl<T> Stack<T> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let stack = ptr::from_ref(self).cast();
        // SAFETY: the stack holds values of `T`, and gives null past its end.
        (0..).map_while(move |index| unsafe { openssl_sys::OPENSSL_sk_value(stack, index).cast::<T>().as_ref() })
    }
}

impl<T: Free> Free for Stack<T> {
    unsafe fn free(value: *mut Self) {
        // SAFETY: an owned stack owns its items.
        unsafe {
            (*value).iter().for_each(|item| T::free(ptr::from_ref(item).cast_mut()));
            openssl_sys::OPENSSL_sk_free(value.cast());
        }
    }
}

#[repr(C)]
pub struct GeneralName {
    kind: c_int,
    value: *const c_void,
}

pub enum NameForm<'a> {
    Email(&'a [u8]),
    Host(&'a [u8]),
    Directory(&'a Name),
    Uri(&'a [u8]),
    Address(&'a [u8]),
    Registered(&'a Identifier),
    Other,
}

impl GeneralName {
    pub fn form(&self) -> NameForm<'_> {
        // SAFETY: the kind tells what the value is.
        unsafe {
            let bytes = || (*self.value.cast::<Asn1String>()).bytes();
            match self.kind {
                openssl_sys::GEN_EMAIL => NameForm::Email(bytes()),
                openssl_sys::GEN_DNS => NameForm::Host(bytes()),
                openssl_sys::GEN_DIRNAME => NameForm::Directory(&*self.value.cast()),
                openssl_sys::GEN_URI => NameForm::Uri(bytes()),
                openssl_sys::GEN_IPADD => NameForm::Address(bytes()),
                openssl_sys::GEN_RID => NameForm::Registered(&*self.value.cast()),
                _ => NameForm::Other,
            }
        }
    }
}

#[repr(C)]
pub struct AccessDescription {
    pub method: Handle<Identifier>,
    pub location: Handle<GeneralName>,
}

#[repr(transparent)]
pub struct DistributionPoint(openssl_sys::DIST_POINT);

impl DistributionPoint {
    pub fn full_names(&self) -> Option<&Stack<GeneralName>> {
        // SAFETY: a name of kind 0 is a stack of general names.
        unsafe { self.0.distpoint.as_ref().filter(|name| name.type_ == 0)?.name.fullname.cast::<Stack<_>>().as_ref() }
    }
}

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

    safe fn BIO_s_mem() -> &'static BioMethod;
    pub safe fn BIO_new(method: &'static BioMethod) -> Option<Handle<Bio>>;
    pub safe fn BIO_new_file(path: Text<'_>, mode: Text<'_>) -> Option<Handle<Bio>>;
    pub safe fn BIO_ctrl_pending(bio: &Bio) -> usize;

    pub safe fn ASN1_STRING_type(string: &Asn1String) -> c_int;
    safe fn a2i_IPADDRESS(text: Text<'_>) -> Option<Handle<Asn1String>>;
    pub safe fn ASN1_TIME_print(out: &Bio, time: &Asn1String) -> c_int;
    pub safe fn i2a_ASN1_INTEGER(out: &Bio, number: &Asn1String) -> c_int;
    pub safe fn GENERAL_NAME_print(out: &Bio, name: &GeneralName) -> c_int;

    pub safe fn PEM_read_bio_X509(input: &Bio, _: Never, _: Never, password: Text<'_>) -> Option<Handle<X509>>;
    safe fn PEM_read_bio_DHparams(input: &Bio, _: Never, _: Never, password: Text<'_>) -> *mut openssl_sys::DH;
    pub safe fn PEM_write_bio_X509(out: &Bio, certificate: &X509) -> c_int;
    pub safe fn PEM_write_bio_X509_AUX(out: &Bio, certificate: &X509) -> c_int;
    pub safe fn d2i_X509_bio(input: &Bio, _: Never) -> Option<Handle<X509>>;
    pub safe fn i2d_X509_bio(out: &Bio, certificate: &X509) -> c_int;

    safe fn X509_up_ref(certificate: &X509) -> c_int;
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
    pub safe fn X509_STORE_load_file(store: &Store, path: Text<'_>) -> c_int;
    pub safe fn X509_STORE_load_path(store: &Store, path: Text<'_>) -> c_int;
    safe fn X509_STORE_lock(store: &Store) -> c_int;
    fn X509_STORE_unlock(store: &Store) -> c_int;
    fn X509_STORE_get0_objects(store: &Store) -> &Stack<StoreEntry>;
    safe fn X509_OBJECT_get0_X509(entry: &StoreEntry) -> Option<&X509>;

    pub safe fn X509_VERIFY_PARAM_get_flags(parameters: &VerifyParameters) -> c_ulong;
    pub safe fn X509_VERIFY_PARAM_set_flags(parameters: &VerifyParameters, flags: c_ulong) -> c_int;
    pub safe fn X509_VERIFY_PARAM_clear_flags(parameters: &VerifyParameters, flags: c_ulong) -> c_int;
    pub safe fn X509_VERIFY_PARAM_get_hostflags(parameters: &VerifyParameters) -> c_uint;
    pub safe fn X509_VERIFY_PARAM_set_hostflags(parameters: &VerifyParameters, flags: c_uint);
    pub safe fn X509_VERIFY_PARAM_set1_ip_asc(parameters: &VerifyParameters, address: Text<'_>) -> c_int;
    fn X509_VERIFY_PARAM_set1_host(parameters: &VerifyParameters, name: Text<'_>, length: usize) -> c_int;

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
    pub safe fn SSL_get_ciphers(ssl: &Ssl) -> Option<&Stack<Cipher>>;
    pub safe fn SSL_get_client_ciphers(ssl: &Ssl) -> Option<&Stack<Cipher>>;
    pub safe fn SSL_get_current_compression(ssl: &Ssl) -> Option<&Compression>;
    pub safe fn SSL_COMP_get_name(method: &Compression) -> Text<'_>;
    pub safe fn SSL_get1_session(ssl: &Ssl) -> Option<Handle<SslSession>>;
    pub safe fn SSL_set_session(ssl: &Ssl, session: &SslSession) -> c_int;
    pub safe fn SSL_session_reused(ssl: &Ssl) -> c_int;
    fn SSL_set_session_id_context(ssl: &Ssl, name: *const u8, length: c_uint) -> c_int;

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

/// The pointer that `openssl_sys` takes for a value.
pub fn raw<T, R>(value: &T) -> *mut R {
    ptr::from_ref(value).cast_mut().cast()
}

impl Bio {
    /// A buffer to read `content` from, or to write to.
    pub fn in_memory(content: &[u8]) -> Option<Handle<Bio>> {
        let (bio, length) = (BIO_new(BIO_s_mem())?, c_int::try_from(content.len()).ok()?);
        // SAFETY: the length is the slice's.
        (unsafe { openssl_sys::BIO_write(raw(&*bio), content.as_ptr().cast(), length) } == length).then_some(bio)
    }

    /// What `print` writes, unless it fails.
    pub fn capture(print: impl FnOnce(&Bio) -> c_int) -> Option<Vec<u8>> {
        let bio = Self::in_memory(&[]).filter(|bio| print(bio) >= 0)?;
        let mut start = ptr::null_mut();
        // SAFETY: a memory buffer tells where its bytes are, and how many.
        unsafe {
            let length = openssl_sys::BIO_get_mem_data(raw(&*bio), &mut start);
            Some(bytes_at(start.cast(), length as usize).to_vec())
        }
    }
}

impl Asn1String {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the string has that many bytes.
        unsafe {
            bytes_at(openssl_sys::ASN1_STRING_get0_data(raw(self)), openssl_sys::ASN1_STRING_length(raw(self)) as usize)
        }
    }

    pub fn to_utf8(&self) -> Option<Vec<u8>> {
        let mut start = ptr::null_mut();
        // SAFETY: on success the library has allocated that many bytes for the caller.
        unsafe {
            let length = openssl_sys::ASN1_STRING_to_UTF8(&mut start, raw(self)).try_into().ok()?;
            let text = bytes_at(start, length).to_vec();
            openssl_sys::OPENSSL_free(start.cast());
            Some(text)
        }
    }
}

impl Identifier {
    /// The dotted numbers, or if `by_name` the long name where there is one.
    pub fn text(&self, by_name: bool) -> String {
        // SAFETY: the length is the slice's.
        let write = |room: &mut [u8]| unsafe {
            openssl_sys::OBJ_obj2txt(room.as_mut_ptr().cast(), room.len() as c_int, raw(self), (!by_name).into())
        };
        let length = write(&mut [0]).max(0) as usize;
        let mut room = vec![0; length + 1];
        write(&mut room);
        String::from_utf8_lossy(&room[..length]).into_owned()
    }
}

impl X509 {
    pub fn retain(&self) -> Handle<X509> {
        X509_up_ref(self);
        Handle(self.into())
    }

    /// # Safety
    /// The extension with that number is a stack of `T`.
    unsafe fn extension<T: Free>(&self, number: c_int) -> Option<Handle<Stack<T>>> {
        // SAFETY: the certificate is live, and the decoded extension is the caller's.
        let decoded = unsafe { openssl_sys::X509_get_ext_d2i(raw(self), number, ptr::null_mut(), ptr::null_mut()) };
        NonNull::new(decoded.cast()).map(Handle)
    }

    pub fn alternative_names(&self) -> Option<Handle<Stack<GeneralName>>> {
        // SAFETY: that is the extension's type.
        unsafe { self.extension(openssl_sys::NID_subject_alt_name) }
    }

    pub fn authority_access(&self) -> Option<Handle<Stack<AccessDescription>>> {
        // SAFETY: that is the extension's type.
        unsafe { self.extension(openssl_sys::NID_info_access) }
    }

    pub fn distribution_points(&self) -> Option<Handle<Stack<DistributionPoint>>> {
        // SAFETY: that is the extension's type.
        unsafe { self.extension(openssl_sys::NID_crl_distribution_points) }
    }
}

impl Store {
    /// Each certificate, and `None` for each revocation list.
    pub fn entries(&self) -> Vec<Option<Handle<X509>>> {
        if X509_STORE_lock(self) == 0 {
            return Vec::new();
        }
        // SAFETY: the store is locked while its entries are read.
        unsafe {
            let entries = X509_STORE_get0_objects(self).iter();
            let entries = entries.map(|entry| X509_OBJECT_get0_X509(entry).map(X509::retain)).collect();
            X509_STORE_unlock(self);
            entries
        }
    }
}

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

/// Whether a host is given by its IP address instead of by a name.
pub fn is_address(host: &CStr) -> bool {
    let address = a2i_IPADDRESS(Text::new(host));
    ERR_clear_error();
    address.is_some()
}
