//! SQLite's values as objects and back, with the adapters and converters that scripts register.

use super::State;
use super::error::Kind;
use crate::object::state;
use crate::prelude::*;
use crate::types::{ByteArray, codecs};

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(&'a [u8]),
    Blob(&'a [u8]),
}

impl Value<'_> {
    /// Lends an object's value, unless it is of no type that SQLite has.
    pub fn of<R>(object: &Object, take: impl FnOnce(Value<'_>) -> R) -> PyResult<Option<R>> {
        let too_large = || raise!(OverflowError, "Python int too large to convert to SQLite INTEGER");
        Ok(Some(match object {
            _ if object.is_none() => take(Value::Null),
            _ if let Some(number) = object.downcast::<Int>() => {
                take(Value::Integer(number.to_i64().ok_or_else(too_large)?))
            }
            _ if let Some(text) = object.downcast::<Str>() => take(Value::Text(text.to_str()?.as_bytes())),
            _ if let Some(number) = object.downcast::<Float>() => take(Value::Real(number.value())),
            _ if object.has_buffer() => take(Value::Blob(&object.buffer()?)),
            _ => return Ok(None),
        }))
    }
}

impl IntoPy for Value<'_> {
    fn into_py(self) -> PyResult<Owned> {
        match self {
            Self::Null => ().into_py(),
            Self::Integer(number) => number.into_py(),
            Self::Real(number) => number.into_py(),
            Self::Text(text) => codecs::decode_utf8(text, "strict", true).map(|(text, _)| text.into_object()),
            Self::Blob(bytes) => bytes.into_py(),
        }
    }
}

#[layout]
pub struct PrepareProtocol {
    base: Object,
}

/// The protocol of PEP 246 that an object's `__conform__` is asked for when it is bound to a parameter.
#[class(name = "sqlite3.PrepareProtocol")]
impl PrepareProtocol {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank() }.allocate_as(class)
    }
}

/// Whether instances of a class are bound as they are, as long as no adapter is registered for any such class.
pub fn is_plain(class: &Object) -> bool {
    let plain = [Int::type_object(), Str::type_object(), none().class(), Float::type_object(), Bytes::type_object()];
    plain.into_iter().chain([Bool::type_object(), ByteArray::type_object()]).any(|plain| plain.is(class))
}

/// What an adapter, the protocol or the object itself makes of an object, if any of them can.
pub fn adapt(object: &Object, protocol: &Object) -> PyResult<Option<Owned>> {
    if let Some(adapter) = state::<State>().adapters()?.get(&*(object.class(), protocol).into_py()?)? {
        return adapter.call(&[object]).map(Some);
    }
    for (owner, name, argument) in [(protocol, name!("__adapt__"), object), (object, name!("__conform__"), protocol)] {
        if let Some(method) = owner.find_attr(name)?
            && let Some(adapted) = method.call(&[argument]).catch(exc::TypeError)?.filter(|it| !it.is_none())
        {
            return Ok(Some(adapted));
        }
    }
    Ok(None)
}

pub fn adapt_or_fail(object: &Object, protocol: &Object, fallback: Option<&Object>) -> PyResult<Owned> {
    adapt(object, protocol)?.or(fallback.map(Object::retain)).ok_or_else(|| Kind::Programming.raise("can't adapt"))
}

pub fn converter_key(name: &Object) -> PyResult<Owned> {
    name.call_method(name!("upper"), &[])
}

pub fn find_converter(name: &[u8]) -> PyResult<Option<Owned>> {
    state::<State>().converters()?.get(&*converter_key(&*Value::Text(name).into_py()?)?)
}
