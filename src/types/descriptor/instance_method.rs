//! `instancemethod`: makes any callable bind as a function does. Only C code can name the type.

use std::mem::offset_of;

use crate::interp::Method;
use crate::object::check_stack;
use crate::object::slots::VectorcallFunction;
use crate::prelude::*;

#[layout]
pub struct InstanceMethod {
    base: Object,
    pub function: Owned,
    #[untraced]
    vectorcall: VectorcallFunction,
}

pin_layout!(InstanceMethod: _, function @ 16);

#[class(
    name = "instancemethod", export = "PyInstanceMethod_Type", flags(METHOD_DESCRIPTOR),
    vectorcall_offset = offset_of!(InstanceMethod, vectorcall),
    fields = fields!(InstanceMethod: c"__func__" readonly function)
)]
impl InstanceMethod {
    pub fn new(function: &Object) -> PyResult<Owned<Self>> {
        let vectorcall = vectorcall!(|this: &InstanceMethod, args| this.function.call_with(args));
        Self { base: Object::blank(), function: function.retain(), vectorcall }.allocate()
    }

    #[slot(new)]
    fn construct(_class: &Type, function: &Object) -> PyResult<Owned<Self>> {
        if function.is_callable() {
            Self::new(function)
        } else {
            Err(raise!(TypeError, "first argument must be callable"))
        }
    }

    /// What the type lacks comes from the function.
    #[slot]
    fn getattr(&self, name: &Str) -> PyResult<Owned> {
        check_stack(" while getting an attribute")?;
        self.generic_attribute(name)?.map_or_else(|| self.function.get_attr(name), Ok)
    }

    #[slot]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        instance.map_or_else(|| Ok(self.function.clone()), |instance| Method::new(&self.function, instance).into_py())
    }

    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let other = other.exact::<Self>().filter(|_| op.is_equality());
        let is_equal = other.map(|other| self.function.equals(&other.function)).transpose()?;
        or_not_implemented(is_equal.and_then(|is_equal| op.of_equality(is_equal)))
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let name = self.function.find_attr(name!("__name__"))?;
        let name = name.as_deref().and_then(Object::downcast).unwrap_or(name!("?"));
        Str::format(format_args!("<instancemethod {name} at {self:p}>"))
    }

    #[getter]
    fn __doc__(&self) -> PyResult<Owned> {
        self.function.get_attr(name!("__doc__"))
    }
}
