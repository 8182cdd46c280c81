//! The units of `PyArg_ParseTuple`'s formats: how each turns an argument into C values.

use std::borrow::Cow;
use std::ptr;

use arrayvec::ArrayVec;

use crate::cpython::buffers::PyBuffer_FillInfo;
use crate::cpython::convert::WANTS_CLEANUP;
use crate::cpython::format::accept;
use crate::cpython::memory::{PyMem_Free, PyMem_Malloc};
use crate::cpython::prelude::*;
use crate::object::{Mismatch, RawBuffer, check_stack, kind_of, no_memory};
use crate::types::complex::Value;
use crate::types::{ByteArray, codecs};

/// Why an argument could not be converted. All but the first are worded by whoever knows which argument it was.
pub enum Fault {
    Raised,
    /// What follows "argument 1" in a `TypeError`.
    Argument(String),
    /// The same for a `SystemError`: the C code is at fault.
    Format(&'static str),
}

impl From<Raised> for Fault {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

const BAD_UNIT: &str = "impossible<bad format char>";

#[cold]
fn must_be(expected: &str, found: &str) -> Fault {
    Fault::Argument(format!(" must be {expected}, not {found}"))
}

#[inline]
fn convert<'a, T: FromPy<'a>>(object: &'a Object) -> Result<T, Fault> {
    T::from_py(object).map_err(|mismatch| match mismatch {
        Mismatch::Expected(expected) => must_be(expected, kind_of(object)),
        Mismatch::Raised => Fault::Raised,
    })
}

/// Splits off a code with its modifiers. A parenthesis is a unit too.
#[inline]
fn next_unit<'a>(format: &mut &'a [u8]) -> &'a [u8] {
    let length = match **format {
        [b'e', b's' | b't', b'#', ..] => 3,
        [b'O', b'!' | b'&', ..]
        | [b's' | b'z' | b'y', b'#' | b'*', ..]
        | [b'w', b'*', ..]
        | [b'e', b's' | b't', ..] => 2,
        _ => 1,
    };
    format.split_off(..length).unwrap_or_default()
}

/// How many items there are in the group that has just been opened, and whether C is lent anything from within them.
fn survey_group(mut format: &[u8]) -> Option<(usize, bool)> {
    let (mut count, mut depth, mut lends) = (0, 0, false);
    loop {
        match next_unit(&mut format) {
            b"" => return None,
            b")" if depth == 0 => return Some((count, lends)),
            b")" => depth -= 1,
            unit => {
                count += usize::from(depth == 0);
                depth += usize::from(unit == b"(");
                lends |= matches!(unit, [b'O' | b'S' | b'U' | b'Y' | b's' | b'z' | b'y'] | b"O!" | [_, b'#']);
            }
        }
    }
}

type Converter = unsafe extern "C" fn(Option<&Object>, *mut c_void) -> i32;

/// Something that a unit has given C, and that must be taken back if a later one fails.
enum Loan {
    Buffer(*mut RawBuffer),
    Memory(*mut *mut u8),
    Converted(Converter, *mut c_void),
}

/// Converts arguments one by one, along a format.
pub struct Converting<'a> {
    /// The units that are left.
    pub format: &'a [u8],
    rest: Variadic,
    loans: ArrayVec<Loan, 4>,
    further_loans: Vec<Loan>,
}

fn ranged<T: TryFrom<i64>>(object: &Object, kind: &str) -> Result<T, Fault> {
    let value = convert::<i64>(object)?;
    let side = if value < 0 { "less than minimum" } else { "greater than maximum" };
    Ok(T::try_from(value).map_err(|_| raise!(OverflowError, "{kind} is {side}"))?)
}

fn wrapped(object: &Object) -> Result<u64, Fault> {
    Ok(object.to_index()?.wrapped())
}

fn long_long(object: &Object) -> Result<i64, Fault> {
    Ok(object.to_index()?.to_i64().ok_or_else(|| raise!(OverflowError, "int too big to convert"))?)
}

/// The content of bytes or of a bytearray.
///
/// # Safety
/// No Python code runs while the result is in use.
unsafe fn byte_string(object: &Object) -> Option<&[u8]> {
    // SAFETY: only Python code could resize the array or write to it.
    let array = || object.downcast::<ByteArray>().map(|array| unsafe { &*array.content() });
    object.downcast().map(Bytes::as_slice).or_else(array)
}

