//! `decimal.Context`: the settings, and what becomes of the conditions that operations report.

use std::cell::Cell;
use std::ops::RangeInclusive;

use rvm_decimal::{Context as Settings, MAX_EXPONENT, MAX_PRECISION, Rounding, Status, Stopped};

use super::signals::{self, Signals};
use super::{Decimals, Made, Value, conversion, operations};
use crate::object::{Signature, state};
use crate::prelude::*;

/// In the order of the variants.
pub const ROUNDINGS: [(&str, Rounding); 8] = [
    ("ROUND_UP", Rounding::Up),
    ("ROUND_DOWN", Rounding::Down),
    ("ROUND_CEILING", Rounding::Ceiling),
    ("ROUND_FLOOR", Rounding::Floor),
    ("ROUND_HALF_UP", Rounding::HalfUp),
    ("ROUND_HALF_DOWN", Rounding::HalfDown),
    ("ROUND_HALF_EVEN", Rounding::HalfEven),
    ("ROUND_05UP", Rounding::ZeroFiveUp),
];

pub const LOCAL_SIGNATURE: Signature = Signature {
    owner: "decimal",
    name: "localcontext",
    parameters: &["ctx", "prec", "rounding", "Emin", "Emax", "capitals", "clamp", "flags", "traps"],
    positional_only: 0,
    positional: 9,
    required: 0,
    variadic: false,
};

const SIGNATURE: Signature = Signature {
    name: "Context",
    parameters: LOCAL_SIGNATURE.parameters.split_at(1).1,
    positional: 8,
    ..LOCAL_SIGNATURE
};

pub fn rounding_named(name: &Object) -> PyResult<Rounding> {
    let name = name.downcast::<Str>().and_then(Str::as_ascii);
    ROUNDINGS.iter().find(|row| Some(row.0) == name).map(|row| row.1).ok_or_else(|| {
        raise!(
            TypeError,
            "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n   \
             ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]"
        )
    })
}

/// The argument `context`, or else the current one.
#[inline]
pub fn optional_context(argument: Option<&Object>) -> PyResult<Owned<Context>> {
    let Some(argument) = argument.and_then(Object::unless_none) else { return Decimals::getcontext() };
    argument.downcast().map(Context::retain).ok_or_else(|| raise!(TypeError, "optional argument must be a context"))
}

/// The contexts that the module comes with.
#[derive(Clone, Copy)]
pub enum Template {
    Default,
    Basic,
    Extended,
}

impl Template {
    pub fn context(self) -> PyResult<Owned<Context>> {
        state::<Made>().templates[self as usize].get_or_try_init(|| {
            let errors = Status::INVALID | Status::DIVISION_BY_ZERO | Status::OVERFLOW;
            let (precision, rounding, traps) = match self {
                Self::Default => (28, Rounding::HalfEven, errors),
                Self::Basic => (9, Rounding::HalfUp, errors | Status::UNDERFLOW | Status::CLAMPED),
                Self::Extended => (9, Rounding::HalfEven, Status::NONE),
            };
            let settings = Settings { rounding, ..Settings::new(precision, 999_999, -999_999) };
            Context::with(Context::type_object(), settings, true, traps)
        })
    }
}

fn assigned(value: Option<&Object>) -> PyResult<&Object> {
    value.ok_or_else(|| raise!(AttributeError, "context attributes cannot be deleted"))
}

fn integer(value: Option<&Object>, range: RangeInclusive<i64>, complaint: &str) -> PyResult<i64> {
    let value = assigned(value)?.required_int()?.extract::<isize>()? as i64;
    if range.contains(&value) { Ok(value) } else { Err(raise!(ValueError, "{complaint}")) }
}

#[layout]
pub struct Context {
    base: Object,
    /// Its status stays empty: the flags have that.
    settings: Cell<Settings>,
    pub capitals: Cell<bool>,
    flags: Owned<Signals>,
    traps: Owned<Signals>,
}

impl Drop for Context {
    fn drop(&mut self) {
        self.flags.is_valid.set(false);
        self.traps.is_valid.set(false);
    }
}

