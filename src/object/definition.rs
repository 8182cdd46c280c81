//! The constant descriptions of native methods, properties, types and modules, which the binding macros write.

use std::any::TypeId;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use super::slots::{Destructor, Inquiry, TraverseFunction};
use super::{Class, Field, Held, Layout, Object, Owned, PyResult, StaticType, Type, flags, release};
use crate::types::{Module, Tuple};

/// A type or module, as the argument errors of its functions name it.
pub trait Namespace {
    const NAME: &'static str;
}

/// `METH_FASTCALL | METH_KEYWORDS`, the convention of all of rvm's own functions.
pub type FastFunction = unsafe extern "C" fn(Option<&Object>, *const &Object, usize, Option<&Tuple>) -> PyResult<Owned>;
pub type Getter = unsafe extern "C" fn(&Object, *mut c_void) -> PyResult<Owned>;
pub type Setter = unsafe extern "C" fn(&Object, Option<&Object>, *mut c_void) -> i32;

/// `PyMethodDef`.
#[repr(C)]
pub struct MethodDef {
    pub name: *const c_char,
    /// Its real signature depends on `flags`.
    pub function: Option<FastFunction>,
    pub flags: i32,
    pub doc: *const c_char,
}

pin_layout!(MethodDef: 32, function @ 8, flags @ 16, doc @ 24);

impl MethodDef {
    pub const VARARGS: i32 = 1;
    pub const KEYWORDS: i32 = 2;
    pub const NOARGS: i32 = 4;
    pub const ONE: i32 = 8;
    pub const CLASS: i32 = 0x10;
    pub const STATIC: i32 = 0x20;
    pub const COEXIST: i32 = 0x40;
    pub const FASTCALL: i32 = 0x80;
    pub const METHOD: i32 = 0x200;
    /// The last entry of a table.
    pub const END: Self = Self { name: ptr::null(), function: None, flags: 0, doc: ptr::null() };

    pub const fn new(name: &'static CStr, function: FastFunction, flags: i32, doc: &'static CStr) -> Self {
        let flags = flags | Self::FASTCALL | Self::KEYWORDS | Self::COEXIST;
        Self { name: name.as_ptr(), function: Some(function), flags, doc: doc.as_ptr() }
    }
}

/// `PyGetSetDef`.
#[repr(C)]
pub struct GetSetDef {
    pub name: *const c_char,
    pub get: Option<Getter>,
    pub set: Option<Setter>,
    pub doc: *const c_char,
    pub closure: *mut c_void,
}

pin_layout!(GetSetDef: 40, get @ 8, set @ 16, doc @ 24, closure @ 32);

impl GetSetDef {
    pub const fn new(name: &'static CStr, get: Option<Getter>, set: Option<Setter>, doc: &'static CStr) -> Self {
        Self { name: name.as_ptr(), get, set, doc: doc.as_ptr(), closure: ptr::null_mut() }
    }
}

/// `PyMemberDef`.
#[repr(C)]
pub struct MemberDef {
    pub name: *const c_char,
    pub kind: i32,
    pub offset: isize,
    pub flags: i32,
    pub doc: *const c_char,
}

pin_layout!(MemberDef: 40, kind @ 8, offset @ 16, flags @ 24, doc @ 32);

impl MemberDef {
    /// The kind of a `__slots__` entry: a [`super::Field`] that raises `AttributeError` while it is empty.
    pub const OBJECT: i32 = 16;
    /// The kind that reads as `None` while it is empty.
    pub const OPTIONAL_OBJECT: i32 = 6;
    /// The kind of an `isize`.
    pub const SIZE: i32 = 19;
    pub const READONLY: i32 = 1;
    /// The offset counts from the data that a class adds to its base.
    pub const RELATIVE_OFFSET: i32 = 8;

    /// For `fields!`. The function is never called: it proves that the field may be given any object, or none.
    pub const fn writable<T>(name: &'static CStr, offset: usize, _proof: fn(&T) -> &Field) -> Self {
        Self { name: name.as_ptr(), kind: Self::OPTIONAL_OBJECT, offset: offset as isize, flags: 0, doc: ptr::null() }
    }

