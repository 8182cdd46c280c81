//! `complex`.

mod value;

pub use value::Value;

use crate::object::number;
use crate::prelude::*;
use crate::runtime::warn;
use crate::types::float::{self, arithmetic, binary};
use crate::types::format::{self, Spec, Subject};

#[layout]
pub struct Complex {
    base: Object,
    #[untraced]
    value: Value,
}

pin_layout!(Complex: 32, value @ 16);

impl IntoPy for Value {
    fn into_py(self) -> PyResult<Owned> {
        Complex::new(self.real, self.imag).into_py()
    }
}

/// A complex number, or anything with `__complex__`, `__float__` or `__index__`.
impl FromPy<'_> for Value {
    fn from_py(object: &Object) -> Result<Self, crate::object::Mismatch> {
        let value = object.downcast().map_or_else(|| by_hook(object), |it: &Complex| Ok(Some(it.value)))?;
        Ok(value.map_or_else(|| object.to_f64().map(Self::from), Ok)?)
    }
}

fn by_hook(object: &Object) -> PyResult<Option<Value>> {
    let result = object.call_special(name!("__complex__"), &[])?;
    result.map(|result| Ok(number::converted::<Complex>(result, "__complex__", "complex")?.value)).transpose()
}

/// An operand. A real one is not given an imaginary zero, which would turn infinities to NaNs and flip signs.
#[derive(Clone, Copy)]
enum Operand {
    Real(f64),
    Whole(Value),
}

use Operand::{Real, Whole};

impl Operand {
    fn of(object: &Object) -> PyResult<Option<Self>> {
        match object.downcast::<Complex>() {
            Some(complex) => Ok(Some(Whole(complex.value))),
            None => Ok(float::operand(object)?.map(Real)),
        }
    }

    /// One of the constructor's two parts.
    fn of_argument(object: &Object, name: &str, uses_hook: bool) -> PyResult<Self> {
        let is_real = object.converts_to_float();
        let hooked = if uses_hook { by_hook(object)? } else { None };
        let complaint = || {
            PyResult::Ok(format!(
                "complex() argument '{name}' must be a real number, not {}",
                object.class().full_name()?
            ))
        };
        match hooked.or_else(|| object.downcast().map(Complex::value)) {
            Some(value) if is_real => Ok(Whole(value)),
            Some(value) => warn(exc::DeprecationWarning, &complaint()?, 1).map(|()| Whole(value)),
            None if is_real => object.call_float().map(Real),
            None => Err(raise!(TypeError, "{}", complaint()?)),
        }
    }

    fn value(self) -> Value {
        match self {
            Real(real) => real.into(),
            Whole(value) => value,
        }
    }
}

#[inline]
fn binary<R: IntoPy>(left: &Object, right: &Object, operation: impl FnOnce(Operand, Operand) -> R) -> PyResult<Owned> {
    let Some(left) = Operand::of(left)? else { return or_not_implemented(None::<()>) };
    or_not_implemented(Operand::of(right)?.map(|right| operation(left, right)))
}

/// The number that a string spells.
fn parse(text: &Object) -> PyResult<Value> {
    let read = |plain: &[u8]| {
        Some(Value::parse(plain).ok_or_else(|| raise!(ValueError, "complex() arg is a malformed string")))
    };
    // A misplaced underscore has a message of its own.
    match text.with_number_text(|ascii| float::text::parse_with(ascii, read))?.flatten() {
        Some(value) => value,
        None => Err(raise!(ValueError, "could not convert string to complex: {}", text.repr()?)),
    }
}

fn convert(object: &Object) -> PyResult<Value> {
    if object.is_a::<Str>() {
        return parse(object);
    }
    match by_hook(object)? {
        Some(value) => Ok(value),
        None if object.converts_to_float() => object.to_f64().map(Value::from),
        None => Err(raise!(
            TypeError,
            "complex() argument must be a string or a number, not {}",
            object.class().full_name()?
        )),
    }
}

/// `real + imag * 1j`, where either may be complex.
fn combine(real: Option<&Object>, imag: Option<&Object>) -> PyResult<Value> {
    let real = real.map_or(Ok(Real(0.0)), |real| Operand::of_argument(real, "real", true))?;
    Ok(match (real, imag.map(|imag| Operand::of_argument(imag, "imag", false)).transpose()?) {
        (real, None) => real.value(),
        (Real(real), Some(Real(imag))) => Value::new(real, imag),
        (Real(real), Some(Whole(imag))) => Value::new(real - imag.imag, imag.real),
        (Whole(real), Some(Real(imag))) => Value::new(real.real, imag + real.imag),
        (Whole(real), Some(Whole(imag))) => Value::new(real.real - imag.imag, imag.real + real.imag),
    })
}

