//! Products, combinations and permutations. Each steps an array of indices in lexicographic order.

use std::cell::{Cell, RefCell};

use crate::prelude::*;

pub fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Combinations>()?;
    module.add_class::<Multisets>()?;
    module.add_class::<Permutations>()?;
    module.add_class::<Product>()
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Fresh,
    Running,
    Ended,
}

#[layout]
struct Stepper {
    base: Object,
    indices: RefCell<HeapVec<usize>>,
    stage: Cell<Stage>,
}

impl Stepper {
    /// Starts at these indices, or with none gives nothing.
    fn new(first: Option<impl Iterator<Item = usize>>) -> PyResult<Self> {
        let stage = Cell::new(if first.is_some() { Stage::Fresh } else { Stage::Ended });
        let indices = RefCell::new(first.map(HeapVec::collect).transpose()?.unwrap_or_default());
        Ok(Self { base: Object::blank(), indices, stage })
    }

    /// Moves on with `advance`, which gives `None` at the end, and has `pick` make the result.
    #[inline]
    fn step(
        &self,
        advance: impl FnOnce(&mut [usize]) -> Option<()>,
        pick: impl FnOnce(&[usize]) -> PyResult<Owned<Tuple>>,
    ) -> PyResult<Option<Owned<Tuple>>> {
        let mut indices = self.indices.borrow_mut();
        let has_more = match self.stage.get() {
            Stage::Running => advance(&mut indices).is_some(),
            stage => stage == Stage::Fresh,
        };
        self.stage.set(if has_more { Stage::Running } else { Stage::Ended });
        has_more.then(|| pick(&indices)).transpose()
    }
}

#[inline]
fn pick(pool: &Tuple, indices: &[usize]) -> PyResult<Owned<Tuple>> {
    Tuple::collect(indices.iter().map(|&index| pool.items()[index].clone()))
}

fn length(r: isize) -> PyResult<usize> {
    r.try_into().map_err(|_| raise!(ValueError, "r must be non-negative"))
}

#[layout]
struct Product {
    base: Stepper,
    pools: HeapVec<Owned<Tuple>>,
}

/// Every tuple of one item from each iterable, the last changing fastest. `repeat` repeats the list of iterables.
#[class(name = "itertools.product", flags(BASE_TYPE))]
impl Product {
    #[slot]
    fn new(class: &Type, #[rest] iterables: &[&Object], #[default(1)] repeat: isize) -> PyResult<Owned<Self>> {
        let repeat = usize::try_from(repeat).map_err(|_| raise!(ValueError, "repeat argument cannot be negative"))?;
        let count =
            iterables.len().checked_mul(repeat).filter(|&count| count <= isize::MAX as usize / size_of::<usize>());
        let count = count.ok_or_else(|| raise!(OverflowError, "repeat argument too large"))?;
        let distinct = HeapVec::try_collect(iterables.iter().take(count).map(|iterable| iterable.to_tuple()))?;
        let pools = HeapVec::collect((0..count).map(|index| distinct[index % distinct.len()].clone()))?;
        let first = distinct.iter().all(|pool| !pool.is_empty()).then(|| std::iter::repeat_n(0, count));
        Self { base: Stepper::new(first)?, pools }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Tuple>>> {
        let advance = |indices: &mut [usize]| {
            indices.iter_mut().zip(&self.pools).rev().find_map(|(index, pool)| {
                *index = if *index + 1 < pool.len() { *index + 1 } else { 0 };
                (*index != 0).then_some(())
            })
        };
        self.step(advance, |indices| {
            Tuple::collect(indices.iter().zip(&self.pools).map(|(&index, pool)| pool.items()[index].clone()))
        })
    }
}

#[layout]
struct Combinations {
    base: Stepper,
    pool: Owned<Tuple>,
}

/// Every way to choose `r` of the items, keeping their order.
#[class(name = "itertools.combinations", flags(BASE_TYPE))]
impl Combinations {
    #[slot]
    fn new(class: &Type, #[named] iterable: &Object, r: isize) -> PyResult<Owned<Self>> {
        let (pool, r) = (iterable.to_tuple()?, length(r)?);
        Self { base: Stepper::new((r <= pool.len()).then_some(0..r))?, pool }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Tuple>>> {
        let advance = |indices: &mut [usize]| {
            let slack = self.pool.len() - indices.len();
            let place = (0..indices.len()).rfind(|&place| indices[place] < place + slack)?;
            (indices[place] + 1..).zip(&mut indices[place..]).for_each(|(value, index)| *index = value);
            Some(())
        };
        self.step(advance, |indices| pick(&self.pool, indices))
    }
}

#[layout]
struct Multisets {
    base: Stepper,
    pool: Owned<Tuple>,
}

/// Every way to choose `r` of the items, keeping their order, where an item may be chosen again.
#[class(name = "itertools.combinations_with_replacement", flags(BASE_TYPE))]
impl Multisets {
    #[slot]
    fn new(class: &Type, #[named] iterable: &Object, r: isize) -> PyResult<Owned<Self>> {
        let (pool, r) = (iterable.to_tuple()?, length(r)?);
        Self { base: Stepper::new((r == 0 || !pool.is_empty()).then(|| std::iter::repeat_n(0, r)))?, pool }
            .allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Tuple>>> {
        let advance = |indices: &mut [usize]| {
            let place = indices.iter().rposition(|&index| index + 1 < self.pool.len())?;
            let value = indices[place] + 1;
            indices[place..].fill(value);
            Some(())
        };
        self.step(advance, |indices| pick(&self.pool, indices))
    }
}

/// The first `chosen` indices are the arrangement, and the others follow in rising order.
#[layout]
struct Permutations {
    base: Stepper,
    pool: Owned<Tuple>,
    chosen: usize,
}

/// Every way to arrange `r` of the items, or all of them.
#[class(name = "itertools.permutations", flags(BASE_TYPE))]
impl Permutations {
    #[slot]
    fn new(class: &Type, #[named] iterable: &Object, #[default(None)] r: Option<&Object>) -> PyResult<Owned<Self>> {
        let pool = iterable.to_tuple()?;
        let chosen = match r {
            None => pool.len(),
            Some(r) if r.is_a::<Int>() => length(r.extract()?)?,
            Some(_) => return Err(raise!(TypeError, "Expected int as r")),
        };
        Self { base: Stepper::new((chosen <= pool.len()).then(|| 0..pool.len()))?, pool, chosen }.allocate_as(class)
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<Tuple>>> {
        let advance = |indices: &mut [usize]| {
            let (chosen, unused) = indices.split_at_mut(self.chosen);
            let last = chosen.last_mut()?;
            if let Some(greater) = unused.get_mut(unused.partition_point(|index| index < last)) {
                std::mem::swap(last, greater);
                return Some(());
            }
            // With the unused ones in falling order, the next full permutation has the next arrangement in front.
            unused.reverse();
            let place = indices.windows(2).rposition(|pair| pair[0] < pair[1])?;
            let greater = indices.iter().rposition(|&index| index > indices[place])?;
            indices.swap(place, greater);
            indices[place + 1..].reverse();
            Some(())
        };
        self.step(advance, |indices| pick(&self.pool, &indices[..self.chosen]))
    }
}
