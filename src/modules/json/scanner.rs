//! Reading JSON values.

use arrayvec::ArrayVec;

use super::{invalid, strings, text_argument};
use crate::object::check_stack;
use crate::prelude::*;
use crate::runtime::stops::leave_unfinished;
use crate::types::float::text::parse_exact;
use crate::types::str::Unit;

#[layout]
pub struct Scanner {
    base: Object,
    strict: bool,
    object_hook: Owned,
    object_pairs_hook: Owned,
    parse_float: Owned,
    parse_int: Owned,
    parse_constant: Owned,
}

/// Reads the value at an index of a string, with the settings of a JSONDecoder.
#[class(
    name = "_json.Scanner",
    fields = fields!(Scanner: c"object_hook" readonly object_hook,
        c"object_pairs_hook" readonly object_pairs_hook, c"parse_float" readonly parse_float,
        c"parse_int" readonly parse_int, c"parse_constant" readonly parse_constant)
)]
impl Scanner {
    #[slot]
    fn new(_class: &Type, #[named] context: &Object) -> PyResult<Owned<Self>> {
        Self {
            base: Object::blank(),
            strict: context.get_attr(name!("strict"))?.is_true()?,
            object_hook: context.get_attr(name!("object_hook"))?,
            object_pairs_hook: context.get_attr(name!("object_pairs_hook"))?,
            parse_float: context.get_attr(name!("parse_float"))?,
            parse_int: context.get_attr(name!("parse_int"))?,
            parse_constant: context.get_attr(name!("parse_constant"))?,
        }
        .allocate()
    }

    #[getter]
    fn strict(&self) -> bool {
        self.strict
    }

    #[slot(call)]
    fn scan_once(&self, #[named] string: &Object, idx: isize) -> PyResult<(Owned, usize)> {
        let document = text_argument(string)?;
        let at = usize::try_from(idx).map_err(|_| raise!(ValueError, "idx cannot be negative"))?;
        with_units!(document, |units| {
            let mut reading = Reading { scanner: self, document, units, at, keys: Dict::new()? };
            Ok((reading.value()?, reading.at))
        })
    }
}

struct Reading<'a, U> {
    scanner: &'a Scanner,
    document: &'a Str,
    units: &'a [U],
    at: usize,
    /// Equal keys become one object.
    keys: Owned<Dict>,
}

