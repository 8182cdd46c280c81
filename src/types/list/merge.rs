//! A stable merge sort that finds the runs already in its input, and makes few comparisons.
//!
//! Runs are merged in the order of Munro and Wild's powersort, and merges gallop as in Timsort. The standard library's
//! sorts would not do: a comparison here can fail, or contradict the others, and memory must come from the instance.

use std::hint::select_unpredictable;

use arrayvec::ArrayVec;

use crate::prelude::*;

/// Runs are lengthened by insertion until they have between half this many items and this many.
const LONGEST_INSERTION: usize = 64;
/// How often in a row one run has to win before it pays to search for the end of its streak.
const STREAK: usize = 7;
/// Copying is slow where it touches memory for the first time.
const ITEMS_PER_POLL: usize = 1 << 14;

/// Sorts by `is_less`. After a failure, some of the items may have been overwritten with others.
pub fn sort<T: Copy>(items: &mut [T], is_less: impl Fn(T, T) -> PyResult<bool>) -> PyResult<()> {
    let length = items.len();
    // Runs of this length divide the input into a power of two, or a little under, so that the merges are balanced.
    let shortest = length.div_ceil(length.div_ceil(LONGEST_INSERTION).next_power_of_two());
    let mut sorter = Sorter { is_less, scratch: HeapVec::new(), streak: STREAK };
    // The runs that wait: the start of each, and the depth of the boundary after it. The depths rise.
    let mut waiting = ArrayVec::<(usize, u32), 66>::new();
    let (mut start, mut end) = (0, sorter.make_run(items, shortest)?);
    loop {
        poll()?;
        let next_end = end + sorter.make_run(&mut items[end..], shortest)?;
        let depth = if end == length { 0 } else { boundary_depth(start, end, next_end, length) };
        while let Some(&(earlier, _)) = waiting.last().filter(|(_, other)| *other >= depth) {
            sorter.merge(&mut items[earlier..end], start - earlier)?;
            start = earlier;
            waiting.pop();
        }
        if end == length {
            return Ok(());
        }
        waiting.push((start, depth));
        (start, end) = (end, next_end);
    }
}

/// How often the whole must be halved before the midpoints of two neighbouring runs fall apart.
fn boundary_depth(start: usize, middle: usize, end: usize, length: usize) -> u32 {
    let scale = (1_u64 << 62).div_ceil(length as u64);
    ((scale * (start + middle) as u64) ^ (scale * (middle + end) as u64)).leading_zeros()
}

/// How many leading items pass a test, if those that do come first.
#[inline]
fn bisect<T: Copy>(items: &[T], passes: impl Fn(T) -> PyResult<bool>) -> PyResult<usize> {
    let (mut low, mut high) = (0, items.len());
    while low < high {
        let middle = low + (high - low) / 2;
        (low, high) = select_unpredictable(passes(items[middle])?, (middle + 1, high), (low, middle));
    }
    Ok(low)
}

/// The same, in fewer tests if the answer is small.
fn gallop<T: Copy>(items: &[T], passes: impl Fn(T) -> PyResult<bool>) -> PyResult<usize> {
    let (mut passed, mut probe) = (0, 0);
    while probe < items.len() && passes(items[probe])? {
        (passed, probe) = (probe + 1, probe * 2 + 1);
    }
    Ok(passed + bisect(&items[passed..probe.min(items.len())], passes)?)
}

struct Sorter<T, F> {
    is_less: F,
    scratch: HeapVec<T>,
    /// The streak that starts a gallop. It falls while galloping pays, and rises while it does not.
    streak: usize,
}

impl<T: Copy, F: Fn(T, T) -> PyResult<bool>> Sorter<T, F> {
    /// Sorts the first `shortest` items, or more if they are in order already, and tells how many.
    fn make_run(&self, items: &mut [T], shortest: usize) -> PyResult<usize> {
        let &mut [first, second, ..] = items else { return Ok(items.len()) };
        let (falls, mut end) = ((self.is_less)(second, first)?, 2);
        while end < items.len() && (self.is_less)(items[end], items[end - 1])? == falls {
            end += 1;
            if end.is_multiple_of(ITEMS_PER_POLL) {
                poll()?;
            }
        }
        if falls {
            items[..end].reverse();
        }
        while end < shortest.min(items.len()) {
            let item = items[end];
            let place = bisect(&items[..end], |other| Ok(!(self.is_less)(item, other)?))?;
            items.copy_within(place..end, place + 1);
            items[place] = item;
            end += 1;
        }
        Ok(end)
    }

    /// Merges the sorted runs before and after `middle`.
    fn merge(&mut self, items: &mut [T], middle: usize) -> PyResult<()> {
        let Self { is_less, scratch, streak } = self;
        let in_place = gallop(&items[..middle], |item| Ok(!is_less(items[middle], item)?))?;
        scratch.clear();
        scratch.reserve(middle - in_place)?;
        for part in items[in_place..middle].chunks(ITEMS_PER_POLL) {
            poll().and_then(|()| scratch.extend_from_slice(part))?;
        }
        // The gap between `out` and `right` is always as long as what is left of the left run.
        let (mut left, mut right, mut out) = (0, middle, in_place);
        let (mut wins, mut right_won_last) = (0, false);
        let mut pace = Pace::default();
        while left < scratch.len() && right < items.len() {
            pace.step()?;
            if wins < *streak {
                let right_wins = is_less(items[right], scratch[left])?;
                items[out] = select_unpredictable(right_wins, items[right], scratch[left]);
                (left, right, out) = (left + usize::from(!right_wins), right + usize::from(right_wins), out + 1);
                wins = select_unpredictable(right_wins == right_won_last, wins + 1, 1);
                right_won_last = right_wins;
                continue;
            }
            let count = if right_won_last {
                let count = gallop(&items[right..], |item| is_less(item, scratch[left]))?;
                items.copy_within(right..right + count, out);
                // The search ended at an item that is not less than this one.
                items[out + count] = scratch[left];
                (left, right, out) = (left + 1, right + count, out + count + 1);
                count
            } else {
                let count = gallop(&scratch[left..], |item| Ok(!is_less(items[right], item)?))?;
                items[out..out + count].copy_from_slice(&scratch[left..left + count]);
                (left, out) = (left + count, out + count);
                if left < scratch.len() {
                    items[out] = items[right];
                    (right, out) = (right + 1, out + 1);
                }
                count
            };
            right_won_last = !right_won_last;
            (*streak, wins) = if count >= STREAK { ((*streak - 1).max(1), *streak) } else { (*streak + 1, 1) };
        }
        items[out..right].copy_from_slice(&scratch[left..]);
        Ok(())
    }
}
