//! Certificates, their parts and their stores.

use std::ffi::{c_int, c_void};

use super::*;
use crate::modules::foreign::lent::bytes_at;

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
            Some(bytes_at(start, length as usize).to_vec())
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
    /// What loads files into it. The store's lock does not cover its list of these, so it is found under the instance's.
    pub fn file_lookup(&self) -> Option<&Lookup> {
        X509_STORE_add_lookup(self, X509_LOOKUP_file())
    }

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

/// Whether a host is given by its IP address instead of by a name.
pub fn is_address(host: &CStr) -> bool {
    let address = a2i_IPADDRESS(Text::new(host));
    ERR_clear_error();
    address.is_some()
}
