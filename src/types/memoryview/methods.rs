//! The properties of a `memoryview`, and its conversions.

use std::ffi::CStr;

use super::{Arrangement, Geometry, MOST_DIMENSIONS, MemoryView};
use crate::prelude::*;
use crate::types::bytes::common::{HexSeparator, to_hex};
use crate::types::scalar::Scalar;
use crate::types::str::hash_bytes;

/// The formats that a view can be cast to, each with and without its `@`.
const FORMATS: &[u8] = b"@b\0@B\0@h\0@H\0@i\0@I\0@l\0@L\0@q\0@Q\0@n\0@N\0@P\0@e\0@f\0@d\0@?\0@c\0";

fn native_format(format: &[u8]) -> Option<(&'static CStr, Scalar)> {
    let (&[code] | &[b'@', code]) = format else { return None };
    let scalar = Scalar::native(code)?;
    let entry = FORMATS.chunks(3).find(|entry| entry[1] == code)?;
    Some((CStr::from_bytes_with_nul(&entry[2 - format.len()..]).ok()?, scalar))
}

fn is_byte_format(format: &[u8]) -> bool {
    matches!(format, b"b" | b"B" | b"c" | b"@b" | b"@B" | b"@c")
}

fn read_shape(shape: &Object, source: &Arrangement) -> PyResult<HeapVec<isize>> {
    if !shape.is_a::<List>() && !shape.is_a::<Tuple>() {
        return Err(raise!(TypeError, "shape must be a list or a tuple"));
    }
    let extents = shape.to_vec()?;
    if extents.len() > MOST_DIMENSIONS {
        return Err(raise!(ValueError, "memoryview: number of dimensions must not exceed {MOST_DIMENSIONS}"));
    }
    if source.dimensions != 1 && extents.len() != 1 {
        return Err(raise!(TypeError, "memoryview: cast must be 1D -> ND or ND -> 1D"));
    }
    HeapVec::try_collect(extents.iter().map(|extent| match extent.downcast::<Int>().map(|extent| extent.extract()) {
        None => Err(raise!(TypeError, "memoryview.cast(): elements of shape must be integers")),
        Some(Ok(..=0)) => Err(raise!(ValueError, "memoryview.cast(): elements of shape must be integers > 0")),
        Some(extent) => extent,
    }))
}

fn nested_lists(geometry: &Geometry, scalar: Scalar, positions: &mut [usize], axis: usize) -> PyResult<Owned> {
    let Some(&extent) = geometry.shape().get(axis) else { return scalar.read(geometry.item(positions)) };
    let item = |position| {
        poll()?;
        positions[axis] = position;
        nested_lists(geometry, scalar, positions, axis + 1)
    };
    List::collect((0..extent as usize).map(item)).into_py()
}

#[methods(METHODS)]
impl MemoryView {
    #[slot(repr)]
    fn show(&self) -> String {
        format!("<{}memory at {:#x}>", if self.is_released() { "released " } else { "" }, self.id())
    }

    #[slot(hash)]
    fn hash_content(&self) -> PyResult<isize> {
        if self.hash.get() == -1 {
            let geometry = self.hold()?;
            if !geometry.is_readonly {
                return Err(raise!(ValueError, "cannot hash writable memoryview object"));
            }
            if !is_byte_format(geometry.format()) {
                return Err(raise!(ValueError, "memoryview: hashing is restricted to formats 'B', 'b' or 'c'"));
            }
            // The exporter may be another view, and so on to any depth.
            crate::object::check_stack(" while hashing")?;
            self.obj()?.map(|exporter| exporter.hash()).transpose()?;
            self.hash.set(geometry.with_bytes(b'C', |bytes| Ok(hash_bytes(bytes)))?);
        }
        Ok(self.hash.get())
    }

    /// A copy of the items' bytes: row by row for order 'C', column by column for 'F', and as they lie for 'A'.
    #[method]
    fn tobytes(
        &self,
        #[named]
        #[default(None)]
        order: Option<&str>,
    ) -> PyResult<Owned<Bytes>> {
        match (self.hold()?, order.unwrap_or("C").as_bytes()) {
            (geometry, &[order @ (b'C' | b'F' | b'A')]) => geometry.to_bytes(order),
            _ => Err(raise!(ValueError, "order must be 'C', 'F' or 'A'")),
        }
    }

    /// Two hexadecimal digits for each byte.
    ///
    /// `sep` goes between groups of `bytes_per_sep`, counted from the right, or if negative from the left.
    ///
    /// >>> memoryview(b'rvm').hex(':')
    /// '72:76:6d'
    #[method]
    fn hex(&self, #[named] sep: Option<&Object>, #[default(1)] bytes_per_sep: i32) -> PyResult<Owned<Str>> {
        let geometry = self.hold()?;
        let separator = sep.map(Object::extract::<HexSeparator>).transpose()?;
        geometry.with_bytes(b'C', |bytes| Str::from_units(&to_hex(bytes, separator, bytes_per_sep)?))
    }

