//! An array as a mutable sequence.

use arrayvec::ArrayVec;

use super::Array;
use crate::object::insertion_point;
use crate::object::{Unboxed, no_memory, within};
use crate::prelude::*;
use crate::types::Slice;
use crate::types::indexed::indexed_iterator;
use crate::types::scalar::Kind;
use crate::types::slice::Selection;

fn mismatch() -> Raised {
    raise!(TypeError, "bad argument type for built-in operation")
}

#[inline]
fn read_index(key: &Object) -> PyResult<isize> {
    if key.has_index() {
        key.to_isize_or(exc::IndexError)
    } else {
        Err(raise!(TypeError, "array indices must be integers"))
    }
}

#[methods(SEQUENCE)]
impl Array {
    /// The bytes of one item. Making them can run code that changes the array.
    #[inline]
    fn encode(&self, value: &Object) -> PyResult<ArrayVec<u8, 8>> {
        let mut bytes = ArrayVec::from([0; 8]);
        self.item_type.scalar.store(self.item_type.encode(value)?, &mut bytes);
        bytes.truncate(self.item_type.size());
        Ok(bytes)
    }

    /// A copy of another array's bytes, if it has the same type of item.
    fn bytes_of(&self, other: &Self) -> Option<PyResult<HeapVec<u8>>> {
        (other.item_type.code == self.item_type.code).then(|| HeapVec::from_slice(&other.bytes()))
    }

