//! `_codecs`: the registry and the native codecs, as `codecs` and `encodings` use them.

use crate::object::Mismatch;
use crate::prelude::*;
use crate::types::bytes::BytesLike;
use crate::types::codecs::charmap::{Charmap, EncodingMap};
use crate::types::codecs::engine::Encoder;
use crate::types::codecs::escape::{Escapes, Literal};
use crate::types::codecs::literals::{decode_bytes_literal, decode_escapes};
use crate::types::codecs::narrow::Identity;
use crate::types::codecs::registry::{self, Direction};
use crate::types::codecs::utf7::Utf7;
use crate::types::codecs::wide::{ByteOrder, Wide};
use crate::types::codecs::{self, Name, run_decoder, run_encoder};
use crate::types::text::edit;

/// Text, and how many bytes it took.
pub(super) type Decoded = PyResult<(Owned<Str>, usize)>;
/// Bytes, and how many characters they took.
pub(super) type Encoded = PyResult<(Owned<Bytes>, usize)>;
pub(super) type Errors<'a> = Option<Name<'a>>;

pub(super) fn policy(errors: Errors<'_>) -> &str {
    errors.map_or("strict", |name| name.0)
}

/// A bytes-like object, or a string as UTF-8.
struct Data<'a>(BytesLike<'a>);

impl<'a> FromPy<'a> for Data<'a> {
    fn from_py(object: &'a Object) -> Result<Self, Mismatch> {
        Ok(Self(match object.downcast::<Str>() {
            Some(text) => BytesLike::Fixed(text.to_str()?.as_bytes()),
            None => BytesLike::from_py(object)?,
        }))
    }
}

pub(super) fn encode_with(encoder: &impl Encoder, text: &Str, errors: Errors<'_>) -> Encoded {
    Ok((run_encoder(encoder, text, policy(errors), HeapVec::new())?, text.len()))
}

/// Defines the functions of UTF-16 or UTF-32.
macro_rules! wide_functions {
    ($members:ident, $size:literal, $encode:ident $decode:ident $detect:ident, $($order:ident: $encode_in:ident $decode_in:ident),*) => {
        #[methods($members)]
        impl Codecs {
            /// Encodes as little-endian if `byteorder` is negative, as big-endian if positive, and otherwise with a mark.
            #[function]
            fn $encode(str: &Str, #[default(None)] errors: Errors<'_>, #[default(0)] byteorder: i32) -> Encoded {
                let codec = Wide { size: $size, order: ByteOrder::from_sign(byteorder) };
                Ok((codecs::encode_wide(codec, str, policy(errors))?, str.len()))
            }

            /// Decodes in the order that a mark gives, or else in the machine's.
            #[function]
            fn $decode(data: BytesLike<'_>, #[default(None)] errors: Errors<'_>, #[default(false)] #[name("final")] is_final: bool) -> Decoded {
                codecs::decode_wide(&mut Wide { size: $size, order: ByteOrder::Marked }, &data, policy(errors), is_final)
            }

            /// Decodes, and also tells the byte order that was found.
            #[function]
            fn $detect(
                data: BytesLike<'_>,
                #[default(None)] errors: Errors<'_>,
                #[default(0)] byteorder: i32,
                #[default(false)] #[name("final")] is_final: bool,
            ) -> PyResult<(Owned<Str>, usize, i32)> {
                let mut codec = Wide { size: $size, order: ByteOrder::from_sign(byteorder) };
                let (text, used) = codecs::decode_wide(&mut codec, &data, policy(errors), is_final)?;
                Ok((text, used, codec.order as i32))
            }

            $(
                /// Encodes in one byte order, without a mark.
                #[function]
                fn $encode_in(str: &Str, #[default(None)] errors: Errors<'_>) -> Encoded {
                    Self::$encode(str, errors, ByteOrder::$order as i32)
                }

                /// Decodes in one byte order. A mark is a character like any other.
                #[function]
                fn $decode_in(data: BytesLike<'_>, #[default(None)] errors: Errors<'_>, #[default(false)] #[name("final")] is_final: bool) -> Decoded {
                    Self::$detect(data, errors, ByteOrder::$order as i32, is_final).map(|(text, used, _)| (text, used))
                }
            )*
        }
    };
}

