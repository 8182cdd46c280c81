//! Adjacent string literals, and the fields of f-strings and t-strings.

use super::{Failure, Parsed, Parser};
use crate::ast::{Constant, Expr, ExprKind, Span, Text};
use crate::tokenizer::Kind;

const NO_CONVERSION: i32 = -1;

/// How the text and fields of an f-string or t-string are to be read.
#[derive(Clone, Copy)]
struct Style {
    /// `f` or `t`.
    letter: char,
    /// The fields in a format spec are formatted at once, even in a t-string.
    in_format_spec: bool,
    raw: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn strings(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let is_template = self.peek() == Kind::TStringStart;
        let mut parts = Vec::new();
        let (mut has_bytes, mut has_text, mut is_formatted) = (false, false, false);
        let mut previous = Span::default();
        while let next @ (Kind::String | Kind::FStringStart | Kind::TStringStart) = self.peek() {
            let first = self.at;
            let is_mixed = is_template != (next == Kind::TStringStart);
            self.require(self.diagnosing || !is_mixed)?;
            if next == Kind::String {
                let literal = self.string()?;
                let is_bytes = matches!(literal.kind, ExprKind::Constant { value: Constant::Bytes(_), .. });
                (has_bytes, has_text) = (has_bytes || is_bytes, has_text || !is_bytes);
                append(&mut parts, literal);
            } else {
                (has_text, is_formatted) = (true, true);
                self.nested(|parser| parser.template(&mut parts))?;
            }
            if is_mixed {
                let message = "cannot mix t-string literals with string or bytes literals";
                return self.mistake(message, previous.to(self.span_from(first)));
            }
            previous = self.span_from(first);
        }
        if has_bytes && has_text {
            return Err(self.fail_at_furthest("cannot mix bytes and nonbytes literals"));
        }
        if !is_formatted {
            return parts.pop().ok_or(Failure::Mismatch);
        }
        parts.retain(|part| !is_empty_text(part));
        if !is_template {
            return Ok(self.expr(start, ExprKind::JoinedStr { values: parts }));
        }
        Ok(self.expr(start, ExprKind::TemplateStr { values: parts }))
    }

    fn string(&mut self) -> Parsed<Expr> {
        let (index, written) = (self.at, self.next_text());
        let span = self.advance();
        let (prefix, quoted) = written.split_at(written.find(['\'', '"']).unwrap_or(0));
        let quotes = if quoted.starts_with("'''") || quoted.starts_with("\"\"\"") { 3 } else { 1 };
        let body = &quoted[quotes..quoted.len() - quotes];
        let is_bytes = prefix.contains(['b', 'B']);
        if is_bytes && !body.is_ascii() {
            return Err(self.fail("bytes can only contain ASCII literal characters", span));
        }
        let data = match prefix.contains(['r', 'R']) {
            true => body.into(),
            false => self.unescape(index, prefix.len() + quotes, body, is_bytes)?,
        };
        let value = if is_bytes { Constant::Bytes(data) } else { Constant::Str(Text(data)) };
        Ok(Expr { kind: ExprKind::Constant { value, kind: (prefix == "u").then(|| prefix.into()) }, span })
    }

    fn template(&mut self, parts: &mut Vec<Expr>) -> Parsed<()> {
        let (letter, end) =
            if self.peek() == Kind::TStringStart { ('t', Kind::TStringEnd) } else { ('f', Kind::FStringEnd) };
        let style = Style { letter, in_format_spec: false, raw: self.next_text().contains(['r', 'R']) };
        self.advance();
        self.template_parts(style, parts)?;
        self.expect(end)?;
        if letter == 't' { self.since(14, "t-strings are") } else { Ok(()) }
    }

    /// Text and fields, for as long as they come. Gives the number of them.
    fn template_parts(&mut self, style: Style, parts: &mut Vec<Expr>) -> Parsed<usize> {
        for count in 0.. {
            match self.peek() {
                Kind::LeftBrace => self.field(style, parts)?,
                Kind::FStringMiddle | Kind::TStringMiddle => {
                    let (index, body) = (self.at, self.next_text());
                    let span = self.advance();
                    let data = if style.raw { body.into() } else { self.unescape(index, 0, body, false)? };
                    if !data.is_empty() {
                        append(parts, Expr::constant(Constant::Str(Text(data)), span));
                    }
                }
                _ => return Ok(count),
            }
        }
        Err(Failure::Mismatch)
    }

    /// Fails at the next token, with a complaint about a field if this is the diagnosing pass.
    fn bad_field<T>(&mut self, style: Style, complaint: &str) -> Parsed<T> {
        self.require(self.diagnosing)?;
        Err(self.fail_at_next(format!("{}-string: {complaint}", style.letter)))
    }

    /// Checks that the next token is one of those that may continue a field at this point.
    fn field_goes_on(&mut self, style: Style, allowed: &[Kind], expected: &str) -> Parsed<()> {
        if allowed.contains(&self.peek()) { Ok(()) } else { self.bad_field(style, &format!("expecting {expected}")) }
    }

