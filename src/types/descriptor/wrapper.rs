//! `wrapper_descriptor` and `method-wrapper`: native slots that show as special methods.

use std::mem::offset_of;

use super::{COMMON, Descriptor};
use crate::object::slots::VectorcallFunction;
use crate::prelude::*;
use crate::runtime::builtin;
use crate::types::class::special::{Address, SpecialMethod};

#[layout]
pub struct SlotWrapper {
    base: Descriptor,
    method: &'static SpecialMethod,
    #[untraced]
    function: Address,
    #[untraced]
    vectorcall: VectorcallFunction,
}

#[class(
    name = "wrapper_descriptor",
    export = "PyWrapperDescr_Type",
    flags(METHOD_DESCRIPTOR),
    vectorcall_offset = offset_of!(SlotWrapper, vectorcall),
    include(COMMON)
)]
impl SlotWrapper {
    /// `function` is what `owner` has in the method's slot.
    pub(in crate::types) fn new(
        owner: &Type,
        method: &'static SpecialMethod,
        function: Address,
    ) -> PyResult<Owned<Self>> {
        let base = Descriptor { base: Object::blank(), owner: owner.retain(), name: method.name.retain(), reserved: 0 };
        Self { base, method, function, vectorcall: vectorcall!(SlotWrapper::invoke) }.allocate()
    }

    pub fn method(&self) -> &'static SpecialMethod {
        self.method
    }

    pub fn function(&self) -> Address {
        self.function
    }

    fn invoke(&self, args: Args<'_>) -> PyResult<Owned> {
        let (this, args) = args.split_first().ok_or_else(|| self.needs_argument())?;
        self.call_for(this, args)
    }

    fn call_for(&self, this: &Object, args: Args<'_>) -> PyResult<Owned> {
        if !this.has_type(&self.owner) {
            let (name, owner, found) = (&self.name, self.owner.name(), this.type_name());
            return Err(raise!(TypeError, "descriptor '{name}' requires a '{owner}' object but received a '{found}'"));
        }
        // SAFETY: the function is from the owner's slot, and the receiver was just checked.
        unsafe { self.method.call(&self.owner, self.function, this, args) }
    }

    #[slot]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        let Some(instance) = instance else { return self.into_py() };
        self.check_applies(instance)?;
        let vectorcall = vectorcall!(|this: &MethodWrapper, args| this.wrapper.call_for(&this.receiver, args));
        MethodWrapper { base: Object::blank(), wrapper: self.retain(), receiver: instance.retain(), vectorcall }
            .allocate()
            .into_py()
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        self.describe("slot wrapper")
    }

    #[getter]
    fn __doc__(&self) -> &str {
        self.method.doc
    }

    #[getter]
    fn __text_signature__(&self) -> &str {
        self.method.signature()
    }
}

#[layout]
pub struct MethodWrapper {
    base: Object,
    wrapper: Owned<SlotWrapper>,
    receiver: Owned,
    #[untraced]
    vectorcall: VectorcallFunction,
}

#[class(
    name = "method-wrapper",
    export = "_PyMethodWrapper_Type",
    vectorcall_offset = offset_of!(MethodWrapper, vectorcall),
    fields = fields!(MethodWrapper: c"__self__" readonly receiver)
)]
impl MethodWrapper {
    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let (name, this) = (self.__name__(), &*self.receiver);
        Str::format(format_args!("<method-wrapper '{name}' of {} object at {this:p}>", this.type_name()))
    }

    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let is_same = |other: &Self| self.wrapper.is(&other.wrapper) && self.receiver.is(&other.receiver);
        or_not_implemented(other.exact().and_then(|other| op.of_equality(is_same(other))))
    }

    #[slot]
    fn hash(&self) -> isize {
        self.wrapper.identity_hash() ^ self.receiver.identity_hash()
    }

    #[getter]
    fn __objclass__(&self) -> &Type {
        self.wrapper.owner()
    }

    #[getter]
    fn __name__(&self) -> &Str {
        self.wrapper.name()
    }

    #[getter]
    fn __qualname__(&self) -> PyResult<Owned<Str>> {
        self.wrapper.__qualname__()
    }

    #[getter]
    fn __doc__(&self) -> &str {
        self.wrapper.__doc__()
    }

    #[getter]
    fn __text_signature__(&self) -> &str {
        self.wrapper.__text_signature__()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (builtin(name!("getattr"))?, (&self.receiver, self.__name__())).into_py()
    }
}
