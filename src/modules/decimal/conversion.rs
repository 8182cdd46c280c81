//! Between decimal values and Python's other numbers, strings and tuples.

use std::ops::Deref;

use rvm_decimal::{Kind, Rounding, Status, Style};

use super::format::text_of;
use super::{Context, Decimal, Natural, Value, tuple_class};
use crate::object::Mismatch;
use crate::prelude::*;
use crate::types::float::binary::decompose;
use crate::types::int::digits::text::{self as digit_text, Literal};
use crate::types::int::{arithmetic, digits};

pub fn unsupported(object: &Object) -> Raised {
    raise!(TypeError, "conversion from {} to Decimal is not supported", object.type_name())
}

/// What arithmetic takes: a Decimal, or an int that has been converted.
pub enum Operand<'a> {
    Borrowed(&'a Value),
    Converted(Value),
}

impl<'a> Operand<'a> {
    #[inline]
    pub fn of(object: &'a Object) -> PyResult<Option<Self>> {
        if let Some(int) = object.downcast::<Int>() {
            return Ok(Some(Self::Converted(from_int(int)?)));
        }
        Ok(object.downcast::<Decimal>().map(|decimal| Self::Borrowed(&decimal.value)))
    }
}

impl<'a> FromPy<'a> for Operand<'a> {
    #[inline]
    fn from_py(object: &'a Object) -> Result<Self, Mismatch> {
        Ok(Self::of(object)?.ok_or_else(|| unsupported(object))?)
    }
}

impl Deref for Operand<'_> {
    type Target = Value;

    #[inline]
    fn deref(&self) -> &Value {
        match self {
            Self::Borrowed(value) => value,
            Self::Converted(value) => value,
        }
    }
}

#[inline]
pub fn from_int(int: &Int) -> PyResult<Value> {
    if let Some(small) = digits::to_u64(int.digits()) {
        return Ok(Value::new(int.is_negative(), Natural::new(small), 0));
    }
    let mut text = HeapVec::new();
    digit_text::write(int.digits(), 10, &mut text)?;
    Ok(Value::new(int.is_negative(), Natural::from_ascii(&text, &[])?, 0))
}

pub fn from_float(number: f64) -> PyResult<Value> {
    Ok(match number {
        _ if number.is_nan() => Value::nan(false, false, Natural::new(0)),
        _ if number.is_infinite() => Value::infinity(number < 0.0),
        _ => {
            let (mantissa, exponent) = decompose(number);
            Value::from_binary(number.is_sign_negative(), mantissa, exponent)?
        }
    })
}

pub fn from_real(number: &Object) -> PyResult<Value> {
    if let Some(int) = number.downcast() {
        return from_int(int);
    }
    from_float(number.downcast::<Float>().ok_or_else(|| raise!(TypeError, "argument must be int or float"))?.value())
}

/// If it is lenient, spaces around the number and underscores anywhere are ignored.
fn from_text(text: &Str, is_lenient: bool) -> PyResult<Option<Value>> {
    if text.is_ascii()
        && let Some(value) = Value::parse(text.raw_bytes())?
    {
        return Ok(Some(value));
    }
    let plain = |code: u32| match rvm_unicode::decimal(code) {
        Some(digit) => b'0' + digit as u8,
        None if rvm_unicode::is_space(code) => b' ',
        None => code.min(0xFF) as u8,
    };
    let text = HeapVec::collect(text.chars().map(plain))?;
    if !is_lenient {
        return Ok(Value::parse(&text)?);
    }
    Ok(Value::parse(&HeapVec::collect(text.trim_ascii().iter().copied().filter(|&byte| byte != b'_'))?)?)
}

fn is_sequence(object: &Object) -> bool {
    object.is_a::<Tuple>() || object.is_a::<List>()
}

/// From a sign, digits and an exponent.
fn from_parts(parts: &Object) -> PyResult<Value> {
    let [sign, digits, exponent] = &parts.to_vec()?[..] else {
        return Err(raise!(ValueError, "argument must be a sequence of length 3"));
    };
    let below = |object: &Object, end: i64| object.downcast::<Int>()?.to_i64().filter(|it| (0..end).contains(it));
    let sign = below(sign, 2).ok_or_else(|| raise!(ValueError, "sign must be an integer with the value 0 or 1"))?;
    let coefficient = || -> PyResult<Natural> {
        let refuse = || raise!(ValueError, "coefficient must be a tuple of digits");
        let digits = Some(digits).filter(|digits| is_sequence(digits)).ok_or_else(refuse)?.iterate()?;
        let text = HeapVec::try_collect(digits.map(|digit| Ok(b'0' + below(&*digit?, 10).ok_or_else(refuse)? as u8)))?;
        Ok(Natural::from_ascii(&text, &[])?)
    };
    match exponent.downcast::<Str>().map(Str::as_ascii) {
        Some(Some("F")) => coefficient().map(|_| Value::infinity(sign == 1)),
        Some(Some(letter @ ("n" | "N"))) => Ok(Value::nan(sign == 1, letter == "N", coefficient()?)),
        Some(_) => Err(raise!(ValueError, "string argument in the third position must be 'F', 'n' or 'N'")),
        None if exponent.is_a::<Int>() => {
            Ok(Value::new(sign == 1, coefficient()?, exponent.extract::<isize>()? as i64))
        }
        None => Err(raise!(ValueError, "exponent must be an integer")),
    }
}

