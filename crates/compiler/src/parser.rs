//! The parser: recursive descent over a list of tokens, with one token of lookahead nearly everywhere.
//!
//! A rule that does not match fails with [`Failure::Mismatch`], and an optional part that fails is rewound, so each rule
//! takes the longest valid prefix. If the whole source does not parse, a second pass runs with `diagnosing` set, in which
//! rules look around where they stop for a mistake that they can name. `report` then picks the error to raise.

mod arguments;
mod atoms;
mod compound;
mod diagnoses;
mod expressions;
mod input;
mod literals;
mod parameters;
mod patterns;
mod report;
mod statements;
mod strings;
mod targets;

use input::Input;
pub(crate) use literals::invalid_escape_messages;

use crate::ast::{Expr, ExprKind, Mod, Name, Span, Text, TypeIgnore};
use crate::tokenizer::{Kind, Token};
use crate::{Error, Host, OtherKind, Result, Source};

/// How deeply rules may nest, whatever the size of the stack.
const MAX_DEPTH: u32 = 6000;
/// How many rules pass between two polls.
const POLL_INTERVAL: usize = 4096;
/// How often the text of a source is there at once: as itself, and in literals.
const COPIES_OF_TEXT: usize = 3;

/// What a source is expected to be, as `compile` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Exec,
    Eval,
    Single,
    FuncType,
}

#[derive(Clone, Copy, Debug)]
pub struct ParseOptions {
    /// Spell inequality `<>`. A future import turns this on too.
    pub barry_as_flufl: bool,
    /// Keep `# type:` comments in the tree.
    pub type_comments: bool,
    /// In [`Mode::Single`], leave blocks open when the source ends without a newline.
    pub dont_imply_dedent: bool,
    /// Report a source that is only unfinished as [`SyntaxKind::IncompleteInput`](crate::SyntaxKind).
    pub allow_incomplete_input: bool,
    /// Reject syntax that is newer than this minor version of Python 3.
    pub feature_version: i32,
}

impl Default for ParseOptions {
    fn default() -> ParseOptions {
        ParseOptions {
            barry_as_flufl: false,
            type_comments: false,
            dont_imply_dedent: false,
            allow_incomplete_input: false,
            feature_version: 14,
        }
    }
}

pub fn parse(source: Source<'_>, mode: Mode, options: &ParseOptions, host: &dyn Host) -> Result<Mod> {
    host.reserve(COPIES_OF_TEXT * source.as_bytes().len())?;
    let mut text = source.decode(host)?;
    if mode == Mode::Exec && !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let input = Input::tokenize(text, mode, options, host)?;
    let mut parser = Parser {
        input: &input,
        tokens: &input.tokens,
        options: *options,
        host,
        at: 0,
        furthest: 0,
        depth: 0,
        steps: 0,
        step_limit: usize::MAX,
        diagnosing: false,
        warned_before: 0,
        last_statement: Span::default(),
        error: None,
    };
    match parser.root(mode) {
        Ok(tree) => Ok(tree),
        Err(_) => Err(parser.report(mode)),
    }
}

enum Failure {
    /// The rule does not apply here.
    Mismatch,
    /// Parsing is over, for the reason in `Parser::error`.
    Fatal,
}

type Parsed<T> = Result<T, Failure>;

struct Parser<'a> {
    input: &'a Input,
    tokens: &'a [Token],
    options: ParseOptions,
    host: &'a dyn Host,
    /// The index of the next token. It never passes the last.
    at: usize,
    /// The furthest token that any rule has looked at, which is where a mistake without a better name is reported.
    furthest: usize,
    depth: u32,
    steps: usize,
    /// Diagnoses parse some tokens more than once. This bounds their work.
    step_limit: usize,
    diagnosing: bool,
    /// The tokens before this one have had their warnings.
    warned_before: usize,
    last_statement: Span,
    error: Option<Error>,
}

impl<'a> Parser<'a> {
    fn root(&mut self, mode: Mode) -> Parsed<Mod> {
        let tree = match mode {
            Mode::Single => return self.interactive(),
            Mode::Exec => {
                let body = self.statements(Kind::EndMarker)?;
                let ignore = |token: &Token| TypeIgnore { lineno: token.span.line, tag: self.input.text(token).into() };
                Mod::Module { body, type_ignores: self.input.type_ignores.iter().map(ignore).collect() }
            }
            Mode::Eval => Mod::Expression { body: Box::new(self.tuple_of(Self::expression)?) },
            Mode::FuncType => self.function_type()?,
        };
        while self.eat(Kind::Newline) {}
        self.require(self.tokens[self.at].kind == Kind::EndMarker)?;
        Ok(tree)
    }

