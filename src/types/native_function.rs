//! `builtin_function_or_method`: a native function, with the object or module that it is bound to.

use std::ffi::CStr;
use std::mem::{offset_of, transmute};
use std::ptr;

use crate::object::boundary::checked;
use crate::object::slots::VectorcallFunction;
use crate::object::{FastFunction, MethodDef};
use crate::prelude::*;

/// `PyCFunctionObject`.
#[layout]
pub struct NativeFunction {
    base: Object,
    #[untraced]
    definition: *const MethodDef,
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

impl NativeFunction {
    /// A definition in C memory is `'static` for as long as the function lives. `class` is for `METH_METHOD`.
    pub fn new(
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
            Some(class) => NativeMethod { function, class: class.retain() }.allocate().map(|it| it.function.retain()),
            None => function.allocate(),
        }
    }

    #[inline(always)]
    pub fn definition(&self) -> &'static MethodDef {
        // SAFETY: as `new` requires.
        unsafe { &*self.definition }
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

impl MethodDef {
    pub fn name(&self) -> &str {
        // SAFETY: a definition has a name.
        unsafe { CStr::from_ptr(self.name) }.to_str().unwrap_or("?")
    }

    /// The definition, if its flags name a calling convention.
    pub fn checked(&self) -> PyResult<&Self> {
        const FAST: i32 = MethodDef::FASTCALL | MethodDef::KEYWORDS;
        let conventions = [
            FAST,
            Self::VARARGS,
            Self::VARARGS | Self::KEYWORDS,
            Self::NOARGS,
            Self::ONE,
            Self::FASTCALL,
            FAST | Self::METHOD,
        ];
        match conventions.contains(&self.convention()) {
            true => Ok(self),
            false => Err(raise!(SystemError, "{}() method: bad call flags", self.name())),
        }
    }

    /// The flags that say how the function takes its arguments.
    #[inline(always)]
    pub fn convention(&self) -> i32 {
        self.flags & (Self::VARARGS | Self::KEYWORDS | Self::FASTCALL | Self::METHOD | Self::NOARGS | Self::ONE)
    }

    /// Calls the function in whichever convention it has. Errors name `callable`.
    ///
    /// # Safety
    /// `this` is what the function expects, such as an instance of the type that it is a method of.
    #[inline(always)]
    pub unsafe fn call(
        &self,
        callable: &Object,
        this: Option<&Object>,
        class: Option<&Type>,
        args: Args<'_>,
    ) -> PyResult<Owned> {
        const FAST: i32 = MethodDef::FASTCALL | MethodDef::KEYWORDS;
        let (values, count, names) = (args.values().as_ptr(), args.positional().len(), args.names());
        // SAFETY: as the caller promises, and the flags say what the function's real signature is.
        let result = unsafe {
            match (self.function, self.convention(), names, count) {
                (Some(function), FAST, ..) => function(this, values, count, names),
                (Some(function), Self::FASTCALL, None, _) => {
                    transmute::<FastFunction, Counted>(function)(this, values, count)
                }
                (Some(function), Self::NOARGS, None, 0) | (Some(function), Self::ONE, None, 1) => {
                    transmute::<FastFunction, Plain>(function)(this, args.values().first().copied())
                }
                _ => self.call_adapted(callable, this, class, args),
            }
        };
        checked(callable, result)
    }

    /// The conventions that need more than the arguments as they lie, and the calls that do not fit.
    #[inline(never)]
    unsafe fn call_adapted(
        &self,
        callable: &Object,
        this: Option<&Object>,
        class: Option<&Type>,
        args: Args<'_>,
    ) -> PyResult<Owned> {
        let (values, count) = (args.values().as_ptr(), args.positional().len());
        let refuse =
            |complaint: std::fmt::Arguments<'_>| Err(raise!(TypeError, "{} {complaint}", callable.call_name()?));
        let Some(function) = self.function else {
            return Err(raise!(SystemError, "{}() has no function", self.name()));
        };
        let has = |flag: i32| self.flags & flag != 0;
        // SAFETY: the flags say what the function's real signature is.
        unsafe {
            if args.has_keywords() && !has(Self::KEYWORDS) {
                refuse(format_args!("takes no keyword arguments"))
            } else if has(Self::METHOD) {
                transmute::<FastFunction, WithClass>(function)(this, class, values, count, args.names())
            } else if !has(Self::VARARGS) {
                let expected = if has(Self::NOARGS) { "no arguments" } else { "exactly one argument" };
                self.checked().and_then(|_| refuse(format_args!("takes {expected} ({count} given)")))
            } else if has(Self::KEYWORDS) {
                let (positional, keywords) = args.to_tuple_and_dict()?;
                transmute::<FastFunction, WithKeywords>(function)(this, &positional, keywords.as_deref())
            } else {
                transmute::<FastFunction, Plain>(function)(this, Some(&Tuple::new(args.positional())?.into_object()))
            }
        }
    }
}

type Given<'a> = Option<&'a Object>;
type Plain = unsafe extern "C" fn(Given, Given) -> PyResult<Owned>;
type WithKeywords = unsafe extern "C" fn(Given, &Tuple, Option<&Dict>) -> PyResult<Owned>;
type Counted = unsafe extern "C" fn(Given, *const &Object, usize) -> PyResult<Owned>;
type WithClass = unsafe extern "C" fn(Given, Option<&Type>, *const &Object, usize, Option<&Tuple>) -> PyResult<Owned>;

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

/// A native docstring, which may start with a signature: `name(a, b)\n--\n\ntext`.
pub struct Documentation<'a> {
    pub signature: Option<&'a str>,
    pub text: Option<&'a str>,
}

impl<'a> Documentation<'a> {
    /// # Safety
    /// `doc` is null or a C string that lives for `'a`.
    pub unsafe fn of(name: &str, doc: *const std::ffi::c_char) -> Self {
        // SAFETY: as the caller promises.
        let doc = if doc.is_null() { "" } else { unsafe { CStr::from_ptr(doc) }.to_str().unwrap_or_default() };
        let after_name = doc.strip_prefix(name.rsplit('.').next().unwrap_or(name)).filter(|rest| rest.starts_with('('));
        let parts = after_name.and_then(|rest| rest.split_once("\n--\n\n"));
        let parts = parts.filter(|(signature, _)| signature.ends_with(')') && !signature.contains("\n\n"));
        let text = parts.map_or(doc, |(_, text)| text);
        Self { signature: parts.map(|(signature, _)| signature), text: Some(text).filter(|text| !text.is_empty()) }
    }
}

impl MethodDef {
    pub fn documentation(&self) -> Documentation<'_> {
        // SAFETY: a definition's docstring lives as long as it does.
        let mut documentation = unsafe { Documentation::of(self.name(), self.doc) };
        documentation.signature = documentation.signature.or(match self.flags & !Self::COEXIST {
            Self::NOARGS => Some("($self, /)"),
            Self::ONE => Some("($self, object, /)"),
            _ => None,
        });
        documentation
    }
}
