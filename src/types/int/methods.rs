//! The slots and methods of `int` and `bool`.

use super::{DIGITS_OFFSET, arithmetic, digits};
use crate::prelude::*;
use crate::types::format::{self, Subject};
use crate::types::{ByteArray, float};

#[inline(always)]
fn binary<R: IntoPy>(left: &Object, right: &Object, operation: impl FnOnce(&Int, &Int) -> R) -> PyResult<Owned> {
    or_not_implemented(left.downcast().zip(right.downcast()).map(|(left, right)| operation(left, right)))
}

fn is_little_endian(order: &str) -> PyResult<bool> {
    match order {
        "little" | "big" => Ok(order == "little"),
        _ => Err(raise!(ValueError, "byteorder must be either 'little' or 'big'")),
    }
}

fn parse_in_base(text: Option<&Object>, base: &Object) -> PyResult<Owned<Int>> {
    let text = text.ok_or_else(|| raise!(TypeError, "int() missing string argument"))?;
    let base @ (0 | 2..=36) = base.to_isize_clamped()? else {
        return Err(raise!(ValueError, "int() base must be >= 2 and <= 36, or 0"));
    };
    let is_text = text.is_a::<Str>() || text.is_a::<Bytes>() || text.is_a::<ByteArray>();
    let number = if is_text { Int::parse_object(text, base as u32)? } else { None };
    number.ok_or_else(|| raise!(TypeError, "int() can't convert non-string with explicit base"))
}

#[methods(INT)]
impl Int {
    #[slot(new)]
    fn construct(class: &Type, x: Option<&Object>, #[named] base: Option<&Object>) -> PyResult<Owned<Int>> {
        let number = match base {
            Some(base) => parse_in_base(x, base)?,
            None => x.map_or_else(|| Int::new(0), Object::to_int)?,
        };
        if class.is(Self::type_object()) { Ok(number) } else { number.copy_as(class) }
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        self.to_text(10)
    }

    #[slot(hash)]
    #[inline]
    pub fn hash_value(&self) -> isize {
        match self.compact() {
            Some(-1) => -2,
            Some(value) => value as isize,
            None => float::binary::signed_hash(self.is_negative(), digits::hash(self.digits()) as isize),
        }
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(other.downcast().map(|other| op.holds(self.compare_with(other))))
    }

