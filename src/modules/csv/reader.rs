//! Splitting lines into fields.

use std::cell::Cell;

use super::dialect::{Dialect, NEWLINE, Quoting, RETURN, SPACE};
use super::{Settings, error};
use crate::object::state;
use crate::prelude::*;
use crate::types::str::Unit;

/// Where the text so far has left off.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    FieldStart,
    Bare,
    /// In a bare field that an escaped line break has carried on, so that the end of the line does not end it.
    BareContinued,
    BareEscape,
    Quoted,
    QuotedEscape,
    /// After a quote in a quoted field, which either closes it or is the first of two.
    AfterQuote,
    /// After the line break that ended the row.
    RowEnd,
}

/// A row that is being read.
struct Row<'a> {
    dialect: &'a Dialect,
    /// The dialect's quote, if it is in use.
    quote: Option<u32>,
    limit: isize,
    place: Place,
    fields: HeapVec<Owned>,
    /// The field so far, unless it is one run of the current line.
    partial: StrBuilder,
    was_quoted: bool,
}

impl Row<'_> {
    #[inline]
    fn check_length(&self, more: usize) -> PyResult<()> {
        if more > 0 && (self.partial.len() + more) as isize > self.limit {
            return Err(raise_own!(error, "field larger than field limit ({})", self.limit));
        }
        Ok(())
    }

    fn add<U: Unit>(&mut self, run: &[U], place: Place) -> PyResult<()> {
        self.check_length(run.len())?;
        self.place = place;
        self.partial.push_units(run)
    }

    /// Ends the field, whose last characters are `run`.
    fn end_field<U: Unit>(&mut self, run: &[U], place: Place) -> PyResult<()> {
        self.check_length(run.len())?;
        let text = if self.partial.is_empty() {
            Str::from_units(run)?
        } else {
            self.partial.push_units(run)?;
            std::mem::replace(&mut self.partial, StrBuilder::new()).finish()?
        };
        let value = match (self.dialect.quoting, text.is_empty()) {
            _ if self.was_quoted => text.into_object(),
            (quoting, true) if quoting.has_nulls() => none().retain(),
            (Quoting::NonNumeric | Quoting::Strings, false) => Float::type_object().as_object().call(&[&text])?,
            _ => text.into_object(),
        };
        (self.place, self.was_quoted) = (place, false);
        self.fields.push(value)
    }

    /// What follows a field that this character ends, if it does end one.
    #[inline]
    fn place_after(&self, code: u32) -> Option<Place> {
        match code {
            _ if code == self.dialect.delimiter => Some(Place::FieldStart),
            NEWLINE | RETURN => Some(Place::RowEnd),
            _ => None,
        }
    }

    /// Reads some of the rest of a line, which is not empty, and says how much.
    #[inline]
    fn step<U: Unit>(&mut self, text: &[U]) -> PyResult<usize> {
        let (dialect, code) = (self.dialect, text[0].code());
        let is_escape = |code: u32| dialect.escape == Some(code);
        match self.place {
            Place::FieldStart if self.quote == Some(code) => (self.place, self.was_quoted) = (Place::Quoted, true),
            Place::FieldStart if code == SPACE && dialect.skips_spaces => {}
            Place::FieldStart | Place::Bare | Place::BareContinued => {
                let stop = text.iter().position(|it| self.place_after(it.code()).is_some() || is_escape(it.code()));
                let Some(stop) = stop else {
                    let place = if self.place == Place::FieldStart { Place::Bare } else { self.place };
                    return self.add(text, place).map(|()| text.len());
                };
                match self.place_after(text[stop].code()) {
                    Some(place) => self.end_field(&text[..stop], place)?,
                    None => self.add(&text[..stop], Place::BareEscape)?,
                }
                return Ok(stop + 1);
            }
            Place::Quoted => {
                let stop = text.iter().position(|it| self.quote == Some(it.code()) || is_escape(it.code()));
                let Some(stop) = stop else { return self.add(text, Place::Quoted).map(|()| text.len()) };
                match text.get(stop + 1).and_then(|next| self.place_after(next.code())) {
                    _ if is_escape(text[stop].code()) => self.add(&text[..stop], Place::QuotedEscape)?,
                    Some(place) => return self.end_field(&text[..stop], place).map(|()| stop + 2),
                    None if dialect.doubles_quotes => self.add(&text[..stop], Place::AfterQuote)?,
                    None => self.add(&text[..stop], Place::Bare)?,
                }
                return Ok(stop + 1);
            }
            Place::BareEscape if matches!(code, NEWLINE | RETURN) => self.add(&text[..1], Place::BareContinued)?,
            Place::BareEscape => self.add(&text[..1], Place::Bare)?,
            Place::QuotedEscape => self.add(&text[..1], Place::Quoted)?,
            Place::AfterQuote if self.quote == Some(code) => self.add(&text[..1], Place::Quoted)?,
            Place::AfterQuote if dialect.is_strict => {
                let (delimiter, quote) = (Str::from_char(dialect.delimiter)?, Str::from_units(self.quote.as_slice())?);
                return Err(raise_own!(error, "'{delimiter}' expected after '{quote}'"));
            }
            Place::AfterQuote => self.add(&text[..1], Place::Bare)?,
            Place::RowEnd if matches!(code, NEWLINE | RETURN) => {}
            Place::RowEnd => {
                let hint = "do you need to open the file with newline=''?";
                return Err(raise_own!(error, "new-line character seen in unquoted field - {hint}"));
            }
        }
        Ok(1)
    }

    /// Reads a line, and says whether the row ends with it.
    fn read<U: Unit>(&mut self, mut line: &[U]) -> PyResult<bool> {
        // Only a row's first line finds it at the start of a field. A blank one has no fields at all.
        if self.place == Place::FieldStart && line.first().is_none_or(|unit| matches!(unit.code(), NEWLINE | RETURN)) {
            self.place = Place::RowEnd;
        }
        while !line.is_empty() {
            line = &line[self.step(line)?..];
            poll()?;
        }
        match self.place {
            Place::FieldStart | Place::Bare | Place::AfterQuote => self.end_field(line, Place::RowEnd)?,
            Place::BareEscape => self.add(b"\n", Place::Bare)?,
            Place::QuotedEscape => self.add(b"\n", Place::Quoted)?,
            Place::BareContinued | Place::Quoted | Place::RowEnd => {}
        }
        Ok(self.place == Place::RowEnd)
    }
}

