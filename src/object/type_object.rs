//! The layout of type objects. What scripts see of them is in `types/class`.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{self, NonNull};

use rvm_macros::layout;

use super::native::{Documentation, text_of};
use super::shape::Shape;
use super::slots::*;
use super::{Field, GetSetDef, MemberDef, MethodDef, Object, Owned, WeakList, borrow_all, named_rows};
use crate::heap::HeapVec;
use crate::types::{Dict, Str, Tuple};

/// The bits of `tp_flags`.
pub mod flags {
    /// A built-in type, which all instances share and none may write.
    pub const SHARED: u64 = 1 << 1;
    /// Attribute values follow the object: see [`crate::object::shape`].
    pub const INLINE_VALUES: u64 = 1 << 2;
    pub const MANAGED_WEAKREF: u64 = 1 << 3;
    pub const MANAGED_DICT: u64 = 1 << 4;
    pub const SEQUENCE: u64 = 1 << 5;
    pub const MAPPING: u64 = 1 << 6;
    pub const DISALLOW_INSTANTIATION: u64 = 1 << 7;
    pub const IMMUTABLE: u64 = 1 << 8;
    pub const HEAP_TYPE: u64 = 1 << 9;
    pub const BASE_TYPE: u64 = 1 << 10;
    pub const HAVE_VECTORCALL: u64 = 1 << 11;
    pub const READY: u64 = 1 << 12;
    pub const READYING: u64 = 1 << 13;
    pub const HAVE_GC: u64 = 1 << 14;
    /// Calling an instance with the object in front equals binding it and calling that.
    pub const METHOD_DESCRIPTOR: u64 = 1 << 17;
    pub const ABSTRACT: u64 = 1 << 20;
    pub const MATCH_SELF: u64 = 1 << 22;
    pub const ITEMS_AT_END: u64 = 1 << 23;
    pub const INT_SUBCLASS: u64 = 1 << 24;
    pub const LIST_SUBCLASS: u64 = 1 << 25;
    pub const TUPLE_SUBCLASS: u64 = 1 << 26;
    pub const BYTES_SUBCLASS: u64 = 1 << 27;
    pub const STR_SUBCLASS: u64 = 1 << 28;
    pub const DICT_SUBCLASS: u64 = 1 << 29;
    pub const EXCEPTION_SUBCLASS: u64 = 1 << 30;
    pub const TYPE_SUBCLASS: u64 = 1 << 31;
    /// Those whose instances have their length after their header.
    pub const SIZED: u64 = LIST_SUBCLASS | TUPLE_SUBCLASS | BYTES_SUBCLASS | STR_SUBCLASS | DICT_SUBCLASS;
}

