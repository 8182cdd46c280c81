//! Making strings: from text, from units, and from other strings.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicIsize, Ordering};
use std::{fmt, slice};

use super::{Extension, Unit, WIDE_DATA, copy_units, highest_of, state, width_for};
use crate::heap;
use crate::object::allocate_uninitialized;
use crate::prelude::*;
use crate::types::text::{self, case::Case};

impl Str {
    /// A string whose characters are still to be written, with a terminator after them.
    ///
    /// # Safety
    /// The caller writes them all before the string is read, and the largest falls in the same range as `highest`.
    #[inline]
    pub unsafe fn uninitialized(length: usize, highest: u32) -> PyResult<Owned<Self>> {
        // SAFETY: as the caller promises. The constant leaves little of the work for ASCII.
        unsafe { if highest < 0x80 { Self::with_room(length, 0) } else { Self::with_room(length, highest) } }
    }

    #[inline(always)]
    unsafe fn with_room(length: usize, highest: u32) -> PyResult<Owned<Self>> {
        let (width, start) = (width_for(highest), if highest < 0x80 { size_of::<Self>() } else { WIDE_DATA });
        let size = length.saturating_add(1).saturating_mul(width).saturating_add(start);
        let text = allocate_uninitialized::<Self>(size)?.as_ptr();
        // SAFETY: the block has room for the struct, the extension if it needs one, and the terminator.
        unsafe {
            (&raw mut (*text).length).write(Cell::new(length));
            (&raw mut (*text).hash).write(AtomicIsize::new(-1));
            (&raw mut (*text).state).write(Cell::new(state::of(highest)));
            if highest >= 0x80 {
                text.add(1).cast::<Extension>().write_bytes(0, 1);
            }
            copy_units(&[0u32], text.cast::<u8>().add(size - width), width);
            Ok(Owned::from_raw(NonNull::new_unchecked(text)))
        }
    }

    pub fn new(text: &str) -> PyResult<Owned<Self>> {
        if text.is_ascii() {
            return Self::with_highest(text.as_bytes(), 0x7F);
        }
        let (length, codes) = (text.chars().count(), text.chars().map(u32::from));
        // A character's first byte tells its range.
        let highest = match text.bytes().fold(0, u8::max) {
            _ if length == 1 => return Self::from_char(codes.sum()),
            ..0xC4 => 0xFF,
            0xC4..0xF0 => 0xFFFF,
            0xF0.. => 0x10_FFFF,
        };
        // SAFETY: there are `length` characters, and each is written as a unit of the string's width.
        unsafe {
            let new = Self::uninitialized(length, highest)?;
            let (data, codes) = (new.data(), codes.enumerate());
            match new.width() {
                1 => codes.for_each(|(index, code)| data.add(index).write(code as u8)),
                2 => codes.for_each(|(index, code)| data.cast::<u16>().add(index).write(code as u16)),
                _ => codes.for_each(|(index, code)| data.cast::<u32>().add(index).write(code)),
            }
            Ok(new)
        }
    }

    /// A copy of this ASCII string in another case.
    pub(super) fn ascii_with_case(&self, case: Case) -> PyResult<Owned<Self>> {
        // SAFETY: letters become letters.
        unsafe { self.edited_ascii(|text| case.convert_ascii(text)) }
    }

    /// A copy of this ASCII string with one ASCII character in place of another.
    pub(super) fn ascii_replacing(&self, old: u8, new: u8) -> PyResult<Owned<Self>> {
        assert!(new.is_ascii());
        // SAFETY: what is put in is ASCII.
        unsafe { self.edited_ascii(|text| text.iter_mut().for_each(|it| *it = if *it == old { new } else { *it })) }
    }

    /// A copy of this ASCII string after `change`.
    ///
    /// # Safety
    /// `change` leaves only ASCII, since such a string is read as UTF-8 unchecked.
    unsafe fn edited_ascii(&self, change: impl FnOnce(&mut [u8])) -> PyResult<Owned<Self>> {
        assert!(self.is_ascii());
        // SAFETY: all the characters are copied, and nothing else sees the new string yet.
        unsafe {
            let copy = Self::uninitialized(self.len(), 0)?;
            copy.data().copy_from_nonoverlapping(self.data(), self.len());
            change(slice::from_raw_parts_mut(copy.data(), self.len()));
            if self.len() < 2 { Self::from_units(copy.raw_bytes()) } else { Ok(copy) }
        }
    }

    /// `self * count`.
    pub fn repeated(&self, count: usize) -> PyResult<Owned<Self>> {
        let length = self.len().checked_mul(count).filter(|&length| length <= isize::MAX as usize);
        let length = length.ok_or_else(|| raise!(OverflowError, "repeated string is too long"))?;
        if length <= self.len() {
            return self.substring(0..length);
        }
        // SAFETY: whole copies of the characters fill the new string, which has the same width.
        unsafe {
            let repeated = Self::uninitialized(length, self.highest())?;
            text::tile(slice::from_raw_parts_mut(repeated.data().cast(), length * self.width()), self.raw_bytes());
            Ok(repeated)
        }
    }

    /// A string of these characters, of any width. Bytes are Latin-1.
    #[inline]
    pub fn from_units<U: Unit>(units: &[U]) -> PyResult<Owned<Self>> {
        Self::with_highest(units, highest_of(units))
    }

    /// The bytes as a string, if they are all ASCII.
    #[inline]
    pub fn if_ascii(bytes: &[u8]) -> Option<PyResult<Owned<Self>>> {
        bytes.is_ascii().then(|| Self::with_highest(bytes, 0x7F))
    }

