//! Raising and handling.

use crate::interp::machine::{Exit, Machine, Step};
use crate::interp::slot::Slot;
use crate::prelude::*;
use crate::types::exception;

/// Whether any class that an `except` clause names passes a test, unless it names something that is no exception's class.
#[inline(always)]
fn any_named(pattern: &Object, test: impl Fn(&Type) -> bool) -> Option<bool> {
    let members = pattern.downcast::<Tuple>().map_or(std::slice::from_ref(&pattern), Tuple::as_slice);
    members.iter().try_fold(false, |found, member| {
        member.downcast::<Type>().filter(|class| class.is_exception_class()).map(|class| found || test(class))
    })
}

#[inline]
pub(crate) fn is_caught(exception: &Object, pattern: &Object) -> Option<bool> {
    any_named(pattern, |class| exception.has_type(class))
}

fn not_catchable() -> Raised {
    raise!(TypeError, "catching classes that do not inherit from BaseException is not allowed")
}

impl Machine<'_> {
    /// `exception, cause --`, with as many of the two as the argument says.
    pub fn raise_varargs(&mut self) -> Step {
        if self.arg == 0 {
            let handled =
                thread().handled_exception().ok_or_else(|| raise!(RuntimeError, "No active exception to reraise"))?;
            let _: Raised = handled.restore();
            return Err(Exit::Reraised);
        }
        let exception = self.peek(self.arg - 1).to_exception("exceptions")?;
        if self.arg == 2 {
            let cause = self.peek(0).unless_none().map(|cause| cause.to_exception("exception causes")).transpose()?;
            exception.cause.set(cause.map(Owned::into_object));
            exception.suppress_context.set(true);
        }
        Err(exception.raise().into())
    }

    /// `offset, others, exception -- offset, others`. With an argument, the frame goes back to naming that offset.
    pub fn reraise(&mut self) -> Step {
        let exception = self.operand::<BaseException>(0)?;
        if self.arg != 0 {
            let code = self.frame.code();
            let offset =
                self.peek_optional(self.arg).and_then(|it| usize::try_from(it.exact::<Int>()?.compact()?).ok());
            let offset = offset.filter(|&offset| offset < code.units().len());
            let offset = offset.ok_or_else(|| raise!(SystemError, "bad bytecode: RERAISE has no offset to restore"))?;
            self.frame.ip.set(code.executable.start().wrapping_add(offset));
        }
        let _: Raised = exception.restore();
        Err(Exit::Reraised)
    }

    /// `exception -- previously handled exception, exception`
    pub fn push_exc_info(&mut self) -> Step {
        let exception = self.operand::<BaseException>(0)?.to_object();
        let previous = thread().handled_top().value.replace(exception);
        self.produce_slot(0, self.entry(0).replace(previous.map_or(Slot::borrowed(none()), Slot::owned)))
    }

    /// `previously handled exception --`
    pub fn pop_except(&mut self) -> Step {
        thread().handled_top().value.set(Some(self.pop()).filter(|previous| !previous.is_none()));
        Ok(())
    }

    /// `exception, pattern -- exception, bool`
    pub fn check_exc_match(&mut self) -> Step {
        self.compute(1, |it| is_caught(it.peek(1), it.peek(0)).ok_or_else(not_catchable))
    }

    /// `exception, pattern -- rest, match`
    pub fn check_eg_match(&mut self) -> Step {
        let (raised, pattern) = (self.peek(1), self.peek(0));
        if any_named(pattern, |class| class.is_subtype(exc::BaseExceptionGroup)).ok_or_else(not_catchable)? {
            let advice = "Use except instead.";
            return Err(raise!(TypeError, "catching ExceptionGroups with except* is not allowed. {advice}").into());
        }
        let (matched, rest) = exception::match_group(raised, pattern)?;
        if let Some(group) = matched.downcast::<BaseException>() {
            if !raised.is_a::<exception::BaseExceptionGroup>() {
                crate::interp::Traceback::prepend(group, self.frame)?;
            }
            thread().handled_top().value.set(matched.clone());
        }
        self.produce(2, rest)?;
        self.produce(0, matched)
    }

    /// `exit, manager or null, offset, previous, exception -- the same, result`
    pub fn with_except_start(&mut self) -> Step {
        self.compute(0, |it| {
            let exception = it.operand::<BaseException>(0)?;
            // Counted, since `__exit__` may assign the exception's `__class__`.
            let details: [&Object; 3] = [&exception.class().to_object(), exception, &exception.traceback.get_or_none()];
            match it.peek_optional(3) {
                Some(manager) => Args::new(&details).with_first(manager, |args| it.peek(4).call_with(args)),
                None => it.peek(4).call(&details),
            }
        })
    }
}
