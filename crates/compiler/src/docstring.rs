//! Finding docstrings, and taking off their indentation.

use crate::ast::{Constant, ExprKind, Span, Stmt, StmtKind, Text};

const TAB_SIZE: usize = 8;

/// The string with which a body starts, and its position.
pub fn docstring(body: &[Stmt]) -> Option<(&Text, Span)> {
    let StmtKind::Expr { value } = &body.first()?.kind else { return None };
    let ExprKind::Constant { value: Constant::Str(text), .. } = &value.kind else { return None };
    Some((text, value.span))
}

/// Expands tabs, and removes the first line's leading spaces and the margin that the other lines share.
pub fn dedent(text: &[u8]) -> Vec<u8> {
    let text = expand_tabs(text);
    let indent = |line: &[u8]| line.iter().take_while(|&&byte| byte == b' ').count();
    let mut lines = text.split_inclusive(|&byte| byte == b'\n');
    let Some(first) = lines.next() else { return Vec::new() };
    let margin =
        lines.clone().filter(|line| !matches!(line[indent(line)..], [] | [b'\n'])).map(indent).min().unwrap_or(0);
    let mut result = first[indent(first)..].to_vec();
    for line in lines {
        result.extend(&line[indent(line).min(margin)..]);
    }
    result
}

fn expand_tabs(text: &[u8]) -> Vec<u8> {
    if !text.contains(&b'\t') {
        return text.to_vec();
    }
    let mut result = Vec::with_capacity(text.len());
    let mut column = 0;
    for &byte in text {
        if byte == b'\t' {
            result.resize(result.len() + TAB_SIZE - column % TAB_SIZE, b' ');
        } else {
            result.push(byte);
        }
        match byte {
            b'\t' | b'\n' | b'\r' => column = 0,
            0x80..0xC0 => {}
            _ => column += 1,
        }
    }
    result
}
