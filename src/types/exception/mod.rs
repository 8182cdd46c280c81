//! Exceptions: the base layout, and the built-in classes.

pub mod exc;
mod group;
mod os;
mod simple;
mod syntax;
mod unicode;

use std::cell::Cell;

pub use group::{BaseExceptionGroup, exception_group, match_group, prepare_reraise_star};
pub use os::{OSError, os_error, os_error_as};
pub use simple::{
    AttributeError, ImportError, NameError, StopIteration, SystemExit, import_error, name_missing_attribute,
    raise_stop_iteration, take_return_value,
};
pub use syntax::SyntaxError;
pub use unicode::{UnicodeDecodeError, UnicodeEncodeError, UnicodeError, UnicodeTranslateError};

use super::class::instance::DICT_PROPERTY;
use crate::interp::Traceback;
use crate::object::attribute::attribute_name;
use crate::object::boundary::assigned_flag;
use crate::object::flags;
use crate::prelude::*;

/// `PyBaseExceptionObject`. Zeroes are valid for it, and for every layout that extends it.
#[layout]
pub struct BaseException {
    base: Object,
    #[dict]
    pub dict: Field<Dict>,
    pub args: Field<Tuple>,
    notes: Field,
    /// A traceback, `None` or nothing.
    pub traceback: Field,
    pub context: Field,
    pub cause: Field,
    pub suppress_context: Cell<bool>,
}

pin_layout!(BaseException: 72, dict @ 16, args @ 24, traceback @ 40, context @ 48, cause @ 56, suppress_context @ 64);

/// An instance of `class` that has these arguments, and nothing else yet.
fn allocate<T: Class>(class: &Type, args: &[&Object]) -> PyResult<Owned<T>> {
    let exception = BaseException::construct(class, Args::new(args))?.downcast_into();
    exception.map_err(|_| raise!(TypeError, "{} is not a subtype of {}", class.name(), T::type_object().name()))
}

/// The value for `__context__` or `__cause__`.
fn linked(value: Option<&Object>, role: &str) -> PyResult<Option<Owned>> {
    match value.ok_or_else(|| raise!(TypeError, "__{role}__ may not be deleted"))?.unless_none() {
        Some(other) if !other.is_a::<BaseException>() => {
            Err(raise!(TypeError, "exception {role} must be None or derive from BaseException"))
        }
        exception => Ok(exception.map(Object::retain)),
    }
}

/// The base of all exceptions.
#[class(
    name = "BaseException", subclass_flag = EXCEPTION_SUBCLASS, flags(BASE_TYPE), include(DICT_PROPERTY),
    ends_quietly = true
)]
impl BaseException {
    /// The arguments are kept here already, for a subclass whose `__init__` does not pass them on.
    #[slot(new)]
    #[expect(unsafe_code)]
    fn construct(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        let arguments = Tuple::new(args.positional())?;
        // SAFETY: the instance is new, and zeroes are valid for an exception.
        let exception = unsafe { Owned::from_raw(class.allocate_zeroed::<Self>(0)?) };
        exception.args.set(arguments);
        Ok(exception)
    }

    #[slot(init)]
    fn init_plain(&self, args: Args<'_>) -> PyResult<()> {
        if args.has_keywords() {
            args.reject_keywords(self.type_name())?;
        }
        self.keep_arguments(args.positional())
    }

    fn keep_arguments(&self, given: &[&Object]) -> PyResult<()> {
        let kept = self.arguments();
        if !kept.iter().map(Object::id).eq(given.iter().map(|it| it.id())) {
            self.args.set(Tuple::new(given)?);
        }
        Ok(())
    }

    #[getter(name = "args")]
    pub fn arguments(&self) -> Owned<Tuple> {
        self.args.get().unwrap_or_else(|| Tuple::empty().retain())
    }

    #[setter]
    fn set_args(&self, value: Option<&Object>) -> PyResult<()> {
        self.args.set(value.ok_or_else(|| raise!(TypeError, "args may not be deleted"))?.to_tuple()?);
        Ok(())
    }

    #[slot(str)]
    fn plain_text(&self) -> PyResult<Owned<Str>> {
        let arguments = self.arguments();
        match arguments.as_slice() {
            [] => Ok(Str::empty().retain()),
            [only] => only.str(),
            _ => arguments.as_object().str(),
        }
    }