/// CPython 3.14's `PyTypeObject`.
#[layout(custom_traverse)]
pub struct Type {
    pub(crate) header: Object,
    /// How many member definitions follow a heap type.
    pub size: Cell<isize>,
    pub raw_name: Cell<*const c_char>,
    pub basic_size: Cell<usize>,
    pub item_size: Cell<usize>,
    pub dealloc: Slot<Destructor>,
    pub vectorcall_offset: Cell<isize>,
    pub getattr_string: Slot<GetAttrStringFunction>,
    pub setattr_string: Slot<SetAttrStringFunction>,
    pub async_table: Cell<*const AsyncSlots>,
    pub repr: Slot<UnaryFunction>,
    pub number_table: Cell<*const NumberSlots>,
    pub sequence_table: Cell<*const SequenceSlots>,
    pub mapping_table: Cell<*const MappingSlots>,
    pub hash: Slot<SizeFunction>,
    pub call: Slot<CallFunction>,
    pub str: Slot<UnaryFunction>,
    pub getattr: Slot<GetAttrFunction>,
    pub setattr: Slot<SetAttrFunction>,
    pub buffer_table: Cell<*const BufferSlots>,
    pub flags: Cell<u64>,
    pub doc: Cell<*const c_char>,
    pub traverse: Slot<TraverseFunction>,
    pub clear: Slot<Inquiry>,
    pub compare: Slot<CompareFunction>,
    pub weaklist_offset: Cell<isize>,
    pub iter: Slot<UnaryFunction>,
    /// An error with no exception set means that the iterator is exhausted.
    pub next: Slot<UnaryFunction>,
    pub methods: Cell<*const MethodDef>,
    pub members: Cell<*const MemberDef>,
    pub properties: Cell<*const GetSetDef>,
    pub base: Field<Type>,
    #[dict]
    pub dict: Field<Dict>,
    pub descr_get: Slot<DescrGetFunction>,
    pub descr_set: Slot<AssignFunction>,
    pub dict_offset: Cell<isize>,
    pub init: Slot<InitFunction>,
    pub alloc: Slot<AllocFunction>,
    pub new: Slot<NewFunction>,
    pub free: Slot<Destructor>,
    pub is_gc: Slot<Inquiry>,
    pub bases: Field<Tuple>,
    /// Holds only types.
    pub mro: Field<Tuple>,
    /// In the place of `tp_cache`: see [`Self::ends_quietly`].
    pub(crate) quiet_dealloc: Slot<Destructor>,
    /// The direct subclasses, not counted. A shared type's are in the instance instead.
    pub subclasses: Cell<Option<NonNull<HeapVec<NonNull<Type>>>>>,
    #[weaklist]
    pub weaklist: WeakList,
    pub legacy_finalize: Slot<Finalizer>,
    /// Names one state of the type's attributes, and of its bases'. Zero while it has none.
    pub version: Cell<u32>,
    pub finalize: Slot<Finalizer>,
    /// Calls the type itself.
    pub vectorcall: Slot<VectorcallFunction>,
    pub(crate) watched: Cell<u8>,
    pub(crate) versions_used: Cell<u16>,
}

pin_layout!(
    Type: 416, raw_name @ 24, basic_size @ 32, dealloc @ 48, vectorcall_offset @ 56, number_table @ 96, hash @ 120,
    call @ 128, getattr @ 144, buffer_table @ 160, flags @ 168, traverse @ 184, weaklist_offset @ 208, next @ 224,
    methods @ 232, base @ 256, dict @ 264, dict_offset @ 288, alloc @ 304, new @ 312, free @ 320, bases @ 336,
    mro @ 344, version @ 384, finalize @ 392, vectorcall @ 400
);

/// CPython 3.14's `PyHeapTypeObject`. All zeroes is a valid value.
#[layout(custom_traverse)]
pub struct HeapType {
    pub class: Type,
    pub async_slots: AsyncSlots,
    pub number_slots: NumberSlots,
    pub mapping_slots: MappingSlots,
    pub sequence_slots: SequenceSlots,
    pub buffer_slots: BufferSlots,
    pub short_name: Field<Str>,
    pub slot_names: Field<Tuple>,
    pub qualname: Field<Str>,
    /// Present exactly when the type has `INLINE_VALUES`.
    pub shape: Field<Shape>,
    pub module: Field,
    pub name_storage: Cell<*mut c_char>,
    pub token: Cell<*mut c_void>,
    /// Each name that a renamed type has had, once: native code may still be borrowing any of them.
    pub all_names: Field<crate::types::Dict>,
    /// How many living objects have left this class for another: see [`super::former_classes`].
    pub(super) former_instances: Cell<u32>,
    /// Whether it holds a reference to itself for their sake.
    pub(super) is_held: Cell<bool>,
    /// Whether any object has ever come to this class from another.
    pub(super) has_converts: Cell<bool>,
    /// The `__init__` that a specialized site found, not counted. Sites guard it by `version`.
    pub cached_init: Cell<*const Object>,
}

pin_layout!(
    HeapType: 936, async_slots @ 416, number_slots @ 448, mapping_slots @ 736, sequence_slots @ 760, buffer_slots @ 840,
    short_name @ 856, qualname @ 872, module @ 888, token @ 904
);

impl Object {
    /// The object as a type, even if it is one that C code has yet to ready and has left without a metaclass.
    pub fn as_unready_type(&self) -> Option<&Type> {
        // SAFETY: nothing but a type is ever without a class.
        if self.has_class() { self.downcast() } else { Some(unsafe { self.cast() }) }
    }
}

