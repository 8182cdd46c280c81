//! Strings to and from bytes.

use super::{as_str, refuse_nul};
use crate::cpython::codecs::{PyCodec_Decode, PyCodec_Encode};
use crate::cpython::convert::WANTS_CLEANUP;
use crate::cpython::prelude::*;
use crate::modules::arguments::fspath;
use crate::os;
use crate::runtime::warn;
use crate::types::codecs::charmap::{Charmap, EncodingMap};
use crate::types::codecs::escape::{Escapes, Literal};
use crate::types::codecs::literals::decode_escapes;
use crate::types::codecs::narrow::Identity;
use crate::types::codecs::utf7::Utf7;
use crate::types::codecs::wide::{ByteOrder, Wide};
use crate::types::codecs::{self, Name, run_decoder, run_encoder};
use crate::types::str::decode_object;

const STRICT: &str = "strict";
const DEFAULT_ENCODING: &str = "utf-8";

#[export]
fn PyUnicode_GetDefaultEncoding() -> *const c_char {
    c"utf-8".as_ptr()
}

#[export]
fn PyUnicode_AsEncodedString(text: &Object, encoding: Option<&str>, errors: Option<&str>) -> PyResult<Owned<Bytes>> {
    codecs::encode(as_str(text)?, encoding.unwrap_or(DEFAULT_ENCODING), errors.unwrap_or(STRICT))
}

