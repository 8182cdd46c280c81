//! The start of the input: its encoding, and the XML declaration.

use crate::error::{Error, Result};
use crate::event::Event;
use crate::input::Encoding;
use crate::parser::{Mode, Run, Subject};
use crate::scan::{Aside, is_space};

const BYTE_ORDER_MARK: char = '\u{FEFF}';
const OPENING: &str = "<?xml";

#[derive(Default)]
struct Declaration<'a> {
    version: Option<&'a str>,
    /// With its offset.
    encoding: Option<(&'a str, usize)>,
    standalone: Option<bool>,
}

/// Reads `name="value"` pairs. Its errors are offsets.
struct Reader<'a> {
    text: &'a str,
    at: usize,
}

struct Pair<'a> {
    name: &'a str,
    name_offset: usize,
    value: &'a str,
    value_offset: usize,
}

impl<'a> Reader<'a> {
    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.text.bytes().skip(start).take_while(|&byte| belongs(byte)).count();
        &self.text[start..self.at]
    }

    fn expect(&mut self, allowed: &[u8]) -> std::result::Result<u8, usize> {
        let byte = self.text.as_bytes().get(self.at).filter(|byte| allowed.contains(byte)).ok_or(self.at)?;
        self.at += 1;
        Ok(*byte)
    }

    fn pair(&mut self) -> std::result::Result<Option<Pair<'a>>, usize> {
        let is_spaced = !self.take_while(is_space).is_empty();
        if self.at == self.text.len() {
            return Ok(None);
        }
        let (name_offset, name) = (self.at, self.take_while(|byte| byte.is_ascii() && byte != b'=' && !is_space(byte)));
        if !is_spaced || name.is_empty() {
            return Err(name_offset);
        }
        self.take_while(is_space);
        self.expect(b"=")?;
        self.take_while(is_space);
        let quote = self.expect(b"\"'")?;
        let (value_offset, value) =
            (self.at, self.take_while(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte)));
        self.expect(&[quote]).map(|_| Some(Pair { name, name_offset, value, value_offset }))
    }

    /// A document's declaration needs a version. An entity's needs an encoding, and cannot say that it stands alone.
    fn declaration(&mut self, is_document: bool) -> std::result::Result<Declaration<'a>, usize> {
        let (mut declaration, mut next) = (Declaration::default(), self.pair()?);
        if let Some(pair) = next.take_if(|pair| pair.name == "version") {
            let minor = pair.value.strip_prefix("1.").filter(|minor| !minor.is_empty());
            minor.filter(|minor| minor.bytes().all(|byte| byte.is_ascii_digit())).ok_or(pair.value_offset)?;
            (declaration.version, next) = (Some(pair.value), self.pair()?);
        } else if is_document {
            return Err(next.map_or(self.at, |pair| pair.name_offset));
        }
        if let Some(pair) = next.take_if(|pair| pair.name == "encoding") {
            if !pair.value.starts_with(|first: char| first.is_ascii_alphabetic()) {
                return Err(pair.value_offset);
            }
            (declaration.encoding, next) = (Some((pair.value, pair.value_offset)), self.pair()?);
        } else if !is_document {
            return Err(next.map_or(self.at, |pair| pair.name_offset));
        }
        match next {
            None => return Ok(declaration),
            Some(pair) if pair.name != "standalone" || !is_document => return Err(pair.name_offset),
            Some(pair) if !["yes", "no"].contains(&pair.value) => return Err(pair.value_offset),
            Some(pair) => declaration.standalone = Some(pair.value == "yes"),
        }
        self.take_while(is_space);
        if self.at == self.text.len() { Ok(declaration) } else { Err(self.at) }
    }
}

