//! The kinds of item that an array can hold.

use std::ffi::CStr;

use crate::prelude::*;
use crate::types::scalar::{Kind, Scalar};

pub const TYPE_CODES: &str = "bBuwhHiIlLqQfd";
/// As the buffer protocol names them.
const FORMATS: [&CStr; 14] = [c"b", c"B", c"w", c"w", c"h", c"H", c"i", c"I", c"l", c"L", c"q", c"Q", c"f", c"d"];
const FIRST_FLOAT_FORMAT: usize = 14;
const FIRST_TEXT_FORMAT: usize = 18;

#[derive(Clone, Copy)]
pub struct ItemType {
    pub code: char,
    pub scalar: Scalar,
    pub format: &'static CStr,
}

impl ItemType {
    pub fn of(code: u32) -> Option<Self> {
        let (code, format) = TYPE_CODES.chars().zip(FORMATS).find(|&(known, _)| u32::from(known) == code)?;
        Some(Self { code, scalar: Scalar::native(if format == c"w" { b'I' } else { code as u8 })?, format })
    }

    #[inline]
    pub fn is_text(self) -> bool {
        matches!(self.code, 'u' | 'w')
    }

    #[inline]
    pub fn size(self) -> usize {
        self.scalar.size
    }

    /// The item that `bytes` start with.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> PyResult<Owned> {
        if self.is_text() { Str::from_char(self.character(bytes)?).into_py() } else { self.scalar.read(bytes) }
    }

    pub fn character(self, bytes: &[u8]) -> PyResult<u32> {
        match self.scalar.load(bytes) as u32 {
            code @ ..=rvm_unicode::MAX => Ok(code),
            code => Err(raise!(ValueError, "character U+{code:x} is not in range [U+0000; U+10ffff]")),
        }
    }

    /// The bits for a value. This can run Python code.
    #[inline]
    pub fn encode(self, value: &Object) -> PyResult<u64> {
        const WANTED: &str = "array item must be a unicode character";
        if !self.is_text() {
            return self.scalar.encode_casting(value)?.ok_or_else(|| self.out_of_range(value));
        }
        let text = value.downcast::<Str>().ok_or_else(|| raise!(TypeError, "{WANTED}, not {}", value.type_name()))?;
        text.only_char()
            .map(u64::from)
            .ok_or_else(|| raise!(TypeError, "{WANTED}, not a string of length {}", text.len()))
    }

    #[cold]
    fn out_of_range(self, value: &Object) -> Raised {
        let is_negative = value.downcast().is_some_and(Int::is_negative);
        let name = match self.code {
            'b' => "signed char",
            'B' => "unsigned byte integer",
            'h' => "signed short integer",
            'H' => "unsigned short",
            'i' => "signed integer",
            'I' | 'L' if is_negative => return raise!(OverflowError, "can't convert negative value to unsigned int"),
            'I' => "unsigned int",
            'l' => return raise!(OverflowError, "Python int too large to convert to C long"),
            'L' => return raise!(OverflowError, "Python int too large to convert to C unsigned long"),
            'Q' if is_negative => return raise!(OverflowError, "can't convert negative int to unsigned"),
            _ => return raise!(OverflowError, "int too big to convert"),
        };
        raise!(OverflowError, "{name} is {}", if is_negative { "less than minimum" } else { "greater than maximum" })
    }

    /// The number by which a pickle says how the items were laid out.
    pub fn machine_format(self) -> Option<usize> {
        if self.is_text() {
            return Some(FIRST_TEXT_FORMAT + 2 + usize::from(self.scalar.is_big_endian));
        }
        let is_alike = |other: Scalar| (other.kind, other.size) == (self.scalar.kind, self.size());
        let fits = |other: Scalar| is_alike(other) && (other.size == 1 || other == self.scalar);
        (0..FIRST_TEXT_FORMAT).find(
            |&number| matches!(MachineFormat::numbered(number), Some(MachineFormat::Numbers(other)) if fits(other)),
        )
    }
}

pub enum MachineFormat {
    Numbers(Scalar),
    /// By the name of its encoding.
    Text(&'static str),
}

impl MachineFormat {
    pub fn numbered(number: usize) -> Option<Self> {
        let integer = |is_signed| if is_signed { Kind::Signed } else { Kind::Unsigned };
        let (kind, size) = match number {
            0 | 1 => (integer(number == 1), 1),
            2..FIRST_FLOAT_FORMAT => (integer((number - 2) % 4 >= 2), 2 << ((number - 2) / 4)),
            FIRST_FLOAT_FORMAT..FIRST_TEXT_FORMAT => (Kind::Float, 4 << ((number - FIRST_FLOAT_FORMAT) / 2)),
            _ => {
                return ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
                    .get(number - FIRST_TEXT_FORMAT)
                    .copied()
                    .map(Self::Text);
            }
        };
        Some(Self::Numbers(Scalar { kind, size, is_big_endian: number % 2 == 1 }))
    }
}