    fn field(&mut self, style: Style, parts: &mut Vec<Expr>) -> Parsed<()> {
        const FOLLOWERS: [Kind; 4] = [Kind::Equal, Kind::Exclamation, Kind::Colon, Kind::RightBrace];
        let start = self.at;
        let brace = self.advance();
        if FOLLOWERS.contains(&self.peek()) {
            return self.bad_field(style, &format!("valid expression required before '{}'", self.next_text()));
        }
        let Some(value) = self.attempt(Self::assigned_value)?.map(Box::new) else {
            return self.bad_field(style, "expecting a valid expression after '{'");
        };
        self.field_goes_on(style, &FOLLOWERS, "'=', or '!', or ':', or '}'")?;
        let expression_end = self.at;
        let is_debug = self.eat(Kind::Equal);
        self.field_goes_on(style, &FOLLOWERS[1..], "'!', or ':', or '}'")?;
        if is_debug {
            let end = self.next_span();
            let span = Span { line: brace.line, column: brace.end_column, end_line: end.line, end_column: end.column };
            append(parts, Expr::constant(Constant::Str(self.source_between(start, self.at).into()), span));
        }
        let conversion = self.conversion(style)?;
        self.field_goes_on(style, &FOLLOWERS[2..], "':' or '}'")?;
        let format_spec = self.format_spec(style)?;
        self.field_goes_on(style, &FOLLOWERS[3..], "'}', or format specs")?;
        self.advance();
        let conversion = match conversion {
            Some((letter @ ("s" | "r" | "a"), _)) => letter.as_bytes()[0].into(),
            Some((other, span)) => {
                let complaint = format!("invalid conversion character '{other}': expected 's', 'r', or 'a'");
                return Err(self.fail(format!("{}-string: {complaint}", style.letter), span));
            }
            None if is_debug && format_spec.is_none() => b'r'.into(),
            None => NO_CONVERSION,
        };
        let kind = if style.letter == 't' && !style.in_format_spec {
            let str = Constant::Str(self.source_between(start, expression_end).into());
            ExprKind::Interpolation { value, str, conversion, format_spec }
        } else {
            ExprKind::FormattedValue { value, conversion, format_spec }
        };
        parts.push(self.expr(start, kind));
        Ok(())
    }

    fn format_spec(&mut self, style: Style) -> Parsed<Option<Box<Expr>>> {
        let start = self.at;
        if !self.eat(Kind::Colon) {
            return Ok(None);
        }
        let mut values = Vec::new();
        let count = self.template_parts(Style { in_format_spec: true, ..style }, &mut values)?;
        let kind = match &mut values[..] {
            // Text in several pieces, as `\N{name}` makes it, joins like adjacent literals.
            [text @ Expr { kind: ExprKind::Constant { .. }, .. }] if count > 1 => text.take_kind(),
            _ => ExprKind::JoinedStr { values },
        };
        Ok(Some(Box::new(self.expr(start, kind))))
    }

    /// The source between two tokens, without comments.
    fn source_between(&self, after: usize, before: usize) -> String {
        let source = self.input.tokenizer.text();
        let mut text = String::new();
        for (index, pair) in self.tokens[after..=before].windows(2).enumerate() {
            if index > 0 {
                text.push_str(self.input.text(&pair[0]));
            }
            for line in source[pair[0].end as usize..pair[1].start as usize].split_inclusive('\n') {
                match line.split_once('#') {
                    Some((blanks, _)) => text.extend([blanks, "\n"]),
                    None => text.push_str(line),
                }
            }
        }
        text
    }

    /// The name after a field's `!`, and where it is.
    fn conversion(&mut self, style: Style) -> Parsed<Option<(&'a str, Span)>> {
        if self.peek() != Kind::Exclamation {
            return Ok(None);
        }
        let mark = self.advance();
        match self.peek() {
            Kind::Name => {}
            Kind::Colon | Kind::RightBrace => return self.bad_field(style, "missing conversion character"),
            _ => return self.bad_field(style, "invalid conversion character"),
        }
        let (name, span) = (self.next_text(), self.advance());
        if (span.line, span.column) != (mark.end_line, mark.end_column) {
            let message =
                format!("{}-string: conversion type must come right after the exclamation mark", style.letter);
            return Err(self.fail(message, mark.to(span)));
        }
        Ok(Some((name, span)))
    }
}

fn data_of(part: &mut Expr) -> Option<&mut Vec<u8>> {
    match &mut part.kind {
        ExprKind::Constant { value: Constant::Str(Text(data)) | Constant::Bytes(data), .. } => Some(data),
        _ => None,
    }
}

fn is_empty_text(part: &Expr) -> bool {
    matches!(&part.kind, ExprKind::Constant { value: Constant::Str(text), .. } if text.is_empty())
}

/// Adds a constant to the parts of a string, joining it to a constant that comes just before.
fn append(parts: &mut Vec<Expr>, mut constant: Expr) {
    if let Some(last) = parts.last_mut()
        && let (Some(data), Some(more)) = (data_of(last), data_of(&mut constant))
    {
        data.append(more);
        last.span = last.span.to(constant.span);
    } else {
        parts.push(constant);
    }
}