impl Context {
    pub fn with(class: &Type, settings: Settings, capitals: bool, traps: Status) -> PyResult<Owned<Self>> {
        let (flags, traps) = (Signals::of(Status::NONE)?, Signals::of(traps)?);
        Self { base: Object::blank(), settings: settings.into(), capitals: capitals.into(), flags, traps }
            .allocate_as(class)
    }

    fn fresh_copy_as(&self, class: &Type) -> PyResult<Owned<Self>> {
        Self::with(class, self.settings(), self.capitals.get(), self.traps.status.get())
    }

    /// A copy with no flags set.
    pub fn fresh_copy(&self) -> PyResult<Owned<Self>> {
        self.fresh_copy_as(Self::type_object())
    }

    #[inline]
    pub fn settings(&self) -> Settings {
        self.settings.get()
    }

    fn change(&self, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.settings();
        change(&mut settings);
        self.settings.set(settings);
    }

    /// Sets the flags of some conditions, whether or not they are trapped.
    #[inline]
    pub fn flag(&self, status: Status) {
        self.flags.status.update(|flags| flags | status);
    }

    /// Sets the flags of some conditions, and raises those that are trapped.
    #[inline]
    pub fn signal(&self, status: Status) -> PyResult<()> {
        self.flag(status);
        let trapped = status & self.traps.status.get();
        if trapped == Status::NONE { Ok(()) } else { signals::raise(trapped) }
    }

    /// Does some arithmetic, and signals what befell it.
    #[inline]
    pub fn run<T>(&self, work: impl FnOnce(&mut Settings) -> Result<T, Stopped>) -> PyResult<T> {
        let mut settings = self.settings();
        let result = work(&mut settings)?;
        self.signal(settings.status).map(|()| result)
    }

    /// Sets the attributes that the constructor takes, but for those that are None.
    pub fn configure(&self, arguments: [Option<&Object>; 8]) -> PyResult<()> {
        let [numbers @ .., flags, traps] = arguments.map(|argument| argument.and_then(Object::unless_none));
        let setters =
            [Self::set_prec, Self::set_rounding, Self::set_emin, Self::set_emax, Self::set_capitals, Self::set_clamp];
        setters.iter().zip(numbers).filter(|it| it.1.is_some()).try_for_each(|(set, value)| set(self, value))?;
        for (signals, value) in [(&self.traps, traps), (&self.flags, flags)] {
            if let Some(value) = value {
                signals.status.set(value.downcast().map_or_else(|| signals::read_mapping(value), signals::read_list)?);
            }
        }
        Ok(())
    }
}