fn only_byte(object: &Object) -> Result<u8, Fault> {
    let class = if object.is_a::<Bytes>() { "bytes" } else { "bytearray" };
    // SAFETY: the bytes are only matched.
    let found: Cow<'_, str> = match unsafe { byte_string(object) } {
        Some(&[byte]) => return Ok(byte),
        Some(bytes) => format!("a {class} object of length {}", bytes.len()).into(),
        None => kind_of(object).into(),
    };
    Err(must_be("a byte string of length 1", &found))
}

fn only_character(object: &Object) -> Result<u32, Fault> {
    let expected = "a unicode character";
    let text = object.downcast::<Str>().ok_or_else(|| must_be(expected, kind_of(object)))?;
    text.only_char().ok_or_else(|| must_be(expected, &format!("a string of length {}", text.len())))
}

/// The bytes of a text unit, which last as long as the object.
fn text_of(unit: &[u8], object: &Object) -> Result<*const [u8], Fault> {
    let needs_release = || object.class().buffer_slots().is_some_and(|slots| slots.release_buffer.get().is_some());
    match (unit, object.downcast::<Str>()) {
        ([b'z', ..], _) if object.is_none() => Ok(ptr::slice_from_raw_parts(ptr::null(), 0)),
        ([b's' | b'z', ..], Some(text)) => Ok(text.to_str()?.as_bytes()),
        (b"s", None) => Err(must_be("str", kind_of(object))),
        (b"z", None) => Err(must_be("str or None", kind_of(object))),
        _ if needs_release() => Err(must_be("read-only bytes-like object", kind_of(object))),
        _ => Ok(ptr::from_ref(&*object.buffer()?)),
    }
}

fn c_string_of(unit: &[u8], object: &Object) -> Result<*const u8, Fault> {
    let text = text_of(unit, object)?;
    // SAFETY: the object keeps its text.
    if unsafe { text.as_ref() }.is_some_and(|text| text.contains(&0)) {
        return Err(raise!(ValueError, "embedded null {}", if unit == b"y" { "byte" } else { "character" }).into());
    }
    Ok(text.cast())
}

impl<'a> Converting<'a> {
    /// Runs `work`, and takes back all that C was given if that fails.
    ///
    /// # Safety
    /// The arguments are as the format says.
    #[inline]
    pub unsafe fn run(format: &'a [u8], rest: Variadic, work: impl FnOnce(&mut Self) -> PyResult<()>) -> PyResult<()> {
        let mut this = Self { format, rest, loans: ArrayVec::new(), further_loans: Vec::new() };
        work(&mut this).inspect_err(|_| this.take_back())
    }

    #[cold]
    fn take_back(&mut self) {
        for loan in self.loans.iter().chain(&self.further_loans) {
            // SAFETY: each is undone once, by what goes with its unit.
            unsafe {
                match *loan {
                    Loan::Buffer(view) => (*view).release(),
                    Loan::Memory(place) => PyMem_Free(place.replace(ptr::null_mut()).cast()),
                    Loan::Converted(converter, out) => _ = converter(None, out),
                }
            }
        }
    }

    fn note(&mut self, loan: Loan) {
        self.loans.try_push(loan).unwrap_or_else(|full| self.further_loans.push(full.element()));
    }

    /// Takes the next pointer, and fills it if there is a value.
    #[inline]
    fn fill<'v, T>(
        &self,
        value: Option<&'v Object>,
        convert: impl FnOnce(&'v Object) -> Result<T, Fault>,
    ) -> Result<(), Fault> {
        // SAFETY: the next argument points to a `T`, as `run` was promised.
        unsafe {
            let out = self.rest.pointer();
            value.map_or(Ok(()), |value| convert(value).map(|value| store(out, value)))
        }
    }

