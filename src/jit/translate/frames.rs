//! Entering and leaving Python functions: inlined, through their own compiled code, and the root's return.

use rvm_bytecode::code_flag;

use super::binding::Source;
use super::calls::Callee;
use super::references::Ending;
use super::*;
use crate::interp::internals::SLACK;
use crate::types::not_implemented;

/// In code units, caches included.
const LARGEST_INLINED: usize = 400;
/// A function as small as this costs less inlined than called, however large the form has become.
const ALWAYS_INLINED: usize = 40;
const DEEPEST_INLINING: usize = 5;
/// In instructions of the form.
const INLINING_BUDGET: usize = 6000;

impl Translator<'_> {
    fn has_room_for(&self, code: &Code) -> bool {
        self.state.frame().next_place() as usize + code.executable.frame_size() <= SLACK
    }

    pub(super) fn may_inline(&self, callee: &Callee<'_>) -> bool {
        // Of a generator's function, a call runs only the part that makes the generator.
        let code = callee.code;
        let run = || instructions(code.units()).take_while(|it| it.opcode != Opcode::ReturnGenerator);
        let size = run().take(LARGEST_INLINED + 1).last().map_or(0, |last| last.end());
        (size <= ALWAYS_INLINED || size <= LARGEST_INLINED && self.form.size() < INLINING_BUDGET)
            && self.work < MOST_WORK / 2
            && self.state.frames.len() <= DEEPEST_INLINING
            && self.has_room_for(code)
            && code.executable.may_specialize()
            && !code.has_marks()
            && match code.has(code_flag::ANY_GENERATOR) {
                true => code.is_trusted,
                false => {
                    self.state.frames.iter().all(|frame| !frame.code().is(code))
                        && instructions(code.units())
                            .all(|it| !matches!(it.opcode, Opcode::JumpBackward | Opcode::ReturnGenerator))
                }
            }
    }

    pub(super) fn may_call_directly(&self, callee: &Callee<'_>, binding: &[Source<'_>]) -> bool {
        self.has_room_for(callee.code)
            && !callee.code.has(code_flag::ANY_GENERATOR)
            && !binding.iter().any(|source| matches!(source, Source::Rest(_)))
    }

    fn callee_frame(&self, code: &Code, link: Link) -> Activation {
        let (caller, call) = (self.state.frame(), self.state.frame().instruction());
        jit().profile(code).callers.add(self.compiled);
        Activation::new(code, self.state.slots.len(), caller.next_place(), link, (call.end() - call.offset) as u32)
    }

    /// Translates the callee in place. The function and the arguments have left the stack.
    pub(super) fn inline(
        &mut self,
        callee: Callee<'_>,
        function: Content,
        binding: Vec<Source<'_>>,
        arguments: Vec<Content>,
        link: Link,
    ) -> Flow {
        let (code, next) = (self.keep(callee.code.retain()), self.state.frame().instruction().end());
        let (frame, variables) = (self.callee_frame(code, link), self.parameters(code, binding, &arguments));
        self.state.frames.push(frame);
        self.deepest = self.deepest.max(self.state.frames.len() - 1);
        [function].into_iter().chain(variables).for_each(|content| self.push(content));
        let (profile, sample) = (jit().profile(code), callee.sample.map(Function::retain));
        profile.note_translation(self.compiled);
        sample.as_ref().inspect(|sample| self.note_assigned_names(code, &sample.globals));
        self.scopes.push(Scope { profile, sample, is_certain: callee.is_certain, walk: Walk::default() });
        let path = self.take_path();
        self.walk_from(0, path);
        for path in self.scopes.pop().expect("it was just pushed").walk.returned {
            self.follow(path);
            self.go_to(next);
        }
        Err(Ended)
    }

    fn guard_no_frame_object(&mut self) {
        let (base, offset) = self.frame_address(self.state.frame());
        let object = self.form.load(Width::Word, base, offset + FRAME_OBJECT);
        self.leave_if(!Equal.of(object, 0), Cause::Planned);
    }

    /// Lets go of the innermost frame's variables and stack, in the interpreter's order.
    fn end_variables(&mut self) {
        let count = self.state.slots.len() - self.state.frame().variable(0);
        let mut contents: Vec<_> = (0..count).map(|_| self.pop()).collect();
        // An object ends with the last of its holders, whichever of them counts it.
        for at in 0..count {
            if let Content::Object(object, Hold::Owned | Hold::AsWord(_)) = contents[at]
                && let Some(last) = contents.iter().rposition(|it| *it == Content::Object(object, Hold::Lent))
            {
                contents.swap(at, last.max(at));
            }
        }
        contents.into_iter().for_each(|content| self.let_go(content));
    }

    pub(super) fn return_value(&mut self) -> Flow {
        let (frame, result) = (*self.state.frame(), self.top(0));
        if frame.base == 0 {
            return self.return_from_root();
        }
        let refused = match frame.link {
            Link::Init => !self.is_constant(result, none()),
            Link::Operator => self.is_constant(result, not_implemented()),
            _ => Test::always(false),
        };
        self.guard(!refused)?;
        if frame.is_pushed {
            self.guard_no_frame_object();
        }
        self.for_field(result);
        let result = self.pop();
        self.end_variables();
        self.discard(1);
        self.state.frames.pop();
        if frame.is_pushed {
            let (caller, start) =
                (self.address(self.frame_address(self.state.frame())), self.address(self.frame_address(&frame)));
            self.set_innermost(caller, 1);
            self.form.store(Width::Word, self.thread, THREAD_DATA_TOP, start);
            self.let_go(Content::Object(Value::address(frame.code()), Hold::Owned));
        }
        match frame.link {
            Link::Init | Link::Discard => self.let_go(result),
            link => self.produce(if link == Link::Operator { 2 } else { 0 }, result)?,
        }
        let path = self.take_path();
        self.scopes.last_mut().expect("there is a root").walk.returned.push(path);
        Err(Ended)
    }

    /// Has the driver do a return or a yield, with the frame written out.
    pub(super) fn finish(&mut self) -> Flow {
        let (frame, end) = (*self.state.frame(), self.state.slots.len());
        if frame.base != 0 {
            return Err(self.leave(Cause::Planned));
        }
        self.store_slots(end);
        self.suspend_caller(&frame, end);
        self.depart(Departure::Finishing);
        Err(Ended)
    }

    fn return_from_root(&mut self) -> Flow {
        if self.spare.0 != self.root || !self.code().has(code_flag::OPTIMIZED) {
            return self.finish();
        }
        self.guard_no_frame_object();
        // A tag in a variable that is about to end can be the result as it is.
        let (index, lender) = (self.top(0), self.lender(self.top(0)));
        let result = match self.movable(lender) {
            Content::Number(identity, raw) if !self.is_in_virtual(identity) => self.tag(raw),
            Content::Word { word: Some(word), may_be_tag: true } => {
                let kind = self.form.binary(And, word, (TAGGED | UNCOUNTED) as i64);
                let count = |this: &mut Self| {
                    let object = this.form.binary(And, word, !UNCOUNTED as i64);
                    (this.retain(object), object).1
                };
                self.set(lender, Content::Null);
                self.either((Equal.of(kind, UNCOUNTED as i64), false), count, |_| word)
            }
            Content::Object(object, Hold::Owned) => (self.set(lender, Content::Null), object).1,
            _ => self.own(index),
        };
        self.state.slots.pop();
        self.end_variables();
        let previous = self.form.load(Width::Word, self.root, FRAME_PREVIOUS);
        self.set_innermost(previous, 1);
        self.release_all(Ending::Loud);
        self.return_natively(result);
        Err(Ended)
    }

    fn is_in_virtual(&self, identity: Identity) -> bool {
        self.state.virtuals.iter().flat_map(|it| &it.fields).any(|field| field.1.identity() == Some(identity))
    }

    /// Does all that can leave: the frames are written out below `end`, and the arguments are made fit for a frame.
    pub(super) fn prepare_direct_call(
        &mut self,
        end: usize,
        arguments: std::ops::Range<usize>,
        function: Option<usize>,
    ) {
        self.make_lenders(self.state.slots.len());
        self.write_frames(end);
        arguments.for_each(|index| _ = self.settle(index, true));
        function.inspect(|&index| _ = self.settle(index, false));
    }

    /// The word for a content that has been settled, or is lent.
    fn word_of(&mut self, content: Content) -> (Value, Content) {
        match content {
            Content::Word { word: Some(word), .. } | Content::Object(_, Hold::AsWord(Some(word))) => (word, content),
            Content::Object(object, Hold::Borrowed) => (self.form.binary(Or, object, UNCOUNTED as i64), content),
            Content::Object(object, _) => (self.count(content), Content::Object(object, Hold::Owned)),
            _ => (NULL.into(), Content::Null),
        }
    }

    /// Pushes the callee's frame and calls its entry, which checks that there was room and that it may go deeper.
    pub(super) fn call_directly(
        &mut self,
        callee: Callee<'_>,
        function: Content,
        binding: Vec<Source<'_>>,
        arguments: Vec<Content>,
    ) -> Flow {
        let (code, caller) = (callee.code, *self.state.frame());
        let Content::Object(function_object, _) = function else { unreachable!("it has been guarded") };
        let (frame, variables) = (self.callee_frame(code, Link::Root), self.parameters(code, binding, &arguments));
        let ((base, offset), (function_word, function)) = (self.frame_address(&frame), self.word_of(function));
        self.form.store(Width::Word, base, offset + FRAME_FUNCTION, function_word);
        for (number, content) in variables.into_iter().enumerate() {
            let (word, _) = self.word_of(content);
            self.form.store(Width::Word, base, offset + frame.offset_of(frame.variable(number)), word);
        }
        self.suspend_caller(&frame, frame.stack_start());
        self.push_frame(&caller, &frame, function_object);
        let entry = self.form.load(Width::Word, Value::address(code.executable.entry.as_ptr()), 0);
        let address = self.address((base, offset));
        let result = self.form.call(entry, &[self.thread, address, Value::Word(0)], Some(Kind::Word));
        self.forget();
        self.let_go(function);
        self.let_go(Content::Object(Value::address(code), Hold::Owned));
        let finish = |this: &mut Self| {
            let address = this.address((base, offset));
            let result = this.form.call(helper!(finish_call), &[address], Some(Kind::Word));
            this.leave_if(Equal.of(result, NULL), Cause::Raised);
            result
        };
        let result = self.either((Equal.of(result, NULL), true), finish, |_| result);
        let address = self.address((base, offset));
        self.form.store(Width::Word, self.thread, THREAD_DATA_TOP, address);
        self.resume_with(result)
    }

    /// Goes on after a loud call, with the word that it has returned.
    pub(super) fn resume_with(&mut self, result: Value) -> Flow {
        self.finish_loudly(Content::Word { word: Some(result), may_be_tag: true })
    }
}
