//! The descriptors that a type's tables of native definitions stand for.

#![expect(unsafe_code)]

use super::{GetSetDescriptor, MemberDescriptor, MethodDescriptor, StaticMethod};
use crate::object::{MemberDef, Members, MethodDef, named_rows};
use crate::prelude::*;
use crate::types::NativeFunction;

/// Gives the dict of a class a descriptor for each row of its own tables, and for each of `members`.
///
/// # Safety
/// The members were written for the layout of the class.
pub unsafe fn add_descriptors(class: &Type, dict: &Dict, members: &[&Members]) -> PyResult<()> {
    // SAFETY: these are the type's own tables, which live as long as it does. Each descriptor keeps it alive.
    let (methods, fields, properties) = unsafe {
        (
            named_rows(class.methods.get()),
            named_rows::<MemberDef>(class.members.get()),
            named_rows(class.properties.get()),
        )
    };
    for method in members.iter().flat_map(|it| it.methods).chain(methods) {
        // SAFETY: the method is the class's own.
        let (name, descriptor) = unsafe { method_entry(class, method) }?;
        match method.flags & MethodDef::COEXIST {
            0 => drop(dict.set_default(&name, &descriptor)?),
            _ => dict.set(&name, &descriptor)?,
        }
    }
    for field in class.definition().map_or(&[][..], |it| it.fields).iter().chain(fields) {
        // SAFETY: the field is the class's own.
        let descriptor = unsafe { MemberDescriptor::new(class, field) }?;
        dict.set_default(descriptor.name(), &descriptor)?;
    }
    for property in members.iter().flat_map(|it| it.properties).chain(properties) {
        // SAFETY: the property is the class's own.
        let descriptor = unsafe { GetSetDescriptor::new(class, property) }?;
        dict.set_default(descriptor.name(), &descriptor)?;
    }
    Ok(())
}

/// # Safety
/// The method was written for this class, and lives as long as it does.
unsafe fn method_entry(class: &Type, method: &'static MethodDef) -> PyResult<(Owned<Str>, Owned)> {
    let method = method.checked()?;
    if method.flags & MethodDef::STATIC == 0 {
        // SAFETY: as the caller promises.
        let descriptor = unsafe {
            match method.flags & MethodDef::CLASS {
                0 => MethodDescriptor::new(class, method)?,
                _ => MethodDescriptor::new_for_class(class, method)?,
            }
        };
        return Ok((descriptor.name().retain(), descriptor.into_object()));
    }
    if method.flags & MethodDef::CLASS != 0 {
        return Err(raise!(ValueError, "method cannot be both class and static"));
    }
    // SAFETY: a static method is not given its receiver.
    let function = unsafe { NativeFunction::new(method, Some(class), None, Some(class)) }?;
    Ok((Str::interned(method.name())?, StaticMethod::new(&function)?.into_object()))
}
