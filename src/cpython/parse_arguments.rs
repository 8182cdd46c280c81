//! `PyArg_ParseTuple` and its kin: C values from a call's arguments, as a format describes them.

use std::ptr;

use super::convert::Succeeded;
use super::prelude::*;
use crate::object::{Mismatch, RawBuffer};
use crate::types::ByteArray;

/// A format, taken apart.
struct Format<'a> {
    /// One for each parameter.
    units: Vec<&'a [u8]>,
    required: usize,
    /// How many parameters can be given by position.
    positional: usize,
    name: Option<&'a str>,
    /// Replaces the message of a `TypeError`.
    message: Option<&'a str>,
}

/// Splits off the first unit: a code with its modifiers, or a group in parentheses.
fn next_unit<'a>(format: &mut &'a [u8]) -> Option<&'a [u8]> {
    let mut depth = 0;
    let last = (0..format.len()).find(|&at| {
        depth += i32::from(format[at] == b'(') - i32::from(format[at] == b')');
        depth <= 0 && format[at] != b'e' && !format.get(at + 1).is_some_and(|next| b"#*!&".contains(next))
    });
    format.split_off(..=last?)
}

impl<'a> Format<'a> {
    fn new(text: &'a str) -> Self {
        let (codes, tail) = text.split_at(text.find([':', ';']).unwrap_or(text.len()));
        let (mut codes, mut units, mut required, mut positional) = (codes.as_bytes(), Vec::new(), None, None);
        while let Some(unit) = next_unit(&mut codes) {
            match unit {
                b"|" => required = Some(units.len()),
                b"$" => positional = Some(units.len()),
                _ => units.push(unit),
            }
        }
        let (required, positional) = (required.unwrap_or(units.len()), positional.unwrap_or(units.len()));
        Self { units, required, positional, name: tail.strip_prefix(':'), message: tail.strip_prefix(';') }
    }

    fn callee(&self) -> String {
        self.name.map_or("function".to_owned(), |name| format!("{name}()"))
    }

    fn wrong_count(&self, bound: &str, count: usize, kind: &str, given: usize) -> Raised {
        let plural = if count == 1 { "" } else { "s" };
        raise!(TypeError, "{} takes {bound} {count} {kind}argument{plural} ({given} given)", self.callee())
    }

    /// Converts each value that is there, and skips the pointers of those that are not.
    unsafe fn convert(&self, values: &[Option<&Object>], rest: Variadic) -> PyResult<()> {
        let mut parser = Parser { rest, undo: Vec::new() };
        for (index, (unit, value)) in self.units.iter().zip(values).enumerate() {
            // SAFETY: the arguments are as the format says.
            let Err(mismatch) = (unsafe { parser.unit(unit, *value) }) else { continue };
            parser.undo.into_iter().for_each(|undo| undo());
            let Mismatch::Expected(expected) = mismatch else { return Err(Raised) };
            let found = value.and_then(Object::unless_none).map_or("None", Object::type_name);
            let callee = self.name.map(|name| format!("{name}() ")).unwrap_or_default();
            return Err(match self.message {
                Some(message) => raise!(TypeError, "{message}"),
                None => raise!(TypeError, "{callee}argument {} must be {expected}, not {found}", index + 1),
            });
        }
        Ok(())
    }
}

struct Parser {
    rest: Variadic,
    /// Releases what earlier units have acquired, if a later one fails.
    undo: Vec<Box<dyn FnOnce()>>,
}

fn ranged<T: TryFrom<i64>>(object: &Object, kind: &str) -> Result<T, Mismatch> {
    let value = object.extract::<i64>()?;
    let side = if value < 0 { "less than minimum" } else { "greater than maximum" };
    Ok(T::try_from(value).map_err(|_| raise!(OverflowError, "{kind} is {side}"))?)
}

fn wrapped(object: &Object) -> Result<u64, Mismatch> {
    Ok(object.to_index()?.wrapped())
}

/// The bytes of a text unit, which last as long as the object.
fn text_of(unit: &[u8], object: &Object) -> Result<*const [u8], Mismatch> {
    match (unit, object.downcast::<Str>()) {
        ([b'z', ..], _) if object.is_none() => Ok(ptr::slice_from_raw_parts(ptr::null(), 0)),
        ([b's' | b'z', ..], Some(text)) => Ok(text.to_str()?.as_bytes()),
        (b"s", None) => Err(Mismatch::Expected("str")),
        (b"z", None) => Err(Mismatch::Expected("str or None")),
        _ if object.has_buffer() && !object.is_a::<Bytes>() => Err(Mismatch::Expected("read-only bytes-like object")),
        _ => Ok(ptr::from_ref(&*object.buffer()?)),
    }
}

