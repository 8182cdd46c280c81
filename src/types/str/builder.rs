//! Building a string piece by piece, in the narrowest unit that has been enough so far.

use std::cell::Cell;
use std::{fmt, slice};

use super::{Unit, Units, copy_units, highest_of, width_for};
use crate::prelude::*;
use crate::types::text;

#[derive(Default)]
pub struct StrBuilder {
    /// Units of `width_for(highest)` bytes. A heap block is aligned for any of them.
    bytes: HeapVec<u8>,
    highest: u32,
}

thread_local! {
    /// The surrogate whose escape is being written, since `fmt` can carry only valid text.
    static SURROGATE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Writes an escape, which a builder at the other end takes for the surrogate itself.
pub(super) fn write_surrogate(formatter: &mut fmt::Formatter<'_>, code: u32) -> fmt::Result {
    SURROGATE.set(Some(code));
    let result = formatter.write_str(&format!("\\u{code:04x}"));
    SURROGATE.set(None);
    result
}

/// # Safety
/// As for [`copy_units`].
#[inline(always)]
#[expect(unsafe_code)]
unsafe fn copy_in_pieces<U: Unit>(units: &[U], to: *mut u8, width: usize) -> PyResult<()> {
    Pace::in_pieces(units.len(), |piece| {
        // SAFETY: as the caller promises.
        unsafe { copy_units(&units[piece.clone()], to.add(piece.start * width), width) };
        Ok(())
    })
}

impl StrBuilder {
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of characters so far.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len() >> width_for(self.highest).trailing_zeros()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Makes room for `count` more characters that are no wider than those so far.
    pub fn reserve(&mut self, count: usize) -> PyResult<()> {
        self.bytes.reserve(count.saturating_mul(width_for(self.highest)))
    }

    #[expect(unsafe_code)]
    pub fn units(&self) -> Units<'_> {
        // SAFETY: the bytes are that many aligned units, and a builder with wide units is not empty.
        unsafe {
            match width_for(self.highest) {
                1 => Units::One(&self.bytes),
                2 => Units::Two(slice::from_raw_parts(self.bytes.as_ptr().cast(), self.len())),
                _ => Units::Four(slice::from_raw_parts(self.bytes.as_ptr().cast(), self.len())),
            }
        }
    }

    #[inline]
    pub fn push(&mut self, code: u32) -> PyResult<()> {
        if code | self.highest < 0x100 {
            self.highest |= code;
            return self.bytes.push(code as u8);
        }
        self.append(&[code], code)
    }

    #[inline]
    pub fn push_units<U: Unit>(&mut self, units: &[U]) -> PyResult<()> {
        match text::narrow(units) {
            _ if units.is_empty() => Ok(()),
            Some(bytes) if self.highest < 0x100 => {
                self.push_narrow(bytes).map(|()| self.highest |= if bytes.is_ascii() { 0 } else { 0x80 })
            }
            _ => self.append(units, highest_of(units)),
        }
    }

    pub fn push_str(&mut self, text: &Str) -> PyResult<()> {
        if let Some(ascii) = text.as_ascii().filter(|_| self.highest < 0x100) {
            return self.push_narrow(ascii.as_bytes());
        }
        with_units!(text, |units| self.append(units, text.highest()))
    }

    pub fn push_text(&mut self, text: &str) -> PyResult<()> {
        match text.is_ascii() {
            true if self.highest < 0x100 => self.push_narrow(text.as_bytes()),
            true => self.append(text.as_bytes(), 0),
            false => text.chars().try_for_each(|it| self.push(it.into())),
        }
    }

    /// For a builder whose units are bytes. A stop leaves none of them added.
    #[inline(always)]
    fn push_narrow(&mut self, units: &[u8]) -> PyResult<()> {
        if Pace::is_long(units.len()) { self.append(units, 0) } else { self.bytes.extend_from_slice(units) }
    }

    #[inline]
    #[expect(unsafe_code)]
    fn append<U: Unit>(&mut self, units: &[U], highest: u32) -> PyResult<()> {
        let highest = highest.max(self.highest);
        let width = width_for(highest);
        if width > width_for(self.highest) {
            return self.widen(units, highest);
        }
        self.bytes.reserve(units.len() * width)?;
        // SAFETY: the room was just made, and the bytes are counted once they are written.
        unsafe {
            copy_in_pieces(units, self.bytes.as_mut_ptr_range().end, width)?;
            self.bytes.set_len(self.bytes.len() + units.len() * width);
        }
        self.highest = highest;
        Ok(())
    }

    #[cold]
    fn widen<U: Unit>(&mut self, units: &[U], highest: u32) -> PyResult<()> {
        let room = (self.bytes.capacity() / width_for(self.highest)).max(self.len() + units.len());
        let mut wider = Self { bytes: HeapVec::with_capacity(room * width_for(highest))?, highest };
        with_units!(self, |so_far| wider.append(so_far, highest))?;
        wider.append(units, highest)?;
        *self = wider;
        Ok(())
    }

    /// What `write!` calls.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) -> PyResult<()> {
        struct Writer<'a>(&'a mut StrBuilder);

        impl fmt::Write for Writer<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                let surrogate = text.starts_with('\\').then(|| SURROGATE.take()).flatten();
                match surrogate {
                    Some(code) => self.0.push(code),
                    None => self.0.push_text(text),
                }
                .map_err(|Raised| fmt::Error)
            }
        }

        fmt::write(&mut Writer(self), arguments).map_err(|fmt::Error| Raised)
    }

    pub fn finish(self) -> PyResult<Owned<Str>> {
        if Pace::is_long(self.len()) {
            return self.finish_long();
        }
        with_units!(self, |units| Str::with_highest(units, self.highest))
    }

    #[cold]
    #[expect(unsafe_code)]
    fn finish_long(self) -> PyResult<Owned<Str>> {
        // SAFETY: the string has room for the units, and is seen only once they are all written.
        unsafe {
            let text = Str::uninitialized(self.len(), self.highest)?;
            with_units!(self, |units| copy_in_pieces(units, text.data(), text.width())).map(|()| text)
        }
    }
}