    /// The items as a list, with a level of nesting for each dimension.
    #[method]
    fn tolist(&self) -> PyResult<Owned> {
        let geometry = self.hold()?;
        nested_lists(&geometry, geometry.scalar()?, &mut [0; MOST_DIMENSIONS][..geometry.dimensions], 0)
    }

    /// A view of the same memory that cannot write to it.
    #[method]
    fn toreadonly(&self) -> PyResult<Owned<Self>> {
        self.derive(self.hold()?.duplicate()?.read_only())
    }

    /// A view of the same memory with another format or shape. One of the two formats must be bytes.
    #[method]
    fn cast(&self, #[named] format: &Str, shape: Option<&Object>) -> PyResult<Owned<Self>> {
        let source = self.arrangement()?;
        if !source.is_contiguous(b'C') {
            return Err(raise!(TypeError, "memoryview: casts are restricted to C-contiguous views"));
        }
        if (shape.is_some() || source.dimensions != 1) && source.shape().contains(&0) {
            return Err(raise!(TypeError, "memoryview: cannot cast view with zeros in shape or strides"));
        }
        let shape = shape.map(|shape| read_shape(shape, source)).transpose()?;
        let wanted = "destination format must be a native single character format prefixed with an optional '@'";
        let format = crate::types::codecs::encode(format, "ascii", "strict")?;
        let (format, scalar) =
            native_format(format.as_slice()).ok_or_else(|| raise!(ValueError, "memoryview: {wanted}"))?;
        // Reading the shape may have released the view.
        let source = self.hold()?;
        if !is_byte_format(source.format()) && !is_byte_format(format.to_bytes()) {
            return Err(raise!(TypeError, "memoryview: cannot cast between two non-byte formats"));
        }
        if !source.size().is_multiple_of(scalar.size) {
            return Err(raise!(TypeError, "memoryview: length is not a multiple of itemsize"));
        }
        let flat = [(source.size() / scalar.size) as isize];
        let shape = shape.as_deref().unwrap_or(&flat);
        if shape.iter().try_fold(scalar.size as isize, |size, &extent| size.checked_mul(extent)).is_none() {
            return Err(raise!(ValueError, "memoryview.cast(): product(shape) > SSIZE_MAX"));
        }
        let target = source.recast(format, scalar.size, shape)?;
        self.derive(target.ok_or_else(|| raise!(TypeError, "memoryview: product(shape) * itemsize != buffer size"))?)
    }

    /// The size of all the items in bytes.
    #[getter]
    fn nbytes(&self) -> PyResult<usize> {
        Ok(self.arrangement()?.size())
    }

    /// Whether the view refuses to write.
    #[getter]
    fn readonly(&self) -> PyResult<bool> {
        Ok(self.arrangement()?.is_readonly)
    }

    /// The size of one item in bytes.
    #[getter]
    fn itemsize(&self) -> PyResult<usize> {
        Ok(self.arrangement()?.item_size)
    }

    /// What an item is, in the notation of `struct`.
    #[getter]
    fn format(&self) -> PyResult<Owned<Str>> {
        Str::new(&self.hold()?.format_text())
    }

    /// The number of dimensions.
    #[getter]
    fn ndim(&self) -> PyResult<usize> {
        Ok(self.arrangement()?.dimensions)
    }

    /// The number of items along each dimension.
    #[getter]
    fn shape(&self) -> PyResult<Owned<Tuple>> {
        Tuple::try_collect(self.arrangement()?.shape().iter().copied())
    }

    /// The bytes from one item to the next along each dimension.
    #[getter]
    fn strides(&self) -> PyResult<Owned<Tuple>> {
        Tuple::try_collect(self.arrangement()?.strides().iter().copied())
    }

    /// For an array of pointers, what is added to those of each dimension.
    #[getter]
    fn suboffsets(&self) -> PyResult<Owned<Tuple>> {
        Tuple::try_collect(self.arrangement()?.suboffsets().iter().copied())
    }

    /// Whether the items lie row by row, without gaps.
    #[getter]
    fn c_contiguous(&self) -> PyResult<bool> {
        Ok(self.arrangement()?.is_contiguous(b'C'))
    }

    /// Whether the items lie column by column, without gaps.
    #[getter]
    fn f_contiguous(&self) -> PyResult<bool> {
        Ok(self.arrangement()?.is_contiguous(b'F'))
    }

    /// Whether the items lie in either order, without gaps.
    #[getter]
    fn contiguous(&self) -> PyResult<bool> {
        Ok(self.arrangement()?.is_contiguous(b'A'))
    }
}
