//! What can be done where no Python code may run, as in compiled code whose frames are not up to date.
//!
//! An object whose end could run any is held back with one reference, and released once the frames are true again.

use std::ptr::{NonNull, fn_addr_eq};

use super::attribute::generic_getattr;
use super::release::destroy;
use super::slots::{Destructor, GetAttrFunction};
use super::{Class, Layout, Object, Owned, PyResult, Raised, ThreadState, Type, flags, thread};
use crate::interp::generator::Generator;
use crate::interp::{CellObject, Function, Method};
use crate::runtime::watchers;
use crate::types::class::instance;
use crate::types::set::AnySet;
use crate::types::{self, Bytes, Dict, List, Str, Tuple};

/// The most items that a tuple may have to be hashed or compared here, where nothing can stop that.
const LONGEST_KEY: usize = 64;

/// Runs an ordinary operation on built-in values, whose work is bounded. Its polls wait for the next one outside, since
/// a signal's handler is Python code. An exception is dropped, for the interpreter to raise again.
#[inline(always)]
pub fn quietly<R>(work: impl FnOnce() -> PyResult<R>) -> Option<R> {
    let thread = thread();
    thread.is_quiet.set(true);
    let result = work().map_err(Raised::clear).ok();
    thread.is_quiet.set(false);
    result
}

/// Whether the end of an instance does nothing but release what it holds, weak references aside.
#[inline]
pub fn has_quiet_instances(class: &Type) -> bool {
    let mut base = class;
    while !base.has(flags::SHARED) {
        if !base.dealloc.get().is_some_and(|it| fn_addr_eq(it, instance::dealloc as Destructor)) {
            return false;
        }
        // SAFETY: no Python code runs here, so no base changes.
        let Some(next) = (unsafe { base.base.peek() }) else { return false };
        base = next;
    }
    macro_rules! is_one_of {
        ($($class:ty),*) => { $(std::ptr::eq(base, <$class>::TYPE.cast()))||* };
    }
    class.finalize.get().is_none()
        && class.legacy_finalize.get().is_none()
        && (is_one_of!(Object, Tuple, List, Str, Dict, types::ListIterator, types::RangeIterator, types::TupleIterator)
            || is_one_of!(Method, CellObject, Bytes, types::Set, types::FrozenSet, types::Slice, types::Range)
            || is_one_of!(types::NativeFunction, types::Int, types::Float, types::Complex)
            || is_one_of!(Function) && !watchers::are_in_use()
            || base.has(flags::EXCEPTION_SUBCLASS)
            // The iterators of the built-in types, which no module's name qualifies.
            || base.next.get().is_some() && !base.name().contains('.'))
}

impl Object {
    /// The hash, if the object is a string, an int or a tuple of those, or is hashed by its identity.
    #[inline(always)]
    pub fn hash_quietly(&self) -> Option<isize> {
        #[inline(never)]
        fn of_other(object: &Object) -> Option<isize> {
            (object.is_atom() || object.is_tuple_of_atoms()).then(|| quietly(|| object.hash()))?
        }
        match (self.exact::<Str>(), self.exact::<types::Int>()) {
            (Some(text), _) => Some(text.hash_value()),
            (_, Some(int)) => Some(int.hash_value()),
            _ => of_other(self),
        }
    }

    /// Whether it equals nothing but another of its own class that has the same value, or itself.
    #[inline(always)]
    fn is_atom(&self) -> bool {
        self.is_exact::<Str>() || self.is_exact::<types::Int>() || self.class().has_identity_equality()
    }

    fn is_tuple_of_atoms(&self) -> bool {
        self.exact::<Tuple>().is_some_and(|tuple| tuple.len() <= LONGEST_KEY && tuple.iter().all(Self::is_atom))
    }

    #[inline]
    pub fn is_true_quietly(&self) -> Option<bool> {
        if !self.class().has(flags::SHARED) {
            return self.class().is_always_true().then_some(true);
        }
        let is_sized = self.is_exact::<List>() || self.is_exact::<Tuple>() || self.is_exact::<Dict>();
        let is_scalar = self.is_exact::<Str>() || self.is_exact::<types::Int>() || self.is_exact::<types::Float>();
        match is_sized || is_scalar || self.is_exact::<Bytes>() || AnySet::exact(self).is_some() {
            true => quietly(|| self.is_true()),
            false => self.class().is_always_true().then_some(true),
        }
    }

    /// `item in self`, for the built-in containers if they are short or hashed.
    pub fn contains_quietly(&self, item: &Self) -> Option<bool> {
        const LONGEST_SEARCHED: usize = 1 << 12;
        // SAFETY: nothing here changes a container.
        let items = unsafe {
            match (self.exact::<Tuple>(), self.exact::<List>(), self.exact::<Dict>(), AnySet::exact(self)) {
                (Some(tuple), ..) => tuple.items(),
                (_, Some(list), ..) => list.storage(),
                (_, _, Some(dict), _) => return dict.get_quietly(item).map(|value| value.is_some()),
                (.., Some(set)) => return set.has_quietly(item),
                _ => {
                    let text =
                        self.exact::<Str>().filter(|text| item.is_exact::<Str>() && text.len() <= LONGEST_SEARCHED);
                    return text.and_then(|text| quietly(|| text.as_object().contains(item)));
                }
            }
        };
        for other in &items[..items.len().min(LONGEST_SEARCHED)] {
            if other.equals_quietly(item)? {
                return Some(true);
            }
        }
        (items.len() <= LONGEST_SEARCHED).then_some(false)
    }

