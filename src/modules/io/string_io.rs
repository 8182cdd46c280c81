//! `StringIO`: a stream of text in memory.

use std::cell::{Cell, RefCell};

use super::base::{Stream, TextStream};
use super::memory::{overwrite, restore_state, unpack_state};
use super::newlines::{Endings, Newline};
use super::{Limit, uninitialized};
use crate::prelude::*;
use crate::types::str::Units;

/// Text that only grows at its end is kept as narrow as it allows. The first change anywhere else widens it.
enum Contents {
    Growing(StrBuilder),
    Wide(HeapVec<u32>),
}

impl Default for Contents {
    fn default() -> Self {
        Contents::Growing(StrBuilder::new())
    }
}

impl Contents {
    fn units(&self) -> Units<'_> {
        match self {
            Contents::Growing(builder) => builder.units(),
            Contents::Wide(units) => Units::Four(units),
        }
    }

    fn len(&self) -> usize {
        with_units!(self, |units| units.len())
    }

    fn widen(&mut self) -> PyResult<&mut HeapVec<u32>> {
        match self {
            Contents::Wide(units) => Ok(units),
            Contents::Growing(builder) => {
                #[allow(clippy::useless_conversion)]
                let units = with_units!(builder, |units| HeapVec::collect(units.iter().map(|&unit| u32::from(unit))))?;
                *self = Contents::Wide(units);
                self.widen()
            }
        }
    }
}

#[layout]
#[derive(Default)]
pub struct StringIo {
    base: TextStream,
    #[untraced]
    contents: RefCell<Contents>,
    position: Cell<usize>,
    newline: Cell<Newline>,
    endings: Endings,
    /// Nothing until `__init__` has run.
    is_open: Cell<Option<bool>>,
}

impl StringIo {
    #[inline]
    fn check_open(&self) -> PyResult<()> {
        if self.closed()? { Err(raise!(ValueError, "I/O operation on closed file")) } else { Ok(()) }
    }

    #[inline]
    fn put(&self, text: &Str) -> PyResult<()> {
        let (mut contents, position) = (self.contents.borrow_mut(), self.position.get());
        match &mut *contents {
            Contents::Growing(builder) if builder.len() == position => builder.push_str(text)?,
            contents => overwrite(contents.widen()?, position, &HeapVec::collect(text.chars())?)?,
        }
        self.position.set(position + text.len());
        Ok(())
    }

    fn take(&self, most: usize, to_line_end: bool) -> PyResult<Owned<Str>> {
        self.check_open()?;
        let contents = self.contents.borrow();
        let start = self.position.get().min(contents.len());
        let mut end = start + most.min(contents.len() - start);
        if to_line_end {
            end = self.newline.get().find_end(contents.units(), start..end).unwrap_or(end);
        }
        self.position.update(|position| position + (end - start));
        with_units!(contents, |units| Str::from_units(&units[start..end]))
    }
}

