//! Priorities, scheduling policies and processors.

use super::Posix;
use crate::modules::arguments::seconds;
use crate::object::allow_threads;
use crate::os::process;
use crate::prelude::*;
use crate::types::Set;

struct_sequence! {
    /// The parameters of a scheduling policy.
    SchedParam "posix.sched_param" [sched_priority] [] include(OWN_MEMBERS)
}

/// It is made from its one item, and not from a sequence.
#[methods(OWN_MEMBERS)]
impl SchedParam {
    #[slot(new)]
    fn of_priority(_class: &Type, #[named] sched_priority: &Object) -> PyResult<Owned> {
        Self::new(values![sched_priority])
    }

    /// Describes the object to pickle.
    #[method(name = "__reduce__")]
    fn describe(&self) -> PyResult<Owned> {
        (self.class(), Tuple::new(self.as_slice())).into_py()
    }
}

pub(super) fn priority_of(parameters: &Object) -> PyResult<i32> {
    if !parameters.is_exact::<SchedParam>() {
        return Err(raise!(TypeError, "must have a sched_param object"));
    }
    parameters.item_at(0)?.extract()
}

#[methods(FUNCTIONS)]
impl Posix {
    /// Lowers the process's priority, and returns its new niceness.
    #[function]
    fn nice(increment: i32) -> PyResult<i32> {
        Ok(process::nice(increment)?)
    }

    /// The niceness of a process, a process group or a user.
    #[function]
    fn getpriority(#[named] which: i32, who: i32) -> PyResult<i32> {
        Ok(process::priority(which as u32, who as u32)?)
    }

    /// Sets the niceness of a process, a process group or a user.
    #[function]
    fn setpriority(#[named] which: i32, who: i32, priority: i32) -> PyResult<()> {
        Ok(process::setpriority(which as u32, who as u32, priority)?)
    }

    /// A policy's lowest priority.
    #[function]
    fn sched_get_priority_min(#[named] policy: i32) -> PyResult<i32> {
        Ok(process::sched_get_priority_min(policy)?)
    }

    /// A policy's highest priority.
    #[function]
    fn sched_get_priority_max(#[named] policy: i32) -> PyResult<i32> {
        Ok(process::sched_get_priority_max(policy)?)
    }

    /// The policy of a process, or of this one for 0.
    #[function]
    fn sched_getscheduler(pid: i32) -> PyResult<i32> {
        Ok(process::sched_getscheduler(pid)?)
    }

    /// Sets a process's policy and its parameters.
    #[function]
    fn sched_setscheduler(pid: i32, policy: i32, param: &Object) -> PyResult<()> {
        Ok(process::set_scheduling(pid, Some(policy), priority_of(param)?)?)
    }

    /// The parameters of a process's policy.
    #[function]
    fn sched_getparam(pid: i32) -> PyResult<Owned> {
        SchedParam::new([process::scheduling_priority(pid)?.into_py()])
    }

    /// Sets the parameters of a process's policy.
    #[function]
    fn sched_setparam(pid: i32, param: &Object) -> PyResult<()> {
        Ok(process::set_scheduling(pid, None, priority_of(param)?)?)
    }

    /// The seconds that a process runs at a time under round-robin scheduling.
    #[function]
    fn sched_rr_get_interval(pid: i32) -> PyResult<f64> {
        Ok(seconds(process::time_slice(pid)?))
    }

    /// Lets other threads and processes run.
    #[function]
    fn sched_yield() -> PyResult<()> {
        Ok(allow_threads(process::sched_yield)?)
    }

    /// The set of processors that a process may run on.
    #[function]
    fn sched_getaffinity(pid: i32) -> PyResult<Owned<Set>> {
        let processors = Set::new()?;
        process::affinity(pid)?.try_for_each(|index| processors.add(&*index.into_py()?).map(drop))?;
        Ok(processors)
    }

    /// Confines a process to some processors.
    #[function]
    fn sched_setaffinity(pid: i32, mask: &Object) -> PyResult<()> {
        let index = |item: &Owned| {
            let wrong = || {
                raise!(TypeError, "expected an iterator of ints, but iterator yielded <class '{}'>", item.type_name())
            };
            let index: i32 = item.downcast::<Int>().ok_or_else(wrong)?.extract()?;
            usize::try_from(index).map_err(|_| raise!(ValueError, "negative CPU number"))
        };
        Ok(process::set_affinity(pid, &HeapVec::try_collect(mask.to_vec()?.iter().map(index))?)?)
    }
}
