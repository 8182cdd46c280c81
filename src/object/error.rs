//! Raising and catching. A raised exception lives in the thread state, and [`Raised`] says that one is there.

use std::fmt;

use super::{Layout, Object, Owned, Type, flags, thread};
use crate::types::{BaseException, Str, Tuple, exc};

/// An exception is set in the thread state.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Raised;

pub type PyResult<T> = Result<T, Raised>;

/// Runs `last` whatever came of `first`, as a `finally` clause does.
pub fn then_always<T>(first: PyResult<T>, last: impl FnOnce() -> PyResult<()>) -> PyResult<T> {
    match (first.map_err(Raised::take), last()) {
        (Ok(value), ended) => ended.map(|()| value),
        (Err(earlier), Ok(())) => Err(earlier.restore()),
        (Err(earlier), Err(raised)) => Err(raised.during(earlier)),
    }
}

impl Raised {
    /// Catches the exception.
    pub fn take(self) -> Owned<BaseException> {
        thread().exception.take().unwrap_or_else(|| raise!(SystemError, "error return without exception set").take())
    }

    /// Whether the exception is an instance of `class`. It stays raised.
    pub fn is(self, class: &Type) -> bool {
        thread().exception.get().is_some_and(|exception| exception.has_type(class))
    }

    pub fn clear(self) {
        thread().exception.set(None);
    }

    /// Turns the silent end of a `next` slot into a `StopIteration`.
    pub fn or_stop_iteration(self) -> Self {
        if thread().exception.is_set() { self } else { raise!(StopIteration) }
    }

    /// Adds a note to the raised exception.
    pub fn with_note(self, note: fmt::Arguments<'_>) -> Self {
        let exception = self.take();
        match Str::format(note).and_then(|note| exception.add_note(&note)) {
            Ok(()) => exception.restore(),
            Err(raised) => raised.during(exception),
        }
    }

    /// Adds `from cause` to the raised exception.
    pub fn caused_by(self, cause: Owned<BaseException>) -> Self {
        let exception = self.take();
        exception.context.set(cause.to_object());
        exception.cause.set(cause.into_object());
        exception.suppress_context.set(true);
        exception.restore()
    }

    /// Records that the exception was raised while `context` was being handled.
    pub fn during(self, context: Owned<BaseException>) -> Self {
        let exception = self.take();
        exception.chain_to(&context);
        exception.restore()
    }
}

pub trait Catch<T> {
    /// Catches an exception of that class, giving `None`. Any other stays raised.
    fn catch(self, class: &Type) -> PyResult<Option<T>>;
}

impl<T> Catch<T> for PyResult<T> {
    #[inline]
    fn catch(self, class: &Type) -> PyResult<Option<T>> {
        match self {
            Ok(value) => Ok(Some(value)),
            Err(raised) if raised.is(class) => {
                raised.clear();
                Ok(None)
            }
            Err(raised) => Err(raised),
        }
    }
}

impl BaseException {
    /// Raises the exception anew, with the one being handled as its context.
    pub fn raise(&self) -> Raised {
        if let Some(handled) = thread().handled_exception() {
            self.chain_to(&handled);
        }
        self.restore()
    }

    /// Raises the exception exactly as it is: the reverse of [`Raised::take`].
    pub fn restore(&self) -> Raised {
        thread().exception.set(self.retain());
        Raised
    }

    /// Sets `__context__`, first cutting the link that would close a cycle.
    pub fn chain_to(&self, context: &BaseException) {
        if self.is(context) {
            return;
        }
        let next = |it: &Self| it.context.get().and_then(|context| context.downcast_into::<Self>().ok());
        // `slow` goes at half the pace, and meets `link` if the chain already has a cycle.
        let (mut link, mut slow, mut advance) = (context.retain(), context.retain(), false);
        while let Some(following) = next(&link) {
            if following.is(self) {
                link.context.set(None);
                break;
            }
            link = following;
            if link.is(&slow) {
                break;
            }
            if advance {
                slow = next(&slow).unwrap_or(slow);
            }
            advance = !advance;
        }
        self.context.set(context.to_object());
    }

