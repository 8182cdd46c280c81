//! The slots and methods of `bytes`.

use std::ops::Range;

use super::BytesLike;
use super::common::{self, byte_string_methods};
use super::like::Source;
use crate::object::RawBuffer;
use crate::prelude::*;
use crate::types::codecs;
use crate::types::format::printf::format_bytes;
use crate::types::indexed::indexed_iterator;
use crate::types::sequence::Key;
use crate::types::text::Alphabet;

impl Text for Bytes {
    const ALPHABET: Alphabet = Alphabet::Ascii;
    type View<'a> = BytesLike<'a>;
    type Builder = HeapVec<u8>;

    #[inline]
    fn view(&self) -> BytesLike<'_> {
        BytesLike::Fixed(self.as_slice())
    }

    #[inline]
    fn part(&self, range: Range<usize>) -> PyResult<Owned<Self>> {
        if range.len() == self.len() && self.is_exact::<Self>() {
            Ok(self.retain())
        } else {
            Self::new(&self.as_slice()[range])
        }
    }

    fn from_builder(builder: HeapVec<u8>) -> PyResult<Owned<Self>> {
        Self::new(&builder)
    }
}

byte_string_methods!(Bytes);

#[methods(BYTES)]
impl Bytes {
    #[slot(new)]
    fn construct(
        class: &Type,
        #[named] source: Option<&Object>,
        encoding: Option<codecs::Name<'_>>,
        errors: Option<codecs::Name<'_>>,
    ) -> PyResult<Owned<Bytes>> {
        let source = match Source::read(source, encoding, errors)? {
            Source::Other(source) if let Some(bytes) = source.bytes_by_hook()? => Source::Encoded(bytes),
            source => source.or_count()?,
        };
        let bytes = match source {
            Source::Encoded(bytes) => bytes,
            Source::Zeroes(count) => Self::new(&[0])?.repeated(count)?,
            Source::Other(source) => source.to_bytes()?,
        };
        if class.is(Self::type_object()) { Ok(bytes) } else { Self::new_as(class, bytes.as_slice()) }
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let mut out = StrBuilder::new();
        common::write_literal(&mut out, self.as_slice(), None)?;
        out.finish()
    }

    #[slot(str)]
    fn show_with_warning(&self) -> PyResult<Owned<Str>> {
        common::warn_of_mixing("str() on a bytes instance")?;
        self.show()
    }

    #[slot(hash)]
    fn hash_slot(&self) -> isize {
        self.hash_value()
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let Some(other) = other.downcast::<Self>() else {
            if op.is_equality() && other.is_a::<Str>() {
                common::warn_of_mixing("Comparison between bytes and string")?;
            } else if op.is_equality() && other.is_a::<Int>() {
                common::warn_of_mixing("Comparison between bytes and int")?;
            }
            return or_not_implemented(None::<bool>);
        };
        let (left, right) = (self.as_slice(), other.as_slice());
        if op.is_equality() { op.of_equality(left == right).into_py() } else { op.holds(left.cmp(right)).into_py() }
    }

    #[slot(concat)]
    fn plus(&self, other: &Object) -> PyResult<Owned<Bytes>> {
        let added = common::addend(self, other)?;
        match other.exact::<Self>() {
            Some(other) if self.is_empty() => Ok(other.retain()),
            _ if added.is_empty() => self.whole(),
            _ => Self::concat(&[self.as_slice(), &added]),
        }
    }

    #[slot]
    fn repeat(&self, count: isize) -> PyResult<Owned<Bytes>> {
        if count == 1 { self.whole() } else { self.repeated(count.max(0) as usize) }
    }

    fn byte_at(&self, position: usize) -> Option<&'static Int> {
        self.as_slice().get(position).map(|&byte| Int::of_byte(byte))
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<&'static Int> {
        self.byte_at(index as usize).ok_or_else(|| raise!(IndexError, "index out of range"))
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        match Key::read(key, || "byte")? {
            Key::Index(index) => self.item(common::position(index, self.len())).into_py(),
            Key::Slice(bounds) => self.select(bounds.select(self.len())).into_py(),
        }
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        BytesIterator::over(self)
    }

    #[slot]
    #[expect(unsafe_code)]
    fn get_buffer(&self, view: &mut RawBuffer, request: i32) -> PyResult<()> {
        // SAFETY: the content is part of the object, which the view holds.
        unsafe { view.export_bytes(self, std::ptr::slice_from_raw_parts_mut(self.data(), self.len()), true, request) }
    }

    /// The same content as plain bytes.
    #[method]
    fn __bytes__(&self) -> PyResult<Owned<Bytes>> {
        self.whole()
    }

    #[method]
    fn __getnewargs__(&self) -> impl IntoPy {
        (self.whole(),)
    }
}

indexed_iterator!(BytesIterator over Bytes, Bytes::byte_at, Tuple::empty(), [name = "bytes_iterator", export = "PyBytesIter_Type"]);
