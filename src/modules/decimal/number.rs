//! `decimal.Decimal`: making one, and its part in Python's numeric protocols.

use rvm_decimal::{Context as Settings, Kind, Notation, Rounding, Status, Stopped};

use super::context::optional_context;
use super::conversion::{self, Operand};
use super::{Decimals, Made, Value, format, operations};
use crate::object::state;
use crate::prelude::*;
use crate::runtime::import_from;
use crate::types::Complex;
use crate::types::float::binary::{INFINITY_HASH, signed_hash};
use crate::types::int::digits::HASH_MODULUS;

#[layout]
pub struct Decimal {
    base: Object,
    #[untraced]
    pub(super) value: Value,
}

/// Applies an operator under the current context, unless an operand is of another type.
#[inline(always)]
fn operate<T: IntoPy>(
    left: &Object,
    right: &Object,
    operation: impl FnOnce(&Value, &Value, &mut Settings) -> Result<T, Stopped>,
) -> PyResult<Owned> {
    let (Some(left), Some(right)) = (Operand::of(left)?, Operand::of(right)?) else {
        return or_not_implemented(None::<()>);
    };
    Decimals::getcontext()?.run(|settings| operation(&left, &right, settings)).into_py()
}

impl IntoPy for Value {
    #[inline]
    fn into_py(self) -> PyResult<Owned> {
        Decimal::of(self).into_py()
    }
}

/// A power of ten, which may be negative, modulo the prime of numeric hashes.
fn hash_of_scale(exponent: i64) -> u64 {
    const TENTH: u64 = 2_075_258_708_292_324_556;
    let (base, count) = (if exponent < 0 { TENTH } else { 10 }, exponent.unsigned_abs());
    (0..u64::BITS - count.leading_zeros())
        .rev()
        .fold(1, |power, bit| hash_product(hash_product(power, power), if count >> bit & 1 == 1 { base } else { 1 }))
}

fn hash_product(left: u64, right: u64) -> u64 {
    (u128::from(left) * u128::from(right) % u128::from(HASH_MODULUS)) as u64
}

impl Decimal {
    #[inline]
    pub(super) fn of(value: Value) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), value }.allocate()
    }

    /// A subclass is called with a plain Decimal.
    fn of_class(class: &Type, value: Value) -> PyResult<Owned> {
        let plain = value.into_py()?;
        if class.is(Self::type_object()) { Ok(plain) } else { class.as_object().call(&[&plain]) }
    }

    /// Two values that compare as it does with another number. Nothing, if that is not one that it knows.
    fn comparable<'a>(&'a self, other: &'a Object, op: CompareOp) -> PyResult<Option<(Operand<'a>, Operand<'a>)>> {
        let this = Operand::Borrowed(&self.value);
        if let Some(other) = Operand::of(other)? {
            return Ok(Some((this, other)));
        }
        let complex = other.downcast::<Complex>().map(Complex::value).filter(|it| op.is_equality() && it.imag == 0.0);
        if let Some(number) = other.downcast::<Float>().map(Float::value).or(complex.map(|it| it.real)) {
            let context = Decimals::getcontext()?;
            context.flag(Status::FLOAT_OPERATION);
            if !op.is_equality() {
                context.signal(Status::FLOAT_OPERATION)?;
            }
            return Ok(Some((this, Operand::Converted(conversion::from_float(number)?))));
        }
        let rational = state::<Made>().rational.get_or_try_init(|| import_from("numbers", name!("Rational")))?;
        if !other.is_instance(&rational)? {
            return Ok(None);
        }
        let part = |name: &Str| conversion::from_int(&*other.get_attr(name)?.to_index()?);
        let (above, below) = (part(name!("numerator"))?, part(name!("denominator"))?);
        let scaled = match self.value.is_finite() {
            true => Operand::Converted(self.value.exact_product(&below, &mut { Settings::WIDEST })?),
            false => this,
        };
        Ok(Some((scaled, Operand::Converted(above))))
    }
}

/// A decimal floating-point number, made exactly from a string, an int, a float, or a tuple like that of `as_tuple`.
/// The context only decides what a malformed string does.
#[class(
    name = "decimal.Decimal",
    flags(BASE_TYPE),
    doc_signature = "(value='0', context=None)",
    include(operations::OF_DECIMAL),
    ends_quietly = true
)]
impl Decimal {
    #[slot]
    fn new(class: &Type, #[named] value: Option<&Object>, context: Option<&Object>) -> PyResult<Owned<Self>> {
        let (source, context) = (value.unwrap_or(Int::of_byte(0)), optional_context(context)?);
        if let Some(same) = source.exact::<Self>().filter(|_| class.is(Self::type_object())) {
            return Ok(same.retain());
        }
        let value = conversion::read(source, true, &context)?;
        Self { base: Object::blank(), value: context.run(|it| value.fit_exactly(it))? }.allocate_as(class)
    }

    /// The exact value of a float or an int.
    #[classmethod]
    fn from_float(class: &Type, f: &Object) -> PyResult<Owned> {
        Self::of_class(class, conversion::from_real(f)?)
    }

    /// The exact value of a float, an int or a Decimal.
    #[classmethod]
    fn from_number(class: &Type, number: &Object) -> PyResult<Owned> {
        match number.downcast::<Self>() {
            Some(_) if number.is_exact::<Self>() && class.is(Self::type_object()) => number.into_py(),
            Some(decimal) => Self::of_class(class, decimal.value.duplicate()?),
            None if number.is_a::<Float>() || number.is_a::<Int>() => Self::from_float(class, number),
            None => Err(conversion::unsupported(number)),
        }
    }

