//! Assigning `__class__` and `__bases__`, which is allowed only between classes with the same layout.

use std::ptr::{NonNull, fn_addr_eq};

use super::{best_base, instance, mro, special};
use crate::object::slots::Destructor;
use crate::object::{check_stack, flags};
use crate::prelude::*;

const MANAGED: u64 = flags::MANAGED_DICT | flags::MANAGED_WEAKREF | flags::INLINE_VALUES;

/// The furthest base whose instances are laid out and released just as those of the class are.
fn layout_origin(class: &Type) -> Owned<Type> {
    let layout = |it: &Type| {
        let offsets = (it.dict_offset.get().max(0), it.weaklist_offset.get().max(0));
        (it.basic_size.get(), it.item_size.get(), offsets)
    };
    let adds_nothing = |class: &Type, base: &Type| {
        let releases_alike = [Some(instance::dealloc as Destructor), base.dealloc.get()].into_iter().flatten();
        let is_released_alike =
            class.dealloc.get().is_some_and(|own| releases_alike.clone().any(|it| fn_addr_eq(it, own)));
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
fn check_compatible(old: &Type, new: &Type, attribute: &str, same_flags: u64) -> PyResult<()> {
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

pub(super) fn set_class(object: &Object, value: &Object) -> PyResult<()> {
    let Some(new) = value.downcast::<Type>() else {
        return Err(raise!(TypeError, "__class__ must be set to a class, not '{}' object", value.type_name()));
    };
    crate::runtime::audit("object.__setattr__", || (object, name!("__class__"), value))?;
    let old = object.class().retain();
    let are_modules = object.is_a::<Module>() && new.is_subtype(Module::type_object());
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
        object.instance_dict()?;
    }
    // SAFETY: the layouts agree, and an object counts its class exactly when that is a heap type.
    unsafe {
        let current = NonNull::from(object.class());
        object.set_class(if new.has(flags::HEAP_TYPE) { new.retain().into_raw().as_ref() } else { new });
        if current.as_ref().has(flags::HEAP_TYPE) {
            drop(Owned::<Type>::from_raw(current));
        }
    }
    Ok(())
}

/// A class, with the order that it had and the one that it was given.
type Change = (Owned<Type>, Option<Owned<Tuple>>, Option<Owned<Tuple>>);

fn recompute_orders(class: &Type, changes: &mut HeapVec<Change>) -> PyResult<()> {
    check_stack(" while assigning __bases__")?;
    poll()?;
    let before = class.mro.get();
    if !mro::recompute(class)? {
        return Ok(());
    }
    changes.push((class.retain(), before, class.mro.get()))?;
    class.subclass_list()?.iter().try_for_each(|subclass| recompute_orders(subclass, changes))
}

/// Changes the fields, and the lists of subclasses with them.
fn relink(class: &Type, bases: Option<Owned<Tuple>>, base: Option<Owned<Type>>) -> PyResult<()> {
    class.modified();
    class.base_list().iter().for_each(|base| base.remove_subclass(class));
    let _old = (class.bases.replace(bases), class.base.replace(base));
    class.base_list().iter().try_for_each(|base| base.add_subclass(class))
}

pub(super) fn set_bases(class: &Type, value: &Object) -> PyResult<()> {
    let Some(bases) = value.downcast::<Tuple>() else {
        return Err(raise!(
            TypeError,
            "can only assign tuple to {}.__bases__, not {}",
            class.name(),
            value.type_name()
        ));
    };
    if bases.is_empty() {
        return Err(raise!(TypeError, "can only assign non-empty tuple to {}.__bases__, not ()", class.name()));
    }
    for item in bases.iter() {
        let Some(base) = item.downcast::<Type>() else {
            return Err(raise!(
                TypeError,
                "{}.__bases__ must be tuple of classes, not '{}'",
                class.name(),
                item.type_name()
            ));
        };
        if base.is_subtype(class) || base.lineage().any(|it| it.is(class)) {
            return Err(raise!(TypeError, "a __bases__ item causes an inheritance cycle"));
        }
    }
    let (base, old_base, old_bases) = (best_base(bases)?, class.base.get(), class.bases.get());
    if let Some(old_base) = &old_base {
        check_compatible(old_base, &base, "__bases__", MANAGED & !flags::INLINE_VALUES)?;
    }
    let mut changes = HeapVec::new();
    let result = relink(class, Some(bases.retain()), Some(base)).and_then(|()| recompute_orders(class, &mut changes));
    if result.is_err() {
        // A metaclass's `mro` may have assigned again meanwhile, and that stands.
        for (class, before, after) in changes.iter().rev() {
            if after.as_ref().is_some_and(|after| class.mro.holds(after)) {
                class.mro.set(before.clone());
                class.modified();
            }
        }
        if class.bases.holds(bases) {
            relink(class, old_bases, old_base)?;
        }
        return result;
    }
    class.family(&|_| true)?.iter().for_each(|class| special::update_all_slots(class));
    Ok(())
}
