//! Arrays, and the strings that those of `c_char` and `c_wchar` hold.

use super::ctype::{CONSTRUCTORS, CType, Description, Kind};
use super::data::{Data, ZEROED};
use super::layouts::{dealloc, instance_of};
use super::memory::{self, Address, WIDE_SIZE};
use crate::interp::Method;
use crate::object::{Members, within};
use crate::prelude::*;
use crate::types::Slice;
use crate::types::descriptor::GetSetDescriptor;
use crate::types::generic_alias::SUBSCRIPTABLE;
use crate::types::weakref::{Reference, Weak};

/// `item * length`. It is the same class for as long as anything refers to it.
pub fn array_type(item: &Type, length: isize) -> PyResult<Owned> {
    if length < 0 {
        return Err(raise!(ValueError, "Array length must be >= 0, not {length}"));
    }
    let (known, key) = (storage_of(item)?.array_types.get_or_try_init(Dict::new)?, length.into_py()?);
    if let Some(class) = known.get(&key)?.and_then(|reference| Weak::of(&reference)?.target()) {
        return Ok(class);
    }
    let namespace = Dict::new()?;
    namespace.set_str("_length_", length)?;
    namespace.set_str("_type_", item)?;
    let name = Str::format(format_args!("{}_Array_{length}", item.name()))?;
    let class = ArrayType::type_object().instantiate(Args::new(&[
        &name,
        &*Tuple::new(&[Array::type_object()])?,
        &namespace,
    ]))?;
    let forget = Method::new(&*known.get_attr(name!("pop"))?, &key)?;
    known.set(&key, &*Reference::new(&class, Some(&forget))?)?;
    Ok(class)
}

/// The description of what an array or a pointer has as its `_type_`.
pub fn storage_of(element: &Object) -> PyResult<Owned<Description>> {
    Description::of(element).ok_or_else(|| raise!(TypeError, "_type_ must have storage info"))
}

#[layout]
pub struct ArrayType {
    base: CType,
}

/// The metaclass of C arrays.
#[class(
    name = "_ctypes.PyCArrayType", base = CType, flags(BASE_TYPE), basic_size = 0, dealloc = dealloc,
    include(CONSTRUCTORS)
)]
impl ArrayType {
    #[slot]
    fn init(&self, _args: Args<'_>) -> PyResult<()> {
        self.vacancy()?;
        let required = |name: &Str| {
            self.find_attr(name)?.ok_or_else(|| raise!(AttributeError, "class must define a '{name}' attribute"))
        };
        let (length, element) = (array_length(&*required(name!("_length_"))?)?, required(name!("_type_"))?);
        let item = storage_of(&element)?;
        let size = item.size.get().checked_mul(length).filter(|&size| size <= isize::MAX as usize);
        let size = size.ok_or_else(|| raise!(OverflowError, "array too large"))?;
        let mut description = Description::new(Kind::Array, size, item.alignment.get(), &item.format.get());
        description.shape.push(length as isize)?;
        description.shape.extend_from_slice(&item.shape)?;
        description.count.set(length);
        description.has_pointer.set(item.has_pointer.get());
        description.element.set(element.extract::<&Type>()?.retain());
        description.attach(self)?;
        match item.code() {
            Some(b'c') => self.add_properties(&CHARACTERS),
            Some(b'u') => self.add_properties(&WIDE_CHARACTERS),
            _ => Ok(()),
        }
    }

    fn add_properties(&self, members: &'static Members) -> PyResult<()> {
        for descriptor in GetSetDescriptor::of_properties::<Data>(members, self) {
            let descriptor = descriptor?;
            self.store(descriptor.name(), Some(&descriptor))?;
        }
        Ok(())
    }
}

fn array_length(length: &Object) -> PyResult<usize> {
    match length.downcast::<Int>() {
        None => Err(raise!(TypeError, "The '_length_' attribute must be an integer")),
        Some(length) if length.is_negative() => {
            Err(raise!(ValueError, "The '_length_' attribute must not be negative"))
        }
        Some(length) => (length.to_i64().map(|length| length as usize))
            .ok_or_else(|| raise!(OverflowError, "The '_length_' attribute is too large")),
    }
}

/// The items of an array, or those around a pointer's target.
pub struct Row<'a> {
    pub owner: &'a Data,
    pub element: Owned<Type>,
    pub start: Address,
}

impl Row<'_> {
    fn place(&self, index: isize) -> PyResult<Address> {
        Ok(self.start.item(index, Description::of_concrete(&self.element)?.size.get()))
    }

    pub fn get(&self, index: isize) -> PyResult<Owned> {
        self.owner.load(&self.element, index, self.place(index)?)
    }

    pub fn set(&self, index: isize, value: &Object) -> PyResult<()> {
        self.owner.store(&self.element, index, self.place(index)?, value)
    }

    /// Characters come as `bytes` or `str`, and other items as a list.
    pub fn slice(&self, start: isize, step: isize, count: usize) -> PyResult<Owned> {
        let indices = (0..count).map(|number| start.wrapping_add((number as isize).wrapping_mul(step)));
        match Description::of_concrete(&self.element)?.code() {
            Some(b'c') if step == 1 => self.start.item(start, 1).bytes(count).into_py(),
            Some(b'c') => Bytes::build(count, |out| {
                out.iter_mut().zip(indices).for_each(|(out, index)| [*out] = self.start.item(index, 1).read());
                Ok(())
            })
            .into_py(),
            Some(b'u') => memory::wide_text(indices.map(|index| self.start.item(index, WIDE_SIZE))).into_py(),
            _ => HeapVec::try_collect(indices.map(|index| poll().and_then(|()| self.get(index)))).into_py(),
        }
    }
}

