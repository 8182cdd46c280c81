//! Literals to values: those of attributes, of entities and of public identifiers.

use std::borrow::Cow;
use std::rc::Rc;

use crate::dtd::{Entity, predefined};
use crate::error::{Error, Result};
use crate::parser::{OpenEntity, Run, Subject};
use crate::scan::{Halt, Reference, Scan, Scanner};

pub fn normalize_lines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

fn join_words<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The normalized identifier, or the offset of a character that may not be in one.
pub fn public_id(literal: &str) -> std::result::Result<String, usize> {
    let wrong = literal.find(|it: char| !it.is_ascii_alphanumeric() && !" \r\n-'()+,./:=?;!*#@$_%".contains(it));
    wrong.map_or_else(|| Ok(join_words(literal.split_ascii_whitespace())), Err)
}

/// A value that is being made.
struct Expansion<'a> {
    value: String,
    /// Where the current piece of the literal is, in the current token.
    offset: usize,
    /// The current piece and all that follows it, in the literal or in an entity.
    rest: &'a str,
}

/// What a piece of a literal turned out to be.
enum Piece {
    /// So many bytes have been dealt with.
    Done(usize),
    /// They are a reference to an entity, whose text comes next.
    Include(usize, Rc<Entity>),
    /// The value ends here.
    Stop,
}

