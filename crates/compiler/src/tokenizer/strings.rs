//! String literals, and the alternation of text and code in f-strings and t-strings, which are both called templates here.

use super::{END, Fault, Kind, Place, Scanned, Scanner};
use crate::parser::invalid_escape_messages;

const MAX_TEMPLATES: usize = 149;
const MAX_FIELDS: usize = 3;

/// A template that is open.
#[derive(Clone, Copy)]
pub(super) struct Template {
    /// Whether its text is being read, as opposed to the expression of a field.
    pub(super) in_text: bool,
    /// `f` or `t`.
    letter: char,
    raw: bool,
    quotes: &'static [u8],
    start: Place,
    /// How many brackets were open outside it.
    outer_brackets: usize,
    /// How many of its fields are open. Each one after the first is in the format spec of the one before.
    fields: usize,
}

impl Template {
    fn pick(&self, formatted: Kind, template: Kind) -> Kind {
        if self.letter == 'f' { formatted } else { template }
    }
}

impl Scanner<'_> {
    /// Reads a string whose prefix is the word just read, if that word is a prefix.
    pub(super) fn prefixed_string(&mut self) -> Scanned<Option<Kind>> {
        let prefix = self.text[self.start.offset..self.cursor.offset].to_ascii_lowercase();
        if "bfrtu".chars().filter(|&letter| prefix.contains(letter)).count() != prefix.len() {
            return Ok(None);
        }
        let clashes = [('u', 'b'), ('u', 'r'), ('u', 'f'), ('u', 't'), ('b', 'f'), ('b', 't'), ('f', 't')];
        if let Some((one, other)) = clashes.iter().find(|pair| prefix.contains(pair.0) && prefix.contains(pair.1)) {
            let message = format!("'{one}' and '{other}' prefixes are incompatible");
            return Err(self.error_from(self.start, prefix.len(), message).into());
        }
        let Some(letter) = prefix.chars().find(|letter| matches!(letter, 'f' | 't')) else {
            return self.string().map(Some);
        };
        let quotes = self.opening_quotes();
        if self.templates.len() == MAX_TEMPLATES {
            return Err(self.fault("too many nested f-strings or t-strings"));
        }
        let (raw, start, outer_brackets) = (prefix.contains('r'), self.start, self.brackets.len());
        let template = Template { in_text: true, letter, raw, quotes, start, outer_brackets, fields: 0 };
        self.templates.push(template);
        Ok(Some(template.pick(Kind::FStringStart, Kind::TStringStart)))
    }

    fn opening_quotes(&mut self) -> &'static [u8] {
        let triple: &[u8] = if self.peek() == b'"' { b"\"\"\"" } else { b"'''" };
        let quotes = if self.rest().starts_with(triple) { triple } else { &triple[..1] };
        self.skip(quotes.len());
        quotes
    }

    pub(super) fn string(&mut self) -> Scanned {
        let quotes = self.opening_quotes();
        let mut has_escaped_quote = false;
        loop {
            self.skip_to(|rest| memchr::memchr3(quotes[0], b'\\', b'\n', rest));
            let next = self.peek();
            if next == END || (next == b'\n' && quotes.len() == 1) {
                if let Some(template) = self.templates.last().filter(|template| template.quotes == quotes) {
                    return Err(self.fault_at(self.start, format!("{}-string: expecting '}}'", template.letter)));
                }
                let escaped = has_escaped_quote && quotes.len() == 1;
                let hint = if escaped { "; perhaps you escaped the end quote?" } else { "" };
                return Err(self.unterminated(self.start, quotes, "string", hint));
            }
            if self.rest().starts_with(quotes) {
                self.skip(quotes.len());
                return Ok(Kind::String);
            }
            self.skip(1);
            if next == b'\\' {
                self.eat(b'\r');
                let escaped = self.peek();
                has_escaped_quote |= escaped == quotes[0];
                self.skip(usize::from(escaped != END));
            }
        }
    }

    fn fault_at(&self, place: Place, message: String) -> Fault {
        self.error_before(Place { offset: place.offset + 1, ..place }, message).into()
    }

    fn unterminated(&self, start: Place, quotes: &[u8], name: &str, hint: &str) -> Fault {
        let style = if quotes.len() == 3 { "triple-quoted " } else { "" };
        let message = format!("unterminated {style}{name} literal (detected at line {}){hint}", self.cursor.line);
        match self.fault_at(start, message) {
            Fault::Error(error) if self.exhausted && (name == "string" || quotes.len() == 3) => {
                Fault::OpenString(error)
            }
            fault => fault,
        }
    }

    fn update_template(&mut self, update: impl FnOnce(&mut Template)) {
        self.templates.last_mut().map(update);
    }

    /// Reads a piece of the innermost template's text, or its end. Gives nothing if a field starts right here.
    pub(super) fn template_text(&mut self) -> Scanned<Option<Kind>> {
        let Some(&template) = self.templates.last() else { return Ok(None) };
        let Template { letter, quotes, .. } = template;
        let in_format_spec = template.fields > 0;
        self.peek();
        self.start = self.cursor;
        if self.rest().starts_with(quotes) {
            self.skip(quotes.len());
            self.templates.pop();
            return Ok(Some(template.pick(Kind::FStringEnd, Kind::TStringEnd)));
        }
        let mut in_character_name = false;
        loop {
            let next = self.peek();
            match next {
                b'\n' if quotes.len() == 1 && in_format_spec => {
                    self.skip(1);
                    return Err(self.fault(format!(
                        "{letter}-string: newlines are not allowed in format specifiers for single quoted {letter}-strings"
                    )));
                }
                END | b'\n' if next == END || quotes.len() == 1 => {
                    return Err(self.unterminated(template.start, quotes, &format!("{letter}-string"), ""));
                }
                b'\'' | b'"' if self.rest().starts_with(quotes) => break,
                b'}' if in_character_name => {
                    self.skip(1);
                    break;
                }
                b'{' | b'}' if !in_format_spec && self.rest().get(1) == Some(&next) => {
                    self.skip(2);
                    self.text_range = Some((self.start.offset, self.cursor.offset - 1));
                    break;
                }
                b'{' | b'}' => {
                    let opens = next == b'{';
                    if opens && template.fields == MAX_FIELDS {
                        return Err(self.fault(format!("{letter}-string: expressions nested too deeply")));
                    }
                    self.update_template(|template| {
                        template.in_text = false;
                        template.fields += usize::from(opens);
                    });
                    if opens && self.cursor.offset == self.start.offset && self.rest().get(1) != Some(&b'{') {
                        return Ok(None);
                    }
                    break;
                }
                b'\\' => in_character_name |= self.template_escape(template.raw)?,
                _ => self.skip(1),
            }
        }
        Ok(Some(template.pick(Kind::FStringMiddle, Kind::TStringMiddle)))
    }

    /// Reads a backslash and what it protects, and says whether that was the opening of `\N{name}`.
    fn template_escape(&mut self, raw: bool) -> Scanned<bool> {
        self.skip(1);
        self.eat(b'\r');
        let escaped = self.peek();
        self.skip(usize::from(escaped != END));
        if matches!(escaped, b'{' | b'}') {
            if !raw {
                let (warning, error) = invalid_escape_messages(&char::from(escaped).to_string());
                self.warn(&warning, &error)?;
            }
            self.cursor.offset -= 1;
        }
        Ok(!raw && escaped == b'N' && self.eat(b'{'))
    }

    /// Whether the innermost open bracket is the brace of a field.
    fn is_directly_in_field(&self, template: &Template) -> bool {
        template.fields > 0 && self.brackets.len() == template.outer_brackets + template.fields
    }

    /// Whether a colon here starts a format spec. If it does, text follows.
    pub(super) fn starts_format_spec(&mut self) -> bool {
        let starts = self.templates.last().is_some_and(|template| self.is_directly_in_field(template));
        self.update_template(|template| template.in_text = starts);
        starts
    }

    /// Checks a closing bracket that is about to be matched, and goes back to the text if it ends a field.
    pub(super) fn close_template_bracket(&mut self, closing: u8) -> Scanned<()> {
        let Some(template) = self.templates.last() else { return Ok(()) };
        let letter = template.letter;
        if template.fields == 0 {
            return Err(self.fault(format!("{letter}-string: single '}}' is not allowed")));
        }
        if self.is_directly_in_field(template) {
            if closing != b'}' {
                return Err(self.fault(format!("{letter}-string: unmatched '{}'", char::from(closing))));
            }
            self.update_template(|template| {
                template.fields -= 1;
                template.in_text = true;
            });
        }
        Ok(())
    }
}
