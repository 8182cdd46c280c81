//! `atexit`: functions to call at the end.

use crate::prelude::*;
use crate::runtime::exit_hooks;

pub struct AtExit;

/// Functions to call when the interpreter ends normally.
#[module(name = "atexit")]
impl AtExit {
    /// Has a function called at exit with these arguments, before those registered earlier. Returns the function.
    #[function]
    fn register(args: Args<'_>) -> PyResult<&Object> {
        let (function, args) =
            args.split_first().ok_or_else(|| raise!(TypeError, "register() takes at least 1 argument (0 given)"))?;
        if !function.is_callable() {
            return Err(raise!(TypeError, "the first argument must be callable"));
        }
        let (positional, keywords) = args.to_tuple_and_dict()?;
        exit_hooks::all()?.push((function, positional, keywords).into_py()?)?;
        Ok(function)
    }

    /// Takes back every registration of a function.
    #[function]
    fn unregister(func: &Object) -> PyResult<()> {
        let hooks = exit_hooks::all()?;
        // Comparing can change the list, so the matches are found first and then taken out in one pass.
        let mut matches = HeapVec::new();
        for hook in hooks.snapshot()? {
            poll()?;
            if hook.item_at(0)?.equals(func)? {
                matches.push(hook)?;
            }
        }
        matches.sort_unstable_by_key(|hook| hook.id());
        let is_kept = |hook: &Owned| matches.binary_search_by_key(&hook.id(), |found| found.id()).is_err();
        hooks.replace_all(HeapVec::collect(hooks.iter().filter(is_kept))?);
        Ok(())
    }

    /// Calls the registered functions now, and forgets them.
    #[function]
    fn _run_exitfuncs() {
        exit_hooks::run();
    }

    /// Forgets the registered functions.
    #[function]
    fn _clear() -> PyResult<()> {
        exit_hooks::all().map(|hooks| drop(hooks.replace_all(HeapVec::new())))
    }

    /// How many functions are registered.
    #[function]
    fn _ncallbacks() -> PyResult<usize> {
        Ok(exit_hooks::all()?.len())
    }
}
