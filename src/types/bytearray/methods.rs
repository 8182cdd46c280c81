//! The slots and methods of `bytearray`.

use std::ops::Range;

use super::ByteArray;
use crate::object::insertion_point;
use crate::prelude::*;
use crate::types::bytes::common::{self, byte_string_methods};
use crate::types::bytes::{BytesLike, Source, byte_value};
use crate::types::codecs;
use crate::types::format::printf::format_bytes;
use crate::types::indexed::indexed_iterator;
use crate::types::memoryview::Export;
use crate::types::sequence::Key;
use crate::types::slice;
use crate::types::text::Alphabet;

impl Text for ByteArray {
    const ALPHABET: Alphabet = Alphabet::Ascii;
    type View<'a> = BytesLike<'a>;
    type Builder = HeapVec<u8>;

    #[inline]
    fn view(&self) -> BytesLike<'_> {
        BytesLike::Array(self.pin())
    }

    fn part(&self, range: Range<usize>) -> PyResult<Owned<Self>> {
        Self::new(&self.pin()[range])
    }

    fn from_builder(builder: HeapVec<u8>) -> PyResult<Owned<Self>> {
        Self::new(&builder)
    }
}

byte_string_methods!(ByteArray);

fn out_of_range() -> Raised {
    raise!(IndexError, "bytearray index out of range")
}

#[methods(BYTEARRAY)]
impl ByteArray {
    #[slot(new)]
    fn construct(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::unallocated().allocate_as(class)
    }

    #[slot]
    fn init(
        &self,
        #[named] source: Option<&Object>,
        encoding: Option<codecs::Name<'_>>,
        errors: Option<codecs::Name<'_>>,
    ) -> PyResult<()> {
        self.set_length(0)?;
        match Source::read(source, encoding, errors)?.or_count()? {
            Source::Encoded(bytes) => self.extend_from(bytes.as_slice()),
            Source::Zeroes(count) => self.set_length(count),
            Source::Other(source) => self.fill_from(source),
        }
    }

    /// Appends the content of a buffer of any shape, or the integers of an iterable.
    fn fill_from(&self, source: &Object) -> PyResult<()> {
        if source.is(self) {
            return Ok(());
        }
        if source.has_buffer() {
            return Export::of(source)?.geometry()?.with_bytes(b'C', |bytes| self.extend_from(bytes));
        }
        let items = source.iterate().catch(exc::TypeError)?;
        let mut items =
            items.ok_or_else(|| raise!(TypeError, "cannot convert '{}' object to bytearray", source.type_name()))?;
        items.try_for_each(|item| self.append(&*item?))
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let mut out = StrBuilder::new();
        write!(out, "{}(", self.class().short_name())?;
        common::write_literal(&mut out, &self.pin(), Some(b'\''))?;
        out.push_text(")")?;
        out.finish()
    }

    #[slot(str)]
    fn show_with_warning(&self) -> PyResult<Owned<Str>> {
        common::warn_of_mixing("str() on a bytearray instance")?;
        self.show()
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        if op.is_equality() && other.is_a::<Str>() {
            common::warn_of_mixing("Comparison between bytearray and string")?;
        }
        let other = other.has_buffer().then(|| other.extract::<BytesLike<'_>>().catch(exc::Exception));
        or_not_implemented(other.transpose()?.flatten().map(|other| op.holds(<[u8]>::cmp(&self.pin(), &other))))
    }

    #[slot(concat)]
    fn plus(&self, other: &Object) -> PyResult<Owned<Self>> {
        Self::concat(&[&self.pin(), &common::addend(self, other)?])
    }

    #[slot]
    fn inplace_concat(&self, other: &Object) -> PyResult<&Self> {
        self.extend_from(&common::addend(self, other)?).map(|()| self)
    }

    #[slot]
    fn repeat(&self, count: isize) -> PyResult<Owned<Self>> {
        let copy = self.whole()?;
        copy.repeat_in_place(count.max(0) as usize).map(|()| copy)
    }

    #[slot]
    fn inplace_repeat(&self, count: isize) -> PyResult<&Self> {
        self.repeat_in_place(count.max(0) as usize).map(|()| self)
    }

    fn byte_at(&self, position: usize) -> Option<&'static Int> {
        self.get(position).map(Int::of_byte)
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<&'static Int> {
        self.byte_at(index as usize).ok_or_else(out_of_range)
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        match Key::read(key, || "bytearray")? {
            Key::Index(index) => self.item(common::position(index, self.len())).into_py(),
            Key::Slice(bounds) => self.select(bounds.select(self.len())).into_py(),
        }
    }

    #[slot(set_item)]
    fn assign_byte(&self, index: isize, value: Option<&Object>) -> PyResult<()> {
        let byte = value.map(byte_value).transpose()?;
        let position = crate::object::within(index, self.len()).ok_or_else(out_of_range)?;
        self.splice(position..position + 1, byte.as_slice())
    }

