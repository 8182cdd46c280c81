//! The simple types, such as `c_int` and `c_char_p`.

use super::ctype::{CONSTRUCTORS, CType, Description, Kind};
use super::data::{Data, TRUTH, ZEROED};
use super::layouts::{dealloc, instance_of};
use super::parameter::{self, Parameter};
use super::scalar::{CODES, Encoded, Scalar};
use crate::prelude::*;
use crate::types::class::create;
use crate::types::descriptor::MethodDescriptor;

#[layout]
pub struct SimpleType {
    base: CType,
}

/// The metaclass of the simple C types.
#[class(
    name = "_ctypes.PyCSimpleType", base = CType, flags(BASE_TYPE), basic_size = 0, dealloc = dealloc,
    include(CONSTRUCTORS, SIMPLE_CONVERSION)
)]
impl SimpleType {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        let &[name, bases, namespace] = args.positional() else {
            return Err(raise!(TypeError, "type.__init__() takes 1 or 3 arguments"));
        };
        self.vacancy()?;
        let scalar = Scalar::new(self.code()?);
        let is_fundamental = self.base_class().is_some_and(|base| base.is(Simple::type_object()));
        describe(self, scalar, is_fundamental)?;
        if is_fundamental && b"zZP".contains(&scalar.code) {
            for descriptor in MethodDescriptor::of_class_methods(&POINTER_CONVERSION, self) {
                let descriptor = descriptor?;
                self.store(descriptor.name(), Some(&descriptor))?;
            }
        }
        if !self.is_exact::<Self>() || !scalar.has_byte_order() && scalar.size() > 1 {
            return Ok(());
        }
        let swapped = match scalar.has_byte_order() {
            true => {
                let name = Str::format(format_args!("{}_be", name.extract::<&Str>()?))?;
                let swapped = create(Self::type_object(), Args::new(&[&name, bases, namespace]))?;
                describe(swapped.extract()?, Scalar { is_swapped: true, ..scalar }, is_fundamental)?;
                swapped
            }
            false => self.to_object(),
        };
        for class in [self.as_object(), &swapped] {
            class.set_attr(name!("__ctype_le__"), self)?;
            class.set_attr(name!("__ctype_be__"), &swapped)?;
        }
        Ok(())
    }

    fn code(&self) -> PyResult<u8> {
        let code = self.find_attr(name!("_type_"))?;
        let code = code.ok_or_else(|| raise!(AttributeError, "class must define a '_type_' attribute"))?;
        let code = code.downcast::<Str>();
        match code.ok_or_else(|| raise!(TypeError, "class must define a '_type_' string attribute"))?.to_str()? {
            code if code.len() != 1 => {
                Err(raise!(ValueError, "class must define a '_type_' attribute which must be a string of length 1"))
            }
            code if CODES.contains(code) => Ok(code.as_bytes()[0]),
            _ => Err(raise!(
                AttributeError,
                "class must define a '_type_' attribute which must be\na single character string containing one of \
                 the\nsupported types: '{CODES}'."
            )),
        }
    }
}

fn describe(class: &CType, scalar: Scalar, is_fundamental: bool) -> PyResult<()> {
    let (kind, format) = (Kind::Simple { scalar, is_fundamental }, Bytes::new(&scalar.format())?);
    let description = Description::new(kind, scalar.size(), scalar.alignment(), &format);
    description.has_pointer.set(scalar.is_pointer());
    description.attach(class).map(drop)
}

#[methods(SIMPLE_CONVERSION)]
impl SimpleType {
    /// Converts an argument for a foreign function.
    #[method(name = "from_param")]
    fn convert(&self, value: &Object) -> PyResult<Owned> {
        if value.is_instance(self)? {
            return Ok(value.retain());
        }
        let scalar = Description::of(self).and_then(|description| description.scalar());
        let scalar = scalar.ok_or_else(|| raise!(TypeError, "abstract class"))?;
        let failure = match scalar.encode(value) {
            Ok(encoded) => return Parameter::new(scalar.code, encoded),
            Err(raised) => raised.take(),
        };
        let converted = parameter::unwrapping(value, |inner| self.convert(inner))?;
        converted.ok_or_else(|| match failure.has_type(exc::TypeError) || !failure.has_type(exc::Exception) {
            true => failure.restore(),
            false => raise!(TypeError, "wrong type"),
        })
    }
}

