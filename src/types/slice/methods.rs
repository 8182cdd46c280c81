//! The operators and methods of `slice`.

use super::Slice;
use crate::prelude::*;
use crate::types::int::arithmetic::add;
use crate::types::tuple::combine_hashes;

#[methods(METHODS)]
impl Slice {
    #[slot(new)]
    fn construct(
        _class: &Type,
        first: &Object,
        stop: Option<&Object>,
        #[default(none())] step: &Object,
    ) -> PyResult<Owned<Self>> {
        let (start, stop) = stop.map_or((none(), first), |stop| (first, stop));
        Self::new(start.retain(), stop.retain(), step.retain())
    }

    fn parts(&self) -> [&Object; 3] {
        [&self.start, &self.stop, &self.step]
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("slice({}, {}, {})", self.start.repr()?, self.stop.repr()?, self.step.repr()?))
    }

    #[slot(hash)]
    fn hash_slot(&self) -> PyResult<isize> {
        combine_hashes(&self.parts(), 0)
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let compare = |other: &Self| Tuple::new(&self.parts())?.compare(&*Tuple::new(&other.parts())?, op);
        or_not_implemented(other.exact().map(compare))
    }

    /// The start, stop and step of the range of positions that the slice selects in a sequence of this length.
    #[method]
    fn indices(&self, length: &Object) -> PyResult<Owned<Tuple>> {
        let length = length.to_index()?;
        if length.is_negative() {
            return Err(raise!(ValueError, "length should not be negative"));
        }
        Tuple::collect(self.long_indices(&length)?)
    }

    /// Describes the slice to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class(), Tuple::new(&self.parts())).into_py()
    }
}

impl Slice {
    /// The start, stop and step that the slice selects among `length` items, however many those are.
    pub fn long_indices(&self, length: &Int) -> PyResult<[Owned<Int>; 3]> {
        let number = |bound: &Object| match bound.unless_none() {
            Some(bound) if !bound.has_index() => super::bound(bound).map(|_| None),
            bound => bound.map(|bound| bound.to_index()?.to_exact()).transpose(),
        };
        let step = number(&self.step)?.unwrap_or_else(|| Int::of_byte(1).retain());
        if step.is_zero() {
            return Err(raise!(ValueError, "slice step cannot be zero"));
        }
        let lowest = Int::new(-i64::from(step.is_negative()))?;
        let highest = add(length, &lowest)?;
        let clip = |bound: &Object, default: &Owned<Int>| {
            PyResult::Ok(match number(bound)? {
                None => default.clone(),
                Some(index) if index.is_negative() => {
                    std::cmp::max_by(add(&index, length)?, lowest.clone(), |a, b| a.compare_with(b))
                }
                Some(index) => std::cmp::min_by(index, highest.clone(), |a, b| a.compare_with(b)),
            })
        };
        let (first, last) = if step.is_negative() { (&highest, &lowest) } else { (&lowest, &highest) };
        Ok([clip(&self.start, first)?, clip(&self.stop, last)?, step])
    }
}
