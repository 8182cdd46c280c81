//! Cutting text into pieces. Each piece is reported as a range, starting from the side that is asked for.

use super::{Alphabet, Side, search};
use crate::object::{PyResult, poll};
use crate::types::str::Unit;
use std::ops::Range;

/// Splits at `separator`, at most `limit` times.
pub fn at_separator<U: Unit>(
    side: Side,
    text: &[U],
    separator: &[U],
    limit: usize,
    mut emit: impl FnMut(Range<usize>) -> PyResult<()>,
) -> PyResult<()> {
    if separator.is_empty() {
        return Err(raise!(ValueError, "empty separator"));
    }
    let mut rest = 0..text.len();
    if side == Side::Left {
        for at in search::occurrences(text, separator).take(limit) {
            poll()?;
            emit(rest.start..at)?;
            rest.start = at + separator.len();
        }
    } else {
        for _ in 0..limit {
            let Some(at) = search::rfind(&text[..rest.end], separator) else { break };
            poll()?;
            emit(at + separator.len()..rest.end)?;
            rest.end = at;
        }
    }
    emit(rest)
}

/// Splits at runs of white space, at most `limit` times.
#[inline]
pub fn at_spaces<U: Unit>(
    side: Side,
    text: &[U],
    alphabet: Alphabet,
    mut limit: usize,
    mut emit: impl FnMut(Range<usize>) -> PyResult<()>,
) -> PyResult<()> {
    let is_space = |code| alphabet.is_space(code);
    let mut rest = 0..text.len();
    loop {
        rest = skip(side, text, rest, is_space);
        if rest.is_empty() {
            return Ok(());
        }
        if limit == 0 {
            return emit(rest);
        }
        let after = skip(side, text, rest.clone(), |code| !is_space(code));
        poll()?;
        emit(if side == Side::Left { rest.start..after.start } else { after.end..rest.end })?;
        (rest, limit) = (after, limit - 1);
    }
}

/// Splits into lines, with or without their endings.
#[inline]
pub fn lines<U: Unit>(
    text: &[U],
    alphabet: Alphabet,
    keep_ends: bool,
    mut emit: impl FnMut(Range<usize>) -> PyResult<()>,
) -> PyResult<()> {
    let mut start = 0;
    while start < text.len() {
        let end = skip(Side::Left, text, start..text.len(), |code| !alphabet.is_line_break(code)).start;
        let ending = if search::has_affix(Side::Left, &text[end..], b"\r\n") { 2 } else { 1 };
        let next = text.len().min(end + ending);
        poll()?;
        emit(start..if keep_ends { next } else { end })?;
        start = next;
    }
    Ok(())
}

/// What is left when the `unwanted` characters are taken off the given sides.
#[inline]
pub fn strip<U: Unit>(sides: &[Side], text: &[U], unwanted: impl Fn(u32) -> bool) -> Range<usize> {
    sides.iter().fold(0..text.len(), |rest, &side| skip(side, text, rest, &unwanted))
}

/// The parts before, at and after the separator nearest to `side`.
pub fn partition<U: Unit>(side: Side, text: &[U], separator: &[U]) -> PyResult<Option<[Range<usize>; 3]>> {
    if separator.is_empty() {
        return Err(raise!(ValueError, "empty separator"));
    }
    Ok(search::find_from(side, text, separator).map(|at| {
        let after = at + separator.len();
        [0..at, at..after, after..text.len()]
    }))
}

#[inline]
fn skip<U: Unit>(side: Side, text: &[U], within: Range<usize>, unwanted: impl Fn(u32) -> bool) -> Range<usize> {
    let Range { start, end } = within;
    let mut units = text[within].iter();
    match side {
        Side::Left => units.position(|unit| !unwanted(unit.code())).map_or(end, |at| start + at)..end,
        Side::Right => start..units.rposition(|unit| !unwanted(unit.code())).map_or(start, |at| start + at + 1),
    }
}
