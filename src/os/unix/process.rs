//! Processes: their identity, groups, priorities and limits, and waiting for children.

use std::ffi::{CStr, CString};

pub use libc::{RLIMIT_CORE, WNOHANG};
pub use libc::{WCOREDUMP, WEXITSTATUS, WIFCONTINUED, WIFEXITED, WIFSIGNALED, WIFSTOPPED, WSTOPSIG, WTERMSIG};

use super::call::{check, check_errno, filled, null_terminated, or_null, system_calls};
use super::path::Target;
use super::signal::SignalInfo;
use super::{Errno, Result};

pub type Usage = libc::rusage;

system_calls! {
    fn getpid() -> i32;
    fn getppid() -> i32;
    fn getpgrp() -> i32;
    fn getpgid(process: i32) -> Result<i32>;
    fn setpgid(process: i32, group: i32) -> Result<()>;
    fn getsid(process: i32) -> Result<i32>;
    fn setsid() -> Result<()>;
    fn kill(process: i32, signal: i32) -> Result<()>;
    fn killpg(group: i32, signal: i32) -> Result<()>;
    fn setpriority(which: u32, who: u32, priority: i32) -> Result<()>;
    fn sched_get_priority_min(policy: i32) -> Result<i32>;
    fn sched_get_priority_max(policy: i32) -> Result<i32>;
    fn sched_getscheduler(process: i32) -> Result<i32>;
    fn sched_yield() -> Result<()>;
    fn unshare(flags: i32) -> Result<()>;
    fn setns(fd: i32, kind: i32) -> Result<()>;
    fn system(command: &CStr) -> i32;
}

/// Gives the child's id, or 0 in the child, where locks that other threads held stay locked.
pub fn fork() -> Result<i32> {
    // SAFETY: takes no arguments, and glibc keeps its allocator usable in the child.
    check(unsafe { libc::fork() })
}

/// Has every later `fork` of the process call these: before it, and afterwards in the parent and in the child.
pub fn at_fork(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) -> Result<()> {
    // SAFETY: the C library forgets the functions if their file is unloaded.
    super::call::check_status(unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) })
}

/// Takes the locks of this layer, for the length of a fork.
pub fn at_rest() -> impl Sized {
    (super::user::enumerating(), super::log::identity(), super::portable::shared::turn())
}

/// Ends the process without running any exit handlers.
pub fn exit(status: i32) -> ! {
    // SAFETY: takes only a number.
    unsafe { libc::_exit(status) }
}

/// Replaces the process with a program, which inherits the environment if none is given.
pub fn execute(program: Target<'_>, arguments: &[CString], environment: Option<&[CString]>) -> Errno {
    let (arguments, environment) = (null_terminated(arguments), super::environment::for_program(environment));
    let (arguments, environment) = (arguments.as_ptr().cast(), environment.as_ptr().cast());
    // SAFETY: both arrays hold C strings and end in null.
    unsafe {
        match program {
            Target::Open(fd) => libc::fexecve(fd, arguments, environment),
            Target::Named { path, .. } => libc::execve(path.as_ptr(), arguments, environment),
        }
    };
    Errno::last()
}

/// The id, status and resource usage of a child that has changed state.
pub fn wait(process: i32, options: i32) -> Result<(i32, i32, Usage)> {
    let (mut child, mut status) = (0, 0);
    // SAFETY: `rusage` is plain data.
    let usage = unsafe {
        filled(|usage| {
            child = libc::wait4(process, &mut status, options, usage);
            child
        })
    }?;
    Ok((child, status, usage))
}

pub fn wait_for_id(kind: u32, id: u32, options: i32) -> Result<SignalInfo> {
    // SAFETY: `siginfo_t` is plain data.
    unsafe { filled(|info| libc::waitid(kind, id, info, options)) }.map(SignalInfo::from)
}

/// A descriptor that becomes readable when the process ends.
pub fn open_descriptor(process: i32, flags: u32) -> Result<i32> {
    // SAFETY: takes only numbers.
    check(unsafe { libc::syscall(libc::SYS_pidfd_open, process, flags) } as i32)
}

pub fn nice(increment: i32) -> Result<i32> {
    // SAFETY: takes only a number.
    check_errno(|| unsafe { libc::nice(increment) })
}

pub fn priority(which: u32, who: u32) -> Result<i32> {
    // SAFETY: takes only numbers.
    check_errno(|| unsafe { libc::getpriority(which, who) })
}

pub fn scheduling_priority(process: i32) -> Result<i32> {
    // SAFETY: `sched_param` is plain data.
    Ok(unsafe { filled(|parameters| libc::sched_getparam(process, parameters)) }?.sched_priority)
}

pub fn set_scheduling(process: i32, policy: Option<i32>, sched_priority: i32) -> Result<()> {
    let parameters = libc::sched_param { sched_priority };
    // SAFETY: both calls read one `sched_param`.
    let result = unsafe {
        match policy {
            Some(policy) => libc::sched_setscheduler(process, policy, &parameters),
            None => libc::sched_setparam(process, &parameters),
        }
    };
    check(result).map(drop)
}

/// The time slice of round-robin scheduling, in nanoseconds.
pub fn time_slice(process: i32) -> Result<i64> {
    // SAFETY: `timespec` is plain data.
    unsafe { filled(|time| libc::sched_rr_get_interval(process, time)) }.map(super::clock::nanoseconds)
}

/// A bit for each of more processors than Linux can be built for.
type Processors = [u64; 256];

pub fn affinity(process: i32) -> Result<impl Iterator<Item = usize>> {
    // SAFETY: the size is the mask's.
    let mask = unsafe {
        filled(|mask: *mut Processors| libc::sched_getaffinity(process, size_of::<Processors>(), mask.cast()))
    }?;
    Ok((0..mask.len() * 64).filter(move |index| mask[index / 64] >> (index % 64) & 1 != 0))
}

pub fn set_affinity(process: i32, processors: &[usize]) -> Result<()> {
    let mut mask: Processors = [0; _];
    for &index in processors.iter().filter(|&&index| index < size_of::<Processors>() * 8) {
        mask[index / 64] |= 1 << (index % 64);
    }
    // SAFETY: the size is the mask's.
    check(unsafe { libc::sched_setaffinity(process, size_of_val(&mask), mask.as_ptr().cast()) }).map(drop)
}

/// Seconds of user and system time, the same for children, and seconds since a fixed point.
pub fn times() -> Result<[f64; 5]> {
    let mut times = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
    // SAFETY: the call writes one `tms`.
    let elapsed = check(unsafe { libc::times(&mut times) })?;
    let rate = super::system::configuration(libc::_SC_CLK_TCK)? as f64;
    Ok([times.tms_utime, times.tms_stime, times.tms_cutime, times.tms_cstime, elapsed].map(|ticks| ticks as f64 / rate))
}

pub fn usage(who: i32) -> Result<Usage> {
    // SAFETY: `rusage` is plain data.
    unsafe { filled(|usage| libc::getrusage(who, usage)) }
}

pub const RESOURCE_COUNT: i32 = 16;

/// Gives the soft and hard limits of a process, or of this one for 0, and replaces them if there are new ones.
pub fn exchange_limits(process: i32, resource: u32, new: Option<[u64; 2]>) -> Result<[u64; 2]> {
    let new = new.map(|[rlim_cur, rlim_max]| libc::rlimit { rlim_cur, rlim_max });
    // SAFETY: `rlimit` is plain data, and `new` is null or a local.
    unsafe { filled(|old| libc::prlimit(process, resource, or_null(&new), old)) }
        .map(|old| [old.rlim_cur, old.rlim_max])
}
