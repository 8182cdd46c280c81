//! Running the functions and aggregates that scripts have defined for SQL.

use super::error::{self, Kind};
use super::library::Invocation;
use super::values::Value;
use crate::object::{borrow_all, no_memory};
use crate::prelude::*;

/// What SQLite wants: a call of a function, or of one of an aggregate's methods.
#[derive(Clone, Copy)]
pub enum Event {
    Call,
    Step,
    Inverse,
    Value,
    Finalize,
}

/// The error is the message for the statement. The exception behind it is still set.
type Outcome = Result<(), String>;

pub fn serve(event: Event, callable: &Object, invocation: &Invocation<'_>) {
    let outcome = match event {
        Event::Call => (pass(invocation, callable).and_then(|result| answer(invocation, &result)))
            .map_err(|_| "user-defined function raised exception".to_owned()),
        Event::Step => forward(invocation, callable, name!("step"), false),
        Event::Inverse => forward(invocation, callable, name!("inverse"), false),
        Event::Value => forward(invocation, callable, name!("value"), true),
        Event::Finalize => finalize(invocation, callable),
    };
    if let Err(message) = outcome {
        invocation.fail(&message);
        error::report(Raised, callable);
    }
}

fn pass(invocation: &Invocation<'_>, function: &Object) -> PyResult<Owned> {
    function.call(borrow_all(&HeapVec::try_collect(invocation.arguments().map(IntoPy::into_py))?))
}

fn answer(invocation: &Invocation<'_>, result: &Object) -> PyResult<()> {
    let given = Value::of(result, |value| invocation.answer(value))?;
    let complaint = "User-defined functions cannot return";
    given.ok_or_else(|| Kind::Programming.raise(&format!("{complaint} '{}' values to SQLite", result.type_name())))
}

/// Calls a method of the aggregate, which is made if this is the group's first row.
fn forward(invocation: &Invocation<'_>, class: &Object, name: &Str, gives_result: bool) -> Outcome {
    let blame = |name: &Str, fault: &str| format!("user-defined aggregate's '{name}' method {fault}");
    let instance = invocation.place().ok_or_else(no_memory).and_then(|place| place.get_or_try_init(|| class.call(&[])));
    let instance = instance.map_err(|_| blame(name!("__init__"), "raised error"))?;
    let method = instance.get_attr(name).map_err(|_| blame(name, "not defined"))?;
    let result = pass(invocation, &method).map_err(|_| blame(name, "raised error"))?;
    if gives_result { answer(invocation, &result).map_err(|_| blame(name, "raised error")) } else { Ok(()) }
}

fn finalize(invocation: &Invocation<'_>, class: &Object) -> Outcome {
    // A group without rows has no instance, and gives NULL.
    let Some(place) = invocation.place().filter(|place| place.is_set()) else { return Ok(()) };
    let outcome = forward(invocation, class, name!("finalize"), true);
    place.set(None);
    outcome
}
