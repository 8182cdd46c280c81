//! The slots of classes that are written in Python: each looks its special method up and calls it.
//!
//! Those that are recognized by their address are exported, which gives each exactly one.

use std::ptr::fn_addr_eq;

use super::Address;
use crate::object::attribute::{Callee, attribute_name, generic_getattr};
use crate::object::boundary::{contain, hash, length, status, truth};
use crate::object::slots::{BinaryFunction, TernaryFunction};
use crate::prelude::*;
use crate::runtime::report_unraisable;
use crate::types::descriptor::SlotWrapper;
use crate::types::not_implemented;

/// Calls a special method that the object's type is expected to have.
pub(super) fn call_required(this: &Object, name: &Str, args: Args<'_>) -> PyResult<Owned> {
    this.find_special_callee(name)?.ok_or_else(|| exc::AttributeError.raise(&[name]))?.call(this, args)
}

/// Calls an operator's method, which declines if it is missing.
fn call_operator(this: &Object, name: &Str, operands: &[&Object]) -> PyResult<Owned> {
    let callee = this.find_special_callee(name).catch(exc::AttributeError)?.flatten();
    or_not_implemented(callee.map(|callee| callee.call(this, Args::new(operands))))
}

/// Calls a special method, unless the class has turned it off by setting it to `None`.
fn call_enabled(this: &Object, name: &Str, arguments: &[&Object]) -> PyResult<Option<Owned>> {
    let callee = this.find_special_callee(name)?.filter(|it| !matches!(it, Callee::Bound(value) if value.is_none()));
    callee.map(|callee| callee.call(this, Args::new(arguments))).transpose()
}

/// The dispatcher of a method that takes no argument, and whose result needs no checking.
macro_rules! unary {
    ($name:literal) => {{
        extern "C" fn dispatcher(this: &Object) -> PyResult<Owned> {
            crate::object::boundary::contain(|| call_required(this, name!($name), Args::default()))
        }
        dispatcher as Address
    }};
}

/// The same with one argument.
macro_rules! binary {
    ($name:literal) => {{
        extern "C" fn dispatcher(this: &Object, other: &Object) -> PyResult<Owned> {
            crate::object::boundary::contain(|| call_required(this, name!($name), Args::new(&[other])))
        }
        dispatcher as Address
    }};
}

pub(super) use {binary, unary};

/// An operator for which either operand, or both, may have a method in Python. `in_python` says which do.
fn operate(operands: &[&Object], names: [&Str; 2], in_python: [bool; 2]) -> PyResult<Owned> {
    let ([name, reflected], left, right) = (names, operands[0], operands[1]);
    let call_reflected = || match *operands {
        [_, _, modulus] => call_operator(right, reflected, &[left, modulus]),
        _ => call_operator(right, reflected, &[left]),
    };
    let mut asks_right = in_python[1] && !left.class().is(right.class());
    if in_python[0] {
        if asks_right
            && right.has_type(left.class())
            && overrides(&right.class().retain(), &left.class().retain(), reflected)?
        {
            let result = call_reflected()?;
            if !result.is_not_implemented() {
                return Ok(result);
            }
            asks_right = false;
        }
        let result = call_operator(left, name, &operands[1..])?;
        if !result.is_not_implemented() {
            return Ok(result);
        }
    }
    if asks_right { call_reflected() } else { Ok(not_implemented().retain()) }
}

fn overrides(subclass: &Type, class: &Type, name: &Str) -> PyResult<bool> {
    let Some(own) = subclass.find_attr(name)? else { return Ok(false) };
    class.find_attr(name)?.map_or(Ok(true), |inherited| inherited.compare_bool(&own, CompareOp::NotEqual))
}

macro_rules! operators {
    ($($dispatcher:ident $slot:ident $name:literal $reflected:literal;)*) => {$(
        #[unsafe(export_name = concat!("_rvm_", stringify!($dispatcher)))]
        pub(super) extern "C" fn $dispatcher(left: &Object, right: &Object) -> PyResult<Owned> {
            let is_in_python = |operand: &Object| {
                let slot = operand.class().number().and_then(|it| it.$slot.get());
                slot.is_some_and(|slot| fn_addr_eq(slot, $dispatcher as BinaryFunction))
            };
            let names = [name!($name), name!($reflected)];
            contain(|| operate(&[left, right], names, [is_in_python(left), is_in_python(right)]))
        }
    )*};
}

