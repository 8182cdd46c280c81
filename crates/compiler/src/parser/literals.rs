//! The values of single tokens: numbers, and the escape sequences in strings.

use num_bigint::BigInt;

use super::{Failure, Parsed, Parser};
use crate::Warned;
use crate::ast::{Constant, Expr, Span, Text};
use crate::tokenizer::Kind;

/// The warning about a backslash that `sequence` follows to no effect, and its wording as an error.
pub(crate) fn invalid_escape_messages(sequence: &str) -> (String, String) {
    let octal = if sequence.len() == 3 { "octal " } else { "" };
    let complaint = format!("\"\\{sequence}\" is an invalid {octal}escape sequence.");
    let advice = format!("Did you mean \"\\\\{sequence}\"? A raw string is also an option.");
    (format!("{complaint} Such sequences will not work in the future. {advice}"), format!("{complaint} {advice}"))
}

impl Parser<'_> {
    pub(super) fn number(&mut self) -> Parsed<Expr> {
        let written = self.next_text();
        let span = self.expect(Kind::Number)?;
        if let Ok(small) = written.parse::<u64>() {
            return Ok(Expr::constant(Constant::Int(small.into()), span));
        }
        if written.contains('_') {
            self.since(6, "Underscores in numeric literals are")?;
        }
        let digits = written.replace('_', "").to_ascii_lowercase();
        let value = match digits.as_bytes() {
            [b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16).map(Constant::Int),
            [b'0', b'o', digits @ ..] => BigInt::parse_bytes(digits, 8).map(Constant::Int),
            [b'0', b'b', digits @ ..] => BigInt::parse_bytes(digits, 2).map(Constant::Int),
            [.., b'j'] => digits.trim_end_matches('j').parse().ok().map(|imag| Constant::Complex { real: 0.0, imag }),
            _ if digits.contains(['.', 'e']) => digits.parse().ok().map(Constant::Float),
            _ => {
                self.check_digit_count(digits.trim_start_matches('0').len(), span)?;
                digits.parse().ok().map(Constant::Int)
            }
        };
        value.map(|value| Expr::constant(value, span)).ok_or(Failure::Mismatch)
    }

    fn check_digit_count(&mut self, count: usize, span: Span) -> Parsed<()> {
        let limit = self.host.max_int_digits();
        if limit == 0 || count <= limit {
            return Ok(());
        }
        let message = format!(
            "Exceeds the limit ({limit} digits) for integer string conversion: value has {count} digits; \
             use sys.set_int_max_str_digits() to increase the limit - \
             Consider hexadecimal for huge integer literals to avoid decimal conversion limits."
        );
        Err(self.fail(message, Span { column: -1, end_column: -1, ..span }))
    }

    /// Decodes the escapes in `body`, which starts `skip` bytes into the token at `index`.
    pub(super) fn unescape(&mut self, index: usize, skip: usize, body: &str, is_bytes: bool) -> Parsed<Vec<u8>> {
        let mut decoder = Decoder { body, is_bytes, at: 0, output: Text::default(), first_invalid: None };
        if let Err(message) = decoder.run() {
            return Err(self.fail_at_furthest(message));
        }
        if let Some((at, sequence)) = decoder.first_invalid {
            self.warn_invalid_escape(index, skip + at, sequence)?;
        }
        Ok(decoder.output.0)
    }

    /// Warns about the backslash that is `at` bytes into the token at `index`.
    fn warn_invalid_escape(&mut self, index: usize, at: usize, sequence: &str) -> Parsed<()> {
        let token = &self.tokens[index];
        // The tokenizer has already warned about a backslash before one of a template's braces.
        if index < self.warned_before || (token.kind != Kind::String && matches!(sequence, "{" | "}")) {
            return Ok(());
        }
        self.warned_before = index + 1;
        let before = &self.input.text(token)[..at];
        let line = token.span.line + before.matches('\n').count() as i32;
        let column = before.rfind('\n').map_or(token.span.column + at as i32, |newline| (at - newline - 1) as i32);
        let (warning, error) = invalid_escape_messages(sequence);
        match self.host.warn(&warning, line) {
            Ok(Warned::Passed) => Ok(()),
            Ok(Warned::AsError) => Err(self.fail(error, Span { line, column, end_line: line, end_column: column + 2 })),
            Err(error) => Err(self.abort(error)),
        }
    }
}

