//! `method`: a callable bound to its first argument.

use std::cell::Cell;
use std::mem::offset_of;

use super::slot::Slot;
use crate::object::slots::VectorcallFunction;
use crate::prelude::*;

#[layout]
pub struct Method {
    base: Object,
    pub function: Owned,
    pub receiver: Owned,
    #[weaklist]
    weaklist: WeakList,
    #[untraced]
    vectorcall: VectorcallFunction,
}

pin_layout!(Method: 48, function @ 16, receiver @ 24);

impl Method {
    /// If a call's callable is a method and it has no first argument, puts the method's parts in those two places. It
    /// gives the slot that is then to be released.
    ///
    /// # Safety
    /// `callable` is live, and is an object.
    #[inline(always)]
    pub(super) unsafe fn unbind(callable: &Cell<Slot>, first: &Cell<Slot>) -> Option<Slot> {
        // SAFETY: as the caller promises.
        let method = unsafe { callable.get().object() }.exact::<Self>().filter(|_| first.get().is_null())?;
        first.set(Slot::owned(method.receiver.clone()));
        Some(callable.replace(Slot::owned(method.function.clone())))
    }
}

/// A function together with the object that it was got from.
#[class(
    name = "method", export = "PyMethod_Type", vectorcall_offset = offset_of!(Method, vectorcall), ends_quietly = true
)]
impl Method {
    #[inline]
    pub fn new(function: &Object, receiver: &Object) -> PyResult<Owned<Self>> {
        let vectorcall = vectorcall!(|this: &Method, args| this.function.call_with_first(&this.receiver, args));
        let (function, receiver) = (function.retain(), receiver.retain());
        Self { base: Object::blank(), function, receiver, weaklist: WeakList::empty(), vectorcall }.allocate()
    }

    #[slot(new)]
    fn construct(_class: &Type, function: &Object, instance: &Object) -> PyResult<Owned<Self>> {
        if !function.is_callable() {
            return Err(raise!(TypeError, "first argument must be callable"));
        }
        Self::new(function, instance.unless_none().ok_or_else(|| raise!(TypeError, "instance must not be None"))?)
    }

    /// What the type lacks comes from the function.
    #[slot]
    fn getattr(&self, name: &Str) -> PyResult<Owned> {
        crate::object::check_stack(" while getting an attribute")?;
        self.generic_attribute(name)?.map_or_else(|| self.function.get_attr(name), Ok)
    }

    #[slot]
    fn descr_get(&self, _instance: Option<&Object>, _owner: Option<&Object>) -> &Self {
        self
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let name = match self.function.find_attr(name!("__qualname__"))? {
            None => self.function.find_attr(name!("__name__"))?,
            name => name,
        };
        let name = name.as_deref().and_then(Object::downcast).unwrap_or(name!("?"));
        Str::format(format_args!("<bound method {name} of {}>", self.receiver.repr()?))
    }

    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let Some(other) = other.exact::<Self>().filter(|_| op.is_equality()) else {
            return or_not_implemented(None::<bool>);
        };
        or_not_implemented(op.of_equality(self.function.equals(&other.function)? && self.receiver.is(&other.receiver)))
    }

    #[slot]
    fn hash(&self) -> PyResult<isize> {
        crate::object::check_stack(" while hashing")?;
        Ok(self.receiver.identity_hash() ^ self.function.hash()?)
    }

    #[getter]
    fn __func__(&self) -> &Object {
        &self.function
    }

    #[getter]
    fn __self__(&self) -> &Object {
        &self.receiver
    }

    #[getter]
    fn __doc__(&self) -> PyResult<Owned> {
        self.function.get_attr(name!("__doc__"))
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (crate::runtime::builtin(name!("getattr"))?, (&self.receiver, self.function.get_attr(name!("__name__"))?))
            .into_py()
    }
}
