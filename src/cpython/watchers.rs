//! The callbacks that are told of changes to code objects, contexts, functions, dicts and types.

use super::prelude::*;
use crate::object::watchers::Watchers;
use crate::object::{flags, state};
use crate::runtime::watchers::{self, CODE, CONTEXT, FUNCTION, Notify, Watching};
use crate::types::class::TypeWatcher;
use crate::types::dict::DictWatcher;

macro_rules! watchers {
    ($($subject:ident: $add:ident $clear:ident,)*) => {$(
        #[export]
        fn $add(watcher: Callback<Notify>) -> PyResult<i32> {
            watchers::add::<$subject>(watcher.0.ok_or_else(bad_call)?)
        }

        #[export]
        fn $clear(number: i32) -> PyResult<()> {
            state::<Watchers<Watching<$subject>>>().clear(number)
        }
    )*};
}

watchers! {
    CODE: PyCode_AddWatcher PyCode_ClearWatcher,
    CONTEXT: PyContext_AddWatcher PyContext_ClearWatcher,
    FUNCTION: PyFunction_AddWatcher PyFunction_ClearWatcher,
}

#[export]
fn PyDict_AddWatcher(callback: Callback<DictWatcher>) -> PyResult<i32> {
    state::<Watchers<DictWatcher>>().add(callback.0.ok_or_else(bad_call)?)
}

#[export]
fn PyDict_ClearWatcher(number: i32) -> PyResult<()> {
    state::<Watchers<DictWatcher>>().clear(number)
}

fn watchable(object: &Object) -> PyResult<&Dict> {
    object.downcast().ok_or_else(|| raise!(ValueError, "Cannot watch non-dictionary"))
}

#[export]
fn PyDict_Watch(number: i32, dict: &Object) -> PyResult<()> {
    watchable(dict)?.watch(number, true)
}

#[export]
fn PyDict_Unwatch(number: i32, dict: &Object) -> PyResult<()> {
    watchable(dict)?.watch(number, false)
}

#[export]
fn PyType_AddWatcher(callback: Callback<TypeWatcher>) -> PyResult<i32> {
    state::<Watchers<TypeWatcher>>().add(callback.0.ok_or_else(bad_call)?)
}

#[export]
fn PyType_ClearWatcher(number: i32) -> PyResult<()> {
    state::<Watchers<TypeWatcher>>().clear(number)
}

fn set_watched(number: i32, class: &Object, is_watched: bool) -> PyResult<()> {
    let class = class.downcast::<Type>().ok_or_else(|| raise!(ValueError, "Cannot watch non-type"))?;
    let bit = state::<Watchers<TypeWatcher>>().check(number)?;
    // A built-in type never changes. Of another, only a change that ends a version is reported.
    if !class.has(flags::SHARED) {
        class.assign_version();
        class.watched.update(|bits| if is_watched { bits | bit } else { bits & !bit });
    }
    Ok(())
}

#[export]
fn PyType_Watch(number: i32, class: &Object) -> PyResult<()> {
    set_watched(number, class, true)
}

#[export]
fn PyType_Unwatch(number: i32, class: &Object) -> PyResult<()> {
    set_watched(number, class, false)
}
