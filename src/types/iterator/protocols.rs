//! Iterators over objects that have no `__iter__`: sequences, in either direction, and functions.

use std::cell::Cell;

use crate::prelude::*;
use crate::runtime::builtin;

/// A sequence's item, or `None` if it says that it has no more.
fn item_unless_end(sequence: &Object, position: usize) -> PyResult<Option<Owned>> {
    Ok(sequence.item_at(position as isize).catch(exc::IndexError).catch(exc::StopIteration)?.flatten())
}

#[layout]
struct SequenceIterator {
    base: Object,
    position: Cell<usize>,
    /// Let go at the end, after which the iterator stays exhausted.
    sequence: Field,
}

/// The iterator of an object that has only `__getitem__`.
pub fn over_sequence(sequence: &Object) -> PyResult<Owned> {
    let (position, sequence) = (Cell::new(0), Field::new(sequence.retain()));
    SequenceIterator { base: Object::blank(), position, sequence }.allocate().into_py()
}

#[class(name = "iterator", export = "PySeqIter_Type", flags(DISALLOW_INSTANTIATION), ends_quietly = true)]
impl SequenceIterator {
    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let Some(sequence) = self.sequence.get() else { return Ok(None) };
        if self.position.get() >= isize::MAX as usize {
            return Err(raise!(OverflowError, "iter index too large"));
        }
        let item = item_unless_end(&sequence, self.position.get())?;
        if item.is_some() {
            self.position.update(|position| position + 1)
        } else {
            self.sequence.set(None)
        }
        Ok(item)
    }

    /// How many items are left, if the sequence has a length.
    #[method]
    fn __length_hint__(&self) -> PyResult<Owned> {
        let Some(sequence) = self.sequence.get() else { return 0.into_py() };
        let length = sequence.has_length().then(|| sequence.length()).transpose()?;
        or_not_implemented(length.map(|length| length.saturating_sub(self.position.get())))
    }

    /// Describes the iterator to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        match (builtin(name!("iter"))?, self.sequence.get()) {
            (iter, Some(sequence)) => (iter, (sequence,), self.position.get()).into_py(),
            (iter, None) => (iter, (Tuple::empty(),)).into_py(),
        }
    }

    /// Moves to a position.
    #[method]
    fn __setstate__(&self, state: isize) {
        self.position.set(state.max(0) as usize);
    }
}

#[layout]
pub struct Reversed {
    base: Object,
    /// One more than the position of the next item.
    remaining: Cell<usize>,
    sequence: Field,
}

/// An iterator over a sequence, from its last item to its first.
#[class(name = "reversed", export = "PyReversed_Type", flags(BASE_TYPE), ends_quietly = true)]
impl Reversed {
    #[slot]
    fn new(class: &Type, sequence: &Object) -> PyResult<Owned> {
        match sequence.class().lookup(name!("__reversed__")) {
            Some(method) if !method.is_none() => method.into_callee(sequence)?.call(sequence, Args::default()),
            None if sequence.is_sequence() => {
                let (remaining, sequence) = (Cell::new(sequence.length()?), Field::new(sequence.retain()));
                Self { base: Object::blank(), remaining, sequence }.allocate_as(class).into_py()
            }
            _ => Err(raise!(TypeError, "'{}' object is not reversible", sequence.type_name())),
        }
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let item = match (self.sequence.get(), self.remaining.get().checked_sub(1)) {
            (Some(sequence), Some(position)) => {
                item_unless_end(&sequence, position).inspect(|_| self.remaining.set(position))
            }
            _ => Ok(None),
        };
        if !matches!(item, Ok(Some(_))) {
            self.sequence.set(None);
        }
        item
    }

    /// How many items are left.
    #[method]
    fn __length_hint__(&self) -> PyResult<usize> {
        let length = self.sequence.get().map_or(Ok(0), |sequence| sequence.length())?;
        Ok(if length < self.remaining.get() { 0 } else { self.remaining.get() })
    }

    /// Describes the iterator to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        match self.sequence.get() {
            Some(sequence) => (self.class(), (sequence,), self.remaining.get() as isize - 1).into_py(),
            None => (self.class(), (Tuple::empty(),)).into_py(),
        }
    }

    /// Moves to a position.
    #[method]
    fn __setstate__(&self, state: isize) -> PyResult<()> {
        let length = self.sequence.get().map_or(Ok(0), |sequence| sequence.length())?;
        self.remaining.set((state.saturating_add(1).max(0) as usize).min(length));
        Ok(())
    }
}

#[layout]
struct CallableIterator {
    base: Object,
    /// Both are let go at the end.
    function: Field,
    sentinel: Field,
}

/// `iter(function, sentinel)`.
pub fn until_sentinel(function: &Object, sentinel: &Object) -> PyResult<Owned> {
    let (function, sentinel) = (Field::new(function.retain()), Field::new(sentinel.retain()));
    CallableIterator { base: Object::blank(), function, sentinel }.allocate().into_py()
}

#[class(name = "callable_iterator", export = "PyCallIter_Type", flags(DISALLOW_INSTANTIATION), ends_quietly = true)]
impl CallableIterator {
    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let Some(function) = self.function.get() else { return Ok(None) };
        if let Some(item) = function.call(&[]).catch(exc::StopIteration)?
            && let Some(sentinel) = self.sentinel.get()
            && !sentinel.equals(&item)?
        {
            return Ok(Some(item));
        }
        self.break_cycles();
        Ok(None)
    }

    /// Describes the iterator to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        match (builtin(name!("iter"))?, self.function.get().zip(self.sentinel.get())) {
            (iter, Some(arguments)) => (iter, arguments).into_py(),
            (iter, None) => (iter, (Tuple::empty(),)).into_py(),
        }
    }
}
