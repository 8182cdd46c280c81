//! `PyUnicodeWriter`, and the older `_PyUnicodeWriter` that it is a pointer to. The macros of the older one write
//! straight into the buffer, which is why this is no [`StrBuilder`].

use std::ptr::{self, NonNull};

use super::checked_codes;
use super::encodings::decode_part;
use crate::cpython::convert::{FromC, terminated};
use crate::cpython::format::PyUnicode_FromFormat;
use crate::cpython::object::{PyObject_Repr, PyObject_Str};
use crate::cpython::prelude::*;
use crate::heap;
use crate::types::codecs;
use crate::types::str::{Unit, highest_of};

#[repr(C)]
struct Writer {
    /// A string of which only the start is written yet. The next four fields describe it.
    buffer: Option<Owned<Str>>,
    data: *mut u8,
    width: i32,
    highest: u32,
    room: usize,
    written: usize,
    least_room: usize,
    least_highest: u32,
    overallocates: u8,
    is_readonly: u8,
}

pin_layout!(
    Writer: 56, data @ 8, width @ 16, highest @ 20, room @ 24, written @ 32, least_room @ 40, least_highest @ 48,
    overallocates @ 52,
);

impl FromC for &mut Writer {
    type Raw = *mut c_void;

    unsafe fn from_c(writer: *mut c_void) -> PyResult<Self> {
        // SAFETY: as the caller promises.
        unsafe { writer.cast::<Writer>().as_mut() }.ok_or_else(bad_call)
    }
}

impl Writer {
    const EMPTY: Self = Self {
        buffer: None,
        data: ptr::null_mut(),
        width: 0,
        highest: 0,
        room: 0,
        written: 0,
        least_room: 0,
        least_highest: 0x7F,
        overallocates: 0,
        is_readonly: 0,
    };

    /// Makes room for `count` more characters, up to `highest`.
    fn grow(&mut self, count: usize, highest: u32) -> PyResult<()> {
        let (needed, highest) = (self.written.saturating_add(count), highest.max(self.highest).max(self.least_highest));
        let spare = if self.overallocates != 0 { needed / 2 + 16 } else { 0 };
        let room =
            if needed <= self.room { self.room } else { needed.saturating_add(spare) }.max(self.least_room).max(1);
        // SAFETY: only the characters that have been written are ever read, and they are copied to a wider buffer.
        unsafe {
            match &mut self.buffer {
                Some(buffer) if highest <= buffer.highest() => Str::resize(buffer, room)?,
                buffer => {
                    let wider = Str::uninitialized(room, highest)?;
                    if let Some(old) = buffer {
                        with_units!(old, |units| wider.overwrite(0, &units[..self.written]));
                    }
                    *buffer = Some(wider);
                }
            }
        }
        let buffer = self.buffer.as_ref().expect("it was just made");
        (self.data, self.width, self.highest, self.room) =
            (buffer.data(), buffer.width() as i32, buffer.highest(), room);
        Ok(())
    }

    #[inline]
    fn put<U: Unit>(&mut self, units: &[U], highest: u32) -> PyResult<()> {
        if highest > self.highest || units.len() > self.room - self.written {
            self.grow(units.len(), highest)?;
        }
        if let Some(buffer) = &self.buffer {
            // SAFETY: the buffer is the writer's own, and wide enough.
            unsafe { buffer.overwrite(self.written, units) };
        }
        self.written += units.len();
        Ok(())
    }

    fn put_units<U: Unit>(&mut self, units: &[U]) -> PyResult<()> {
        self.put(units, highest_of(units))
    }

    fn put_str(&mut self, text: &Str) -> PyResult<()> {
        with_units!(text, |units| self.put(units, text.highest()))
    }
}

/// Text that has a size, or ends in a NUL if that is negative.
///
/// # Safety
/// `start` is null, or is valid that far for `'a`.
unsafe fn text_at<'a, U: Unit>(start: *const U, size: isize) -> PyResult<&'a [U]> {
    // SAFETY: as the caller promises.
    unsafe { if size < 0 { terminated(start, usize::MAX) } else { items(start, size) } }
}

#[export]
unsafe fn _PyUnicodeWriter_Init(writer: *mut c_void) {
    // SAFETY: the caller has made room for one.
    unsafe { store(writer.cast(), Writer::EMPTY) }
}

#[export]
fn _PyUnicodeWriter_PrepareInternal(writer: &mut Writer, count: isize, highest: u32) -> PyResult<()> {
    writer.grow(count.try_into().map_err(|_| bad_call())?, highest.min(rvm_unicode::MAX))
}

#[export]
fn _PyUnicodeWriter_PrepareKindInternal(writer: &mut Writer, width: i32) -> PyResult<()> {
    writer.grow(0, [0xFF, 0xFFFF, rvm_unicode::MAX][width.clamp(1, 4) as usize / 2])
}

#[export]
fn _PyUnicodeWriter_WriteStr(writer: &mut Writer, text: &Str) -> PyResult<()> {
    writer.put_str(text)
}

#[export]
fn _PyUnicodeWriter_Finish(writer: &mut Writer) -> PyResult<Owned<Str>> {
    let Writer { buffer, written, .. } = std::mem::replace(writer, Writer::EMPTY);
    // The room that was asked for may be wider than what came to be written.
    with_units!(buffer.as_deref().unwrap_or(Str::empty()), |units| Str::from_units(&units[..written]))
}

