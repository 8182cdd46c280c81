//! `wrapper_descriptor` and `method-wrapper`: native slots that show as special methods.

use std::cell::Cell;
use std::ffi::c_char;
use std::mem::{offset_of, transmute};
use std::ptr;

use super::{COMMON, Descriptor};
use crate::object::native::{Documentation, text_of};
use crate::object::slots::VectorcallFunction;
use crate::object::special::{Address, SpecialMethod};
use crate::prelude::*;
use crate::runtime::builtin;

type Adapter = unsafe extern "C" fn(&Object, &Tuple, Address) -> PyResult<Owned>;
type AdapterWithKeywords = unsafe extern "C" fn(&Object, &Tuple, Address, Option<&Dict>) -> PyResult<Owned>;

/// `struct wrapperbase`. rvm's own have only the two texts.
#[repr(C)]
pub struct WrapperDef {
    name: *const c_char,
    unused_slot: [usize; 2],
    adapter: Option<Adapter>,
    doc: *const c_char,
    flags: i32,
    unused_name: usize,
}

pin_layout!(WrapperDef: 56, adapter @ 24, doc @ 32, flags @ 40);

impl WrapperDef {
    const KEYWORDS: i32 = 1;

    /// Both texts end with a null character.
    pub const fn new(name: &'static str, doc: &'static str) -> Self {
        let (name, doc) = (name.as_ptr().cast(), doc.as_ptr().cast());
        Self { name, unused_slot: [0; 2], adapter: None, doc, flags: 0, unused_name: 0 }
    }
}

#[layout]
pub struct SlotWrapper {
    base: Descriptor,
    /// Cython puts a copy with another docstring here.
    definition: Cell<&'static WrapperDef>,
    #[untraced]
    function: Address,
    #[untraced]
    vectorcall: VectorcallFunction,
    /// Without one, the definition has an extension's adapter.
    #[untraced]
    method: Option<&'static SpecialMethod>,
}

pin_layout!(SlotWrapper: _, definition @ 40, function @ 48);

#[class(
    name = "wrapper_descriptor",
    export = "PyWrapperDescr_Type",
    flags(METHOD_DESCRIPTOR),
    vectorcall_offset = offset_of!(SlotWrapper, vectorcall),
    include(COMMON)
)]
#[expect(unsafe_code)]
impl SlotWrapper {
    /// # Safety
    /// `function` is what `owner` has in the method's slot.
    pub unsafe fn new(owner: &Type, method: &'static SpecialMethod, function: Address) -> PyResult<Owned<Self>> {
        let base = Descriptor { base: Object::blank(), owner: owner.retain(), name: method.name.retain(), reserved: 0 };
        Self::assemble(base, &method.definition, function, Some(method))
    }

    /// # Safety
    /// The definition's adapter may be called with the function and any instance of `owner`.
    pub unsafe fn foreign(owner: &Type, definition: &'static WrapperDef, function: Address) -> PyResult<Owned<Self>> {
        // SAFETY: a definition's strings live as long as it does.
        let name = unsafe { text_of(definition.name) }.unwrap_or_default();
        Self::assemble(Descriptor::new(owner, name)?, definition, function, None)
    }

    fn assemble(
        base: Descriptor,
        definition: &'static WrapperDef,
        function: Address,
        method: Option<&'static SpecialMethod>,
    ) -> PyResult<Owned<Self>> {
        let (definition, vectorcall) = (Cell::new(definition), vectorcall!(SlotWrapper::invoke));
        Self { base, definition, function, vectorcall, method }.allocate()
    }

    pub fn method(&self) -> Option<&'static SpecialMethod> {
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
        // The receiver of a `__call__` may be another of these.
        crate::object::check_stack(" while calling a Python object")?;
        // SAFETY: the function is from the owner's slot, and the receiver was just checked.
        unsafe {
            match self.method {
                Some(method) => method.call(&self.owner, self.function, this, args),
                None => self.call_adapter(this, args),
            }
        }
    }

    /// # Safety
    /// `this` is an instance of the owner.
    #[cold]
    unsafe fn call_adapter(&self, this: &Object, args: Args<'_>) -> PyResult<Owned> {
        let (definition, name) = (self.definition.get(), &self.name);
        let adapter = definition.adapter.ok_or_else(|| raise!(SystemError, "wrapper {name}() has no function"))?;
        let (positional, keywords) = args.to_tuple_and_dict()?;
        // SAFETY: as was promised when it was made; the flag says what the adapter's real signature is.
        unsafe {
            match keywords.as_deref() {
                keywords if definition.flags & WrapperDef::KEYWORDS != 0 => {
                    transmute::<Adapter, AdapterWithKeywords>(adapter)(this, &positional, self.function, keywords)
                }
                None => adapter(this, &positional, self.function),
                Some(_) => Err(raise!(TypeError, "wrapper {name}() takes no keyword arguments")),
            }
        }
    }

    fn documentation(&self) -> Documentation<'static> {
        // SAFETY: a definition's strings live as long as it does.
        Documentation::of(self.name.as_ascii().unwrap_or_default(), unsafe { text_of(self.definition.get().doc) })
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
    fn __doc__(&self) -> Option<&str> {
        self.documentation().text
    }

    #[getter]
    fn __text_signature__(&self) -> Option<&str> {
        let own = self.method.filter(|method| ptr::eq(&method.definition, self.definition.get()));
        own.map(SpecialMethod::signature).or(self.documentation().signature)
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
    name = "method-wrapper", export = "_PyMethodWrapper_Type",
    vectorcall_offset = offset_of!(MethodWrapper, vectorcall),
    fields = fields!(MethodWrapper: c"__self__" readonly receiver), ends_quietly = true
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
    fn __doc__(&self) -> Option<&str> {
        self.wrapper.__doc__()
    }

    #[getter]
    fn __text_signature__(&self) -> Option<&str> {
        self.wrapper.__text_signature__()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (builtin(name!("getattr"))?, (&self.receiver, self.__name__())).into_py()
    }
}
