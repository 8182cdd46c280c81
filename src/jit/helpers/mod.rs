//! The functions that compiled code calls. None in this file runs Python code or looks at a frame.
//!
//! One that cannot do its work gives null and raises nothing: compiled code then leaves, and the interpreter finds out why.

mod loud;

use std::ptr::NonNull;

pub(super) use loud::*;

use super::layout::{INLINE_VALUES, WORD};
use crate::interp::generator::Resumable;
use crate::interp::internals::{self, Slot, list_of_slots, take_plain_slice};
use crate::interp::{CellObject, Function, Method, Operand};
use crate::object::boundary::contain;
use crate::object::quiet::quietly;
use crate::object::shape::InlineValues;
use crate::object::{Pending, ThreadState, Unboxed, flags, generic_alloc, held_back};
use crate::prelude::*;
use crate::types::dict::{Cursor, ItemIterator, KeyIterator, ValueIterator};
use crate::types::slice::{Bounds, Slice};
use crate::types::tuple::ReusedTuple;
use crate::types::{Code, Range};

/// The answer of a test that could not be made. The others are 0 and 1.
pub(super) const UNDECIDED: usize = 2;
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

pub(super) extern "C" fn new_block(size: usize) -> Option<NonNull<u8>> {
    contain(|| thread().heap().try_allocate(size))
}

pub(super) extern "C" fn ask_for_collection() {
    thread().request(Pending::COLLECT);
}

pub(super) extern "C" fn new_int(value: i64) -> Option<Owned<Int>> {
    attempt(|| Int::new(value))
}

pub(super) extern "C" fn new_float(value: f64) -> Option<Owned<Float>> {
    attempt(|| Float::new(value))
}

/// The object for a tag.
pub(super) unsafe extern "C" fn box_tag(tag: Slot) -> Option<Owned> {
    // SAFETY: compiled code has seen that it is a tag, which holds nothing.
    attempt(|| unsafe { tag.into_object() })
}

pub(super) extern "C" fn value_of_int(int: &Int) -> i64 {
    int.to_i64().unwrap_or(TOO_LARGE)
}

/// Takes the references over, unless it fails.
pub(super) unsafe extern "C" fn new_list(items: *const Slot, count: usize) -> Option<Owned<List>> {
    // SAFETY: compiled code has written that many.
    attempt(|| unsafe { list_of_slots(items, count) })
}

/// Likewise. Where a coroutine is to know its origin, that takes the frames.
pub(super) unsafe extern "C" fn new_generator(
    function: &Function,
    code: &Code,
    variables: *const Slot,
    offset: usize,
) -> Option<Owned<Resumable>> {
    let is_tracked = thread().coroutine_origin_depth.get() != 0;
    let count = code.variable_count as usize;
    // SAFETY: compiled code has written a word for each variable.
    (!is_tracked).then(|| attempt(|| unsafe { Resumable::of_variables(function, code, variables, count, offset) }))?
}

pub(super) extern "C" fn new_cell(value: Option<&Object>) -> Option<Owned<CellObject>> {
    attempt(|| CellObject::new(value.map(Object::retain)))
}

pub(super) extern "C" fn new_method(function: &Object, receiver: &Object) -> Option<Owned<Method>> {
    attempt(|| Method::new(function, receiver))
}

pub(super) extern "C" fn new_function(code: &Code, globals: &Dict) -> Option<Owned<Function>> {
    Function::is_made_quietly(code, globals).then(|| attempt(|| Function::new(code, globals)))?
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

/// How many numbers a range has, or -1 if that or its end is out of the ordinary.
pub(super) extern "C" fn range_size(start: i64, stop: i64, step: i64) -> i64 {
    let size = || {
        stop.checked_add(step)?;
        let span = if step > 0 { stop.checked_sub(start)? } else { start.checked_sub(stop)? }.max(0);
        (step != 0).then(|| (span as u64).div_ceil(step.unsigned_abs()) as i64)
    };
    size().unwrap_or(-1)
}

pub(super) extern "C" fn iterate_keys(dict: &Dict) -> Option<Owned> {
    attempt(|| KeyIterator::new(Cursor::forwards(dict)))
}

pub(super) extern "C" fn iterate_values(dict: &Dict) -> Option<Owned> {
    attempt(|| ValueIterator::new(Cursor::forwards(dict)))
}

pub(super) extern "C" fn iterate_items(dict: &Dict) -> Option<Owned> {
    attempt(|| ItemIterator::new(Cursor::forwards(dict)))
}

/// The address of the entry, or null if the iterator itself must say what there is instead.
pub(super) extern "C" fn next_entry(cursor: &Cursor) -> Option<NonNull<u8>> {
    contain(|| cursor.next_entry())
}

pub(super) extern "C" fn drop_spare_tuple(spare: &ReusedTuple) -> usize {
    decide(|| Some(spare.drop_quietly()))
}

/// Makes room for one more item, and tells whether it has.
pub(super) extern "C" fn grow_list(list: &List) -> usize {
    // SAFETY: nothing else is looking at the items.
    usize::from(decide(|| Some(unsafe { list.storage() }.reserve(1).map_err(Raised::clear).is_ok())) == 1)
}

/// The value, which stays the dict's; or 0 if there is none, or [`UNDECIDED`].
pub(super) extern "C" fn dict_value(dict: &Dict, key: &Object) -> usize {
    #[inline(always)]
    fn encode(found: Option<Option<&Object>>) -> usize {
        found.map_or(UNDECIDED, |value| value.map_or(0, |value| value.as_ptr().expose_provenance()))
    }
    #[inline(never)]
    extern "C" fn search(dict: &Dict, key: &Object) -> usize {
        // SAFETY: compiled code counts the value before anything can change the dict.
        encode(contain(|| unsafe { dict.get_quietly(key) }))
    }
    // SAFETY: likewise.
    unsafe { dict.get_at_once(key) }.map_or_else(|| search(dict, key), |value| encode(Some(value)))
}

/// The last item, or null if there is none.
pub(super) extern "C" fn pop_last(list: &List) -> Option<Owned> {
    list.pop()
}

pub(super) extern "C" fn is_true(operand: Operand<'_>) -> usize {
    decide(|| match operand.object() {
        Ok(object) => object.is_true_quietly(),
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
        (is_plain || container.is_exact::<List>() || container.is_exact::<Range>()).then(|| {
            quietly(|| take_plain_slice(container, bounds).unwrap_or_else(|| container.get_item(&*slice()?)))
        })?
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

pub(super) extern "C" fn contains(container: &Object, item: &Object) -> usize {
    decide(|| container.contains_quietly(item))
}

/// `left == right`, for an atom on the left, which equals itself.
pub(super) extern "C" fn are_equal(left: &Object, right: &Object) -> usize {
    decide(|| left.class().has_atoms().then(|| left.equals_quietly(right))?)
}

pub(super) extern "C" fn are_equal_strings(left: &Str, right: &Str) -> usize {
    usize::from(left == right)
}

pub(super) extern "C" fn is_instance(object: &Object, classes: &Object) -> usize {
    decide(|| object.is_instance_quietly(classes))
}

pub(super) unsafe extern "C" fn is_instance_of_any(object: &Object, classes: *const &Object, count: usize) -> usize {
    // SAFETY: compiled code has written that many.
    decide(|| object.is_instance_of_any_quietly(unsafe { std::slice::from_raw_parts(classes, count) }))
}

pub(super) extern "C" fn is_caught(exception: &Object, pattern: &Object) -> usize {
    decide(|| internals::is_caught(exception, pattern))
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
    usize::from(unsafe { held_back::destroy_quietly(thread, object) })
}