wide_functions!(
    UTF_16, 2, utf_16_encode utf_16_decode utf_16_ex_decode,
    Little: utf_16_le_encode utf_16_le_decode, Big: utf_16_be_encode utf_16_be_decode
);
wide_functions!(
    UTF_32, 4, utf_32_encode utf_32_decode utf_32_ex_decode,
    Little: utf_32_le_encode utf_32_le_decode, Big: utf_32_be_encode utf_32_be_decode
);

pub struct Codecs;

/// The codec registry, and the codecs that are built in. Each gives its output and how much input it used.
#[module(name = "_codecs", include(UTF_16, UTF_32, #[cfg(windows)] super::windows::CODE_PAGES))]
impl Codecs {
    /// Adds a function that takes an encoding's name in lower case, and gives its CodecInfo or None.
    #[function]
    fn register(search_function: &Object) -> PyResult<()> {
        registry::register(search_function)
    }

    /// Takes a search function away again, and forgets the codecs found so far.
    #[function]
    fn unregister(search_function: &Object) -> PyResult<()> {
        registry::unregister(search_function)
    }

    /// The CodecInfo of an encoding.
    #[function]
    fn lookup(encoding: Name<'_>) -> PyResult<Owned<Tuple>> {
        registry::lookup(encoding.0)
    }

    /// Runs a codec's encoder, whatever types it works on.
    #[function]
    fn encode(#[named] obj: &Object, encoding: Option<Name<'_>>, errors: Option<Name<'_>>) -> PyResult<Owned> {
        let encoding = encoding.map_or("utf-8", |name| name.0);
        registry::apply(&*registry::lookup(encoding)?, Direction::Encode, obj, encoding, errors.map(|name| name.0))
    }

    /// Runs a codec's decoder, whatever types it works on.
    #[function]
    fn decode(#[named] obj: &Object, encoding: Option<Name<'_>>, errors: Option<Name<'_>>) -> PyResult<Owned> {
        let encoding = encoding.map_or("utf-8", |name| name.0);
        registry::apply(&*registry::lookup(encoding)?, Direction::Decode, obj, encoding, errors.map(|name| name.0))
    }

    /// Names an error handler: a function from a UnicodeError to a replacement and the position at which to go on.
    #[function]
    fn register_error(errors: Name<'_>, handler: &Object) -> PyResult<()> {
        registry::register_error_handler(errors.0, handler)
    }

    /// Takes an error handler away, and tells whether there was one.
    #[function]
    fn _unregister_error(errors: Name<'_>) -> PyResult<bool> {
        registry::unregister_error_handler(errors.0)
    }

    /// The error handler of that name.
    #[function]
    fn lookup_error(name: Name<'_>) -> PyResult<Owned> {
        registry::error_handler(name.0)
    }

    #[function]
    fn utf_8_encode(str: &Str, #[default(None)] errors: Errors<'_>) -> Encoded {
        Ok((codecs::encode_utf8(str, policy(errors))?, str.len()))
    }

    #[function]
    fn utf_8_decode(
        data: BytesLike<'_>,
        #[default(None)] errors: Errors<'_>,
        #[default(false)]
        #[name("final")]
        is_final: bool,
    ) -> Decoded {
        codecs::decode_utf8(&data.settled()?, policy(errors), is_final)
    }

    #[function]
    fn utf_7_encode(str: &Str, #[default(None)] errors: Errors<'_>) -> Encoded {
        encode_with(&Utf7, str, errors)
    }

    #[function]
    fn utf_7_decode(
        data: BytesLike<'_>,
        #[default(None)] errors: Errors<'_>,
        #[default(false)]
        #[name("final")]
        is_final: bool,
    ) -> Decoded {
        run_decoder(&mut Utf7, &data, 0, policy(errors), is_final)
    }

    #[function]
    fn ascii_encode(str: &Str, #[default(None)] errors: Errors<'_>) -> Encoded {
        Ok((codecs::encode_identity(Identity::Ascii, str, policy(errors))?, str.len()))
    }