impl Run<'_> {
    /// Goes through a literal and the entities that it includes, and leaves each piece to `read`.
    fn expand(
        &mut self,
        (literal, start): (&str, usize),
        mut value: String,
        read: impl Fn(&mut Self, &mut Expansion<'_>) -> Result<Piece>,
    ) -> Result<String> {
        let (mut open, mut passed, mut piece_start) = (Vec::<OpenEntity>::new(), 0, 0);
        loop {
            self.tick(value.len())?;
            let entity = open.last().map(|open| (open.entity.clone(), open.offset));
            let rest = entity.as_ref().map_or(&literal[passed..], |(entity, offset)| &entity.text()[*offset..]);
            if rest.is_empty() {
                if open.pop().is_none() {
                    return Ok(value);
                }
                continue;
            }
            if open.is_empty() {
                piece_start = passed;
            }
            let mut expansion = Expansion { value, offset: start + piece_start, rest };
            let piece = read(self, &mut expansion)?;
            value = expansion.value;
            let (Piece::Done(length) | Piece::Include(length, _)) = piece else { return Ok(value) };
            *open.last_mut().map_or(&mut passed, |open| &mut open.offset) += length;
            if let Piece::Include(_, entity) = piece {
                open.push(self.open(entity)?);
            }
        }
    }

    /// Scans what follows the first character of a piece, and gives it with the length of the whole.
    fn after_mark<'a, T>(
        &self,
        at: &Expansion<'a>,
        scan: impl FnOnce(&mut Scanner<'a>) -> Scan<T>,
    ) -> Result<(T, usize)> {
        let mut scanner = self.scanner(at.rest, true);
        scanner.at = 1;
        scan(&mut scanner).map(|found| (found, scanner.at)).map_err(|halt| match halt {
            Halt::Invalid(offset) if !self.is_included(at) => self.error_at(at.offset + offset, Error::InvalidToken),
            _ => self.error_at(at.offset, Error::InvalidToken),
        })
    }

    /// Whether the piece is from an entity rather than from the input.
    fn is_included(&self, at: &Expansion<'_>) -> bool {
        !self.parser.input.borrow().text.as_bytes().as_ptr_range().contains(&at.rest.as_ptr())
    }

    fn character(&self, at: &mut Expansion<'_>, character: Option<char>, length: usize) -> Result<Piece> {
        at.value.push(character.ok_or_else(|| self.error_at(at.offset, Error::BadCharRef))?);
        Ok(Piece::Done(length))
    }

    /// The value of an attribute whose literal lies at `offset` in the current token.
    pub fn attribute_value<'a>(&mut self, literal: &'a str, offset: usize, is_tokenized: bool) -> Result<Cow<'a, str>> {
        let value = match literal.bytes().any(is_special_in_attribute) {
            true => self.expand((literal, offset), String::new(), Self::attribute_piece)?.into(),
            false => Cow::from(literal),
        };
        Ok(if is_tokenized { join_words(value.split(' ')).into() } else { value })
    }

    fn attribute_piece(&mut self, at: &mut Expansion<'_>) -> Result<Piece> {
        let (name, length) = match at.rest.as_bytes() {
            [b'<', ..] => return Err(self.error_at(at.offset, Error::InvalidToken)),
            [b'\r', b'\n', ..] if !self.is_included(at) => return self.character(at, Some(' '), 2),
            [b'\r' | b'\n' | b'\t', ..] => return self.character(at, Some(' '), 1),
            [b'&', ..] => match self.after_mark(at, Scanner::reference)? {
                (Reference::Character(character), length) => return self.character(at, character, length),
                (Reference::Entity(name), length) => (name, length),
            },
            _ => return Ok(at.copy_until(is_special_in_attribute)),
        };
        if let Some(text) = predefined(name) {
            at.value.push_str(text);
            return Ok(Piece::Done(length));
        }
        match self.resolve(name, false, self.is_strict()) {
            Ok(None) => Ok(Piece::Done(length)),
            Ok(Some(entity)) if entity.value.is_some() => Ok(Piece::Include(length, entity)),
            Ok(Some(_)) => Err(self.error_at(at.offset, Error::AttributeExternalEntityRef)),
            Err(error @ (Error::UndefinedEntity | Error::EntityDeclaredInPe)) => Err(error),
            Err(error) => Err(self.error_at(at.offset, error)),
        }
    }

    /// The replacement text of an entity. References to general entities stay as they are.
    pub fn entity_value(&mut self, literal: &str) -> Result<String> {
        self.expand((literal, 1), String::new(), Self::entity_piece)
    }

    /// Adds the text of an external parameter entity to the value that refers to it.
    pub fn include_in_value(&mut self, text: &str) -> Result<()> {
        let before = self.parser.dtd.borrow_mut().value_in_progress.take();
        let value = self.expand((text, 0), before.unwrap_or_default(), Self::entity_piece)?;
        self.parser.dtd.borrow_mut().value_in_progress = Some(value);
        Ok(())
    }

    fn entity_piece(&mut self, at: &mut Expansion<'_>) -> Result<Piece> {
        let (name, length) = match at.rest.as_bytes() {
            [b'\r', b'\n', ..] => return self.character(at, Some('\n'), 2),
            [b'\r', ..] => return self.character(at, Some('\n'), 1),
            [b'&', ..] => match self.after_mark(at, Scanner::reference)? {
                (Reference::Character(character), length) => return self.character(at, character, length),
                (Reference::Entity(_), _) => return self.character(at, Some('&'), 1),
            },
            [b'%', next, ..] if b"% \t\r\n".contains(next) => {
                return Err(self.error_at(at.offset + 1, Error::InvalidToken));
            }
            [b'%', ..] => self.after_mark(at, Scanner::entity_name)?,
            _ => return Ok(at.copy_until(|byte| matches!(byte, b'\r' | b'&' | b'%'))),
        };
        if self.parser.subject == Subject::Document && !self.is_in_entity {
            return Err(self.error_at(at.offset, Error::ParamEntityRef));
        }
        let Some(entity) = self.resolve(name, true, false).map_err(|error| self.error_at(at.offset, error))? else {
            self.parser.dtd.borrow_mut().cut_short();
            return Ok(Piece::Stop);
        };
        if entity.value.is_some() {
            return Ok(Piece::Include(length, entity));
        }
        self.parser.dtd.borrow_mut().value_in_progress = Some(std::mem::take(&mut at.value));
        let fetched = self.fetch_parameter_entity(&entity);
        at.value = self.parser.dtd.borrow_mut().value_in_progress.take().unwrap_or_default();
        if fetched? != Some(true) {
            self.parser.dtd.borrow_mut().cut_short();
        }
        Ok(Piece::Done(length))
    }
}

impl Expansion<'_> {
    fn copy_until(&mut self, is_special: impl Fn(u8) -> bool) -> Piece {
        let length = self.rest.bytes().position(is_special).unwrap_or(self.rest.len());
        self.value.push_str(&self.rest[..length]);
        Piece::Done(length)
    }
}

fn is_special_in_attribute(byte: u8) -> bool {
    matches!(byte, b'&' | b'<' | b'\t' | b'\n' | b'\r')
}
