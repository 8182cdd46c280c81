//! Lays out ints, floats and complex numbers: sign, prefix, grouping and padding around their digits.

use super::grouping::{Grouping, put_text};
use super::{Align, Locale, Sign, Spec};
use crate::heap::HeapVec;
use crate::object::PyResult;
use crate::types::complex::Value;
use crate::types::float::text::{self as float_text, Notation, Style};
use crate::types::int::digits::{self, Digit};
use crate::types::text::Sink;

/// Writes an int as `format` does. The caller has sent the float types elsewhere, and checked the limit on digits.
pub fn write_int(
    out: &mut impl Sink,
    negative: bool,
    magnitude: &[Digit],
    spec: &Spec,
    type_name: &str,
) -> PyResult<()> {
    if !b"bcdnoxX".contains(&spec.letter()) {
        return Err(spec.unknown_kind(type_name));
    }
    if spec.precision.is_some() {
        return Err(raise!(ValueError, "Precision not allowed in integer format specifier"));
    }
    if spec.unsigned_zero {
        return Err(raise!(ValueError, "Negative zero coercion (z) not allowed in integer format specifier"));
    }
    match spec.letter() {
        b'c' => write_character(out, negative, magnitude, spec),
        _ => write_printf_int(out, negative, magnitude, spec),
    }
}

/// Writes an int as `%` does, where the precision is the least number of digits.
pub fn write_printf_int(out: &mut impl Sink, negative: bool, magnitude: &[Digit], spec: &Spec) -> PyResult<()> {
    let (base, prefix) = match spec.letter() {
        b'b' => (2, "0b"),
        b'o' => (8, "0o"),
        b'x' => (16, "0x"),
        b'X' => (16, "0X"),
        _ => (10, ""),
    };
    let is_bare = spec.width == 0 && spec.precision.is_none() && spec.grouping.is_none() && spec.letter() != b'n';
    if let Some(small) = digits::to_u64(magnitude).filter(|_| base == 10 && is_bare) {
        out.put_units(sign(negative, spec.sign).as_bytes())?;
        return out.put_units(itoa::Buffer::new().format(small).as_bytes());
    }
    let mut text = HeapVec::new();
    digits::text::write(magnitude, base, &mut text)?;
    if spec.letter() == b'X' {
        text.make_ascii_uppercase();
    }
    let locale = locale(spec);
    let number = Number {
        sign: sign(negative, spec.sign),
        prefix: if spec.alternate { prefix } else { "" },
        whole: &text,
        whole_digits: text.len().max(spec.precision.unwrap_or(0)),
        grouping: grouping(spec, locale.as_ref(), if base == 10 { &[3] } else { &[4] }),
        point: "",
        fraction: &[],
        fraction_separator: None,
        suffix: &[],
    };
    number.write_padded(out, spec)
}

fn write_character(out: &mut impl Sink, negative: bool, magnitude: &[Digit], spec: &Spec) -> PyResult<()> {
    if spec.sign.is_some() {
        return Err(raise!(ValueError, "Sign not allowed with integer format specifier 'c'"));
    }
    if spec.alternate {
        return Err(raise!(ValueError, "Alternate form (#) not allowed with integer format specifier 'c'"));
    }
    let code_point = match digits::to_u64(magnitude) {
        Some(value @ ..0x11_0000) if !negative => value as u32,
        Some(value) if value - u64::from(negative) <= i64::MAX as u64 => {
            return Err(raise!(OverflowError, "%c arg not in range(0x110000)"));
        }
        _ => return Err(raise!(OverflowError, "Python int too large to convert to C long")),
    };
    let (before, after) = spec.padding(1);
    out.put_repeated(spec.fill, before)?;
    out.put_repeated(code_point, 1)?;
    out.put_repeated(spec.fill, after)
}

/// Writes a float as `format` and `%` do.
pub fn write_float(out: &mut impl Sink, value: f64, spec: &Spec, type_name: &str) -> PyResult<()> {
    let percent = spec.letter() == b'%';
    let style = Style { point_zero: spec.kind == 0, ..style(spec, type_name)? };
    let mut text = float_text::format(if percent { value * 100.0 } else { value }, style)?;
    if percent {
        text.push(b'%')?;
    }
    write_numeral(out, &text, spec, locale(spec).as_ref())
}

/// Lays out a real number that has been written already, in ASCII and with any minus sign.
pub fn write_numeral(out: &mut impl Sink, text: &[u8], spec: &Spec, locale: Option<&Locale>) -> PyResult<()> {
    Number::of_float(text, spec.sign, spec, locale).write_padded(out, spec)
}

pub fn write_complex(out: &mut impl Sink, value: Value, spec: &Spec, type_name: &str) -> PyResult<()> {
    if spec.letter() == b'%' {
        return Err(spec.unknown_kind(type_name));
    }
    let style = style(spec, type_name)?;
    if spec.fill == u32::from(b'0') {
        return Err(raise!(ValueError, "Zero padding is not allowed in complex format specifier"));
    }
    if spec.align == Align::AfterSign {
        return Err(raise!(ValueError, "'=' alignment flag is not allowed in complex format specifier"));
    }
    let bare_imaginary = spec.kind == 0 && value.real.to_bits() == 0;
    let (open, close) = if spec.kind == 0 && !bare_imaginary { ("(", "j)") } else { ("", "j") };
    let (real, imag) = (float_text::format(value.real, style)?, float_text::format(value.imag, style)?);
    let locale = locale(spec);
    let imag_sign = if bare_imaginary { spec.sign } else { Some(Sign::Plus) };
    let both = [(&real, spec.sign), (&imag, imag_sign)];
    let both = both.map(|(text, sign)| Number::of_float(text, sign, spec, locale.as_ref()));
    let parts = &both[usize::from(bare_imaginary)..];

    let (before, after) = spec.padding(open.len() + parts.iter().map(Number::width).sum::<usize>() + close.len());
    out.put_repeated(spec.fill, before)?;
    out.put_units(open.as_bytes())?;
    for part in parts {
        part.write_lead(out)?;
        part.write_body(out)?;
    }
    out.put_units(close.as_bytes())?;
    out.put_repeated(spec.fill, after)
}