/// A number with a real and an imaginary part, each a float.
#[class(name = "complex", export = "PyComplex_Type", flags(BASE_TYPE), ends_quietly = true)]
impl Complex {
    pub fn new(real: f64, imag: f64) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), value: Value::new(real, imag) }.allocate()
    }

    #[inline]
    pub fn value(&self) -> Value {
        self.value
    }

    #[slot(new)]
    fn construct(class: &Type, args: Args<'_>) -> PyResult<Owned> {
        const SIGNATURE: crate::object::Signature = crate::object::Signature {
            owner: "complex",
            name: "",
            parameters: &["real", "imag"],
            positional_only: 0,
            positional: 2,
            required: 0,
            variadic: false,
        };
        let value = match SIGNATURE.bind(args)? {
            [Some(only), None] if only.is_exact::<Self>() && only.class().is(class) && !args.has_keywords() => {
                return Ok(only.retain());
            }
            [Some(only), None] if !args.has_keywords() => convert(only)?,
            [real, imag] => combine(real, imag)?,
        };
        Self { base: Object::blank(), value }.allocate_as(class).into_py()
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let mut out = StrBuilder::new();
        format::write_complex(&mut out, self.value, &Spec::new(Subject::Float), "complex")?;
        out.finish()
    }

    #[slot(hash)]
    fn hash_value(&self) -> isize {
        const IMAGINARY_WEIGHT: isize = 1_000_003;
        let of = |part| binary::hash(part).unwrap_or_else(|| self.identity_hash());
        of(self.value.real).wrapping_add(of(self.value.imag).wrapping_mul(IMAGINARY_WEIGHT))
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let Value { real, imag } = self.value;
        let equal = match other.downcast::<Int>() {
            Some(int) => Some(imag == 0.0 && CompareOp::Equal.holds(float::compare_with_int(real, int))),
            None => Operand::of(other)?.map(|other| other.value() == self.value),
        };
        or_not_implemented(equal.and_then(|equal| op.of_equality(equal)))
    }

    #[slot]
    fn add(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, |left, right| match (left, right) {
            (Whole(value), Real(real)) | (Real(real), Whole(value)) => Value::new(value.real + real, value.imag),
            _ => left.value() + right.value(),
        })
    }

    #[slot]
    fn subtract(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, |left, right| match (left, right) {
            (Whole(left), Real(right)) => Value::new(left.real - right, left.imag),
            (Real(left), Whole(right)) => Value::new(left - right.real, -right.imag),
            _ => left.value() - right.value(),
        })
    }

    #[slot]
    fn multiply(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, |left, right| match (left, right) {
            (Whole(value), Real(real)) | (Real(real), Whole(value)) => value.map(|part| part * real),
            _ => left.value() * right.value(),
        })
    }

    #[slot]
    fn true_divide(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, |left, right| match (left, right) {
            (_, Real(0.0)) => Err(arithmetic::division_by_zero()),
            (_, Real(right)) => Ok(left.value().map(|part| part / right)),
            (Real(left), Whole(right)) => Value::divide_real(left, right),
            (Whole(left), Whole(right)) => left.divide(right),
        })
    }

    #[slot]
    fn power(base: &Object, exponent: &Object, modulus: &Object) -> PyResult<Owned> {
        binary(base, exponent, |base, exponent| match modulus.is_none() {
            true => base.value().power(exponent.value()),
            false => Err(raise!(ValueError, "complex modulo")),
        })
    }

    #[slot]
    fn negative(&self) -> Value {
        -self.value
    }

    #[slot]
    fn absolute(&self) -> PyResult<f64> {
        self.value.magnitude().ok_or_else(|| raise!(OverflowError, "absolute value too large"))
    }

    #[slot]
    fn truth(&self) -> bool {
        self.value != Value::default()
    }

    /// The number itself, as a plain complex.
    #[slot(positive)]
    #[method]
    fn __complex__(&self) -> PyResult<Owned> {
        if self.is_exact::<Self>() { self.into_py() } else { self.value.into_py() }
    }

    /// The real part.
    #[getter]
    fn real(&self) -> f64 {
        self.value.real
    }

    /// The imaginary part.
    #[getter]
    fn imag(&self) -> f64 {
        self.value.imag
    }

    /// The number with its imaginary part negated.
    #[method]
    fn conjugate(&self) -> Value {
        self.value.conjugate()
    }

    /// Converts a number, but not text.
    #[classmethod]
    fn from_number(class: &Type, number: &Object) -> PyResult<Owned> {
        let converted = || number.extract().and_then(|value: Value| Self::new(value.real, value.imag));
        class.adopt(number.exact::<Self>().map_or_else(converted, |it| Ok(it.retain()))?)
    }

    /// The number as text, laid out as the specification says.
    #[method]
    fn __format__(&self, format_spec: &Str) -> PyResult<Owned<Str>> {
        format::by_spec(self, format_spec, Subject::Float, |out, spec| {
            format::write_complex(out, self.value, spec, self.type_name())
        })
    }

    #[method]
    fn __getnewargs__(&self) -> (f64, f64) {
        (self.value.real, self.value.imag)
    }
}