    #[slot(repr)]
    fn plain_repr(&self) -> PyResult<Owned<Str>> {
        let (arguments, class) = (self.arguments(), self.class().retain());
        let (open, shown, close) = match arguments.as_slice() {
            [only] => ("(", only.repr()?, ")"),
            _ => ("", arguments.as_object().repr()?, ""),
        };
        Str::format(format_args!("{}{open}{shown}{close}", class.short_name()))
    }

    /// What `__reduce__` gives, for the arguments and the state that rebuild the exception.
    fn reduce_to(&self, arguments: &Tuple, state: Option<Owned<Dict>>) -> PyResult<Owned> {
        match state {
            Some(state) => (self.class(), arguments, state).into_py(),
            None => (self.class(), arguments).into_py(),
        }
    }

    /// The dict together with those of these fields that are set, unless there is nothing at all.
    fn state_with(&self, fields: &[(&str, Option<Owned>)]) -> PyResult<Option<Owned<Dict>>> {
        if fields.iter().all(|(_, value)| value.is_none()) {
            return Ok(self.dict.get());
        }
        let state = self.dict.get().map_or_else(Dict::new, |dict| dict.duplicate())?;
        fields
            .iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)))
            .try_for_each(|(name, value)| state.set_str(name, value))?;
        Ok(Some(state))
    }

    /// Describes the exception to pickle.
    #[method(name = "__reduce__")]
    fn reduce_exception(&self) -> PyResult<Owned> {
        self.reduce_to(&self.arguments(), self.dict.get())
    }

    /// Restores the attributes that pickle saved.
    #[method]
    fn __setstate__(&self, state: &Object) -> PyResult<()> {
        let Some(state) = state.unless_none() else { return Ok(()) };
        let state = state.downcast::<Dict>().ok_or_else(|| raise!(TypeError, "state is not a dictionary"))?;
        state.entries().try_for_each(|(name, value)| self.set_attr(attribute_name(&name)?, &value))
    }

    /// Sets __traceback__, and returns the exception.
    #[method]
    fn with_traceback(&self, tb: &Object) -> PyResult<&Self> {
        self.set___traceback__(Some(tb)).map(|()| self)
    }

    /// Adds a line that tracebacks show after the message.
    #[method]
    pub fn add_note(&self, note: &Str) -> PyResult<()> {
        let Some(notes) = self.find_attr(name!("__notes__"))? else {
            return self.set_attr(name!("__notes__"), &*List::collect([note])?);
        };
        notes
            .downcast::<List>()
            .ok_or_else(|| raise!(TypeError, "Cannot add note: __notes__ is not a list"))?
            .push(note.to_object())
    }

    #[getter]
    fn __traceback__(&self) -> Owned {
        self.traceback.get_or_none()
    }

    #[setter]
    pub fn set___traceback__(&self, value: Option<&Object>) -> PyResult<()> {
        let value = value.ok_or_else(|| raise!(TypeError, "__traceback__ may not be deleted"))?.unless_none();
        if value.is_some_and(|value| !value.is_exact::<Traceback>()) {
            return Err(raise!(TypeError, "__traceback__ must be a traceback or None"));
        }
        self.traceback.set(value.map(Object::retain));
        Ok(())
    }

    /// The exception that was being handled when this one was raised.
    #[getter]
    fn __context__(&self) -> Owned {
        self.context.get_or_none()
    }

    #[setter]
    fn set___context__(&self, value: Option<&Object>) -> PyResult<()> {
        linked(value, "context").map(|context| self.context.set(context))
    }

    /// The exception that this one was raised from.
    #[getter]
    fn __cause__(&self) -> Owned {
        self.cause.get_or_none()
    }

    #[setter]
    fn set___cause__(&self, value: Option<&Object>) -> PyResult<()> {
        self.cause.set(linked(value, "cause")?);
        self.suppress_context.set(true);
        Ok(())
    }

    #[getter]
    fn __suppress_context__(&self) -> bool {
        self.suppress_context.get()
    }

    #[setter]
    fn set___suppress_context__(&self, value: Option<&Object>) -> PyResult<()> {
        assigned_flag(value).map(|value| self.suppress_context.set(value))
    }
}

impl BaseException {
    /// What calling a class gives, if it is built in and does no more than keep its arguments.
    #[inline]
    pub fn of_plain_class(class: &Type, args: &[&Object]) -> Option<PyResult<Owned<Self>>> {
        (class.has(flags::SHARED)
            && class.has(flags::READY)
            && class.construction() == Self::type_object().construction())
        .then(|| Self::construct(class, Args::new(args)))
    }
}
