//! `function`: code with its globals, defaults and closure.

use std::cell::Cell;
use std::mem::offset_of;
use std::num::NonZeroU32;

use rvm_bytecode::code_flag;

use super::{CellObject, Method, evaluate};
use crate::object::slots::VectorcallFunction;
use crate::prelude::*;
use crate::runtime::{self, audit, audit_read, watchers};
use crate::types::Code;
use crate::types::class::instance::DICT_PROPERTY;

/// `PyFunctionObject`.
#[layout]
pub struct Function {
    base: Object,
    pub globals: Owned<Dict>,
    /// Any mapping.
    pub builtins: Owned,
    pub name: Held<Str>,
    pub qualified_name: Held<Str>,
    pub code: Held<Code>,
    pub defaults: Field<Tuple>,
    pub keyword_defaults: Field<Dict>,
    /// Cells.
    pub closure: Field<Tuple>,
    doc: Field,
    #[dict]
    dict: Field<Dict>,
    #[weaklist]
    weaklist: WeakList,
    pub module: Field,
    /// A dict, or a tuple of names and values in turn.
    pub annotations: Field,
    pub annotate: Field,
    pub type_parameters: Field<Tuple>,
    #[untraced]
    vectorcall: Cell<VectorcallFunction>,
    /// Whether C code has replaced `vectorcall`, so that the loop must not push a frame in its stead.
    is_redirected: Cell<bool>,
}

pin_layout!(Function: _, globals @ 16, code @ 48, defaults @ 56, closure @ 72, module @ 104, annotations @ 112, vectorcall @ 136);

/// The value for an attribute that holds a `T` or `None`.
fn optional<T: Class>(value: Option<&Object>, complaint: &str) -> PyResult<Option<Owned<T>>> {
    value.and_then(Object::unless_none).map(|value| required(Some(value), complaint)).transpose()
}

pub(super) fn required<T: Class>(value: Option<&Object>, complaint: &str) -> PyResult<Owned<T>> {
    value.and_then(Object::downcast::<T>).map(T::retain).ok_or_else(|| raise!(TypeError, "{complaint}"))
}

/// Where a dict whose keys have a version has `__builtins__` and `__name__`.
#[derive(Clone, Copy)]
pub(super) struct Settings(NonZeroU32, [u16; 2]);

/// The values of those two. The code remembers their positions, since it tends to get the same globals again.
#[inline(always)]
fn settings_in(globals: &Dict, code: &Code) -> PyResult<[Option<Owned>; 2]> {
    #[inline(never)]
    fn look_up(globals: &Dict, code: &Code) -> PyResult<[Option<Owned>; 2]> {
        let [builtins, module] = [name!("__builtins__"), name!("__name__")];
        let locate =
            |name: &Str| globals.position(name, name.hash_value()).map_err(Raised::clear).ok()??.try_into().ok();
        let version = globals.assign_keys_version().and_then(NonZeroU32::new);
        code.executable.settings.set(version.and_then(|it| Some(Settings(it, [locate(builtins)?, locate(module)?]))));
        Ok([globals.get(builtins)?, globals.get(module)?])
    }
    match code.executable.settings.get() {
        Some(Settings(version, [builtins, module])) if version.get() == globals.keys_version() => {
            Ok([globals.value_at(builtins.into()), globals.value_at(module.into())])
        }
        _ => look_up(globals, code),
    }
}

impl Function {
    /// Whether [`Self::new`] is sure to run no Python code.
    #[cfg(feature = "jit")]
    #[inline(always)]
    pub(crate) fn is_made_quietly(code: &Code, globals: &Dict) -> bool {
        code.executable.settings.get().is_some_and(|it| it.0.get() == globals.keys_version()) && !watchers::are_in_use()
    }

    /// A function with no defaults and no closure yet.
    pub fn new(code: &Code, globals: &Dict) -> PyResult<Owned<Self>> {
        let [builtins, module] = settings_in(globals, code)?;
        let builtins = match builtins {
            Some(found) => found.downcast::<Module>().map(Module::namespace).map_or(Ok(found), IntoPy::into_py)?,
            None => runtime::current_builtins(),
        };
        let doc = code.constants.iter().next().filter(|doc| code.has(code_flag::HAS_DOCSTRING) && doc.is_a::<Str>());
        Self {
            base: Object::blank(),
            globals: globals.retain(),
            builtins,
            name: Held::new(code.name.clone()),
            qualified_name: Held::new(code.qualified_name.clone()),
            code: Held::new(code.retain()),
            defaults: Field::empty(),
            keyword_defaults: Field::empty(),
            closure: Field::empty(),
            doc: Field::new(doc.map(Object::retain)),
            dict: Field::empty(),
            weaklist: WeakList::empty(),
            module: Field::new(module),
            annotations: Field::empty(),
            annotate: Field::empty(),
            type_parameters: Field::empty(),
            vectorcall: Cell::new(vectorcall!(|this: &Function, args| evaluate(this, args, None))),
            is_redirected: Cell::new(false),
        }
        .allocate()
        .inspect(|function| watchers::FUNCTION_CREATED.announce(function, None))
    }

