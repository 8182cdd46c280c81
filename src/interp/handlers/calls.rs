//! Calls and returns. The stack of a call is `callable, first argument or null, arguments`.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use rvm_bytecode::op;

use crate::interp::bind::{arguments_of, can_push_exactly, push_call, push_from_slots};
use crate::interp::cache::VERSION;
use crate::interp::frame::{Frame, Link};
use crate::interp::machine::{Exit, Machine, Step, guard, miss};
use crate::interp::run::end_frame;
use crate::interp::slot::{Slot, few};
use crate::interp::table::size_of_instruction;
use crate::interp::{Function, Method};
use crate::object::{HeapType, instance};
use crate::prelude::*;
use crate::types::descriptor::MethodDescriptor;
use crate::types::{Code, NativeFunction};

const CALL_SIZE: usize = size_of_instruction(op::CALL);

impl<'a> Machine<'a> {
    #[inline(always)]
    pub fn callable(&self) -> &'a Object {
        self.peek(self.arg + 1)
    }

    /// How many arguments the call has, with the first.
    #[inline(always)]
    pub fn argument_count(&self) -> usize {
        self.arg + usize::from(!self.slot(self.arg).is_null())
    }

    /// Pushes a frame for a function and the top `count` entries, which leave the stack if it succeeds.
    #[inline(always)]
    fn frame_of_call(&mut self, function: Slot, count: usize) -> PyResult<NonNull<Frame>> {
        // SAFETY: the slot is a function, whose code is only looked at before anything could replace it.
        unsafe {
            let code = function.object().cast::<Function>().code.peek();
            match can_push_exactly(thread(), code, count) {
                true => Ok(self.push_exactly(function, code, count)),
                false => self.bind_frame(function, count, &[]),
            }
        }
    }

    /// # Safety
    /// The slot is a function with that code, for which [`can_push_exactly`] holds.
    #[inline(always)]
    unsafe fn push_exactly(&mut self, function: Slot, code: &Code, count: usize) -> NonNull<Frame> {
        // SAFETY: as the caller promises. The arguments move to the frame, and the loop pops that when it ends.
        unsafe {
            let frame = Frame::new_on_datastack(thread(), function, code, count);
            self.forget(count);
            let variables = frame.as_ref().variables_start();
            few(0..count).for_each(|index| variables.add(index).write(self.top.add(index).read()));
            frame
        }
    }

    /// The same for any signature. The last of the entries are for `names`.
    #[inline(always)]
    fn bind_frame(&mut self, function: Slot, count: usize, names: &[&Object]) -> PyResult<NonNull<Frame>> {
        self.save();
        // SAFETY: the slot is a function, the entries are objects, and the loop pops the frame when it ends.
        let frame =
            unsafe { push_from_slots(function, std::slice::from_raw_parts(self.top.sub(count).cast(), count), names) }?;
        self.forget(count);
        Ok(frame)
    }

    /// Pushes a frame for a special method, to which the slots move. It is a miss unless they fit as they are.
    #[inline(always)]
    pub(super) fn frame_of_special<const N: usize>(
        &self,
        function: Owned<Function>,
        arguments: [Slot; N],
    ) -> Result<NonNull<Frame>, Exit> {
        // SAFETY: as in `frame_of_call`.
        unsafe {
            let code = &*std::ptr::from_ref(function.code.peek());
            guard(can_push_exactly(thread(), code, N))?;
            let frame = Frame::new_on_datastack(thread(), Slot::owned(function), code, N);
            frame.as_ref().variables_start().cast::<[Slot; N]>().write(arguments);
            Ok(frame)
        }
    }

    /// Puts a bound method's function and receiver in its place. `depth` is that of the entry for the receiver.
    #[inline(always)]
    pub fn unbind_at(&mut self, depth: usize) {
        // SAFETY: the entries are those of a call.
        if let Some(method) = unsafe { Method::unbind(self.entry(depth + 1), self.entry(depth)) } {
            self.release(method);
        }
    }

    /// Finishes a call to native code, which `call` makes with the arguments.
    #[inline(always)]
    fn call_natively(&mut self, call: impl FnOnce(&[&Object]) -> PyResult<Owned>) -> Step {
        let result = self.with_arguments(call)?;
        self.produce(self.arg + 2, result)
    }

    #[inline(always)]
    fn with_arguments<R>(&self, call: impl FnOnce(&[&Object]) -> PyResult<R>) -> PyResult<R> {
        const SHORT: usize = 16;
        self.save();
        let count = self.argument_count();
        // As an `Option`, the long array would have undefined words, which LLVM carries all round the loop.
        #[expect(unused_assignments)]
        let (mut short, mut long) = ([MaybeUninit::<&Object>::uninit(); SHORT], HeapVec::new());
        let values = match short.get_mut(..count) {
            Some(values) => values,
            None => {
                std::hint::cold_path();
                long = HeapVec::filled(count, MaybeUninit::uninit())?;
                &mut *long
            }
        };
        for (index, value) in few(values.iter_mut().enumerate()) {
            value.write(self.peek(count - 1 - index));
        }
        // SAFETY: all the values were just written.
        call(unsafe { values.assume_init_ref() })
    }

    #[inline(always)]
    pub fn call(&mut self) -> Step {
        self.apart(|it| it.call_with_names(None))
    }

    /// The stack has a tuple on top, which names the last arguments.
    pub fn call_kw(&mut self) -> Step {
        const _: () = assert!(size_of_instruction(op::CALL_KW) == CALL_SIZE);
        let names = self.operand::<Tuple>(0)?.retain();
        if !self.frame.code().is_trusted && (names.len() > self.arg || !names.iter().all(Object::is_a::<Str>)) {
            return Err(raise!(SystemError, "bad bytecode: the keyword names do not fit the call").into());
        }
        self.discard(1);
        self.call_with_names(Some(&names))
    }

    #[inline(always)]
    fn call_with_names(&mut self, names: Option<&Tuple>) -> Step {
        self.unbind_at(self.arg);
        let callable = self.callable();
        if Function::if_plain(callable).is_none() {
            return self.call_natively(|values| callable.call_with(Args::with_names(values, names)));
        }
        let Some(names) = names else { return self.call_python() };
        let (count, function) = (self.argument_count(), self.entry(self.arg + 1).replace(Slot::NULL));
        let callee = self.bind_frame(function, count, names.as_slice())?;
        self.forget(self.arg + 2 - count);
        self.enter(callee, Link::Call, CALL_SIZE)
    }

    #[inline(always)]
    pub fn call_python(&mut self) -> Step {
        let function = self.callable().guarded::<Function>()?;
        let (count, bottom) = (self.argument_count(), self.top.wrapping_sub(self.arg + 2));
        // SAFETY: the code is only looked at before anything could replace it.
        let code = unsafe { function.code.peek() };
        let callee = if can_push_exactly(thread(), code, count) {
            // SAFETY: it was just seen to fit, and the function's entry leaves the stack below.
            unsafe { self.push_exactly(self.slot(self.arg + 1), code, count) }
        } else {
            guard(!function.is_redirected())?;
            self.bind_frame(self.entry(self.arg + 1).replace(Slot::NULL), count, &[])?
        };
        self.top = bottom;
        self.enter(callee, Link::Call, CALL_SIZE)
    }

    /// Taking the method apart changes nothing for the generic handler.
    #[inline(always)]
    pub fn call_bound_method(&mut self) -> Step {
        self.unbind_at(self.arg);
        self.call_python()
    }

    /// Makes an instance, and calls its `__init__` inside this loop.
    #[inline(always)]
    pub fn call_class(&mut self) -> Step {
        let class = self.callable().guarded::<Type>()?;
        guard(class.version.get() == self.cached(VERSION) && self.slot(self.arg).is_null())?;
        // SAFETY: the version is that of a plainly constructed heap type, which holds the function that it cached.
        let (init, instance) = unsafe {
            guard(!(*class.cast::<HeapType>().cached_init.get()).cast::<Function>().is_redirected())?;
            ((*class.cast::<HeapType>().cached_init.get()).retain(), crate::object::generic_alloc(class, 0)?)
        };
        self.entry(self.arg).set(Slot::borrowed(&instance));
        self.release(self.entry(self.arg + 1).replace(Slot::owned(instance)));
        let callee = self.frame_of_call(Slot::owned(init), self.arg + 1)?;
        self.enter(callee, Link::Init, CALL_SIZE)
    }

    #[inline(always)]
    pub fn call_native(&mut self) -> Step {
        let callable = self.callable().guarded::<NativeFunction>()?;
        let (definition, this) = (callable.definition(), callable.first_argument());
        // SAFETY: the function was made with a receiver that suits it.
        self.call_natively(|values| unsafe { definition.call(callable, this, None, Args::new(values)) })
    }

    #[inline(always)]
    pub fn call_native_method(&mut self) -> Step {
        let descriptor = self.callable().guarded::<MethodDescriptor>()?;
        let (count, class) = (self.argument_count(), descriptor.owner());
        guard(count > 0 && self.peek(count - 1).has_type(class))?;
        self.call_natively(|values| {
            // SAFETY: the first argument was just seen to be an instance of the method's class.
            unsafe { descriptor.definition().call(descriptor, Some(values[0]), Some(class), Args::new(&values[1..])) }
        })
    }

    /// An integer result needs no object if the next instruction stores it.
    #[inline(always)]
    pub fn call_unboxed(&mut self) -> Step {
        let callable = self.callable();
        let call = callable.class().direct_slots().and_then(|slots| slots.call.get()).ok_or_else(miss)?;
        let count = self.argument_count();
        self.save();
        // SAFETY: the slot is the object's own type's, and the arguments are the top entries.
        let result = unsafe { call(callable, std::slice::from_raw_parts(self.top.sub(count).cast(), count)) };
        let result = Slot::of_unboxed(result?)?;
        let is_stored = self.unit(CALL_SIZE).opcode == op::STORE_FAST;
        self.produce_slot(self.arg + 2, if is_stored { result } else { result.boxed()? })
    }

    /// Any callable that the loop cannot enter, such as a Cython function or a ufunc.
    #[inline(always)]
    pub fn call_other(&mut self) -> Step {
        let callable = self.callable();
        guard(callable.class().version.get() == self.cached(VERSION))?;
        self.call_natively(|values| callable.call(values))
    }

    #[inline(always)]
    pub fn call_len(&mut self) -> Step {
        guard(instance().known.len.holds(self.peek(2)) && self.slot(1).is_null())?;
        self.save();
        let length = self.peek(0).exact::<List>().map_or_else(|| self.peek(0).length(), |list| Ok(list.len()))?;
        self.produce_slot(3, Slot::boxed_integer(length as i64)?)
    }

    #[inline(always)]
    pub fn call_type(&mut self) -> Step {
        guard(self.peek(2).is(Type::type_object()) && self.slot(1).is_null())?;
        self.produce_part::<3>(self.peek(0).class())
    }

    #[inline(always)]
    pub fn call_isinstance(&mut self) -> Step {
        guard(instance().known.isinstance.holds(self.peek(3)) && self.slot(2).is_null())?;
        self.save();
        self.produce_slot(4, Slot::borrowed(Bool::of(self.peek(1).is_instance(self.peek(0))?)))
    }

    #[inline(always)]
    pub fn call_list_append(&mut self) -> Step {
        guard(instance().known.list_append.holds(self.peek(2)))?;
        let list = self.peek_optional(1).and_then(Object::exact::<List>).ok_or_else(miss)?;
        self.save();
        list.push(self.pop())?;
        self.produce_slot(2, Slot::borrowed(none()))
    }

    /// Turns the positional arguments of `CALL_FUNCTION_EX` into a tuple, where they lie.
    pub fn spread_arguments(&self) -> PyResult<Owned<Tuple>> {
        let (callable, iterable) = (self.peek(3), self.peek(1));
        if let Some(tuple) = iterable.exact::<Tuple>() {
            return Ok(tuple.retain());
        }
        if !iterable.is_iterable() {
            let (name, found) = (callable.call_name()?, iterable.type_name());
            return Err(raise!(TypeError, "{name} argument after * must be an iterable, not {found}"));
        }
        iterable.to_tuple().inspect(|tuple| self.release(self.entry(1).replace(Slot::owned(tuple.clone()))))
    }

    /// `callable, null, arguments, keywords or null -- result`
    pub fn call_function_ex(&mut self) -> Step {
        let (callable, positional) = (self.peek(3), self.spread_arguments()?);
        let keywords = self.peek_optional(0).map(|_| self.operand::<Dict>(0)).transpose()?;
        let method = callable.exact::<Method>();
        let Some(function) = Function::if_plain(method.map_or(callable, |method| &method.function)) else {
            return self.compute(4, |_| callable.call_unpacked(&positional, keywords));
        };
        let receiver = method.map(|method| &*method.receiver);
        let callee = Args::from_tuple_and_dict(&positional, keywords, &mut |args| {
            let arguments = arguments_of(receiver, args);
            // SAFETY: the slot is a function, and the loop pops the frame when it ends.
            unsafe { push_call(thread(), Slot::owned(function.retain()), arguments) }
        })?;
        drop(positional);
        self.discard(4);
        self.enter(callee, Link::Call, size_of_instruction(op::CALL_FUNCTION_EX))
    }

    /// `value --`
    #[inline(always)]
    pub fn return_value(&mut self) -> Step {
        let frame = self.frame;
        let (link, distance) = (frame.link.get(), frame.return_distance.get() as usize);
        self.save();
        if link == Link::Root {
            return Err(Exit::Left);
        }
        let value = match self.slot(0) {
            slot if !slot.is_tagged() => Slot::owned(self.pop()),
            // SAFETY: the caller is waiting at its own `ip`, and goes on that far from there.
            _ if link == Link::Call && unsafe { frame.caller_goes_on_with() } == op::STORE_FAST => self.pop_slot(),
            tag => (tag.boxed()?, self.forget(1)).0,
        };
        frame.top.set(self.top);
        // SAFETY: the frame is at the head of the chain, and its caller is waiting at its own `ip`.
        unsafe {
            let caller = &*frame.previous.get();
            end_frame(frame);
            *self = Machine::new(caller, caller.ip.get());
        }
        if link == Link::Call {
            self.push_slot(value);
        } else {
            // SAFETY: it is only a comment, which keeps the usual link out of the table that the others jump through.
            unsafe { std::arch::asm!("/* other links */", options(nomem, nostack, preserves_flags)) };
            self.receive(link, value)?;
        }
        self.advance(distance);
        Err(Exit::Moved)
    }

    /// Takes the result of the call that this frame has been waiting for.
    #[inline(always)]
    pub fn receive(&mut self, link: Link, value: Slot) -> Step {
        match link {
            Link::Call | Link::Root => self.push_slot(value),
            Link::Init if !value.is(none()) => return Err(self.bad_init(value).into()),
            Link::Init | Link::Discard => self.release(value),
            Link::Operator if value.is(crate::types::not_implemented()) => self.out_of_line(Self::reflect_operator)?,
            Link::Operator => self.produce_slot(2, value)?,
        }
        Ok(())
    }

    #[cold]
    fn bad_init(self, result: Slot) -> Raised {
        let class = self.object(result).class().retain();
        self.release(result);
        raise!(TypeError, "__init__() should return None, not '{}'", class.name())
    }
}
