//! What `str`, `bytes` and `bytearray` share: algorithms on slices of units, the operations on objects that use
//! them, and the methods that bind those.

pub mod case;
pub mod edit;
pub mod methods;
pub mod operations;
pub mod search;
pub mod split;

use crate::heap::HeapVec;
use crate::object::PyResult;
use crate::types::str::{StrBuilder, Unit, raw_bytes};
use std::mem::MaybeUninit;
use std::ops::Range;

/// Text under construction.
pub trait Sink {
    /// Makes room for `count` more characters.
    fn expect(&mut self, count: usize) -> PyResult<()>;

    fn put(&mut self, code: u32) -> PyResult<()>;

    fn put_units<U: Unit>(&mut self, units: &[U]) -> PyResult<()>;

    fn put_repeated(&mut self, code: u32, count: usize) -> PyResult<()> {
        self.expect(count)?;
        if code < 0x100 { put_blocks(self, code as u8, count) } else { put_blocks(self, code, count) }
    }

    /// Writes a character as `\xhh`, `\uhhhh` or `\Uhhhhhhhh`.
    fn put_escape(&mut self, code: u32) -> PyResult<()> {
        let (letter, digits) = match code {
            ..0x100 => (b'x', 2),
            0x100..0x1_0000 => (b'u', 4),
            _ => (b'U', 8),
        };
        self.put_units(&[b'\\', letter])?;
        (0..digits).rev().try_for_each(|place| self.put(HEX_DIGITS[(code >> (4 * place)) as usize & 15].into()))
    }
}

pub const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";

fn put_blocks<U: Unit>(sink: &mut (impl Sink + ?Sized), unit: U, count: usize) -> PyResult<()> {
    const BLOCK: usize = 64;
    let block = [unit; BLOCK];
    (0..count / BLOCK).try_for_each(|_| sink.put_units(&block))?;
    sink.put_units(&block[..count % BLOCK])
}

/// Bytes take only characters below 256.
impl Sink for HeapVec<u8> {
    fn expect(&mut self, count: usize) -> PyResult<()> {
        self.reserve(count)
    }

    #[inline]
    fn put(&mut self, code: u32) -> PyResult<()> {
        self.push(code as u8)
    }

    #[inline]
    fn put_units<U: Unit>(&mut self, units: &[U]) -> PyResult<()> {
        match narrow(units) {
            Some(bytes) => self.extend_from_slice(bytes),
            None => units.iter().try_for_each(|unit| self.put(unit.code())),
        }
    }
}

impl Sink for StrBuilder {
    fn expect(&mut self, count: usize) -> PyResult<()> {
        self.reserve(count)
    }

    #[inline]
    fn put(&mut self, code: u32) -> PyResult<()> {
        self.push(code)
    }

    #[inline]
    fn put_units<U: Unit>(&mut self, units: &[U]) -> PyResult<()> {
        self.push_units(units)
    }
}

/// Fills all of `out` with copies of `pattern`, which is empty only if `out` is.
pub fn tile(out: &mut [MaybeUninit<u8>], pattern: &[u8]) {
    if let [byte] = pattern {
        return out.fill(MaybeUninit::new(*byte));
    }
    let mut filled = pattern.len().min(out.len());
    out[..filled].write_copy_of_slice(&pattern[..filled]);
    while filled < out.len() {
        let count = filled.min(out.len() - filled);
        out.copy_within(..count, filled);
        filled += count;
    }
}

/// The units themselves, if they are bytes.
#[inline]
pub fn narrow<U: Unit>(units: &[U]) -> Option<&[u8]> {
    (size_of::<U>() == 1).then(|| raw_bytes(units))
}

/// The part of a text that the `start` and `end` of `find` select. There is none if `start` is past `end`.
#[inline]
pub fn window(length: usize, start: Option<isize>, end: Option<isize>) -> Option<Range<usize>> {
    let resolve = |index: isize| if index < 0 { length.saturating_add_signed(index) } else { index as usize };
    let (start, end) = (start.map_or(0, resolve), end.map_or(length, resolve).min(length));
    (start <= end).then_some(start..end)
}

/// What counts as a space, a line break or a letter: bytes know only ASCII.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alphabet {
    Ascii,
    Unicode,
}

impl Alphabet {
    #[inline]
    pub fn is_space(self, code: u32) -> bool {
        match self {
            Self::Ascii => matches!(code, 0x09..=0x0D | 0x20),
            Self::Unicode => rvm_unicode::is_space(code),
        }
    }

    #[inline]
    fn is_line_break(self, code: u32) -> bool {
        match self {
            Self::Ascii => matches!(code, 0x0A | 0x0D),
            Self::Unicode => rvm_unicode::is_line_break(code),
        }
    }

    #[inline]
    fn knows(self, code: u32) -> bool {
        code < 0x80 || self == Self::Unicode
    }
}

/// One end of a text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}
