//! `for` over the built-in sequences and ranges.

use super::*;
use crate::interp::generator::Generator;
use crate::types::iterator::Enumerate;
use crate::types::{ListIterator, RangeIterator, TupleIterator};

impl Translator<'_> {
    pub(super) fn get_iterator(&mut self) -> Flow {
        let index = self.top(0);
        let (helper, class) = match () {
            () if self.is_known::<List>(index) => (helper!(iterate_list), ListIterator::type_object()),
            () if self.is_known::<Tuple>(index) => (helper!(iterate_tuple), TupleIterator::type_object()),
            () if self.is_known::<Generator>(index) => return Ok(()),
            () => return self.step(),
        };
        let sequence = self.object(index);
        let iterator = self.allocate(helper, &[sequence]);
        self.note_class(iterator, class);
        self.produce(1, Content::Object(iterator, Hold::Owned))
    }

    /// `iterator -- iterator, item`. `end` is where an exhausted loop goes on.
    pub(super) fn next_item(&mut self, end: usize) -> Flow {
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
            return self.next_loudly(end);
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

    fn next_loudly(&mut self, end: usize) -> Flow {
        let iterator = self.object(self.top(0));
        self.write_frames(self.state.slots.len());
        let item = self.form.call(helper!(next_item), &[iterator], Some(Kind::Word));
        self.forget();
        self.leave_if(Equal.of(item, NULL), Cause::Raised);
        self.fork(Equal.of(item, 0), |this| Err(this.go_on_after_loud(end)))?;
        self.push(Content::Object(item, Hold::Owned));
        Err(self.go_on_after_loud(self.state.frame().instruction().end()))
    }

    fn next_of(&mut self, iterator: Value, (class, is_enumerated): (&Type, bool), end: usize) -> Flow {
        if !is_enumerated {
            let item = self.advance(iterator, class, end)?;
            return self.produce(0, item);
        }
        let source = self.load(iterator, ENUMERATE_SOURCE, Place::Nothing);
        self.guard_value_class(source, class)?;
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
