//! The `%` operator of strings and bytes.

use super::{Align, Sign, Spec, Subject, write_float, write_printf_int, write_text};
use crate::object::Catch;
use crate::prelude::*;
use crate::types::ByteArray;
use crate::types::str::Units;
use crate::types::text::{Sink, search};

/// `template % values` for a string.
pub fn format_str(template: &Str, values: &Object) -> PyResult<Owned<Str>> {
    let is_mapping = values.is_mapping() && !values.is_a::<Tuple>() && !values.is_a::<Str>();
    let mut out = StrBuilder::new();
    Formatter::new(template.units(), values, is_mapping).run(&mut out)?;
    out.finish()
}

/// `template % values` for bytes.
pub fn format_bytes(template: &[u8], values: &Object) -> PyResult<HeapVec<u8>> {
    let is_text = values.is_a::<Str>() || values.is_a::<Bytes>() || values.is_a::<ByteArray>();
    let is_mapping = values.is_mapping() && !values.is_a::<Tuple>() && !is_text;
    let mut out = HeapVec::new();
    Formatter::new(Units::One(template), values, is_mapping).run(&mut out).map(|()| out)
}

/// What differs between formatting into a string and into bytes.
trait Target: Sink {
    const IS_BYTES: bool;

    fn key(name: Units<'_>) -> PyResult<Owned>;

    /// The character that `%c` writes.
    fn character(value: &Object) -> PyResult<u32>;

    /// Writes a value as text, or answers false if the specification names no such conversion.
    fn put_converted(&mut self, value: &Object, spec: &Spec) -> PyResult<bool>;
}

/// An integer as a character below `limit`, or `None` if the value is not an integer.
fn ordinal(value: &Object, limit: isize, shown_limit: &str) -> PyResult<Option<u32>> {
    match value.has_index().then(|| value.to_isize_clamped()).transpose()? {
        Some(code) if !(0..limit).contains(&code) => Err(raise!(OverflowError, "%c arg not in range({shown_limit})")),
        code => Ok(code.map(|code| code as u32)),
    }
}

impl Target for StrBuilder {
    const IS_BYTES: bool = false;

    fn key(name: Units<'_>) -> PyResult<Owned> {
        with_units!(name, |units| Str::from_units(units)).into_py()
    }

    fn character(value: &Object) -> PyResult<u32> {
        const NEEDS: &str = "%c requires an int or a unicode character";
        if let Some(text) = value.downcast::<Str>() {
            let only = text.only_char();
            return only.ok_or_else(|| raise!(TypeError, "{NEEDS}, not a string of length {}", text.len()));
        }
        let code = ordinal(value, 0x11_0000, "0x110000").catch(exc::TypeError)?.flatten();
        code.map_or_else(|| Err(raise!(TypeError, "{NEEDS}, not {}", value.class().full_name()?)), Ok)
    }

    fn put_converted(&mut self, value: &Object, spec: &Spec) -> PyResult<bool> {
        let text = match spec.letter() {
            b's' => value.str()?,
            b'r' => value.repr()?,
            b'a' => value.ascii()?,
            _ => return Ok(false),
        };
        match (spec.width, spec.precision) {
            (0, None) => self.push_str(&text)?,
            _ => with_units!(text, |units| write_text(self, units, spec))?,
        }
        Ok(true)
    }
}

impl Target for HeapVec<u8> {
    const IS_BYTES: bool = true;

    fn key(name: Units<'_>) -> PyResult<Owned> {
        let mut key = Self::new();
        with_units!(name, |units| key.put_units(units))?;
        key.into_py()
    }

    fn character(value: &Object) -> PyResult<u32> {
        const NEEDS: &str = "%c requires an integer in range(256) or a single byte";
        if value.is_a::<Bytes>() || value.is_a::<ByteArray>() {
            let kind = if value.is_a::<Bytes>() { "bytes" } else { "bytearray" };
            return match *value.buffer()? {
                [only] => Ok(only.into()),
                ref other => Err(raise!(TypeError, "{NEEDS}, not a {kind} object of length {}", other.len())),
            };
        }
        let code = ordinal(value, 0x100, "256")?;
        code.map_or_else(|| Err(raise!(TypeError, "{NEEDS}, not {}", value.class().full_name()?)), Ok)
    }

