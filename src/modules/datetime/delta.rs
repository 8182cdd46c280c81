//! `datetime.timedelta`.

use std::cell::Cell;

use super::calendar::{DAY, HOUR, MINUTE, SECOND, SECONDS_PER_DAY};
use super::{remembered_hash, set_range};
use crate::prelude::*;
use crate::types::int::arithmetic::{
    absolute, add, divmod, floor_divide, multiply, negate, round_to_multiple, true_divide,
};

const MOST_DAYS: i64 = 999_999_999;

#[layout]
pub struct Delta {
    base: Object,
    hash: Cell<isize>,
    days: i32,
    seconds: i32,
    microseconds: i32,
}

pin_layout!(Delta: 40, hash @ 16, days @ 24, seconds @ 28, microseconds @ 32);

fn far_too_long() -> Raised {
    raise!(OverflowError, "Python int too large to convert to C int")
}

/// The constructor's arguments, added up in microseconds.
#[derive(Default)]
struct Total {
    whole: i128,
    /// The terms that are too large for `whole`. They may yet cancel.
    huge: Option<Owned<Int>>,
    fraction: f64,
}

impl Total {
    #[inline]
    fn add_int(&mut self, amount: &Int, unit: i64) -> PyResult<()> {
        match amount.to_i64() {
            Some(amount) => self.whole += i128::from(amount) * i128::from(unit),
            None => {
                let term = multiply(amount, &*Int::new(unit)?)?;
                self.huge = Some(add(&term, self.huge.as_deref().unwrap_or(Int::of_byte(0)))?);
            }
        }
        Ok(())
    }

    #[inline]
    fn add(&mut self, amount: &Object, unit: i64, name: &str) -> PyResult<()> {
        if let Some(amount) = amount.downcast::<Int>() {
            return self.add_int(amount, unit);
        }
        let refuse = || raise!(TypeError, "unsupported type for timedelta {name} component: {}", amount.type_name());
        let amount = amount.downcast::<Float>().ok_or_else(refuse)?.value();
        self.add_int(&*Int::from_f64(amount)?, unit)?;
        let rest = amount.fract() * unit as f64;
        self.whole += i128::from(rest as i64);
        self.fraction += rest.fract();
        Ok(())
    }

    /// The sum, with a half rounded to even.
    fn rounded(self) -> PyResult<i128> {
        let huge = self.huge.map_or(Some(0), |huge| huge.to_i128());
        let whole = huge.and_then(|huge| huge.checked_add(self.whole)).ok_or_else(far_too_long)?;
        if self.fraction == 0.0 {
            return Ok(whole);
        }
        let odd = (whole & 1) as i32;
        Ok(whole.saturating_add(((self.fraction + f64::from(odd)).round_ties_even() as i32 - odd).into()))
    }
}

/// A float as a fraction. A subclass may have its own idea of that.
fn ratio(number: &Object) -> PyResult<[Owned<Int>; 2]> {
    let result = number.call_method(name!("as_integer_ratio"), &[])?;
    let kind = result.type_name();
    let refuse = || raise!(TypeError, "unexpected return type from as_integer_ratio(): expected tuple, not '{kind}'");
    match result.downcast::<Tuple>().ok_or_else(refuse)?.as_slice() {
        [numerator, denominator] => Ok([numerator.to_index()?, denominator.to_index()?]),
        _ => Err(raise!(ValueError, "as_integer_ratio() must return a 2-tuple")),
    }
}

fn both<'a>(left: &'a Object, right: &'a Object) -> Option<(&'a Delta, &'a Delta)> {
    left.downcast().zip(right.downcast())
}

impl Delta {
    #[inline]
    pub(super) fn unallocated(count: i128) -> PyResult<Self> {
        let (days, rest) = match i64::try_from(count) {
            Ok(count) => (count.div_euclid(DAY).into(), count.rem_euclid(DAY)),
            Err(_) => (count.div_euclid(DAY.into()), count.rem_euclid(DAY.into()) as i64),
        };
        let days = i32::try_from(days).map_err(|_| far_too_long())?;
        if i64::from(days).abs() > MOST_DAYS {
            return Err(raise!(OverflowError, "days={days}; must have magnitude <= {MOST_DAYS}"));
        }
        let (seconds, microseconds) = ((rest / SECOND) as i32, (rest % SECOND) as i32);
        Ok(Self { base: Object::blank(), hash: Cell::new(-1), days, seconds, microseconds })
    }

