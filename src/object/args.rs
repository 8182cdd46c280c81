//! The arguments of a call, in vectorcall's form: borrowed values, the last of which may have names.

use std::slice;

use super::{Layout, Object, Owned, PyResult, borrow_all};
use crate::heap::HeapVec;
use crate::types::{Dict, Str, Tuple};

#[derive(Clone, Copy, Default)]
pub struct Args<'a> {
    /// Positional values, then those of the keywords.
    values: &'a [&'a Object],
    /// Strings, and never an empty tuple.
    names: Option<&'a Tuple>,
}

impl<'a> Args<'a> {
    /// The flag in a vectorcall's count that lends out the word before the arguments. rvm never uses the loan.
    const OFFSET_FLAG: usize = 1 << (usize::BITS - 1);

    #[inline(always)]
    pub const fn new(positional: &'a [&'a Object]) -> Self {
        Self { values: positional, names: None }
    }

    /// Arguments whose last values are named by a tuple of distinct strings.
    #[inline]
    pub fn with_names(values: &'a [&'a Object], names: Option<&'a Tuple>) -> Self {
        assert!(names.is_none_or(|it| it.len() <= values.len() && it.iter().all(|name| name.is_a::<Str>())));
        Self { values, names: names.filter(|names| !names.is_empty()) }
    }

    /// # Safety
    /// The three form a valid vectorcall for `'a`.
    #[inline(always)]
    pub unsafe fn from_raw(values: *const &'a Object, count: usize, names: Option<&'a Tuple>) -> Self {
        let names = names.filter(|names| !names.is_empty());
        let total = (count & !Self::OFFSET_FLAG) + names.map_or(0, Tuple::len);
        // SAFETY: as the caller promises. C may pass null for no values.
        Self { values: if values.is_null() { &[] } else { unsafe { slice::from_raw_parts(values, total) } }, names }
    }

    /// Calls `use_them` with the arguments of a tuple-and-dict call.
    pub fn from_tuple_and_dict<R>(
        positional: &Tuple,
        keywords: Option<&Dict>,
        use_them: &mut dyn FnMut(Args<'_>) -> PyResult<R>,
    ) -> PyResult<R> {
        Self::from_slice_and_dict(positional.as_slice(), keywords, use_them)
    }

    #[inline]
    pub fn from_slice_and_dict<R>(
        positional: &[&Object],
        keywords: Option<&Dict>,
        use_them: &mut dyn FnMut(Args<'_>) -> PyResult<R>,
    ) -> PyResult<R> {
        match keywords.filter(|keywords| !keywords.is_empty()) {
            None => use_them(Args::new(positional)),
            Some(keywords) => {
                let (values, names) = flatten(positional, keywords)?;
                use_them(Args { values: borrow_all(&values), names: Some(&names) })
            }
        }
    }

    pub fn to_tuple_and_dict(self) -> PyResult<(Owned<Tuple>, Option<Owned<Dict>>)> {
        Ok((Tuple::new(self.positional())?, self.keyword_dict()?))
    }

    /// A new dict of the keywords, if there are any.
    pub fn keyword_dict(self) -> PyResult<Option<Owned<Dict>>> {
        let Some(names) = self.names else { return Ok(None) };
        let dict = Dict::with_capacity(names.len())?;
        self.keywords().try_for_each(|(name, value)| dict.set(name, value))?;
        Ok(Some(dict))
    }

    #[inline(always)]
    pub fn positional(self) -> &'a [&'a Object] {
        // SAFETY: every constructor sees to it that there is a value for each name.
        unsafe { self.values.get_unchecked(..self.values.len() - self.names.map_or(0, Tuple::len)) }
    }

    /// The positional values and then those of the keywords.
    #[inline(always)]
    pub fn values(self) -> &'a [&'a Object] {
        self.values
    }

    #[inline(always)]
    pub fn names(self) -> Option<&'a Tuple> {
        self.names
    }

    #[inline(always)]
    pub fn has_keywords(self) -> bool {
        self.names.is_some()
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.values.is_empty()
    }

    #[inline]
    pub fn keywords(self) -> impl ExactSizeIterator<Item = (&'a Str, &'a Object)> {
        let names = self.names.map_or(&[][..], Tuple::as_slice);
        let values = &self.values[self.values.len() - names.len()..];
        // SAFETY: the names are strings.
        names.iter().zip(values).map(|(name, &value)| (unsafe { name.cast() }, value))
    }

    /// The first positional value, and the other arguments.
    #[inline]
    pub fn split_first(self) -> Option<(&'a Object, Self)> {
        let first = self.positional().first()?;
        Some((first, Self { values: &self.values[1..], names: self.names }))
    }

    /// Calls `use_them` with `first` in front of these arguments. It allocates only for a long list.
    #[inline]
    pub fn with_first<R>(self, first: &Object, use_them: impl FnOnce(Args<'_>) -> PyResult<R>) -> PyResult<R> {
        const SHORT: usize = 8;
        let (mut short, mut long) = ([first; SHORT], HeapVec::new());
        let values: &[&Object] = if self.values.len() < SHORT {
            short[1..].iter_mut().zip(self.values).for_each(|(slot, value)| *slot = value);
            &short[..=self.values.len()]
        } else {
            long.push(first)?;
            long.extend_from_slice(self.values)?;
            &long
        };
        use_them(Args { values, names: self.names })
    }

    /// Refuses keywords, in the words of a built-in called `function`.
    pub fn reject_keywords(self, function: &str) -> PyResult<&'a [&'a Object]> {
        match self.names {
            None => Ok(self.values),
            Some(_) => Err(raise!(TypeError, "{function}() takes no keyword arguments")),
        }
    }
}

/// Lays a call's positional and keyword values end to end, and lists the names.
fn flatten(positional: &[&Object], keywords: &Dict) -> PyResult<(HeapVec<Owned>, Owned<Tuple>)> {
    let mut values = HeapVec::with_capacity(positional.len() + keywords.len())?;
    values.extend(positional.iter().map(|value| Object::retain(value)))?;
    let mut entries = keywords.entries();
    let names = Tuple::collect((0..keywords.len()).map(|_| {
        let (name, value) = entries.next().expect("no Python code runs here, so the dict keeps its length");
        assert!(values.push(value).is_ok(), "there is room");
        name
    }))?;
    match names.iter().all(Object::is_a::<Str>) {
        true => Ok((values, names)),
        false => Err(raise!(TypeError, "keywords must be strings")),
    }
}
