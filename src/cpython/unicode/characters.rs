//! The properties of single characters, behind the macros `Py_UNICODE_ISALPHA` and its kin.

use rvm_unicode as data;

use crate::cpython::prelude::*;

/// Each answer for a number that is no character stands before its formula.
macro_rules! properties {
    ($($name:ident($code:ident) -> $result:ty = $otherwise:expr, $formula:expr;)*) => {$(
        #[export]
        fn $name($code: u32) -> $result {
            if $code > data::MAX { $otherwise } else { $formula }
        }
    )*};
}

properties! {
    _PyUnicode_IsAlpha(code) -> bool = false, data::is_alpha(code);
    _PyUnicode_IsDecimalDigit(code) -> bool = false, data::is_decimal(code);
    _PyUnicode_IsDigit(code) -> bool = false, data::digit(code).is_some();
    _PyUnicode_IsLinebreak(code) -> bool = false, data::is_line_break(code);
    _PyUnicode_IsLowercase(code) -> bool = false, data::is_lower(code);
    _PyUnicode_IsNumeric(code) -> bool = false, data::numeric(code).is_some();
    _PyUnicode_IsPrintable(code) -> bool = false, data::is_printable(code);
    _PyUnicode_IsTitlecase(code) -> bool = false, data::is_title(code);
    _PyUnicode_IsUppercase(code) -> bool = false, data::is_upper(code);
    _PyUnicode_IsWhitespace(code) -> bool = false, data::is_space(code);
    _PyUnicode_ToLowercase(code) -> u32 = code, data::to_lower(code).first();
    _PyUnicode_ToTitlecase(code) -> u32 = code, data::to_title(code).first();
    _PyUnicode_ToUppercase(code) -> u32 = code, data::to_upper(code).first();
    _PyUnicode_ToDecimalDigit(code) -> i32 = -1, data::decimal(code).map_or(-1, u32::cast_signed);
    _PyUnicode_ToDigit(code) -> i32 = -1, data::digit(code).map_or(-1, u32::cast_signed);
    _PyUnicode_ToNumeric(code) -> f64 = -1.0, data::numeric(code).unwrap_or(-1.0);
}
