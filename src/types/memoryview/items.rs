//! A `memoryview` as a sequence: reading, writing and comparing its items.

use std::cell::Cell;

use arrayvec::ArrayVec;

use super::{Arrangement, Export, Geometry, MOST_DIMENSIONS, MemoryView};
use crate::object::within;
use crate::prelude::*;
use crate::types::scalar::{Kind, Scalar};
use crate::types::{Slice, ellipsis, slice};

type Positions = ArrayVec<usize, MOST_DIMENSIONS>;

impl Geometry {
    /// The format, without the `@` that says what goes without saying.
    pub(super) fn plain_format(&self) -> &[u8] {
        self.format().strip_prefix(b"@").unwrap_or(self.format())
    }

    pub(super) fn format_text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.format())
    }

    #[inline]
    fn known_scalar(&self) -> Option<Scalar> {
        let &[code] = self.plain_format() else { return None };
        Scalar::native(code).filter(|scalar| scalar.size == self.item_size)
    }

    #[inline]
    pub(super) fn scalar(&self) -> PyResult<Scalar> {
        self.known_scalar().ok_or_else(|| match *self.plain_format() {
            [code] => raise!(NotImplementedError, "memoryview: format {} not supported", char::from(code)),
            _ => raise!(NotImplementedError, "memoryview: unsupported format {}", self.format_text()),
        })
    }

    fn equals(&self, other: &Self) -> PyResult<bool> {
        if !self.has_shape_of(other) {
            return Ok(false);
        }
        if let Some(scalar) = self.known_scalar()
            && other.known_scalar() == Some(scalar)
            && !matches!(scalar.kind, Kind::Float | Kind::Bool)
        {
            return self.with_bytes(b'C', |ours| other.with_bytes(b'C', |theirs| Ok(ours == theirs)));
        }
        let (Some(ours), Some(theirs)) = (Reader::of(self)?, Reader::of(other)?) else { return Ok(false) };
        self.all(b'C', |at| {
            poll()?;
            ours.read(self.item(at))?.compare(&*theirs.read(other.item(at))?, CompareOp::Equal)?.is_true()
        })
    }
}

impl Arrangement {
    fn position(&self, axis: usize, index: isize) -> PyResult<usize> {
        within(index, self.shape()[axis] as usize)
            .ok_or_else(|| raise!(IndexError, "index out of bounds on dimension {}", axis + 1))
    }

    /// Shapes that agree up to an empty dimension describe the same nothing.
    fn has_shape_of(&self, other: &Self) -> bool {
        let significant = self.shape().iter().position(|&extent| extent == 0).map_or(self.dimensions, |axis| axis + 1);
        self.dimensions == other.dimensions && self.shape()[..significant] == other.shape()[..significant]
    }
}

/// Turns items of any format that `struct` knows into objects.
enum Reader {
    Scalar(Scalar),
    Struct(Owned),
}

impl Reader {
    fn of(geometry: &Geometry) -> PyResult<Option<Self>> {
        if let Some(scalar) = geometry.known_scalar() {
            return Ok(Some(Self::Scalar(scalar)));
        }
        let class = crate::runtime::import_from("_struct", name!("Struct"))?;
        Ok(class.call(&[&*Bytes::new(geometry.format())?]).catch(exc::Exception)?.map(Self::Struct))
    }

    fn read(&self, item: &[u8]) -> PyResult<Owned> {
        match self {
            Self::Scalar(scalar) => scalar.read(item),
            Self::Struct(layout) => {
                let values = layout.call_method(name!("unpack_from"), &[&*Bytes::new(item)?])?;
                if values.length()? == 1 { values.item_at(0) } else { Ok(values) }
            }
        }
    }
}

/// What a subscript asks for.
#[expect(clippy::large_enum_variant, reason = "a key lives only on the stack, where a box would cost an allocation")]
enum Key {
    Item(Positions),
    Slice(slice::Selection),
    /// The ellipsis, on a view without dimensions.
    Whole,
}

fn unsupported(what: &str) -> Raised {
    raise!(NotImplementedError, "{what}")
}