    /// A duration of so many microseconds.
    #[inline]
    pub fn of(count: impl Into<i128>) -> PyResult<Owned<Self>> {
        Self::unallocated(count.into())?.allocate()
    }

    fn of_int(count: &Int) -> PyResult<Owned<Self>> {
        Self::of(count.to_i128().ok_or_else(far_too_long)?)
    }

    /// Its length in microseconds.
    #[inline]
    pub fn count(&self) -> i128 {
        let seconds = i64::from(self.days) * SECONDS_PER_DAY + i64::from(self.seconds);
        i128::from(seconds) * i128::from(SECOND) + i128::from(self.microseconds)
    }

    /// The same, cut off far beyond the span of the calendar.
    #[inline]
    pub fn shift(&self) -> i64 {
        self.count().clamp((-i64::MAX).into(), i64::MAX.into()) as i64
    }

    fn exact_count(&self) -> PyResult<Owned<Int>> {
        Int::from_i128(self.count())
    }

    /// Itself times a fraction, to the nearest microsecond.
    fn scaled(&self, numerator: &Int, denominator: &Int) -> PyResult<Owned<Self>> {
        let (product, unit) = (multiply(&*self.exact_count()?, numerator)?, absolute(denominator)?);
        let product = if denominator.is_negative() { negate(&product)? } else { product };
        Self::of_int(&*floor_divide(&*round_to_multiple(&product, &unit)?, &unit)?)
    }

    fn divided(&self, unit: &Self) -> PyResult<(Owned<Int>, Owned<Int>)> {
        divmod(&*self.exact_count()?, &*unit.exact_count()?)
    }
}

fn set_up(class: &Type) -> PyResult<()> {
    let longest = i128::from(MOST_DAYS) * i128::from(DAY);
    set_range(class, Delta::of(-longest), Delta::of(longest + i128::from(DAY - 1)), 1)
}

/// A duration, kept as days, seconds and microseconds. The arguments may be integers or floats of either sign.
#[class(name = "datetime.timedelta", flags(BASE_TYPE), setup = set_up)]
impl Delta {
    #[slot]
    fn new(
        class: &Type,
        #[named] days: Option<&Object>,
        seconds: Option<&Object>,
        microseconds: Option<&Object>,
        milliseconds: Option<&Object>,
        minutes: Option<&Object>,
        hours: Option<&Object>,
        weeks: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        let mut total = Total::default();
        for (amount, unit, name) in [
            (microseconds, 1, "microseconds"),
            (milliseconds, 1000, "milliseconds"),
            (seconds, SECOND, "seconds"),
            (minutes, MINUTE, "minutes"),
            (hours, HOUR, "hours"),
            (days, DAY, "days"),
            (weeks, 7 * DAY, "weeks"),
        ] {
            amount.map_or(Ok(()), |amount| total.add(amount, unit, name))?;
        }
        Self::unallocated(total.rounded()?)?.allocate_as(class)
    }

    /// The whole days, rounded down.
    #[getter]
    pub fn days(&self) -> i32 {
        self.days
    }

    /// The seconds beyond the days, from 0 to 86399.
    #[getter]
    fn seconds(&self) -> i32 {
        self.seconds
    }

    /// The microseconds beyond the seconds, from 0 to 999999.
    #[getter]
    fn microseconds(&self) -> i32 {
        self.microseconds
    }

    /// The whole duration in seconds.
    #[method]
    pub fn total_seconds(&self) -> PyResult<f64> {
        match self.shift() {
            count if count.abs() < 1 << f64::MANTISSA_DIGITS => Ok(count as f64 / SECOND as f64),
            _ => true_divide(&*self.exact_count()?, &*Int::new(SECOND)?),
        }
    }

