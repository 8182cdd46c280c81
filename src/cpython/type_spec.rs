//! `PyType_FromSpec` and its kin: heap types from a list of numbered slots.

use std::ptr;

use super::prelude::*;
use super::type_slots::{self, BASE, BASES, DOC, MEMBERS, TOKEN};
use super::types::{check_immutable, data_offset};
use crate::object::{HeapType, MemberDef, flags, named_rows};
use crate::runtime::warn;
use crate::types::class::{allocate_heap_type, best_base, calculate_metaclass, copy_text, instance, ready_all};

/// `PyType_Spec`.
#[repr(C)]
pub(super) struct Spec {
    pub name: *const c_char,
    /// If negative, how much the type adds to its base.
    pub basic_size: i32,
    pub item_size: i32,
    pub flags: u32,
    pub slots: *const SpecSlot,
}

pin_layout!(Spec: 32, basic_size @ 8, item_size @ 12, flags @ 16, slots @ 24);

/// `PyType_Slot`.
#[repr(C)]
pub(super) struct SpecSlot {
    pub number: i32,
    pub value: *mut c_void,
}

type Offset = fn(&Type) -> &std::cell::Cell<isize>;

/// The members that are no attributes, but say where an instance keeps something; and what errors call that.
const OFFSET_MEMBERS: [(&str, &str, Offset); 3] = [
    ("__weaklistoffset__", "weaklist", |class| &class.weaklist_offset),
    ("__dictoffset__", "dict", |class| &class.dict_offset),
    ("__vectorcalloffset__", "vectorcall", |class| &class.vectorcall_offset),
];

/// Each method is unsafe in one way: the pointers in the spec are as CPython's documentation says.
impl Spec {
    /// # Safety
    /// The spec's name and slots are as `PyType_Spec` requires.
    unsafe fn slots(&self) -> impl Iterator<Item = &SpecSlot> {
        // SAFETY: the table ends with a slot of number zero.
        (0..).map_while(|index| unsafe { self.slots.wrapping_add(index).as_ref() }.filter(|slot| slot.number != 0))
    }

    /// What the last slot of that number holds, or null.
    unsafe fn value<T>(&self, number: i32) -> *const T {
        // SAFETY: as the caller promises.
        unsafe { self.slots() }
            .filter(|slot| slot.number == number)
            .last()
            .map_or(ptr::null(), |slot| slot.value.cast())
    }

    /// # Safety
    /// The spec's name and slots are as `PyType_Spec` requires.
    unsafe fn check_slots(&self) -> PyResult<()> {
        // SAFETY: as the caller promises.
        let slots = || unsafe { self.slots() };
        if slots().any(|slot| !type_slots::NUMBERS.contains(&slot.number)) {
            return Err(raise!(RuntimeError, "invalid slot offset"));
        }
        for (number, name) in [(MEMBERS, "members"), (DOC, "doc")] {
            if slots().filter(|slot| slot.number == number).count() > 1 {
                return Err(raise!(SystemError, "Multiple Py_tp_{name} slots are not supported."));
            }
        }
        Ok(())
    }

    fn check_member(&self, member: &MemberDef) -> PyResult<()> {
        if member.flags & MemberDef::RELATIVE_OFFSET != 0 {
            if self.basic_size > 0 {
                return Err(raise!(SystemError, "With Py_RELATIVE_OFFSET, basicsize must be negative."));
            }
            if !(0..-(self.basic_size as isize)).contains(&member.offset) {
                return Err(raise!(SystemError, "Member offset out of range (0..-basicsize)"));
            }
        }
        let name = member.name();
        if OFFSET_MEMBERS.iter().any(|(special, ..)| *special == name) {
            if member.kind != MemberDef::SIZE {
                return Err(raise!(SystemError, "type of {name} must be Py_T_PYSSIZET"));
            }
            if member.flags & !MemberDef::RELATIVE_OFFSET != MemberDef::READONLY {
                return Err(raise!(
                    SystemError,
                    "flags for {name} must be Py_READONLY or (Py_READONLY | Py_RELATIVE_OFFSET)"
                ));
            }
        }
        Ok(())
    }

