//! Where a numeric literal ends, and whether it is well formed.

use super::{Kind, Scanned, Scanner, is_word_byte};

impl Scanner<'_> {
    pub(super) fn number(&mut self) -> Scanned {
        match self.rest() {
            [b'0', b'x' | b'X', ..] => self.prefixed_integer(16, "hexadecimal"),
            [b'0', b'o' | b'O', ..] => self.prefixed_integer(8, "octal"),
            [b'0', b'b' | b'B', ..] => self.prefixed_integer(2, "binary"),
            _ => self.decimal(),
        }
    }

    fn prefixed_integer(&mut self, radix: u32, name: &str) -> Scanned {
        self.skip(2);
        self.eat(b'_');
        let complete = self.digits(radix);
        let next = self.peek();
        if next.is_ascii_digit() {
            self.skip(1);
            return Err(self.fault(format!("invalid digit '{}' in {name} literal", char::from(next))));
        }
        if complete { self.end_of_number(name) } else { Err(self.fault(format!("invalid {name} literal"))) }
    }

    /// Reads groups of digits with an underscore between them, and says whether the last thing read was a digit.
    fn digits(&mut self, radix: u32) -> bool {
        let is_digit = |byte: u8| char::from(byte).is_digit(radix);
        while is_digit(self.peek()) {
            self.skip_while(is_digit);
            if !self.eat(b'_') {
                return true;
            }
        }
        false
    }

    fn decimal_digits(&mut self) -> Scanned<()> {
        if self.digits(10) { Ok(()) } else { Err(self.fault("invalid decimal literal")) }
    }

    fn decimal(&mut self) -> Scanned {
        let first = self.cursor;
        if self.peek() != b'.' {
            self.decimal_digits()?;
        }
        if !matches!(self.peek(), b'.' | b'e' | b'E' | b'j' | b'J') && !self.lenient {
            let digits = &self.text[first.offset..self.cursor.offset];
            let zeros = digits.find(|digit| !matches!(digit, '0' | '_')).unwrap_or(0);
            if zeros > 0 {
                let message = "leading zeros in decimal integer literals are not permitted; \
                               use an 0o prefix for octal integers";
                return Err(self.error_from(first, zeros, message).into());
            }
        }
        if self.eat(b'.') && self.peek().is_ascii_digit() {
            self.decimal_digits()?;
        }
        let exponent_mark = match self.rest() {
            [b'e' | b'E', b'+' | b'-', ..] => 2,
            [b'e' | b'E', b'0'..=b'9', ..] => 1,
            _ => 0,
        };
        if exponent_mark > 0 {
            self.skip(exponent_mark);
            self.decimal_digits()?;
        }
        if self.eat(b'j') || self.eat(b'J') { self.end_of_number("imaginary") } else { self.end_of_number("decimal") }
    }

    /// A letter may follow a number only as the start of a keyword, as in `1if x else 2`, and that gets a warning.
    fn end_of_number(&mut self, name: &str) -> Scanned {
        let next = self.peek();
        if self.lenient || !next.is_ascii() || !is_word_byte(next) {
            return Ok(Kind::Number);
        }
        let message = format!("invalid {name} literal");
        let word = self.rest().split(|&byte| !is_word_byte(byte)).next().unwrap_or_default();
        match word {
            b"and" | b"else" | b"for" | b"not" | b"or" | [b'i', b'f' | b'n' | b's', ..] => {
                self.warn(&message, &message).map(|()| Kind::Number)
            }
            _ => Err(self.fault(message)),
        }
    }
}