#[layout]
pub struct Reader {
    base: Object,
    dialect: Owned<Dialect>,
    lines: Field,
    line_count: Cell<u64>,
}

/// An iterator over the rows of a CSV text, each a list of its fields.
#[class(
    name = "_csv.reader", flags(BASE_TYPE, DISALLOW_INSTANTIATION), fields = fields!(Reader: c"dialect" readonly dialect)
)]
impl Reader {
    pub fn over(lines: &Object, dialect: Owned<Dialect>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), dialect, lines: Field::new(lines.get_iter()?), line_count: 0.into() }.allocate()
    }

    /// How many lines have been read. A row may span several.
    #[getter]
    fn line_num(&self) -> u64 {
        self.line_count.get()
    }

    fn next_line(&self) -> PyResult<Option<Owned<Str>>> {
        let (Some(lines), count) = (self.lines.get(), self.line_count.get()) else { return Ok(None) };
        let Some(line) = lines.next_item()? else { return Ok(None) };
        if self.line_count.get() != count {
            return Err(raise_own!(error, "iterator has already advanced the reader"));
        }
        let line = line.downcast_into().map_err(|other| {
            let hint = "the file should be opened in text mode";
            raise_own!(error, "iterator should return strings, not {} ({hint})", other.type_name())
        })?;
        self.line_count.set(count + 1);
        poll().map(|()| Some(line))
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let mut row = Row {
            dialect: &self.dialect,
            quote: self.dialect.quote.filter(|_| self.dialect.quoting != Quoting::Never),
            limit: state::<Settings>().field_limit.get(),
            place: Place::FieldStart,
            fields: HeapVec::new(),
            partial: StrBuilder::new(),
            was_quoted: false,
        };
        while let Some(line) = self.next_line()? {
            if with_units!(line, |units| row.read(units))? {
                return row.fields.into_py().map(Some);
            }
        }
        if row.place == Place::FieldStart {
            return Ok(None);
        }
        if self.dialect.is_strict {
            return Err(raise_own!(error, "unexpected end of data"));
        }
        row.end_field(b"", Place::RowEnd)?;
        row.fields.into_py().map(Some)
    }
}
