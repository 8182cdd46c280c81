//! `PyUnicode_FromFormat` and `PyBytes_FromFormat`: C's `printf`, with conversions for objects.

use super::convert::terminated;
use super::prelude::*;
use super::unicode::checked_codes;
use crate::types::codecs;
use crate::types::str::Unit;
use crate::types::text::Sink;

/// What stands between a `%` and its conversion.
#[derive(Default)]
struct Specification {
    left_aligned: bool,
    zero_padded: bool,
    alternate: bool,
    width: usize,
    precision: Option<usize>,
    size: Size,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Size {
    #[default]
    Plain,
    /// `l`, which also marks a string as wide.
    Long,
    /// The other modifiers, all of 64 bits.
    Word,
}

/// Takes the next byte of a format, if it is one of the marks.
#[inline]
pub(super) fn accept(format: &mut &[u8], marks: &[u8]) -> Option<u8> {
    format.first().filter(|mark| marks.contains(mark))?;
    format.split_off_first().copied()
}

impl Specification {
    /// # Safety
    /// The arguments are as the format says.
    unsafe fn read(format: &mut &[u8], rest: Variadic) -> PyResult<Self> {
        let number = |format: &mut &[u8], what: &str| match accept(format, b"*") {
            // SAFETY: the arguments are as the format says.
            Some(_) => Ok(unsafe { rest.int() }),
            None => std::iter::from_fn(|| accept(format, b"0123456789"))
                .try_fold(0_i32, |number, digit| number.checked_mul(10)?.checked_add((digit - b'0').into()))
                .ok_or_else(|| raise!(ValueError, "{what} too big")),
        };
        let mut specification = Self::default();
        while let Some(flag) = accept(format, b"-0#") {
            specification.left_aligned |= flag == b'-';
            specification.zero_padded |= flag == b'0';
            specification.alternate |= flag == b'#';
        }
        let width = number(format, "width")?;
        specification.left_aligned |= width < 0;
        specification.width = width.unsigned_abs() as usize;
        specification.precision =
            accept(format, b".").map(|_| number(format, "precision")).transpose()?.and_then(|it| it.try_into().ok());
        specification.size = match accept(format, b"lztj") {
            None => Size::Plain,
            Some(b'l') if accept(format, b"l").is_none() => Size::Long,
            Some(_) => Size::Word,
        };
        Ok(specification)
    }

    /// Lets `write` put `length` characters, and pads them to the width.
    fn padded<S: Sink>(&self, out: &mut S, length: usize, write: impl FnOnce(&mut S) -> PyResult<()>) -> PyResult<()> {
        match self.width.saturating_sub(length) {
            0 => write(out),
            padding if self.left_aligned => write(out).and_then(|()| out.put_repeated(b' '.into(), padding)),
            padding => out.put_repeated(b' '.into(), padding).and_then(|()| write(out)),
        }
    }

    /// # Safety
    /// The arguments are as the format says.
    unsafe fn write_integer(&self, conversion: u8, rest: Variadic, out: &mut impl Sink) -> PyResult<()> {
        let is_long = self.size != Size::Plain;
        // SAFETY: the arguments are as the format says.
        let value = unsafe { if is_long { rest.long() } else { rest.int().into() } };
        let (sign, magnitude) = match conversion {
            b'd' | b'i' => (if value < 0 { "-" } else { "" }, value.unsigned_abs()),
            _ => ("", if is_long { value as u64 } else { u64::from(value as u32) }),
        };
        let mut decimal = itoa::Buffer::new();
        let digits: &str = match conversion {
            b'o' => &format!("{magnitude:o}"),
            b'x' => &format!("{magnitude:x}"),
            b'X' => &format!("{magnitude:X}"),
            _ => decimal.format(magnitude),
        };
        let filled = if self.zero_padded && !self.left_aligned { self.width.saturating_sub(sign.len()) } else { 0 };
        let zeros = filled.max(self.precision.unwrap_or(0)).saturating_sub(digits.len());
        self.padded(out, sign.len() + zeros + digits.len(), |out| {
            out.put_units(sign.as_bytes())?;
            (0..zeros).try_for_each(|_| out.put(b'0'.into()))?;
            out.put_units(digits.as_bytes())
        })
    }

    /// The units of a C string, which need not end within the precision.
    ///
    /// # Safety
    /// As for [`Self::c_string`], for `'a`.
    unsafe fn units<'a, U: Unit>(&self, start: *const U) -> PyResult<&'a [U]> {
        // SAFETY: the string is readable up to its NUL or the precision.
        unsafe { terminated(start, self.precision.unwrap_or(usize::MAX)) }
    }

    /// # Safety
    /// `start` is null, or a string of this conversion's width that has a NUL or reaches the precision.
    unsafe fn c_string(&self, start: *const u8) -> PyResult<Owned<Str>> {
        // SAFETY: the string is of the kind that the size says.
        unsafe {
            if self.size == Size::Long {
                return Str::from_units(checked_codes(self.units(start.cast())?)?);
            }
            let bytes = self.units(start)?;
            codecs::decode_utf8(bytes, "replace", Some(bytes.len()) != self.precision).map(|(text, _)| text)
        }
    }

    /// What stands between a type's module and its name.
    fn separator(&self) -> char {
        if self.alternate { ':' } else { '.' }
    }

