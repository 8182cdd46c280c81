//! `_tokenize`: the compiler's tokenizer, fed a line at a time.

use std::cell::{Cell, RefCell};

use rvm_compiler::tokenizer::{Fault, Kind, Place, Token, Tokenizer};
use rvm_compiler::{Error, SyntaxError};

use crate::heap::Charge;
use crate::prelude::*;
use crate::runtime::compiling::RuntimeHost;
use crate::types::codecs;

#[layout]
struct TokenizerIter {
    base: Object,
    readline: Owned,
    encoding: Option<Owned<Str>>,
    #[untraced]
    tokenizer: RefCell<Tokenizer>,
    /// The tokenizer keeps all that it has read.
    source_size: Charge,
    /// The text of the latest token's lines, and where that is in the source.
    lines: Field<Str>,
    lines_range: Cell<(usize, usize)>,
    /// The latest offset whose column was counted, and that column, so that a long line is counted only once.
    counted: Cell<(usize, i32)>,
    is_done: Cell<bool>,
}

fn explain(fault: Fault, tokenizer: &Tokenizer) -> Error {
    let Place { line, line_start, .. } = tokenizer.cursor();
    let text = tokenizer.text()[line_start..tokenizer.line_end()].trim_end_matches('\n');
    match (fault.describe(), fault) {
        (_, Fault::Error(error) | Fault::OpenString(error)) => error,
        (None, _) | (_, Fault::OpenLine) => {
            SyntaxError { start: Some((line, 0)), ..SyntaxError::bare("unexpected EOF in multi-line statement") }.into()
        }
        (Some((kind, message)), _) => {
            let start = Some((line, text.chars().count() as i32 + 1));
            SyntaxError { kind, start, text: Some(text.to_owned()), ..SyntaxError::bare(message) }.into()
        }
    }
}

impl TokenizerIter {
    fn read_line(&self) -> PyResult<String> {
        poll()?;
        let Some(line) = self.readline.call(&[]).catch(exc::StopIteration)? else { return Ok(String::new()) };
        let line = match &self.encoding {
            Some(encoding) => {
                let wrong = || raise!(TypeError, "readline() returned a non-bytes object");
                codecs::decode(line.downcast::<Bytes>().ok_or_else(wrong)?.as_slice(), encoding.to_str()?, "replace")?
            }
            None => line.downcast_into().map_err(|_| raise!(TypeError, "readline() returned a non-string object"))?,
        };
        let line = line.to_str()?;
        // A line may be given a newline, and the offsets of tokens have 32 bits.
        self.source_size.add(line.len() + 1)?;
        if u32::try_from(self.source_size.bytes()).is_err() {
            return Err(raise!(OverflowError, "source is too long to tokenize"));
        }
        Ok(line.to_owned())
    }

    /// How many characters there are from the start of a line to an offset.
    fn column(&self, source: &str, line_start: usize, offset: usize) -> i32 {
        let counted = Some(self.counted.get()).filter(|&(from, _)| from > line_start && from <= offset);
        let (from, column) = counted.unwrap_or((line_start, 0));
        let column = column + source[from..offset].chars().count() as i32;
        // The offset after a newline is in the next line too, but never past its start.
        self.counted.set((offset, column));
        column
    }

    fn lines(&self, source: &str, start: usize, end: usize) -> PyResult<Owned<Str>> {
        if self.lines_range.replace((start, end)) != (start, end) {
            self.lines.set(None);
        }
        self.lines.get_or_try_init(|| Str::new(&source[start..end.max(start)]))
    }

    /// A token as (type, string, start, end, line).
    fn describe(&self, Token { kind, start, end, span, .. }: Token, tokenizer: &Tokenizer) -> PyResult<Owned> {
        let (source, is_lenient) = (tokenizer.text(), tokenizer.lenient);
        let (first_line, last_line) = (tokenizer.token_start().line_start, tokenizer.cursor().line_start);
        if is_lenient && (kind == Kind::EndMarker || kind == Kind::Dedent && tokenizer.is_exhausted()) {
            return (kind.number(), "", (span.line + 1, 0), (span.line + 1, 0), "").into_py();
        }
        let real_end = tokenizer.line_end() - usize::from(tokenizer.has_added_newline());
        let lines = self.lines(source, first_line, real_end)?;
        let (start, end) = match kind {
            Kind::Indent | Kind::Dedent | Kind::EndMarker if !is_lenient => {
                return (kind.number(), "", (span.line, -1), (span.line, -1), lines).into_py();
            }
            Kind::Indent => (first_line, end as usize),
            Kind::Newline if !is_lenient => (start as usize, end as usize - 1),
            Kind::IgnoredNewline => (start as usize, real_end.max(start as usize)),
            _ => (start as usize, end as usize),
        };
        let text = if kind == Kind::Newline && is_lenient && real_end < end { "" } else { &source[start..end] };
        let is_operator = is_lenient && (Kind::LeftParen..Kind::UnknownOperator).contains(&kind);
        let number = if is_operator { Kind::UnknownOperator } else { kind }.number();
        // The newline that a source lacks still takes up a column.
        let missing = i32::from(kind == Kind::IgnoredNewline && text.is_empty());
        let start = (span.line, self.column(source, first_line, start));
        (number, text, start, (span.end_line, self.column(source, last_line.min(end), end) + missing), lines).into_py()
    }
}

/// The tokens of the lines that a function returns.
#[class(name = "_tokenize.TokenizerIter")]
impl TokenizerIter {
    #[slot]
    fn new(
        class: &Type,
        readline: &Object,
        #[keyword] extra_tokens: bool,
        encoding: Option<&Str>,
    ) -> PyResult<Owned<Self>> {
        let mut tokenizer = Tokenizer::default();
        tokenizer.lenient = extra_tokens;
        let (source_size, lines, lines_range, counted, is_done) = Default::default();
        let (readline, encoding, tokenizer) = (readline.retain(), encoding.map(Str::retain), RefCell::new(tokenizer));
        Self { base: Object::blank(), readline, encoding, tokenizer, source_size, lines, lines_range, counted, is_done }
            .allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let mut tokenizer =
            self.tokenizer.try_borrow_mut().map_err(|_| raise!(RuntimeError, "tokenizer already running"))?;
        if self.is_done.replace(true) {
            return Ok(None);
        }
        let mut read_line = || self.read_line().map_err(|Raised| Error::Raised);
        let host = RuntimeHost::new(name!("<string>"));
        let token = tokenizer.next_token(&host, Some(&mut read_line));
        let token = token.map_err(|fault| host.raise_error(explain(fault, &tokenizer)))?;
        self.is_done.set(token.kind == Kind::EndMarker);
        self.describe(token, &tokenizer).map(Some)
    }
}

pub struct Tokenize;

/// The native half of `tokenize`.
#[module(name = "_tokenize", exec = |module| module.add_class::<TokenizerIter>())]
impl Tokenize {}
