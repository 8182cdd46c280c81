//! The operators and methods of `tuple`, and its iterator.

use crate::object::{check_stack, within};
use crate::prelude::*;
use crate::types::indexed::indexed_iterator;
use crate::types::sequence::{Key, Limit, Sequence, repeated};
use crate::types::slice::Bounds;

impl Sequence for Tuple {
    fn is_filled(&self, position: usize) -> bool {
        self.nullable_items().get(position).is_some_and(Option::is_some)
    }

    #[inline(always)]
    fn size(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn at(&self, position: usize) -> Option<impl std::ops::Deref<Target = Object>> {
        self.as_slice().get(position).copied()
    }
}

const PRIMES: [u64; 3] = [0x9E37_79B1_85EB_CA87, 0xC2B2_AE3D_27D4_EB4F, 0x27D4_EB2F_1656_67C5];

/// Folds the items' hashes with xxHash's round, and adds `last`. The values are CPython's, so sets have its order.
#[inline]
pub fn combine_hashes(items: &[&Object], last: u64) -> PyResult<isize> {
    check_stack(" while hashing")?;
    let round = |state: u64, item: &&Object| -> PyResult<u64> {
        poll()?;
        Ok(state.wrapping_add((item.hash()? as u64).wrapping_mul(PRIMES[1])).rotate_left(31).wrapping_mul(PRIMES[0]))
    };
    let hash = items.iter().try_fold(PRIMES[2], round)?.wrapping_add(last) as isize;
    Ok(if hash == -1 { 1_546_275_796 } else { hash })
}

impl Tuple {
    /// `self < other`, with no objects made on the way.
    pub fn precedes(&self, other: &Self) -> PyResult<bool> {
        for (left, right) in self.iter().zip(other.iter()) {
            match left.plain_order(right) {
                Some(order) if order.is_eq() => {}
                Some(order) => return Ok(order.is_lt()),
                None if left.equals(right)? => {}
                None => return check_stack(" in comparison").and_then(|()| left.is_less_than(right)),
            }
        }
        Ok(self.len() < other.len())
    }

    /// `self[start:stop:step]`.
    pub fn slice(&self, bounds: Bounds) -> PyResult<Owned<Self>> {
        let selection = bounds.select(self.len());
        match selection.range() {
            Some(range) if range.len() == self.len() && self.is_exact::<Self>() => Ok(self.retain()),
            Some(range) => Self::new(&self.as_slice()[range]),
            None => Self::collect_paced(selection.positions().map(|position| self.items()[position].clone())),
        }
    }

    #[inline(always)]
    fn item_if_any(&self, position: usize) -> Option<Owned> {
        self.items().get(position).cloned()
    }
}

#[methods(METHODS)]
impl Tuple {
    #[slot(new)]
    fn construct(class: &Type, iterable: Option<&Object>) -> PyResult<Owned<Self>> {
        let tuple = iterable.map_or(Ok(Self::empty().retain()), Object::to_tuple)?;
        if class.is(Self::type_object()) { Ok(tuple) } else { Self::new_as(class, tuple.as_slice()) }
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        self.show_items("(", if self.len() == 1 { ",)" } else { ")" }, name!("(...)"))
    }

    #[slot(hash)]
    fn hash_slot(&self) -> PyResult<isize> {
        if self.cached_hash.get() != -1 {
            return Ok(self.cached_hash.get());
        }
        let hash = combine_hashes(self.as_slice(), self.len() as u64 ^ PRIMES[2] ^ 3_527_539)?;
        // An immortal tuple may be shared between instances, and so is never written.
        if !self.is_immortal() {
            self.cached_hash.set(hash);
        }
        Ok(hash)
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(other.downcast().map(|other| self.compare_items(other, op)))
    }

    #[slot(length)]
    #[slot(mapping_length)]
    fn length_slot(&self) -> usize {
        self.len()
    }

    #[slot(contains)]
    fn has(&self, value: &Object) -> PyResult<bool> {
        Ok(self.find(value, 0..usize::MAX)?.is_some())
    }

    #[slot(item)]
    fn item_slot(&self, index: isize) -> PyResult<Owned> {
        self.item_if_any(index as usize).ok_or_else(|| raise!(IndexError, "tuple index out of range"))
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        match Self::key(key)? {
            Key::Index(index) => self.item_slot(within(index, self.len()).map_or(-1, |position| position as isize)),
            Key::Slice(bounds) => self.slice(bounds).into_py(),
        }
    }

    #[slot]
    pub fn concat(&self, other: &Object) -> PyResult<Owned<Self>> {
        let refuse = || raise!(TypeError, "can only concatenate tuple (not \"{}\") to tuple", other.type_name());
        let other = other.downcast::<Self>().ok_or_else(refuse)?;
        let (left, right) = (self.items(), other.items());
        match (left, right) {
            ([], _) if other.is_exact::<Self>() => Ok(other.retain()),
            (_, []) if self.is_exact::<Self>() => Ok(self.retain()),
            _ => Self::collect_paced(
                (0..left.len() + right.len()).map(|at| left.get(at).unwrap_or_else(|| &right[at - left.len()]).clone()),
            ),
        }
    }

    #[slot]
    fn repeat(&self, count: isize) -> PyResult<Owned<Self>> {
        if count == 1 && self.is_exact::<Self>() {
            Ok(self.retain())
        } else {
            Self::collect_paced(repeated(self.items(), count)?)
        }
    }

    #[slot(iter)]
    fn forwards(&self) -> PyResult<Owned> {
        TupleIterator::over(self)
    }

    /// The position of the first item that equals a value. Raises ValueError if there is none.
    #[method]
    fn index(
        &self,
        value: &Object,
        #[default(Limit(0))] start: Limit,
        #[default(Limit(isize::MAX))] stop: Limit,
    ) -> PyResult<usize> {
        self.find_between(value, start, stop)
    }

    /// How many items equal a value.
    #[method]
    fn count(&self, value: &Object) -> PyResult<usize> {
        self.occurrences(value)
    }

    #[method]
    fn __getnewargs__(&self) -> PyResult<Owned> {
        (Self::new(self.as_slice()),).into_py()
    }
}

indexed_iterator!(TupleIterator over Tuple, Tuple::item_if_any, Tuple::empty(), [name = "tuple_iterator", export = "PyTupleIter_Type"]);

impl TupleIterator {
    #[inline(always)]
    pub fn advance(&self) -> Option<Owned> {
        self.step(Tuple::item_if_any)
    }
}
