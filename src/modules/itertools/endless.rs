//! The iterators that can go on for ever.

use std::cell::{Cell, RefCell};

use crate::object::number;
use crate::prelude::*;
use crate::types::Complex;

pub fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Count>()?;
    module.add_class::<Cycle>()?;
    module.add_class::<Repeat>()
}

#[layout]
struct Count {
    base: Object,
    next: Held<Object>,
    step: Owned,
}

/// The numbers start, start + step, start + 2 * step, and so on.
#[class(name = "itertools.count", flags(BASE_TYPE), doc_signature = "(start=0, step=1)")]
impl Count {
    #[slot]
    fn new(class: &Type, #[named] start: Option<&Object>, step: Option<&Object>) -> PyResult<Owned<Self>> {
        let (start, step) = (start.unwrap_or(Int::of_byte(0)), step.unwrap_or(Int::of_byte(1)));
        if ![start, step].iter().all(|it| it.is_real_number() || it.is_a::<Complex>()) {
            return Err(raise!(TypeError, "a number is required"));
        }
        let start = match start.downcast::<Int>().and_then(Int::to_i64).filter(|_| is_one(step)) {
            Some(start) => start.into_py()?,
            None => start.retain(),
        };
        Self { base: Object::blank(), next: Held::new(start), step: step.retain() }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let (current, small) = (self.next.get(), |it: &Object| it.exact::<Int>().and_then(Int::compact));
        self.next.set(match small(&current).zip(small(&self.step)) {
            Some((current, step)) => (current + step).into_py()?,
            None => number::add(&current, &self.step)?,
        });
        Ok(Some(current))
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let next = self.next.get().repr()?;
        let step = if is_one(&self.step) { String::new() } else { format!(", {}", self.step.repr()?) };
        Str::format(format_args!("{}({next}{step})", self.class().short_name()))
    }
}

fn is_one(step: &Object) -> bool {
    step.downcast::<Int>().and_then(Int::compact) == Some(1)
}

#[layout]
struct Cycle {
    base: Object,
    /// Let go at its end.
    source: Field,
    seen: RefCell<HeapVec<Field>>,
    position: Cell<usize>,
}

/// The items of an iterable, over and over.
#[class(name = "itertools.cycle", flags(BASE_TYPE))]
impl Cycle {
    #[slot]
    fn new(class: &Type, iterable: &Object) -> PyResult<Owned<Self>> {
        let source = Field::new(iterable.get_iter()?);
        Self { base: Object::blank(), source, seen: RefCell::default(), position: Cell::new(0) }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        if let Some(source) = self.source.get() {
            if let Some(item) = source.next_item()? {
                self.seen.borrow_mut().push(Field::new(item.clone()))?;
                return Ok(Some(item));
            }
            self.source.set(None);
        }
        let (seen, position) = (self.seen.borrow(), self.position.get());
        self.position.set(if position + 1 < seen.len() { position + 1 } else { 0 });
        Ok(seen.get(position).and_then(Field::get))
    }
}

#[layout]
struct Repeat {
    base: Object,
    item: Owned,
    remaining: Cell<Option<usize>>,
}

/// One object, a number of times or for ever.
#[class(name = "itertools.repeat", flags(BASE_TYPE))]
impl Repeat {
    #[slot]
    fn new(class: &Type, #[named] object: &Object, times: Option<isize>) -> PyResult<Owned<Self>> {
        let remaining = Cell::new(times.map(|times| times.max(0) as usize));
        Self { base: Object::blank(), item: object.retain(), remaining }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<&Object>> {
        let remaining = self.remaining.get();
        self.remaining.set(remaining.map(|times| times.saturating_sub(1)));
        Ok((remaining != Some(0)).then_some(&*self.item))
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let (item, times) = (self.item.repr()?, self.remaining.get().map(|times| format!(", {times}")));
        Str::format(format_args!("{}({item}{})", self.class().short_name(), times.unwrap_or_default()))
    }

    /// How many items are left.
    #[method]
    fn __length_hint__(&self) -> PyResult<usize> {
        self.remaining.get().ok_or_else(|| raise!(TypeError, "len() of unsized object"))
    }
}
