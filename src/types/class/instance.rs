//! The `__dict__` and `__weakref__` of instances.

pub use crate::object::heap_instance::dealloc;
use crate::object::{GetSetDef, flags};
use crate::prelude::*;
use crate::types::{MappingProxy, weakref};

/// For `include`: the `__dict__` of a type whose instances have one.
#[methods(DICT_PROPERTY)]
impl Object {
    /// The dict that holds the object's attributes.
    #[getter(name = "__dict__")]
    fn visible_dict(&self) -> PyResult<Owned> {
        match self.downcast::<Type>() {
            Some(class) => MappingProxy::new(&class.visible_attributes()).into_py(),
            None => self.dict_attribute().into_py(),
        }
    }

    /// The `__dict__` of anything but a type.
    pub fn dict_attribute(&self) -> PyResult<Owned<Dict>> {
        self.refuse_if_type()?;
        if self.is_immortal() && self.dict_field().is_some_and(|dict| !dict.is_set()) {
            // Instances may share the object, so it cannot be given one.
            return Dict::new();
        }
        self.instance_dict()?.ok_or_else(|| raise!(AttributeError, "This object has no __dict__"))
    }

    #[setter(name = "__dict__")]
    pub fn set_dict_attribute(&self, value: Option<&Object>) -> PyResult<()> {
        self.refuse_if_type()?;
        let dict = match value {
            Some(value) => value.downcast::<Dict>().map(Dict::retain).ok_or_else(|| {
                raise!(TypeError, "__dict__ must be set to a dictionary, not a '{}'", value.type_name())
            })?,
            None if self.class().has(flags::MANAGED_DICT) => Dict::new()?,
            None => return Err(raise!(TypeError, "cannot delete __dict__")),
        };
        if self.is_a::<Module>() || self.is_immortal() {
            return Err(raise!(AttributeError, "readonly attribute"));
        }
        let _old = self.dict_attribute()?;
        self.dict_field().inspect(|field| field.set(dict));
        Ok(())
    }

    /// A metaclass can inherit this descriptor from a plain class, but a type's dict must not be reached by it.
    fn refuse_if_type(&self) -> PyResult<()> {
        match self.is_a::<Type>() {
            true => Err(raise!(AttributeError, "attribute '__dict__' of 'type' objects is not writable")),
            false => Ok(()),
        }
    }
}

#[methods(WEAKREF_PROPERTY)]
impl Object {
    /// The first of the weak references to the object, or None.
    #[getter(name = "__weakref__")]
    fn first_weak_reference(&self) -> Option<Owned> {
        weakref::references_to(self).next()
    }
}

pub fn dict_property() -> &'static GetSetDef {
    &DICT_PROPERTY.properties[0]
}

pub(super) fn weakref_property() -> &'static GetSetDef {
    &WEAKREF_PROPERTY.properties[0]
}
