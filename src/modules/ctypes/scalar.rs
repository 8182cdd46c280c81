//! The simple C types, by their one-letter codes: Python values to bytes and back.

use super::memory::{Address, POINTER_SIZE, WIDE_SIZE};
use crate::prelude::*;
use crate::types::ByteArray;
use crate::types::complex::Value;

pub const CODES: &str = "cbBhHiIlLdDFGfuzZqQPOv?g";

/// The size of the largest, which is a complex `long double`.
const LARGEST: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub code: u8,
    /// Its bytes are in the order that the machine does not use.
    pub is_swapped: bool,
}

/// A scalar's bytes, and the object that has to outlive them because they point into it.
#[derive(Clone, Traverse)]
#[repr(C, align(16))]
pub struct Encoded {
    pub bytes: [u8; LARGEST],
    pub keep: Option<Owned>,
}

impl Encoded {
    pub fn of(value: &[u8]) -> Self {
        let mut bytes = [0; LARGEST];
        bytes[..value.len()].copy_from_slice(value);
        Self { bytes, keep: None }
    }

    pub fn pointer(target: Address, keep: Option<Owned>) -> Self {
        Self { keep, ..Self::of(&target.0.to_ne_bytes()) }
    }
}

impl Scalar {
    pub const INT: Self = Self::new(b'i');
    pub const POINTER: Self = Self::new(b'P');

    pub const fn new(code: u8) -> Self {
        Self { code, is_swapped: false }
    }

    pub fn size(self) -> usize {
        match self.code {
            b'c' | b'b' | b'B' | b'?' => 1,
            b'h' | b'H' | b'v' => 2,
            b'i' | b'I' | b'f' => 4,
            b'l' | b'L' => size_of::<std::ffi::c_long>(),
            b'q' | b'Q' | b'd' | b'F' => 8,
            b'g' | b'D' => 16,
            b'G' => 32,
            b'u' => WIDE_SIZE,
            _ => POINTER_SIZE,
        }
    }

    /// The size of a complex number's half, and of anything else whole.
    pub fn alignment(self) -> usize {
        if b"FDG".contains(&self.code) { self.size() / 2 } else { self.size() }
    }

    pub fn is_signed(self) -> bool {
        b"bhilq".contains(&self.code)
    }

    pub fn is_integer(self) -> bool {
        b"bhilqBHILQ".contains(&self.code)
    }

    pub fn is_pointer(self) -> bool {
        b"zZPO".contains(&self.code)
    }

    pub fn has_byte_order(self) -> bool {
        self.size() > 1 && (self.is_integer() || b"fdFD".contains(&self.code))
    }

    /// The type in the notation of the buffer protocol, where sizes are the standard ones.
    pub fn format(self) -> Vec<u8> {
        let order = if self.is_swapped == cfg!(target_endian = "little") { b'>' } else { b'<' };
        match (self.code, self.size()) {
            (b'l', 8) => vec![order, b'q'],
            (b'L', 8) => vec![order, b'Q'],
            (code, _) => vec![order, code],
        }
    }

    fn reorder(self, bytes: &mut [u8; LARGEST]) {
        if self.is_swapped {
            bytes[..self.size()].chunks_mut(self.alignment()).for_each(<[u8]>::reverse);
        }
    }

    /// The bytes at `place`, in the machine's order.
    fn fetch(self, place: Address) -> [u8; LARGEST] {
        let mut bytes = [0; LARGEST];
        place.read_into(&mut bytes[..self.size()]);
        self.reorder(&mut bytes);
        bytes
    }

    fn put(self, place: Address, mut bytes: [u8; LARGEST]) {
        self.reorder(&mut bytes);
        place.write(&bytes[..self.size()]);
    }

    pub fn load(self, place: Address) -> PyResult<Owned> {
        self.decode(&self.fetch(place))
    }

    /// Gives what has to be kept alive for the stored value to stay valid.
    pub fn store(self, place: Address, value: &Object) -> PyResult<Option<Owned>> {
        let Encoded { bytes, keep } = self.encode(value)?;
        self.put(place, bytes);
        Ok(keep)
    }

