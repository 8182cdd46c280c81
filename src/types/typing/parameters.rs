//! The three kinds of type parameter: `TypeVar`, `ParamSpec` and `TypeVarTuple`.

use super::lazy::Lazy;
use super::{call_typing, calling_module, check_type, iterate_unpacked};
use crate::object::{Namespace, Shared, release::never_dealloc};
use crate::prelude::*;
use crate::types::union;

#[layout]
struct NoDefaultType {
    base: Object,
}

/// `typing.NoDefault`.
pub fn no_default() -> &'static Object {
    static VALUE: Shared<Object> = Shared(Object::of_static::<NoDefaultType>());
    NoDefaultType::type_object();
    &VALUE.0
}

/// The type of `NoDefault`, the default of a type parameter that has none.
#[class(name = "NoDefaultType", dealloc = never_dealloc)]
impl NoDefaultType {
    #[slot]
    fn new(_class: &Type, args: Args<'_>) -> PyResult<&'static Object> {
        if args.is_empty() { Ok(no_default()) } else { Err(raise!(TypeError, "NoDefaultType takes no arguments")) }
    }

    #[slot]
    fn repr(&self) -> &'static Str {
        name!("typing.NoDefault")
    }

    #[method]
    fn __reduce__(&self) -> &'static Str {
        name!("NoDefault")
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Variance {
    Invariant,
    Covariant,
    Contravariant,
    Inferred,
}

impl Variance {
    fn of(covariant: bool, contravariant: bool, infer_variance: bool) -> PyResult<Self> {
        match (covariant, contravariant, infer_variance) {
            (false, false, false) => Ok(Self::Invariant),
            (true, false, false) => Ok(Self::Covariant),
            (false, true, false) => Ok(Self::Contravariant),
            (false, false, true) => Ok(Self::Inferred),
            (true, true, _) => Err(raise!(ValueError, "Bivariant types are not supported.")),
            _ => Err(raise!(ValueError, "Variance cannot be specified with infer_variance.")),
        }
    }
}

/// What the three kinds share.
#[layout]
pub struct Parameter {
    base: Object,
    name: Owned<Str>,
    bound: Lazy,
    default: Lazy,
    #[untraced]
    variance: Variance,
    #[dict]
    dict: Field<Dict>,
    #[weaklist]
    weaklist: WeakList,
}

impl Namespace for Parameter {
    const NAME: &'static str = "typing.TypeVar";
}

impl Parameter {
    /// A parameter as the syntax declares it.
    fn declared(name: &Str) -> Self {
        Self {
            base: Object::blank(),
            name: name.retain(),
            bound: Lazy::default(),
            default: Lazy::default(),
            variance: Variance::Inferred,
            dict: Field::empty(),
            weaklist: WeakList::empty(),
        }
    }

    /// A parameter that is made by a call, and belongs to the caller's module.
    fn called(name: &Str, bound: Option<&Object>, default: &Object, variance: Variance) -> PyResult<Self> {
        let bound = bound.map(Object::retain);
        let (bound, default, dict) = (Lazy::known(bound), Lazy::known(Some(default.retain())), Dict::new()?);
        dict.set_str("__module__", calling_module())?;
        Ok(Self { bound, default, variance, dict: Field::new(dict), ..Self::declared(name) })
    }

    pub(super) fn of(object: &Object) -> PyResult<&Self> {
        let variable = object.exact::<TypeVar>().map(|it| &it.base);
        variable
            .or(object.exact::<ParamSpec>().map(|it| &it.base))
            .or(object.exact::<TypeVarTuple>().map(|it| &it.base))
            .map_or_else(|| Err(raise!(TypeError, "Expected a type param, got {}", object.repr()?)), Ok)
    }
}

fn cannot_subclass(instance: &Object) -> PyResult<()> {
    Err(raise!(TypeError, "Cannot subclass an instance of {}", instance.class().short_name()))
}

/// A parameter that the syntax declares has no module of its own, and finds this one.
fn name_module(class: &Type) -> PyResult<()> {
    class.attributes().set_str("__module__", name!("typing"))
}

#[methods(COMMON)]
impl Parameter {
    #[getter]
    #[method(name = "__reduce__")]
    fn __name__(&self) -> &Str {
        &self.name
    }

    /// The default, or NoDefault.
    #[getter]
    fn __default__(&self) -> PyResult<Owned> {
        Ok(self.default.get()?.unwrap_or_else(|| no_default().retain()))
    }

    /// A function that gives the default in an annotation format.
    #[getter]
    fn evaluate_default(&self) -> PyResult<Option<Owned>> {
        self.default.evaluator()
    }