    /// Whether an `except` clause for `pattern`, a class or a tuple of them, would catch this.
    pub fn matches(&self, pattern: &Object) -> bool {
        match pattern.downcast::<Tuple>() {
            Some(patterns) => patterns.iter().any(|it| it.downcast::<Type>().is_some_and(|class| self.has_type(class))),
            None => pattern.downcast::<Type>().is_some_and(|class| self.has_type(class)),
        }
    }
}

impl Object {
    /// The exception that an operand of `raise` stands for: itself, or a new instance if it is the class of one.
    #[inline]
    pub fn to_exception(&self, role: &str) -> PyResult<Owned<BaseException>> {
        match (self.downcast::<BaseException>(), self.downcast::<Type>()) {
            (Some(exception), _) => Ok(exception.retain()),
            (_, Some(class)) if class.is_exception_class() => class.new_exception(&[]),
            _ => Err(raise!(TypeError, "{role} must derive from BaseException")),
        }
    }
}

impl Type {
    pub fn is_exception_class(&self) -> bool {
        self.has(flags::EXCEPTION_SUBCLASS)
    }

    /// Calls this exception class.
    pub fn new_exception(&self, args: &[&Object]) -> PyResult<Owned<BaseException>> {
        if let Some(plain) = BaseException::of_plain_class(self, args) {
            return plain;
        }
        Object::call(self, args)?.downcast_into().map_err(|other| match self.as_object().repr() {
            Ok(class) => raise!(
                TypeError,
                "calling {class} should have returned an instance of BaseException, not {}",
                other.type_name()
            ),
            Err(raised) => raised,
        })
    }

    /// The instance of this class that `value` stands for: itself, or one made of its items, of nothing, or of it.
    pub fn exception_for(&self, value: Option<&Object>) -> PyResult<Owned<BaseException>> {
        let Some(value) = value.and_then(Object::unless_none) else { return self.new_exception(&[]) };
        match value.downcast::<BaseException>().filter(|exception| exception.has_type(self)) {
            Some(exception) => Ok(exception.retain()),
            None => self.new_exception(value.downcast::<Tuple>().map_or(&[value][..], Tuple::as_slice)),
        }
    }

    /// Raises an instance of this exception class.
    #[cold]
    pub fn raise(&self, args: &[&Object]) -> Raised {
        Raised.clear();
        self.new_exception(args).map_or_else(|raised| raised, |exception| exception.raise())
    }

    /// What `raise!` calls.
    #[cold]
    #[inline(never)]
    pub fn raise_message(&self, message: fmt::Arguments<'_>) -> Raised {
        Str::format(message).map_or_else(|raised| raised, |message| self.raise(&[&message]))
    }
}

/// Raises `MemoryError`, which works at the limit too.
#[cold]
#[inline(never)]
pub fn no_memory() -> Raised {
    let thread = thread();
    if !thread.out_of_memory.replace(true) {
        let _: Raised = thread.heap().with_margin(|| thread.with_stack_reserve(|| exc::MemoryError.raise(&[])));
        thread.out_of_memory.set(false);
        if thread.exception.is_set() {
            return Raised;
        }
    }
    thread.instance().spare_memory_error.get().map_or(Raised, |spare| spare.restore())
}

/// Raises `KeyError(key)`.
#[cold]
pub fn key_error(key: &Object) -> Raised {
    exc::KeyError.raise(&[key])
}

/// Runs `work` with the raised exception set aside, and then puts that back in place of any other.
#[inline(always)]
pub fn keeping_exception<T>(work: impl FnOnce() -> T) -> T {
    let raised = thread().exception.take();
    let result = work();
    thread().exception.set(raised);
    result
}
