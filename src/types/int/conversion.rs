//! Ints to and from floats, bytes, text and arbitrary objects.

use std::cell::Cell;

use super::digits::text::Literal;
use super::digits::{self, real};
use crate::object::{number, state};
use crate::prelude::*;

/// No limit on the length of decimal text may be lower than this.
pub const LEAST_DIGIT_LIMIT: usize = 640;
pub const DEFAULT_DIGIT_LIMIT: usize = 4300;

#[derive(Default)]
struct DigitLimit(Cell<Option<usize>>);

/// `sys.get_int_max_str_digits()`. Zero is no limit.
pub fn digit_limit() -> usize {
    state::<DigitLimit>().0.get().unwrap_or(DEFAULT_DIGIT_LIMIT)
}

pub fn set_digit_limit(limit: usize) {
    state::<DigitLimit>().0.set(Some(limit));
}

#[cold]
fn over_limit(limit: usize, detail: &str) -> Raised {
    raise!(
        ValueError,
        "Exceeds the limit ({limit} digits) for integer string conversion{detail}; \
         use sys.set_int_max_str_digits() to increase the limit"
    )
}

impl Int {
    /// The same value as an exact `int`.
    #[inline]
    pub fn to_exact(&self) -> PyResult<Owned<Self>> {
        if self.is_exact::<Self>() { Ok(self.retain()) } else { Self::from_digits(self.is_negative(), self.digits()) }
    }

    /// The nearest float.
    #[inline]
    pub fn to_f64(&self) -> PyResult<f64> {
        if let Some(value) = self.compact() {
            return Ok(value as f64);
        }
        match real::to_float(self.digits()) {
            f64::INFINITY => Err(raise!(OverflowError, "int too large to convert to float")),
            size => Ok(if self.is_negative() { -size } else { size }),
        }
    }

    /// The whole part of a float.
    #[inline]
    pub fn from_f64(value: f64) -> PyResult<Owned<Self>> {
        match value {
            _ if value.abs() < i64::MAX as f64 => Self::new(value as i64),
            _ if value.is_nan() => Err(raise!(ValueError, "cannot convert float NaN to integer")),
            _ if value.is_infinite() => Err(raise!(OverflowError, "cannot convert float infinity to integer")),
            _ => Self::from_digits(value < 0.0, real::from_float(value, &mut [0; real::FLOAT_DIGITS])),
        }
    }

    /// The low 64 bits of the two's complement.
    pub fn wrapped(&self) -> u64 {
        let low = digits::bits_from(self.digits(), 0) as u64;
        if self.is_negative() { low.wrapping_neg() } else { low }
    }

    pub fn from_bytes(bytes: &[u8], little_endian: bool, signed: bool) -> PyResult<Owned<Self>> {
        let top = if little_endian { bytes.last() } else { bytes.first() };
        let negative = signed && top.is_some_and(|&top| top >= 0x80);
        Self::build(digits::length_for_bits(8 * bytes.len() as u64 + 1), |out| {
            match little_endian {
                true => digits::bytes::read(negative, bytes.iter().copied(), out),
                false => digits::bytes::read(negative, bytes.iter().rev().copied(), out),
            }
            Ok(negative)
        })
    }

    /// Fills `out` with the two's complement, or raises `OverflowError` if it does not fit.
    pub fn to_bytes_into(&self, out: &mut [u8], little_endian: bool, signed: bool) -> PyResult<()> {
        if self.is_negative() && !signed {
            return Err(raise!(OverflowError, "can't convert negative int to unsigned"));
        }
        if !self.fits_bytes(out.len(), signed) {
            return Err(raise!(OverflowError, "int too big to convert"));
        }
        self.write_wrapped(out, little_endian);
        Ok(())
    }

    /// Whether so many bytes hold the magnitude, and a sign bit if it is to be `signed`.
    pub fn fits_bytes(&self, count: usize, signed: bool) -> bool {
        digits::bytes::bits_needed(self.is_negative(), self.digits(), signed) <= 8 * count as u64
    }

    /// Fills `out` with the low bytes of the two's complement.
    pub fn write_wrapped(&self, out: &mut [u8], little_endian: bool) {
        match little_endian {
            true => digits::bytes::write(self.is_negative(), self.digits(), out.iter_mut()),
            false => digits::bytes::write(self.is_negative(), self.digits(), out.iter_mut().rev()),
        }
    }

