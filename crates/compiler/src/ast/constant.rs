//! The values that a syntax tree can hold.

use std::borrow::Cow;
use std::fmt;

use num_bigint::BigInt;

/// The value of an `ast.Constant`. The parser makes no tuples, sets or negative numbers, but programs can.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    None,
    Ellipsis,
    Bool(bool),
    Int(BigInt),
    Float(f64),
    Complex { real: f64, imag: f64 },
    Str(Text),
    Bytes(Vec<u8>),
    Tuple(Vec<Constant>),
    FrozenSet(Vec<Constant>),
}

/// The contents of a `str`: UTF-8 in which surrogates are allowed, three bytes each, as `surrogatepass` writes them.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Text(pub Vec<u8>);

impl Text {
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The text with any surrogates replaced.
    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }

    pub fn push_str(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    /// Appends a code point, which is at most U+10FFFF.
    pub fn push(&mut self, code_point: u32) {
        match char::from_u32(code_point) {
            Some(character) => self.push_str(character.encode_utf8(&mut [0; 4])),
            None => self.0.extend([0xED, 0x80 | (code_point >> 6 & 0x3F) as u8, 0x80 | (code_point & 0x3F) as u8]),
        }
    }

    pub fn code_points(&self) -> impl Iterator<Item = u32> {
        self.0.chunk_by(|_, next| next & 0xC0 == 0x80).map(|sequence| {
            let lead = sequence[0] & (0x7F >> sequence[0].leading_ones().min(7));
            sequence[1..].iter().fold(u32::from(lead), |value, byte| value << 6 | u32::from(byte & 0x3F))
        })
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Text(text.as_bytes().to_vec())
    }
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        Text(text.into_bytes())
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string_lossy().fmt(formatter)
    }
}
