//! `pyctype.h`, `pystrcmp.h`, `PyOS_strtol` and `PyOS_snprintf`: C's functions for text, in Python's versions.

use super::prelude::*;
use crate::os::Errno;

macro_rules! table {
    ($($symbol:literal $name:ident: [$entry:ty; $length:literal] = |$byte:ident| $value:expr;)*) => {$(
        #[unsafe(export_name = $symbol)]
        static $name: [$entry; $length] = {
            let (mut all, mut index) = ([0; $length], 0);
            while index < $length {
                let $byte = index as u8;
                all[index] = $value;
                index += 1;
            }
            all
        };
    )*};
}

const fn is_space(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ')
}

table! {
    "_Py_ctype_tolower" LOWER: [u8; 256] = |byte| byte.to_ascii_lowercase();
    "_Py_ctype_toupper" UPPER: [u8; 256] = |byte| byte.to_ascii_uppercase();
    "_Py_ascii_whitespace" UNICODE_SPACES: [u8; 128] = |byte| (is_space(byte) || matches!(byte, 0x1C..=0x1F)) as u8;
    "_Py_ctype_table" CLASSES: [u32; 256] = |byte| byte.is_ascii_lowercase() as u32
        | (byte.is_ascii_uppercase() as u32) << 1
        | (byte.is_ascii_digit() as u32) << 2
        | (is_space(byte) as u32) << 3
        | (byte.is_ascii_hexdigit() as u32) << 4;
}

#[unsafe(export_name = "Py_hexdigits")]
static mut HEX_DIGITS: *const c_char = c"0123456789abcdef".as_ptr();

#[export]
unsafe fn PyOS_mystrnicmp(left: *const u8, right: *const u8, size: isize) -> i32 {
    // SAFETY: each is read up to its NUL at most, or to the size.
    let lower = |text: *const u8, at| i32::from(unsafe { *text.offset(at) }.to_ascii_lowercase());
    let mut pairs = (0..size).map(|at| (lower(left, at), lower(right, at)));
    pairs.find(|&(left, right)| left != right || left == 0).map_or(0, |(left, right)| left - right)
}

#[export]
unsafe fn PyOS_mystricmp(left: *const u8, right: *const u8) -> i32 {
    // SAFETY: both are C strings.
    unsafe { PyOS_mystrnicmp(left, right, isize::MAX) }
}

/// The integer that a text starts with.
pub(super) struct Digits {
    is_negative: bool,
    /// `None` if it is too large.
    magnitude: Option<u64>,
    pub end: *const c_char,
}

impl Digits {
    /// Reads spaces, perhaps a sign, a prefix that suits the base, and digits. Base 0 goes by the prefix.
    ///
    /// # Safety
    /// The text is a C string.
    pub unsafe fn scan(text: *const c_char, base: u32, allows_sign: bool) -> Self {
        // SAFETY: a position is read only after all before it were found not to be the NUL.
        let byte = |at: usize| unsafe { *text.add(at) } as u8;
        let mut at = (0..).take_while(|&at| is_space(byte(at))).count();
        let is_negative = allows_sign && byte(at) == b'-';
        at += usize::from(allows_sign && b"+-".contains(&byte(at)));
        let prefix = (byte(at) == b'0').then(|| match byte(at + 1).to_ascii_lowercase() {
            b'b' => 2,
            b'o' => 8,
            b'x' => 16,
            _ => 0,
        });
        // No digit is below 0, and only zeroes are below 1: they are all that may follow a leading zero.
        let radix = match prefix {
            Some(named @ 2..) if [0, named].contains(&base) && char::from(byte(at + 2)).is_digit(named) => {
                at += 2;
                named
            }
            Some(_) if base == 0 => 1,
            None if base == 0 => 10,
            _ if (2..=36).contains(&base) => base,
            _ => 0,
        };
        let mut magnitude = Some(0_u64);
        while let Some(digit) = char::from(byte(at)).to_digit(36).filter(|&digit| digit < radix) {
            magnitude = magnitude.and_then(|high| high.checked_mul(radix.into())?.checked_add(digit.into()));
            at += 1;
        }
        Self { is_negative, magnitude, end: text.wrapping_add(at) }
    }
}

/// # Safety
/// The text is a C string, and `end` is null or writable.
unsafe fn read<T: TryFrom<i128>>(text: *const c_char, end: *mut *const c_char, base: u32, signed: bool) -> Option<T> {
    // SAFETY: as the caller promises.
    let digits = unsafe { Digits::scan(text, base, signed) };
    // SAFETY: as the caller promises.
    unsafe { store(end, digits.end) };
    let value = digits.magnitude.map(i128::from).map(|size| if digits.is_negative { -size } else { size });
    value.and_then(|value| value.try_into().ok()).or_else(|| {
        Errno::RANGE.store();
        None
    })
}

#[export]
unsafe fn PyOS_strtoul(text: *const c_char, end: *mut *const c_char, base: u32) -> u64 {
    // SAFETY: the caller promises the same.
    unsafe { read(text, end, base, false) }.unwrap_or(u64::MAX)
}

#[export]
unsafe fn PyOS_strtol(text: *const c_char, end: *mut *const c_char, base: u32) -> i64 {
    // SAFETY: the caller promises the same.
    unsafe { read(text, end, base, true) }.unwrap_or(i64::MAX)
}

#[export]
unsafe fn PyOS_snprintf(buffer: *mut c_char, size: usize, format: *const c_char, rest: Variadic) -> i32 {
    // SAFETY: the buffer is that long, and the arguments are as the format says.
    unsafe { rest.print(buffer, size, format) }
}

#[export]
unsafe fn PyOS_vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, list: VaList) -> i32 {
    // SAFETY: as for `PyOS_snprintf`.
    unsafe { list.arguments().print(buffer, size, format) }
}
