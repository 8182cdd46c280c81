//! The slots and methods of `float`.

use std::cmp::Ordering;

use super::text::Style;
use super::{arithmetic, binary, hex, text};
use crate::object::number;
use crate::prelude::*;
use crate::types::complex::Value;
use crate::types::format::{self, Subject};
use crate::types::int::{self, digits::real};

/// The value of a float or an int, which are the operands that float arithmetic takes.
#[inline(always)]
pub fn operand(object: &Object) -> PyResult<Option<f64>> {
    if let Some(float) = object.exact::<Float>() {
        return Ok(Some(float.value()));
    }
    object.downcast::<Int>().map_or_else(|| Ok(object.downcast().map(Float::value)), |int| int.to_f64().map(Some))
}

#[inline(always)]
fn binary<R: IntoPy>(left: &Object, right: &Object, operation: impl FnOnce(f64, f64) -> R) -> PyResult<Owned> {
    let Some(left) = operand(left)? else { return or_not_implemented(None::<()>) };
    or_not_implemented(operand(right)?.map(|right| operation(left, right)))
}

/// `base ** exponent`, which is complex for a fractional power of a negative number.
pub fn power_object(base: f64, exponent: f64) -> PyResult<Owned> {
    arithmetic::power(base, exponent)?.map_or_else(|| Value::from(base).power(exponent.into()).into_py(), f64::into_py)
}

/// Compares exactly, however large the int is.
pub fn compare_with_int(float: f64, int: &Int) -> Option<Ordering> {
    match int.compact().filter(|value| value.abs() >> f64::MANTISSA_DIGITS == 0) {
        Some(value) => float.partial_cmp(&(value as f64)),
        None if !float.is_finite() => float.partial_cmp(&0.0),
        None if (float < 0.0) != int.is_negative() => {
            Some(if float < 0.0 { Ordering::Less } else { Ordering::Greater })
        }
        None if float < 0.0 => Some(real::compare_with_float(int.digits(), float)),
        None => Some(real::compare_with_float(int.digits(), float).reverse()),
    }
}

impl Object {
    /// The value of `float(self)`.
    pub fn call_float(&self) -> PyResult<f64> {
        if let Some(int) = self.exact::<Int>() {
            return int.to_f64();
        }
        if let Some(result) = self.call_number_slot(|it| it.float.get()) {
            let result = result?;
            let checked =
                || number::converted::<Float>(result.clone(), &format!("{}.__float__", self.type_name()), "float");
            return result.exact::<Float>().map_or_else(|| Ok(checked()?.value()), |float| Ok(float.value()));
        }
        if self.has_index() {
            return self.to_index()?.to_f64();
        }
        self.parse_float()
    }

    /// The float that a string or a bytes-like object spells.
    pub fn parse_float(&self) -> PyResult<f64> {
        match self.with_number_text(|ascii| text::parse_with(ascii, text::parse_exact))? {
            Some(Some(value)) => Ok(value),
            Some(None) => Err(raise!(ValueError, "could not convert string to float: {}", self.repr()?)),
            None => {
                Err(raise!(TypeError, "float() argument must be a string or a real number, not '{}'", self.type_name()))
            }
        }
    }
}

#[methods(FLOAT)]
impl Float {
    #[slot(new)]
    fn construct(class: &Type, args: Args<'_>) -> PyResult<Owned<Float>> {
        let value = match class.sole_argument::<Self>(args)? {
            Some(float) if float.class().is(class) && float.is_exact::<Self>() => {
                return Ok(float.extract::<&Self>()?.retain());
            }
            value => value.map_or(Ok(0.0), Object::call_float)?,
        };
        Self::unallocated(value).allocate_as(class)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        Str::from_units(&text::format(self.value(), Style::REPR)?)
    }

    #[slot(hash)]
    pub fn hash_value(&self) -> isize {
        binary::hash(self.value()).unwrap_or_else(|| self.identity_hash())
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let ordering = match other.downcast::<Int>() {
            Some(int) => Some(compare_with_int(self.value(), int)),
            None => other.downcast::<Self>().map(|other| self.value().partial_cmp(&other.value())),
        };
        or_not_implemented(ordering.map(|ordering| op.holds(ordering)))
    }

