//! The word that a frame has for each variable and stack entry.
//!
//! | Low bits | Holds |
//! |---|---|
//! | `00` | A counted reference. |
//! | `01` | A borrowed reference, or nothing if the other bits are zero. |
//! | `11` | A 62-bit integer that has no object yet. |
//!
//! A reference is borrowed from a variable of this frame or of a caller, from the frame's code, or from an immortal.

use std::ptr::{self, NonNull};

use crate::object::{Unboxed, Visitor};
use crate::prelude::*;

/// Copying one does not count it: whoever copies a counted slot moves it, or calls [`Self::borrow`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Slot(usize);

const UNCOUNTED: usize = 1;
const INTEGER: usize = 2;
const KIND: usize = UNCOUNTED | INTEGER;
const KIND_BITS: u32 = 2;

impl Slot {
    pub const NULL: Self = Self(UNCOUNTED);

    #[inline(always)]
    pub fn owned<T: Layout>(object: Owned<T>) -> Self {
        Self(object.into_raw().as_ptr().expose_provenance())
    }

    #[inline(always)]
    pub fn borrowed(object: &Object) -> Self {
        Self(object.as_ptr().expose_provenance() + UNCOUNTED)
    }

    #[inline(always)]
    pub fn optional(object: Option<Owned>) -> Self {
        object.map_or(Self::NULL, Self::owned)
    }

    #[inline(always)]
    pub fn tagged(value: i64) -> Option<Self> {
        value.checked_mul(1 << KIND_BITS).map(|shifted| Self(shifted as usize | KIND))
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    #[inline(always)]
    pub fn is_counted(self) -> bool {
        self.0 & KIND == 0
    }

    #[inline(always)]
    pub fn tag(self) -> Option<i64> {
        (self.0 & INTEGER != 0).then_some(self.0 as i64 >> KIND_BITS)
    }

    /// Whether it refers to this very object.
    #[inline(always)]
    pub fn is(self, object: &Object) -> bool {
        self.borrow() == Self::borrowed(object)
    }

    #[inline(always)]
    pub fn borrow(self) -> Self {
        Self(self.0 | UNCOUNTED)
    }

    /// # Safety
    /// The slot is neither null nor tagged, and the object lives for `'a`.
    #[inline(always)]
    pub unsafe fn object<'a>(self) -> &'a Object {
        debug_assert!(!self.is_null() && self.tag().is_none());
        // SAFETY: as the caller promises.
        unsafe { &*ptr::with_exposed_provenance(self.0 & !UNCOUNTED) }
    }

    /// Gives up the slot for a counted reference.
    ///
    /// # Safety
    /// The slot is live, neither null nor tagged, and not used again.
    #[inline(always)]
    pub unsafe fn into_owned(self) -> Owned {
        // SAFETY: as the caller promises.
        unsafe {
            if self.is_counted() { Owned::from_raw(NonNull::from(self.object())) } else { self.object().retain() }
        }
    }

    /// The same value in a slot that depends on no lender.
    ///
    /// # Safety
    /// The slot is live, and not used again.
    #[inline(always)]
    pub unsafe fn make_independent(self) -> Self {
        // SAFETY: as the caller promises; the slot was just seen to be a reference.
        if self.is_null() || self.tag().is_some() { self } else { Self::owned(unsafe { self.into_owned() }) }
    }

    /// The same value, with an object in place of a tag.
    #[inline(always)]
    pub fn boxed(self) -> PyResult<Self> {
        match self.tag() {
            None => Ok(self),
            Some(value) => Self::boxed_integer(value),
        }
    }

    #[inline(always)]
    pub fn boxed_integer(value: i64) -> PyResult<Self> {
        // The loop is so large that all its calls count as cold, and closures in it are not inlined.
        Ok(if let Some(int) = Int::shared(value) { Self::borrowed(int) } else { Self::owned(Int::new(value)?) })
    }

    /// Only for where a tag is accepted.
    #[inline(always)]
    pub fn integer_or_object(value: i64) -> PyResult<Self> {
        if let Some(tag) = Self::tagged(value) { Ok(tag) } else { Self::boxed_integer(value) }
    }

    /// Only for where a tag is accepted.
    #[inline(always)]
    pub fn of_unboxed(value: Unboxed) -> PyResult<Self> {
        match value {
            Unboxed::Integer(value) => Self::integer_or_object(value),
            Unboxed::Object(object) => Ok(Self::owned(object)),
        }
    }

    /// # Safety
    /// The slot is live, not null, and not used again.
    #[inline(always)]
    pub unsafe fn into_unboxed(self) -> Unboxed {
        // SAFETY: as the caller promises.
        self.tag().map_or_else(|| Unboxed::Object(unsafe { self.into_owned() }), Unboxed::Integer)
    }

    /// # Safety
    /// The slot is live, and not used again.
    #[inline(always)]
    pub unsafe fn release(self) {
        if self.is_counted() {
            // SAFETY: as the caller promises.
            drop(unsafe { self.into_owned() });
        }
    }

    /// # Safety
    /// The slot is live.
    pub unsafe fn traverse(self, visit: &mut Visitor) {
        if self.is_counted() {
            // SAFETY: as the caller promises.
            visit.object(unsafe { self.object() });
        }
    }
}