    /// The bases, made ready.
    unsafe fn bases(&self, given: Option<&Object>) -> PyResult<Owned<Tuple>> {
        // SAFETY: these slots hold objects.
        let (listed, only) = unsafe { (self.value::<Object>(BASES).as_ref(), self.value::<Object>(BASE).as_ref()) };
        let as_tuple = |object: &Object| object.has_class().then(|| object.downcast::<Tuple>().map(Tuple::retain))?;
        let bases = match (given, listed) {
            (Some(given), _) => as_tuple(given).map_or_else(|| Tuple::new(&[given]), Ok)?,
            (None, Some(listed)) => {
                as_tuple(listed).ok_or_else(|| raise!(SystemError, "Py_tp_bases is not a tuple"))?
            }
            (None, None) => Tuple::new(&[only.unwrap_or(Object::type_object().as_object())])?,
        };
        ready_all(&bases)?;
        if bases.is_empty() { Tuple::new(&[Object::type_object()]) } else { Ok(bases) }
    }

    fn full_size(&self, base: &Type) -> PyResult<usize> {
        let size = self.basic_size.unsigned_abs() as usize;
        let has_room =
            base.item_size.get() == 0 || (base.flags.get() | u64::from(self.flags)) & flags::ITEMS_AT_END != 0;
        match self.basic_size {
            0 => Ok(base.basic_size.get()),
            1.. => Ok(size),
            _ if has_room => Ok(data_offset(base) + size.next_multiple_of(crate::heap::ALIGNMENT)),
            _ => Err(raise!(SystemError, "Cannot extend variable-size class without Py_TPFLAGS_ITEMS_AT_END.")),
        }
    }

