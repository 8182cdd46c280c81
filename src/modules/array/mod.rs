//! `array`: the storage of an array, and making one.

mod conversion;
mod item;
mod sequence;

use std::cell::{Cell, Ref, RefCell};
use std::ops::Range;

use self::item::{ItemType, MachineFormat, TYPE_CODES};
use crate::object::RawBuffer;
use crate::prelude::*;
use crate::types::generic_alias::SUBSCRIPTABLE;
use crate::types::scalar::Kind;
use crate::types::{ByteArray, codecs};

#[layout]
pub struct Array {
    base: Object,
    #[untraced]
    item_type: ItemType,
    bytes: RefCell<HeapVec<u8>>,
    /// The number of items, where an exported buffer can point to it.
    length: Cell<isize>,
    /// While there are any, the items cannot move or change in number.
    exports: Cell<usize>,
    #[weaklist]
    weaklist: WeakList,
}

fn type_code(function: &str, position: usize, code: &Object) -> PyResult<u32> {
    let wanted = format_args!("argument {position} must be a unicode character");
    let text =
        code.downcast::<Str>().ok_or_else(|| raise!(TypeError, "{function}() {wanted}, not {}", code.type_name()))?;
    text.only_char().ok_or_else(|| raise!(TypeError, "{function}() {wanted}, not a string of length {}", text.len()))
}

/// A sequence of numbers or characters of one kind, stored as C would.
///
/// The type code is b, h, i, l or q for signed integers, the same in upper case for unsigned ones, f or d for floats,
/// and w for characters.
#[class(
    name = "array.array",
    flags(BASE_TYPE, SEQUENCE),
    doc_signature = "(typecode, initializer=(), /)",
    include(sequence::SEQUENCE, conversion::CONVERSION, SUBSCRIPTABLE)
)]
impl Array {
    fn with_bytes(class: &Type, item_type: ItemType, bytes: HeapVec<u8>) -> PyResult<Owned<Self>> {
        let length = Cell::new((bytes.len() / item_type.size()) as isize);
        Self {
            base: Object::blank(),
            item_type,
            bytes: bytes.into(),
            length,
            exports: 0.into(),
            weaklist: WeakList::empty(),
        }
        .allocate_as(class)
    }

    /// A plain array with the same type of item.
    fn similar(&self, bytes: HeapVec<u8>) -> PyResult<Owned<Self>> {
        Self::with_bytes(Self::type_object(), self.item_type, bytes)
    }

    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        let has_own_init =
            class.init.get().map(|it| it as usize) != Self::type_object().init.get().map(|it| it as usize);
        let (code, initializer) =
            match if has_own_init { args.positional() } else { args.reject_keywords("array.array")? } {
                [] => return Err(raise!(TypeError, "array() takes at least 1 argument (0 given)")),
                [code] => (type_code("array", 1, code)?, None),
                [code, initializer] => (type_code("array", 1, code)?, Some(*initializer)),
                more => return Err(raise!(TypeError, "array() takes at most 2 arguments ({} given)", more.len())),
            };
        if code == 'u'.into() {
            let message = "The 'u' type code is deprecated and will be removed in Python 3.16";
            crate::runtime::warn(exc::DeprecationWarning, message, 1)?;
        }
        crate::runtime::audit("array.__new__", || (Str::from_char(code), initializer))?;
        let item_type = ItemType::of(code);
        let item_type = item_type
            .ok_or_else(|| raise!(ValueError, "bad typecode (must be b, B, u, w, h, H, i, I, l, L, q, Q, f or d)"))?;
        let array = Self::with_bytes(class, item_type, HeapVec::new())?;
        initializer.map_or(Ok(()), |initializer| array.fill(initializer)).map(|()| array)
    }

    fn fill(&self, source: &Object) -> PyResult<()> {
        let refuse = |what| {
            raise!(TypeError, "cannot use {what} to initialize an array with typecode '{}'", self.item_type.code)
        };
        match (source.downcast::<Str>(), source.downcast::<Self>()) {
            (Some(text), _) if self.item_type.is_text() => self.fromunicode(text),
            (Some(_), _) => Err(refuse("a str")),
            (_, Some(other)) if other.item_type.is_text() && !self.item_type.is_text() => {
                Err(refuse("a unicode array"))
            }
            (_, Some(other)) if other.item_type.code == self.item_type.code => self.append_bytes(&other.bytes()),
            _ if source.is_a::<Bytes>() || source.is_a::<ByteArray>() => self.frombytes(source),
            _ => self.append_all(source),
        }
    }

    #[inline]
    fn len(&self) -> usize {
        self.length.get() as usize
    }

    #[inline]
    fn bytes(&self) -> Ref<'_, HeapVec<u8>> {
        self.bytes.borrow()
    }

    /// The bytes that a range of items takes.
    #[inline]
    fn extent(&self, items: Range<usize>) -> Range<usize> {
        items.start * self.item_type.size()..items.end * self.item_type.size()
    }

    #[inline]
    fn get(&self, position: usize) -> Option<PyResult<Owned>> {
        (position < self.len()).then(|| self.item_type.read(&self.bytes()[position * self.item_type.size()..]))
    }

    /// Lets `change`, which runs no Python code, alter the number of items.
    #[inline]
    fn resize(&self, change: impl FnOnce(&mut HeapVec<u8>) -> PyResult<()>) -> PyResult<()> {
        if self.exports.get() > 0 {
            return Err(raise!(BufferError, "cannot resize an array that is exporting buffers"));
        }
        let mut bytes = self.bytes.borrow_mut();
        let (result, length) = (change(&mut bytes), bytes.len());
        if length < bytes.capacity() / 4 && length < self.extent(0..self.len()).end {
            bytes.shrink_to(length);
        }
        self.length.set((length >> self.item_type.size().trailing_zeros()) as isize);
        result
    }

    /// Replaces a range of items with those in `new`, which are not the array's own.
    fn splice(&self, items: Range<usize>, new: &[u8]) -> PyResult<()> {
        let old = self.extent(items);
        if old.len() == new.len() {
            self.bytes.borrow_mut()[old].copy_from_slice(new);
            return Ok(());
        }
        self.resize(|bytes| {
            let (before, after) = (bytes.len(), bytes.len() - old.len() + new.len());
            bytes.resize(before.max(after), 0)?;
            bytes.copy_within(old.end..before, old.start + new.len());
            bytes[old.start..][..new.len()].copy_from_slice(new);
            bytes.truncate(after);
            Ok(())
        })
    }

    #[inline]
    fn append_bytes(&self, new: &[u8]) -> PyResult<()> {
        if new.is_empty() { Ok(()) } else { self.resize(|bytes| bytes.extend_from_slice(new)) }
    }

    fn append_all(&self, iterable: &Object) -> PyResult<()> {
        iterable.iterate()?.try_for_each(|item| self.append(&*item?))
    }

    #[slot]
    #[expect(unsafe_code)]
    fn get_buffer(&self, view: &mut RawBuffer, request: i32) -> PyResult<()> {
        let memory = std::ptr::from_mut::<[u8]>(&mut self.bytes.borrow_mut());
        // SAFETY: an array is not resized while it counts an export.
        unsafe { view.export_bytes(self, memory, false, request) }?;
        view.item_size = self.item_type.size() as isize;
        if !view.format.is_null() {
            view.format = self.item_type.format.as_ptr();
        }
        if !view.shape.is_null() {
            view.shape = self.length.as_ptr();
        }
        self.exports.update(|count| count + 1);
        Ok(())
    }

    #[slot]
    fn release_buffer(&self, _view: &mut RawBuffer) {
        self.exports.update(|count| count.saturating_sub(1));
    }
}

