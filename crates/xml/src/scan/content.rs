//! The tokens between the start and the end of the root element.

use super::{Aside, Halt, Reference, Scan, Scanner};

/// An attribute as it is written, with the offsets of its name and its value.
pub struct RawAttribute<'a> {
    pub name: &'a str,
    pub name_offset: usize,
    pub value: &'a str,
    pub value_offset: usize,
}

pub enum Token<'a> {
    Text(&'a str),
    Reference(Reference<'a>),
    StartTag { name: &'a str, attributes: Vec<RawAttribute<'a>>, is_empty: bool },
    EndTag(&'a str),
    Aside(Aside<'a>),
    StartCdata,
    EndCdata,
}

impl<'a> Scanner<'a> {
    /// Unless `joins_lines`, each line break is a token of its own.
    pub fn content(&mut self, joins_lines: bool) -> Scan<Token<'a>> {
        if self.accept(b'<')? {
            return self.markup();
        }
        if self.accept(b'&')? {
            return self.reference().map(Token::Reference);
        }
        if self.is_at_cdata_end()? {
            return Err(Halt::Invalid(2));
        }
        self.text_run(joins_lines, |byte| byte == b'<' || byte == b'&')
    }

    pub fn cdata(&mut self, joins_lines: bool) -> Scan<Token<'a>> {
        match self.is_at_cdata_end()? {
            true => self.expect(b"]]>").map(|()| Token::EndCdata),
            // A bracket starts a piece of text, as in Expat.
            false if self.rest().starts_with(b"]") => {
                self.at += 1;
                self.skip_while(|byte| !matches!(byte, b']' | b'\r' | b'\n'));
                Ok(Token::Text(self.since(0)))
            }
            false => self.text_run(joins_lines, |byte| byte == b']'),
        }
    }

    fn is_at_cdata_end(&self) -> Scan<bool> {
        match self.rest() {
            [b']'] | [b']', b']'] if !self.is_last => Err(Halt::Partial),
            rest => Ok(rest.starts_with(b"]]>")),
        }
    }

    fn text_run(&mut self, joins_lines: bool, is_markup: impl Fn(u8) -> bool) -> Scan<Token<'a>> {
        if self.accept(b'\r')? {
            self.at += usize::from(self.peek_or_end()? == Some(b'\n'));
            return Ok(Token::Text("\n"));
        }
        if !joins_lines && self.accept(b'\n')? {
            return Ok(Token::Text("\n"));
        }
        loop {
            self.skip_while(|byte| {
                !(is_markup(byte) || byte == b']' || byte == b'\r' || byte == b'\n' && !joins_lines)
            });
            if is_markup(b']') || !matches!((self.peek(), self.is_at_cdata_end()), (Ok(b']'), Ok(false))) {
                return Ok(Token::Text(self.since(0)));
            }
            self.at += 1;
        }
    }

    fn markup(&mut self) -> Scan<Token<'a>> {
        if self.accept(b'/')? {
            let name = self.name_with_colons()?;
            self.skip_space();
            return self.expect(b">").map(|()| Token::EndTag(name));
        }
        if self.accept(b'?')? {
            return self.instruction().map(Token::Aside);
        }
        if !self.accept(b'!')? {
            return self.start_tag();
        }
        match self.accept(b'[')? {
            true if self.rest().len() < "CDATA[".len() => Err(Halt::Partial),
            true => self.expect(b"CDATA[").map(|()| Token::StartCdata),
            false => self.comment().map(Token::Aside),
        }
    }

    /// An end tag's name needs no check of its colons, since it has to equal a start tag's.
    fn name_with_colons(&mut self) -> Scan<&'a str> {
        let start = self.at;
        self.name()?;
        while self.accept(b':')? {
            self.skip_name_parts();
        }
        Ok(self.since(start))
    }

    fn start_tag(&mut self) -> Scan<Token<'a>> {
        let (name, mut attributes) = (self.qualified_name()?, Vec::new());
        loop {
            let is_spaced = self.skip_space();
            let is_empty = self.accept(b'/')?;
            if is_empty || !is_spaced || self.peek()? == b'>' {
                return self.expect(b">").map(|()| Token::StartTag { name, attributes, is_empty });
            }
            attributes.push(self.attribute()?);
        }
    }

    fn attribute(&mut self) -> Scan<RawAttribute<'a>> {
        let (name_offset, name) = (self.at, self.qualified_name()?);
        self.skip_space();
        self.expect(b"=")?;
        self.skip_space();
        let quote @ (b'"' | b'\'') = self.peek()? else { return self.invalid() };
        self.at += 1;
        let value_offset = self.at;
        loop {
            self.at += memchr::memchr3(quote, b'<', b'&', self.rest()).ok_or(Halt::Partial)?;
            if !self.accept(b'&')? {
                let value = self.since(value_offset);
                return self.expect(&[quote]).map(|()| RawAttribute { name, name_offset, value, value_offset });
            }
            self.reference()?;
        }
    }
}
