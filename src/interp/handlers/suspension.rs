//! Generators and coroutines, from the inside.

use std::ptr::NonNull;

use rvm_bytecode::{code_flag, op};

use crate::interp::Function;
use crate::interp::bind::can_push_exactly;
use crate::interp::frame::{Link, Owner};
use crate::interp::generator::{AsyncGenerator, Coroutine, Generator, Resumable, SEND_SIZE, awaitable_iterator};
use crate::interp::machine::{Exit, Machine, Step};
use crate::interp::monitoring::{self, Event};
use crate::interp::slot::Slot;
use crate::interp::table::size_of_instruction;
use crate::object::Sent;
use crate::prelude::*;
use crate::types::exception;

#[cold]
fn misplaced(instruction: &str) -> Exit {
    raise!(SystemError, "bad bytecode: {instruction} does not suit the frame").into()
}

/// What an `async for` awaits for its next item.
#[inline]
pub(crate) fn next_awaitable(iterator: &Object) -> PyResult<Owned> {
    if let Some(generator) = iterator.exact::<AsyncGenerator>() {
        return generator.step_with(none()).into_py();
    }
    let missing =
        || raise!(TypeError, "'async for' requires an iterator with __anext__ method, got {}", iterator.type_name());
    let next = iterator.call_async_slot(|it| it.anext.get()).ok_or_else(missing)??;
    awaitable_iterator(&next).map_err(|raised| {
        let cause = raised.take();
        raise!(TypeError, "'async for' received an invalid object from __anext__: {}", next.type_name())
            .caused_by(cause)
    })
}

