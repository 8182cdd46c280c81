//! What `bytes` and `bytearray` have in common, beyond what they share with `str`.

use super::{BytesLike, byte_value};
use crate::object::{Mismatch, within};
use crate::prelude::*;
use crate::types::ByteArray;
use crate::types::slice::Selection;
use crate::types::str::Units;
use crate::types::text::operations::Content;
use crate::types::text::{Sink, edit, search};

/// What a search looks for: bytes, or one byte given as an integer.
pub enum Needle<'a> {
    Bytes(BytesLike<'a>),
    Byte([u8; 1]),
}

impl<'a> FromPy<'a> for Needle<'a> {
    fn from_py(object: &'a Object) -> Result<Self, Mismatch> {
        match object {
            _ if object.has_buffer() => BytesLike::from_py(object).map(Self::Bytes),
            _ if object.has_index() => Ok(Self::Byte([byte_value(object)?])),
            _ => {
                Err(raise!(TypeError, "argument should be integer or bytes-like object, not '{}'", object.type_name())
                    .into())
            }
        }
    }
}

impl Content for Needle<'_> {
    #[inline]
    fn units(&self) -> Units<'_> {
        match self {
            Self::Bytes(bytes) => bytes.units(),
            Self::Byte(byte) => Units::One(byte),
        }
    }
}

pub fn contains(text: &[u8], needle: &Object) -> PyResult<bool> {
    if needle.has_index() && (!needle.has_buffer() || needle.to_index().catch(exc::Exception)?.is_some()) {
        return Ok(memchr::memchr(byte_value(needle)?, text).is_some());
    }
    Ok(search::find(text, &needle.extract::<BytesLike<'_>>()?).is_some())
}

/// The position that an index stands for, or else one that is out of range.
pub fn position(index: isize, length: usize) -> isize {
    within(index, length).map_or(-1, |position| position as isize)
}

/// The right operand of `+`.
pub fn addend<'a>(left: &Object, right: &'a Object) -> PyResult<BytesLike<'a>> {
    let refuse = || raise!(TypeError, "can't concat {} to {}", right.type_name(), left.type_name());
    right.extract().catch(exc::Exception)?.ok_or_else(refuse)
}

pub fn gather(text: &[u8], selection: Selection) -> PyResult<HeapVec<u8>> {
    HeapVec::collect(selection.positions().map(|position| text[position]))
}

pub fn fill_byte(method: &str, fill: &Object) -> PyResult<u32> {
    const WANTED: &str = "argument 2 must be a byte string of length 1";
    let kind = match fill {
        _ if fill.is_a::<Bytes>() => "bytes",
        _ if fill.is_a::<ByteArray>() => "bytearray",
        _ => {
            return Err(raise!(
                TypeError,
                "{method}() {WANTED}, not {}",
                if fill.is_none() { "None" } else { fill.type_name() }
            ));
        }
    };
    match *fill.buffer()? {
        [only] => Ok(only.into()),
        ref other => Err(raise!(TypeError, "{method}(): {WANTED}, not a {kind} object of length {}", other.len())),
    }
}

/// Writes bytes as a literal. `escaped` is the quotation mark to escape, if that is not the one in use.
pub fn write_literal(out: &mut StrBuilder, text: &[u8], escaped: Option<u8>) -> PyResult<()> {
    write_quoted(out, text, edit::best_quote(text), escaped)
}

pub fn write_quoted(out: &mut StrBuilder, text: &[u8], quote: u8, escaped: Option<u8>) -> PyResult<()> {
    out.reserve(text.len() + 3)?;
    out.put_units(&[b'b', quote])?;
    edit::escape(text, escaped.or(Some(quote)), edit::is_printable_ascii, out)?;
    out.put(quote.into())
}

/// Issues a `BytesWarning`, if they were asked for with `-b`.
pub fn warn_of_mixing(message: &str) -> PyResult<()> {
    if crate::runtime::sys_flag(name!("bytes_warning"))? {
        crate::runtime::warn(exc::BytesWarning, message, 1)?;
    }
    Ok(())
}

