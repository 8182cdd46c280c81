//! `typing.Generic`. Scripts may change it, so each instance has its own.

use super::{as_arguments, call_typing};
use crate::object::{Namespace, state};
use crate::prelude::*;
use crate::runtime::import_from;
use crate::types::class;
use crate::types::descriptor::MethodDescriptor;

#[derive(Default)]
struct Generic(Field<Type>);

impl Namespace for Generic {
    const NAME: &'static str = "typing.Generic";
}

fn forward(function: &Str, class: &Type, args: Args<'_>) -> PyResult<Owned> {
    let function = import_from("typing", function)?;
    args.with_first(class, |args| function.call_with(args))
}

#[methods(HOOKS)]
impl Generic {
    /// The class with type arguments.
    #[classmethod]
    fn __class_getitem__(class: &Type, args: Args<'_>) -> PyResult<Owned> {
        forward(name!("_generic_class_getitem"), class, args)
    }

    /// Finds a new subclass's type parameters in its bases.
    #[classmethod]
    fn __init_subclass__(class: &Type, args: Args<'_>) -> PyResult<Owned> {
        forward(name!("_generic_init_subclass"), class, args)
    }
}

pub fn generic_class() -> PyResult<Owned<Type>> {
    state::<Generic>().0.get_or_try_init(|| {
        let namespace = Dict::new()?;
        namespace.set_str("__module__", "typing")?;
        namespace.set_str("__doc__", "The base of classes that have type parameters.")?;
        namespace.set_str("__slots__", Tuple::empty())?;
        let class = class::create(Type::type_object(), Args::new(&[name!("Generic"), Tuple::empty(), &namespace]))?;
        let class = class.extract::<&Type>()?;
        class.del_attr(name!("__slots__"))?;
        for hook in MethodDescriptor::of_class_methods(&HOOKS, class) {
            let hook = hook?;
            class.set_attr(hook.name(), &hook)?;
        }
        Ok(class.retain())
    })
}

/// The base that `class C[...]` gets for its type parameters.
pub fn subscript_generic(parameters: &Tuple) -> PyResult<Owned> {
    call_typing(name!("_GenericAlias"), &[&*generic_class()?, &*as_arguments(parameters)?])
}