    pub fn load_bits(self, place: Address, bits: Bits) -> PyResult<Owned> {
        self.integer(word(&self.fetch(place)) >> bits.offset, bits.count)
    }

    pub fn store_bits(self, place: Address, bits: Bits, value: &Object) -> PyResult<()> {
        let new = word(&self.encode(value)?.bytes) << bits.offset;
        let mask = u64::MAX >> (64 - bits.count) << bits.offset;
        self.put(place, Encoded::of(&(word(&self.fetch(place)) & !mask | new & mask).to_le_bytes()).bytes);
        Ok(())
    }

    /// The value of the low bits of a word.
    fn integer(self, word: u64, bit_count: u32) -> PyResult<Owned> {
        let unused = 64 - bit_count;
        match self.code {
            b'?' | b'v' => (word << unused != 0).into_py(),
            _ if self.is_signed() => ((word as i64) << unused >> unused).into_py(),
            _ => (word << unused >> unused).into_py(),
        }
    }

    pub fn decode(self, bytes: &[u8; LARGEST]) -> PyResult<Owned> {
        let (target, half) = (Address(word(bytes) as usize), self.alignment());
        match self.code {
            b'c' => bytes[..1].into_py(),
            b'u' => Address::of(bytes).wide_text(1).into_py(),
            b'f' | b'd' | b'g' => real(&bytes[..half]).into_py(),
            b'F' | b'D' | b'G' => Value::new(real(&bytes[..half]), real(&bytes[half..2 * half])).into_py(),
            b'z' => target.non_null().map(|text| text.terminated_bytes(usize::MAX)).into_py(),
            b'Z' => target.non_null().map(|text| text.terminated_wide_text(usize::MAX)).into_py(),
            b'P' => target.non_null().into_py(),
            b'O' => target.object(),
            _ => self.integer(word(bytes), self.size() as u32 * 8),
        }
    }

    /// The value's bytes, in the machine's order.
    pub fn encode(self, value: &Object) -> PyResult<Encoded> {
        let reals = |parts: &[f64]| {
            let mut encoded = Encoded::of(&[]);
            encoded.bytes.chunks_mut(self.alignment()).zip(parts).for_each(|(out, &part)| put_real(part, out));
            encoded
        };
        Ok(match self.code {
            b'c' => Encoded::of(&[character(value)?]),
            b'u' => Encoded::of(&wide_character(value)?.to_ne_bytes()),
            b'?' => Encoded::of(&[value.is_true()?.into()]),
            b'v' => Encoded::of(&(-i16::from(value.is_true()?)).to_ne_bytes()),
            b'f' | b'd' | b'g' => reals(&[value.to_f64()?]),
            b'F' | b'D' | b'G' => value.extract().map(|value: Value| reals(&[value.real, value.imag]))?,
            b'z' | b'Z' | b'P' => self.encode_pointer(value)?,
            b'O' => Encoded::pointer(Address::of(value), Some(value.retain())),
            _ => Encoded::of(&value.to_index()?.wrapped().to_le_bytes()),
        })
    }

    fn encode_pointer(self, value: &Object) -> PyResult<Encoded> {
        if value.is_none() {
            return Ok(Encoded::of(&[]));
        }
        if let Some(number) = value.downcast::<Int>() {
            return Ok(Encoded::of(&number.wrapped().to_le_bytes()));
        }
        let found = value.type_name();
        match (self.code, value.downcast::<Bytes>(), value.downcast::<Str>()) {
            (b'z', Some(bytes), _) => Ok(Encoded::pointer(Address::of(bytes.data()), Some(value.retain()))),
            (b'z', ..) => Err(raise!(TypeError, "bytes or integer address expected instead of {found} instance")),
            (b'Z', _, Some(text)) => {
                let copy = ByteArray::new(&[])?;
                copy.set_length((text.len() + 1) * WIDE_SIZE)?;
                let start = Address::of(copy.content());
                start.write_wide(text);
                start.plus(text.len() * WIDE_SIZE).fill(0, WIDE_SIZE);
                Ok(Encoded::pointer(start, Some(copy.into_object())))
            }
            (b'Z', ..) => {
                Err(raise!(TypeError, "unicode string or integer address expected instead of {found} instance"))
            }
            _ => Err(raise!(TypeError, "cannot be converted to pointer")),
        }
    }
}

