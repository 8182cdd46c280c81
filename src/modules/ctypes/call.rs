//! Calling a foreign function: gathering and converting its arguments, and reading its results.

use super::ctype::{Description, Kind};
use super::data::Data;
use super::foreign::{Interface, Passing, exchanging_errno};
use super::function::{CDECL, PYTHON_API, USE_ERRNO};
use super::memory::Address;
use super::parameter::Argument;
use super::scalar::Scalar;
use crate::object::{allow_threads, check_stack};
use crate::prelude::*;
use crate::runtime::audit;

pub const MOST_ARGUMENTS: usize = 1024;

exception_class!(pub fn argument_error = "ctypes" "ArgumentError" (Exception) "");

pub struct Call {
    pub function: Address,
    pub flags: i32,
    pub converters: Option<Owned<Tuple>>,
    /// A C type, `None`, or a function that is given an `int`. If there is none, the result is that `int`.
    pub result_type: Option<Owned>,
}

impl Call {
    pub fn run(&self, given: &[&Object]) -> PyResult<Owned> {
        check_stack(" while calling a foreign function")?;
        self.check_count(given.len())?;
        audit("ctypes.call_function", || (self.function, Tuple::new(given)))?;
        let arguments = HeapVec::try_collect(given.iter().enumerate().map(|(index, value)| {
            self.convert(index, value).map_err(|raised| match argument_error() {
                Ok(class) => super::reword(raised, &class, &format!("argument {}: ", index + 1)),
                Err(raised) => raised,
            })
        }))?;
        let function = self.function.non_null().ok_or_else(|| raise!(ValueError, "NULL pointer access"))?;
        let description = self.result_type.as_deref().and_then(Description::of);
        let passing = match &description {
            Some(description) => Passing::of(description)?,
            None if self.result_type.as_ref().is_some_and(|class| class.is_none()) => Passing::Nothing,
            None => Passing::Scalar(Scalar::INT),
        };
        // libffi copies each large record to the native stack twice, without looking at the room.
        if arguments.iter().map(|argument| 2 * argument.passing.size()).sum::<usize>() > thread().stack_room() {
            return Err(thread().stack_overflow(" while calling a foreign function"));
        }
        let interface = Interface::new(passing, arguments.iter().map(|argument| argument.passing))?;
        let mut places = HeapVec::collect(arguments.iter().map(Argument::address))?;
        let room = HeapVec::filled(passing.size() / size_of::<u128>() + 1, 0u128)?;
        let (result, uses_errno) = (Address::of(room.raw()), self.flags & USE_ERRNO != 0);

        let call = interface.call(function, &mut places, result);
        if self.flags & PYTHON_API == 0 {
            allow_threads(|| exchanging_errno(uses_errno, call));
        } else {
            exchanging_errno(uses_errno, call);
            if thread().exception.is_set() {
                return Err(Raised);
            }
        }

        let Some(class) = &self.result_type else { return Scalar::INT.load(result) };
        match description.as_ref().map(|description| description.fundamental()) {
            None if class.is_none() => Ok(class.clone()),
            None => class.call(&[&*Scalar::INT.load(result)?]),
            // The function has handed over a reference.
            Some(Some(scalar)) if scalar.code == b'O' => {
                scalar.load(result).inspect(|_| result.follow().release_object())
            }
            Some(Some(scalar)) => scalar.load(result),
            Some(None) => Data::copied(class, result, passing.size()),
        }
    }

    /// A C function may take more arguments than its prototype lists.
    fn check_count(&self, given: usize) -> PyResult<()> {
        let required = self.converters.as_ref().map_or(given, |converters| converters.len());
        let (is_open, plural) = (self.flags & CDECL != 0, if required == 1 { "" } else { "s" });
        if given < required || given > required && !is_open {
            let least = if is_open { "at least " } else { "" };
            return Err(raise!(TypeError, "this function takes {least}{required} argument{plural} ({given} given)"));
        }
        if given > MOST_ARGUMENTS {
            return Err(raise_own!(argument_error, "too many arguments ({given}), maximum is {MOST_ARGUMENTS}"));
        }
        Ok(())
    }

    fn convert(&self, index: usize, value: &Object) -> PyResult<Argument> {
        match self.converters.as_ref().and_then(|converters| converters.as_slice().get(index)) {
            Some(converter) => Argument::of(&*converter.call(&[value])?, index + 1),
            None => Argument::of(value, index + 1),
        }
    }
}

const INPUT: i32 = 1;
const OUTPUT: i32 = 2;
/// An input that the caller cannot give: it is its default, or zero.
const FIXED: i32 = 4 | INPUT;
const BOTH: i32 = INPUT | OUTPUT;

