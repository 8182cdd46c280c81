//! From source as it was saved to text with plain newlines: byte order marks, coding lines and line endings.

use std::borrow::Cow;

use crate::{Error, Host, OtherKind, Result, SyntaxError};

/// Something to compile.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// A file's contents: UTF-8, unless a coding line says otherwise.
    Bytes(&'a [u8]),
    /// Text that is decoded already, in which a coding line means nothing.
    Text(&'a str),
}

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Positions are `i32`s, and decoding may double a source's length.
const MAX_LENGTH: usize = (1 << 30) - 2;

impl<'a> Source<'a> {
    pub(crate) fn as_bytes(self) -> &'a [u8] {
        match self {
            Source::Bytes(bytes) => bytes,
            Source::Text(text) => text.as_bytes(),
        }
    }

    /// The source's text, in which every line ending is `\n`.
    pub fn decode(self, host: &dyn Host) -> Result<String> {
        let bytes = self.as_bytes();
        check_length(bytes.len())?;
        if memchr::memchr(0, bytes).is_some() {
            return Err(SyntaxError::bare("source code string cannot contain null bytes").into());
        }
        let bytes = unify_newlines(bytes);
        match self {
            Source::Bytes(_) => decode_file(&bytes, host),
            Source::Text(_) => decode_utf8(&bytes),
        }
    }
}

pub(crate) fn check_length(length: usize) -> Result<()> {
    if length > MAX_LENGTH {
        return Err(Error::other(OtherKind::OverflowError, "Parser column offset overflow - source is too big"));
    }
    Ok(())
}

fn unify_newlines(bytes: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\r', bytes).is_none() {
        return Cow::Borrowed(bytes);
    }
    let mut pieces = bytes.split(|&byte| byte == b'\r');
    let mut unified = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        unified.push(b'\n');
        unified.extend_from_slice(piece.strip_prefix(b"\n").unwrap_or(piece));
    }
    Cow::Owned(unified)
}

fn decode_file(bytes: &[u8], host: &dyn Host) -> Result<String> {
    let body = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let Some(coding) = CodingLine::find(body) else { return decode_utf8(body) };
    let encoding = coding.normal_name();
    if encoding != "utf-8" && body.len() < bytes.len() {
        let text = String::from_utf8_lossy(coding.text).into_owned();
        let end = (coding.line, text.chars().count() as i32);
        let error = SyntaxError::new(format!("encoding problem: {encoding} with BOM"), (coding.line, 0), end, text);
        return Err(error.into());
    }
    match encoding {
        "utf-8" => decode_utf8(body),
        "iso-8859-1" => Ok(body.iter().copied().map(char::from).collect()),
        _ => match host.decode(body, encoding)? {
            Ok(text) => Source::Text(&text).decode(host),
            Err(message) => Err(SyntaxError { start: Some((0, -1)), ..SyntaxError::bare(message) }.into()),
        },
    }
}

fn decode_utf8(bytes: &[u8]) -> Result<String> {
    let position = match str::from_utf8(bytes) {
        Ok(text) => return Ok(text.to_owned()),
        Err(error) => error.valid_up_to(),
    };
    let line = memchr::memchr_iter(b'\n', &bytes[..position]).count() as i32 + 1;
    let line_start = memchr::memrchr(b'\n', &bytes[..position]).map_or(0, |newline| newline + 1);
    let line_end = memchr::memchr(b'\n', &bytes[position..]).map_or(bytes.len(), |length| position + length);
    let offset = String::from_utf8_lossy(&bytes[line_start..position]).chars().count() as i32 + 1;
    let message = format!(
        "Non-UTF-8 code starting with '\\x{:02x}' on line {line}, but no encoding declared; \
         see https://peps.python.org/pep-0263/ for details",
        bytes[position]
    );
    let text = String::from_utf8_lossy(&bytes[line_start..line_end]).into_owned();
    Err(SyntaxError::new(message, (line, offset), (line, offset), text).into())
}

/// A comment like `# -*- coding: name -*-` on one of the first two lines.
struct CodingLine<'a> {
    line: i32,
    text: &'a [u8],
    name: &'a str,
}

impl<'a> CodingLine<'a> {
    fn find(source: &'a [u8]) -> Option<CodingLine<'a>> {
        for (text, line) in source.split(|&byte| byte == b'\n').zip(1..=2) {
            match text.trim_ascii_start().first() {
                None => continue,
                Some(b'#') => {}
                Some(_) => return None,
            }
            if let Some(name) = memchr::memmem::find_iter(text, b"coding").find_map(|at| Self::name(&text[at + 6..])) {
                return Some(CodingLine { line, text, name });
            }
        }
        None
    }

    fn name(after_keyword: &[u8]) -> Option<&str> {
        let [b':' | b'=', rest @ ..] = after_keyword else { return None };
        let rest = rest.trim_ascii_start();
        let length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
        str::from_utf8(&rest[..length]).ok().filter(|name| !name.is_empty())
    }

    /// Folds the spellings of UTF-8 and Latin-1, which editors extend with suffixes such as `-unix`.
    fn normal_name(&self) -> &'a str {
        let folded = self.name.to_ascii_lowercase().replace('_', "-");
        let is = |name: &str| folded.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
        if is("utf-8") {
            "utf-8"
        } else if is("latin-1") || is("iso-8859-1") || is("iso-latin-1") {
            "iso-8859-1"
        } else {
            self.name
        }
    }
}
