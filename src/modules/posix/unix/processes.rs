//! Processes: who they are, forking, signalling and waiting.

use super::Posix;
use crate::modules::arguments::Descriptor;
use crate::modules::resource::usage_result;
use crate::object::state;
use crate::os::clock::Deadline;
use crate::os::wake::GLANCE;
use crate::os::{descriptor, process};
use crate::prelude::*;
use crate::runtime::blocking::{self, Direction};
use crate::runtime::fork::{self, ForkHooks};
use crate::runtime::{audit, is_finalizing};

struct_sequence! {
    /// The processor time of this process and its children, and the time since a fixed point.
    TimesResult "posix.times_result" [user system children_user children_system elapsed] []
}

struct_sequence! {
    /// What happened to a child.
    WaitidResult "posix.waitid_result" [si_pid si_uid si_signo si_status si_code] []
}

fn wait(pid: i32, options: i32) -> PyResult<(i32, i32, process::Usage)> {
    if options & process::WNOHANG == 0 && blocking::has_host() {
        return wait_wakeably(pid, options);
    }
    blocking::call(|| process::wait(pid, options))
}

/// Waits in a way that a host can end: on a descriptor if it is for one child's exit, and otherwise in glances.
pub(super) fn wait_wakeably(pid: i32, options: i32) -> PyResult<(i32, i32, process::Usage)> {
    loop {
        if let outcome @ (1.., ..) = process::wait(pid, options | process::WNOHANG)? {
            return Ok(outcome);
        }
        match process::open_descriptor(pid, 0).ok() {
            Some(fd) => {
                let deadline = Deadline::after((options != 0).then_some(GLANCE));
                let waited = blocking::wait_for(fd, Direction::Read, deadline);
                descriptor::close(fd).map_err(Raised::from).and(waited)?;
            }
            None => blocking::sleep(Deadline::after(Some(GLANCE)))?,
        }
    }
}

#[methods(FUNCTIONS)]
impl Posix {
    /// The parent's id.
    #[function]
    fn getppid() -> i32 {
        process::getppid()
    }

    /// This process's group.
    #[function]
    fn getpgrp() -> i32 {
        process::getpgrp()
    }

    /// A process's group.
    #[function]
    fn getpgid(#[named] pid: i32) -> PyResult<i32> {
        Ok(process::getpgid(pid)?)
    }

    /// Moves a process to a group.
    #[function]
    fn setpgid(pid: i32, pgrp: i32) -> PyResult<()> {
        Ok(process::setpgid(pid, pgrp)?)
    }

    /// Makes this process the leader of a new group.
    #[function]
    fn setpgrp() -> PyResult<()> {
        Self::setpgid(0, 0)
    }

    /// A process's session.
    #[function]
    fn getsid(pid: i32) -> PyResult<i32> {
        Ok(process::getsid(pid)?)
    }

    /// Makes this process the leader of a new session.
    #[function]
    fn setsid() -> PyResult<()> {
        Ok(process::setsid()?)
    }

    /// The processor time of this process and its children, in seconds.
    #[function]
    fn times() -> PyResult<Owned> {
        TimesResult::new(process::times()?.map(IntoPy::into_py))
    }

    /// Gives this process its own copy of what `flags` names.
    #[function]
    fn unshare(#[named] flags: i32) -> PyResult<()> {
        fork::without_helpers(|| process::unshare(flags))
    }

    /// Moves this thread into a namespace.
    #[function]
    fn setns(#[named] fd: Descriptor, #[default(0)] nstype: i32) -> PyResult<()> {
        fork::without_helpers(|| process::setns(fd.0, nstype))
    }

    /// Sends a signal to a process.
    #[function]
    fn kill(pid: i32, signal: i32) -> PyResult<()> {
        audit("os.kill", || (pid, signal))?;
        process::kill(pid, signal)?;
        poll()
    }

    /// Sends a signal to a process group.
    #[function]
    fn killpg(pgid: i32, signal: i32) -> PyResult<()> {
        audit("os.killpg", || (pgid, signal))?;
        process::killpg(pgid, signal)?;
        poll()
    }

    /// Makes a copy of this process that has only this thread. Returns its id, or 0 in the copy.
    #[function]
    fn fork() -> PyResult<i32> {
        audit("os.fork", Tuple::empty)?;
        Self::fork_as("fork")
    }

    pub(super) fn fork_as(function: &str) -> PyResult<i32> {
        if is_finalizing() {
            return Err(raise!(PythonFinalizationError, "can't fork at interpreter shutdown"));
        }
        fork::fork().inspect(|&child| _ = (child != 0).then(|| fork::warn_if_threaded(function)))
    }

