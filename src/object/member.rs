//! Reading and writing the field that a member definition describes.

use std::ffi::{CStr, c_char, c_long, c_ulong};

use super::MemberDef;
use super::boundary::assigned_number;
use super::native::text_of;
use crate::prelude::*;
use crate::runtime::warn;

const FLOAT: i32 = 3;
const DOUBLE: i32 = 4;
const STRING: i32 = 5;
const CHAR: i32 = 7;
const INLINE_STRING: i32 = 13;
const BOOL: i32 = 14;
const NONE: i32 = 20;

/// Evaluates `$body` with `$number` as the C integer type of a kind, and `$name` as what warnings call that.
macro_rules! with_integer {
    ($kind:expr, |$number:ident, $name:pat_param| $body:expr) => {
        with_integer!(@ $kind, $number, $name, $body;
            0 i16 "short", 1 i32 "int", 2 c_long "long", 8 i8 "char", 9 u8 "unsigned char", 10 u16 "unsigned short",
            11 u32 "unsigned int", 12 c_ulong "unsigned long", 17 i64 "long long", 18 u64 "unsigned long long",
            19 isize "ssize_t")
    };
    (@ $kind:expr, $number:ident, $name:pat_param, $body:expr; $($code:literal $rust:ident $c:literal),*) => {
        match $kind {
            $($code => {
                type $number = $rust;
                let $name = $c;
                $body
            })*
            _ => Err(raise!(SystemError, "bad memberdescr type")),
        }
    };
}

impl MemberDef {
    pub fn name(&self) -> &str {
        // SAFETY: a definition's strings live as long as it does.
        unsafe { text_of(self.name) }.unwrap_or_default()
    }

    pub fn doc(&self) -> Option<&str> {
        // SAFETY: a definition's strings live as long as it does.
        unsafe { text_of(self.doc) }
    }

    /// # Safety
    /// The definition describes a field of the object.
    pub unsafe fn get(&self, object: &Object) -> PyResult<Owned> {
        let place = object.at_offset::<()>(self.offset);
        // SAFETY: as the caller promises, the field is of the type that the kind names.
        unsafe {
            let text = |text: *const c_char| Str::new(&CStr::from_ptr(text).to_string_lossy());
            match self.kind {
                Self::OBJECT => (*place.cast::<Field>()).get().ok_or_else(|| self.missing(object)),
                Self::OPTIONAL_OBJECT => Ok((*place.cast::<Field>()).get_or_none()),
                FLOAT => f64::from(place.cast::<f32>().read_unaligned()).into_py(),
                DOUBLE => place.cast::<f64>().read_unaligned().into_py(),
                STRING => Some(place.cast::<*const c_char>().read()).filter(|it| !it.is_null()).map(text).into_py(),
                INLINE_STRING => text(place.cast()).into_py(),
                CHAR => char::from(place.cast::<u8>().read()).into_py(),
                BOOL => (place.cast::<u8>().read() != 0).into_py(),
                NONE => ().into_py(),
                kind => with_integer!(kind, |Number, _| place.cast::<Number>().read_unaligned().into_py()),
            }
        }
    }

    #[cold]
    fn missing(&self, object: &Object) -> Raised {
        let raise = |class| raise!(AttributeError, "'{class}' object has no attribute '{}'", self.name());
        object.class().full_name().map_or_else(|raised| raised, raise)
    }

    /// Assigns the field, or with no value empties it.
    ///
    /// # Safety
    /// The definition describes a field of the object.
    pub unsafe fn set(&self, object: &Object, value: Option<&Object>) -> PyResult<()> {
        if self.flags & Self::READONLY != 0 {
            return Err(raise!(AttributeError, "readonly attribute"));
        }
        let place = object.at_offset::<()>(self.offset);
        // SAFETY: as the caller promises, the field is of the type that the kind names.
        unsafe {
            if matches!(self.kind, Self::OBJECT | Self::OPTIONAL_OBJECT) {
                let old = (*place.cast::<Field>()).replace(value.map(Object::retain));
                let was_missing = old.is_none() && value.is_none() && self.kind == Self::OBJECT;
                return if was_missing { Err(raise!(AttributeError, "{}", self.name())) } else { Ok(()) };
            }
            let value = assigned_number(value)?;
            match self.kind {
                FLOAT => value.to_f64().map(|value| place.cast::<f32>().write_unaligned(value as f32)),
                DOUBLE => value.to_f64().map(|value| place.cast::<f64>().write_unaligned(value)),
                STRING | INLINE_STRING => Err(raise!(TypeError, "readonly attribute")),
                CHAR => value.downcast().and_then(Str::as_ascii).filter(|text| text.len() == 1).map_or_else(
                    || Err(raise!(TypeError, "bad argument type for built-in operation")),
                    |text| {
                        place.cast::<u8>().write(text.as_bytes()[0]);
                        Ok(())
                    },
                ),
                BOOL if value.is_exact::<Bool>() => value.is_true().map(|value| place.cast::<bool>().write(value)),
                BOOL => Err(raise!(TypeError, "attribute value type must be bool")),
                Self::SIZE if !value.is_a::<Int>() => Err(raise!(TypeError, "an integer is required")),
                kind => with_integer!(kind, |Number, name| {
                    let value = fit(value, Number::MIN as i128..=Number::MAX as i128, name)?;
                    place.cast::<Number>().write_unaligned(value as Number);
                    Ok(())
                }),
            }
        }
    }
}

/// A value for an integer field. One that fits a machine word but not the field is cut short, with a warning.
fn fit(value: &Object, range: std::ops::RangeInclusive<i128>, name: &str) -> PyResult<i128> {
    let value = value.to_index()?;
    if let Some(fitting) = value.to_i128().filter(|value| range.contains(value)) {
        return Ok(fitting);
    }
    // Of the fields that are shorter than a word, only an `unsigned int` is read from an unsigned one.
    let unsigned = value.to_i128().filter(|&it| *range.end() == u32::MAX.into() && u64::try_from(it).is_ok());
    let word = unsigned.map_or_else(|| value.as_object().extract::<i64>().map(i128::from), Ok)?;
    let warning = match word < 0 && *range.start() == 0 {
        true => "Writing negative value into unsigned field".to_owned(),
        false => format!("Truncation of value to {name}"),
    };
    warn(exc::RuntimeWarning, &warning, 1).map(|()| word)
}
