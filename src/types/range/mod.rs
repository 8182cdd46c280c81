//! `range`.

mod iterator;

pub use iterator::RangeIterator;

use crate::prelude::*;
use crate::types::Slice;
use crate::types::int::arithmetic::{self, add, floor_divide, multiply, negate, subtract};

/// Its fields are exact ints, which refer to nothing.
#[layout]
pub struct Range {
    base: Object,
    #[untraced]
    pub start: Owned<Int>,
    #[untraced]
    pub stop: Owned<Int>,
    #[untraced]
    pub step: Owned<Int>,
    #[untraced]
    pub size: Owned<Int>,
}

fn one() -> &'static Int {
    Int::of_byte(1)
}

/// `start + count * step`.
fn advanced(start: &Int, count: &Int, step: &Int) -> PyResult<Owned<Int>> {
    add(start, &*multiply(count, step)?)
}

fn size_of_range(start: &Int, stop: &Int, step: &Int) -> PyResult<Owned<Int>> {
    if let (Some(start), Some(stop), Some(step)) = (start.compact(), stop.compact(), step.compact()) {
        return Int::new(if step == 1 { stop - start } else { -arithmetic::word_divmod(start - stop, step).0 }.max(0));
    }
    let negated = floor_divide(&*subtract(start, stop)?, step)?;
    if negated.is_negative() { negate(&negated) } else { Int::new(0) }
}

impl Range {
    pub fn new(start: &Int, stop: &Int, step: &Int) -> PyResult<Owned<Self>> {
        if step.is_zero() {
            return Err(raise!(ValueError, "range() arg 3 must not be zero"));
        }
        let size = size_of_range(start, stop, step)?;
        Self { base: Object::blank(), start: start.to_exact()?, stop: stop.to_exact()?, step: step.to_exact()?, size }
            .allocate()
    }

    fn value_at(&self, index: &Int) -> PyResult<Owned<Int>> {
        advanced(&self.start, index, &self.step)
    }

    fn checked_value_at(&self, index: &Int) -> PyResult<Owned<Int>> {
        let index = if index.is_negative() { add(index, &self.size)? } else { index.retain() };
        if index.is_negative() || index.compare_with(&self.size).is_ge() {
            return Err(raise!(IndexError, "range object index out of range"));
        }
        self.value_at(&index)
    }

    fn position_of_int(&self, value: &Int) -> PyResult<Option<Owned<Int>>> {
        let (index, remainder) = arithmetic::divmod(&*subtract(value, &self.start)?, &self.step)?;
        Ok(Some(index)
            .filter(|index| remainder.is_zero() && !index.is_negative() && index.compare_with(&self.size).is_lt()))
    }

    /// The positions of the items that equal an object, found by asking it about each.
    fn matches(&self, value: &Object) -> PyResult<impl Iterator<Item = PyResult<usize>>> {
        let items = self.iterate()?.enumerate();
        Ok(items.filter_map(|(index, item)| {
            item.and_then(|it| it.equals(value)).map(|equal| equal.then_some(index)).transpose()
        }))
    }

    fn position(&self, value: &Object) -> PyResult<Option<Owned>> {
        match plain_int(value) {
            Some(value) => Ok(self.position_of_int(value)?.map(Owned::into_object)),
            None => self.matches(value)?.next().map(IntoPy::into_py).transpose(),
        }
    }

    fn sliced(&self, slice: &Slice) -> PyResult<Owned<Self>> {
        let short = |int: &Int| int.compact().and_then(|it| i32::try_from(it).ok()).map(i64::from);
        let bound = |it: &Object| it.unless_none().map_or(Some(None), |it| short(it.exact()?).map(Some));
        if let (Some(first), Some(stride), Some(size)) = (short(&self.start), short(&self.step), short(&self.size))
            && let (Some(start), Some(stop), true) = (bound(&slice.start), bound(&slice.stop), slice.step.is_none())
        {
            let clip = |index: i64| if index < 0 { (index + size).max(0) } else { index.min(size) };
            let value_at = |index: i64| Int::new(first + clip(index) * stride);
            return Self::new(&*value_at(start.unwrap_or(0))?, &*value_at(stop.unwrap_or(size))?, &self.step);
        }
        let [start, stop, step] = slice.long_indices(&self.size)?;
        Self::new(&*self.value_at(&start)?, &*self.value_at(&stop)?, &*multiply(&self.step, &step)?)
    }