    /// Converts a value by the next unit or group; or, with no value, passes over its pointers.
    pub fn next(&mut self, value: Option<&Object>) -> Result<(), Fault> {
        let unit = next_unit(&mut self.format);
        match unit {
            b"O" => self.fill(value, Ok),
            b"b" => self.fill(value, |it| ranged::<u8>(it, "unsigned byte integer")),
            b"h" => self.fill(value, |it| ranged::<i16>(it, "signed short integer")),
            b"i" => self.fill(value, |it| ranged::<i32>(it, "signed integer")),
            b"l" => self.fill(value, convert::<i64>),
            b"L" => self.fill(value, long_long),
            b"n" => self.fill(value, convert::<isize>),
            b"B" => self.fill(value, |it| wrapped(it).map(|bits| bits as u8)),
            b"H" => self.fill(value, |it| wrapped(it).map(|bits| bits as u16)),
            b"I" => self.fill(value, |it| wrapped(it).map(|bits| bits as u32)),
            b"k" | b"K" => {
                self.fill(value, |it| if it.has_index() { wrapped(it) } else { Err(must_be("int", kind_of(it))) })
            }
            b"f" => self.fill(value, |it| convert::<f64>(it).map(|real| real as f32)),
            b"d" => self.fill(value, convert::<f64>),
            b"D" => self.fill(value, convert::<Value>),
            b"p" => self.fill(value, |it| convert::<bool>(it).map(i32::from)),
            b"c" => self.fill(value, only_byte),
            b"C" => self.fill(value, only_character),
            b"S" => self.fill(value, convert::<&Bytes>),
            b"U" => self.fill(value, convert::<&Str>),
            b"Y" => self.fill(value, convert::<&ByteArray>),
            b"s" | b"z" | b"y" => self.fill(value, |it| c_string_of(unit, it)),
            b"O!" => self.instance(value),
            b"O&" => self.through_converter(value),
            [_, b'#'] => {
                let text = value.map(|it| text_of(unit, it)).transpose()?;
                self.fill(value, |_| Ok(text.map_or(ptr::null(), |text| text.cast::<u8>())))?;
                self.fill(value, |_| Ok(text.map_or(0, |text| text.len())))
            }
            [code, b'*'] => self.buffer(*code, value),
            [b'e', kind, length @ ..] => self.encoded(*kind == b't', !length.is_empty(), value),
            b"(" => self.group(value),
            b"w" if value.is_some() => Err(Fault::Format("invalid use of 'w' format character")),
            b"e" if value.is_some() => Err(Fault::Format("unknown parser marker combination")),
            _ => Err(Fault::Format(BAD_UNIT)),
        }
    }

    fn instance(&self, value: Option<&Object>) -> Result<(), Fault> {
        // SAFETY: a type comes next.
        let class = unsafe { self.rest.pointer::<Type>().as_ref() };
        self.fill(value, |it| match class.ok_or_else(bad_call)? {
            class if it.has_type(class) => Ok(it),
            class => Err(must_be(class.name(), kind_of(it))),
        })
    }

    fn through_converter(&mut self, value: Option<&Object>) -> Result<(), Fault> {
        // SAFETY: a converter and its pointer come next.
        unsafe {
            let converter = std::mem::transmute::<*mut c_void, Option<Converter>>(self.rest.pointer());
            let (out, Some(value)) = (self.rest.pointer(), value) else { return Ok(()) };
            let converter = converter.ok_or_else(bad_call)?;
            match converter(Some(value), out) {
                0 if thread().exception.is_set() => return Err(Fault::Raised),
                0 => return Err(Fault::Format("unspecified")),
                WANTS_CLEANUP => self.note(Loan::Converted(converter, out)),
                _ => {}
            }
        }
        Ok(())
    }

    fn buffer(&mut self, code: u8, value: Option<&Object>) -> Result<(), Fault> {
        // SAFETY: a pointer to a view comes next, and a string keeps its UTF-8 form.
        unsafe {
            let (view, Some(object)) = (self.rest.pointer::<RawBuffer>(), value) else { return Ok(()) };
            view.write(RawBuffer::empty());
            match (code, object.downcast::<Str>()) {
                (b'z', _) if object.is_none() => PyBuffer_FillInfo(view, None, ptr::null_mut(), 0, true, 0)?,
                (b's' | b'z', Some(text)) => {
                    let text = text.to_str()?;
                    PyBuffer_FillInfo(view, Some(object), text.as_ptr().cast_mut(), text.len(), true, 0)?;
                }
                (b'w', _) => (*view).acquire(object, RawBuffer::WRITABLE).map_err(|raised| {
                    raised.clear();
                    must_be("read-write bytes-like object", kind_of(object))
                })?,
                _ => (*view).acquire(object, RawBuffer::SIMPLE)?,
            }
            self.note(Loan::Buffer(view));
        }
        Ok(())
    }

