//! Floats to and from decimal text, and rounding to decimal places.

use std::fmt::Write;

use arrayvec::{ArrayString, ArrayVec};

use super::binary::decompose;
use crate::heap::HeapVec;
use crate::object::PyResult;
use crate::types::int::digits::text::strip;

/// Past this many places every float's expansion is all zeros.
const MOST_PLACES: usize = 1074;
const MOST_WHOLE_DIGITS: usize = 309;
const LONGEST: usize = MOST_WHOLE_DIGITS + 1 + MOST_PLACES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// The fewest digits that read back as the same float.
    Shortest,
    /// So many places.
    Fixed(usize),
    /// So many places, and an exponent.
    Scientific(usize),
    /// So many significant digits, with an exponent only if needed.
    General(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub notation: Notation,
    pub uppercase: bool,
    /// Keeps the point, and the trailing zeros of the general notation.
    pub alternate: bool,
    /// Drops the sign of what rounds to zero.
    pub unsigned_zero: bool,
    /// Ends with `.0` what would look like an int.
    pub point_zero: bool,
}

impl Style {
    pub const REPR: Self = Self {
        notation: Notation::Shortest,
        uppercase: false,
        alternate: false,
        unsigned_zero: false,
        point_zero: true,
    };
}

/// A magnitude as `0.digits * 10 ** point`, with no zero at either end of the digits. Zero has its point at 1.
struct Decimal {
    digits: ArrayVec<u8, LONGEST>,
    point: isize,
}

impl Decimal {
    fn zero() -> Self {
        Self { digits: ArrayVec::new(), point: 1 }
    }

    /// Replaces zero with the magnitude of a finite value, rounded as the notation asks.
    fn set(&mut self, value: f64, notation: Notation) {
        let (value, mut text) = (value.abs(), ArrayString::<LONGEST>::new());
        let written = match notation {
            Notation::Shortest => return self.read(ryu::Buffer::new().format_finite(value)),
            Notation::Fixed(places) => match scaled_to_places(value, places) {
                Some(scaled) => return self.set_scaled(itoa::Buffer::new().format(scaled), -(places as isize)),
                None => write!(text, "{value:.0$}", places.min(MOST_PLACES)),
            },
            Notation::Scientific(places) => write!(text, "{value:.0$e}", places.min(MOST_PLACES)),
            Notation::General(digits) => write!(text, "{value:.0$e}", digits.clamp(1, MOST_PLACES) - 1),
        };
        debug_assert!(written.is_ok());
        self.read(&text);
    }

    fn read(&mut self, text: &str) {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        self.set_scaled(mantissa, exponent.parse().unwrap_or(0) - places as isize);
    }

