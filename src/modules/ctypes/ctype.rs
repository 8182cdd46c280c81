//! The classes of C data: the base of their metaclasses, and the description that each such class carries.

use std::cell::Cell;
use std::ffi::CStr;

use super::array::array_type;
use super::data::Data;
use super::function::Prototype;
use super::layouts::dealloc;
use super::library;
use super::memory::{Address, POINTER_SIZE};
use super::parameter::{self, Parameter};
use super::scalar::Scalar;
use crate::object::{Buffer, HeapType, Visitor};
use crate::prelude::*;
use crate::runtime::audit;
use crate::types::MemoryView;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Read from a field, an item or a result, a fundamental one gives its value. A subclass of that gives an instance.
    Simple {
        scalar: Scalar,
        is_fundamental: bool,
    },
    Array,
    Pointer,
    Function,
    /// A structure or a union.
    Record,
}

/// A C type. Classes are changed by `_fields_` and `set_type` after they are made.
#[layout]
pub struct Description {
    base: Object,
    #[untraced]
    pub kind: Kind,
    pub size: Cell<usize>,
    pub alignment: Cell<usize>,
    /// How many items or fields it has.
    pub count: Cell<usize>,
    /// The type is in use, so its layout can no longer change.
    pub is_final: Cell<bool>,
    pub has_pointer: Cell<bool>,
    /// As the buffer protocol wants it. An array has that of its innermost items.
    #[untraced]
    pub format: Held<Bytes>,
    pub shape: HeapVec<isize>,
    /// What an array holds, or a pointer points to.
    pub element: Field<Type>,
    /// A record's `CField`s, with the inherited ones first.
    pub fields: Field<Tuple>,
    pub prototype: Prototype,
    pub pointer_type: Field,
    /// Weak references to the array types of this one, by length.
    pub array_types: Field<Dict>,
}

#[class(name = "_ctypes.Description")]
impl Description {
    pub fn new(kind: Kind, size: usize, alignment: usize, format: &Bytes) -> Self {
        Self {
            base: Object::blank(),
            kind,
            size: Cell::new(size),
            alignment: Cell::new(alignment),
            count: Cell::new(0),
            is_final: Cell::new(false),
            has_pointer: Cell::new(false),
            format: Held::new(format.retain()),
            shape: HeapVec::new(),
            element: Field::empty(),
            fields: Field::empty(),
            prototype: Prototype::default(),
            pointer_type: Field::empty(),
            array_types: Field::empty(),
        }
    }

    /// A pointer to data or to code. It counts its targets as items, since it keeps them alive as an array would.
    pub fn of_pointer(kind: Kind, format: &[u8]) -> PyResult<Self> {
        let description = Self::new(kind, POINTER_SIZE, POINTER_SIZE, &*Bytes::new(format)?);
        description.count.set(2);
        description.has_pointer.set(true);
        Ok(description)
    }

    /// That of a class, unless it is abstract or no class of C data at all.
    pub fn of(class: &Object) -> Option<Owned<Self>> {
        class.downcast::<CType>()?.description()?.get()
    }

    pub fn of_concrete(class: &Object) -> PyResult<Owned<Self>> {
        Self::of(class).ok_or_else(|| raise!(TypeError, "abstract class"))
    }

    pub fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Simple { scalar, .. } => Some(scalar),
            _ => None,
        }
    }

    pub fn fundamental(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Simple { scalar, is_fundamental: true } => Some(scalar),
            _ => None,
        }
    }

    pub fn code(&self) -> Option<u8> {
        self.scalar().map(|scalar| scalar.code)
    }

    pub fn of_element(&self) -> Option<Owned<Self>> {
        Self::of(&*self.element.get()?)
    }

    /// Gives the description to its class, for good.
    pub fn attach(self, class: &CType) -> PyResult<Owned<Self>> {
        let (field, description) = (class.vacancy()?, self.allocate()?);
        field.set(description.clone());
        Ok(description)
    }
}

/// A class of C data. A heap type has the field for its description after it. The abstract bases are static and do not.
#[layout(custom_traverse)]
pub struct CType {
    base: Type,
}

impl Traverse for CType {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.base.traverse(visit);
        self.description().into_iter().for_each(|description| description.traverse(visit));
    }

    fn break_cycles(&self) {
        self.base.break_cycles();
    }
}

/// What the metaclasses of C data have in common.
#[class(
    name = "_ctypes.CType_Type", base = Type, flags(BASE_TYPE), dealloc = dealloc,
    basic_size = size_of::<HeapType>() + size_of::<Field>()
)]
impl CType {
    /// The field for the description, while it is empty.
    pub fn vacancy(&self) -> PyResult<&Field<Description>> {
        let vacant = self.description().filter(|field| !field.is_set());
        vacant.ok_or_else(|| raise!(SystemError, "class \"{}\" already initialized", self.name()))
    }

