//! `binascii`: binary data as ASCII text, and checksums.

mod quoted;
mod sextets;

use crate::object::Mismatch;
use crate::prelude::*;
use crate::types::bytes::BytesLike;
use crate::types::bytes::common::{HexSeparator, read_hex_pairs, to_hex};

exception_class!(fn error = "binascii" "Error" (ValueError) "The data is malformed.");
exception_class!(fn incomplete = "binascii" "Incomplete" (Exception) "The data ends too soon.");

/// A bytes-like object, or a string of ASCII.
struct Ascii<'a>(BytesLike<'a>);

impl<'a> FromPy<'a> for Ascii<'a> {
    fn from_py(object: &'a Object) -> Result<Self, Mismatch> {
        let refuse =
            || raise!(TypeError, "argument should be bytes, buffer or ASCII string, not '{}'", object.type_name());
        match object.downcast::<Str>() {
            Some(text) if text.is_ascii() => Ok(Self(BytesLike::Fixed(text.raw_bytes()))),
            Some(_) => Err(raise!(ValueError, "string argument should contain only ASCII characters").into()),
            None => Ok(Self(object.extract().catch(exc::Exception)?.ok_or_else(refuse)?)),
        }
    }
}

/// The low bits of a checksum so far.
pub struct Checksum(pub u32);

impl FromPy<'_> for Checksum {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        Ok(Self(object.to_index()?.wrapped() as u32))
    }
}

impl Checksum {
    pub fn update(self, data: &[u8], step: fn(u32, &[u8]) -> u32) -> PyResult<u32> {
        data.chunks(1 << 20).try_fold(self.0, |sum, piece| poll().map(|()| step(sum, piece)))
    }
}

/// CRC-16 with the polynomial 0x1021, a byte at a time.
fn crc_ccitt(sum: u32, data: &[u8]) -> u32 {
    data.iter().fold(sum, |sum, &byte| {
        let top = (sum >> 8 ^ u32::from(byte)) & 0xFF;
        let folded = top ^ top >> 4;
        (sum << 8 ^ folded << 12 ^ folded << 5 ^ folded) & 0xFFFF
    })
}

pub struct BinAscii;

fn exec(module: &Module) -> PyResult<()> {
    module.add("Error", error())?;
    module.add("Incomplete", incomplete())
}

/// Converts between binary data and its encodings in ASCII.
#[module(name = "binascii", exec = exec)]
impl BinAscii {
    /// Encodes as one line of base 64.
    #[function]
    fn b2a_base64(
        data: BytesLike<'_>,
        #[keyword]
        #[default(true)]
        newline: bool,
    ) -> PyResult<Owned<Bytes>> {
        sextets::encode_base64(&data, newline)
    }

    /// Decodes base 64. Unless `strict_mode` is set, whatever does not belong is skipped.
    #[function]
    fn a2b_base64(
        data: Ascii<'_>,
        #[keyword]
        #[default(false)]
        strict_mode: bool,
    ) -> PyResult<Owned<Bytes>> {
        sextets::decode_base64(&data.0, strict_mode)
    }

    /// Uuencodes a line of at most 45 bytes. With `backtick`, a zero is ` instead of a space.
    #[function]
    fn b2a_uu(
        data: BytesLike<'_>,
        #[keyword]
        #[default(false)]
        backtick: bool,
    ) -> PyResult<Owned<Bytes>> {
        sextets::encode_uu(&data, backtick)
    }

    /// Decodes one uuencoded line.
    #[function]
    fn a2b_uu(data: Ascii<'_>) -> PyResult<HeapVec<u8>> {
        sextets::decode_uu(&data.0)
    }

    /// Encodes as quoted-printable. With `istext` line breaks stay, and with `header` a space becomes an underscore.
    #[function]
    fn b2a_qp(
        #[named] data: BytesLike<'_>,
        #[default(false)] quotetabs: bool,
        #[default(true)] istext: bool,
        #[default(false)] header: bool,
    ) -> PyResult<HeapVec<u8>> {
        quoted::Style { quotes_blanks: quotetabs, is_text: istext, is_header: header }.encode(&data)
    }

    /// Decodes quoted-printable. With `header`, an underscore is a space.
    #[function]
    fn a2b_qp(#[named] data: Ascii<'_>, #[default(false)] header: bool) -> PyResult<HeapVec<u8>> {
        quoted::decode(&data.0, header)
    }

    /// Two hexadecimal digits for each byte, with `sep` between groups as in `bytes.hex`.
    #[function]
    fn b2a_hex(
        #[named] data: BytesLike<'_>,
        sep: Option<&Object>,
        #[default(1)] bytes_per_sep: i32,
    ) -> PyResult<HeapVec<u8>> {
        let separator = sep.map(|sep| HexSeparator::read(sep, 0xFF)).transpose()?;
        to_hex(&data, separator, bytes_per_sep)
    }

    /// The same as `b2a_hex`.
    #[function]
    fn hexlify(
        #[named] data: BytesLike<'_>,
        sep: Option<&Object>,
        #[default(1)] bytes_per_sep: i32,
    ) -> PyResult<HeapVec<u8>> {
        Self::b2a_hex(data, sep, bytes_per_sep)
    }

    /// The bytes that pairs of hexadecimal digits stand for.
    #[function]
    fn a2b_hex(hexstr: Ascii<'_>) -> PyResult<Owned<Bytes>> {
        if hexstr.0.len() % 2 == 1 {
            return Err(raise_own!(error, "Odd-length string"));
        }
        Bytes::build(hexstr.0.len() / 2, |out| match read_hex_pairs(&hexstr.0, out) == out.len() {
            true => Ok(()),
            false => Err(raise_own!(error, "Non-hexadecimal digit found")),
        })
    }

    /// The same as `a2b_hex`.
    #[function]
    fn unhexlify(hexstr: Ascii<'_>) -> PyResult<Owned<Bytes>> {
        Self::a2b_hex(hexstr)
    }

    /// The CRC-32 of the data, going on from `crc`.
    #[function]
    fn crc32(data: BytesLike<'_>, crc: Option<Checksum>) -> PyResult<u32> {
        crc.unwrap_or(Checksum(0)).update(&data, zlib_rs::crc32::crc32)
    }

    /// The 16-bit CRC-CCITT of the data, going on from `crc`.
    #[function]
    fn crc_hqx(data: BytesLike<'_>, crc: Checksum) -> PyResult<u32> {
        Ok(crc.update(&data, crc_ccitt)? & 0xFFFF)
    }
}
