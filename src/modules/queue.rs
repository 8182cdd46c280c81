//! `_queue`: an unbounded queue between threads.

use std::cell::RefCell;

use super::arguments::Duration;
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::runtime::threads::Waiters;
use crate::types::generic_alias::SUBSCRIPTABLE;

exception_class!(fn empty_class = "_queue" "Empty" (Exception) "A queue had no item in time.");

/// Two stacks. An item moves once, from the one that it is put on to the one that it is taken from.
#[layout]
struct SimpleQueue {
    base: Object,
    incoming: RefCell<HeapVec<Field>>,
    outgoing: RefCell<HeapVec<Field>>,
    waiters: Waiters,
    #[weaklist]
    weaklist: WeakList,
}

impl SimpleQueue {
    fn take(&self) -> Option<Owned> {
        if self.outgoing.borrow().is_empty() {
            self.outgoing.swap(&self.incoming);
            self.outgoing.borrow_mut().reverse();
        }
        self.outgoing.borrow_mut().pop().map(|item| item.get_or_none())
    }

    fn take_by(&self, deadline: Deadline) -> PyResult<Owned> {
        self.waiters.wait(deadline, || !self.empty())?;
        self.take().map_or_else(|| Err(empty_class()?.raise(&[])), Ok)
    }
}

/// A first-in, first-out queue of any length. It can be used from finalizers and signal handlers.
#[class(name = "_queue.SimpleQueue", flags(BASE_TYPE), include(SUBSCRIPTABLE))]
impl SimpleQueue {
    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        if class.is(Self::type_object()) && !args.reject_keywords("SimpleQueue")?.is_empty() {
            return Err(raise!(TypeError, "SimpleQueue() takes no positional arguments"));
        }
        let (incoming, outgoing, waiters) = Default::default();
        Self { base: Object::blank(), incoming, outgoing, waiters, weaklist: WeakList::empty() }.allocate_as(class)
    }

    /// Adds an item. It never waits, whatever `block` and `timeout` say.
    #[method]
    fn put(
        &self,
        #[named] item: &Object,
        #[default(true)]
        #[name("block")]
        _block: bool,
        #[default(None)]
        #[name("timeout")]
        _timeout: Option<&Object>,
    ) -> PyResult<()> {
        self.put_nowait(item)
    }

    /// Adds an item.
    #[method]
    fn put_nowait(&self, #[named] item: &Object) -> PyResult<()> {
        self.incoming.borrow_mut().push(Field::new(item.retain()))?;
        self.waiters.wake_one();
        Ok(())
    }

    /// Takes the oldest item, waiting for one if `block` is true. Raises Empty if none comes in `timeout` seconds.
    #[method]
    fn get(
        &self,
        #[named]
        #[default(true)]
        block: bool,
        #[default(None)] timeout: Option<&Object>,
    ) -> PyResult<Owned> {
        match timeout.filter(|_| block).map(Object::extract).transpose()? {
            Some(Duration(..0)) => Err(raise!(ValueError, "'timeout' must be a non-negative number")),
            timeout => self.take_by(if block { Deadline::after(timeout.map(|it| it.0)) } else { Deadline::PAST }),
        }
    }

    /// Takes the oldest item, or raises Empty.
    #[method]
    fn get_nowait(&self) -> PyResult<Owned> {
        self.take_by(Deadline::PAST)
    }

    /// Whether there are no items at this moment.
    #[method]
    fn empty(&self) -> bool {
        self.qsize() == 0
    }

    /// How many items there are at this moment.
    #[method]
    fn qsize(&self) -> usize {
        self.incoming.borrow().len() + self.outgoing.borrow().len()
    }
}

pub struct Queue;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<SimpleQueue>()?;
    module.add("Empty", empty_class())
}

/// The native half of `queue`.
#[module(name = "_queue", exec = exec)]
impl Queue {}
