//! The functions that compiled code calls. Unless it says otherwise, none runs Python code or looks at a frame.
//!
//! One that cannot do its work gives null and raises nothing: compiled code then leaves, and the interpreter finds out why.

use std::ptr::NonNull;

use rvm_bytecode::CodeUnit;

use super::layout::{INLINE_VALUES, WORD};
use crate::interp::generator::{Generator, Resumable};
use crate::interp::internals::{Slot, UNCOUNTED};
use crate::interp::tier::{self, Departure};
use crate::interp::{CellObject, Frame, Function, Operand};
use crate::object::boundary::{checked, contain};
use crate::object::quiet::quietly;
use crate::object::shape::InlineValues;
use crate::object::{Sent, ThreadState, Unboxed, flags, generic_alloc, quiet};
use crate::prelude::*;
use crate::types::slice::{Bounds, Slice};
use crate::types::{Code, ListIterator, RangeIterator, TupleIterator};

/// The answer of a test that could not be made. The others are 0 and 1.
pub(super) const UNDECIDED: usize = 2;
/// The bit in what [`send`] gives that says that the receiver is done.
pub(super) const RETURNED: usize = 1;
/// What stands for an int that does not fit a word.
pub(super) const TOO_LARGE: i64 = i64::MIN;

#[inline(always)]
fn attempt<T: Layout>(work: impl FnOnce() -> PyResult<Owned<T>>) -> Option<Owned<T>> {
    contain(work).map_err(Raised::clear).ok()
}

#[inline(always)]
fn decide(work: impl FnOnce() -> Option<bool>) -> usize {
    contain(work).map_or(UNDECIDED, usize::from)
}

pub(super) extern "C" fn new_int(value: i64) -> Option<Owned<Int>> {
    attempt(|| Int::new(value))
}

pub(super) extern "C" fn new_float(value: f64) -> Option<Owned<Float>> {
    attempt(|| Float::new(value))
}

/// The object for a tag.
pub(super) extern "C" fn box_tag(tag: Slot) -> Option<Owned> {
    // SAFETY: a tag holds nothing.
    attempt(|| unsafe { tag.into_object() })
}

pub(super) extern "C" fn value_of_int(int: &Int) -> i64 {
    int.to_i64().unwrap_or(TOO_LARGE)
}

/// Takes the references over, unless it fails.
pub(super) unsafe extern "C" fn new_tuple(items: *const Owned, count: usize) -> Option<Owned<Tuple>> {
    // SAFETY: there are that many, and each is read once, after the memory has been got.
    attempt(|| Tuple::collect((0..count).map(|index| unsafe { items.add(index).read() })))
}

/// Likewise.
pub(super) unsafe extern "C" fn new_list(items: *const Owned, count: usize) -> Option<Owned<List>> {
    attempt(|| {
        let (list, mut storage) = (List::new()?, HeapVec::with_capacity(count)?);
        // SAFETY: as in `new_tuple`.
        storage.extend((0..count).map(|index| unsafe { items.add(index).read() }))?;
        list.replace_all(storage);
        Ok(list)
    })
}

/// Likewise. Where a coroutine is to know its origin, that takes the frames.
pub(super) unsafe extern "C" fn new_generator(
    function: &Function,
    code: &Code,
    variables: *const Slot,
    offset: usize,
) -> Option<Owned<Resumable>> {
    let is_tracked = thread().coroutine_origin_depth.get() != 0;
    // SAFETY: compiled code has written a word for each variable.
    (!is_tracked).then(|| attempt(|| unsafe { Resumable::of_variables(function, code, variables, offset) }))?
}

pub(super) extern "C" fn new_cell(value: Option<&Object>) -> Option<Owned<CellObject>> {
    attempt(|| CellObject::new(value.map(Object::retain)))
}

pub(super) extern "C" fn new_dict() -> Option<Owned<Dict>> {
    attempt(Dict::new)
}

pub(super) unsafe extern "C" fn new_instance(class: &Type) -> Option<Owned> {
    // SAFETY: the class is plainly constructed.
    attempt(|| unsafe { generic_alloc(class, 0) })
}

/// # Safety
/// The offset is that of an empty inline value or `__slots__` entry of the instance.
pub(super) unsafe fn set_new_field(instance: &Object, offset: i32, value: Owned) {
    // SAFETY: as the caller promises. A class has either kind, and not both.
    unsafe {
        match instance.class().has(flags::INLINE_VALUES) {
            true => drop(InlineValues::of(instance).replace(((offset - INLINE_VALUES) / WORD) as usize, value)),
            false => (*instance.at_offset::<Field>(offset as isize)).set(value),
        }
    }
}

