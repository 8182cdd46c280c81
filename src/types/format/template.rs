//! The templates of `str.format`: their syntax, which `string.Formatter` reads too, and filling them in.

use std::ops::Range;

use super::spec::append_digit;
use crate::object::key_error;
use crate::prelude::*;

/// Literal text, and the replacement field after it if there is one.
pub struct Piece {
    pub literal: Range<usize>,
    pub field: Option<Replacement>,
}

/// `{name!conversion:spec}`.
pub struct Replacement {
    pub name: Range<usize>,
    pub conversion: Option<u32>,
    pub spec: Range<usize>,
    has_nested_fields: bool,
}

/// A step from a value to a part of it.
pub struct Access {
    pub is_attribute: bool,
    pub name: Range<usize>,
}

/// The unread part of a template, or of a field's name.
pub struct Scanner<'a> {
    pub text: &'a Str,
    pub rest: Range<usize>,
}

fn malformed(message: &str) -> Raised {
    raise!(ValueError, "{message}")
}

impl Scanner<'_> {
    fn peek(&self) -> Option<u32> {
        self.text.char_at(self.rest.start).filter(|_| !self.rest.is_empty())
    }

    /// The next character, or a byte that is no punctuation if it is not ASCII.
    fn next_byte(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.rest.start += 1).map(|code| code.min(0xFF) as u8)
    }

    /// Reads up to, and not including, one of these characters or the end.
    fn until(&mut self, stops: &[u8]) -> Range<usize> {
        let start = self.rest.start;
        let is_stop = |code: u32| stops.iter().any(|&stop| u32::from(stop) == code);
        let found = with_units!(self.text, |units| {
            units[self.rest.clone()].iter().position(|&unit| is_stop(crate::types::str::Unit::code(unit)))
        });
        self.rest.start = found.map_or(self.rest.end, |offset| start + offset);
        start..self.rest.start
    }

    pub fn next_piece(&mut self) -> PyResult<Option<Piece>> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let mut literal = self.until(b"{}");
        let field = match self.next_byte() {
            None => None,
            Some(brace) if self.peek() == Some(brace.into()) => {
                self.rest.start += 1;
                literal.end += 1;
                None
            }
            Some(b'{') if !self.rest.is_empty() => Some(self.replacement()?),
            Some(brace) => {
                return Err(raise!(ValueError, "Single '{}' encountered in format string", char::from(brace)));
            }
        };
        Ok(Some(Piece { literal, field }))
    }

    fn replacement(&mut self) -> PyResult<Replacement> {
        let start = self.rest.start;
        let mut mark = loop {
            self.until(b"{}[:!");
            match self.next_byte().ok_or_else(|| malformed("expected '}' before end of string"))? {
                b'{' => return Err(malformed("unexpected '{' in field name")),
                b'[' => drop(self.until(b"]")),
                mark => break mark,
            }
        };
        let name = start..self.rest.start - 1;
        let mut field = Replacement { name, conversion: None, spec: 0..0, has_nested_fields: false };
        if mark == b'!' {
            let conversion =
                self.peek().ok_or_else(|| malformed("end of string while looking for conversion specifier"))?;
            field.conversion = Some(conversion).filter(|&code| code != 0);
            self.rest.start += 1;
            mark = self.next_byte().unwrap_or(b':');
        }
        match mark {
            b'}' => return Ok(field),
            b':' => {}
            _ => return Err(malformed("expected ':' after conversion specifier")),
        }
        let (start, mut depth) = (self.rest.start, 1usize);
        while depth > 0 {
            self.until(b"{}");
            match self.next_byte().ok_or_else(|| malformed("unmatched '{' in format spec"))? {
                b'{' => (depth, field.has_nested_fields) = (depth + 1, true),
                _ => depth -= 1,
            }
        }
        Ok(Replacement { spec: start..self.rest.start - 1, ..field })
    }

    /// The part of a field's name that selects the argument.
    pub fn first_name(&mut self) -> Range<usize> {
        self.until(b".[")
    }

    pub fn next_access(&mut self) -> PyResult<Option<Access>> {
        let access = match self.next_byte() {
            None => return Ok(None),
            Some(b'.') => Access { is_attribute: true, name: self.first_name() },
            Some(b'[') => {
                let name = self.until(b"]");
                self.next_byte().ok_or_else(|| malformed("Missing ']' in format string"))?;
                Access { is_attribute: false, name }
            }
            Some(_) => return Err(malformed("Only '.' or '[' may follow ']' in format field specifier")),
        };
        if access.name.is_empty() { Err(malformed("Empty attribute in format string")) } else { Ok(Some(access)) }
    }

    /// The number that a name spells, if it is all digits.
    fn number(&self, name: Range<usize>) -> PyResult<Option<usize>> {
        let mut number = None;
        for index in name {
            let Some(digit) = self.text.char_at(index).and_then(rvm_unicode::decimal) else { return Ok(None) };
            number = Some(append_digit(number.unwrap_or(0), digit as usize)?);
        }
        Ok(number)
    }

    /// A name as a subscript: an int if it is all digits, and otherwise a string.
    pub fn key(&self, name: Range<usize>) -> PyResult<Owned> {
        self.number(name.clone())?.map_or_else(|| self.text.substring(name).into_py(), usize::into_py)
    }
}

