//! The ways in which a compilation fails.

use std::fmt;

use crate::ast::Span;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each variant stands for the exception that the runtime raises for it.
#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    Syntax(Box<SyntaxError>),
    /// The [`Host`](crate::Host) has raised an exception of its own.
    Raised,
    /// `RecursionError`: the native stack is nearly used up.
    Recursion,
    /// `MemoryError`: the source nests too deeply to parse.
    TooComplex,
    /// A failure that has no position, mostly in a tree that a program built.
    Other(Box<(OtherKind, String)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherKind {
    ValueError,
    TypeError,
    OverflowError,
    SystemError,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxKind {
    SyntaxError,
    IndentationError,
    TabError,
    /// `_IncompleteInputError`
    IncompleteInput,
}

/// The attributes of a `SyntaxError` other than the file's name.
#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    pub kind: SyntaxKind,
    pub message: String,
    /// `lineno` and `offset`. Offsets count from 1.
    pub start: Option<(i32, i32)>,
    /// `end_lineno` and `end_offset`.
    pub end: Option<(i32, i32)>,
    /// The offending line. Stages after the parser leave it to the runtime to find in the file.
    pub text: Option<String>,
    /// `_metadata`, from which `traceback` finds misspelt keywords: the line and column of the last statement that
    /// parsed, and the whole source.
    pub metadata: Option<(i32, i32, String)>,
}

impl SyntaxError {
    /// An error that has only a message.
    pub fn bare(message: impl Into<String>) -> SyntaxError {
        let message = message.into();
        SyntaxError { kind: SyntaxKind::SyntaxError, message, start: None, end: None, text: None, metadata: None }
    }

    pub(crate) fn new(message: impl Into<String>, start: (i32, i32), end: (i32, i32), text: String) -> SyntaxError {
        SyntaxError { start: Some(start), end: Some(end), text: Some(text), ..SyntaxError::bare(message) }
    }
}

impl Error {
    /// A `SyntaxError` about a node.
    pub fn syntax(message: impl Into<String>, span: Span) -> Error {
        Error::from(SyntaxError {
            start: Some((span.line, span.column.saturating_add(1))),
            end: Some((span.end_line, span.end_column.saturating_add(1))),
            ..SyntaxError::bare(message)
        })
    }

    pub fn other(kind: OtherKind, message: impl Into<String>) -> Error {
        Error::Other(Box::new((kind, message.into())))
    }
}

impl From<SyntaxError> for Error {
    fn from(error: SyntaxError) -> Error {
        Error::Syntax(Box::new(error))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Syntax(error) => match error.start {
                Some((line, offset)) => write!(formatter, "{line}:{offset}: {}", error.message),
                None => formatter.write_str(&error.message),
            },
            Error::Raised => formatter.write_str("the host raised an exception"),
            Error::Recursion => formatter.write_str("maximum recursion depth exceeded during compilation"),
            Error::TooComplex => formatter.write_str("Parser stack overflowed - Python source too complex to parse"),
            Error::Other(error) => formatter.write_str(&error.1),
        }
    }
}

impl std::error::Error for Error {}
