//! The number protocol: operators, and the conversions that `__index__` and `__float__` give.

use std::ptr::fn_addr_eq;

use super::slots::{BinaryFunction, IndexFunction, NumberSlots, TernaryFunction, UnaryFunction};
use super::{Layout, Object, Owned, PyResult, Raised, Type};
use crate::runtime::warn;
use crate::types::{Float, Int, exc, none};

type Select<F> = fn(&NumberSlots) -> Option<F>;

/// Tries the slot of each operand that has a different one, a subclass's first. `None` means that all declined.
#[inline(always)]
fn dispatch<F: Copy>(
    left: &Object,
    right: &Object,
    select: Select<F>,
    same: fn(F, F) -> bool,
    call: impl Fn(F) -> PyResult<Owned>,
) -> PyResult<Option<Owned>> {
    let first = left.class().number().and_then(select);
    let second = (!left.class().is(right.class())).then(|| right.class().number().and_then(select)).flatten();
    // Slots that compare equal are one function, or do the same: either way, once is enough.
    let second = second.filter(|&second| first.is_none_or(|first| !same(first, second)));
    let swapped = first.is_some() && second.is_some() && right.has_type(left.class());
    for slot in if swapped { [second, first] } else { [first, second] }.into_iter().flatten() {
        if let Some(result) = accepted(call(slot))? {
            return Ok(Some(result));
        }
    }
    Ok(None)
}

#[inline(always)]
fn accepted(result: PyResult<Owned>) -> PyResult<Option<Owned>> {
    result.map(|result| Some(result).filter(|result| !result.is_not_implemented()))
}

fn try_binary(left: &Object, right: &Object, select: Select<BinaryFunction>) -> PyResult<Option<Owned>> {
    // SAFETY: a number slot accepts its type's instance on either side.
    dispatch(left, right, select, |a, b| fn_addr_eq(a, b), |slot| unsafe { slot(left, right) })
}

fn try_in_place(
    left: &Object,
    right: &Object,
    in_place: Select<BinaryFunction>,
    plain: Select<BinaryFunction>,
) -> PyResult<Option<Owned>> {
    // SAFETY: the slot is the left operand's own type's.
    let result = left.class().number().and_then(in_place).map(|slot| accepted(unsafe { slot(left, right) }));
    result.transpose()?.flatten().map_or_else(|| try_binary(left, right, plain), |result| Ok(Some(result)))
}

#[cold]
pub fn unsupported(symbol: &str, left: &Object, right: &Object) -> Raised {
    let (left, right) = (left.type_name(), right.type_name());
    raise!(TypeError, "unsupported operand type(s) for {symbol}: '{left}' and '{right}'")
}

macro_rules! operators {
    ($($plain:ident $in_place:ident $symbol:literal $fallback:ident;)*) => {$(
        #[doc = concat!("`left ", $symbol, " right`.")]
        pub fn $plain(left: &Object, right: &Object) -> PyResult<Owned> {
            let result = try_binary(left, right, |it| it.$plain.get())?.map(Ok);
            result.or_else(|| $fallback(left, right, false)).unwrap_or_else(|| Err(unsupported($symbol, left, right)))
        }

        #[doc = concat!("`left ", $symbol, "= right`.")]
        pub fn $in_place(left: &Object, right: &Object) -> PyResult<Owned> {
            let result = try_in_place(left, right, |it| it.$in_place.get(), |it| it.$plain.get())?.map(Ok);
            let result = result.or_else(|| $fallback(left, right, true));
            result.unwrap_or_else(|| Err(unsupported(concat!($symbol, "="), left, right)))
        }
    )*};
}

operators! {
    add inplace_add "+" try_concat;
    subtract inplace_subtract "-" nothing_else;
    multiply inplace_multiply "*" try_repeat;
    matrix_multiply inplace_matrix_multiply "@" nothing_else;
    true_divide inplace_true_divide "/" nothing_else;
    floor_divide inplace_floor_divide "//" nothing_else;
    remainder inplace_remainder "%" nothing_else;
    lshift inplace_lshift "<<" nothing_else;
    rshift inplace_rshift ">>" nothing_else;
    and inplace_and "&" nothing_else;
    or inplace_or "|" nothing_else;
    xor inplace_xor "^" nothing_else;
}

fn nothing_else(_: &Object, _: &Object, _: bool) -> Option<PyResult<Owned>> {
    None
}

/// Concatenates through the sequence slots, if the left operand has them.
pub fn try_concat(left: &Object, right: &Object, in_place: bool) -> Option<PyResult<Owned>> {
    let table = left.class().sequence()?;
    let slot = table.inplace_concat.get().filter(|_| in_place).or(table.concat.get())?;
    // SAFETY: the slot is the left operand's own type's.
    Some(unsafe { slot(left, right) })
}

