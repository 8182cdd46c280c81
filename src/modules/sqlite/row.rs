//! `Row`: a row whose values can be had by the names of their columns too.

use super::cursor::Cursor;
use crate::prelude::*;
use crate::types::slice::Slice;

#[layout]
pub struct Row {
    base: Object,
    values: Owned<Tuple>,
    description: Option<Owned<Tuple>>,
}

/// A row as a sequence, and as a mapping from names in either case.
#[class(name = "sqlite3.Row", flags(BASE_TYPE))]
impl Row {
    #[slot]
    pub fn new(class: &Type, cursor: &Cursor, data: &Tuple) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), values: data.retain(), description: cursor.description.get() }.allocate_as(class)
    }

    fn names(&self) -> impl Iterator<Item = &Str> {
        let columns = self.description.iter().flat_map(|columns| columns.iter());
        columns.filter_map(|column| column.downcast::<Tuple>()?.as_slice().first()?.downcast())
    }

    /// A list of the names of the columns.
    #[method]
    fn keys(&self) -> PyResult<Owned<List>> {
        List::collect(self.names())
    }

    #[slot(length)]
    #[slot(mapping_length)]
    fn count(&self) -> usize {
        self.values.len()
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<&Object> {
        self.values
            .as_slice()
            .get(index as usize)
            .copied()
            .ok_or_else(|| raise!(IndexError, "tuple index out of range"))
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        let Some(wanted) = key.downcast::<Str>() else {
            return match key.has_index() || key.is_a::<Slice>() {
                true => self.values.get_item(key),
                false => Err(raise!(IndexError, "Index must be int or string")),
            };
        };
        let is_wanted = |name: &Str| match (name.as_ascii(), wanted.as_ascii()) {
            (Some(name), Some(wanted)) => name.eq_ignore_ascii_case(wanted),
            _ => name == wanted,
        };
        match self.names().position(is_wanted) {
            Some(index) => self.item(index as isize).into_py(),
            None => Err(raise!(IndexError, "No item with key {}", key.repr()?)),
        }
    }

    #[slot(iter)]
    fn over_values(&self) -> PyResult<Owned> {
        self.values.get_iter()
    }

    #[slot(hash)]
    fn hash_value(&self) -> PyResult<isize> {
        Ok(self.description.as_ref().into_py()?.hash()? ^ self.values.hash()?)
    }

    #[slot(compare)]
    fn relate(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let Some(other) = other.downcast::<Self>().filter(|_| op.is_equality()) else {
            return or_not_implemented(None::<()>);
        };
        or_not_implemented(op.of_equality(self.names().eq(other.names()) && self.values.equals(&other.values)?))
    }
}
