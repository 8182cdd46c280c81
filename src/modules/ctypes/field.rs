//! `CField`: the descriptor for a field of a structure or a union.

use std::cell::Cell;

use super::array::{as_text, write_terminated, write_terminated_wide};
use super::ctype::{Description, Kind};
use super::data::Data;
use super::memory::{Address, WIDE_SIZE};
use super::scalar::{Bits, Scalar};
use crate::prelude::*;

/// How a field is read and written.
#[derive(Clone, Copy)]
pub enum Access {
    Whole,
    Bits(Scalar, Bits),
    /// An array of characters, which stands for the string in it.
    Bytes,
    Text,
}

#[layout]
pub struct Member {
    base: Object,
    pub name: Owned<Str>,
    pub class: Owned<Type>,
    pub offset: usize,
    size: usize,
    /// Its place among all the fields of the record.
    pub index: Cell<isize>,
    #[untraced]
    pub access: Access,
    pub is_anonymous: Cell<bool>,
}

fn bit_field(name: &Str, class: &Type, description: &Description, count: u32, offset: u32) -> PyResult<Access> {
    let scalar = description.scalar().filter(|scalar| scalar.is_integer() || b"?v".contains(&scalar.code));
    let scalar = scalar.ok_or_else(|| raise!(TypeError, "bit fields not allowed for type {}", class.name()))?;
    let (name, room) = (name.as_object().repr()?, scalar.size() as u32 * 8);
    match count {
        0 => Err(raise!(ValueError, "number of bits invalid for bit field {name}")),
        _ if offset.saturating_add(count) > room => {
            Err(raise!(ValueError, "bit field {name} overflows its type ({offset} + {count} > {room})"))
        }
        _ => Ok(Access::Bits(scalar, Bits { offset, count })),
    }
}

/// A field of a structure or a union.
#[class(name = "ctypes.CField", fields = fields!(Member: c"name" readonly name, c"type" readonly class))]
impl Member {
    #[slot]
    fn new(
        _class: &Type,
        #[keyword] name: &Str,
        r#type: &Object,
        byte_size: isize,
        byte_offset: isize,
        index: isize,
        #[name("_internal_use")] is_internal: bool,
        #[default(None)] bit_size: Option<u32>,
        #[default(None)] bit_offset: Option<u32>,
    ) -> PyResult<Owned<Self>> {
        let shown = name.as_object().repr()?;
        if !is_internal {
            return Err(raise!(TypeError, "cannot create {} object", Self::type_object().name()));
        }
        let (Some(description), Some(class)) = (Description::of(r#type), r#type.downcast::<Type>()) else {
            return Err(raise!(TypeError, "type of field {shown} must be a C type"));
        };
        let size = description.size.get();
        if byte_size != size as isize {
            return Err(raise!(
                ValueError,
                "byte size of field {shown} ({byte_size}) does not match type size ({size})"
            ));
        }
        let item_code = description.of_element().and_then(|item| item.code());
        let access = match (bit_size, description.kind, item_code) {
            (Some(count), ..) => bit_field(name, class, &description, count, bit_offset.unwrap_or(0))?,
            (None, Kind::Array, Some(b'c')) => Access::Bytes,
            (None, Kind::Array, Some(b'u')) => Access::Text,
            _ => Access::Whole,
        };
        let (name, class, offset) = (name.to_exact()?, class.retain(), byte_offset as usize);
        let (index, is_anonymous) = (Cell::new(index), Cell::new(false));
        Self { base: Object::blank(), name, class, offset, size, index, access, is_anonymous }.allocate()
    }

    /// This field of the record that `outer` holds, as seen from the record that holds `outer`.
    pub fn within(&self, outer: &Self) -> PyResult<Owned<Self>> {
        Self {
            base: Object::blank(),
            name: self.name.clone(),
            class: self.class.clone(),
            offset: outer.offset + self.offset,
            index: Cell::new(outer.index.get() + self.index.get()),
            is_anonymous: self.is_anonymous.clone(),
            ..*self
        }
        .allocate()
    }

    fn locate<'a>(&self, instance: &'a Object) -> PyResult<(&'a Data, Address)> {
        // The integer of a packed bit field may reach beyond the record, so only its start is checked.
        let extent = if self.bits().is_some() { 1 } else { self.size };
        let record = instance.downcast::<Data>().filter(|record| self.offset.saturating_add(extent) <= record.size());
        let record = record.ok_or_else(|| raise!(TypeError, "not a ctype instance"))?;
        Ok((record, record.address().plus(self.offset)))
    }