/// Where the values of the fields come from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Arguments(Args<'a>),
    Mapping(&'a Object),
}

#[derive(Clone, Copy)]
enum Numbering {
    Undecided,
    Manual,
    Next(usize),
}

struct Filler<'a> {
    template: &'a Str,
    source: Source<'a>,
    numbering: Numbering,
}

pub fn fill(template: &Str, source: Source<'_>) -> PyResult<Owned<Str>> {
    /// A specification may hold fields, but theirs may not.
    const DEPTH: u32 = 2;
    Filler { template, source, numbering: Numbering::Undecided }.fill(0..template.len(), DEPTH)
}

impl Filler<'_> {
    fn fill(&mut self, part: Range<usize>, depth: u32) -> PyResult<Owned<Str>> {
        if depth == 0 {
            return Err(malformed("Max string recursion exceeded"));
        }
        let (mut scanner, mut out) = (Scanner { text: self.template, rest: part }, StrBuilder::new());
        while let Some(Piece { literal, field }) = scanner.next_piece()? {
            poll()?;
            let is_alone = out.is_empty() && scanner.rest.is_empty();
            let text = field.map(|field| self.render(field, depth)).transpose()?;
            match &text {
                None if is_alone => return self.template.substring(literal),
                Some(text) if is_alone && literal.is_empty() => return Ok(text.clone()),
                _ if out.is_empty() => out.reserve(self.template.len() + 24)?,
                _ => {}
            }
            with_units!(self.template, |units| out.push_units(&units[literal]))?;
            text.map_or(Ok(()), |text| out.push_str(&text))?;
        }
        out.finish()
    }

    fn render(&mut self, field: Replacement, depth: u32) -> PyResult<Owned<Str>> {
        let mut value = self.value(field.name)?;
        if let Some(code) = field.conversion {
            let converted = match char::from_u32(code) {
                Some('r') => value.repr(),
                Some('s') => value.str(),
                Some('a') => value.ascii(),
                Some(letter @ '!'..='~') => Err(raise!(ValueError, "Unknown conversion specifier {letter}")),
                _ => Err(raise!(ValueError, "Unknown conversion specifier \\x{code:x}")),
            };
            value = converted?.into_object();
        }
        let spec = match field.has_nested_fields {
            true => self.fill(field.spec, depth - 1)?,
            false => self.template.substring(field.spec)?,
        };
        value.format(&spec)
    }

    fn value(&mut self, name: Range<usize>) -> PyResult<Owned> {
        let mut scanner = Scanner { text: self.template, rest: name };
        let first = scanner.first_name();
        let mut value = match scanner.number(first.clone())? {
            None if !first.is_empty() => self.named(&*self.template.substring(first)?)?,
            index => self.positional(index)?,
        };
        while let Some(access) = scanner.next_access()? {
            value = match access.is_attribute {
                true => value.get_attr(&*self.template.substring(access.name)?.intern()?)?,
                false => value.get_item(&*scanner.key(access.name)?)?,
            };
        }
        Ok(value)
    }

    fn named(&self, name: &Str) -> PyResult<Owned> {
        match self.source {
            Source::Mapping(mapping) => mapping.get_item(name),
            Source::Arguments(args) => {
                let found = args.keywords().find(|(keyword, _)| *keyword == name);
                found.map(|(_, value)| value.retain()).ok_or_else(|| key_error(name))
            }
        }
    }

    fn positional(&mut self, written: Option<usize>) -> PyResult<Owned> {
        const MANUAL: &str = "manual field specification";
        const AUTOMATIC: &str = "automatic field numbering";
        let index;
        (index, self.numbering) = match (written, self.numbering) {
            (None, Numbering::Manual) => return Err(raise!(ValueError, "cannot switch from {MANUAL} to {AUTOMATIC}")),
            (Some(_), Numbering::Next(_)) => {
                return Err(raise!(ValueError, "cannot switch from {AUTOMATIC} to {MANUAL}"));
            }
            (Some(index), _) => (index, Numbering::Manual),
            (None, Numbering::Undecided) => (0, Numbering::Next(1)),
            (None, Numbering::Next(index)) => (index, Numbering::Next(index + 1)),
        };
        let Source::Arguments(args) = self.source else {
            return Err(malformed("Format string contains positional fields"));
        };
        let value = args.positional().get(index).map(|value| value.to_object());
        value.ok_or_else(|| raise!(IndexError, "Replacement index {index} out of range for positional args tuple"))
    }
}
