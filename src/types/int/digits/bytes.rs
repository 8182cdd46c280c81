//! Magnitudes to and from two's complement bytes. Iterators run from the least significant byte.

use super::bitwise::Complement;
use super::{BITS, Digit, MASK, bit_length, trailing_zeros};

/// How many bits the number takes, with its sign bit if `signed`. Zero takes none.
pub fn bits_needed(negative: bool, magnitude: &[Digit], signed: bool) -> u64 {
    let bits = bit_length(magnitude);
    let has_own_sign_bit = negative && trailing_zeros(magnitude) + 1 == bits;
    bits + u64::from(signed && bits > 0 && !has_own_sign_bit)
}

/// Fills `out`, extending the sign or dropping high bits as needed.
pub fn write<'a>(negative: bool, magnitude: &[Digit], out: impl Iterator<Item = &'a mut u8>) {
    let (mut digits, mut complement) = (magnitude.iter(), Complement::new(negative));
    let (mut pending, mut count) = (0u64, 0);
    for byte in out {
        if count < 8 {
            pending |= u64::from(complement.next(digits.next().copied().unwrap_or(0))) << count;
            count += BITS;
        }
        (*byte, pending, count) = (pending as u8, pending >> 8, count - 8);
    }
}

/// Reads the magnitude into `out`, which has room for one bit more than the bytes hold.
pub fn read(negative: bool, mut bytes: impl Iterator<Item = u8>, out: &mut [Digit]) {
    let (extension, mut complement) = (if negative { u8::MAX } else { 0 }, Complement::new(negative));
    let (mut pending, mut count) = (0u64, 0);
    for digit in out {
        while count < BITS {
            pending |= u64::from(bytes.next().unwrap_or(extension)) << count;
            count += 8;
        }
        (*digit, pending, count) = (complement.next(pending as Digit & MASK), pending >> BITS, count - BITS);
    }
}