    /// The same for a field that scripts can only read.
    pub const fn readonly<T, F: Reference>(name: &'static CStr, offset: usize, _proof: fn(&T) -> &F) -> Self {
        let (kind, flags) = (Self::OPTIONAL_OBJECT, Self::READONLY);
        Self { name: name.as_ptr(), kind, offset: offset as isize, flags, doc: ptr::null() }
    }
}

/// A type that is laid out as one nullable object pointer.
pub trait Reference {}

impl<T: Layout> Reference for Owned<T> {}
impl<T: Layout> Reference for Field<T> {}
impl<T: Layout> Reference for Held<T> {}

/// What one `impl` block gives a type or a module.
pub struct Members {
    /// The layout that the methods and properties take on trust, unless there are only plain functions.
    pub receiver: Option<TypeId>,
    pub methods: &'static [MethodDef],
    pub properties: &'static [GetSetDef],
    pub install_slots: fn(&Type),
}

impl Members {
    /// Whether they can be applied to a `T`.
    #[inline]
    pub fn suit<T: 'static>(&self) -> bool {
        self.receiver == Some(TypeId::of::<T>())
    }
}

// SAFETY: the pointers inside are to constant strings.
unsafe impl Sync for Members {}

/// A built-in type. `#[class]` takes any of these fields as an option.
pub struct Definition {
    pub name: &'static CStr,
    pub doc: &'static CStr,
    /// `object` names itself.
    pub base: *const StaticType,
    pub basic_size: usize,
    pub item_size: usize,
    pub flags: u64,
    pub collectable: bool,
    pub dict_offset: usize,
    pub weaklist_offset: usize,
    /// Where an instance keeps its vectorcall function, if it has one.
    pub vectorcall_offset: usize,
    pub dealloc: Destructor,
    /// Whether dropping the layout does nothing but release what it holds: see [`Type::ends_quietly`].
    pub ends_quietly: bool,
    pub traverse: TraverseFunction,
    pub clear: Inquiry,
    pub members: &'static [&'static Members],
    /// The fields that are attributes as they stand: see `fields!`.
    pub fields: &'static [MemberDef],
    /// Runs once in the process, after the members' slots are in place and before the type inherits the others. It may
    /// set slots, and add immutable values to the type's dict.
    pub setup: fn(&Type) -> PyResult<()>,
}

// SAFETY: `base` points to a static.
unsafe impl Sync for Definition {}

impl Definition {
    /// A direct subclass of `object` with the layout `T` and no members.
    pub const fn of<T: Layout>(name: &'static CStr) -> Self {
        Self {
            name,
            doc: c"",
            base: Object::TYPE,
            basic_size: size_of::<T>(),
            item_size: 0,
            flags: 0,
            collectable: T::CYCLIC,
            dict_offset: T::DICT_OFFSET,
            weaklist_offset: T::WEAKLIST_OFFSET,
            vectorcall_offset: 0,
            dealloc: release::dealloc::<T>,
            ends_quietly: false,
            traverse: release::traverse::<T>,
            clear: release::clear::<T>,
            members: &[],
            fields: &[],
            setup: |_| Ok(()),
        }
    }

    pub(super) const fn type_flags(&self) -> u64 {
        let collectable = if self.collectable { flags::HAVE_GC } else { 0 };
        let vectorcall = if self.vectorcall_offset == 0 { 0 } else { flags::HAVE_VECTORCALL };
        self.flags | collectable | vectorcall | flags::SHARED | flags::IMMUTABLE
    }
}

/// A built-in module. Each instance that imports it gets its own module object.
pub struct NativeModule {
    pub name: &'static str,
    pub doc: &'static str,
    pub members: &'static [&'static Members],
    /// Adds whatever is not a function.
    pub exec: fn(&Module) -> PyResult<()>,
}

impl NativeModule {
    pub const fn empty(name: &'static str) -> Self {
        Self { name, doc: "", members: &[], exec: |_| Ok(()) }
    }
}