/// One item of `paramflags`.
struct Direction<'a> {
    flags: i32,
    name: Option<&'a Str>,
    default: Option<&'a Object>,
    class: &'a Object,
}

/// Which parameters the caller gives, and which the call returns.
pub struct Directions<'a>(HeapVec<Direction<'a>>);

impl<'a> Directions<'a> {
    pub fn read(directions: &'a Tuple, types: &'a Tuple) -> PyResult<Self> {
        if directions.len() != types.len() {
            return Err(raise!(ValueError, "paramflags must have the same length as argtypes"));
        }
        let all = (1..).zip(directions.iter().zip(types.iter()));
        HeapVec::try_collect(all.map(|(number, (item, class))| Direction::read(item, class, number))).map(Self)
    }

    pub fn gather(&self, args: Args<'_>) -> PyResult<Owned<Tuple>> {
        let (mut positional, mut used) = (args.positional().iter(), 0);
        let arguments =
            Tuple::try_collect(self.0.iter().map(|parameter| match (parameter.flags, parameter.default) {
                (FIXED | OUTPUT, Some(default)) => Ok(default.retain()),
                (FIXED, None) => 0.into_py(),
                (OUTPUT, None) => parameter.new_output(),
                (_, default) => {
                    let by_name =
                        || args.keywords().find(|(name, _)| Some(*name) == parameter.name).map(|(_, value)| value);
                    let given = positional.next().copied().or_else(by_name).inspect(|_| used += 1);
                    given.or(default).map(Object::retain).ok_or_else(|| match parameter.name {
                        Some(name) => raise!(TypeError, "required argument '{name}' missing"),
                        None => raise!(TypeError, "not enough arguments"),
                    })
                }
            }))?;
        match args.values().len() {
            given if given == used => Ok(arguments),
            given => Err(raise!(TypeError, "call takes exactly {used} arguments ({given} given)")),
        }
    }

    /// The value of the one output parameter, or a tuple of several.
    pub fn outputs(&self, arguments: &Tuple) -> PyResult<Option<Owned>> {
        let outputs = self.0.iter().zip(arguments.iter()).filter_map(|(parameter, value)| match parameter.flags {
            OUTPUT => Some(value.call_method(name!("__ctypes_from_outparam__"), &[])),
            BOTH => Some(Ok(value.retain())),
            _ => None,
        });
        match HeapVec::try_collect(outputs)? {
            mut outputs if outputs.len() < 2 => Ok(outputs.pop()),
            outputs => Tuple::collect(outputs).into_py().map(Some),
        }
    }
}

impl<'a> Direction<'a> {
    fn read(item: &'a Object, class: &'a Object, number: usize) -> PyResult<Self> {
        let malformed = || raise!(TypeError, "paramflags must be a sequence of (int [,string [,value]]) tuples");
        let parts = item.downcast().map(Tuple::as_slice).filter(|parts| (1..=3).contains(&parts.len()));
        let parts = parts.ok_or_else(malformed)?;
        let flags: i32 = parts[0].extract().catch(exc::TypeError)?.ok_or_else(malformed)?;
        let name = parts.get(1).and_then(|name| name.unless_none()).map(|name| name.downcast().ok_or_else(malformed));
        let is_pointer = |it: Owned<Description>| {
            matches!(it.kind, Kind::Pointer | Kind::Array) || matches!(it.code(), Some(b'P' | b'z' | b'Z'))
        };
        match flags & (FIXED | OUTPUT) {
            OUTPUT if !Description::of(class).is_some_and(is_pointer) => {
                let found = class.downcast::<Type>().unwrap_or(class.class()).name();
                Err(raise!(TypeError, "'out' parameter {number} must be a pointer type, not {found}"))
            }
            flags @ (0 | INPUT | OUTPUT | BOTH | FIXED) => {
                Ok(Self { flags, name: name.transpose()?, default: parts.get(2).copied(), class })
            }
            _ => Err(raise!(TypeError, "paramflag value {flags} not supported")),
        }
    }

    /// An object for the function to write to.
    fn new_output(&self) -> PyResult<Owned> {
        let description = Description::of_concrete(self.class)?;
        match (description.kind, description.element.get()) {
            (Kind::Array, _) => self.class.call(&[]),
            (_, Some(target)) => target.as_object().call(&[]),
            _ => {
                let name = self.class.extract::<&Type>()?.name();
                Err(raise!(TypeError, "{name} 'out' parameter must be passed as default value"))
            }
        }
    }
}
