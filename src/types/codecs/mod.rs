//! Encoding and decoding text. UTF-8, UTF-16, UTF-32, ASCII and Latin-1 need no import; other names go to the registry.

pub mod base64;
pub mod charmap;
mod driver;
pub mod engine;
pub mod escape;
mod handlers;
pub mod literals;
pub mod narrow;
mod policy;
pub mod registry;
pub mod utf7;
pub mod wide;

pub use driver::{replace_untranslated, run_decoder, run_encoder};
pub use handlers::Handlers;
pub use registry::{error_handler, lookup, lookup_text};

use crate::object::Mismatch;
use crate::prelude::*;
use crate::types::ByteArray;
use narrow::{Identity, Utf8};
use wide::{ByteOrder, Wide};

/// The name of an encoding or of an error handler, as an argument.
#[derive(Clone, Copy)]
pub struct Name<'a>(pub &'a str);

impl<'a> FromPy<'a> for Name<'a> {
    fn from_py(object: &'a Object) -> Result<Self, Mismatch> {
        match <&str>::from_py(object)? {
            name if name.contains('\0') => Err(raise!(ValueError, "embedded null character").into()),
            name => Ok(Self(name)),
        }
    }
}

enum Native {
    Utf8,
    Identity(Identity),
    Wide(Wide),
}

impl Native {
    #[inline]
    fn named(encoding: &str) -> Option<Self> {
        if encoding == "utf-8" { Some(Self::Utf8) } else { Self::spelled(encoding) }
    }

    fn spelled(encoding: &str) -> Option<Self> {
        let mut name = arrayvec::ArrayVec::<u8, 12>::new();
        for byte in encoding.bytes() {
            name.try_push(if matches!(byte, b'_' | b' ') { b'-' } else { byte.to_ascii_lowercase() }).ok()?;
        }
        let wide = |size, order| Self::Wide(Wide { size, order });
        Some(match &*name {
            b"utf-8" | b"utf8" => Self::Utf8,
            b"ascii" | b"us-ascii" => Self::Identity(Identity::Ascii),
            b"latin-1" | b"latin1" | b"iso-8859-1" | b"iso8859-1" => Self::Identity(Identity::Latin1),
            b"utf-16" | b"utf16" => wide(2, ByteOrder::Marked),
            b"utf-32" | b"utf32" => wide(4, ByteOrder::Marked),
            _ => return None,
        })
    }
}

fn is_development_mode() -> bool {
    crate::runtime::settings().flags.dev_mode
}

/// In development mode, a misspelled handler is an error before anything needs it.
#[inline]
fn check_handler(errors: &str) -> PyResult<()> {
    if errors != "strict" && is_development_mode() { error_handler(errors).map(drop) } else { Ok(()) }
}

/// `text.encode(encoding, errors)`.
pub fn encode(text: &Str, encoding: &str, errors: &str) -> PyResult<Owned<Bytes>> {
    check_handler(errors)?;
    match Native::named(encoding) {
        Some(Native::Utf8) => encode_utf8(text, errors),
        Some(Native::Identity(codec)) => encode_identity(codec, text, errors),
        Some(Native::Wide(codec)) => encode_wide(codec, text, errors),
        None => encode_by_registry(text, encoding, errors),
    }
}

/// `input.decode(encoding, errors)`.
pub fn decode(input: &[u8], encoding: &str, errors: &str) -> PyResult<Owned<Str>> {
    check_handler(errors)?;
    match Native::named(encoding) {
        None if input.is_empty() && is_development_mode() => lookup(encoding).map(|_| Str::empty().retain()),
        _ if input.is_empty() => Ok(Str::empty().retain()),
        Some(Native::Utf8) => Ok(decode_utf8(input, errors, true)?.0),
        Some(Native::Identity(codec)) => decode_identity(codec, input, errors),
        Some(Native::Wide(mut codec)) => Ok(decode_wide(&mut codec, input, errors, true)?.0),
        None => decode_by_registry(input, encoding, errors),
    }
}

pub fn encode_utf8(text: &Str, errors: &str) -> PyResult<Owned<Bytes>> {
    if text.is_ascii() { Bytes::new(text.raw_bytes()) } else { run_encoder(&Utf8, text, errors, HeapVec::new()) }
}

