//! Matching a call's arguments with named parameters, and CPython's words for a mismatch. rvm's own functions and the
//! argument parsers of the C API both go through this.

use std::borrow::Cow;

use super::{Args, Object, PyResult, Raised};
use crate::heap::HeapVec;
use crate::types::{Str, codecs};

/// The ending of a noun that follows this number.
pub fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// What an argument of the wrong type is called.
pub fn kind_of(value: &Object) -> &str {
    if value.is_none() { "None" } else { value.type_name() }
}

/// The error for an argument of the wrong type. `which` is like "argument 2".
#[cold]
pub fn wrong_type(function: &str, which: &str, expected: &str, value: &Object) -> Raised {
    raise!(TypeError, "{function}() {which} must be {expected}, not {}", kind_of(value))
}

/// The bound that a count breaks, and the words that go before it. `exactly` is for when there is only one bound.
pub fn broken_bound(given: usize, least: usize, most: usize, exactly: &'static str) -> (&'static str, usize) {
    match given < least {
        _ if least == most => (exactly, least),
        true => ("at least ", least),
        false => ("at most ", most),
    }
}

/// The error of a function without keywords that is given too few arguments or too many.
#[cold]
pub fn wrong_count(function: &str, given: usize, least: usize, most: usize) -> Raised {
    let (bound, count) = broken_bound(given, least, most, "");
    raise!(TypeError, "{function} expected {bound}{count} argument{}, got {given}", plural(count))
}

/// The parameters of a function that takes keywords. Names are UTF-8, though nothing holds C code to that.
pub struct Parameters<'a, N> {
    pub function: Option<&'a [u8]>,
    pub names: &'a [N],
    pub positional_only: usize,
    /// How many parameters can be given by position.
    pub positional: usize,
    /// How many of those have no default.
    pub least_positional: usize,
    /// Whether `positional` is called a limit, rather than the exact number.
    pub is_flexible: bool,
    /// Whether it takes further positional arguments.
    pub variadic: bool,
}

/// A parameter's name, however it is stored.
pub trait ParameterName: AsRef<[u8]> {
    fn spells(&self, keyword: &[u8]) -> bool {
        self.as_ref() == keyword
    }
}

impl ParameterName for &str {}

impl<N: ParameterName> Parameters<'_, N> {
    /// Gives each slot its parameter's value. A required one gets some.
    pub fn bind<'v>(
        &self,
        args: Args<'v>,
        slots: &mut [Option<&'v Object>],
        is_required: impl Fn(usize) -> bool,
    ) -> PyResult<()> {
        let given = args.positional().len();
        self.check_total(given, args.keywords().len())?;
        self.check_surplus(given)?;
        let stray = self.place(args.positional(), args.keywords(), slots);
        if let Some(index) = (0..slots.len()).find(|&index| slots[index].is_none() && is_required(index)) {
            return Err(self.missing(index, given));
        }
        stray.map_or(Ok(()), |keyword| Err(self.reject(keyword)))
    }

    /// Refuses more arguments than there are parameters.
    pub fn check_total(&self, positional: usize, named: usize) -> PyResult<()> {
        let (total, most) = (positional + named, self.names.len());
        if self.variadic || total <= most {
            return Ok(());
        }
        Err(self.takes("at most ", most, if positional == 0 { "keyword " } else { "" }, total))
    }

    /// Refuses positional arguments for keyword-only parameters.
    pub fn check_surplus(&self, given: usize) -> PyResult<()> {
        match self.positional {
            most if self.variadic || given <= most => Ok(()),
            0 => Err(raise!(TypeError, "{} takes no positional arguments", self.callee("function"))),
            most => Err(self.takes(if self.is_flexible { "at most " } else { "exactly " }, most, "positional ", given)),
        }
    }

    /// Puts the arguments in their slots. It gives a keyword that has none: by preference, one whose slot is taken.
    pub fn place<'v>(
        &self,
        positional: &[&'v Object],
        keywords: impl Iterator<Item = (&'v Str, &'v Object)>,
        slots: &mut [Option<&'v Object>],
    ) -> Option<&'v Str> {
        slots.iter_mut().zip(positional).take(self.positional).for_each(|(slot, value)| *slot = Some(value));
        let (mut repeated, mut unknown) = (None, None);
        for (keyword, value) in keywords {
            match self.position(keyword).map(|index| &mut slots[index]) {
                Some(Some(_)) => repeated = repeated.or(Some(keyword)),
                Some(slot) => *slot = Some(value),
                None => unknown = unknown.or(Some(keyword)),
            }
        }
        repeated.or(unknown)
    }

    fn position(&self, keyword: &Str) -> Option<usize> {
        let keyword = keyword.to_str().map_err(Raised::clear).ok()?.as_bytes();
        (self.positional_only..self.names.len()).find(|&index| self.names[index].spells(keyword))
    }

    /// The error for a required parameter that has no value.
    #[cold]
    pub fn missing(&self, index: usize, given: usize) -> Raised {
        if index < self.positional_only {
            let least = self.least_positional.min(self.positional_only);
            let bound = if least < self.positional || self.variadic { "at least " } else { "exactly " };
            return self.takes(bound, least, "positional ", given);
        }
        let (function, name) = (self.callee("function"), String::from_utf8_lossy(self.names[index].as_ref()));
        raise!(TypeError, "{function} missing required argument '{name}' (pos {})", index + 1)
    }

    /// The error for the keyword that [`Self::place`] gave.
    #[cold]
    pub fn reject(&self, keyword: &Str) -> Raised {
        if let Some(index) = self.position(keyword) {
            let (function, position) = (self.callee("function"), index + 1);
            return raise!(TypeError, "argument for {function} given by name ('{keyword}') and position ({position})");
        }
        let decode = |name: &N| codecs::decode(name.as_ref(), "utf-8", "strict");
        let Ok(names) = HeapVec::try_collect(self.names[self.positional_only..].iter().map(decode)) else {
            return Raised;
        };
        let nearest = crate::runtime::closest_name(keyword, names.iter().map(|name| &**name));
        let hint = nearest.map(|name| format!(". Did you mean '{name}'?")).unwrap_or_default();
        raise!(TypeError, "{} got an unexpected keyword argument '{keyword}'{hint}", self.callee("this function"))
    }

    /// The function as errors name it.
    pub fn callee(&self, anonymous: &'static str) -> Cow<'static, str> {
        self.function.map_or(anonymous.into(), |name| format!("{}()", String::from_utf8_lossy(name)).into())
    }

    #[cold]
    pub fn takes(&self, bound: &str, count: usize, kind: &str, given: usize) -> Raised {
        let function = self.callee("function");
        raise!(TypeError, "{function} takes {bound}{count} {kind}argument{} ({given} given)", plural(count))
    }
}