    /// Copies text, in an encoding that C names, to new memory or to a buffer of C's own.
    fn encoded(&mut self, takes_bytes: bool, has_length: bool, value: Option<&Object>) -> Result<(), Fault> {
        // SAFETY: an encoding comes next, and then the places of a pointer and perhaps of a length. With a length,
        // a pointer that is not null is to that many bytes. No Python code runs after the encoder.
        unsafe {
            let (encoding, place) = (self.rest.next::<Option<&str>, _>(), self.rest.pointer::<*mut u8>());
            let (length, Some(object)) = (has_length.then(|| self.rest.pointer::<isize>()), value) else {
                return Ok(());
            };
            if place.is_null() || length.is_some_and(|length| length.is_null()) {
                return Err(Fault::Format(if place.is_null() { "buffer is NULL" } else { "buffer_len is NULL" }));
            }
            let encoding = encoding?.unwrap_or("utf-8");
            let encoded = object.downcast().map(|text| codecs::encode(text, encoding, "strict")).transpose()?;
            let bytes = encoded.as_deref().map(Bytes::as_slice).or(byte_string(object).filter(|_| takes_bytes));
            let expected = if takes_bytes { "str, bytes or bytearray" } else { "str" };
            let bytes = bytes.ok_or_else(|| must_be(expected, kind_of(object)))?;
            match length {
                None if bytes.contains(&0) => {
                    return Err(must_be("encoded string without null bytes", kind_of(object)));
                }
                Some(room) if !(*place).is_null() => {
                    let (size, most) = (bytes.len() as isize, *room - 1);
                    if size > most {
                        return Err(
                            raise!(ValueError, "encoded string too long ({size}, maximum length {most})").into()
                        );
                    }
                }
                _ => {
                    *place = PyMem_Malloc(bytes.len() + 1).ok_or_else(no_memory)?.as_ptr().cast();
                    self.note(Loan::Memory(place));
                }
            }
            (*place).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            (*place).add(bytes.len()).write(0);
            length.inspect(|length| length.write(bytes.len() as isize));
        }
        Ok(())
    }

    fn group(&mut self, value: Option<&Object>) -> Result<(), Fault> {
        check_stack(" while parsing arguments")?;
        let (count, lends) = survey_group(self.format).ok_or(Fault::Format("unmatched left paren"))?;
        let sequence = value.map(|value| sequence_of(value, count, lends)).transpose()?;
        for index in 0..count {
            let item = sequence.as_ref().map(|sequence| match sequence.downcast::<Tuple>() {
                Some(tuple) => Ok(tuple.items()[index].clone()),
                None => sequence.item_at(index as isize),
            });
            self.next(item.transpose()?.as_deref()).map_err(|fault| match fault {
                Fault::Argument(complaint) => Fault::Argument(format!(", item {index}{complaint}")),
                other => other,
            })?;
        }
        accept(&mut self.format, b")");
        Ok(())
    }
}

/// The argument for a group. Only a tuple is sure to keep the items that C is lent.
fn sequence_of(value: &Object, count: usize, lends: bool) -> Result<Owned, Fault> {
    let expected = || format!("{count}-item tuple");
    let sequence = match value.is_a::<Tuple>() {
        true => value.retain(),
        false if !value.is_sequence() || value.is_a::<Str>() || value.is_a::<Bytes>() || value.is_a::<ByteArray>() => {
            return Err(must_be(&expected(), kind_of(value)));
        }
        false if lends => {
            let complaint = format!("argument must be {}, not {}", expected(), value.type_name());
            crate::runtime::warn(exc::DeprecationWarning, &complaint, 0)?;
            value.to_tuple().into_py()?
        }
        false => value.retain(),
    };
    let (kind, length) = match sequence.downcast::<Tuple>() {
        Some(tuple) => ("tuple", tuple.len()),
        None => ("sequence", sequence.length()?),
    };
    if length == count { Ok(sequence) } else { Err(must_be(&format!("{kind} of length {count}"), &length.to_string())) }
}
