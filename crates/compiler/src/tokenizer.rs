//! The tokenizer, which serves both the parser and the `tokenize` module. This file has lines, indentation, comments,
//! names and brackets.

mod numbers;
mod strings;
mod token;

use std::ops::{Deref, DerefMut};

pub use token::{Kind, Token};

use crate::ast::Span;
use crate::{Error, Host, Result, SyntaxError, Warned, source};
use strings::Template;

const MAX_BRACKETS: usize = 200;
const MAX_INDENTS: usize = 99;

/// What [`Scanner::peek`] gives at the end of the source, which itself has no NUL.
const END: u8 = 0;

/// Why there is no next token. The parser and `tokenize` word and place the faults of layout differently.
#[derive(Debug)]
pub enum Fault {
    Error(Error),
    /// The source ends inside a string.
    OpenString(Error),
    /// The source ends inside brackets or after a backslash.
    OpenLine,
    UnmatchedDedent,
    InconsistentTabs,
    TooManyIndents,
    StrayBackslash,
}

impl Fault {
    /// The exception and message for a fault of layout.
    pub fn describe(&self) -> Option<(crate::SyntaxKind, &'static str)> {
        use crate::SyntaxKind::{IndentationError, SyntaxError, TabError};
        Some(match self {
            Fault::Error(_) | Fault::OpenString(_) => return None,
            Fault::OpenLine => (SyntaxError, "unexpected EOF while parsing"),
            Fault::UnmatchedDedent => (IndentationError, "unindent does not match any outer indentation level"),
            Fault::InconsistentTabs => (TabError, "inconsistent use of tabs and spaces in indentation"),
            Fault::TooManyIndents => (IndentationError, "too many levels of indentation"),
            Fault::StrayBackslash => (SyntaxError, "unexpected character after line continuation character"),
        })
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Error(error)
    }
}

type Scanned<T = Kind> = Result<T, Fault>;

/// Supplies the next line of a source that is read as it is tokenized, or an empty one at the end.
pub type ReadLine<'a> = &'a mut dyn FnMut() -> Result<String>;

/// A place in the source.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub offset: usize,
    pub line: i32,
    pub line_start: usize,
}

impl Place {
    pub fn column(self) -> i32 {
        (self.offset - self.line_start) as i32
    }
}

/// A width of indentation, with tab stops every eight columns and every column. Both must order blocks alike.
#[derive(Clone, Copy, Default, PartialEq)]
struct Indentation {
    wide: usize,
    narrow: usize,
}

#[derive(Default)]
pub struct Tokenizer {
    /// Whether to report comments and ignored newlines, and let some malformed tokens through, as `tokenize` does.
    pub lenient: bool,
    pub type_comments: bool,
    text: String,
    cursor: Place,
    line_end: usize,
    /// Where the current token starts.
    start: Place,
    /// Whether there has been an attempt to read past the end.
    exhausted: bool,
    /// Whether the current line came without a newline and was given one.
    added_newline: bool,
    read_error: Option<Error>,
    within_line: bool,
    blank_line: bool,
    indents: Vec<Indentation>,
    /// Indents still to report, or dedents if negative.
    pending_indents: i32,
    brackets: Vec<(u8, Place)>,
    templates: Vec<Template>,
}

impl Tokenizer {
    /// A tokenizer that starts with `text`, which has no NUL.
    pub fn new(text: String) -> Tokenizer {
        Tokenizer { text, ..Tokenizer::default() }
    }

