//! The live views of a dict. Those of its keys and items work like sets.

use super::MappingProxy;
use super::iterator::*;
use crate::object::{Namespace, unless_being_shown};
use crate::prelude::*;
use crate::types::Set;
use crate::types::set::{AnySet, compare_by_inclusion};

#[layout]
pub struct View {
    base: Object,
    pub dict: Owned<Dict>,
}

pin_layout!(View: 24, dict @ 16);

impl Namespace for View {
    const NAME: &'static str = "dict view";
}

#[methods(VIEW)]
impl View {
    pub fn unallocated(dict: &Dict) -> Self {
        Self { base: Object::blank(), dict: dict.retain() }
    }

    #[slot(length)]
    fn length_slot(&self) -> usize {
        self.dict.len()
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let show =
            || self.to_list()?.repr().and_then(|items| Str::format(format_args!("{}({items})", self.type_name())));
        Ok(unless_being_shown(self, show)?.unwrap_or_else(|| name!("...").retain()))
    }

    /// A read-only proxy of the dict.
    #[getter]
    fn mapping(&self) -> PyResult<Owned<MappingProxy>> {
        MappingProxy::new(&self.dict)
    }
}

fn is_set_like_view(object: &Object) -> bool {
    object.is_a::<DictKeys>() || object.is_a::<DictItems>()
}

/// Whether, for each item of `items`, being in `container` is as `expected`.
fn all_are(expected: bool, items: &Object, container: &Object) -> PyResult<bool> {
    for item in items.iterate()? {
        if container.contains(&*item?)? != expected {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A new set of the items of `left`, which `change` has combined with those of `right`.
fn combine(left: &Object, right: &Object, change: fn(&AnySet, &Object) -> PyResult<()>) -> PyResult<Owned<Set>> {
    let set = Set::new()?;
    // The dict itself has its keys' hashes at hand.
    set.update(left.exact::<DictKeys>().filter(|keys| keys.dict.is_exact::<Dict>()).map_or(left, |keys| &keys.dict))?;
    change(&set, right).map(|()| set)
}

/// The pairs that only one of two dicts has. Those that both have need not be hashable.
fn differing_items(left: &Dict, right: &Dict) -> PyResult<Owned<Set>> {
    let (unmatched, differing) = (left.duplicate()?, Set::new()?);
    for (key, value) in right.entries() {
        poll()?;
        match unmatched.get(&key)?.map_or(Ok(false), |own| own.equals(&value))? {
            true => drop(unmatched.remove(&key)?),
            false => drop(differing.add(&*(key, value).into_py()?)?),
        }
    }
    differing.update(&*DictItems::of(&unmatched)?).map(|()| differing)
}

#[methods(SET_LIKE)]
impl View {
    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        if AnySet::of(other).is_none() && !is_set_like_view(other) {
            return or_not_implemented(None::<bool>);
        }
        let lengths = self.length()?.cmp(&other.length()?);
        compare_by_inclusion(op, lengths, || all_are(true, self, other), || all_are(true, other, self)).into_py()
    }

    #[slot(subtract)]
    fn difference(left: &Object, right: &Object) -> PyResult<Owned<Set>> {
        combine(left, right, AnySet::remove_all)
    }

    #[slot(or)]
    fn union(left: &Object, right: &Object) -> PyResult<Owned<Set>> {
        combine(left, right, AnySet::update)
    }

    #[slot(xor)]
    fn symmetric_difference(left: &Object, right: &Object) -> PyResult<Owned<Set>> {
        match (left.downcast::<DictItems>(), right.downcast::<DictItems>()) {
            (Some(left), Some(right)) => differing_items(&left.dict, &right.dict),
            _ => combine(left, right, AnySet::toggle_all),
        }
    }

    /// Where it can choose, it goes through the smaller operand and searches the larger.
    #[slot(and)]
    fn intersection(left: &Object, right: &Object) -> PyResult<Owned> {
        let (view, other) = if is_set_like_view(left) { (left, right) } else { (right, left) };
        if other.is_exact::<Set>() && view.length()? <= other.length()? {
            return other.call_method(name!("intersection"), &[view]);
        }
        let (view, other) =
            if is_set_like_view(other) && other.length()? > view.length()? { (other, view) } else { (view, other) };
        let common = Set::new()?;
        for item in other.iterate()? {
            let item = item?;
            if view.contains(&item)? {
                common.add(&item)?;
            }
        }
        common.into_py()
    }

    /// Whether no item of the iterable is in the view.
    #[method]
    fn isdisjoint(&self, other: &Object) -> PyResult<bool> {
        let is_searchable = AnySet::exact(other).is_some() || is_set_like_view(other);
        if is_searchable && other.length()? > self.length()? {
            all_are(false, self, other)
        } else {
            all_are(false, other, self)
        }
    }
}

macro_rules! views {
    ($($view:ident $name:literal $export:literal $forwards:ident $backwards:ident [$($members:ident)*] { $($rest:tt)* })*) => {$(
        #[layout]
        pub struct $view {
            base: View,
        }

        #[class(
            name = $name, export = $export, flags(DISALLOW_INSTANTIATION), include($($members),*), ends_quietly = true
        )]
        impl $view {
            pub fn of(dict: &Dict) -> PyResult<Owned<Self>> {
                Self { base: View::unallocated(dict) }.allocate()
            }

            #[slot]
            fn iter(&self) -> PyResult<Owned> {
                $forwards::new(Cursor::forwards(&self.dict))
            }

            /// An iterator from the newest entry to the oldest.
            #[method]
            fn __reversed__(&self) -> PyResult<Owned> {
                $backwards::new(Cursor::backwards(&self.dict))
            }

            $($rest)*
        }
    )*};
}

views! {
    DictKeys "dict_keys" "PyDictKeys_Type" KeyIterator ReverseKeyIterator [VIEW SET_LIKE] {
        #[slot(contains)]
        fn has(&self, key: &Object) -> PyResult<bool> {
            self.dict.has(key)
        }
    }
    DictItems "dict_items" "PyDictItems_Type" ItemIterator ReverseItemIterator [VIEW SET_LIKE] {
        #[slot(contains)]
        fn has(&self, item: &Object) -> PyResult<bool> {
            let Some([key, value]) = item.downcast().map(Tuple::as_slice) else { return Ok(false) };
            self.dict.get(key)?.map_or(Ok(false), |own| own.equals(value))
        }
    }
    DictValues "dict_values" "PyDictValues_Type" ValueIterator ReverseValueIterator [VIEW] {}
}
