//! Rewrites `"%s %5r" % (a, b)` as an f-string, when it uses nothing but `%s`, `%r` and `%a`.

use crate::ast::{Constant, Expr, ExprKind, Text};
use crate::flow::NOWHERE;

enum Piece {
    Literal(Vec<u8>),
    Field { conversion: u8, specification: String },
}

/// The parts of the f-string. The values are moved out of `arguments` if there is one.
pub fn to_joined_string(format: &Expr, arguments: &mut Expr) -> Option<Vec<Expr>> {
    let ExprKind::Constant { value: Constant::Str(format), .. } = &format.kind else { return None };
    let ExprKind::Tuple { elts, .. } = &mut arguments.kind else { return None };
    let pieces = split(format.as_bytes())?;
    let fields = pieces.iter().filter(|piece| matches!(piece, Piece::Field { .. })).count();
    if fields != elts.len() || elts.iter().any(|value| matches!(value.kind, ExprKind::Starred { .. })) {
        return None;
    }
    let string = |text| Expr::constant(Constant::Str(Text(text)), NOWHERE);
    let mut values = elts.drain(..);
    let convert = |piece| match piece {
        Piece::Literal(text) => Some(string(text)),
        Piece::Field { conversion, specification } => values.next().map(|value| {
            let format_spec = (!specification.is_empty()).then(|| Box::new(string(specification.into_bytes())));
            let span = value.span;
            let kind = ExprKind::FormattedValue { value: Box::new(value), conversion: conversion.into(), format_spec };
            Expr { kind, span }
        }),
    };
    pieces.into_iter().map(convert).collect()
}

fn split(mut rest: &[u8]) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte == b'%' && !skip(&mut rest, b'%') {
            pieces.push(field(&mut rest)?);
        } else if let Some(Piece::Literal(text)) = pieces.last_mut() {
            text.push(byte);
        } else {
            pieces.push(Piece::Literal(vec![byte]));
        }
    }
    Some(pieces)
}

fn field(rest: &mut &[u8]) -> Option<Piece> {
    let flags = take_while(rest, |byte| b"-+ #0".contains(byte));
    let mut specification = match number(rest)? {
        0 => String::new(),
        width if flags.contains(&b'-') => width.to_string(),
        width => format!(">{width}"),
    };
    if skip(rest, b'.') {
        specification += &format!(".{}", number(rest)?);
    }
    let conversion = *rest.split_off_first().filter(|byte| b"sra".contains(byte))?;
    Some(Piece::Field { conversion, specification })
}

/// Reads up to two digits. Wider fields are left to run time.
fn number(rest: &mut &[u8]) -> Option<u8> {
    let digits = take_while(rest, u8::is_ascii_digit);
    (digits.len() <= 2).then(|| digits.iter().fold(0, |value, digit| value * 10 + (digit - b'0')))
}

fn skip(rest: &mut &[u8], wanted: u8) -> bool {
    rest.first() == Some(&wanted) && rest.split_off_first().is_some()
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| wanted(byte)).count());
    taken
}
