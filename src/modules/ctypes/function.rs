//! Function pointers and their prototypes.

use std::cell::Cell;
use std::ffi::CString;

use super::call::{self, Directions};
use super::callback::Thunk;
use super::ctype::{CONSTRUCTORS, CType, Description, Kind};
use super::data::{Data, TRUTH};
use super::layouts::{dealloc, instance_of};
use super::library;
use super::memory::Address;
use crate::prelude::*;
use crate::runtime::audit;

pub const CDECL: i32 = 1;
/// The function uses the C API: the lock is kept, and an exception that it sets is raised.
pub const PYTHON_API: i32 = 4;
pub const USE_ERRNO: i32 = 8;
pub const USE_LAST_ERROR: i32 = 16;

/// What a class says of its functions, or what one function says instead.
#[derive(Default, Traverse)]
pub struct Prototype {
    argument_types: Field,
    /// The `from_param` of each.
    converters: Field<Tuple>,
    result_type: Field,
    /// The result type's `_check_retval_`.
    checker: Field,
    flags: Cell<i32>,
}

impl Prototype {
    fn set_arguments(&self, types: &Object, check: impl FnOnce(&Tuple) -> PyResult<()>) -> PyResult<()> {
        let listed = types.to_tuple().catch(exc::TypeError)?;
        let listed = listed.ok_or_else(|| raise!(TypeError, "_argtypes_ must be a sequence of types"))?;
        if listed.len() > call::MOST_ARGUMENTS {
            let (count, most) = (listed.len(), call::MOST_ARGUMENTS);
            return Err(raise_own!(
                call::argument_error,
                "_argtypes_ has too many arguments ({count}), maximum is {most}"
            ));
        }
        let converters = Tuple::try_collect((1..).zip(listed.iter()).map(|(number, class)| {
            let missing = || raise!(TypeError, "item {number} in _argtypes_ has no from_param method");
            class.find_attr(name!("from_param"))?.ok_or_else(missing)
        }))?;
        check(&listed)?;
        self.converters.set(converters);
        self.argument_types.set(types.retain());
        Ok(())
    }

    fn set_result(&self, class: &Object, attribute: &str) -> PyResult<()> {
        if !class.is_none() && !class.is_callable() {
            return Err(raise!(TypeError, "{attribute} must be a type, a callable, or None"));
        }
        self.checker.set(class.find_attr(name!("_check_retval_"))?);
        self.result_type.set(class.retain());
        Ok(())
    }

    fn listed_arguments(&self) -> PyResult<Option<Owned<Tuple>>> {
        self.argument_types.get().map(|types| types.to_tuple()).transpose()
    }
}

#[layout]
pub struct FunctionType {
    base: CType,
}

/// The metaclass of C function pointers.
#[class(
    name = "_ctypes.PyCFuncPtrType", base = CType, flags(BASE_TYPE), basic_size = 0, dealloc = dealloc,
    include(CONSTRUCTORS)
)]
impl FunctionType {
    #[slot]
    fn init(&self, _args: Args<'_>) -> PyResult<()> {
        self.vacancy()?;
        let description = Description::of_pointer(Kind::Function, b"X{}")?;
        let flags = self.own_attribute(name!("_flags_")).filter(|flags| flags.is_a::<Int>());
        let flags = flags.ok_or_else(|| raise!(TypeError, "class must define _flags_ which must be an integer"))?;
        description.prototype.flags.set(flags.to_index()?.wrapped() as i32);
        if let Some(types) = self.own_attribute(name!("_argtypes_")) {
            description.prototype.set_arguments(&types, |_| Ok(()))?;
        }
        if let Some(class) = self.own_attribute(name!("_restype_")) {
            description.prototype.set_result(&class, "_restype_")?;
        }
        description.attach(self).map(drop)
    }
}

#[layout]
pub struct Function {
    base: Data,
    /// Each part that is missing here comes from the class.
    prototype: Prototype,
    error_check: Field,
    /// The `paramflags` that it was made with.
    directions: Field<Tuple>,
}

/// The base of C function pointers.
#[class(name = "_ctypes.CFuncPtr", base = Data, flags(BASE_TYPE), setup = instance_of::<FunctionType>, include(TRUTH))]
impl Function {
    #[slot]
    fn new(class: &Type, args: Args<'_>) -> PyResult<Owned<Data>> {
        let instance = Data::zeroed(class)?;
        let function: &Self = instance.extract()?;
        let (target, keep) = match *args.positional() {
            [] => (Address::NULL, None),
            [export] | [export, _] if export.is_a::<Tuple>() => {
                function.find(export, args.positional().get(1).copied())?
            }
            [address] if address.is_a::<Int>() => (address.extract()?, None),
            [callable] => function.wrap(callable)?,
            ref all => return Err(raise!(TypeError, "function takes exactly 1 argument ({} given)", all.len())),
        };
        function.address().point_to(target);
        function.keep(0, keep).map(|()| instance)
    }