    #[slot]
    fn add(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, |left, right| left + right)
    }

    #[slot]
    fn subtract(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, |left, right| left - right)
    }

    #[slot]
    fn multiply(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, |left, right| left * right)
    }

    #[slot]
    fn true_divide(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::divide)
    }

    #[slot]
    fn floor_divide(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, |left, right| arithmetic::divmod(left, right).map(|(quotient, _)| quotient))
    }

    #[slot]
    fn remainder(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, |left, right| arithmetic::divmod(left, right).map(|(_, remainder)| remainder))
    }

    #[slot]
    fn divmod(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::divmod)
    }

    #[slot]
    fn power(base: &Object, exponent: &Object, modulus: &Object) -> PyResult<Owned> {
        if !modulus.is_none() {
            return Err(raise!(TypeError, "pow() 3rd argument not allowed unless all arguments are integers"));
        }
        binary(base, exponent, power_object)
    }

    #[slot]
    fn negative(&self) -> f64 {
        -self.value()
    }

    #[slot]
    fn absolute(&self) -> f64 {
        self.value().abs()
    }

    #[slot]
    fn truth(&self) -> bool {
        self.value() != 0.0
    }

    /// The number itself, as a plain float.
    #[slot(positive)]
    #[slot(float)]
    #[method(name = "conjugate")]
    #[getter(name = "real")]
    fn itself(&self) -> PyResult<Owned<Float>> {
        if self.is_exact::<Self>() { Ok(self.retain()) } else { Self::new(self.value()) }
    }

    /// Zero.
    #[getter]
    fn imag(&self) -> f64 {
        0.0
    }

    /// The whole part.
    #[slot(int)]
    #[method]
    fn __trunc__(&self) -> PyResult<Owned<Int>> {
        Int::from_f64(self.value())
    }

    /// The greatest int that is not larger.
    #[method]
    fn __floor__(&self) -> PyResult<Owned<Int>> {
        Int::from_f64(self.value().floor())
    }

    /// The least int that is not smaller.
    #[method]
    fn __ceil__(&self) -> PyResult<Owned<Int>> {
        Int::from_f64(self.value().ceil())
    }

    /// The nearest int, or with `ndigits` the nearest float with so many places. Ties go to the even one.
    #[method]
    fn __round__(&self, #[default(None)] ndigits: Option<&Object>) -> PyResult<Owned> {
        let value = self.value();
        match ndigits.map(Object::to_isize_clamped).transpose()? {
            None => Int::from_f64(value.round_ties_even()).into_py(),
            Some(_) if !value.is_finite() => value.into_py(),
            Some(places) => match text::round(value, places) {
                rounded if rounded.is_finite() => rounded.into_py(),
                _ => Err(raise!(OverflowError, "rounded value too large to represent")),
            },
        }
    }

    /// Whether the number is whole.
    #[method]
    fn is_integer(&self) -> bool {
        self.value().fract() == 0.0
    }

    /// The numerator and the positive denominator of the exact value, in lowest terms.
    ///
    /// >>> (1.75).as_integer_ratio()
    /// (7, 4)
    #[method]
    fn as_integer_ratio(&self) -> PyResult<Owned> {
        let (mantissa, exponent) = match self.value() {
            value if value.is_nan() => return Err(raise!(ValueError, "cannot convert NaN to integer ratio")),
            value if value.is_infinite() => {
                return Err(raise!(OverflowError, "cannot convert Infinity to integer ratio"));
            }
            0.0 => return (0, 1).into_py(),
            value => binary::decompose(value),
        };
        let odd = (mantissa >> mantissa.trailing_zeros()) as i64;
        let exponent = i64::from(exponent) + i64::from(mantissa.trailing_zeros());
        let scaled = |value, bits: i64| int::arithmetic::shift_left_by(&*Int::new(value)?, bits.max(0) as u64);
        (scaled(if self.value() < 0.0 { -odd } else { odd }, exponent)?, scaled(1, -exponent)?).into_py()
    }

    /// The exact value in hexadecimal.
    ///
    /// >>> (1.75).hex()
    /// '0x1.c000000000000p+0'
    #[method]
    fn hex(&self) -> String {
        hex::format(self.value())
    }

    /// Reads what `hex` writes.
    ///
    /// >>> float.fromhex('0x1.cp0')
    /// 1.75
    #[classmethod]
    fn fromhex(class: &Type, string: &Str) -> PyResult<Owned> {
        class.adopt(Self::new(hex::parse(string.to_str()?.as_bytes())?)?)
    }

    /// Converts a real number, but not text.
    #[classmethod]
    fn from_number(class: &Type, number: &Object) -> PyResult<Owned> {
        class.adopt(number.exact::<Self>().map_or_else(|| Self::new(number.to_f64()?), |it| Ok(it.retain()))?)
    }

    /// How the machine stores a C `double` or `float`.
    #[classmethod]
    fn __getformat__(_class: &Type, typestr: &str) -> PyResult<&'static str> {
        match typestr {
            "double" | "float" if cfg!(target_endian = "little") => Ok("IEEE, little-endian"),
            "double" | "float" => Ok("IEEE, big-endian"),
            _ => Err(raise!(ValueError, "__getformat__() argument 1 must be 'double' or 'float'")),
        }
    }

    /// The number as text, laid out as the specification says.
    #[method]
    fn __format__(&self, format_spec: &Str) -> PyResult<Owned<Str>> {
        format::by_spec(self, format_spec, Subject::Float, |out, spec| {
            format::write_float(out, self.value(), spec, self.type_name())
        })
    }

    #[method]
    fn __getnewargs__(&self) -> (f64,) {
        (self.value(),)
    }
}
