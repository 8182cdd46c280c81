//! All of a source's tokens, which are read before the parser starts.

use super::{Mode, ParseOptions};
use crate::ast::Span;
use crate::tokenizer::{Fault, Kind, Token, Tokenizer};
use crate::{Error, Host, Result};

/// The memory for a token and its share of the tree and the scopes, and how many tokens reserve theirs together.
const BYTES_PER_TOKEN: usize = 200;
const TOKENS_PER_RESERVATION: usize = 256;

/// A fault does not count until the parser gets that far.
pub(super) struct Input {
    pub tokenizer: Tokenizer,
    /// The last is an end marker, or an error token if there is a fault.
    pub tokens: Vec<Token>,
    pub type_ignores: Vec<Token>,
    pub fault: Option<Fault>,
    /// The first token for which the tokenizer saw the end of the source.
    pub first_at_end: usize,
}

impl Input {
    pub fn tokenize(text: String, mode: Mode, options: &ParseOptions, host: &dyn Host) -> Result<Input> {
        let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 8 + 4);
        let mut tokenizer = Tokenizer::new(text);
        tokenizer.type_comments = options.type_comments;
        let (mut type_ignores, mut first_at_end, mut line_is_open) = (Vec::new(), usize::MAX, false);
        let fault = loop {
            if (tokens.len() + type_ignores.len() + 1).is_multiple_of(TOKENS_PER_RESERVATION) {
                host.reserve(TOKENS_PER_RESERVATION * BYTES_PER_TOKEN)?;
            }
            let scanned = tokenizer.next_token(host, None);
            if tokenizer.is_exhausted() {
                first_at_end = first_at_end.min(tokens.len());
            }
            let mut token = match scanned {
                Ok(token) => token,
                Err(Fault::Error(error)) if !matches!(error, Error::Syntax(_)) => return Err(error),
                Err(fault) => break Some(fault),
            };
            // In interactive input, the end of the source is also the end of a line and the blank line after a block.
            let ends_line = mode == Mode::Single && token.kind == Kind::EndMarker && line_is_open;
            line_is_open = !ends_line;
            if ends_line {
                token.kind = Kind::Newline;
                if !options.dont_imply_dedent {
                    tokenizer.imply_dedents();
                }
            }
            if token.kind == Kind::TypeIgnore { &mut type_ignores } else { &mut tokens }.push(token);
            if token.kind == Kind::EndMarker {
                break None;
            }
        };
        if fault.is_some() {
            let (line, column) = (tokenizer.cursor().line, tokenizer.cursor().column());
            let span = Span { line, column, end_line: line, end_column: column };
            tokens.push(Token { kind: Kind::Error, depth: 0, start: 0, end: 0, span });
        }
        Ok(Input { tokenizer, tokens, type_ignores, fault, first_at_end })
    }

    pub fn text(&self, token: &Token) -> &str {
        &self.tokenizer.text()[token.start as usize..token.end as usize]
    }
}
