//! The header that every object starts with, and the traits of the structs that extend it.

use std::cell::Cell;
use std::ptr::{self, NonNull};

use super::{Owned, StaticType, Traverse, Type, Visitor, flags};

/// CPython 3.14's `PyObject`.
#[repr(C)]
pub struct Object {
    /// Negative means immortal.
    count: Cell<i32>,
    /// Zero for a mortal object, since old wheels count in all 64 bits.
    upper: Cell<u32>,
    class: Cell<*const Type>,
}

pin_layout!(Object: 16, count @ 0, class @ 8);

/// A struct that is the layout of an object. `#[layout]` implements this.
///
/// # Safety
/// The struct is `repr(C)` and starts with an [`Object`]. The offsets are zero, or name a `Field<Dict>` and a
/// `WeakList`.
pub unsafe trait Layout: Traverse + Sized + 'static {
    const DICT_OFFSET: usize = 0;
    const WEAKLIST_OFFSET: usize = 0;

    #[inline(always)]
    fn as_object(&self) -> &Object {
        // SAFETY: a layout starts with the header.
        unsafe { &*ptr::from_ref(self).cast() }
    }

    /// A new counted reference to this object.
    #[inline(always)]
    fn retain(&self) -> Owned<Self> {
        self.as_object().increment();
        // SAFETY: the count was just raised for this reference.
        unsafe { Owned::from_raw(NonNull::from(self)) }
    }
}

/// The layout of a built-in type's instances. `#[class]` implements this.
///
/// # Safety
/// Every instance of `TYPE`, or of a subclass, has this layout.
pub unsafe trait Class: Layout {
    const TYPE: *const StaticType;
    /// The flag that marks the type and its subclasses, or zero if they have none.
    const SUBCLASS_FLAG: u64;

    /// The type, made ready on first use.
    #[inline(always)]
    fn type_object() -> &'static Type {
        // SAFETY: `TYPE` points to a static.
        unsafe { &*Self::TYPE }
    }
}

// SAFETY: it is the header.
unsafe impl Layout for Object {}

impl Traverse for Object {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut Visitor) {}
}

impl Object {
    const IMMORTAL: i32 = 0xC000_0000_u32 as i32;
    /// CPython's "immortal" and "statically allocated" flags, where they lie in the upper half.
    const STATIC_FLAGS: u32 = 5 << 16;

    /// The header to write in a struct that is about to be allocated, which fills it in.
    #[inline(always)]
    pub const fn blank() -> Self {
        Self::new(ptr::null())
    }

    #[inline(always)]
    pub(super) const fn new(class: *const Type) -> Self {
        Self { count: Cell::new(1), upper: Cell::new(0), class: Cell::new(class) }
    }

    /// The header of a `static` object.
    pub const fn of_static<T: Class>() -> Self {
        let (count, upper) = (Cell::new(Self::IMMORTAL), Cell::new(Self::STATIC_FLAGS));
        Self { count, upper, class: Cell::new(T::TYPE.cast()) }
    }

    /// The object's type. Python code can give the object another, and then the collector may empty this one: to work
    /// with it across such code, retain it.
    #[inline(always)]
    pub fn class(&self) -> &Type {
        // SAFETY: an object keeps in memory each type that it has had: see `former_classes`.
        unsafe { &*self.class.get() }
    }

    /// False for a static type that C code has left without a metaclass.
    pub fn has_class(&self) -> bool {
        !self.class.get().is_null()
    }

    /// # Safety
    /// `class` describes this object's layout. The caller moves the reference that an object has to a heap type,
    /// and sees to it that the old class outlasts any borrow of it.
    pub unsafe fn set_class(&self, class: &Type) {
        self.class.set(class);
    }

    /// The name of the object's type, as error messages give it.
    pub fn type_name(&self) -> &str {
        self.class().name()
    }

    #[inline(always)]
    pub fn as_ptr(&self) -> *mut Object {
        ptr::from_ref(self).cast_mut()
    }

    #[inline(always)]
    pub fn id(&self) -> usize {
        self.as_ptr().addr()
    }

    #[inline(always)]
    pub fn is(&self, other: &Object) -> bool {
        ptr::eq(self, other)
    }

