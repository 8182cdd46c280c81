//! `_collections`: deques, dicts with defaults or a changeable order, and the helpers of `namedtuple` and `Counter`.

mod default_dict;
mod deque;
mod deque_iterators;
mod ordered_dict;
mod ordered_views;
mod ring;

pub use ordered_dict::OrderedDict;

use crate::object::number;
use crate::prelude::*;
use crate::types::dict::hash_as;

#[layout]
pub struct TupleGetter {
    base: Object,
    pub index: usize,
    doc: Field,
}

/// A field of a named tuple.
#[class(name = "collections._tuplegetter", fields = fields!(TupleGetter: c"__doc__" writable doc))]
impl TupleGetter {
    #[slot]
    fn new(_class: &Type, index: isize, doc: &Object) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), index: index.cast_unsigned(), doc: Field::new(doc.retain()) }.allocate()
    }

    #[slot]
    fn descr_get(&self, instance: Option<&Object>, _owner: Option<&Object>) -> PyResult<Owned> {
        let Some(instance) = instance.and_then(Object::unless_none) else { return self.into_py() };
        let tuple = instance.downcast::<Tuple>().ok_or_else(|| {
            let (index, class) = (self.index.cast_signed(), instance.type_name());
            raise!(TypeError, "descriptor for index '{index}' for tuple subclasses doesn't apply to '{class}' object")
        })?;
        tuple.items().get(self.index).cloned().ok_or_else(|| raise!(IndexError, "tuple index out of range"))
    }

    #[slot]
    fn descr_set(&self, _instance: &Object, value: Option<&Object>) -> PyResult<()> {
        Err(raise!(AttributeError, "can't {} attribute", if value.is_some() { "set" } else { "delete" }))
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("_tuplegetter({}, {})", self.index.cast_signed(), self.doc.get_or_none().repr()?))
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class(), (self.index.cast_signed(), self.doc.get())).into_py()
    }
}

pub struct Collections;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<default_dict::DefaultDict>()?;
    module.add_class::<deque::Deque>()?;
    module.add_class::<deque_iterators::Forward>()?;
    module.add_class::<deque_iterators::Backward>()?;
    module.add_class::<ordered_dict::OrderedDict>()?;
    module.add_class::<TupleGetter>()
}

/// The native half of `collections`.
#[module(name = "_collections", exec = exec)]
impl Collections {
    /// Adds one to the mapping's value for each item.
    #[function]
    fn _count_elements(mapping: &Object, iterable: &Object) -> PyResult<()> {
        let is_inherited =
            |name| mapping.class().lookup(name).map(|it| it.id()) == Dict::type_object().lookup(name).map(|it| it.id());
        let (zero, one, mut keys) = (Int::of_byte(0), Int::of_byte(1), iterable.iterate()?);
        if let Some(counts) =
            mapping.downcast::<Dict>().filter(|_| is_inherited(name!("get")) && is_inherited(name!("__setitem__")))
        {
            return keys.try_for_each(|key| {
                let key = key?;
                let hash = hash_as(&key, "dict key")?;
                let count =
                    counts.get_hashed(&key, hash)?.map_or_else(|| one.into_py(), |count| number::add(&count, one))?;
                counts.replace_hashed(&key, hash, count).map(drop)
            });
        }
        let get = mapping.get_attr(name!("get"))?;
        keys.try_for_each(|key| {
            let key = key?;
            mapping.set_item(&key, &*number::add(&*get.call(&[&key, zero])?, one)?)
        })
    }
}
