//! Calls to native code. Its arguments are lent to it, and never go to the frame's stack.

use super::calls::Call;
use super::*;
use crate::object::MethodDef;
use crate::types::NativeFunction;
use crate::types::descriptor::MethodDescriptor;

impl Translator<'_> {
    /// The definition that a call is sure to go to, what that takes first, and how many of the arguments that uses up.
    fn native_target<'a>(
        &mut self,
        callable: &'a Object,
        first: Option<usize>,
    ) -> Option<(&'a MethodDef, Value, usize)> {
        if let Some(function) = callable.exact::<NativeFunction>() {
            return Some((
                function.definition(),
                function.first_argument().map_or(Value::Word(0), |it| Value::address(it)),
                0,
            ));
        }
        let (method, first) = (callable.exact::<MethodDescriptor>()?, first?);
        self.class_of(first)?.is_subtype(method.owner()).then(|| (method.definition(), self.object(first), 1))
    }

    /// Calls a constant that is not a Python function: its C function itself, if the arguments fit that as they are.
    pub(super) fn call_native(&mut self, call: Call<'_>, callable: &Object) -> Flow {
        const WITH_NAMES: i32 = MethodDef::FASTCALL | MethodDef::KEYWORDS;
        let (first, end) = (call.callable + 2 - usize::from(call.has_first), self.state.slots.len());
        let values: Vec<_> = (first..first + call.count).map(|index| self.object(index)).collect();
        let names = if call.names.is_empty() { Value::Word(0) } else { self.object(self.top(0)) };
        let positional = call.count - call.names.len();
        let target = self.native_target(callable, (positional > 0).then_some(first));
        self.write_frames(call.callable);
        (call.callable..end).for_each(|index| _ = self.settle(index, false));
        let direct = target.and_then(|(definition, this, skipped)| {
            let (values, count) = (&values[skipped..], Value::Word((positional - skipped) as i64));
            let arguments = match (definition.convention(), values, call.names) {
                (WITH_NAMES, ..) => vec![this, self.fill_scratch(values), count, names],
                (MethodDef::FASTCALL, _, []) => vec![this, self.fill_scratch(values), count],
                (MethodDef::NOARGS, [], []) => vec![this, Value::Word(0)],
                (MethodDef::ONE, &[only], []) => vec![this, only],
                _ => return None,
            };
            Some((Value::address(definition.function? as *const ()), arguments))
        });
        let (function, arguments) = direct.unwrap_or_else(|| {
            let (array, count) = (self.fill_scratch(&values), Value::Word(positional as i64));
            (helper!(call_object), vec![Value::address(callable), array, count, names])
        });
        let result = self.form.call(function, &arguments, Some(Kind::Word));
        self.forget();
        self.discard(end - call.callable);
        self.leave_if_failed(callable, result);
        self.finish_loudly(Content::Object(result, Hold::Owned))
    }

    /// An extension may give null with no exception, or a result with one.
    fn leave_if_failed(&mut self, callable: &Object, result: Value) {
        let (failed, exit) = (self.form.add_block(true), self.exit(Cause::Raised));
        self.form.leave_if(Equal.of(result, 0), failed);
        let exception = self.form.load(Width::Word, self.thread, THREAD_EXCEPTION);
        self.form.leave_if(!Equal.of(exception, 0), failed);
        let current = self.form.switch_to(failed);
        self.form.call(helper!(fail_call), &[Value::address(callable), result], None);
        self.form.jump(exit, &[]);
        self.form.switch_to(current);
    }

    /// Calls a function of the host, which has no use for the objects of numbers.
    pub(super) fn call_unboxed(&mut self, call: Call<'_>, class: &Type) -> Flow {
        self.guard_class(call.callable, class)?;
        let (callable, arguments) = (self.object(call.callable), self.top(0) + 1 - call.count..self.top(0) + 1);
        for index in (call.callable..arguments.end).filter(|&index| self.lender(index) == index).collect::<Vec<_>>() {
            self.settle(index, true);
        }
        self.write_frames(call.callable);
        let words: Vec<_> = arguments.flat_map(|index| self.movable(self.lender(index)).values()).collect();
        let array = self.fill_scratch(&words);
        let result = self.form.call(
            helper!(call_unboxed),
            &[callable, array, Value::Word(words.len() as i64)],
            Some(Kind::Word),
        );
        self.forget();
        self.discard(self.state.slots.len() - call.callable);
        self.leave_if(Equal.of(result, NULL), Cause::Raised);
        self.resume_with(result)
    }
}
