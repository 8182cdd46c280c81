//! `_types`: the built-in types that have no name in `builtins`.

use crate::interp::generator::{AsyncGenerator, Coroutine, Generator};
use crate::interp::{CellObject, FrameObject, Function, Method, Traceback};
use crate::prelude::*;
use crate::types::descriptor::*;
use crate::types::generic_alias::GenericAlias;
use crate::types::union::Union;
use crate::types::{
    Capsule, Code, EllipsisType, MappingProxy, NativeFunction, NoneType, NotImplementedType, SimpleNamespace,
};

pub struct Types;

fn add_names(module: &Module) -> PyResult<()> {
    let classes = [
        ("AsyncGeneratorType", AsyncGenerator::type_object()),
        ("BuiltinFunctionType", NativeFunction::type_object()),
        ("BuiltinMethodType", NativeFunction::type_object()),
        ("CapsuleType", Capsule::type_object()),
        ("CellType", CellObject::type_object()),
        ("ClassMethodDescriptorType", ClassMethodDescriptor::type_object()),
        ("CodeType", Code::type_object()),
        ("CoroutineType", Coroutine::type_object()),
        ("EllipsisType", EllipsisType::type_object()),
        ("FrameType", FrameObject::type_object()),
        ("FunctionType", Function::type_object()),
        ("GeneratorType", Generator::type_object()),
        ("GenericAlias", GenericAlias::type_object()),
        ("GetSetDescriptorType", GetSetDescriptor::type_object()),
        ("LambdaType", Function::type_object()),
        ("MappingProxyType", MappingProxy::type_object()),
        ("MemberDescriptorType", MemberDescriptor::type_object()),
        ("MethodDescriptorType", MethodDescriptor::type_object()),
        ("MethodType", Method::type_object()),
        ("MethodWrapperType", MethodWrapper::type_object()),
        ("ModuleType", Module::type_object()),
        ("NoneType", NoneType::type_object()),
        ("NotImplementedType", NotImplementedType::type_object()),
        ("SimpleNamespace", SimpleNamespace::type_object()),
        ("TracebackType", Traceback::type_object()),
        ("UnionType", Union::type_object()),
        ("WrapperDescriptorType", SlotWrapper::type_object()),
    ];
    classes.into_iter().try_for_each(|(name, class)| module.add(name, class))
}

/// The built-in types that have no name in builtins.
#[module(name = "_types", exec = add_names)]
impl Types {}
