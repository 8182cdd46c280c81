//! Instructions whose operands could be anything. The common ones call the object layer with the operands lent, and the
//! rest are steps.

use rvm_bytecode::{BinaryOperator, Comparison, Intrinsic1};

use super::*;
use crate::interp::internals::MOST_ARGUMENTS;

impl Translator<'_> {
    pub(super) fn generic(&mut self) -> Flow {
        use Opcode::*;
        let Instruction { opcode, arg, .. } = self.state.frame().instruction();
        let (names, argument) = (self.code().names(), Value::Word(arg.into()));
        let name = |index: u32| Value::address(names[index as usize]);
        match opcode {
            LoadAttr if arg & 1 == 0 => self.make_loudly(helper!(load_attribute), 1, &[name(arg >> 1)]),
            LoadAttr => self.load_any_method(name(arg >> 1)),
            StoreAttr => self.do_loudly(helper!(store_attribute), 2, &[name(arg)]),
            BinaryOp if arg == BinaryOperator::Subscript as u32 => self.make_loudly(helper!(load_item), 2, &[]),
            BinaryOp if !self.is_better_as_step() => self.make_loudly(helper!(apply_operator), 2, &[argument]),
            StoreSubscr => self.do_loudly(helper!(store_item), 3, &[]),
            CompareOp if arg & Comparison::TO_BOOL != 0 => self.ask_loudly(helper!(satisfies), 2, &[argument], false),
            CompareOp => self.make_loudly(helper!(compare), 2, &[argument]),
            ContainsOp => self.ask_loudly(helper!(is_in), 2, &[], arg == 1),
            ToBool => self.ask_loudly(helper!(truth), 1, &[], false),
            GetIter => self.make_loudly(helper!(iterate), 1, &[]),
            GetAnext => {
                let awaitable = self.lend_operands(helper!(get_anext), 1, &[]);
                self.leave_if(Equal.of(awaitable, 0), Cause::Raised);
                self.finish_loudly(Content::Object(awaitable, Hold::Owned))
            }
            CallIntrinsic1 if arg == Intrinsic1::AsyncGenWrap as u32 => self.make_loudly(helper!(wrap_yielded), 1, &[]),
            FormatSimple if self.is_known::<Str>(self.top(0)) => Ok(()),
            FormatSimple => self.make_loudly(helper!(format), 1, &[]),
            ForIter if let Some(end) = self.state.frame().instruction().target() => {
                self.next_loudly(helper!(next_item), end + 1)
            }
            Call | CallKw => self.call_anything(arg as usize, opcode == CallKw),
            _ => self.step(),
        }
    }

    /// The interpreter's forms of an operator take numbers without objects, and add to a variable's string in place.
    fn is_better_as_step(&self) -> bool {
        let is_stored = self.next_is(Opcode::StoreFast);
        let sights = self.scope().profile.sights(self.state.frame().offset);
        sights.iter().any(|sight| matches!(sight, Sight::Numbers(..)) || is_stored && *sight == Sight::Strings)
    }

    /// Calls a helper with the top entries, the deepest first, and then `extra`. The entries stay.
    pub(super) fn lend_operands(&mut self, helper: Value, count: usize, extra: &[Value]) -> Value {
        let operands = self.state.slots.len() - count..self.state.slots.len();
        let arguments: Vec<_> = operands.clone().map(|index| self.object(index)).chain(extra.iter().copied()).collect();
        self.write_frames(operands.start);
        operands.for_each(|index| _ = self.settle(index, false));
        let result = self.form.call(helper, &arguments, Some(Kind::Word));
        self.forget();
        result
    }

    /// The same, and the entries go. `failure` is what the helper gives for an exception.
    pub(super) fn call_on_operands(&mut self, helper: Value, count: usize, extra: &[Value], failure: i64) -> Value {
        let result = self.lend_operands(helper, count, extra);
        self.discard(count);
        self.leave_if(Equal.of(result, failure), Cause::Raised);
        result
    }

    pub(super) fn finish_loudly(&mut self, result: Content) -> Flow {
        self.push(result);
        Err(self.go_on_after_loud(self.state.frame().instruction().end()))
    }

    fn make_loudly(&mut self, helper: Value, count: usize, extra: &[Value]) -> Flow {
        let result = self.call_on_operands(helper, count, extra, 0);
        self.finish_loudly(Content::Object(result, Hold::Owned))
    }

    fn ask_loudly(&mut self, helper: Value, count: usize, extra: &[Value], is_negated: bool) -> Flow {
        let answer = self.call_on_operands(helper, count, extra, helpers::FAILED);
        self.finish_loudly(Content::Truth(Test { is_negated: !is_negated, ..Equal.of(answer, 0) }))
    }

    fn do_loudly(&mut self, helper: Value, count: usize, extra: &[Value]) -> Flow {
        self.call_on_operands(helper, count, extra, helpers::FAILED);
        Err(self.go_on_after_loud(self.state.frame().instruction().end()))
    }

    /// `owner -- function, owner` or `owner -- callable, null`
    fn load_any_method(&mut self, name: Value) -> Flow {
        let found = self.lend_operands(helper!(load_method), 1, &[name]);
        self.leave_if(Equal.of(found, 0), Cause::Raised);
        let (owner, is_bound) = (self.settle(self.top(0), false), Disjoint.of(found, helpers::UNBOUND as i64));
        let is_counted = self.pop().needs_release();
        let [first, spare] = [!is_bound, is_bound]
            .map(|test| Content::Word { word: Some(self.form.select(test, owner, NULL)), may_be_tag: false });
        if is_counted {
            self.let_go(spare);
        }
        let callable = self.form.binary(And, found, !helpers::UNBOUND as i64);
        self.push(Content::Object(callable, Hold::Owned));
        self.finish_loudly(first)
    }

    /// The operands move to the helper, and from there to the frame of a Python function.
    fn call_anything(&mut self, count: usize, has_names: bool) -> Flow {
        let Some(names) = self.keyword_names(count, has_names).filter(|_| count < MOST_ARGUMENTS) else {
            return self.step();
        };
        let end = self.state.slots.len() - usize::from(has_names);
        let operands = end - count - 2..end;
        self.make_lenders(end);
        self.write_frames(operands.start);
        let words: Vec<_> = operands.clone().map(|index| self.settle(index, false)).collect();
        let names = if names.is_empty() { Value::Word(0) } else { Value::address(names) };
        let arguments = [self.fill_scratch(&words), Value::Word(words.len() as i64), names];
        self.state.slots.truncate(operands.start);
        let result = self.form.call(helper!(call_anything), &arguments, Some(Kind::Word));
        self.forget();
        self.leave_if(Equal.of(result, NULL), Cause::Raised);
        self.resume_with(result)
    }
}
