//! Conversions between Rust values and objects, as the binding macros apply them to arguments and results.

use super::{Class, Layout, Object, Owned, PyResult, Raised};
use crate::heap::HeapVec;
use crate::types::{Bool, Float, Int, List, Str, Tuple, none, not_implemented};

/// Why an object is not the value that was asked for.
pub enum Mismatch {
    /// It is of the wrong type. The caller words the error, since it knows what the object was for.
    Expected(&'static str),
    Raised,
}

impl From<Raised> for Mismatch {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

pub trait FromPy<'a>: Sized {
    fn from_py(object: &'a Object) -> Result<Self, Mismatch>;
}

impl Object {
    /// Converts the object as if it were an argument of type `T`.
    #[inline]
    pub fn extract<'a, T: FromPy<'a>>(&'a self) -> PyResult<T> {
        T::from_py(self).map_err(|mismatch| match mismatch {
            Mismatch::Expected(expected) => raise!(TypeError, "expected {expected}, not {}", self.type_name()),
            Mismatch::Raised => Raised,
        })
    }
}

/// An instance of the type or of a subclass. `&Object` takes anything.
impl<'a, T: Class> FromPy<'a> for &'a T {
    #[inline(always)]
    fn from_py(object: &'a Object) -> Result<Self, Mismatch> {
        if size_of::<T>() == size_of::<Object>() && std::ptr::eq(T::TYPE, Object::TYPE) {
            // SAFETY: `T` is `Object`.
            return Ok(unsafe { object.cast() });
        }
        object.downcast().ok_or_else(|| Mismatch::Expected(T::type_object().name()))
    }
}

impl<'a> FromPy<'a> for &'a str {
    #[inline]
    fn from_py(object: &'a Object) -> Result<Self, Mismatch> {
        Ok(<&Str>::from_py(object)?.to_str()?)
    }
}

/// Any object's truth.
impl FromPy<'_> for bool {
    #[inline]
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        Ok(object.is_true()?)
    }
}

/// A float, or anything with `__float__` or `__index__`.
impl FromPy<'_> for f64 {
    #[inline]
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        Ok(object.to_f64()?)
    }
}

macro_rules! integers {
    ($($rust:ty: $c:literal),*) => {$(
        /// Anything with `__index__`.
        impl FromPy<'_> for $rust {
            #[inline]
            fn from_py(object: &Object) -> Result<Self, Mismatch> {
                let small = object.exact::<Int>().and_then(Int::compact).and_then(|value| Self::try_from(value).ok());
                Ok(small.map_or_else(|| to_integer(object, Self::MIN as i128, Self::MAX as i128, $c).map(|it| it as Self), Ok)?)
            }
        }

        impl IntoPy for $rust {
            #[inline]
            fn into_py(self) -> PyResult<Owned> {
                i64::try_from(self).map_or_else(|_| Int::from_i128(self as i128), Int::new).map(Owned::into_object)
            }
        }
    )*};
}

integers!(
    i8: "signed char", i16: "short", i32: "int", i64: "long", isize: "ssize_t",
    u8: "unsigned char", u16: "unsigned short", u32: "unsigned int", u64: "unsigned long", usize: "size_t"
);

fn to_integer(object: &Object, least: i128, most: i128, c_name: &str) -> PyResult<i128> {
    let number = object.to_index()?;
    match number.to_i128() {
        Some(value) if (least..=most).contains(&value) => Ok(value),
        _ if least == 0 && number.is_negative() => {
            Err(raise!(OverflowError, "can't convert negative value to {c_name}"))
        }
        _ => Err(raise!(OverflowError, "Python int too large to convert to C {c_name}")),
    }
}

pub trait IntoPy {
    fn into_py(self) -> PyResult<Owned>;
}

macro_rules! into_py {
    ($([$($generics:tt)*] $rust:ty: |$value:pat_param| $body:expr;)*) => {$(
        impl<$($generics)*> IntoPy for $rust {
            #[inline(always)]
            fn into_py(self) -> PyResult<Owned> {
                let $value = self;
                $body
            }
        }
    )*};
}

into_py! {
    [] (): |()| Ok(Owned::of_immortal(none()));
    [] bool: |value| Ok(Owned::of_immortal(Bool::of(value)));
    [] i128: |value| Int::from_i128(value).into_py();
    [] f64: |value| Float::new(value).into_py();
    [] char: |value| Str::from_char(value.into()).into_py();
    [] &str: |text| Str::new(text).into_py();
    [] String: |text| Str::new(&text).into_py();
    [] HeapVec<Owned>: |items| List::from_vec(items).into_py();
    [T: Layout] &T: |object| Ok(object.as_object().retain());
    [T: Layout] Owned<T>: |object| Ok(object.into_object());
    [T: Layout] &Owned<T>: |object| Ok(object.as_object().retain());
    [T: IntoPy] Option<T>: |value| value.map_or_else(|| ().into_py(), T::into_py);
    [T: IntoPy] PyResult<T>: |result| result?.into_py();
}

macro_rules! tuples {
    ($(($($item:ident)*))*) => {$(
        #[allow(non_snake_case)]
        impl<$($item: IntoPy),*> IntoPy for ($($item,)*) {
            #[inline]
            fn into_py(self) -> PyResult<Owned> {
                let ($($item,)*) = self;
                Tuple::collect([$($item.into_py()?),*]).into_py()
            }
        }
    )*};
}

tuples!((A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G));

/// The result of an operator slot: the value, or `NotImplemented` if the operands were not for it.
#[inline]
pub fn or_not_implemented(value: Option<impl IntoPy>) -> PyResult<Owned> {
    value.map_or_else(|| Ok(Owned::of_immortal(not_implemented())), IntoPy::into_py)
}

/// An object, or a number that needs none yet. Calls to and from a host pass these, since it has no use for an `int`.
pub enum Unboxed {
    Integer(i64),
    Real(f64),
    Object(Owned),
}

impl IntoPy for Unboxed {
    #[inline]
    fn into_py(self) -> PyResult<Owned> {
        match self {
            Self::Integer(value) => value.into_py(),
            Self::Real(value) => value.into_py(),
            Self::Object(object) => Ok(object),
        }
    }
}