operators! {
    dispatch_add add "__add__" "__radd__";
    dispatch_subtract subtract "__sub__" "__rsub__";
    dispatch_multiply multiply "__mul__" "__rmul__";
    dispatch_matrix_multiply matrix_multiply "__matmul__" "__rmatmul__";
    dispatch_remainder remainder "__mod__" "__rmod__";
    dispatch_divmod divmod "__divmod__" "__rdivmod__";
    dispatch_lshift lshift "__lshift__" "__rlshift__";
    dispatch_rshift rshift "__rshift__" "__rrshift__";
    dispatch_and and "__and__" "__rand__";
    dispatch_xor xor "__xor__" "__rxor__";
    dispatch_or or "__or__" "__ror__";
    dispatch_floor_divide floor_divide "__floordiv__" "__rfloordiv__";
    dispatch_true_divide true_divide "__truediv__" "__rtruediv__";
}

#[unsafe(export_name = "_rvm_dispatch_power")]
pub(super) extern "C" fn dispatch_power(base: &Object, exponent: &Object, modulus: &Object) -> PyResult<Owned> {
    let is_in_python = |operand: &Object| {
        let slot = operand.class().number().and_then(|it| it.power.get());
        slot.is_some_and(|slot| fn_addr_eq(slot, dispatch_power as TernaryFunction))
    };
    let operands = &[base, exponent, modulus][..if modulus.is_none() { 2 } else { 3 }];
    contain(|| operate(operands, [name!("__pow__"), name!("__rpow__")], [base, exponent].map(is_in_python)))
}

pub(super) extern "C" fn dispatch_inplace_power(base: &Object, exponent: &Object, _: &Object) -> PyResult<Owned> {
    contain(|| call_required(base, name!("__ipow__"), Args::new(&[exponent])))
}

pub(super) extern "C" fn dispatch_compare(this: &Object, other: &Object, op: CompareOp) -> PyResult<Owned> {
    let name = match op {
        CompareOp::Less => name!("__lt__"),
        CompareOp::LessOrEqual => name!("__le__"),
        CompareOp::Equal => name!("__eq__"),
        CompareOp::NotEqual => name!("__ne__"),
        CompareOp::Greater => name!("__gt__"),
        CompareOp::GreaterOrEqual => name!("__ge__"),
    };
    contain(|| call_operator(this, name, &[other]))
}

pub(super) extern "C" fn dispatch_hash(this: &Object) -> isize {
    let compute = || {
        let result = call_enabled(this, name!("__hash__"), &[])?;
        let result = result.ok_or_else(|| raise!(TypeError, "unhashable type: '{}'", this.type_name()))?;
        let number = result.downcast::<Int>();
        let number = number.ok_or_else(|| raise!(TypeError, "__hash__ method should return an integer"))?;
        number.to_i64().map_or_else(|| number.copy_as(Int::type_object())?.as_object().hash(), |it| Ok(it as isize))
    };
    contain(|| hash(compute()))
}

pub(super) extern "C" fn dispatch_truth(this: &Object) -> i32 {
    let compute = || match call_enabled(this, name!("__bool__"), &[])? {
        Some(result) if result.is_exact::<Bool>() => result.is_true(),
        Some(result) => Err(raise!(TypeError, "__bool__ should return bool, returned {}", result.type_name())),
        None => Err(raise!(TypeError, "'{}' cannot be interpreted as a boolean", this.type_name())),
    };
    contain(|| truth(compute()))
}

pub(super) extern "C" fn dispatch_length(this: &Object) -> isize {
    let compute = || {
        let result = call_required(this, name!("__len__"), Args::default())?.to_index()?;
        if result.is_negative() {
            return Err(raise!(ValueError, "__len__() should return >= 0"));
        }
        Ok(result.to_isize_or(exc::OverflowError)? as usize)
    };
    contain(|| length(compute()))
}

pub(super) extern "C" fn dispatch_iter(this: &Object) -> PyResult<Owned> {
    contain(|| {
        let iterator = call_enabled(this, name!("__iter__"), &[])?;
        iterator.ok_or_else(|| raise!(TypeError, "'{}' object is not iterable", this.type_name()))
    })
}

pub(super) extern "C" fn dispatch_contains(this: &Object, value: &Object) -> i32 {
    let compute = || {
        let answer = call_enabled(this, name!("__contains__"), &[value])?;
        answer.ok_or_else(|| raise!(TypeError, "'{}' object is not a container", this.type_name()))?.is_true()
    };
    contain(|| truth(compute()))
}

pub(super) extern "C" fn dispatch_item(this: &Object, index: isize) -> PyResult<Owned> {
    contain(|| call_required(this, name!("__getitem__"), Args::new(&[&*index.into_py()?])))
}

/// Calls the first method with a key and a value, or the second with only the key.
fn assign(this: &Object, [set, delete]: [&Str; 2], key: &Object, value: Option<&Object>) -> i32 {
    let result = match value {
        Some(value) => call_required(this, set, Args::new(&[key, value])),
        None => call_required(this, delete, Args::new(&[key])),
    };
    status(result.map(drop))
}