/// Hands `join` the content of each item, with separators between them.
pub fn join<R>(separator: &[u8], items: &[Owned], join: impl FnOnce(&[&[u8]]) -> PyResult<R>) -> PyResult<R> {
    let exported = HeapVec::try_collect(items.iter().enumerate().filter(|(_, item)| !item.is_exact::<Bytes>()).map(
        |(index, item)| {
            let refuse =
                || raise!(TypeError, "sequence item {index}: expected a bytes-like object, {} found", item.type_name());
            item.extract::<BytesLike<'_>>().catch(exc::Exception)?.ok_or_else(refuse)
        },
    ))?;
    let mut pieces = HeapVec::with_capacity(2 * items.len())?;
    let mut exported = exported.iter().map(|content| &**content);
    let mut pace = Pace::default();
    for item in items {
        pace.step()?;

        if !pieces.is_empty() && !separator.is_empty() {
            pieces.push(separator)?;
        }
        pieces.push(item.exact::<Bytes>().map(Bytes::as_slice).or_else(|| exported.next()).unwrap_or_default())?;
    }
    join(&pieces)
}

pub fn read_table(table: &Object) -> PyResult<[u8; 256]> {
    let table = match table.unless_none() {
        Some(table) => <[u8; 256]>::try_from(&*table.extract::<BytesLike<'_>>()?).ok(),
        None => Some(identity_table()),
    };
    table.ok_or_else(|| raise!(ValueError, "translation table must be 256 characters long"))
}

pub fn translate(text: &[u8], table: &[u8; 256], deleted: &[u8]) -> PyResult<HeapVec<u8>> {
    let mut out = HeapVec::from_slice(text)?;
    if deleted.is_empty() {
        out.iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]);
        return Ok(out);
    }
    let (mut is_kept, mut length) = ([true; 256], 0);
    deleted.iter().for_each(|&byte| is_kept[usize::from(byte)] = false);
    for &byte in text {
        out[length] = table[usize::from(byte)];
        length += usize::from(is_kept[usize::from(byte)]);
    }
    out.truncate(length);
    Ok(out)
}

fn identity_table() -> [u8; 256] {
    std::array::from_fn(|byte| byte as u8)
}

pub fn make_table(from: &[u8], to: &[u8]) -> PyResult<Owned<Bytes>> {
    if from.len() != to.len() {
        return Err(raise!(ValueError, "maketrans arguments must have same length"));
    }
    let mut table = identity_table();
    from.iter().zip(to).for_each(|(&from, &to)| table[usize::from(from)] = to);
    Bytes::new(&table)
}

/// The character that `hex` puts between groups.
#[derive(Clone, Copy)]
pub struct HexSeparator(u8);

impl HexSeparator {
    /// `highest` bounds the character: text allows only ASCII.
    pub fn read(separator: &Object, highest: u32) -> PyResult<Self> {
        if separator.length()? != 1 {
            return Err(raise!(ValueError, "sep must be length 1."));
        }
        let code = match (separator.downcast::<Str>(), separator.downcast::<Bytes>()) {
            (Some(text), _) => text.char_at(0),
            (_, Some(bytes)) => bytes.as_slice().first().map(|&byte| byte.into()),
            _ => return Err(raise!(TypeError, "sep must be str or bytes.")),
        };
        let code = code.filter(|&code| code <= highest).ok_or_else(|| raise!(ValueError, "sep must be ASCII."))?;
        Ok(Self(code as u8))
    }
}

impl FromPy<'_> for HexSeparator {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        Ok(Self::read(object, 0x7F)?)
    }
}

