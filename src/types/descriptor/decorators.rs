//! `classmethod` and `staticmethod`.

use super::is_abstract;
use crate::interp::Method;
use crate::object::Namespace;
use crate::prelude::*;
use crate::types::class::instance::DICT_PROPERTY;
use crate::types::generic_alias::SUBSCRIPTABLE;

/// What the two have in common: a callable, whose name and documentation they take on.
#[layout]
pub struct Decorator {
    base: Object,
    pub callable: Field,
    #[dict]
    dict: Field<Dict>,
}

impl Namespace for Decorator {
    const NAME: &'static str = "decorator";
}

impl Decorator {
    fn around(callable: &Object) -> Self {
        Self { base: Object::blank(), callable: Field::new(callable.retain()), dict: Field::empty() }
    }

    fn wrap(&self, callable: &Object) -> PyResult<()> {
        if self.is_immortal() {
            return Err(raise!(TypeError, "cannot change a method of an immutable type"));
        }
        self.callable.set(callable.retain());
        for name in [name!("__module__"), name!("__name__"), name!("__qualname__"), name!("__doc__")] {
            if let Some(value) = callable.find_attr(name)? {
                self.set_attr(name, &value)?;
            }
        }
        Ok(())
    }

    fn describe(&self, kind: &str) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<{kind}({})>", self.__func__().repr()?))
    }

    /// An attribute that is copied from the callable only when it is first read, since computing it runs code.
    fn deferred(&self, name: &Str) -> PyResult<Owned> {
        let dict = self.dict_attribute()?;
        dict.get(name)?.map_or_else(|| dict.set_default(name, &*self.__func__().get_attr(name)?), Ok)
    }

    fn assign_deferred(&self, name: &Str, value: Option<&Object>) -> PyResult<()> {
        match self.set_own_attribute(name, value)? {
            true => Ok(()),
            false => Err(crate::object::attribute::no_attribute(self, name)),
        }
    }
}

#[methods(WRAPPING)]
impl Decorator {
    #[getter]
    #[getter(name = "__wrapped__")]
    fn __func__(&self) -> Owned {
        self.callable.get_or_none()
    }

    #[getter]
    fn __isabstractmethod__(&self) -> PyResult<bool> {
        is_abstract(self.callable.get())
    }

    #[getter]
    fn __annotations__(&self) -> PyResult<Owned> {
        self.deferred(name!("__annotations__"))
    }

    #[setter]
    fn set___annotations__(&self, value: Option<&Object>) -> PyResult<()> {
        self.assign_deferred(name!("__annotations__"), value)
    }

    #[getter]
    fn __annotate__(&self) -> PyResult<Owned> {
        self.deferred(name!("__annotate__"))
    }

    #[setter]
    fn set___annotate__(&self, value: Option<&Object>) -> PyResult<()> {
        self.assign_deferred(name!("__annotate__"), value)
    }
}

#[layout]
pub struct ClassMethod {
    base: Decorator,
}

/// Makes a function get the class as its first argument, whether it is called on the class or on an instance.
#[class(
    name = "classmethod",
    export = "PyClassMethod_Type",
    flags(BASE_TYPE),
    include(WRAPPING, DICT_PROPERTY, SUBSCRIPTABLE)
)]
impl ClassMethod {
    pub fn new(callable: &Object) -> PyResult<Owned<Self>> {
        Self { base: Decorator::around(callable) }.allocate()
    }

    #[slot(new)]
    fn construct(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Decorator::around(none()) }.allocate_as(class)
    }

    #[slot]
    fn init(&self, function: &Object) -> PyResult<()> {
        self.wrap(function)
    }

    #[slot]
    fn descr_get(&self, instance: Option<&Object>, owner: Option<&Object>) -> PyResult<Owned<Method>> {
        Method::new(&self.__func__(), owner.unwrap_or_else(|| instance.unwrap_or(none()).class()))
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        self.describe("classmethod")
    }
}

#[layout]
pub struct StaticMethod {
    base: Decorator,
}

/// Makes a function in a class get neither the instance nor the class.
#[class(
    name = "staticmethod",
    export = "PyStaticMethod_Type",
    flags(BASE_TYPE),
    include(WRAPPING, DICT_PROPERTY, SUBSCRIPTABLE)
)]
impl StaticMethod {
    pub fn new(callable: &Object) -> PyResult<Owned<Self>> {
        Self { base: Decorator::around(callable) }.allocate()
    }

    #[slot(new)]
    fn construct(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Decorator::around(none()) }.allocate_as(class)
    }

    #[slot]
    fn init(&self, function: &Object) -> PyResult<()> {
        self.wrap(function)
    }

    #[slot]
    fn descr_get(&self, _instance: Option<&Object>, _owner: Option<&Object>) -> Owned {
        self.__func__()
    }

    #[slot(call)]
    fn forward(&self, args: Args<'_>) -> PyResult<Owned> {
        self.__func__().call_with(args)
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        self.describe("staticmethod")
    }
}