    /// The number itself.
    #[getter]
    #[method(name = "conjugate")]
    #[method(name = "canonical")]
    #[method(name = "__copy__")]
    fn real(&self) -> &Self {
        self
    }

    /// Zero.
    #[getter]
    fn imag(&self) -> Value {
        Value::from(0)
    }

    /// The number itself.
    #[method]
    fn __deepcopy__(&self, _memo: &Object) -> &Self {
        self
    }

    /// The exponent of the first digit.
    #[method]
    fn adjusted(&self) -> i64 {
        self.value.adjusted()
    }

    /// The sign, the digits and the exponent, as a named tuple.
    #[method]
    fn as_tuple(&self) -> PyResult<Owned> {
        conversion::to_parts(&self.value)
    }

    /// The numerator and the positive denominator of the same value, in lowest terms.
    #[method]
    fn as_integer_ratio(&self) -> PyResult<(Owned<Int>, Owned<Int>)> {
        conversion::to_ratio(&self.value)
    }

    /// Writes it by a format specification. Digits are dropped by the current context's rounding.
    #[method]
    fn __format__(&self, spec: &Object, conventions: Option<&Object>) -> PyResult<Owned<Str>> {
        let spec = spec.downcast().ok_or_else(|| raise!(TypeError, "format arg must be str"))?;
        format::format(&self.value, spec, conventions, &*Decimals::getcontext()?)
    }

    /// The nearest int, with halves going to even. With a count of places, the Decimal that is quantized to those.
    #[method]
    fn __round__(&self, ndigits: Option<&Object>) -> PyResult<Owned> {
        let Some(places) = ndigits else { return conversion::to_int(&self.value, Rounding::HalfEven).into_py() };
        let places = places.downcast::<Int>().ok_or_else(|| raise!(TypeError, "optional arg must be an integer"))?;
        let exponent = (places.extract::<isize>()? as i64).saturating_neg();
        Decimals::getcontext()?.run(|it| self.value.quantize_to(exponent, it)).into_py()
    }

    /// The least int that is not below it.
    #[method]
    fn __ceil__(&self) -> PyResult<Owned<Int>> {
        conversion::to_int(&self.value, Rounding::Ceiling)
    }

    /// The greatest int that is not above it.
    #[method]
    fn __floor__(&self) -> PyResult<Owned<Int>> {
        conversion::to_int(&self.value, Rounding::Floor)
    }

    /// The int that is left without its fraction.
    #[method]
    #[slot(int)]
    fn __trunc__(&self) -> PyResult<Owned<Int>> {
        conversion::to_int(&self.value, Rounding::Down)
    }

    /// The nearest complex number.
    #[method]
    fn __complex__(&self) -> PyResult<Owned<Complex>> {
        Complex::new(self.float()?, 0.0)
    }

    /// The bytes that it takes up.
    #[method]
    fn __sizeof__(&self) -> usize {
        self.class().basic_size.get() + self.value.coefficient().allocated_size()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class(), (self.text(),)).into_py()
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        format::to_str(&self.value, Notation::General, &*Decimals::getcontext()?)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("Decimal('{}')", self.text()?))
    }

    #[slot(hash)]
    fn hash_slot(&self) -> PyResult<isize> {
        let value = &self.value;
        let magnitude = match value.kind() {
            Kind::SignalingNan => return Err(raise!(TypeError, "Cannot hash a signaling NaN value")),
            Kind::QuietNan => return Ok(self.identity_hash()),
            Kind::Infinite => INFINITY_HASH,
            Kind::Finite => {
                hash_product(value.coefficient().residue(HASH_MODULUS), hash_of_scale(value.exponent())) as isize
            }
        };
        Ok(signed_hash(value.is_signed(), magnitude))
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(self.comparable(other, op)?.map(|(left, right)| -> PyResult<bool> {
            if !left.is_nan() && !right.is_nan() {
                return Ok(op.holds(left.order(&right)?));
            }
            if !op.is_equality() || left.is_snan() || right.is_snan() {
                Decimals::getcontext()?.signal(Status::INVALID_OPERATION)?;
            }
            Ok(op.holds(None))
        }))
    }

    #[slot]
    fn truth(&self) -> bool {
        !self.value.is_zero()
    }

    #[slot]
    fn float(&self) -> PyResult<f64> {
        conversion::to_float(&self.value)
    }

    #[slot]
    fn negative(&self) -> PyResult<Value> {
        Decimals::getcontext()?.run(|it| self.value.minus(it))
    }

    #[slot]
    fn positive(&self) -> PyResult<Value> {
        Decimals::getcontext()?.run(|it| self.value.plus(it))
    }

    #[slot]
    fn absolute(&self) -> PyResult<Value> {
        Decimals::getcontext()?.run(|it| self.value.abs(it))
    }

    #[slot]
    fn add(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, Value::add)
    }

    #[slot]
    fn subtract(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, Value::subtract)
    }

    #[slot]
    fn multiply(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, Value::multiply)
    }

    #[slot]
    fn true_divide(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, Value::divide)
    }

    #[slot]
    fn floor_divide(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, Value::divide_int)
    }

    #[slot]
    fn remainder(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, Value::remainder)
    }

    #[slot]
    fn divmod(left: &Object, right: &Object) -> PyResult<Owned> {
        operate(left, right, Value::divmod)
    }

    #[slot]
    fn power(base: &Object, exponent: &Object, modulus: &Object) -> PyResult<Owned> {
        match Operand::of(modulus)? {
            Some(modulus) => operate(base, exponent, |base, exponent, it| base.modular_power(exponent, &modulus, it)),
            None if modulus.is_none() => operate(base, exponent, Value::power),
            None => or_not_implemented(None::<()>),
        }
    }
}