    /// The source so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn cursor(&self) -> Place {
        self.cursor
    }

    /// Where the latest token starts.
    pub fn token_start(&self) -> Place {
        self.start
    }

    /// The offset just past the current line.
    pub fn line_end(&self) -> usize {
        self.line_end
    }

    pub fn is_exhausted(&self) -> bool {
        self.exhausted
    }

    pub fn has_added_newline(&self) -> bool {
        self.added_newline
    }

    pub(crate) fn is_in_template(&self) -> bool {
        !self.templates.is_empty()
    }

    pub(crate) fn open_bracket(&self) -> Option<(u8, Place)> {
        self.brackets.last().copied()
    }

    /// Ends every open block.
    pub(crate) fn imply_dedents(&mut self) {
        self.pending_indents -= self.indents.drain(..).len() as i32;
    }

    pub fn next_token(&mut self, host: &dyn Host, read_line: Option<ReadLine<'_>>) -> Scanned<Token> {
        let read_line = read_line.map(|read_line| read_line as ReadLine<'_>);
        let mut scanner = Scanner { state: self, host, read_line, text_range: None };
        let scanned = scanner.scan();
        let text_range = scanner.text_range;
        if let Some(error) = self.read_error.take() {
            return Err(error.into());
        }
        let (first, last) = (self.start, self.cursor);
        let (start, end) = text_range.unwrap_or((first.offset, last.offset));
        let span = Span { line: first.line, column: first.column(), end_line: last.line, end_column: last.column() };
        Ok(Token { kind: scanned?, depth: self.brackets.len() as u8, start: start as u32, end: end as u32, span })
    }

    /// What is left of the current line.
    fn rest(&self) -> &[u8] {
        &self.text.as_bytes()[self.cursor.offset..self.line_end]
    }

    fn skip(&mut self, length: usize) {
        self.cursor.offset += length;
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.skip(self.rest().iter().take_while(|&&byte| test(byte)).count());
    }

    /// Skips to the offset that `find` gives in the rest of the line, or else to the line's end.
    fn skip_to(&mut self, find: impl Fn(&[u8]) -> Option<usize>) {
        self.skip(find(self.rest()).unwrap_or(self.rest().len()));
    }

    /// An error that points at the character before `place`.
    fn error_before(&self, place: Place, message: impl Into<String>) -> Error {
        let offset = self.characters_before(place);
        self.error_between(place, offset, offset, message)
    }

    /// An error about the `length` characters from `place` on.
    fn error_from(&self, place: Place, length: usize, message: impl Into<String>) -> Error {
        let offset = self.characters_before(place) + 1;
        self.error_between(place, offset, offset + length as i32, message)
    }

    fn characters_before(&self, place: Place) -> i32 {
        String::from_utf8_lossy(&self.text.as_bytes()[place.line_start..place.offset]).chars().count() as i32
    }

    fn error_between(&self, place: Place, offset: i32, end_offset: i32, message: impl Into<String>) -> Error {
        let text = self.text[place.line_start..].split('\n').next().unwrap_or_default().to_owned();
        SyntaxError::new(message, (place.line, offset), (place.line, end_offset), text).into()
    }

    /// A fault that points at the last character read.
    fn fault(&self, message: impl Into<String>) -> Fault {
        self.error_before(self.cursor, message).into()
    }
}

/// A tokenizer at work on one token.
struct Scanner<'a> {
    state: &'a mut Tokenizer,
    host: &'a dyn Host,
    read_line: Option<ReadLine<'a>>,
    /// The token's text, when that is not all that was read.
    text_range: Option<(usize, usize)>,
}

impl Deref for Scanner<'_> {
    type Target = Tokenizer;

    fn deref(&self) -> &Tokenizer {
        self.state
    }
}

impl DerefMut for Scanner<'_> {
    fn deref_mut(&mut self) -> &mut Tokenizer {
        self.state
    }
}

