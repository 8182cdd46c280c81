//! `descrobject.h`, `methodobject.h` and `classobject.h`: descriptors, native functions and methods.

use super::prelude::*;
use super::types::Unchecked;
use crate::interp::Method;
use crate::object::{GetSetDef, MemberDef, MethodDef};
use crate::types::descriptor::{
    GetSetDescriptor, InstanceMethod, MemberDescriptor, MethodDescriptor, SlotWrapper, WrapperDef,
};
use crate::types::{MappingProxy, NativeFunction};

/// # Safety
/// The pointer is null, or to a definition that outlives all that is made from it.
unsafe fn definition<T>(raw: *const T) -> PyResult<&'static T> {
    // SAFETY: as the caller promises.
    unsafe { raw.as_ref() }.ok_or_else(bad_call)
}

/// Only the copy that a type makes of such a member has its real offset.
fn absolute<'a>(member: &'a MemberDef, function: &str) -> PyResult<&'a MemberDef> {
    match member.flags & MemberDef::RELATIVE_OFFSET {
        0 => Ok(member),
        _ => Err(raise!(SystemError, "{function} used with Py_RELATIVE_OFFSET")),
    }
}

#[export]
unsafe fn PyDescr_NewMethod(owner: Unchecked, method: *const MethodDef) -> PyResult<Owned<MethodDescriptor>> {
    // SAFETY: it is a definition for the owner.
    unsafe { MethodDescriptor::new(&owner, definition(method)?.checked()?) }
}

#[export]
unsafe fn PyDescr_NewClassMethod(owner: Unchecked, method: *const MethodDef) -> PyResult<Owned<MethodDescriptor>> {
    // SAFETY: it is a definition for the owner.
    unsafe { MethodDescriptor::new_for_class(&owner, definition(method)?) }
}

#[export]
unsafe fn PyDescr_NewMember(owner: Unchecked, member: *const MemberDef) -> PyResult<Owned<MemberDescriptor>> {
    // SAFETY: it is a definition for the owner.
    unsafe { MemberDescriptor::new(&owner, absolute(definition(member)?, "PyDescr_NewMember")?) }
}

#[export]
unsafe fn PyDescr_NewGetSet(owner: Unchecked, property: *const GetSetDef) -> PyResult<Owned<GetSetDescriptor>> {
    // SAFETY: it is a definition for the owner.
    unsafe { GetSetDescriptor::new(&owner, definition(property)?) }
}

#[export]
unsafe fn PyDescr_NewWrapper(
    owner: Unchecked,
    wrapper: *const WrapperDef,
    function: *const (),
) -> PyResult<Owned<SlotWrapper>> {
    // SAFETY: it is a definition, whose adapter suits the function and the owner.
    unsafe { SlotWrapper::foreign(&owner, definition(wrapper)?, function) }
}

#[export]
fn PyWrapper_New(wrapper: &SlotWrapper, receiver: &Object) -> PyResult<Owned> {
    wrapper.bind(Some(receiver), receiver.class())
}

#[export]
fn PyDescr_IsData(descriptor: &Object) -> bool {
    descriptor.is_data_descriptor()
}

#[export]
fn PyDictProxy_New(mapping: &Object) -> PyResult<Owned<MappingProxy>> {
    MappingProxy::new(mapping)
}

#[export]
unsafe fn PyMember_GetOne(object: &Object, member: *const MemberDef) -> PyResult<Owned> {
    // SAFETY: the definition describes a field of the object.
    unsafe { absolute(definition(member)?, "PyMember_GetOne")?.get(object) }
}

#[export]
unsafe fn PyMember_SetOne(object: &Object, member: *const MemberDef, value: Option<&Object>) -> PyResult<()> {
    // SAFETY: the definition describes a field of the object.
    unsafe { absolute(definition(member)?, "PyMember_SetOne")?.set(object, value) }
}

#[export]
unsafe fn PyCMethod_New(
    method: *const MethodDef,
    receiver: Option<&Object>,
    module: Option<&Object>,
    class: Option<&Type>,
) -> PyResult<Owned<NativeFunction>> {
    // SAFETY: it is a definition.
    let method = unsafe { definition(method) }?.checked()?;
    match (method.flags & MethodDef::METHOD != 0, class.is_some()) {
        (true, false) => {
            Err(raise!(SystemError, "attempting to create PyCMethod with a METH_METHOD flag but no class"))
        }
        (false, true) => {
            Err(raise!(SystemError, "attempting to create PyCFunction with class but no METH_METHOD flag"))
        }
        // SAFETY: C code answers for the receiver that it gives its own function.
        _ => unsafe { NativeFunction::new(method, receiver, module, class) },
    }
}

#[export]
unsafe fn PyCFunction_NewEx(
    method: *const MethodDef,
    receiver: Option<&Object>,
    module: Option<&Object>,
) -> PyResult<Owned<NativeFunction>> {
    // SAFETY: it is a definition.
    unsafe { PyCMethod_New(method, receiver, module, None) }
}

#[export]
unsafe fn PyCFunction_New(method: *const MethodDef, receiver: Option<&Object>) -> PyResult<Owned<NativeFunction>> {
    // SAFETY: it is a definition.
    unsafe { PyCMethod_New(method, receiver, None, None) }
}

#[export]
fn PyCFunction_GetFunction(function: &NativeFunction) -> Callback<crate::object::FastFunction> {
    Callback(function.definition().function)
}

#[export]
fn PyCFunction_GetSelf(function: &NativeFunction) -> Option<Borrowed> {
    function.first_argument().map(Borrowed::of)
}

#[export]
fn PyCFunction_GetFlags(function: &NativeFunction) -> i32 {
    function.definition().flags
}

#[export]
fn PyMethod_New(function: &Object, receiver: &Object) -> PyResult<Owned<Method>> {
    Method::new(function, receiver)
}

#[export]
fn PyMethod_Function(method: &Method) -> Borrowed {
    Borrowed::of(&method.function)
}

#[export]
fn PyMethod_Self(method: &Method) -> Borrowed {
    Borrowed::of(&method.receiver)
}

#[export]
fn PyInstanceMethod_New(function: &Object) -> PyResult<Owned<InstanceMethod>> {
    InstanceMethod::new(function)
}

#[export]
fn PyInstanceMethod_Function(method: &InstanceMethod) -> Borrowed {
    Borrowed::of(&method.function)
}