impl Run<'_> {
    /// Deals with the start of the input, if that is still to do. Tells whether the encoding is settled.
    pub fn begin(&mut self, is_final: bool) -> Result<bool> {
        if self.state.mode == Mode::Fresh {
            if self.parser.input.borrow().undecoded().len() < 2 && !is_final {
                return Ok(false);
            }
            self.guess_encoding()?;
            self.state.mode = Mode::Start;
        }
        if self.state.mode == Mode::Start {
            if !self.read_declaration(is_final)? {
                return Ok(false);
            }
            self.state.mode = match self.parser.subject {
                Subject::Document | Subject::ParameterEntity => Mode::Prolog,
                Subject::GeneralEntity => Mode::Content,
                Subject::ValuePart => Mode::ValuePart,
            };
        }
        Ok(true)
    }

    fn guess_encoding(&mut self) -> Result<()> {
        let given = self.parser.encoding.borrow().clone();
        let given = given.map(|name| self.encoding_named(&name)).transpose()?;
        let mut input = self.parser.input.borrow_mut();
        input.encoding = match (input.undecoded(), given) {
            (_, Some(given @ Encoding::SingleByte(_))) if self.parser.subject == Subject::GeneralEntity => given,
            ([0xFE, 0xFF, ..] | [0, _, ..], _) => Encoding::Utf16 { is_big_endian: true },
            ([0xFF, 0xFE, ..] | [_, 0, ..], _) => Encoding::Utf16 { is_big_endian: false },
            ([0xEF, 0xBB, ..], _) | (_, None) => Encoding::Utf8,
            (_, Some(given)) => given,
        };
        if self.parser.subject == Subject::ParameterEntity || self.parser.subject == Subject::ValuePart {
            self.parser.dtd.borrow_mut().was_entity_read = true;
            self.state.prolog.begin_external_subset();
        }
        Ok(())
    }

    fn encoding_named(&mut self, name: &str) -> Result<Encoding> {
        let known = Encoding::named(name, &self.parser.input.borrow().encoding);
        match known {
            Some(encoding) => Ok(encoding),
            None => self.handler.describe_encoding(name)?.and_then(Encoding::mapped).ok_or(Error::UnknownEncoding),
        }
    }

    /// Decodes no further than where a declaration would end, since that may change the encoding.
    fn decode_start(&self) {
        let mut input = self.parser.input.borrow_mut();
        let end = match input.undecoded() {
            _ if input.encoding.is_wide() => None,
            [b'>', ..] if input.text.ends_with('?') => Some(1),
            bytes => memchr::memmem::find(bytes, b"?>").map(|start| start + 2),
        };
        input.decode(end.unwrap_or(usize::MAX));
    }

    /// Tells whether it is known by now if there is one.
    fn read_declaration(&mut self, is_final: bool) -> Result<bool> {
        self.decode_start();
        let input = self.parser.input.borrow();
        let has_mark = input.position(0).byte == 0 && input.text.starts_with(BYTE_ORDER_MARK);
        self.state.offset = if has_mark { BYTE_ORDER_MARK.len_utf8() } else { 0 };
        self.point_at(0);
        let (text, can_grow) = (&input.text[self.state.offset..], !is_final && !input.is_blocked);
        if !text.starts_with(OPENING) {
            return Ok(!(can_grow && OPENING.starts_with(text)));
        }
        let mut scanner = self.scanner(text, is_final);
        scanner.at = "<?".len();
        let source = match self.scanned(scanner.instruction())? {
            Some(Aside::Instruction { target: "xml", .. }) => &text[..scanner.at],
            Some(_) => return Ok(true),
            None => return Ok(!can_grow),
        };
        let encoding = self.declare(source)?;
        let end = self.state.offset + source.len();
        input.position(end);
        drop(input);
        self.state.offset = end;
        if let Some(encoding) = encoding {
            self.parser.input.borrow_mut().encoding = encoding;
        }
        Ok(true)
    }

    /// Acts on a declaration, and gives the encoding of what follows if that changes.
    fn declare(&mut self, source: &str) -> Result<Option<Encoding>> {
        let is_document = self.parser.subject == Subject::Document;
        let mut reader = Reader { text: &source[..source.len() - "?>".len()], at: OPENING.len() };
        let malformed = |offset| self.error_at(offset, if is_document { Error::XmlDecl } else { Error::TextDecl });
        let Declaration { version, encoding, standalone } = reader.declaration(is_document).map_err(malformed)?;
        self.parser.dtd.borrow_mut().is_standalone |= standalone == Some(true);
        self.report(Event::XmlDeclaration { version, encoding: encoding.map(|(name, _)| name), standalone }, source)?;
        let Some((name, offset)) = encoding.filter(|_| self.parser.encoding.borrow().is_none()) else {
            return Ok(None);
        };
        let declared = self.encoding_named(name).map_err(|error| self.error_at(offset, error))?;
        let actual = &self.parser.input.borrow().encoding;
        if (declared.is_wide() || actual.is_wide()) && declared != *actual {
            return Err(self.error_at(offset, Error::IncorrectEncoding));
        }
        Ok(Some(declared))
    }
}