#[methods(ITEMS)]
impl MemoryView {
    fn read_key(&self, key: &Object, is_assignment: bool) -> PyResult<Key> {
        let arrangement = self.arrangement()?;
        let (dimensions, parts) = (arrangement.dimensions, key.downcast::<Tuple>().map(Tuple::as_slice));
        let locate = |indexes: &[&Object]| {
            let position =
                |(axis, index): (usize, &&Object)| arrangement.position(axis, index.to_isize_or(exc::IndexError)?);
            indexes.iter().enumerate().map(position).collect::<PyResult<_>>().map(Key::Item)
        };
        let is_slice = |part: &&Object| part.is_exact::<Slice>();
        let only_one_dimension = "memoryview slice assignments are currently restricted to ndim = 1";
        match parts {
            Some([]) if dimensions == 0 => locate(&[]),
            _ if dimensions == 0 && key.is(ellipsis()) => Ok(Key::Whole),
            _ if dimensions == 0 => Err(raise!(TypeError, "invalid indexing of 0-dim memory")),
            _ if key.has_index() && dimensions == 1 => locate(&[key]),
            _ if key.has_index() && is_assignment => Err(unsupported("sub-views are not implemented")),
            _ if key.has_index() => Err(unsupported("multi-dimensional sub-views are not implemented")),
            _ if is_slice(&key) && is_assignment && dimensions > 1 => Err(unsupported(only_one_dimension)),
            _ if let Some(slice) = key.exact::<Slice>() => {
                Ok(Key::Slice(slice.bounds()?.select(arrangement.shape()[0] as usize)))
            }
            Some(parts) if parts.iter().all(|part| part.has_index()) => match parts.len() {
                count if count < dimensions => Err(unsupported("sub-views are not implemented")),
                count if count == dimensions => locate(parts),
                count => Err(raise!(TypeError, "cannot index {dimensions}-dimension view with {count}-element tuple")),
            },
            Some(parts) if parts.iter().all(is_slice) && is_assignment => Err(unsupported(only_one_dimension)),
            Some(parts) if parts.iter().all(is_slice) => {
                Err(unsupported("multi-dimensional slicing is not implemented"))
            }
            _ => Err(raise!(TypeError, "memoryview: invalid slice key")),
        }
    }

    /// The type of the items, and its letter.
    #[inline]
    #[expect(unsafe_code)]
    fn item_type(&self) -> PyResult<(Scalar, char)> {
        // SAFETY: reading the format runs no Python code.
        let geometry = unsafe { self.peek() }?;
        Ok((geometry.scalar()?, char::from(geometry.plain_format()[0])))
    }

    #[inline]
    #[expect(unsafe_code)]
    fn read_item(&self, positions: &[usize]) -> PyResult<Owned> {
        // SAFETY: making a number runs no Python code.
        let geometry = unsafe { self.peek() }?;
        geometry.scalar()?.read(geometry.item(positions))
    }

    #[expect(unsafe_code)]
    fn write_item(&self, positions: &[usize], value: &Object) -> PyResult<()> {
        let (scalar, format) = self.item_type()?;
        let bits = match scalar.encode_casting(value) {
            Ok(Some(bits)) => bits,
            Err(raised) if scalar.kind == Kind::Bool => return Err(raised),
            Err(raised) if raised.is(exc::TypeError) => {
                return Err(raise!(TypeError, "memoryview: invalid type for format '{format}'"));
            }
            Err(raised) if !raised.is(exc::OverflowError) && !raised.is(exc::ValueError) => return Err(raised),
            _ => return Err(raise!(ValueError, "memoryview: invalid value for format '{format}'")),
        };
        // SAFETY: storing bits runs no Python code.
        unsafe { self.peek() }?.edit_item(positions, |item| scalar.store(bits, item));
        Ok(())
    }

    fn narrowed(&self, selection: slice::Selection) -> PyResult<Geometry> {
        let mut part = self.geometry.duplicate()?;
        part.narrow(selection);
        Ok(part)
    }

