//! The views of an ordered dict, and their iterator, which also notices when keys are moved.

use std::cell::Cell;

use super::ordered_dict::mutated;
use crate::prelude::*;
use crate::types::dict::views::{DictItems, DictKeys, DictValues, View};
use crate::types::iterator::reduce_as;

#[derive(Clone, Copy)]
pub enum Part {
    Keys,
    Values,
    Items,
}

#[layout]
pub struct OrderedIterator {
    base: Object,
    /// Let go at the end.
    dict: Field<Dict>,
    /// That of the next entry.
    position: Cell<Option<usize>>,
    #[untraced]
    stamp: (usize, usize, u32),
    #[untraced]
    part: Part,
    is_reversed: bool,
}

#[class(name = "odict_iterator", export = "PyODictIter_Type", flags(DISALLOW_INSTANTIATION))]
impl OrderedIterator {
    pub fn over(dict: &Dict, part: Part, is_reversed: bool) -> PyResult<Owned> {
        let position = Cell::new(if is_reversed { dict.previous_position(dict.end()) } else { dict.first_position() });
        let (stamp, dict) = (dict.order_stamp(), Field::new(dict.retain()));
        Self { base: Object::blank(), dict, position, stamp, part, is_reversed }.allocate().into_py()
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        let Some((dict, position)) = self.dict.get().zip(self.position.take()) else {
            self.dict.set(None);
            return Ok(None);
        };
        let (key, value) = dict.entry_at(position).filter(|_| dict.order_stamp() == self.stamp).ok_or_else(mutated)?;
        self.position.set(if self.is_reversed {
            dict.previous_position(position)
        } else {
            dict.next_position(position + 1)
        });
        Ok(Some(match self.part {
            Part::Keys => key,
            Part::Values => value,
            Part::Items => (key, value).into_py()?,
        }))
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        reduce_as(|| {
            let (dict, position, Self { stamp, part, is_reversed, .. }) =
                (Field::new(self.dict.get()), self.position.clone(), self);
            Self { base: Object::blank(), dict, position, stamp: *stamp, part: *part, is_reversed: *is_reversed }
                .allocate()?
                .to_list()
        })
    }
}

macro_rules! views {
    ($($part:ident $name:literal $export:literal $base:ident;)*) => {
        pub fn new(dict: &Dict, part: Part) -> PyResult<Owned> {
            match part {
                $(Part::$part => $part { base: View::unallocated(dict) }.allocate().into_py(),)*
            }
        }

        $(#[layout]
        struct $part {
            base: View,
        }

        #[class(name = $name, export = $export, base = $base, flags(DISALLOW_INSTANTIATION))]
        impl $part {
            #[slot]
            fn iter(&self) -> PyResult<Owned> {
                OrderedIterator::over(&self.dict, Part::$part, false)
            }

            /// An iterator from last to first.
            #[method]
            fn __reversed__(&self) -> PyResult<Owned> {
                OrderedIterator::over(&self.dict, Part::$part, true)
            }
        })*
    };
}

views! {
    Keys "odict_keys" "PyODictKeys_Type" DictKeys;
    Values "odict_values" "PyODictValues_Type" DictValues;
    Items "odict_items" "PyODictItems_Type" DictItems;
}