/// `iter(range(start, stop, step))`.
pub(super) extern "C" fn new_range_iterator(start: i64, stop: i64, step: i64) -> Option<Owned<RangeIterator>> {
    stop.checked_add(step)?;
    let span = if step > 0 { stop.checked_sub(start)? } else { start.checked_sub(stop)? }.max(0);
    let size =
        if step == 1 { span } else { (span as u64).div_ceil(Some(step.unsigned_abs()).filter(|&it| it != 0)?) as i64 };
    attempt(|| RangeIterator::new(start, step, size))
}

pub(super) extern "C" fn iterate_list(list: &List) -> Option<Owned> {
    attempt(|| ListIterator::over(list))
}

pub(super) extern "C" fn iterate_tuple(tuple: &Tuple) -> Option<Owned> {
    attempt(|| TupleIterator::over(tuple))
}

/// Makes room for one more item, and tells whether it has.
pub(super) extern "C" fn grow_list(list: &List) -> usize {
    // SAFETY: nothing else is looking at the items.
    usize::from(decide(|| Some(unsafe { list.storage() }.reserve(1).map_err(Raised::clear).is_ok())) == 1)
}

/// The value, which stays the dict's; or 0 if there is none, or [`UNDECIDED`].
pub(super) extern "C" fn dict_value(dict: &Dict, key: &Object) -> usize {
    // SAFETY: compiled code counts the value before anything can change the dict.
    let found = contain(|| unsafe { dict.get_quietly(key) });
    found.map_or(UNDECIDED, |value| value.map_or(0, |value| value.as_ptr().expose_provenance()))
}

/// The last item, or null if there is none.
pub(super) extern "C" fn pop_last(list: &List) -> Option<Owned> {
    list.pop()
}

pub(super) extern "C" fn is_true(operand: Operand<'_>) -> usize {
    decide(|| match operand.object() {
        Ok(object) => object.exact::<Int>().map_or_else(|| object.is_true_quietly(), |int| Some(!int.is_zero())),
        Err(number) => Some(!matches!(number, Unboxed::Integer(0) | Unboxed::Real(0.0))),
    })
}

/// The number that an operand is exactly, if it fits a word.
#[inline(always)]
fn number_in(operand: Operand<'_>) -> Option<Unboxed> {
    let of_object = |it: &Object| match it.exact::<Float>() {
        Some(float) => Some(Unboxed::Real(float.value())),
        None => it.exact::<Int>()?.to_i64().map(Unboxed::Integer),
    };
    operand.object().map_or_else(Some, of_object)
}

/// An item of an array, or a null slot.
pub(super) unsafe extern "C" fn number_at(array: &Object, index: i64) -> Slot {
    // SAFETY: the slot is the object's own type's.
    let number = contain(|| unsafe { array.class().direct_slots()?.number_at.get()?(array, index) });
    number.and_then(|it| Slot::of_unboxed(it).map_err(Raised::clear).ok()).unwrap_or(Slot::NULL)
}

pub(super) unsafe extern "C" fn set_number_at(array: &Object, index: i64, value: Operand<'_>) -> usize {
    // SAFETY: the slot is the object's own type's.
    decide(|| unsafe {
        array.class().direct_slots()?.set_number_at.get()?(array, index, number_in(value)?).map(|()| true)
    })
}

#[inline(always)]
fn bound(operand: Operand<'_>) -> Option<Option<isize>> {
    match number_in(operand) {
        Some(Unboxed::Integer(index)) => Some(Some(index as isize)),
        _ => operand.object().is_ok_and(Object::is_none).then_some(None),
    }
}

/// A part of a built-in sequence, which is of the same class.
pub(super) extern "C" fn take_slice(
    container: &Object,
    start: Operand<'_>,
    stop: Operand<'_>,
    step: Operand<'_>,
) -> Option<Owned> {
    contain(|| {
        let (start, stop, step) = (bound(start)?, bound(stop)?, bound(step)?);
        let bounds = Bounds::of(start, stop, step)?;
        let is_plain = container.is_exact::<Tuple>() || container.is_exact::<Str>() || container.is_exact::<Bytes>();
        let slice = || Slice::new(start.into_py()?, stop.into_py()?, step.into_py()?);
        match (container.exact::<List>(), container.exact::<Str>().filter(|_| bounds.step == 1)) {
            (Some(list), _) => quietly(|| list.slice(bounds).into_py()),
            (_, Some(text)) => {
                quietly(|| text.substring(bounds.select(text.len()).range().unwrap_or_default()).into_py())
            }
            _ if is_plain => quietly(|| container.get_item(&*slice()?)),
            _ => None,
        }
    })
}

