//! The end of an instance: threads are joined, exit hooks run, streams are flushed and modules are torn down.

use super::threads::is_alone;
use super::{exit_hooks, extensions, importing, report_unraisable, streams};
use crate::heap::collector;
use crate::object::{boundary, instance, state};
use crate::prelude::*;
use crate::types::weakref::Reference;

pub(super) struct Outcome {
    pub flushed: bool,
    /// Whether no thread still points into the instance.
    pub may_free: bool,
}

/// Whether the instance has begun to tear itself down.
pub fn is_finalizing() -> bool {
    instance().is_finalizing.get()
}

pub(super) fn run(after_modules: &dyn Fn()) -> Outcome {
    let (instance, mut flushed) = (instance(), true);
    // What extensions keep in their statics has to stay good, for the next host.
    let parks = extensions::is_owner(instance)
        && extensions::has_libraries()
        && !super::settings().owns_process
        && !state::<extensions::InterpreterDict>().forbids_parking();
    if instance.panic_message().is_none() {
        boundary::contain(|| {
            join_threads();
            super::pending_calls::finish();
            exit_hooks::run();
            exit_hooks::run_native(parks);
            if !parks && super::blocking::has_host() {
                super::threads::end_script_threads();
                crate::modules::before_shutdown();
            }
            thread().stop.renew_grace();
            flushed = streams::flush();
            if parks {
                super::parking::park().unwrap_or_else(Raised::clear);
                return instance.heap().return_set_aside();
            }
            extensions::reach(extensions::Stage::TornDown);
            instance.is_finalizing.set(true);
            instance.lock.reserve_for(thread());
            tear_down_modules().unwrap_or_else(Raised::clear);
        });
    }
    boundary::contain(after_modules);
    if instance.panic_message().is_none() {
        boundary::contain(|| {
            thread().stop.renew_grace();
            match flushed {
                true => flushed = streams::flush(),
                false if parks => {}
                false => streams::abandon_output(),
            }
            if !parks {
                clear_core_modules(is_alone());
            }
        });
    }
    if extensions::is_owner(instance) {
        // Threads that go on running must not reach the host that is leaving.
        super::host::withdraw();
        exit_hooks::run_last();
        super::parking::forget_callbacks();
    }
    Outcome { flushed, may_free: is_alone() && instance.panic_message().is_none() }
}

fn join_threads() {
    let Some(threading) = importing::loaded(name!("threading")) else { return };
    if let Err(raised) = threading.call_method(name!("_shutdown"), &[]) {
        report_unraisable(raised, format_args!("Exception ignored on threading shutdown"), None);
    }
}

fn tear_down_modules() -> PyResult<()> {
    let Some(modules) = instance().modules.get() else { return Ok(()) };
    if let Some(sys) = instance().sys.get() {
        let hiding_places = "path argv ps1 ps2 last_exc last_type last_value last_traceback path_hooks \
                             path_importer_cache meta_path __interactivehook__";
        hiding_places.split_whitespace().try_for_each(|name| sys.set_str(name, ()))?;
        for name in ["stdin", "stdout", "stderr"] {
            sys.set_str(name, sys.get_str(&*Str::format(format_args!("__{name}__"))?))?;
        }
    }
    let mut survivors = HeapVec::new();
    for (name, module) in HeapVec::collect(modules.entries())? {
        if module.is_a::<Module>() {
            survivors.push(Reference::new(&module, None)?)?;
            modules.set(&name, none())?;
        }
    }
    modules.clear();
    collector::collect_all();
    let is_core = |names: &Dict| instance().sys.holds(names) || instance().builtins.holds(names);
    for module in survivors.into_iter().rev().filter_map(|reference| reference.target()) {
        let names = module.downcast::<Module>().and_then(|module| module.dict.get());
        names.filter(|names| !is_core(names)).map_or(Ok(()), |names| clear_namespace(&names))?;
    }
    collector::collect_all();
    Ok(())
}

/// Sets a module's names to `None`: the private ones first, so that finalizers can still use the public ones.
fn clear_namespace(names: &Dict) -> PyResult<()> {
    for private_only in [true, false] {
        for (key, _) in HeapVec::collect(names.entries())? {
            let Some(name) = key.downcast::<Str>().filter(|name| **name != *"__builtins__") else { continue };
            let is_underscore = |index| name.char_at(index) == Some('_'.into());
            if !private_only || is_underscore(0) && !is_underscore(1) {
                names.set(name, none())?;
            }
        }
    }
    Ok(())
}

fn clear_core_modules(is_alone: bool) {
    let instance = instance();
    thread().clear();
    for names in [instance.sys.get(), instance.builtins.get()].into_iter().flatten() {
        clear_namespace(&names).unwrap_or_else(Raised::clear);
    }
    collector::collect_all();
    if is_alone {
        instance.clear();
        collector::collect_all();
        instance.clear();
        thread().clear();
    }
}