    #[slot]
    fn set_subscript(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        match (Key::read(key, || "bytearray")?, value) {
            (Key::Index(index), _) => self.assign_byte(index, value),
            (Key::Slice(bounds), None) => self.assign_slice(bounds, &[]),
            (Key::Slice(bounds), Some(value)) if let Some(bytes) = value.exact::<Bytes>() => {
                self.assign_slice(bounds, bytes.as_slice())
            }
            (Key::Slice(_), Some(value)) if value.is_real_number() || value.is_a::<Str>() => {
                Err(raise!(TypeError, "can assign only bytes, buffers, or iterables of ints in range(0, 256)"))
            }
            (Key::Slice(bounds), Some(value)) => {
                let copy = Self::new(&[])?;
                copy.fill_from(value)?;
                self.assign_slice(bounds, &copy.pin())
            }
        }
    }

    fn assign_slice(&self, bounds: slice::Bounds, bytes: &[u8]) -> PyResult<()> {
        let selection = bounds.select(self.len());
        if let Some(range) = selection.range() {
            return self.splice(range, bytes);
        }
        if bytes.is_empty() {
            self.check_resizable()?;
            return self.set_length(self.edit(|content| selection.close_gaps(content, 1)));
        }
        if bytes.len() != selection.count {
            let (given, wanted) = (bytes.len(), selection.count);
            return Err(raise!(
                ValueError,
                "attempt to assign bytes of size {given} to extended slice of size {wanted}"
            ));
        }
        self.edit(|content| selection.positions().zip(bytes).for_each(|(position, &byte)| content[position] = byte));
        Ok(())
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        ByteArrayIterator::over(self)
    }

    /// Adds one byte at the end.
    #[method]
    fn append(&self, item: &Object) -> PyResult<()> {
        self.extend_from(&[byte_value(item)?])
    }

    /// Adds the bytes of a buffer, or the integers of an iterable, at the end.
    #[method]
    fn extend(&self, iterable_of_ints: &Object) -> PyResult<()> {
        let source = iterable_of_ints;
        if source.is(self) {
            return self.repeat_in_place(2);
        }
        if source.has_buffer() {
            let refuse = || raise!(TypeError, "can't set bytearray slice from {}", source.type_name());
            return self.extend_from(&source.extract::<BytesLike<'_>>().catch(exc::Exception)?.ok_or_else(refuse)?);
        }
        let items = source.iterate().catch(exc::TypeError)?;
        let items = items.ok_or_else(|| raise!(TypeError, "can't extend bytearray with {}", source.type_name()))?;
        let mut bytes = HeapVec::with_capacity(source.length_hint()?.unwrap_or(0).min(1 << 20))?;
        for item in items {
            let item = item?;
            if source.is_a::<Str>() && !item.has_index() {
                return Err(raise!(TypeError, "expected iterable of integers; got: 'str'"));
            }
            bytes.push(byte_value(&item)?)?;
        }
        self.extend_from(&bytes)
    }

    /// Puts one byte in front of the one at `index`.
    #[method]
    fn insert(&self, index: isize, item: &Object) -> PyResult<()> {
        let byte = byte_value(item)?;
        let position = insertion_point(index, self.len());
        self.splice(position..position, &[byte])
    }

    /// Takes one byte out and hands it back: the last, unless an index is given.
    #[method]
    fn pop(&self, #[default(-1)] index: isize) -> PyResult<u8> {
        if self.is_empty() {
            return Err(raise!(IndexError, "pop from empty bytearray"));
        }
        let position = common::position(index, self.len()) as usize;
        let byte = self.get(position).ok_or_else(|| raise!(IndexError, "pop index out of range"))?;
        self.splice(position..position + 1, &[]).map(|()| byte)
    }

    /// Takes out the first byte that has this value.
    #[method]
    fn remove(&self, value: &Object) -> PyResult<()> {
        let found = memchr::memchr(byte_value(value)?, &self.pin());
        let position = found.ok_or_else(|| raise!(ValueError, "value not found in bytearray"))?;
        self.splice(position..position + 1, &[])
    }

    /// Takes out all the bytes.
    #[method]
    fn clear(&self) -> PyResult<()> {
        self.set_length(0)
    }

    /// Cuts the array to `size` bytes, or fills it up with zeroes.
    #[method]
    pub fn resize(&self, size: isize) -> PyResult<()> {
        self.set_length(
            usize::try_from(size).map_err(|_| raise!(ValueError, "Can only resize to positive sizes, got {size}"))?,
        )
    }

    /// Turns the order of the bytes around, in place.
    #[method]
    fn reverse(&self) {
        self.edit(<[u8]>::reverse);
    }

    /// A new array with the same bytes.
    #[method]
    fn copy(&self) -> PyResult<Owned<Self>> {
        self.whole()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        self.__reduce_ex__(2)
    }

    #[method]
    fn __reduce_ex__(&self, #[default(0)] proto: i32) -> PyResult<Owned> {
        let state = self.call_method(name!("__getstate__"), &[])?;
        let arguments = match proto {
            _ if self.is_empty() => Tuple::empty().into_py(),
            ..3 => (Str::from_units(&self.pin()), "latin-1").into_py(),
            _ => (&*self.pin(),).into_py(),
        };
        (self.class(), arguments, state).into_py()
    }
}

indexed_iterator!(ByteArrayIterator over ByteArray, ByteArray::byte_at, Tuple::empty(), [name = "bytearray_iterator", export = "PyByteArrayIter_Type"]);
