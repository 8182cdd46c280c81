//! `sys.monitoring`: how scripts register tools and choose their events.

use crate::interp::monitoring::{Event, Events, PUBLIC_TOOLS, monitors};
use crate::prelude::*;
use crate::runtime::audit;
use crate::types::{Code, SimpleNamespace};

pub fn module() -> PyResult<Owned<Module>> {
    let (module, events) = (Module::of_native(&Monitoring::DEFINITION)?, SimpleNamespace::new()?);
    let named = Event::ALL.iter().map(|event| (event.name(), event.bit()));
    for (name, bits) in named.chain([("BRANCH", Event::BRANCH), ("NO_EVENTS", 0)]) {
        events.set_attr(&*Str::interned(name)?, &*bits.into_py()?)?;
    }
    module.add("events", events)?;
    let ids = [("DEBUGGER_ID", 0), ("COVERAGE_ID", 1), ("PROFILER_ID", 2), ("OPTIMIZER_ID", 5)];
    ids.into_iter().try_for_each(|(name, id)| module.add(name, id))?;
    let monitors = monitors();
    for (name, sentinel) in [("DISABLE", &monitors.disable), ("MISSING", &monitors.missing)] {
        module.add(name, sentinel.get_or_try_init(|| Object::call(Object::type_object(), &[]))?)?;
    }
    Ok(module)
}

fn tool(id: i32) -> PyResult<usize> {
    let tool = usize::try_from(id).ok().filter(|&tool| tool < PUBLIC_TOOLS);
    tool.ok_or_else(|| raise!(ValueError, "invalid tool {id} (must be between 0 and 5)"))
}

fn tool_in_use(tool: usize) -> PyResult<usize> {
    if monitors().tools[tool].name.is_set() { Ok(tool) } else { Err(raise!(ValueError, "tool {tool} is not in use")) }
}

fn code_of(code: &Object) -> PyResult<&Code> {
    code.downcast().ok_or_else(|| raise!(TypeError, "code must be a code object"))
}

/// A set as a script gave it, with only the bits that can be turned on.
fn settable(events: Events) -> PyResult<Events> {
    let with_call = Event::NATIVE_ENDS | Event::Call.bit();
    if events & Event::NATIVE_ENDS != 0 && events & with_call != with_call {
        return Err(raise!(ValueError, "cannot set C_RETURN or C_RAISE events independently"));
    }
    Ok(Event::expand(events & !Event::NATIVE_ENDS))
}

struct Monitoring;

/// Events for debuggers, profilers and coverage tools.
#[module(name = "sys.monitoring")]
impl Monitoring {
    /// Claims an identifier for a tool.
    #[function]
    fn use_tool_id(tool_id: i32, name: &Object) -> PyResult<()> {
        let claimed = &monitors().tools[tool(tool_id)?].name;
        let name = name.downcast::<Str>().ok_or_else(|| raise!(ValueError, "tool name must be a str"))?;
        if claimed.is_set() {
            return Err(raise!(ValueError, "tool {tool_id} is already in use"));
        }
        claimed.set(name.retain());
        Ok(())
    }

    /// Removes a tool's events and callbacks.
    #[function]
    fn clear_tool_id(tool_id: i32) -> PyResult<()> {
        let (monitors, tool) = (monitors(), tool(tool_id)?);
        if monitors.tools[tool].name.is_set() { monitors.clear(tool) } else { Ok(()) }
    }

    /// Clears a tool, and gives up its identifier.
    #[function]
    fn free_tool_id(tool_id: i32) -> PyResult<()> {
        Self::clear_tool_id(tool_id)?;
        monitors().tools[tool(tool_id)?].name.set(None);
        Ok(())
    }

    /// The name of the tool that has an identifier, or None.
    #[function]
    fn get_tool(tool_id: i32) -> PyResult<Option<Owned<Str>>> {
        Ok(monitors().tools[tool(tool_id)?].name.get())
    }

    /// Sets a tool's callback for one event, or removes it with None, and returns the one that it had.
    #[function]
    fn register_callback(tool_id: i32, event: i32, func: &Object) -> PyResult<Option<Owned>> {
        let tool = tool(tool_id)?;
        if event.count_ones() != 1 {
            return Err(raise!(ValueError, "The callback can only be set for one event at a time"));
        }
        if event as Events > Event::BRANCH {
            return Err(raise!(ValueError, "invalid event {event}"));
        }
        audit("sys.monitoring.register_callback", || (func,))?;
        Ok(monitors().tools[tool].register(event as Events, func.unless_none()))
    }

    /// The events that a tool has on for all code.
    #[function]
    fn get_events(tool_id: i32) -> PyResult<Events> {
        Ok(monitors().tools[tool(tool_id)?].events())
    }

    /// Chooses the events that a tool has on for all code.
    #[function]
    fn set_events(tool_id: i32, event_set: i32) -> PyResult<()> {
        let tool = tool(tool_id)?;
        if event_set as Events >= Event::BRANCH << 1 {
            return Err(raise!(ValueError, "invalid event set {event_set:#x}"));
        }
        let events = settable(event_set as Events)?;
        monitors().set_events(tool_in_use(tool)?, events)
    }

    /// The events that a tool has on for one code object.
    #[function]
    fn get_local_events(tool_id: i32, code: &Object) -> PyResult<Events> {
        let code = code_of(code)?;
        Ok(monitors().local_events(tool(tool_id)?, code))
    }

    /// Chooses the events that a tool has on for one code object, beside those for all code.
    #[function]
    fn set_local_events(tool_id: i32, code: &Object, event_set: i32) -> PyResult<()> {
        let (code, tool, events) = (code_of(code)?, tool(tool_id)?, settable(event_set as Events)?);
        if events & !Event::LOCAL != 0 {
            return Err(raise!(ValueError, "invalid local event set {events:#x}"));
        }
        monitors().set_local_events(tool_in_use(tool)?, code, events)
    }

    /// Turns on again every event that a callback has disabled.
    #[function]
    fn restart_events() -> PyResult<()> {
        monitors().restart()
    }

    /// For each event that is on for all code, a bit for each tool that listens.
    #[function]
    fn _all_events() -> PyResult<Owned<Dict>> {
        let (monitors, found) = (monitors(), Dict::new()?);
        for &event in Event::ALL.iter().filter(|&&event| monitors.listeners(event) != 0) {
            found.set_str(event.name(), monitors.listeners(event))?;
        }
        Ok(found)
    }
}
