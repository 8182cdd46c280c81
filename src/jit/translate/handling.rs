//! The instructions of an `except` clause. Raising and unwinding are the interpreter's, which enters here again.

use super::*;

impl Translator<'_> {
    /// The address of the field that holds the exception being handled.
    fn handled(&mut self) -> Value {
        self.form.load(Width::Word, self.thread, THREAD_HANDLED)
    }

    /// `exception -- previously handled exception, exception`
    pub(super) fn start_handling(&mut self) -> Flow {
        let (exception, field) = (self.own(self.top(0)), self.handled());
        let previous = self.form.load(Width::Word, field, HANDLED_VALUE);
        let previous = self.form.select(Equal.of(previous, 0), Value::address(none()), previous);
        self.retain(exception);
        self.form.store(Width::Word, field, HANDLED_VALUE, exception);
        let exception = self.pop();
        self.push(Content::Object(previous, Hold::Owned));
        self.produce(0, exception)
    }

    /// `previously handled exception --`
    pub(super) fn end_handling(&mut self) -> Flow {
        let (previous, field) = (self.own(self.top(0)), self.handled());
        let previous = self.form.select(Equal.of(previous, Value::address(none())), 0, previous);
        let old = self.form.load(Width::Word, field, HANDLED_VALUE);
        self.form.store(Width::Word, field, HANDLED_VALUE, previous);
        self.state.slots.pop();
        let old = self.replaced(old);
        self.let_go(old);
        Ok(())
    }

    /// `exception, pattern -- exception, bool`
    pub(super) fn match_exception(&mut self) -> Flow {
        let operands = [1, 0].map(|depth| self.object(self.top(depth)));
        let answer = self.decide(helper!(is_caught), &operands);
        self.produce(1, Content::Truth(!Equal.of(answer, 0)))
    }
}
