//! `PyUnicode_FromFormat`: C's `printf`, with conversions for objects.

use super::prelude::*;
use crate::types::codecs;

/// What stands between a `%` and its conversion.
#[derive(Default)]
struct Specification {
    left_aligned: bool,
    zero_padded: bool,
    alternate: bool,
    width: usize,
    precision: Option<usize>,
    is_long: bool,
}

fn accept(format: &mut &[u8], marks: &[u8]) -> Option<u8> {
    format.first().filter(|mark| marks.contains(mark))?;
    format.split_off_first().copied()
}

impl Specification {
    unsafe fn read(format: &mut &[u8], rest: Variadic) -> PyResult<Self> {
        let number = |format: &mut &[u8]| match accept(format, b"*") {
            // SAFETY: the arguments are as the format says.
            Some(_) => Ok(unsafe { rest.int() }),
            None => std::iter::from_fn(|| accept(format, b"0123456789"))
                .try_fold(0_i32, |number, digit| number.checked_mul(10)?.checked_add((digit - b'0').into()))
                .ok_or_else(|| raise!(ValueError, "width too big")),
        };
        let mut specification = Self::default();
        while let Some(flag) = accept(format, b"-0#") {
            specification.left_aligned |= flag == b'-';
            specification.zero_padded |= flag == b'0';
            specification.alternate |= flag == b'#';
        }
        let width = number(format)?;
        specification.left_aligned |= width < 0;
        specification.width = width.unsigned_abs() as usize;
        specification.precision =
            accept(format, b".").map(|_| number(format)).transpose()?.and_then(|it| it.try_into().ok());
        specification.is_long = std::iter::from_fn(|| accept(format, b"lztj")).count() > 0;
        Ok(specification)
    }

    unsafe fn integer(&self, conversion: u8, rest: Variadic) -> PyResult<Owned<Str>> {
        // SAFETY: the arguments are as the format says.
        let value = match (unsafe { if self.is_long { rest.long() } else { rest.int().into() } }, conversion) {
            (value, b'd' | b'i') => i128::from(value),
            (value, _) if self.is_long => i128::from(value as u64),
            (value, _) => i128::from(value as u32),
        };
        let (sign, magnitude) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
        let digits = match conversion {
            b'o' => format!("{magnitude:o}"),
            b'x' => format!("{magnitude:x}"),
            b'X' => format!("{magnitude:X}"),
            _ => magnitude.to_string(),
        };
        let filled = if self.zero_padded && !self.left_aligned { self.width.saturating_sub(sign.len()) } else { 0 };
        let mut text = StrBuilder::new();
        text.push_text(sign)?;
        (digits.len()..filled.max(self.precision.unwrap_or(0))).try_for_each(|_| text.push(b'0'.into()))?;
        text.push_text(&digits).and_then(|()| text.finish())
    }

    /// A C string, which need not end within the precision.
    unsafe fn c_string(&self, start: *const u8) -> PyResult<Owned<Str>> {
        // SAFETY: the string is readable up to its NUL or the precision.
        let bytes = unsafe {
            start.as_ref().ok_or_else(bad_call)?;
            items(
                start,
                (0..self.precision.unwrap_or(usize::MAX)).take_while(|&at| *start.add(at) != 0).count() as isize,
            )?
        };
        codecs::decode_utf8(bytes, "replace", Some(bytes.len()) != self.precision).map(|(text, _)| text)
    }

    fn type_name(&self, class: &Type) -> PyResult<Owned<Str>> {
        let (module, name) = (class.get_attr(name!("__module__"))?, class.get_attr(name!("__qualname__"))?.str()?);
        match module.downcast::<Str>().filter(|module| **module != *"builtins" && **module != *"__main__") {
            Some(module) => Str::format(format_args!("{module}{}{name}", if self.alternate { ':' } else { '.' })),
            None => Ok(name),
        }
    }

    /// The text of one conversion, before it is padded; or `None` if there is no such conversion.
    unsafe fn convert(&self, conversion: u8, rest: Variadic) -> PyResult<Option<Owned<Str>>> {
        // SAFETY: the arguments are as the format says.
        let text = unsafe {
            match conversion {
                b'%' => Str::new("%"),
                b'c' => super::unicode::PyUnicode_FromOrdinal(rest.int()),
                b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => return self.integer(conversion, rest).map(Some),
                b'p' => Str::format(format_args!("{:p}", rest.pointer::<c_void>())),
                b's' if !self.is_long => return self.c_string(rest.pointer()).map(Some),
                b'U' => rest.next::<&Str, _>().map(Str::retain),
                b'V' => match (rest.next::<Option<&Str>, _>()?, rest.pointer()) {
                    (Some(text), _) => Ok(text.retain()),
                    (None, fallback) => self.c_string(fallback),
                },
                b'S' => super::object::PyObject_Str(rest.next::<Option<&Object>, _>()?),
                b'R' => super::object::PyObject_Repr(rest.next::<Option<&Object>, _>()?),
                b'A' => rest.next::<&Object, _>()?.ascii(),
                b'T' => self.type_name(rest.next::<&Object, _>()?.class()),
                b'N' => self.type_name(rest.next::<&Type, _>()?),
                _ => return Ok(None),
            }
        }?;
        text.substring(0..text.len().min(self.precision.unwrap_or(usize::MAX))).map(Some)
    }
}

#[export]
pub(super) unsafe fn PyUnicode_FromFormat(whole: &CStr, rest: Variadic) -> PyResult<Owned<Str>> {
    let (mut format, mut out) = (whole.to_bytes(), StrBuilder::new());
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' {
            let complaint = "PyUnicode_FromFormatV() expects an ASCII-encoded format string, got a non-ASCII byte";
            out.push(if byte.is_ascii() {
                byte.into()
            } else {
                return Err(raise!(ValueError, "{complaint}: {byte:#04x}"));
            })?;
            continue;
        }
        // SAFETY: the arguments are as the format says.
        let (specification, text) = unsafe {
            let specification = Specification::read(&mut format, rest)?;
            let text = specification.convert(format.split_off_first().copied().unwrap_or(0), rest)?;
            (
                specification,
                text.ok_or_else(|| raise!(SystemError, "invalid format string: {}", whole.to_string_lossy()))?,
            )
        };
        let padding = specification.width.saturating_sub(text.len());
        let (before, after) = if specification.left_aligned { (0, padding) } else { (padding, 0) };
        (0..before).try_for_each(|_| out.push(b' '.into()))?;
        out.push_str(&text)?;
        (0..after).try_for_each(|_| out.push(b' '.into()))?;
    }
    out.finish()
}