/// The value of anything that the constructor takes, not yet fitted.
#[inline]
pub fn read(source: &Object, is_lenient: bool, context: &Context) -> PyResult<Value> {
    if let Some(text) = source.downcast::<Str>() {
        from_text(text, is_lenient)?.map_or_else(|| context.run(|it| Value::failure(Status::CONVERSION_SYNTAX, it)), Ok)
    } else if let Some(int) = source.downcast() {
        from_int(int)
    } else if let Some(decimal) = source.downcast::<Decimal>() {
        Ok(decimal.value.duplicate()?)
    } else if let Some(number) = source.downcast::<Float>() {
        context.signal(Status::FLOAT_OPERATION).and_then(|()| from_float(number.value()))
    } else if is_sequence(source) {
        from_parts(source)
    } else {
        Err(unsupported(source))
    }
}

fn check_finite(value: &Value, goal: &str) -> PyResult<()> {
    match value.kind() {
        Kind::Finite => Ok(()),
        Kind::Infinite => Err(raise!(OverflowError, "cannot convert Infinity to {goal}")),
        _ => Err(raise!(ValueError, "cannot convert NaN to {goal}")),
    }
}

fn ascii_digits(natural: &Natural) -> PyResult<HeapVec<u8>> {
    let mut text = HeapVec::with_capacity(natural.digits() as usize)?;
    natural.for_each_run(|run| Ok(text.extend_from_slice(run)?))?;
    Ok(text)
}

/// The coefficient with the sign, followed by so many zeros.
fn signed_coefficient(value: &Value, zeros: i64) -> PyResult<Owned<Int>> {
    let int = match value.coefficient().small() {
        Some(0) => return Int::new(0),
        Some(small) => Int::from_i128(if value.is_signed() { -i128::from(small) } else { small.into() })?,
        None => {
            let text = ascii_digits(value.coefficient())?;
            Int::from_digits(value.is_signed(), &Literal::scan(&text, 10).expect("digits are a literal").magnitude()?)?
        }
    };
    if zeros == 0 { Ok(int) } else { arithmetic::multiply(&int, &*power_of_ten(zeros)?) }
}

fn power_of_ten(exponent: i64) -> PyResult<Owned<Int>> {
    arithmetic::power(Int::of_byte(10), &*Int::new(exponent)?)
}

pub fn to_int(value: &Value, rounding: Rounding) -> PyResult<Owned<Int>> {
    check_finite(value, "integer")?;
    let whole = value.to_integral_value(&mut rvm_decimal::Context { rounding, ..rvm_decimal::Context::WIDEST })?;
    signed_coefficient(&whole, whole.exponent())
}

pub fn to_ratio(value: &Value) -> PyResult<(Owned<Int>, Owned<Int>)> {
    check_finite(value, "integer ratio")?;
    let above = signed_coefficient(value, value.exponent().max(0))?;
    let below = power_of_ten(if value.is_zero() { 0 } else { (-value.exponent()).max(0) })?;
    let common = arithmetic::gcd(&above, &below)?;
    Ok((arithmetic::floor_divide(&above, &common)?, arithmetic::floor_divide(&below, &common)?))
}

pub fn to_float(value: &Value) -> PyResult<f64> {
    match value.kind() {
        Kind::SignalingNan => Err(raise!(ValueError, "cannot convert signaling NaN to float")),
        Kind::QuietNan => Ok(f64::NAN.copysign(if value.is_signed() { -1.0 } else { 1.0 })),
        _ => Ok(crate::types::float::text::parse_exact(&text_of(value, Style::PLAIN)?)
            .expect("a decimal is a float literal")),
    }
}

pub fn to_parts(value: &Value) -> PyResult<Owned> {
    let has_digits = !value.is_nan() || !value.coefficient().is_zero();
    let digits = if has_digits { ascii_digits(value.coefficient())? } else { HeapVec::new() };
    let exponent = match value.kind() {
        Kind::Finite => value.exponent().into_py(),
        Kind::Infinite => "F".into_py(),
        Kind::QuietNan => "n".into_py(),
        Kind::SignalingNan => "N".into_py(),
    }?;
    let digits = Tuple::try_collect(digits.iter().map(|digit| digit - b'0'))?;
    tuple_class()?.call(&[Int::of_byte(value.is_signed().into()), &digits, &exponent])
}