/// The precision, rounding and range that arithmetic follows. Its flags record conditions, and its traps say which of
/// them raise exceptions. What is not given comes from `DefaultContext`.
#[class(
    name = "decimal.Context",
    flags(BASE_TYPE),
    include(operations::OF_CONTEXT),
    doc_signature = "(prec=None, rounding=None, Emin=None, Emax=None, capitals=None, clamp=None, flags=None, traps=None)"
)]
impl Context {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        let model = Template::Default.context()?;
        model.fresh_copy_as(class).inspect(|context| context.flag(model.flags.status.get()))
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        self.configure(SIGNATURE.bind(args)?)
    }

    /// The most digits that a result has.
    #[getter]
    fn prec(&self) -> i64 {
        self.settings().precision
    }

    #[setter]
    fn set_prec(&self, value: Option<&Object>) -> PyResult<()> {
        let value = integer(value, 1..=MAX_PRECISION, "valid range for prec is [1, MAX_PREC]");
        value.map(|value| self.change(|it| it.precision = value))
    }

    /// The greatest exponent of a result's first digit.
    #[getter(name = "Emax")]
    fn emax(&self) -> i64 {
        self.settings().emax
    }

    #[setter(name = "Emax")]
    fn set_emax(&self, value: Option<&Object>) -> PyResult<()> {
        let value = integer(value, 0..=MAX_EXPONENT, "valid range for Emax is [0, MAX_EMAX]");
        value.map(|value| self.change(|it| it.emax = value))
    }

    /// The least exponent of a normal result's first digit.
    #[getter(name = "Emin")]
    fn emin(&self) -> i64 {
        self.settings().emin
    }

    #[setter(name = "Emin")]
    fn set_emin(&self, value: Option<&Object>) -> PyResult<()> {
        let value = integer(value, -MAX_EXPONENT..=0, "valid range for Emin is [MIN_EMIN, 0]");
        value.map(|value| self.change(|it| it.emin = value))
    }

    /// One of the `ROUND_` constants.
    #[getter]
    fn rounding(&self) -> PyResult<Owned<Str>> {
        Str::interned(ROUNDINGS[self.settings().rounding as usize].0)
    }

    #[setter]
    fn set_rounding(&self, value: Option<&Object>) -> PyResult<()> {
        rounding_named(assigned(value)?).map(|value| self.change(|it| it.rounding = value))
    }

    /// 1 to write exponents with E, and 0 with e.
    #[getter]
    fn capitals(&self) -> u8 {
        self.capitals.get().into()
    }

    #[setter]
    fn set_capitals(&self, value: Option<&Object>) -> PyResult<()> {
        integer(value, 0..=1, "valid values for capitals are 0 or 1").map(|value| self.capitals.set(value == 1))
    }

    /// 1 to keep exponents at or below `Etop()`, by padding with zeros.
    #[getter]
    fn clamp(&self) -> u8 {
        self.settings().clamp.into()
    }

    #[setter]
    fn set_clamp(&self, value: Option<&Object>) -> PyResult<()> {
        integer(value, 0..=1, "valid values for clamp are 0 or 1").map(|value| self.change(|it| it.clamp = value == 1))
    }

    /// For each signal, whether it has occurred.
    #[getter]
    fn flags(&self) -> &Signals {
        &self.flags
    }

    #[setter]
    fn set_flags(&self, value: Option<&Object>) -> PyResult<()> {
        signals::read_mapping(assigned(value)?).map(|status| self.flags.status.set(status))
    }

    /// For each signal, whether it is raised.
    #[getter]
    fn traps(&self) -> &Signals {
        &self.traps
    }

    #[setter]
    fn set_traps(&self, value: Option<&Object>) -> PyResult<()> {
        signals::read_mapping(assigned(value)?).map(|status| self.traps.status.set(status))
    }

    /// The least exponent of a result's last digit: `Emin - prec + 1`.
    #[method(name = "Etiny")]
    fn etiny(&self) -> i64 {
        self.settings().etiny()
    }

    /// The exponent of the last digit of the largest result: `Emax - prec + 1`.
    #[method(name = "Etop")]
    fn etop(&self) -> i64 {
        self.settings().etop()
    }

    /// Sets every flag to False.
    #[method]
    fn clear_flags(&self) {
        self.flags.status.take();
    }

    /// Sets every trap to False.
    #[method]
    fn clear_traps(&self) {
        self.traps.status.take();
    }

    /// A context with the same settings, flags and traps.
    #[method]
    #[method(name = "__copy__")]
    pub fn copy(&self) -> PyResult<Owned<Self>> {
        self.fresh_copy().inspect(|copy| copy.flag(self.flags.status.get()))
    }

    /// Makes a Decimal and rounds it. Unlike the constructor, it allows no spaces or underscores in a string.
    #[method]
    fn create_decimal(&self, #[default(Int::of_byte(0))] num: &Object) -> PyResult<Value> {
        let value = conversion::read(num, false, self)?;
        self.run(|it| value.fit_literal(it))
    }

    /// Makes a Decimal from a float or an int, and rounds it.
    #[method]
    fn create_decimal_from_float(&self, f: &Object) -> PyResult<Value> {
        let value = conversion::from_real(f)?;
        self.run(|it| value.fit(it))
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let (flags, traps) = (self.flags.to_list(), self.traps.to_list());
        let arguments = values![
            self.prec(),
            self.rounding(),
            self.emin(),
            self.emax(),
            self.capitals(),
            self.clamp(),
            flags,
            traps
        ];
        (self.class(), Tuple::try_collect(arguments)).into_py()
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let Settings { precision, emin, emax, .. } = self.settings();
        let (rounding, capitals, clamp) = (self.rounding()?, self.capitals(), self.clamp());
        let (flags, traps) = (self.flags.names(), self.traps.names());
        Str::format(format_args!(
            "Context(prec={precision}, rounding={rounding}, Emin={emin}, Emax={emax}, capitals={capitals}, \
             clamp={clamp}, flags=[{flags}], traps=[{traps}])"
        ))
    }
}
