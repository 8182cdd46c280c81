//! References that an object can change. Reading one gives a counted reference, so a later write frees nothing in use.

use std::cell::Cell;
use std::ptr;

use super::{Layout, Object, Owned, Traverse, Visitor};

/// A reference that may be missing: a nullable `PyObject *`. The collector empties it to break a cycle.
#[repr(transparent)]
pub struct Field<T: Layout = Object>(Cell<Option<Owned<T>>>);

impl<T: Layout> Field<T> {
    #[inline(always)]
    pub const fn empty() -> Self {
        Self(Cell::new(None))
    }

    pub fn new(value: impl Into<Option<Owned<T>>>) -> Self {
        Self(Cell::new(value.into()))
    }

    /// The value, without a count.
    ///
    /// # Safety
    /// The result is not used after anything that could write the field.
    #[inline(always)]
    pub unsafe fn peek(&self) -> Option<&T> {
        // SAFETY: the cell's contents are only copied out, and the caller answers for the object.
        unsafe { self.0.as_ptr().cast::<Option<&T>>().read() }
    }

    #[inline(always)]
    pub fn get(&self) -> Option<Owned<T>> {
        // SAFETY: retained at once.
        unsafe { self.peek() }.map(T::retain)
    }

    /// The value, or `None` the object.
    pub fn get_or_none(&self) -> Owned {
        self.get().map_or_else(|| crate::types::none().to_object(), Owned::into_object)
    }

    #[inline(always)]
    pub fn is_set(&self) -> bool {
        // SAFETY: the value is not used.
        unsafe { self.peek() }.is_some()
    }

    /// Whether the field holds this very object.
    #[inline(always)]
    pub fn holds(&self, object: &T) -> bool {
        // SAFETY: only the address is used.
        unsafe { self.peek() }.is_some_and(|value| ptr::eq(value, object))
    }

    /// Stores the new value, and only then releases the old one.
    #[inline(always)]
    pub fn set(&self, value: impl Into<Option<Owned<T>>>) {
        // Spelled out, so that an empty field costs no call where the compiler keeps the release out of line.
        if let Some(old) = self.replace(value) {
            drop(old);
        }
    }

    #[inline(always)]
    pub fn replace(&self, value: impl Into<Option<Owned<T>>>) -> Option<Owned<T>> {
        self.0.replace(value.into())
    }

    #[inline(always)]
    pub fn take(&self) -> Option<Owned<T>> {
        self.0.take()
    }

    /// The value, which `make` supplies if there is none yet.
    pub fn get_or_try_init<E>(&self, make: impl FnOnce() -> Result<Owned<T>, E>) -> Result<Owned<T>, E> {
        if let Some(value) = self.get() {
            return Ok(value);
        }
        make().inspect(|value| self.set(value.clone()))
    }
}

impl<T: Layout> Default for Field<T> {
    fn default() -> Self {
        Self::empty()
    }
}

impl<T: Layout> Traverse for Field<T> {
    const CYCLIC: bool = true;

    #[inline]
    fn traverse(&self, visit: &mut Visitor) {
        if let Some(value) = self.get_for_visit() {
            visit.object(value);
        }
    }

    fn break_cycles(&self) {
        self.set(None);
    }
}

impl<T: Layout> Field<T> {
    #[inline(always)]
    fn get_for_visit(&self) -> Option<&Object> {
        // SAFETY: a visitor runs no Python code.
        unsafe { self.peek() }.map(T::as_object)
    }
}

/// A reference that can change but is never missing. The collector leaves it alone, so something else in any cycle
/// through it must be clearable: use it for strings, tuples and dicts, and a [`Field`] for arbitrary objects.
#[repr(transparent)]
pub struct Held<T: Layout>(Field<T>);

impl<T: Layout> Held<T> {
    pub fn new(value: Owned<T>) -> Self {
        Self(Field::new(value))
    }

    /// # Safety
    /// As for [`Field::peek`].
    #[inline(always)]
    pub unsafe fn peek(&self) -> &T {
        // SAFETY: nothing empties the field.
        unsafe { self.0.peek().unwrap_unchecked() }
    }

    #[inline(always)]
    pub fn get(&self) -> Owned<T> {
        // SAFETY: retained at once.
        unsafe { self.peek() }.retain()
    }

    pub fn set(&self, value: Owned<T>) {
        self.0.set(value);
    }
}

impl<T: Layout> Traverse for Held<T> {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.0.traverse(visit);
    }
}

/// The head of an object's list of weak references, which it does not count. A layout with a `#[weaklist]` field of
/// this type can be weakly referenced.
#[repr(transparent)]
#[derive(Default)]
pub struct WeakList(pub Cell<Option<ptr::NonNull<Object>>>);

impl WeakList {
    #[inline(always)]
    pub const fn empty() -> Self {
        Self(Cell::new(None))
    }
}

impl Traverse for WeakList {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut Visitor) {}
}
