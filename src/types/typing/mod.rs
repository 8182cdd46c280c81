//! The objects that type parameters and `type` statements make. What needs the rules of typing is left to `typing`.

mod alias;
mod generic;
mod lazy;
mod parameters;
pub mod substitution;

pub use alias::{TypeAlias, type_alias};
pub use generic::{generic_class, subscript_generic};
pub use parameters::{ParamSpec, ParamSpecArgs, ParamSpecKwargs, TypeVar, TypeVarTuple};
pub use parameters::{no_default, param_spec, set_default, type_var, type_var_tuple};

use super::{NoneType, ellipsis, union};
use crate::prelude::*;
use crate::runtime::import_from;

fn call_typing(function: &Str, arguments: &[&Object]) -> PyResult<Owned> {
    import_from("typing", function)?.call(arguments)
}

/// The object as a type, with a string made a forward reference. `complaint` is for one that is no type.
pub(super) fn check_type(object: &Object, complaint: &str) -> PyResult<Owned> {
    match object.unless_none() {
        None => NoneType::type_object().into_py(),
        Some(plain) if union::is_plain_type(plain) => Ok(plain.retain()),
        Some(other) => call_typing(name!("_type_check"), &[other, &*complaint.into_py()?]),
    }
}

/// The items of a subscript.
pub(super) fn as_tuple(subscript: &Object) -> PyResult<Owned<Tuple>> {
    subscript.downcast::<Tuple>().map_or_else(|| Tuple::new(&[subscript]), |tuple| Ok(tuple.retain()))
}

/// `Unpack[object]`.
fn unpack(object: &Object) -> PyResult<Owned> {
    import_from("typing", name!("Unpack"))?.get_item(object)
}

/// An iterator over `Unpack[object]` alone, which is what makes `*object` work.
fn iterate_unpacked(object: &Object) -> PyResult<Owned> {
    (unpack(object),).into_py()?.get_iter()
}

/// Type parameters as they are written in a subscript, where a variadic one is unpacked.
fn as_arguments(parameters: &Tuple) -> PyResult<Owned<Tuple>> {
    Tuple::try_collect(
        parameters.iter().map(|it| if it.is_exact::<TypeVarTuple>() { unpack(it) } else { it.into_py() }),
    )
}

/// The name of the module whose code is running.
fn calling_module() -> Option<Owned> {
    crate::interp::current_frame()?.function().module.get()
}

/// Writes a type as it would be written in an annotation.
pub(super) fn write_type(text: &mut StrBuilder, object: &Object) -> PyResult<()> {
    if object.is(ellipsis()) || object.is(NoneType::type_object()) {
        return text.push_text(if object.is(ellipsis()) { "..." } else { "None" });
    }
    let is_alias = object.has_attr(name!("__origin__"))? && object.has_attr(name!("__args__"))?;
    if !is_alias
        && let Some(name) = object.find_attr(name!("__qualname__"))?
        && let Some(module) = object.find_attr(name!("__module__"))?.filter(|module| !module.is_none())
    {
        if module.downcast::<Str>().is_none_or(|module| *module != *"builtins") {
            write!(text, "{}.", module.str()?)?;
        }
        return text.push_str(&*name.str()?);
    }
    text.push_str(&*object.repr()?)
}

pub(super) fn write_types(text: &mut StrBuilder, objects: &[Owned], separator: &str) -> PyResult<()> {
    objects.iter().enumerate().try_for_each(|(index, object)| {
        text.push_text(if index > 0 { separator } else { "" })?;
        write_type(text, object)
    })
}