    #[function]
    fn ascii_decode(data: BytesLike<'_>, #[default(None)] errors: Errors<'_>) -> Decoded {
        let data = data.settled()?;
        Ok((codecs::decode_identity(Identity::Ascii, &data, policy(errors))?, data.len()))
    }

    #[function]
    fn latin_1_encode(str: &Str, #[default(None)] errors: Errors<'_>) -> Encoded {
        Ok((codecs::encode_identity(Identity::Latin1, str, policy(errors))?, str.len()))
    }

    #[function]
    fn latin_1_decode(data: BytesLike<'_>, #[default(None)] errors: Errors<'_>) -> Decoded {
        let data = data.settled()?;
        Ok((codecs::decode_identity(Identity::Latin1, &data, policy(errors))?, data.len()))
    }

    /// Encodes by a mapping from code points to bytes, or as Latin-1 without one.
    #[function]
    fn charmap_encode(
        str: &Str,
        #[default(None)] errors: Errors<'_>,
        #[default(None)] mapping: Option<&Object>,
    ) -> Encoded {
        mapping.map_or_else(|| Self::latin_1_encode(str, errors), |mapping| encode_with(&Charmap(mapping), str, errors))
    }

    /// Decodes by a mapping from bytes to characters, or as Latin-1 without one.
    #[function]
    fn charmap_decode(
        data: BytesLike<'_>,
        #[default(None)] errors: Errors<'_>,
        #[default(None)] mapping: Option<&Object>,
    ) -> Decoded {
        let Some(mapping) = mapping else { return Self::latin_1_decode(data, errors) };
        Ok((run_decoder(&mut Charmap(mapping), &data, 0, policy(errors), true)?.0, data.len()))
    }

    /// The mapping for `charmap_encode` that reverses a decoding table.
    #[function]
    fn charmap_build(map: &Str) -> PyResult<Owned<EncodingMap>> {
        EncodingMap::reversing(map)
    }

    #[function]
    fn unicode_escape_encode(str: &Str, #[default(None)] errors: Errors<'_>) -> Encoded {
        encode_with(&Escapes::new(Literal::Str), str, errors)
    }

    #[function]
    fn unicode_escape_decode(
        data: Data<'_>,
        #[default(None)] errors: Errors<'_>,
        #[default(true)]
        #[name("final")]
        is_final: bool,
    ) -> Decoded {
        decode_escapes(Literal::Str, &data.0, policy(errors), is_final)
    }

    #[function]
    fn raw_unicode_escape_encode(str: &Str, #[default(None)] errors: Errors<'_>) -> Encoded {
        encode_with(&Escapes::new(Literal::Raw), str, errors)
    }

    #[function]
    fn raw_unicode_escape_decode(
        data: Data<'_>,
        #[default(None)] errors: Errors<'_>,
        #[default(true)]
        #[name("final")]
        is_final: bool,
    ) -> Decoded {
        decode_escapes(Literal::Raw, &data.0, policy(errors), is_final)
    }

    /// Bytes as they would stand between single quotes in a literal.
    #[function]
    fn escape_encode(
        data: &Bytes,
        #[default(None)]
        #[name("errors")]
        _errors: Errors<'_>,
    ) -> Encoded {
        let mut out = HeapVec::with_capacity(data.len())?;
        edit::escape(data.as_slice(), Some(b'\''), edit::is_printable_ascii, &mut out)?;
        Ok((Bytes::new(&out)?, data.len()))
    }

    /// The bytes that the inside of a literal stands for.
    #[function]
    fn escape_decode(data: Data<'_>, #[default(None)] errors: Errors<'_>) -> Encoded {
        Ok((decode_bytes_literal(&data.0, policy(errors))?, data.0.len()))
    }

    /// A copy of a buffer.
    #[function]
    fn readbuffer_encode(
        data: Data<'_>,
        #[default(None)]
        #[name("errors")]
        _errors: Errors<'_>,
    ) -> Encoded {
        Ok((Bytes::new(&data.0)?, data.0.len()))
    }
}
