//! `Py_BuildValue`: objects from C values, as a format describes them.

use std::cell::OnceCell;

use arrayvec::ArrayVec;

use super::convert::{FromC, terminated};
use super::format::accept;
use super::prelude::*;
use super::unicode::checked_codes;
use crate::object::{borrow_all, check_stack};
use crate::types::complex::Value;

struct Builder<'a> {
    format: &'a [u8],
    rest: Variadic,
}

fn is_separator(mark: u8) -> bool {
    matches!(mark, b' ' | b'\t' | b',' | b':')
}

fn unmatched() -> Raised {
    raise!(SystemError, "unmatched paren in format")
}

impl Builder<'_> {
    fn next_code(&mut self) -> Option<u8> {
        std::iter::from_fn(|| self.format.split_off_first().copied()).find(|&mark| !is_separator(mark))
    }

    /// How many items there are before `closer`.
    fn count(&self, closer: Option<u8>) -> PyResult<usize> {
        let (mut count, mut depth) = (0, 0_usize);
        for &mark in self.format {
            match mark {
                _ if depth == 0 && Some(mark) == closer => return Ok(count),
                b')' | b']' | b'}' => depth = depth.checked_sub(1).ok_or_else(unmatched)?,
                b'#' | b'&' => {}
                _ => {
                    count += usize::from(depth == 0 && !is_separator(mark));
                    depth += usize::from(matches!(mark, b'(' | b'[' | b'{'));
                }
            }
        }
        if closer.is_none() && depth == 0 { Ok(count) } else { Err(unmatched()) }
    }

    /// Hands `keep` each item up to `closer`.
    ///
    /// # Safety
    /// The arguments are as the format says.
    unsafe fn group(&mut self, closer: Option<u8>, mut keep: impl FnMut(Owned) -> PyResult<()>) -> PyResult<()> {
        while let Some(code) = self.next_code().filter(|&code| Some(code) != closer) {
            // SAFETY: the arguments are as the format says.
            unsafe { self.item(code).and_then(&mut keep).map_err(|raised| self.abandon(closer, raised)) }?;
        }
        Ok(())
    }

    /// Makes and drops the items up to `closer`, so that stolen references are released.
    ///
    /// # Safety
    /// The arguments are as the format says.
    #[cold]
    unsafe fn abandon(&mut self, closer: Option<u8>, raised: Raised) -> Raised {
        let exception = raised.take();
        while let Some(code) = self.next_code().filter(|&code| Some(code) != closer) {
            // SAFETY: the arguments are as the format says.
            _ = unsafe { self.item(code) }.map_err(Raised::clear);
        }
        exception.restore()
    }

    /// # Safety
    /// The arguments are as the format says.
    unsafe fn tuple(&mut self, count: usize, closer: Option<u8>) -> PyResult<Owned<Tuple>> {
        // SAFETY: the arguments are as the format says. The tuple is filled in, or else dropped.
        unsafe {
            let tuple = Tuple::unfilled(count).map_err(|raised| self.abandon(closer, raised))?;
            let (slots, mut holes) = (tuple.slots(), 0..count);
            self.group(closer, |item| holes.next().map(|at| slots.add(at).write(Some(item))).ok_or_else(bad_call))?;
            if holes.is_empty() { Ok(tuple) } else { Err(unmatched()) }
        }
    }

    /// # Safety
    /// The arguments are as the format says.
    unsafe fn container(&mut self, closer: u8) -> PyResult<Owned> {
        check_stack(" while building a value")?;
        let (count, mut values) = (self.count(Some(closer))?, HeapVec::new());
        // SAFETY: the arguments are as the format says.
        unsafe {
            if closer == b')' {
                return self.tuple(count, Some(closer)).into_py();
            }
            self.group(Some(closer), |item| values.reserve(count - values.len().min(count)).and(values.push(item)))?;
        }
        if closer == b']' {
            return values.into_py();
        }
        let (pairs, []) = values.as_chunks() else { return Err(raise!(SystemError, "Bad dict format")) };
        let dict = Dict::with_capacity(pairs.len())?;
        pairs.iter().try_for_each(|[key, value]| dict.set(key, value)).map(|()| dict.into_object())
    }

    /// # Safety
    /// The arguments are as the format says.
    unsafe fn item(&mut self, code: u8) -> PyResult<Owned> {
        let rest = self.rest;
        // SAFETY: the arguments are as the format says.
        unsafe {
            match code {
                b'(' => self.container(b')'),
                b'[' => self.container(b']'),
                b'{' => self.container(b'}'),
                b'b' | b'B' | b'h' | b'i' => rest.int().into_py(),
                b'H' | b'I' => (rest.int() as u32).into_py(),
                b'l' | b'L' | b'n' => rest.long().into_py(),
                b'k' | b'K' => (rest.long() as u64).into_py(),
                b'p' => (rest.int() != 0).into_py(),
                b'f' | b'd' => rest.double().into_py(),
                b'D' => rest.pointer::<Value>().read().into_py(),
                b'c' => Bytes::new(&[rest.int() as u8]).into_py(),
                b'C' => super::unicode::PyUnicode_FromOrdinal(rest.int()).into_py(),
                b's' | b'z' | b'U' => self.text()?.map(from_utf8).into_py(),
                b'u' => self.text::<u32>()?.map(|codes| Str::from_units(checked_codes(codes)?)).into_py(),
                b'y' => self.text()?.map(Bytes::new).into_py(),
                b'O' | b'S' | b'N' if accept(&mut self.format, b"&").is_some() => {
                    type Converter = unsafe extern "C" fn(*mut c_void) -> PyResult<Owned>;
                    std::mem::transmute::<*mut c_void, Converter>(rest.pointer())(rest.pointer())
                }
                b'O' | b'S' => rest.pointer::<Object>().as_ref().map(Object::retain).ok_or_else(null_object),
                b'N' => Option::<Owned>::from_c(rest.pointer())?.ok_or_else(null_object),
                _ => Err(raise!(SystemError, "bad format char passed to Py_BuildValue")),
            }
        }
    }

    /// A string of bytes or of wide characters, with a length or else up to a NUL.
    ///
    /// # Safety
    /// The arguments are as the format says, and the string is valid for `'a`.
    unsafe fn text<'a, U: Copy + Default + PartialEq>(&mut self) -> PyResult<Option<&'a [U]>> {
        // SAFETY: the arguments are as the format says.
        unsafe {
            let start = self.rest.pointer::<U>();
            match accept(&mut self.format, b"#").map(|_| self.rest.long() as isize) {
                _ if start.is_null() => Ok(None),
                Some(length @ 0..) => items(start, length).map(Some),
                _ => terminated(start, usize::MAX).map(Some),
            }
        }
    }
}

