//! `PyArg_ParseTuple` and its kin: which argument goes with which unit of a format, and the words for what does not fit.

mod clinic;
mod units;

use arrayvec::ArrayVec;

use self::clinic::_PyArg_CheckPositional;
use self::units::{Converting, Fault};
use super::convert::Succeeded;
use super::format::accept;
use super::prelude::*;
use crate::object::{ParameterName, Parameters, broken_bound};

/// A name in C's list of keywords.
#[repr(transparent)]
struct Keyword(*const c_char);

impl AsRef<[u8]> for Keyword {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: only `keywords` makes these, of a list of C strings.
        unsafe { CStr::from_ptr(self.0) }.to_bytes()
    }
}

impl ParameterName for Keyword {
    /// Most names differ in their first letter, so this does not measure them.
    fn spells(&self, keyword: &[u8]) -> bool {
        // SAFETY: reading ends at the string's NUL, since no byte that matched is one.
        let at = |index: usize| unsafe { *self.0.add(index) } as u8;
        keyword.iter().enumerate().all(|(index, &byte)| byte != 0 && at(index) == byte) && at(keyword.len()) == 0
    }
}

/// # Safety
/// The list is null, or has C strings up to a NULL.
unsafe fn keywords<'a>(list: *const Keyword) -> PyResult<&'a [Keyword]> {
    // SAFETY: as the caller promises.
    unsafe {
        list.as_ref().ok_or_else(bad_call)?;
        items(list, (0..).take_while(|&index| !(*list.add(index)).0.is_null()).count() as isize)
    }
}

/// How many parameters are positional-only: those have empty names, and come first.
fn count_unnamed(names: &[Keyword]) -> PyResult<usize> {
    // SAFETY: a C string has at least its NUL.
    let is_unnamed = |name: &Keyword| unsafe { *name.0 } == 0;
    let count = names.iter().take_while(|name| is_unnamed(name)).count();
    if names[count..].iter().any(is_unnamed) {
        Err(raise!(SystemError, "Empty keyword parameter name"))
    } else {
        Ok(count)
    }
}

/// What one pass over a format tells.
#[derive(Default)]
struct Format<'a> {
    units: &'a [u8],
    /// How many parameters there are, and how many of them come before the `|` and the `$`.
    count: usize,
    optional: Option<usize>,
    keyword_only: Option<usize>,
    function: Option<&'a [u8]>,
    /// Replaces the message of a `TypeError`.
    message: Option<&'a [u8]>,
}

impl<'a> Format<'a> {
    #[inline]
    fn new(text: &'a CStr) -> Self {
        let (text, mut depth) = (text.to_bytes(), 0);
        let mut format = Self { units: text, ..Self::default() };
        for (at, &mark) in text.iter().enumerate() {
            match mark {
                b':' | b';' => {
                    *(if mark == b':' { &mut format.function } else { &mut format.message }) = Some(&text[at + 1..]);
                    format.units = &text[..at];
                    break;
                }
                b'(' => {
                    format.count += usize::from(depth == 0);
                    depth += 1;
                }
                b')' => depth -= 1,
                b'|' => format.optional = format.optional.or(Some(format.count)),
                b'$' => format.keyword_only = format.keyword_only.or(Some(format.count)),
                _ => format.count += usize::from(depth == 0 && mark != b'e' && mark.is_ascii_alphabetic()),
            }
        }
        format
    }

    fn parameters<'n>(&'n self, names: &'n [Keyword], positional_only: usize) -> Parameters<'n, Keyword> {
        let positional = self.keyword_only.unwrap_or(names.len());
        Parameters {
            function: self.function,
            names,
            positional_only,
            positional,
            least_positional: self.optional.unwrap_or(positional).min(positional),
            is_flexible: self.optional.is_some(),
            variadic: false,
        }
    }

    /// The error for an argument that could not be converted. `which` is its number, with a space in front.
    #[cold]
    fn complain(&self, which: &str, fault: Fault) -> Raised {
        let function = self.function.map(|name| format!("{}() ", String::from_utf8_lossy(name))).unwrap_or_default();
        match (fault, self.message.map(String::from_utf8_lossy)) {
            (Fault::Raised, _) => Raised,
            (Fault::Format(complaint), _) => raise!(SystemError, "{function}argument{which} ({complaint})"),
            (Fault::Argument(_), Some(message)) => raise!(TypeError, "{message}"),
            (Fault::Argument(complaint), None) => raise!(TypeError, "{function}argument{which}{complaint}"),
        }
    }

    #[inline]
    fn convert(&self, units: &mut Converting<'_>, index: usize, value: &Object) -> PyResult<()> {
        units.next(Some(value)).map_err(|fault| self.complain(&format!(" {}", index + 1), fault))
    }

