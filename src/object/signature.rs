//! Binding a call's arguments to a native function's parameters, with CPython's errors.

use super::{Args, FromPy, Mismatch, Object, PyResult, Raised};

pub struct Signature {
    /// The type or module that has the function.
    pub owner: &'static str,
    /// Empty for a constructor.
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    pub positional_only: usize,
    /// How many parameters can be given by position.
    pub positional: usize,
    /// A bit for each parameter that has no default.
    pub required: u32,
    /// Whether it takes further positional arguments.
    pub variadic: bool,
}

/// The ending of a noun that follows this number.
pub fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

impl Signature {
    #[inline(always)]
    const fn least_positional(&self) -> usize {
        let leading = self.required.trailing_ones() as usize;
        if leading < self.positional { leading } else { self.positional }
    }

    /// The value given for each parameter. A required one is never `None`.
    #[inline(always)]
    pub fn bind<'a, const N: usize>(&self, args: Args<'a>) -> PyResult<[Option<&'a Object>; N]> {
        let given = args.values();
        let needed = (u32::BITS - self.required.leading_zeros()) as usize;
        let fits =
            needed <= self.positional && given.len() >= needed && (self.variadic || given.len() <= self.positional);
        let mut slots = [None; N];
        if fits && !args.has_keywords() {
            let mut index = 0;
            while index < self.positional {
                slots[index] = given.get(index).copied();
                index += 1;
            }
            return Ok(slots);
        }
        self.bind_slowly(args, &mut slots).map(|()| slots)
    }

    /// The positional arguments past the named parameters.
    #[inline(always)]
    pub fn rest<'a>(&self, args: Args<'a>) -> &'a [&'a Object] {
        args.positional().get(self.positional..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn convert<'a, T: FromPy<'a>>(&self, index: usize, value: &'a Object) -> PyResult<T> {
        T::from_py(value).map_err(|mismatch| self.reject(index, value, mismatch))
    }

    fn short_owner(&self) -> &str {
        self.owner.rsplit('.').next().unwrap_or(self.owner)
    }

    fn function(&self) -> &str {
        if self.name.is_empty() { self.short_owner() } else { self.name }
    }

    #[cold]
    fn reject(&self, index: usize, value: &Object, mismatch: Mismatch) -> Raised {
        let Mismatch::Expected(expected) = mismatch else { return Raised };
        let which = match self.parameters {
            names if index >= self.positional_only => format!("argument '{}'", names[index]),
            [_] if self.required == 1 && !self.name.is_empty() => "argument".to_owned(),
            _ => format!("argument {}", index + 1),
        };
        let found = if value.is_none() { "None" } else { value.type_name() };
        raise!(TypeError, "{}() {which} must be {expected}, not {found}", self.function())
    }

    #[inline(never)]
    fn bind_slowly<'a>(&self, args: Args<'a>, slots: &mut [Option<&'a Object>]) -> PyResult<()> {
        if self.positional_only == self.parameters.len() {
            return Err(self.positional_only_error(args));
        }
        self.check_counts(args)?;
        let function = self.function();
        slots.iter_mut().zip(args.positional()).take(self.positional).for_each(|(slot, value)| *slot = Some(value));
        let mut unknown = None;
        for (name, value) in args.keywords() {
            match (self.positional_only..slots.len()).find(|&index| *name == *self.parameters[index]) {
                Some(index) if slots[index].is_some() => {
                    let position = index + 1;
                    return Err(raise!(
                        TypeError,
                        "argument for {function}() given by name ('{name}') and position ({position})"
                    ));
                }
                Some(index) => slots[index] = Some(value),
                None => unknown = unknown.or(Some(name)),
            }
        }
        if let Some(index) = (0..slots.len()).find(|&index| self.required >> index & 1 == 1 && slots[index].is_none()) {
            let (name, position) = (self.parameters[index], index + 1);
            return Err(raise!(TypeError, "{function}() missing required argument '{name}' (pos {position})"));
        }
        unknown
            .map_or(Ok(()), |name| Err(raise!(TypeError, "{function}() got an unexpected keyword argument '{name}'")))
    }

    fn check_counts(&self, args: Args<'_>) -> PyResult<()> {
        let (function, given, total, most) =
            (self.function(), args.positional().len(), args.values().len(), self.parameters.len());
        let takes = |bound: &str, count: usize| {
            let s = plural(count);
            Err(raise!(TypeError, "{function}() takes {bound} {count} positional argument{s} ({given} given)"))
        };
        let least = self.least_positional().min(self.positional_only);
        if !self.variadic && total > most {
            let (kind, s) = (if given == 0 { "keyword " } else { "" }, plural(most));
            Err(raise!(TypeError, "{function}() takes at most {most} {kind}argument{s} ({total} given)"))
        } else if !self.variadic && given > 0 && self.positional == 0 {
            Err(raise!(TypeError, "{function}() takes no positional arguments"))
        } else if !self.variadic && given > self.positional {
            takes(if self.least_positional() < self.positional { "at most" } else { "exactly" }, self.positional)
        } else if given < least {
            takes(if least < self.positional || self.variadic { "at least" } else { "exactly" }, least)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn positional_only_error(&self, args: Args<'_>) -> Raised {
        let (function, given, least, most) =
            (self.function(), args.values().len(), self.least_positional(), self.positional);
        let is_constructor = self.name.is_empty();
        let qualified = match self.short_owner() {
            owner if is_constructor || owner == "builtins" => function.to_owned(),
            owner => format!("{owner}.{function}"),
        };
        match (least, most) {
            _ if args.has_keywords() => raise!(TypeError, "{qualified}() takes no keyword arguments"),
            (0, 0) if is_constructor => raise!(TypeError, "{qualified}() takes no arguments"),
            (0, 0) => raise!(TypeError, "{qualified}() takes no arguments ({given} given)"),
            (1, 1) if !is_constructor && !self.variadic => {
                raise!(TypeError, "{qualified}() takes exactly one argument ({given} given)")
            }
            _ => {
                let (bound, count) = match given < least {
                    _ if least == most && !self.variadic => ("", least),
                    true => ("at least ", least),
                    false => ("at most ", most),
                };
                raise!(TypeError, "{function} expected {bound}{count} argument{}, got {given}", plural(count))
            }
        }
    }
}
