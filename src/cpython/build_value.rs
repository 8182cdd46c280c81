//! `Py_BuildValue`: objects from C values, as a format describes them.

use super::convert::FromC;
use super::prelude::*;
use crate::object::{borrow_all, check_stack};
use crate::types::codecs;

struct Builder<'a> {
    format: &'a [u8],
    rest: Variadic,
}

impl Builder<'_> {
    fn accept(&mut self, mark: u8) -> bool {
        self.format.strip_prefix(&[mark]).map(|after| self.format = after).is_some()
    }

    /// The items up to `closer`. After a failure the others are still made, so that stolen references are released.
    unsafe fn group(&mut self, closer: Option<u8>) -> PyResult<HeapVec<Owned>> {
        check_stack(" while building a value")?;
        let (mut values, mut failure) = (HeapVec::new(), None);
        loop {
            match self.format.split_off_first().copied() {
                end if end == closer => break,
                Some(b' ' | b'\t' | b',' | b':') => {}
                None | Some(b')' | b']' | b'}') => return Err(raise!(SystemError, "unmatched paren in format")),
                // SAFETY: the arguments are as the format says.
                Some(code) => match unsafe { self.item(code) }.and_then(|value| values.push(value)) {
                    Ok(()) => {}
                    Err(raised) => drop(failure.get_or_insert(raised.take())),
                },
            }
        }
        failure.map_or(Ok(values), |exception| Err(exception.restore()))
    }

    unsafe fn item(&mut self, code: u8) -> PyResult<Owned> {
        let rest = self.rest;
        // SAFETY: the arguments are as the format says.
        unsafe {
            match code {
                b'(' => Tuple::new(borrow_all(&self.group(Some(b')'))?)).into_py(),
                b'[' => self.group(Some(b']')).into_py(),
                b'{' => {
                    let (values, dict) = (self.group(Some(b'}'))?, Dict::new()?);
                    let (pairs, []) = values.as_chunks() else { return Err(raise!(SystemError, "Bad dict format")) };
                    pairs.iter().try_for_each(|[key, value]| dict.set(key, value)).map(|()| dict.into_object())
                }
                b'b' | b'B' | b'h' | b'i' => rest.int().into_py(),
                b'H' | b'I' => (rest.int() as u32).into_py(),
                b'l' | b'L' | b'n' => rest.long().into_py(),
                b'k' | b'K' => (rest.long() as u64).into_py(),
                b'p' => (rest.int() != 0).into_py(),
                b'f' | b'd' => rest.double().into_py(),
                b'c' => Bytes::new(&[rest.int() as u8]).into_py(),
                b'C' => super::unicode::PyUnicode_FromOrdinal(rest.int()).into_py(),
                b's' | b'z' | b'U' => self.text()?.map(|text| codecs::decode(text, "utf-8", "strict")).into_py(),
                b'y' => self.text()?.into_py(),
                b'O' if self.accept(b'&') => {
                    type Converter = unsafe extern "C" fn(*mut c_void) -> PyResult<Owned>;
                    std::mem::transmute::<*mut c_void, Converter>(rest.pointer())(rest.pointer())
                }
                b'O' | b'S' => rest.next::<&Object, _>().into_py(),
                b'N' => Owned::from_c(rest.pointer()),
                _ => Err(raise!(SystemError, "bad format char passed to Py_BuildValue")),
            }
        }
    }

    unsafe fn text<'a>(&mut self) -> PyResult<Option<&'a [u8]>> {
        // SAFETY: the arguments are as the format says.
        unsafe {
            let start = self.rest.pointer::<c_char>();
            match self.accept(b'#').then(|| self.rest.long() as isize) {
                _ if start.is_null() => Ok(None),
                Some(length @ 0..) => items(start.cast(), length).map(Some),
                _ => Ok(Some(CStr::from_ptr(start).to_bytes())),
            }
        }
    }
}

#[export]
unsafe fn Py_BuildValue(format: &CStr, rest: Variadic) -> PyResult<Owned> {
    // SAFETY: the arguments are as the format says.
    match &unsafe { Builder { format: format.to_bytes(), rest }.group(None) }?[..] {
        [] => ().into_py(),
        [only] => only.into_py(),
        several => Tuple::new(borrow_all(several)).into_py(),
    }
}

/// The arguments of a call. A single tuple stands for all of them.
pub(super) unsafe fn build_arguments(format: &CStr, rest: Variadic) -> PyResult<Owned<Tuple>> {
    // SAFETY: the arguments are as the format says.
    match &unsafe { Builder { format: format.to_bytes(), rest }.group(None) }?[..] {
        [only] if only.is_a::<Tuple>() => only.to_tuple(),
        values => Tuple::new(borrow_all(values)),
    }
}