#[export]
fn _PyUnicodeWriter_Dealloc(writer: &mut Writer) {
    *writer = Writer::EMPTY;
}

#[export]
fn PyUnicodeWriter_Create(length: isize) -> PyResult<NonNull<c_void>> {
    let length = usize::try_from(length).map_err(|_| raise!(ValueError, "length must be positive"))?;
    let mut writer = Writer { overallocates: 1, ..Writer::EMPTY };
    writer.grow(length, 0)?;
    let block = heap::allocate(size_of::<Writer>())?;
    // SAFETY: the block is new and has the size.
    unsafe { block.cast().write(writer) };
    Ok(block.cast())
}

#[export]
unsafe fn PyUnicodeWriter_Discard(writer: *mut c_void) {
    if let Some(writer) = NonNull::new(writer) {
        // SAFETY: `PyUnicodeWriter_Create` made it, and the caller is through with it.
        unsafe {
            writer.cast::<Writer>().drop_in_place();
            heap::free(writer.cast());
        }
    }
}

#[export]
unsafe fn PyUnicodeWriter_Finish(writer: *mut c_void) -> PyResult<Owned<Str>> {
    // SAFETY: `PyUnicodeWriter_Create` made it, and the caller is through with it.
    unsafe {
        let text = _PyUnicodeWriter_Finish(FromC::from_c(writer)?);
        PyUnicodeWriter_Discard(writer);
        text
    }
}

macro_rules! under_both_names {
    ($($character:ident $substring:ident),*) => {$(
        #[export]
        fn $character(writer: &mut Writer, code: u32) -> PyResult<()> {
            if code > rvm_unicode::MAX {
                return Err(raise!(ValueError, "character must be in range(0x110000)"));
            }
            writer.put(&[code], code)
        }

        #[export]
        fn $substring(writer: &mut Writer, text: &Object, start: isize, end: isize) -> PyResult<()> {
            let refuse = || raise!(TypeError, "expect str, not {}", text.type_name());
            let text = text.downcast::<Str>().ok_or_else(refuse)?;
            match (start, end) {
                _ if start < 0 || start > end => Err(raise!(ValueError, "invalid start argument")),
                _ if end as usize > text.len() => Err(raise!(ValueError, "invalid end argument")),
                _ => with_units!(text, |units| writer.put_units(&units[start as usize..end as usize])),
            }
        }
    )*};
}

under_both_names!(
    PyUnicodeWriter_WriteChar PyUnicodeWriter_WriteSubstring,
    _PyUnicodeWriter_WriteChar _PyUnicodeWriter_WriteSubstring
);

macro_rules! latin_1_writers {
    ($($name:ident)*) => {$(
        #[export]
        unsafe fn $name(writer: &mut Writer, text: *const u8, size: isize) -> PyResult<()> {
            // SAFETY: the text is as its size says.
            writer.put_units(unsafe { text_at(text, size) }?)
        }
    )*};
}

latin_1_writers!(PyUnicodeWriter_WriteASCII _PyUnicodeWriter_WriteASCIIString _PyUnicodeWriter_WriteLatin1String);

#[export]
unsafe fn PyUnicodeWriter_WriteUTF8(writer: &mut Writer, utf8: *const u8, size: isize) -> PyResult<()> {
    // SAFETY: the text is as its size says.
    match unsafe { text_at(utf8, size) }? {
        ascii if ascii.is_ascii() => writer.put(ascii, 0x7F),
        utf8 => writer.put_str(&*from_utf8(utf8)?),
    }
}

#[export]
unsafe fn PyUnicodeWriter_DecodeUTF8Stateful(
    writer: &mut Writer,
    utf8: *const u8,
    size: isize,
    errors: Option<&str>,
    consumed: *mut usize,
) -> PyResult<()> {
    // SAFETY: the text is as its size says, and `consumed` is null or writable.
    let text = unsafe {
        store(consumed, 0);
        decode_part(consumed, |is_final| {
            codecs::decode_utf8(text_at(utf8, size)?, errors.unwrap_or("strict"), is_final)
        })
    };
    writer.put_str(&*text?)
}

#[export]
unsafe fn PyUnicodeWriter_WriteWideChar(writer: &mut Writer, wide: *const u32, size: isize) -> PyResult<()> {
    // SAFETY: the text is as its size says.
    writer.put_units(checked_codes(unsafe { text_at(wide, size) }?)?)
}

#[export]
unsafe fn PyUnicodeWriter_WriteUCS4(writer: &mut Writer, codes: *const u32, size: isize) -> PyResult<()> {
    if size < 0 {
        return Err(raise!(ValueError, "size must be positive"));
    }
    // SAFETY: the text is that long.
    unsafe { PyUnicodeWriter_WriteWideChar(writer, codes, size) }
}

#[export]
fn PyUnicodeWriter_WriteStr(writer: &mut Writer, object: Option<&Object>) -> PyResult<()> {
    writer.put_str(&*PyObject_Str(object)?)
}

#[export]
fn PyUnicodeWriter_WriteRepr(writer: &mut Writer, object: Option<&Object>) -> PyResult<()> {
    writer.put_str(&*PyObject_Repr(object)?)
}

#[export]
unsafe fn PyUnicodeWriter_Format(writer: &mut Writer, format: &CStr, rest: Variadic) -> PyResult<()> {
    // SAFETY: the arguments are as the format says.
    writer.put_str(&*unsafe { PyUnicode_FromFormat(format, rest) }?)
}
