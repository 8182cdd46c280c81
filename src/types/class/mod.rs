//! `object` and `type`: making classes, and what they and their instances do.

mod attributes;
mod create;
pub mod instance;
mod mro;
mod pickling;
mod proxy;
mod ready;
mod rebase;
mod root;
mod watching;

use std::mem::offset_of;

pub use create::{calculate_metaclass, create, new_class};
pub use mro::best_base;
pub use proxy::Super;
pub use ready::{ready, ready_all, ready_with};
pub use root::merge_class_names;
pub use watching::TypeWatcher;

use crate::object::attribute::attribute_name;
pub use crate::object::heap_type::{allocate_heap_type, copy_text};
use crate::object::{HeapType, MemberDef, construct, flags, heap_type, special};
use crate::prelude::*;
use crate::types::exception::name_missing_attribute;
use crate::types::union;

/// type(object) gives an object's class, and type(name, bases, namespace) makes a new class.
#[class(
    name = "type", export = "PyType_Type", subclass_flag = TYPE_SUBCLASS, flags(BASE_TYPE, ITEMS_AT_END),
    basic_size = size_of::<HeapType>(), item_size = size_of::<MemberDef>(), dealloc = heap_type::dealloc,
    setup = set_up, vectorcall_offset = offset_of!(Type, vectorcall), include(attributes::ATTRIBUTES)
)]
impl Type {
    #[slot(new)]
    fn new_class(metaclass: &Type, args: Args<'_>) -> PyResult<Owned> {
        create(metaclass, args)
    }

    #[slot(init)]
    fn check_arguments(&self, args: Args<'_>) -> PyResult<()> {
        match args.positional().len() {
            1 if args.has_keywords() => Err(raise!(TypeError, "type.__init__() takes no keyword arguments")),
            1 | 3 => Ok(()),
            _ => Err(raise!(TypeError, "type.__init__() takes 1 or 3 arguments")),
        }
    }

    #[slot(repr)]
    fn class_repr(&self) -> PyResult<Owned<Str>> {
        match self.module_name().filter(|module| **module != *"builtins") {
            Some(module) => Str::format(format_args!("<class '{module}.{}'>", self.qualified_name()?)),
            None => Str::format(format_args!("<class '{}'>", self.name())),
        }
    }

    #[slot(or)]
    fn unite(left: &Object, right: &Object) -> PyResult<Owned> {
        union::or(left, right)
    }

    #[slot(getattr)]
    fn get_class_attribute(&self, name: &Str) -> PyResult<Owned> {
        self.class_attribute(attribute_name(name)?)?.ok_or_else(|| self.no_class_attribute(name))
    }

    fn no_class_attribute(&self, name: &Str) -> Raised {
        raise!(AttributeError, "type object '{}' has no attribute '{name}'", self.name())
    }

    /// What `type.__getattribute__` finds, or `None` if there is nothing of that name.
    pub fn class_attribute(&self, name: &Str) -> PyResult<Option<Owned>> {
        self.ensure_ready()?;
        self.generic_attribute_among(name, || self.lookup(name).map(|own| own.bind(None, self)).transpose())
    }

    #[slot(setattr)]
    pub fn set_class_attribute(&self, name: &Str, value: Option<&Object>) -> PyResult<()> {
        if self.has(flags::IMMUTABLE) {
            let name = name.as_object().repr()?;
            return Err(raise!(TypeError, "cannot set {name} attribute of immutable type '{}'", self.name()));
        }
        let name = attribute_name(name)?.to_exact()?.intern()?;
        if self.class().lookup(&name).is_some_and(|it| it.is_data_descriptor()) {
            return self.set_generic_attribute(&name, value);
        }
        match self.store(&name, value)? {
            None if value.is_none() => Err(name_missing_attribute(self.no_class_attribute(&name), self, &name)),
            _ => Ok(()),
        }
    }

    /// Sets or removes an entry of the type's dict, and returns the old value.
    ///
    /// Caches and slots are brought up to date before anything is released, so no finalizer sees a stale one.
    pub fn store(&self, name: &Str, value: Option<&Object>) -> PyResult<Option<Owned>> {
        // C code can give attributes to a type that it has made by hand, before it readies it.
        let dict = self.dict.get_or_try_init(Dict::new)?;
        let old = value.map_or_else(|| dict.remove(name), |value| dict.replace(name, value.retain()))?;
        self.modified();
        if self.has(flags::READY | flags::READYING) {
            special::update_slots_named(self, name)?;
        }
        Ok(old)
    }

    /// The type, its `__base__`, and so on up to `object`.
    pub fn lineage(&self) -> impl Iterator<Item = Owned<Type>> + use<> {
        std::iter::successors(Some(self.retain()), |class| class.base.get())
    }

    /// The type and its subclasses at any depth, each once, leaving out the branches that `include` refuses.
    pub fn family(&self, include: &dyn Fn(&Type) -> bool) -> PyResult<HeapVec<Owned<Type>>> {
        let (mut family, mut seen) = (HeapVec::collect([self.retain()])?, rustc_hash::FxHashSet::default());
        let mut next = 0;
        while let Some(class) = family.get(next) {
            let subclasses = class.subclass_list()?;
            family.extend(subclasses.into_iter().filter(|subclass| seen.insert(subclass.id()) && include(subclass)))?;
            next += 1;
        }
        Ok(family)
    }

    /// The direct bases.
    pub fn base_list(&self) -> Vec<Owned<Type>> {
        let bases = self.bases.get();
        bases.iter().flat_map(|bases| bases.iter()).filter_map(Object::downcast).map(Type::retain).collect()
    }
}

fn set_up(class: &Type) -> PyResult<()> {
    class.is_gc.set(Some(heap_type::is_heap_type));
    class.call.set(Some(construct::call_class));
    class.vectorcall.set(Some(vectorcall!(Type::instantiate)));
    Ok(())
}
