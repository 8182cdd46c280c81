//! `types.GenericAlias`: a class with type arguments, such as `list[int]`.

use super::typing::{self, substitution};
use super::union;
use crate::object::attribute::{attribute_name, no_attribute};
use crate::prelude::*;
use crate::runtime::builtin;

/// The attributes that an alias has itself. Most others are its origin's.
const OWN_ATTRIBUTES: [&str; 9] = [
    "__class__",
    "__origin__",
    "__args__",
    "__unpacked__",
    "__parameters__",
    "__typing_unpacked_tuple_args__",
    "__mro_entries__",
    "__reduce_ex__",
    "__reduce__",
];
/// The origin's attributes that would make the alias pass for a class, or be copied as one.
const HIDDEN_ATTRIBUTES: [&str; 3] = ["__bases__", "__copy__", "__deepcopy__"];

fn is_not_forwarded(name: &Str) -> bool {
    OWN_ATTRIBUTES.iter().chain(&HIDDEN_ATTRIBUTES).any(|own| *name == **own)
}

#[layout]
pub struct GenericAlias {
    base: Object,
    origin: Owned,
    arguments: Owned<Tuple>,
    /// Found on first use.
    parameters: Field<Tuple>,
    #[weaklist]
    weaklist: WeakList,
    /// Whether it is written with a star in front.
    is_unpacked: bool,
}

/// `origin[arguments]`.
pub fn new(origin: &Object, arguments: &Object) -> PyResult<Owned> {
    GenericAlias::construct(GenericAlias::type_object(), origin, arguments).into_py()
}

// Any class can `include` this to be subscriptable.
#[methods(SUBSCRIPTABLE)]
impl GenericAlias {
    /// The class with type arguments, for annotations.
    #[classmethod]
    fn __class_getitem__(class: &Type, item: &Object) -> PyResult<Owned> {
        new(class, item)
    }
}

impl GenericAlias {
    fn unallocated(origin: &Object, arguments: Owned<Tuple>, is_unpacked: bool) -> Self {
        let (parameters, weaklist) = (Field::empty(), WeakList::empty());
        Self { base: Object::blank(), origin: origin.retain(), arguments, parameters, weaklist, is_unpacked }
    }

    fn with_star(&self, is_unpacked: bool) -> PyResult<Owned<Self>> {
        Self::unallocated(&self.origin, self.arguments.clone(), is_unpacked).allocate()
    }
}

/// A class with type arguments, such as `list[int]`.
#[class(name = "types.GenericAlias", export = "Py_GenericAliasType", flags(BASE_TYPE))]
impl GenericAlias {
    #[slot(new)]
    fn construct(class: &Type, origin: &Object, args: &Object) -> PyResult<Owned<Self>> {
        Self::unallocated(origin, typing::as_tuple(args)?, false).allocate_as(class)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let mut text = StrBuilder::new();
        text.push_text(if self.is_unpacked { "*" } else { "" })?;
        typing::write_type(&mut text, &self.origin)?;
        text.push_text(if self.arguments.is_empty() { "[()" } else { "[" })?;
        for (index, argument) in self.arguments.iter().enumerate() {
            text.push_text(if index > 0 { ", " } else { "" })?;
            match argument.exact::<List>() {
                Some(list) => {
                    text.push_text("[")?;
                    typing::write_types(&mut text, &list.snapshot()?, ", ")?;
                    text.push_text("]")?;
                }
                None => typing::write_type(&mut text, argument)?,
            }
        }
        text.push_text("]")?;
        text.finish()
    }

    #[slot(hash)]
    fn hash_parts(&self) -> PyResult<isize> {
        crate::object::check_stack(" while hashing")?;
        Ok(self.origin.hash()? ^ self.arguments.as_object().hash()?)
    }