impl Machine<'_> {
    /// Moves the frame into a new generator, and returns that.
    pub fn return_generator(&mut self) -> Step {
        if self.frame.owner.get() != Owner::Thread || self.top != self.frame.stack_start() {
            return Err(misplaced("RETURN_GENERATOR"));
        }
        self.push(Resumable::adopt(self.frame)?);
        self.return_value()
    }

    /// Calls a function that would do no more than that, and so needs no frame on the data stack.
    pub fn call_generator(&mut self) -> Step {
        let (function, count, thread) = (self.callable().guarded::<Function>()?, self.argument_count(), thread());
        // SAFETY: the code is done with before anything is released.
        let code = unsafe { function.code.peek() };
        let is_plain = can_push_exactly(thread, code, count) && thread.coroutine_origin_depth.get() == 0;
        let Some((offset, free)) = code.generator_prologue().filter(|_| is_plain) else { return self.call_python() };
        // SAFETY: the code is prepared, and the top entries are its arguments. They leave the stack if they are taken.
        let generator = unsafe { Resumable::of_variables(function, code, self.top.sub(count), count, offset) }?;
        self.forget(count);
        if let Some(frame) = generator.frame().filter(|_| free > 0) {
            frame.copy_closure(free)?;
        }
        self.produce(self.arg + 2 - count, generator)
    }

    /// Resumes a generator inside this loop. `distance` is to where this frame goes on if it returns.
    ///
    /// # Safety
    /// The generator can be resumed.
    #[inline(always)]
    pub(super) unsafe fn enter_generator(&mut self, generator: &Resumable, value: Slot, distance: usize) -> Step {
        // SAFETY: as the caller promises.
        let frame = unsafe { generator.start_running(thread(), value) };
        frame.ip.set(frame.ip.get().wrapping_add(1));
        self.enter(NonNull::from(frame), Link::Call, distance)
    }

    /// `value -- sent value`
    #[inline(always)]
    pub fn yield_value(&mut self) -> Step {
        const _: () = assert!(size_of_instruction(op::FOR_ITER) == SEND_SIZE);
        let (frame, thread) = (self.frame, thread());
        self.save();
        if frame.owner.get() != Owner::Generator {
            return Err(misplaced("YIELD_VALUE"));
        }
        // SAFETY: the owner was just checked.
        unsafe { Resumable::of_frame(frame) }.suspend(thread, self.arg != 0);
        if frame.link.get() == Link::Root {
            return Err(Exit::Left);
        }
        let value = self.pop();
        frame.top.set(self.top);
        frame.leave_chain(thread);
        // SAFETY: the caller is waiting at a `FOR_ITER` or a `SEND`.
        *self = unsafe {
            let caller = &*frame.previous.replace(std::ptr::null());
            Machine::new(caller, caller.ip.get().wrapping_add(SEND_SIZE))
        };
        self.push(value);
        Err(Exit::Moved)
    }

    /// `receiver, value -- receiver, result`, jumping if the receiver has returned.
    #[inline(always)]
    pub fn send(&mut self) -> Step {
        match Resumable::delegate(self.peek(1)).filter(|it| it.can_resume(self.peek(0))) {
            Some(generator) => {
                let value = Slot::owned(self.pop());
                // SAFETY: it can be resumed.
                unsafe { self.enter_generator(generator, value, SEND_SIZE + self.arg) }
            }
            None => self.out_of_line(Self::send_natively),
        }
    }

    #[inline(never)]
    fn send_natively(&mut self) -> Step {
        self.save();
        match self.peek(1).send(self.peek(0))? {
            Sent::Yielded(value) => self.produce(1, value),
            Sent::Returned(value) => {
                // Only the built-in iterators end without raising `StopIteration`.
                let class = self.peek(1).class();
                let has_raised = || class.asynchronous().is_some() || class.as_heap_type().is_some();
                if monitoring::is_on() && has_raised() && Resumable::delegate(self.peek(1)).is_none() {
                    let raised = exception::raise_stop_iteration(&value);
                    monitoring::report_raised(Event::Raise, self.frame, self.frame.offset());
                    Err::<(), _>(raised).catch(exc::StopIteration)?;
                }
                self.produce(1, value)?;
                self.jump_forward()
            }
        }
    }

    /// `receiver, value -- value`
    #[inline(always)]
    pub fn end_send(&mut self) -> Step {
        let value = self.pop_slot();
        self.produce_slot(1, value)
    }

    /// `receiver, last sent value, exception -- None, value`: an exception that was thrown into a delegation.
    pub fn cleanup_throw(&mut self) -> Step {
        let raised = self.operand::<BaseException>(0)?.restore();
        if !raised.is(exc::StopIteration) {
            return Err(Exit::Reraised);
        }
        let value = exception::take_return_value(raised)?;
        self.produce_slot(3, Slot::borrowed(none()))?;
        self.produce(0, value)
    }

    pub fn get_yield_from_iter(&mut self) -> Step {
        let iterable = self.peek(0);
        if iterable.is_exact::<Coroutine>()
            && !self.frame.code().has(code_flag::COROUTINE | code_flag::ITERABLE_COROUTINE)
        {
            return Err(raise!(TypeError, "cannot 'yield from' a coroutine object in a non-coroutine generator").into());
        }
        if iterable.is_exact::<Coroutine>() || iterable.is_exact::<Generator>() { Ok(()) } else { self.get_iter() }
    }

    /// The argument is 1 for the result of `__aenter__`, and 2 for that of `__aexit__`.
    #[inline(always)]
    pub fn get_awaitable(&mut self) -> Step {
        let is_new = self.peek(0).is_exact::<Coroutine>() && self.peek(0).guarded::<Coroutine>()?.is_new();
        if is_new { Ok(()) } else { self.apart(Self::find_awaitable) }
    }

    fn find_awaitable(&mut self) -> Step {
        let object = self.peek(0);
        let has_await = object.class().asynchronous().is_some_and(|it| it.awaiter.get().is_some());
        let iterator =
            awaitable_iterator(object).map_err(|raised| match ["", "__aenter__", "__aexit__"].get(self.arg) {
                Some(method) if self.arg != 0 && !has_await => raise!(
                    TypeError,
                    "'async with' received an object from {method} that does not implement __await__: {}",
                    object.type_name()
                ),
                _ => raised,
            })?;
        if iterator.exact::<Coroutine>().is_some_and(|coroutine| coroutine.delegated_to().is_some()) {
            return Err(raise!(RuntimeError, "coroutine is being awaited already").into());
        }
        self.produce(1, iterator)
    }

    pub fn get_aiter(&mut self) -> Step {
        let object = self.peek(0);
        let missing =
            || raise!(TypeError, "'async for' requires an object with __aiter__ method, got {}", object.type_name());
        let iterator = object.call_async_slot(|it| it.aiter.get()).ok_or_else(missing)??;
        if iterator.class().asynchronous().is_none_or(|it| it.anext.get().is_none()) {
            let found = iterator.type_name();
            let complaint = "'async for' received an object from __aiter__ that does not implement __anext__";
            return Err(raise!(TypeError, "{complaint}: {found}").into());
        }
        self.produce(1, iterator)
    }

    /// `iterator -- iterator, awaitable`
    pub fn get_anext(&mut self) -> Step {
        self.compute(0, |it| next_awaitable(it.peek(0)))
    }

    /// `iterator, exception --`
    pub fn end_async_for(&mut self) -> Step {
        let exception = self.operand::<BaseException>(0)?;
        if !exception.has_type(exc::StopAsyncIteration) {
            let _: Raised = exception.restore();
            return Err(Exit::Reraised);
        }
        self.discard(2);
        Ok(())
    }
}
