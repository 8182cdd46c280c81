//! `SSLError` and its subclasses, and how the library's errors become them.

use super::library::{ERR_clear_error, ERR_peek_last_error, ERR_reason_error_string};
use crate::object::{no_memory, state};
use crate::os::Errno;
use crate::prelude::*;
use crate::types::class::new_class;
use crate::types::exception::OSError;

#[layout]
pub struct SslError {
    base: OSError,
}

/// Something has gone wrong in TLS.
#[class(name = "ssl.SSLError", base = OSError, flags(BASE_TYPE))]
impl SslError {
    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        self.description.get().unwrap_or_else(|| self.arguments().into_object()).str()
    }
}

/// The `errno` of an `SSLError`. Those up to `WantConnect` are the library's own.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Protocol = 1,
    WantRead,
    WantWrite,
    WantLookup,
    System,
    ZeroReturn,
    WantConnect,
    End,
    NoSocket,
    Invalid,
}

const SUBCLASSES: [(Kind, &str, &str); 6] = [
    (Kind::Protocol, "SSLCertVerificationError", "The peer's certificate was not accepted."),
    (Kind::WantRead, "SSLWantReadError", "More has to be received before the operation can go on."),
    (Kind::WantWrite, "SSLWantWriteError", "More has to be sent before the operation can go on."),
    (Kind::System, "SSLSyscallError", "The system failed an operation."),
    (Kind::ZeroReturn, "SSLZeroReturnError", "The peer has closed the connection properly."),
    (Kind::End, "SSLEOFError", "The connection has been cut."),
];

#[derive(Default)]
struct Subclasses([Field<Type>; SUBCLASSES.len()]);

/// The subclass for a kind. That of `Protocol` is only for failures of verification.
fn subclass(kind: Kind) -> PyResult<Owned<Type>> {
    let Some(index) = SUBCLASSES.iter().position(|it| it.0 == kind) else {
        return Ok(SslError::type_object().retain());
    };
    let (bases, (_, name, doc)): ([&Type; 2], _) = ([SslError::type_object(), exc::ValueError], SUBCLASSES[index]);
    let bases = if kind == Kind::Protocol { &bases[..] } else { &bases[..1] };
    state::<Subclasses>().0[index].get_or_try_init(|| new_class("ssl", name, bases, doc))
}

pub fn add_classes(module: &Module) -> PyResult<()> {
    module.add_class::<SslError>()?;
    SUBCLASSES.into_iter().try_for_each(|(kind, name, _)| module.add(name, subclass(kind)))
}

/// An error from the library's queue, or zero for none.
#[derive(Clone, Copy, Default)]
pub struct Code(u64);

impl Code {
    const SSL: i32 = 20;

    /// Empties the queue, and gives the last error that was in it.
    pub fn take() -> Self {
        let code = Self(ERR_peek_last_error());
        ERR_clear_error();
        code
    }

    /// The same for a call that opens files, where a failure of the system's lies deeper and comes first.
    pub fn take_cause() -> Self {
        let errors = openssl::error::ErrorStack::get();
        let mut codes = errors.errors().iter().map(|error| Self(error.code()));
        codes.clone().find(|code| code.system_error().is_some()).or(codes.next_back()).unwrap_or_default()
    }

    pub fn is_set(self) -> bool {
        self.0 != 0
    }

    fn parts(self) -> (i32, i32) {
        (openssl_sys::ERR_GET_LIB(self.0), openssl_sys::ERR_GET_REASON(self.0))
    }

    pub fn is_failed_verification(self) -> bool {
        self.parts() == (Self::SSL, 134)
    }

    pub fn is_unexpected_end(self) -> bool {
        self.parts() == (Self::SSL, 294)
    }

    /// Whether no further PEM block was found.
    pub fn is_end_of_pem(self) -> bool {
        self.parts() == (openssl_sys::ERR_LIB_PEM, openssl_sys::PEM_R_NO_START_LINE)
    }

    pub fn system_error(self) -> Option<Errno> {
        openssl_sys::ERR_SYSTEM_ERROR(self.0).then_some(Errno((self.0 & openssl_sys::ERR_SYSTEM_MASK) as i32))
    }

