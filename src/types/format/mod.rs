//! Formatting: the specification mini-language, `str.format` templates, and `%`.

mod grouping;
mod number;
pub mod printf;
mod spec;
pub mod template;

pub use grouping::Locale;
pub use number::{write_complex, write_float, write_int, write_numeral, write_printf_int};
pub use spec::{Align, Sign, Spec, Subject};

use crate::prelude::*;
use crate::types::text::Sink;

/// What `__format__` does for a built-in type: `write` lays the value out, unless the specification is empty.
pub fn by_spec(
    value: &Object,
    spec: &Str,
    subject: Subject,
    write: impl FnOnce(&mut StrBuilder, &Spec) -> PyResult<()>,
) -> PyResult<Owned<Str>> {
    if spec.is_empty() {
        return value.str();
    }
    let mut out = StrBuilder::new();
    write(&mut out, &Spec::parse(spec.chars(), subject, value.type_name())?)?;
    out.finish()
}

/// Writes text cut to the precision and padded to the width.
pub fn write_text<U: super::str::Unit>(out: &mut impl Sink, text: &[U], spec: &Spec) -> PyResult<()> {
    let text = &text[..text.len().min(spec.precision.unwrap_or(usize::MAX))];
    let (before, after) = spec.padding(text.len());
    out.put_repeated(spec.fill, before)?;
    out.put_units(text)?;
    out.put_repeated(spec.fill, after)
}

/// Writes a string as `format` does.
pub fn write_str(out: &mut StrBuilder, text: &Str, spec: &Spec) -> PyResult<()> {
    let refused = match spec.sign {
        _ if spec.letter() != b's' => return Err(spec.unknown_kind(text.type_name())),
        Some(Sign::Space) => "Space",
        Some(_) => "Sign",
        None if spec.unsigned_zero => "Negative zero coercion (z)",
        None if spec.alternate => "Alternate form (#)",
        None if spec.align == Align::AfterSign => "'=' alignment",
        None => return with_units!(text, |units| write_text(out, units, spec)),
    };
    Err(raise!(ValueError, "{refused} not allowed in string format specifier"))
}
