//! Calling a native slot as a method.

use std::mem::transmute;

use super::buffer::{call_get_buffer, call_release_buffer};
use super::table::{Address, Convention, SpecialMethod};
use crate::object::attribute::attribute_name;
use crate::object::boundary::check;
use crate::object::slots::*;
use crate::prelude::*;

fn exactly<'a, const N: usize>(given: &[&'a Object]) -> PyResult<[&'a Object; N]> {
    let plural = crate::object::plural(N);
    given.try_into().map_err(|_| raise!(TypeError, "expected {N} argument{plural}, got {}", given.len()))
}

/// One argument, and a second that is `None` by default.
fn one_or_two<'a>(given: &[&'a Object]) -> PyResult<[&'a Object; 2]> {
    match *given {
        [first] => Ok([first, none()]),
        [first, second] => Ok([first, second]),
        _ => Err(raise!(TypeError, "expected 1 or 2 arguments, got {}", given.len())),
    }
}

/// The key and the value of an assignment, or the key of a deletion.
fn assignment<'a>(given: &[&'a Object], has_value: bool) -> PyResult<(&'a Object, Option<&'a Object>)> {
    if has_value {
        exactly(given).map(|[key, value]| (key, Some(value)))
    } else {
        exactly(given).map(|[key]| (key, None))
    }
}

fn position(sequence: &Object, index: &Object) -> PyResult<isize> {
    sequence.offset_from_start(index.to_isize_or(exc::OverflowError)?)
}

/// Refuses a base's `__setattr__` for a type, if that would go round the metaclass's native one.
fn check_setattr_applies(this: &Object, function: Address, method: &Str) -> PyResult<()> {
    if !this.is_a::<Type>() {
        return Ok(());
    }
    let slots = this.class().lineage().filter_map(|class| Some(class.setattr.get()? as Address));
    match slots.into_iter().find(|&slot| slot == function || slot != super::dispatch::dispatch_setattr as Address) {
        Some(slot) if slot != function => {
            Err(raise!(TypeError, "can't apply this {method} to {} object", this.type_name()))
        }
        _ => Ok(()),
    }
}

impl SpecialMethod {
    /// Calls a slot's function with this method's arguments.
    ///
    /// # Safety
    /// `function` is what `owner` has in this method's slot, and `this` is an instance of `owner`.
    pub unsafe fn call(&self, owner: &Type, function: Address, this: &Object, args: Args<'_>) -> PyResult<Owned> {
        use Convention::*;
        let given = args.positional();
        if args.has_keywords() && !matches!(self.convention, Call | Init) {
            return Err(raise!(TypeError, "wrapper {}() takes no keyword arguments", self.name));
        }
        macro_rules! slot {
            ($signature:ty $(, $argument:expr)*) => {{
                // SAFETY: the convention gives the function's signature, and the caller vouches for the instance.
                unsafe { transmute::<Address, $signature>(function)($($argument),*) }
            }};
        }
        let done = |status: i32| check(status).map(drop).into_py();
        let size = |size: isize| if size == -1 && thread().exception.is_set() { Err(Raised) } else { size.into_py() };
        match self.convention {
            Unary => exactly(given).and_then(|[]| slot!(UnaryFunction, this)),
            Next => exactly(given).and_then(|[]| slot!(UnaryFunction, this)).map_err(Raised::or_stop_iteration),
            Truth => exactly(given).and_then(|[]| check(slot!(Inquiry, this))).into_py(),
            Length | Hash => exactly(given).and_then(|[]| size(slot!(SizeFunction, this))),
            Binary | Left => exactly(given).and_then(|[other]| slot!(BinaryFunction, this, other)),
            Right => exactly(given).and_then(|[other]| slot!(BinaryFunction, other, this)),
            Power => one_or_two(given).and_then(|[other, modulus]| slot!(TernaryFunction, this, other, modulus)),
            ReflectedPower => {
                one_or_two(given).and_then(|[other, modulus]| slot!(TernaryFunction, other, this, modulus))
            }
            Compare(op) => exactly(given).and_then(|[other]| slot!(CompareFunction, this, other, op)),
            Contains => exactly(given).and_then(|[value]| check(slot!(ContainsFunction, this, value))).into_py(),
            Repeat => slot!(IndexFunction, this, exactly::<1>(given)?[0].to_isize_or(exc::OverflowError)?),
            Item => slot!(IndexFunction, this, position(this, exactly::<1>(given)?[0])?),
            SetItem | DeleteItem => {
                let (index, value) = assignment(given, self.convention == SetItem)?;
                done(slot!(SetIndexFunction, this, position(this, index)?, value))
            }
            SetSubscript | DeleteSubscript | DescriptorSet | DescriptorDelete => {
                let (key, value) = assignment(given, matches!(self.convention, SetSubscript | DescriptorSet))?;
                done(slot!(AssignFunction, this, key, value))
            }
            GetAttribute => slot!(GetAttrFunction, this, attribute_name(exactly::<1>(given)?[0])?),
            SetAttribute | DeleteAttribute => {
                let (name, value) = assignment(given, self.convention == SetAttribute)?;
                check_setattr_applies(this, function, self.name)?;
                done(slot!(SetAttrFunction, this, attribute_name(name)?, value))
            }
            DescriptorGet => match one_or_two(given)?.map(Object::unless_none) {
                [None, None] => Err(raise!(TypeError, "__get__(None, None) is invalid")),
                [instance, class] => slot!(DescrGetFunction, this, instance, class),
            },
            Call => {
                let (positional, keywords) = args.to_tuple_and_dict()?;
                slot!(CallFunction, this, &positional, keywords.as_deref())
            }
            Init => match owner.direct_slots().and_then(|it| it.init.get()) {
                // SAFETY: it is the same slot in another form.
                Some(init) => unsafe { init(this, args) }.into_py(),
                None => {
                    let (positional, keywords) = args.to_tuple_and_dict()?;
                    done(slot!(InitFunction, this, &positional, keywords.as_deref()))
                }
            },
            Finalize => exactly(given).map(|[]| slot!(Finalizer, this)).into_py(),
            GetBuffer => call_get_buffer(exactly::<1>(given)?[0], |buffer, request| {
                check(slot!(GetBufferFunction, this, buffer, request)).map(drop)
            }),
            ReleaseBuffer => exactly(given).and_then(|[view]| call_release_buffer(this, view)).into_py(),
            Hidden => unreachable!("a hidden method has no wrapper"),
        }
    }

    /// The method's parameters, for `inspect.signature`.
    pub fn signature(&self) -> &'static str {
        use Convention::*;
        match self.convention {
            Unary | Next | Truth | Length | Hash | Finalize => "($self, /)",
            Binary if *self.name == *"__getitem__" => "($self, key, /)",
            Binary | Left | Right | Compare(_) | Repeat => "($self, value, /)",
            Power | ReflectedPower => "($self, value, mod=None, /)",
            Contains | Item | DeleteItem | DeleteSubscript => "($self, key, /)",
            SetItem | SetSubscript => "($self, key, value, /)",
            GetAttribute | DeleteAttribute => "($self, name, /)",
            SetAttribute => "($self, name, value, /)",
            DescriptorGet => "($self, instance, owner=None, /)",
            DescriptorSet => "($self, instance, value, /)",
            DescriptorDelete => "($self, instance, /)",
            GetBuffer => "($self, flags, /)",
            ReleaseBuffer => "($self, buffer, /)",
            Call | Init | Hidden => "($self, /, *args, **kwargs)",
        }
    }
}
