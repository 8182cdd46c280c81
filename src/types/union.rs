//! `typing.Union`: a choice between types, such as `int | str`.

use super::NoneType;
use super::generic_alias::GenericAlias;
use super::typing::{self, TypeAlias, substitution};
use crate::object::attribute::{attribute_name, no_attribute};
use crate::prelude::*;

#[layout]
pub struct Union {
    base: Object,
    members: Owned<Tuple>,
    /// The members that could be hashed when the union was made, as keys.
    hashable: Owned<Dict>,
    unhashable: Owned<Tuple>,
    /// Found on first use.
    parameters: Field<Tuple>,
    #[weaklist]
    weaklist: WeakList,
}

/// The members of the object, if it is a union.
#[inline]
pub fn members(object: &Object) -> Option<Owned<Tuple>> {
    object.exact::<Union>().map(|union| union.members.clone())
}

/// Whether the object is a type without `typing` having to be asked.
pub(super) fn is_plain_type(object: &Object) -> bool {
    object.is_none()
        || object.is_a::<Type>()
        || object.is_a::<GenericAlias>()
        || object.is_exact::<Union>()
        || object.is_exact::<TypeAlias>()
}

/// `left | right` for classes and aliases, which is `NotImplemented` for anything else.
pub fn or(left: &Object, right: &Object) -> PyResult<Owned> {
    or_not_implemented((is_plain_type(left) && is_plain_type(right)).then(|| of(&[left, right])))
}

/// `Union[*types]`, which is the type itself if there is only one.
pub fn of(types: &[&Object]) -> PyResult<Owned> {
    let mut gathered = Gathered { members: HeapVec::new(), hashable: Dict::new()?, unhashable: HeapVec::new() };
    for &item in types {
        match item.exact::<Union>() {
            Some(union) => union.members.iter().try_for_each(|member| gathered.add(member))?,
            None => gathered.add(&*typing::check_type(item, "Union[arg, ...]: each arg must be a type.")?)?,
        }
    }
    match &gathered.members[..] {
        [] => Err(raise!(TypeError, "Cannot take a Union of no types.")),
        [only] => Ok(only.clone()),
        _ => Union {
            base: Object::blank(),
            members: Tuple::collect(gathered.members)?,
            hashable: gathered.hashable,
            unhashable: Tuple::collect(gathered.unhashable)?,
            parameters: Field::empty(),
            weaklist: WeakList::empty(),
        }
        .allocate()
        .into_py(),
    }
}

struct Gathered {
    members: HeapVec<Owned>,
    hashable: Owned<Dict>,
    unhashable: HeapVec<Owned>,
}

fn is_among(item: &Object, others: &[Owned]) -> PyResult<bool> {
    others.iter().try_fold(false, |found, other| Ok(found || other.equals(item)?))
}

impl Gathered {
    fn add(&mut self, member: &Object) -> PyResult<()> {
        let member = member.unless_none().unwrap_or(NoneType::type_object());
        let is_new = match member.hash().catch(exc::Exception)? {
            Some(hash) => self.hashable.replace_hashed(member, hash, none().retain())?.is_none(),
            None if is_among(member, &self.unhashable)? => false,
            None => self.unhashable.push(member.retain()).map(|()| true)?,
        };
        if is_new { self.members.push(member.retain()) } else { Ok(()) }
    }
}

impl Union {
    fn has_same_members(&self, other: &Self) -> PyResult<bool> {
        let mut same = self.hashable.len() == other.hashable.len() && self.unhashable.len() == other.unhashable.len();
        for (member, hash) in self.hashable.hashed_keys() {
            same = same && other.hashable.position(&member, hash)?.is_some();
        }
        for (one, another) in [(self, other), (other, self)] {
            for member in one.unhashable.iter() {
                same = same && is_among(member, another.unhashable.items())?;
            }
        }
        Ok(same)
    }
}

/// A choice between types, such as `int | str`.
#[class(name = "typing.Union", export = "_PyUnion_Type", flags(DISALLOW_INSTANTIATION))]
impl Union {
    #[classmethod]
    fn __class_getitem__(_class: &Type, item: &Object) -> PyResult<Owned> {
        of(item.exact::<Tuple>().map_or(&[item], Tuple::as_slice))
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let mut text = StrBuilder::new();
        typing::write_types(&mut text, self.members.items(), " | ")?;
        text.finish()
    }

    #[slot(hash)]
    fn hash_members(&self) -> PyResult<isize> {
        if !self.unhashable.is_empty() {
            self.unhashable.iter().try_for_each(|member| member.hash().map(drop))?;
            return Err(raise!(TypeError, "union contains {} unhashable elements", self.unhashable.len()));
        }
        Ok(super::set::combine_unordered(self.hashable.hashed_keys().map(|(_, hash)| hash)))
    }

    #[slot(compare)]
    fn compare_members(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let other = other.exact::<Self>().filter(|_| op.is_equality());
        or_not_implemented(other.map(|other| self.has_same_members(other).map(|same| op.of_equality(same))))
    }

    #[slot]
    fn getattr(&self, name: &Str) -> PyResult<Owned> {
        if *attribute_name(name)? == *"__module__" {
            return self.class().get_attr(name);
        }
        self.generic_attribute(name)?.ok_or_else(|| no_attribute(self, name))
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        of(&[left, right])
    }

    #[slot]
    fn subscript(&self, item: &Object) -> PyResult<Owned> {
        of(substitution::substitute(self, &self.members, &*self.__parameters__()?, item)?.as_slice())
    }

    #[method]
    fn __mro_entries__(&self, _bases: &Object) -> PyResult<()> {
        Err(raise!(TypeError, "Cannot subclass {}", self.repr()?))
    }

    /// The types to choose from.
    #[getter]
    fn __args__(&self) -> &Tuple {
        &self.members
    }

    #[getter]
    #[getter(name = "__qualname__")]
    fn __name__(&self) -> &'static Str {
        name!("Union")
    }

    /// `Union` itself.
    #[getter]
    fn __origin__(&self) -> &Type {
        self.class()
    }

    /// The type variables in the members, each once.
    #[getter]
    fn __parameters__(&self) -> PyResult<Owned<Tuple>> {
        self.parameters.get_or_try_init(|| substitution::parameters_of(&self.members))
    }
}
