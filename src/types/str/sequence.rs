//! `str` as a sequence: comparing, indexing, joining and iterating.

use std::cmp::Ordering;

use super::{Unit, Units};
use crate::object::within;
use crate::prelude::*;
use crate::types::Slice;
use crate::types::indexed::indexed_iterator;
use crate::types::slice::Selection;
use crate::types::text::Side;
use crate::types::text::operations::{self, Bounds};

#[methods(SEQUENCE)]
impl Str {
    /// The order of two strings, code point by code point.
    pub fn compare_with(&self, other: &Self) -> Ordering {
        match (self.units(), other.units()) {
            (Units::One(left), Units::One(right)) => left.cmp(right),
            _ => self.chars().cmp(other.chars()),
        }
    }

    #[slot(compare)]
    pub fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(other.downcast().map(|other: &Self| match op {
            CompareOp::Equal => self == other,
            CompareOp::NotEqual => self != other,
            _ => op.holds(self.compare_with(other)),
        }))
    }

    #[slot(hash)]
    fn hash_slot(&self) -> isize {
        self.hash_value()
    }

    #[slot(length)]
    #[slot(mapping_length)]
    fn length_slot(&self) -> usize {
        self.len()
    }

    #[slot(concat)]
    pub fn plus(&self, other: &Object) -> PyResult<Owned<Str>> {
        let refuse = || raise!(TypeError, "can only concatenate str (not \"{}\") to str", other.type_name());
        self.concat(other.downcast().ok_or_else(refuse)?)
    }

    #[slot]
    fn repeat(&self, count: isize) -> PyResult<Owned<Str>> {
        self.repeated(count.max(0) as usize)
    }

    #[slot(contains)]
    pub fn has_substring(&self, needle: &Object) -> PyResult<bool> {
        let Some(needle) = needle.downcast::<Str>() else {
            return Err(raise!(TypeError, "'in <string>' requires string as left operand, not {}", needle.type_name()));
        };
        Ok(operations::find(Side::Left, self.units(), needle.units(), &Bounds::ALL)?.is_some())
    }

    #[inline]
    fn character(&self, position: usize) -> Option<PyResult<Owned<Str>>> {
        self.char_at(position).map(Self::from_char)
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<Owned<Str>> {
        self.character(index as usize).unwrap_or_else(|| Err(raise!(IndexError, "string index out of range")))
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned<Str>> {
        match key.exact::<Slice>() {
            Some(slice) => self.select(slice.bounds()?.select(self.len())),
            None if key.has_index() => {
                self.item(within(key.to_isize_or(exc::IndexError)?, self.len()).map_or(-1, |at| at as isize))
            }
            None => Err(raise!(TypeError, "string indices must be integers, not '{}'", key.type_name())),
        }
    }

    /// The characters that a slice selects.
    pub fn select(&self, selection: Selection) -> PyResult<Owned<Str>> {
        fn gather<U: Unit>(units: &[U], selection: Selection) -> PyResult<Owned<Str>> {
            Str::from_units(&HeapVec::collect(selection.positions().map(|position| units[position]))?)
        }
        selection.range().map_or_else(|| with_units!(self, |units| gather(units, selection)), |it| self.substring(it))
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        if self.is_ascii() { AsciiIterator::over(self) } else { StrIterator::over(self) }
    }
}

indexed_iterator!(StrIterator over Str, Str::character, Str::empty(), [name = "str_iterator", export = "PyUnicodeIter_Type"]);
indexed_iterator!(AsciiIterator over Str, ascii_character, Str::empty(), [name = "str_ascii_iterator"]);

fn ascii_character(text: &Str, position: usize) -> Option<Owned<Str>> {
    text.raw_bytes().get(position).map(|&code| Owned::of_immortal(Str::of_byte(code)))
}
