//! Joining fields into lines.

use super::dialect::{Dialect, NEWLINE, Quoting, RETURN, SPACE};
use super::error;
use crate::prelude::*;
use crate::types::Complex;
use crate::types::str::Unit;

#[layout]
pub struct Writer {
    base: Object,
    dialect: Owned<Dialect>,
    write: Field,
    /// A bit for each ASCII character that cannot stand in a bare field.
    special: [u64; 2],
    /// The other such characters, in order.
    rare: HeapVec<u32>,
}

impl Writer {
    #[inline]
    fn is_special(&self, code: u32) -> bool {
        if code < 128 {
            self.special[code as usize / 64] >> (code % 64) & 1 == 1
        } else {
            self.rare.binary_search(&code).is_ok()
        }
    }

    /// Whether a special character is written with an escape. Quotes around the field do for the others.
    fn needs_escape(&self, code: u32) -> bool {
        let dialect = &self.dialect;
        dialect.quoting == Quoting::Never
            || dialect.escape == Some(code)
            || dialect.quote == Some(code) && !dialect.doubles_quotes
    }

    fn write_text<U: Unit>(&self, line: &mut StrBuilder, text: &[U], is_quoted: bool) -> PyResult<()> {
        let mut special = text.iter().map(|unit| unit.code()).filter(|&code| self.is_special(code)).peekable();
        let is_plain = special.peek().is_none();
        let quote = self.dialect.quote.filter(|_| is_quoted || special.any(|code| !self.needs_escape(code)));
        quote.map_or(Ok(()), |quote| line.push(quote))?;
        if is_plain {
            line.push_units(text)?;
        } else {
            let mut pace = Pace::default();
            for code in text.iter().map(|unit| unit.code()) {
                pace.step()?;

                if self.is_special(code) && self.needs_escape(code) {
                    let missing = || raise_own!(error, "need to escape, but no escapechar set");
                    line.push(self.dialect.escape.ok_or_else(missing)?)?;
                } else if quote == Some(code) {
                    line.push(code)?;
                }
                line.push(code)?;
            }
        }
        quote.map_or(Ok(()), |quote| line.push(quote))
    }

    /// Refuses an empty field that would vanish without quotes, if quotes would change its meaning.
    fn check_quotable(&self, is_null: bool, complaint: &str) -> PyResult<()> {
        if self.dialect.quoting == Quoting::Never || is_null && self.dialect.quoting.has_nulls() {
            return Err(raise_own!(error, "{complaint}"));
        }
        Ok(())
    }

    fn write_field(&self, line: &mut StrBuilder, field: &Object) -> PyResult<()> {
        let mut is_quoted = match self.dialect.quoting {
            Quoting::All => true,
            Quoting::NonNumeric => !field.is_real_number() && !field.is_a::<Complex>(),
            Quoting::Strings => field.is_a::<Str>(),
            Quoting::NotNull => !field.is_none(),
            Quoting::Minimal | Quoting::Never => false,
        };
        let text = match field.downcast::<Str>() {
            Some(text) => text.retain(),
            None if field.is_none() => name!("").retain(),
            None => field.str()?,
        };
        if text.is_empty() && self.dialect.delimiter == SPACE && self.dialect.skips_spaces {
            let complaint = "empty field must be quoted if delimiter is a space and skipinitialspace is true";
            self.check_quotable(field.is_none(), complaint)?;
            is_quoted = true;
        }
        with_units!(text, |units| self.write_text(line, units, is_quoted))
    }
}

/// Writes rows as CSV text.
#[class(
    name = "_csv.writer", flags(BASE_TYPE, DISALLOW_INSTANTIATION), fields = fields!(Writer: c"dialect" readonly dialect)
)]
impl Writer {
    pub fn onto(file: &Object, dialect: Owned<Dialect>) -> PyResult<Owned<Self>> {
        let write = file.find_attr(name!("write"))?.filter(|write| write.is_callable());
        let write = write.ok_or_else(|| raise!(TypeError, "argument 1 must have a \"write\" method"))?;
        let (mut special, mut rare) = ([0; 2], HeapVec::new());
        let marks = [dialect.delimiter, NEWLINE, RETURN].into_iter().chain(dialect.quote).chain(dialect.escape);
        for code in marks.chain(dialect.terminator.chars()) {
            match special.get_mut(code as usize / 64) {
                Some(bits) => *bits |= 1 << (code % 64),
                None => rare.push(code)?,
            }
        }
        rare.sort_unstable();
        Self { base: Object::blank(), dialect, write: Field::new(write), special, rare }.allocate()
    }

    /// Writes an iterable of fields as one line, and returns what the file's `write` does.
    #[method]
    fn writerow(&self, row: &Object) -> PyResult<Owned> {
        let fields = row.iterate().catch(exc::TypeError)?;
        let fields = fields.ok_or_else(|| raise_own!(error, "iterable expected, not {}", row.type_name()))?;
        let (mut line, mut last) = (StrBuilder::new(), None);
        line.reserve(120)?;
        for field in fields {
            if last.is_some() {
                line.push(self.dialect.delimiter)?;
            }
            self.write_field(&mut line, last.insert(field?))?;
        }
        if let Some(only) = last.filter(|_| line.is_empty()) {
            self.check_quotable(only.is_none(), "single empty field record must be quoted")?;
            self.write_text(&mut line, b"", true)?;
        }
        line.push_str(&self.dialect.terminator)?;
        self.write.get_or_none().call(&[&*line.finish()?])
    }

    /// Writes each row of an iterable.
    #[method]
    fn writerows(&self, rows: &Object) -> PyResult<()> {
        rows.iterate()?.try_for_each(|row| self.writerow(&*row?).map(drop))
    }
}
