//! Loops and unpacking.

use rvm_bytecode::op;

use crate::interp::Frame;
use crate::interp::generator::Generator;
use crate::interp::machine::{Machine, Step, miss};
use crate::interp::monitoring::{self, Event};
use crate::interp::slot::Slot;
use crate::interp::table::size_of_instruction;

use crate::prelude::*;
use crate::types::{ListIterator, RangeIterator, TupleIterator};

/// The items for `before` names, then if there is a starred name a list for it and the items for `after` names.
#[inline(never)]
fn unpack(iterable: &Object, before: usize, after: Option<usize>) -> PyResult<HeapVec<Owned>> {
    if !iterable.is_iterable() {
        return Err(raise!(TypeError, "cannot unpack non-iterable {} object", iterable.type_name()));
    }
    let mut source = iterable.iterate()?;
    let mut items = HeapVec::try_collect(source.by_ref().take(before))?;
    let Some(after) = after else {
        let is_sized = iterable.is_exact::<List>() || iterable.is_exact::<Tuple>() || iterable.is_exact::<Dict>();
        return match items.len() {
            got if got < before => {
                Err(raise!(ValueError, "not enough values to unpack (expected {before}, got {got})"))
            }
            _ if source.next().transpose()?.is_none() => Ok(items),
            _ if is_sized && iterable.length()? > before => {
                Err(raise!(ValueError, "too many values to unpack (expected {before}, got {})", iterable.length()?))
            }
            _ => Err(raise!(ValueError, "too many values to unpack (expected {before})")),
        };
    };
    let mut rest = if items.len() == before { HeapVec::try_collect(source)? } else { HeapVec::new() };
    let (least, got) = (before + after, items.len() + rest.len());
    if got < least {
        return Err(raise!(ValueError, "not enough values to unpack (expected at least {least}, got {got})"));
    }
    let last = rest.splice(rest.len() - after..rest.len(), HeapVec::new())?;
    items.push(List::from_vec(rest)?.into_object())?;
    items.extend(last).map(|()| items)
}

impl Machine<'_> {
    #[inline(always)]
    pub fn get_iter(&mut self) -> Step {
        self.compute(1, |it| it.peek(0).get_iter())
    }

    /// Pushes the next item, or jumps past the loop's `END_FOR`.
    #[inline(always)]
    fn continue_loop(&mut self, item: Option<Slot>) -> Step {
        match item {
            Some(item) => self.push_slot(item),
            None => self.advance(self.arg + size_of_instruction(op::END_FOR)),
        }
        Ok(())
    }

    /// `iterator -- iterator, item`
    #[inline(always)]
    pub fn for_iter(&mut self) -> Step {
        /// It fails unless the exception that is raised, if any, only means the end.
        #[inline(never)]
        fn expect_end(frame: &Frame) -> PyResult<()> {
            if !thread().exception.is_set() {
                return Ok(());
            }
            if monitoring::is_on() && Raised.is(exc::StopIteration) {
                monitoring::report_raised(Event::Raise, frame, frame.offset());
            }
            Err::<(), _>(Raised).catch(exc::StopIteration).map(drop)
        }
        self.save();
        let item = self.peek(0).next_or_stop().ok();
        if item.is_none() {
            expect_end(self.frame)?;
        }
        self.continue_loop(item.map(Slot::owned))
    }

    #[inline(always)]
    pub fn for_iter_list(&mut self) -> Step {
        self.save();
        self.continue_loop(self.peek(0).guarded::<ListIterator>()?.advance().map(Slot::owned))
    }

    #[inline(always)]
    pub fn for_iter_tuple(&mut self) -> Step {
        self.save();
        self.continue_loop(self.peek(0).guarded::<TupleIterator>()?.advance().map(Slot::owned))
    }

    /// Only where the next instruction stores the item, which may then be tagged.
    #[inline(always)]
    pub fn for_iter_range(&mut self) -> Step {
        let value = self.peek(0).guarded::<RangeIterator>()?.next_value();
        self.continue_loop(if let Some(value) = value { Some(Slot::integer_or_object(value)?) } else { None })
    }

    /// Resumes a generator inside this loop. If it returns, its value is pushed for `END_FOR` to pop.
    #[inline(always)]
    pub fn for_iter_generator(&mut self) -> Step {
        let generator = self.peek(0).exact::<Generator>().filter(|it| it.can_resume(none())).ok_or_else(miss)?;
        // SAFETY: it can be resumed.
        unsafe { self.enter_generator(generator, Slot::borrowed(none()), size_of_instruction(op::FOR_ITER) + self.arg) }
    }

    /// `iterable -- last item, ..., first item`
    #[inline(always)]
    pub fn unpack_sequence(&mut self) -> Step {
        let (iterable, count) = (self.peek(0), self.arg);
        let items = match (iterable.exact::<Tuple>(), iterable.exact::<List>()) {
            (Some(tuple), _) => Some(tuple.items()),
            // SAFETY: the items are retained before anything is released.
            (_, list) => list.map(|list| &**unsafe { list.storage() }),
        };
        let Some(items) = items.filter(|items| items.len() == count) else {
            return self.out_of_line(|it| it.unpack_slowly(count, None));
        };
        let iterable = self.pop_slot();
        for item in items.iter().rev() {
            self.push(item.clone());
        }
        self.release(iterable);
        Ok(())
    }

    pub fn unpack_ex(&mut self) -> Step {
        self.unpack_slowly(self.arg & 0xFF, Some(self.arg >> 8))
    }

    #[inline(never)]
    fn unpack_slowly(&mut self, before: usize, after: Option<usize>) -> Step {
        self.save();
        let items = unpack(self.peek(0), before, after)?;
        self.discard(1);
        items.into_iter().rev().for_each(|item| self.push(item));
        Ok(())
    }
}
