//! Finishing a type, be it built in, made by a `class` statement or an extension's.

use super::mro;
use crate::object::special::OwnSlots;
use crate::object::{MANAGED_WEAKLIST_OFFSET, Members, construct, flags, heap_instance, inherit, unhashable};
use crate::prelude::*;
use crate::types::descriptor::add_descriptors;

/// Finishes a type: its resolution order, its inherited slots, and the descriptors in its dict.
#[expect(unsafe_code)]
pub fn ready(class: &Type) -> PyResult<()> {
    // SAFETY: there are no members.
    unsafe { ready_with(class, &[]) }
}

/// The same with `members`, on top of what the type's own C tables list.
///
/// # Safety
/// The members were written for the layout of the class.
#[expect(unsafe_code)]
pub unsafe fn ready_with(class: &Type, members: &[&Members]) -> PyResult<()> {
    if class.has(flags::READY | flags::READYING) {
        return Ok(());
    }
    if !class.has(flags::HEAP_TYPE) {
        class.add_flags(flags::IMMUTABLE);
        class.immortalize();
    }
    class.add_flags(flags::READYING);
    // SAFETY: as the caller promises.
    let result = unsafe { finish(class, members) };
    class.remove_flags(flags::READYING);
    result.map(|()| class.add_flags(flags::READY))
}

impl Type {
    /// Readies a type that C code has handed over as it was.
    #[inline]
    pub fn ensure_ready(&self) -> PyResult<()> {
        match self.as_static_type() {
            Some(class) => {
                let _: &Type = class;
                Ok(())
            }
            None if self.has(flags::READY) => Ok(()),
            None => ready(self),
        }
    }
}

/// Descriptors are made last. Their own types may be readied for it, and inherit from this one.
///
/// # Safety
/// As for [`ready_with`].
#[expect(unsafe_code)]
unsafe fn finish(class: &Type, members: &[&Members]) -> PyResult<()> {
    if class.raw_name.get().is_null() {
        return Err(raise!(SystemError, "Type does not define the tp_name field."));
    }
    if class.has(flags::INLINE_VALUES) && class.as_heap_type().is_none_or(|class| !class.shape.is_set()) {
        // An extension may ask for them, but only the classes that `type` makes have a shape.
        class.remove_flags(flags::INLINE_VALUES);
    }
    let dict = class.dict.get_or_try_init(Dict::new)?;
    settle_bases(class)?;
    mro::recompute(class)?;
    if class.has(flags::SHARED) && class.has(flags::HAVE_VECTORCALL) && class.call.get().is_none() {
        class.call.set(Some(Object::call_through_vectorcall));
    }
    let (own_slots, has_own_new) = (OwnSlots::of(class), inherit::constructor(class));
    inherit::everything_else(class)?;
    place_managed_fields(class)?;
    heap_instance::inherit_ending(class);
    if class.vectorcall.get().is_none() {
        class.vectorcall.set(Some(vectorcall!(Type::instantiate)));
    }
    if has_own_new && dict.get_str(name!("__new__")).is_none() {
        dict.replace(name!("__new__"), construct::native_new(class)?)?;
    }
    own_slots.add_wrappers()?;
    // SAFETY: as the caller promises.
    unsafe { add_descriptors(class, &dict, members) }?;
    if dict.get_str(name!("__doc__")).is_none() {
        dict.replace(name!("__doc__"), class.documentation().text.into_py()?)?;
    }
    if class.hash.get().is_none() && dict.set_default(name!("__hash__"), none())?.is_none() {
        class.hash.set(Some(unhashable));
    }
    if class.has(flags::HAVE_GC) && class.traverse.get().is_none() {
        let name = class.name();
        return Err(raise!(SystemError, "type {name} has the Py_TPFLAGS_HAVE_GC flag but has no traverse function"));
    }
    class.base_list().iter().try_for_each(|base| base.add_subclass(class))
}

fn settle_bases(class: &Type) -> PyResult<()> {
    if !class.base.is_set() && !class.has(flags::SHARED) {
        class.base.set(Object::type_object().retain());
    }
    let base = class.base.get();
    if let Some(base) = &base {
        base.ensure_ready()?;
        inherit::metaclass(class, base);
    }
    ready_all(&*class.bases.get_or_try_init(|| Tuple::collect(base))?)
}

/// Readies the types in a tuple from C, where one that is not ready may have no metaclass yet.
pub fn ready_all(bases: &Tuple) -> PyResult<()> {
    bases.iter().filter_map(Object::as_unready_type).try_for_each(Type::ensure_ready)
}

fn place_managed_fields(class: &Type) -> PyResult<()> {
    let fields = [
        (flags::MANAGED_DICT, &class.dict_offset, -1, "DICT", "dictoffset"),
        (flags::MANAGED_WEAKREF, &class.weaklist_offset, MANAGED_WEAKLIST_OFFSET, "WEAKREF", "weaklistoffset"),
    ];
    for (_, offset, managed, flag, field) in fields.into_iter().filter(|(flag, ..)| class.has(*flag)) {
        if ![0, managed].contains(&offset.replace(managed)) {
            let name = class.name();
            return Err(raise!(TypeError, "type {name} has the Py_TPFLAGS_MANAGED_{flag} flag but tp_{field} is set"));
        }
    }
    Ok(())
}
