//! Separators between groups of digits, from a specification or from the locale.

use crate::object::{PyResult, poll};
use crate::types::text::Sink;

/// The numeric conventions that the `n` presentation type follows.
#[derive(Clone, Debug)]
pub struct Locale {
    pub decimal_point: String,
    pub separator: String,
    /// Group sizes from the right, as in C's `lconv`: the last repeats, unless it is 127 or more.
    pub sizes: Vec<u8>,
}

/// How the digits before the point are grouped.
#[derive(Clone, Copy)]
pub(super) struct Grouping<'a> {
    separator: &'a str,
    sizes: &'a [u8],
    repeats: bool,
}

impl<'a> Grouping<'a> {
    pub const NONE: Self = Self { separator: "", sizes: &[], repeats: false };

    pub fn new(separator: &'a str, sizes: &'a [u8]) -> Self {
        let end = sizes.iter().position(|size| !(1..127).contains(size));
        let repeats = end.is_none_or(|end| sizes[end] == 0);
        Self { separator, sizes: &sizes[..end.unwrap_or(sizes.len())], repeats }
    }

    /// How many digits stand in the `groups` rightmost groups.
    fn span(&self, groups: usize) -> usize {
        let listed: usize = self.sizes.iter().take(groups).map(|&size| usize::from(size)).sum();
        listed + groups.saturating_sub(self.sizes.len()) * self.sizes.last().map_or(0, |&size| size.into())
    }

    fn separators(&self, digits: usize) -> usize {
        let listed = (1..=self.sizes.len()).take_while(|&groups| self.span(groups) < digits).count();
        match self.sizes.last() {
            Some(&size) if self.repeats && listed == self.sizes.len() => {
                listed + (digits - self.span(listed) - 1) / usize::from(size)
            }
            _ => listed,
        }
    }

    /// The characters that so many digits take once grouped.
    pub fn width(&self, digits: usize) -> usize {
        digits.saturating_add(self.separators(digits).saturating_mul(self.separator.chars().count()))
    }

    /// The fewest digits that take at least `width` characters.
    pub fn digits_to_fill(&self, width: usize) -> usize {
        let (mut low, mut high) = (if self.sizes.is_empty() { width } else { 0 }, width);
        while low < high {
            let middle = low.midpoint(high);
            if self.width(middle) < width { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// Writes `digits`, extended on the left with zeros to `count`.
    pub fn write(&self, out: &mut impl Sink, digits: &[u8], count: usize) -> PyResult<()> {
        let mut left = count;
        for groups in (0..=self.separators(count)).rev() {
            let right = self.span(groups);
            out.put_repeated(b'0'.into(), left.saturating_sub(right.max(digits.len())))?;
            out.put_units(&digits[digits.len().saturating_sub(left)..digits.len().saturating_sub(right)])?;
            if groups > 0 {
                put_text(out, self.separator)?;
                poll()?;
            }
            left = right;
        }
        Ok(())
    }
}

pub(super) fn put_text(out: &mut impl Sink, text: &str) -> PyResult<()> {
    text.chars().try_for_each(|character| out.put_repeated(character.into(), 1))
}

impl Locale {
    pub fn current() -> Self {
        use crate::os::locale::{Convention, conventions, decode};
        let mut locale = Self { decimal_point: ".".into(), separator: String::new(), sizes: Vec::new() };
        let text = |category, text: &[u8]| {
            decode(category, text).unwrap_or_default().into_iter().filter_map(char::from_u32).collect()
        };
        for convention in conventions() {
            match convention {
                ("decimal_point", Convention::Text(category, point)) => locale.decimal_point = text(category, &point),
                ("thousands_sep", Convention::Text(category, mark)) => locale.separator = text(category, &mark),
                ("grouping", Convention::Grouping(sizes)) => locale.sizes = sizes,
                _ => {}
            }
        }
        locale
    }
}