    #[slot]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        let Some(instance) = instance else { return Ok(self.to_object()) };
        let (record, place) = self.locate(instance)?;
        match self.access {
            Access::Whole => record.load(&self.class, self.index.get(), place),
            Access::Bits(scalar, bits) => scalar.load_bits(place, bits),
            Access::Bytes => place.terminated_bytes(self.size).into_py(),
            Access::Text => place.terminated_wide_text(self.size / WIDE_SIZE).into_py(),
        }
    }

    #[slot]
    fn descr_set(&self, instance: &Object, value: Option<&Object>) -> PyResult<()> {
        let (record, place) = self.locate(instance)?;
        let value = value.ok_or_else(|| raise!(TypeError, "can't delete attribute"))?;
        let check_length = |what: &str, length: usize, room: usize| match length <= room {
            true => Ok(room),
            false => Err(raise!(ValueError, "{what} too long ({length}, maximum length {room})")),
        };
        match self.access {
            Access::Whole => record.store(&self.class, self.index.get(), place, value),
            Access::Bits(scalar, bits) => match value.downcast::<Data>().filter(|it| it.has_type(&self.class)) {
                Some(instance) => scalar.store_bits(place, bits, &*scalar.load(instance.address())?),
                None => scalar.store_bits(place, bits, value),
            },
            Access::Bytes => {
                let wrong = || raise!(TypeError, "expected bytes, {} found", value.type_name());
                let bytes = value.downcast::<Bytes>().ok_or_else(wrong)?.as_slice();
                let bytes = &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())];
                check_length("bytes", bytes.len(), self.size).map(|room| write_terminated(place, room, bytes))
            }
            Access::Text => {
                let text = as_text(value)?;
                let room = check_length("string", text.len(), self.size / WIDE_SIZE);
                room.map(|room| write_terminated_wide(place, room, text))
            }
        }
    }

    fn bits(&self) -> Option<Bits> {
        match self.access {
            Access::Bits(_, bits) => Some(bits),
            _ => None,
        }
    }

    #[slot(repr)]
    fn describe(&self) -> PyResult<Owned<Str>> {
        let extent = match self.bits() {
            Some(Bits { offset, count }) => format!("bit_size={count}, bit_offset={offset}"),
            None => format!("size={}", self.size),
        };
        let (name, class, offset) = (self.name.as_object().repr()?, self.class.name(), self.offset);
        Str::format(format_args!("<ctypes.CField {name} type={class}, ofs={offset}, {extent}>"))
    }

    /// How many bytes come before the field, or before the integer that holds a bit field.
    #[getter]
    #[getter(name = "offset")]
    fn byte_offset(&self) -> usize {
        self.offset
    }

    /// The size of the field's type.
    #[getter]
    fn byte_size(&self) -> usize {
        self.size
    }

    /// The same as `byte_size`, except that a bit field has its width and offset packed here.
    #[getter]
    fn size(&self) -> usize {
        self.bits().map_or(self.size, |bits| (bits.count << 16 | bits.offset) as usize)
    }

    /// How many bits the field takes.
    #[getter]
    fn bit_size(&self) -> i128 {
        self.bits().map_or(self.size as i128 * 8, |bits| bits.count.into())
    }

    /// How many less significant bits a bit field's integer has.
    #[getter]
    fn bit_offset(&self) -> u32 {
        self.bits().map_or(0, |bits| bits.offset)
    }

    #[getter]
    fn is_bitfield(&self) -> bool {
        self.bits().is_some()
    }

    #[getter]
    fn is_anonymous(&self) -> bool {
        self.is_anonymous.get()
    }
}