    /// # Safety
    /// The spec's name and slots are as `PyType_Spec` requires.
    unsafe fn fill_slots(&self, class: &HeapType) -> PyResult<()> {
        class.dealloc.set(Some(instance::dealloc));
        // SAFETY: as the caller promises, each slot holds what its number says.
        unsafe {
            for &SpecSlot { number, value } in self.slots() {
                match number {
                    TOKEN if value.is_null() => class.token.set(ptr::from_ref(self).cast_mut().cast()),
                    BASE | BASES | MEMBERS => {}
                    _ if value.is_null() => {}
                    DOC => class.doc.set(copy_text(CStr::from_ptr(value.cast()).to_bytes())?),
                    _ => type_slots::place(class, number).flatten().ok_or_else(bad_call)?.set(value),
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// The spec's name and slots are as `PyType_Spec` requires.
    unsafe fn build(
        &self,
        metaclass: &Type,
        module: Option<&Object>,
        bases: Option<&Object>,
    ) -> PyResult<Owned<HeapType>> {
        if self.name.is_null() {
            return Err(raise!(SystemError, "Type spec does not define the name field."));
        }
        // SAFETY: as the caller promises.
        let (name, members, bases) = unsafe {
            self.check_slots()?;
            let members: Vec<&MemberDef> = named_rows(self.value::<MemberDef>(MEMBERS)).collect();
            members.iter().try_for_each(|member| self.check_member(member))?;
            (utf8(CStr::from_ptr(self.name))?, members, self.bases(bases)?)
        };
        if u64::from(self.flags) & flags::IMMUTABLE != 0 {
            check_immutable(name, bases.iter())?;
        }
        let (metaclass, base) = (usable_metaclass(metaclass, &bases)?, best_base(&bases)?);
        let size = self.full_size(&base)?;
        let class = allocate_heap_type(&metaclass, members.len())?;
        class.add_flags(u64::from(self.flags) & !(flags::SHARED | flags::INLINE_VALUES | flags::READY));
        class.basic_size.set(size);
        class.item_size.set(usize::try_from(self.item_size).map_err(|_| bad_call())?);
        class.module.set(module.map(Object::retain));
        class.base.set(base.clone());
        class.bases.set(bases);
        name_heap_type(&class, name)?;
        // SAFETY: as the caller promises, and the type was allocated with room for the members.
        unsafe {
            self.fill_slots(&class)?;
            copy_members(&class, &base, &members);
        }
        class.ensure_ready()?;
        check_layout(&class, &base)?;
        complete_dict(&class).map(|()| class)
    }
}

/// Gives a new type its names, from one that may start with a module's.
pub(super) fn name_heap_type(class: &HeapType, name: &str) -> PyResult<()> {
    class.name_storage.set(copy_text(name.as_bytes())?.cast_mut());
    class.raw_name.set(class.name_storage.get());
    class.short_name.set(Str::new(name.rsplit('.').next().unwrap_or(name))?);
    class.qualname.set(class.short_name.get());
    Ok(())
}

/// The metaclass's `__new__` is not called, so it must have none that matters.
fn usable_metaclass(given: &Type, bases: &Tuple) -> PyResult<Owned<Type>> {
    given.ensure_ready()?;
    let metaclass = calculate_metaclass(given, bases)?;
    let constructor = |class: &Type| class.new.get().map(|new| new as usize);
    if !metaclass.is_subtype(Type::type_object()) {
        return Err(raise!(TypeError, "Metaclass '{}' is not a subclass of 'type'.", metaclass.as_object().repr()?));
    }
    if ![None, constructor(Type::type_object())].contains(&constructor(&metaclass)) {
        return Err(raise!(TypeError, "Metaclasses with custom tp_new are not supported."));
    }
    Ok(metaclass)
}

/// # Safety
/// The type has room for that many definitions.
unsafe fn copy_members(class: &Type, base: &Type, members: &[&MemberDef]) {
    let own = class.own_members().cast::<MemberDef>();
    for (index, &member) in members.iter().enumerate() {
        let start = if member.flags & MemberDef::RELATIVE_OFFSET == 0 { 0 } else { data_offset(base) as isize };
        let (offset, flags) = (start + member.offset, member.flags & !MemberDef::RELATIVE_OFFSET);
        // SAFETY: as the caller promises.
        unsafe { own.add(index).write(MemberDef { offset, flags, ..*member }) };
        OFFSET_MEMBERS
            .iter()
            .filter(|(name, ..)| *name == member.name())
            .for_each(|(.., field)| field(class).set(offset));
    }
    if !members.is_empty() {
        class.members.set(own);
    }
}

fn check_layout(class: &Type, base: &Type) -> PyResult<()> {
    let (name, size, least) = (class.name(), class.basic_size.get(), base.basic_size.get());
    // An allocator of its own may give instances more room than the type says.
    if class.alloc.get().map(|it| it as usize) != Object::type_object().alloc.get().map(|it| it as usize) {
        return Ok(());
    }
    if size < least {
        let base = base.name();
        return Err(raise!(
            TypeError,
            "tp_basicsize for type '{name}' ({size}) is too small for base '{base}' ({least})"
        ));
    }
    for (_, what, field) in OFFSET_MEMBERS {
        let offset = field(class).get();
        if offset.saturating_add(size_of::<usize>() as isize) > size as isize {
            return Err(raise!(
                TypeError,
                "{what} offset {offset} is out of bounds for type '{name}' (tp_basicsize = {size})"
            ));
        }
    }
    Ok(())
}

pub(super) fn complete_dict(class: &Type) -> PyResult<()> {
    let dict = class.attributes();
    if !class.doc.get().is_null() {
        dict.set_str("__doc__", class.documentation().text.unwrap_or_default())?;
    }
    let _hidden = (dict.remove(name!("__weaklistoffset__"))?, dict.remove(name!("__dictoffset__"))?);
    class.modified();
    match class.name().rsplit_once('.') {
        _ if dict.has(name!("__module__"))? => Ok(()),
        Some((module, _)) => dict.set_str("__module__", module),
        None => warn(exc::DeprecationWarning, &format!("builtin type {} has no __module__ attribute", class.name()), 1),
    }
}

#[export]
unsafe fn PyType_FromMetaclass(
    metaclass: *const Type,
    module: Option<&Object>,
    spec: *const Spec,
    bases: Option<&Object>,
) -> PyResult<Owned<HeapType>> {
    // SAFETY: the pointers are null, or to a type and a spec.
    unsafe {
        spec.as_ref().ok_or_else(bad_call)?.build(metaclass.as_ref().unwrap_or(Type::type_object()), module, bases)
    }
}

#[export]
unsafe fn PyType_FromModuleAndSpec(
    module: Option<&Object>,
    spec: *const Spec,
    bases: Option<&Object>,
) -> PyResult<Owned<HeapType>> {
    // SAFETY: it is a spec.
    unsafe { PyType_FromMetaclass(ptr::null(), module, spec, bases) }
}

#[export]
pub(super) unsafe fn PyType_FromSpecWithBases(spec: *const Spec, bases: Option<&Object>) -> PyResult<Owned<HeapType>> {
    // SAFETY: it is a spec.
    unsafe { PyType_FromMetaclass(ptr::null(), None, spec, bases) }
}

#[export]
pub(super) unsafe fn PyType_FromSpec(spec: *const Spec) -> PyResult<Owned<HeapType>> {
    // SAFETY: it is a spec.
    unsafe { PyType_FromMetaclass(ptr::null(), None, spec, None) }
}
