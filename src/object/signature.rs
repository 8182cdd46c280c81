//! The constant description of a native function's parameters, by which the binding macros bind a call.

use super::{Args, FromPy, Mismatch, Object, Parameters, PyResult, Raised, wrong_count, wrong_type};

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
        wrong_type(self.function(), &which, expected, value)
    }

    #[inline(never)]
    fn bind_slowly<'a>(&self, args: Args<'a>, slots: &mut [Option<&'a Object>]) -> PyResult<()> {
        if self.positional_only == self.parameters.len() {
            return Err(self.positional_only_error(args));
        }
        let parameters = Parameters {
            function: Some(self.function().as_bytes()),
            names: self.parameters,
            positional_only: self.positional_only,
            positional: self.positional,
            least_positional: self.least_positional(),
            is_flexible: self.least_positional() < self.positional,
            variadic: self.variadic,
        };
        parameters.bind(args, slots, |index| self.required >> index & 1 == 1)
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
            _ => wrong_count(function, given, least, if self.variadic { usize::MAX } else { most }),
        }
    }
}
