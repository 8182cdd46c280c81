//! Objects as text: `repr`, `str` and `format`.

use super::slots::UnaryFunction;
use super::{Layout, Object, Owned, Pace, PyResult, check_stack, poll, thread};
use crate::types::Str;

impl Object {
    pub fn repr(&self) -> PyResult<Owned<Str>> {
        check_stack(" while getting the repr of an object")?;
        match self.class().repr.get() {
            Some(slot) => self.text_from(slot, "__repr__"),
            None => Str::format(format_args!("<{} object at {:p}>", self.type_name(), self)),
        }
    }

    /// What the type's `tp_repr` gives, unchecked, if it has one.
    pub fn ask_repr(&self) -> Option<PyResult<Owned>> {
        // SAFETY: the slot is the object's own type's.
        self.class().repr.get().map(|repr| unsafe { repr(self) })
    }

    pub fn str(&self) -> PyResult<Owned<Str>> {
        if let Some(text) = self.exact::<Str>() {
            return Ok(text.retain());
        }
        check_stack(" while getting the str of an object")?;
        self.class().str.get().map_or_else(|| self.repr(), |slot| self.text_from(slot, "__str__"))
    }

    fn text_from(&self, slot: UnaryFunction, method: &str) -> PyResult<Owned<Str>> {
        poll()?;
        // SAFETY: both callers pass a slot of the object's own type.
        let text = unsafe { slot(self) }?.downcast_into();
        text.map_err(|other| raise!(TypeError, "{method} returned non-string (type {})", other.type_name()))
    }

    /// `ascii(self)`.
    pub fn ascii(&self) -> PyResult<Owned<Str>> {
        let text = self.repr()?;
        if text.is_ascii() {
            return Ok(text);
        }
        let mut escaped = crate::types::StrBuilder::new();
        let mut pace = Pace::default();
        for code in text.chars() {
            pace.step()?;
            match code {
                ..0x80 => escaped.push(code),
                0x80..0x100 => write!(escaped, "\\x{code:02x}"),
                0x100..0x10000 => write!(escaped, "\\u{code:04x}"),
                _ => write!(escaped, "\\U{code:08x}"),
            }?;
        }
        escaped.finish()
    }

    /// `format(self, spec)`.
    pub fn format(&self, spec: &Str) -> PyResult<Owned<Str>> {
        if spec.is_empty() && (self.is_exact::<Str>() || self.is_exact::<crate::types::Int>()) {
            return self.str();
        }
        let text = self.call_special(name!("__format__"), &[spec])?;
        let text = text.ok_or_else(|| raise!(TypeError, "Type {} doesn't define __format__", self.type_name()))?;
        text.downcast_into()
            .map_err(|other| raise!(TypeError, "__format__ must return a str, not {}", other.type_name()))
    }
}

/// Runs `show` for a container's `repr`, unless that is already under way further up, which gives `None`.
pub fn unless_being_shown<R>(container: &Object, show: impl FnOnce() -> PyResult<R>) -> PyResult<Option<R>> {
    struct Showing<'a>(&'a Object);

    impl Drop for Showing<'_> {
        fn drop(&mut self) {
            end_showing(self.0);
        }
    }

    begin_showing(container).then(|| Showing(container)).map(|_showing| show()).transpose()
}

/// Notes that a container's `repr` is under way, and tells whether that is news.
pub fn begin_showing(container: &Object) -> bool {
    thread().being_shown.borrow_mut().insert(container.id())
}

pub fn end_showing(container: &Object) {
    thread().being_shown.borrow_mut().remove(&container.id());
}
