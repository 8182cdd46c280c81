//! `object.h`: readying types, and asking about them.

use std::ops::Deref;

use super::convert::FromC;
use super::prelude::*;
use crate::object::{flags, generic_alloc, instance};
use crate::runtime::extensions::{Extension, ModuleDef};
use crate::types::class::calculate_metaclass;

/// A type that is taken on trust: one that is not ready may have no metaclass to show that it is one.
#[derive(Clone, Copy)]
pub struct Unchecked(&'static Type);

impl FromC for Unchecked {
    type Raw = *const Type;

    #[inline(always)]
    unsafe fn from_c(class: *const Type) -> PyResult<Self> {
        // SAFETY: as the caller promises.
        unsafe { class.as_ref() }.map(Self).ok_or_else(bad_call)
    }
}

impl Deref for Unchecked {
    type Target = Type;

    #[inline(always)]
    fn deref(&self) -> &Type {
        self.0
    }
}

#[export]
fn PyType_Ready(class: Unchecked) -> PyResult<()> {
    class.ensure_ready()
}

#[export]
fn PyType_GenericNew(class: Unchecked, _positional: *const Object, _keywords: *const Object) -> PyResult<Owned> {
    // SAFETY: the slot is the class's own, and C asks for zeroes.
    unsafe { class.alloc.get().unwrap_or(generic_alloc)(&class, 0) }
}

#[export]
fn PyType_GetFlags(class: Unchecked) -> u64 {
    class.flags.get()
}

#[export]
fn PyType_SUPPORTS_WEAKREFS(class: Unchecked) -> bool {
    class.weaklist_offset.get() != 0
}

/// C asks about a null base when a type has not been made yet.
#[export]
unsafe fn PyType_IsSubtype(class: Unchecked, base: *const Type) -> bool {
    // SAFETY: it is null or a type.
    let Some(base) = (unsafe { base.as_ref() }) else { return false };
    class.is_subtype(base) || std::ptr::eq(base, Object::TYPE.cast())
}

#[export]
fn _PyType_CalculateMetaclass(metaclass: &Type, bases: &Tuple) -> PyResult<Borrowed> {
    calculate_metaclass(metaclass, bases).map(|winner| Borrowed::of(&winner))
}

#[export]
fn PyType_GetName(class: Unchecked) -> PyResult<Owned<Str>> {
    class.__name__()
}

#[export]
fn _PyType_Name(class: Unchecked) -> *const c_char {
    let name = class.name();
    class.raw_name.get().wrapping_add(name.rfind('.').map_or(0, |dot| dot + 1))
}

#[export]
fn PyType_GetQualName(class: Unchecked) -> PyResult<Owned<Str>> {
    class.qualified_name()
}

#[export]
fn PyType_GetModuleName(class: Unchecked) -> PyResult<Owned> {
    class.module()
}

#[export]
fn PyType_GetFullyQualifiedName(class: Unchecked) -> PyResult<Owned<Str>> {
    class.full_name()
}

#[export]
fn PyType_GetDict(class: Unchecked) -> PyResult<Option<Owned<Dict>>> {
    class.dict.get().map(|dict| dict.writable()).transpose()
}

#[export]
fn _PyType_LookupRef(class: Unchecked, name: &Object) -> Option<Owned> {
    class.lookup(name.downcast()?)
}

#[export]
fn _PyType_Lookup(class: Unchecked, name: &Object) -> Option<Borrowed> {
    _PyType_LookupRef(class, name).map(|found| Borrowed::of(&found))
}

#[export]
fn PyType_Modified(class: Unchecked) {
    class.modified();
}

#[export]
fn PyType_ClearCache() -> u32 {
    instance().clear_lookup_cache();
    Type::last_version()
}

#[export]
fn PyUnstable_Type_AssignVersionTag(class: Unchecked) -> bool {
    class.assign_version().is_some()
}

/// Refuses a type that is to be immutable if any of these bases is not.
pub(super) fn check_immutable<'a>(name: &str, bases: impl Iterator<Item = &'a Object>) -> PyResult<()> {
    match bases.filter_map(Object::downcast::<Type>).find(|base| !base.has(flags::IMMUTABLE)) {
        Some(base) => Err(raise!(TypeError, "Creating immutable type {name} from mutable base {}", base.full_name()?)),
        None => Ok(()),
    }
}

