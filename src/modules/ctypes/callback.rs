//! Python functions that C can call, from any thread.

use std::cell::OnceCell;

use super::ctype::{Description, Kind};
use super::data::Data;
use super::foreign::{Handler, Interface, Passing, Trampoline, exchanging_errno};
use super::function::USE_ERRNO;
use super::memory::{Address, POINTER_SIZE};
use super::scalar::Scalar;
use crate::object::boundary::contain;
use crate::object::{Instance, borrow_all, instance};
use crate::prelude::*;
use crate::runtime::{report_unraisable, visiting, warn};

#[layout]
pub struct Thunk {
    base: Object,
    callable: Field,
    argument_types: Owned<Tuple>,
    #[untraced]
    result: Option<Scalar>,
    uses_errno: bool,
    instance: &'static Instance,
    #[untraced]
    trampoline: OnceCell<Trampoline>,
    #[untraced]
    interface: Interface,
}

/// The code through which C calls a Python function.
#[class(name = "_ctypes.CThunkObject")]
impl Thunk {
    /// Gives the thunk and the address of its code, which is valid while the thunk lives.
    pub fn new(callable: &Object, arguments: &Tuple, result: &Object, flags: i32) -> PyResult<(Owned, Address)> {
        let scalar = Description::of(result).and_then(|description| description.scalar());
        if scalar.is_none() && !result.is_none() {
            return Err(raise!(TypeError, "invalid result type for callback function"));
        }
        let passing = |class| Description::of(class).map_or(Ok(Passing::Scalar(Scalar::INT)), |it| Passing::of(&it));
        let passings = HeapVec::try_collect(arguments.iter().map(passing))?;
        let thunk = Self {
            base: Object::blank(),
            callable: Field::new(callable.retain()),
            argument_types: arguments.retain(),
            result: scalar,
            uses_errno: flags & USE_ERRNO != 0,
            instance: instance(),
            trampoline: OnceCell::new(),
            interface: Interface::new(
                scalar.map_or(Passing::Nothing, Passing::Scalar),
                passings.iter().map(|it| it.for_callback()),
            )?,
        };
        let thunk = thunk.allocate()?;
        let trampoline = Trampoline::new::<Self>(&thunk.interface, &thunk)?;
        let code = thunk.trampoline.get_or_init(|| trampoline).code;
        Ok((thunk.into_object(), code))
    }

    fn run(&self, arguments: Address, result: Address) {
        // C may call while an exception is on its way, from a deallocator for one.
        let (callable, set_aside) = (self.callable.get_or_none(), thread().exception.take());
        let places = (0..).map(|index| arguments.item(index, POINTER_SIZE).follow());
        let values = self.argument_types.iter().zip(places).map(|(class, place)| receive(class, place));
        let outcome = match HeapVec::try_collect(values) {
            Err(raised) => Err((raised, "creating argument for")),
            Ok(values) => match callable.call(borrow_all(&values)) {
                Err(raised) => Err((raised, "calling")),
                Ok(value) => self.deliver(&value, result).map_err(|raised| (raised, "converting result of")),
            },
        };
        if let Err((raised, stage)) = outcome {
            let exception = raised.take();
            let shown = callable.repr().map_err(Raised::clear).map(|shown| shown.to_string()).unwrap_or_default();
            let message = format_args!("Exception ignored while {stage} ctypes callback function {shown}");
            report_unraisable(exception.restore(), message, None);
        }
        thread().exception.set(set_aside);
    }

    fn deliver(&self, value: &Object, result: Address) -> PyResult<()> {
        let Some(scalar) = self.result else { return Ok(()) };
        // A narrow integer fills its register.
        if scalar.is_integer() {
            let narrowed = scalar.decode(&scalar.encode(value)?.bytes)?;
            return Scalar::new(b'q').store(result, &narrowed).map(drop);
        }
        // Nothing tells when C is done with the result, so what it points into stays for good.
        match scalar.store(result, value)?.map(Owned::into_raw) {
            Some(_) if scalar.code != b'O' => warn(exc::RuntimeWarning, "memory leak in callback function.", 1),
            _ => Ok(()),
        }
    }
}

fn receive(class: &Object, place: Address) -> PyResult<Owned> {
    let Some(description) = Description::of(class) else {
        return Err(raise!(TypeError, "cannot build parameter of type {}", class.repr()?));
    };
    match (description.fundamental(), description.kind) {
        (Some(scalar), _) => scalar.load(place),
        (None, Kind::Array) => Data::at(class.extract()?, place.follow()).into_py(),
        (None, _) => Data::copied(class, place, description.size.get()),
    }
}

impl Handler for Thunk {
    fn handle(&self, arguments: Address, result: Address) {
        // These fields never change, so they can be read without the lock.
        result.fill(0, self.result.map_or(0, |scalar| scalar.size().max(POINTER_SIZE)));
        exchanging_errno(self.uses_errno, || {
            visiting::visit(self.instance, || contain(|| self.retain().run(arguments, result)));
        });
    }
}