pub struct Arrays;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Array>()?;
    module.add("ArrayType", Array::type_object())?;
    let interface = crate::runtime::import_from("_collections_abc", name!("MutableSequence"))?;
    interface.call_method(name!("register"), &[Array::type_object()])?;
    module.add("typecodes", TYPE_CODES)
}

/// Compact sequences of numbers.
#[module(name = "array", exec = exec)]
impl Arrays {
    /// Unpickles an array, whose items may come from a machine of another kind.
    #[function]
    fn _array_reconstructor(
        arraytype: &Object,
        typecode: &Object,
        mformat_code: i32,
        items: &Object,
    ) -> PyResult<Owned<Array>> {
        let code = type_code("_array_reconstructor", 2, typecode)?;
        let class = arraytype.downcast::<Type>();
        let class = class
            .ok_or_else(|| raise!(TypeError, "first argument must be a type object, not {}", arraytype.type_name()))?;
        if !class.is_subtype(Array::type_object()) {
            return Err(raise!(TypeError, "{} is not a subtype of array.array", class.name()));
        }
        let item_type =
            ItemType::of(code).ok_or_else(|| raise!(ValueError, "second argument must be a valid type code"))?;
        let format = MachineFormat::numbered(mformat_code as usize);
        let format = format.ok_or_else(|| raise!(ValueError, "third argument must be a valid machine format code."))?;
        let bytes = items
            .downcast::<Bytes>()
            .ok_or_else(|| raise!(TypeError, "fourth argument should be bytes, not {}", items.type_name()))?;
        let filled = |item_type, source: &Object| {
            Array::with_bytes(class, item_type, HeapVec::new()).and_then(|array| array.fill(source).map(|()| array))
        };
        match format {
            _ if item_type.machine_format() == Some(mformat_code as usize) => filled(item_type, bytes),
            MachineFormat::Text(encoding) => {
                filled(item_type, &*codecs::decode(bytes.as_slice(), encoding, "surrogatepass")?)
            }
            MachineFormat::Numbers(scalar) if !bytes.len().is_multiple_of(scalar.size) => {
                Err(raise!(ValueError, "bytes length is not a multiple of item size"))
            }
            MachineFormat::Numbers(scalar) => {
                // Integers keep their width, whatever it is called here.
                let mut known = TYPE_CODES.chars().rev().filter_map(|code| ItemType::of(code.into()));
                let alike = known
                    .find(|it| scalar.kind != Kind::Float && (it.scalar.kind, it.size()) == (scalar.kind, scalar.size));
                let numbers = List::collect(bytes.as_slice().chunks_exact(scalar.size).map(|item| scalar.read(item)))?;
                filled(alike.unwrap_or(item_type), &numbers)
            }
        }
    }
}
