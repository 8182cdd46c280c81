//! The iterators that give some of another's items.

use std::cell::Cell;

use super::next_or_release;
use crate::prelude::*;

pub fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Compress>()?;
    module.add_class::<DropWhile>()?;
    module.add_class::<FilterFalse>()?;
    module.add_class::<Islice>()?;
    module.add_class::<TakeWhile>()
}

/// The next item that `accepts` does.
#[inline]
fn find(source: &Object, accepts: impl Fn(&Object) -> PyResult<bool>) -> PyResult<Option<Owned>> {
    while let Some(item) = source.next_item()? {
        if accepts(&item)? {
            return Ok(Some(item));
        }
        poll()?;
    }
    Ok(None)
}

#[layout]
struct Compress {
    base: Object,
    data: Owned,
    selectors: Owned,
}

/// The items of `data` whose counterparts in `selectors` are true.
#[class(name = "itertools.compress", flags(BASE_TYPE))]
impl Compress {
    #[slot]
    fn new(class: &Type, #[named] data: &Object, selectors: &Object) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), data: data.get_iter()?, selectors: selectors.get_iter()? }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        while let Some(item) = poll().and_then(|()| self.data.next_item())?
            && let Some(selector) = self.selectors.next_item()?
        {
            if selector.is_true()? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }
}

/// A source, a test, and whether an item has failed the test yet.
#[layout]
struct Tested {
    base: Object,
    test: Owned,
    source: Owned,
    has_failed: Cell<bool>,
}

impl Tested {
    fn new(test: &Object, iterable: &Object) -> PyResult<Self> {
        Ok(Self {
            base: Object::blank(),
            test: test.retain(),
            source: iterable.get_iter()?,
            has_failed: Cell::new(false),
        })
    }

    fn fails(&self, item: &Object) -> PyResult<bool> {
        let fails = !self.test.call(&[item])?.is_true()?;
        self.has_failed.set(self.has_failed.get() | fails);
        Ok(fails)
    }
}

#[layout]
struct DropWhile {
    base: Tested,
}

/// The items from the first that fails a test onwards.
#[class(name = "itertools.dropwhile", flags(BASE_TYPE))]
impl DropWhile {
    #[slot]
    fn new(class: &Type, predicate: &Object, iterable: &Object) -> PyResult<Owned<Self>> {
        Self { base: Tested::new(predicate, iterable)? }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        find(&self.source, |item| Ok(self.has_failed.get() || self.fails(item)?))
    }
}

#[layout]
struct TakeWhile {
    base: Tested,
}

/// The items before the first that fails a test.
#[class(name = "itertools.takewhile", flags(BASE_TYPE))]
impl TakeWhile {
    #[slot]
    fn new(class: &Type, predicate: &Object, iterable: &Object) -> PyResult<Owned<Self>> {
        Self { base: Tested::new(predicate, iterable)? }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let item = if self.has_failed.get() { None } else { self.source.next_item()? };
        item.map_or(Ok(None), |item| Ok((!self.fails(&item)?).then_some(item)))
    }
}

#[layout]
struct FilterFalse {
    base: Tested,
}

/// The items that fail a test, or with None for the test, the false ones.
#[class(name = "itertools.filterfalse", flags(BASE_TYPE))]
impl FilterFalse {
    #[slot]
    fn new(class: &Type, function: &Object, iterable: &Object) -> PyResult<Owned<Self>> {
        Self { base: Tested::new(function, iterable)? }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        find(&self.source, |item| if self.test.is_none() { Ok(!item.is_true()?) } else { self.fails(item) })
    }
}

#[layout]
struct Islice {
    base: Object,
    source: Field,
    /// How many items have been taken from the source, and the index of the next to give.
    taken: Cell<usize>,
    wanted: Cell<usize>,
    stop: usize,
    step: usize,
}

/// One of the bounds of a slice, or `None` if it is no index from zero up.
fn bound(value: Option<&Object>, default: usize) -> Option<usize> {
    let Some(value) = value.and_then(Object::unless_none) else { return Some(default) };
    value.extract::<isize>().map_err(Raised::clear).ok()?.try_into().ok()
}

/// islice(iterable, stop) or islice(iterable, start, stop[, step]): the items at the indices of that slice.
#[class(name = "itertools.islice", flags(BASE_TYPE))]
impl Islice {
    #[slot]
    fn new(
        class: &Type,
        iterable: &Object,
        first: &Object,
        second: Option<&Object>,
        step: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        const RANGE: &str = "must be None or an integer: 0 <= x <= sys.maxsize.";
        let (start, stop) = second.map_or((None, first), |stop| (Some(first), stop));
        let stop =
            bound(Some(stop), usize::MAX).ok_or_else(|| raise!(ValueError, "Stop argument for islice() {RANGE}"))?;
        let start = bound(start, 0).ok_or_else(|| raise!(ValueError, "Indices for islice() {RANGE}"))?;
        let step = bound(step, 1).filter(|&step| step > 0);
        let step = step.ok_or_else(|| raise!(ValueError, "Step for islice() must be a positive integer or None."))?;
        let source = Field::new(iterable.get_iter()?);
        Self { base: Object::blank(), source, taken: Cell::new(0), wanted: Cell::new(start), stop, step }
            .allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        loop {
            let is_wanted = self.taken.get() >= self.wanted.get();
            if is_wanted && self.taken.get() >= self.stop {
                self.source.set(None);
            }
            let Some(item) = next_or_release(&self.source)? else { return Ok(None) };
            self.taken.set(self.taken.get() + 1);
            if is_wanted {
                self.wanted.set(self.wanted.get().saturating_add(self.step).min(self.stop));
                return Ok(Some(item));
            }
            poll()?;
        }
    }
}