    /// Raises the audit event for setting an attribute, which `None` deletes.
    fn audit_change(&self, name: &str, value: Option<&Object>) -> PyResult<()> {
        match value.and_then(Object::unless_none) {
            Some(value) => audit("object.__setattr__", || (self, name, value)),
            None => audit("object.__delattr__", || (self, name)),
        }
    }

    /// Has every call go through a C function.
    pub fn redirect(&self, vectorcall: VectorcallFunction) {
        self.vectorcall.set(vectorcall);
        self.is_redirected.set(true);
        self.code.get().executable.always_bind();
    }

    #[inline(always)]
    pub fn is_redirected(&self) -> bool {
        self.is_redirected.get()
    }

    /// The object, if calling it is to push a frame.
    #[inline(always)]
    pub fn if_plain(object: &Object) -> Option<&Self> {
        object.exact::<Self>().filter(|function| !function.is_redirected())
    }

    pub fn set_defaults(&self, defaults: Option<Owned<Tuple>>) {
        watchers::NEW_DEFAULTS.announce(self, defaults.as_deref().map(Tuple::as_object));
        crate::jit::discard_callers(&self.code.get().executable);
        self.defaults.set(defaults);
    }

    pub fn set_keyword_defaults(&self, defaults: Option<Owned<Dict>>) {
        watchers::NEW_KEYWORD_DEFAULTS.announce(self, defaults.as_deref().map(Dict::as_object));
        crate::jit::discard_callers(&self.code.get().executable);
        self.keyword_defaults.set(defaults);
    }
}

/// A function that is written in Python.
#[class(
    name = "function", export = "PyFunction_Type", flags(METHOD_DESCRIPTOR), include(DICT_PROPERTY),
    dealloc = watchers::dealloc::<Function>, vectorcall_offset = offset_of!(Function, vectorcall),
    fields = fields!(Function: c"__globals__" readonly globals), ends_quietly = true
)]
impl Function {
    #[slot(new)]
    fn construct(
        _class: &Type,
        #[named] code: &Code,
        globals: &Dict,
        #[default(None)] name: Option<&Object>,
        #[default(None)] argdefs: Option<&Object>,
        #[default(None)] closure: Option<&Object>,
        #[default(None)] kwdefaults: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        let name = optional::<Str>(name, "arg 3 (name) must be None or string")?;
        let defaults = optional::<Tuple>(argdefs, "arg 4 (defaults) must be None or tuple")?;
        let closure = optional::<Tuple>(closure, "arg 5 (closure) must be None or tuple")?;
        let keyword_defaults = optional::<Dict>(kwdefaults, "arg 6 (kwdefaults) must be None or dict")?;
        let (cells, needed) = (closure.as_deref().map_or(&[][..], Tuple::as_slice), code.free_count as usize);
        if closure.is_none() && needed > 0 {
            return Err(raise!(TypeError, "arg 5 (closure) must be tuple"));
        }
        if cells.len() != needed {
            return Err(raise!(ValueError, "{} requires closure of length {needed}, not {}", code.name, cells.len()));
        }
        if let Some(other) = cells.iter().find(|cell| !cell.is_exact::<CellObject>()) {
            return Err(raise!(TypeError, "arg 5 (closure) expected cell, found {}", other.type_name()));
        }
        audit("function.__new__", || (code,))?;
        let function = Self::new(code, globals)?;
        name.into_iter().for_each(|name| function.name.set(name));
        function.defaults.set(defaults);
        function.keyword_defaults.set(keyword_defaults);
        function.closure.set(closure);
        Ok(function)
    }

