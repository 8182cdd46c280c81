//! What is running: the loop and the task of each thread, and all the tasks that there are.

use std::cell::RefCell;

use super::future::Future;
use super::{Asyncio, loop_of};
use crate::object::{ThreadState, instance, state};
use crate::prelude::*;
use crate::runtime::{fork, import_from};
use crate::types::Set;
use crate::types::weakref::Reference;

/// One thread's loop and task, kept in that thread's storage.
#[layout]
pub struct Running {
    base: Object,
    event_loop: Field,
    pub(super) task: Field,
    /// A forked child does not go on with the parent's loop.
    generation: usize,
}

#[class(name = "_asyncio.Running", flags(DISALLOW_INSTANTIATION))]
impl Running {}

impl Running {
    fn in_thread(thread: &ThreadState) -> Option<Owned<Self>> {
        let found = thread.dict.get()?.get_str(name!("_asyncio"))?.downcast_into::<Self>().ok();
        found.filter(|running| running.generation == fork::generation())
    }

    /// This thread's record, which must be about that loop.
    pub(super) fn of(event_loop: &Object) -> PyResult<Owned<Self>> {
        match Self::in_thread(thread()) {
            Some(running) if running.event_loop.holds(event_loop) => Ok(running),
            _ => Err(raise!(RuntimeError, "loop {} is not the running loop", event_loop.repr()?)),
        }
    }

    pub(super) fn enter(&self, task: &Object) -> PyResult<()> {
        if let Some(other) = self.task.get() {
            let (task, other) = (task.repr()?, other.repr()?);
            return Err(raise!(
                RuntimeError,
                "Cannot enter into task {task} while another task {other} is being executed."
            ));
        }
        self.task.set(task.retain());
        Ok(())
    }

    pub(super) fn leave(&self, task: &Object) -> PyResult<()> {
        if !self.task.holds(task) {
            let (task, entered) = (task.repr()?, self.task.get_or_none().repr()?);
            return Err(raise!(RuntimeError, "Invalid attempt to leave task {task} while task {entered} is entered."));
        }
        self.task.set(None);
        Ok(())
    }
}

#[derive(Default)]
struct Tasks {
    /// Those that have gone or ended stay until the list is full, so ending a task costs nothing here.
    scheduled: RefCell<HeapVec<Owned<Reference>>>,
    /// Tasks of other implementations, during a first step that is taken eagerly.
    eager: Field<Set>,
}

pub fn register(task: &Object) -> PyResult<()> {
    let (tasks, reference) = (state::<Tasks>(), Reference::new(task, None)?);
    let mut scheduled = tasks.scheduled.borrow_mut();
    if scheduled.len() == scheduled.capacity() {
        let may_run = |task: Owned| !Future::exactly(&task).is_some_and(Future::done);
        // Neither a living task nor a reference without a callback runs anything as it is released.
        *scheduled = HeapVec::collect(scheduled.iter().filter(|it| it.target().is_some_and(may_run)).cloned())?;
        let count = scheduled.len();
        scheduled.reserve(count.max(16))?;
    }
    scheduled.push(reference)
}

#[methods(FUNCTIONS)]
impl Asyncio {
    /// The loop that is running in this thread, or None.
    #[function]
    fn _get_running_loop() -> Option<Owned> {
        Running::in_thread(thread())?.event_loop.get()
    }

    /// Says which loop is running in this thread, or that none is.
    #[function]
    fn _set_running_loop(#[name("loop")] event_loop: &Object) -> PyResult<()> {
        let running = Running::in_thread(thread()).map_or_else(
            || {
                let (event_loop, task, generation) = (Field::empty(), Field::empty(), fork::generation());
                Running { base: Object::blank(), event_loop, task, generation }.allocate()
            },
            Ok,
        )?;
        running.event_loop.set(event_loop.unless_none().map(Object::retain));
        thread().dict.get_or_try_init(Dict::new)?.set(name!("_asyncio"), &running)
    }

    /// The loop that is running in this thread. Raises RuntimeError if there is none.
    #[function]
    fn get_running_loop() -> PyResult<Owned> {
        Self::_get_running_loop().ok_or_else(|| raise!(RuntimeError, "no running event loop"))
    }

