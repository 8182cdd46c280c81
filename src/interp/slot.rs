//! The word that a frame has for each variable and stack entry.
//!
//! | Low bits | Holds |
//! |---|---|
//! | `000` | A counted reference. |
//! | `001` | A borrowed reference, or nothing if the other bits are zero. |
//! | `011` | A 61-bit integer that has no object yet. |
//! | `111` | Likewise a float: zero, one from 2<sup>-63</sup> to 2<sup>65</sup> in size, an infinity or a NaN. |
//!
//! A reference is borrowed from a variable of this frame, from a slot of a caller's, from the frame's code, or from an immortal.

use std::ptr::{self, NonNull};

use crate::object::{Unboxed, Visitor};
use crate::prelude::*;

/// Copying one does not count it: whoever copies a counted slot moves it, or calls [`Self::borrow`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Slot(usize);

pub(crate) const UNCOUNTED: usize = 1;
/// Set in both kinds of number.
pub(crate) const TAGGED: usize = 2;
pub(crate) const INTEGER: usize = 3;
pub(crate) const REAL: usize = 7;
pub(crate) const KIND: usize = 7;
pub(crate) const KIND_BITS: u32 = 3;
/// Adding this to a float sets three bits of any common exponent, which the rotation then brings to the bottom.
pub(crate) const REAL_BIAS: u64 = 960 << 52;
pub(crate) const REAL_ROTATION: u32 = 5;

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
        value.checked_mul(1 << KIND_BITS).map(|shifted| Self(shifted as usize | INTEGER))
    }

    #[inline(always)]
    pub fn tagged_real(value: f64) -> Option<Self> {
        let word = value.to_bits().wrapping_add(REAL_BIAS).rotate_left(REAL_ROTATION) as usize;
        (word & KIND == REAL).then_some(Self(word))
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    #[inline(always)]
    pub fn is_counted(self) -> bool {
        self.0 & UNCOUNTED == 0
    }

    #[inline(always)]
    pub fn is_tagged(self) -> bool {
        self.0 & TAGGED != 0
    }

    #[inline(always)]
    pub fn integer(self) -> Option<i64> {
        (self.0 & KIND == INTEGER).then_some(self.0 as i64 >> KIND_BITS)
    }

    #[inline(always)]
    pub fn real(self) -> Option<f64> {
        (self.0 & KIND == REAL)
            .then(|| f64::from_bits((self.0 as u64).rotate_right(REAL_ROTATION).wrapping_sub(REAL_BIAS)))
    }

    /// # Safety
    /// The bits are those of a slot.
    pub unsafe fn from_bits(bits: usize) -> Self {
        Self(bits)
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
        debug_assert!(!self.is_null() && !self.is_tagged());
        // SAFETY: as the caller promises.
        unsafe {
            let object = ptr::with_exposed_provenance::<Object>(self.0 & !UNCOUNTED);
            std::hint::assert_unchecked(!object.is_null());
            &*object
        }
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
        if self.is_null() || self.is_tagged() { self } else { Self::owned(unsafe { self.into_owned() }) }
    }

    /// The same value, with an object in place of a tag.
    #[inline(always)]
    pub fn boxed(self) -> PyResult<Self> {
        match self.real() {
            _ if !self.is_tagged() => Ok(self),
            Some(value) => Float::new(value).map(Self::owned),
            None => Self::boxed_integer(self.0 as i64 >> KIND_BITS),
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
            Unboxed::Real(value) => Self::tagged_real(value).map_or_else(|| Float::new(value).map(Self::owned), Ok),
            Unboxed::Object(object) => Ok(Self::owned(object)),
        }
    }

    /// # Safety
    /// The slot is live, not null, and not used again.
    #[inline(always)]
    pub unsafe fn into_unboxed(self) -> Unboxed {
        match self.real() {
            // SAFETY: as the caller promises.
            _ if !self.is_tagged() => Unboxed::Object(unsafe { self.into_owned() }),
            Some(value) => Unboxed::Real(value),
            None => Unboxed::Integer(self.0 as i64 >> KIND_BITS),
        }
    }

    /// # Safety
    /// As for [`Self::into_unboxed`].
    #[inline(always)]
    pub unsafe fn into_object(self) -> PyResult<Owned> {
        // SAFETY: as the caller promises.
        Ok(unsafe { self.boxed()?.into_owned() })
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

/// For a loop over the handful of slots that a call has. It keeps the loop from being unrolled, vectorized or turned into
/// a call of `memcpy`, each of which costs more to start than it saves.
#[inline(always)]
pub(super) fn few<T>(items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    // SAFETY: it is no instruction.
    items.inspect(|_| unsafe { std::arch::asm!("", options(nostack, preserves_flags)) })
}

/// An argument as it lies in a frame, borrowed: an object, or a number that has none.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Operand<'a>(Slot, std::marker::PhantomData<&'a Object>);

impl<'a> Operand<'a> {
    #[inline(always)]
    pub fn of_objects<'s>(objects: &'s [&'a Object]) -> &'s [Self] {
        // SAFETY: an address is a slot's word, and an operand never releases it.
        unsafe { std::slice::from_raw_parts(objects.as_ptr().cast(), objects.len()) }
    }

    #[inline(always)]
    pub fn object(self) -> Result<&'a Object, Unboxed> {
        // SAFETY: an operand is not null, its object lives for `'a`, and a tag holds nothing.
        unsafe { if self.0.is_tagged() { Err(self.0.into_unboxed()) } else { Ok(self.0.object()) } }
    }
}
