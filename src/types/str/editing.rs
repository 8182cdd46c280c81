//! Changing a string that nothing else can see yet.

#![expect(unsafe_code)]

use std::ptr;
use std::sync::atomic::Ordering;

use super::{Unit, WIDE_DATA, copy_units, state};
use crate::object::no_memory;
use crate::prelude::*;

impl Str {
    /// Whether only one reference leads to it, and no table does.
    #[inline]
    fn is_private(&self) -> bool {
        self.reference_count() == 1 && self.is_exact::<Self>() && !self.is_interned()
    }

    /// Whether it is still under construction, as far as can be told.
    pub fn is_modifiable(&self) -> bool {
        self.is_private() && self.hash.load(Ordering::Relaxed) == -1
    }

    #[inline]
    fn can_move(&self) -> bool {
        self.is_private()
            && self.state.get() & state::COMPACT != 0
            && self.extension().is_none_or(|cache| cache.utf8.get().is_null())
    }

    /// Writes characters from a position on.
    ///
    /// # Safety
    /// Nothing else reads the string, the characters are not its own, and none is above [`Self::highest`].
    #[inline]
    pub unsafe fn overwrite<U: Unit>(&self, at: usize, units: &[U]) {
        assert!(at <= self.len() && units.len() <= self.len() - at);
        // SAFETY: they lie within the string, and the caller promises the rest.
        unsafe { copy_units(units, self.data().add(at * self.width()), self.width()) }
    }

    /// Writes one character `count` times from a position on.
    ///
    /// # Safety
    /// As for [`Self::overwrite`].
    pub unsafe fn fill(&self, at: usize, count: usize, code: u32) {
        assert!(at <= self.len() && count <= self.len() - at);
        // SAFETY: the units lie within the string, and the caller promises the rest.
        unsafe {
            let start = self.data().add(at * self.width());
            match self.width() {
                1 => start.write_bytes(code as u8, count),
                2 => (0..count).for_each(|index| start.cast::<u16>().add(index).write(code as u16)),
                _ => (0..count).for_each(|index| start.cast::<u32>().add(index).write(code)),
            }
        }
    }

    /// # Safety
    /// The string [can move](Self::can_move), and the caller writes any added characters before it is read.
    #[inline]
    unsafe fn reallocate(this: &mut Owned<Self>, length: usize) -> PyResult<()> {
        let (width, start) = (this.width(), if this.is_ascii() { size_of::<Self>() } else { WIDE_DATA });
        let size = length.saturating_add(1).saturating_mul(width).saturating_add(start);
        // SAFETY: this is the only reference, and it is replaced by one to the moved block.
        unsafe {
            let block = thread().heap().try_reallocate(this.as_ptr().cast(), size).ok_or_else(no_memory)?;
            ptr::from_mut(this).write(Owned::from_raw(block.cast()));
            copy_units(&[0u8], this.data().add(length * width), width);
        }
        this.length.set(length);
        this.hash.store(-1, Ordering::Relaxed);
        Ok(())
    }

    /// Cuts or extends `this`, in place if nothing else can see it. On failure it is unchanged.
    ///
    /// # Safety
    /// As for [`Self::uninitialized`], of the added characters.
    pub unsafe fn resize(this: &mut Owned<Self>, length: usize) -> PyResult<()> {
        // SAFETY: a copy is new and as wide as the original, and the caller promises the rest.
        unsafe {
            match length {
                _ if length == this.len() => {}
                0 => *this = Self::empty().retain(),
                _ if this.can_move() => Self::reallocate(this, length)?,
                _ => {
                    let copy = Self::uninitialized(length, this.highest())?;
                    with_units!(this, |units| copy.overwrite(0, &units[..length.min(units.len())]));
                    *this = copy;
                }
            }
        }
        Ok(())
    }

    /// `this + other`, growing `this` in place if nothing else can see it. On failure `this` is unchanged.
    pub fn append(this: &mut Owned<Self>, other: &Self) -> PyResult<()> {
        if !this.can_move() || this.is(other) || other.highest() > this.highest() {
            return this.concat(other).map(|joined| *this = joined);
        }
        let length = this.len();
        // SAFETY: just checked, and the other string fills the new room.
        unsafe {
            Self::reallocate(this, length + other.len())?;
            with_units!(other, |units| this.overwrite(length, units));
        }
        Ok(())
    }
}
