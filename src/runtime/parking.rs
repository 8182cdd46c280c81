//! What stands in for the end and the start of the extension instance, whose modules have to stay.

use super::extensions::{self, Loader, Stage};
use super::watchers::{CODE, CONTEXT, FUNCTION, Watching};
use super::{Settings, importing, pending_calls, settings, signals, startup, streams};
use crate::heap::collector;
use crate::heap::hooks::Domain;
use crate::interp::monitoring;
use crate::object::watchers::{Watcher, Watchers};
use crate::object::{instance, set_state, state};
use crate::prelude::*;
use crate::types::class::TypeWatcher;
use crate::types::dict::DictWatcher;

/// The attributes of `sys` that a new host, or an earlier script, has a say in.
const RENEWED: &str = "flags argv orig_argv warnoptions _xoptions dont_write_bytecode pycache_prefix path prefix \
                       exec_prefix executable _base_executable displayhook excepthook unraisablehook breakpointhook";

/// The flags by which the library remembers that its exit hooks have run: a module, and a path of attributes.
const EXIT_FLAGS: [(&str, &str); 6] = [
    ("threading", "_SHUTTING_DOWN"),
    ("concurrent.futures.thread", "_shutdown"),
    ("concurrent.futures.process", "_global_shutdown"),
    ("multiprocessing.util", "_exiting"),
    ("weakref", "finalize._shutdown"),
    ("weakref", "finalize._registered_with_atexit"),
];

/// Releases what belongs to the host that is leaving, and to its scripts. Exit hooks have run.
pub(super) fn park() -> PyResult<()> {
    extensions::reach(Stage::Parked);
    instance().heap().set_limit(usize::MAX);
    signals::restore_all();
    super::blocking::share_process();
    instance().audit_hooks.set(None);
    if let Some(sys) = instance().sys.get() {
        for name in [name!("last_exc"), name!("last_type"), name!("last_value"), name!("last_traceback")] {
            sys.remove(name)?;
        }
    }
    // The newest names go first, so that finalizers still find the modules and classes from before their objects.
    let main = super::program::main_namespace()?;
    for (name, _) in HeapVec::collect(main.entries())?.into_iter().rev() {
        main.remove(&name)?;
    }
    importing::modules()?.remove(name!("__main__"))?;
    state::<Loader>().forget_host()?;
    thread().clear();
    monitoring::hooks::update()?;
    collector::collect_all();
    Ok(())
}

/// Forgets the host's functions, which may be unloaded next. Those of extensions stay, as their modules do.
pub(super) fn forget_callbacks() {
    fn forget<F: Watcher>() {
        state::<Watchers<F>>().retain(extensions::is_in_library);
    }
    forget::<TypeWatcher>();
    forget::<DictWatcher>();
    forget::<Watching<CODE>>();
    forget::<Watching<FUNCTION>>();
    forget::<Watching<CONTEXT>>();
    pending_calls::retain(extensions::is_in_library);
    Domain::ALL.into_iter().for_each(|domain| domain.unwrap_until(extensions::is_in_library));
}

/// Starts the parked instance for a new host.
pub(super) fn revive(new: Settings) -> PyResult<()> {
    let instance = instance();
    let was_torn_down = instance.is_finalizing.replace(false);
    extensions::reach(Stage::Running);
    instance.heap().set_limit(usize::MAX);
    super::threads::cap_recursion(None);
    super::threads::set_recursion_limit(crate::object::Instance::RECURSION_LIMIT);
    if was_torn_down {
        instance.clear();
        instance.is_started.set(false);
        instance.lock.end_reservation();
        set_state(new);
        return startup::begin();
    }
    set_state(new);
    startup::open_main()?;
    startup::renew_sys(RENEWED.split_whitespace())?;
    streams::create()?;
    forget_exit()?;
    match importing::loaded(name!("site")).filter(|_| settings().flags.site) {
        Some(site) => site.call_method(name!("main"), &[]).map(drop),
        None => startup::customize(),
    }
}

fn forget_exit() -> PyResult<()> {
    for (module, path) in EXIT_FLAGS {
        let Some(module) = importing::loaded(&*Str::new(module)?) else { continue };
        let (holder, flag) = match path.split_once('.') {
            Some((class, flag)) => (module.get_attr(&*Str::interned(class)?)?, flag),
            None => (module, path),
        };
        holder.set_attr(&*Str::interned(flag)?, Bool::of(false))?;
    }
    let Some(threading) = importing::loaded(name!("threading")) else { return Ok(()) };
    let ended = threading.get_attr(name!("_main_thread"))?.get_attr(name!("ident"))?;
    threading.get_attr(name!("_active"))?.call_method(name!("pop"), &[&ended, none()])?;
    threading.set_attr(name!("_main_thread"), &*threading.call_method(name!("_MainThread"), &[])?)
}
