//! Counted references.

use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::{self, NonNull};

use super::{Class, Layout, Object, release};

/// A counted reference. Dropping it can run Python code.
#[repr(transparent)]
pub struct Owned<T: Layout = Object>(NonNull<T>);

static_assertions::assert_eq_size!(super::PyResult<Owned>, Option<Owned>, *mut Object);

impl<T: Layout> Owned<T> {
    /// # Safety
    /// The caller gives up a counted reference to a `T`.
    #[inline(always)]
    pub const unsafe fn from_raw(object: NonNull<T>) -> Self {
        Self(object)
    }

    /// A reference to an immortal object, which needs no counting.
    #[inline(always)]
    pub fn of_immortal(object: &'static T) -> Self {
        debug_assert!(object.as_object().is_immortal());
        Self(NonNull::from(object))
    }

    #[inline(always)]
    pub fn into_raw(self) -> NonNull<T> {
        ManuallyDrop::new(self).0
    }

    /// Forgets the static type.
    #[inline(always)]
    pub fn into_object(self) -> Owned {
        Owned(self.into_raw().cast())
    }

    /// # Safety
    /// The object has the layout `U`.
    #[inline(always)]
    pub unsafe fn cast_into<U: Layout>(self) -> Owned<U> {
        Owned(self.into_raw().cast())
    }

    /// The same reference as one to the layout that this one extends.
    #[inline(always)]
    pub fn into_base<U: Layout>(self) -> Owned<U>
    where
        T: Deref<Target = U>,
    {
        assert!(ptr::addr_eq::<U, T>(&**self, &*self));
        // SAFETY: a `U` lies at the object's own address.
        unsafe { self.cast_into() }
    }

    /// The same reference as a `U`, or else unchanged.
    #[inline(always)]
    pub fn downcast_into<U: Class>(self) -> Result<Owned<U>, Self> {
        // SAFETY: the type is checked first.
        if self.as_object().is_a::<U>() { Ok(unsafe { self.cast_into() }) } else { Err(self) }
    }

    /// Makes the object immortal.
    pub fn leak(self) -> &'static T {
        self.as_object().immortalize();
        // SAFETY: an immortal lives as long as its heap, and nothing runs in an instance after that.
        unsafe { self.into_raw().as_ref() }
    }
}

/// Counted references seen as borrowed ones, which is how arguments are passed.
#[inline(always)]
pub fn borrow_all<T: Layout>(references: &[Owned<T>]) -> &[&Object] {
    // SAFETY: both are non-null pointers to objects, and the slice keeps them alive.
    unsafe { &*(ptr::from_ref(references) as *const [&Object]) }
}

impl<T: Layout> Deref for Owned<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: this reference keeps the object alive.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Layout> Clone for Owned<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        T::retain(self)
    }
}

impl<T: Layout> Drop for Owned<T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: this reference is counted, and nothing uses the object after its last one.
        unsafe {
            if self.as_object().decrement() {
                release::destroy(self.0.cast());
            }
        }
    }
}

impl<T: Layout + fmt::Display> fmt::Display for Owned<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, formatter)
    }
}

impl<T: Layout> fmt::Debug for Owned<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<{} at {:p}>", self.as_object().type_name(), self.0)
    }
}
