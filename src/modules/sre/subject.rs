//! The text that a pattern is matched against: a string, or the bytes of a buffer.

use std::ops::Range;

use crate::object::Buffer;
use crate::prelude::*;
use crate::types::str::Units;

#[derive(Traverse)]
pub struct Subject {
    pub object: Owned,
    /// Present unless the object is a string or `bytes`.
    buffer: Option<Buffer>,
}

impl Subject {
    #[inline]
    pub fn new(object: &Object) -> PyResult<Self> {
        if object.is_a::<Str>() || object.is_a::<Bytes>() {
            return Ok(Self { object: object.retain(), buffer: None });
        }
        let refuse = || raise!(TypeError, "expected string or bytes-like object, got '{}'", object.type_name());
        let buffer = object.buffer().catch(exc::Exception)?.ok_or_else(refuse)?;
        Ok(Self { object: object.retain(), buffer: Some(buffer) })
    }

    #[inline]
    pub fn is_text(&self) -> bool {
        self.object.is_a::<Str>()
    }

    #[inline]
    pub fn units(&self) -> Units<'_> {
        match (self.object.downcast::<Str>(), &self.buffer) {
            (Some(text), _) => text.units(),
            (None, Some(buffer)) => Units::One(buffer),
            (None, None) => Units::One(self.object.downcast().map_or(&[], Bytes::as_slice)),
        }
    }

    /// A `str` or `bytes` of as much of the range as there is: a buffer may have shrunk since it was matched.
    #[inline]
    pub fn part(&self, range: Range<usize>) -> PyResult<Owned> {
        let length = self.units().len();
        let range = range.start.min(length)..range.end.min(length);
        match (self.object.downcast::<Str>(), self.units()) {
            (Some(text), _) => text.substring(range).into_py(),
            (None, Units::One(bytes)) if range.len() < length || !self.object.is_exact::<Bytes>() => {
                bytes[range].into_py()
            }
            _ => Ok(self.object.clone()),
        }
    }
}
