//! The settings that operations follow, and the conditions that they report.

use std::ops::{BitAnd, BitOr, BitOrAssign};

pub const MAX_PRECISION: i64 = 999_999_999_999_999_999;
/// The most that `emax` and `-emin` may be. It leaves room to add a few exponents and precisions in an `i64`.
pub const MAX_EXPONENT: i64 = 999_999_999_999_999_999;
/// An exponent that is out of range for every context, and still safe to calculate with.
pub(crate) const FAR_EXPONENT: i64 = i64::MAX / 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Up,
    Down,
    Ceiling,
    Floor,
    HalfUp,
    HalfDown,
    HalfEven,
    /// Up if the last digit would be 0 or 5, and otherwise down.
    ZeroFiveUp,
}

/// A set of conditions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status(u16);

impl Status {
    pub const NONE: Self = Self(0);
    pub const CLAMPED: Self = Self(1);
    pub const CONVERSION_SYNTAX: Self = Self(1 << 1);
    pub const DIVISION_BY_ZERO: Self = Self(1 << 2);
    pub const DIVISION_IMPOSSIBLE: Self = Self(1 << 3);
    pub const DIVISION_UNDEFINED: Self = Self(1 << 4);
    pub const INEXACT: Self = Self(1 << 5);
    pub const INVALID_OPERATION: Self = Self(1 << 6);
    /// For the host to report that a binary float was mixed in.
    pub const FLOAT_OPERATION: Self = Self(1 << 7);
    pub const OVERFLOW: Self = Self(1 << 8);
    pub const ROUNDED: Self = Self(1 << 9);
    pub const SUBNORMAL: Self = Self(1 << 10);
    pub const UNDERFLOW: Self = Self(1 << 11);
    /// All the conditions that signal an invalid operation.
    pub const INVALID: Self = Self(
        Self::CONVERSION_SYNTAX.0
            | Self::DIVISION_IMPOSSIBLE.0
            | Self::DIVISION_UNDEFINED.0
            | Self::INVALID_OPERATION.0,
    );

    #[inline]
    pub fn has_any(self, conditions: Self) -> bool {
        self.0 & conditions.0 != 0
    }

    pub fn without(self, conditions: Self) -> Self {
        Self(self.0 & !conditions.0)
    }
}

impl BitOr for Status {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Status {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Status {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// From 1 to [`MAX_PRECISION`].
    pub precision: i64,
    /// The greatest exponent of a number written with one digit before the point.
    pub emax: i64,
    /// The least such exponent of a normal number.
    pub emin: i64,
    pub rounding: Rounding,
    /// Whether exponents stay at or below [`Self::etop`], as in the interchange formats.
    pub clamp: bool,
    /// What has befallen so far.
    pub status: Status,
}

impl Context {
    /// The context that every number fits.
    pub const WIDEST: Self = Self::new(MAX_PRECISION, MAX_EXPONENT, -MAX_EXPONENT);

    pub const fn new(precision: i64, emax: i64, emin: i64) -> Self {
        Self { precision, emax, emin, rounding: Rounding::HalfEven, clamp: false, status: Status::NONE }
    }

    /// For intermediate results, which neither overflow nor underflow.
    pub(crate) const fn working(precision: i64) -> Self {
        Self::new(precision, FAR_EXPONENT, -FAR_EXPONENT)
    }

    /// The least exponent that a last digit can have.
    #[inline]
    pub fn etiny(&self) -> i64 {
        self.emin - self.precision + 1
    }

    /// The exponent of the last digit of the largest number.
    #[inline]
    pub fn etop(&self) -> i64 {
        self.emax - self.precision + 1
    }

    /// Does some work under another rounding.
    #[inline]
    pub fn with_rounding<R>(&mut self, rounding: Rounding, work: impl FnOnce(&mut Self) -> R) -> R {
        let usual = std::mem::replace(&mut self.rounding, rounding);
        let result = work(self);
        self.rounding = usual;
        result
    }

    /// Reports that the result was not exact, though the last rounding may have dropped only zeros.
    pub(crate) fn report_inexact(&mut self) {
        self.status |= Status::INEXACT | Status::ROUNDED;
        if self.status.has_any(Status::SUBNORMAL) {
            self.status |= Status::UNDERFLOW;
        }
    }
}