    #[slot(length)]
    #[slot(mapping_length)]
    fn len(&self) -> PyResult<usize> {
        let extent = self.arrangement()?.shape().first();
        extent.map(|&extent| extent as usize).ok_or_else(|| raise!(TypeError, "0-dim memory has no length"))
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<Owned> {
        self.subscript(&*index.into_py()?)
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        if let (Some(index), 1) = (key.exact::<Int>().and_then(Int::compact), self.arrangement()?.dimensions) {
            return self.read_item(&[self.geometry.position(0, index as isize)?]);
        }
        // Reading a slice's bounds may release this view, and the slice is made all the same.
        let loan = key.is_exact::<Slice>().then(|| self.share()).transpose()?;
        match (self.read_key(key, false)?, loan) {
            (Key::Item(positions), _) => self.read_item(&positions),
            (Key::Slice(selection), Some(loan)) => Self::sharing(loan, self.narrowed(selection)?).into_py(),
            _ => self.into_py(),
        }
    }

    #[slot]
    fn set_subscript(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        self.item_type()?;
        if self.geometry.is_readonly {
            return Err(raise!(TypeError, "cannot modify read-only memory"));
        }
        let value = value.ok_or_else(|| raise!(TypeError, "cannot delete memory"))?;
        match self.read_key(key, true)? {
            Key::Item(positions) => self.write_item(&positions, value),
            Key::Whole => self.write_item(&[], value),
            Key::Slice(selection) => {
                let export = Export::of(value)?;
                let _held = self.hold()?;
                let (source, target) = (export.geometry()?, self.narrowed(selection)?);
                let same_items = source.plain_format() == target.plain_format() && source.item_size == target.item_size;
                if !(same_items && source.has_shape_of(&target)) {
                    return Err(raise!(
                        ValueError,
                        "memoryview assignment: lvalue and rvalue have different structures"
                    ));
                }
                target.copy_from(&source)
            }
        }
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        if !op.is_equality() || self.is_released() || other.exact::<Self>().is_some_and(Self::is_released) {
            return or_not_implemented(op.of_equality(self.is(other)));
        }
        let geometry = self.hold()?;
        let export = other.has_buffer().then(|| Export::of(other).catch(exc::Exception)).transpose()?.flatten();
        let equal = export.map(|export| geometry.equals(&*export.geometry()?)).transpose()?;
        or_not_implemented(equal.and_then(|equal| op.of_equality(equal)))
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned<MemoryIterator>> {
        match self.arrangement()?.dimensions {
            0 => return Err(raise!(TypeError, "invalid indexing of 0-dim memory")),
            1 => self.item_type()?,
            _ => return Err(unsupported("multi-dimensional sub-views are not implemented")),
        };
        MemoryIterator { base: Object::blank(), view: Field::new(self.retain()), position: 0.into() }.allocate()
    }

    /// How many items equal `value`.
    #[method]
    fn count(&self, value: &Object) -> PyResult<usize> {
        self.count_of(value)
    }

    /// The position of the first item that equals `value`.
    #[method]
    fn index(&self, value: &Object, start: Option<&Object>, stop: Option<&Object>) -> PyResult<usize> {
        let bound = |index: Option<&Object>| index.map(Object::to_isize_clamped).transpose();
        let (start, stop) = (bound(start)?, bound(stop)?);
        let length = match *self.arrangement()?.shape() {
            [] => return Err(raise!(TypeError, "invalid lookup on 0-dim memory")),
            [length] => length as usize,
            _ => return Err(unsupported("multi-dimensional lookup is not implemented")),
        };
        for position in crate::types::text::window(length, start, stop).unwrap_or_default() {
            poll()?;
            if self.read_item(&[position])?.equals(value)? {
                return Ok(position);
            }
        }
        Err(raise!(ValueError, "memoryview.index(x): x not found"))
    }
}

#[layout]
pub struct MemoryIterator {
    base: Object,
    view: Field<MemoryView>,
    position: Cell<usize>,
}

#[class(name = "memory_iterator", flags(DISALLOW_INSTANTIATION))]
impl MemoryIterator {
    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let position = self.position.get();
        let Some(view) = self.view.get().filter(|view| position < view.geometry.item_count()) else {
            self.view.set(None);
            return Ok(None);
        };
        self.position.set(position + 1);
        view.read_item(&[position]).map(Some)
    }
}
