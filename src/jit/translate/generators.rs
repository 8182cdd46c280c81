//! Making generators and coroutines, and waiting for them.

use super::*;
use crate::interp::generator::{Coroutine, Resumable};

impl Translator<'_> {
    /// The end of a generator's function that has been inlined. Its frame has never been pushed, and is not now.
    pub(super) fn return_generator(&mut self) -> Flow {
        let (frame, code) = (*self.state.frame(), self.code());
        if frame.is_pushed || frame.link != Link::Call {
            return Err(self.leave(Cause::Planned));
        }
        let variables = frame.variable(0)..frame.stack_start();
        self.make_lenders(variables.end);
        let function = self.object(frame.base);
        let words: Vec<_> = variables.clone().map(|index| self.settle(index, true)).collect();
        let arguments = [function, Value::address(code), self.fill_scratch(&words), Value::Word(frame.offset as i64)];
        let generator = self.allocate(helper!(new_generator), &arguments);
        variables.for_each(|index| self.set(index, Content::Null));
        self.note_class(generator, Resumable::class_for(code));
        self.facts.add(Fact::Unstarted(generator), generator, Place::Anything);
        self.push(Content::Object(generator, Hold::Owned));
        self.return_value()
    }

    pub(super) fn get_awaitable(&mut self) -> Flow {
        match self.content(self.top(0)) {
            Content::Object(object, _)
                if self.facts.get(Fact::Unstarted(object)).is_some() && self.is_known::<Coroutine>(self.top(0)) =>
            {
                self.produce_operand()
            }
            _ => self.generic(),
        }
    }

    /// `receiver, value -- receiver, result`. `end` is where it goes on if the receiver has returned.
    pub(super) fn send(&mut self, end: usize) -> Flow {
        let operands = [self.object(self.top(1)), self.object(self.top(0))];
        self.write_frames(self.state.slots.len());
        let word = self.form.call(helper!(send), &operands, Some(Kind::Word));
        self.forget();
        self.leave_if(Equal.of(word, 0), Cause::Raised);
        let result = self.form.binary(And, word, !helpers::RETURNED as i64);
        self.produce(1, Content::Object(result, Hold::Owned))?;
        self.fork(!Equal.of(result, word), |this| Err(this.go_on_after_loud(end)))?;
        Err(self.go_on_after_loud(self.state.frame().instruction().end()))
    }
}
