//! `for` over the built-in sequences, ranges, dicts and generators.

use rvm_bytecode::code_flag;

use super::allocation::Blank;
use super::*;
use crate::interp::generator::Generator;
use crate::object::slots::UnaryFunction;
use crate::object::{prefix_size, self_iterator};
use crate::types::dict::{ItemIterator, KeyIterator, ValueIterator};
use crate::types::iterator::Enumerate;
use crate::types::{ListIterator, RangeIterator, TupleIterator};

impl Translator<'_> {
    pub(super) fn get_iterator(&mut self) -> Flow {
        let index = self.top(0);
        let kinds = [
            (List::type_object(), ListIterator::type_object()),
            (Tuple::type_object(), TupleIterator::type_object()),
            (Dict::type_object(), KeyIterator::type_object()),
        ];
        if let Some(class) = self.class_of(index) {
            let is_itself = |slot| std::ptr::fn_addr_eq(slot, self_iterator as UnaryFunction);
            if class.has(flags::SHARED) && class.iter.get().is_some_and(is_itself) && class.next.get().is_some() {
                return self.produce_operand();
            }
            let Some((_, iterator)) = kinds.iter().find(|it| it.0.is(class)) else { return self.generic() };
            return self.iterate(iterator);
        }
        // The loop's iterators tell what it is likely to be.
        let sights = self.loop_ahead().map(|head| self.scope().profile.sights(head.offset)).unwrap_or_default();
        let seen = sights.iter().map(|&sight| kinds.iter().find(|it| sight == Sight::Instance(it.1)));
        let seen = seen.collect::<Option<Vec<_>>>().unwrap_or_default();
        let Some((last, others)) = seen.split_last() else { return self.generic() };
        let object = self.object(index);
        for (class, iterator) in others {
            let test = self.has_class(object, class);
            self.fork(test, |this| this.iterate(iterator))?;
        }
        self.guard_value_class(object, last.0)?;
        self.iterate(last.1)
    }

    /// The `FOR_ITER` that comes next, or next after what sets a comprehension up.
    fn loop_ahead(&self) -> Option<Instruction> {
        use Opcode::*;
        let following = std::iter::successors(self.next(), |it| Instruction::decode(self.code().units(), it.end()));
        let is_setting_up = |it: &Instruction| match it.opcode {
            BuildList | BuildSet | BuildMap => it.arg == 0,
            opcode => matches!(opcode, LoadFastAndClear | MakeCell | Swap | GetIter),
        };
        following.take(16).find(|it| !is_setting_up(it)).filter(|it| it.opcode == ForIter)
    }

    /// Replaces the top entry with an iterator of that class.
    fn iterate(&mut self, class: &Type) -> Flow {
        let (index, iterable) = (self.top(0), self.object(self.top(0)));
        if class.is(KeyIterator::type_object()) {
            let iterator = self.allocate(helper!(iterate_keys), &[iterable]);
            self.note_class(iterator, class);
            return self.produce(1, Content::Object(iterator, Hold::Owned));
        }
        self.own(index);
        let blank @ Blank { object: iterator, .. } = self.new_object(class, prefix_size(class), class.basic_size.get());
        // One that stays on the stack of a call can be in no cycle.
        match self.loop_ahead().is_some() && !self.code().has(code_flag::ANY_GENERATOR) {
            true => self.leave_untracked(blank),
            false => self.track(blank),
        }
        self.form.store(Width::Word, iterator, ITERATOR_POSITION, 0);
        self.form.store(Width::Word, iterator, ITERATOR_SEQUENCE, iterable);
        self.note_class(iterator, class);
        self.set(index, Content::Object(iterator, Hold::Owned));
        Ok(())
    }

    /// `iterator -- iterator, item`. `end` is where an exhausted loop goes on.
    pub(super) fn next_item(&mut self, end: usize) -> Flow {
        if let [Sight::Instance(class)] = self.sights()[..]
            && let Some(class) = self.seen_class(class)
        {
            if class.is(Generator::type_object()) {
                self.guard_class(self.top(0), class)?;
                return self.next_loudly(helper!(next_of_generator), end);
            }
            let of_dicts = [KeyIterator::type_object(), ValueIterator::type_object(), ItemIterator::type_object()];
            if let Some(kind) = of_dicts.iter().position(|it| it.is(class)) {
                self.guard_class(self.top(0), class)?;
                return self.next_of_dict([&[DICT_KEY][..], &[DICT_VALUE], &[DICT_KEY, DICT_VALUE]][kind], end);
            }
        }
        let known = [ListIterator::type_object(), TupleIterator::type_object(), RangeIterator::type_object()];
        let seen = self.sights().into_iter().map(|sight| match sight {
            Sight::Instance(class) | Sight::Enumerated(class) => known
                .into_iter()
                .find(|&it| std::ptr::eq(it, class))
                .map(|class| (class, matches!(sight, Sight::Enumerated(_)))),
            _ => None,
        });
        let seen = seen.collect::<Option<Vec<_>>>().filter(|seen| seen.iter().filter(|it| it.1).count() <= 1);
        let Some((&last, others)) = seen.as_ref().and_then(|seen| seen.split_last()) else {
            return self.generic();
        };
        let iterator = self.object(self.top(0));
        let outer = |(class, is_enumerated)| if is_enumerated { Enumerate::type_object() } else { class };
        for &case in others {
            let test = self.has_class(iterator, outer(case));
            self.fork(test, |this| this.next_of(iterator, case, end))?;
        }
        self.guard_value_class(iterator, outer(last))?;
        self.next_of(iterator, last, end)
    }

    pub(super) fn next_loudly(&mut self, helper: Value, end: usize) -> Flow {
        let iterator = self.object(self.top(0));
        self.write_frames(self.state.slots.len());
        let item = self.form.call(helper, &[iterator], Some(Kind::Word));
        self.forget();
        self.leave_if(Equal.of(item, NULL), Cause::Raised);
        self.fork(Equal.of(item, 0), |this| Err(this.go_on_after_loud(end)))?;
        self.finish_loudly(Content::Object(item, Hold::Owned))
    }

    /// `parts` are the offsets in an entry of what the item is made of.
    fn next_of_dict(&mut self, parts: &[i32], end: usize) -> Flow {
        let iterator = self.object(self.top(0));
        if parts.len() > 1 {
            self.drop_spare_pair(iterator, DICT_SPARE);
        }
        let cursor = self.form.binary(Add, iterator, i64::from(DICT_CURSOR));
        let entry = self.form.call(helper!(next_entry), &[cursor], Some(Kind::Word));
        // What is left is the end, or an exception.
        self.fork(Equal.of(entry, 0), |this| {
            this.write_frames(this.state.slots.len());
            let outcome = this.form.call(helper!(next_item), &[iterator], Some(Kind::Word));
            this.forget();
            this.leave_if(Equal.of(outcome, NULL), Cause::Raised);
            Err(this.go_on_after_loud(end))
        })?;
        let parts: Vec<_> =
            parts.iter().map(|&part| Content::Object(self.form.load(Width::Word, entry, part), Hold::Lent)).collect();
        let item = if let [only] = parts[..] { only } else { self.virtual_tuple(parts) };
        self.produce(0, item)
    }

    /// Compiled code makes no pair, so one that the interpreter left in the iterator would keep its items too long.
    fn drop_spare_pair(&mut self, iterator: Value, offset: i32) {
        let spare = self.form.load(Width::Word, iterator, offset);
        self.when((!Equal.of(spare, 0), true), |this| {
            let field = this.form.binary(Add, iterator, i64::from(offset));
            let is_gone = this.form.call(helper!(drop_spare_tuple), &[field], Some(Kind::Word));
            this.leave_if(!Equal.of(is_gone, 1), Cause::Guard);
        });
    }

    fn next_of(&mut self, iterator: Value, (class, is_enumerated): (&Type, bool), end: usize) -> Flow {
        if !is_enumerated {
            let item = self.advance(iterator, class, end)?;
            return self.produce(0, item);
        }
        let source = self.load(iterator, ENUMERATE_SOURCE, Place::Nothing);
        self.guard_value_class(source, class)?;
        self.drop_spare_pair(iterator, ENUMERATE_SPARE);
        let count = self.form.load(Width::Word, iterator, ENUMERATE_COUNT);
        let next = self.checked(Add, count, Value::Word(1));
        let items = vec![self.number(count), self.advance(source, class, end)?];
        self.form.store(Width::Word, iterator, ENUMERATE_COUNT, next);
        let pair = self.virtual_tuple(items);
        self.produce(0, pair)
    }

    fn advance(&mut self, iterator: Value, class: &Type, end: usize) -> Flow<Content> {
        if class.is(RangeIterator::type_object()) {
            let remaining = self.form.load(Width::Word, iterator, RANGE_REMAINING);
            self.fork(!Less.of(0, remaining), |this| Err(this.go_to(end)))?;
            let (value, step) =
                (self.form.load(Width::Word, iterator, RANGE_NEXT), self.load(iterator, RANGE_STEP, Place::Nothing));
            let (next, remaining) = (self.form.binary(Add, value, step), self.form.binary(Subtract, remaining, 1));
            self.form.store(Width::Word, iterator, RANGE_NEXT, next);
            self.form.store(Width::Word, iterator, RANGE_REMAINING, remaining);
            return Ok(self.number(value));
        }
        let is_list = class.is(ListIterator::type_object());
        // An iterator that is exhausted already is rare enough to leave to the interpreter.
        let sequence = self.load_present(iterator, ITERATOR_SEQUENCE, Place::Iterator)?;
        let position = self.form.load(Width::Word, iterator, ITERATOR_POSITION);
        let length = self.load(sequence, LENGTH, if is_list { Place::ListShape } else { Place::Nothing });
        self.fork(!Below.of(position, length), |this| {
            this.store(iterator, ITERATOR_SEQUENCE, Value::Word(0), Place::Iterator);
            this.let_go(Content::Object(sequence, Hold::Owned));
            Err(this.go_to(end))
        })?;
        let next = self.form.binary(Add, position, 1);
        self.form.store(Width::Word, iterator, ITERATOR_POSITION, next);
        Ok(self.item(sequence, is_list, position))
    }
}
