//! Decimals as text.

use rvm_decimal::{MAX_PRECISION, Notation, Sink, Stopped, Style};

use super::{Context, Value};
use crate::prelude::*;
use crate::runtime::warn;
use crate::types::format::{Align, Locale, Spec, Subject, write_numeral};

struct Text(HeapVec<u8>);

impl Sink for Text {
    #[inline]
    fn put(&mut self, text: &[u8]) -> Result<(), Stopped> {
        Ok(if text.is_empty() { Ok(()) } else { self.0.extend_from_slice(text) }?)
    }

    fn put_zeros(&mut self, count: usize) -> Result<(), Stopped> {
        Ok(self.0.resize(self.0.len().saturating_add(count), b'0')?)
    }
}

pub fn text_of(value: &Value, style: Style) -> PyResult<HeapVec<u8>> {
    let mut text = Text(HeapVec::with_capacity(value.coefficient().digits() as usize + 16)?);
    value.write(style, &mut text)?;
    Ok(text.0)
}

/// The scientific or the engineering string.
pub fn to_str(value: &Value, notation: Notation, context: &Context) -> PyResult<Owned<Str>> {
    Str::from_units(&text_of(value, Style { notation, capitals: context.capitals.get(), ..Style::PLAIN })?)
}

fn invalid() -> Raised {
    raise!(ValueError, "invalid format string")
}

/// The conventions in a dict like that of `locale.localeconv`, but whose grouping is a string.
fn read_locale(conventions: &Object) -> PyResult<Locale> {
    let dict = conventions.downcast::<Dict>().ok_or_else(|| raise!(TypeError, "optional argument must be a dict"))?;
    let text = |key: &Str, usual: &str| {
        dict.get_str(key).map_or(Ok(usual.into()), |it| it.extract::<&str>().map(String::from))
    };
    let (decimal_point, separator) = (text(name!("decimal_point"), ".")?, text(name!("thousands_sep"), "")?);
    let sizes = text(name!("grouping"), "")?;
    if !(1..=4).contains(&decimal_point.len()) || separator.len() > 4 || !sizes.is_ascii() {
        return Err(raise!(ValueError, "invalid override dict"));
    }
    Ok(Locale { decimal_point, separator, sizes: sizes.into_bytes() })
}

fn read_spec(text: &Str, is_finite: bool) -> PyResult<Spec> {
    let spec = Spec::parse(text.chars(), Subject::Float, "Decimal").catch(exc::ValueError)?.ok_or_else(invalid)?;
    let aligns_at = |index| text.char_at(index).is_some_and(|code| b"<>=^".map(u32::from).contains(&code));
    let has_zero_flag = spec.fill == u32::from(b'0') && !aligns_at(1);
    // A zero before the width cannot go with an alignment.
    let mut after_alignment = text.chars().skip(if aligns_at(1) { 2 } else { 1 });
    let width_start = after_alignment.find(|code| !b"+- z#".map(u32::from).contains(code));
    let conflicts = (aligns_at(0) || aligns_at(1)) && width_start == Some(b'0'.into());
    if conflicts || spec.width.max(spec.precision.unwrap_or(0)) > MAX_PRECISION as usize {
        return Err(invalid());
    }
    Ok(if has_zero_flag && !is_finite { Spec { fill: b' '.into(), align: Align::Right, ..spec } } else { spec })
}

pub fn format(value: &Value, spec: &Str, conventions: Option<&Object>, context: &Context) -> PyResult<Owned<Str>> {
    let spec = read_spec(spec, value.is_finite())?;
    let notation = match spec.letter() {
        0 | b'g' | b'G' | b'n' | b'N' => Notation::General,
        b'e' | b'E' => Notation::Scientific,
        b'f' | b'F' => Notation::Fixed,
        b'%' => Notation::Percent,
        _ => return Err(invalid()),
    };
    if spec.letter() == b'N' {
        warn(exc::DeprecationWarning, "Format specifier 'N' is deprecated and slated for removal in Python 3.18", 1)?;
    }
    let style = Style {
        notation,
        precision: spec.precision.map(|precision| precision as i64),
        rounding: context.settings().rounding,
        capitals: if spec.kind == 0 { context.capitals.get() } else { spec.letter().is_ascii_uppercase() },
        always_point: spec.alternate,
        unsigned_zero: spec.unsigned_zero,
    };
    let (mut text, mut out) = (text_of(value, style)?, StrBuilder::new());
    if notation == Notation::Percent {
        text.push(b'%')?;
    }
    let locale = conventions.map(read_locale).transpose()?;
    let locale = locale.or_else(|| spec.letter().eq_ignore_ascii_case(&b'n').then(Locale::current));
    write_numeral(&mut out, &text, &spec, locale.as_ref())?;
    out.finish()
}
