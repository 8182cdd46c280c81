//! The strings and lists of strings that a configuration owns: `wchar_t` text in blocks from `malloc`.

use std::ffi::OsString;
use std::ptr::{self, NonNull};

use crate::cpython::convert::terminated_copy;
use crate::cpython::locale::{narrow, widen};
use crate::os;

/// A `wchar_t *`, which may be NULL.
#[repr(transparent)]
#[derive(Default)]
pub struct WideString(Option<NonNull<u32>>);

// SAFETY: it owns its block.
unsafe impl Send for WideString {}

/// The text as the system would name it. A character that has no bytes becomes a question mark.
///
/// # Safety
/// `text` is null or ends with a NUL.
pub unsafe fn read(text: *const u32) -> Option<OsString> {
    // SAFETY: as the caller promises.
    let codes = unsafe { crate::object::rows(text) }.take_while(|&&code| code != 0);
    let bytes: Vec<u8> = codes.flat_map(|&code| narrow(&[code]).unwrap_or_else(|_| b"?".into())).collect();
    (!text.is_null()).then(|| os::path::from_bytes(&bytes).into())
}

/// # Safety
/// `items` is null or starts `count` strings as for [`read`].
pub unsafe fn read_all(items: *const *const u32, count: isize) -> Vec<OsString> {
    // SAFETY: as the caller promises.
    unsafe { crate::object::rows(items).take(count.max(0) as usize).filter_map(|&it| read(it)).collect() }
}

impl WideString {
    pub fn new(text: Option<impl Into<OsString>>) -> Self {
        let copy = |text: OsString| {
            terminated_copy(|size| os::memory::allocate(size, false), widen(text.as_encoded_bytes()).into_iter())
        };
        Self(text.map(Into::into).and_then(copy))
    }

    pub fn as_ptr(&self) -> *const u32 {
        self.0.map_or(ptr::null(), |text| text.as_ptr())
    }

    pub fn get(&self) -> Option<OsString> {
        // SAFETY: the string is this one's own.
        unsafe { read(self.as_ptr()) }
    }

    pub fn text(&self) -> Option<String> {
        self.get().map(|text| text.to_string_lossy().into_owned())
    }
}

impl Clone for WideString {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl Drop for WideString {
    fn drop(&mut self) {
        // SAFETY: the block is null or this string's own.
        unsafe { os::memory::free(self.as_ptr().cast_mut().cast()) }
    }
}

/// `PyWideStringList`.
#[repr(C)]
#[derive(Default)]
pub struct WideList {
    length: isize,
    items: Option<NonNull<WideString>>,
}

// SAFETY: it owns its blocks.
unsafe impl Send for WideList {}

impl WideList {
    pub fn new<T: Into<OsString>>(texts: impl IntoIterator<Item = T>) -> Self {
        let strings: Vec<_> = texts.into_iter().map(|text| WideString::new(Some(text))).collect();
        let length = strings.len() as isize;
        let items =
            (length > 0).then(|| terminated_copy(|size| os::memory::allocate(size, false), strings.into_iter()));
        items.flatten().map_or_else(Self::default, |items| Self { length, items: Some(items) })
    }

    pub fn len(&self) -> usize {
        self.length as usize
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn as_ptr(&self) -> *const *const u32 {
        self.items.map_or(ptr::null(), |items| items.as_ptr().cast())
    }

    pub fn get(&self) -> Vec<OsString> {
        // SAFETY: the strings are this list's own.
        unsafe { read_all(self.as_ptr(), self.length) }
    }

    /// An index past the end appends.
    pub fn insert(&mut self, index: usize, text: OsString) {
        let mut texts = self.get();
        texts.insert(index.min(texts.len()), text);
        *self = Self::new(texts);
    }
}

impl Clone for WideList {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl Drop for WideList {
    fn drop(&mut self) {
        let Some(items) = self.items else { return };
        // SAFETY: the strings and their array are this list's own.
        unsafe {
            NonNull::slice_from_raw_parts(items, self.length as usize).drop_in_place();
            os::memory::free(items.as_ptr().cast());
        }
    }
}
