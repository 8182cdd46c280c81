//! Loading a context's certificates and keys, and the authorities that it trusts.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::context::{Context, FOOTPRINT};
use super::error::{self, Code};
use super::{certificate, library::*};
use crate::modules::arguments::SystemText;
use crate::modules::foreign::Charge;
use crate::object::allow_threads;
use crate::prelude::*;
use crate::types::ByteArray;
use crate::types::exception::os_error;

/// About what the library allocates for a certificate.
const CERTIFICATE_FOOTPRINT: usize = 6 << 10;

/// For the file and then the folder of trusted certificates: the variable that names it, and the default.
pub fn default_locations() -> [(&'static str, PathBuf); 2] {
    // A library that is linked in knows nothing of this system, so its own defaults count only if they exist.
    let or_found = |own: Text<'static>, find: fn() -> Option<PathBuf>| {
        let own = Path::new(std::ffi::OsStr::from_bytes(own.get().unwrap_or_default().to_bytes()));
        (!own.exists()).then(find).flatten().unwrap_or_else(|| own.to_owned())
    };
    let folder = || openssl_probe::candidate_cert_dirs().next().map(Path::to_owned);
    [
        ("SSL_CERT_FILE", or_found(X509_get_default_cert_file(), || openssl_probe::probe().cert_file)),
        ("SSL_CERT_DIR", or_found(X509_get_default_cert_dir(), folder)),
    ]
}

fn path(object: &Object, parameter: &str) -> PyResult<CString> {
    let path = object.extract::<SystemText>().catch(exc::TypeError)?;
    Ok(path.ok_or_else(|| raise!(TypeError, "{parameter} should be a valid filesystem path"))?.0)
}

fn password_bytes(password: &Object, complaint: &str) -> PyResult<Owned<Bytes>> {
    match password.downcast::<Str>() {
        Some(text) => Bytes::new(text.to_str()?.as_bytes()),
        None if password.is_a::<Bytes>() || password.is_a::<ByteArray>() => Bytes::new(&password.buffer()?),
        None => Err(raise!(TypeError, "{complaint}")),
    }
}

/// Writes a password, or what a callback gives for one, and tells its length.
fn write_password(password: &Object, room: &mut [u8]) -> PyResult<usize> {
    let bytes = match password.is_callable() {
        true => password_bytes(&*password.call(&[])?, "password callback must return a string")?,
        false => password_bytes(password, "password should be a string or callable")?,
    };
    let most = room.len();
    let room = room.get_mut(..bytes.len());
    room.ok_or_else(|| raise!(ValueError, "password cannot be longer than {most} bytes"))?
        .copy_from_slice(bytes.as_slice());
    Ok(bytes.len())
}

impl Context {
    fn store(&self) -> &Store {
        SSL_CTX_get_cert_store(&self.inner)
    }

    fn count_certificates(&self) -> PyResult<()> {
        self.charge.set(FOOTPRINT + CERTIFICATE_FOOTPRINT * self.store().entries().len())
    }

    /// Tells whether the library could use the file.
    fn trust_file(&self, file: &CStr) -> PyResult<bool> {
        let lookup = self.store().file_lookup().ok_or_else(error::out_of_memory)?;
        let is_loaded = allow_threads(|| X509_load_cert_crl_file(lookup, Text::new(file), certificate::PEM) != 0);
        self.count_certificates().map(|()| is_loaded)
    }

    fn trust_data(&self, data: &[u8], is_pem: bool) -> PyResult<()> {
        if data.is_empty() {
            return Err(raise!(ValueError, "Empty certificate data"));
        }
        if i32::try_from(data.len()).is_err() {
            return Err(raise!(OverflowError, "Certificate data is too long."));
        }
        let _copy = Charge::new(data.len())?;
        let (input, mut count) = (Bio::in_memory(data).ok_or_else(error::out_of_memory)?, 0);
        while is_pem || BIO_ctrl_pending(&input) > 0 {
            let next =
                if is_pem { PEM_read_bio_X509(&input, None, None, Text::new(c"")) } else { d2i_X509_bio(&input, None) };
            let Some(next) = next else {
                match Code::take() {
                    code if count == 0 => {
                        let cause = if is_pem { "no start line" } else { "not enough data" };
                        return Err(code.raise_alone(Some(&format!("{cause}: cadata does not contain a certificate"))));
                    }
                    code if code.is_end_of_pem() => break,
                    code => return Err(code.raise_alone(None)),
                }
            };
            self.charge.add(CERTIFICATE_FOOTPRINT)?;
            error::check(X509_STORE_add_cert(self.store(), &next) == 1)?;
            count += 1;
            poll()?;
        }
        self.count_certificates()
    }
}