    #[slot]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        instance
            .and_then(Object::unless_none)
            .map_or_else(|| self.into_py(), |instance| Method::new(self, instance).into_py())
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<function {} at {self:p}>", self.qualified_name.get()))
    }

    #[getter]
    fn __code__(&self) -> PyResult<Owned<Code>> {
        audit_read(self, "__code__").map(|()| self.code.get())
    }

    #[setter]
    fn set___code__(&self, value: Option<&Object>) -> PyResult<()> {
        let code = required::<Code>(value, "__code__ must be set to a code object")?;
        audit("object.__setattr__", || (self, "__code__", &code))?;
        let (cells, needed) = (self.closure.get().map_or(0, |cells| cells.len()), code.free_count as usize);
        if cells != needed {
            return Err(raise!(
                ValueError,
                "{}() requires a code object with {cells} free vars, not {needed}",
                self.name.get()
            ));
        }
        if (code.flags.get() ^ self.code.get().flags.get()) & code_flag::ANY_GENERATOR != 0 {
            let message = "Assigning a code object of non-matching type is deprecated (e.g., from a generator to a plain function)";
            runtime::warn(exc::DeprecationWarning, message, 1)?;
        }
        watchers::NEW_CODE.announce(self, Some(&code));
        if self.is_redirected() {
            code.executable.always_bind();
        }
        crate::jit::discard_callers(&self.code.get().executable);
        self.code.set(code);
        Ok(())
    }

    #[getter]
    fn __name__(&self) -> Owned<Str> {
        self.name.get()
    }

    #[setter]
    fn set___name__(&self, value: Option<&Object>) -> PyResult<()> {
        required(value, "__name__ must be set to a string object").map(|name| self.name.set(name))
    }

    #[getter]
    fn __qualname__(&self) -> Owned<Str> {
        self.qualified_name.get()
    }

    #[setter]
    fn set___qualname__(&self, value: Option<&Object>) -> PyResult<()> {
        required(value, "__qualname__ must be set to a string object").map(|name| self.qualified_name.set(name))
    }

    #[getter]
    fn __defaults__(&self) -> PyResult<Owned> {
        audit_read(self, "__defaults__").map(|()| self.defaults.get_or_none())
    }

    #[setter]
    fn set___defaults__(&self, value: Option<&Object>) -> PyResult<()> {
        let defaults = optional(value, "__defaults__ must be set to a tuple object")?;
        self.audit_change("__defaults__", value).map(|()| self.set_defaults(defaults))
    }

    #[getter]
    fn __kwdefaults__(&self) -> PyResult<Owned> {
        audit_read(self, "__kwdefaults__").map(|()| self.keyword_defaults.get_or_none())
    }

    #[setter]
    fn set___kwdefaults__(&self, value: Option<&Object>) -> PyResult<()> {
        let defaults = optional(value, "__kwdefaults__ must be set to a dict object")?;
        self.audit_change("__kwdefaults__", value).map(|()| self.set_keyword_defaults(defaults))
    }

    #[getter]
    pub fn __annotations__(&self) -> PyResult<Owned> {
        let annotations = match (self.annotations.get(), self.annotate.get().filter(|it| it.is_callable())) {
            (Some(known), _) => known,
            (None, None) => Dict::new()?.into_object(),
            (None, Some(annotate)) => match annotate.call(&[Int::of_byte(1)])? {
                computed if computed.is_a::<Dict>() => computed,
                other => {
                    return Err(raise!(TypeError, "__annotate__ returned non-dict of type '{}'", other.type_name()));
                }
            },
        };
        self.annotations.set(annotations.clone());
        if let Some(pairs) = annotations.exact::<Tuple>() {
            let dict = Dict::new()?;
            pairs.as_slice().as_chunks().0.iter().try_for_each(|[name, value]| dict.set(name, value))?;
            self.annotations.set(dict.into_object());
        }
        Ok(self.annotations.get_or_none())
    }

    #[setter]
    fn set___annotations__(&self, value: Option<&Object>) -> PyResult<()> {
        self.annotations
            .set(optional::<Dict>(value, "__annotations__ must be set to a dict object")?.map(Owned::into_object));
        self.annotate.set(None);
        Ok(())
    }

    #[getter]
    fn __annotate__(&self) -> Owned {
        self.annotate.get_or_none()
    }

    #[setter]
    fn set___annotate__(&self, value: Option<&Object>) -> PyResult<()> {
        let value = value.ok_or_else(|| raise!(TypeError, "__annotate__ cannot be deleted"))?;
        if !value.is_none() && !value.is_callable() {
            return Err(raise!(TypeError, "__annotate__ must be callable or None"));
        }
        self.annotate.set(value.retain());
        if !value.is_none() {
            self.annotations.set(None);
        }
        Ok(())
    }

    #[getter]
    fn __type_params__(&self) -> Owned<Tuple> {
        self.type_parameters.get().unwrap_or_else(|| Tuple::empty().retain())
    }

    #[setter]
    fn set___type_params__(&self, value: Option<&Object>) -> PyResult<()> {
        required(value, "__type_params__ must be set to a tuple").map(|it| self.type_parameters.set(it))
    }

    #[getter]
    fn __doc__(&self) -> Owned {
        self.doc.get_or_none()
    }

    #[setter]
    fn set___doc__(&self, value: Option<&Object>) {
        self.doc.set(value.map(Object::retain));
    }

    #[getter]
    fn __module__(&self) -> Owned {
        self.module.get_or_none()
    }

    #[setter]
    fn set___module__(&self, value: Option<&Object>) {
        self.module.set(value.map(Object::retain));
    }

    #[getter]
    fn __builtins__(&self) -> &Object {
        &self.builtins
    }

    #[getter]
    fn __closure__(&self) -> Owned {
        self.closure.get_or_none()
    }
}