    #[slot]
    fn add(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::add)
    }

    #[slot]
    fn subtract(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::subtract)
    }

    #[slot]
    fn multiply(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::multiply)
    }

    #[slot]
    fn floor_divide(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::floor_divide)
    }

    #[slot]
    fn true_divide(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::true_divide)
    }

    #[slot]
    fn remainder(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::remainder)
    }

    #[slot]
    fn divmod(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::divmod)
    }

    #[slot]
    fn power(base: &Object, exponent: &Object, modulus: &Object) -> PyResult<Owned> {
        binary(base, exponent, |base, exponent| match modulus.unless_none().map(Object::downcast) {
            None if exponent.is_negative() => float::power_object(base.to_f64()?, exponent.to_f64()?),
            None => arithmetic::power(base, exponent).into_py(),
            Some(modulus) => or_not_implemented(modulus.map(|it| arithmetic::modular_power(base, exponent, it))),
        })
    }

    #[slot]
    fn lshift(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::shift_left)
    }

    #[slot]
    fn rshift(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::shift_right)
    }

    #[slot]
    fn and(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::and)
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::or)
    }

    #[slot]
    fn xor(left: &Object, right: &Object) -> PyResult<Owned> {
        binary(left, right, arithmetic::xor)
    }

    #[slot]
    fn negative(&self) -> PyResult<Owned<Int>> {
        arithmetic::negate(self)
    }

    #[slot]
    fn absolute(&self) -> PyResult<Owned<Int>> {
        arithmetic::absolute(self)
    }

    #[slot]
    fn invert(&self) -> PyResult<Owned<Int>> {
        arithmetic::invert(self)
    }

    #[slot]
    fn truth(&self) -> bool {
        !self.is_zero()
    }

    #[slot]
    fn float(&self) -> PyResult<f64> {
        self.to_f64()
    }

    /// The number itself, as a plain int.
    #[slot(positive)]
    #[slot(int)]
    #[slot(index)]
    #[method(name = "conjugate")]
    #[method(name = "__trunc__")]
    #[method(name = "__floor__")]
    #[method(name = "__ceil__")]
    #[getter(name = "real")]
    #[getter(name = "numerator")]
    fn itself(&self) -> PyResult<Owned<Int>> {
        self.to_exact()
    }

    /// Zero.
    #[getter]
    fn imag(&self) -> u8 {
        0
    }

    /// One.
    #[getter]
    fn denominator(&self) -> u8 {
        1
    }

    /// True, as it is for every int.
    #[method]
    fn is_integer(&self) -> bool {
        true
    }

    /// The number and 1.
    ///
    /// >>> (7).as_integer_ratio()
    /// (7, 1)
    #[method]
    fn as_integer_ratio(&self) -> impl IntoPy {
        (self.to_exact(), 1)
    }

    /// How many binary digits the absolute value has.
    ///
    /// >>> (-9).bit_length()
    /// 4
    #[method]
    fn bit_length(&self) -> u64 {
        self.bits()
    }

    /// How many ones the absolute value has in binary.
    ///
    /// >>> (-9).bit_count()
    /// 2
    #[method]
    fn bit_count(&self) -> u64 {
        self.digits().iter().map(|digit| u64::from(digit.count_ones())).sum()
    }

    /// The number as `length` bytes, in two's complement if it is `signed`.
    #[method(name = "to_bytes")]
    fn pack(
        &self,
        #[named]
        #[default(1)]
        length: isize,
        #[default("big")] byteorder: &str,
        #[keyword]
        #[default(false)]
        signed: bool,
    ) -> PyResult<Owned<Bytes>> {
        let little_endian = is_little_endian(byteorder)?;
        let length = usize::try_from(length).map_err(|_| raise!(ValueError, "length argument must be non-negative"))?;
        Bytes::build(length, |out| self.to_bytes_into(out, little_endian, signed))
    }

    /// The number that some bytes stand for, in two's complement if it is `signed`.
    #[classmethod(name = "from_bytes")]
    fn unpack(
        class: &Type,
        #[named] bytes: &Object,
        #[default("big")] byteorder: &str,
        #[keyword]
        #[default(false)]
        signed: bool,
    ) -> PyResult<Owned> {
        let little_endian = is_little_endian(byteorder)?;
        let bytes = bytes.bytes_by_hook()?.map_or_else(|| bytes.to_bytes(), Ok)?;
        class.adopt(Self::from_bytes(bytes.as_slice(), little_endian, signed)?)
    }

    /// Rounds to a power of ten if `ndigits` is negative, with ties going to the even multiple.
    #[method]
    fn __round__(&self, #[default(None)] ndigits: Option<&Object>) -> PyResult<Owned<Int>> {
        let Some(places) = ndigits.map(Object::to_index).transpose()?.filter(|it| it.is_negative()) else {
            return self.to_exact();
        };
        match digits::to_u64(places.digits()).filter(|&places| places <= self.bits()) {
            Some(places) => {
                arithmetic::round_to_multiple(self, &*Int::from_digits(false, &digits::theory::power(&[10], places)?)?)
            }
            None => Int::new(0),
        }
    }

    /// The number as text, laid out as the specification says.
    #[method]
    fn __format__(&self, format_spec: &Str) -> PyResult<Owned<Str>> {
        format::by_spec(self, format_spec, Subject::Int, |out, spec| {
            match spec.letter() {
                b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%' => {
                    return format::write_float(out, self.as_object().call_float()?, spec, "float");
                }
                b'd' | b'n' => self.check_decimal_length()?,
                _ => {}
            }
            format::write_int(out, self.is_negative(), self.digits(), spec, self.type_name())
        })
    }

    #[method]
    fn __getnewargs__(&self) -> impl IntoPy {
        (self.to_exact(),)
    }

    /// The bytes that the number takes up.
    #[method]
    fn __sizeof__(&self) -> usize {
        self.class().basic_size.get().max(DIGITS_OFFSET) + size_of::<u32>() * self.digits().len().max(1)
    }
}

impl Type {
    /// Ends an alternative constructor of the built-in type `T`: a subclass is called with the value.
    pub fn adopt<T: Class>(&self, value: Owned<T>) -> PyResult<Owned> {
        if self.is(T::type_object()) { Ok(value.into_object()) } else { Object::call(self, &[value.as_object()]) }
    }
}

/// A bitwise operator, whose result is a bool if both operands are.
fn logical(left: &Object, right: &Object, operation: fn(&Int, &Int) -> PyResult<Owned<Int>>) -> PyResult<Owned> {
    let are_bools = left.is_exact::<Bool>() && right.is_exact::<Bool>();
    binary(left, right, |left, right| {
        operation(left, right).map(|it| if are_bools { Bool::of(!it.is_zero()).retain() } else { it.into_object() })
    })
}

#[methods(BOOL)]
impl Bool {
    #[slot(new)]
    fn construct(_class: &Type, #[default(false)] object: bool) -> bool {
        object
    }

    #[slot(repr)]
    fn show(&self) -> &'static Str {
        if self.is_zero() { name!("False") } else { name!("True") }
    }

    #[slot]
    fn and(left: &Object, right: &Object) -> PyResult<Owned> {
        logical(left, right, arithmetic::and)
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        logical(left, right, arithmetic::or)
    }

    #[slot]
    fn xor(left: &Object, right: &Object) -> PyResult<Owned> {
        logical(left, right, arithmetic::xor)
    }

    #[slot]
    fn invert(&self) -> PyResult<Owned<Int>> {
        const MESSAGE: &str = "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. This \
            returns the bitwise inversion of the underlying int object and is usually not what you expect from \
            negating a bool. Use the 'not' operator for boolean negation or ~int(x) if you really want the bitwise \
            inversion of the underlying int.";
        crate::runtime::warn(exc::DeprecationWarning, MESSAGE, 1)?;
        arithmetic::invert(self)
    }
}