    /// Reads text as `int(text, base)` does. The base is 0, or from 2 to 36.
    pub fn parse(text: &[u8], base: u32) -> PyResult<Owned<Self>> {
        Self::read(text, base)?.map_or_else(|| Err(invalid_literal(&*Str::from_units(text)?, base)), Ok)
    }

    fn read(text: &[u8], base: u32) -> PyResult<Option<Owned<Self>>> {
        let Some(literal) = Literal::scan(text, base) else { return Ok(None) };
        if literal.length > LEAST_DIGIT_LIMIT
            && !literal.base.is_power_of_two()
            && let limit @ 1.. = digit_limit()
            && literal.length > limit
        {
            return Err(over_limit(limit, &format!(": value has {} digits", literal.length)));
        }
        Ok(Some(match literal.small().and_then(|size| i64::try_from(size).ok()) {
            Some(size) => Self::new(if literal.negative { -size } else { size })?,
            None => Self::from_digits(literal.negative, &literal.magnitude()?)?,
        }))
    }

    /// Reads a string or a bytes-like object, or gives `None` for anything else.
    pub fn parse_object(text: &Object, base: u32) -> PyResult<Option<Owned<Self>>> {
        text.with_number_text(|ascii| match Self::read(ascii, base)? {
            Some(number) => Ok(number),
            None if text.is_a::<Str>() => Err(invalid_literal(text, base)),
            None => Err(invalid_literal(&*Bytes::new(&ascii[..ascii.len().min(200)])?, base)),
        })
    }

    /// Refuses a number that has more decimal digits than the instance allows in text.
    #[inline]
    pub fn check_decimal_length(&self) -> PyResult<()> {
        // A digit of ours is less than ten decimal ones.
        if self.digits().len() > LEAST_DIGIT_LIMIT / 10
            && let limit @ 1.. = digit_limit()
            && digits::text::is_longer_than(self.digits(), limit)?
        {
            return Err(over_limit(limit, ""));
        }
        Ok(())
    }

    /// The number in base 10, or with its prefix in base 2, 8 or 16.
    pub fn to_text(&self, base: u32) -> PyResult<Owned<Str>> {
        let prefix = match (base, self.compact()) {
            (2, _) => "0b",
            (8, _) => "0o",
            (16, _) => "0x",
            (_, Some(value)) => return Str::new(itoa::Buffer::new().format(value)),
            _ => self.check_decimal_length().map(|()| "")?,
        };
        let mut text = HeapVec::from_slice(&b"-"[..usize::from(self.is_negative())])?;
        text.extend_from_slice(prefix.as_bytes())?;
        digits::text::write(self.digits(), base, &mut text)?;
        Str::from_units(&text)
    }
}

#[cold]
fn invalid_literal(text: &Object, base: u32) -> Raised {
    let shown = text.repr();
    shown.map_or_else(
        |raised| raised,
        |text| raise!(ValueError, "invalid literal for int() with base {base}: {text:.200}"),
    )
}

impl Object {
    /// `int(self)`.
    pub fn to_int(&self) -> PyResult<Owned<Int>> {
        if let Some(result) = self.call_number_slot(|it| it.int.get()) {
            return number::converted::<Int>(result?, "__int__", "int")?.to_exact();
        }
        if self.has_index() {
            return self.to_index()?.to_exact();
        }
        Int::parse_object(self, 10)?.ok_or_else(|| {
            let found = self.type_name();
            raise!(TypeError, "int() argument must be a string, a bytes-like object or a real number, not '{found}'")
        })
    }

    /// Hands `read` a bytes-like object's content, or a string with all its digits and spaces made ASCII.
    pub fn with_number_text<T>(&self, read: impl FnOnce(&[u8]) -> PyResult<T>) -> PyResult<Option<T>> {
        let plain = |code: u32| match rvm_unicode::decimal(code) {
            _ if code < 0x7F => code as u8,
            Some(digit) => b'0' + digit as u8,
            None if rvm_unicode::is_space(code) => b' ',
            None => b'?',
        };
        match self.downcast::<Str>() {
            Some(text) if text.is_ascii() => read(text.raw_bytes()).map(Some),
            Some(text) => read(&HeapVec::collect(text.chars().map(plain))?).map(Some),
            None if self.has_buffer() => self.buffer().catch(exc::Exception)?.map(|bytes| read(&bytes)).transpose(),
            None => Ok(None),
        }
    }
}
