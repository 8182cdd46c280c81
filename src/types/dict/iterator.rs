//! The iterators over a dict's keys, values and items, in either direction.

use std::cell::Cell;

use crate::prelude::*;
use crate::types::iterator::reduce_as;
use crate::types::tuple::ReusedTuple;

/// A place among a dict's entries, which notices when their number changes.
#[derive(Traverse)]
pub struct Cursor {
    /// Let go at the end, after which the iterator stays exhausted.
    dict: Field<Dict>,
    /// The boundary between the entries that have been seen and the rest.
    position: Cell<usize>,
    /// The length that the dict must have. None can, once a change was noticed.
    length: Cell<usize>,
    remaining: Cell<usize>,
}

#[expect(unsafe_code)]
impl Cursor {
    #[inline(always)]
    fn at(dict: &Dict, position: usize) -> Self {
        let (length, remaining) = (Cell::new(dict.len()), Cell::new(dict.len()));
        Self { dict: Field::new(dict.retain()), position: Cell::new(position), length, remaining }
    }

    #[inline(always)]
    pub fn forwards(dict: &Dict) -> Self {
        Self::at(dict, dict.first_position().unwrap_or(0))
    }

    pub fn backwards(dict: &Dict) -> Self {
        Self::at(dict, dict.end())
    }

    fn duplicate(&self) -> Self {
        let Self { dict, position, length, remaining } = self;
        Self {
            dict: Field::new(dict.get()),
            position: position.clone(),
            length: length.clone(),
            remaining: remaining.clone(),
        }
    }

    /// Moves past the next entry, and gives what `read` takes from it.
    #[inline(always)]
    fn step<T>(&self, is_reversed: bool, read: fn(&Dict, usize) -> Option<T>) -> PyResult<Option<T>> {
        // SAFETY: the dict is done with before it is let go of, and reading an entry runs no Python code.
        let Some(dict) = (unsafe { self.dict.peek() }) else { return Ok(None) };
        if dict.len() != self.length.get() {
            self.length.set(usize::MAX);
            return Err(raise!(RuntimeError, "dictionary changed size during iteration"));
        }
        let from = self.position.get();
        let found = if is_reversed { dict.previous_position(from) } else { dict.next_position(from) };
        let Some((position, remaining)) = found.zip(self.remaining.get().checked_sub(1)) else {
            self.dict.set(None);
            return found.map_or(Ok(None), |_| Err(raise!(RuntimeError, "dictionary keys changed during iteration")));
        };
        self.position.set(position + usize::from(!is_reversed));
        self.remaining.set(remaining);
        Ok(read(dict, position))
    }

    /// Moves forwards past the next entry and gives its address, unless there is none or anything is amiss.
    #[cfg(feature = "jit")]
    #[inline(always)]
    pub fn next_entry(&self) -> Option<std::ptr::NonNull<u8>> {
        // SAFETY: nothing here changes the dict, and the position is that of an entry.
        unsafe {
            let dict = self.dict.peek().filter(|dict| dict.len() == self.length.get())?;
            let (position, remaining) =
                (dict.next_position(self.position.get())?, self.remaining.get().checked_sub(1)?);
            self.position.set(position + 1);
            self.remaining.set(remaining);
            Some(std::ptr::NonNull::from(dict.table.entry(position)).cast())
        }
    }

    fn length_hint(&self) -> usize {
        self.dict.get().filter(|dict| dict.len() == self.length.get()).map_or(0, |_| self.remaining.get())
    }
}

/// What an iterator makes of each entry.
trait Projection: Default {
    fn next(&self, cursor: &Cursor, is_reversed: bool) -> PyResult<Option<Owned>>;
}

#[derive(Default, Traverse)]
pub struct Keys {}

#[derive(Default, Traverse)]
pub struct Values {}

impl Projection for Keys {
    #[inline(always)]
    fn next(&self, cursor: &Cursor, is_reversed: bool) -> PyResult<Option<Owned>> {
        cursor.step(is_reversed, Dict::key_at)
    }
}

impl Projection for Values {
    #[inline(always)]
    fn next(&self, cursor: &Cursor, is_reversed: bool) -> PyResult<Option<Owned>> {
        cursor.step(is_reversed, Dict::value_at)
    }
}

impl Projection for ReusedTuple {
    #[inline(always)]
    fn next(&self, cursor: &Cursor, is_reversed: bool) -> PyResult<Option<Owned>> {
        cursor.step(is_reversed, Dict::entry_at)?.map(|(key, value)| self.pair(key, value).into_py()).transpose()
    }
}

macro_rules! iterators {
    ($($iterator:ident $name:literal $export:literal $projection:ident reversed: $is_reversed:literal;)*) => {$(
        #[layout]
        pub struct $iterator {
            base: Object,
            pub(crate) cursor: Cursor,
            pub(crate) projection: $projection,
        }

        #[class(name = $name, export = $export, flags(DISALLOW_INSTANTIATION), ends_quietly = true)]
        impl $iterator {
            #[inline(always)]
            pub fn new(cursor: Cursor) -> PyResult<Owned> {
                Self { base: Object::blank(), cursor, projection: $projection::default() }.allocate().into_py()
            }

            #[slot]
            fn next(&self) -> PyResult<Option<Owned>> {
                self.projection.next(&self.cursor, $is_reversed)
            }

            /// How many items are left.
            #[method]
            fn __length_hint__(&self) -> usize {
                self.cursor.length_hint()
            }

            /// Describes the iterator to pickle.
            #[method]
            fn __reduce__(&self) -> PyResult<Owned> {
                reduce_as(|| Self::new(self.cursor.duplicate())?.to_list())
            }
        }
    )*};
}

iterators! {
    KeyIterator "dict_keyiterator" "PyDictIterKey_Type" Keys reversed: false;
    ValueIterator "dict_valueiterator" "PyDictIterValue_Type" Values reversed: false;
    ItemIterator "dict_itemiterator" "PyDictIterItem_Type" ReusedTuple reversed: false;
    ReverseKeyIterator "dict_reversekeyiterator" "PyDictRevIterKey_Type" Keys reversed: true;
    ReverseValueIterator "dict_reversevalueiterator" "PyDictRevIterValue_Type" Values reversed: true;
    ReverseItemIterator "dict_reverseitemiterator" "PyDictRevIterItem_Type" ReusedTuple reversed: true;
}