/// Assigns as many items as there are to a run of a list, if that frees none.
pub(super) extern "C" fn overwrite_slice(
    list: &Object,
    start: Operand<'_>,
    stop: Operand<'_>,
    items: &Object,
) -> usize {
    decide(|| {
        list.exact::<List>()?.overwrite_run(Bounds::of(bound(start)?, bound(stop)?, None)?, items).then_some(true)
    })
}

/// It runs Python code. It gives the item, or 0 at the end, or a null slot for an exception.
pub(super) extern "C" fn next_item(iterator: &Object) -> usize {
    let next = contain(|| match iterator.exact::<Generator>() {
        Some(generator) => generator.next_item(),
        None => match iterator.next_or_stop() {
            Err(_) if !thread().exception.is_set() => Ok(None),
            next => next.catch(exc::StopIteration),
        },
    });
    next.map_or(UNCOUNTED, |item| item.map_or(0, |item| item.into_raw().as_ptr().expose_provenance()))
}

/// It runs Python code. It gives what the receiver has yielded, or with [`RETURNED`] its result, or 0 for an exception.
pub(super) extern "C" fn send(receiver: &Object, value: &Object) -> usize {
    let sent = contain(|| match Resumable::delegate(receiver) {
        Some(generator) => generator.send_value(value),
        None => receiver.send(value),
    });
    match sent {
        Ok(Sent::Yielded(item)) => item.into_raw().as_ptr().expose_provenance(),
        Ok(Sent::Returned(result)) => result.into_raw().as_ptr().expose_provenance() | RETURNED,
        Err(_) => 0,
    }
}

/// It runs Python code, and gives null for an exception. The last arguments are for `names`.
pub(super) unsafe extern "C" fn call_object(
    callable: &Object,
    values: *const &Object,
    positional: usize,
    names: Option<&Tuple>,
) -> PyResult<Owned> {
    // SAFETY: compiled code has written the arguments of a vectorcall.
    contain(|| callable.call_with(unsafe { Args::from_raw(values, positional, names) }))
}

/// After a native function has given null or left an exception. It runs Python code, and sees to it that there is one.
pub(super) extern "C" fn fail_call(callable: &Object, result: PyResult<Owned>) {
    _ = contain(|| checked(callable, result));
}

pub(super) extern "C" fn contains(container: &Object, item: &Object) -> usize {
    decide(|| container.contains_quietly(item))
}

/// `left == right`, where identity is all that can make them so.
pub(super) extern "C" fn are_equal(left: &Object, right: &Object) -> usize {
    decide(|| left.class().has_identity_equality().then(|| left.equals_quietly(right))?)
}

pub(super) extern "C" fn are_equal_strings(left: &Str, right: &Str) -> usize {
    usize::from(left == right)
}

pub(super) extern "C" fn is_instance(object: &Object, classes: &Object) -> usize {
    decide(|| object.is_instance_quietly(classes))
}

pub(super) extern "C" fn power(base: f64, exponent: f64) -> f64 {
    base.powf(exponent)
}

pub(super) extern "C" fn sine(angle: f64) -> f64 {
    angle.sin()
}

pub(super) extern "C" fn cosine(angle: f64) -> f64 {
    angle.cos()
}

/// Tells whether the end of anything has been held back.
pub(super) unsafe extern "C" fn destroy_quietly(thread: &ThreadState, object: NonNull<Object>) -> usize {
    // SAFETY: compiled code has let go of the last reference.
    usize::from(unsafe { quiet::destroy_quietly(thread, object) })
}

/// It runs Python code.
pub(super) unsafe extern "C" fn finish_call(frame: &Frame) -> Slot {
    // SAFETY: compiled code has pushed the frame as that requires.
    contain(|| Some(unsafe { tier::finish_call(frame) })).unwrap_or(Slot::NULL)
}

/// It runs the host's code, and gives a null slot for an exception.
pub(super) unsafe extern "C" fn call_unboxed(callable: &Object, arguments: *const Operand<'_>, count: usize) -> Slot {
    // SAFETY: compiled code has seen that the class has the slot, and has written that many arguments.
    let result = contain(|| unsafe {
        let call = callable.class().direct_slots().unwrap_unchecked().call.get().unwrap_unchecked();
        Slot::of_unboxed(call(callable, std::slice::from_raw_parts(arguments, count))?)
    });
    result.unwrap_or(Slot::NULL)
}

/// After an instruction that has run alone, when it has failed or the compiled code has been discarded.
pub(super) unsafe extern "C" fn leave_after_step(thread: &ThreadState, next: *mut CodeUnit) {
    if !next.is_null() {
        thread.innermost_frame().inspect(|frame| frame.ip.set(next));
        thread.departure.set(Departure::Exited);
    }
}
