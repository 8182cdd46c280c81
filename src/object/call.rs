//! Calling objects. Vectorcall is the convention; a tuple and a dict are made only for a callee that has nothing else.

use std::ptr::fn_addr_eq;

use super::attribute::Callee;
use super::boundary::{checked, contain};
use super::slots::{CallFunction, VectorcallFunction};
use super::special::{call_python_call, dispatch_call};
use super::{Args, Object, Owned, PyResult, Raised, check_stack, flags};
use crate::interp::{Function, evaluate_method};
use crate::types::{Dict, Module, Str, Tuple};

const DURING_CALL: &str = " while calling a Python object";

impl Object {
    pub fn is_callable(&self) -> bool {
        self.class().call.get().is_some()
    }

    #[inline(always)]
    pub fn vectorcall_function(&self) -> Option<VectorcallFunction> {
        let class = self.class();
        if !class.has(flags::HAVE_VECTORCALL) {
            return None;
        }
        // SAFETY: with the flag, the type says where its instances keep the function.
        unsafe { self.at_offset::<Option<_>>(class.vectorcall_offset.get()).read() }
    }

    #[inline]
    pub fn call(&self, positional: &[&Object]) -> PyResult<Owned> {
        self.call_with(Args::new(positional))
    }

    #[inline]
    pub fn call_with(&self, args: Args<'_>) -> PyResult<Owned> {
        let Some(function) = self.vectorcall_function() else {
            return self.call_without_vectorcall(args);
        };
        check_stack(DURING_CALL)?;
        // SAFETY: the function is the object's own, and the arguments are well formed.
        unsafe { function(self, args.values().as_ptr(), args.positional().len(), args.names()) }
    }

    /// `self(first, *args)`.
    #[inline]
    pub fn call_with_first(&self, first: &Object, args: Args<'_>) -> PyResult<Owned> {
        #[inline(never)]
        fn call_native(callable: &Object, first: &Object, args: Args<'_>) -> PyResult<Owned> {
            args.with_first(first, |args| callable.call_with(args))
        }
        match Function::if_plain(self) {
            Some(function) => evaluate_method(function, first, args),
            None => call_native(self, first, args),
        }
    }

    /// `self(*positional, **keywords)`.
    pub fn call_unpacked(&self, positional: &Tuple, keywords: Option<&Dict>) -> PyResult<Owned> {
        match self.vectorcall_function() {
            Some(_) => Args::from_tuple_and_dict(positional, keywords, &mut |args| self.call_with(args)),
            None => self.call_slot(positional, keywords),
        }
    }

    #[inline(never)]
    fn call_without_vectorcall(&self, args: Args<'_>) -> PyResult<Owned> {
        if self.class().call.get().is_some_and(|call| fn_addr_eq(call, dispatch_call as CallFunction)) {
            return check_stack(DURING_CALL).and_then(|()| call_python_call(self, args));
        }
        let (positional, keywords) = args.to_tuple_and_dict()?;
        self.call_slot(&positional, keywords.as_deref())
    }

    fn call_slot(&self, positional: &Tuple, keywords: Option<&Dict>) -> PyResult<Owned> {
        let slot = self.class().call.get();
        let slot = slot.ok_or_else(|| self.not_callable())?;
        check_stack(DURING_CALL)?;
        // SAFETY: the slot is the object's own type's.
        checked(self, unsafe { slot(self, positional, keywords) })
    }

    /// Whoever calls a module has often meant the function or class of the same name in it.
    #[cold]
    fn not_callable(&self) -> Raised {
        let name = self.exact::<Module>().and_then(|module| module.name().map_err(Raised::clear).ok());
        let is_meant =
            |name: &Owned<Str>| matches!(self.find_attr(name).map_err(Raised::clear), Ok(Some(it)) if it.is_callable());
        let hint =
            name.filter(is_meant).map(|name| format!(". Did you mean: '{name}.{name}(...)'?")).unwrap_or_default();
        raise!(TypeError, "'{}' object is not callable{hint}", self.type_name())
    }

    /// `self.name(*positional)`.
    pub fn call_method(&self, name: &Str, positional: &[&Object]) -> PyResult<Owned> {
        self.get_method(name)?.call(self, Args::new(positional))
    }

    /// Calls a special method, or gives `None` if the type lacks it.
    #[inline]
    pub fn call_special(&self, name: &Str, positional: &[&Object]) -> PyResult<Option<Owned>> {
        self.find_special_callee(name)?.map(|callee| callee.call(self, Args::new(positional))).transpose()
    }

    /// The `tp_call` of every type whose instances have a vectorcall function.
    ///
    /// # Safety
    /// The object's type has a `tp_vectorcall_offset`.
    #[unsafe(export_name = "PyVectorcall_Call")]
    pub unsafe extern "C" fn call_through_vectorcall(
        &self,
        positional: &Tuple,
        keywords: Option<&Dict>,
    ) -> PyResult<Owned> {
        // SAFETY: as the caller promises. The flag is not needed: a subclass that overrides `__call__` loses it.
        contain(|| unsafe {
            let function = self.at_offset::<Option<VectorcallFunction>>(self.class().vectorcall_offset.get()).read();
            let function = function
                .ok_or_else(|| raise!(TypeError, "'{}' object does not support vectorcall", self.type_name()))?;
            Args::from_tuple_and_dict(positional, keywords, &mut |args| {
                function(self, args.values().as_ptr(), args.positional().len(), args.names())
            })
        })
    }
}

impl Callee {
    /// Calls the attribute that was found on `object`.
    #[inline]
    pub fn call(&self, object: &Object, args: Args<'_>) -> PyResult<Owned> {
        match self {
            Self::Unbound(function) => function.call_with_first(object, args),
            Self::Bound(callable) => callable.call_with(args),
        }
    }
}

impl Object {
    /// How errors about a call name the callee: `module.qualname()`.
    pub fn call_name(&self) -> PyResult<Owned<Str>> {
        let Some(name) = self.find_attr(name!("__qualname__"))? else { return self.str() };
        let module = self.find_attr(name!("__module__"))?.filter(|module| !module.is_none());
        match module.map(|module| module.str()).transpose()?.filter(|module| **module != *"builtins") {
            Some(module) => Str::format(format_args!("{module}.{}()", name.str()?)),
            None => Str::format(format_args!("{}()", name.str()?)),
        }
    }
}
