//! `mappingproxy`: a mapping that can be read and not changed.

use crate::object::{check_stack, number};
use crate::prelude::*;
use crate::types::generic_alias::SUBSCRIPTABLE;

#[layout]
pub struct MappingProxy {
    base: Object,
    mapping: Owned,
}

/// A read-only view of a mapping.
#[class(
    name = "mappingproxy",
    export = "PyDictProxy_Type",
    flags(MAPPING),
    include(SUBSCRIPTABLE),
    ends_quietly = true
)]
impl MappingProxy {
    pub fn new(mapping: &Object) -> PyResult<Owned<Self>> {
        if !mapping.is_mapping() || mapping.is_a::<List>() || mapping.is_a::<Tuple>() {
            return Err(raise!(TypeError, "mappingproxy() argument must be a mapping, not {}", mapping.type_name()));
        }
        Self { base: Object::blank(), mapping: mapping.retain() }.allocate()
    }

    #[slot(new)]
    fn construct(_class: &Type, #[named] mapping: &Object) -> PyResult<Owned<Self>> {
        Self::new(mapping)
    }

    /// The mapping, which may be another proxy, and so on to any depth.
    #[inline]
    fn target(&self) -> PyResult<&Object> {
        check_stack("").map(|()| &*self.mapping)
    }

    /// What stands for an object in an operator. The other operand gets to see that, and must not be able to change a
    /// class's dict, so it is a copy.
    fn operand(object: &Object) -> PyResult<Owned> {
        let Some(proxy) = object.exact::<Self>() else { return Ok(object.retain()) };
        proxy.target()?.exact::<Dict>().map_or(Ok(proxy.mapping.clone()), |dict| dict.duplicate().into_py())
    }

    #[slot(compare)]
    fn rich_compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let is_harmless = other.is_none() || other.is_exact::<Dict>() || other.is_exact::<Str>();
        if is_harmless { self.target()?.compare(other, op) } else { Self::operand(self)?.compare(other, op) }
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        number::or(&*Self::operand(left)?, &*Self::operand(right)?)
    }

    #[slot]
    fn inplace_or(&self, _other: &Object) -> PyResult<Owned> {
        Err(raise!(TypeError, "'|=' is not supported by mappingproxy; use '|' instead"))
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("mappingproxy({})", self.mapping.repr()?))
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned<Str>> {
        self.mapping.str()
    }

    #[slot(hash)]
    fn hash_slot(&self) -> PyResult<isize> {
        self.target()?.hash()
    }

    #[slot]
    fn mapping_length(&self) -> PyResult<usize> {
        self.target()?.length()
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        self.target()?.get_item(key)
    }

    #[slot(contains)]
    fn has(&self, key: &Object) -> PyResult<bool> {
        self.target()?.contains(key)
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        self.target()?.get_iter()
    }

    /// The key's value, or else the default.
    #[method]
    fn get(&self, key: &Object, #[default(none())] default: &Object) -> PyResult<Owned> {
        self.mapping.call_method(name!("get"), &[key, default])
    }

    /// The mapping's keys.
    #[method]
    fn keys(&self) -> PyResult<Owned> {
        self.mapping.call_method(name!("keys"), &[])
    }

    /// The mapping's values.
    #[method]
    fn values(&self) -> PyResult<Owned> {
        self.mapping.call_method(name!("values"), &[])
    }

    /// The mapping's pairs of key and value.
    #[method]
    fn items(&self) -> PyResult<Owned> {
        self.mapping.call_method(name!("items"), &[])
    }

    /// A copy of the mapping, which can be changed.
    #[method]
    fn copy(&self) -> PyResult<Owned> {
        self.mapping.call_method(name!("copy"), &[])
    }

    /// An iterator over the mapping's keys, backwards.
    #[method]
    fn __reversed__(&self) -> PyResult<Owned> {
        self.mapping.call_method(name!("__reversed__"), &[])
    }
}
