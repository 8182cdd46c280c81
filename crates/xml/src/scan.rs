//! Cutting text into tokens: what the prolog and the content have in common.

pub mod content;
pub mod prolog;

/// Why there is no token.
#[derive(Clone, Copy)]
pub enum Halt {
    /// The text ends in the middle of one.
    Partial,
    /// The character at this offset cannot stand there.
    Invalid(usize),
}

pub type Scan<T> = Result<T, Halt>;

pub fn is_character(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// A colon is not among these, since what it means depends on whether there are namespaces.
fn is_name_start(character: char) -> bool {
    matches!(character, 'a'..='z' | 'A'..='Z' | '_' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}'
        | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}' | '\u{2070}'..='\u{218F}'
        | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FEFE}'
        | '\u{FF00}'..='\u{FFFD}' | '\u{10000}'..='\u{EFFFF}')
}

fn is_name_part(character: char) -> bool {
    is_name_start(character)
        || matches!(character, '0'..='9' | '-' | '.' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}')
}

#[derive(Clone, Copy)]
pub enum Reference<'a> {
    Entity(&'a str),
    /// `None` if the number is not that of a character.
    Character(Option<char>),
}

/// What may stand anywhere outside other markup.
#[derive(Clone, Copy, PartialEq)]
pub enum Aside<'a> {
    Comment(&'a str),
    Instruction { target: &'a str, data: &'a str },
}

pub struct Scanner<'a> {
    text: &'a str,
    pub at: usize,
    /// No more text follows.
    is_last: bool,
    has_namespaces: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, is_last: bool, has_namespaces: bool) -> Self {
        Self { text, at: 0, is_last, has_namespaces }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    fn invalid<T>(&self) -> Scan<T> {
        Err(Halt::Invalid(self.at))
    }

    fn peek(&self) -> Scan<u8> {
        self.text.as_bytes().get(self.at).copied().ok_or(Halt::Partial)
    }

    /// The next byte, where a token may also end with the input.
    fn peek_or_end(&self) -> Scan<Option<u8>> {
        if self.is_last { Ok(self.peek().ok()) } else { self.peek().map(Some) }
    }

    fn accept(&mut self, byte: u8) -> Scan<bool> {
        let is_there = self.peek()? == byte;
        self.at += usize::from(is_there);
        Ok(is_there)
    }

    fn expect(&mut self, bytes: &[u8]) -> Scan<()> {
        bytes.iter().try_for_each(|&byte| if self.accept(byte)? { Ok(()) } else { self.invalid() })
    }

    fn skip_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let (start, rest) = (self.at, self.rest());
        self.at += rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len());
        self.since(start)
    }

    /// Tells whether there was any.
    fn skip_space(&mut self) -> bool {
        !self.skip_while(is_space).is_empty()
    }

    /// The text before `end`, which is passed too.
    fn through(&mut self, end: &str) -> Scan<&'a str> {
        let (start, length) = (self.at, memchr::memmem::find(self.rest(), end.as_bytes()).ok_or(Halt::Partial)?);
        self.at += length + end.len();
        Ok(&self.text[start..start + length])
    }

    fn next_is(&self, belongs: fn(char) -> bool) -> bool {
        self.text[self.at..].starts_with(|next| belongs(next) || next == ':' && !self.has_namespaces)
    }

    fn skip_name_parts(&mut self) {
        loop {
            self.skip_while(|byte| byte.is_ascii_alphanumeric());
            if !self.next_is(is_name_part) {
                return;
            }
            self.at = self.text.ceil_char_boundary(self.at + 1);
        }
    }

    /// A name without a prefix. It may run to the end of the text.
    fn name(&mut self) -> Scan<&'a str> {
        let start = self.at;
        self.peek()?;
        if !self.next_is(is_name_start) {
            return self.invalid();
        }
        self.skip_name_parts();
        Ok(self.since(start))
    }

    fn qualified_name(&mut self) -> Scan<&'a str> {
        let start = self.at;
        self.name()?;
        if self.accept(b':')? {
            self.name()?;
        }
        Ok(self.since(start))
    }

    /// A name and a semicolon.
    pub fn entity_name(&mut self) -> Scan<&'a str> {
        let name = self.name()?;
        self.expect(b";").map(|()| name)
    }

    /// What follows `&`.
    pub fn reference(&mut self) -> Scan<Reference<'a>> {
        if !self.accept(b'#')? {
            return self.entity_name().map(Reference::Entity);
        }
        let radix = if self.accept(b'x')? { 16 } else { 10 };
        let digits = self.skip_while(|byte| char::from(byte).is_digit(radix));
        if digits.is_empty() {
            return self.peek().and_then(|_| self.invalid());
        }
        self.expect(b";")?;
        let character = u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
        Ok(Reference::Character(character.filter(|&character| is_character(character))))
    }

    /// What follows `<!`.
    fn comment(&mut self) -> Scan<Aside<'a>> {
        self.expect(b"--")?;
        let text = self.through("--")?;
        self.expect(b">").map(|()| Aside::Comment(text))
    }

    /// What follows `<?`.
    pub fn instruction(&mut self) -> Scan<Aside<'a>> {
        let target = self.name()?;
        let next = self.peek()?;
        if !is_space(next) && next != b'?' || target != "xml" && target.eq_ignore_ascii_case("xml") {
            return self.invalid();
        }
        let data = if self.skip_space() { self.through("?>")? } else { self.expect(b"?>").map(|()| "")? };
        Ok(Aside::Instruction { target, data })
    }
}
