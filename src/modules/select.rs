//! `select`: waiting for descriptors to be ready.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::arguments::{Descriptor, add_constants, away_from_zero, nanoseconds};
use crate::os::clock::{Deadline, SECOND};
use crate::os::constants::various::SELECT;
use crate::os::poll::{self, EPOLL_CLOEXEC, EPOLL_CTL_ADD, EPOLL_CTL_DEL, EPOLL_CTL_MOD, Event, SELECT_LIMIT, Watch};
use crate::os::poll::{POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, POLLPRI, watch};
use crate::os::{Errno, descriptor};
use crate::prelude::*;
use crate::runtime::blocking::{self, Direction};

const MILLISECOND: i64 = SECOND / 1000;
const ANY_EVENT: i16 = POLLIN | POLLPRI | POLLOUT;

fn timeout_in(unit: i64, timeout: Option<&Object>, expected: &str) -> PyResult<Option<i64>> {
    let convert = |timeout| nanoseconds(timeout, unit, away_from_zero).catch(exc::TypeError);
    timeout
        .map(|timeout| convert(timeout)?.ok_or_else(|| raise!(TypeError, "timeout must be {expected} or None")))
        .transpose()
}

/// A timeout as `poll` and `epoll` take it, where a negative one means none.
fn poll_deadline(unit: i64, timeout: Option<&Object>) -> PyResult<Deadline> {
    let timeout = timeout_in(unit, timeout, "an integer")?;
    if timeout.is_some_and(|timeout| i32::try_from(timeout / MILLISECOND).is_err()) {
        return Err(raise!(OverflowError, "timeout is too large"));
    }
    Ok(Deadline::after(timeout.filter(|&timeout| timeout >= 0)))
}

pub struct Select;

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, SELECT)?;
    module.add("error", exc::OSError)?;
    module.add_class::<Epoll>()
}

/// Waiting for descriptors to be ready.
#[module(name = "select", exec = exec)]
impl Select {
    /// Waits for files to be readable, writable or in an exceptional state, and returns those of each list that are.
    #[function]
    fn select(
        rlist: &Object,
        wlist: &Object,
        xlist: &Object,
        #[default(None)] timeout: Option<&Object>,
    ) -> PyResult<Owned<Tuple>> {
        const READY: [(i16, i16); 3] =
            [(POLLIN, POLLIN | POLLHUP | POLLERR), (POLLOUT, POLLOUT | POLLERR), (POLLPRI, POLLPRI)];
        let timeout = timeout_in(SECOND, timeout, "a float")?;
        if timeout.is_some_and(i64::is_negative) {
            return Err(raise!(ValueError, "timeout must be non-negative"));
        }
        // A descriptor has one watch however often it is listed, since `poll` takes no more than a process may open.
        let (mut files, mut watches, mut places) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (kind, list) in [rlist, wlist, xlist].into_iter().enumerate() {
            if !list.is_iterable() {
                return Err(raise!(TypeError, "arguments 1-3 must be sequences"));
            }
            for (index, file) in list.iterate()?.enumerate() {
                let (Descriptor(fd), file) = file.and_then(|file| Ok((file.extract()?, file)))?;
                if fd as usize >= SELECT_LIMIT {
                    return Err(raise!(ValueError, "filedescriptor out of range in select()"));
                }
                if index >= SELECT_LIMIT {
                    return Err(raise!(ValueError, "too many file descriptors in select()"));
                }
                let place = *places.entry(fd).or_insert(watches.len());
                watches.extend((place == watches.len()).then(|| watch(fd, 0)));
                watches[place].events |= READY[kind].0;
                files.push((kind, file, place));
            }
        }
        let (deadline, ready) = (Deadline::after(timeout), [List::new()?, List::new()?, List::new()?]);
        while ready.iter().all(|list| list.is_empty()) && blocking::wait_for_any(&mut watches, deadline)? {
            for (kind, file, place) in &files {
                match watches[*place].revents {
                    events if events & POLLNVAL != 0 => return Err(Errno::BAD_DESCRIPTOR.into()),
                    events if events & READY[*kind].1 != 0 => ready[*kind].push(file.clone())?,
                    _ => {}
                }
            }
            // A hang-up that no list cares about would end every further wait at once.
            watches.iter_mut().filter(|watch| watch.revents != 0).for_each(|watch| watch.fd = -1);
        }
        Tuple::collect(ready)
    }

    /// A new, empty set of descriptors to wait for.
    #[function]
    fn poll() -> PyResult<Owned<Poll>> {
        Poll { base: Object::blank(), watches: RefCell::default(), is_waiting: Cell::new(false) }.allocate()
    }
}

fn event_mask(mask: &Object) -> PyResult<i16> {
    if mask.to_index()?.is_negative() {
        return Err(raise!(ValueError, "value must be positive"));
    }
    mask.extract().map(u16::cast_signed)
}

#[layout]
struct Poll {
    base: Object,
    #[untraced]
    watches: RefCell<HeapVec<Watch>>,
    is_waiting: Cell<bool>,
}

#[class(name = "select.poll", flags(DISALLOW_INSTANTIATION))]
impl Poll {
    fn position(&self, fd: Descriptor) -> Option<usize> {
        self.watches.borrow().iter().position(|watch| watch.fd == fd.0)
    }

    /// Adds a descriptor, or changes what it is watched for.
    #[method]
    fn register(&self, fd: Descriptor, eventmask: Option<&Object>) -> PyResult<()> {
        let watch = watch(fd.0, eventmask.map_or(Ok(ANY_EVENT), event_mask)?);
        match self.position(fd) {
            Some(index) => self.watches.borrow_mut()[index] = watch,
            None => self.watches.borrow_mut().push(watch)?,
        }
        Ok(())
    }