    /// A new counted reference that forgets the static type.
    #[inline(always)]
    pub fn to_object(&self) -> Owned {
        self.retain()
    }

    #[inline(always)]
    pub fn reference_count(&self) -> u32 {
        self.count.get() as u32
    }

    /// # Safety
    /// The object is not freed while references to it remain.
    #[inline(always)]
    pub unsafe fn set_reference_count(&self, count: u32) {
        self.count.set(count as i32);
    }

    /// Gives memory that is becoming an object its first reference.
    ///
    /// # Safety
    /// Nothing refers to the object yet.
    #[inline(always)]
    pub unsafe fn start_counting(&self) {
        self.count.set(1);
        self.upper.set(0);
    }

    #[inline(always)]
    pub fn is_immortal(&self) -> bool {
        self.count.get() < 0
    }

    /// From now on the count is never written and the object is never released.
    pub fn immortalize(&self) {
        if !self.is_immortal() {
            self.count.set(Self::IMMORTAL);
        }
    }

    /// Undoes the drift that an old wheel's unconditional counting gave an immortal.
    pub fn restore_immortality(&self) {
        self.count.set(Self::IMMORTAL);
    }

    #[inline(always)]
    pub(crate) fn increment(&self) {
        if self.count.get() >= 0 {
            self.count.set(self.count.get().wrapping_add(1));
        }
    }

    /// Gives up a counted reference, and tells whether it was the last.
    ///
    /// # Safety
    /// The caller owns the reference, and destroys the object if this returns true.
    #[inline(always)]
    pub(crate) unsafe fn decrement(&self) -> bool {
        let count = self.count.get();
        if count < 0 {
            return false;
        }
        debug_assert!(count > 0, "a {} was released twice", self.type_name());
        self.count.set(count - 1);
        count == 1
    }

    /// Whether the object's type is `class` or a subclass of it. `__instancecheck__` is not asked.
    #[inline]
    pub fn has_type(&self, class: &Type) -> bool {
        self.class().is_subtype(class)
    }

    #[inline(always)]
    pub fn is_exact<T: Class>(&self) -> bool {
        ptr::eq(self.class.get(), T::TYPE.cast())
    }

    /// Whether the object is a `T` or an instance of a subclass.
    #[inline(always)]
    pub fn is_a<T: Class>(&self) -> bool {
        match T::SUBCLASS_FLAG {
            0 => self.is_exact::<T>() || self.class().inherits(T::TYPE.cast()),
            flag => self.class().has(flag),
        }
    }

    #[inline(always)]
    pub fn downcast<T: Class>(&self) -> Option<&T> {
        // SAFETY: the type was just checked.
        self.is_a::<T>().then(|| unsafe { self.cast() })
    }

    /// Like [`Self::downcast`], but not for an instance of a subclass.
    #[inline(always)]
    pub fn exact<T: Class>(&self) -> Option<&T> {
        // SAFETY: the type was just checked.
        self.is_exact::<T>().then(|| unsafe { self.cast() })
    }

    /// # Safety
    /// The object has the layout `T`.
    #[inline(always)]
    pub unsafe fn cast<T: Layout>(&self) -> &T {
        let this = self.at_offset::<T>(0);
        // SAFETY: as the caller promises. The hint spares each `Option` of the result a test.
        unsafe {
            std::hint::assert_unchecked(!this.is_null());
            &*this
        }
    }

    /// A pointer into the object's allocation, which may reach past any struct and before the header.
    #[inline(always)]
    pub fn at_offset<T>(&self, offset: isize) -> *mut T {
        ptr::with_exposed_provenance_mut(self.as_ptr().expose_provenance().wrapping_add_signed(offset))
    }

    /// Whether a collector's header precedes the object. A static type has none, though `type` is collectable.
    #[inline]
    pub fn is_collectable(&self) -> bool {
        let class = self.class();
        // SAFETY: the slot is the object's own type's.
        class.has(flags::HAVE_GC) && class.is_gc.get().is_none_or(|is_gc| unsafe { is_gc(self) } != 0)
    }
}

/// An object in a `static`, which all instances share.
#[repr(transparent)]
pub struct Shared<T>(pub T);

// SAFETY: a shared object is immortal, so its count is never written, and it has no other state that changes.
unsafe impl<T> Sync for Shared<T> {}
