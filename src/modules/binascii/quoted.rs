//! The quoted-printable encoding of RFC 2045.

use crate::prelude::*;
use crate::types::bytes::common::hex_value;
use crate::types::text::HEX_DIGITS;

const LINE_LENGTH: usize = 76;

pub fn decode(mut text: &[u8], is_header: bool) -> PyResult<HeapVec<u8>> {
    let mut out = HeapVec::with_capacity(text.len())?;
    let mut pace = Pace::default();
    loop {
        pace.step()?;

        let (byte, rest) = match text {
            [] | [b'='] => return Ok(out),
            [b'=', b'\n' | b'\r', ..] => (None, memchr::memchr(b'\n', text).map_or(&[][..], |end| &text[end + 1..])),
            [b'=', b'=', rest @ ..] => (Some(b'='), rest),
            [b'=', high, low, rest @ ..] if let Some((high, low)) = hex_value(*high).zip(hex_value(*low)) => {
                (Some(high << 4 | low), rest)
            }
            [b'_', rest @ ..] if is_header => (Some(b' '), rest),
            [byte, rest @ ..] => (Some(*byte), rest),
        };
        out.extend(byte)?;
        text = rest;
    }
}

pub struct Style {
    pub quotes_blanks: bool,
    pub is_text: bool,
    pub is_header: bool,
}

fn quote(byte: u8) -> [u8; 3] {
    let [high, low] = [byte >> 4, byte & 15].map(|digit| HEX_DIGITS[usize::from(digit)].to_ascii_uppercase());
    [b'=', high, low]
}

impl Style {
    fn must_quote(&self, byte: u8, next: Option<u8>, column: usize) -> bool {
        match byte {
            b'_' => self.is_header,
            // Alone on its line, it would end a mail.
            b'.' => column == 0 && matches!(next, None | Some(b'\n' | b'\r' | 0)),
            b'\r' | b'\n' => !self.is_text,
            b' ' | b'\t' => self.quotes_blanks || next.is_none(),
            _ => byte == b'=' || !byte.is_ascii_graphic(),
        }
    }

    pub fn encode(&self, mut data: &[u8]) -> PyResult<HeapVec<u8>> {
        // All lines end as the first does.
        let has_returns = memchr::memchr(b'\n', data).is_some_and(|end| data[..end].ends_with(b"\r"));
        let newline: &[u8] = if has_returns { b"\r\n" } else { b"\n" };
        let (mut out, mut column) = (HeapVec::with_capacity(data.len())?, 0);
        let mut pace = Pace::default();
        while let Some(&byte) = data.first() {
            pace.step()?;

            if self.is_text
                && let [b'\r', b'\n', rest @ ..] | [b'\n', rest @ ..] = data
            {
                if let Some(&blank @ (b' ' | b'\t')) = out.last() {
                    out.pop();
                    out.extend(quote(blank))?;
                }
                out.extend_from_slice(newline)?;
                (data, column) = (rest, 0);
                continue;
            }
            data = &data[1..];
            let (next, quoted) = (data.first().copied(), quote(byte));
            let plain = [if self.is_header && byte == b' ' { b'_' } else { byte }];
            let piece = if self.must_quote(byte, next, column) { &quoted[..] } else { &plain };
            let may_fill_line = piece.len() == 1 && matches!(next, None | Some(b'\n'));
            if column + piece.len() >= LINE_LENGTH && !may_fill_line {
                out.push(b'=')?;
                out.extend_from_slice(newline)?;
                column = 0;
            }
            out.extend_from_slice(piece)?;
            column += piece.len();
        }
        Ok(out)
    }
}