    /// The largest of the units falls in the same range as `highest`.
    #[inline]
    pub(super) fn with_highest<U: Unit>(units: &[U], highest: u32) -> PyResult<Owned<Self>> {
        match units {
            [] => Ok(Owned::of_immortal(Self::empty())),
            [only] if highest < 0x100 => Ok(Owned::of_immortal(Self::of_byte(only.code() as u8))),
            // SAFETY: all the characters are written at once.
            _ => unsafe {
                Self::uninitialized(units.len(), highest).inspect(|it| copy_units(units, it.data(), it.width()))
            },
        }
    }

    /// `chr`.
    #[inline]
    pub fn from_ordinal(ordinal: isize) -> PyResult<Owned<Self>> {
        let code = u32::try_from(ordinal).ok().filter(|&code| code <= rvm_unicode::MAX);
        Self::from_char(code.ok_or_else(|| raise!(ValueError, "chr() arg not in range(0x110000)"))?)
    }

    #[inline]
    pub fn from_char(code: u32) -> PyResult<Owned<Self>> {
        Self::with_highest(&[code], code)
    }

    pub fn format(arguments: fmt::Arguments<'_>) -> PyResult<Owned<Self>> {
        let mut builder = StrBuilder::new();
        builder.write_fmt(arguments)?;
        builder.finish()
    }

    /// The parts end to end with `separator` between them, in one allocation.
    pub fn join<'a>(separator: &Self, parts: impl Iterator<Item = &'a Self> + Clone) -> PyResult<Owned<Self>> {
        let (mut length, mut highest, mut count) = (0usize, 0, 0usize);
        for part in parts.clone() {
            (length, highest, count) = (length.saturating_add(part.len()), highest.max(part.highest()), count + 1);
        }
        if count > 1 {
            length = length.saturating_add(separator.len().saturating_mul(count - 1));
            highest = highest.max(separator.highest());
        }
        if length == 0 {
            return Ok(Owned::of_immortal(Self::empty()));
        }
        // SAFETY: the assertions hold the pieces to the length and the range that were measured.
        let joined = unsafe {
            let joined = Self::uninitialized(length, highest)?;
            let (data, width, mut written) = (joined.data(), joined.width(), 0);
            let mut put = |piece: &Self| {
                assert!(written + piece.len() <= length);
                match (width, piece.len()) {
                    (1, 1) => data.add(written).write(piece.data().read()),
                    _ => piece.copy_to(data.add(written * width), width),
                }
                written += piece.len();
            };
            for (index, part) in parts.enumerate() {
                if index > 0 && !separator.is_empty() {
                    put(separator);
                }
                put(part);
            }
            assert_eq!(written, length);
            joined
        };
        joined.only_char().map_or(Ok(joined), Self::from_char)
    }

    /// # Safety
    /// As for [`copy_units`].
    #[inline(always)]
    unsafe fn copy_to(&self, to: *mut u8, width: usize) {
        #[inline(never)]
        unsafe fn widen(text: &Str, to: *mut u8, width: usize) {
            // SAFETY: as the caller promises.
            with_units!(text, |units| unsafe { copy_units(units, to, width) })
        }
        // SAFETY: as the caller promises.
        unsafe {
            match width == self.width() {
                true => to.copy_from_nonoverlapping(self.data(), self.len() * width),
                false => widen(self, to, width),
            }
        }
    }

    /// `self + other`.
    pub fn concat(&self, other: &Self) -> PyResult<Owned<Self>> {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other.to_exact() } else { self.to_exact() };
        }
        // SAFETY: the two parts fill the new string.
        unsafe {
            let joined = Self::uninitialized(self.len() + other.len(), self.highest().max(other.highest()))?;
            let (data, width) = (joined.data(), joined.width());
            self.copy_to(data, width);
            other.copy_to(data.add(self.len() * width), width);
            Ok(joined)
        }
    }

    /// The same text as an exact `str`.
    pub fn to_exact(&self) -> PyResult<Owned<Self>> {
        if self.is_exact::<Self>() { Ok(self.retain()) } else { self.substring(0..self.len()) }
    }

    /// The characters in a range that lies within the string, as an exact `str`.
    #[inline]
    pub fn substring(&self, range: std::ops::Range<usize>) -> PyResult<Owned<Self>> {
        match self.as_ascii() {
            _ if range.len() == self.len() && self.is_exact::<Self>() => Ok(self.retain()),
            Some(ascii) => Self::with_highest(&ascii.as_bytes()[range], 0x7F),
            None => with_units!(self, |units| Self::from_units(&units[range])),
        }
    }

    /// The same text as an instance of `class`, which is `str` or a subclass.
    pub fn copy_as(&self, class: &Type) -> PyResult<Owned<Self>> {
        if class.is(Self::type_object()) {
            return self.to_exact();
        }
        let size = (self.len() + 1) * self.width();
        let data = heap::allocate(size)?;
        // SAFETY: a subclass's instance has the extension and the pointer, and is filled in before anything sees it.
        unsafe {
            data.as_ptr().copy_from_nonoverlapping(self.data(), size);
            let copy = Owned::from_raw(class.allocate_zeroed::<Self>(0).inspect_err(|_| heap::free(data))?);
            copy.at_offset::<NonNull<u8>>(WIDE_DATA as isize).write(data);
            copy.length.set(self.len());
            copy.hash.store(-1, Ordering::Relaxed);
            copy.state.set(state::of(self.highest()) & !state::COMPACT);
            Ok(copy)
        }
    }
}
