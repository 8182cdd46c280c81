//! Natural numbers in base 10^19, in which counting, shifting and printing digits are all cheap.

mod divide;
mod multiply;
mod transform;

use std::cmp::Ordering;

use crate::{Host, Result};

const BASE: u64 = 10u64.pow(LIMB_DIGITS as u32);
const LIMB_DIGITS: usize = 19;
const INLINE_LIMBS: usize = 4;

const POWERS_OF_TEN: [u64; LIMB_DIGITS + 1] = {
    let (mut powers, mut index) = ([1; LIMB_DIGITS + 1], 1);
    while index <= LIMB_DIGITS {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};

/// The quotient and remainder by the base, of a number below `BASE << 64`. It multiplies by the reciprocal, as Möller
/// and Granlund describe.
#[inline(always)]
fn split(value: u128) -> (u64, u64) {
    const RECIPROCAL: u64 = (u128::MAX / BASE as u128) as u64;
    let estimate = wide((value >> 64) as u64, RECIPROCAL).wrapping_add(value);
    let quotient = ((estimate >> 64) as u64).wrapping_add(1);
    let rest = (value as u64).wrapping_sub(quotient.wrapping_mul(BASE));
    let excess = u64::from(rest > estimate as u64);
    let (quotient, rest) = (quotient.wrapping_sub(excess), rest.wrapping_add(excess * BASE));
    if rest >= BASE { (quotient + 1, rest - BASE) } else { (quotient, rest) }
}

#[inline(always)]
fn wide(left: u64, right: u64) -> u128 {
    u128::from(left) * u128::from(right)
}

/// The limb that a digit is in, and its place there.
#[inline]
fn locate(digit: i64) -> (usize, usize) {
    (digit as usize / LIMB_DIGITS, digit as usize % LIMB_DIGITS)
}

/// Adds to the limbs of `total`, and says whether that overflows them.
#[inline]
fn add_into(total: &mut [u64], addend: &[u64]) -> bool {
    let mut carry = false;
    for (index, limb) in total.iter_mut().enumerate() {
        if index >= addend.len() && !carry {
            break;
        }
        let room = BASE - addend.get(index).unwrap_or(&0) - u64::from(carry);
        carry = *limb >= room;
        *limb = if carry { *limb - room } else { *limb + (BASE - room) };
    }
    carry
}

/// Takes up to `BASE` from a limb, and says whether that borrows from the next.
#[inline(always)]
fn take_from(limb: &mut u64, amount: u64) -> bool {
    let borrows = *limb < amount;
    *limb = if borrows { *limb + (BASE - amount) } else { *limb - amount };
    borrows
}

enum Storage<H: Host> {
    Inline([u64; INLINE_LIMBS]),
    Allocated(H::Words),
}

/// The limbs come least significant first, and the last is not zero. Counts of digits are never negative.
pub struct Natural<H: Host> {
    storage: Storage<H>,
    length: usize,
}

impl<H: Host> Natural<H> {
    #[inline]
    pub fn new(value: u64) -> Self {
        let (high, low) = if value < BASE { (0, value) } else { (1, value - BASE) };
        Self::of_two(high, low)
    }

    #[inline]
    fn of_two(high: u64, low: u64) -> Self {
        Self { storage: Storage::Inline([low, high, 0, 0]), length: if high == 0 { (low != 0).into() } else { 2 } }
    }

    /// From a number of at most 38 digits.
    #[inline]
    pub(crate) fn of_wide(value: u128) -> Self {
        let (high, low) = split(value);
        Self::of_two(high, low)
    }

    /// Lets `fill` write the limbs, which start as zeros.
    #[inline]
    fn build(count: usize, fill: impl FnOnce(&mut [u64]) -> Result<()>) -> Result<Self> {
        let mut storage: Storage<H> = if count <= INLINE_LIMBS {
            Storage::Inline([0; INLINE_LIMBS])
        } else {
            Storage::Allocated(H::allocate(count)?)
        };
        let limbs: &mut [u64] = match &mut storage {
            Storage::Inline(limbs) => &mut limbs[..count],
            Storage::Allocated(words) => &mut words[..count],
        };
        fill(limbs)?;
        let length = limbs.iter().rposition(|&limb| limb != 0).map_or(0, |last| last + 1);
        Ok(Self { storage, length })
    }

    /// The same, starting from a copy of some limbs.
    #[inline]
    fn edit(count: usize, limbs: &[u64], change: impl FnOnce(&mut [u64])) -> Result<Self> {
        Self::build(count, |out| {
            out.iter_mut().zip(limbs).for_each(|(out, limb)| *out = *limb);
            change(out);
            Ok(())
        })
    }

    fn of_limbs(limbs: &[u64]) -> Result<Self> {
        Self::edit(limbs.len(), limbs, |_| {})
    }

    /// The number with so many digits, each of which is asked for by its place.
    #[inline]
    pub fn from_digits(count: i64, digit: impl Fn(usize) -> u8) -> Result<Self> {
        Self::build((count as usize).div_ceil(LIMB_DIGITS), |limbs| {
            for (limb, start) in limbs.iter_mut().zip((0..).step_by(LIMB_DIGITS)) {
                let places = start..(start + LIMB_DIGITS).min(count as usize);
                *limb = places.rev().fold(0, |limb, place| limb * 10 + u64::from(digit(place)));
                H::poll()?;
            }
            Ok(())
        })
    }

    #[inline]
    pub fn duplicate(&self) -> Result<Self> {
        match self.storage {
            Storage::Inline(limbs) => Ok(Self { storage: Storage::Inline(limbs), length: self.length }),
            Storage::Allocated(_) => Self::of_limbs(self.limbs()),
        }
    }

    #[inline]
    fn limbs(&self) -> &[u64] {
        match &self.storage {
            Storage::Inline(limbs) => &limbs[..self.length],
            Storage::Allocated(words) => &words[..self.length],
        }
    }

    /// The bytes that it has from the host.
    pub fn allocated_size(&self) -> usize {
        match &self.storage {
            Storage::Inline(_) => 0,
            Storage::Allocated(words) => size_of_val::<[u64]>(words),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.length == 0
    }

    /// Its value, if it has at most 19 digits.
    #[inline]
    pub fn small(&self) -> Option<u64> {
        match *self.limbs() {
            [] => Some(0),
            [only] => Some(only),
            _ => None,
        }
    }

    /// Its value, if it has at most 38 digits.
    #[inline(always)]
    pub(crate) fn wide(&self) -> Option<u128> {
        match *self.limbs() {
            [low, high] => Some(wide(high, BASE) + u128::from(low)),
            _ => self.small().map(u128::from),
        }
    }

    /// How many digits it has. Zero has one.
    #[inline]
    pub fn digits(&self) -> i64 {
        let Some(&top) = self.limbs().last() else { return 1 };
        // The fraction is just below log10(2), so this is the count or one less.
        let estimate = ((64 - top.leading_zeros() as usize) * 1233) >> 12;
        ((self.length - 1) * LIMB_DIGITS + estimate + usize::from(top >= POWERS_OF_TEN[estimate])) as i64
    }

    /// The digit in a place, counted from the right.
    #[inline]
    pub fn digit(&self, place: i64) -> u8 {
        let (index, place) = locate(place);
        self.limbs().get(index).map_or(0, |limb| (limb / POWERS_OF_TEN[place] % 10) as u8)
    }

    #[inline]
    pub(crate) fn last_digit(&self) -> u64 {
        self.limbs().first().map_or(0, |limb| limb % 10)
    }

    /// Zero has none.
    pub(crate) fn trailing_zeros(&self) -> i64 {
        let Some(index) = self.limbs().iter().position(|&limb| limb != 0) else { return 0 };
        let (mut limb, mut count) = (self.limbs()[index], index * LIMB_DIGITS);
        while limb.is_multiple_of(10) {
            (limb, count) = (limb / 10, count + 1);
        }
        count as i64
    }

    /// Shows its digits as ASCII, a limb's worth at a time and the most significant first.
    pub fn for_each_run(&self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let limbs = if self.is_zero() { &[0] } else { self.limbs() };
        let mut width = (self.digits() as usize - 1) % LIMB_DIGITS + 1;
        for mut limb in limbs.iter().rev().copied() {
            let mut text = [0; LIMB_DIGITS];
            for character in text[..width].iter_mut().rev() {
                (*character, limb) = (b'0' + (limb % 10) as u8, limb / 10);
            }
            take(&text[..width])?;
            width = LIMB_DIGITS;
        }
        Ok(())
    }

    #[inline]
    pub fn compare(&self, other: &Self) -> Ordering {
        self.length.cmp(&other.length).then_with(|| self.limbs().iter().rev().cmp(other.limbs().iter().rev()))
    }

    #[inline]
    pub fn add(&self, other: &Self) -> Result<Self> {
        let (long, short) = if self.length < other.length { (other, self) } else { (self, other) };
        Self::edit(long.length + 1, long.limbs(), |total| _ = add_into(total, short.limbs()))
    }

    /// The other must not be greater.
    #[inline]
    pub fn subtract(&self, other: &Self) -> Result<Self> {
        Self::edit(self.length, self.limbs(), |rest| {
            let (other, mut borrow) = (other.limbs(), false);
            for (index, limb) in rest.iter_mut().enumerate() {
                borrow = take_from(limb, other.get(index).unwrap_or(&0) + u64::from(borrow));
            }
        })
    }

    #[inline]
    pub(crate) fn successor(&self) -> Result<Self> {
        self.add(&Self::new(1))
    }

    /// Itself with so many zeros appended.
    #[inline]
    pub fn shift_left(&self, digits: i64) -> Result<Self> {
        if digits == 0 || self.is_zero() {
            return self.duplicate();
        }
        let (limbs, places) = locate(digits);
        Self::build(((self.digits() + digits) as usize).div_ceil(LIMB_DIGITS), |out| {
            multiply::scale_into(&mut out[limbs..], self.limbs(), POWERS_OF_TEN[places]);
            Ok(())
        })
    }

    /// Itself without so many last digits.
    #[inline]
    pub fn shift_right(&self, digits: i64) -> Result<Self> {
        let (limbs, places) = locate(digits);
        let kept = self.limbs().get(limbs..).unwrap_or_default();
        Self::build(kept.len(), |out| {
            let (unit, mut above) = (POWERS_OF_TEN[places], 0);
            for (out, limb) in out.iter_mut().zip(kept).rev() {
                (*out, above) = (above * POWERS_OF_TEN[LIMB_DIGITS - places] + limb / unit, limb % unit);
            }
            Ok(())
        })
    }

    /// So many of its last digits.
    pub(crate) fn last_digits(&self, digits: i64) -> Result<Self> {
        match locate(digits) {
            (index, _) if index >= self.length => self.duplicate(),
            (index, places) => Self::edit(index + 1, self.limbs(), |out| out[index] %= POWERS_OF_TEN[places]),
        }
    }

    /// How so many last digits, one at least, compare with half a unit of the next. Nothing, if they are all zero.
    #[inline]
    pub(crate) fn tail(&self, digits: i64) -> Option<Ordering> {
        let (index, place) = locate(digits - 1);
        let Some(limb) = self.limbs().get(index) else { return (!self.is_zero()).then_some(Ordering::Less) };
        let (top, has_more) = (limb % POWERS_OF_TEN[place + 1], self.limbs()[..index].iter().any(|&limb| limb != 0));
        (top != 0 || has_more).then(|| (top, has_more).cmp(&(5 * POWERS_OF_TEN[place], false)))
    }

    /// The remainder by a number of at most 19 digits.
    pub fn residue(&self, modulus: u64) -> u64 {
        let step = |rest, &limb| ((wide(rest, BASE) + u128::from(limb)) % u128::from(modulus)) as u64;
        self.limbs().iter().rev().fold(0, step)
    }

    /// Its binary digits, from the leading one down.
    pub(crate) fn bits(&self) -> Result<impl Iterator<Item = bool> + use<H>> {
        const WIDTH: usize = 60;
        let mut rest = self.duplicate()?;
        // The limbs of this are only a place for the words.
        let words = Self::build(self.length + self.length / 16 + 1, |words| {
            words.iter_mut().try_for_each(|word| {
                (rest, *word) = rest.divide_small(1 << WIDTH)?;
                H::poll()
            })
        })?;
        let places = (0..words.length * WIDTH).rev();
        Ok(places.map(move |place| words.limbs()[place / WIDTH] >> (place % WIDTH) & 1 == 1).skip_while(|bit| !bit))
    }

    pub fn power(&self, exponent: u32) -> Result<Self> {
        (0..u32::BITS - exponent.leading_zeros()).rev().try_fold(Self::new(1), |power, bit| {
            let square = power.multiply(&power)?;
            if exponent >> bit & 1 == 1 { square.multiply(self) } else { Ok(square) }
        })
    }

    /// The square root rounded down, and whether that is exact.
    pub fn square_root(&self) -> Result<(Self, bool)> {
        let mut root = if self.length <= 2 {
            Self::new(
                self.limbs().iter().rev().fold(0, |value, &limb| value * BASE as u128 + limb as u128).isqrt() as u64
            )
        } else {
            // One step of Newton's method, from above and with half of the digits right, is at most one too high.
            let places = (self.digits() - 1) / 4;
            let guess = self.shift_right(2 * places)?.square_root()?.0.successor()?.shift_left(places)?;
            guess.add(&self.divide(&guess)?.0)?.divide_small(2)?.0
        };
        loop {
            match root.multiply(&root)?.compare(self) {
                Ordering::Greater => root = root.subtract(&Self::new(1))?,
                order => return Ok((root, order.is_eq())),
            }
        }
    }
}