    /// Whether the parameter has a default.
    #[method]
    pub(super) fn has_default(&self) -> PyResult<bool> {
        Ok(self.default.function().is_some() || !self.__default__()?.is(no_default()))
    }

    #[method]
    fn __mro_entries__(&self, _bases: &Object) -> PyResult<()> {
        cannot_subclass(self)
    }
}

#[methods(BOUNDED)]
impl Parameter {
    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("{}{}", ["~", "+", "-", ""][self.variance as usize], self.name))
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        union::of(&[left, right])
    }

    /// The upper bound, or None.
    #[getter]
    fn __bound__(&self) -> PyResult<Option<Owned>> {
        self.bound.get()
    }

    #[getter]
    fn __covariant__(&self) -> bool {
        self.variance == Variance::Covariant
    }

    #[getter]
    fn __contravariant__(&self) -> bool {
        self.variance == Variance::Contravariant
    }

    #[getter]
    fn __infer_variance__(&self) -> bool {
        self.variance == Variance::Inferred
    }
}

/// Gives a parameter the function that evaluates its default.
pub fn set_default(parameter: &Object, function: &Object) -> PyResult<()> {
    Parameter::of(parameter).map(|parameter| parameter.default.defer(function))
}

#[layout]
pub struct TypeVar {
    base: Parameter,
    constraints: Lazy,
}

/// The parameter `name`, with the functions that evaluate its bound and its constraints.
pub fn type_var(name: &Str, bound: Option<&Object>, constraints: Option<&Object>) -> PyResult<Owned> {
    let base = Parameter { bound: Lazy::deferred(bound), ..Parameter::declared(name) };
    TypeVar { base, constraints: Lazy::deferred(constraints) }.allocate().into_py()
}

/// A type parameter that stands for one type.
#[class(name = "typing.TypeVar", include(COMMON, BOUNDED), setup = name_module)]
impl TypeVar {
    #[slot]
    fn new(
        class: &Type,
        #[named] name: &Str,
        #[rest] constraints: &[&Object],
        #[default(None)] bound: Option<&Object>,
        #[default(no_default())] default: &Object,
        #[default(false)] covariant: bool,
        #[default(false)] contravariant: bool,
        #[default(false)] infer_variance: bool,
    ) -> PyResult<Owned<Self>> {
        let variance = Variance::of(covariant, contravariant, infer_variance)?;
        let bound = bound.map(|bound| check_type(bound, "Bound must be a type.")).transpose()?;
        let base = Parameter::called(name, bound.as_deref(), default, variance)?;
        let constraints = match constraints {
            [] => None,
            [_] => return Err(raise!(TypeError, "A single constraint is not allowed")),
            _ if bound.is_some() => return Err(raise!(TypeError, "Constraints cannot be combined with bound=...")),
            several => Some(Tuple::new(several)?.into_object()),
        };
        Self { base, constraints: Lazy::known(constraints) }.allocate_as(class)
    }

    /// The types that it may stand for, or none if it may be any.
    #[getter]
    fn __constraints__(&self) -> PyResult<Owned> {
        Ok(self.constraints.get()?.unwrap_or_else(|| Tuple::empty().to_object()))
    }

    /// A function that gives the bound in an annotation format.
    #[getter]
    fn evaluate_bound(&self) -> PyResult<Option<Owned>> {
        self.bound.evaluator()
    }

    /// A function that gives the constraints in an annotation format.
    #[getter]
    fn evaluate_constraints(&self) -> PyResult<Option<Owned>> {
        self.constraints.evaluator()
    }

    #[method]
    fn __typing_subst__(&self, arg: &Object) -> PyResult<Owned> {
        call_typing(name!("_typevar_subst"), &[self, arg])
    }

    /// Adds the default to a subscript that ends just before this parameter.
    #[method]
    fn __typing_prepare_subst__(&self, alias: &Object, args: &Object) -> PyResult<Owned> {
        let parameters = alias.get_attr(name!("__parameters__"))?.to_tuple()?;
        let (index, given) = (parameters.call_method(name!("index"), &[self])?.extract::<usize>()?, args.length()?);
        if index < given {
            return Ok(args.retain());
        }
        if index == given && self.has_default()? {
            return crate::object::number::add(args, &*(self.__default__(),).into_py()?);
        }
        let (alias, least) = (alias.str()?, index + 1);
        Err(raise!(TypeError, "Too few arguments for {alias}; actual {given}, expected at least {least}"))
    }
}

#[layout]
pub struct ParamSpec {
    base: Parameter,
}

/// The parameter `**name`.
pub fn param_spec(name: &Str) -> PyResult<Owned> {
    ParamSpec { base: Parameter::declared(name) }.allocate().into_py()
}

