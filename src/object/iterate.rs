//! Iteration, and sending values into iterators.

use super::slots::{AsyncSlots, UnaryFunction};
use super::{Catch, Layout, Object, Owned, Pace, PyResult, Raised, boundary::contain, poll, thread};
use crate::heap::HeapVec;
use crate::types::{List, Tuple, exc, exception, iterator};

/// How a generator, or anything that acts as one, answered a value that was sent to it.
pub enum Sent {
    Yielded(Owned),
    Returned(Owned),
}

impl Sent {
    /// As the result of a method such as `send`, for which returning is a `StopIteration`.
    #[inline(always)]
    pub fn into_yielded(self) -> PyResult<Owned> {
        match self {
            Self::Yielded(value) => Ok(value),
            Self::Returned(value) if value.is_none() => Err(raise!(StopIteration)),
            Self::Returned(value) => Err(exception::raise_stop_iteration(&value)),
        }
    }
}

/// The `tp_iter` of iterators.
#[unsafe(export_name = "PyObject_SelfIter")]
pub extern "C" fn self_iterator(object: &Object) -> PyResult<Owned> {
    Ok(object.retain())
}

/// The `tp_iternext` of a class without `__next__`.
#[unsafe(export_name = "_PyObject_NextNotImplemented")]
pub extern "C" fn not_an_iterator(object: &Object) -> PyResult<Owned> {
    contain(|| Err(raise!(TypeError, "'{}' object is not iterable", object.type_name())))
}

/// A Python iterator as a Rust one. It polls at each step.
pub struct Items(Owned);

impl Iterator for Items {
    type Item = PyResult<Owned>;

    #[inline]
    fn next(&mut self) -> Option<PyResult<Owned>> {
        poll().and_then(|()| self.0.next_item()).transpose()
    }
}

impl Object {
    pub fn is_iterator(&self) -> bool {
        let absent = not_an_iterator as UnaryFunction;
        self.class().next.get().is_some_and(|next| !std::ptr::fn_addr_eq(next, absent))
    }

    /// Whether `iter` would try: the type has `__iter__`, or is a sequence.
    pub fn is_iterable(&self) -> bool {
        self.class().iter.get().is_some() || self.is_sequence()
    }

    /// `iter(self)`.
    pub fn get_iter(&self) -> PyResult<Owned> {
        let Some(slot) = self.class().iter.get() else {
            if self.is_sequence() {
                return iterator::over_sequence(self);
            }
            return Err(raise!(TypeError, "'{}' object is not iterable", self.type_name()));
        };
        // SAFETY: the slot is the object's own type's.
        let iterator = unsafe { slot(self) }?;
        if !iterator.is_iterator() {
            return Err(raise!(TypeError, "iter() returned non-iterator of type '{}'", iterator.type_name()));
        }
        Ok(iterator)
    }

    /// The object's items: `for item in object.iterate()? { let item = item?; ... }`.
    pub fn iterate(&self) -> PyResult<Items> {
        self.get_iter().map(Items)
    }

    /// An iterator's next item. An error with no exception set, or with `StopIteration`, is its end.
    #[inline]
    pub fn next_or_stop(&self) -> PyResult<Owned> {
        // Iterators can be wrapped in one another to any depth.
        super::check_stack(" while iterating")?;
        let next = self.class().next.get();
        let next = next.ok_or_else(|| raise!(TypeError, "'{}' object is not an iterator", self.type_name()))?;
        // SAFETY: the slot is the object's own type's.
        unsafe { next(self) }
    }

    /// An iterator's next item, or `None` at its end.
    #[inline]
    pub fn next_item(&self) -> PyResult<Option<Owned>> {
        match self.next_or_stop() {
            Ok(item) => Ok(Some(item)),
            Err(Raised) if !thread().exception.is_set() => Ok(None),
            failed => failed.catch(exc::StopIteration),
        }
    }