/// `left + right` or `left += right`, but only for sequences.
pub fn concatenate(left: &Object, right: &Object, in_place: bool) -> PyResult<Owned> {
    if let Some(result) = try_concat(left, right, in_place) {
        return result;
    }
    let sum = match left.is_sequence() && right.is_sequence() {
        true if in_place => try_in_place(left, right, |it| it.inplace_add.get(), |it| it.add.get())?,
        true => try_binary(left, right, |it| it.add.get())?,
        false => None,
    };
    sum.ok_or_else(|| raise!(TypeError, "'{}' object can't be concatenated", left.type_name()))
}

fn repeat_slot(sequence: &Object, in_place: bool) -> Option<IndexFunction> {
    let table = sequence.class().sequence()?;
    table.inplace_repeat.get().filter(|_| in_place).or(table.repeat.get())
}

/// `sequence * count` or `sequence *= count`, but only for a sequence.
pub fn repeat(sequence: &Object, count: isize, in_place: bool) -> PyResult<Owned> {
    if let Some(slot) = repeat_slot(sequence, in_place) {
        // SAFETY: the slot is the sequence's own type's.
        return unsafe { slot(sequence, count) };
    }
    let count = Int::new(count as i64)?;
    let product = match sequence.is_sequence() {
        true if in_place => try_in_place(sequence, &count, |it| it.inplace_multiply.get(), |it| it.multiply.get())?,
        true => try_binary(sequence, &count, |it| it.multiply.get())?,
        false => None,
    };
    product.ok_or_else(|| raise!(TypeError, "'{}' object can't be repeated", sequence.type_name()))
}

fn try_repeat(left: &Object, right: &Object, in_place: bool) -> Option<PyResult<Owned>> {
    let as_written = repeat_slot(left, in_place).map(|slot| (slot, left, right));
    // As in CPython, `*=` does not turn to the right operand if the left one's class could have been a sequence's.
    let may_swap = !in_place || left.class().sequence().is_none() && left.class().as_heap_type().is_none();
    let swapped = || Some((repeat_slot(right, false).filter(|_| may_swap)?, right, left));
    let (slot, sequence, count) = as_written.or_else(swapped)?;
    if !count.has_index() {
        return Some(Err(raise!(TypeError, "can't multiply sequence by non-int of type '{}'", count.type_name())));
    }
    // SAFETY: the slot is the sequence's own type's.
    Some(count.to_isize_or(exc::OverflowError).and_then(|count| unsafe { slot(sequence, count) }))
}

pub fn divmod(left: &Object, right: &Object) -> PyResult<Owned> {
    try_binary(left, right, |it| it.divmod.get())?.ok_or_else(|| unsupported("divmod()", left, right))
}

/// `pow(base, exponent, modulus)`, where the modulus may be `None`.
pub fn power(base: &Object, exponent: &Object, modulus: &Object) -> PyResult<Owned> {
    ternary_power(base, exponent, modulus, "** or pow()")
}

pub fn inplace_power(base: &Object, exponent: &Object) -> PyResult<Owned> {
    inplace_modular_power(base, exponent, none())
}

/// The same with a modulus, which only C can give.
pub fn inplace_modular_power(base: &Object, exponent: &Object, modulus: &Object) -> PyResult<Owned> {
    let slot = base.class().number().and_then(|it| it.inplace_power.get());
    // SAFETY: the slot is the base's own type's.
    let result = slot.map(|slot| accepted(unsafe { slot(base, exponent, modulus) })).transpose()?.flatten();
    result.map_or_else(|| ternary_power(base, exponent, modulus, "**="), Ok)
}

fn ternary_power(base: &Object, exponent: &Object, modulus: &Object, symbol: &str) -> PyResult<Owned> {
    let select: Select<TernaryFunction> = |it| it.power.get();
    // SAFETY: a power slot accepts its type's instance in any position.
    let call = |slot: TernaryFunction| unsafe { slot(base, exponent, modulus) };
    if let Some(result) = dispatch(base, exponent, select, |a, b| fn_addr_eq(a, b), call)? {
        return Ok(result);
    }
    if modulus.is_none() {
        return Err(unsupported(symbol, base, exponent));
    }
    let is_untried = ![base, exponent].iter().any(|operand| operand.class().is(modulus.class()));
    let last = modulus.class().number().and_then(select).filter(|_| is_untried);
    last.map(|slot| accepted(call(slot))).transpose()?.flatten().ok_or_else(|| {
        let [base, exponent, modulus] = [base, exponent, modulus].map(Object::type_name);
        raise!(TypeError, "unsupported operand type(s) for {symbol}: '{base}', '{exponent}', '{modulus}'")
    })
}