#[layout]
pub struct Array {
    base: Data,
}

/// The base of C arrays. A subclass has `_length_` and `_type_`.
#[class(
    name = "_ctypes.Array", base = Data, flags(BASE_TYPE), setup = instance_of::<ArrayType>,
    include(ZEROED, SUBSCRIPTABLE)
)]
impl Array {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        (0..).zip(args.positional()).try_for_each(|(index, value)| self.assign_at(index, Some(value)))
    }

    #[slot(length)]
    #[slot(mapping_length)]
    fn count(&self) -> PyResult<usize> {
        Ok(self.description()?.count.get())
    }

    fn row(&self) -> PyResult<Row<'_>> {
        let element = self.description()?.element.get().ok_or_else(|| raise!(TypeError, "abstract class"))?;
        Ok(Row { owner: self, element, start: self.address() })
    }

    fn checked(&self, index: isize) -> PyResult<isize> {
        let is_within = index >= 0 && (index as usize) < self.count()?;
        is_within.then_some(index).ok_or_else(|| raise!(IndexError, "invalid index"))
    }

    fn position(&self, key: &Object) -> PyResult<isize> {
        let position = within(key.to_isize_or(exc::IndexError)?, self.count()?);
        position.map(|position| position as isize).ok_or_else(|| raise!(IndexError, "invalid index"))
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<Owned> {
        self.row()?.get(self.checked(index)?)
    }

    #[slot(set_item)]
    fn replace_item(&self, index: isize, value: Option<&Object>) -> PyResult<()> {
        self.row()?.set(self.checked(index)?, value.ok_or_else(no_deletion)?)
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        match key.exact::<Slice>() {
            Some(slice) => {
                let selection = slice.bounds()?.select(self.count()?);
                self.row()?.slice(selection.start, selection.step, selection.count)
            }
            None if key.has_index() => self.item(self.position(key)?),
            None => Err(raise!(TypeError, "indices must be integers")),
        }
    }

    #[slot]
    fn set_subscript(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        let value = value.ok_or_else(no_deletion)?;
        let selection = match key.exact::<Slice>() {
            Some(slice) => slice.bounds()?.select(self.count()?),
            None if key.has_index() => return self.replace_item(self.position(key)?, Some(value)),
            None => return Err(raise!(TypeError, "indices must be integer")),
        };
        if value.length().catch(exc::TypeError)? != Some(selection.count) {
            return Err(raise!(ValueError, "Can only assign sequence of same size"));
        }
        (0..).zip(selection.positions()).try_for_each(|(index, position)| {
            poll()?;
            self.replace_item(position as isize, Some(&*value.item_at(index)?))
        })
    }
}

fn no_deletion() -> Raised {
    raise!(TypeError, "Array does not support item deletion")
}

fn assigned(value: Option<&Object>) -> PyResult<&Object> {
    value.ok_or_else(|| raise!(TypeError, "can't delete attribute"))
}

/// Writes bytes, and a terminator if there is room for one.
pub fn write_terminated(place: Address, room: usize, bytes: &[u8]) {
    place.write(bytes);
    place.plus(bytes.len()).fill(0, usize::from(bytes.len() < room));
}

/// The same for `wchar_t`s. `room` counts those.
pub fn write_terminated_wide(place: Address, room: usize, text: &Str) {
    place.write_wide(text);
    place.plus(text.len() * WIDE_SIZE).fill(0, if text.len() < room { WIDE_SIZE } else { 0 });
}

pub fn as_text(value: &Object) -> PyResult<&Str> {
    let wrong = || raise!(TypeError, "unicode string expected instead of {} instance", value.type_name());
    value.downcast().ok_or_else(wrong)
}

#[methods(CHARACTERS)]
impl Data {
    /// All of the bytes.
    #[getter]
    fn raw(&self) -> PyResult<Owned<Bytes>> {
        self.address().bytes(self.size())
    }

    #[setter]
    fn set_raw(&self, value: Option<&Object>) -> PyResult<()> {
        let bytes = value.ok_or_else(|| raise!(AttributeError, "cannot delete attribute"))?.buffer()?;
        self.fitting(&bytes).map(|bytes| self.address().write(bytes))
    }

    /// The bytes before the first zero.
    #[getter(name = "value")]
    fn string(&self) -> PyResult<Owned<Bytes>> {
        self.address().terminated_bytes(self.size())
    }

    #[setter(name = "value")]
    fn set_string(&self, value: Option<&Object>) -> PyResult<()> {
        let value = assigned(value)?;
        let wrong = || raise!(TypeError, "bytes expected instead of {} instance", value.type_name());
        let bytes = self.fitting(value.downcast::<Bytes>().ok_or_else(wrong)?.as_slice())?;
        write_terminated(self.address(), self.size(), bytes);
        Ok(())
    }

    fn fitting<'a>(&self, bytes: &'a [u8]) -> PyResult<&'a [u8]> {
        (bytes.len() <= self.size()).then_some(bytes).ok_or_else(|| raise!(ValueError, "byte string too long"))
    }
}

#[methods(WIDE_CHARACTERS)]
impl Data {
    /// The characters before the first zero.
    #[getter(name = "value")]
    fn wide_string(&self) -> PyResult<Owned<Str>> {
        self.address().terminated_wide_text(self.size() / WIDE_SIZE)
    }

    #[setter(name = "value")]
    fn set_wide_string(&self, value: Option<&Object>) -> PyResult<()> {
        let (text, room) = (as_text(assigned(value)?)?, self.size() / WIDE_SIZE);
        if text.len() > room {
            return Err(raise!(ValueError, "string too long"));
        }
        write_terminated_wide(self.address(), room, text);
        Ok(())
    }
}