macro_rules! table_accessors {
    ($($name:ident: $field:ident -> $table:ty),*) => {$(
        #[inline(always)]
        pub fn $name(&self) -> Option<&$table> {
            // SAFETY: a type's tables live as long as it does.
            unsafe { self.$field.get().as_ref() }
        }
    )*};
}

impl Type {
    table_accessors!(
        number: number_table -> NumberSlots,
        sequence: sequence_table -> SequenceSlots,
        mapping: mapping_table -> MappingSlots,
        asynchronous: async_table -> AsyncSlots,
        buffer_slots: buffer_table -> BufferSlots
    );

    /// Whether any of these [`flags`] is set.
    #[inline(always)]
    pub fn has(&self, flags: u64) -> bool {
        self.flags.get() & flags != 0
    }

    pub fn add_flags(&self, flags: u64) {
        self.flags.set(self.flags.get() | flags);
    }

    pub fn remove_flags(&self, flags: u64) {
        self.flags.set(self.flags.get() & !flags);
    }

    /// Whether the collector has emptied the type, which now only waits to be freed.
    pub fn is_cleared(&self) -> bool {
        self.has(flags::READY) && !self.mro.is_set()
    }

    /// `tp_name`, for messages.
    pub fn name(&self) -> &str {
        // SAFETY: a type's name is a C string that it keeps alive, even after it is renamed.
        unsafe { CStr::from_ptr(self.raw_name.get()) }.to_str().unwrap_or("?")
    }

    /// The name without its module.
    pub fn short_name(&self) -> &str {
        let name = self.name();
        match self.as_heap_type().and_then(|class| class.short_name.get()?.to_str().ok().map(str::len)) {
            Some(length) => name.get(name.len().saturating_sub(length)..).unwrap_or(name),
            None => name.rsplit('.').next().unwrap_or(name),
        }
    }

    #[inline(always)]
    pub fn as_heap_type(&self) -> Option<&HeapType> {
        // SAFETY: the flag says so.
        self.has(flags::HEAP_TYPE).then(|| unsafe { self.cast() })
    }

    /// The docstring that the type was made with, and the signature at its start.
    pub fn documentation(&self) -> Documentation<'_> {
        // SAFETY: a type keeps its docstring alive.
        Documentation::of(self.name(), unsafe { text_of(self.doc.get()) })
    }

    /// The rows of `tp_members`.
    pub fn member_definitions(&self) -> impl Iterator<Item = &MemberDef> {
        // SAFETY: a type's table ends with a null name, and lives as long as the type does.
        unsafe { named_rows(self.members.get()) }
    }

    /// Calls `visit` on each type of the resolution order until it gives a result.
    #[inline]
    pub fn search_mro<R>(&self, mut visit: impl FnMut(&Type) -> Option<R>) -> Option<R> {
        let Some(mro) = self.mro.get() else {
            // The type is still being made, or was cleared.
            return visit(self)
                .or_else(|| std::iter::successors(self.base.get(), |it| it.base.get()).find_map(|it| visit(&it)));
        };
        // SAFETY: a resolution order holds only types.
        borrow_all(mro.items()).iter().find_map(|class| visit(unsafe { class.cast() }))
    }

    /// Whether this is `other` or derives from it. `__subclasscheck__` is not asked.
    #[inline]
    pub fn is_subtype(&self, other: &Type) -> bool {
        ptr::eq(self, other) || self.inherits(other)
    }

    pub(super) fn inherits(&self, other: *const Type) -> bool {
        // SAFETY: no Python code runs here, so neither changes.
        unsafe {
            match self.mro.peek() {
                Some(mro) => mro.iter().any(|class| ptr::addr_eq(class, other)),
                None => std::iter::successors(Some(self), |class| class.base.peek()).any(|it| ptr::eq(it, other)),
            }
        }
    }

    /// The dict that holds the type's own attributes. Whoever changes it calls [`Self::modified`]. A built-in type's is
    /// as rvm made it, whatever C has written since.
    pub fn attributes(&self) -> Owned<Dict> {
        self.dict.get().expect("a type has a dict from the moment it is made")
    }
}
