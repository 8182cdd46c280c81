//! `resource`: what processes use, and may use.

use super::arguments::{add_constants, non_negative};
use crate::os::constants::various::RESOURCE;
use crate::os::process::{self, Usage};
use crate::os::{Errno, system};
use crate::prelude::*;
use crate::runtime::audit;

struct_sequence! {
    /// What a process has used. The times are in seconds, and the resident size in kilobytes.
    Rusage "resource.struct_rusage" [
        ru_utime ru_stime ru_maxrss ru_ixrss ru_idrss ru_isrss ru_minflt ru_majflt ru_nswap ru_inblock ru_oublock
        ru_msgsnd ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw
    ] []
}

pub fn usage_result(usage: Usage) -> PyResult<Owned> {
    let times =
        [usage.ru_utime, usage.ru_stime].map(|time| (time.tv_sec as f64 + time.tv_usec as f64 * 1e-6).into_py());
    let Usage { ru_maxrss, ru_ixrss, ru_idrss, ru_isrss, ru_minflt, ru_majflt, ru_nswap, .. } = usage;
    let Usage { ru_inblock, ru_oublock, ru_msgsnd, ru_msgrcv, ru_nsignals, ru_nvcsw, ru_nivcsw, .. } = usage;
    let memory = [ru_maxrss, ru_ixrss, ru_idrss, ru_isrss, ru_minflt, ru_majflt, ru_nswap];
    let events = [ru_inblock, ru_oublock, ru_msgsnd, ru_msgrcv, ru_nsignals, ru_nvcsw, ru_nivcsw];
    Rusage::new(times.into_iter().chain(memory.into_iter().chain(events).map(IntoPy::into_py)))
}

/// No limit at all is spelt -1.
fn limit(value: &Object) -> PyResult<u64> {
    let value = value.to_index()?;
    if value.to_i64() == Some(-1) {
        return Ok(u64::MAX);
    }
    let too_large = || raise!(OverflowError, "Python int too large to convert to C rlim_t");
    non_negative(&value)?.to_i128().and_then(|value| value.try_into().ok()).ok_or_else(too_large)
}

fn exchange(process: i32, resource: i32, limits: Option<&Object>) -> PyResult<crate::os::Result<(i128, i128)>> {
    if !(0..process::RESOURCE_COUNT).contains(&resource) {
        return Err(raise!(ValueError, "invalid resource specified"));
    }
    let pair = |limits: &Object| match &limits.to_vec()?[..] {
        [soft, hard] => Ok([limit(soft)?, limit(hard)?]),
        _ => Err(raise!(ValueError, "expected a tuple of 2 integers")),
    };
    match process::exchange_limits(process, resource as u32, limits.map(pair).transpose()?) {
        Err(Errno::INVALID) => Err(raise!(ValueError, "current limit exceeds maximum limit")),
        outcome => Ok(outcome.map(|old| old.map(|limit| if limit == u64::MAX { -1 } else { limit.into() }).into())),
    }
}

pub struct Resource;

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, RESOURCE)?;
    module.add("error", exc::OSError)?;
    module.add_class::<Rusage>()
}

/// What processes use, and may use.
#[module(name = "resource", exec = exec)]
impl Resource {
    /// What this process, its children or this thread have used.
    #[function]
    fn getrusage(who: i32) -> PyResult<Owned> {
        usage_result(process::usage(who).map_err(|_| raise!(ValueError, "invalid who parameter"))?)
    }

    /// The soft and the hard limit of a resource.
    #[function]
    fn getrlimit(resource: i32) -> PyResult<(i128, i128)> {
        Ok(exchange(0, resource, None)??)
    }

    /// Sets the soft and the hard limit of a resource.
    #[function]
    fn setrlimit(resource: i32, limits: &Object) -> PyResult<()> {
        audit("resource.setrlimit", || (resource, limits))?;
        match exchange(0, resource, Some(limits))? {
            Err(Errno::NOT_PERMITTED) => Err(raise!(ValueError, "not allowed to raise maximum limit")),
            outcome => Ok(outcome.map(drop)?),
        }
    }

    /// Returns a process's limits for a resource, and replaces them if new ones are given.
    #[function]
    fn prlimit(pid: i32, resource: i32, #[default(None)] limits: Option<&Object>) -> PyResult<(i128, i128)> {
        audit("resource.prlimit", || (pid, resource, limits))?;
        Ok(exchange(pid, resource, limits)??)
    }

    /// The bytes in a page of memory.
    #[function]
    fn getpagesize() -> PyResult<i64> {
        Ok(system::page_size()?)
    }
}