fn style(spec: &Spec, type_name: &str) -> PyResult<Style> {
    let precision = spec.precision.unwrap_or(6);
    let notation = match spec.letter() {
        0 if spec.precision.is_none() => Notation::Shortest,
        0 | b'g' | b'G' | b'n' => Notation::General(precision),
        b'e' | b'E' => Notation::Scientific(precision),
        b'f' | b'F' | b'%' => Notation::Fixed(precision),
        _ => return Err(spec.unknown_kind(type_name)),
    };
    if i32::try_from(precision).is_err() {
        return Err(raise!(ValueError, "precision too big"));
    }
    Ok(Style {
        notation,
        uppercase: spec.letter().is_ascii_uppercase(),
        alternate: spec.alternate,
        unsigned_zero: spec.unsigned_zero,
        point_zero: false,
    })
}

fn locale(spec: &Spec) -> Option<Locale> {
    (spec.letter() == b'n').then(Locale::current)
}

fn grouping<'a>(spec: &Spec, locale: Option<&'a Locale>, sizes: &'a [u8]) -> Grouping<'a> {
    match (locale, spec.grouping) {
        (Some(locale), _) => Grouping::new(&locale.separator, &locale.sizes),
        (None, Some(separator)) => Grouping::new(if separator == b',' { "," } else { "_" }, sizes),
        (None, None) => Grouping::NONE,
    }
}

fn sign(negative: bool, wanted: Option<Sign>) -> &'static str {
    match wanted {
        _ if negative => "-",
        Some(Sign::Plus) => "+",
        Some(Sign::Space) => " ",
        Some(Sign::Minus) | None => "",
    }
}

/// A number cut into the pieces that padding and separators go between.
struct Number<'a> {
    sign: &'a str,
    prefix: &'a str,
    whole: &'a [u8],
    /// The length of `whole` once extended with zeros.
    whole_digits: usize,
    grouping: Grouping<'a>,
    point: &'a str,
    fraction: &'a [u8],
    fraction_separator: Option<u8>,
    /// An exponent, a percent sign, or the whole of `inf` or `nan`.
    suffix: &'a [u8],
}

impl<'a> Number<'a> {
    fn of_float(text: &'a [u8], wanted_sign: Option<Sign>, spec: &Spec, locale: Option<&'a Locale>) -> Self {
        let split_digits = |text: &'a [u8]| text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let unsigned = text.strip_prefix(b"-");
        let (whole, rest) = split_digits(unsigned.unwrap_or(text));
        let after_point = rest.strip_prefix(b".");
        let (fraction, suffix) = split_digits(after_point.unwrap_or(rest));
        Self {
            sign: sign(unsigned.is_some(), wanted_sign),
            prefix: "",
            whole,
            whole_digits: whole.len(),
            grouping: grouping(spec, locale, &[3]),
            point: after_point.map_or("", |_| locale.map_or(".", |locale| &locale.decimal_point)),
            fraction,
            fraction_separator: spec.fraction_grouping,
            suffix,
        }
    }

    fn width_beside_whole(&self) -> usize {
        let separators = self.fraction_separator.map_or(0, |_| self.fraction.len().saturating_sub(1) / 3);
        let fraction = self.point.chars().count() + self.fraction.len() + separators;
        self.sign.len() + self.prefix.len() + fraction + self.suffix.len()
    }

    fn width(&self) -> usize {
        self.width_beside_whole().saturating_add(self.grouping.width(self.whole_digits))
    }

    fn write_padded(mut self, out: &mut impl Sink, spec: &Spec) -> PyResult<()> {
        // Zeros after the sign are digits like any other, so they are grouped too.
        if spec.align == Align::AfterSign && spec.fill == u32::from(b'0') && !self.whole.is_empty() {
            let room = spec.width.saturating_sub(self.width_beside_whole());
            self.whole_digits = self.whole_digits.max(self.grouping.digits_to_fill(room));
        }
        let width = self.width();
        out.expect(width.max(spec.width))?;
        let (before, after) = spec.padding(width);
        let (before, inside) = if spec.align == Align::AfterSign { (0, before) } else { (before, 0) };
        out.put_repeated(spec.fill, before)?;
        self.write_lead(out)?;
        out.put_repeated(spec.fill, inside)?;
        self.write_body(out)?;
        out.put_repeated(spec.fill, after)
    }

    fn write_lead(&self, out: &mut impl Sink) -> PyResult<()> {
        out.put_units(self.sign.as_bytes())?;
        out.put_units(self.prefix.as_bytes())
    }

    fn write_body(&self, out: &mut impl Sink) -> PyResult<()> {
        self.grouping.write(out, self.whole, self.whole_digits)?;
        put_text(out, self.point)?;
        match self.fraction_separator {
            None => out.put_units(self.fraction)?,
            Some(separator) => {
                for (index, group) in self.fraction.chunks(3).enumerate() {
                    out.put_repeated(separator.into(), index.min(1))?;
                    out.put_units(group)?;
                }
            }
        }
        out.put_units(self.suffix)
    }
}