pub(super) extern "C" fn dispatch_set_subscript(this: &Object, key: &Object, value: Option<&Object>) -> i32 {
    contain(|| assign(this, [name!("__setitem__"), name!("__delitem__")], key, value))
}

pub(super) extern "C" fn dispatch_set_item(this: &Object, index: isize, value: Option<&Object>) -> i32 {
    contain(|| index.into_py().map_or(-1, |index| dispatch_set_subscript(this, &index, value)))
}

pub(super) extern "C" fn dispatch_setattr(this: &Object, name: &Str, value: Option<&Object>) -> i32 {
    contain(|| assign(this, [name!("__setattr__"), name!("__delattr__")], name, value))
}

pub(super) extern "C" fn dispatch_set(this: &Object, instance: &Object, value: Option<&Object>) -> i32 {
    contain(|| assign(this, [name!("__set__"), name!("__delete__")], instance, value))
}

pub(super) extern "C" fn dispatch_get(
    this: &Object,
    instance: Option<&Object>,
    owner: Option<&Object>,
) -> PyResult<Owned> {
    contain(|| match this.class().lookup(name!("__get__")) {
        Some(get) => get.call(&[this, instance.unwrap_or(none()), owner.unwrap_or(none())]),
        None => Ok(this.retain()),
    })
}

pub(super) extern "C" fn dispatch_getattr(this: &Object, name: &Str) -> PyResult<Owned> {
    contain(|| {
        let Some(fallback) = this.class().lookup(name!("__getattr__")) else {
            return call_required(this, name!("__getattribute__"), Args::new(&[name]));
        };
        let is_generic = |method: Owned| {
            method.exact::<SlotWrapper>().is_some_and(|wrapper| wrapper.function() == generic_getattr as Address)
        };
        let found = match this.class().lookup(name!("__getattribute__")).is_none_or(is_generic) {
            true => this.generic_attribute(attribute_name(name)?),
            false => call_required(this, name!("__getattribute__"), Args::new(&[name])).map(Some),
        };
        match found.catch(exc::AttributeError)?.flatten() {
            Some(value) => Ok(value),
            None => fallback.into_callee(this)?.call(this, Args::new(&[name])),
        }
    })
}

pub(super) extern "C" fn dispatch_finalize(this: &Object) {
    contain(|| {
        let Some(method) = this.class().lookup(name!("__del__")) else { return };
        if let Err(raised) = method.clone().into_callee(this).and_then(|it| it.call(this, Args::default())) {
            let exception = raised.take();
            let method = method.repr().unwrap_or_else(|_| name!("<unprintable>").retain());
            report_unraisable(
                exception.restore(),
                format_args!("Exception ignored while calling deallocator {method}"),
                None,
            );
        }
    })
}

/// The vectorcall form of [`dispatch_call`].
pub fn call_python_call(this: &Object, args: Args<'_>) -> PyResult<Owned> {
    call_required(this, name!("__call__"), args)
}

/// The vectorcall form of [`dispatch_init`].
pub fn call_python_init(this: &Object, args: Args<'_>) -> PyResult<()> {
    expect_none(&*call_required(this, name!("__init__"), args)?)
}

/// Checks what an `__init__` has returned.
#[inline]
pub fn expect_none(result: &Object) -> PyResult<()> {
    result
        .unless_none()
        .map_or(Ok(()), |it| Err(raise!(TypeError, "__init__() should return None, not '{}'", it.type_name())))
}

/// The vectorcall form of [`dispatch_new`].
pub fn call_python_new(class: &Type, args: Args<'_>) -> PyResult<Owned> {
    let new = class.get_attr(name!("__new__"))?;
    new.call_with_first(class, args)
}

#[unsafe(export_name = "_rvm_dispatch_call")]
pub extern "C" fn dispatch_call(this: &Object, positional: &Tuple, keywords: Option<&Dict>) -> PyResult<Owned> {
    contain(|| Args::from_tuple_and_dict(positional, keywords, &mut |args| call_python_call(this, args)))
}

#[unsafe(export_name = "_rvm_dispatch_init")]
pub extern "C" fn dispatch_init(this: &Object, positional: &Tuple, keywords: Option<&Dict>) -> i32 {
    contain(|| status(Args::from_tuple_and_dict(positional, keywords, &mut |args| call_python_init(this, args))))
}

#[unsafe(export_name = "_rvm_dispatch_new")]
pub extern "C" fn dispatch_new(class: &Type, positional: Option<&Tuple>, keywords: Option<&Dict>) -> PyResult<Owned> {
    let positional = positional.unwrap_or(Tuple::empty());
    contain(|| Args::from_tuple_and_dict(positional, keywords, &mut |args| call_python_new(class, args)))
}
