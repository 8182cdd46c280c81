//! Arguments for foreign functions: what `byref` and `from_param` give, and how any object is passed.

use super::ctype::Kind;
use super::data::Data;
use super::foreign::Passing;
use super::memory::Address;
use super::scalar::{Encoded, Scalar};
use crate::object::check_stack;
use crate::prelude::*;

/// A scalar that is ready to be passed.
#[layout]
pub struct Parameter {
    base: Object,
    pub code: u8,
    value: Encoded,
}

/// An argument that has been converted for a foreign function.
#[class(name = "_ctypes.CArgObject")]
impl Parameter {
    pub fn new(code: u8, value: Encoded) -> PyResult<Owned> {
        Self { base: Object::blank(), code, value }.allocate().into_py()
    }

    pub fn reference(target: &Data, offset: isize) -> PyResult<Owned> {
        Self::new(b'P', Encoded::pointer(target.address().item(offset, 1), Some(target.to_object())))
    }

    /// The object that the argument points into.
    #[getter(name = "_obj")]
    pub fn object(&self) -> &Object {
        self.value.keep.as_deref().unwrap_or(none())
    }

    #[slot(repr)]
    fn describe(&self) -> PyResult<Owned<Str>> {
        let (scalar, bytes) = (Scalar::new(self.code), &self.value.bytes);
        let detail = match (self.code, bytes[0]) {
            (b'c', byte @ b' '..=b'~') if !b"\\'".contains(&byte) => format!("('{}')", byte as char),
            (b'c', byte) => format!("('\\x{byte:02x}')"),
            (b'z' | b'Z' | b'P', _) => format!("({:#x})", Address::of(bytes).follow().0),
            (code, _) if scalar.is_integer() || b"fd".contains(&code) => format!("({})", scalar.decode(bytes)?.repr()?),
            _ => format!("at {:#x}", self.id()),
        };
        Str::format(format_args!("<cparam '{}' {detail}>", self.code as char))
    }
}

/// Converts the object that `value` names as its `_as_parameter_`, if it names one.
pub fn unwrapping<T>(value: &Object, convert: impl FnOnce(&Object) -> PyResult<T>) -> PyResult<Option<T>> {
    let Some(inner) = value.find_attr(name!("_as_parameter_"))? else { return Ok(None) };
    check_stack(" while processing _as_parameter_")?;
    let converted = convert(&inner);
    // Not a tail call, so that a cycle of wrappers runs out of stack.
    drop(inner);
    converted.map(Some)
}

/// One argument of a call, with a copy of its value.
pub struct Argument {
    pub passing: Passing,
    value: Encoded,
    /// The value of a record, which may be of any size. Registers are loaded in whole words, hence the unit.
    record: HeapVec<u128>,
}

impl Argument {
    pub fn scalar(code: u8, value: Encoded) -> Self {
        Self { passing: Passing::Scalar(Scalar::new(code)), value, record: HeapVec::new() }
    }

    /// How C gets an object when no prototype says otherwise. `number` counts from one.
    pub fn of(object: &Object, number: usize) -> PyResult<Self> {
        if let Some(parameter) = object.exact::<Parameter>() {
            return Ok(Self::scalar(parameter.code, parameter.value.clone()));
        }
        if let Some(data) = object.downcast() {
            return Self::of_data(data);
        }
        let code = match object.downcast::<Int>() {
            Some(_) if object.extract::<Address>().catch(exc::OverflowError)?.is_none() => {
                return Err(raise!(OverflowError, "int too long to convert"));
            }
            Some(_) => b'i',
            None if object.is_none() || object.is_a::<Bytes>() => b'z',
            None if object.is_a::<Str>() => b'Z',
            None => {
                let converted = unwrapping(object, |inner| Self::of(inner, number))?;
                return converted.ok_or_else(|| raise!(TypeError, "Don't know how to convert parameter {number}"));
            }
        };
        Ok(Self::scalar(code, Scalar::new(code).encode(object)?))
    }

    fn of_data(data: &Data) -> PyResult<Self> {
        let description = data.description()?;
        let (mut value, size) = (Encoded::pointer(data.address(), Some(data.to_object())), description.size.get());
        let mut record = HeapVec::new();
        match description.kind {
            Kind::Array => {}
            Kind::Record => {
                record.resize(size / size_of::<u128>() + 1, 0)?;
                Address::of(record.raw()).copy_from(data.address(), size.min(data.size()));
            }
            _ => data.address().read_into(&mut value.bytes[..size]),
        }
        Ok(Self { passing: Passing::of(&description)?, value, record })
    }

    pub fn address(&self) -> Address {
        if self.record.is_empty() { Address::of(&self.value.bytes) } else { Address::of(self.record.raw()) }
    }
}
