//! Decoding backslash escapes at run time, with a warning for a dubious one.

use super::engine::{Decoder, Outcome};
use super::escape::{Dubious, Escapes, Literal};
use super::run_decoder;
use crate::prelude::*;

/// The text that escapes stand for, and how much of the input it took.
pub fn decode_escapes(literal: Literal, input: &[u8], errors: &str, is_final: bool) -> PyResult<(Owned<Str>, usize)> {
    let mut codec = Escapes::new(literal);
    let decoded = run_decoder(&mut codec, input, 0, errors, is_final)?;
    warn_of(codec.first_dubious, "").map(|()| decoded)
}

fn warn_of(escape: Option<Dubious>, prefix: &str) -> PyResult<()> {
    let (spelling, kind) = match escape {
        None => return Ok(()),
        Some(Dubious::Unknown(byte)) => (char::from(byte).to_string(), ""),
        Some(Dubious::LargeOctal(value)) => (format!("{value:o}"), "octal "),
    };
    let message = format!(
        "{prefix}\"\\{spelling}\" is an invalid {kind}escape sequence. Such sequences will not work in the future. "
    );
    crate::runtime::warn(exc::DeprecationWarning, &message, 1)
}

/// The bytes that the inside of a literal stands for.
pub fn decode_bytes_literal(input: &[u8], errors: &str) -> PyResult<Owned<Bytes>> {
    let (mut codec, mut out, mut at) = (Escapes::new(Literal::Bytes), HeapVec::new(), 0);
    while let Outcome::Fault(fault) = codec.decode(input, at, true, &mut out)? {
        match errors {
            _ if fault.span.len() == 1 => return Err(raise!(ValueError, "Trailing \\ in string")),
            "strict" => return Err(raise!(ValueError, "invalid \\x escape at position {}", fault.span.start)),
            "replace" => out.push(b'?')?,
            "ignore" => {}
            _ => return Err(raise!(ValueError, "decoding error; unknown error handling code: {errors}")),
        }
        at = fault.span.end;
    }
    warn_of(codec.first_dubious, "b")?;
    Bytes::new(&out)
}
