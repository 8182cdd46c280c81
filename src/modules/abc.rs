//! `_abc`: the registries and caches behind abstract base classes.

use std::cell::Cell;

use crate::object::{check_stack, flags, state};
use crate::prelude::*;
use crate::types::descriptor::is_abstract;
use crate::types::weakref::Reference;
use crate::types::{FrozenSet, Set};

/// How often a class has been registered with any abstract base class. Each time, a "no" may have become a "yes".
#[derive(Default)]
struct Registrations(Cell<u64>);

fn registrations() -> u64 {
    state::<Registrations>().0.get()
}

/// Classes by identity, which it does not keep alive.
#[derive(Default, Traverse)]
struct Classes {
    /// From addresses to weak references. The address of a dead one may belong to another class by now.
    references: Field<Dict>,
    /// The length at which the dead ones are next dropped.
    limit: Cell<usize>,
}

fn target(reference: &Object) -> Option<Owned> {
    reference.exact::<Reference>()?.target()
}

impl Classes {
    fn has(&self, class: &Object) -> PyResult<bool> {
        let Some(references) = self.references.get() else { return Ok(false) };
        Ok(references.get(&*class.id().into_py()?)?.is_some_and(|reference| target(&reference).is_some()))
    }

    fn add(&self, class: &Object) -> PyResult<()> {
        let references = self.references.get_or_try_init(Dict::new)?;
        if references.len() >= self.limit.get() {
            let mut dead = references.entries().filter(|(_, reference)| target(reference).is_none());
            dead.try_for_each(|(address, _)| references.remove(&address).map(drop))?;
            self.limit.set(references.len() * 2 + 8);
        }
        references.set(&*class.id().into_py()?, &*Reference::new(class, None)?)
    }

    fn clear(&self) {
        self.references.set(None);
    }

    fn living(&self) -> PyResult<HeapVec<Owned>> {
        let references = self.references.get();
        HeapVec::collect(
            references.iter().flat_map(|all| all.entries()).filter_map(|(_, reference)| target(&reference)),
        )
    }

    fn to_set(&self) -> PyResult<Owned<Set>> {
        Set::of_items(&*List::collect(self.living()?.iter().map(|class| Reference::new(class, None)))?)
    }
}

/// What an abstract base class keeps as `_abc_impl`.
#[layout]
struct Records {
    base: Object,
    registered: Classes,
    accepted: Classes,
    refused: Classes,
    /// The number of registrations for which `refused` holds.
    refused_at: Cell<u64>,
}

/// The registry and the caches of an abstract base class.
#[class(name = "_abc._abc_data")]
impl Records {
    #[slot]
    fn new(_class: &Type) -> PyResult<Owned<Self>> {
        let (registered, accepted, refused) = Default::default();
        Self { base: Object::blank(), registered, accepted, refused, refused_at: Cell::new(registrations()) }.allocate()
    }

    fn of(class: &Object) -> PyResult<Owned<Self>> {
        class
            .get_attr(name!("_abc_impl"))?
            .downcast_into()
            .map_err(|_| raise!(TypeError, "_abc_impl is set to a wrong type"))
    }

    /// The answer that was found before, if it still holds.
    fn cached(&self, subclass: &Object) -> PyResult<Option<bool>> {
        if self.accepted.has(subclass)? {
            return Ok(Some(true));
        }
        if self.refused_at.replace(registrations()) != self.refused_at.get() {
            self.refused.clear();
        }
        Ok(self.refused.has(subclass)?.then_some(false))
    }

    fn decide(&self, class: &Object, subclass: &Type) -> PyResult<bool> {
        let verdict = class.call_method(name!("__subclasshook__"), &[subclass])?;
        if verdict.is_exact::<Bool>() {
            return verdict.is_true();
        }
        if !verdict.is_not_implemented() {
            return Err(raise!(AssertionError, "__subclasshook__ must return either False, True, or NotImplemented"));
        }
        if class.downcast().is_some_and(|class| subclass.is_subtype(class))
            || self.registered.has(subclass)?
            || derives_from_any(subclass, self.registered.living()?.into_iter())?
        {
            return Ok(true);
        }
        let derived = class.call_method(name!("__subclasses__"), &[])?;
        let derived =
            derived.downcast::<List>().ok_or_else(|| raise!(TypeError, "__subclasses__() must return a list"))?;
        derives_from_any(subclass, derived.iter())
    }
}

fn derives_from_any(subclass: &Object, mut classes: impl Iterator<Item = Owned>) -> PyResult<bool> {
    classes.find_map(|class| subclass.is_subclass(&class).map(|is| is.then_some(true)).transpose()).unwrap_or(Ok(false))
}

/// The names that are abstract in the class itself, and those of its bases that it has not implemented.
fn abstract_names(class: &Object) -> PyResult<Owned<FrozenSet>> {
    let names = FrozenSet::new()?;
    for item in class.get_attr(name!("__dict__"))?.call_method(name!("items"), &[])?.to_vec()? {
        let [name, value] = &item.to_vec()?[..] else {
            return Err(raise!(TypeError, "items() returned item which size is not 2"));
        };
        if is_abstract(Some(value.clone()))? {
            names.add(name)?;
        }
    }
    let bases = class.get_attr(name!("__bases__"))?;
    for base in bases.downcast::<Tuple>().ok_or_else(|| raise!(TypeError, "__bases__ is not tuple"))?.iter() {
        let Some(inherited) = base.find_attr(name!("__abstractmethods__"))? else { continue };
        for name in inherited.iterate()? {
            let name = name?;
            if is_abstract(class.find_attr(crate::object::attribute::attribute_name(&name)?)?)? {
                names.add(&name)?;
            }
        }
    }
    Ok(names)
}