impl Parser {
    /// Takes the next pointer, and fills it if there is a value.
    unsafe fn fill<'a, T>(
        &self,
        value: Option<&'a Object>,
        convert: impl FnOnce(&'a Object) -> Result<T, Mismatch>,
    ) -> Result<(), Mismatch> {
        // SAFETY: the next argument points to a `T`.
        unsafe {
            let out = self.rest.pointer();
            value.map_or(Ok(()), |value| convert(value).map(|value| store(out, value)))
        }
    }

    unsafe fn unit(&mut self, unit: &[u8], value: Option<&Object>) -> Result<(), Mismatch> {
        // SAFETY: the arguments are as the unit says.
        unsafe {
            match unit {
                b"b" => self.fill(value, |it| ranged::<u8>(it, "unsigned byte integer")),
                b"h" => self.fill(value, |it| ranged::<i16>(it, "signed short integer")),
                b"i" => self.fill(value, |it| ranged::<i32>(it, "signed integer")),
                b"l" | b"L" => self.fill(value, i64::from_py),
                b"n" => self.fill(value, isize::from_py),
                b"B" => self.fill(value, |it| wrapped(it).map(|bits| bits as u8)),
                b"H" => self.fill(value, |it| wrapped(it).map(|bits| bits as u16)),
                b"I" => self.fill(value, |it| wrapped(it).map(|bits| bits as u32)),
                b"k" | b"K" => self.fill(value, wrapped),
                b"f" => self.fill(value, |it| f64::from_py(it).map(|real| real as f32)),
                b"d" => self.fill(value, f64::from_py),
                b"p" => self.fill(value, |it| bool::from_py(it).map(i32::from)),
                b"O" => self.fill(value, Ok),
                b"S" => self.fill(value, <&Bytes>::from_py),
                b"U" => self.fill(value, <&Str>::from_py),
                b"Y" => self.fill(value, <&ByteArray>::from_py),
                b"O!" => {
                    let class = self.rest.next::<&'static Type, _>()?;
                    self.fill(
                        value,
                        |it| if it.has_type(class) { Ok(it) } else { Err(Mismatch::Expected(class.name())) },
                    )
                }
                b"O&" => self.through_converter(value),
                b"s" | b"z" | b"y" => self.fill(value, |it| match text_of(unit, it)? {
                    text if text.is_null() || !(*text).contains(&0) => Ok(text.cast::<u8>()),
                    _ => {
                        Err(raise!(ValueError, "embedded null {}", if unit == b"y" { "byte" } else { "character" })
                            .into())
                    }
                }),
                b"s#" | b"z#" | b"y#" => {
                    let text = value.map(|it| text_of(unit, it)).transpose()?;
                    self.fill(value, |_| Ok(text.map_or(ptr::null(), |text| text.cast::<u8>())))?;
                    self.fill(value, |_| Ok(text.map_or(0, |text| text.len())))
                }
                [code @ (b's' | b'z' | b'y' | b'w'), b'*'] => self.buffer(*code, value),
                _ => Err(raise!(SystemError, "the format unit '{}' is not implemented", unit.escape_ascii()).into()),
            }
        }
    }

    unsafe fn through_converter(&mut self, value: Option<&Object>) -> Result<(), Mismatch> {
        type Converter = unsafe extern "C" fn(Option<&Object>, *mut c_void) -> i32;
        const WANTS_CLEANUP: i32 = 0x20000;
        // SAFETY: a converter and its pointer come next.
        unsafe {
            let (converter, out) =
                (std::mem::transmute::<*mut c_void, Converter>(self.rest.pointer()), self.rest.pointer());
            match value.map(|value| converter(Some(value), out)) {
                Some(0) => return Err(bad_call().into()),
                Some(WANTS_CLEANUP) => self.undo.push(Box::new(move || _ = converter(None, out))),
                _ => {}
            }
        }
        Ok(())
    }

