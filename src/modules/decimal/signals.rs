//! The exception classes that stand for conditions, and the mappings in which a context keeps its flags and traps.

use std::cell::Cell;

use rvm_decimal::Status;

use super::Made;
use crate::object::state;
use crate::prelude::*;
use crate::runtime::import_from;
use crate::types::class::new_class;

/// Each class with its bases, which are earlier ones or built in.
const CLASSES: [(&str, &[&str], &str); 14] = [
    ("DecimalException", &["ArithmeticError"], "The base of the signals."),
    ("Clamped", &["DecimalException"], "An exponent was changed to fit its range."),
    ("Rounded", &["DecimalException"], "Digits were dropped, though they may all have been zeros."),
    ("Inexact", &["DecimalException"], "Digits other than zeros were dropped."),
    ("Subnormal", &["DecimalException"], "A result was too small to have the full precision."),
    ("Underflow", &["Inexact", "Rounded", "Subnormal"], "A result was subnormal and inexact."),
    ("Overflow", &["Inexact", "Rounded"], "A result was too large."),
    ("DivisionByZero", &["DecimalException", "ZeroDivisionError"], "A number other than zero was divided by zero."),
    ("FloatOperation", &["DecimalException", "TypeError"], "A float was converted or compared."),
    ("InvalidOperation", &["DecimalException"], "An operation has no meaningful result."),
    ("ConversionSyntax", &["InvalidOperation"], "A string is not a number."),
    ("DivisionImpossible", &["InvalidOperation"], "A whole quotient has more digits than the precision."),
    ("DivisionUndefined", &["InvalidOperation", "ZeroDivisionError"], "Zero was divided by zero."),
    ("InvalidContext", &["InvalidOperation"], "A context's settings are not supported."),
];

/// What can be flagged and trapped. Of several that are trapped at once, the first is raised.
const SIGNALS: [(&str, Status); 9] = [
    ("InvalidOperation", Status::INVALID),
    ("FloatOperation", Status::FLOAT_OPERATION),
    ("DivisionByZero", Status::DIVISION_BY_ZERO),
    ("Overflow", Status::OVERFLOW),
    ("Underflow", Status::UNDERFLOW),
    ("Subnormal", Status::SUBNORMAL),
    ("Inexact", Status::INEXACT),
    ("Rounded", Status::ROUNDED),
    ("Clamped", Status::CLAMPED),
];

/// The order in which a context's repr lists them.
const SHOWN_ORDER: [usize; 9] = [8, 0, 2, 6, 1, 3, 7, 5, 4];

/// The conditions that the first signal stands for.
const INVALID_CONDITIONS: [(&str, Status); 4] = [
    ("InvalidOperation", Status::INVALID_OPERATION),
    ("ConversionSyntax", Status::CONVERSION_SYNTAX),
    ("DivisionImpossible", Status::DIVISION_IMPOSSIBLE),
    ("DivisionUndefined", Status::DIVISION_UNDEFINED),
];

/// The classes by name.
pub fn exceptions() -> PyResult<Owned<Dict>> {
    state::<Made>().exceptions.get_or_try_init(|| {
        let classes = Dict::new()?;
        for (name, bases, doc) in CLASSES {
            let base = |name: &&str| match exc::ALL.iter().find(|class| class.name() == *name) {
                Some(built_in) => Ok(Type::retain(built_in)),
                None => class_in(&classes, name),
            };
            let bases = bases.iter().map(base).collect::<PyResult<Vec<_>>>()?;
            classes
                .set_str(name, new_class("decimal", name, &bases.iter().map(|it| &**it).collect::<Vec<_>>(), doc))?;
        }
        Ok(classes)
    })
}

fn class_in(classes: &Dict, name: &str) -> PyResult<Owned<Type>> {
    Ok(classes.get_item(&*Str::interned(name)?)?.extract::<&Type>()?.retain())
}

fn class(name: &str) -> PyResult<Owned<Type>> {
    class_in(&*exceptions()?, name)
}

fn classes_of<'a>(table: impl IntoIterator<Item = &'a (&'a str, Status)>, status: Status) -> PyResult<Owned<List>> {
    List::collect(table.into_iter().filter(|row| status.has_any(row.1)).map(|row| class(row.0)))
}

/// Raises the first signal of some conditions, with a list of them all.
#[cold]
pub fn raise(trapped: Status) -> PyResult<()> {
    let Some((name, _)) = SIGNALS.iter().find(|signal| trapped.has_any(signal.1)) else { return Ok(()) };
    Err(class(name)?.raise(&[&*classes_of(INVALID_CONDITIONS.iter().chain(&SIGNALS[1..]), trapped)?]))
}

