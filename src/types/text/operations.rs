//! The operations that strings and byte strings have in common, on objects of any of those types.

use std::ops::{Deref, Range};

use super::edit::{self, Justify};
use super::{Alphabet, Side, Sink, search, split, window};
use crate::object::Mismatch;
use crate::prelude::*;
use crate::types::slice;
use crate::types::str::{Unit, Units};

/// Characters or bytes that stay in place for as long as this lives.
pub trait Content {
    fn units(&self) -> Units<'_>;
}

/// `str`, `bytes` or `bytearray`.
pub trait Text: Class {
    const ALPHABET: Alphabet;
    /// The content of one of these, or of anything that its methods take in place of one.
    type View<'a>: Content + FromPy<'a>;
    type Builder: Sink + Default;

    fn view(&self) -> Self::View<'_>;

    /// A part of the text, as an instance of the built-in type itself.
    fn part(&self, range: Range<usize>) -> PyResult<Owned<Self>>;

    fn from_builder(builder: Self::Builder) -> PyResult<Owned<Self>>;

    fn whole(&self) -> PyResult<Owned<Self>> {
        self.part(0..self.view().units().len())
    }

    /// An argument as text. `refuse` words the error, unless the conversion has words of its own.
    #[inline]
    fn operand<'a>(value: &'a Object, refuse: impl FnOnce(&str) -> Raised) -> PyResult<Self::View<'a>> {
        argument(value, refuse)
    }
}

/// Converts a value. `refuse` words the error from the name of its type, unless the conversion has words of its own.
#[inline]
pub fn argument<'a, T: FromPy<'a>>(value: &'a Object, refuse: impl FnOnce(&str) -> Raised) -> PyResult<T> {
    T::from_py(value).map_err(|mismatch| match mismatch {
        Mismatch::Expected(_) => refuse(value.type_name()),
        Mismatch::Raised => Raised,
    })
}

/// The `start` or `end` of a search.
pub struct Bound(isize);

impl FromPy<'_> for Bound {
    #[inline]
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        Ok(Self(slice::bound(object)?.unwrap_or_default()))
    }
}

/// The part of a text that a search looks in.
pub struct Bounds(pub Option<Bound>, pub Option<Bound>);

impl Bounds {
    pub const ALL: Self = Self(None, None);

    pub fn between(start: isize, end: isize) -> Self {
        Self(Some(Bound(start)), Some(Bound(end)))
    }

    #[inline]
    fn within(&self, length: usize) -> Option<Range<usize>> {
        window(length, self.0.as_ref().map(|start| start.0), self.1.as_ref().map(|end| end.0))
    }
}

/// What is searched for, in the units of the text that is searched.
enum Needle<'a, U> {
    Borrowed(&'a [U]),
    Single(U),
    Widened(HeapVec<U>),
}

impl<'a, U: Unit> Needle<'a, U> {
    /// `None` if it has a character too wide for the text, and so cannot occur.
    #[inline]
    fn fitted(needle: Units<'a>, _text: &[U]) -> PyResult<Option<Self>> {
        U::select(needle).map_or_else(|| Self::converted(needle), |units| Ok(Some(Self::Borrowed(units))))
    }

    fn converted(needle: Units<'a>) -> PyResult<Option<Self>> {
        with_units!(needle, |units| match units {
            [first, ..] if size_of_val(first) > size_of::<U>() => Ok(None),
            [only] => Ok(Some(Self::Single(U::of(only.code())))),
            _ => HeapVec::collect(units.iter().map(|unit| U::of(unit.code()))).map(|it| Some(Self::Widened(it))),
        })
    }
}

impl<U> Deref for Needle<'_, U> {
    type Target = [U];

    #[inline]
    fn deref(&self) -> &[U] {
        match self {
            Self::Borrowed(units) => units,
            Self::Single(unit) => std::slice::from_ref(unit),
            Self::Widened(units) => units,
        }
    }
}