    /// Looks up `(name, library)`.
    fn find(&self, export: &Object, directions: Option<&Object>) -> PyResult<(Address, Option<Owned>)> {
        let export = export.to_tuple()?;
        let &[name, dll] = export.as_slice() else { return Err(raise!(TypeError, "illegal func_spec argument")) };
        let spelled = match name.downcast::<Bytes>() {
            Some(bytes) => bytes.as_slice(),
            None if name.is_a::<Str>() => name.extract::<&str>()?.as_bytes(),
            None => return Err(raise!(TypeError, "function name must be string, bytes object or integer")),
        };
        let spelled = CString::new(spelled).map_err(|_| raise!(ValueError, "embedded null character"))?;
        audit("ctypes.dlsym", || (dll, name))?;
        let target = library::symbol(library::handle_of(dll)?, &spelled, exc::AttributeError, "function")?;
        if let (Some(directions), Some(types)) = (directions, self.description()?.prototype.listed_arguments()?) {
            let wrong = || raise!(TypeError, "paramflags must be a tuple or None");
            self.directions.set(
                directions.unless_none().map(|it| it.downcast().map(Tuple::retain).ok_or_else(wrong)).transpose()?,
            );
            self.check_directions(&types)?;
        }
        Ok((target, Some(dll.retain())))
    }

    fn wrap(&self, callable: &Object) -> PyResult<(Address, Option<Owned>)> {
        if !callable.is_callable() {
            return Err(raise!(TypeError, "argument must be callable or integer function address"));
        }
        let prototype = &self.description()?.prototype;
        let missing = || raise!(TypeError, "cannot construct instance of this class: no argtypes");
        let (arguments, result) =
            (prototype.listed_arguments()?.ok_or_else(missing)?, prototype.result_type.get_or_none());
        Thunk::new(callable, &arguments, &result, prototype.flags.get()).map(|(thunk, code)| (code, Some(thunk)))
    }

    fn check_directions(&self, types: &Tuple) -> PyResult<()> {
        self.directions.get().map_or(Ok(()), |directions| Directions::read(&directions, types).map(drop))
    }

    #[slot(call)]
    fn invoke(&self, args: Args<'_>) -> PyResult<Owned> {
        let description = self.description()?;
        let (own, inherited) = (&self.prototype, &description.prototype);
        let for_arguments = if own.converters.is_set() { own } else { inherited };
        let for_result = if own.result_type.is_set() { own } else { inherited };
        let call = call::Call {
            function: self.address().follow(),
            flags: inherited.flags.get(),
            converters: for_arguments.converters.get(),
            result_type: for_result.result_type.get(),
        };
        let run = |arguments: &[&Object]| {
            let result = call.run(arguments)?;
            for_result.checker.get().map_or(Ok(result.clone()), |checker| checker.call(&[&result]))
        };
        let (flags, error_check) = (self.directions.get(), self.error_check.get());
        if flags.is_none() && error_check.is_none() {
            return run(args.positional());
        }
        let types = for_arguments.listed_arguments()?;
        let directions = flags.as_ref().zip(types.as_ref()).map(|(flags, types)| Directions::read(flags, types));
        let directions = directions.transpose()?;
        let arguments = directions.as_ref().map_or_else(|| Tuple::new(args.positional()), |it| it.gather(args))?;
        let result = run(arguments.as_slice())?;
        if let Some(error_check) = error_check {
            let checked = error_check.call(&[&result, self, &arguments])?;
            if !checked.is(&arguments) {
                return Ok(checked);
            }
        }
        Ok(directions.map_or(Ok(None), |directions| directions.outputs(&arguments))?.unwrap_or(result))
    }

    #[slot(repr)]
    fn describe(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<{} object at {:#x}>", self.type_name(), self.id()))
    }

    /// The types that convert the arguments.
    #[getter]
    fn argtypes(&self) -> PyResult<Option<Owned>> {
        Ok(self.prototype.argument_types.get().or(self.description()?.prototype.argument_types.get()))
    }

    #[setter]
    fn set_argtypes(&self, types: Option<&Object>) -> PyResult<()> {
        if let Some(types) = types.and_then(Object::unless_none) {
            return self.prototype.set_arguments(types, |types| self.check_directions(types));
        }
        self.prototype.converters.set(None);
        self.prototype.argument_types.set(None);
        Ok(())
    }

    /// The type of the result.
    #[getter]
    fn restype(&self) -> PyResult<Option<Owned>> {
        Ok(self.prototype.result_type.get().or(self.description()?.prototype.result_type.get()))
    }

    #[setter]
    fn set_restype(&self, class: Option<&Object>) -> PyResult<()> {
        let Some(class) = class else {
            self.prototype.result_type.set(None);
            return Ok(());
        };
        self.prototype.set_result(class, "restype")
    }

    /// A function that is given the result, this function and the arguments after each call.
    #[getter]
    fn errcheck(&self) -> Option<Owned> {
        self.error_check.get()
    }

    #[setter]
    fn set_errcheck(&self, check: Option<&Object>) -> PyResult<()> {
        if check.is_some_and(|check| !check.is_callable()) {
            return Err(raise!(TypeError, "the errcheck attribute must be callable"));
        }
        self.error_check.set(check.map(Object::retain));
        Ok(())
    }
}
