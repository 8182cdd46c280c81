//! The layout of `str`: CPython's three forms, each with the narrowest unit that holds its characters.

mod builder;
mod construct;
mod editing;
pub mod hash;
mod intern;
mod methods;
mod sequence;
mod statics;
mod translate;

use std::cell::Cell;
use std::ffi::CStr;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicIsize, Ordering};
use std::{fmt, slice};

pub use builder::StrBuilder;
pub use hash::hash_bytes;
pub use intern::InternTable;
pub use methods::decode_object;
pub use statics::StaticStr;

use crate::heap;
use crate::object::{Visitor, release};
use crate::prelude::*;
use crate::types::codecs::engine::{Encoder, Fault, Outcome};
use crate::types::codecs::narrow::Utf8;

/// `PyASCIIObject`. The characters follow it if they are all ASCII, and otherwise follow an [`Extension`].
#[layout(custom_traverse)]
pub struct Str {
    base: Object,
    length: Cell<usize>,
    /// -1 until it is known. Atomic, because static strings fill it in on first use.
    hash: AtomicIsize,
    state: Cell<u32>,
}

/// What a string that is not compact ASCII has after its [`Str`].
#[repr(C)]
struct Extension {
    utf8_length: Cell<usize>,
    utf8: Cell<*mut u8>,
}

pin_layout!(Str: 40, length @ 16, hash @ 24, state @ 32);
pin_layout!(Extension: 16, utf8_length @ 0, utf8 @ 8);

/// Where a compact string that is not ASCII has its characters, and a subclass's instance a pointer to them.
const WIDE_DATA: usize = size_of::<Str>() + size_of::<Extension>();

mod state {
    pub const INTERNED: u32 = 3;
    pub const INTERNED_MORTAL: u32 = 1;
    pub const WIDTH_SHIFT: u32 = 2;
    pub const COMPACT: u32 = 1 << 5;
    pub const ASCII: u32 = 1 << 6;
    pub const STATIC: u32 = 1 << 7;

    /// The state of a compact string whose largest character is `highest`.
    pub const fn of(highest: u32) -> u32 {
        COMPACT | (super::width_for(highest) as u32) << WIDTH_SHIFT | if highest < 0x80 { ASCII } else { 0 }
    }
}

/// The size of the narrowest unit that holds a character.
#[inline(always)]
pub const fn width_for(highest: u32) -> usize {
    match highest {
        ..0x100 => 1,
        0x100..0x1_0000 => 2,
        _ => 4,
    }
}

mod sealed {
    /// Keeps [`super::Unit`] to the three plain integers, as unsafe code counts on.
    pub trait Integer {}
}

/// One character of a string, or one byte.
pub trait Unit: sealed::Integer + Copy + Ord + Default + 'static {
    fn code(self) -> u32;

    /// The unit for a character that fits.
    fn of(code: u32) -> Self;
    /// The units, if they are of this width.
    fn select(units: Units<'_>) -> Option<&[Self]>;
}

macro_rules! units {
    ($($unit:ty: $variant:ident),*) => {$(
        impl sealed::Integer for $unit {}

        impl Unit for $unit {
            #[inline(always)]
            fn code(self) -> u32 {
                self.into()
            }

            #[inline(always)]
            fn of(code: u32) -> Self {
                code as Self
            }

            #[inline(always)]
            fn select(units: Units<'_>) -> Option<&[Self]> {
                if let Units::$variant(units) = units { Some(units) } else { None }
            }
        }
    )*};
}

units!(u8: One, u16: Two, u32: Four);

