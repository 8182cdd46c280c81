//! The functions of `sys` that concern threads: their frames, their tracing, and their limits.

use std::sync::atomic::Ordering::Relaxed;

use super::Sys;
use crate::interp::monitoring::hooks::Hook;
use crate::interp::{Frame, FrameObject, current_frame, monitoring};
use crate::object::{ThreadState, instance};
use crate::prelude::*;
use crate::runtime::audit;

fn frame_at(depth: i32) -> Option<&'static Frame> {
    current_frame()?.chain().nth(depth.max(0) as usize)
}

fn set_hook(hook: Hook, function: &Object, everywhere: bool) -> PyResult<()> {
    monitoring::hooks::install(hook, function.unless_none(), None, everywhere)
}

/// A dict from the identifier of each thread to what `find` gives for it, if anything.
fn by_thread(find: impl Fn(&ThreadState) -> Option<PyResult<Owned>>) -> PyResult<Owned<Dict>> {
    let mut found = Vec::new();
    instance().for_each_thread(|thread| found.extend(find(thread).map(|value| (thread.ident.get(), value))));
    let dict = Dict::new()?;
    found.into_iter().try_for_each(|(ident, value)| dict.set(&*ident.into_py()?, &*value?))?;
    Ok(dict)
}

#[methods(THREADS)]
impl Sys {
    /// The frame that is `depth` calls up from the caller's.
    #[function]
    fn _getframe(#[default(0)] depth: i32) -> PyResult<Owned<FrameObject>> {
        let frame =
            frame_at(depth).ok_or_else(|| raise!(ValueError, "call stack is not deep enough"))?.frame_object()?;
        audit("sys._getframe", || (&frame,))?;
        Ok(frame)
    }

    /// The module of the function that is `depth` calls up from the caller, or None.
    #[function]
    fn _getframemodulename(
        #[named]
        #[default(0)]
        depth: i32,
    ) -> PyResult<Option<Owned>> {
        audit("sys._getframemodulename", || (depth,))?;
        Ok(frame_at(depth).and_then(|frame| frame.function().module.get()))
    }

    /// The innermost frame of each thread that has one.
    #[function]
    fn _current_frames() -> PyResult<Owned<Dict>> {
        audit("sys._current_frames", || ())?;
        by_thread(|thread| thread.innermost_frame().map(|frame| frame.frame_object().into_py()))
    }

    /// The exception that each thread is handling.
    #[function]
    fn _current_exceptions() -> PyResult<Owned<Dict>> {
        audit("sys._current_exceptions", || ())?;
        by_thread(|thread| Some(thread.handled_exception().into_py()))
    }

    /// Sets this thread's trace function, which sees calls, lines, returns and exceptions.
    #[function]
    fn settrace(function: &Object) -> PyResult<()> {
        set_hook(Hook::Trace, function, false)
    }

    /// Sets the trace function of every running thread.
    #[function]
    fn _settraceallthreads(function: &Object) -> PyResult<()> {
        set_hook(Hook::Trace, function, true)
    }

    /// This thread's trace function.
    #[function]
    fn gettrace() -> Option<Owned> {
        thread().trace_function.get()
    }

    /// Sets this thread's profile function, which sees calls and returns.
    #[function]
    fn setprofile(function: &Object) -> PyResult<()> {
        set_hook(Hook::Profile, function, false)
    }

    /// Sets the profile function of every running thread.
    #[function]
    fn _setprofileallthreads(function: &Object) -> PyResult<()> {
        set_hook(Hook::Profile, function, true)
    }

    /// This thread's profile function.
    #[function]
    fn getprofile() -> Option<Owned> {
        thread().profile_function.get()
    }

    /// Calls func(*args) with tracing on, even from inside a trace function.
    #[function]
    fn call_tracing(func: &Object, args: &Tuple) -> PyResult<Owned> {
        monitoring::with_events_suspended(false, || func.call(args.as_slice()))
    }

    /// The most Python frames that a thread may have.
    #[function]
    fn getrecursionlimit() -> i32 {
        thread().recursion_limit.get()
    }

    /// Sets the most Python frames that a thread may have.
    #[function]
    fn setrecursionlimit(limit: i32) -> PyResult<()> {
        if limit < 1 {
            return Err(raise!(ValueError, "recursion limit must be greater or equal than 1"));
        }
        let depth = thread().recursion_limit.get() - thread().recursion_remaining.get();
        if depth >= limit {
            return Err(raise!(
                RecursionError,
                "cannot set the recursion limit to {limit} at the recursion depth {depth}: the limit is too low"
            ));
        }
        crate::runtime::threads::set_recursion_limit(limit);
        Ok(())
    }

    /// The seconds for which a thread waits before it asks for the lock.
    #[function]
    fn getswitchinterval() -> f64 {
        instance().lock.switch_interval_microseconds.load(Relaxed) as f64 * 1e-6
    }

    /// Sets the seconds for which a thread waits before it asks for the lock.
    #[function]
    fn setswitchinterval(interval: f64) -> PyResult<()> {
        if interval <= 0.0 {
            return Err(raise!(ValueError, "switch interval must be strictly positive"));
        }
        instance().lock.switch_interval_microseconds.store((interval * 1e6) as u64, Relaxed);
        Ok(())
    }

    /// True: one thread runs in an instance at a time.
    #[function]
    fn _is_gil_enabled() -> bool {
        true
    }
}