#[export]
unsafe fn PyUnicode_Decode(
    input: *const u8,
    size: isize,
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult<Owned<Str>> {
    // SAFETY: the input is that long.
    codecs::decode(unsafe { items(input, size) }?, encoding.unwrap_or(DEFAULT_ENCODING), errors.unwrap_or(STRICT))
}

#[export]
fn PyUnicode_FromEncodedObject(object: &Object, encoding: Option<&str>, errors: Option<&str>) -> PyResult<Owned<Str>> {
    decode_object(object, encoding.map(Name), errors.map(Name))
}

macro_rules! encoders {
    ($($name:ident: |$text:ident| $body:expr;)*) => {$(
        #[export]
        fn $name(text: &Object) -> PyResult<Owned<Bytes>> {
            let $text = as_str(text)?;
            $body
        }
    )*};
}

encoders! {
    PyUnicode_AsUTF8String: |text| codecs::encode_utf8(text, STRICT);
    PyUnicode_AsUTF16String: |text| codecs::encode_wide(Wide { size: 2, order: ByteOrder::Marked }, text, STRICT);
    PyUnicode_AsUTF32String: |text| codecs::encode_wide(Wide { size: 4, order: ByteOrder::Marked }, text, STRICT);
    PyUnicode_AsASCIIString: |text| codecs::encode_identity(Identity::Ascii, text, STRICT);
    PyUnicode_AsLatin1String: |text| codecs::encode_identity(Identity::Latin1, text, STRICT);
    PyUnicode_AsUnicodeEscapeString: |text| run_encoder(&Escapes::new(Literal::Str), text, STRICT, HeapVec::new());
    PyUnicode_AsRawUnicodeEscapeString: |text| run_encoder(&Escapes::new(Literal::Raw), text, STRICT, HeapVec::new());
    PyUnicode_EncodeFSDefault: |text| codecs::fs_encode(text);
}

macro_rules! decoders {
    ($($name:ident: |$input:ident, $errors:ident| $body:expr;)*) => {$(
        #[export]
        unsafe fn $name(input: *const u8, size: isize, errors: Option<&str>) -> PyResult<Owned<Str>> {
            // SAFETY: the input is that long.
            let ($input, $errors) = (unsafe { items(input, size) }?, errors.unwrap_or(STRICT));
            $body
        }
    )*};
}

decoders! {
    PyUnicode_DecodeUTF8: |input, errors| Ok(codecs::decode_utf8(input, errors, true)?.0);
    PyUnicode_DecodeUTF7: |input, errors| Ok(run_decoder(&mut Utf7, input, 0, errors, true)?.0);
    PyUnicode_DecodeASCII: |input, errors| codecs::decode_identity(Identity::Ascii, input, errors);
    PyUnicode_DecodeLatin1: |input, errors| codecs::decode_identity(Identity::Latin1, input, errors);
    PyUnicode_DecodeUnicodeEscape: |input, errors| Ok(decode_escapes(Literal::Str, input, errors, true)?.0);
    PyUnicode_DecodeRawUnicodeEscape: |input, errors| Ok(decode_escapes(Literal::Raw, input, errors, true)?.0);
    PyUnicode_DecodeLocaleAndSize: |input, errors| decode_locale(input, errors);
}

/// Runs a decoder that is told whether its input is final, which it is unless the caller asks how much was used.
///
/// # Safety
/// `consumed` is null or writable.
pub(super) unsafe fn decode_part(
    consumed: *mut usize,
    decode: impl FnOnce(bool) -> PyResult<(Owned<Str>, usize)>,
) -> PyResult<Owned<Str>> {
    let (text, used) = decode(consumed.is_null())?;
    // SAFETY: as the caller promises.
    unsafe { store(consumed, used) };
    Ok(text)
}

macro_rules! stateful_decoders {
    ($($name:ident: $decode:expr;)*) => {$(
        #[export]
        unsafe fn $name(
            input: *const u8,
            size: isize,
            errors: Option<&str>,
            consumed: *mut usize,
        ) -> PyResult<Owned<Str>> {
            let errors = errors.unwrap_or(STRICT);
            // SAFETY: the input is that long, and `consumed` is null or writable.
            unsafe { decode_part(consumed, |is_final| $decode(items(input, size)?, errors, is_final)) }
        }
    )*};
}

fn decode_utf7(input: &[u8], errors: &str, is_final: bool) -> PyResult<(Owned<Str>, usize)> {
    run_decoder(&mut Utf7, input, 0, errors, is_final)
}

stateful_decoders! {
    PyUnicode_DecodeUTF8Stateful: codecs::decode_utf8;
    PyUnicode_DecodeUTF7Stateful: decode_utf7;
}

macro_rules! wide_decoders {
    ($($unit:literal: $whole:ident $stateful:ident),*) => {$(
        #[export]
        unsafe fn $stateful(
            input: *const u8,
            size: isize,
            errors: Option<&str>,
            order: *mut i32,
            consumed: *mut usize,
        ) -> PyResult<Owned<Str>> {
            // SAFETY: the input is that long, and the other two pointers are null or writable.
            unsafe {
                let (input, errors) = (items(input, size)?, errors.unwrap_or(STRICT));
                let mut codec = Wide { size: $unit, order: ByteOrder::from_sign(order.as_ref().map_or(0, |it| *it)) };
                let text = decode_part(consumed, |is_final| codecs::decode_wide(&mut codec, input, errors, is_final));
                store(order, codec.order as i32);
                text
            }
        }

        #[export]
        unsafe fn $whole(input: *const u8, size: isize, errors: Option<&str>, order: *mut i32) -> PyResult<Owned<Str>> {
            // SAFETY: as above.
            unsafe { $stateful(input, size, errors, order, std::ptr::null_mut()) }
        }
    )*};
}

wide_decoders!(
    2: PyUnicode_DecodeUTF16 PyUnicode_DecodeUTF16Stateful,
    4: PyUnicode_DecodeUTF32 PyUnicode_DecodeUTF32Stateful
);

#[export]
unsafe fn PyUnicode_DecodeCharmap(
    input: *const u8,
    size: isize,
    table: Option<&Object>,
    errors: Option<&str>,
) -> PyResult<Owned<Str>> {
    // SAFETY: the input is that long.
    let input = unsafe { items(input, size) }?;
    let Some(table) = table else { return Str::from_units(input) };
    Ok(run_decoder(&mut Charmap(table), input, 0, errors.unwrap_or(STRICT), true)?.0)
}

#[export]
fn PyUnicode_AsCharmapString(text: &Object, table: Option<&Object>) -> PyResult<Owned<Bytes>> {
    run_encoder(&Charmap(table.ok_or_else(bad_argument)?), as_str(text)?, STRICT, HeapVec::new())
}

#[export]
fn PyUnicode_BuildEncodingMap(table: &Object) -> PyResult<Owned<EncodingMap>> {
    EncodingMap::reversing(as_str(table)?)
}

/// The deprecated functions that run any codec on a string. The second of each pair wants a string back.
macro_rules! transformers {
    ($($verb:literal $codec:ident: $any:ident $text:ident),*) => {$(
        #[export]
        fn $any(text: &Object, encoding: Option<&str>, errors: Option<&str>) -> PyResult<Owned> {
            as_str(text)?;
            deprecate(stringify!($any), concat!(stringify!($codec), "() to ", $verb, " from str"))?;
            $codec(text, encoding.or(Some(DEFAULT_ENCODING)), errors)
        }

        #[export]
        fn $text(text: &Object, encoding: Option<&str>, errors: Option<&str>) -> PyResult<Owned<Str>> {
            let instead = concat!(stringify!($codec), "() to ", $verb, " from str to str");
            as_str(text)?;
            deprecate(stringify!($text), instead)?;
            let (encoding, verb) = (encoding.unwrap_or(DEFAULT_ENCODING), $verb);
            $codec(text, Some(encoding), errors)?.downcast_into().map_err(|other| {
                let advice = format!("use codecs.{verb}() to {verb} to arbitrary types");
                raise!(TypeError, "'{encoding}' {verb}r returned '{}' instead of 'str'; {advice}", other.type_name())
            })
        }
    )*};
}

fn deprecate(name: &str, instead: &str) -> PyResult<()> {
    warn(exc::DeprecationWarning, &format!("{name}() is deprecated and will be removed in 3.15; use {instead}"), 1)
}

transformers!(
    "encode" PyCodec_Encode: PyUnicode_AsEncodedObject PyUnicode_AsEncodedUnicode,
    "decode" PyCodec_Decode: PyUnicode_AsDecodedObject PyUnicode_AsDecodedUnicode
);

fn locale_handler(errors: &str) -> PyResult<&str> {
    matches!(errors, STRICT | "surrogateescape")
        .then_some(errors)
        .ok_or_else(|| raise!(ValueError, "unsupported error handler"))
}

fn decode_locale(input: &[u8], errors: &str) -> PyResult<Owned<Str>> {
    if input.contains(&0) {
        return Err(raise!(ValueError, "embedded null byte"));
    }
    codecs::decode(input, &os::locale::encoding(), locale_handler(errors)?)
}

#[export]
fn PyUnicode_DecodeLocale(input: &CStr, errors: Option<&str>) -> PyResult<Owned<Str>> {
    decode_locale(input.to_bytes(), errors.unwrap_or(STRICT))
}

#[export]
fn PyUnicode_EncodeLocale(text: &Object, errors: Option<&str>) -> PyResult<Owned<Bytes>> {
    let text = as_str(text)?;
    refuse_nul(text)?;
    codecs::encode(text, &os::locale::encoding(), locale_handler(errors.unwrap_or(STRICT))?)
}

#[export]
fn PyUnicode_DecodeFSDefault(input: &CStr) -> PyResult<Owned<Str>> {
    codecs::fs_decode(input.to_bytes())
}

#[export]
unsafe fn PyUnicode_DecodeFSDefaultAndSize(input: *const u8, size: isize) -> PyResult<Owned<Str>> {
    // SAFETY: the input is that long.
    codecs::fs_decode(unsafe { items(input, size) }?)
}

/// Follows the protocol of `O&` converters.
///
/// # Safety
/// `out` is writable. If there is no object, it holds what an earlier call wrote.
unsafe fn convert_path(object: Option<&Object>, out: *mut Option<Owned>, convert: fn(Owned) -> PyResult<Owned>) -> i32 {
    // SAFETY: as the caller promises.
    unsafe {
        match object.map(|object| convert(fspath(object)?)).transpose() {
            Ok(None) => drop(out.replace(None)),
            Ok(path) => out.write(path),
            Err(Raised) => return 0,
        }
    }
    if object.is_some() { WANTS_CLEANUP } else { 1 }
}

#[export]
unsafe fn PyUnicode_FSConverter(object: Option<&Object>, out: *mut Option<Owned>) -> i32 {
    fn convert(path: Owned) -> PyResult<Owned> {
        let bytes = path.downcast_into::<Bytes>().or_else(|text| codecs::fs_encode(text.extract()?))?;
        if bytes.as_slice().contains(&0) { Err(raise!(ValueError, "embedded null byte")) } else { bytes.into_py() }
    }
    // SAFETY: a converter's caller promises the same.
    unsafe { convert_path(object, out, convert) }
}

#[export]
unsafe fn PyUnicode_FSDecoder(object: Option<&Object>, out: *mut Option<Owned>) -> i32 {
    fn convert(path: Owned) -> PyResult<Owned> {
        let text = path.downcast_into::<Str>().or_else(|bytes| codecs::fs_decode(&bytes.buffer()?))?;
        refuse_nul(&text).map(|()| text.into_object())
    }
    // SAFETY: a converter's caller promises the same.
    unsafe { convert_path(object, out, convert) }
}