/// A stream of text in memory. `newline` is as for TextIOWrapper.
#[class(name = "_io.StringIO", base = TextStream, flags(BASE_TYPE))]
impl StringIo {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::default().allocate_as(class)
    }

    #[slot]
    fn init(
        &self,
        #[named]
        #[default(None)]
        initial_value: Option<&Object>,
        newline: Option<&Object>,
    ) -> PyResult<()> {
        fn text<'a>(value: Option<&'a Object>, name: &str) -> PyResult<Option<&'a Str>> {
            let wrong = |value: &Object| raise!(TypeError, "{name} must be str or None, not {}", value.type_name());
            value.map(|value| value.downcast().ok_or_else(|| wrong(value))).transpose()
        }
        let newline = newline.unwrap_or(name!("\n"));
        let Some(parsed) = Newline::parse(text(newline.unless_none(), "newline")?) else {
            return Err(raise!(ValueError, "illegal newline value: {}", newline.repr()?));
        };
        let initial_value = text(initial_value, "initial_value")?;
        self.newline.set(parsed);
        self.endings.reset();
        self.contents.take();
        self.position.set(0);
        self.is_open.set(Some(true));
        initial_value.map_or(Ok(()), |value| self.write(value).map(|_| self.position.set(0)))
    }

    /// All the contents.
    #[method]
    fn getvalue(&self) -> PyResult<Owned<Str>> {
        self.check_open()?;
        with_units!(self.contents.borrow(), |units| Str::from_units(units))
    }

    /// Reads at most `size` characters, or all that are left.
    #[method]
    fn read(&self, #[default(Limit::NONE)] size: Limit) -> PyResult<Owned<Str>> {
        self.take(size.most(), false)
    }

    /// Reads up to the end of a line, or at most `size` characters.
    #[method]
    fn readline(&self, #[default(Limit::NONE)] size: Limit) -> PyResult<Owned<Str>> {
        self.take(size.most(), true)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        if !self.is_exact::<Self>() {
            return self.check_open().and_then(|()| Stream::next(self));
        }
        Ok(Some(self.take(usize::MAX, true)?).filter(|line| !line.is_empty()).map(Owned::into_object))
    }

    /// Writes a string, and returns its length.
    #[method]
    fn write(&self, s: &Object) -> PyResult<usize> {
        let text = s
            .downcast::<Str>()
            .ok_or_else(|| raise!(TypeError, "string argument expected, got '{}'", s.type_name()))?;
        self.check_open()?;
        match self.newline.get() {
            _ if text.is_empty() => {}
            Newline::Lf => self.put(text)?,
            newline @ (Newline::Cr | Newline::CrLf) => self.put(&*newline.expand(text)?)?,
            universal => self.put(&*self.endings.process(text.retain(), universal == Newline::Translated, true)?)?,
        }
        Ok(text.len())
    }

    /// Moves to `pos` from the start (0), or with a `pos` of 0 stays (1) or moves to the end (2). Returns the position.
    #[method]
    fn seek(&self, pos: isize, #[default(0)] whence: i32) -> PyResult<usize> {
        self.check_open()?;
        match (whence, pos) {
            (0, ..0) => return Err(raise!(ValueError, "Negative seek position {pos}")),
            (0, _) => self.position.set(pos as usize),
            (1, 0) => {}
            (2, 0) => self.position.set(self.contents.borrow().len()),
            (1 | 2, _) => return Err(raise!(OSError, "Can't do nonzero cur-relative seeks")),
            _ => return Err(raise!(ValueError, "Invalid whence ({whence}, should be 0, 1 or 2)")),
        }
        self.tell()
    }

    /// The current position.
    #[method]
    fn tell(&self) -> PyResult<usize> {
        self.check_open().map(|()| self.position.get())
    }

    /// Drops the contents past `pos`, which by default is the current position, and returns it.
    #[method]
    fn truncate(&self, #[default(None)] pos: Option<Limit>) -> PyResult<usize> {
        let size = pos.map_or(self.tell()? as isize, |size| size.0);
        let size = usize::try_from(size).map_err(|_| raise!(ValueError, "Negative size value {size}"))?;
        let mut contents = self.contents.borrow_mut();
        if size == 0 {
            *contents = Contents::default();
        } else if size < contents.len() {
            contents.widen()?.truncate(size);
        }
        Ok(size)
    }

    /// True, unless the stream is closed.
    #[method]
    #[method(name = "writable")]
    #[method(name = "seekable")]
    fn readable(&self) -> PyResult<bool> {
        self.check_open().map(|()| true)
    }

    /// Drops the contents.
    #[method]
    fn close(&self) {
        self.is_open.update(|is_open| is_open.and(Some(false)));
        self.contents.take();
    }

    /// Whether the stream has been closed.
    #[getter]
    #[inline]
    fn closed(&self) -> PyResult<bool> {
        Ok(!self.is_open.get().ok_or_else(uninitialized)?)
    }

    /// False.
    #[getter]
    fn line_buffering(&self) -> PyResult<bool> {
        self.check_open().map(|()| false)
    }

    /// The line endings written so far: None, a string or a tuple.
    #[getter]
    fn newlines(&self) -> PyResult<Owned> {
        self.check_open().and_then(|()| self.endings.seen())
    }

    #[method]
    fn __getstate__(&self) -> PyResult<Owned> {
        let attributes = self.dict.get().map(|dict| dict.duplicate());
        (self.getvalue()?, self.newline.get().spelling(), self.position.get(), attributes).into_py()
    }

    #[method]
    fn __setstate__(&self, state: &Object) -> PyResult<()> {
        if self.is_open.get().is_some() {
            self.check_open()?;
        }
        let [contents, newline, position, attributes] = unpack_state(self, state)?;
        self.init(contents.unless_none(), Some(newline))?;
        // The contents were translated when they were first written.
        self.contents.take();
        contents.downcast::<Str>().map_or(Ok(()), |text| self.put(text))?;
        restore_state(self, [position, attributes], ["third", "fourth"]).map(|position| self.position.set(position))
    }
}
