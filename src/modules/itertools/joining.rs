//! The iterators that combine iterables, or items.

use std::cell::Cell;

use super::next_or_release;
use crate::object::number;
use crate::prelude::*;
use crate::types::generic_alias::SUBSCRIPTABLE;

pub fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Accumulate>()?;
    module.add_class::<Chain>()?;
    module.add_class::<StarMap>()?;
    module.add_class::<ZipLongest>()
}

#[layout]
struct Accumulate {
    base: Object,
    source: Owned,
    function: Option<Owned>,
    initial: Field,
    total: Field,
}

/// The running sums of the items, or the running results of another function of two arguments.
#[class(name = "itertools.accumulate", flags(BASE_TYPE))]
impl Accumulate {
    #[slot]
    fn new(
        class: &Type,
        #[named] iterable: &Object,
        #[default(None)] func: Option<&Object>,
        #[keyword]
        #[default(None)]
        initial: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        let (source, function, initial) =
            (iterable.get_iter()?, func.map(Object::retain), Field::new(initial.map(Object::retain)));
        Self { base: Object::blank(), source, function, initial, total: Field::empty() }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let Some(item) = self.initial.take().map_or_else(|| self.source.next_item(), |it| Ok(Some(it)))? else {
            return Ok(None);
        };
        let total = match (self.total.get(), &self.function) {
            (None, _) => item,
            (Some(total), None) => number::add(&total, &item)?,
            (Some(total), Some(function)) => function.call(&[&total, &item])?,
        };
        self.total.set(total.clone());
        Ok(Some(total))
    }
}

#[layout]
struct Chain {
    base: Object,
    iterables: Field,
    current: Field,
}

/// The items of each iterable in turn.
#[class(name = "itertools.chain", flags(BASE_TYPE), include(SUBSCRIPTABLE))]
impl Chain {
    #[slot]
    fn new(class: &Type, #[rest] iterables: &[&Object]) -> PyResult<Owned<Self>> {
        Self::from_iterable(class, &*Tuple::new(iterables)?)
    }

    /// Chains the iterables that an iterable gives, asking for each only when it is needed.
    #[classmethod]
    fn from_iterable(class: &Type, iterable: &Object) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), iterables: Field::new(iterable.get_iter()?), current: Field::empty() }
            .allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        loop {
            if let Some(current) = self.current.get() {
                if let Some(item) = current.next_item()? {
                    return Ok(Some(item));
                }
                self.current.set(None);
            }
            poll()?;
            let Some(iterable) = next_or_release(&self.iterables)? else { return Ok(None) };
            self.current.set(iterable.get_iter().inspect_err(|_| self.iterables.set(None))?);
        }
    }
}

#[layout]
struct StarMap {
    base: Object,
    function: Owned,
    source: Owned,
}

/// The results of a function, called with each item unpacked as its arguments.
#[class(name = "itertools.starmap", flags(BASE_TYPE))]
impl StarMap {
    #[slot]
    fn new(class: &Type, function: &Object, iterable: &Object) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), function: function.retain(), source: iterable.get_iter()? }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        self.source.next_item()?.map(|arguments| self.function.call_unpacked(&*arguments.to_tuple()?, None)).transpose()
    }
}

#[layout]
struct ZipLongest {
    base: Object,
    /// Each is let go at its end.
    sources: HeapVec<Field>,
    unfinished: Cell<usize>,
    filler: Owned,
}

/// Tuples of an item from each iterable, until all have ended. `fillvalue` stands in for those that end early.
#[class(name = "itertools.zip_longest", flags(BASE_TYPE))]
impl ZipLongest {
    #[slot]
    fn new(
        class: &Type,
        #[rest] iterables: &[&Object],
        #[default(none())] fillvalue: &Object,
    ) -> PyResult<Owned<Self>> {
        let sources = HeapVec::try_collect(iterables.iter().map(|iterable| iterable.get_iter().map(Field::new)))?;
        Self { base: Object::blank(), unfinished: Cell::new(sources.len()), sources, filler: fillvalue.retain() }
            .allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Tuple>>> {
        poll()?;
        let mut items = HeapVec::with_capacity(self.sources.len())?;
        for source in &self.sources {
            let item = source.get().filter(|_| self.unfinished.get() > 0).map(|source| source.next_item()).transpose();
            let item = item.inspect_err(|_| self.unfinished.set(0))?.flatten();
            // The source is counted out before it is released, since its finalizer may ask for the next tuple.
            if item.is_none()
                && let Some(_ended) = source.take()
            {
                self.unfinished.set(self.unfinished.get().saturating_sub(1));
            }
            if self.unfinished.get() == 0 {
                return Ok(None);
            }
            items.push(item.unwrap_or_else(|| self.filler.clone()))?;
        }
        (!items.is_empty()).then(|| Tuple::collect(items)).transpose()
    }
}
