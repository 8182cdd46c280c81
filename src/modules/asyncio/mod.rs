//! `_asyncio`: futures and tasks. The event loop stays in Python, and is only ever asked to call something soon.

mod future;
mod running;
mod stepping;
mod task;
mod waiting;

use std::cell::Cell;

use future::Future;
use task::Task;

use crate::object::state;
use crate::prelude::*;
use crate::runtime::import_from;

/// What is needed at every step, and so is looked up or made only once.
#[derive(Default)]
struct Common {
    cancelled_error: Field,
    /// The names of the keywords in a call that has only `context=`.
    context_keyword: Field<Tuple>,
    /// How many tasks have been named by number.
    numbered: Cell<u64>,
}

fn cancelled_error() -> PyResult<Owned<Type>> {
    let find = || import_from("asyncio.exceptions", name!("CancelledError"));
    Ok(state::<Common>().cancelled_error.get_or_try_init(find)?.extract::<&Type>()?.retain())
}

fn invalid_state(message: std::fmt::Arguments<'_>) -> Raised {
    let raise = |class: Owned| Ok(class.extract::<&Type>()?.raise_message(message));
    import_from("asyncio.exceptions", name!("InvalidStateError")).and_then(raise).unwrap_or(Raised)
}

/// Calls a method whose last argument is given as `context=`.
fn call_in_context(object: &Object, method: &Str, arguments: &[&Object]) -> PyResult<()> {
    let names = state::<Common>().context_keyword.get_or_try_init(|| Tuple::new(&[&*Str::interned("context")?]))?;
    object.get_method(method)?.call(object, Args::with_names(arguments, Some(&names))).map(drop)
}

/// The loop of anything that acts as a future.
fn loop_of(future: &Object) -> PyResult<Owned> {
    if let Some(native) = Future::exactly(future) {
        return native.get_loop();
    }
    future.find_attr(name!("get_loop"))?.map_or_else(|| future.get_attr(name!("_loop")), |method| method.call(&[]))
}

pub struct Asyncio;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Future>()?;
    module.add_class::<Task>()
}

/// The native futures and tasks of `asyncio`.
#[module(name = "_asyncio", exec = exec, include(running::FUNCTIONS))]
impl Asyncio {
    /// Records, for the call graph, that `waiter` waits for `fut`.
    #[function]
    fn future_add_to_awaited_by(fut: &Object, waiter: &Object) -> PyResult<()> {
        match (fut.downcast::<Future>(), waiter.downcast::<Future>()) {
            (Some(future), Some(waiter)) => future.waiters.add(waiter),
            _ => Ok(()),
        }
    }

    /// Records that `waiter` no longer waits for `fut`.
    #[function]
    fn future_discard_from_awaited_by(fut: &Object, waiter: &Object) -> PyResult<()> {
        match (fut.downcast::<Future>(), waiter.downcast::<Future>()) {
            (Some(future), Some(waiter)) => future.waiters.discard(waiter),
            _ => Ok(()),
        }
    }
}
