//! `method_descriptor` and `classmethod_descriptor`: native methods before they are bound.

use std::mem::offset_of;

use super::{COMMON, Descriptor};
use crate::object::slots::VectorcallFunction;
use crate::object::{Members, MethodDef};
use crate::prelude::*;
use crate::types::NativeFunction;

#[layout]
pub struct MethodDescriptor {
    base: Descriptor,
    definition: &'static MethodDef,
    #[untraced]
    vectorcall: VectorcallFunction,
}

pin_layout!(MethodDescriptor: 56, definition @ 40);

#[layout]
pub struct ClassMethodDescriptor {
    base: MethodDescriptor,
}

#[expect(unsafe_code)]
impl MethodDescriptor {
    fn unallocated(owner: &Type, definition: &'static MethodDef, vectorcall: VectorcallFunction) -> PyResult<Self> {
        Ok(Self { base: Descriptor::new(owner, definition.name())?, definition, vectorcall })
    }

    /// # Safety
    /// The definition is for instances of `owner`, and outlives the descriptor and all that is bound from it.
    pub unsafe fn new(owner: &Type, definition: &'static MethodDef) -> PyResult<Owned<Self>> {
        Self::unallocated(owner, definition, vectorcall!(MethodDescriptor::invoke))?.allocate()
    }

    /// A `classmethod_descriptor`, which has the same layout.
    ///
    /// # Safety
    /// As for [`Self::new`], but the definition takes `owner` or a subclass.
    pub unsafe fn new_for_class(owner: &Type, definition: &'static MethodDef) -> PyResult<Owned<Self>> {
        let base = Self::unallocated(owner, definition, vectorcall!(ClassMethodDescriptor::invoke))?;
        ClassMethodDescriptor { base }.allocate().map(Owned::into_base)
    }

    /// The class methods of a block, as descriptors of `owner`.
    pub fn of_class_methods(members: &'static Members, owner: &Type) -> impl Iterator<Item = PyResult<Owned<Self>>> {
        let methods = members.methods.iter().filter(|method| method.flags & MethodDef::CLASS != 0);
        // SAFETY: the class methods that the binding macros write take any class.
        methods.map(|method| unsafe { Self::new_for_class(owner, method) })
    }

    #[inline(always)]
    pub fn definition(&self) -> &'static MethodDef {
        self.definition
    }

    fn invoke(&self, args: Args<'_>) -> PyResult<Owned> {
        let Some((this, args)) = args.split_first() else {
            return Err(raise!(TypeError, "unbound method {} needs an argument", self.call_name()?));
        };
        self.check_applies(this)?;
        // SAFETY: the receiver is of the type that the definition is for.
        unsafe { self.definition.call(self, Some(this), Some(&self.owner), args) }
    }

    /// # Safety
    /// The receiver is an instance of the owner or, for a class method, a subclass of it.
    unsafe fn bound_to(&self, receiver: &Object) -> PyResult<Owned> {
        // SAFETY: as the caller promises.
        unsafe { NativeFunction::new(self.definition, Some(receiver), None, Some(&self.owner)) }.into_py()
    }
}

#[methods(DOCUMENTED)]
impl MethodDescriptor {
    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        self.describe("method")
    }

    #[getter]
    fn __doc__(&self) -> Option<&str> {
        self.definition.documentation().text
    }

    #[getter]
    fn __text_signature__(&self) -> Option<&str> {
        self.definition.documentation().signature
    }
}

#[class(
    name = "method_descriptor",
    export = "PyMethodDescr_Type",
    flags(METHOD_DESCRIPTOR),
    vectorcall_offset = offset_of!(MethodDescriptor, vectorcall),
    include(COMMON, DOCUMENTED)
)]
impl MethodDescriptor {
    #[slot]
    #[expect(unsafe_code)]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        let Some(instance) = instance else { return self.into_py() };
        self.check_applies(instance)?;
        // SAFETY: the receiver has just been checked.
        unsafe { self.bound_to(instance) }
    }
}

#[class(
    name = "classmethod_descriptor",
    export = "PyClassMethodDescr_Type",
    vectorcall_offset = offset_of!(MethodDescriptor, vectorcall),
    include(COMMON, DOCUMENTED)
)]
impl ClassMethodDescriptor {
    fn invoke(&self, args: Args<'_>) -> PyResult<Owned> {
        let (class, args) = args.split_first().ok_or_else(|| self.needs_argument())?;
        self.descr_get(None, Some(class))?.call_with(args)
    }

    #[slot]
    #[expect(unsafe_code)]
    fn descr_get(&self, instance: Option<&Object>, class: Option<&Object>) -> PyResult<Owned> {
        let (name, owner) = (&self.name, || self.owner.name());
        let Some(class) = class.or(instance.map(|instance| instance.class().as_object())) else {
            return Err(raise!(
                TypeError,
                "descriptor '{name}' for type '{}' needs either an object or a type",
                owner()
            ));
        };
        match class.downcast::<Type>() {
            // SAFETY: the class is a subclass of the owner.
            Some(class) if class.is_subtype(&self.owner) => unsafe { self.bound_to(class) },
            Some(class) => Err(raise!(
                TypeError,
                "descriptor '{name}' requires a subtype of '{}' but received '{}'",
                owner(),
                class.name()
            )),
            None => Err(raise!(
                TypeError,
                "descriptor '{name}' for type '{}' needs a type, not a '{}' as arg 2",
                owner(),
                class.type_name()
            )),
        }
    }
}