    /// The text of a conversion that is no integer's, before it is padded; or `None` if there is no such conversion.
    ///
    /// # Safety
    /// The arguments are as the format says.
    unsafe fn convert(&self, conversion: u8, rest: Variadic) -> PyResult<Option<Owned<Str>>> {
        // SAFETY: the arguments are as the format says.
        let text = unsafe {
            match conversion {
                _ if self.size == Size::Word => return Ok(None),
                b's' => return self.c_string(rest.pointer()).map(Some),
                b'V' => match (rest.next::<Option<&Str>, _>()?, rest.pointer()) {
                    (Some(text), _) => Ok(text.retain()),
                    (None, fallback) => self.c_string(fallback),
                },
                _ if self.size == Size::Long => return Ok(None),
                b'c' | b'p' if self.width > 0 || self.precision.is_some() => return Ok(None),
                b'c' => match rest.int().cast_unsigned() {
                    code @ ..=rvm_unicode::MAX => Str::from_char(code),
                    _ => Err(raise!(OverflowError, "character argument not in range(0x110000)")),
                },
                b'p' => Str::format(format_args!("{:p}", rest.pointer::<c_void>())),
                b'U' => rest.next::<&Str, _>().map(Str::retain),
                b'S' => super::object::PyObject_Str(rest.next::<Option<&Object>, _>()?),
                b'R' => super::object::PyObject_Repr(rest.next::<Option<&Object>, _>()?),
                b'A' => rest.next::<&Object, _>()?.ascii(),
                b'T' => rest.next::<&Object, _>()?.class().full_name_with(self.separator()),
                b'N' => {
                    let class = rest.next::<&Object, _>()?.downcast::<Type>();
                    class
                        .ok_or_else(|| raise!(TypeError, "%N argument must be a type"))?
                        .full_name_with(self.separator())
                }
                _ => return Ok(None),
            }
        }?;
        text.substring(0..text.len().min(self.precision.unwrap_or(usize::MAX))).map(Some)
    }
}

/// Takes the text before the next conversion, in which `%%` stands for one sign.
fn copy_literal(format: &mut &[u8], mut put: impl FnMut(&[u8]) -> PyResult<()>) -> PyResult<()> {
    loop {
        let (literal, rest) = format.split_at(memchr::memchr(b'%', format).unwrap_or(format.len()));
        put(literal)?;
        *format = rest.strip_prefix(b"%%").unwrap_or(rest);
        if format.len() == rest.len() {
            return Ok(());
        }
        put(b"%")?;
    }
}

#[export]
pub(super) unsafe fn PyUnicode_FromFormat(format: &CStr, rest: Variadic) -> PyResult<Owned<Str>> {
    const NOT_ASCII: &str = "PyUnicode_FromFormatV() expects an ASCII-encoded format string, got a non-ASCII byte";
    let (mut format, mut out) = (format.to_bytes(), StrBuilder::new());
    out.reserve(format.len() + 64)?;
    loop {
        copy_literal(&mut format, |literal| match literal.iter().find(|byte| !byte.is_ascii()) {
            Some(byte) => Err(raise!(ValueError, "{NOT_ASCII}: {byte:#04x}")),
            None => out.push_units(literal),
        })?;
        let remainder = format;
        if accept(&mut format, b"%").is_none() {
            return out.finish();
        }
        // SAFETY: the arguments are as the format says.
        unsafe {
            let specification = Specification::read(&mut format, rest)?;
            match format.split_off_first().copied().unwrap_or(0) {
                letter @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X') => {
                    specification.write_integer(letter, rest, &mut out)
                }
                letter => match specification.convert(letter, rest)? {
                    Some(text) => specification.padded(&mut out, text.len(), |out| out.push_str(&text)),
                    None => Err(raise!(SystemError, "invalid format string: {}", String::from_utf8_lossy(remainder))),
                },
            }?;
        }
    }
}

#[export]
unsafe fn PyUnicode_FromFormatV(format: &CStr, list: VaList) -> PyResult<Owned<Str>> {
    // SAFETY: the arguments are as the format says.
    unsafe { PyUnicode_FromFormat(format, list.arguments()) }
}

/// Widths are ignored, a precision counts only for a string, and an unknown conversion ends the formatting.
#[export]
unsafe fn PyBytes_FromFormat(format: &CStr, rest: Variadic) -> PyResult<Owned<Bytes>> {
    const NOT_A_BYTE: &str = "PyBytes_FromFormatV(): %c format expects an integer in range [0; 255]";
    let (mut format, mut out) = (format.to_bytes(), HeapVec::new());
    loop {
        copy_literal(&mut format, |literal| out.extend_from_slice(literal))?;
        let remainder = format;
        if accept(&mut format, b"%").is_none() {
            return Bytes::new(&out);
        }
        // SAFETY: the arguments are as the format says.
        unsafe {
            let Specification { precision, size, .. } = Specification::read(&mut format, rest)?;
            let plain = Specification { size, ..Specification::default() };
            match format.split_off_first().copied().unwrap_or(0) {
                b'%' => out.push(b'%'),
                b'c' => out.push(rest.int().try_into().map_err(|_| raise!(OverflowError, "{NOT_A_BYTE}"))?),
                b's' => out.extend_from_slice(Specification { precision, ..plain }.units(rest.pointer::<u8>())?),
                b'p' => out.extend_from_slice(format!("{:p}", rest.pointer::<c_void>()).as_bytes()),
                letter @ (b'd' | b'i' | b'u' | b'x') => plain.write_integer(letter, rest, &mut out),
                _ => return Bytes::concat(&[&out, remainder]),
            }?;
        }
    }
}

#[export]
unsafe fn PyBytes_FromFormatV(format: &CStr, list: VaList) -> PyResult<Owned<Bytes>> {
    // SAFETY: the arguments are as the format says.
    unsafe { PyBytes_FromFormat(format, list.arguments()) }
}
