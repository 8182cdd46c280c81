//! Substring search in linear time, for units of any width.

use super::{Side, narrow, raw_bytes};
use crate::types::str::Unit;
use memchr::memmem;

/// The first place where a character occurs.
#[inline]
pub fn find_code<U: Unit>(text: &[U], code: u32) -> Option<usize> {
    match narrow(text) {
        Some(bytes) => memchr::memchr(u8::try_from(code).ok()?, bytes),
        None => text.iter().position(|unit| unit.code() == code),
    }
}

/// The last place where a character occurs.
#[inline]
pub fn rfind_code<U: Unit>(text: &[U], code: u32) -> Option<usize> {
    match narrow(text) {
        Some(bytes) => memchr::memrchr(u8::try_from(code).ok()?, bytes),
        None => text.iter().rposition(|unit| unit.code() == code),
    }
}

/// The first place where `needle` starts.
#[inline]
pub fn find<U: Unit>(text: &[U], needle: &[U]) -> Option<usize> {
    match needle {
        [unit] => find_code(text, unit.code()),
        _ if text.len() < SHORT => find_in_short(text, needle),
        _ => find_in_long(text, needle),
    }
}

/// Below this length, preparing a searcher costs more than it saves.
const SHORT: usize = 48;

fn find_in_short<U: Unit>(text: &[U], needle: &[U]) -> Option<usize> {
    let (Some(first), Some(last)) = (needle.first(), needle.last()) else { return Some(0) };
    text.windows(needle.len())
        .position(|part| part.first() == Some(first) && part.last() == Some(last) && part == needle)
}

fn find_in_long<U: Unit>(text: &[U], needle: &[U]) -> Option<usize> {
    let offset = memmem::find(raw_bytes(text), raw_bytes(needle))?;
    let at = offset / size_of::<U>();
    if offset.is_multiple_of(size_of::<U>()) {
        return Some(at);
    }
    // The bytes matched across the units' boundaries. Asking again could take quadratic time.
    let rest = &text[at..];
    Some(at + two_way(rest.len(), |index| rest[index], needle.len(), |index| needle[index])?)
}

/// The last place where `needle` starts.
pub fn rfind<U: Unit>(text: &[U], needle: &[U]) -> Option<usize> {
    if let [unit] = needle {
        return rfind_code(text, unit.code());
    }
    let offset = memmem::rfind(raw_bytes(text), raw_bytes(needle))?;
    if offset.is_multiple_of(size_of::<U>()) {
        return Some(offset / size_of::<U>());
    }
    let backwards = |units: &[U], index: usize| units[units.len() - 1 - index];
    let from_end = two_way(text.len(), |index| backwards(text, index), needle.len(), |index| backwards(needle, index))?;
    Some(text.len() - from_end - needle.len())
}

/// The occurrence nearest to one end.
#[inline]
pub fn find_from<U: Unit>(side: Side, text: &[U], needle: &[U]) -> Option<usize> {
    match side {
        Side::Left => find(text, needle),
        Side::Right => rfind(text, needle),
    }
}

/// Where the occurrences of `needle` start, without overlaps. An empty one occurs at every position.
pub fn occurrences<'a, U: Unit>(text: &'a [U], needle: &'a [U]) -> impl Iterator<Item = usize> + 'a {
    let finder = narrow(needle).filter(|_| needle.len() > 1 && text.len() >= SHORT).map(memmem::Finder::new);
    let mut from = 0;
    std::iter::from_fn(move || {
        let rest = text.get(from..)?;
        let at = from + finder.as_ref().map_or_else(|| find(rest, needle), |finder| finder.find(raw_bytes(rest)))?;
        from = at + needle.len().max(1);
        Some(at)
    })
}

/// How often `needle` occurs, without overlaps.
pub fn count<U: Unit>(text: &[U], needle: &[U]) -> usize {
    match (needle, narrow(text)) {
        ([], _) => text.len() + 1,
        ([unit], Some(bytes)) => memchr::memchr_iter(unit.code() as u8, bytes).count(),
        ([unit], None) => text.iter().filter(|other| *other == unit).count(),
        _ => occurrences(text, needle).count(),
    }
}

/// Whether two runs of units, of any widths, hold the same characters.
#[inline]
pub fn same<A: Unit, B: Unit>(left: &[A], right: &[B]) -> bool {
    if size_of::<A>() == size_of::<B>() {
        return raw_bytes(left) == raw_bytes(right);
    }
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left.code() == right.code())
}

/// Whether `text` starts or ends with `affix`.
#[inline]
pub fn has_affix<A: Unit, B: Unit>(side: Side, text: &[A], affix: &[B]) -> bool {
    let Some(spare) = text.len().checked_sub(affix.len()) else { return false };
    let part = if side == Side::Left { &text[..affix.len()] } else { &text[spare..] };
    part.first().map(|unit| unit.code()) == affix.first().map(|unit| unit.code()) && same(part, affix)
}

/// The search of Crochemore and Perrin, in constant space. The needle is not empty.
fn two_way<U: Ord>(
    text_length: usize,
    text: impl Fn(usize) -> U,
    length: usize,
    needle: impl Fn(usize) -> U,
) -> Option<usize> {
    let ascending = maximal_suffix(length, &needle);
    let descending = maximal_suffix(length, |index| std::cmp::Reverse(needle(index)));
    let (cut, period) = ascending.max(descending);
    let periodic = (0..cut).all(|index| needle(index) == needle(index + period));
    let (shift, overlap) = if periodic { (period, length - period) } else { (cut.max(length - cut) + 1, 0) };
    let (mut at, mut known) = (0, 0);
    while at + length <= text_length {
        let differs = |index: &usize| needle(*index) != text(at + index);
        (at, known) = match (cut.max(known)..length).find(differs) {
            Some(index) => (at + index - cut + 1, 0),
            None if (known..cut).any(|index| differs(&index)) => (at + shift, overlap),
            None => return Some(at),
        };
    }
    None
}

/// Where the greatest suffix starts, and its period.
fn maximal_suffix<U: Ord>(length: usize, unit: impl Fn(usize) -> U) -> (usize, usize) {
    use std::cmp::Ordering::*;
    let (mut best, mut rival, mut matched, mut period) = (0, 1, 0, 1);
    while rival + matched < length {
        match unit(rival + matched).cmp(&unit(best + matched)) {
            Greater => (best, rival, matched, period) = (rival, rival + 1, 0, 1),
            Less => (rival, matched, period) = (rival + matched + 1, 0, rival + matched + 1 - best),
            Equal if matched + 1 == period => (rival, matched) = (rival + period, 0),
            Equal => matched += 1,
        }
    }
    (best, period)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_search_ignores_matches_that_straddle_units() {
        let spell =
            |bits: u32, length: u32| (0..length).map(move |place| [0x0102, 0x0201][(bits >> place) as usize & 1]);
        for length in 2..7 {
            for (needle, text) in (0..1 << length).flat_map(|needle| (0..512).map(move |text| (needle, text))) {
                let needle: Vec<u16> = spell(needle, length).collect();
                let text: Vec<u16> = spell(text, 9).collect();
                let mut parts = text.windows(needle.len());
                assert_eq!(find_in_long(&text, &needle), parts.clone().position(|part| part == needle));
                assert_eq!(rfind(&text, &needle), parts.rposition(|part| part == needle));
            }
        }
    }
}
