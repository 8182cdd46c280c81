//! Spans of time and points in it, which scripts give in seconds and the system takes in nanoseconds.

use crate::object::Mismatch;
use crate::os::clock::SECOND;
use crate::prelude::*;

/// Converts a number of some `unit` of nanoseconds, such as [`SECOND`], into nanoseconds.
pub fn nanoseconds(object: &Object, unit: i64, round: fn(f64) -> f64) -> PyResult<i64> {
    let too_large = || raise!(OverflowError, "timestamp out of range for C PyTime_t");
    if let Some(number) = object.downcast::<Float>() {
        let scaled = round(not_nan(number.value())? * unit as f64);
        return (i64::MIN as f64..-(i64::MIN as f64)).contains(&scaled).then_some(scaled as i64).ok_or_else(too_large);
    }
    if !object.has_index() {
        return Err(raise!(TypeError, "'{}' object cannot be interpreted as an integer or float", object.type_name()));
    }
    object.to_index()?.to_i64().and_then(|number| number.checked_mul(unit)).ok_or_else(too_large)
}

fn not_nan(number: f64) -> PyResult<f64> {
    if number.is_nan() { Err(raise!(ValueError, "Invalid value NaN (not a number)")) } else { Ok(number) }
}

/// How timeouts are rounded, so that a short one is not taken for none.
pub fn away_from_zero(number: f64) -> f64 {
    if number < 0.0 { number.floor() } else { number.ceil() }
}

/// A timeout in nanoseconds, given in seconds.
#[derive(Clone, Copy)]
pub struct Duration(pub i64);

impl FromPy<'_> for Duration {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        Ok(Self(nanoseconds(object, SECOND, away_from_zero)?))
    }
}

/// A time since the epoch, given in seconds and rounded down to nanoseconds.
#[derive(Clone, Copy)]
pub struct Timestamp {
    pub seconds: i64,
    pub nanoseconds: i64,
}

impl FromPy<'_> for Timestamp {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        let (seconds, fraction) = match object.downcast::<Float>() {
            Some(number) => {
                let whole = not_nan(number.value())?.trunc();
                let fraction = ((number.value() - whole) * SECOND as f64).floor() as i64;
                (i64::try_from((whole as i128).saturating_add(fraction.div_euclid(SECOND).into())).ok(), fraction)
            }
            None => (object.to_index()?.to_i64(), 0),
        };
        let seconds = seconds.ok_or_else(|| raise!(OverflowError, "timestamp out of range for platform time_t"))?;
        Ok(Self { seconds, nanoseconds: fraction.rem_euclid(SECOND) })
    }
}

/// Nanoseconds as the seconds that scripts see.
pub fn seconds(nanoseconds: i64) -> f64 {
    if nanoseconds % SECOND == 0 { (nanoseconds / SECOND) as f64 } else { nanoseconds as f64 / SECOND as f64 }
}