/// Where a bit field lies in its integer, counting from the least significant bit.
#[derive(Clone, Copy)]
pub struct Bits {
    pub offset: u32,
    pub count: u32,
}

fn word(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)))
}

fn character(value: &Object) -> PyResult<u8> {
    let wrong = |found: std::fmt::Arguments<'_>| {
        raise!(TypeError, "one character bytes, bytearray, or an integer in range(256) expected, not {found}")
    };
    if let Some(number) = value.downcast::<Int>() {
        let byte = number.to_i64().and_then(|number| u8::try_from(number).ok());
        return byte.ok_or_else(|| raise!(TypeError, "integer not in range(256)"));
    }
    let kind = match () {
        () if value.is_a::<Bytes>() => "bytes",
        () if value.is_a::<ByteArray>() => "bytearray",
        () => return Err(wrong(format_args!("{}", value.type_name()))),
    };
    match *value.buffer()? {
        [byte] => Ok(byte),
        ref bytes => Err(wrong(format_args!("{kind} of length {}", bytes.len()))),
    }
}

fn wide_character(value: &Object) -> PyResult<u32> {
    let Some(text) = value.downcast::<Str>() else {
        return Err(raise!(TypeError, "a unicode character expected, not instance of {}", value.type_name()));
    };
    let wrong = || raise!(TypeError, "a unicode character expected, not a string of length {}", text.len());
    text.only_char().ok_or_else(wrong)
}

/// A `long double` is the x87's: 64 bits of significand with an explicit leading one, 15 of exponent, and a sign.
const EXTENDED_BIAS: i32 = 16383;
const EXTENDED_SPECIAL: u16 = 0x7FFF;

fn real(bytes: &[u8]) -> f64 {
    let low = word(bytes);
    match bytes.len() {
        4 => f32::from_bits(low as u32).into(),
        8 => f64::from_bits(low),
        _ => {
            let high = word(&bytes[8..10]) as u16;
            let magnitude = match high & EXTENDED_SPECIAL {
                EXTENDED_SPECIAL if low << 1 == 0 => f64::INFINITY,
                EXTENDED_SPECIAL => f64::NAN,
                exponent => {
                    // In two steps, so that neither factor overflows.
                    let scale = (i32::from(exponent) - EXTENDED_BIAS - 63).clamp(-2000, 2000);
                    low as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2)
                }
            };
            if high > EXTENDED_SPECIAL { -magnitude } else { magnitude }
        }
    }
}

fn put_real(number: f64, out: &mut [u8]) {
    match out.len() {
        4 => out.copy_from_slice(&(number as f32).to_ne_bytes()),
        8 => out.copy_from_slice(&number.to_ne_bytes()),
        _ => {
            let (exponent, fraction) = ((number.abs().to_bits() >> 52) as i32, number.to_bits() << 12 >> 1);
            let (exponent, significand) = match (exponent, fraction.leading_zeros()) {
                (0, 64) => (0, 0),
                (0, shift) => (EXTENDED_BIAS - 1022 - shift as i32, fraction << shift),
                (0x7FF, _) => (EXTENDED_SPECIAL.into(), 1 << 63 | fraction),
                _ => (EXTENDED_BIAS - 1023 + exponent, 1 << 63 | fraction),
            };
            out[..8].copy_from_slice(&significand.to_le_bytes());
            out[8..10].copy_from_slice(&(exponent as u16 | u16::from(number.is_sign_negative()) << 15).to_le_bytes());
        }
    }
}
