//! `sys.monitoring`: the names of its events and the register of tools. No event can be turned on yet.

use crate::object::state;
use crate::prelude::*;
use crate::types::SimpleNamespace;

/// In the order of their bits.
const EVENTS: &str = "PY_START PY_RESUME PY_RETURN PY_YIELD CALL LINE INSTRUCTION JUMP BRANCH_LEFT BRANCH_RIGHT \
    STOP_ITERATION RAISE EXCEPTION_HANDLED PY_UNWIND PY_THROW RERAISE C_RETURN C_RAISE BRANCH";

#[derive(Default)]
struct Tools([Field<Str>; 6]);

fn with_tool<R>(id: i32, work: impl FnOnce(&Field<Str>) -> R) -> PyResult<R> {
    let tools = state::<Tools>();
    tools.0.get(id as usize).map(work).ok_or_else(|| raise!(ValueError, "invalid tool {id} (must be between 0 and 5)"))
}

pub fn module() -> PyResult<Owned<Module>> {
    let (module, events) = (Module::of_native(&Monitoring::DEFINITION)?, SimpleNamespace::new()?);
    for (name, bits) in EVENTS.split_whitespace().zip((0..).map(|bit| 1 << bit)).chain([("NO_EVENTS", 0)]) {
        events.set_attr(&*Str::interned(name)?, &*Int::new(bits)?)?;
    }
    module.add("events", events)?;
    let ids = [("DEBUGGER_ID", 0), ("COVERAGE_ID", 1), ("PROFILER_ID", 2), ("OPTIMIZER_ID", 5)];
    ids.into_iter().try_for_each(|(name, id)| module.add(name, id))?;
    for name in ["DISABLE", "MISSING"] {
        module.add(name, Object::call(Object::type_object(), &[]))?;
    }
    Ok(module)
}

struct Monitoring;

/// Events for debuggers and profilers.
#[module(name = "sys.monitoring")]
impl Monitoring {
    /// Claims an identifier for a tool.
    #[function]
    fn use_tool_id(tool_id: i32, name: &Object) -> PyResult<()> {
        let is_taken = with_tool(tool_id, Field::is_set)?;
        let name = name.downcast::<Str>().ok_or_else(|| raise!(ValueError, "tool name must be a str"))?;
        if is_taken {
            return Err(raise!(ValueError, "tool {tool_id} is already in use"));
        }
        with_tool(tool_id, |tool| tool.set(name.retain()))
    }

    /// Gives up a tool's identifier.
    #[function]
    fn free_tool_id(tool_id: i32) -> PyResult<()> {
        with_tool(tool_id, |tool| tool.set(None))
    }

    /// The name of the tool that has an identifier, or None.
    #[function]
    fn get_tool(tool_id: i32) -> PyResult<Option<Owned<Str>>> {
        with_tool(tool_id, Field::get)
    }

    /// Not implemented: use sys.settrace or sys.setprofile.
    #[function(name = "register_callback")]
    #[function(name = "clear_tool_id")]
    #[function(name = "get_events")]
    #[function(name = "set_events")]
    #[function(name = "get_local_events")]
    #[function(name = "set_local_events")]
    #[function(name = "restart_events")]
    fn refuse(_args: Args<'_>) -> PyResult<()> {
        Err(raise!(NotImplementedError, "the events of sys.monitoring are not implemented; use sys.settrace"))
    }
}