    /// What decides the items: their number, the first if there is one, and the step if there is a second.
    fn essence(&self) -> PyResult<Owned> {
        let has = |count| self.size.compare_with(Int::of_byte(count)).is_ge();
        (&self.size, has(1).then_some(&self.start), has(2).then_some(&self.step)).into_py()
    }
}

/// An int whose idea of equality is known.
fn plain_int(value: &Object) -> Option<&Int> {
    value.downcast().filter(|_| value.is_exact::<Int>() || value.is_exact::<Bool>())
}

/// The ints from `start` up to but not including `stop`, `step` apart.
#[class(name = "range", export = "PyRange_Type", flags(SEQUENCE), ends_quietly = true)]
impl Range {
    #[slot(new)]
    fn construct(_class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        match *args.reject_keywords("range")? {
            [stop] => Self::new(Int::of_byte(0), &*stop.to_index()?, one()),
            [start, stop] => Self::new(&*start.to_index()?, &*stop.to_index()?, one()),
            [start, stop, step] => Self::new(&*start.to_index()?, &*stop.to_index()?, &*step.to_index()?),
            [] => Err(raise!(TypeError, "range expected at least 1 argument, got 0")),
            ref all => Err(raise!(TypeError, "range expected at most 3 arguments, got {}", all.len())),
        }
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let (start, stop) = (self.start.to_text(10)?, self.stop.to_text(10)?);
        match self.step.compact() {
            Some(1) => Str::format(format_args!("range({start}, {stop})")),
            _ => Str::format(format_args!("range({start}, {stop}, {})", self.step.to_text(10)?)),
        }
    }

    #[slot(hash)]
    fn hash_value(&self) -> PyResult<isize> {
        self.essence()?.hash()
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let other = other.exact::<Self>().filter(|_| op.is_equality());
        or_not_implemented(other.map(|other| self.essence()?.compare(&*other.essence()?, op)))
    }

    #[slot]
    fn truth(&self) -> bool {
        !self.size.is_zero()
    }

    #[slot(length)]
    #[slot(mapping_length)]
    fn count_items(&self) -> PyResult<usize> {
        self.size.extract().map(isize::unsigned_abs)
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<Owned<Int>> {
        self.checked_value_at(&*Int::new(index as i64)?)
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        match key.exact::<Slice>() {
            Some(slice) => self.sliced(slice).into_py(),
            None if key.has_index() => self.checked_value_at(&*key.to_index()?).into_py(),
            None => Err(raise!(TypeError, "range indices must be integers or slices, not {}", key.type_name())),
        }
    }

    #[slot(contains)]
    fn has(&self, value: &Object) -> PyResult<bool> {
        Ok(self.position(value)?.is_some())
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        iterator::over(&self.start, &self.step, &self.size)
    }

    /// An iterator from the last item to the first.
    #[method]
    fn __reversed__(&self) -> PyResult<Owned> {
        iterator::over(&*self.value_at(&*subtract(&self.size, one())?)?, &*negate(&self.step)?, &self.size)
    }

    /// How many items equal the value.
    #[method]
    fn count(&self, object: &Object) -> PyResult<usize> {
        match plain_int(object) {
            Some(value) => Ok(self.position_of_int(value)?.is_some().into()),
            None => self.count_of(object),
        }
    }

    /// The position of the first item that equals the value.
    #[method]
    fn index(&self, object: &Object) -> PyResult<Owned> {
        self.position(object)?.ok_or_else(|| match plain_int(object) {
            Some(_) => raise!(ValueError, "range.index(x): x not in range"),
            None => raise!(ValueError, "sequence.index(x): x not in sequence"),
        })
    }

    #[method]
    fn __reduce__(&self) -> impl IntoPy {
        (self.class(), (&self.start, &self.stop, &self.step))
    }

    #[getter]
    fn start(&self) -> &Int {
        &self.start
    }

    #[getter]
    fn stop(&self) -> &Int {
        &self.stop
    }

    #[getter]
    fn step(&self) -> &Int {
        &self.step
    }
}