    /// # Safety
    /// The arguments are as the format says.
    unsafe fn parse(&self, values: &[&Object], rest: Variadic) -> PyResult<()> {
        let least = self.optional.unwrap_or(self.count);
        if !(least..=self.count).contains(&values.len()) {
            let (bound, count) = broken_bound(values.len(), least, self.count, "exactly ");
            return Err(match self.message {
                Some(message) => raise!(TypeError, "{}", String::from_utf8_lossy(message)),
                None => self.parameters(&[], 0).takes(bound, count, "", values.len()),
            });
        }
        let convert_all = |units: &mut Converting<'_>| {
            for (index, value) in values.iter().enumerate() {
                accept(&mut units.format, b"|");
                self.convert(units, index, value)?;
            }
            match units.format.first() {
                Some(next) if !next.is_ascii_alphabetic() && !b"(|".contains(next) => {
                    Err(raise!(SystemError, "bad format string: {}", self.units.escape_ascii()))
                }
                _ => Ok(()),
            }
        };
        // SAFETY: the arguments are as the format says.
        unsafe { Converting::run(self.units, rest, convert_all) }
    }

    /// Passes over the `|` and the `$` where they belong.
    #[inline]
    fn skip_marks(&self, units: &mut Converting<'_>, index: usize) -> PyResult<()> {
        if self.optional == Some(index) && self.keyword_only.is_none_or(|first| first >= index) {
            accept(&mut units.format, b"|");
        }
        if self.keyword_only == Some(index) {
            accept(&mut units.format, b"$");
        }
        let complaint = match units.format.first() {
            Some(b'$') => "$ specified twice",
            Some(b'|') if self.keyword_only.is_some_and(|first| first <= index) => "$ before |",
            Some(b'|') => "| specified twice",
            _ => return Ok(()),
        };
        Err(raise!(SystemError, "Invalid format string ({complaint})"))
    }

    /// As in CPython, arguments are converted in order until something is amiss, and the part of a format that a call
    /// does not reach may be faulty.
    ///
    /// # Safety
    /// The arguments are as the format says.
    unsafe fn parse_with_keywords<'v>(
        &self,
        positional: &[&'v Object],
        named: impl ExactSizeIterator<Item = (&'v Str, &'v Object)>,
        names: &[Keyword],
        rest: Variadic,
    ) -> PyResult<()> {
        let (parameters, given) = (self.parameters(names, count_unnamed(names)?), positional.len());
        parameters.check_total(given, named.len())?;
        let (mut short, mut long) = ([None; 16], HeapVec::new());
        let slots = match short.get_mut(..names.len()) {
            Some(slots) => slots,
            None => long.resize(names.len(), None).map(|()| &mut long[..])?,
        };
        let stray = parameters.place(positional, named, slots);
        let needed = slots.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let convert_all = |units: &mut Converting<'_>| {
            for (index, slot) in slots.iter().enumerate() {
                self.skip_marks(units, index)?;
                if self.keyword_only == Some(index) {
                    if index < parameters.positional_only {
                        return Err(raise!(SystemError, "Empty parameter name after $"));
                    }
                    parameters.check_surplus(given)?;
                }
                if units.format.is_empty() {
                    let count = names.len();
                    return Err(raise!(
                        SystemError,
                        "More keyword list entries ({count}) than format specifiers ({index})"
                    ));
                }
                match slot {
                    Some(value) => self.convert(units, index, value)?,
                    None if self.optional.is_none_or(|first| index < first) => {
                        return Err(parameters.missing(index, given));
                    }
                    None if index >= needed => return stray.map_or(Ok(()), |keyword| Err(parameters.reject(keyword))),
                    None => skip(units, &names[index])?,
                }
            }
            if units.format.first().is_some_and(|next| !b"|$".contains(next)) {
                let complaint = "more argument specifiers than keyword list entries";
                return Err(raise!(SystemError, "{complaint} (remaining format:'{}')", units.format.escape_ascii()));
            }
            stray.map_or(Ok(()), |keyword| Err(parameters.reject(keyword)))
        };
        // SAFETY: the arguments are as the format says.
        unsafe { Converting::run(self.units, rest, convert_all) }
    }

    /// # Safety
    /// The arguments are as the format says.
    unsafe fn parse_with_dict(
        &self,
        positional: &Tuple,
        named: Option<&Dict>,
        names: &[Keyword],
        rest: Variadic,
    ) -> PyResult<()> {
        // A converter may change the dict, so the entries are counted.
        let (mut few, mut many) = (ArrayVec::<_, 8>::new(), HeapVec::new());
        let are_few = named.map_or(0, Dict::len) <= few.capacity();
        for (keyword, value) in named.into_iter().flat_map(Dict::entries) {
            let keyword = keyword.downcast_into::<Str>().map_err(|_| raise!(TypeError, "keywords must be strings"))?;
            if are_few { few.push((keyword, value)) } else { many.push((keyword, value))? }
        }
        let entries = if are_few { &few[..] } else { &many[..] };
        // A string of a subclass counts only if looking the name up in the dict would find it.
        for (keyword, _) in entries.iter().filter(|(keyword, _)| !keyword.is_exact::<Str>()) {
            let is_known = keyword.to_str().map(|text| names.iter().any(|name| name.spells(text.as_bytes())))?;
            if is_known && !named.ok_or_else(bad_call)?.has(&*keyword.to_exact()?)? {
                let function = self.parameters(names, 0).callee("this function");
                return Err(raise!(TypeError, "invalid keyword argument for {function}"));
            }
        }
        let named = entries.iter().map(|(keyword, value)| (&**keyword, &**value));
        // SAFETY: the arguments are as the format says.
        unsafe { self.parse_with_keywords(positional.as_slice(), named, names, rest) }
    }
}

