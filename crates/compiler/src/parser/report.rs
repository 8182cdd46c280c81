//! Turning a failed parse into the error that CPython raises: which of several mistakes wins, and where it points.

use super::{Failure, Mode, Parser};
use crate::ast::Span;
use crate::tokenizer::{Fault, Kind, Token};
use crate::{Error, SyntaxError, SyntaxKind};

/// How many times over the diagnosing pass may repeat the work of the first.
const DIAGNOSIS_EFFORT: usize = 32;

impl Parser<'_> {
    pub(super) fn report(&mut self, mode: Mode) -> Error {
        if let Some(error) = self.error.take_if(|error| !matches!(error, Error::Syntax(_))) {
            return error;
        }
        let is_unfinished = match self.reached_fault() {
            Some(fault) => matches!(fault, Fault::OpenLine | Fault::OpenString(_) | Fault::StrayBackslash),
            None => true,
        };
        if self.options.allow_incomplete_input && is_unfinished && self.furthest >= self.input.first_at_end {
            return self.error_at_token(SyntaxKind::IncompleteInput, "incomplete input", self.furthest);
        }
        let obstacle = self.furthest;
        if self.error.is_none() && self.reached_fault().is_none() {
            self.step_limit = (self.steps + self.tokens.len() + 1000).saturating_mul(DIAGNOSIS_EFFORT);
            (self.at, self.diagnosing) = (0, true);
            _ = self.root(mode);
        }
        let mut error = self.choose_error(obstacle);
        if let Error::Syntax(error) = &mut error {
            let Span { line, column, .. } = self.last_statement;
            error.metadata = Some((line, column, self.input.tokenizer.text().to_owned()));
        }
        error
    }

    fn reached_fault(&self) -> Option<&Fault> {
        self.input.fault.as_ref().filter(|_| self.furthest == self.tokens.len() - 1)
    }

    fn choose_error(&mut self, obstacle: usize) -> Error {
        if let Some(fault) = self.reached_fault() {
            return self.fault_error(fault);
        }
        let error = match (self.error.take(), self.tokens[obstacle].kind) {
            (Some(error @ Error::Syntax(_)), _) => error,
            (Some(error), _) => return error,
            (None, kind @ (Kind::Indent | Kind::Dedent)) => {
                let message = if kind == Kind::Indent { "unexpected indent" } else { "unexpected unindent" };
                return self.error_at_token(SyntaxKind::IndentationError, message, self.furthest);
            }
            (None, _) => self.error_at("invalid syntax", self.token_extent(obstacle)),
        };
        // A malformed token further on, or a bracket left open on an earlier line, is more likely the real cause.
        let tokenizer = &self.input.tokenizer;
        let line = self.tokens[self.furthest].span.line;
        match &self.input.fault {
            _ if tokenizer.is_in_template() || self.furthest >= self.input.first_at_end => error,
            Some(Fault::Error(later) | Fault::OpenString(later)) => later.clone(),
            Some(_) if tokenizer.open_bracket().is_some_and(|(_, place)| place.line < line) => {
                self.fault_error(&Fault::OpenLine)
            }
            _ => error,
        }
    }

    fn fault_error(&self, fault: &Fault) -> Error {
        let tokenizer = &self.input.tokenizer;
        let cursor = tokenizer.cursor();
        let (kind, message) = fault.describe().unwrap_or((SyntaxKind::SyntaxError, ""));
        let (offset, end_offset) = match (fault, tokenizer.open_bracket()) {
            (Fault::Error(error) | Fault::OpenString(error), _) => return error.clone(),
            (Fault::OpenLine, Some((bracket, place))) => {
                let message = format!("'{}' was never closed", char::from(bracket));
                return self.located(kind, message, (place.line, place.column() + 1), (place.line, 0), cursor.line);
            }
            (Fault::OpenLine | Fault::UnmatchedDedent, _) => ((tokenizer.line_end() - cursor.line_start) as i32, -1),
            (Fault::StrayBackslash, _) => (cursor.column(), 0),
            (Fault::InconsistentTabs | Fault::TooManyIndents, _) => (1, 0),
        };
        self.located(kind, message.into(), (cursor.line, offset), (cursor.line, end_offset), cursor.line)
    }

    /// Builds an error from byte offsets that count from 1. Its text keeps the newline unless reading has gone past it.
    fn located(&self, kind: SyntaxKind, message: String, start: (i32, i32), end: (i32, i32), read_to: i32) -> Error {
        let index = usize::try_from(start.0 - 1).unwrap_or(0);
        let line = self.input.tokenizer.text().split_inclusive('\n').nth(index).unwrap_or_default();
        let line = if read_to > start.0 { line.trim_end_matches('\n') } else { line };
        let in_characters = |offset: i32| match usize::try_from(offset) {
            Ok(length) if length > line.len() => line.chars().count() as i32 + 1,
            Ok(length) => String::from_utf8_lossy(&line.as_bytes()[..length]).chars().count() as i32,
            Err(_) => offset,
        };
        let (start, end) = ((start.0, in_characters(start.1)), (end.0, in_characters(end.1)));
        SyntaxError { kind, ..SyntaxError::new(message, start, end, line.to_owned()) }.into()
    }

    fn line_read(&self) -> i32 {
        self.tokens[self.furthest].span.end_line
    }

    /// A token's span, with columns of -1 if the token has no text of its own.
    pub(super) fn token_extent(&self, index: usize) -> Span {
        let Token { kind, start, end, span, .. } = self.tokens[index];
        if kind.is_layout() && start == end { Span { column: -1, end_column: -1, ..span } } else { span }
    }

    fn error_at(&self, message: impl Into<String>, span: Span) -> Error {
        let (start, end) = ((span.line, span.column + 1), (span.end_line, span.end_column + 1));
        self.located(SyntaxKind::SyntaxError, message.into(), start, end, self.line_read())
    }

    fn error_at_token(&self, kind: SyntaxKind, message: impl Into<String>, index: usize) -> Error {
        let span = self.tokens[index].span;
        let has_text = self.token_extent(index).column >= 0 && self.tokens[index].kind != Kind::Error;
        let (offset, end_offset) = match has_text {
            true => (span.column + 1, span.end_column + 1),
            false => (self.tokens[self.furthest].span.end_column, -1),
        };
        self.located(kind, message.into(), (span.line, offset), (span.end_line, end_offset), self.line_read())
    }

    pub(super) fn fail(&mut self, message: impl Into<String>, span: Span) -> Failure {
        self.abort(self.error_at(message, span))
    }

    pub(super) fn fail_at_furthest(&mut self, message: impl Into<String>) -> Failure {
        self.abort(self.error_at_token(SyntaxKind::SyntaxError, message, self.furthest))
    }

    pub(super) fn fail_at_next(&mut self, message: impl Into<String>) -> Failure {
        self.peek();
        self.abort(self.error_at_token(SyntaxKind::SyntaxError, message, self.at))
    }

    /// Fails with an error that runs from the start of `first` to as far as the parser has looked.
    pub(super) fn fail_from(&mut self, message: impl Into<String>, first: Span) -> Failure {
        let last = self.tokens[self.furthest].span;
        self.fail(message, first.to(Span { end_column: last.end_column - 1, ..last }))
    }

    pub(super) fn fail_indentation(&mut self, message: String) -> Failure {
        self.abort(self.error_at_token(SyntaxKind::IndentationError, message, self.furthest))
    }
}