impl<U: Unit> Reading<'_, U> {
    /// The character that is `ahead` of the current one, or 0 if there is none or it cannot be part of the syntax.
    #[inline(always)]
    fn peek(&self, ahead: usize) -> u8 {
        self.units.get(self.at + ahead).and_then(|unit| u8::try_from(unit.code()).ok()).unwrap_or(0)
    }

    #[inline(always)]
    fn eat(&mut self, word: &str) -> bool {
        let is_there = word.bytes().enumerate().all(|(index, byte)| self.peek(index) == byte);
        self.at += if is_there { word.len() } else { 0 };
        is_there
    }

    #[inline(always)]
    fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) {
        while is_skipped(self.peek(0)) {
            self.at += 1;
        }
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    fn expect(&mut self, word: &str, complaint: &str) -> PyResult<()> {
        if self.eat(word) { Ok(()) } else { Err(invalid(complaint, self.document, self.at)) }
    }

    fn value(&mut self) -> PyResult<Owned> {
        match self.peek(0) {
            b'"' if self.eat("\"") => self.string().into_py(),
            b'{' if self.eat("{") => self.object(),
            b'[' if self.eat("[") => self.array(),
            b'n' if self.eat("null") => ().into_py(),
            b't' if self.eat("true") => true.into_py(),
            b'f' if self.eat("false") => false.into_py(),
            b'0'..=b'9' => self.number(),
            b'-' if self.peek(1).is_ascii_digit() => self.number(),
            _ => match ["NaN", "Infinity", "-Infinity"].into_iter().find(|name| self.eat(name)) {
                Some(name) => self.scanner.parse_constant.call(&[&*name.into_py()?]),
                None => Err(exc::StopIteration.raise(&[&*self.at.into_py()?])),
            },
        }
    }

    fn string(&mut self) -> PyResult<Owned<Str>> {
        let text;
        (text, self.at) = strings::unquote(self.document, self.units, self.at, self.scanner.strict)?;
        Ok(text)
    }

    /// Has `read` read each member of an array or object, up to `closer`.
    #[inline(always)]
    fn members(&mut self, closer: &str, kind: &str, mut read: impl FnMut(&mut Self) -> PyResult<()>) -> PyResult<()> {
        self.skip_space();
        if self.eat(closer) {
            return Ok(());
        }
        loop {
            poll()?;
            read(self)?;
            self.skip_space();
            if self.eat(closer) {
                return Ok(());
            }
            let comma = self.at;
            self.expect(",", "Expecting ',' delimiter")?;
            self.skip_space();
            if self.eat(closer) {
                return Err(invalid(&format!("Illegal trailing comma before end of {kind}"), self.document, comma));
            }
        }
    }

    fn array(&mut self) -> PyResult<Owned> {
        check_stack(" while decoding a JSON array from a unicode string")?;
        let mut items = HeapVec::new();
        match self.members("]", "array", |this| items.push(this.value()?)) {
            Ok(()) => items.into_py(),
            Err(raised) => Err(leave_unfinished(raised, items)),
        }
    }

    fn pair(&mut self) -> PyResult<(Owned, Owned)> {
        self.expect("\"", "Expecting property name enclosed in double quotes")?;
        let key = self.string()?;
        let key = self.keys.set_default(&key, &key)?;
        self.skip_space();
        self.expect(":", "Expecting ':' delimiter")?;
        self.skip_space();
        Ok((key, self.value()?))
    }

    fn object(&mut self) -> PyResult<Owned> {
        check_stack(" while decoding a JSON object from a unicode string")?;
        if let Some(hook) = self.scanner.object_pairs_hook.unless_none() {
            let mut pairs = HeapVec::new();
            return match self.members("}", "object", |this| pairs.push(this.pair().into_py()?)) {
                Ok(()) => hook.call(&[&*pairs.into_py()?]),
                Err(raised) => Err(leave_unfinished(raised, pairs)),
            };
        }
        let dict = Dict::new()?;
        self.members("}", "object", |this| this.pair().and_then(|(key, value)| dict.replace(&key, value).map(drop)))
            .map_err(|raised| leave_unfinished(raised, (&dict, &self.keys)))?;
        match self.scanner.object_hook.unless_none() {
            Some(hook) => hook.call(&[&dict]),
            None => dict.into_py(),
        }
    }

    /// Passes the digits that are `ahead`, if there are any.
    fn digits_after(&mut self, ahead: usize) -> bool {
        let are_there = self.peek(ahead).is_ascii_digit();
        if are_there {
            self.at += ahead;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        are_there
    }

    fn number(&mut self) -> PyResult<Owned> {
        let start = self.at;
        self.eat("-");
        _ = self.eat("0") || self.digits_after(0);
        let has_fraction = self.peek(0) == b'.' && self.digits_after(1);
        let has_exponent = matches!(self.peek(0), b'e' | b'E')
            && self.digits_after(1 + usize::from(matches!(self.peek(1), b'+' | b'-')));
        let (text, is_float) = (&self.units[start..self.at], has_fraction || has_exponent);
        let parser = if is_float { &self.scanner.parse_float } else { &self.scanner.parse_int };
        if text.len() <= 32 {
            let short: ArrayVec<u8, 32> = text.iter().map(|unit| unit.code() as u8).collect();
            if is_float && parser.is(Float::type_object()) {
                return parse_exact(&short).into_py();
            }
            if !is_float && parser.is(Int::type_object()) {
                let small = str::from_utf8(&short).ok().and_then(|text| text.parse::<i64>().ok());
                return small.map_or_else(|| Int::parse(&short, 10), Int::new).into_py();
            }
        }
        parser.call(&[&*Str::from_units(text)?])
    }
}