    #[slot(compare)]
    fn compare_parts(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let Some(other) = other.downcast::<Self>().filter(|_| op.is_equality()) else {
            return or_not_implemented(None::<bool>);
        };
        let equal = self.is_unpacked == other.is_unpacked
            && self.origin.equals(&other.origin)?
            && self.arguments.equals(&other.arguments)?;
        op.of_equality(equal).into_py()
    }

    #[slot(call)]
    fn instantiate(&self, args: Args<'_>) -> PyResult<Owned> {
        let instance = self.origin.call_with(args)?;
        instance.set_attr(name!("__orig_class__"), self).catch(exc::Exception)?;
        Ok(instance)
    }

    #[slot]
    fn getattr(&self, name: &Str) -> PyResult<Owned> {
        let name = attribute_name(name)?;
        if is_not_forwarded(name) {
            return self.generic_attribute(name)?.ok_or_else(|| no_attribute(self, name));
        }
        crate::object::check_stack("")?;
        self.origin.get_attr(name)
    }

    #[slot]
    fn subscript(&self, item: &Object) -> PyResult<Owned<Self>> {
        let arguments = substitution::substitute(self, &self.arguments, &*self.__parameters__()?, item)?;
        Self::unallocated(&self.origin, arguments, self.is_unpacked).allocate()
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned<AliasIterator>> {
        AliasIterator { base: Object::blank(), alias: Field::new(self.retain()) }.allocate()
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        union::or(left, right)
    }

    #[method]
    fn __mro_entries__(&self, _bases: &Object) -> (&Object,) {
        (&self.origin,)
    }

    #[method]
    fn __instancecheck__(&self, _instance: &Object) -> PyResult<()> {
        Err(raise!(TypeError, "isinstance() argument 2 cannot be a parameterized generic"))
    }

    #[method]
    fn __subclasscheck__(&self, _subclass: &Object) -> PyResult<()> {
        Err(raise!(TypeError, "issubclass() argument 2 cannot be a parameterized generic"))
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        if self.is_unpacked {
            return (builtin(name!("next")), (self.with_star(false)?.iter(),)).into_py();
        }
        (self.class(), (&self.origin, &self.arguments)).into_py()
    }

    #[method]
    fn __dir__(&self) -> PyResult<Owned<List>> {
        let inherited = builtin(name!("dir"))?.call(&[&self.origin])?.to_vec()?;
        let inherited = inherited.into_iter().filter(|name| !name.downcast().is_some_and(is_not_forwarded));
        List::collect(inherited.map(Ok).chain(OWN_ATTRIBUTES.map(IntoPy::into_py)))
    }

    /// The class that was subscripted.
    #[getter]
    fn __origin__(&self) -> &Object {
        &self.origin
    }

    /// The type arguments.
    #[getter]
    fn __args__(&self) -> &Tuple {
        &self.arguments
    }

    /// Whether it is written with a star in front.
    #[getter]
    fn __unpacked__(&self) -> bool {
        self.is_unpacked
    }

    /// The type variables in the arguments, each once.
    #[getter]
    fn __parameters__(&self) -> PyResult<Owned<Tuple>> {
        self.parameters.get_or_try_init(|| substitution::parameters_of(&self.arguments))
    }

    #[getter]
    fn __typing_unpacked_tuple_args__(&self) -> Option<&Tuple> {
        (self.is_unpacked && self.origin.is(Tuple::type_object())).then_some(&self.arguments)
    }
}

/// Gives an alias with a star in front, once.
#[layout]
struct AliasIterator {
    base: Object,
    alias: Field<GenericAlias>,
}

#[class(name = "generic_alias_iterator", flags(DISALLOW_INSTANTIATION))]
impl AliasIterator {
    #[slot]
    fn next(&self) -> PyResult<Option<Owned<GenericAlias>>> {
        self.alias.take().map(|alias| alias.with_star(true)).transpose()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let iter = builtin(name!("iter"))?;
        (iter, (self.alias.get().map_or_else(|| Tuple::empty().to_object(), Owned::into_object),)).into_py()
    }
}
