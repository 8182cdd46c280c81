//! Arguments that stand for bytes, and the conversion of any object to bytes.

use std::ops::Deref;

use crate::object::{Buffer, Mismatch};
use crate::prelude::*;
use crate::types::bytearray::Pinned;
use crate::types::memoryview::Export;
use crate::types::str::Units;
use crate::types::text::operations::Content;
use crate::types::{ByteArray, codecs};

/// The content of a bytes-like object. It is a [`Buffer`] that spares the built-in types the protocol.
pub enum BytesLike<'a> {
    Fixed(&'a [u8]),
    Array(Pinned<'a>),
    Exported(Buffer),
}

impl BytesLike<'_> {
    /// See [`Buffer::settled`].
    #[inline]
    pub fn settled(self) -> PyResult<Self> {
        match self {
            Self::Fixed(_) => Ok(self),
            _ => Bytes::new(&self)?.buffer().map(Self::Exported),
        }
    }
}

impl Deref for BytesLike<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Fixed(bytes) => bytes,
            Self::Array(array) => array,
            Self::Exported(buffer) => buffer,
        }
    }
}

impl Content for BytesLike<'_> {
    #[inline]
    fn units(&self) -> Units<'_> {
        Units::One(self)
    }
}

impl<'a> FromPy<'a> for BytesLike<'a> {
    #[inline]
    fn from_py(object: &'a Object) -> Result<Self, Mismatch> {
        Ok(match object {
            _ if let Some(bytes) = object.exact::<Bytes>() => Self::Fixed(bytes.as_slice()),
            _ if let Some(array) = object.exact::<ByteArray>() => Self::Array(array.pin()),
            _ => Self::Exported(object.buffer()?),
        })
    }
}

/// An integer that has to be one byte.
pub fn byte_value(value: &Object) -> PyResult<u8> {
    u8::try_from(value.to_isize_clamped()?).map_err(|_| raise!(ValueError, "byte must be in range(0, 256)"))
}

/// The argument of `bytes()` or `bytearray()`, sorted by what is done with it.
pub enum Source<'a> {
    Encoded(Owned<Bytes>),
    Zeroes(usize),
    Other(&'a Object),
}

impl<'a> Source<'a> {
    /// Deals with the cases in which an encoding is given or needed.
    pub fn read(
        source: Option<&'a Object>,
        encoding: Option<codecs::Name<'_>>,
        errors: Option<codecs::Name<'_>>,
    ) -> PyResult<Self> {
        match (source.and_then(Object::downcast::<Str>), encoding) {
            (Some(text), Some(name)) => {
                codecs::encode(text, name.0, errors.map_or("strict", |it| it.0)).map(Self::Encoded)
            }
            (Some(text), None) if errors.is_some() || text.class().lookup(name!("__bytes__")).is_none() => {
                Err(raise!(TypeError, "string argument without an encoding"))
            }
            (None, Some(_)) => Err(raise!(TypeError, "encoding without a string argument")),
            (None, None) if errors.is_some() => Err(raise!(TypeError, "errors without a string argument")),
            _ => Ok(source.map_or(Self::Zeroes(0), Self::Other)),
        }
    }

    /// Takes an integer for a count of zeroes.
    pub fn or_count(self) -> PyResult<Self> {
        let Self::Other(source) = self else { return Ok(self) };
        let count = source.has_index().then(|| source.to_isize_or(exc::OverflowError).catch(exc::TypeError));
        match count.transpose()?.flatten().map(usize::try_from) {
            Some(Ok(count)) => Ok(Self::Zeroes(count)),
            Some(Err(_)) => Err(raise!(ValueError, "negative count")),
            None => Ok(self),
        }
    }
}

impl Object {
    /// What the object's `__bytes__` gives, if it has one.
    pub fn bytes_by_hook(&self) -> PyResult<Option<Owned<Bytes>>> {
        if let Some(bytes) = self.exact::<Bytes>() {
            return Ok(Some(bytes.retain()));
        }
        let refuse = |other: Owned| raise!(TypeError, "__bytes__ returned non-bytes (type {})", other.type_name());
        self.call_special(name!("__bytes__"), &[])?.map(|result| result.downcast_into().map_err(refuse)).transpose()
    }

    /// A copy of a buffer of any shape, or the bytes that an iterable of integers lists.
    pub fn to_bytes(&self) -> PyResult<Owned<Bytes>> {
        if let Some(bytes) = self.exact::<Bytes>() {
            return Ok(bytes.retain());
        }
        if self.has_buffer() {
            return Export::of(self)?.geometry()?.to_bytes(b'C');
        }
        let items = (!self.is_a::<Str>()).then(|| self.iterate().catch(exc::TypeError)).transpose()?.flatten();
        let items = items.ok_or_else(|| raise!(TypeError, "cannot convert '{}' object to bytes", self.type_name()))?;
        let mut bytes = HeapVec::with_capacity(self.length_hint()?.unwrap_or(0).min(1 << 20))?;
        for item in items {
            let byte = u8::try_from(item?.to_isize_clamped()?);
            bytes.push(byte.map_err(|_| raise!(ValueError, "bytes must be in range(0, 256)"))?)?;
        }
        Bytes::new(&bytes)
    }
}
