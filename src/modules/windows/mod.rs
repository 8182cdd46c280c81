//! The modules that only Windows has, and the kinds of argument that they share.

mod code_pages;
mod msvcrt;
mod winapi;
mod winreg;

use std::ffi::CString;

pub(super) use code_pages::CODE_PAGES;
pub(super) use msvcrt::Msvcrt;
pub(super) use winapi::WinApi;
pub(super) use winreg::WinReg;

use super::arguments::Decoded;
use crate::object::Mismatch;
use crate::os::handle::Handle;
use crate::prelude::*;
use crate::types::codecs;

/// A `str` for the system, which may have lone surrogates but no NUL.
pub struct Text(pub CString);

impl FromPy<'_> for Text {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        let bytes = codecs::fs_encode(<&Str>::from_py(object)?)?;
        Ok(Self(CString::new(bytes.as_slice()).map_err(|_| raise!(ValueError, "embedded null character"))?))
    }
}

impl IntoPy for &Text {
    fn into_py(self) -> PyResult<Owned> {
        Decoded(self.0.as_bytes()).into_py()
    }
}

/// The special handles are negative, and scripts spell them either way.
impl FromPy<'_> for Handle {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        let number = object.to_index()?;
        Ok(Handle(if number.is_negative() { number.extract::<isize>()?.cast_unsigned() } else { number.extract()? }))
    }
}

impl IntoPy for Handle {
    fn into_py(self) -> PyResult<Owned> {
        self.0.into_py()
    }
}