/// A type parameter that stands for the parameters of a callable.
#[class(name = "typing.ParamSpec", include(COMMON, BOUNDED), setup = name_module)]
impl ParamSpec {
    #[slot]
    fn new(
        class: &Type,
        #[named] name: &Str,
        #[keyword]
        #[default(None)]
        bound: Option<&Object>,
        #[default(no_default())] default: &Object,
        #[default(false)] covariant: bool,
        #[default(false)] contravariant: bool,
        #[default(false)] infer_variance: bool,
    ) -> PyResult<Owned<Self>> {
        let variance = Variance::of(covariant, contravariant, infer_variance)?;
        Self { base: Parameter::called(name, bound, default, variance)? }.allocate_as(class)
    }

    /// The annotation for `*args`.
    #[getter]
    fn args(&self) -> PyResult<Owned<ParamSpecArgs>> {
        ParamSpecArgs::new(ParamSpecArgs::type_object(), self)
    }

    /// The annotation for `**kwargs`.
    #[getter]
    fn kwargs(&self) -> PyResult<Owned<ParamSpecKwargs>> {
        ParamSpecKwargs::new(ParamSpecKwargs::type_object(), self)
    }

    #[method]
    fn __typing_subst__(&self, arg: &Object) -> PyResult<Owned> {
        call_typing(name!("_paramspec_subst"), &[self, arg])
    }

    #[method]
    fn __typing_prepare_subst__(&self, alias: &Object, args: &Object) -> PyResult<Owned> {
        call_typing(name!("_paramspec_prepare_subst"), &[self, alias, args])
    }
}

macro_rules! param_spec_parts {
    ($($(#[$doc:meta])* $class:ident $name:literal $part:literal;)*) => {$(
        #[layout]
        pub struct $class {
            base: Object,
            origin: Owned,
            #[weaklist]
            weaklist: WeakList,
        }

        $(#[$doc])*
        #[class(name = $name, setup = name_module)]
        impl $class {
            #[slot]
            fn new(class: &Type, #[named] origin: &Object) -> PyResult<Owned<Self>> {
                Self { base: Object::blank(), origin: origin.retain(), weaklist: WeakList::empty() }.allocate_as(class)
            }

            #[slot(repr)]
            fn show(&self) -> PyResult<Owned<Str>> {
                let origin = self.origin.exact::<ParamSpec>().map_or_else(|| self.origin.repr(), |it| Ok(it.name.clone()));
                origin?.concat(name!($part))
            }

            #[slot(compare)]
            fn compare_origins(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
                let other = other.exact::<Self>().filter(|_| op.is_equality());
                or_not_implemented(other.map(|other| self.origin.compare(&other.origin, op)))
            }

            /// The ParamSpec that it is a part of.
            #[getter]
            fn __origin__(&self) -> &Object {
                &self.origin
            }

            #[method]
            fn __mro_entries__(&self, _bases: &Object) -> PyResult<()> {
                cannot_subclass(self)
            }
        }
    )*};
}

param_spec_parts! {
    /// The positional parameters that a ParamSpec stands for.
    ParamSpecArgs "typing.ParamSpecArgs" ".args";
    /// The keyword parameters that a ParamSpec stands for.
    ParamSpecKwargs "typing.ParamSpecKwargs" ".kwargs";
}

#[layout]
pub struct TypeVarTuple {
    base: Parameter,
}

/// The parameter `*name`.
pub fn type_var_tuple(name: &Str) -> PyResult<Owned> {
    TypeVarTuple { base: Parameter::declared(name) }.allocate().into_py()
}

/// A type parameter that stands for any number of types.
#[class(name = "typing.TypeVarTuple", include(COMMON), setup = name_module)]
impl TypeVarTuple {
    #[slot]
    fn new(
        class: &Type,
        #[named] name: &Str,
        #[keyword]
        #[default(no_default())]
        default: &Object,
    ) -> PyResult<Owned<Self>> {
        Self { base: Parameter::called(name, None, default, Variance::Inferred)? }.allocate_as(class)
    }

    #[slot(repr)]
    fn show(&self) -> &Str {
        &self.name
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        iterate_unpacked(self)
    }

    #[method]
    fn __typing_subst__(&self, _arg: &Object) -> PyResult<()> {
        Err(raise!(TypeError, "Substitution of bare TypeVarTuple is not supported"))
    }

    #[method]
    fn __typing_prepare_subst__(&self, alias: &Object, args: &Object) -> PyResult<Owned> {
        call_typing(name!("_typevartuple_prepare_subst"), &[self, alias, args])
    }
}
