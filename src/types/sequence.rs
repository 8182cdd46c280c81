//! What lists and tuples share. Each item is read when its turn comes, since Python code may change a list meanwhile.

use std::ops::{Deref, Range};

use super::Slice;
use super::slice::Bounds;
use crate::object::{no_memory, unless_being_shown};
use crate::prelude::*;

/// A subscript as numbers. Making one can run Python code, so look at the sequence only afterwards.
pub enum Key {
    Index(isize),
    Slice(Bounds),
}

impl Key {
    /// `kind` names the sequence in the error.
    #[inline]
    pub fn read(key: &Object, kind: impl FnOnce() -> &'static str) -> PyResult<Self> {
        match key.exact::<Slice>() {
            Some(slice) => slice.bounds().map(Self::Slice),
            None if key.has_index() => key.to_isize_or(exc::IndexError).map(Self::Index),
            None => Err(raise!(TypeError, "{} indices must be integers or slices, not {}", kind(), key.type_name())),
        }
    }
}

/// The start or the stop of a search.
pub struct Limit(pub isize);

impl FromPy<'_> for Limit {
    fn from_py(object: &Object) -> Result<Self, crate::object::Mismatch> {
        if !object.has_index() {
            return Err(raise!(TypeError, "slice indices must be integers or have an __index__ method").into());
        }
        Ok(Self(object.to_isize_clamped()?))
    }
}

pub trait Sequence: Class {
    fn size(&self) -> usize;

    /// False for a position that C code has yet to fill in. Only `repr` asks, for those who debug such code.
    fn is_filled(&self, position: usize) -> bool;

    fn at(&self, position: usize) -> Option<impl Deref<Target = Object>>;

    #[inline]
    fn key(key: &Object) -> PyResult<Key> {
        Key::read(key, || Self::type_object().name())
    }

    /// The first position in a range whose item equals `value`.
    #[inline]
    fn find(&self, value: &Object, range: Range<usize>) -> PyResult<Option<usize>> {
        for position in range {
            let Some(item) = self.at(position) else { break };
            if item.equals(value)? {
                return Ok(Some(position));
            }
            poll()?;
        }
        Ok(None)
    }

    fn find_between(&self, value: &Object, start: Limit, stop: Limit) -> PyResult<usize> {
        let place = |Limit(at)| if at < 0 { self.size().saturating_add_signed(at) } else { at as usize };
        self.find(value, place(start)..place(stop))?.ok_or_else(|| {
            let kind = Self::type_object().name();
            raise!(ValueError, "{kind}.index(x): x not in {kind}")
        })
    }

    fn occurrences(&self, value: &Object) -> PyResult<usize> {
        let (mut count, mut start) = (0, 0);
        while let Some(position) = self.find(value, start..usize::MAX)? {
            (count, start) = (count + 1, position + 1);
        }
        Ok(count)
    }

    /// Compares by the first items that differ, or else by length.
    fn compare_items(&self, other: &Self, op: CompareOp) -> PyResult<Owned> {
        let mut position = 0;
        while let ((), Some(left), Some(right)) = (poll()?, self.at(position), other.at(position))
            && left.equals(&right)?
        {
            position += 1;
        }
        match (self.at(position), other.at(position)) {
            (Some(left), Some(right)) => {
                op.of_equality(false).map_or_else(|| left.compare(&right, op), IntoPy::into_py)
            }
            _ => op.holds(self.size().cmp(&other.size())).into_py(),
        }
    }

    /// The `repr`s of the items between two brackets, or `marker` inside the sequence's own.
    fn show_items(&self, open: &str, close: &str, marker: &Str) -> PyResult<Owned<Str>> {
        let shown = unless_being_shown(self.as_object(), || {
            let mut text = StrBuilder::new();
            text.push_text(open)?;
            for position in (0..).take_while(|&position| position < self.size()) {
                if position > 0 {
                    text.push_text(", ")?;
                }
                match self.is_filled(position).then(|| self.at(position)).flatten() {
                    Some(item) => text.push_str(&*item.repr()?)?,
                    None => text.push_text("<NULL>")?,
                }
            }
            text.push_text(close)?;
            text.finish()
        });
        Ok(shown?.unwrap_or_else(|| marker.retain()))
    }
}

/// The items of `sequence * count`.
pub fn repeated(items: &[Owned], count: isize) -> PyResult<HeapVec<Owned>> {
    let count = if items.is_empty() { 0 } else { count.max(0) as usize };
    let length = items.len().checked_mul(count).ok_or_else(no_memory)?;
    let mut all = HeapVec::with_capacity(length)?;
    match items {
        [only] => Pace::in_pieces(count, |piece| all.resize(piece.end, only.clone())),
        _ if !Pace::is_long(length) => (0..count).try_for_each(|_| all.extend_from_slice(items)),
        _ => {
            let mut pace = Pace::default();
            (0..count).try_for_each(|_| Pace::extend(&mut all, items).and_then(|()| pace.advance(items.len())))
        }
    }?;
    Ok(all)
}