    #[method]
    fn __reduce__(&self) -> (Owned<Type>, (i32, i32, i32)) {
        (self.class().retain(), (self.days, self.seconds, self.microseconds))
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let parts = [("days", self.days), ("seconds", self.seconds), ("microseconds", self.microseconds)];
        let parts: Vec<_> = parts.iter().filter(|part| part.1 != 0).map(|(name, it)| format!("{name}={it}")).collect();
        let arguments = if parts.is_empty() { "0".into() } else { parts.join(", ") };
        Str::format(format_args!("{}({arguments})", self.type_name()))
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        let (Self { days, seconds, microseconds, .. }, mut text) = (self, StrBuilder::new());
        if *days != 0 {
            write!(text, "{days} day{}, ", if days.abs() == 1 { "" } else { "s" })?;
        }
        write!(text, "{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        if *microseconds != 0 {
            write!(text, ".{microseconds:06}")?;
        }
        text.finish()
    }

    #[slot(hash)]
    fn hash_slot(&self) -> PyResult<isize> {
        remembered_hash(self, &self.hash, || (self.days, self.seconds, self.microseconds).into_py()?.hash())
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(other.downcast::<Self>().map(|other| op.holds(self.count().cmp(&other.count()))))
    }

    #[slot]
    fn truth(&self) -> bool {
        self.count() != 0
    }

    #[slot]
    fn negative(&self) -> PyResult<Owned<Self>> {
        Self::of(-self.count())
    }

    #[slot]
    fn positive(&self) -> PyResult<Owned<Self>> {
        Self::of(self.count())
    }

    #[slot]
    fn absolute(&self) -> PyResult<Owned<Self>> {
        Self::of(self.count().abs())
    }

    #[slot]
    fn add(left: &Object, right: &Object) -> PyResult<Owned> {
        or_not_implemented(both(left, right).map(|(left, right)| Self::of(left.count() + right.count())))
    }

    #[slot]
    fn subtract(left: &Object, right: &Object) -> PyResult<Owned> {
        or_not_implemented(both(left, right).map(|(left, right)| Self::of(left.count() - right.count())))
    }

    #[slot]
    fn multiply(left: &Object, right: &Object) -> PyResult<Owned> {
        let (this, factor) = if left.is_a::<Self>() { (left, right) } else { (right, left) };
        or_not_implemented(this.downcast::<Self>().and_then(|this| match factor.downcast::<Int>() {
            Some(factor) => Some(match factor.compact() {
                Some(factor) => Self::of(this.count().saturating_mul(factor.into())),
                None => this.scaled(factor, Int::of_byte(1)),
            }),
            None => {
                factor.is_a::<Float>().then(|| ratio(factor).and_then(|[above, below]| this.scaled(&above, &below)))
            }
        }))
    }

    #[slot]
    fn true_divide(left: &Object, right: &Object) -> PyResult<Owned> {
        match left.downcast::<Self>() {
            Some(this) if let Some(unit) = right.downcast::<Self>() => {
                true_divide(&*this.exact_count()?, &*unit.exact_count()?).into_py()
            }
            Some(this) if let Some(divisor) = right.downcast::<Int>() => {
                this.scaled(Int::of_byte(1), divisor).into_py()
            }
            Some(this) if right.is_a::<Float>() => {
                ratio(right).and_then(|[above, below]| this.scaled(&below, &above)).into_py()
            }
            _ => or_not_implemented(None::<()>),
        }
    }

    #[slot]
    fn floor_divide(left: &Object, right: &Object) -> PyResult<Owned> {
        match left.downcast::<Self>() {
            Some(this) if let Some(unit) = right.downcast::<Self>() => this.divided(unit)?.0.into_py(),
            Some(this) if let Some(divisor) = right.downcast::<Int>() => {
                Self::of_int(&*floor_divide(&*this.exact_count()?, divisor)?).into_py()
            }
            _ => or_not_implemented(None::<()>),
        }
    }

    #[slot]
    fn remainder(left: &Object, right: &Object) -> PyResult<Owned> {
        or_not_implemented(both(left, right).map(|(this, unit)| Self::of_int(&this.divided(unit)?.1)))
    }

    #[slot]
    fn divmod(left: &Object, right: &Object) -> PyResult<Owned> {
        let divide =
            |(this, unit): (&Self, &Self)| this.divided(unit).map(|(count, rest)| (count, Self::of_int(&rest)));
        or_not_implemented(both(left, right).map(divide))
    }
}
