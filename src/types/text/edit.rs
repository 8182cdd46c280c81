//! Operations that write a changed copy of a text: replacing, padding and quoting.

use super::{Sink, search};
use crate::object::{PyResult, poll};
use crate::types::str::Unit;

/// Replaces the first `limit` occurrences of `old`. If there is none, it writes nothing and answers false.
pub fn replace<U: Unit, N: Unit>(
    text: &[U],
    old: &[U],
    new: &[N],
    limit: usize,
    out: &mut impl Sink,
) -> PyResult<bool> {
    let mut copied = None;
    for at in search::occurrences(text, old).take(limit) {
        if copied.is_none() {
            // Asking for all the room at once refuses an impossible result before any of it is built.
            let growth = match new.len().saturating_sub(old.len()) {
                0 => 0,
                each => each.saturating_mul(search::count(&text[at..], old).min(limit)),
            };
            let size = text.len().saturating_add(growth);
            if size > isize::MAX as usize {
                return Err(raise!(OverflowError, "replace string is too long"));
            }
            out.expect(size)?;
        }
        poll()?;
        out.put_units(&text[copied.unwrap_or(0)..at])?;
        out.put_units(new)?;
        copied = Some(at + old.len());
    }
    let Some(copied) = copied else { return Ok(false) };
    out.put_units(&text[copied..])?;
    Ok(true)
}

/// Where padded text sits.
#[derive(Clone, Copy)]
pub enum Justify {
    Left,
    Center,
    Right,
    /// On the right, except for a leading sign.
    AfterSign,
}

/// Pads `text` to `width`.
pub fn pad<U: Unit>(mut text: &[U], width: usize, justify: Justify, fill: u32, out: &mut impl Sink) -> PyResult<()> {
    let margin = width.saturating_sub(text.len());
    let before = match justify {
        Justify::Left => 0,
        Justify::Center => margin / 2 + (margin & width & 1),
        Justify::Right | Justify::AfterSign => margin,
    };
    out.expect(text.len() + margin)?;
    if let (Justify::AfterSign, [sign, digits @ ..]) = (justify, text)
        && matches!(sign.code(), 0x2B | 0x2D)
    {
        out.put(sign.code())?;
        text = digits;
    }
    out.put_repeated(fill, before)?;
    out.put_units(text)?;
    out.put_repeated(fill, margin - before)
}

/// Replaces each tab with spaces up to the next multiple of `tab_size`.
pub fn expand_tabs<U: Unit>(text: &[U], tab_size: usize, out: &mut impl Sink) -> PyResult<()> {
    let mut column = 0;
    for (index, piece) in text.split(|unit| unit.code() == 0x09).enumerate() {
        if index > 0 && tab_size > 0 {
            poll()?;
            out.put_repeated(0x20, tab_size - column % tab_size)?;
            column = 0;
        }
        out.put_units(piece)?;
        let newline = piece.iter().rposition(|unit| matches!(unit.code(), 0x0A | 0x0D));
        column = newline.map_or(column + piece.len(), |at| piece.len() - at - 1);
    }
    Ok(())
}

/// The quotation mark that a literal needs fewest escapes with.
pub fn best_quote<U: Unit>(text: &[U]) -> u8 {
    let has = |mark: u8| search::find_code(text, mark.into()).is_some();
    if has(b'\'') && !has(b'"') { b'"' } else { b'\'' }
}

/// Writes the inside of a literal. Backslashes, `quote` and whatever is not `printable` are escaped.
#[inline]
pub fn escape<U: Unit>(
    text: &[U],
    quote: Option<u8>,
    printable: impl Fn(u32) -> bool,
    out: &mut impl Sink,
) -> PyResult<()> {
    let is_mark = |code| code == 0x5C || Some(code) == quote.map(u32::from);
    let mut rest = text;
    while let Some(at) = rest.iter().position(|unit| is_mark(unit.code()) || !printable(unit.code())) {
        poll()?;
        out.put_units(&rest[..at])?;
        match rest[at].code() {
            0x09 => out.put_units(b"\\t")?,
            0x0A => out.put_units(b"\\n")?,
            0x0D => out.put_units(b"\\r")?,
            code if is_mark(code) => out.put_units(&[b'\\', code as u8])?,
            code => out.put_escape(code)?,
        }
        rest = &rest[at + 1..];
    }
    out.put_units(rest)
}

pub fn is_printable_ascii(code: u32) -> bool {
    (0x20..0x7F).contains(&code)
}
