//! The functions that compiled code calls with its frames written out. They may run Python code and raise.

use std::cell::Cell;

use rvm_bytecode::{BinaryOperator, CodeUnit};

use crate::interp::generator::{Generator, Resumable, SendStep, WrappedValue};
use crate::interp::internals::{Slot, UNCOUNTED, call_slots, next_awaitable, operate};
use crate::interp::tier::{self, Departure};
use crate::interp::{Frame, Operand};
use crate::object::attribute::Callee;
use crate::object::boundary::{checked, contain};
use crate::object::{Sent, ThreadState};
use crate::prelude::*;

/// What a helper that has a number or nothing for its result gives for an exception.
pub(in crate::jit) const FAILED: i64 = -1;
/// The bit in what [`send`] gives that says that the receiver is done.
pub(in crate::jit) const RETURNED: usize = 1;
/// The bit in what [`load_method`] gives that says that the function wants the owner for its first argument.
pub(in crate::jit) const UNBOUND: usize = 1;

#[inline(always)]
fn answer<T: Into<usize>>(work: impl FnOnce() -> PyResult<T>) -> i64 {
    contain(work).map_or(FAILED, |it| it.into() as i64)
}

#[inline(always)]
fn address_of(object: Owned) -> usize {
    object.into_raw().as_ptr().expose_provenance()
}

pub(in crate::jit) extern "C" fn load_attribute(owner: &Object, name: &Str) -> PyResult<Owned> {
    contain(|| owner.get_attr(name))
}

/// It gives 0 for an exception.
pub(in crate::jit) extern "C" fn load_method(owner: &Object, name: &Str) -> usize {
    match contain(|| owner.get_method(name)) {
        Ok(Callee::Unbound(function)) => address_of(function) | UNBOUND,
        Ok(Callee::Bound(callable)) => address_of(callable),
        Err(_) => 0,
    }
}

pub(in crate::jit) extern "C" fn store_attribute(value: &Object, owner: &Object, name: &Str) -> i64 {
    answer(|| owner.set_attr(name, value).map(|()| false))
}

pub(in crate::jit) extern "C" fn load_item(container: &Object, key: &Object) -> PyResult<Owned> {
    contain(|| container.get_item(key))
}

pub(in crate::jit) extern "C" fn store_item(value: &Object, container: &Object, key: &Object) -> i64 {
    let store = || container.exact::<Dict>().map_or_else(|| container.set_item(key, value), |it| it.set(key, value));
    answer(|| store().map(|()| false))
}

pub(in crate::jit) extern "C" fn apply_operator(left: &Object, right: &Object, arg: u32) -> PyResult<Owned> {
    contain(|| operate(BinaryOperator::from_arg(arg).unwrap_or(BinaryOperator::Subscript), left, right))
}

pub(in crate::jit) extern "C" fn compare(left: &Object, right: &Object, arg: usize) -> PyResult<Owned> {
    contain(|| left.compare(right, CompareOp::of_argument(arg)))
}

pub(in crate::jit) extern "C" fn satisfies(left: &Object, right: &Object, arg: usize) -> i64 {
    answer(|| left.satisfies(right, CompareOp::of_argument(arg)))
}

pub(in crate::jit) extern "C" fn is_in(item: &Object, container: &Object) -> i64 {
    answer(|| container.contains(item))
}

pub(in crate::jit) extern "C" fn truth(object: &Object) -> i64 {
    answer(|| object.is_true())
}

pub(in crate::jit) extern "C" fn length(object: &Object) -> i64 {
    answer(|| object.length())
}

pub(in crate::jit) extern "C" fn iterate(iterable: &Object) -> PyResult<Owned> {
    contain(|| iterable.get_iter())
}

pub(in crate::jit) extern "C" fn format(value: &Object) -> PyResult<Owned<Str>> {
    contain(|| value.exact::<Str>().map_or_else(|| value.format(Str::empty()), |text| Ok(text.retain())))
}

