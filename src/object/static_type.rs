//! Built-in types: statics that the process makes ready on first use, in a heap of its own, and then never writes.

use std::cell::Cell;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::slots::{AsyncSlots, BufferSlots, MappingSlots, NumberSlots, SequenceSlots, Slot};
use super::{Args, Class, Definition, IntoPy, Layout, Object, Owned, PyResult, Type, flags, thread};
use crate::heap::Heap;
use crate::types::{self, Dict, Tuple};

#[repr(C)]
pub struct StaticType {
    class: Type,
    definition: &'static Definition,
    direct: DirectSlots,
    ready: AtomicBool,
}

/// Slots of a built-in type in the forms that need no tuple and dict.
pub struct DirectSlots {
    /// For positional arguments alone.
    pub call: Slot<UnboxedCall>,
    /// An item by its index, for a type whose items are bare numbers. These two run no Python code and raise nothing:
    /// wherever that would be due, they give `None` and do nothing.
    pub number_at: Slot<unsafe fn(&Object, i64) -> Option<super::Unboxed>>,
    pub set_number_at: Slot<NumberSetter>,
    pub new: Slot<DirectCall<Owned>>,
    pub init: Slot<DirectCall<()>>,
}

type UnboxedCall = unsafe fn(&Object, &[crate::interp::Operand<'_>]) -> PyResult<super::Unboxed>;
type NumberSetter = unsafe fn(&Object, i64, super::Unboxed) -> Option<()>;
type DirectCall<R> = unsafe fn(&Object, Args<'_>) -> PyResult<R>;

// SAFETY: the type is written only under the lock of `PROCESS`, before `ready` publishes it.
unsafe impl Sync for StaticType {}

/// What all instances share.
pub struct Process {
    /// Never collected or freed.
    heap: Option<Box<Heap>>,
    types: Vec<&'static StaticType>,
}

// SAFETY: the heap is used only under the lock.
unsafe impl Send for Process {}

static PROCESS: Mutex<Process> = Mutex::new(Process { heap: None, types: Vec::new() });

thread_local! {
    /// The types that this thread has begun while it holds the lock. They are published together.
    /// It has no destructor, so that a host can still call from its own destructors and `atexit` functions.
    static BEGUN: Cell<Option<ManuallyDrop<Vec<&'static StaticType>>>> = const { Cell::new(None) };
}

/// Locks the shared state. `fork` holds it, so that the child does not inherit it half-changed.
pub fn process() -> MutexGuard<'static, Process> {
    PROCESS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Process {
    /// The built-in types that have been used so far.
    pub fn types(&self) -> Vec<&'static Type> {
        self.types.iter().map(|it| &it.class).collect()
    }
}

impl StaticType {
    pub const fn new(definition: &'static Definition) -> Self {
        // SAFETY: every field of a type is a number, a nullable pointer or an option of one.
        let mut class: Type = unsafe { MaybeUninit::zeroed().assume_init() };
        class.header = Object::of_static::<Type>();
        class.raw_name = Cell::new(definition.name.as_ptr());
        class.basic_size = Cell::new(definition.basic_size);
        class.item_size = Cell::new(definition.item_size);
        class.flags = Cell::new(definition.type_flags());
        class.dealloc = Cell::new(Some(definition.dealloc));
        class.quiet_dealloc = Cell::new(if definition.ends_quietly { Some(definition.dealloc) } else { None });
        let free = if definition.collectable { super::free_collectable } else { super::free_plain };
        class.free = Cell::new(Some(free));
        let direct = DirectSlots {
            call: Cell::new(None),
            number_at: Cell::new(None),
            set_number_at: Cell::new(None),
            new: Cell::new(None),
            init: Cell::new(None),
        };
        Self { class, definition, direct, ready: AtomicBool::new(false) }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.definition.name.to_bytes() == name.as_bytes()
    }

    /// The type's address, for comparing with. It may not be ready.
    pub const fn as_type_ptr(&self) -> *const Type {
        &raw const self.class
    }

    #[cold]
    fn prepare(&self) {
        if self.ready.load(Ordering::Acquire) {
            return;
        }
        // SAFETY: only statics have this type.
        let this: &'static Self = unsafe { &*ptr::from_ref(self) };
        let Some(mut begun) = BEGUN.take() else { return this.prepare_under_lock() };
        let is_new = !begun.iter().any(|other| ptr::eq(*other, this));
        begun.extend(is_new.then_some(this));
        BEGUN.set(Some(begun));
        if is_new && this.build().is_err() {
            panic!("the built-in type {:?} could not be made", self.definition.name);
        }
    }

    fn prepare_under_lock(&'static self) {
        let mut process = process();
        if self.ready.load(Ordering::Acquire) {
            return;
        }
        let thread = thread();
        let set_aside = thread.exception.take();
        BEGUN.set(Some(ManuallyDrop::default()));
        let begun = thread.with_heap(process.heap.get_or_insert_with(Heap::new), || {
            // The core types come first and together, since all types are made of their instances.
            prepare_core_types();
            self.prepare();
            let begun = BEGUN.take().map(ManuallyDrop::into_inner).unwrap_or_default();
            begun.iter().for_each(|it| immortalize_deeply(&it.class));
            begun
        });
        thread.exception.set(set_aside);
        begun.iter().for_each(|it| it.ready.store(true, Ordering::Release));
        process.types.extend(begun);
    }

    fn build(&'static self) -> PyResult<()> {
        let Self { class, definition, .. } = self;
        if !ptr::eq(definition.base, self) {
            // SAFETY: a definition's base is a static.
            let base: &Type = unsafe { &*definition.base };
            class.base.set(base.retain());
        }
        class.doc.set(if definition.doc.is_empty() { ptr::null() } else { definition.doc.as_ptr() });
        class.dict_offset.set(definition.dict_offset as isize);
        class.weaklist_offset.set(definition.weaklist_offset as isize);
        class.vectorcall_offset.set(definition.vectorcall_offset as isize);
        if definition.collectable {
            class.traverse.set(Some(definition.traverse));
            class.clear.set(Some(definition.clear));
        }
        // C code walks these without looking for a null. Each kind of table ends with a null name.
        static EMPTY_TABLE: [usize; 5] = [0; _];
        class.methods.set(EMPTY_TABLE.as_ptr().cast());
        class.members.set(EMPTY_TABLE.as_ptr().cast());
        class.properties.set(EMPTY_TABLE.as_ptr().cast());
        class.dict.set(Dict::new()?);
        definition.members.iter().for_each(|members| (members.install_slots)(class));
        let inherits_iter = class.base.get().is_some_and(|base| base.iter.get().is_some());
        if class.next.get().is_some() && class.iter.get().is_none() && !inherits_iter {
            class.iter.set(Some(super::self_iterator));
        }
        (definition.setup)(class)?;
        // SAFETY: the members are those of the type's own definition.
        unsafe { types::class::ready_with(class, definition.members) }?;
        class.assign_version();
        Ok(())
    }
}

/// Makes all that a built-in type refers to immortal, so that no two threads ever count the same object.
fn immortalize_deeply(class: &Type) {
    unsafe extern "C" fn visit(object: &Object, _: *mut std::ffi::c_void) -> i32 {
        if object.is_immortal() {
            return 0;
        }
        object.immortalize();
        if let Some(text) = object.downcast::<types::Str>() {
            text.hash_value();
            assert!(text.to_str().is_ok(), "a built-in type's text has no surrogates");
        }
        if let Some(traverse) = object.class().traverse.get().filter(|_| object.is_collectable()) {
            super::untrack(object);
            // SAFETY: the slot is the object's own type's.
            unsafe { traverse(object, visit, ptr::null_mut()) };
        }
        0
    }
    let tuples = [&class.bases, &class.mro].map(|field| field.get().map(Owned::<Tuple>::into_object));
    for root in tuples.into_iter().flatten().chain([class.attributes().into_object()]) {
        // SAFETY: the function does not use its second argument.
        unsafe { visit(&root, ptr::null_mut()) };
    }
    class.attributes().share();
}

impl Deref for StaticType {
    type Target = Type;

    #[inline(always)]
    fn deref(&self) -> &Type {
        if !self.ready.load(Ordering::Acquire) {
            self.prepare();
        }
        &self.class
    }
}

impl IntoPy for &StaticType {
    fn into_py(self) -> PyResult<Owned> {
        Ok(self.to_object())
    }
}

/// Readies the types whose instances are statics or are made without the check in [`Class::type_object`].
pub(super) fn prepare_core_types() {
    use types::*;
    let core = [Object::type_object, Type::type_object, Str::type_object, Tuple::type_object, Dict::type_object];
    let plain = [Int::type_object, Bool::type_object, Float::type_object, Bytes::type_object, List::type_object];
    let singletons = [NoneType::type_object, NotImplementedType::type_object, EllipsisType::type_object];
    for type_object in core.into_iter().chain(plain).chain(singletons) {
        type_object();
    }
}

macro_rules! own_tables {
    ($($name:ident: $field:ident -> $table:ty),*) => {$(
        /// The table to fill for a built-in type that is being made.
        pub fn $name(&self) -> &$table {
            assert!(self.has(flags::SHARED) && !self.has(flags::READY));
            if self.$field.get().is_null() {
                self.$field.set(Box::into_raw(Box::default()));
            }
            // SAFETY: the table is never freed.
            unsafe { &*self.$field.get() }
        }
    )*};
}

impl Type {
    /// The static that a built-in type lies in.
    #[inline(always)]
    pub fn as_static_type(&self) -> Option<&'static StaticType> {
        // SAFETY: only the type at the start of such a static has the flag.
        self.has(flags::SHARED).then(|| unsafe { &*self.at_offset(0) })
    }

    pub fn definition(&self) -> Option<&'static Definition> {
        self.as_static_type().map(|class| class.definition)
    }

    pub fn direct_slots(&self) -> Option<&'static DirectSlots> {
        self.as_static_type().map(|class| &class.direct)
    }

    /// Whether the class's items are numbers that have no objects, as an array's are.
    pub fn holds_numbers(&self) -> bool {
        self.direct_slots().is_some_and(|slots| slots.number_at.get().is_some())
    }

    /// The nearest of the type and its bases that is built in.
    #[inline]
    pub fn built_in_base(&self) -> (&'static Type, &'static DirectSlots) {
        // SAFETY: no Python code runs here, so no base changes.
        let mut lineage = std::iter::successors(Some(self), |class| unsafe { class.base.peek() });
        let found = lineage.find_map(Type::as_static_type).expect("every type derives from `object`");
        (&found.class, &found.direct)
    }

    own_tables!(
        own_number: number_table -> NumberSlots,
        own_sequence: sequence_table -> SequenceSlots,
        own_mapping: mapping_table -> MappingSlots,
        own_async: async_table -> AsyncSlots,
        own_buffer: buffer_table -> BufferSlots
    );
}