/// A NULL is often the result of a failed call among the arguments, whose error stands.
fn null_object() -> Raised {
    if thread().exception.is_set() { Raised } else { raise!(SystemError, "NULL object passed to Py_BuildValue") }
}

#[export]
unsafe fn Py_BuildValue(format: &CStr, rest: Variadic) -> PyResult<Owned> {
    let mut builder = Builder { format: format.to_bytes(), rest };
    // SAFETY: the arguments are as the format says.
    unsafe {
        // The commonest format, which needs no counting.
        if let [b'(', codes @ .., b')'] = builder.format
            && codes.iter().all(u8::is_ascii_alphabetic)
        {
            builder.format = codes;
            return builder.tuple(codes.len(), None).into_py();
        }
        match builder.count(None)? {
            0 | 1 => builder.next_code().map(|code| builder.item(code)).into_py(),
            count => builder.tuple(count, None).into_py(),
        }
    }
}

#[export]
unsafe fn Py_VaBuildValue(format: &CStr, list: VaList) -> PyResult<Owned> {
    // SAFETY: the arguments are as the format says.
    unsafe { Py_BuildValue(format, list.arguments()) }
}

/// Calls `use_them` with the arguments of a call. A single tuple stands for all of them.
///
/// # Safety
/// The arguments are as the format says.
pub(super) unsafe fn with_arguments<R>(
    format: &CStr,
    rest: Variadic,
    use_them: impl FnOnce(&[&Object]) -> PyResult<R>,
) -> PyResult<R> {
    let mut builder = Builder { format: format.to_bytes(), rest };
    let (count, mut few, many) = (builder.count(None)?, ArrayVec::<Owned, 8>::new(), OnceCell::new());
    // SAFETY: the arguments are as the format says.
    let values = unsafe {
        if count <= few.capacity() {
            builder.group(None, |item| few.try_push(item).map_err(|_| bad_call()))?;
            borrow_all(&few)
        } else {
            builder.tuple(count, None).map(|tuple| many.get_or_init(|| tuple))?.as_slice()
        }
    };
    match values {
        [only] => use_them(only.downcast().map_or(values, Tuple::as_slice)),
        _ => use_them(values),
    }
}
