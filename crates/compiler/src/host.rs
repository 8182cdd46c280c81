//! Everything that the compiler needs from the outside.

use std::cell::RefCell;

use crate::ast::Span;
use crate::{Error, Pieces, Result};

/// The program that the compiler runs in. A method that has raised an exception there returns [`Error::Raised`].
pub trait Host {
    /// Decodes source in an encoding other than UTF-8 or Latin-1. The inner error is the codec's complaint.
    fn decode(&self, source: &[u8], encoding: &str) -> Result<Result<String, String>>;

    /// Issues a `SyntaxWarning`, and says whether the filters let it pass or turned it into an error.
    fn warn(&self, message: &str, line: i32) -> Result<Warned>;

    /// Fails with [`Error::Recursion`] when the native stack is nearly used up.
    fn check_stack(&self) -> Result<()>;

    /// Gives interrupts and limits their chance during long work.
    fn poll(&self) -> Result<()>;

    /// Asks for about that much more memory, until the result is dropped. It serves as a poll too.
    fn reserve(&self, _bytes: usize) -> Result<()> {
        self.poll()
    }

    /// Frees what is no longer needed. That takes long for a large source, so a host in a hurry may put some off.
    fn discard(&self, _pieces: Pieces) {}

    /// The most digits that a decimal integer literal may have, or 0 for any number.
    fn max_int_digits(&self) -> usize {
        4300
    }

    /// Issues a `SyntaxWarning` about a node, which is a `SyntaxError` if the filters make it an error.
    fn warn_at(&self, message: &str, span: Span) -> Result<()> {
        match self.warn(message, span.line)? {
            Warned::Passed => Ok(()),
            Warned::AsError => Err(Error::syntax(message, span)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Warned {
    Passed,
    AsError,
}

/// A host without a runtime, for build scripts and tests. It has no codecs, and collects warnings.
pub struct PlainHost {
    /// The line and message of each warning so far.
    pub warnings: RefCell<Vec<(i32, String)>>,
    stack_base: usize,
    stack_budget: usize,
}

impl PlainHost {
    /// A host that allows `bytes` of native stack below the caller's frame.
    pub fn with_stack(bytes: usize) -> PlainHost {
        PlainHost { warnings: RefCell::default(), stack_base: stack_position(), stack_budget: bytes }
    }
}

impl Default for PlainHost {
    /// Allows half the stack of a thread that Rust spawns.
    fn default() -> PlainHost {
        PlainHost::with_stack(1 << 20)
    }
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl Host for PlainHost {
    fn decode(&self, _source: &[u8], encoding: &str) -> Result<Result<String, String>> {
        Ok(Err(format!("unknown encoding: {encoding}")))
    }

    fn warn(&self, message: &str, line: i32) -> Result<Warned> {
        self.warnings.borrow_mut().push((line, message.to_owned()));
        Ok(Warned::Passed)
    }

    fn check_stack(&self) -> Result<()> {
        if self.stack_base.abs_diff(stack_position()) > self.stack_budget { Err(Error::Recursion) } else { Ok(()) }
    }

    fn poll(&self) -> Result<()> {
        Ok(())
    }
}
