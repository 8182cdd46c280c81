//! "Did you mean": the known name that is nearest to a mistaken one.

use crate::prelude::*;

const MOST_CANDIDATES: usize = 750;
const LONGEST_DIFFERENCE: usize = 40;
/// What inserting, deleting or changing a letter costs. Changing only its case costs one.
const EDIT: usize = 2;

/// The candidate that is nearest to `name`, if any needs no more than about a third of its letters changed.
pub fn closest_name<'a>(name: &Str, candidates: impl IntoIterator<Item = &'a Str>) -> Option<&'a Str> {
    let text = |name: &'a Str| name.to_str().map_err(Raised::clear).ok();
    let name = name.to_str().map_err(Raised::clear).ok()?;
    let candidates: Vec<_> = candidates.into_iter().take(MOST_CANDIDATES + 1).collect();
    let scored = candidates.iter().filter_map(|&candidate| {
        let other = text(candidate).filter(|&other| other != name)?;
        let cost = distance(name.as_bytes(), other.as_bytes())?;
        (cost <= (name.len() + other.len() + 3) * EDIT / 6).then_some((cost, candidate))
    });
    scored.min_by_key(|(cost, _)| *cost).map(|(_, candidate)| candidate).filter(|_| candidates.len() <= MOST_CANDIDATES)
}

/// The edit distance, unless the parts that differ are too long to be a slip.
fn distance(mut left: &[u8], mut right: &[u8]) -> Option<usize> {
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right)
        && a == b
    {
        (left, right) = (left_rest, right_rest);
    }
    while let ([left_rest @ .., a], [right_rest @ .., b]) = (left, right)
        && a == b
    {
        (left, right) = (left_rest, right_rest);
    }
    if left.is_empty() || right.is_empty() {
        return Some((left.len() + right.len()) * EDIT);
    }
    if left.len().max(right.len()) > LONGEST_DIFFERENCE {
        return None;
    }
    let mut row: Vec<_> = (0..=right.len()).map(|count| count * EDIT).collect();
    for a in left {
        let mut diagonal = row[0];
        row[0] += EDIT;
        for (index, b) in right.iter().enumerate() {
            let change = if a.eq_ignore_ascii_case(b) { usize::from(a != b) } else { EDIT };
            let best = (diagonal + change).min(row[index].min(row[index + 1]) + EDIT);
            diagonal = std::mem::replace(&mut row[index + 1], best);
        }
    }
    row.pop()
}
