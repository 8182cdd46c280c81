//! C's numbers as they lie in memory: the items of `struct`, `array` and `memoryview`.

use std::ffi::c_long;

use crate::object::Unboxed;
use crate::prelude::*;
use crate::types::float::binary::{HALF, SINGLE};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    /// An address, which may be given with or without a sign.
    Pointer,
    Float,
    Bool,
    /// Bytes of length one.
    Char,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    /// 1, 2, 4 or 8.
    pub size: usize,
    pub is_big_endian: bool,
}

impl Scalar {
    /// What a format character stands for on this machine.
    pub const fn native(code: u8) -> Option<Self> {
        let integer = if code.is_ascii_lowercase() { Kind::Signed } else { Kind::Unsigned };
        let (kind, size) = match code {
            b'b' | b'B' => (integer, 1),
            b'h' | b'H' => (integer, 2),
            b'i' | b'I' => (integer, 4),
            b'l' | b'L' => (integer, size_of::<c_long>()),
            b'q' | b'Q' => (integer, 8),
            b'n' | b'N' => (integer, size_of::<usize>()),
            b'P' => (Kind::Pointer, size_of::<usize>()),
            b'e' => (Kind::Float, 2),
            b'f' => (Kind::Float, 4),
            b'd' => (Kind::Float, 8),
            b'?' => (Kind::Bool, 1),
            b'c' => (Kind::Char, 1),
            _ => return None,
        };
        Some(Self { kind, size, is_big_endian: cfg!(target_endian = "big") })
    }

    /// The least and the greatest value of an integer.
    pub fn limits(self) -> (i128, i128) {
        let half = 1 << (8 * self.size - 1);
        (
            if self.kind == Kind::Unsigned { 0 } else { -half },
            if self.kind == Kind::Signed { half } else { 2 * half } - 1,
        )
    }

    /// The value of a float's bits.
    #[inline]
    pub fn decode_float(self, bits: u64) -> f64 {
        match self.size {
            2 => HALF.unpack(bits),
            4 if f32::from_bits(bits as u32).is_nan() => SINGLE.unpack(bits),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the item that `bytes` start with.
    #[inline]
    pub fn load(self, bytes: &[u8]) -> u64 {
        let little = match (self.size, bytes) {
            (1, &[a, ..]) => a.into(),
            (2, &[a, b, ..]) => u16::from_le_bytes([a, b]).into(),
            (4, &[a, b, c, d, ..]) => u32::from_le_bytes([a, b, c, d]).into(),
            _ => u64::from_le_bytes(*bytes.first_chunk().expect("there is a whole item")),
        };
        self.reordered(little)
    }

    /// Writes an item at the start of `bytes`.
    #[inline]
    pub fn store(self, bits: u64, bytes: &mut [u8]) {
        let little = self.reordered(bits).to_le_bytes();
        match self.size {
            1 => bytes[0] = little[0],
            2 => bytes[..2].copy_from_slice(&little[..2]),
            4 => bytes[..4].copy_from_slice(&little[..4]),
            _ => bytes[..8].copy_from_slice(&little),
        }
    }

    #[inline]
    fn reordered(self, bits: u64) -> u64 {
        if self.is_big_endian { bits.swap_bytes() >> (64 - 8 * self.size) } else { bits }
    }

    /// The item that `bytes` start with, as an object.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> PyResult<Owned> {
        let (bits, spare) = (self.load(bytes), 64 - 8 * self.size);
        match self.kind {
            Kind::Signed => ((bits << spare) as i64 >> spare).into_py(),
            Kind::Unsigned | Kind::Pointer => bits.into_py(),
            Kind::Float => self.decode_float(bits).into_py(),
            Kind::Bool => (bits != 0).into_py(),
            Kind::Char => bytes[..1].into_py(),
        }
    }

    /// The same with no object, if it is a float or an int that fits a word.
    #[inline]
    pub fn read_number(self, bytes: &[u8]) -> Option<Unboxed> {
        let (bits, spare) = (self.load(bytes), 64 - 8 * self.size);
        match self.kind {
            Kind::Signed => Some(Unboxed::Integer((bits << spare) as i64 >> spare)),
            Kind::Unsigned => bits.try_into().ok().map(Unboxed::Integer),
            Kind::Float => Some(Unboxed::Real(self.decode_float(bits))),
            _ => None,
        }
    }

    /// The bits for a number that the item can hold as it is.
    #[inline]
    pub fn encode_number(self, number: Unboxed) -> Option<u64> {
        match (self.kind, number) {
            (Kind::Float, Unboxed::Real(value)) => self.encode_float(value),
            (Kind::Float, Unboxed::Integer(value)) => self.encode_float(value as f64),
            (Kind::Signed | Kind::Unsigned, Unboxed::Integer(value)) => {
                (self.limits().0..=self.limits().1).contains(&value.into()).then_some(value as u64)
            }
            _ => None,
        }
    }

    /// The bits of a float, unless it is too large.
    pub fn encode_float(self, value: f64) -> Option<u64> {
        match self.size {
            2 => HALF.pack(value),
            4 if (value as f32).is_finite() => Some((value as f32).to_bits().into()),
            4 => SINGLE.pack(value),
            _ => Some(value.to_bits()),
        }
    }

    /// The bits for a value, or `None` if it is of the right type but out of range. This can run Python code.
    #[inline]
    pub fn encode(self, value: &Object) -> PyResult<Option<u64>> {
        Ok(match self.kind {
            Kind::Signed | Kind::Unsigned | Kind::Pointer => {
                let (number, (least, most)) = (value.to_index()?, self.limits());
                let number = number.compact().map(i128::from).or_else(|| number.to_i128());
                number.filter(|number| (least..=most).contains(number)).map(|number| number as u64)
            }
            Kind::Float => self.encode_float(value.to_f64()?),
            Kind::Bool => Some(value.is_true()?.into()),
            Kind::Char => match *value.extract::<&Bytes>()?.as_slice() {
                [byte] => Some(byte.into()),
                _ => None,
            },
        })
    }

    /// The same where C would cast a double: a float that is too large for single precision becomes infinite.
    #[inline]
    pub fn encode_casting(self, value: &Object) -> PyResult<Option<u64>> {
        if (self.kind, self.size) != (Kind::Float, 4) {
            return self.encode(value);
        }
        let number = value.to_f64()?;
        Ok(self.encode_float(number).or(Some((number as f32).to_bits().into())))
    }
}