macro_rules! unary_operators {
    ($($name:ident $description:literal),*) => {$(
        pub fn $name(operand: &Object) -> PyResult<Owned> {
            unary(operand, |it| it.$name.get(), $description)
        }
    )*};
}

unary_operators!(negative "unary -", positive "unary +", invert "unary ~", absolute "abs()");

fn unary(operand: &Object, select: Select<UnaryFunction>, description: &str) -> PyResult<Owned> {
    let result = operand.call_number_slot(select);
    result.unwrap_or_else(|| Err(raise!(TypeError, "bad operand type for {description}: '{}'", operand.type_name())))
}

impl Object {
    /// Calls a unary number slot, if the type has it.
    #[inline]
    pub fn call_number_slot(&self, select: Select<UnaryFunction>) -> Option<PyResult<Owned>> {
        // SAFETY: the slot is the object's own type's.
        self.class().number().and_then(select).map(|slot| unsafe { slot(self) })
    }

    /// Whether it has `__index__`.
    #[inline]
    pub fn has_index(&self) -> bool {
        self.class().number().is_some_and(|it| it.index.get().is_some())
    }

    /// Whether it has `__index__`, `__int__` or `__float__`.
    pub fn is_real_number(&self) -> bool {
        self.class().number().is_some_and(|it| it.index.get().or(it.int.get()).or(it.float.get()).is_some())
    }

    /// The object as an integer, through `__index__`. The result may be an instance of a subclass.
    #[inline]
    pub fn to_index(&self) -> PyResult<Owned<Int>> {
        self.downcast::<Int>().map_or_else(|| self.index_from_slot(), |int| Ok(int.retain()))
    }

    /// The object as the `int` that it must be, where having `__index__` is not enough.
    #[inline]
    pub fn required_int(&self) -> PyResult<&Int> {
        self.downcast().ok_or_else(|| raise!(TypeError, "an integer is required"))
    }

    fn index_from_slot(&self) -> PyResult<Owned<Int>> {
        let Some(result) = self.call_number_slot(|it| it.index.get()) else {
            return Err(raise!(TypeError, "'{}' object cannot be interpreted as an integer", self.type_name()));
        };
        converted(result?, "__index__", "int")
    }

    /// The object's `__index__`, raising `error` if that does not fit.
    #[inline]
    pub fn to_isize_or(&self, error: &Type) -> PyResult<isize> {
        let fitted = self.to_index()?.to_i64().map(|value| value as isize);
        fitted.ok_or_else(|| {
            error.raise_message(format_args!("cannot fit '{}' into an index-sized integer", self.type_name()))
        })
    }

    /// The object's `__index__`, or the nearest value that fits: what slices and search bounds want.
    #[inline]
    pub fn to_isize_clamped(&self) -> PyResult<isize> {
        let number = self.to_index()?;
        Ok(number.to_i64().map_or(if number.is_negative() { isize::MIN } else { isize::MAX }, |value| value as isize))
    }

    /// The object as a float, through `__float__` or `__index__`.
    #[inline]
    pub fn to_f64(&self) -> PyResult<f64> {
        self.downcast::<Float>().map_or_else(|| self.f64_from_slots(), |float| Ok(float.value()))
    }

    /// Whether it has `__float__` or `__index__`.
    pub fn converts_to_float(&self) -> bool {
        self.class().number().is_some_and(|it| it.float.get().or(it.index.get()).is_some())
    }

    fn f64_from_slots(&self) -> PyResult<f64> {
        if !self.converts_to_float() {
            return Err(raise!(TypeError, "must be real number, not {}", self.type_name()));
        }
        self.call_float()
    }
}

/// Checks what a conversion method returned: a subclass is deprecated, and anything else is an error.
pub fn converted<T: super::Class>(result: Owned, method: &str, kind: &str) -> PyResult<Owned<T>> {
    let is_exact = result.is_exact::<T>();
    let result = result.downcast_into::<T>();
    let result =
        result.map_err(|other| raise!(TypeError, "{method} returned non-{kind} (type {})", other.type_name()))?;
    if !is_exact {
        let found = result.as_object().type_name();
        let message = format!(
            "{method} returned non-{kind} (type {found}).  The ability to return an instance of a strict subclass of \
             {kind} is deprecated, and may be removed in a future version of Python."
        );
        warn(exc::DeprecationWarning, &message, 1)?;
    }
    Ok(result)
}
