//! The bits of floats: exact decomposition, correctly rounded composition, narrower formats and the hash.

use crate::types::int::digits::{HASH_BITS, rotate_hash};

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// An IEEE 754 binary interchange format.
#[derive(Clone, Copy)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

pub const HALF: Format = Format { exponent_bits: 5, fraction_bits: 10 };
pub const SINGLE: Format = Format { exponent_bits: 8, fraction_bits: 23 };
const DOUBLE: Format = Format { exponent_bits: 11, fraction_bits: FRACTION_BITS };

impl Format {
    const fn infinity(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    const fn sign_position(self) -> u32 {
        self.exponent_bits + self.fraction_bits
    }

    /// The power of two that is the smallest subnormal.
    const fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    #[inline]
    fn decode(self, bits: u64) -> (u64, i32) {
        let biased = (bits & self.infinity()) >> self.fraction_bits;
        let mantissa = bits & ((1 << self.fraction_bits) - 1) | u64::from(biased != 0) << self.fraction_bits;
        (mantissa, self.least_exponent() + biased.max(1) as i32 - 1)
    }

    /// The bits nearest to `mantissa * 2 ** exponent`, ties to even.
    fn encode(self, mantissa: u64, exponent: i64) -> u64 {
        let Some(top) = mantissa.checked_ilog2() else { return 0 };
        let exponent = exponent.clamp(-4096, 4096) as i32;
        let unit = (exponent + top as i32 - self.fraction_bits as i32).max(self.least_exponent());
        let biased = (unit - self.least_exponent()) as u64;
        if biased >> self.exponent_bits != 0 {
            return self.infinity();
        }
        let fixed = (u128::from(mantissa) << 64 >> top).unbounded_shr((unit - exponent + 52 - top as i32) as u32);
        // `fixed` has 12 bits below the unit; whatever the shift dropped only breaks a tie.
        let dropped = (mantissa.trailing_zeros() as i32) < unit - exponent - 12;
        let (whole, fraction) = ((fixed >> 12) as u64, fixed as u64 & 0xfff | u64::from(dropped));
        let rounded = whole + u64::from(fraction + (whole & 1) > 0x800);
        // The implicit bit, and any carry out of the rounding, add to the exponent field.
        ((biased << self.fraction_bits) + rounded).min(self.infinity())
    }

    /// Narrows a float, or returns `None` if a finite one is too large. A NaN keeps its leading bits.
    pub fn pack(self, value: f64) -> Option<u64> {
        let sign = u64::from(value.is_sign_negative()) << self.sign_position();
        if value.is_finite() {
            let (mantissa, exponent) = decompose(value);
            let bits = self.encode(mantissa, exponent.into());
            return (bits != self.infinity()).then_some(sign | bits);
        }
        let payload = (value.abs().to_bits() - DOUBLE.infinity()) >> (FRACTION_BITS - self.fraction_bits);
        let quiet = u64::from(value.is_nan() && payload == 0) << (self.fraction_bits - 1);
        Some(sign | self.infinity() | payload | quiet)
    }

    pub fn unpack(self, bits: u64) -> f64 {
        let sign = bits >> self.sign_position() << DOUBLE.sign_position();
        let magnitude = match (bits & ((1 << self.sign_position()) - 1)).checked_sub(self.infinity()) {
            Some(payload) => DOUBLE.infinity() | payload << (FRACTION_BITS - self.fraction_bits),
            None => {
                let (mantissa, exponent) = self.decode(bits);
                DOUBLE.encode(mantissa, exponent.into())
            }
        };
        f64::from_bits(sign | magnitude)
    }
}

/// The magnitude of a finite float as `mantissa * 2 ** exponent`.
#[inline]
pub fn decompose(value: f64) -> (u64, i32) {
    DOUBLE.decode(value.to_bits())
}

/// The float nearest to `mantissa * 2 ** exponent`; infinite if that is too large.
pub fn compose(mantissa: u64, exponent: i64) -> f64 {
    f64::from_bits(DOUBLE.encode(mantissa, exponent))
}

pub const INFINITY_HASH: isize = 314_159;

/// The hash that equal numbers of all types share. A NaN has none, and hashes by identity.
pub fn hash(value: f64) -> Option<isize> {
    let magnitude = match value {
        _ if value.is_nan() => return None,
        _ if value.is_infinite() => INFINITY_HASH,
        _ => {
            let (mantissa, exponent) = decompose(value);
            rotate_hash(mantissa, exponent.rem_euclid(HASH_BITS as i32) as u32) as isize
        }
    };
    Some(signed_hash(value < 0.0, magnitude))
}

/// Applies the sign, avoiding the -1 that means an error in C.
#[inline]
pub fn signed_hash(negative: bool, magnitude: isize) -> isize {
    match (negative, magnitude) {
        (true, 1) => -2,
        (true, _) => -magnitude,
        (false, _) => magnitude,
    }
}