    fn library(self) -> Option<&'static str> {
        const FROM_1: &str = "NONE SYS BN RSA DH EVP BUF OBJ PEM DSA X509 METH ASN1 CONF CRYPTO EC - - - SSL";
        const FROM_32: &str = "BIO PKCS7 X509V3 PKCS12 RAND DSO ENGINE OCSP UI COMP ECDSA ECDH OSSL_STORE FIPS CMS TS \
                               HMAC JPAKE CT ASYNC KDF SM2 ESS PROP CRMF PROV CMP OSSL_ENCODER OSSL_DECODER HTTP";
        let number = self.parts().0 as usize;
        let (names, first) = if number < 32 { (FROM_1, 1) } else { (FROM_32, 32) };
        names.split(' ').nth(number.checked_sub(first)?).filter(|&name| name != "-")
    }

    fn description(self) -> Option<&'static str> {
        ERR_reason_error_string(self.0).as_str().filter(|_| self.is_set())
    }

    /// The name of the reason's constant. The library derives its descriptions from those, and this undoes that.
    fn reason(self) -> Option<String> {
        const COMMON_TO_ALL_LIBRARIES: i32 = 2 << 18;
        let description = self.description().filter(|_| self.parts().1 & COMMON_TO_ALL_LIBRARIES == 0)?;
        let words = description.replace("ssl/tls alert", "sslv3 alert").to_ascii_uppercase();
        Some(words.replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
    }

    fn exception(self, class: &Type, number: i32, message: &str) -> PyResult<Owned<BaseException>> {
        let (library, reason) = (self.library(), self.reason());
        let message = match (library, &reason) {
            (Some(library), Some(reason)) => format!("[{library}: {reason}] {message}"),
            (Some(library), None) => format!("[{library}] {message}"),
            (None, _) => message.to_owned(),
        };
        let exception = class.new_exception(&[&*number.into_py()?, &*message.into_py()?])?;
        exception.set_attr(name!("reason"), &*reason.into_py()?)?;
        exception.set_attr(name!("library"), &*library.into_py()?)?;
        Ok(exception)
    }

    /// Raises the error of an operation on a connection.
    pub fn raise(self, kind: Kind, message: Option<&str>) -> Raised {
        let class = if kind == Kind::Protocol { Ok(SslError::type_object().retain()) } else { subclass(kind) };
        let message = message.or(self.description()).unwrap_or("A failure in the SSL library occurred");
        raise_made(class.and_then(|class| self.exception(&class, kind as i32, message)))
    }

    /// Raises the error for a certificate that was refused for the reason with this number and text.
    pub fn raise_refusal(self, number: i64, text: &str) -> Raised {
        let message = format!("{}: {text}", self.description().unwrap_or_default());
        raise_made(subclass(Kind::Protocol).and_then(|class| {
            let exception = self.exception(&class, Kind::Protocol as i32, &message)?;
            exception.set_attr(name!("verify_message"), &*text.into_py()?)?;
            exception.set_attr(name!("verify_code"), &*number.into_py()?)?;
            Ok(exception)
        }))
    }

    /// Raises the error of any other call, as an `OSError` if the system failed it.
    pub fn raise_alone(self, message: Option<&str>) -> Raised {
        if let Some(error) = self.system_error() {
            return error.into();
        }
        let message = message.or(self.description()).unwrap_or("unknown error");
        raise_made(self.exception(SslError::type_object(), self.parts().1, message))
    }
}

fn raise_made(exception: PyResult<Owned<BaseException>>) -> Raised {
    exception.map_or_else(|raised| raised, |exception| exception.raise())
}

/// Raises what the library has just failed with.
pub fn last() -> Raised {
    Code::take().raise_alone(None)
}

pub fn check(is_done: bool) -> PyResult<()> {
    if is_done { Ok(()) } else { Err(last()) }
}

pub fn out_of_memory() -> Raised {
    ERR_clear_error();
    no_memory()
}

/// Raises an error that does not come from the library.
pub fn plain(kind: Kind, message: &str) -> Raised {
    Code::default().raise(kind, Some(message))
}

/// Raises an `SSLError` that has only a message.
pub fn bare(message: &str) -> Raised {
    ERR_clear_error();
    SslError::type_object().raise_message(format_args!("{message}"))
}

/// Raises the error for a context that is used on the wrong side.
pub fn misuse(message: &str) -> Raised {
    Code::default().raise_alone(Some(message))
}