/// Where `needle` occurs nearest to one end.
pub fn find(side: Side, text: Units<'_>, needle: Units<'_>, bounds: &Bounds) -> PyResult<Option<usize>> {
    let Some(range) = bounds.within(text.len()) else { return Ok(None) };
    let start = range.start;
    let found = with_units!(text, |text| {
        Needle::fitted(needle, text)?.and_then(|needle| search::find_from(side, &text[range], &needle))
    });
    Ok(found.map(|offset| start + offset))
}

pub fn count(text: Units<'_>, needle: Units<'_>, bounds: &Bounds) -> PyResult<usize> {
    let Some(range) = bounds.within(text.len()) else { return Ok(0) };
    Ok(with_units!(text, |text| Needle::fitted(needle, text)?.map_or(0, |it| search::count(&text[range], &it))))
}

/// The result of `index`, from that of a search.
pub fn required<T: Text>(found: Option<usize>) -> PyResult<usize> {
    let what = if T::ALPHABET == Alphabet::Unicode { "substring" } else { "subsection" };
    found.ok_or_else(|| raise!(ValueError, "{what} not found"))
}

#[inline]
fn has_affix(side: Side, text: Units<'_>, affix: Units<'_>) -> bool {
    with_units!(text, |text| with_units!(affix, |affix| search::has_affix(side, text, affix)))
}