    fn function_type(&mut self) -> Parsed<Mod> {
        self.expect(Kind::LeftParen)?;
        let mut argtypes = Vec::new();
        let mut most_stars = 0;
        while self.peek() != Kind::RightParen {
            if !argtypes.is_empty() {
                self.expect(Kind::Comma)?;
            }
            let stars = if self.eat(Kind::Star) { 1 } else { 2 * u8::from(self.eat(Kind::DoubleStar)) };
            self.require(most_stars == 0 || stars > most_stars)?;
            most_stars = stars;
            argtypes.push(self.expression()?);
        }
        self.expect(Kind::RightParen)?;
        self.expect(Kind::Arrow)?;
        Ok(Mod::FunctionType { argtypes, returns: Box::new(self.expression()?) })
    }

    fn peek(&mut self) -> Kind {
        self.furthest = self.furthest.max(self.at);
        self.tokens[self.at].kind
    }

    /// The kind of the token `distance` after the next.
    fn peek_ahead(&mut self, distance: usize) -> Kind {
        let index = (self.at + distance).min(self.tokens.len() - 1);
        self.furthest = self.furthest.max(index);
        self.tokens[index].kind
    }

    fn next_span(&self) -> Span {
        self.tokens[self.at].span
    }

    fn next_text(&self) -> &'a str {
        self.input.text(&self.tokens[self.at])
    }

    /// Takes a token that the caller has seen and that is not the last.
    fn advance(&mut self) -> Span {
        self.at += 1;
        self.tokens[self.at - 1].span
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.peek() == kind;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, kind: Kind) -> Parsed<Span> {
        if self.peek() == kind { Ok(self.advance()) } else { Err(Failure::Mismatch) }
    }

    fn require(&self, condition: bool) -> Parsed<()> {
        if condition { Ok(()) } else { Err(Failure::Mismatch) }
    }

    fn is_at_word(&mut self, soft_keyword: &str) -> bool {
        self.peek() == Kind::Name && self.next_text() == soft_keyword
    }

    fn name(&mut self) -> Parsed<Name> {
        let text = self.next_text();
        self.expect(Kind::Name)?;
        if text.is_ascii() {
            return Ok(text.into());
        }
        let normal = rvm_unicode::normalize(rvm_unicode::Form::Nfkc, text);
        if matches!(&*normal, "None" | "True" | "False") {
            let message = format!("identifier field can't represent '{normal}' constant");
            return Err(self.abort(Error::other(OtherKind::ValueError, message)));
        }
        Ok(normal.into())
    }

    fn type_comment(&mut self) -> Option<Text> {
        (self.options.type_comments && self.eat(Kind::TypeComment))
            .then(|| self.input.text(&self.tokens[self.at - 1]).into())
    }

    /// From the token at index `start` to the last one taken that is more than layout.
    fn span_from(&self, start: usize) -> Span {
        let first = &self.tokens[start];
        let last = self.tokens[start..self.at].iter().rfind(|token| !token.kind.is_layout());
        first.span.to(last.unwrap_or(first).span)
    }

    fn expr(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span_from(start) }
    }

    /// Runs a rule, and rewinds if it does not match.
    #[inline]
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let start = self.at;
        match rule(self) {
            Ok(node) => Ok(Some(node)),
            Err(Failure::Mismatch) => {
                self.at = start;
                Ok(None)
            }
            Err(Failure::Fatal) => Err(Failure::Fatal),
        }
    }

    /// A token and then a rule, or neither.
    #[inline]
    fn after<T>(&mut self, kind: Kind, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.peek() != kind {
            return Ok(None);
        }
        self.attempt(|parser| {
            parser.advance();
            rule(parser)
        })
    }

    /// Extends a list by every further separator that has an item after it.
    fn extend<T>(&mut self, first: T, separator: Kind, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![first];
        while let Some(next) = self.after(separator, &item)? {
            items.push(next);
        }
        Ok(items)
    }

    /// One or more items with commas between them.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let first = item(self)?;
        self.extend(first, Kind::Comma, item)
    }

    /// Runs a rule that may lead back to itself. Every cycle in the grammar passes through here.
    #[inline]
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.step()?;
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn step(&mut self) -> Parsed<()> {
        self.steps += 1;
        if self.steps > self.step_limit {
            return Err(Failure::Fatal);
        }
        let polled = if self.steps.is_multiple_of(POLL_INTERVAL) { self.host.poll() } else { Ok(()) };
        match polled.and_then(|()| self.host.check_stack()) {
            Ok(()) if self.depth < MAX_DEPTH => Ok(()),
            Ok(()) | Err(Error::Recursion) => Err(self.abort(Error::TooComplex)),
            Err(error) => Err(self.abort(error)),
        }
    }

    fn abort(&mut self, error: Error) -> Failure {
        self.error = Some(error);
        Failure::Fatal
    }

    /// Checks that syntax which arrived in Python 3.`version` is allowed. `what` ends in its verb.
    fn since(&mut self, version: i32, what: &str) -> Parsed<()> {
        if self.options.feature_version >= version {
            return Ok(());
        }
        Err(self.fail_at_furthest(format!("{what} only supported in Python 3.{version} and greater")))
    }
}
