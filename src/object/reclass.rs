//! Assigning `__class__`, which is allowed only between classes with the same layout.

use std::ptr::NonNull;

use super::heap_instance::has_our_dealloc;
use super::{flags, former_classes};
use crate::prelude::*;

pub const MANAGED: u64 = flags::MANAGED_DICT | flags::MANAGED_WEAKREF | flags::INLINE_VALUES;

/// The furthest base whose instances are laid out and released just as those of the class are.
fn layout_origin(class: &Type) -> Owned<Type> {
    let layout = |it: &Type| {
        let offsets = (it.dict_offset.get().max(0), it.weaklist_offset.get().max(0));
        (it.basic_size.get(), it.item_size.get(), offsets)
    };
    let adds_nothing = |class: &Type, base: &Type| {
        let dealloc = |it: &Type| it.dealloc.get().map(|slot| slot as usize);
        let is_released_alike = has_our_dealloc(class) || dealloc(class) == dealloc(base);
        // Built-in types may share a deallocator by accident, and still keep different things in their fields.
        layout(class) == layout(base) && is_released_alike && (!class.has(flags::SHARED) || class.is_exception_class())
    };
    let origin = class.lineage().find(|class| class.base.get().is_none_or(|base| !adds_nothing(class, &base)));
    origin.unwrap_or_else(|| class.retain())
}

fn add_the_same_slots(first: &Type, second: &Type) -> PyResult<bool> {
    let slots = |class: &Type| class.as_heap_type()?.slot_names.get();
    let bases = [first, second].map(|class| class.base.get().map(|base| layout_origin(&base).id()));
    match (slots(first), slots(second)) {
        (Some(one), Some(other)) if bases[0] == bases[1] => one.equals(&other),
        _ => Ok(false),
    }
}

/// `same_flags` must agree too: those that a class does not simply pass on to its subclasses are left out for bases.
pub fn check_compatible(old: &Type, new: &Type, attribute: &str, same_flags: u64) -> PyResult<()> {
    let differs =
        |what| Err(raise!(TypeError, "{attribute} assignment: '{}' {what} differs from '{}'", new.name(), old.name()));
    if old.free.get().map(|it| it as usize) != new.free.get().map(|it| it as usize) {
        return differs("deallocator");
    }
    let (from, to) = (layout_origin(old), layout_origin(new));
    let is_same =
        (from.is(&to) || add_the_same_slots(&from, &to)?) && (old.flags.get() ^ new.flags.get()) & same_flags == 0;
    if is_same { Ok(()) } else { differs("object layout") }
}

impl Object {
    /// `self.__class__ = value`.
    pub fn assign_class(&self, value: &Object) -> PyResult<()> {
        let Some(new) = value.downcast::<Type>() else {
            return Err(raise!(TypeError, "__class__ must be set to a class, not '{}' object", value.type_name()));
        };
        crate::runtime::audit("object.__setattr__", || (self, name!("__class__"), value))?;
        let old = self.class().retain();
        let are_modules = self.is_a::<Module>() && new.is_subtype(Module::type_object());
        if !are_modules && (old.has(flags::IMMUTABLE) || new.has(flags::IMMUTABLE)) {
            return Err(raise!(
                TypeError,
                "__class__ assignment only supported for mutable types or ModuleType subclasses"
            ));
        }
        if !new.has(flags::READY) {
            return Err(raise!(TypeError, "__class__ assignment: '{}' is still being made", new.name()));
        }
        check_compatible(&old, new, "__class__", MANAGED)?;
        if old.has(flags::INLINE_VALUES) {
            self.instance_dict()?;
        }
        former_classes::remember(self, new)?;
        // SAFETY: the layouts agree, the old class is remembered, and an object counts its class if that is a heap type.
        unsafe {
            let current = NonNull::from(self.class());
            self.set_class(if new.has(flags::HEAP_TYPE) { new.retain().into_raw().as_ref() } else { new });
            if current.as_ref().has(flags::HEAP_TYPE) {
                drop(Owned::<Type>::from_raw(current));
            }
        }
        Ok(())
    }
}