    #[slot(length)]
    #[slot(mapping_length)]
    fn length_slot(&self) -> usize {
        self.len()
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<Owned> {
        self.get(index as usize).unwrap_or_else(|| Err(raise!(IndexError, "array index out of range")))
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        let Some(slice) = key.exact::<Slice>() else {
            return read_index(key)
                .and_then(|index| self.item(if index < 0 { index + self.len() as isize } else { index }));
        };
        let selection = slice.bounds()?.select(self.len());
        let (bytes, mut part) = (self.bytes(), HeapVec::with_capacity(self.extent(0..selection.count).end)?);
        match selection.range() {
            Some(range) => part.extend_from_slice(&bytes[self.extent(range)])?,
            None => selection.positions().try_for_each(|at| part.extend_from_slice(&bytes[self.extent(at..at + 1)]))?,
        }
        self.similar(part).into_py()
    }

    #[slot]
    fn set_item(&self, index: isize, value: Option<&Object>) -> PyResult<()> {
        let position = index as usize;
        let check = || {
            if position < self.len() { Ok(()) } else { Err(raise!(IndexError, "array assignment index out of range")) }
        };
        check()?;
        let Some(value) = value else { return self.splice(position..position + 1, &[]) };
        let bits = self.item_type.encode(value)?;
        check().map(|()| {
            self.item_type.scalar.store(bits, &mut self.bytes.borrow_mut()[position * self.item_type.size()..])
        })
    }

    #[slot]
    fn number_at(&self, index: i64) -> Option<Unboxed> {
        let position = within(index as isize, self.len()).filter(|_| !self.item_type.is_text())?;
        self.item_type.scalar.read_number(&self.bytes()[position * self.item_type.size()..])
    }

    #[slot]
    fn set_number_at(&self, index: i64, number: Unboxed) -> Option<()> {
        let (position, scalar) =
            (within(index as isize, self.len()).filter(|_| !self.item_type.is_text())?, self.item_type.scalar);
        scalar
            .encode_number(number)
            .map(|bits| scalar.store(bits, &mut self.bytes.borrow_mut()[position * scalar.size..]))
    }

    #[slot]
    fn set_subscript(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        let Some(slice) = key.exact::<Slice>() else {
            return read_index(key)
                .and_then(|index| self.set_item(if index < 0 { index + self.len() as isize } else { index }, value));
        };
        let selection = slice.bounds()?.select(self.len());
        let Some(value) = value else { return self.assign_slice(selection, &[]) };
        let refuse = || raise!(TypeError, "can only assign array (not \"{}\") to array slice", value.type_name());
        self.assign_slice(selection, &self.bytes_of(value.downcast().ok_or_else(refuse)?).ok_or_else(mismatch)??)
    }

    fn assign_slice(&self, selection: Selection, new: &[u8]) -> PyResult<()> {
        let size = self.item_type.size();
        match (selection.range(), new.len() / size, selection.count) {
            (Some(range), ..) => self.splice(range, new),
            (None, given, wanted) if given == wanted => selection
                .positions()
                .zip(new.chunks_exact(size))
                .try_for_each(|(at, item)| self.splice(at..at + 1, item)),
            (None, 0, _) => self.resize(|bytes| {
                let kept = selection.close_gaps(bytes, size);
                bytes.resize(kept, 0)
            }),
            (None, given, wanted) => {
                Err(raise!(ValueError, "attempt to assign array of size {given} to extended slice of size {wanted}"))
            }
        }
    }

    #[slot(concat)]
    fn plus(&self, other: &Object) -> PyResult<Owned<Self>> {
        let refuse = || raise!(TypeError, "can only append array (not \"{}\") to array", other.type_name());
        let addend = self.bytes_of(other.downcast().ok_or_else(refuse)?).ok_or_else(mismatch)??;
        self.__copy__().and_then(|sum| sum.append_bytes(&addend).map(|()| sum))
    }

    #[slot]
    fn inplace_concat(&self, other: &Object) -> PyResult<&Self> {
        if !other.is_a::<Self>() {
            return Err(raise!(TypeError, "can only extend array with array (not \"{}\")", other.type_name()));
        }
        self.extend(other).map(|()| self)
    }

    #[slot]
    fn repeat(&self, count: isize) -> PyResult<Owned<Self>> {
        let copy = self.__copy__()?;
        copy.inplace_repeat(count)?;
        Ok(copy)
    }

    #[slot]
    fn inplace_repeat(&self, count: isize) -> PyResult<&Self> {
        let mut filled = self.bytes().len();
        let total = filled.checked_mul(count.max(0) as usize).ok_or_else(no_memory)?;
        if total != filled {
            self.resize(|bytes| bytes.resize(total, 0))?;
        }
        while filled < total {
            let count = filled.min(total - filled);
            self.bytes.borrow_mut().copy_within(..count, filled);
            filled += count;
        }
        Ok(self)
    }

    /// The first position from `start` and before `stop` whose item equals `value`.
    fn find(&self, value: &Object, start: usize, stop: usize) -> PyResult<Option<usize>> {
        for (position, item) in (start..stop).map_while(|position| Some((position, self.get(position)?))) {
            poll()?;
            if item?.equals(value)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    #[slot(contains)]
    fn has_item(&self, value: &Object) -> PyResult<bool> {
        Ok(self.find(value, 0, usize::MAX)?.is_some())
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let Some(other) = other.downcast::<Self>() else { return or_not_implemented(None::<()>) };
        let is_bitwise = self.item_type.code == other.item_type.code && self.item_type.scalar.kind != Kind::Float;
        if op.is_equality() && (is_bitwise || self.len() != other.len()) {
            return op.of_equality(is_bitwise && **self.bytes() == **other.bytes()).into_py();
        }
        for (ours, theirs) in (0..).map_while(|position| self.get(position).zip(other.get(position))) {
            poll()?;
            let (ours, theirs) = (ours?, theirs?);
            if !ours.equals(&theirs)? {
                return ours.compare(&theirs, op);
            }
        }
        op.holds(self.len().cmp(&other.len())).into_py()
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        ArrayIterator::over(self)
    }

    /// Adds an item at the end.
    #[method]
    pub(super) fn append(&self, v: &Object) -> PyResult<()> {
        self.append_bytes(&self.encode(v)?)
    }

    /// Adds the items of an iterable at the end. An array must have the same type code.
    #[method]
    fn extend(&self, bb: &Object) -> PyResult<()> {
        let Some(other) = bb.downcast() else { return self.append_all(bb) };
        self.append_bytes(
            &self.bytes_of(other).ok_or_else(|| raise!(TypeError, "can only extend with array of same kind"))??,
        )
    }

    /// Puts an item in front of the one at `i`.
    #[method]
    fn insert(&self, i: isize, v: &Object) -> PyResult<()> {
        let item = self.encode(v)?;
        let position = insertion_point(i, self.len());
        self.splice(position..position, &item)
    }

    /// Takes one item out and hands it back: the last, unless an index is given.
    #[method]
    fn pop(&self, #[default(-1)] i: isize) -> PyResult<Owned> {
        let complaint = if self.len() == 0 { "pop from empty array" } else { "pop index out of range" };
        let position = within(i, self.len()).ok_or_else(|| raise!(IndexError, "{complaint}"))? as isize;
        self.item(position).and_then(|item| self.set_item(position, None).map(|()| item))
    }

    /// Takes out the first item that equals `v`.
    #[method]
    fn remove(&self, v: &Object) -> PyResult<()> {
        let position =
            self.find(v, 0, usize::MAX)?.ok_or_else(|| raise!(ValueError, "array.remove(x): x not in array"))?;
        self.splice(position.min(self.len())..(position + 1).min(self.len()), &[])
    }

    /// Takes out all the items.
    #[method]
    fn clear(&self) -> PyResult<()> {
        self.splice(0..self.len(), &[])
    }

    /// The position of the first item that equals `v`.
    #[method]
    fn index(&self, v: &Object, start: Option<&Object>, stop: Option<&Object>) -> PyResult<usize> {
        let bound = |index: Option<&Object>| index.map(Object::to_isize_clamped).transpose();
        let (start, stop) = (bound(start)?, bound(stop)?);
        let window = crate::types::text::window(self.len(), start, stop).unwrap_or_default();
        self.find(v, window.start, window.end)?.ok_or_else(|| raise!(ValueError, "array.index(x): x not in array"))
    }

    /// How many items equal `v`.
    #[method]
    fn count(&self, v: &Object) -> PyResult<usize> {
        let (mut count, mut start) = (0, 0);
        while let Some(position) = self.find(v, start, usize::MAX)? {
            (count, start) = (count + 1, position + 1);
        }
        Ok(count)
    }

    /// Turns the order of the items around, in place.
    #[method]
    fn reverse(&self) {
        self.bytes.borrow_mut().reverse();
        self.byteswap();
    }

    /// A new array with the same items.
    #[method]
    fn __copy__(&self) -> PyResult<Owned<Self>> {
        self.similar(HeapVec::from_slice(&self.bytes())?)
    }

    /// A new array with the same items.
    #[method]
    fn __deepcopy__(&self, #[name("unused")] _memo: &Object) -> PyResult<Owned<Self>> {
        self.__copy__()
    }
}

indexed_iterator!(ArrayIterator over Array, Array::get, Tuple::empty(), [name = "array.arrayiterator"]);