fn status_of(signal: &Object) -> PyResult<Status> {
    let is_this = |name| class(name).map(|class| class.is(signal));
    match signal.downcast::<Type>().and_then(|class| SIGNALS.iter().find(|row| row.0 == class.short_name())) {
        Some(&(name, status)) if is_this(name)? => Ok(status),
        _ => Err(raise!(
            KeyError,
            "valid values for signals are:\n  [InvalidOperation, FloatOperation, DivisionByZero,\n   \
             Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped]"
        )),
    }
}

/// The signals that a list names.
pub fn read_list(list: &List) -> PyResult<Status> {
    list.iter().try_fold(Status::NONE, |status, signal| {
        poll()?;
        Ok(status | status_of(&signal)?)
    })
}

/// The signals that are true in a mapping of them all.
pub fn read_mapping(mapping: &Object) -> PyResult<Status> {
    if let Some(signals) = mapping.downcast::<Signals>() {
        return signals.checked();
    }
    let dict = mapping.downcast::<Dict>().ok_or_else(|| raise!(TypeError, "argument must be a signal dict"))?;
    SIGNALS.iter().try_fold(Status::NONE, |status, &(name, signal)| {
        let value = dict.get(&*class(name)?)?.filter(|_| dict.len() == SIGNALS.len());
        let is_set = value.ok_or_else(|| raise!(KeyError, "invalid signal dict"))?.is_true()?;
        Ok(if is_set { status | signal } else { status })
    })
}

#[layout]
pub struct Signals {
    base: Object,
    pub status: Cell<Status>,
    /// Whether it belongs to a context. One that a script made never does.
    pub is_valid: Cell<bool>,
}

impl Signals {
    /// A `SignalDict`, which has the rest of its methods from `MutableMapping`.
    pub fn of(status: Status) -> PyResult<Owned<Self>> {
        let class = state::<Made>().signal_dict.get_or_try_init(|| {
            let mapping = import_from("collections.abc", name!("MutableMapping"))?;
            new_class("abc", "SignalDict", &[Self::type_object(), mapping.extract()?], "")
        })?;
        Self { base: Object::blank(), status: Cell::new(status), is_valid: true.into() }.allocate_as(&class)
    }

    fn checked(&self) -> PyResult<Status> {
        if self.is_valid.get() { Ok(self.status.get()) } else { Err(raise!(ValueError, "invalid signal dict")) }
    }

    pub fn to_list(&self) -> PyResult<Owned<List>> {
        classes_of(&SIGNALS, self.status.get())
    }

    pub fn names(&self) -> String {
        let set = SHOWN_ORDER.iter().map(|&index| SIGNALS[index]).filter(|signal| self.status.get().has_any(signal.1));
        set.map(|signal| signal.0).collect::<Vec<_>>().join(", ")
    }
}

#[class(name = "decimal.SignalDictMixin", flags(BASE_TYPE))]
impl Signals {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), status: Cell::default(), is_valid: false.into() }.allocate_as(class)
    }

    /// A plain dict with the same items.
    #[method]
    fn copy(&self) -> PyResult<Owned<Dict>> {
        let (status, dict) = (self.checked()?, Dict::new()?);
        SIGNALS.iter().try_for_each(|&(name, signal)| dict.set(&*class(name)?, Bool::of(status.has_any(signal))))?;
        Ok(dict)
    }

    #[slot]
    fn mapping_length(&self) -> PyResult<usize> {
        self.checked().map(|_| SIGNALS.len())
    }

    #[slot]
    fn subscript(&self, signal: &Object) -> PyResult<bool> {
        Ok(self.checked()?.has_any(status_of(signal)?))
    }

    #[slot]
    fn set_subscript(&self, signal: &Object, value: Option<&Object>) -> PyResult<()> {
        self.checked()?;
        let value = value.ok_or_else(|| raise!(ValueError, "signal keys cannot be deleted"))?;
        let (signal, is_set) = (status_of(signal)?, value.is_true()?);
        self.status.update(|status| if is_set { status | signal } else { status.without(signal) });
        Ok(())
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        self.copy()?.get_iter()
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<String> {
        let status = self.checked()?;
        let item = |(name, signal)| {
            format!("<class 'decimal.{name}'>:{}", if status.has_any(signal) { "True" } else { "False" })
        };
        Ok(format!("{{{}}}", SIGNALS.map(item).join(", ")))
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let own = self.checked()?;
        let is_mapping = other.is_a::<Self>() || other.is_a::<Dict>();
        let other = if is_mapping { read_mapping(other).catch(exc::KeyError)? } else { None };
        let equal = other.map(|other| SIGNALS.iter().all(|signal| own.has_any(signal.1) == other.has_any(signal.1)));
        or_not_implemented(equal.and_then(|equal| op.of_equality(equal)))
    }
}
