//! `builtin_function_or_method`: a native function, with the object or module that it is bound to.

use std::mem::offset_of;
use std::ptr;

use crate::object::slots::VectorcallFunction;
use crate::object::{Members, MethodDef};
use crate::prelude::*;

/// `PyCFunctionObject`.
#[layout]
pub struct NativeFunction {
    base: Object,
    definition: &'static MethodDef,
    pub receiver: Option<Owned>,
    pub module: Field,
    #[weaklist]
    weaklist: WeakList,
    #[untraced]
    vectorcall: VectorcallFunction,
}

pin_layout!(NativeFunction: 56, definition @ 16, receiver @ 24, module @ 32, vectorcall @ 48);

/// `PyCMethodObject`: a function that is also told the class that defined it.
#[layout]
pub struct NativeMethod {
    function: NativeFunction,
    class: Owned<Type>,
}

pin_layout!(NativeMethod: 64, class @ 56);

#[expect(unsafe_code)]
impl NativeFunction {
    /// The functions of a block that has no methods.
    pub fn of_functions<'a>(
        members: &'static Members,
        module: Option<&'a Object>,
        module_name: Option<&'a Object>,
    ) -> impl Iterator<Item = PyResult<Owned<Self>>> + 'a {
        assert!(members.receiver.is_none());
        // SAFETY: these take no notice of their receiver.
        members.methods.iter().map(move |function| unsafe { Self::new(function, module, module_name, None) })
    }

    /// The one method of a block, bound to `receiver`.
    #[inline]
    pub fn of_only_method<T: Layout + 'static>(members: &'static Members, receiver: &T) -> PyResult<Owned<Self>> {
        let [method] = members.methods else { panic!("the block has one method") };
        assert!(members.suit::<T>() && method.flags & MethodDef::CLASS == 0);
        // SAFETY: the method takes a `T`.
        unsafe { Self::new(method, Some(receiver.as_object()), None, None) }
    }

    /// `class` is for `METH_METHOD`.
    ///
    /// # Safety
    /// The definition is valid for as long as the function lives, and `receiver` is what its code expects.
    pub unsafe fn new(
        definition: &'static MethodDef,
        receiver: Option<&Object>,
        module: Option<&Object>,
        class: Option<&Type>,
    ) -> PyResult<Owned<Self>> {
        let function = Self {
            base: Object::blank(),
            definition,
            receiver: receiver.map(Object::retain),
            module: Field::new(module.map(Object::retain)),
            weaklist: WeakList::empty(),
            vectorcall: vectorcall!(NativeFunction::invoke),
        };
        match class.filter(|_| definition.flags & MethodDef::METHOD != 0) {
            Some(class) => NativeMethod { function, class: class.retain() }.allocate().map(Owned::into_base),
            None => function.allocate(),
        }
    }

    #[inline(always)]
    pub fn definition(&self) -> &'static MethodDef {
        self.definition
    }

    /// What the C function gets as its first argument.
    #[inline(always)]
    pub fn first_argument(&self) -> Option<&Object> {
        self.receiver.as_deref().filter(|_| self.definition().flags & MethodDef::STATIC == 0)
    }

    #[inline]
    fn invoke(&self, args: Args<'_>) -> PyResult<Owned> {
        let class = self.exact::<NativeMethod>().map(|method| &*method.class);
        // SAFETY: the function was made with a receiver that suits it.
        unsafe { self.definition().call(self, self.first_argument(), class, args) }
    }
}

/// A function or bound method that is written in native code.
#[class(
    name = "builtin_function_or_method", export = "PyCFunction_Type", flags(DISALLOW_INSTANTIATION),
    vectorcall_offset = offset_of!(NativeFunction, vectorcall), ends_quietly = true
)]
impl NativeFunction {
    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let name = self.definition().name();
        match self.bound_object() {
            Some(this) => {
                Str::format(format_args!("<built-in method {name} of {} object at {this:p}>", this.type_name()))
            }
            None => Str::format(format_args!("<built-in function {name}>")),
        }
    }

    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(
            other.downcast::<Self>().and_then(|other| op.of_equality(self.identity() == other.identity())),
        )
    }

    #[slot]
    fn hash(&self) -> isize {
        let (receiver, function) = self.identity();
        (receiver ^ function).rotate_right(4) as isize
    }

    /// The receiver's address and the definition's. Functions may be merged, so their own addresses tell nothing.
    fn identity(&self) -> (usize, usize) {
        (self.receiver.as_deref().map_or(0, Object::id), ptr::from_ref(self.definition()).addr())
    }

    /// The object that it is a method of, as opposed to a module that it is a function of.
    fn bound_object(&self) -> Option<&Object> {
        self.receiver.as_deref().filter(|receiver| !receiver.is_a::<Module>())
    }

    #[getter]
    fn __name__(&self) -> &str {
        self.definition().name()
    }

    #[getter]
    fn __qualname__(&self) -> PyResult<Owned<Str>> {
        let Some(this) = self.bound_object() else { return Str::new(self.__name__()) };
        let owner = this.downcast::<Type>().unwrap_or(this.class()).retain().get_attr(name!("__qualname__"))?;
        let owner = owner.downcast::<Str>();
        let owner =
            owner.ok_or_else(|| raise!(TypeError, "<method>.__class__.__qualname__ is not a unicode object"))?;
        Str::format(format_args!("{owner}.{}", self.__name__()))
    }

    #[getter]
    fn __doc__(&self) -> Option<&str> {
        self.definition().documentation().text
    }

    #[getter]
    fn __text_signature__(&self) -> Option<&str> {
        self.definition().documentation().signature
    }

    #[getter]
    fn __self__(&self) -> Option<&Object> {
        self.first_argument()
    }

    #[getter]
    fn __module__(&self) -> Owned {
        self.module.get_or_none()
    }

    #[setter]
    fn set___module__(&self, value: Option<&Object>) -> PyResult<()> {
        if self.is_immortal() {
            return Err(raise!(AttributeError, "readonly attribute"));
        }
        self.module.set(value.map(Object::retain));
        Ok(())
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        match self.bound_object() {
            Some(this) => (crate::runtime::builtin(name!("getattr"))?, (this, self.__name__())).into_py(),
            None => self.__name__().into_py(),
        }
    }
}

#[class(
    name = "builtin_method", export = "PyCMethod_Type", base = NativeFunction, flags(DISALLOW_INSTANTIATION),
    vectorcall_offset = offset_of!(NativeFunction, vectorcall), ends_quietly = true
)]
impl NativeMethod {}