    /// Calls one of the slots for `await` and `async for`, if the type has it.
    pub fn call_async_slot(&self, select: fn(&AsyncSlots) -> Option<UnaryFunction>) -> Option<PyResult<Owned>> {
        // SAFETY: the slot is the object's own type's.
        self.class().asynchronous().and_then(select).map(|slot| unsafe { slot(self) })
    }

    pub fn is_async_iterator(&self) -> bool {
        self.class().asynchronous().is_some_and(|slots| slots.anext.get().is_some())
    }

    /// `aiter(self)`.
    pub fn get_async_iter(&self) -> PyResult<Owned> {
        let refuse = || Err(raise!(TypeError, "'{}' object is not an async iterable", self.type_name()));
        let iterator = self.call_async_slot(|slots| slots.aiter.get()).unwrap_or_else(refuse)?;
        if !iterator.is_async_iterator() {
            return Err(raise!(TypeError, "aiter() returned not an async iterator of type '{}'", iterator.type_name()));
        }
        Ok(iterator)
    }

    /// Sends a value as `yield from` does.
    pub fn send(&self, value: &Object) -> PyResult<Sent> {
        if let Some(send) = self.class().asynchronous().and_then(|it| it.send.get()) {
            let mut result = None;
            // SAFETY: the slot is the object's own type's.
            let status = unsafe { send(self, value, &raw mut result) };
            return result.map(if status == 0 { Sent::Returned } else { Sent::Yielded }).ok_or(Raised);
        }
        let is_next = value.is_none() && self.is_iterator();
        let result = if is_next { self.next_or_stop() } else { self.call_method(name!("send"), &[value]) };
        result.map(Sent::Yielded).or_else(|raised| exception::take_return_value(raised).map(Sent::Returned))
    }

    /// All of an iterable's items.
    pub fn to_vec(&self) -> PyResult<HeapVec<Owned>> {
        if let Some(list) = self.exact::<List>() {
            return list.snapshot();
        }
        if let Some(tuple) = self.exact::<Tuple>() {
            return Pace::copy(tuple.items());
        }
        let source = self.iterate()?;
        let mut items = HeapVec::with_capacity(self.expected_length()?)?;
        for item in source {
            items.push(item?)?;
        }
        Ok(items)
    }

    /// How many items are worth making room for before iterating. A length hint may be wild, so there is a limit.
    pub fn expected_length(&self) -> PyResult<usize> {
        Ok(self.length_hint()?.unwrap_or(0).min(1 << 24))
    }

    /// `list(self)`.
    pub fn to_list(&self) -> PyResult<Owned<List>> {
        List::from_vec(self.to_vec()?)
    }

    /// `tuple(self)`.
    pub fn to_tuple(&self) -> PyResult<Owned<Tuple>> {
        match (self.exact::<Tuple>(), self.exact::<List>()) {
            (Some(tuple), _) => Ok(tuple.retain()),
            (_, Some(list)) => list.edit(|items| Tuple::collect_paced(items.iter().cloned())),
            _ => Tuple::collect_paced(self.to_vec()?),
        }
    }

    /// `operator.length_hint(self)`, or `None` if the object gives none.
    pub fn length_hint(&self) -> PyResult<Option<usize>> {
        if self.has_length()
            && let Some(length) = self.length().catch(exc::TypeError)?
        {
            return Ok(Some(length));
        }
        let Some(method) = self.find_special_callee(name!("__length_hint__"))? else { return Ok(None) };
        let hint = method.call(self, super::Args::default()).catch(exc::TypeError)?;
        let Some(hint) = hint.filter(|hint| !hint.is_not_implemented()) else { return Ok(None) };
        if !hint.is_a::<crate::types::Int>() {
            return Err(raise!(TypeError, "__length_hint__ must be an integer, not {}", hint.type_name()));
        }
        let hint = usize::try_from(hint.extract::<isize>()?);
        hint.map(Some).map_err(|_| raise!(ValueError, "__length_hint__() should return >= 0"))
    }
}