    pub fn base_class(&self) -> Option<Owned<Type>> {
        self.base.base.get()
    }

    /// An attribute that the class does not just inherit.
    pub fn own_attribute(&self, name: &Str) -> Option<Owned> {
        self.attributes().get_str(name)
    }

    #[slot]
    fn repeat(&self, length: isize) -> PyResult<Owned> {
        array_type(self, length)
    }

    #[getter]
    fn __pointer_type__(&self) -> PyResult<Owned> {
        match Description::of(self).and_then(|description| description.pointer_type.get()) {
            Some(pointer_type) => Ok(pointer_type),
            None => Err(raise!(AttributeError, "{} has no attribute '__pointer_type__'", self.repr()?)),
        }
    }

    #[setter]
    fn set___pointer_type__(&self, value: Option<&Object>) -> PyResult<()> {
        let Some(description) = Description::of(self) else {
            return Err(raise!(TypeError, "{} must have storage info", self.repr()?));
        };
        description.pointer_type.set(value.map(Object::retain));
        Ok(())
    }
}

/// The part of a buffer that an instance takes, starting at `offset`.
fn window(buffer: &[u8], offset: isize, size: usize) -> PyResult<&[u8]> {
    let start = usize::try_from(offset).map_err(|_| raise!(ValueError, "offset cannot be negative"))?;
    let (length, end) = (buffer.len(), start + size);
    let too_small = || raise!(ValueError, "Buffer size too small ({length} instead of at least {end} bytes)");
    let window = buffer.get(start..end).ok_or_else(too_small)?;
    audit("ctypes.cdata/buffer", || (Address::of(buffer), length, offset))?;
    Ok(window)
}

#[methods(CONSTRUCTORS)]
impl CType {
    /// An instance over the memory at an address.
    #[method(name = "from_address")]
    fn over_address(&self, value: &Object) -> PyResult<Owned<Data>> {
        if !value.is_a::<Int>() {
            return Err(raise!(TypeError, "integer expected"));
        }
        self.at(value.extract()?)
    }

    fn at(&self, address: Address) -> PyResult<Owned<Data>> {
        audit("ctypes.cdata", || (address,))?;
        Data::at(self, address)
    }

    /// An instance that shares the memory of a writable buffer.
    #[method(name = "from_buffer")]
    fn over_buffer(&self, obj: &Object, #[default(0)] offset: isize) -> PyResult<Owned<Data>> {
        let (size, view) = (Description::of_concrete(self)?.size.get(), MemoryView::new(obj)?);
        if view.arrangement()?.is_readonly {
            return Err(raise!(TypeError, "underlying buffer is not writable"));
        }
        if !view.arrangement()?.is_contiguous(b'C') {
            return Err(raise!(TypeError, "underlying buffer is not C contiguous"));
        }
        let instance = self.at(Address::of(window(&view.buffer()?, offset, size)?))?;
        instance.borrow_from(view.into_object()).map(|()| instance)
    }

    /// An instance with a copy of what a buffer holds.
    #[method(name = "from_buffer_copy")]
    fn copying_buffer(&self, buffer: Buffer, #[default(0)] offset: isize) -> PyResult<Owned<Data>> {
        let source = window(&buffer, offset, Description::of_concrete(self)?.size.get())?;
        let instance = Data::zeroed(self)?;
        instance.address().write(&source[..source.len().min(instance.size())]);
        Ok(instance)
    }

    /// An instance over a variable that a shared library exports.
    #[method]
    fn in_dll(&self, dll: &Object, name: &CStr) -> PyResult<Owned<Data>> {
        audit("ctypes.dlsym", || (dll, name.to_string_lossy().into_owned()))?;
        self.at(library::symbol(library::handle_of(dll)?, name, exc::ValueError, "symbol")?)
    }

    /// Checks an argument for a foreign function, and gives what is to be passed.
    #[method(name = "from_param")]
    pub fn check_argument(&self, value: &Object) -> PyResult<Owned> {
        if value.is_instance(self)? {
            return Ok(value.retain());
        }
        let expected = self.name().to_owned();
        if let Some(parameter) = value.exact::<Parameter>() {
            let (target, element) = (parameter.object(), Description::of(self).and_then(|it| it.element.get()));
            return match element.map_or(Ok(false), |element| target.is_instance(&element))? {
                true => Ok(value.retain()),
                false => {
                    Err(raise!(TypeError, "expected {expected} instance instead of pointer to {}", target.type_name()))
                }
            };
        }
        let converted = parameter::unwrapping(value, |inner| self.check_argument(inner))?;
        converted.ok_or_else(|| raise!(TypeError, "expected {expected} instance instead of {}", value.type_name()))
    }
}
