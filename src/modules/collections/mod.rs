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
use crate::types::descriptor::TupleGetter;
use crate::types::dict::hash_as;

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
