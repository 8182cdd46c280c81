//! `weakref.ref`.

use std::cell::Cell;
use std::mem::offset_of;

use super::Weak;
use crate::object::slots::VectorcallFunction;
use crate::prelude::*;
use crate::types::generic_alias::SUBSCRIPTABLE;

#[layout]
pub struct Reference {
    base: Weak,
    /// Kept, so that a dead reference can still be found in a dict. It is -1 until it is known.
    known_hash: Cell<isize>,
    #[untraced]
    vectorcall: VectorcallFunction,
}

pin_layout!(Reference: 64, vectorcall @ 56);

impl Reference {
    pub fn new(target: &Object, callback: Option<&Object>) -> PyResult<Owned<Self>> {
        Self::new_as(Self::type_object(), target, callback)
    }

    fn new_as(class: &Type, target: &Object, callback: Option<&Object>) -> PyResult<Owned<Self>> {
        let vectorcall = vectorcall!(|this: &Reference, args: Args<'_>| {
            match args.reject_keywords("weakref")?.len() {
                0 => this.target().into_py(),
                given => Err(raise!(TypeError, "weakref expected 0 arguments, got {given}")),
            }
        });
        let make = |base| Self { base, known_hash: Cell::new(-1), vectorcall }.allocate_as(class);
        Weak::obtain(class, target, callback, make)
    }
}

fn target_and_callback<'a>(method: &str, given: &[&'a Object]) -> PyResult<(&'a Object, Option<&'a Object>)> {
    match *given {
        [target] => Ok((target, None)),
        [target, callback] => Ok((target, Some(callback))),
        [] => Err(raise!(TypeError, "{method} expected at least 1 argument, got 0")),
        _ => Err(raise!(TypeError, "{method} expected at most 2 arguments, got {}", given.len())),
    }
}

/// Refers to an object without keeping it alive. Calling it gives the object, or None once that has gone.
#[class(
    name = "weakref.ReferenceType", export = "_PyWeakref_RefType", flags(BASE_TYPE), include(SUBSCRIPTABLE),
    vectorcall_offset = offset_of!(Reference, vectorcall)
)]
impl Reference {
    /// Keywords are left for a subclass's `__init__`.
    #[slot(new)]
    fn construct(class: &Type, args: Args<'_>) -> PyResult<Owned<Self>> {
        let (target, callback) = target_and_callback("__new__", args.positional())?;
        Self::new_as(class, target, callback)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        target_and_callback("__init__", args.reject_keywords("ref")?).map(drop)
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let address = self.id();
        let Some(target) = self.target() else { return Str::format(format_args!("<weakref at {address:#x}; dead>")) };
        let name = target.find_special(name!("__name__"))?;
        let name =
            name.as_deref().and_then(Object::downcast::<Str>).map_or_else(String::new, |name| format!(" ({name})"));
        Str::format(format_args!(
            "<weakref at {address:#x}; to '{}' at {:#x}{name}>",
            target.class().full_name()?,
            target.id()
        ))
    }

    #[slot]
    fn hash(&self) -> PyResult<isize> {
        if self.known_hash.get() != -1 {
            return Ok(self.known_hash.get());
        }
        crate::object::check_stack(" while hashing")?;
        let target = self.target().ok_or_else(|| raise!(TypeError, "weak object has gone away"))?;
        target.hash().inspect(|&hash| self.known_hash.set(hash))
    }

    /// Live references compare as their targets do, and a dead one equals only itself.
    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let Some(other) = other.downcast::<Self>().filter(|_| op.is_equality()) else {
            return or_not_implemented(None::<bool>);
        };
        match self.target().zip(other.target()) {
            Some((left, right)) => left.compare(&right, op),
            None => or_not_implemented(op.of_equality(self.is(other))),
        }
    }

    /// What will be called with the reference when its target goes, or None.
    #[getter]
    fn __callback__(&self) -> Option<Owned> {
        self.callback.get()
    }
}
