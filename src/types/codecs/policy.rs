//! What the standard error handlers put in place of a fault. The native codecs apply them without an exception.

use std::ops::Range;

use super::engine::is_surrogate;
use super::wide::{ByteOrder, Wide};
use crate::prelude::*;
use crate::types::text::Sink;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Strict,
    Ignore,
    Replace,
    XmlCharRefReplace,
    BackslashReplace,
    NameReplace,
    SurrogateEscape,
    SurrogatePass,
}

/// What stands in for text that cannot be encoded.
pub enum Replacement {
    /// It is encoded in turn.
    Text(Owned<Str>),
    Bytes(Owned<Bytes>),
}

/// A standard encoding whose surrogates can be let through.
enum Utf {
    Eight,
    Wide(Wide),
}

impl Utf {
    fn named(encoding: &str) -> Option<Self> {
        let name = encoding.to_ascii_lowercase().replace(['-', '_'], "");
        let (size, order) = match name.strip_prefix("utf").or((name == "cp65001").then_some("8"))? {
            "8" => return Some(Self::Eight),
            rest => {
                (rest.strip_prefix("16").map(|order| (2, order))).or(rest.strip_prefix("32").map(|order| (4, order)))?
            }
        };
        let order = match order {
            "" => ByteOrder::Marked,
            "le" => ByteOrder::Little,
            "be" => ByteOrder::Big,
            _ => return None,
        };
        Some(Self::Wide(Wide { size, order }))
    }

    fn write_surrogate(&self, code: u32, out: &mut HeapVec<u8>) -> PyResult<()> {
        match self {
            Self::Eight => {
                out.extend([0xE0 | code >> 12, 0x80 | code >> 6 & 0x3F, 0x80 | code & 0x3F].map(|it| it as u8))
            }
            Self::Wide(codec) => codec.write(code, out),
        }
    }

    /// The surrogate that the input starts with, and its length.
    fn read_surrogate(&self, input: &[u8]) -> Option<(u32, usize)> {
        match (self, input) {
            (Self::Eight, &[0xED, middle @ 0xA0..=0xBF, last @ 0x80..=0xBF, ..]) => {
                Some((0xD000 | u32::from(middle & 0x3F) << 6 | u32::from(last & 0x3F), 3))
            }
            (Self::Eight, _) => None,
            (Self::Wide(codec), _) => {
                codec.read(input, 0).filter(|&code| is_surrogate(code)).map(|code| (code, codec.size))
            }
        }
    }
}

impl Policy {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "strict" => Self::Strict,
            "ignore" => Self::Ignore,
            "replace" => Self::Replace,
            "xmlcharrefreplace" => Self::XmlCharRefReplace,
            "backslashreplace" => Self::BackslashReplace,
            "namereplace" => Self::NameReplace,
            "surrogateescape" => Self::SurrogateEscape,
            "surrogatepass" => Self::SurrogatePass,
            _ => return None,
        })
    }

    /// The replacement for a span of text, or `None` if the error stands.
    pub fn replace_text(self, text: &Str, span: Range<usize>, encoding: &str) -> PyResult<Option<Replacement>> {
        let mut codes = span.filter_map(|index| text.char_at(index));
        let (mut out, mut pace) = (HeapVec::new(), Pace::default());
        match self {
            Self::Strict => return Ok(None),
            Self::Ignore => {}
            Self::Replace => out.put_repeated(b'?'.into(), codes.count())?,
            Self::BackslashReplace => codes.try_for_each(|code| pace.step().and_then(|()| out.put_escape(code)))?,
            Self::XmlCharRefReplace => codes.try_for_each(|code| {
                pace.step().and_then(|()| out.extend_from_slice(format!("&#{code};").as_bytes()))
            })?,
            Self::NameReplace => {
                codes.try_for_each(|code| match pace.step().map(|()| rvm_unicode::names::name(code))? {
                    Some(name) => out.extend_from_slice(format!("\\N{{{name}}}").as_bytes()),
                    None => out.put_escape(code),
                })?
            }
            Self::SurrogateEscape if codes.clone().all(|code| (0xDC80..0xDD00).contains(&code)) => {
                out.extend(codes.map(|code| code as u8))?;
            }
            Self::SurrogatePass
                if let Some(utf) = Utf::named(encoding)
                    && codes.clone().all(is_surrogate) =>
            {
                codes.try_for_each(|code| utf.write_surrogate(code, &mut out))?;
            }
            Self::SurrogateEscape | Self::SurrogatePass => return Ok(None),
        }
        Ok(Some(match self {
            Self::SurrogateEscape | Self::SurrogatePass => Replacement::Bytes(Bytes::new(&out)?),
            _ => Replacement::Text(Str::from_units(&out)?),
        }))
    }

    /// Writes the replacement for a span of bytes and tells where to go on, or gives `None` if the error stands.
    pub fn replace_bytes(
        self,
        input: &[u8],
        span: Range<usize>,
        encoding: &str,
        out: &mut StrBuilder,
    ) -> PyResult<Option<usize>> {
        let mut codes = input.get(span.clone()).unwrap_or_default().iter().map(|&byte| u32::from(byte));
        match self {
            Self::Strict | Self::XmlCharRefReplace | Self::NameReplace => return Ok(None),
            Self::Ignore => {}
            Self::Replace => out.put(char::REPLACEMENT_CHARACTER.into())?,
            Self::BackslashReplace => codes.try_for_each(|code| out.put_escape(code))?,
            Self::SurrogateEscape => {
                let before = out.len();
                codes.take(4).take_while(|&code| code >= 0x80).try_for_each(|code| out.put(0xDC00 + code))?;
                return Ok((out.len() > before).then(|| span.start + out.len() - before));
            }
            Self::SurrogatePass => {
                let found = Utf::named(encoding).and_then(|utf| utf.read_surrogate(input.get(span.start..)?));
                return found.map(|(code, length)| out.put(code).map(|()| span.start + length)).transpose();
            }
        }
        Ok(Some(span.end))
    }
}
