//! Finding out what a call calls, and choosing between inlining it, calling its compiled code, and a step.

use super::binding::Source;
use super::*;
use crate::interp::Method;

/// A Python function that is expected.
#[derive(Clone, Copy)]
pub(super) struct Callee<'a> {
    pub code: &'a Code,
    /// One that has the code.
    pub sample: Option<&'a Function>,
    /// Whether it is that very function.
    pub is_certain: bool,
}

impl<'a> Callee<'a> {
    pub fn constant(function: &'a Function) -> Self {
        Self { is_certain: true, ..Self::like(function) }
    }

    pub fn like(function: &'a Function) -> Self {
        // SAFETY: the translator holds the function, and nothing assigns its code meanwhile.
        Self { code: unsafe { function.code.peek() }, sample: Some(function), is_certain: false }
    }
}

impl Translator<'_> {
    fn guard_callee(&mut self, callee: &Callee<'_>, function: Value) -> Flow {
        if !callee.is_certain {
            self.guard_value_class(function, Function::type_object())?;
            let code = self.load(function, FUNCTION_CODE, Place::Anything);
            self.guard(Equal.of(code, Value::address(callee.code)))?;
        }
        Ok(())
    }

    /// A callee that a site has had, if its code is alive. It is taken to be from the caller's module if it was before.
    fn seen_callee<'a>(&mut self, executable: *const crate::interp::Executable) -> Option<Callee<'a>> {
        let profile = jit().known_profile(executable)?;
        let sample = self.scope().sample.clone().filter(|sample| std::ptr::eq(&*sample.globals, profile.globals.get()));
        Some(Callee { code: self.keep(profile.code()?), sample: sample.map(|it| self.keep(it)), is_certain: false })
    }

    /// The names of the last of a call's arguments, if they are a constant and fit it.
    pub(super) fn keyword_names<'a>(&self, count: usize, has_names: bool) -> Option<&'a Tuple> {
        let names = if has_names { self.constant(self.top(0))?.exact::<Tuple>()? } else { Tuple::empty() };
        (names.len() <= count && names.iter().all(Object::is_exact::<Str>)).then_some(names)
    }

    /// `callable, first argument or null, arguments -- result`, with a tuple of names on top if there are any.
    pub(super) fn call(&mut self, count: usize, has_names: bool) -> Flow {
        let Some(names) = self.keyword_names(count, has_names).map(Tuple::as_slice) else { return self.generic() };
        let callable = self.top(count + 1 + usize::from(has_names));
        let has_first = match self.content(callable + 1) {
            Content::Null => false,
            // Loud code has found the callable. Only the site's record tells whether it came with a receiver.
            Content::Word { .. } if self.constant(callable).is_none() && self.lender(callable + 1) == callable + 1 => {
                let sights = self.sights();
                if sights.is_empty() || sights.iter().any(|sight| !matches!(sight, Sight::Function(_, true))) {
                    return self.generic();
                }
                let first = self.object(callable + 1);
                self.guard(!Equal.of(first, 0)).map(|()| true)?
            }
            _ => true,
        };
        let call = Call { callable, count: count + usize::from(has_first), has_first, names, has_names };
        if let [Sight::Unboxed(class)] = self.sights()[..]
            && let Some(class) = self.seen_class(class).filter(|_| !has_names)
        {
            return self.call_unboxed(call, class);
        }
        if let Some(constant) = self.constant(callable) {
            return match (constant.exact::<Function>(), constant.exact::<Type>()) {
                (Some(function), _) => self.call_function(call, Callee::constant(function)),
                (_, Some(class)) if class.has(flags::HEAP_TYPE) => self.construct(call, class),
                _ if let Some(method) = constant.exact::<Method>() => {
                    let Some(function) = method.function.exact::<Function>().filter(|_| !has_first) else {
                        return self.generic();
                    };
                    self.unbind(callable)?;
                    self.call_function(Call { count: count + 1, has_first: true, ..call }, Callee::like(function))
                }
                _ if has_names => self.call_native(call, constant),
                _ => self.call_intrinsic(call, constant),
            };
        }
        match self.sights()[..] {
            [Sight::Function(code, _)] if let Some(callee) = self.seen_callee(code) => self.call_function(call, callee),
            [Sight::Method(code)] if !has_first && let Some(callee) = self.seen_callee(code) => {
                self.unbind(callable)?;
                self.call_function(Call { count: count + 1, has_first: true, ..call }, callee)
            }
            [Sight::Class(class)] if let Some(class) = self.seen_class(class) => self.construct(call, class),
            _ => self.call_one_of_several(call),
        }
    }

    /// Each function that the site has had and that can be inlined gets a path, and all else shares one.
    fn call_one_of_several(&mut self, call: Call<'_>) -> Flow {
        for sight in self.sights() {
            if let Sight::Function(code, has_first) = sight
                && let Some(callee) =
                    self.seen_callee(code).filter(|it| has_first == call.has_first && self.may_inline(it))
            {
                let callable = self.object(call.callable);
                let is_function = self.has_class(callable, Function::type_object());
                let code_of = |this: &mut Self| this.form.load(Width::Word, callable, FUNCTION_CODE);
                let code = self.either((!is_function, true), |_| Value::Word(0), code_of);
                self.fork(Equal.of(code, Value::address(callee.code)), |this| {
                    this.note_class(callable, Function::type_object());
                    this.note_load(callable, FUNCTION_CODE, code, Place::Anything);
                    this.call_function(call, callee)
                })?;
            }
        }
        self.generic()
    }

    /// Puts a bound method's function and receiver in its place, which changes nothing for the interpreter.
    fn unbind(&mut self, index: usize) -> Flow {
        let method = self.exact::<Method>(index)?;
        let parts = [METHOD_FUNCTION, METHOD_RECEIVER]
            .map(|part| Content::Object(self.load(method, part, Place::Nothing), Hold::Lent));
        self.assign(index, parts[0]);
        self.set(index + 1, parts[1]);
        self.release_dying();
        Ok(())
    }

    fn call_function(&mut self, call: Call<'_>, callee: Callee<'_>) -> Flow {
        let is_inlined = self.may_inline(&callee);
        let binding = self
            .bind(&callee, call.count, call.names)
            .filter(|binding| is_inlined || self.may_call_directly(&callee, binding));
        let Some(mut binding) = binding else { return self.generic() };
        let function = self.object(call.callable);
        self.guard_callee(&callee, function)?;
        let first = call.callable + 2 - usize::from(call.has_first);
        if !is_inlined {
            self.prepare_direct_call(call.callable, first..first + call.count, Some(call.callable));
        }
        self.prepare_arguments(&mut binding, first);
        self.pop_many(usize::from(call.has_names));
        let arguments = self.pop_many(call.count);
        self.pop_many(usize::from(!call.has_first));
        let function = self.pop();
        match is_inlined {
            true => self.inline(callee, function, binding, arguments, Link::Call),
            false => self.call_directly(callee, function, binding, arguments),
        }
    }

    /// Calls a special method, to which all the instruction's operands move in the order of their indices here.
    pub(super) fn call_special(&mut self, callee: Callee<'_>, function: Value, operands: &[usize], link: Link) -> Flow {
        let binding = self.bind_special(&callee, operands.len());
        let is_inlined = self.may_inline(&callee);
        let Some(binding) =
            binding.filter(|it| is_inlined || link == Link::Call && self.may_call_directly(&callee, it))
        else {
            return self.generic();
        };
        self.guard_callee(&callee, function)?;
        let first = self.state.slots.len() - operands.len();
        if !is_inlined {
            self.prepare_direct_call(first, first..first + operands.len(), None);
        }
        let hold = if callee.is_certain { Hold::Constant } else { Hold::Lent };
        let (popped, function) = (self.pop_many(operands.len()), Content::Object(function, hold));
        let arguments = operands.iter().map(|index| popped[index - first]).collect();
        match is_inlined {
            true => self.inline(callee, function, binding, arguments, link),
            false => self.call_directly(callee, function, binding, arguments),
        }
    }

    /// Inlines `__init__` on an instance that is not made until it has to be.
    fn construct(&mut self, call: Call<'_>, class: &Type) -> Flow {
        let is_plain =
            class.has_plain_construction() && class.as_object().is_exact::<Type>() && class.assign_version().is_some();
        let is_plain = is_plain
            && class.built_in_base().0.is(Object::type_object())
            && class.ends_quietly()
            && !class.has_finalizer();
        let init = class.lookup(name!("__init__")).and_then(|init| init.downcast_into::<Function>().ok());
        let Some(init) = init.filter(|_| is_plain && !call.has_first).map(|it| self.keep(it)) else {
            return self.generic();
        };
        let callee = Callee::constant(init);
        let binding =
            self.bind(&callee, call.count + 1, call.names).filter(|it| matches!(it.first(), Some(Source::Argument(0))));
        let Some(mut binding) = binding.filter(|_| self.may_inline(&callee)) else { return self.generic() };
        self.guard_is_class(call.callable, class)?;
        // A class is in a cycle, so this is never its last reference.
        self.assign(call.callable, Content::constant(class));
        self.release_all(super::references::Ending::Loud);
        self.prepare_arguments(&mut binding, call.callable + 1);
        self.pop_many(usize::from(call.has_names));
        let mut arguments = self.pop_many(call.count + 1);
        let instance = self.new_virtual(class, Vec::new());
        self.set(call.callable, instance);
        arguments[0] = Content::Alias(call.callable);
        self.inline(callee, Content::constant(init), binding, arguments, Link::Init)
    }
}

/// The shape of a call on the stack.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    /// The index of the slot.
    pub callable: usize,
    /// How many arguments there are, with the first.
    pub count: usize,
    pub has_first: bool,
    pub names: &'a [&'a Object],
    pub has_names: bool,
}