/// Two digits for each byte, in groups of `group` bytes: counted from the right, or if negative from the left.
pub fn to_hex(bytes: &[u8], separator: Option<HexSeparator>, group: i32) -> PyResult<HeapVec<u8>> {
    let size = if separator.is_none() || group == 0 { usize::MAX } else { group.unsigned_abs() as usize };
    let (odd, rest) = bytes.split_at(if group > 0 { bytes.len() % size } else { 0 });
    let mut out = HeapVec::with_capacity(2 * bytes.len() + bytes.len() / size)?;
    let mut pace = Pace::default();
    for chunk in odd.chunks(size).chain(rest.chunks(size)) {
        pace.step()?;

        out.extend(separator.filter(|_| !out.is_empty()).map(|separator| separator.0))?;
        let start = out.len();
        out.resize(start + 2 * chunk.len(), 0)?;
        for (pair, byte) in out[start..].as_chunks_mut().0.iter_mut().zip(chunk) {
            // Arithmetic on both digits at once, which unlike a table the compiler can do for many bytes at a time.
            let digits = u16::from(byte >> 4) | u16::from(byte & 15) << 8;
            let are_letters = (digits + 0x0606) >> 4 & 0x0101;
            *pair = (digits + 0x3030 + are_letters * u16::from(b'a' - b'9' - 1)).to_le_bytes();
        }
    }
    Ok(out)
}

pub fn hex_value(digit: u8) -> Option<u8> {
    char::from(digit).to_digit(16).map(|value| value as u8)
}

/// Decodes pairs of hexadecimal digits for as long as there are any and there is room, and tells how many.
pub fn read_hex_pairs(digits: &[u8], out: &mut [u8]) -> usize {
    static VALUES: [u8; 256] = {
        let (mut values, mut digit) = ([u8::MAX; 256], 0);
        while digit < 0x80 {
            if let Some(value) = (digit as u8 as char).to_digit(16) {
                values[digit] = value as u8;
            }
            digit += 1;
        }
        values
    };
    let mut count = 0;
    for (byte, pair) in out.iter_mut().zip(digits.as_chunks::<2>().0) {
        let [high, low] = pair.map(|digit| VALUES[usize::from(digit)]);
        if high | low > 15 {
            break;
        }
        (*byte, count) = (high << 4 | low, count + 1);
    }
    count
}

pub fn from_hex(source: &Object) -> PyResult<HeapVec<u8>> {
    let not_hex = |at: usize| raise!(ValueError, "non-hexadecimal number found in fromhex() arg at position {at}");
    let digits = match source.downcast::<Str>() {
        Some(text) if text.is_ascii() => BytesLike::Fixed(text.raw_bytes()),
        Some(text) => return Err(not_hex(text.chars().take_while(|&code| code < 0x80).count())),
        None if source.has_buffer() => source.extract()?,
        None => {
            return Err(raise!(
                TypeError,
                "fromhex() argument must be str or bytes-like, not {}",
                source.class().full_name()?
            ));
        }
    };
    let (mut out, mut length, mut at) = (HeapVec::filled(digits.len() / 2, 0)?, 0, 0);
    loop {
        let count = read_hex_pairs(&digits[at..], &mut out[length..]);
        (length, at) = (length + count, at + 2 * count);
        match digits[at..] {
            [] => break,
            [0x09..=0x0D | b' ', ..] => at += 1,
            [only] if only.is_ascii_hexdigit() => {
                return Err(raise!(ValueError, "fromhex() arg must contain an even number of hexadecimal digits"));
            }
            [first, ..] => return Err(not_hex(at + usize::from(first.is_ascii_hexdigit()))),
        }
    }
    out.truncate(length);
    Ok(out)
}

