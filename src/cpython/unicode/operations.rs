//! The methods and operators of `str`.

use crate::cpython::prelude::*;
use crate::types::format::printf;
use crate::types::str::{Units, width_for};
use crate::types::text::Side;
use crate::types::text::operations::{self, Bounds};

#[inline]
fn operand(object: &Object) -> PyResult<&Str> {
    object.downcast().ok_or_else(|| raise!(TypeError, "must be str, not {}", object.type_name()))
}

/// The answer of a search: a position, -1 for none, or -2 for an error.
fn find(text: &Object, needle: PyResult<Units<'_>>, bounds: &Bounds, direction: i32) -> isize {
    let side = if direction > 0 { Side::Left } else { Side::Right };
    let found = needle.and_then(|needle| operations::find(side, operand(text)?.units(), needle, bounds));
    found.map_or(-2, |found| found.map_or(-1, usize::cast_signed))
}

#[export]
fn PyUnicode_Find(text: &Object, needle: &Object, start: isize, end: isize, direction: i32) -> isize {
    find(text, operand(needle).map(Str::units), &Bounds::between(start, end), direction)
}

#[export]
fn PyUnicode_FindChar(text: &Object, code: u32, start: isize, end: isize, direction: i32) -> isize {
    // A needle has the narrowest unit that holds it, as a string does.
    let needle = match width_for(code) {
        1 => Units::One(&[code as u8]),
        2 => Units::Two(&[code as u16]),
        _ => Units::Four(&[code]),
    };
    find(text, Ok(needle), &Bounds::between(start, end), direction)
}

#[export]
fn PyUnicode_Count(text: &Object, needle: &Object, start: isize, end: isize) -> PyResult<usize> {
    operations::count(operand(text)?.units(), operand(needle)?.units(), &Bounds::between(start, end))
}

#[export]
fn PyUnicode_Tailmatch(text: &Object, affix: &Object, start: isize, end: isize, direction: i32) -> PyResult<isize> {
    let side = if direction > 0 { Side::Right } else { Side::Left };
    operations::has_any_affix(operand(text)?, side, operand(affix)?, &Bounds::between(start, end)).map(isize::from)
}

#[export]
fn PyUnicode_Contains(text: &Object, needle: &Object) -> PyResult<bool> {
    operand(text)?.has_substring(needle)
}

#[export]
fn PyUnicode_Concat(left: &Object, right: &Object) -> PyResult<Owned<Str>> {
    operand(left)?.plus(right)
}

macro_rules! cuts {
    ($($side:ident: $split:ident $partition:ident),*) => {$(
        #[export]
        fn $split(text: &Object, separator: Option<&Object>, most: isize) -> PyResult<Owned<List>> {
            operations::split(operand(text)?, Side::$side, separator, most)
        }

        #[export]
        fn $partition(text: &Object, separator: &Object) -> PyResult<Owned> {
            operations::partition(operand(text)?, Side::$side, separator)
        }
    )*};
}

cuts!(Left: PyUnicode_Split PyUnicode_Partition, Right: PyUnicode_RSplit PyUnicode_RPartition);

#[export]
fn PyUnicode_Splitlines(text: &Object, keep_ends: bool) -> PyResult<Owned<List>> {
    operations::split_lines(operand(text)?, keep_ends)
}

#[export]
fn PyUnicode_Join(separator: Option<&Object>, items: &Object) -> PyResult<Owned<Str>> {
    let separator = separator.unwrap_or(name!(" "));
    let refuse = || raise!(TypeError, "separator: expected str instance, {} found", separator.type_name());
    separator.downcast::<Str>().ok_or_else(refuse)?.join_iterable(items)
}

#[export]
fn PyUnicode_Replace(text: &Object, old: &Object, new: &Object, most: isize) -> PyResult<Owned<Str>> {
    operand(text)?.replace(operand(old)?, operand(new)?, most)
}

#[export]
fn PyUnicode_Translate(text: &Object, table: Option<&Object>, errors: Option<&str>) -> PyResult<Owned<Str>> {
    operand(text)?.translate_handling(table.ok_or_else(bad_argument)?, errors.unwrap_or("strict"))
}

#[export]
fn PyUnicode_Format(template: &Object, values: &Object) -> PyResult<Owned<Str>> {
    printf::format_str(operand(template)?, values)
}

#[export]
fn PyUnicode_IsIdentifier(text: &Str) -> bool {
    text.is_identifier()
}

#[export]
fn PyUnicode_Compare(left: &Object, right: &Object) -> PyResult<i32> {
    let refuse = || raise!(TypeError, "Can't compare {} and {}", left.type_name(), right.type_name());
    let (left, right) = left.downcast::<Str>().zip(right.downcast()).ok_or_else(refuse)?;
    Ok(left.compare_with(right) as i32)
}

#[export]
fn PyUnicode_RichCompare(left: &Object, right: &Object, op: i32) -> PyResult<Owned> {
    let op = *CompareOp::ALL.get(op as usize).ok_or_else(bad_argument)?;
    left.downcast::<Str>().map_or_else(|| or_not_implemented(None::<bool>), |left| left.rich_compare(right, op))
}

#[export]
fn PyUnicode_Equal(left: &Object, right: &Object) -> PyResult<bool> {
    let refuse = |which, object: &Object| raise!(TypeError, "{which} argument must be str, not {}", object.type_name());
    let left = left.downcast::<Str>().ok_or_else(|| refuse("first", left))?;
    Ok(left == right.downcast::<Str>().ok_or_else(|| refuse("second", right))?)
}

/// This export and the next two never raise. What is not a string is equal to nothing.
#[export]
fn PyUnicode_CompareWithASCIIString(text: &Object, other: &CStr) -> i32 {
    let Some(text) = text.downcast::<Str>() else { return -1 };
    (match text.units() {
        Units::One(bytes) => bytes.cmp(other.to_bytes()),
        _ => text.chars().cmp(other.to_bytes().iter().map(|&byte| byte.into())),
    }) as i32
}

fn equals_utf8(text: &Str, utf8: &[u8]) -> bool {
    if text.is_ascii() { text.raw_bytes() == utf8 } else { str::from_utf8(utf8).is_ok_and(|other| *text == *other) }
}

#[export]
fn PyUnicode_EqualToUTF8(text: &Object, utf8: &CStr) -> bool {
    text.downcast().is_some_and(|text| equals_utf8(text, utf8.to_bytes()))
}

#[export]
unsafe fn PyUnicode_EqualToUTF8AndSize(text: &Object, utf8: *const u8, size: isize) -> bool {
    let Some(text) = text.downcast::<Str>() else { return false };
    let is_plausible = (text.len()..=text.len() * char::MAX.len_utf8()).contains(&(size as usize));
    // SAFETY: the text is that long.
    is_plausible && unsafe { items(utf8, size) }.is_ok_and(|utf8| equals_utf8(text, utf8))
}