/// The flags that say which kind of pattern a class's instances match.
const COLLECTION_KINDS: u64 = flags::SEQUENCE | flags::MAPPING;

/// Has a class and its subclasses match one kind of pattern, as far as they can be changed.
fn set_collection_kind(class: &Type, kind: u64) -> PyResult<()> {
    if class.has(flags::IMMUTABLE) || class.flags.get() & COLLECTION_KINDS == kind {
        return Ok(());
    }
    check_stack("")?;
    class.remove_flags(COLLECTION_KINDS);
    class.add_flags(kind);
    class.subclass_list()?.iter().try_for_each(|subclass| set_collection_kind(subclass, kind))
}

pub struct Abc;

/// The native half of the abc module.
#[module(name = "_abc")]
impl Abc {
    /// A value that changes each time that a class is registered with an abstract base class.
    #[function]
    fn get_cache_token() -> u64 {
        registrations()
    }

    /// Sets up a class that ABCMeta has just made.
    #[function]
    fn _abc_init(#[name("self")] class: &Object) -> PyResult<()> {
        class.set_attr(name!("__abstractmethods__"), &*abstract_names(class)?)?;
        class.set_attr(name!("_abc_impl"), &*Records::new(Records::type_object())?)?;
        let Some(class) = class.downcast::<Type>().filter(|class| !class.has(flags::IMMUTABLE)) else { return Ok(()) };
        let declared = class.store(name!("__abc_tpflags__"), None)?;
        match declared.as_deref().and_then(Object::exact::<Int>).map_or(0, |kind| kind.wrapped() & COLLECTION_KINDS) {
            COLLECTION_KINDS => {
                Err(raise!(TypeError, "__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING"))
            }
            kind => {
                class.add_flags(kind);
                Ok(())
            }
        }
    }

    /// Makes a class count as a subclass of an abstract one, and returns it.
    #[function]
    fn _abc_register(#[name("self")] class: &Object, subclass: &Object) -> PyResult<Owned> {
        let newcomer = subclass.downcast::<Type>().ok_or_else(|| raise!(TypeError, "Can only register classes"))?;
        if !subclass.is_subclass(class)? {
            if class.is_subclass(subclass)? {
                return Err(raise!(RuntimeError, "Refusing to create an inheritance cycle"));
            }
            Records::of(class)?.registered.add(subclass)?;
            state::<Registrations>().0.update(|count| count + 1);
            match class.downcast::<Type>().map_or(0, |class| class.flags.get() & COLLECTION_KINDS) {
                0 => {}
                kind => set_collection_kind(newcomer, kind)?,
            }
        }
        Ok(subclass.retain())
    }

    /// What isinstance() answers for an abstract base class.
    #[function]
    fn _abc_instancecheck(#[name("self")] class: &Object, instance: &Object) -> PyResult<Owned> {
        let (records, actual) = (Records::of(class)?, instance.class().retain());
        let claimed = instance.find_attr(name!("__class__"))?.unwrap_or_else(|| actual.to_object());
        if let Some(answer) = records.cached(&claimed)?.filter(|&answer| answer || claimed.is(&actual)) {
            return answer.into_py();
        }
        let ask = |subclass: &Object| class.call_method(name!("__subclasscheck__"), &[subclass]);
        let answer = ask(&claimed)?;
        if claimed.is(&actual) || answer.is_true()? { Ok(answer) } else { ask(&actual) }
    }

    /// What issubclass() answers for an abstract base class.
    #[function]
    fn _abc_subclasscheck(#[name("self")] class: &Object, subclass: &Object) -> PyResult<bool> {
        let subclass =
            subclass.downcast::<Type>().ok_or_else(|| raise!(TypeError, "issubclass() arg 1 must be a class"))?;
        let records = Records::of(class)?;
        if let Some(answer) = records.cached(subclass)? {
            return Ok(answer);
        }
        let answer = records.decide(class, subclass)?;
        if answer { &records.accepted } else { &records.refused }.add(subclass).map(|()| answer)
    }

    /// For debugging: sets of weak references to the registered, accepted and refused classes, and the cache token
    /// for which the last holds.
    #[function]
    fn _get_dump(#[name("self")] class: &Object) -> PyResult<Owned> {
        let records = Records::of(class)?;
        (records.registered.to_set()?, records.accepted.to_set()?, records.refused.to_set()?, records.refused_at.get())
            .into_py()
    }

    /// Forgets the registered classes.
    #[function]
    fn _reset_registry(#[name("self")] class: &Object) -> PyResult<()> {
        Records::of(class).map(|records| records.registered.clear())
    }

    /// Forgets the answers that were found so far.
    #[function]
    fn _reset_caches(#[name("self")] class: &Object) -> PyResult<()> {
        Records::of(class).map(|records| [&records.accepted, &records.refused].into_iter().for_each(Classes::clear))
    }
}
