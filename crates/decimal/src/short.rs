//! Arithmetic in registers, for the numbers that most programs have. Each operation gives nothing, and reports nothing,
//! where the general one is needed.

use crate::{Context, Decimal, Host, Natural, Status};

const MOST_DIGITS: usize = 38;

const POWERS_OF_TEN: [u128; MOST_DIGITS + 1] = {
    let (mut powers, mut index) = ([1; MOST_DIGITS + 1], 1);
    while index <= MOST_DIGITS {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};

/// A finite number.
#[derive(Clone, Copy)]
pub(crate) struct Short {
    is_negative: bool,
    coefficient: u128,
    exponent: i64,
}

impl Short {
    #[inline(always)]
    pub fn of<H: Host>(number: &Decimal<H>) -> Option<Self> {
        let coefficient = number.coefficient.wide().filter(|_| number.is_finite())?;
        Some(Self { is_negative: number.is_negative, coefficient, exponent: number.exponent })
    }

    /// The coefficient has at most [`MOST_DIGITS`]. Zero has none.
    #[inline(always)]
    fn digits(self) -> i64 {
        // The fraction is just below log10(2), so this is the count or one less.
        let estimate = ((128 - self.coefficient.leading_zeros() as usize) * 1233) >> 12;
        (estimate + usize::from(self.coefficient >= POWERS_OF_TEN[estimate])) as i64
    }

    /// The coefficient with so many zeros appended.
    #[inline(always)]
    fn shifted(self, zeros: i64) -> Option<u128> {
        self.coefficient.checked_mul(*POWERS_OF_TEN.get(usize::try_from(zeros).ok()?)?)
    }

    #[inline(always)]
    pub fn add(self, other: Self) -> Option<Self> {
        let (coarse, fine) = if self.exponent < other.exponent { (other, self) } else { (self, other) };
        let first = coarse.shifted(coarse.exponent - fine.exponent)?;
        if coarse.is_negative == fine.is_negative {
            return Some(Self { coefficient: first.checked_add(fine.coefficient)?, ..fine });
        }
        // The sign of a zero depends on the rounding.
        let coefficient = Some(first.abs_diff(fine.coefficient)).filter(|&it| it != 0)?;
        Some(Self { is_negative: fine.is_negative != (first > fine.coefficient), coefficient, ..fine })
    }

    #[inline(always)]
    pub fn subtract(self, other: Self) -> Option<Self> {
        self.add(Self { is_negative: !other.is_negative, ..other })
    }

    #[inline(always)]
    pub fn multiply(self, other: Self) -> Option<Self> {
        let (is_negative, exponent) = (self.is_negative != other.is_negative, self.exponent + other.exponent);
        Some(Self { is_negative, coefficient: self.coefficient.checked_mul(other.coefficient)?, exponent })
    }

    /// An inexact quotient, with more digits than the precision. The last is never 0 or 5, so it rounds as the true one.
    #[inline(always)]
    pub fn divide(self, divisor: Self, precision: i64) -> Option<Self> {
        let zeros = (divisor.digits() - self.digits() + precision + 1).max(0);
        let above = self.shifted(zeros)?;
        let quotient = above.checked_div(divisor.coefficient).filter(|it| it * divisor.coefficient != above)?;
        let (is_negative, exponent) = (self.is_negative != divisor.is_negative, self.exponent - divisor.exponent);
        let coefficient = quotient + u128::from(quotient.is_multiple_of(5));
        Some(Self { is_negative, coefficient, exponent: exponent - zeros })
    }

    /// [`Decimal::fit`], well inside the range of exponents.
    #[inline(always)]
    pub fn fit<H: Host>(mut self, context: &mut Context) -> Option<Decimal<H>> {
        if self.coefficient >= POWERS_OF_TEN[MOST_DIGITS] {
            return None;
        }
        let dropped = (self.digits() - context.precision).max(0);
        self.exponent = Some(self.exponent + dropped).filter(|it| (context.emin..context.etop()).contains(it))?;
        if dropped > 0 {
            let unit = POWERS_OF_TEN[dropped as usize];
            let (kept, tail) = (self.coefficient / unit, self.coefficient % unit);
            context.status |= if tail == 0 { Status::ROUNDED } else { Status::ROUNDED | Status::INEXACT };
            let goes_up = context.rounding.goes_up(self.is_negative, (kept % 10) as u64, (2 * tail).cmp(&unit));
            self.coefficient = kept + u128::from(tail != 0 && goes_up);
            if self.coefficient == POWERS_OF_TEN[context.precision as usize] {
                (self.coefficient, self.exponent) = (self.coefficient / 10, self.exponent + 1);
            }
        }
        Some(Decimal::finite(self.is_negative, Natural::of_wide(self.coefficient), self.exponent))
    }
}