    /// Takes the value `text * 10 ** exponent`, disregarding any point in the text.
    fn set_scaled(&mut self, text: &str, exponent: isize) {
        self.digits.extend(text.bytes().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0'));
        if let Some(last) = self.digits.iter().rposition(|&digit| digit != b'0') {
            self.point = self.digits.len() as isize + exponent;
            self.digits.truncate(last + 1);
        }
    }

    /// Appends the digits from index `start` up to `end`, where zeros lie beyond both ends.
    fn write(&self, start: isize, end: isize, out: &mut HeapVec<u8>) -> PyResult<()> {
        let total = out.len() + (end - start) as usize;
        let within = |index: isize| index.clamp(0, self.digits.len() as isize) as usize;
        out.resize(out.len() + (end.min(0) - start.min(0)) as usize, b'0')?;
        out.extend_from_slice(&self.digits[within(start)..within(end)])?;
        out.resize(total, b'0')
    }
}

/// `abs(value) * 10 ** places`, exactly rounded to an integer with ties to even, when machine words suffice.
fn scaled_to_places(value: f64, places: usize) -> Option<u64> {
    let (mantissa, exponent) = decompose(value);
    let shift = u32::try_from(-exponent).ok().filter(|shift| (1..u128::BITS).contains(shift))?;
    let exact = u128::from(mantissa) * u128::from(10u64.checked_pow(places.try_into().ok()?)?);
    let just_under_half = (1 << (shift - 1)) - 1;
    ((exact + just_under_half + (exact >> shift & 1)) >> shift).try_into().ok()
}

/// ASCII text with no sign but a minus.
pub fn format(value: f64, style: Style) -> PyResult<HeapVec<u8>> {
    let mut out = HeapVec::with_capacity(32)?;
    if value.is_finite() {
        write_finite(value, style, &mut out)?;
    } else {
        let name = if value.is_nan() { "nan" } else { &"-inf"[usize::from(value > 0.0)..] };
        out.extend_from_slice(name.as_bytes())?;
    }
    if style.uppercase {
        out.make_ascii_uppercase();
    }
    Ok(out)
}

fn write_finite(value: f64, style: Style, out: &mut HeapVec<u8>) -> PyResult<()> {
    let mut decimal = Decimal::zero();
    decimal.set(value, style.notation);
    let length = decimal.digits.len() as isize;
    // Whether there is an exponent, and the index after the last digit shown.
    let (scientific, end) = match style.notation {
        Notation::Fixed(places) => (false, decimal.point + places as isize),
        Notation::Scientific(places) => (true, 1 + places as isize),
        Notation::Shortest => (!(-3..=16).contains(&decimal.point), length),
        Notation::General(digits) => {
            let digits = digits.max(1) as isize;
            let widest = digits - isize::from(style.point_zero);
            (!(-3..=widest).contains(&decimal.point), if style.alternate { digits } else { length })
        }
    };
    let point = if scientific { 1 } else { decimal.point };
    let end = end.max(point + isize::from(style.point_zero && !scientific));

    if value.is_sign_negative() && !(style.unsigned_zero && length == 0) {
        out.push(b'-')?;
    }
    decimal.write((point - 1).min(0), point, out)?;
    if end > point || style.alternate {
        out.push(b'.')?;
    }
    decimal.write(point, end, out)?;
    if scientific {
        let exponent = decimal.point - 1;
        out.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" })?;
        if exponent.abs() < 10 {
            out.push(b'0')?;
        }
        out.extend_from_slice(itoa::Buffer::new().format(exponent.abs()).as_bytes())?;
    }
    Ok(())
}

/// Rounds a finite float to a number of places, which may be negative. The result is infinite if it is too large.
pub fn round(value: f64, places: isize) -> f64 {
    let mut text = ArrayString::<LONGEST>::new();
    let written = match usize::try_from(places) {
        Ok(MOST_PLACES..) => return value,
        Ok(places) => match scaled_to_places(value, places) {
            // Both operands are exact, so the quotient is correctly rounded.
            Some(scaled @ ..0x20_0000_0000_0000) => {
                return (scaled as f64 / 10u64.pow(places as u32) as f64).copysign(value);
            }
            _ => write!(text, "{value:.places$}"),
        },
        Err(_) => {
            let mut exact = Decimal::zero();
            exact.set(value, Notation::Fixed(MOST_PLACES));
            match exact.point.saturating_add(places) {
                kept @ 1.. => write!(text, "{value:.0$e}", kept as usize - 1),
                0 if exact.digits[..] > b"5"[..] => write!(text, "1e{}", exact.point),
                _ => write!(text, "0"),
            }
        }
    };
    debug_assert!(written.is_ok());
    text.parse().map_or(value, |rounded: f64| rounded.copysign(value))
}

/// Reads text that is a number and nothing else: no spaces, no underscores.
pub fn parse_exact(text: &[u8]) -> Option<f64> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// Reads the longest number at the start of `text`, and returns what follows it.
pub fn parse_prefix(text: &[u8]) -> Option<(f64, &[u8])> {
    let skip = |at: usize, set: &[u8]| at + usize::from(text.get(at).is_some_and(|next| set.contains(next)));
    let digits = |at: usize| at + text[at..].iter().take_while(|next| next.is_ascii_digit()).count();
    let start = skip(0, b"+-");
    let mantissa_end = digits(skip(digits(start), b"."));
    let exponent_end = digits(skip(skip(mantissa_end, b"eE"), b"+-"));
    [exponent_end, mantissa_end, start + "infinity".len(), start + "inf".len()]
        .into_iter()
        .find_map(|end| Some((parse_exact(text.get(..end)?)?, &text[end..])))
}

/// Calls `read` on the text without its surrounding spaces and its underscores, which must stand between digits.
pub fn parse_with<T>(text: &[u8], read: impl FnOnce(&[u8]) -> Option<T>) -> PyResult<Option<T>> {
    let text = strip(text);
    if !text.contains(&b'_') {
        return Ok(read(text));
    }
    let mut plain = HeapVec::with_capacity(text.len())?;
    for (index, run) in text.split(|&character| character == b'_').enumerate() {
        if index > 0 && ![plain.last(), run.first()].iter().all(|side| side.is_some_and(u8::is_ascii_digit)) {
            return Ok(None);
        }
        plain.extend_from_slice(run)?;
    }
    Ok(read(&plain))
}
