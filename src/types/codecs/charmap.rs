//! The codecs that a table describes, with one byte for each character.

use super::engine::{Decoder, Encoder, Outcome};
use crate::prelude::*;
use crate::types::str::Unit;
use crate::types::text::Sink;

pub(super) const UNDEFINED: &str = "character maps to <undefined>";
/// What a table holds for a byte that stands for no character.
const NO_CHARACTER: u32 = 0xFFFE;

/// A codec over a string, an [`EncodingMap`], or anything that can be subscripted with an integer.
pub struct Charmap<'a>(pub &'a Object);

impl Charmap<'_> {
    fn entry(&self, code: u32) -> PyResult<Option<Owned>> {
        Ok(self.0.get_item(&*code.into_py()?).catch(exc::LookupError)?.filter(|entry| !entry.is_none()))
    }

    /// Tells whether the table has the byte.
    fn decode_one(&self, byte: u8, out: &mut impl Sink) -> PyResult<bool> {
        let code = match self.0.exact::<Str>() {
            Some(table) => table.char_at(byte.into()),
            None => match self.entry(byte.into())? {
                None => None,
                Some(entry) if entry.is_a::<Int>() => match u32::try_from(entry.to_isize_clamped()?) {
                    Ok(code @ ..=rvm_unicode::MAX) => Some(code),
                    _ => return Err(raise!(TypeError, "character mapping must be in range(0x110000)")),
                },
                Some(entry) => match entry.downcast::<Str>() {
                    Some(text) if text.len() == 1 => text.only_char(),
                    Some(text) => return with_units!(text, |units| out.put_units(units)).map(|()| true),
                    None => return Err(raise!(TypeError, "character mapping must return integer, None or str")),
                },
            },
        };
        Ok(code.filter(|&code| code != NO_CHARACTER).map(|code| out.put(code)).transpose()?.is_some())
    }

    /// Tells whether the table has the character.
    fn encode_one(&self, code: u32, out: &mut HeapVec<u8>) -> PyResult<bool> {
        if let Some(table) = self.0.exact::<EncodingMap>() {
            return Ok(table.byte_for(code).map(|byte| out.push(byte)).transpose()?.is_some());
        }
        let Some(entry) = self.entry(code)? else { return Ok(false) };
        match entry.downcast::<Bytes>() {
            Some(bytes) => out.extend_from_slice(bytes.as_slice())?,
            None if entry.is_a::<Int>() => {
                let byte = u8::try_from(entry.to_isize_clamped()?);
                out.push(byte.map_err(|_| raise!(TypeError, "character mapping must be in range(256)"))?)?;
            }
            None => {
                return Err(raise!(
                    TypeError,
                    "character mapping must return integer, bytes or None, not {}",
                    entry.type_name()
                ));
            }
        }
        Ok(true)
    }
}

impl Decoder for Charmap<'_> {
    fn decoder_name(&self) -> &'static str {
        "charmap"
    }

    fn decode(&mut self, input: &[u8], at: usize, _: bool, out: &mut impl Sink) -> PyResult<Outcome> {
        let mut pace = Pace::default();
        for (at, &byte) in input.iter().enumerate().skip(at) {
            pace.step()?;

            if !self.decode_one(byte, out)? {
                return Outcome::fault(at..at + 1, UNDEFINED);
            }
        }
        Ok(Outcome::Reached(input.len()))
    }
}

impl Encoder for Charmap<'_> {
    fn encoder_name(&self) -> &'static str {
        "charmap"
    }

    fn encode<U: Unit>(&self, text: &[U], mut at: usize, out: &mut HeapVec<u8>) -> PyResult<Outcome> {
        let mut pace = Pace::default();
        while at < text.len() && self.encode_one(text[at].code(), out)? {
            pace.step()?;

            at += 1;
        }
        if at == text.len() {
            return Ok(Outcome::Reached(at));
        }
        let mut end = at + 1;
        while end < text.len() && !self.encode_one(text[end].code(), &mut HeapVec::new())? {
            pace.step()?;
            end += 1;
        }
        Outcome::fault(at..end, UNDEFINED)
    }
}

#[layout]
pub struct EncodingMap {
    base: Object,
    /// Characters with their bytes, in order.
    entries: HeapVec<(u32, u8)>,
}

/// A decoding table turned around, for encoding.
#[class(name = "EncodingMap", flags(DISALLOW_INSTANTIATION))]
impl EncodingMap {
    pub fn reversing(table: &Str) -> PyResult<Owned<Self>> {
        if table.is_empty() {
            return Err(raise!(TypeError, "bad argument type for built-in operation"));
        }
        let mut entries = HeapVec::collect(table.chars().zip(0..=u8::MAX).filter(|&(code, _)| code != NO_CHARACTER))?;
        entries.sort_unstable();
        Self { base: Object::blank(), entries }.allocate()
    }

    /// The last byte that stands for the character.
    #[inline]
    fn byte_for(&self, code: u32) -> Option<u8> {
        // Most tables begin with all of ASCII, which is then found without a search.
        let end = match self.entries.get(code as usize..code as usize + 2) {
            Some(&[(this, _), (next, _)]) if this == code && next != code => code as usize + 1,
            _ => self.entries.partition_point(|&(other, _)| other <= code),
        };
        self.entries[..end].last().filter(|&&(other, _)| other == code).map(|&(_, byte)| byte)
    }

    /// The bytes that the table takes up.
    #[method]
    fn size(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.entries)
    }
}
