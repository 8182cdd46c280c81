//! The tokens before and after the root element, and those of a DTD.

use super::{Aside, Halt, Scan, Scanner, is_name_part, is_name_start, is_space};
use crate::event::Quantifier;

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Space,
    Aside(Aside<'a>),
    /// `<!` and a keyword.
    Declaration(&'a str),
    /// `<![` and `]]>`.
    StartSection,
    EndSection,
    /// The root element is next. This token is empty.
    Root,
    Name(&'a str),
    /// A name with a prefix, where there are namespaces.
    Prefixed(&'a str),
    /// A name with `?`, `*` or `+`.
    Quantified(&'a str, Quantifier),
    /// Characters of a name that do not make one.
    NameParts(&'a str),
    /// `#` and a name.
    Keyword(&'a str),
    Literal(&'a str),
    ParameterReference(&'a str),
    EndGroup(Quantifier),
    /// One of `%(,|[]>`.
    Mark(u8),
}

impl<'a> Scanner<'a> {
    pub fn prolog(&mut self) -> Scan<Token<'a>> {
        let first = self.peek()?;
        if self.skip_space() {
            // A line break of two characters is not split.
            if self.at == self.text.len() && self.text.ends_with('\r') && !self.is_last {
                self.at -= 1;
            }
            return if self.at == 0 { Err(Halt::Partial) } else { Ok(Token::Space) };
        }
        if first == b':' || self.next_is(is_name_part) {
            return self.word();
        }
        self.at += 1;
        match first {
            b'<' => self.opening(),
            b'"' | b'\'' => {
                let literal = self.through(&self.text[..1])?;
                self.followed_by(b">%[", Token::Literal(literal))
            }
            b'%' if is_space(self.peek()?) || self.peek()? == b'%' => Ok(Token::Mark(first)),
            b'%' => self.entity_name().map(Token::ParameterReference),
            b'#' => self.name().and_then(|name| self.followed_by(b")>%|", Token::Keyword(name))),
            b')' => match self.quantifier()? {
                Quantifier::Once => self.followed_by(b">,|)", Token::EndGroup(Quantifier::Once)),
                quantifier => Ok(Token::EndGroup(quantifier)),
            },
            b']' if self.peek_or_end()? == Some(b']') && *self.rest().get(1).ok_or(Halt::Partial)? == b'>' => {
                self.expect(b"]>").map(|()| Token::EndSection)
            }
            b'(' | b',' | b'|' | b'[' | b']' | b'>' => Ok(Token::Mark(first)),
            _ => Err(Halt::Invalid(0)),
        }
    }

    /// The token, if white space or one of these is next.
    fn followed_by(&self, allowed: &[u8], token: Token<'a>) -> Scan<Token<'a>> {
        match self.peek_or_end()? {
            Some(next) if !is_space(next) && !allowed.contains(&next) => self.invalid(),
            _ => Ok(token),
        }
    }

    fn quantifier(&mut self) -> Scan<Quantifier> {
        let quantifier = match self.peek_or_end()? {
            Some(b'?') => Quantifier::Optional,
            Some(b'*') => Quantifier::Repeated,
            Some(b'+') => Quantifier::AtLeastOnce,
            _ => return Ok(Quantifier::Once),
        };
        self.at += 1;
        Ok(quantifier)
    }

    fn word(&mut self) -> Scan<Token<'a>> {
        let mut is_name = self.next_is(is_name_start);
        let mut colons = 0;
        self.skip_name_parts();
        while self.peek_or_end()? == Some(b':') {
            self.at += 1;
            colons += 1;
            is_name &= colons == 1 && self.peek().map(|_| self.next_is(is_name_part))?;
            self.skip_name_parts();
        }
        let word = self.since(0);
        let token = match self.quantifier()? {
            Quantifier::Once if !is_name => Token::NameParts(word),
            Quantifier::Once if colons == 0 => Token::Name(word),
            Quantifier::Once => Token::Prefixed(word),
            _ if !is_name => return Err(Halt::Invalid(word.len())),
            quantifier => return Ok(Token::Quantified(word, quantifier)),
        };
        self.followed_by(b">),|[%", token)
    }

    /// What follows `<`.
    fn opening(&mut self) -> Scan<Token<'a>> {
        if self.accept(b'?')? {
            return self.instruction().map(Token::Aside);
        }
        if self.next_is(|next| is_name_start(next) || !next.is_ascii()) {
            self.at = 0;
            return Ok(Token::Root);
        }
        self.expect(b"!")?;
        if self.peek()? == b'-' {
            return self.comment().map(Token::Aside);
        }
        if self.accept(b'[')? {
            return Ok(Token::StartSection);
        }
        let has_namespaces = self.has_namespaces;
        let keyword =
            self.skip_while(|byte| byte.is_ascii_alphabetic() || byte == b'_' || byte == b':' && !has_namespaces);
        let is_apart = match self.peek()? {
            b'%' => self.rest().get(1).map(|&next| !is_space(next) && next != b'%').ok_or(Halt::Partial)?,
            next => is_space(next),
        };
        if is_apart && !keyword.is_empty() { Ok(Token::Declaration(keyword)) } else { self.invalid() }
    }

    /// Passes the rest of an `IGNORE` section, and any that it holds.
    pub fn ignored_section(&mut self) -> Scan<()> {
        let mut depth = 1usize;
        while depth > 0 {
            self.at += memchr::memchr2(b'<', b']', self.rest()).ok_or(Halt::Partial)?;
            let (opens, closes) = (self.rest().starts_with(b"<!["), self.rest().starts_with(b"]]>"));
            depth = depth + usize::from(opens) - usize::from(closes);
            self.at += if opens || closes { 3 } else { 1 };
        }
        Ok(())
    }
}