impl Scanner<'_> {
    /// The next byte, for which it moves to the next line if this one is used up.
    #[inline]
    fn peek(&mut self) -> u8 {
        if self.cursor.offset == self.line_end && !self.enter_next_line() {
            return END;
        }
        self.text.as_bytes()[self.cursor.offset]
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.skip(usize::from(found));
        found
    }

    fn enter_next_line(&mut self) -> bool {
        let offset = self.line_end;
        if offset == self.text.len() && !self.exhausted {
            self.read_error = self.read_more().err();
        }
        let rest = &self.text.as_bytes()[offset..];
        if rest.is_empty() {
            self.exhausted = true;
            return false;
        }
        self.line_end = offset + memchr::memchr(b'\n', rest).map_or(rest.len(), |newline| newline + 1);
        self.cursor = Place { offset, line: self.cursor.line + 1, line_start: offset };
        true
    }

    fn read_more(&mut self) -> Result<()> {
        let Some(read_line) = &mut self.read_line else { return Ok(()) };
        let line = read_line()?;
        source::check_length(self.text.len() + line.len())?;
        if let Some((before, _)) = line.split_once('\0') {
            let place = (self.cursor.line + 1, 0);
            return Err(SyntaxError::new("source code cannot contain null bytes", place, place, before.into()).into());
        }
        self.added_newline = !line.is_empty() && !line.ends_with('\n');
        self.state.text.push_str(&line);
        self.state.text.extend(self.state.added_newline.then_some('\n'));
        Ok(())
    }

    /// Warns about the last character read, or fails with `as_error` if the filters say so.
    fn warn(&self, message: &str, as_error: &str) -> Scanned<()> {
        match self.host.warn(message, self.cursor.line)? {
            Warned::Passed => Ok(()),
            Warned::AsError => Err(self.fault(as_error)),
        }
    }

    fn scan(&mut self) -> Scanned {
        if self.templates.last().is_some_and(|template| template.in_text)
            && let Some(kind) = self.template_text()?
        {
            return Ok(kind);
        }
        loop {
            if !self.within_line {
                self.indentation()?;
            }
            if self.pending_indents != 0 {
                let step = self.pending_indents.signum();
                self.pending_indents -= step;
                self.start = self.cursor;
                return Ok(if step > 0 { Kind::Indent } else { Kind::Dedent });
            }
            self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\x0C'));
            let mut next = self.peek();
            self.start = self.cursor;
            if next == b'#' {
                if let Some(kind) = self.comment() {
                    return Ok(kind);
                }
                next = self.peek();
            }
            if next == b'\r' {
                self.skip(1);
                next = self.peek();
            }
            match next {
                END if self.brackets.is_empty() => return Ok(Kind::EndMarker),
                END => return Err(Fault::OpenLine),
                b'\n' => {
                    self.skip(1);
                    self.within_line = false;
                    if !self.blank_line && self.brackets.is_empty() {
                        return Ok(Kind::Newline);
                    } else if self.lenient {
                        return Ok(Kind::IgnoredNewline);
                    }
                }
                b'\\' => self.continuation()?,
                b'\'' | b'"' => return self.string(),
                b'0'..=b'9' => return self.number(),
                b'.' if self.rest().get(1).is_some_and(u8::is_ascii_digit) => return self.number(),
                _ if is_word_byte(next) => return self.word(),
                _ => return self.operator(next),
            }
        }
    }

    fn continuation(&mut self) -> Scanned<()> {
        self.skip(1);
        self.eat(b'\r');
        let next = self.peek();
        self.skip(usize::from(next != END));
        if next != b'\n' {
            return Err(Fault::StrayBackslash);
        }
        if self.peek() == END { Err(Fault::OpenLine) } else { Ok(()) }
    }

    fn indentation(&mut self) -> Scanned<()> {
        self.within_line = true;
        let mut width = Indentation::default();
        // A backslash fixes the indentation, unless nothing comes before it.
        let mut fixed = 0;
        loop {
            match self.peek() {
                b' ' => width = Indentation { wide: width.wide + 1, narrow: width.narrow + 1 },
                b'\t' => width = Indentation { wide: (width.wide / 8 + 1) * 8, narrow: width.narrow + 1 },
                b'\x0C' => width = Indentation::default(),
                b'\\' => {
                    fixed = if fixed == 0 { width.wide } else { fixed };
                    self.continuation()?;
                    continue;
                }
                _ => break,
            }
            self.skip(1);
        }
        self.blank_line = matches!(self.peek(), b'#' | b'\n' | b'\r');
        if self.blank_line || !self.brackets.is_empty() {
            return Ok(());
        }
        self.indent_to(if fixed == 0 { width } else { Indentation { wide: fixed, narrow: fixed } })
    }

    fn indent_to(&mut self, width: Indentation) -> Scanned<()> {
        let current = |indents: &[Indentation]| indents.last().copied().unwrap_or_default();
        if width.wide > current(&self.indents).wide {
            if self.indents.len() == MAX_INDENTS {
                return Err(Fault::TooManyIndents);
            }
            if width.narrow <= current(&self.indents).narrow {
                return Err(Fault::InconsistentTabs);
            }
            self.indents.push(width);
            self.pending_indents += 1;
        }
        while width.wide < current(&self.indents).wide {
            self.indents.pop();
            self.pending_indents -= 1;
        }
        match current(&self.indents) {
            block if block == width => Ok(()),
            block if block.wide == width.wide => Err(Fault::InconsistentTabs),
            _ => Err(Fault::UnmatchedDedent),
        }
    }

    fn comment(&mut self) -> Option<Kind> {
        self.skip_to(|rest| memchr::memchr2(b'\n', b'\r', rest));
        if self.type_comments
            && let Some(kind) = self.type_comment()
        {
            return Some(kind);
        }
        self.lenient.then_some(Kind::Comment)
    }

    fn type_comment(&mut self) -> Option<Kind> {
        let blanks = [' ', '\t'];
        let comment = &self.text[self.start.offset + 1..self.cursor.offset];
        let annotation = comment.trim_start_matches(blanks).strip_prefix("type:")?.trim_start_matches(blanks);
        let continues_word = |character: char| character.is_ascii_alphanumeric() || !character.is_ascii();
        let tag = annotation.strip_prefix("ignore").filter(|tag| !tag.starts_with(continues_word));
        let kind = if tag.is_some() { Kind::TypeIgnore } else { Kind::TypeComment };
        self.start.offset = self.cursor.offset - tag.unwrap_or(annotation).len();
        if kind == Kind::TypeIgnore && self.blank_line {
            self.eat(b'\n');
            self.within_line = false;
        }
        // The parser sees a type comment, so it needs the newline too.
        self.blank_line = false;
        Some(kind)
    }

    fn word(&mut self) -> Scanned {
        let first = self.cursor.offset;
        self.skip_while(is_word_byte);
        if matches!(self.peek(), b'\'' | b'"')
            && let Some(kind) = self.prefixed_string()?
        {
            return Ok(kind);
        }
        let word = &self.text[first..self.cursor.offset];
        if !word.is_ascii() && !self.lenient {
            let is_valid = |at: usize, character: char| match at {
                0 => character == '_' || rvm_unicode::is_identifier_start(character.into()),
                _ => rvm_unicode::is_identifier_continue(character.into()),
            };
            if let Some((at, character)) = word.char_indices().find(|&(at, character)| !is_valid(at, character)) {
                self.cursor.offset = first + at + character.len_utf8();
                return Err(self.invalid_character(character));
            }
        }
        Ok(Kind::of_word(word.as_bytes()))
    }

    fn invalid_character(&self, character: char) -> Fault {
        let code = u32::from(character);
        self.fault(match rvm_unicode::is_printable(code) {
            true => format!("invalid character '{character}' (U+{code:04X})"),
            false => format!("invalid non-printable character U+{code:04X}"),
        })
    }

    fn operator(&mut self, first: u8) -> Scanned {
        if first == b':' && self.starts_format_spec() {
            self.skip(1);
            return Ok(Kind::Colon);
        }
        let (kind, length) = Kind::of_operator(self.rest());
        self.skip(length);
        match first {
            b'(' | b'[' | b'{' => {
                if self.brackets.len() == MAX_BRACKETS {
                    return Err(self.fault("too many nested parentheses"));
                }
                let place = self.start;
                self.brackets.push((first, place));
            }
            b')' | b']' | b'}' => self.close_bracket(first)?,
            _ if first.is_ascii_control() => return Err(self.invalid_character(first.into())),
            _ => {}
        }
        // Whether an operator is complete depends on what follows it, so this may find the end of the source.
        if length < 3 && self.rest().is_empty() {
            self.peek();
        }
        Ok(kind)
    }

    fn close_bracket(&mut self, closing: u8) -> Scanned<()> {
        self.close_template_bracket(closing)?;
        let (opening, closing) = (self.brackets.pop(), char::from(closing));
        let Some((opening, place)) = opening else {
            return if self.lenient { Ok(()) } else { Err(self.fault(format!("unmatched '{closing}'"))) };
        };
        let opening = char::from(opening);
        if self.lenient || matches!((opening, closing), ('(', ')') | ('[', ']') | ('{', '}')) {
            return Ok(());
        }
        let line = if place.line == self.cursor.line { String::new() } else { format!(" on line {}", place.line) };
        Err(self.fault(format!("closing parenthesis '{closing}' does not match opening parenthesis '{opening}'{line}")))
    }
}

/// Whether a byte may be part of a name. Those outside ASCII are checked once the whole word is known.
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