    /// Changes what a descriptor is watched for.
    #[method]
    fn modify(&self, fd: Descriptor, eventmask: &Object) -> PyResult<()> {
        event_mask(eventmask)?;
        self.position(fd).ok_or(Errno::NOT_FOUND)?;
        self.register(fd, Some(eventmask))
    }

    /// Removes a descriptor.
    #[method]
    fn unregister(&self, fd: Descriptor) -> PyResult<()> {
        let Some(index) = self.position(fd) else { return Err(exc::KeyError.raise(&[&*fd.0.into_py()?])) };
        self.watches.borrow_mut().remove(index);
        Ok(())
    }

    /// Waits for at most that many milliseconds, and returns each descriptor that has events, with them.
    #[method]
    fn poll(&self, #[default(None)] timeout: Option<&Object>) -> PyResult<Owned<List>> {
        let (deadline, mut watches) =
            (poll_deadline(MILLISECOND, timeout)?, HeapVec::from_slice(&self.watches.borrow())?);
        if self.is_waiting.replace(true) {
            return Err(raise!(RuntimeError, "concurrent poll() invocation"));
        }
        let outcome = blocking::wait_for_any(&mut watches, deadline);
        self.is_waiting.set(false);
        outcome?;
        List::collect(watches.iter().filter(|watch| watch.revents != 0).map(|watch| (watch.fd, watch.revents as u16)))
    }
}

#[layout]
struct Epoll {
    base: Object,
    fd: Cell<Option<i32>>,
}

impl Drop for Epoll {
    fn drop(&mut self) {
        self.close();
    }
}

/// A set of descriptors to wait for, which the kernel keeps.
#[class(name = "select.epoll")]
impl Epoll {
    #[slot]
    fn new(
        class: &Type,
        #[named]
        #[default(-1)]
        sizehint: i32,
        #[default(0)] flags: i32,
    ) -> PyResult<Owned<Self>> {
        if sizehint <= 0 && sizehint != -1 {
            return Err(raise!(ValueError, "negative sizehint"));
        }
        if flags != 0 && flags != EPOLL_CLOEXEC {
            return Err(raise!(OSError, "invalid flags"));
        }
        crate::runtime::restriction::forbid("select.epoll()")?;
        Self::fromfd(class, poll::epoll_create1(EPOLL_CLOEXEC)?)
    }

    /// Takes over the descriptor of such a set.
    #[classmethod]
    fn fromfd(class: &Type, fd: i32) -> PyResult<Owned<Self>> {
        crate::runtime::restriction::forbid("using a descriptor")?;
        Self { base: Object::blank(), fd: Cell::new(Some(fd)) }.allocate_as(class)
    }

    /// The set's own descriptor.
    #[method]
    fn fileno(&self) -> PyResult<i32> {
        self.fd.get().ok_or_else(|| raise!(ValueError, "I/O operation on closed epoll object"))
    }

    /// Closes the set's own descriptor.
    #[method]
    fn close(&self) {
        self.fd.take().map(descriptor::close);
    }

    /// Whether the set has been closed.
    #[getter]
    fn closed(&self) -> bool {
        self.fd.get().is_none()
    }

    #[method]
    fn __enter__(&self) -> PyResult<&Self> {
        self.fileno().map(|_| self)
    }

    #[method]
    fn __exit__(&self, #[rest] _exception: &[&Object]) {
        self.close();
    }

    /// Adds a descriptor.
    #[method]
    fn register(&self, #[named] fd: Descriptor, #[default(ANY_EVENT.into())] eventmask: i64) -> PyResult<()> {
        Ok(poll::epoll_control(self.fileno()?, EPOLL_CTL_ADD, fd.0, eventmask as u32)?)
    }

    /// Changes what a descriptor is watched for.
    #[method]
    fn modify(&self, #[named] fd: Descriptor, eventmask: i64) -> PyResult<()> {
        Ok(poll::epoll_control(self.fileno()?, EPOLL_CTL_MOD, fd.0, eventmask as u32)?)
    }

    /// Removes a descriptor.
    #[method]
    fn unregister(&self, #[named] fd: Descriptor) -> PyResult<()> {
        Ok(poll::epoll_control(self.fileno()?, EPOLL_CTL_DEL, fd.0, 0)?)
    }

    /// Waits for at most that many seconds, and returns each descriptor that has events, with them.
    #[method]
    fn poll(
        &self,
        #[named]
        #[default(None)]
        timeout: Option<&Object>,
        #[default(-1)] maxevents: i32,
    ) -> PyResult<Owned<List>> {
        let (fd, mut deadline) = (self.fileno()?, poll_deadline(SECOND, timeout)?);
        let most = match maxevents {
            -1 => SELECT_LIMIT - 1,
            1.. => maxevents as usize,
            _ => return Err(raise!(ValueError, "maxevents must be greater than 0, got {maxevents}")),
        };
        if deadline != Deadline::PAST && blocking::has_host() {
            blocking::wait_for(fd, Direction::Read, deadline)?;
            deadline = Deadline::PAST;
        }
        let events = &mut HeapVec::filled(most, Event { events: 0, u64: 0 })?[..];
        let count = blocking::call(|| poll::epoll_wait(fd, events, deadline))?;
        List::collect(events[..count].iter().map(|event| (event.u64, event.events)))
    }
}
