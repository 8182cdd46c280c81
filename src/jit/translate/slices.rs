//! Slices of the built-in sequences, with no `slice` object and no object for a bound.

use rvm_bytecode::BinaryOperator;

use super::*;
use crate::types::Slice;

impl Translator<'_> {
    /// The word of a slot for a helper that keeps nothing, so that a variable's number may be passed as a tag.
    pub(super) fn operand(&mut self, index: usize) -> Flow<Value> {
        match self.movable(self.lender(index)) {
            Content::Word { word: Some(word), .. } => Ok(word),
            Content::Number(_, raw) => {
                let (word, fits) = self.encode(raw);
                self.guard(fits).map(|()| word)
            }
            _ => Ok(self.object(index)),
        }
    }

    /// The bounds in the top entries, of which there are two or three.
    fn bounds(&mut self, count: usize) -> Flow<[Value; 3]> {
        let mut bounds = [Value::address(none()); 3];
        for (position, bound) in bounds.iter_mut().take(count).enumerate() {
            *bound = self.operand(self.top(count - 1 - position))?;
        }
        Ok(bounds)
    }

    /// Replaces a container and the `count` entries above it.
    fn take_slice(&mut self, count: usize, bounds: [Value; 3]) -> Flow {
        let (container, class) = (self.object(self.top(count)), self.class_of(self.top(count)));
        let part = self.form.call(helper!(take_slice), &[&[container], &bounds[..]].concat(), Some(Kind::Word));
        self.guard(!Equal.of(part, 0))?;
        class.inspect(|class| self.note_class(part, class));
        self.produce(count + 1, Content::Object(part, Hold::Owned))
    }

    /// `container, start, stop -- items`
    pub(super) fn binary_slice(&mut self) -> Flow {
        self.object(self.top(2));
        let bounds = self.bounds(2)?;
        self.take_slice(2, bounds)
    }

    /// Whether the subscript at an offset has had only the sequences that the helper knows.
    fn slices_plainly(&self, offset: usize) -> bool {
        let known = [List::type_object(), Tuple::type_object(), Str::type_object(), Bytes::type_object()];
        let sights = self.scope().profile.sights(offset);
        !sights.is_empty() && sights.iter().all(|&sight| known.iter().any(|&class| sight == Sight::Instance(class)))
    }

    /// A slice that is a subscript at once is never made.
    pub(super) fn build_slice(&mut self, count: usize) -> Flow {
        let next = self.next();
        let is_subscript =
            |it: &Instruction| it.opcode == Opcode::BinaryOp && it.arg == BinaryOperator::Subscript as u32;
        let Some(next) =
            next.filter(|it| is_subscript(it) && (2..=3).contains(&count) && self.slices_plainly(it.offset))
        else {
            return self.generic();
        };
        self.object(self.top(count));
        let bounds = self.bounds(count)?;
        self.take_slice(count, bounds)?;
        Err(self.go_to(next.end()))
    }

    /// A subscript that is a constant slice, or `None` if it is something else.
    pub(super) fn constant_slice(&mut self) -> Option<Flow> {
        let slice =
            self.constant(self.top(0))?.exact::<Slice>().filter(|_| self.slices_plainly(self.state.frame().offset))?;
        Some(
            self.take_slice(
                1,
                [&slice.start, &slice.stop, &slice.step].map(|bound| Value::address::<Object>(&**bound)),
            ),
        )
    }

    /// `items, container, start, stop --`
    pub(super) fn store_slice(&mut self) -> Flow {
        let (items, list) = (self.object(self.top(3)), self.object(self.top(2)));
        let [start, stop, _] = self.bounds(2)?;
        self.decide(helper!(overwrite_slice), &[list, start, stop, items]);
        self.facts.change(Place::ListItem);
        self.discard(4);
        Ok(())
    }
}
