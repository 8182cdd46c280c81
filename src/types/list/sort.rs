//! Sorting a list. Most comparisons are settled by a number that stands in for the key, and so touch no object.

use super::merge;
use crate::object::borrow_all;
use crate::prelude::*;

#[derive(Clone, Copy)]
struct Entry {
    /// Where two ranks differ, they are in the order of their keys.
    rank: i64,
    position: usize,
}

type Ranking = fn(&Object) -> Option<i64>;

/// The ways to rank keys that are all of one kind, and whether equal ranks then mean equal keys.
const RANKINGS: [(Ranking, bool); 3] = [(integer_rank, true), (real_rank, true), (text_rank, false)];

fn integer_rank(key: &Object) -> Option<i64> {
    key.exact::<Int>()?.to_i64()
}

/// A float's bits are in the order of its magnitude.
fn real_rank(key: &Object) -> Option<i64> {
    let whole = || key.exact::<Int>()?.compact().filter(|whole| whole.abs() >> f64::MANTISSA_DIGITS == 0);
    let value = key.exact::<Float>().map(Float::value).or_else(|| Some(whole()? as f64))?;
    let magnitude = value.abs().to_bits() as i64;
    (!value.is_nan()).then_some(if value < 0.0 { -magnitude } else { magnitude })
}

/// The first characters, as far as a byte tells them apart.
fn text_rank(key: &Object) -> Option<i64> {
    let mut bytes = [0; 8];
    for (byte, code) in bytes.iter_mut().zip(key.exact::<Str>()?.chars()) {
        *byte = code.try_into().unwrap_or(u8::MAX);
        if *byte == u8::MAX {
            break;
        }
    }
    Some(i64::from_be_bytes(bytes) ^ i64::MIN)
}

/// Fills in an entry for each key. It ranks the keys, or the first items of tuples, if they allow it, and tells whether
/// the ranks decide every comparison.
fn assign_ranks(entries: &mut HeapVec<Entry>, keys: &[&Object]) -> PyResult<bool> {
    let are_tuples = keys.first().is_some_and(|key| key.is_exact::<Tuple>());
    for (ranking, is_decisive) in RANKINGS {
        let rank = |key: &Object| ranking(if are_tuples { key.exact::<Tuple>()?.iter().next()? } else { key });
        if fill(entries, keys.iter().map_while(|key| rank(key)))? == keys.len() {
            return Ok(is_decisive && !are_tuples);
        }
    }
    fill(entries, keys.iter().map(|_| 0)).map(|_| false)
}

/// Tells how many ranks there were.
fn fill(entries: &mut HeapVec<Entry>, ranks: impl Iterator<Item = i64>) -> PyResult<usize> {
    entries.clear();
    for (position, rank) in ranks.enumerate() {
        poll().and_then(|()| entries.push(Entry { rank, position }))?;
    }
    Ok(entries.len())
}

/// The positions of the keys, in the order that sorts them.
fn order_of(keys: &[&Object], reverse: bool) -> PyResult<HeapVec<Entry>> {
    let mut entries = HeapVec::with_capacity(keys.len())?;
    let is_decisive = assign_ranks(&mut entries, keys)?;
    // Reversing both before and after leaves equal keys in their first order.
    if reverse {
        entries.reverse();
    }
    if is_decisive {
        merge::sort(&mut entries, |left, right| Ok(left.rank < right.rank))?;
    } else {
        merge::sort(&mut entries, |left, right| match left.rank == right.rank {
            true => poll().and_then(|()| keys[left.position].is_less_than(keys[right.position])),
            false => Ok(left.rank < right.rank),
        })?;
    }
    if reverse {
        entries.reverse();
    }
    Ok(entries)
}

/// On failure the items stay as they were.
fn sort_items(items: &mut HeapVec<Owned>, key: Option<&Object>, reverse: bool) -> PyResult<()> {
    let keys = key.map(|key| HeapVec::try_collect(items.iter().map(|item| poll().and_then(|()| key.call(&[item])))));
    let keys = keys.transpose()?;
    if items.len() > 1 {
        let order = order_of(borrow_all(keys.as_ref().unwrap_or(items)), reverse)?;
        Pace::reorder(items, |index| order[index].position)?;
    }
    Ok(())
}

impl List {
    pub fn sort(&self) -> PyResult<()> {
        self.sort_by(None, false)
    }

    /// `self.sort(key=key, reverse=reverse)`. The list looks empty to the code that runs meanwhile.
    pub fn sort_by(&self, key: Option<&Object>, reverse: bool) -> PyResult<()> {
        let mut items = self.replace_all(HeapVec::new());
        let outcome = sort_items(&mut items, key, reverse);
        let intruders = self.replace_all(items);
        outcome?;
        if intruders.capacity() > 0 { Err(raise!(ValueError, "list modified during sort")) } else { Ok(()) }
    }
}