/// `startswith` and `endswith`.
pub fn has_any_affix<T: Text>(text: &T, side: Side, affixes: &Object, bounds: &Bounds) -> PyResult<bool> {
    let method = if side == Side::Left { "startswith" } else { "endswith" };
    let view = text.view();
    let part = bounds.within(view.units().len()).map(|range| view.units().slice(range));
    let matches = |affix: T::View<'_>| part.is_some_and(|part| has_affix(side, part, affix.units()));
    let Some(affixes) = affixes.downcast::<Tuple>() else {
        let kind = if T::ALPHABET == Alphabet::Unicode { "str" } else { "bytes" };
        let refuse =
            |found: &str| raise!(TypeError, "{method} first arg must be {kind} or a tuple of {kind}, not {found}");
        let is_foreign = T::ALPHABET == Alphabet::Ascii && !affixes.has_buffer();
        return if is_foreign { Err(refuse(affixes.type_name())) } else { T::operand(affixes, refuse).map(matches) };
    };
    for affix in affixes.iter() {
        poll()?;
        if matches(T::operand(affix, |found| {
            raise!(TypeError, "tuple for {method} must only contain str, not {found}")
        })?) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn remove_affix<T: Text>(text: &T, side: Side, affix: Units<'_>) -> PyResult<Owned<T>> {
    let view = text.view();
    let (length, cut) = (view.units().len(), if has_affix(side, view.units(), affix) { affix.len() } else { 0 });
    text.part(if side == Side::Left { cut..length } else { 0..length - cut })
}

/// A count of which a negative one means no limit.
fn limit(count: isize) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

pub fn split<T: Text>(text: &T, side: Side, separator: Option<&Object>, most: isize) -> PyResult<Owned<List>> {
    let refuse = |found: &str| raise!(TypeError, "must be str or None, not {found}");
    let (view, mut pieces) = (text.view(), HeapVec::with_capacity(8)?);
    let separator = separator.map(|separator| T::operand(separator, refuse)).transpose()?;
    let mut emit = |range| pieces.push(text.part(range)?.into_object());
    with_units!(view, |units| match separator.as_ref().map(|it| Needle::fitted(it.units(), units)).transpose()? {
        None => split::at_spaces(side, units, T::ALPHABET, limit(most), &mut emit),
        Some(Some(separator)) => split::at_separator(side, units, &separator, limit(most), &mut emit),
        Some(None) => emit(0..units.len()),
    })?;
    if side == Side::Right {
        pieces.reverse();
    }
    List::from_vec(pieces)
}

pub fn split_lines<T: Text>(text: &T, keep_ends: bool) -> PyResult<Owned<List>> {
    let (view, mut lines) = (text.view(), HeapVec::new());
    let mut emit = |range| lines.push(text.part(range)?.into_object());
    with_units!(view, |units| split::lines(units, T::ALPHABET, keep_ends, &mut emit))?;
    List::from_vec(lines)
}

pub fn partition<T: Text>(text: &T, side: Side, separator: &Object) -> PyResult<Owned> {
    let view = text.view();
    let separator = T::operand(separator, |found| raise!(TypeError, "must be str, not {found}"))?;
    let found = with_units!(view, |units| {
        Needle::fitted(separator.units(), units)?.map(|it| split::partition(side, units, &it)).transpose()?
    });
    let all = 0..view.units().len();
    let missing = if side == Side::Left { [all, 0..0, 0..0] } else { [0..0, 0..0, all] };
    let [before, at, after] = found.flatten().unwrap_or(missing);
    (text.part(before)?, text.part(at)?, text.part(after)?).into_py()
}

pub fn strip<T: Text>(text: &T, sides: &[Side], unwanted: Option<&Object>) -> PyResult<Owned<T>> {
    let view = text.view();
    let Some(unwanted) = unwanted else {
        return text.part(with_units!(view, |units| split::strip(sides, units, |code| T::ALPHABET.is_space(code))));
    };
    let method = match sides {
        [Side::Left] => "lstrip",
        [Side::Right] => "rstrip",
        _ => "strip",
    };
    let unwanted = T::operand(unwanted, |_| raise!(TypeError, "{method} arg must be None or str"))?;
    // A long set becomes a bit for each character, so that the work is not the product of the two lengths.
    let mut bits = HeapVec::new();
    with_units!(unwanted, |units| for code in units.iter().map(|unit| unit.code()).take_while(|_| units.len() >= 64) {
        bits.resize(bits.len().max(code as usize / 64 + 1), 0u64)?;
        bits[code as usize / 64] |= 1 << (code % 64);
    });
    let is_unwanted = |code| match bits.is_empty() {
        true => with_units!(unwanted, |units| units.iter().any(|unit| unit.code() == code)),
        false => bits.get(code as usize / 64).is_some_and(|word| word >> (code % 64) & 1 == 1),
    };
    text.part(with_units!(view, |units| split::strip(sides, units, is_unwanted)))
}

pub fn replace<T: Text>(text: &T, old: Units<'_>, new: Units<'_>, most: isize) -> PyResult<Owned<T>> {
    let (view, mut out) = (text.view(), T::Builder::default());
    let changed = with_units!(view, |units| match Needle::fitted(old, units)? {
        Some(old) => with_units!(new, |new| edit::replace(units, &old, new, limit(most), &mut out))?,
        None => false,
    });
    if changed { T::from_builder(out) } else { text.whole() }
}

pub fn pad<T: Text>(text: &T, width: isize, justify: Justify, fill: u32) -> PyResult<Owned<T>> {
    let (view, mut out) = (text.view(), T::Builder::default());
    if width <= view.units().len() as isize {
        return text.whole();
    }
    with_units!(view, |units| edit::pad(units, width as usize, justify, fill, &mut out))?;
    T::from_builder(out)
}

pub fn expand_tabs<T: Text>(text: &T, tab_size: i32) -> PyResult<Owned<T>> {
    let (view, mut out) = (text.view(), T::Builder::default());
    if with_units!(view, |units| search::find_code(units, b'\t'.into())).is_none() {
        return text.whole();
    }
    with_units!(view, |units| edit::expand_tabs(units, tab_size.max(0) as usize, &mut out))?;
    T::from_builder(out)
}

/// Whether the text has characters, all of which its alphabet knows to pass `test`.
#[inline]
pub fn consists_of<T: Text>(text: &T, test: impl Fn(u32) -> bool) -> PyResult<bool> {
    let passes = |code| T::ALPHABET.knows(code) && test(code);
    with_units!(text.view(), |units| Ok(
        !units.is_empty() && Pace::all_pieces(units, |piece| piece.iter().all(|unit| passes(unit.code())))?
    ))
}