/// Defines the members `TEXT` and `COMMON` for a type that has `len` and `concat`.
macro_rules! byte_string_methods {
    ($bytes:ty) => {
        $crate::types::text::methods::text_methods!($bytes, common::Needle<'a>, BytesLike<'_>);

        #[methods(COMMON)]
        impl $bytes {
            #[slot(length)]
            #[slot(mapping_length)]
            fn length_slot(&self) -> usize {
                self.len()
            }

            #[slot(contains)]
            fn has_subsequence(&self, needle: &Object) -> PyResult<bool> {
                common::contains(&self.view(), needle)
            }

            #[slot]
            fn remainder(template: &Object, values: &Object) -> PyResult<Owned> {
                let fill = |template: &Self| Self::from_builder(format_bytes(&template.view(), values)?);
                or_not_implemented(template.downcast().map(fill))
            }

            /// The bytes that a slice selects.
            pub fn select(&self, selection: $crate::types::slice::Selection) -> PyResult<Owned<Self>> {
                match selection.range() {
                    Some(range) => self.part(range),
                    None => Self::from_builder(common::gather(&self.view(), selection)?),
                }
            }

            fn with_case(&self, case: Case) -> PyResult<Owned<Self>> {
                let mut copy = HeapVec::from_slice(&self.view())?;
                case.convert_ascii(&mut copy);
                Self::from_builder(copy)
            }

            fn fill_character(method: &str, fill: &Object) -> PyResult<u32> {
                common::fill_byte(method, fill)
            }

            /// The text that the bytes encode. `errors` names the handler of those that encode none.
            #[method]
            fn decode(
                &self,
                #[named] encoding: Option<codecs::Name<'_>>,
                errors: Option<codecs::Name<'_>>,
            ) -> PyResult<Owned<Str>> {
                let input = self.view().settled()?;
                codecs::decode(&input, encoding.map_or("utf-8", |it| it.0), errors.map_or("strict", |it| it.0))
            }

            /// The bytes-like items of an iterable end to end, with these bytes between them.
            #[method]
            pub fn join(&self, iterable_of_bytes: &Object) -> PyResult<Owned<Self>> {
                let separator = self.view();
                iterable_of_bytes.with_items_to_join(|items| match items {
                    [only] if let Some(only) = only.exact::<Self>() => only.whole(),
                    _ => common::join(&separator, items, Self::concat),
                })
            }

            /// A copy with `new` in place of `old`: everywhere, or only the first `count` times.
            #[method]
            fn replace(
                &self,
                old: BytesLike<'_>,
                new: BytesLike<'_>,
                #[default(-1)] count: isize,
            ) -> PyResult<Owned<Self>> {
                operations::replace(self, old.units(), new.units(), count)
            }

            /// A copy without the bytes in `delete`, and with the others looked up in a `table` of 256, unless it is None.
            #[method]
            fn translate(&self, table: &Object, #[named] delete: Option<&Object>) -> PyResult<Owned<Self>> {
                let (table, delete) =
                    (common::read_table(table)?, delete.map(Object::extract::<BytesLike<'_>>).transpose()?);
                let translated = common::translate(&self.view(), &table, delete.as_deref().unwrap_or_default())?;
                if *translated == *self.view() { self.whole() } else { Self::from_builder(translated) }
            }

            /// A table for `translate` that maps each byte of `frm` to the one at its position in `to`.
            #[staticmethod]
            fn maketrans(frm: BytesLike<'_>, to: BytesLike<'_>) -> PyResult<Owned<Bytes>> {
                common::make_table(&frm, &to)
            }

            /// Two hexadecimal digits for each byte.
            ///
            /// `sep` goes between groups of `bytes_per_sep`, counted from the right, or if negative from the left.
            ///
            /// >>> b'rvm'.hex(':')
            /// '72:76:6d'
            #[method]
            fn hex(&self, #[named] sep: Option<&Object>, #[default(1)] bytes_per_sep: i32) -> PyResult<Owned<Str>> {
                let bytes = self.view();
                let separator = sep.map(Object::extract).transpose()?;
                Str::from_units(&common::to_hex(&bytes, separator, bytes_per_sep)?)
            }

            /// The bytes that pairs of hexadecimal digits stand for. White space may come between the pairs.
            #[classmethod]
            fn fromhex(class: &Type, string: &Object) -> PyResult<Owned> {
                class.adopt(Self::from_builder(common::from_hex(string)?)?)
            }

            /// Whether all the bytes, if any, are below 128.
            #[method]
            fn isascii(&self) -> bool {
                self.view().is_ascii()
            }
        }
    };
}

pub(crate) use byte_string_methods;
