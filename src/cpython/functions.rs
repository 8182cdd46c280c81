//! `funcobject.h`, `cellobject.h` and `genobject.h`.

use super::prelude::*;
use crate::interp::generator::Generator;
use crate::interp::{CellObject, Function};
use crate::object::slots::VectorcallFunction;
use crate::types::descriptor::{ClassMethod, StaticMethod};
use crate::types::{Code, exception};

#[export]
fn PyFunction_New(code: &Code, globals: &Dict) -> PyResult<Owned<Function>> {
    Function::new(code, globals)
}

#[export]
fn PyFunction_NewWithQualName(code: &Code, globals: &Dict, name: Option<&Str>) -> PyResult<Owned<Function>> {
    let function = Function::new(code, globals)?;
    name.inspect(|name| function.qualified_name.set(Str::retain(name)));
    Ok(function)
}

#[export]
fn PyFunction_GetCode(function: &Function) -> Borrowed {
    Borrowed::of(&function.code.get())
}

#[export]
fn PyFunction_GetGlobals(function: &Function) -> Borrowed {
    Borrowed::of(&function.globals)
}

macro_rules! getters {
    ($($getter:ident $field:ident,)*) => {$(
        #[export]
        fn $getter(function: &Function) -> Option<Borrowed> {
            function.$field.get().map(|value| Borrowed::of(&value))
        }
    )*};
}

getters! {
    PyFunction_GetModule module,
    PyFunction_GetDefaults defaults,
    PyFunction_GetKwDefaults keyword_defaults,
    PyFunction_GetClosure closure,
}

#[export]
fn PyFunction_GetAnnotations(function: &Function) -> PyResult<Borrowed> {
    let has_any = function.annotations.is_set() || function.annotate.get().is_some_and(|it| it.is_callable());
    has_any.then(|| function.__annotations__()).into_py().map(|annotations| Borrowed::of(&annotations))
}

/// The value for an attribute that holds a `T`, or nothing if given `None`.
fn optional<T: Class>(value: &Object, complaint: &str) -> PyResult<Option<Owned<T>>> {
    let required = |value: &Object| value.downcast().map(T::retain).ok_or_else(|| raise!(SystemError, "{complaint}"));
    value.unless_none().map(required).transpose()
}

#[export]
fn PyFunction_SetDefaults(function: &Function, defaults: &Object) -> PyResult<()> {
    optional(defaults, "non-tuple default args").map(|defaults| function.set_defaults(defaults))
}

#[export]
fn PyFunction_SetKwDefaults(function: &Function, defaults: &Object) -> PyResult<()> {
    optional(defaults, "non-dict keyword only default args").map(|defaults| function.set_keyword_defaults(defaults))
}

#[export]
fn PyFunction_SetClosure(function: &Function, cells: &Object) -> PyResult<()> {
    optional(cells, &format!("expected tuple for closure, got '{}'", cells.type_name()))
        .map(|it| function.closure.set(it))
}

#[export]
fn PyFunction_SetAnnotations(function: &Function, annotations: &Object) -> PyResult<()> {
    function.annotations.set(optional::<Dict>(annotations, "non-dict annotations")?.map(Owned::into_object));
    function.annotate.set(None);
    Ok(())
}

#[export]
fn PyFunction_SetVectorcall(function: &Function, vectorcall: Callback<VectorcallFunction>) {
    vectorcall.0.into_iter().for_each(|vectorcall| function.redirect(vectorcall));
}

#[export]
fn PyClassMethod_New(callable: &Object) -> PyResult<Owned<ClassMethod>> {
    ClassMethod::new(callable)
}

#[export]
fn PyStaticMethod_New(callable: &Object) -> PyResult<Owned<StaticMethod>> {
    StaticMethod::new(callable)
}

#[export]
fn PyCell_New(value: Option<&Object>) -> PyResult<Owned<CellObject>> {
    CellObject::new(value.map(Object::retain))
}

#[export]
fn PyCell_Get(cell: &CellObject) -> Option<Owned> {
    cell.value.get()
}

#[export]
fn PyCell_Set(cell: &CellObject, value: Option<&Object>) -> PyResult<()> {
    cell.value.set(value.map(Object::retain));
    Ok(())
}

#[export]
fn PyGen_GetCode(generator: &Generator) -> Owned<Code> {
    generator.code.clone()
}

#[export]
unsafe fn _PyGen_FetchStopIterationValue(out: *mut Owned) -> PyResult<()> {
    // SAFETY: `out` is writable.
    exception::take_return_value(Raised).map(|value| unsafe { store(out, value) })
}