#[derive(Clone, Copy)]
pub enum Units<'a> {
    One(&'a [u8]),
    Two(&'a [u16]),
    Four(&'a [u32]),
}

impl Units<'_> {
    /// Itself, so that `with_units!` takes it.
    #[inline(always)]
    pub fn units(self) -> Self {
        self
    }

    #[inline]
    pub fn len(self) -> usize {
        with_units!(self, |units| units.len())
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<u32> {
        with_units!(self, |units| units.get(index).map(|unit| unit.code()))
    }

    #[inline]
    pub fn slice(self, range: std::ops::Range<usize>) -> Self {
        match self {
            Self::One(units) => Self::One(&units[range]),
            Self::Two(units) => Self::Two(&units[range]),
            Self::Four(units) => Self::Four(&units[range]),
        }
    }
}

/// The memory that holds some units.
#[inline]
#[expect(unsafe_code)]
pub fn raw_bytes<U: Unit>(units: &[U]) -> &[u8] {
    // SAFETY: a unit is a plain integer, so each of its bytes is initialized.
    unsafe { std::slice::from_raw_parts(units.as_ptr().cast(), size_of_val(units)) }
}

/// A bound on the largest character that falls in the same range: ASCII, Latin-1, 16 bits or more.
#[inline]
pub fn highest_of<U: Unit>(units: &[U]) -> u32 {
    units.iter().fold(0, |all, unit| all | unit.code()).min(0x10_FFFF)
}

/// Copies characters to memory with units of `width` bytes, which they fit.
///
/// # Safety
/// `to` has room for them, and does not overlap them.
#[inline]
#[expect(unsafe_code)]
unsafe fn copy_units<U: Unit>(units: &[U], to: *mut u8, width: usize) {
    unsafe fn convert<U: Unit, V: Unit>(units: &[U], to: *mut V) {
        // SAFETY: as the caller promises.
        units.iter().enumerate().for_each(|(index, unit)| unsafe { to.add(index).write(V::of(unit.code())) });
    }
    // SAFETY: as the caller promises.
    unsafe {
        match width {
            _ if width == size_of::<U>() => to.copy_from_nonoverlapping(units.as_ptr().cast(), size_of_val(units)),
            1 => convert(units, to),
            2 => convert(units, to.cast::<u16>()),
            _ => convert(units, to.cast::<u32>()),
        }
    }
}

#[expect(unsafe_code)]
impl Str {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn is_ascii(&self) -> bool {
        self.state.get() & state::ASCII != 0
    }

    /// The size of one unit in bytes.
    #[inline(always)]
    pub fn width(&self) -> usize {
        (self.state.get() >> state::WIDTH_SHIFT & 7) as usize
    }

    /// The top of the range that the largest character falls in.
    #[inline]
    pub fn highest(&self) -> u32 {
        match self.width() {
            _ if self.is_ascii() => 0x7F,
            1 => 0xFF,
            2 => 0xFFFF,
            _ => 0x10_FFFF,
        }
    }

    #[inline(always)]
    fn is_compact_ascii(&self) -> bool {
        self.state.get() & (state::COMPACT | state::ASCII) == state::COMPACT | state::ASCII
    }

    /// The characters, with a zero unit after them.
    #[inline(always)]
    pub fn data(&self) -> *mut u8 {
        if self.is_compact_ascii() {
            return self.at_offset(size_of::<Self>() as isize);
        }
        let after = self.at_offset::<u8>(WIDE_DATA as isize);
        // SAFETY: a string that is not compact has a pointer there.
        if self.state.get() & state::COMPACT != 0 { after } else { unsafe { after.cast::<*mut u8>().read() } }
    }

    /// The memory of the characters. Equal strings have the same width, and so the same bytes.
    #[inline(always)]
    pub fn raw_bytes(&self) -> &[u8] {
        // SAFETY: a string has that many units, and never changes while it is shared.
        unsafe { slice::from_raw_parts(self.data(), self.len() * self.width()) }
    }

    #[inline(always)]
    pub fn units(&self) -> Units<'_> {
        let (data, length) = (self.data(), self.len());
        // SAFETY: as in `raw_bytes`; the data is aligned for any unit.
        unsafe {
            match self.width() {
                1 => Units::One(slice::from_raw_parts(data, length)),
                2 => Units::Two(slice::from_raw_parts(data.cast(), length)),
                _ => Units::Four(slice::from_raw_parts(data.cast(), length)),
            }
        }
    }

    #[inline]
    pub fn char_at(&self, index: usize) -> Option<u32> {
        self.units().get(index)
    }

    /// The character, if there is exactly one.
    pub fn only_char(&self) -> Option<u32> {
        self.char_at(0).filter(|_| self.len() == 1)
    }

    /// The characters, which may be surrogates.
    pub fn chars(&self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone {
        let units = self.units();
        (0..self.len()).map(move |index| match units {
            Units::One(units) => units[index].code(),
            Units::Two(units) => units[index].code(),
            Units::Four(units) => units[index],
        })
    }

    #[inline(always)]
    pub fn as_ascii(&self) -> Option<&str> {
        // SAFETY: ASCII is UTF-8.
        self.is_ascii()
            .then(|| unsafe { std::str::from_utf8_unchecked(slice::from_raw_parts(self.data(), self.len())) })
    }

    fn extension(&self) -> Option<&Extension> {
        // SAFETY: every form but compact ASCII has one.
        (!self.is_compact_ascii()).then(|| unsafe { &*self.at_offset(size_of::<Self>() as isize) })
    }

    /// The text as UTF-8, which the string keeps, with a NUL after it. A surrogate is a `UnicodeEncodeError`.
    #[inline]
    pub fn to_str(&self) -> PyResult<&str> {
        self.as_ascii().map_or_else(|| self.cached_utf8(), Ok)
    }

    fn cached_utf8(&self) -> PyResult<&str> {
        let cache = self.extension().expect("the string is not ASCII");
        if cache.utf8.get().is_null() {
            let mut utf8 = HeapVec::with_capacity(self.len() + self.len() / 2 + 1)?;
            if let Outcome::Fault(fault) = with_units!(self, |units| Utf8.encode(units, 0, &mut utf8))? {
                return Err(self.encoding_error(fault));
            }
            cache.utf8_length.set(utf8.len());
            utf8.push(0)?;
            cache.utf8.set(std::mem::ManuallyDrop::new(utf8).raw());
        }
        // SAFETY: the cache holds that many bytes of UTF-8 for as long as the string lives.
        Ok(unsafe { std::str::from_utf8_unchecked(slice::from_raw_parts(cache.utf8.get(), cache.utf8_length.get())) })
    }

    #[cold]
    fn encoding_error(&self, Fault { span, reason }: Fault) -> Raised {
        let details = ("utf-8", self, span.start, span.end, reason).into_py().and_then(|it| it.to_tuple());
        details.map_or_else(|raised| raised, |details| exc::UnicodeEncodeError.raise(details.as_slice()))
    }

    pub fn to_c_str(&self) -> PyResult<&CStr> {
        let text = self.to_str()?;
        // SAFETY: both kinds of UTF-8 have a NUL after them.
        let terminated =
            unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(text.as_ptr().addr()), text.len() + 1) };
        CStr::from_bytes_with_nul(terminated).map_err(|_| raise!(ValueError, "embedded null character"))
    }

    #[inline(always)]
    pub fn hash_value(&self) -> isize {
        match self.hash.load(Ordering::Relaxed) {
            -1 => self.compute_hash(),
            hash => hash,
        }
    }

    #[inline(always)]
    pub fn known_hash(&self) -> Option<isize> {
        Some(self.hash.load(Ordering::Relaxed)).filter(|&hash| hash != -1)
    }

    #[inline(never)]
    fn compute_hash(&self) -> isize {
        let hash = hash_bytes(self.raw_bytes());
        self.hash.store(hash, Ordering::Relaxed);
        hash
    }

    /// The bytes that the string takes up.
    pub fn memory_size(&self) -> usize {
        let header = self.extension().map_or(size_of::<Self>(), |cache| {
            let pointer = if self.state.get() & state::COMPACT == 0 { size_of::<usize>() } else { 0 };
            WIDE_DATA + pointer + if cache.utf8.get().is_null() { 0 } else { cache.utf8_length.get() + 1 }
        });
        header + (self.len() + 1) * self.width()
    }
}