struct Decoder<'a> {
    body: &'a str,
    is_bytes: bool,
    at: usize,
    output: Text,
    /// The first escape that deserves a warning: where its backslash is, and what follows that.
    first_invalid: Option<(usize, &'a str)>,
}

impl Decoder<'_> {
    fn run(&mut self) -> Result<(), String> {
        while let Some(length) = self.body[self.at..].find('\\') {
            self.output.push_str(&self.body[self.at..][..length]);
            let backslash = self.at + length;
            self.at = backslash + 1;
            match self.escape(backslash) {
                Ok(Some(value)) if self.is_bytes => self.output.0.push(value as u8),
                Ok(Some(value)) => self.output.push(value),
                Ok(None) => {}
                Err(_) if self.is_bytes => {
                    return Err(format!("(value error) invalid \\x escape at position {backslash}"));
                }
                Err(reason) => {
                    let (first, last) = (self.codec_position(backslash), self.codec_position(self.at) - 1);
                    return Err(format!(
                        "(unicode error) 'unicodeescape' codec can't decode bytes in position {first}-{last}: {reason}"
                    ));
                }
            }
        }
        self.output.push_str(&self.body[self.at..]);
        Ok(())
    }

    /// Messages count each character outside ASCII as the ten bytes of its own escape.
    fn codec_position(&self, offset: usize) -> usize {
        self.body[..offset].chars().map(|character| if character.is_ascii() { 1 } else { 10 }).sum()
    }

    /// Reads what follows a backslash, and gives the value that they stand for together.
    fn escape(&mut self, backslash: usize) -> Result<Option<u32>, &'static str> {
        let Some(&letter) = self.body.as_bytes().get(self.at).filter(|byte| byte.is_ascii()) else {
            return Ok(Some('\\'.into()));
        };
        self.at += 1;
        Ok(Some(match letter {
            b'\n' => return Ok(None),
            b'\\' | b'\'' | b'"' => letter.into(),
            b'a' => 7,
            b'b' => 8,
            b't' => 9,
            b'n' => 10,
            b'v' => 11,
            b'f' => 12,
            b'r' => 13,
            b'0'..=b'7' => {
                self.at -= 1;
                let (value, _) = self.digits(8, 3);
                if value > 0xFF {
                    self.note_invalid(backslash);
                }
                value
            }
            b'x' => self.hexadecimal(2).ok_or("truncated \\xXX escape")?,
            b'u' if !self.is_bytes => self.hexadecimal(4).ok_or("truncated \\uXXXX escape")?,
            b'U' if !self.is_bytes => match self.hexadecimal(8).ok_or("truncated \\UXXXXXXXX escape")? {
                value @ ..=0x10FFFF => value,
                _ => return Err("illegal Unicode character"),
            },
            b'N' if !self.is_bytes => self.named_character()?,
            _ => {
                self.note_invalid(backslash);
                self.at -= 1;
                '\\'.into()
            }
        }))
    }

    fn note_invalid(&mut self, backslash: usize) {
        self.first_invalid.get_or_insert((backslash, &self.body[backslash + 1..self.at]));
    }

    /// Reads up to `limit` digits, and gives their value and their number.
    fn digits(&mut self, radix: u32, limit: usize) -> (u32, usize) {
        let digits = self.body[self.at..].chars().take(limit).map_while(|digit| digit.to_digit(radix));
        let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
        self.at += count;
        (value, count)
    }

    fn hexadecimal(&mut self, length: usize) -> Option<u32> {
        let (value, count) = self.digits(16, length);
        (count == length).then_some(value)
    }

    fn named_character(&mut self) -> Result<u32, &'static str> {
        const MALFORMED: &str = "malformed \\N character escape";
        let rest = self.body[self.at..].strip_prefix('{').ok_or(MALFORMED)?;
        let name = &rest[..rest.find('}').unwrap_or(rest.len())];
        self.at += 1 + name.len();
        if name.is_empty() || name.len() == rest.len() {
            return Err(MALFORMED);
        }
        self.at += 1;
        rvm_unicode::names::lookup(name).ok_or("unknown Unicode character name")
    }
}