/// The text, and how much of the input it took. Unless the input `is_final`, a character cut short is left over.
pub fn decode_utf8(input: &[u8], errors: &str, is_final: bool) -> PyResult<(Owned<Str>, usize)> {
    if let Some(text) = Str::if_ascii(input) {
        return Ok((text?, input.len()));
    }
    match simdutf8::basic::from_utf8(input) {
        Ok(text) => Ok((Str::new(text)?, input.len())),
        Err(_) => run_decoder(&mut Utf8, input, 0, errors, is_final),
    }
}

pub fn encode_identity(codec: Identity, text: &Str, errors: &str) -> PyResult<Owned<Bytes>> {
    if text.highest() < codec as u32 {
        Bytes::new(text.raw_bytes())
    } else {
        run_encoder(&codec, text, errors, HeapVec::new())
    }
}

pub fn decode_identity(mut codec: Identity, input: &[u8], errors: &str) -> PyResult<Owned<Str>> {
    if codec == Identity::Latin1 || input.is_ascii() {
        return Str::from_units(input);
    }
    Ok(run_decoder(&mut codec, input, 0, errors, true)?.0)
}

pub fn encode_wide(codec: Wide, text: &Str, errors: &str) -> PyResult<Owned<Bytes>> {
    let mut out = HeapVec::with_capacity((text.len() + 1) * codec.size)?;
    codec.write_mark(&mut out)?;
    run_encoder(&codec, text, errors, out)
}

/// Like [`decode_utf8`]. The codec learns its byte order from a mark.
pub fn decode_wide(codec: &mut Wide, input: &[u8], errors: &str, is_final: bool) -> PyResult<(Owned<Str>, usize)> {
    let start = codec.read_mark(input);
    run_decoder(codec, input, start, errors, is_final)
}

/// A path or an argument as the system takes it. The file system's encoding is always UTF-8.
pub fn fs_encode(text: &Str) -> PyResult<Owned<Bytes>> {
    encode_utf8(text, crate::os::facts::FILE_NAME_ERRORS)
}

pub fn fs_decode(input: &[u8]) -> PyResult<Owned<Str>> {
    Ok(decode_utf8(input, crate::os::facts::FILE_NAME_ERRORS, true)?.0)
}

/// The same for a path, an argument or a variable, as Rust's standard library has them.
pub fn fs_decode_os(text: impl AsRef<std::ffi::OsStr>) -> PyResult<Owned<Str>> {
    fs_decode(text.as_ref().as_encoded_bytes())
}

/// The registered codecs take no `errors` as the strict ones.
fn unless_strict(errors: &str) -> Option<&str> {
    (errors != "strict").then_some(errors)
}

fn encode_by_registry(text: &Str, encoding: &str, errors: &str) -> PyResult<Owned<Bytes>> {
    let codec = lookup_text(encoding, "codecs.encode()")?;
    match registry::apply(&codec, registry::Direction::Encode, text, encoding, unless_strict(errors))?.downcast_into() {
        Ok(bytes) => Ok(bytes),
        Err(other) if other.is_a::<ByteArray>() => {
            let message = format!(
                "encoder {encoding} returned bytearray instead of bytes; use codecs.encode() to encode to arbitrary types"
            );
            crate::runtime::warn(exc::RuntimeWarning, &message, 1)?;
            other.to_bytes()
        }
        Err(other) => Err(raise!(
            TypeError,
            "'{encoding}' encoder returned '{}' instead of 'bytes'; use codecs.encode() to encode to arbitrary types",
            other.type_name()
        )),
    }
}

fn decode_by_registry(input: &[u8], encoding: &str, errors: &str) -> PyResult<Owned<Str>> {
    // The codec may keep its argument, so it gets a copy.
    let input = crate::types::MemoryView::new(&*Bytes::new(input)?)?;
    let codec = lookup_text(encoding, "codecs.decode()")?;
    let decoded = registry::apply(&codec, registry::Direction::Decode, &input, encoding, unless_strict(errors))?;
    decoded.downcast_into().map_err(|other| {
        raise!(
            TypeError,
            "'{encoding}' decoder returned '{}' instead of 'str'; use codecs.decode() to decode to arbitrary types",
            other.type_name()
        )
    })
}