#[methods(METHODS)]
impl Context {
    /// Loads this end's certificates and private key. A password is text or bytes, or a function that gives one.
    #[method]
    fn load_cert_chain(
        &self,
        #[named] certfile: &Object,
        #[default(None)] keyfile: Option<&Object>,
        #[default(None)] password: Option<&Object>,
    ) -> PyResult<()> {
        let chain = path(certfile, "certfile")?;
        let key = keyfile.map_or_else(|| Ok(chain.clone()), |file| path(file, "keyfile"))?;
        if let Some(password) = password.filter(|password| !password.is_callable()) {
            password_bytes(password, "password should be a string or callable")?;
        }
        let load = || {
            ERR_clear_error();
            SSL_CTX_use_certificate_chain_file(&self.inner, Text::new(&*chain)) == 1
                && SSL_CTX_use_PrivateKey_file(&self.inner, Text::new(&*key), certificate::PEM) == 1
                && SSL_CTX_check_private_key(&self.inner) == 1
        };
        let mut failure = None;
        let mut ask = |room: &mut [u8]| {
            let password = password.filter(|_| failure.is_none())?;
            write_password(password, room).map_err(|raised| failure = Some(raised.take())).ok()
        };
        let is_loaded = self
            .loading
            .with(|()| Ok(if password.is_some() { self.inner.with_password(&mut ask, load) } else { load() }))?;
        match failure {
            Some(exception) => {
                ERR_clear_error();
                Err(exception.restore())
            }
            None if is_loaded => Ok(()),
            None => Err(Code::take_cause().raise_alone(None)),
        }
    }

    /// Trusts the authorities in a file, in a folder of hashed names, or in PEM text or DER bytes.
    #[method]
    fn load_verify_locations(
        &self,
        #[named]
        #[default(None)]
        cafile: Option<&Object>,
        #[default(None)] capath: Option<&Object>,
        #[default(None)] cadata: Option<&Object>,
    ) -> PyResult<()> {
        if cafile.or(capath).or(cadata).is_none() {
            return Err(raise!(TypeError, "cafile, capath and cadata cannot be all omitted"));
        }
        let file = cafile.map(|file| path(file, "cafile")).transpose()?;
        let folder = capath.map(|folder| path(folder, "capath")).transpose()?;
        ERR_clear_error();
        match cadata {
            None => {}
            Some(data) if let Some(text) = data.downcast().and_then(Str::as_ascii) => {
                self.trust_data(text.as_bytes(), true)?;
            }
            Some(data) if data.has_buffer() => self.trust_data(&data.buffer()?, false)?,
            Some(_) => return Err(raise!(TypeError, "cadata should be an ASCII string or a bytes-like object")),
        }
        let is_loaded = file.map_or(Ok(true), |file| self.trust_file(&file))?
            && folder.is_none_or(|folder| X509_STORE_load_path(self.store(), Text::new(&*folder)) == 1);
        if is_loaded { Ok(()) } else { Err(Code::take_cause().raise_alone(None)) }
    }

    /// Trusts the system's authorities, or those that SSL_CERT_FILE and SSL_CERT_DIR name.
    #[method]
    fn set_default_verify_paths(&self) -> PyResult<()> {
        let [file, folder] = default_locations().map(|(variable, default)| {
            CString::new(std::env::var_os(variable).unwrap_or(default.into()).into_vec()).unwrap_or_default()
        });
        let outcome = self.trust_file(&file);
        X509_STORE_load_path(self.store(), Text::new(&*folder));
        // A location that is missing only means that it has no authorities.
        ERR_clear_error();
        outcome.map(drop)
    }

    /// Loads the parameters for Diffie-Hellman from a file in PEM.
    #[method]
    fn load_dh_params(&self, path: &Object) -> PyResult<()> {
        let name = path.extract::<SystemText>()?.0;
        ERR_clear_error();
        let Some(file) = BIO_new_file(Text::new(&*name), Text::new(c"rb")) else {
            return Err(Code::take_cause().system_error().map_or_else(error::last, |error| os_error(error.0, &[path])));
        };
        error::check(self.inner.read_dh_parameters(&file))
    }

    /// How many certificates are loaded, how many of those are authorities, and how many revocation lists.
    #[method]
    fn cert_store_stats(&self) -> PyResult<Owned<Dict>> {
        let (counts, entries) = (Dict::new()?, self.store().entries());
        let certificates = entries.iter().flatten();
        counts.set_str("x509", certificates.clone().count())?;
        counts.set_str("crl", entries.len() - certificates.clone().count())?;
        counts.set_str("x509_ca", certificates.filter(|it| X509_check_ca(it) != 0).count())?;
        Ok(counts)
    }

    /// The authorities that are loaded, as dicts or in DER. One from a folder is loaded when it is first needed.
    #[method]
    fn get_ca_certs(
        &self,
        #[named]
        #[default(false)]
        binary_form: bool,
    ) -> PyResult<Owned<List>> {
        let authorities = self.store().entries().into_iter().flatten().filter(|it| X509_check_ca(it) != 0);
        List::collect(authorities.map(|it| certificate::export(&it, binary_form)))
    }
}
