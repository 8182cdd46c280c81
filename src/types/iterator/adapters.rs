//! The built-in iterators that draw on other iterators.

use std::cell::Cell;

use arrayvec::ArrayVec;

use crate::object::borrow_all;
use crate::prelude::*;
use crate::types::generic_alias::SUBSCRIPTABLE;
use crate::types::int::arithmetic::add;
use crate::types::tuple::ReusedTuple;

#[layout]
pub struct Enumerate {
    base: Object,
    pub(crate) source: Owned,
    pub(crate) count: Cell<i64>,
    /// Takes the place of `count` once that is too small.
    long_count: Field<Int>,
    pub(crate) result: ReusedTuple,
}

/// An iterator of pairs: a count that begins at `start`, and the next item.
#[class(
    name = "enumerate",
    export = "PyEnum_Type",
    flags(BASE_TYPE),
    include(SUBSCRIPTABLE),
    doc_signature = "(iterable, start=0)",
    ends_quietly = true
)]
impl Enumerate {
    #[slot]
    fn new(class: &Type, #[named] iterable: &Object, start: Option<&Object>) -> PyResult<Owned<Self>> {
        let start = start.map_or(Int::new(0), |start| start.to_index()?.to_exact())?;
        let count = Cell::new(start.to_i64().unwrap_or(i64::MAX));
        let long_count = Field::new((count.get() == i64::MAX).then_some(start));
        let (source, result) = (iterable.get_iter()?, ReusedTuple::default());
        Self { base: Object::blank(), source, count, long_count, result }.allocate_as(class)
    }

    fn current(&self) -> PyResult<Owned<Int>> {
        self.long_count.get().map_or_else(|| Int::new(self.count.get()), Ok)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Tuple>>> {
        let (item, count) = (self.source.next_or_stop()?, self.current()?);
        match self.count.get().checked_add(1) {
            Some(next) => self.count.set(next),
            None => self.long_count.set(add(&count, Int::of_byte(1))?),
        }
        self.result.pair(count.into_object(), item).map(Some)
    }

    /// Describes the iterator to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class(), (&self.source, self.current())).into_py()
    }
}

/// Iterators that advance together.
#[derive(Traverse)]
struct Abreast {
    sources: Owned<Tuple>,
    /// Whether it is an error for one to end before the others.
    is_strict: Cell<bool>,
}

impl Abreast {
    fn new(iterables: &[&Object], is_strict: bool) -> PyResult<Self> {
        let sources = Tuple::try_collect(iterables.iter().map(|iterable| iterable.get_iter()))?;
        Ok(Self { sources, is_strict: Cell::new(is_strict) })
    }

    /// The next item of each, for the built-in called `name`.
    #[inline]
    fn row(&self, name: &str) -> impl ExactSizeIterator<Item = PyResult<Owned>> {
        self.sources.iter().enumerate().map(move |(index, source)| match self.is_strict.get() {
            true => source.next_item()?.ok_or_else(|| self.check_end(name, index).unwrap_or_else(|raised| raised)),
            false => source.next_or_stop(),
        })
    }

    /// Raises if the source that has ended is not the first, or if another goes on. Otherwise gives the silent end.
    #[cold]
    fn check_end(&self, name: &str, ended: usize) -> PyResult<Raised> {
        let complain = |index: usize, adjective: &str| {
            let (number, others) = (index + 1, if index == 1 { " " } else { "s 1-" });
            Err(raise!(ValueError, "{name}() argument {number} is {adjective} than argument{others}{index}"))
        };
        if ended > 0 {
            return complain(ended, "shorter");
        }
        for (index, source) in self.sources.iter().enumerate().skip(1) {
            if source.next_item()?.is_some() {
                return complain(index, "longer");
            }
        }
        Ok(Raised)
    }

    fn reduce(&self, class: &Type, arguments: &Tuple) -> PyResult<Owned> {
        if self.is_strict.get() { (class, arguments, true).into_py() } else { (class, arguments).into_py() }
    }
}