#[methods(POINTER_CONVERSION)]
impl Simple {
    /// Converts an argument for a foreign function: anything that points to the right kind of memory.
    #[classmethod]
    fn from_param(class: &Type, value: &Object) -> PyResult<Owned> {
        let code = Description::of(class).and_then(|description| description.code()).unwrap_or(b'P');
        let plain = match () {
            () if value.is_a::<Bytes>() => Some(b'z'),
            () if value.is_a::<Str>() => Some(b'Z'),
            () => value.is_a::<Int>().then_some(b'P'),
        };
        if let Some(plain) = plain.filter(|&plain| plain == code || code == b'P') {
            return Parameter::new(plain, Scalar::new(plain).encode(value)?);
        }
        let (wanted, name) = match code {
            b'z' => (Some(b'c'), "c_char_p"),
            b'Z' => (Some(b'u'), "c_wchar_p"),
            _ => (None, "c_void_p"),
        };
        let suits = |target: Option<Owned<Description>>| wanted.is_none() || target.and_then(|it| it.code()) == wanted;
        let is_suitable_reference = |it: &Parameter| it.code == b'P' && suits(Description::of(it.object().class()));
        if value.is_none() || value.is_instance(class)? || value.exact().is_some_and(is_suitable_reference) {
            return Ok(value.retain());
        }
        if let Some(data) = value.downcast::<Data>() {
            let description = data.description()?;
            if matches!(description.kind, Kind::Array | Kind::Pointer) && suits(description.of_element()) {
                return Ok(value.retain());
            }
            let is_address = description.kind == Kind::Function || matches!(description.code(), Some(b'z' | b'Z'));
            if is_address && wanted.is_none() {
                return Parameter::new(b'P', Encoded::pointer(data.address().follow(), Some(value.retain())));
            }
        }
        let converted = parameter::unwrapping(value, |inner| Self::from_param(class, inner))?;
        converted
            .ok_or_else(|| raise!(TypeError, "'{}' object cannot be interpreted as ctypes.{name}", value.type_name()))
    }
}

#[layout]
pub struct Simple {
    base: Data,
}

/// The base of the simple C types.
#[class(
    name = "_ctypes._SimpleCData", base = Data, flags(BASE_TYPE), setup = instance_of::<SimpleType>,
    include(ZEROED, TRUTH)
)]
impl Simple {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        match args.positional() {
            [] => Ok(()),
            [value] => self.set_value(Some(value)),
            all => Err(raise!(TypeError, "__init__ expected at most 1 argument, got {}", all.len())),
        }
    }

    fn scalar(&self) -> PyResult<Scalar> {
        self.description()?.scalar().ok_or_else(|| raise!(TypeError, "abstract class"))
    }

    /// The value, as a Python object.
    #[getter]
    fn value(&self) -> PyResult<Owned> {
        self.scalar()?.load(self.address())
    }

    #[setter]
    fn set_value(&self, value: Option<&Object>) -> PyResult<()> {
        let value = value.ok_or_else(|| raise!(TypeError, "can't delete attribute"))?;
        self.keep(0, self.scalar()?.store(self.address(), value)?)
    }

    #[slot(repr)]
    fn describe(&self) -> PyResult<Owned<Str>> {
        match self.description()?.fundamental() {
            Some(_) => {
                let value = self.value()?.repr()?;
                Str::format(format_args!("{}({value})", self.type_name()))
            }
            None => Str::format(format_args!("<{} object at {:#x}>", self.type_name(), self.id())),
        }
    }
}
