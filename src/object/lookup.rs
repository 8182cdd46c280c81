//! Finding an attribute along a type's resolution order: version tags, the instance's cache, and its invalidation.

use std::cell::{Cell, UnsafeCell};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Field, Layout, Object, Owned, PyResult, Type, flags, instance, thread};
use crate::heap::{self, HeapVec};
use crate::types::Str;

/// In entries. The cache starts small, for the sake of idle instances, and grows while it misses often.
const FIRST_CACHE_SIZE: usize = 512;
const LARGEST_CACHE_SIZE: usize = 8192;
/// A type that has used up this many versions changes too often to be worth caching.
const MOST_VERSIONS: u16 = 1000;

/// Static types, which instances can share, draw their versions from this. None repeats.
static LAST_STATIC_VERSION: AtomicU32 = AtomicU32::new(0);
/// Above this each instance counts for its own classes, so that none can use up another's versions.
const STATIC_VERSIONS: u32 = 1 << 26;

pub(super) struct Entry {
    version: Cell<u32>,
    /// One more than where instances have the attribute inline. Zero if their shape lacked the name when last asked.
    pub inline_place: Cell<u32>,
    name: Field<Str>,
    /// Not counted: the type's dict holds it for as long as the version is current.
    pub value: Cell<*const Object>,
}

pub(super) struct LookupCache {
    /// Their number is a power of two.
    entries: UnsafeCell<Box<[Entry]>>,
    /// How many have been displaced since it last grew.
    displaced: Cell<usize>,
    /// The last that one of the instance's classes got.
    last_version: Cell<u32>,
}

fn empty_entries(count: usize) -> Box<[Entry]> {
    // SAFETY: zeroes are an entry that matches nothing.
    unsafe { Box::new_zeroed_slice(count).assume_init() }
}

impl LookupCache {
    pub fn new() -> Self {
        let entries = empty_entries(FIRST_CACHE_SIZE).into();
        Self { entries, displaced: Cell::new(0), last_version: Cell::new(STATIC_VERSIONS) }
    }

    /// They move when a look-up is cached.
    #[inline(always)]
    fn entries(&self) -> &[Entry] {
        // SAFETY: no caller keeps them that long.
        unsafe { &*self.entries.get() }
    }

    #[inline(always)]
    fn entry(&self, version: u32, name: &Str) -> &Entry {
        // SAFETY: the index is masked.
        unsafe { self.entries().get_unchecked((version as usize ^ name.id() >> 4) & (self.entries().len() - 1)) }
    }

    fn make_way(&self, version: u32, name: &Str) -> &Entry {
        let size = self.entries().len();
        self.displaced.update(|count| count + usize::from(self.entry(version, name).name.is_set()));
        if self.displaced.get() > 2 * size && size < LARGEST_CACHE_SIZE {
            self.displaced.set(0);
            // SAFETY: no entry is borrowed, and releasing exact strings runs no Python code.
            drop(unsafe { self.entries.get().replace(empty_entries(4 * size)) });
        }
        self.entry(version, name)
    }

    pub fn clear(&self) {
        self.entries().iter().filter(|entry| entry.name.is_set()).for_each(|entry| entry.name.set(None));
    }
}

impl Type {
    /// The attribute as the first dict along the resolution order has it, with no descriptor applied.
    #[inline]
    pub fn lookup(&self, name: &Str) -> Option<Owned> {
        // SAFETY: the value is retained at once.
        match unsafe { self.cached(name) } {
            Some((found, _)) => found.map(Object::retain),
            None => self.lookup_and_cache(name),
        }
    }

