//! `_pickle`: the native pickler and unpickler.

mod buffer;
mod dump;
mod input;
mod load;
mod memo;
mod names;
mod op;
mod output;
mod pickler;
mod rebuild;
mod reduce;
mod unpickler;

use std::cell::Cell;
use std::fmt;

pub use self::buffer::PickleBuffer;
use self::input::Input;
use self::pickler::Pickler;
use self::unpickler::Unpickler;
use crate::object::{Buffer, state};
use crate::prelude::*;
use crate::types::class::new_class;

const HIGHEST_PROTOCOL: u8 = 5;

#[derive(Default)]
struct Errors {
    base: Field<Type>,
    pickling: Field<Type>,
    unpickling: Field<Type>,
}

/// `PickleError`, `PicklingError` and `UnpicklingError`.
fn error_classes() -> PyResult<[Owned<Type>; 3]> {
    let errors = state::<Errors>();
    let class =
        |field: &Field<Type>, name, base: &Type| field.get_or_try_init(|| new_class("_pickle", name, &[base], ""));
    let base = class(&errors.base, "PickleError", exc::Exception)?;
    Ok([
        base.clone(),
        class(&errors.pickling, "PicklingError", &base)?,
        class(&errors.unpickling, "UnpicklingError", &base)?,
    ])
}

#[cold]
fn pickling_error(message: fmt::Arguments<'_>) -> Raised {
    error_classes().map_or(Raised, |[_, class, _]| class.raise_message(message))
}

#[cold]
fn unpickling_error(message: fmt::Arguments<'_>) -> Raised {
    error_classes().map_or(Raised, |[_, _, class]| class.raise_message(message))
}

/// Runs work that no other use of the same pickler or unpickler may interrupt.
fn exclusively<R>(is_running: &Cell<bool>, kind: &str, work: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
    if is_running.replace(true) {
        return Err(raise!(RuntimeError, "{kind} object is already used"));
    }
    let result = work();
    is_running.set(false);
    result
}

/// What an attribute of a pickler or unpickler is bound to, unless that is still the native method.
fn overridden(object: &Object, name: &Str) -> PyResult<Option<Owned>> {
    let method = object.get_attr(name)?;
    let native = method.exact::<crate::types::NativeFunction>();
    Ok((!native.and_then(|native| native.first_argument()).is_some_and(|receiver| receiver.is(object)))
        .then_some(method))
}

fn set_up(module: &Module) -> PyResult<()> {
    module.add_class::<Pickler>()?;
    module.add_class::<Unpickler>()?;
    module.add_class::<buffer::PickleBuffer>()?;
    error_classes()?.iter().try_for_each(|class| module.add(class.short_name(), class))
}

pub struct Pickle;

/// The native half of `pickle`.
#[module(name = "_pickle", exec = set_up)]
impl Pickle {
    /// Writes the pickle of an object to a binary file.
    #[function]
    fn dump(
        #[named] obj: &Object,
        file: &Object,
        #[default(None)] protocol: Option<i64>,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default(None)] buffer_callback: Option<&Object>,
    ) -> PyResult<()> {
        let pickler = Pickler::blank(Pickler::type_object())?;
        pickler.configure(Some(file), protocol, fix_imports, buffer_callback)?;
        dump::Dumper::new(&pickler).dump(obj).map(drop)
    }

    /// The pickle of an object.
    #[function]
    fn dumps(
        #[named] obj: &Object,
        #[default(None)] protocol: Option<i64>,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default(None)] buffer_callback: Option<&Object>,
    ) -> PyResult<HeapVec<u8>> {
        let pickler = Pickler::blank(Pickler::type_object())?;
        pickler.configure(None, protocol, fix_imports, buffer_callback)?;
        dump::Dumper::new(&pickler).dump(obj)
    }

    /// Reads one pickled object from a binary file. The encoding and errors are for Python 2's strings.
    #[function]
    fn load(
        #[named] file: &Object,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default("ASCII")] encoding: &str,
        #[default("strict")] errors: &str,
        #[default(None)] buffers: Option<&Object>,
    ) -> PyResult<Owned> {
        let unpickler = Unpickler::blank(Unpickler::type_object())?;
        unpickler.configure(fix_imports, encoding, errors, buffers)?;
        load::Loader::new(&unpickler, Input::of_file(file)?).load()
    }

    /// The object whose pickle some bytes start with. The encoding and errors are for Python 2's strings.
    #[function]
    fn loads(
        data: Buffer,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default("ASCII")] encoding: &str,
        #[default("strict")] errors: &str,
        #[default(None)] buffers: Option<&Object>,
    ) -> PyResult<Owned> {
        let unpickler = Unpickler::blank(Unpickler::type_object())?;
        unpickler.configure(fix_imports, encoding, errors, buffers)?;
        load::Loader::new(&unpickler, Input::of_buffer(data)).load()
    }
}

fn hook_or_attribute(object: &Object, name: &Str, hook_name: &Str, hook: &Field) -> PyResult<Owned> {
    match hook.get().filter(|_| name == hook_name) {
        Some(hook) => Ok(hook),
        None => object.generic_attribute(name)?.ok_or_else(|| crate::object::attribute::no_attribute(object, name)),
    }
}

fn set_hook_or_attribute(
    object: &Object,
    name: &Str,
    value: Option<&Object>,
    hook_name: &Str,
    hook: &Field,
) -> PyResult<()> {
    if name != hook_name {
        return object.set_generic_attribute(name, value);
    }
    hook.set(value.map(Object::retain));
    Ok(())
}
