//! What the code from CPython's Argument Clinic calls. Some extensions use that tool too.

use super::{Format, Keyword, PyArg_ParseTupleAndKeywords, count_unnamed, keywords};
use crate::cpython::convert::Succeeded;
use crate::cpython::prelude::*;
use crate::object::{Parameters, broken_bound, plural, wrong_count, wrong_type};

#[export]
unsafe fn _PyArg_ParseStack(values: *const &Object, count: isize, format: &CStr, rest: Variadic) -> Succeeded {
    // SAFETY: there are that many values, and the arguments are as the format says.
    Succeeded(unsafe { items(values, count).and_then(|values| Format::new(format).parse(values, rest)) })
}

#[export]
pub(super) unsafe fn _PyArg_CheckPositional(
    function: *const c_char,
    given: usize,
    least: usize,
    most: usize,
) -> Succeeded {
    if (least..=most).contains(&given) {
        return Succeeded(Ok(()));
    }
    let (bound, count) = broken_bound(given, least, most, "");
    Succeeded(Err(match function.is_null() {
        true => {
            raise!(TypeError, "unpacked tuple should have {bound}{count} element{}, but has {given}", plural(count))
        }
        // SAFETY: the name is a C string.
        false => wrong_count(&unsafe { CStr::from_ptr(function) }.to_string_lossy(), given, least, most),
    }))
}

#[export]
fn _PyArg_NoKeywords(function: &str, named: Option<&Dict>) -> Succeeded {
    Succeeded(Args::from_slice_and_dict(&[], named, &mut |args| args.reject_keywords(function).map(drop)))
}

#[export]
fn _PyArg_BadArgument(function: &str, which: &str, expected: &str, value: &Object) {
    let _: Raised = wrong_type(function, which, expected, value);
}

/// The start of `_PyArg_Parser`. The rest is a cache, which rvm has no need of.
#[repr(C)]
struct Parser {
    format: *const c_char,
    names: *const Keyword,
    function: *const c_char,
}

#[export]
unsafe fn _PyArg_ParseTupleAndKeywordsFast(
    positional: &Tuple,
    named: Option<&Dict>,
    parser: *const Parser,
    rest: Variadic,
) -> Succeeded {
    // SAFETY: the parser has a format and names, and the arguments are as those say.
    unsafe { PyArg_ParseTupleAndKeywords(positional, named, CStr::from_ptr((*parser).format), (*parser).names, rest) }
}

#[export]
unsafe fn _PyArg_ParseStackAndKeywords(
    values: *const &Object,
    count: usize,
    names: Option<&Tuple>,
    parser: *const Parser,
    rest: Variadic,
) -> Succeeded {
    // SAFETY: the values form a vectorcall, the parser has a format and names, and the arguments are as those say.
    unsafe {
        let (format, args) = (Format::new(CStr::from_ptr((*parser).format)), Args::from_raw(values, count, names));
        let parse = |names| format.parse_with_keywords(args.positional(), args.keywords(), names, rest);
        Succeeded(keywords((*parser).names).and_then(parse))
    }
}

#[export]
#[expect(clippy::too_many_arguments, reason = "CPython fixes the signature")]
unsafe fn _PyArg_UnpackKeywords(
    values: *const &Object,
    count: usize,
    named: Option<&Dict>,
    names: Option<&Tuple>,
    parser: *const Parser,
    least: u32,
    most: u32,
    required_keywords: u32,
    variadic: bool,
    out: *mut *const Object,
) -> PyResult<*mut *const Object> {
    let (least, most, required_keywords) = (least as usize, most as usize, required_keywords as usize);
    // SAFETY: the values form a vectorcall, and `out` has room for each of the parser's names. What it is lent, the
    // caller's arguments keep alive.
    unsafe {
        let (args, parser) = (Args::from_raw(values, count, names), &*parser);
        let names = keywords(parser.names)?;
        let parameters = Parameters {
            function: parser.function.as_ref().map(|name| CStr::from_ptr(name).to_bytes()),
            names,
            positional_only: count_unnamed(names)?,
            positional: most,
            least_positional: least,
            is_flexible: least < most,
            variadic,
        };
        out.write_bytes(0, names.len());
        let mut bind = |args: Args<'_>| {
            let slots = std::slice::from_raw_parts_mut(out.cast(), names.len());
            parameters.bind(args, slots, |index| index < least || (most..most + required_keywords).contains(&index))
        };
        if named.is_some() { Args::from_slice_and_dict(args.values(), named, &mut bind) } else { bind(args) }?;
    }
    Ok(out)
}
