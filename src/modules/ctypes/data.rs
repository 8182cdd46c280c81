//! Instances of C types: their memory, the objects that it points into, and reading and assigning their parts.
//!
//! A part of an instance, such as a field or what a pointer points to, is a view that refers to that instance. The root
//! of each such chain holds whatever any of its parts points into, under a key that spells the path to the part.

use std::cell::Cell;
use std::fmt::Write;

use super::ctype::{Description, Kind};
use super::memory::{Address, Storage};
use crate::object::RawBuffer;
use crate::prelude::*;
use crate::runtime::import_from;

/// All zeroes is a valid value, of this and of each layout that extends it.
#[layout]
pub struct Data {
    base: Object,
    /// The memory of a small instance.
    inline: Cell<u128>,
    address: Cell<Address>,
    size: Cell<usize>,
    #[untraced]
    storage: Storage,
    owns_memory: Cell<bool>,
    /// The instance that this is part of, and which part.
    whole: Field<Data>,
    index: Cell<isize>,
    /// A dict, or for a simple type the one object.
    pub objects: Field,
    /// The `memoryview` that `from_buffer` took.
    lender: Field,
    /// The description that buffers point into. It stays even if the class is changed.
    exported: Field<Description>,
}

const INLINE_SIZE: usize = size_of::<u128>();

impl Data {
    /// An instance of `class` over memory that is not its own. Its `__init__` is not run.
    pub fn at(class: &Type, address: Address) -> PyResult<Owned<Self>> {
        let description = Description::of_concrete(class)?;
        description.is_final.set(true);
        let instance = Self::blank(class)?;
        instance.address.set(address);
        instance.size.set(description.size.get());
        Ok(instance)
    }

    pub fn zeroed(class: &Type) -> PyResult<Owned<Self>> {
        let instance = Self::at(class, Address::NULL)?;
        let (size, alignment) = (instance.size(), instance.description()?.alignment.get());
        instance.address.set(match size.max(alignment) <= INLINE_SIZE {
            true => Address::of(instance.inline.as_ptr()),
            false => instance.storage.grow(size, alignment)?,
        });
        instance.owns_memory.set(true);
        Ok(instance)
    }

    /// An instance made as a script would make one, with a copy of the value at `source`.
    pub fn copied(class: &Object, source: Address, size: usize) -> PyResult<Owned> {
        let instance = class.call(&[])?;
        let data = instance.downcast::<Self>().ok_or_else(|| raise!(TypeError, "not a ctype instance"))?;
        data.address().copy_from(source, size.min(data.size()));
        Ok(instance)
    }

    pub fn address(&self) -> Address {
        self.address.get()
    }

    pub fn size(&self) -> usize {
        self.size.get()
    }

    pub fn description(&self) -> PyResult<Owned<Description>> {
        Description::of_concrete(self.class())
    }

    pub fn resize(&self, size: isize) -> PyResult<()> {
        let description = self.description()?;
        let least = description.size.get();
        let size = usize::try_from(size).ok().filter(|&size| size >= least);
        let size = size.ok_or_else(|| raise!(ValueError, "minimum size is {least}"))?;
        if !self.owns_memory.get() {
            return Err(raise!(ValueError, "Memory cannot be resized because this object doesn't own it"));
        }
        if size > self.storage.capacity().max(INLINE_SIZE) {
            let larger = self.storage.grow(size.max(self.storage.capacity() * 2), description.alignment.get())?;
            larger.copy_from(self.address.replace(larger), self.size());
        }
        self.size.set(size);
        Ok(())
    }

    /// This instance, the one that it is part of, and so on.
    fn chain(&self) -> impl Iterator<Item = Owned<Self>> {
        std::iter::successors(Some(self.retain()), |part| part.whole.get())
    }

    fn root(&self) -> Owned<Self> {
        self.chain().last().unwrap_or_else(|| self.retain())
    }

    /// What a copy of this instance's bytes needs kept alive.
    pub fn kept(&self) -> PyResult<Owned> {
        let root = self.root();
        if !root.objects.is_set() && root.description()?.count.get() > 0 {
            root.objects.set(Dict::new()?.into_object());
        }
        Ok(root.objects.get_or_none())
    }

    /// Keeps an object alive for the sake of part `index`, in place of the last one.
    pub fn keep(&self, index: isize, object: Option<Owned>) -> PyResult<()> {
        let Some(object) = object.filter(|object| !object.is_none()) else { return Ok(()) };
        let kept = self.kept()?;
        let Some(kept) = kept.exact::<Dict>() else {
            self.root().objects.set(object);
            return Ok(());
        };
        let mut key = format!("{:x}", index as u32);
        for part in self.chain().filter(|part| part.whole.is_set()) {
            if key.len() > 250 {
                return Err(raise!(ValueError, "ctypes object structure too deep"));
            }
            _ = write!(key, ":{:x}", part.index.get() as u32);
        }
        kept.set_str(&key, object)
    }

    pub fn borrow_from(&self, lender: Owned) -> PyResult<()> {
        self.lender.set(lender.clone());
        self.keep(-1, Some(lender))
    }

    /// Part `index` as an instance of `class` that shares the memory at `place`.
    pub fn view(&self, class: &Type, index: isize, place: Address) -> PyResult<Owned> {
        let part = Self::at(class, place)?;
        part.whole.set(self.retain());
        part.index.set(index);
        Ok(part.into_object())
    }