    /// The loop that is running in this thread, or else the one that has been set for it.
    #[function]
    pub(super) fn get_event_loop() -> PyResult<Owned> {
        let policy = || import_from("asyncio.events", name!("_get_event_loop_policy"))?.call(&[]);
        Self::_get_running_loop().map_or_else(|| policy()?.call_method(name!("get_event_loop"), &[]), Ok)
    }

    /// The task that a loop, by default the running one, is in the middle of; or None.
    #[function]
    fn current_task(
        #[named]
        #[default(None)]
        #[name("loop")]
        event_loop: Option<&Object>,
    ) -> PyResult<Option<Owned>> {
        let event_loop = event_loop.map_or_else(Self::get_running_loop, IntoPy::into_py)?;
        let runner = |thread: &ThreadState| Running::in_thread(thread).filter(|it| it.event_loop.holds(&event_loop));
        let mut found = runner(thread());
        if found.is_none() {
            instance().for_each_thread(|other| found = found.take().or_else(|| runner(other)));
        }
        Ok(found.and_then(|running| running.task.get()))
    }

    /// The set of the tasks of a loop, by default the running one, that are not done.
    #[function]
    fn all_tasks(
        #[named]
        #[default(None)]
        #[name("loop")]
        event_loop: Option<&Object>,
    ) -> PyResult<Owned<Set>> {
        let event_loop = event_loop.map_or_else(Self::get_running_loop, IntoPy::into_py)?;
        let (tasks, pending) = (state::<Tasks>(), Set::new()?);
        let mut candidates = tasks.eager.get().map_or(Ok(HeapVec::new()), |eager| eager.to_vec())?;
        candidates.extend(tasks.scheduled.borrow().iter().filter_map(|reference| reference.target()))?;
        for task in candidates {
            poll()?;
            if loop_of(&task)?.is(&event_loop) && !task.call_method(name!("done"), &[])?.is_true()? {
                pending.add(&task)?;
            }
        }
        Ok(pending)
    }

    /// Makes a task known to `all_tasks`, without keeping it alive.
    #[function]
    fn _register_task(#[named] task: &Object) -> PyResult<()> {
        register(task)
    }

    /// Undoes `_register_task`.
    #[function]
    fn _unregister_task(#[named] task: &Object) -> PyResult<()> {
        let tasks = state::<Tasks>();
        let is_other = |reference: &&Owned<Reference>| reference.target().is_some_and(|target| !target.is(task));
        let others = HeapVec::collect(tasks.scheduled.borrow().iter().filter(is_other).cloned())?;
        tasks.scheduled.replace(others);
        Ok(())
    }

    /// Makes a task known to `all_tasks` while it takes its first step eagerly.
    #[function]
    fn _register_eager_task(#[named] task: &Object) -> PyResult<()> {
        state::<Tasks>().eager.get_or_try_init(Set::new)?.add(task).map(drop)
    }

    /// Undoes `_register_eager_task`.
    #[function]
    fn _unregister_eager_task(#[named] task: &Object) -> PyResult<()> {
        state::<Tasks>().eager.get().map_or(Ok(()), |eager| eager.discard(task).map(drop))
    }

    /// Says that the running loop is about to step a task.
    #[function]
    fn _enter_task(
        #[named]
        #[name("loop")]
        event_loop: &Object,
        task: &Object,
    ) -> PyResult<()> {
        Running::of(event_loop)?.enter(task)
    }

    /// Says that the running loop has stepped a task.
    #[function]
    fn _leave_task(
        #[named]
        #[name("loop")]
        event_loop: &Object,
        task: &Object,
    ) -> PyResult<()> {
        Running::of(event_loop)?.leave(task)
    }

    /// Makes a task, or none, the running loop's current one, and returns the previous one.
    #[function]
    fn _swap_current_task(
        #[named]
        #[name("loop")]
        event_loop: &Object,
        task: &Object,
    ) -> PyResult<Option<Owned>> {
        Ok(Running::of(event_loop)?.task.replace(task.unless_none().map(Object::retain)))
    }
}