/// Passes over a parameter that was left out, on the way to one that was given by name.
fn skip(units: &mut Converting<'_>, name: &Keyword) -> PyResult<()> {
    if !name.as_ref().is_ascii() {
        from_utf8(name.as_ref())?;
    }
    let remaining = units.format;
    units.next(None).map_err(|fault| match fault {
        Fault::Format(complaint) => raise!(SystemError, "{complaint}: '{}'", String::from_utf8_lossy(remaining)),
        _ => Raised,
    })
}

#[export]
unsafe fn PyArg_ParseTuple(args: Option<&Object>, format: &CStr, rest: Variadic) -> Succeeded {
    let args = args.and_then(Object::downcast::<Tuple>);
    let args = args.ok_or_else(|| raise!(SystemError, "new style getargs format but argument is not a tuple"));
    // SAFETY: the arguments are as the format says.
    Succeeded(args.and_then(|args| unsafe { Format::new(format).parse(args.as_slice(), rest) }))
}

#[export]
unsafe fn PyArg_VaParse(args: Option<&Object>, format: &CStr, list: VaList) -> Succeeded {
    // SAFETY: the arguments are as the format says.
    unsafe { PyArg_ParseTuple(args, format, list.arguments()) }
}

/// Converts one object, rather than a tuple of them.
#[export]
unsafe fn PyArg_Parse(value: Option<&Object>, format: &CStr, rest: Variadic) -> Succeeded {
    let format = Format::new(format);
    let refuse = |takes| Err(raise!(TypeError, "{} takes {takes}", format.parameters(&[], 0).callee("function")));
    let convert = |units: &mut Converting<'_>| units.next(value).map_err(|fault| format.complain("", fault));
    Succeeded(match (format.count, format.optional, value) {
        (0, _, None) => Ok(()),
        (0, _, Some(_)) => refuse("no arguments"),
        (1, None | Some(1), None) => refuse("at least one argument"),
        // SAFETY: the arguments are as the format says.
        (1, None | Some(1), Some(_)) => unsafe { Converting::run(format.units, rest, convert) },
        _ => Err(raise!(SystemError, "old style getargs format uses new features")),
    })
}

#[export]
unsafe fn PyArg_ParseTupleAndKeywords(
    positional: &Tuple,
    named: Option<&Dict>,
    format: &CStr,
    names: *const Keyword,
    rest: Variadic,
) -> Succeeded {
    let format = Format::new(format);
    // SAFETY: the names end with a NULL, and the arguments are as the format says.
    Succeeded(unsafe { keywords(names).and_then(|names| format.parse_with_dict(positional, named, names, rest)) })
}

#[export]
unsafe fn PyArg_VaParseTupleAndKeywords(
    positional: &Tuple,
    named: Option<&Dict>,
    format: &CStr,
    names: *const Keyword,
    list: VaList,
) -> Succeeded {
    // SAFETY: as for the variadic form.
    unsafe { PyArg_ParseTupleAndKeywords(positional, named, format, names, list.arguments()) }
}

#[export]
fn PyArg_ValidateKeywordArguments(named: &Dict) -> Succeeded {
    Succeeded(Args::from_slice_and_dict(&[], Some(named), &mut |_| Ok(())))
}

#[export]
unsafe fn PyArg_UnpackTuple(
    args: &Tuple,
    function: *const c_char,
    least: usize,
    most: usize,
    rest: Variadic,
) -> Succeeded {
    // SAFETY: the name is null or a C string, and a place follows for each of the most values that there may be.
    unsafe {
        let Succeeded(fits) = _PyArg_CheckPositional(function, args.len(), least, most);
        Succeeded(fits.map(|()| args.iter().for_each(|value| store(rest.pointer(), value))))
    }
}
