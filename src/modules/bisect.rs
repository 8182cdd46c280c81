//! `_bisect`: binary search in sorted sequences.

use crate::prelude::*;

/// Which end of a run of equal items a search finds.
#[derive(Clone, Copy)]
enum End {
    Left,
    Right,
}

#[inline]
fn search(
    end: End,
    sequence: &Object,
    value: &Object,
    low: isize,
    high: Option<isize>,
    key: Option<&Object>,
) -> PyResult<usize> {
    let mut low = usize::try_from(low).map_err(|_| raise!(ValueError, "lo must be non-negative"))?;
    let mut high =
        high.filter(|&high| high != -1).map_or_else(|| sequence.length(), |high| Ok(high.max(0) as usize))?;
    while low < high {
        let middle = low.midpoint(high);
        let item = sequence.exact::<List>().and_then(|list| list.get(middle));
        let item = item.map_or_else(|| sequence.item_at(middle as isize), Ok)?;
        let item = if let Some(key) = key { key.call(&[&item])? } else { item };
        let is_further = match end {
            End::Left => item.is_less_than(value)?,
            End::Right => !value.is_less_than(&item)?,
        };
        if is_further { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}

fn insert(
    end: End,
    sequence: &Object,
    item: &Object,
    low: isize,
    high: Option<isize>,
    key: Option<&Object>,
) -> PyResult<()> {
    let value = key.map_or(Ok(item.retain()), |key| key.call(&[item]))?;
    let position = search(end, sequence, &value, low, high, key)?;
    match sequence.exact::<List>() {
        Some(list) => list.insert(position as isize, item),
        None => sequence.call_method(name!("insert"), &[&*position.into_py()?, item]).map(drop),
    }
}

pub struct Bisect;

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident = $work:ident($end:ident) -> $result:ty;)*) => {
        /// Binary search in the part a[lo:hi] of a sequence that is sorted, by its items or by what `key` gives for each.
        #[module(name = "_bisect")]
        impl Bisect {$(
            $(#[$doc])*
            #[function]
            fn $name(
                #[named] a: &Object,
                x: &Object,
                #[default(0)] lo: isize,
                #[default(None)] hi: Option<isize>,
                #[keyword] #[default(None)] key: Option<&Object>,
            ) -> PyResult<$result> {
                $work(End::$end, a, x, lo, hi, key)
            }
        )*}
    };
}

functions! {
    /// The first position at which inserting x keeps the sequence sorted.
    bisect_left = search(Left) -> usize;
    /// The last position at which inserting x keeps the sequence sorted.
    bisect_right = search(Right) -> usize;
    /// Inserts x in order, before any items that equal it.
    insort_left = insert(Left) -> ();
    /// Inserts x in order, after any items that equal it.
    insort_right = insert(Right) -> ();
}