/// It takes the operands over, and gives a null slot for an exception.
pub(in crate::jit) unsafe extern "C" fn call_anything(
    operands: *const Cell<Slot>,
    count: usize,
    names: Option<&Tuple>,
) -> Slot {
    // SAFETY: compiled code has written that many slots, as a call has them on the stack.
    contain(|| unsafe { call_slots(std::slice::from_raw_parts(operands, count), names) }).unwrap_or(Slot::NULL)
}

/// It gives the item, or 0 at the end, or a null slot for an exception.
pub(in crate::jit) extern "C" fn next_item(iterator: &Object) -> usize {
    contain(|| iterator.next_item()).map_or(UNCOUNTED, |item| item.map_or(0, address_of))
}

/// Likewise.
pub(in crate::jit) extern "C" fn next_of_generator(generator: &Generator) -> usize {
    contain(|| generator.next_item()).map_or(UNCOUNTED, |item| item.map_or(0, address_of))
}

pub(in crate::jit) extern "C" fn get_anext(iterator: &Object) -> PyResult<Owned> {
    contain(|| next_awaitable(iterator))
}

pub(in crate::jit) extern "C" fn wrap_yielded(value: &Object) -> PyResult<Owned<WrappedValue>> {
    contain(|| WrappedValue::new(value))
}

/// It gives what the receiver has yielded, or with [`RETURNED`] its result, or 0 for an exception.
pub(in crate::jit) extern "C" fn send(receiver: &Object, value: &Object) -> usize {
    let sent = contain(|| match Resumable::delegate(receiver) {
        Some(generator) => generator.send_value(value),
        None if let Some(step) = receiver.exact::<SendStep>() => step.send_value(value),
        None => receiver.send(value),
    });
    match sent {
        Ok(Sent::Yielded(item)) => address_of(item),
        Ok(Sent::Returned(result)) => address_of(result) | RETURNED,
        Err(_) => 0,
    }
}

/// It gives null for an exception. The last arguments are for `names`.
pub(in crate::jit) unsafe extern "C" fn call_object(
    callable: &Object,
    values: *const &Object,
    positional: usize,
    names: Option<&Tuple>,
) -> PyResult<Owned> {
    // SAFETY: compiled code has written the arguments of a vectorcall.
    contain(|| callable.call_with(unsafe { Args::from_raw(values, positional, names) }))
}

/// After a native function has given null or left an exception. It sees to it that there is one.
pub(in crate::jit) extern "C" fn fail_call(callable: &Object, result: PyResult<Owned>) {
    _ = contain(|| checked(callable, result));
}

pub(in crate::jit) unsafe extern "C" fn finish_call(frame: &Frame) -> Slot {
    // SAFETY: compiled code has pushed the frame as that requires.
    contain(|| Some(unsafe { tier::finish_call(frame) })).unwrap_or(Slot::NULL)
}

/// It runs the host's code, and gives a null slot for an exception.
pub(in crate::jit) unsafe extern "C" fn call_unboxed(
    callable: &Object,
    arguments: *const Operand<'_>,
    count: usize,
) -> Slot {
    // SAFETY: compiled code has seen that the class has the slot, and has written that many arguments.
    let result = contain(|| unsafe {
        let call = callable.class().direct_slots().unwrap_unchecked().call.get().unwrap_unchecked();
        Slot::of_unboxed(call(callable, std::slice::from_raw_parts(arguments, count))?)
    });
    result.unwrap_or(Slot::NULL)
}

/// After an instruction that has run alone, when it has failed or the compiled code has been discarded.
pub(in crate::jit) unsafe extern "C" fn leave_after_step(thread: &ThreadState, next: *mut CodeUnit) {
    if !next.is_null() {
        thread.innermost_frame().inspect(|frame| frame.ip.set(next));
        thread.departure.set(Departure::Exited);
    }
}
