//! The descriptor that `collections.namedtuple` gives each field.

use crate::prelude::*;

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
