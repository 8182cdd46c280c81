//! `cell`: a variable that inner functions share.

use crate::prelude::*;

#[layout]
pub struct CellObject {
    base: Object,
    pub value: Field,
}

pin_layout!(CellObject: 24, value @ 16);

/// A variable that a closure has captured.
#[class(name = "cell", export = "PyCell_Type", ends_quietly = true)]
impl CellObject {
    pub fn new(value: Option<Owned>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), value: Field::new(value) }.allocate()
    }

    #[slot(new)]
    fn construct(_class: &Type, contents: Option<&Object>) -> PyResult<Owned<Self>> {
        Self::new(contents.map(Object::retain))
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        match self.value.get() {
            Some(value) => {
                Str::format(format_args!("<cell at {self:p}: {} object at {:p}>", value.type_name(), &*value))
            }
            None => Str::format(format_args!("<cell at {self:p}: empty>")),
        }
    }

    /// An empty cell comes before all others.
    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        match (self.value.get(), other.exact::<Self>().map(|other| other.value.get())) {
            (Some(left), Some(Some(right))) => left.compare(&right, op),
            (left, right) => or_not_implemented(right.map(|right| op.holds(left.is_some().cmp(&right.is_some())))),
        }
    }

    #[getter]
    fn cell_contents(&self) -> PyResult<Owned> {
        self.value.get().ok_or_else(|| raise!(ValueError, "Cell is empty"))
    }

    #[setter]
    fn set_cell_contents(&self, value: Option<&Object>) {
        self.value.set(value.map(Object::retain));
    }
}
