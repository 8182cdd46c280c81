//! Certificates, and their description as a dict.

use std::net::Ipv4Addr;

use super::error;
use super::library::*;
use crate::prelude::*;
use crate::types::codecs;

pub const PEM: i32 = 1;
pub const DER: i32 = 2;
const PEM_WITH_TRUST: i32 = 0x101;

fn text(bytes: &[u8]) -> PyResult<Owned<Str>> {
    codecs::decode(bytes, "utf-8", "strict")
}

fn printed(print: impl FnOnce(&Bio) -> i32) -> PyResult<Vec<u8>> {
    Bio::capture(print).ok_or_else(error::last)
}

/// A tuple of the relative names, each a tuple of pairs of an attribute and its value.
fn describe_name(name: &Name) -> PyResult<Owned<Tuple>> {
    const BIT_STRING: i32 = 3;
    let describe = |entry: &&NameEntry| {
        let (attribute, value) = (X509_NAME_ENTRY_get_object(entry).text(true), X509_NAME_ENTRY_get_data(entry));
        match ASN1_STRING_type(value) {
            BIT_STRING => (attribute, value.bytes()).into_py(),
            _ => (attribute, text(&value.to_utf8().ok_or_else(error::last)?)).into_py(),
        }
    };
    let entries: Vec<_> = (0..).map_while(|index| X509_NAME_get_entry(name, index)).collect();
    let groups = entries.chunk_by(|first, second| X509_NAME_ENTRY_set(first) == X509_NAME_ENTRY_set(second));
    Tuple::try_collect(groups.map(|group| Tuple::try_collect(group.iter().map(describe))))
}

fn describe_address(address: &[u8]) -> String {
    match address {
        &[a, b, c, d] => Ipv4Addr::new(a, b, c, d).to_string(),
        _ if address.len() == 16 => {
            let groups = address.as_chunks().0.iter().map(|&pair| format!("{:X}", u16::from_be_bytes(pair)));
            groups.collect::<Vec<_>>().join(":")
        }
        _ => "<invalid>".to_owned(),
    }
}

fn describe_general_name(name: &GeneralName) -> PyResult<Owned> {
    match name.form() {
        NameForm::Email(address) => ("email", text(address)).into_py(),
        NameForm::Host(host) => ("DNS", text(host)).into_py(),
        NameForm::Uri(uri) => ("URI", text(uri)).into_py(),
        NameForm::Directory(name) => ("DirName", describe_name(name)).into_py(),
        NameForm::Address(address) => ("IP Address", describe_address(address)).into_py(),
        NameForm::Registered(identifier) => ("Registered ID", identifier.text(true)).into_py(),
        NameForm::Other => {
            let shown = text(&printed(|out| GENERAL_NAME_print(out, name))?)?;
            shown.to_str()?.split_once(':').ok_or_else(|| raise!(ValueError, "Invalid value {shown}"))?.into_py()
        }
    }
}

/// Adds the URIs among some names, if there are any.
fn add_uris<'a>(fields: &Dict, key: &str, names: impl Iterator<Item = &'a GeneralName>) -> PyResult<()> {
    let uri = |name: &GeneralName| if let NameForm::Uri(uri) = name.form() { Some(text(uri)) } else { None };
    let uris = Tuple::try_collect(names.filter_map(uri))?;
    if uris.is_empty() { Ok(()) } else { fields.set_str(key, uris) }
}

pub fn describe(certificate: &X509) -> PyResult<Owned<Dict>> {
    let fields = Dict::new()?;
    fields.set_str("subject", describe_name(X509_get_subject_name(certificate)))?;
    fields.set_str("issuer", describe_name(X509_get_issuer_name(certificate)))?;
    fields.set_str("version", X509_get_version(certificate).saturating_add(1))?;
    fields
        .set_str("serialNumber", text(&printed(|out| i2a_ASN1_INTEGER(out, X509_get0_serialNumber(certificate)))?))?;
    for (key, time) in [("notBefore", X509_get0_notBefore(certificate)), ("notAfter", X509_get0_notAfter(certificate))]
    {
        fields.set_str(key, text(&printed(|out| ASN1_TIME_print(out, time))?))?;
    }
    if let Some(names) = certificate.alternative_names() {
        fields.set_str("subjectAltName", Tuple::try_collect(names.iter().map(describe_general_name)))?;
    }
    if let Some(access) = certificate.authority_access() {
        for (key, method) in [("OCSP", openssl_sys::NID_ad_OCSP), ("caIssuers", openssl_sys::NID_ad_ca_issuers)] {
            let matching = access.iter().filter(|way| OBJ_obj2nid(&way.method) == method);
            add_uris(&fields, key, matching.map(|way| &*way.location))?;
        }
    }
    if let Some(points) = certificate.distribution_points() {
        let names = points.iter().filter_map(DistributionPoint::full_names).flat_map(Stack::iter);
        add_uris(&fields, "crlDistributionPoints", names)?;
    }
    Ok(fields)
}

/// The certificate in DER, or else its description.
pub fn export(certificate: &X509, as_der: bool) -> PyResult<Owned> {
    match as_der {
        true => printed(|out| i2d_X509_bio(out, certificate) - 1)?.as_slice().into_py(),
        false => describe(certificate).into_py(),
    }
}

#[layout]
pub struct Certificate {
    base: Object,
    inner: Handle<X509>,
}

/// An X.509 certificate.
#[class(name = "_ssl.Certificate", flags(DISALLOW_INSTANTIATION))]
impl Certificate {
    pub fn list<'a>(chain: impl Iterator<Item = &'a X509>) -> PyResult<Owned<List>> {
        List::collect(chain.map(|it| Self { base: Object::blank(), inner: it.retain() }.allocate()))
    }

    /// The certificate as text in PEM, or as bytes in DER.
    #[method]
    fn public_bytes(
        &self,
        #[named]
        #[default(1)]
        format: i32,
    ) -> PyResult<Owned> {
        let write = match format {
            DER => return export(&self.inner, true),
            PEM => PEM_write_bio_X509,
            PEM_WITH_TRUST => PEM_write_bio_X509_AUX,
            _ => return Err(raise!(ValueError, "Unsupported format")),
        };
        text(&printed(|out| write(out, &self.inner) - 1)?).into_py()
    }

    /// The dict that `getpeercert` would give.
    #[method]
    fn get_info(&self) -> PyResult<Owned<Dict>> {
        describe(&self.inner)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<String> {
        const RFC_2253: u64 = 0x111_0317;
        let subject = printed(|out| X509_NAME_print_ex(out, X509_get_subject_name(&self.inner), 0, RFC_2253))?;
        Ok(format!("<{} {}>", self.type_name(), text(&subject)?.repr()?))
    }

    #[slot(hash)]
    fn hash_value(&self) -> isize {
        X509_subject_name_hash(&self.inner) as isize
    }

    #[slot(compare)]
    fn relate(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let other = other.downcast::<Self>();
        or_not_implemented(other.and_then(|other| op.of_equality(X509_cmp(&self.inner, &other.inner) == 0)))
    }
}