#[layout]
pub struct Zip {
    base: Object,
    columns: Abreast,
    result: ReusedTuple,
}

/// An iterator of tuples with an item from each iterable. It ends with the shortest, which `strict` makes an error
/// unless all end together.
///
/// >>> list(zip('ab', [1, 2, 3]))
/// [('a', 1), ('b', 2)]
#[class(name = "zip", export = "PyZip_Type", flags(BASE_TYPE), ends_quietly = true)]
impl Zip {
    #[slot]
    fn new(class: &Type, #[rest] iterables: &[&Object], #[default(false)] strict: bool) -> PyResult<Owned<Self>> {
        let (columns, result) = (Abreast::new(iterables, strict)?, ReusedTuple::default());
        Self { base: Object::blank(), columns, result }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Tuple>>> {
        // The sources may be one iterator, whose sources are one, and so on.
        poll()?;
        if let ([first, second], false) = (self.columns.sources.as_slice(), self.columns.is_strict.get()) {
            return self.result.pair(first.next_or_stop()?, second.next_or_stop()?).map(Some);
        }
        (!self.columns.sources.is_empty()).then(|| self.result.fill(self.columns.row("zip"))).transpose()
    }

    /// Describes the iterator to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        self.columns.reduce(self.class(), &self.columns.sources)
    }

    /// Sets whether the iterator is strict.
    #[method]
    fn __setstate__(&self, state: bool) {
        self.columns.is_strict.set(state);
    }
}

#[layout]
pub struct Map {
    base: Object,
    function: Owned,
    columns: Abreast,
}

/// An iterator of what a function gives for an item from each iterable. It ends with the shortest, which `strict`
/// makes an error unless all end together.
#[class(
    name = "map",
    export = "PyMap_Type",
    flags(BASE_TYPE),
    doc_signature = "(function, iterable, /, *iterables, strict=False)",
    ends_quietly = true
)]
impl Map {
    #[slot]
    fn new(class: &Type, #[rest] arguments: &[&Object], #[default(false)] strict: bool) -> PyResult<Owned<Self>> {
        let Some((function, iterables @ [_, ..])) = arguments.split_first() else {
            return Err(raise!(TypeError, "map() must have at least two arguments."));
        };
        let (function, columns) = (function.to_object(), Abreast::new(iterables, strict)?);
        Self { base: Object::blank(), function, columns }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        poll()?;
        if let [source] = self.columns.sources.as_slice() {
            return self.function.call(&[&*source.next_or_stop()?]).map(Some);
        }
        let (mut row, mut few) = (self.columns.row("map"), ArrayVec::<Owned, 4>::new());
        if row.len() > few.capacity() {
            return self.function.call(borrow_all(&HeapVec::try_collect(row)?)).map(Some);
        }
        row.try_for_each(|item| item.map(|item| few.push(item)))?;
        self.function.call(borrow_all(&few)).map(Some)
    }

    /// Describes the iterator to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        self.columns.reduce(self.class(), &*Tuple::new(&[&self.function])?.concat(&self.columns.sources)?)
    }

    /// Sets whether the iterator is strict.
    #[method]
    fn __setstate__(&self, state: bool) {
        self.columns.is_strict.set(state);
    }
}

#[layout]
pub struct Filter {
    base: Object,
    function: Owned,
    source: Owned,
}

/// An iterator of the items for which a function gives something true. With None for the function, the true items.
#[class(name = "filter", export = "PyFilter_Type", flags(BASE_TYPE), ends_quietly = true)]
impl Filter {
    #[slot]
    fn new(class: &Type, function: &Object, iterable: &Object) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), function: function.retain(), source: iterable.get_iter()? }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let function = self.function.unless_none().filter(|function| !function.is(Bool::type_object()));
        loop {
            let item = self.source.next_or_stop()?;
            if function.map_or_else(|| item.is_true(), |function| function.call(&[&item])?.is_true())? {
                return Ok(Some(item));
            }
            poll()?;
        }
    }

    /// Describes the iterator to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class(), (&self.function, &self.source)).into_py()
    }
}
