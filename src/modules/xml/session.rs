//! A parser that runs Python code: exceptions pass through it, it polls, and its memory is counted.

use std::fmt::Display;
use std::ops::Deref;

use rvm_xml::{ByteMap, Error, Event, Handler, Interest, Parser};

use crate::heap::Charge;
use crate::prelude::*;
use crate::types::codecs;

/// What receives a session's events. See [`Handler`].
pub trait Listener {
    fn wants(&self, interest: Interest) -> bool;

    fn receive(&self, event: Event<'_>) -> PyResult<bool>;

    /// Raises the exception for an error in the document.
    fn complain(&self, error: Error) -> Raised;
}

pub struct Session {
    parser: Parser,
    /// How much of the parser's memory counts towards the instance's limit.
    charge: Charge,
}

impl Deref for Session {
    type Target = Parser;

    fn deref(&self) -> &Parser {
        &self.parser
    }
}

impl Session {
    pub fn new(parser: Parser) -> PyResult<Self> {
        Ok(Self { charge: Charge::new(parser.memory())?, parser })
    }

    pub fn set_base(&self, base: &str) -> PyResult<()> {
        let before = self.base.borrow().as_ref().map_or(0, String::len);
        self.charge.add(base.len().saturating_sub(before))?;
        self.base.replace(Some(base.into()));
        Ok(())
    }

    /// Parses a `str`, whatever encoding it declares, or a buffer.
    pub fn parse(&self, data: &Object, is_final: bool, listener: &dyn Listener) -> PyResult<()> {
        let Some(text) = data.downcast::<Str>() else {
            return self.parse_bytes(&data.buffer()?.settled()?, is_final, listener);
        };
        if !self.is_parsing() {
            self.encoding.replace(Some("utf-8".into()));
        }
        match text.as_ascii() {
            Some(ascii) => self.parse_bytes(ascii.as_bytes(), is_final, listener),
            None => self.parse_bytes(codecs::encode_utf8(text, "strict")?.as_slice(), is_final, listener),
        }
    }

    pub fn parse_bytes(&self, bytes: &[u8], is_final: bool, listener: &dyn Listener) -> PyResult<()> {
        if self.is_busy() {
            return Err(raise!(RuntimeError, "cannot call Parse() from within a handler"));
        }
        match self.feed(bytes, is_final, &mut Bridge { session: self, listener }) {
            Ok(()) => Ok(()),
            Err(_) if thread().exception.is_set() => Err(Raised),
            Err(error) => Err(listener.complain(error)),
        }
    }

    /// The line, counting from one, and the column.
    pub fn place(&self) -> (u64, u64) {
        self.position().map_or((1, 0), |position| (position.line + 1, position.column))
    }

    /// An exception that tells where the parser is. It has the error's `code`.
    pub fn exception(&self, class: &Type, error: Error, message: impl Display) -> PyResult<Owned<BaseException>> {
        let (line, column) = self.place();
        let exception =
            class.new_exception(&[&*Str::format(format_args!("{message}: line {line}, column {column}"))?])?;
        exception.set_attr(name!("code"), &*(error as u8).into_py()?).map(|()| exception)
    }
}

struct Bridge<'a> {
    session: &'a Session,
    listener: &'a dyn Listener,
}

fn abort(_: Raised) -> Error {
    Error::Aborted
}

impl Handler for Bridge<'_> {
    fn wants(&self, interest: Interest) -> bool {
        self.listener.wants(interest)
    }

    fn handle(&mut self, event: Event<'_>) -> Result<bool, Error> {
        self.listener.receive(event).map_err(abort)
    }

    fn describe_encoding(&mut self, name: &str) -> Result<Option<Box<ByteMap>>, Error> {
        byte_map(name).map(Some).map_err(|_| Error::UnknownEncoding)
    }

    fn pause(&mut self, memory: usize) -> Result<(), Error> {
        self.session.charge.set(memory).and_then(|()| poll()).map_err(abort)
    }
}

/// Asks a codec what each byte means.
fn byte_map(encoding: &str) -> PyResult<Box<ByteMap>> {
    let text = codecs::decode(&std::array::from_fn::<u8, 256, _>(|byte| byte as u8), encoding, "replace")?;
    if text.len() != 256 {
        return Err(raise!(ValueError, "multi-byte encodings are not supported"));
    }
    let character = |byte| text.char_at(byte).and_then(char::from_u32).filter(|&it| it != char::REPLACEMENT_CHARACTER);
    Ok(Box::new(std::array::from_fn(character)))
}
