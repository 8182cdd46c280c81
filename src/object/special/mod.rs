//! Special methods and slots, in both directions: a native slot shows as a method, and a method fills a slot.

mod buffer;
mod dispatch;
mod table;
mod wrap;

use std::ptr;

pub use dispatch::{
    call_python_call, call_python_init, call_python_new, dispatch_call, dispatch_init, dispatch_new, expect_none,
};
pub use table::{Address, SpecialMethod};
use table::{Convention, SPECIAL_METHODS};

use crate::object::{flags, not_an_iterator, unhashable};
use crate::prelude::*;
use crate::types::descriptor::SlotWrapper;

/// The slots that a type has filled itself.
pub struct OwnSlots<'a> {
    class: &'a Type,
    slots: Vec<(&'static SpecialMethod, Address)>,
}

impl<'a> OwnSlots<'a> {
    /// Take them before the type inherits any.
    pub fn of(class: &'a Type) -> Self {
        let shown = SPECIAL_METHODS.iter().filter(|method| method.convention != Convention::Hidden);
        let slots = shown.map(|method| (method, method.place.read(class))).filter(|(_, function)| !function.is_null());
        Self { class, slots: slots.collect() }
    }

    /// Shows them as methods in the type's dict. Of two slots with one name, the first counts.
    pub fn add_wrappers(self) -> PyResult<()> {
        let dict = self.class.attributes();
        for (method, function) in self.slots {
            if function == unhashable as Address {
                dict.set_default(method.name, none())?;
            } else if !dict.has(method.name)? {
                // SAFETY: the function was read from the method's slot of this very type.
                let wrapper = unsafe { SlotWrapper::new(self.class, method, function) }?;
                dict.replace(method.name, wrapper.into_object())?;
            }
        }
        Ok(())
    }
}

/// The methods, grouped by the slot that they share.
fn groups() -> impl Iterator<Item = &'static [SpecialMethod]> {
    SPECIAL_METHODS.chunk_by(|first, second| first.place == second.place)
}

/// Sets all of a class's slots from the methods that it has or inherits.
pub fn update_all_slots(class: &Type) {
    groups().for_each(|group| update_slot(class, group));
}

/// Follows a change to one of the class's attributes, in the class and in the subclasses that see it.
pub fn update_slots_named(class: &Type, name: &Str) -> PyResult<()> {
    if !name.raw_bytes().starts_with(b"__") {
        return Ok(());
    }
    let affected = || groups().filter(|group| group.iter().any(|method| *method.name == *name));
    if affected().next().is_none() {
        return Ok(());
    }
    let sees_it = |subclass: &Type| subclass.attributes().get_str(name).is_none();
    for class in class.family(&sees_it)? {
        affected().for_each(|group| update_slot(&class, group));
    }
    Ok(())
}

/// Whether the type has filled exactly one slot of this name, and it is another than this method's.
fn is_served_elsewhere(class: &Type, method: &SpecialMethod) -> bool {
    let mut filled = SPECIAL_METHODS.iter().filter(|it| *it.name == *method.name && !it.place.read(class).is_null());
    matches!((filled.next(), filled.next()), (Some(only), None) if only.place != method.place)
}

/// Gives a slot the native function that all its methods stand for, or else the function that calls them.
fn update_slot(class: &Type, group: &'static [SpecialMethod]) {
    let Some(slot) = group[0].place.cell(class) else { return };
    let (mut native, mut dispatcher, mut needs_dispatcher): (Address, Address, _) = (ptr::null(), ptr::null(), false);
    for method in group {
        let Some(found) = class.lookup_uncached(method.name) else {
            if method.convention == Convention::Next {
                native = not_an_iterator as Address;
            }
            continue;
        };
        if let Some(wrapper) = found.exact::<SlotWrapper>()
            && let Some(wrapped) = wrapper.method().filter(|it| *it.name == *method.name)
        {
            let fits = (native.is_null() || native == wrapper.function())
                && wrapped.convention == method.convention
                && class.is_subtype(wrapper.owner())
                // `object.__setattr__` would write a class's dict behind the back of its caches.
                && !(class.has(flags::TYPE_SUBCLASS)
                    && wrapper.owner().is(Object::type_object())
                    && matches!(method.name.as_ascii(), Some("__setattr__" | "__delattr__")));
            if fits {
                native = wrapper.function();
            }
            needs_dispatcher |= !fits;
            if (fits && group.len() == 1) || !is_served_elsewhere(class, method) {
                dispatcher = method.dispatcher;
            }
        } else if method.dispatcher == dispatch_new as Address && super::construct::is_native_new(&found) {
            // The type's layout decides which native `__new__` is safe, not the order of its bases.
            native = super::construct::native_new_of(class).map_or(ptr::null(), |new| new as Address);
        } else if method.convention == Convention::Hash && found.is_none() {
            native = unhashable as Address;
        } else {
            (dispatcher, needs_dispatcher) = (method.dispatcher, true);
        }
    }
    let chosen = if needs_dispatcher || native.is_null() { dispatcher } else { native };
    if chosen != slot.replace(chosen) {
        // These flags vouch for the native function.
        match group[0].convention {
            Convention::Call => class.remove_flags(flags::HAVE_VECTORCALL),
            Convention::DescriptorGet => class.remove_flags(flags::METHOD_DESCRIPTOR),
            _ => {}
        }
    }
}
