//! `collections.OrderedDict`. A dict keeps an order and can change it, so this adds only behaviour.

use super::ordered_views::{self, OrderedIterator, Part};
use crate::object::{key_error, unless_being_shown};
use crate::prelude::*;
use crate::types::class::instance::DICT_PROPERTY;
use crate::types::dict::hash_as;

#[layout]
pub struct OrderedDict {
    base: Dict,
    #[dict]
    attributes: Field<Dict>,
    #[weaklist]
    weaklist: WeakList,
}

pub(super) fn mutated() -> Raised {
    raise!(RuntimeError, "OrderedDict mutated during iteration")
}

/// Sets the items of a mapping, or of an iterable of pairs, through the target's own `__setitem__`.
fn set_all(target: &Object, source: &Object) -> PyResult<()> {
    let pairs = if let Some(dict) = source.exact::<Dict>() {
        return HeapVec::collect(dict.entries())?.iter().try_for_each(|(key, value)| target.set_item(key, value));
    } else if let Some(keys) = source.find_attr(name!("keys"))? {
        return keys
            .call(&[])?
            .iterate()?
            .try_for_each(|key| key.and_then(|key| target.set_item(&key, &*source.get_item(&key)?)));
    } else {
        source.find_attr(name!("items"))?.map_or_else(|| Ok(source.retain()), |items| items.call(&[]))?
    };
    pairs.iterate()?.try_for_each(|pair| match &HeapVec::try_collect(pair?.iterate()?.take(3))?[..] {
        [key, value] => target.set_item(key, value),
        [] => Err(raise!(ValueError, "need more than 0 values to unpack")),
        [_] => Err(raise!(ValueError, "need more than 1 value to unpack")),
        _ => Err(raise!(ValueError, "too many values to unpack (expected 2)")),
    })
}

impl OrderedDict {
    fn set_from(&self, args: Args<'_>) -> PyResult<()> {
        args.positional().iter().try_for_each(|source| set_all(self, source))?;
        args.keywords().try_for_each(|(name, value)| self.set_item(name, value))
    }

    fn position_of(&self, key: &Object) -> PyResult<Option<usize>> {
        self.position(key, hash_as(key, "dict key")?)
    }

    fn has_order_of(&self, other: &Self) -> PyResult<bool> {
        let stamps = || (self.order_stamp(), other.order_stamp());
        let before = stamps();
        for ((left, _), (right, _)) in self.entries().zip(other.entries()) {
            let is_equal = left.equals(&right)?;
            if stamps() != before {
                return Err(mutated());
            }
            if !is_equal {
                return Ok(false);
            }
        }
        Ok(self.len() == other.len())
    }
}