    /// What a container takes for equality, where that is plain.
    #[inline(always)]
    pub fn equals_quietly(&self, other: &Self) -> Option<bool> {
        let compact = |it: &Self| it.exact::<types::Int>()?.compact();
        match () {
            () if self.is(other) => Some(true),
            () if let (Some(this), Some(other)) = (compact(self), compact(other)) => Some(this == other),
            () => self.equals_another_quietly(other),
        }
    }

    #[inline(never)]
    fn equals_another_quietly(&self, other: &Self) -> Option<bool> {
        if let (Some(this), Some(other)) = (self.exact::<Str>(), other.exact::<Str>()) {
            return Some(this == other);
        }
        if let (Some(this), Some(other)) = (self.exact::<types::Int>(), other.exact::<types::Int>()) {
            return Some(this.compare_with(other).is_eq());
        }
        match self.is_tuple_of_atoms() && other.is_tuple_of_atoms() {
            true => quietly(|| self.equals(other)),
            false => (self.is_atom() && other.is_atom()).then_some(false),
        }
    }

    /// `isinstance`, for plain classes and tuples of them.
    #[inline]
    pub fn is_instance_quietly(&self, classes: &Self) -> Option<bool> {
        let classes = classes.exact::<Tuple>().map_or(std::slice::from_ref(&classes), Tuple::as_slice);
        for class in classes {
            if self.has_type(class.exact::<Type>()?) {
                return Some(true);
            }
        }
        self.class().tells_its_own_class().then_some(false)
    }
}

impl Type {
    /// Whether the class has `object`'s own comparison and hash.
    #[inline]
    pub fn has_identity_equality(&self) -> bool {
        let slots = |class: &Self| (class.compare.get().map(|it| it as usize), class.hash.get().map(|it| it as usize));
        slots(self) == slots(Object::type_object())
    }

    /// Whether the instances have neither a truth value nor a length.
    #[inline]
    pub fn is_always_true(&self) -> bool {
        self.number().is_none_or(|it| it.truth.get().is_none())
            && self.sequence().is_none_or(|it| it.length.get().is_none())
            && self.mapping().is_none_or(|it| it.mapping_length.get().is_none())
            && !self.is(types::none().class())
    }

    /// Whether attribute access is `object`'s own, with no `__getattribute__` or `__getattr__`.
    #[inline(always)]
    pub fn uses_generic_getattr(&self) -> bool {
        self.getattr.get().is_some_and(|it| fn_addr_eq(it, generic_getattr as GetAttrFunction))
    }

    /// Whether the `__class__` of each instance is this class.
    #[inline]
    pub fn tells_its_own_class(&self) -> bool {
        let is_inherited =
            |name| self.lookup(name).zip(Object::type_object().lookup(name)).is_some_and(|(a, b)| a.is(&b));
        self.uses_generic_getattr() && (self.has(flags::SHARED) || is_inherited(name!("__class__")))
    }
}

/// Keeps a dead object if its end could run Python code, and tells whether it did.
///
/// # Safety
/// The object's count is zero.
#[inline(never)]
pub(super) unsafe fn hold_back(object: NonNull<Object>) -> bool {
    // SAFETY: the object is still whole.
    let this = unsafe { object.as_ref() };
    let is_quiet = match this.exact::<Generator>() {
        Some(generator) => generator.closes_without_running(),
        None => has_quiet_instances(this.class()) && !this.downcast::<Dict>().is_some_and(Dict::is_watched),
    };
    if is_quiet && this.weak_list().is_none_or(|list| list.0.get().is_none()) {
        return false;
    }
    // SAFETY: the list takes the one reference over.
    thread().held_back.borrow_mut().push(unsafe { (this.set_reference_count(1), Owned::from_raw(object)).1 });
    true
}

/// Destroys an object, and tells whether anything has been held back.
///
/// # Safety
/// As for [`destroy`].
#[inline(always)]
pub unsafe fn destroy_quietly(thread: &ThreadState, object: NonNull<Object>) -> bool {
    // SAFETY: the object is still whole, and a float holds nothing.
    unsafe {
        if object.as_ref().is_exact::<types::Float>() {
            types::Float::free(object);
            return false;
        }
    }
    thread.is_quiet.set(true);
    // SAFETY: as the caller promises.
    unsafe { destroy(object) };
    thread.is_quiet.set(false);
    !thread.held_back.borrow().is_empty()
}

/// Lets go of what has been held back, in the order in which it died.
pub fn release_held_back(thread: &ThreadState) {
    drop(thread.held_back.take());
}