#[export]
fn PyType_Freeze(class: &Type) -> PyResult<()> {
    let order = class.mro.get().ok_or_else(|| raise!(TypeError, "unable to get the type MRO"))?;
    check_immutable(class.name(), order.iter().filter(|base| !base.is(class)))?;
    if !class.has(flags::IMMUTABLE) {
        class.add_flags(flags::IMMUTABLE);
        class.modified();
    }
    Ok(())
}

fn defining_module(class: &Type) -> PyResult<Owned> {
    let refuse = |complaint| raise!(TypeError, "PyType_GetModule: Type '{}' {complaint}", class.name());
    let heap_type = class.as_heap_type().ok_or_else(|| refuse("is not a heap type"))?;
    heap_type.module.get().ok_or_else(|| refuse("has no associated module"))
}

#[export]
fn PyType_GetModule(class: &Type) -> PyResult<Borrowed> {
    defining_module(class).map(|module| Borrowed::of(&module))
}

#[export]
fn PyType_GetModuleState(class: &Type) -> PyResult<Option<std::ptr::NonNull<u8>>> {
    Ok(defining_module(class)?.downcast().and_then(Extension::of).and_then(|extension| extension.state.get()))
}

#[export]
fn PyType_GetModuleByDef(class: &Type, definition: *const ModuleDef) -> PyResult<Borrowed> {
    let found = class.search_mro(|class| {
        let module = class.as_heap_type()?.module.get()?;
        std::ptr::eq(&*Extension::of(module.downcast()?)?.definition, definition).then(|| Borrowed::of(&module))
    });
    found.ok_or_else(|| {
        raise!(TypeError, "PyType_GetModuleByDef: No superclass of '{}' has the given module", class.name())
    })
}

fn base_with_token(class: &Type, token: *mut c_void) -> Option<Owned> {
    let own = |class: &Type| (class.as_heap_type()?.token.get() == token).then(|| class.to_object());
    match class.mro.is_set() {
        true => class.search_mro(own),
        // Deallocators ask after the collector has cleared the type.
        false => own(class).or_else(|| class.base_list().iter().find_map(|base| base_with_token(base, token))),
    }
}

#[export]
unsafe fn PyType_GetBaseByToken(class: &Object, token: *mut c_void, out: *mut Option<Owned>) -> PyResult<bool> {
    let found = match class.downcast::<Type>() {
        _ if token.is_null() => Err(raise!(SystemError, "PyType_GetBaseByToken called with token=NULL")),
        Some(class) => Ok(base_with_token(class, token)),
        None => Err(raise!(TypeError, "expected a type, got a '{}' object", class.type_name())),
    };
    // SAFETY: it is an out-parameter.
    unsafe { hand_over(found, out) }
}

/// Where the data that a class adds to this base begins.
pub(super) fn data_offset(base: &Type) -> usize {
    base.basic_size.get().next_multiple_of(crate::heap::ALIGNMENT)
}

#[export]
fn PyObject_GetTypeData(object: &Object, class: &Type) -> PyResult<*mut c_void> {
    Ok(object.at_offset(data_offset(&*class.base.get().ok_or_else(bad_call)?) as isize))
}

#[export]
fn PyType_GetTypeDataSize(class: &Type) -> PyResult<usize> {
    Ok(class.basic_size.get().saturating_sub(data_offset(&*class.base.get().ok_or_else(bad_call)?)))
}

#[export]
fn PyObject_GetItemData(object: &Object) -> PyResult<*mut c_void> {
    let class = object.class();
    match class.has(flags::ITEMS_AT_END) {
        true => Ok(object.at_offset(class.basic_size.get() as isize)),
        false => Err(raise!(TypeError, "type '{}' does not have Py_TPFLAGS_ITEMS_AT_END", class.name())),
    }
}
