//! Modules, and defining the host's functions in them and in classes.

use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::arguments::{Outcome, interned, misuse, word};
use super::data::Data;
use super::functions::HostFunction;
use super::vm::{call, produce};
use super::*;
use crate::prelude::*;
use crate::runtime::importing;
use crate::runtime::program::main_namespace;
use crate::types::descriptor::{ClassMethod, InstanceMethod, Property, StaticMethod};

/// A plain function. In a class, it is a static method.
pub const RVM_DEFINE_FUNCTION: u32 = 0;
/// A method, whose first parameter is the object: "move(self, x, y=0)". Special methods such as `__init__`, `__add__`
/// and `__len__` are defined in the same way.
pub const RVM_DEFINE_METHOD: u32 = 1;
/// A method whose first parameter is the class.
pub const RVM_DEFINE_CLASS_METHOD: u32 = 2;
/// A property's getter: "health(self)".
pub const RVM_DEFINE_GETTER: u32 = 3;
/// The setter of a property that has its getter already: "health(self, value)".
pub const RVM_DEFINE_SETTER: u32 = 4;

/// Imports a module by its absolute name. For "a.b", the result is `b`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_import(vm: *mut rvm_vm, name: *const c_char, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |_| match word(name, "the name")? {
            "" => Err(raise!(ValueError, "Empty module name").into()),
            name => Ok(importing::import(name)?),
        })
    }
}

/// A module that a host has made, and the life of the instance that it was made in.
type HostModule = (Owned<Module>, Arc<rvm_remote>);

/// By name.
#[derive(Default)]
struct HostModules(RefCell<FxHashMap<String, HostModule>>);

fn new_module(vm: &rvm_vm, name: &str) -> Outcome<Owned> {
    if name.split('.').any(str::is_empty) {
        return Err(misuse(format_args!("'{name}' is not the name of a module")));
    }
    let key = Str::interned(name)?;
    let (mut module, all) = (Module::new(&key)?, crate::object::state::<HostModules>());
    // The scripts of a revived instance still have the earlier host's module, and so that one is filled again.
    let earlier = all.0.borrow_mut().remove(name);
    if let Some((earlier, _)) = earlier.filter(|(_, life)| !Arc::ptr_eq(life, &vm.remote)) {
        let namespace = earlier.namespace()?;
        namespace.clear();
        namespace.update(&*module.namespace()?)?;
        module = earlier;
    }
    let _replaced = all.0.borrow_mut().insert(name.to_owned(), (module.clone(), vm.remote.clone()));
    if let Some((parent, last)) = name.rsplit_once('.') {
        let parent = importing::loaded(&*Str::new(parent)?).map_or_else(|| importing::import(parent), Ok)?;
        parent.set_attr(&*Str::interned(last)?, &module)?;
    }
    importing::modules()?.set(&key, &module)?;
    Ok(module.into_object())
}

/// Makes an empty module that scripts can import, in place of any that has the name. Fill it with `rvm_define` and
/// `rvm_set_attr`. For "a.b", the module `a` must exist or be importable, and gets the attribute `b`. In a revived
/// instance, the module that an earlier host made under that name is emptied and given again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_module_new(vm: *mut rvm_vm, name: *const c_char, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| new_module(vm, word(name, "the name")?)) }
}

fn define_in_class(class: &Type, kind: u32, function: &HostFunction) -> Outcome<()> {
    let name = function.template.name.get();
    function.template.qualified_name.set(Str::format(format_args!("{}.{name}", class.short_name()))?);
    function.template.module.set(class.find_attr(name!("__module__"))?);
    let own = |name| class.attributes().get_str(name);
    let member = match kind {
        RVM_DEFINE_FUNCTION => StaticMethod::new(function).into_py(),
        RVM_DEFINE_METHOD => InstanceMethod::new(function).into_py(),
        RVM_DEFINE_CLASS_METHOD => ClassMethod::new(function).into_py(),
        RVM_DEFINE_GETTER => Property::type_object().as_object().call(&[function]),
        _ => {
            let property = own(&name).filter(|it| it.is_a::<Property>());
            let property = property.ok_or_else(|| misuse(format_args!("the property '{name}' has no getter yet")))?;
            property.call_method(name!("setter"), &[function])
        }
    }?;
    class.set_attr(&name, &member)?;
    // As in a class statement: equal objects must hash alike, which inherited hashes would not.
    if *name == *"__eq__" && own(name!("__hash__")).is_none() {
        class.set_attr(name!("__hash__"), none())?;
    }
    Ok(())
}

fn define(owner: &Object, kind: u32, function: &HostFunction) -> Outcome<()> {
    if kind > RVM_DEFINE_SETTER {
        return Err(misuse(format_args!("there is no kind of definition number {kind}")));
    }
    let name = function.template.name.get();
    match (owner.downcast::<Type>(), owner.downcast::<Dict>()) {
        (Some(class), _) => define_in_class(class, kind, function),
        _ if kind != RVM_DEFINE_FUNCTION => {
            Err(raise!(TypeError, "methods and properties need a class, not {}", owner.type_name()).into())
        }
        (_, Some(names)) => {
            function.template.module.set(names.get_str(name!("__name__")));
            Ok(names.set(&name, function)?)
        }
        _ => {
            function.template.module.set(owner.downcast::<Module>().map(|it| it.name().into_py()).transpose()?);
            Ok(owner.set_attr(&name, function)?)
        }
    }
}

/// Makes a function as `rvm_function_new` does, and binds it under its signature's name in `owner`: a module, a class,
/// a dict of globals, or with NULL `__main__`. `kind` is one of `RVM_DEFINE_*`, of which all but the first need a
/// class.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_define(
    vm: *mut rvm_vm,
    owner: *const rvm_value,
    kind: u32,
    signature: *const c_char,
    function: rvm_function,
    data: *mut c_void,
    free_data: rvm_destructor,
) -> rvm_status {
    let data = Data::new(data, free_data);
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let function = HostFunction::new(vm, signature, function, data)?;
            let owner = if owner.is_null() { main_namespace()?.into_object() } else { vm.object(owner, "the owner")? };
            // A script's `__setattr__` may have kept the function, if only in its traceback.
            define(&owner, kind, &function).inspect_err(|_| function.data.revoke())
        })
    }
}

/// Binds a name in `__main__`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_set_global(vm: *mut rvm_vm, name: *const c_char, value: *const rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |vm| {
            let (name, value) = (word(name, "the name")?, vm.object(value, "the value")?);
            Ok(main_namespace()?.set_str(name, value)?)
        })
    }
}

/// Looks a name up as a script would: in `__main__`, and then among the builtins, such as "int" and "NotImplemented".
/// One that is in neither raises `NameError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_get_global(vm: *mut rvm_vm, name: *const c_char, out: *mut rvm_value) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        produce(vm, out, |_| {
            let name = interned(name, "the name")?;
            let found =
                main_namespace()?.get_str(&name).or_else(|| crate::object::instance().builtins.get()?.get_str(&name));
            Ok(found.ok_or_else(|| raise!(NameError, "name '{name}' is not defined"))?)
        })
    }
}