impl Traverse for Str {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut Visitor) {}
}

#[expect(unsafe_code)]
unsafe extern "C" fn dealloc(object: NonNull<Object>) {
    // SAFETY: the object is a dead string, and the blocks that it points to are its own.
    unsafe {
        let text = object.cast::<Str>().as_ref();
        if text.state.get() == state::of(0) {
            return heap::free(object.cast());
        }
        if text.state.get() & state::STATIC != 0 {
            return release::never_dealloc(object);
        }
        if text.state.get() & state::INTERNED != 0 {
            crate::object::instance().interned.remove(text);
        }
        let data = (text.state.get() & state::COMPACT == 0).then(|| text.data());
        // C code that builds a subclass's ASCII instance by hand makes its data serve as its UTF-8 form.
        let utf8 = text.extension().map(|cache| cache.utf8.get()).filter(|&utf8| Some(utf8) != data);
        [utf8, data].into_iter().flatten().filter_map(NonNull::new).for_each(|block| heap::free(block));
        release::free_memory(object);
    }
}

/// Immutable text: a sequence of Unicode code points.
#[class(
    name = "str", export = "PyUnicode_Type", subclass_flag = STR_SUBCLASS, flags(BASE_TYPE, MATCH_SELF),
    basic_size = WIDE_DATA + size_of::<usize>(), dealloc = dealloc,
    include(methods::STR, methods::TEXT, sequence::SEQUENCE, translate::TRANSLATION), ends_quietly = true
)]
impl Str {}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other) || self.len() == other.len() && self.raw_bytes() == other.raw_bytes()
    }
}

impl Eq for Str {}

impl PartialEq<str> for Str {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        self.as_ascii().map_or_else(|| self.chars().eq(other.chars().map(u32::from)), |ascii| ascii == other)
    }
}

/// Into a [`StrBuilder`] or a message, surrogates arrive as they are. Elsewhere each is written as an escape.
impl fmt::Display for Str {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(ascii) = self.as_ascii() {
            return formatter.pad(ascii);
        }
        self.chars().take(formatter.precision().unwrap_or(usize::MAX)).try_for_each(|code| match char::from_u32(code) {
            Some(character) => fmt::Write::write_char(formatter, character),
            None => builder::write_surrogate(formatter, code),
        })
    }
}
