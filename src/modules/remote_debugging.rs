//! `_remote_debugging`: only its records, which `asyncio.tools` and so `-m asyncio` import.
//!
//! Reading another process's stacks rests on CPython's private layouts, and is refused.

use crate::prelude::*;

struct_sequence! {
    /// A place in a stack.
    FrameInfo "_remote_debugging.FrameInfo" [filename lineno funcname] []
}

struct_sequence! {
    /// The stack of a task's coroutine.
    CoroInfo "_remote_debugging.CoroInfo" [call_stack task_name] []
}

struct_sequence! {
    /// A task, and the coroutines that wait for it.
    TaskInfo "_remote_debugging.TaskInfo" [task_id task_name coroutine_stack awaited_by] []
}

struct_sequence! {
    /// The stack of a thread.
    ThreadInfo "_remote_debugging.ThreadInfo" [thread_id frame_info] []
}

struct_sequence! {
    /// The tasks of a thread.
    AwaitedInfo "_remote_debugging.AwaitedInfo" [thread_id awaited_by] []
}

pub struct RemoteDebugging;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<FrameInfo>()?;
    module.add_class::<CoroInfo>()?;
    module.add_class::<TaskInfo>()?;
    module.add_class::<ThreadInfo>()?;
    module.add_class::<AwaitedInfo>()?;
    module.add("PROCESS_VM_READV_SUPPORTED", 0)
}

/// The records that describe the stacks and tasks of a process.
#[module(name = "_remote_debugging", exec = exec)]
impl RemoteDebugging {
    /// Raises NotImplementedError.
    #[function(name = "RemoteUnwinder")]
    fn unwinder(_args: Args<'_>) -> PyResult<()> {
        Err(raise!(NotImplementedError, "rvm cannot inspect another process"))
    }
}