/// A dict whose keys can be moved to either end, and whose order counts when it is compared with another of its kind.
#[class(
    name = "collections.OrderedDict", export = "PyODict_Type", base = Dict, flags(BASE_TYPE), include(DICT_PROPERTY),
    ends_quietly = true
)]
impl OrderedDict {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self { base: Dict::unallocated(), attributes: Field::empty(), weaklist: WeakList::empty() }.allocate_as(class)
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        match args.positional().len() {
            0 | 1 => self.set_from(args),
            given => Err(raise!(TypeError, "expected at most 1 argument, got {given}")),
        }
    }

    /// Sets the items of a mapping or of an iterable of pairs, and then those of the keywords.
    #[method(name = "update")]
    fn update_in_order(&self, args: Args<'_>) -> PyResult<()> {
        match args.positional().len() {
            0 | 1 => self.set_from(args),
            given => Err(raise!(TypeError, "update() takes at most 1 positional argument ({given} given)")),
        }
    }

    /// A new one in which each key of the iterable has the same value.
    #[classmethod]
    fn fromkeys(class: &Type, #[named] iterable: &Object, #[default(none())] value: &Object) -> PyResult<Owned> {
        let new = class.as_object().call(&[])?;
        iterable.iterate()?.try_for_each(|key| new.set_item(&*key?, value)).map(|()| new)
    }

    /// The key's value, which is first set to `default` if it has none.
    #[method]
    fn setdefault(&self, #[named] key: &Object, #[default(none())] default: &Object) -> PyResult<Owned> {
        match self.is_exact::<Self>() {
            true => self.set_default(key, default),
            false if self.as_object().contains(key)? => self.get_item(key),
            false => self.set_item(key, default).map(|()| default.retain()),
        }
    }

    /// Takes out a key and returns its value. For a missing key it returns `default`, or without one raises KeyError.
    #[method]
    fn pop(&self, #[named] key: &Object, default: Option<&Object>) -> PyResult<Owned> {
        self.remove(key)?.or_else(|| default.map(Object::retain)).ok_or_else(|| key_error(key))
    }

    /// Takes out the last key and its value, or the first, and returns them.
    #[method]
    fn popitem(
        &self,
        #[named]
        #[default(true)]
        last: bool,
    ) -> PyResult<(Owned, Owned)> {
        let item =
            if last { self.remove_last() } else { self.first_position().and_then(|first| self.remove_at(first)) };
        item.ok_or_else(|| raise!(KeyError, "dictionary is empty"))
    }

    /// Makes a key the last, or the first.
    #[method]
    fn move_to_end(&self, #[named] key: &Object, #[default(true)] last: bool) -> PyResult<()> {
        let position = self.position_of(key)?.ok_or_else(|| key_error(key))?;
        if last { self.move_to_back(position) } else { self.move_to_front(position) }
    }

    /// One of the same class with the same items.
    #[method]
    fn copy(&self) -> PyResult<Owned> {
        let (copy, before) = (self.class().to_object().call(&[])?, self.order_stamp());
        for (key, value) in self.entries() {
            copy.set_item(&key, &*if self.is_exact::<Self>() { value } else { self.get_item(&key)? })?;
            if self.order_stamp() != before {
                return Err(mutated());
            }
        }
        Ok(copy)
    }

    /// A view of the keys.
    #[method]
    fn keys(&self) -> PyResult<Owned> {
        ordered_views::new(self, Part::Keys)
    }

    /// A view of the values.
    #[method]
    fn values(&self) -> PyResult<Owned> {
        ordered_views::new(self, Part::Values)
    }

    /// A view of the pairs of a key and its value.
    #[method]
    fn items(&self) -> PyResult<Owned> {
        ordered_views::new(self, Part::Items)
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        OrderedIterator::over(self, Part::Keys, false)
    }

    /// An iterator over the keys from last to first.
    #[method]
    fn __reversed__(&self) -> PyResult<Owned> {
        OrderedIterator::over(self, Part::Keys, true)
    }

    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        if !op.is_equality() || !other.is_a::<Dict>() {
            return or_not_implemented(None::<bool>);
        }
        let has_same_items = self.has_same_items(other.extract()?)?;
        or_not_implemented(
            op.of_equality(has_same_items && other.downcast().map_or(Ok(true), |other| self.has_order_of(other))?),
        )
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let show =
            || if self.length()? == 0 { Str::new("") } else { Dict::type_object().as_object().call(&[self])?.repr() };
        let Some(items) = unless_being_shown(self, show)? else { return Str::new("...") };
        Str::format(format_args!("{}({items})", self.class().short_name()))
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        let class = if left.is_a::<Self>() { left.class() } else { right.class() }.to_object();
        or_not_implemented((left.is_a::<Dict>() && right.is_a::<Dict>()).then(|| {
            let union = class.call(&[left])?;
            set_all(&union, right).map(|()| union)
        }))
    }

    #[slot]
    fn inplace_or(left: &Object, right: &Object) -> PyResult<Owned> {
        set_all(left, right).map(|()| left.retain())
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let (state, items) = (self.call_method(name!("__getstate__"), &[])?, self.call_method(name!("items"), &[])?);
        (self.class().retain(), Tuple::empty(), state, (), items.get_iter()).into_py()
    }
}
