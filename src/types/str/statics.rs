//! Strings that are statics: the literals of `name!`, the empty string and the 256 Latin-1 characters.

use std::cell::Cell;
use std::sync::atomic::AtomicIsize;

use super::{Extension, state};
use crate::object::Shared;
use crate::prelude::*;

/// An ASCII string of `N - 1` characters.
#[repr(C)]
pub struct StaticStr<const N: usize> {
    text: Shared<Str>,
    data: [u8; N],
}

const fn header(length: usize, highest: u32) -> Shared<Str> {
    // C code takes an interned string to be the only one with its text, which a literal of `name!` is not.
    let state = Cell::new(state::of(highest) | state::STATIC | if length < 2 { state::INTERNED } else { 0 });
    Shared(Str { base: Object::of_static::<Str>(), length: Cell::new(length), hash: AtomicIsize::new(-1), state })
}

impl<const N: usize> StaticStr<N> {
    pub const fn new(text: &str) -> Self {
        assert!(text.is_ascii());
        let mut data = [0; N];
        data.split_at_mut(N - 1).0.copy_from_slice(text.as_bytes());
        Self { text: header(N - 1, 0), data }
    }

    #[inline(always)]
    pub const fn get(&self) -> &Str {
        &self.text.0
    }
}

#[repr(C)]
struct Latin1 {
    text: Shared<Str>,
    extension: Shared<Extension>,
    data: [u8; 2],
    utf8: [u8; 3],
}

static ASCII: [StaticStr<2>; 128] = {
    let mut all = [const { StaticStr::new("?") }; 128];
    let mut index = 0;
    while index < all.len() {
        all[index].data[0] = index as u8;
        index += 1;
    }
    all
};

static LATIN1: [Latin1; 128] = {
    const fn blank() -> Latin1 {
        let extension = Shared(Extension { utf8_length: Cell::new(2), utf8: Cell::new(std::ptr::null_mut()) });
        Latin1 { text: header(1, 0xFF), extension, data: [0; 2], utf8: [0; 3] }
    }
    let mut all = [const { blank() }; 128];
    let mut index = 0;
    while index < all.len() {
        let code = index as u8 + 0x80;
        all[index].data[0] = code;
        all[index].utf8 = [0xC0 | code >> 6, code & 0xBF, 0];
        all[index].extension.0.utf8 = Cell::new((&raw const LATIN1[index].utf8).cast_mut().cast());
        index += 1;
    }
    all
};

impl Str {
    #[inline(always)]
    pub fn empty() -> &'static Self {
        static EMPTY: StaticStr<1> = StaticStr::new("");
        EMPTY.get()
    }

    /// The string of one Latin-1 character.
    #[inline(always)]
    pub fn of_byte(code: u8) -> &'static Self {
        match usize::from(code) {
            index @ ..0x80 => ASCII[index].get(),
            index => &LATIN1[index - 0x80].text.0,
        }
    }
}
