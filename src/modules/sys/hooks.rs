//! The hooks in `sys`: for display, uncaught exceptions, breakpoints, auditing and asynchronous generators.

use super::Sys;
use crate::object::instance;
use crate::prelude::*;
use crate::runtime::{self, audit, importing, reporting, streams};
use crate::types::codecs;

struct_sequence! {
    /// What this thread calls when an asynchronous generator starts, and when it is abandoned.
    AsyncGeneratorHooks "asyncgen_hooks" [firstiter finalizer] []
}

/// What `PYTHONBREAKPOINT` names, or `None` if it cannot be imported.
fn find_debugger(name: &str) -> PyResult<Option<Owned>> {
    let (module, attribute) = name.rsplit_once('.').unwrap_or(("builtins", name));
    if module.is_empty() {
        return Ok(None);
    }
    let module = importing::import_through_hook(&*Str::new(module)?).catch(exc::ImportError)?;
    module.map_or(Ok(None), |module| module.find_attr(&*Str::new(attribute)?))
}

#[methods(HOOKS)]
impl Sys {
    /// Prints the value of an expression at the prompt, and keeps it as builtins._.
    #[function]
    fn displayhook(object: &Object) -> PyResult<()> {
        let Some(builtins) = instance().builtins.get().filter(|_| !object.is_none()) else { return Ok(()) };
        builtins.set(name!("_"), none())?;
        let stream = streams::find(name!("stdout"))?.ok_or_else(|| raise!(RuntimeError, "lost sys.stdout"))?;
        let text = object.repr()?;
        if stream.call_method(name!("write"), &[&text]).catch(exc::UnicodeEncodeError)?.is_none() {
            let encoding = stream.get_attr(name!("encoding"))?;
            let escaped = codecs::encode(&text, encoding.extract()?, "backslashreplace")?;
            stream
                .call_method(name!("write"), &[&*codecs::decode(escaped.as_slice(), encoding.extract()?, "strict")?])?;
        }
        streams::write(&stream, "\n")?;
        builtins.set(name!("_"), object)
    }

    /// Prints an uncaught exception and its traceback on sys.stderr.
    #[function]
    fn excepthook(_exctype: &Object, value: &Object, traceback: &Object) {
        let bare = value.downcast::<BaseException>().filter(|it| it.traceback.get_or_none().is_none());
        if let Some(exception) = bare.filter(|_| traceback.is_a::<crate::interp::Traceback>()) {
            exception.traceback.set(traceback.retain());
        }
        reporting::display_exception(value);
    }

    /// Prints an exception that had nowhere to go, such as one from __del__.
    #[function]
    fn unraisablehook(unraisable: &Object) -> PyResult<()> {
        reporting::write_unraisable(unraisable)
    }

    /// Calls the debugger that PYTHONBREAKPOINT names, which is pdb unless it is set.
    #[function]
    fn breakpointhook(args: Args<'_>) -> PyResult<Owned> {
        let chosen = std::env::var("PYTHONBREAKPOINT")
            .ok()
            .filter(|it| !it.is_empty() && runtime::settings().flags.use_environment);
        let name = chosen.as_deref().unwrap_or("pdb.set_trace");
        if name == "0" {
            return ().into_py();
        }
        match find_debugger(name)? {
            Some(debugger) => debugger.call_with(args),
            None => {
                runtime::warn(exc::RuntimeWarning, &format!("Ignoring unimportable $PYTHONBREAKPOINT: \"{name}\""), 1)
                    .into_py()
            }
        }
    }

    /// Passes an event to the audit hooks.
    #[function]
    fn audit(event: &Str, #[rest] args: &[&Object]) -> PyResult<()> {
        event.to_c_str()?;
        audit(event.to_str()?, || Tuple::new(args))
    }

    /// Adds an audit hook, for good.
    #[function]
    fn addaudithook(#[named] hook: &Object) -> PyResult<()> {
        runtime::add_audit_hook(hook)
    }

    /// This thread's hooks for asynchronous generators.
    #[function]
    fn get_asyncgen_hooks() -> PyResult<Owned> {
        AsyncGeneratorHooks::new(values![
            thread().async_generator_first_iteration.get(),
            thread().async_generator_finalizer.get()
        ])
    }

    /// Sets this thread's hooks for asynchronous generators. One that is left out stays as it is.
    #[function]
    fn set_asyncgen_hooks(#[named] firstiter: Option<&Object>, finalizer: Option<&Object>) -> PyResult<()> {
        let thread = thread();
        let all = [
            ("finalizer", finalizer, &thread.async_generator_finalizer),
            ("firstiter", firstiter, &thread.async_generator_first_iteration),
        ];
        let given = || all.into_iter().filter_map(|(name, hook, field)| Some((name, hook?, field)));
        for (name, hook, _) in given() {
            if !hook.is_none() && !hook.is_callable() {
                return Err(raise!(TypeError, "callable {name} expected, got {}", hook.type_name()));
            }
            audit(&format!("sys.set_asyncgen_hooks_{name}"), || ())?;
        }
        given().for_each(|(_, hook, field)| field.set(hook.unless_none().map(Object::retain)));
        Ok(())
    }

    /// How many frames a new coroutine records in cr_origin.
    #[function]
    fn get_coroutine_origin_tracking_depth() -> i32 {
        thread().coroutine_origin_depth.get()
    }

    /// Sets how many frames a new coroutine records in cr_origin.
    #[function]
    fn set_coroutine_origin_tracking_depth(#[named] depth: i32) -> PyResult<()> {
        if depth < 0 {
            return Err(raise!(ValueError, "depth must be >= 0"));
        }
        thread().coroutine_origin_depth.set(depth);
        Ok(())
    }
}