    unsafe fn buffer(&mut self, code: u8, value: Option<&Object>) -> Result<(), Mismatch> {
        // SAFETY: a pointer to a view comes next.
        unsafe {
            let (view, Some(object)) = (self.rest.pointer::<RawBuffer>(), value) else { return Ok(()) };
            view.write(RawBuffer::empty());
            match (code, object.downcast::<Str>()) {
                (b'z', _) if object.is_none() => {}
                (b's' | b'z', Some(text)) => {
                    (*view).export_bytes(
                        object,
                        ptr::from_ref(text.to_str()?.as_bytes()).cast_mut(),
                        true,
                        RawBuffer::SIMPLE,
                    )?;
                }
                (b'w', _) => (*view)
                    .acquire(object, RawBuffer::WRITABLE)
                    .map_err(|_| Mismatch::Expected("read-write bytes-like object"))?,
                _ => (*view).acquire(object, RawBuffer::SIMPLE)?,
            }
            self.undo.push(Box::new(move || (*view).release()));
        }
        Ok(())
    }
}

#[export]
unsafe fn PyArg_ParseTuple(args: &Tuple, format: &str, rest: Variadic) -> Succeeded {
    let (format, given) = (Format::new(format), args.len());
    let (least, most) = (format.required, format.units.len());
    Succeeded(match format.message {
        // SAFETY: the arguments are as the format says.
        _ if (least..=most).contains(&given) => unsafe {
            format.convert(&args.iter().map(Some).collect::<Vec<_>>(), rest)
        },
        Some(message) => Err(raise!(TypeError, "{message}")),
        None if least == most => Err(format.wrong_count("exactly", most, "", given)),
        None if given < least => Err(format.wrong_count("at least", least, "", given)),
        None => Err(format.wrong_count("at most", most, "", given)),
    })
}

#[export]
unsafe fn PyArg_ParseTupleAndKeywords(
    args: &Tuple,
    keywords: Option<&Dict>,
    format: &str,
    names: *const *const c_char,
    rest: Variadic,
) -> Succeeded {
    // SAFETY: the names end with a NULL, and the arguments are as the format says.
    unsafe {
        let names = (0..).map(|index| *names.add(index)).take_while(|name| !name.is_null());
        let names: Vec<_> = names.map(|name| CStr::from_ptr(name).to_str().unwrap_or_default()).collect();
        let format = Format::new(format);
        Succeeded(
            bind(&format, &names, args, keywords)
                .and_then(|values| format.convert(&values.iter().map(Option::as_deref).collect::<Vec<_>>(), rest)),
        )
    }
}

/// Finds each parameter's value. An empty name is that of a positional-only parameter.
fn bind(format: &Format<'_>, names: &[&str], args: &Tuple, keywords: Option<&Dict>) -> PyResult<Vec<Option<Owned>>> {
    let (given, all_given) = (args.len(), args.len() + keywords.map_or(0, Dict::len));
    if names.len() != format.units.len() {
        return Err(raise!(SystemError, "the format has {} units for {} keywords", format.units.len(), names.len()));
    }
    if all_given > names.len() {
        return Err(format.wrong_count("at most", names.len(), if given == 0 { "keyword " } else { "" }, all_given));
    }
    if given > format.positional {
        let bound = if format.required < format.units.len() { "at most" } else { "exactly" };
        return Err(match format.positional {
            0 => raise!(TypeError, "{} takes no positional arguments", format.callee()),
            most => format.wrong_count(bound, most, "positional ", given),
        });
    }
    let mut values: Vec<_> = (0..names.len()).map(|index| args.items().get(index).cloned()).collect();
    for (key, value) in keywords.into_iter().flat_map(Dict::entries) {
        let key = key.downcast::<Str>().ok_or_else(|| raise!(TypeError, "keywords must be strings"))?;
        let callee = format.name.map_or("this function".to_owned(), |_| format.callee());
        match names.iter().position(|name| !name.is_empty() && *key == **name) {
            Some(at) if at >= given => values[at] = Some(value),
            Some(at) => {
                return Err(raise!(
                    TypeError,
                    "argument for {} given by name ('{key}') and position ({})",
                    format.callee(),
                    at + 1
                ));
            }
            None => return Err(raise!(TypeError, "{callee} got an unexpected keyword argument '{key}'")),
        }
    }
    match values[..format.required].iter().position(Option::is_none) {
        Some(at) if names[at].is_empty() => {
            let least = names[..format.required].iter().take_while(|name| name.is_empty()).count();
            Err(format.wrong_count(
                if least < format.positional { "at least" } else { "exactly" },
                least,
                "positional ",
                given,
            ))
        }
        Some(at) => {
            Err(raise!(TypeError, "{} missing required argument '{}' (pos {})", format.callee(), names[at], at + 1))
        }
        None => Ok(values),
    }
}