    /// Part `index` as a script reads it.
    pub fn load(&self, class: &Type, index: isize, place: Address) -> PyResult<Owned> {
        match Description::of_concrete(class)?.fundamental() {
            Some(scalar) => scalar.load(place),
            None => self.view(class, index, place),
        }
    }

    pub fn store(&self, class: &Type, index: isize, place: Address, value: &Object) -> PyResult<()> {
        self.keep(index, assign(class, place, value)?)
    }
}

/// Writes a value of the type `class`, and gives what that needs kept alive.
fn assign(class: &Type, place: Address, value: &Object) -> PyResult<Option<Owned>> {
    let description = Description::of_concrete(class)?;
    let Some(source) = value.downcast::<Data>() else {
        return match (description.kind, value.downcast::<Tuple>()) {
            (Kind::Simple { scalar, .. }, _) => scalar.store(place, value),
            (_, Some(arguments)) => {
                let explain = |raised| super::reword(raised, exc::RuntimeError, &format!("({}) ", class.name()));
                let made = Object::call(class, arguments.as_slice()).map_err(explain)?;
                crate::object::check_stack(" while assigning to C data")?;
                assign(class, place, &made)
            }
            (Kind::Pointer, _) if value.is_none() => {
                place.point_to(Address::NULL);
                Ok(None)
            }
            _ => Err(raise!(TypeError, "expected {} instance, got {}", class.name(), value.type_name())),
        };
    };
    if value.is_instance(class)? {
        place.copy_from(source.address(), description.size.get().min(source.size()));
        return source.kept().map(Some);
    }
    let (found, target) = (source.description()?, description.element.get());
    if (description.kind, found.kind) == (Kind::Pointer, Kind::Array)
        && target.is_some_and(|it| found.element.holds(&it))
    {
        place.point_to(source.address());
        return (source.kept()?, value).into_py().map(Some);
    }
    let (found, expected) = (value.type_name(), class.name());
    Err(raise!(TypeError, "incompatible types, {found} instance instead of {expected} instance"))
}

/// The base of all C data.
#[class(name = "_ctypes._CData", flags(BASE_TYPE))]
impl Data {
    #[slot(hash)]
    fn refuse_hash(&self) -> PyResult<isize> {
        Err(raise!(TypeError, "unhashable type"))
    }

    #[slot]
    #[expect(unsafe_code)]
    fn get_buffer(&self, view: &mut RawBuffer, request: i32) -> PyResult<()> {
        let description = self.exported.get_or_try_init(|| self.description())?;
        let bytes = std::ptr::slice_from_raw_parts_mut(self.address().as_ptr(), self.size());
        // SAFETY: an instance keeps each block that it has had, and the script answers for an address that it supplied.
        unsafe { view.export_bytes(self, bytes, false, request) }?;
        if self.size() != description.size.get() {
            // No format describes a resized instance.
            return Ok(());
        }
        let layers = std::iter::successors(Some(description.clone()), |layer| layer.of_element());
        let item = layers.take(description.shape.len() + 1).last();
        view.item_size = item.map_or(1, |item| item.size.get() as isize);
        view.format = description.format.get().data().cast();
        view.dimensions = description.shape.len() as i32;
        view.shape = if description.shape.is_empty() { std::ptr::null_mut() } else { description.shape.raw() };
        view.strides = std::ptr::null_mut();
        Ok(())
    }

    /// The instance that this one shares its memory with, as a part of it.
    #[getter]
    fn _b_base_(&self) -> Option<Owned<Self>> {
        self.whole.get()
    }

    /// Whether the memory is the instance's own.
    #[getter]
    fn _b_needsfree_(&self) -> u8 {
        self.owns_memory.get().into()
    }

    /// The objects that the memory points into. They are shown only for debugging.
    #[getter]
    fn _objects(&self) -> Owned {
        self.objects.get_or_none()
    }

    /// What a foreign function returns for this instance as an output parameter.
    #[method]
    fn __ctypes_from_outparam__(&self) -> PyResult<Owned> {
        self.description()?.fundamental().map_or_else(|| Ok(self.to_object()), |scalar| scalar.load(self.address()))
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        if self.description()?.has_pointer.get() {
            return Err(raise!(ValueError, "ctypes objects containing pointers cannot be pickled"));
        }
        let state = (self.get_attr(name!("__dict__"))?, self.address().bytes(self.size())?);
        (import_from("_ctypes", name!("_unpickle"))?, (self.class(), state)).into_py()
    }

    #[method]
    fn __setstate__(&self, dict: &Dict, data: crate::object::Buffer) -> PyResult<()> {
        self.address().write(&data[..data.len().min(self.size())]);
        let own = self.get_attr(name!("__dict__"))?;
        let Some(own) = own.downcast::<Dict>() else {
            let (class, found) = (self.type_name(), own.type_name());
            return Err(raise!(TypeError, "{class}.__dict__ must be a dictionary, not {found}"));
        };
        own.update(dict)
    }
}

/// For `include`: the `__new__` of C data that needs nothing more.
#[methods(ZEROED)]
impl Data {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::zeroed(class)
    }
}

/// For `include`: the truth of a scalar or a pointer.
#[methods(TRUTH)]
impl Data {
    #[slot]
    fn truth(&self) -> bool {
        (0..self.size()).any(|offset| self.address().plus(offset).read() != [0])
    }
}