    /// Adds functions to call around each fork: the latest first before it, and the earliest first after it.
    #[function]
    fn register_at_fork(
        #[keyword] before: Option<&Object>,
        after_in_child: Option<&Object>,
        after_in_parent: Option<&Object>,
    ) -> PyResult<()> {
        let hooks = state::<ForkHooks>();
        let given = [
            ("before", before, &hooks.before),
            ("after_in_child", after_in_child, &hooks.in_child),
            ("after_in_parent", after_in_parent, &hooks.in_parent),
        ];
        let mut given = given.into_iter().filter_map(|(name, hook, list)| Some((name, hook?, list)));
        if given.clone().count() == 0 {
            return Err(raise!(TypeError, "At least one argument is required."));
        }
        if let Some((name, hook, _)) = given.clone().find(|given| !given.1.is_callable()) {
            return Err(raise!(TypeError, "'{name}' must be callable, not {}", hook.class().short_name()));
        }
        given.try_for_each(|(_, hook, list)| list.get_or_try_init(List::new)?.push(hook.retain()))
    }

    /// Waits for any child to end, and returns its id and status.
    #[function]
    fn wait() -> PyResult<(i32, i32)> {
        Self::waitpid(-1, 0)
    }

    /// Waits for a child, and returns its id and status.
    #[function]
    fn waitpid(pid: i32, options: i32) -> PyResult<(i32, i32)> {
        wait(pid, options).map(|(child, status, _)| (child, status))
    }

    /// Waits for any child, and returns its id, status and use of resources.
    #[function]
    fn wait3(#[named] options: i32) -> PyResult<(i32, i32, Owned)> {
        Self::wait4(-1, options)
    }

    /// Waits for a child, and returns its id, status and use of resources.
    #[function]
    fn wait4(#[named] pid: i32, options: i32) -> PyResult<(i32, i32, Owned)> {
        let (child, status, usage) = wait(pid, options)?;
        Ok((child, status, usage_result(usage)?))
    }

    /// Waits for something to happen to a child. With WNOHANG it returns None if nothing has.
    #[function]
    fn waitid(idtype: i32, id: i32, options: i32) -> PyResult<Option<Owned>> {
        let info = blocking::call_or_retry(|may_wait| {
            let haste = if may_wait { 0 } else { process::WNOHANG };
            let info = process::wait_for_id(idtype as u32, id as u32, options | haste)?;
            Ok(Some(info).filter(|info| info.process != 0 || options & process::WNOHANG != 0))
        })?;
        let values =
            [info.process.into(), i64::from(info.user), info.signal.into(), info.status.into(), info.code.into()];
        (info.process != 0).then(|| WaitidResult::new(values.map(IntoPy::into_py))).transpose()
    }

    /// A descriptor that refers to a process, and becomes readable when that ends.
    #[function]
    fn pidfd_open(#[named] pid: i32, #[default(0)] flags: u32) -> PyResult<i32> {
        Ok(process::open_descriptor(pid, flags)?)
    }

    /// The exit code in a status, or the negated number of the signal that ended the process.
    #[function]
    fn waitstatus_to_exitcode(#[named] status: i32) -> PyResult<i32> {
        match () {
            _ if process::WIFEXITED(status) => Ok(process::WEXITSTATUS(status)),
            _ if process::WIFSIGNALED(status) => Ok(-process::WTERMSIG(status)),
            _ if process::WIFSTOPPED(status) => {
                Err(raise!(ValueError, "process stopped by delivery of signal {}", process::WSTOPSIG(status)))
            }
            _ => Err(raise!(ValueError, "unknown wait status: {status}")),
        }
    }

    /// Whether the process dumped core.
    #[function]
    fn WCOREDUMP(status: i32) -> bool {
        process::WCOREDUMP(status)
    }

    /// Whether the process went on after being stopped.
    #[function]
    fn WIFCONTINUED(#[named] status: i32) -> bool {
        process::WIFCONTINUED(status)
    }

    /// Whether the process was stopped.
    #[function]
    fn WIFSTOPPED(#[named] status: i32) -> bool {
        process::WIFSTOPPED(status)
    }

    /// Whether a signal ended the process.
    #[function]
    fn WIFSIGNALED(#[named] status: i32) -> bool {
        process::WIFSIGNALED(status)
    }

    /// Whether the process ended by itself.
    #[function]
    fn WIFEXITED(#[named] status: i32) -> bool {
        process::WIFEXITED(status)
    }

    /// The code with which the process ended.
    #[function]
    fn WEXITSTATUS(#[named] status: i32) -> i32 {
        process::WEXITSTATUS(status)
    }

    /// The signal that ended the process.
    #[function]
    fn WTERMSIG(#[named] status: i32) -> i32 {
        process::WTERMSIG(status)
    }

    /// The signal that stopped the process.
    #[function]
    fn WSTOPSIG(#[named] status: i32) -> i32 {
        process::WSTOPSIG(status)
    }
}