    fn put_converted(&mut self, value: &Object, spec: &Spec) -> PyResult<bool> {
        match spec.letter() {
            b'r' | b'a' => write_text(self, value.ascii()?.raw_bytes(), spec)?,
            b's' | b'b' => {
                let bytes = match value.bytes_by_hook()? {
                    Some(bytes) => bytes,
                    None if value.has_buffer() => value.to_bytes()?,
                    None => {
                        return Err(raise!(
                            TypeError,
                            "%b requires a bytes-like object, or an object that implements __bytes__, not '{}'",
                            value.type_name()
                        ));
                    }
                };
                write_text(self, bytes.as_slice(), spec)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

struct Formatter<'a> {
    template: Units<'a>,
    at: usize,
    mapping: Option<&'a Object>,
    /// The items of a tuple that are still to be used.
    items: &'a [&'a Object],
    /// A lone operand, or the value that a key selected, until it is used.
    single: Option<Owned>,
}

impl<'a> Formatter<'a> {
    fn new(template: Units<'a>, values: &'a Object, is_mapping: bool) -> Self {
        let items = values.downcast::<Tuple>().map(Tuple::as_slice);
        let single = items.is_none().then(|| values.retain());
        Self { template, at: 0, mapping: is_mapping.then_some(values), items: items.unwrap_or_default(), single }
    }

    fn run<T: Target>(mut self, out: &mut T) -> PyResult<()> {
        out.expect(self.template.len() + 24)?;
        while self.copy_literal(out)? {
            poll()?;
            let spec = match self.peek() {
                Some(b'%') => {
                    self.at += 1;
                    out.put(b'%'.into())?;
                    continue;
                }
                Some(letter @ (b's' | b'd' | b'r')) => {
                    self.at += 1;
                    Spec { kind: letter.into(), ..Spec::new(Subject::Int) }
                }
                _ => self.specification::<T>()?,
            };
            let value = self.next_value()?;
            self.write(out, &value, spec)?;
        }
        if self.mapping.is_none() && (self.single.is_some() || !self.items.is_empty()) {
            let kind = if T::IS_BYTES { "bytes" } else { "string" };
            return Err(raise!(TypeError, "not all arguments converted during {kind} formatting"));
        }
        Ok(())
    }

    /// Copies up to the next `%`, and tells whether there was one.
    fn copy_literal(&mut self, out: &mut impl Sink) -> PyResult<bool> {
        with_units!(self.template, |units| {
            let rest = &units[self.at..];
            let found = search::find_code(rest, b'%'.into());
            self.at += found.map_or(rest.len(), |at| at + 1);
            out.put_units(&rest[..found.unwrap_or(rest.len())]).map(|()| found.is_some())
        })
    }

    fn peek(&self) -> Option<u8> {
        self.template.get(self.at).map(|code| u8::try_from(code).unwrap_or(u8::MAX))
    }

    fn skip(&mut self, wanted: u8) -> bool {
        let found = self.peek() == Some(wanted);
        self.at += usize::from(found);
        found
    }

    fn next_value(&mut self) -> PyResult<Owned> {
        let next = self.single.take().or_else(|| self.items.split_off_first().map(|item| item.to_object()));
        next.ok_or_else(|| raise!(TypeError, "not enough arguments for format string"))
    }

    fn select_by_key<T: Target>(&mut self) -> PyResult<()> {
        let mapping = self.mapping.ok_or_else(|| raise!(TypeError, "format requires a mapping"))?;
        let (start, mut depth) = (self.at, 1usize);
        while depth > 0 {
            match self.peek().ok_or_else(|| raise!(ValueError, "incomplete format key"))? {
                b'(' => depth += 1,
                b')' => depth -= 1,
                _ => {}
            }
            self.at += 1;
        }
        self.single = Some(mapping.get_item(&*T::key(self.template.slice(start..self.at - 1))?)?);
        Ok(())
    }

    /// A width or a precision, written out or taken from the values.
    fn number<N: for<'b> FromPy<'b> + TryFrom<i64> + Into<i64>>(&mut self, what: &str) -> PyResult<i64> {
        if self.skip(b'*') {
            let value = self.next_value()?;
            return if value.is_a::<Int>() {
                value.extract().map(N::into)
            } else {
                Err(raise!(TypeError, "* wants int"))
            };
        }
        let mut number = 0i64;
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            let longer = number.checked_mul(10).and_then(|tens| tens.checked_add((digit - b'0').into()));
            number =
                longer.filter(|&it| N::try_from(it).is_ok()).ok_or_else(|| raise!(ValueError, "{what} too big"))?;
            self.at += 1;
        }
        Ok(number)
    }

    fn specification<T: Target>(&mut self) -> PyResult<Spec> {
        if self.skip(b'(') {
            self.select_by_key::<T>()?;
        }
        let (mut spec, mut left, mut zeros) = (Spec::new(Subject::Int), false, false);
        loop {
            match self.peek() {
                Some(b'-') => left = true,
                Some(b'0') => zeros = true,
                Some(b'#') => spec.alternate = true,
                Some(b'+') => spec.sign = Some(Sign::Plus),
                Some(b' ') => spec.sign = spec.sign.or(Some(Sign::Space)),
                _ => break,
            }
            self.at += 1;
        }
        let width = self.number::<i64>("width")?;
        spec.width = width.unsigned_abs() as usize;
        if self.skip(b'.') {
            spec.precision = Some(self.number::<i32>(if T::IS_BYTES { "prec" } else { "precision" })?.max(0) as usize);
        }
        self.at += usize::from(matches!(self.peek(), Some(b'h' | b'l' | b'L')));
        spec.kind = self.template.get(self.at).ok_or_else(|| raise!(ValueError, "incomplete format"))?;
        self.at += 1;
        if left || width < 0 {
            spec.align = Align::Left;
        } else if zeros && !b"sracb".contains(&spec.letter()) {
            (spec.align, spec.fill) = (Align::AfterSign, b'0'.into());
        }
        Ok(spec)
    }

    fn write<T: Target>(&self, out: &mut T, value: &Object, spec: Spec) -> PyResult<()> {
        match spec.letter() {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                let number = integer(value, spec.letter())?;
                if spec.precision > Some(i32::MAX as usize - 3) {
                    return Err(raise!(OverflowError, "precision too large"));
                }
                if b"diu".contains(&spec.letter()) {
                    number.check_decimal_length()?;
                }
                write_printf_int(out, number.is_negative(), number.digits(), &spec)
            }
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                let number = value.to_f64().map_err(|raised| match T::IS_BYTES && raised.is(exc::TypeError) {
                    true => raise!(TypeError, "float argument required, not {}", value.type_name()),
                    false => raised,
                })?;
                write_float(out, number, &spec, "float")
            }
            b'c' => write_text(out, &[T::character(value)?], &Spec { precision: None, ..spec }),
            _ if out.put_converted(value, &spec)? => Ok(()),
            letter => {
                let shown = if (31..127).contains(&letter) || T::IS_BYTES { char::from(letter) } else { '?' };
                let (code, index) = (spec.kind, self.at - 1);
                Err(raise!(ValueError, "unsupported format character '{shown}' (0x{code:x}) at index {index}"))
            }
        }
    }
}

fn integer(value: &Object, letter: u8) -> PyResult<Owned<Int>> {
    let is_decimal = b"diu".contains(&letter);
    let converted = match value.downcast::<Int>() {
        Some(number) => return Ok(number.retain()),
        None if !value.is_real_number() => None,
        None => if is_decimal { value.to_int() } else { value.to_index() }.catch(exc::TypeError)?,
    };
    let needed = if is_decimal { "a real number" } else { "an integer" };
    let letter = char::from(letter);
    converted.ok_or_else(|| raise!(TypeError, "%{letter} format: {needed} is required, not {}", value.type_name()))
}