    /// The same and its entry, if the cache has that.
    ///
    /// # Safety
    /// Neither is used after another look-up, or anything that can run Python code.
    #[inline(always)]
    pub(super) unsafe fn cached<'a>(&self, name: &Str) -> Option<(Option<&'a Object>, &'a Entry)> {
        let version = self.version.get();
        let entry = instance().lookup_cache.entry(version, name);
        // SAFETY: no entry has version zero, so the type is as it was when the entry was made.
        (entry.version.get() == version && entry.name.holds(name))
            .then(|| (unsafe { entry.value.get().as_ref() }, entry))
    }

    /// Tells the cache, if it has the name, of a position that the shape may have got since.
    pub(super) fn cache_position(&self, name: &Str, position: usize) {
        // SAFETY: the entry is written at once.
        unsafe { self.cached(name) }.inspect(|(_, entry)| entry.inline_place.set(position as u32 + 1));
    }

    /// [`Self::lookup`] for a name that is not worth a place in the cache, or a type that is still changing.
    pub fn lookup_uncached(&self, name: &Str) -> Option<Owned> {
        self.search_mro(|class| class.own_entry(name))
    }

    #[inline(never)]
    fn lookup_and_cache(&self, name: &Str) -> Option<Owned> {
        if !self.has(flags::READY | flags::READYING | flags::HEAP_TYPE | flags::SHARED) {
            // Old extensions leave their types to be readied on first use.
            self.ensure_ready().map_err(super::Raised::clear).ok()?;
        }
        // A key's `__eq__` can change the type during the search, so the version is read first and checked after.
        // It can also give another class to the instance that this one is borrowed from.
        let (version, _kept) = (self.assign_version(), self.retain());
        let found = self.lookup_uncached(name);
        if version == Some(self.version.get()) && name.is_exact::<Str>() && !thread().is_building_shared() {
            let entry = instance().lookup_cache.make_way(self.version.get(), name);
            let position = self.shape().and_then(|shape| shape.position(name));
            entry.inline_place.set(position.map_or(0, |position| position as u32 + 1));
            entry.version.set(self.version.get());
            entry.value.set(found.as_deref().map_or(ptr::null(), ptr::from_ref));
            entry.name.set(name.retain());
        }
        found
    }

    /// The type's version, given now if it has none. A type has one only while all its bases do.
    pub fn assign_version(&self) -> Option<u32> {
        if self.version.get() == 0 {
            if !self.has(flags::READY) || self.versions_used.get() >= MOST_VERSIONS {
                return None;
            }
            // Going from the far end of the resolution order reaches each base after its own bases.
            for class in self.mro.get()?.iter().rev().filter_map(Object::downcast::<Type>).chain([self]) {
                if class.version.get() == 0 {
                    if class.versions_used.get() >= MOST_VERSIONS {
                        return None;
                    }
                    class.version.set(class.next_version()?);
                    class.versions_used.set(class.versions_used.get() + 1);
                }
            }
        }
        Some(self.version.get())
    }

    fn next_version(&self) -> Option<u32> {
        if self.has(flags::HEAP_TYPE) && !self.has(flags::SHARED) {
            let last = &instance().lookup_cache.last_version;
            return last.get().checked_add(1).inspect(|&version| last.set(version));
        }
        let next = |last| (last < STATIC_VERSIONS).then_some(last + 1);
        LAST_STATIC_VERSION.try_update(Ordering::Relaxed, Ordering::Relaxed, next).ok().map(|last| last + 1)
    }

    pub fn last_version() -> u32 {
        instance().lookup_cache.last_version.get()
    }

    /// Stops the type from having a version for good, as when its resolution order holds types that are not its bases.
    pub fn forbid_versions(&self) {
        self.modified();
        self.versions_used.set(MOST_VERSIONS);
    }

    /// Invalidates all that is cached about this type and its subclasses.
    ///
    /// Call it after changing the dict and before releasing any old value, with no Python code in between. Then no
    /// lookup can cache what is about to go, and no cache outlives it. C tools' watchers are called at the end.
    pub fn modified(&self) {
        if self.has(flags::SHARED) {
            return self.forget_shared_lookups();
        }
        if self.version.get() == 0 {
            return;
        }
        let (mut stale, mut watched) = (vec![NonNull::from(self)], Vec::new());
        while let Some(class) = stale.pop() {
            // SAFETY: a type leaves its bases' lists before it is freed, and no Python code runs here.
            let class = unsafe { class.as_ref() };
            if class.version.replace(0) != 0 {
                class.with_subclass_list(|list| stale.extend(list.iter()));
                watched.extend((class.watched.get() != 0 && class.reference_count() != 0).then(|| class.retain()));
            }
        }
        watched.iter().for_each(|class| class.tell_watchers());
    }

    /// For a built-in type, whose version cannot change, after C has written to the instance's copy of its dict.
    #[cold]
    fn forget_shared_lookups(&self) {
        if !self.has(flags::READY) || thread().is_building_shared() {
            return;
        }
        instance().lookup_cache.clear();
        let lists = instance().subclasses_of_shared.borrow();
        // SAFETY: the lists hold types that have not been freed. One with a count of zero is about to be.
        let all = lists.values().flat_map(|list| list.iter()).map(|class| unsafe { class.as_ref() });
        let heirs: Vec<_> =
            all.filter(|it| it.reference_count() > 0 && it.is_subtype(self)).map(Type::retain).collect();
        drop(lists);
        heirs.iter().for_each(|class| class.modified());
    }

    /// Gives `use_it` the list of direct subclasses. It must run no Python code.
    fn with_subclass_list<R>(&self, use_it: impl FnOnce(&mut HeapVec<NonNull<Type>>) -> R) -> R {
        if self.has(flags::SHARED) {
            return use_it(instance().subclasses_of_shared.borrow_mut().entry(self).or_default());
        }
        // SAFETY: the list is the type's own, and nothing else is looking at it.
        use_it(self.subclasses.get().map_or(&mut HeapVec::new(), |mut list| unsafe { list.as_mut() }))
    }

    /// Records a direct subclass. Built-in subclasses are not recorded: see [`super::Process::types`].
    pub fn add_subclass(&self, subclass: &Type) -> PyResult<()> {
        if subclass.has(flags::SHARED) {
            return Ok(());
        }
        if !self.has(flags::SHARED) && self.subclasses.get().is_none() {
            self.subclasses.set(Some(heap::allocate_zeroed(size_of::<HeapVec<NonNull<Type>>>())?.cast()));
        }
        self.with_subclass_list(|list| list.push(NonNull::from(subclass)))
    }

    /// Forgets a direct subclass, which must happen before that is freed.
    pub fn remove_subclass(&self, subclass: &Type) {
        self.with_subclass_list(|list| {
            list.iter().rposition(|it| ptr::eq(it.as_ptr(), subclass)).map(|index| list.remove(index));
        });
        if !self.has(flags::SHARED) && self.with_subclass_list(|list| list.is_empty()) {
            // SAFETY: the block holds the type's own list, which nothing else points to.
            self.subclasses.take().inspect(|list| unsafe {
                list.drop_in_place();
                heap::free(list.cast());
            });
        }
    }

    /// The living direct subclasses that are not built in, oldest first.
    pub fn subclass_list(&self) -> PyResult<HeapVec<Owned<Type>>> {
        let list = self.with_subclass_list(|list| list.to_vec());
        // SAFETY: the list holds types that have not been freed. One with a count of zero is about to be.
        let types = list.iter().map(|class| unsafe { class.as_ref() }).filter(|class| class.reference_count() > 0);
        HeapVec::collect(types.filter(|class| !class.is_cleared()).map(Type::retain))
    }
}
