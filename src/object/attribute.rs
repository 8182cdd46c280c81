//! Attributes: the protocol, and the generic slots that apply descriptors.

use std::ptr::fn_addr_eq;

use super::boundary::{check, contain, status};
use super::slots::{GetAttrFunction, SetAttrFunction};
use super::{Catch, Field, Layout, Object, Owned, PyResult, Raised, Type, flags};
use crate::types::{List, Module, Str, exc, exception};

/// An attribute that is about to be called.
pub enum Callee {
    /// A function of the type, which wants the object as its first argument.
    Unbound(Owned),
    Bound(Owned),
}

/// Where an attribute comes from.
enum Resolved<'a> {
    Own(&'a Object),
    /// The class, whose attribute may be a descriptor.
    Inherited(&'a Object),
    Missing,
}

impl Owned {
    /// This attribute of the object's class, as it is to be called for the object.
    #[inline]
    pub fn into_callee(self, object: &Object) -> PyResult<Callee> {
        match self.class().has(flags::METHOD_DESCRIPTOR) {
            true => Ok(Callee::Unbound(self)),
            false => self.bind(Some(object), object.class()).map(Callee::Bound),
        }
    }
}

/// The `tp_getattro` of `object`.
///
/// # Safety
/// `name` is a string. C passes any object, and that is checked.
#[unsafe(export_name = "PyObject_GenericGetAttr")]
pub unsafe extern "C" fn generic_getattr(object: &Object, name: &Str) -> PyResult<Owned> {
    contain(|| object.generic_attribute(attribute_name(name)?)?.ok_or_else(|| no_attribute(object, name)))
}

/// The `tp_setattro` of `object`.
///
/// # Safety
/// As for [`generic_getattr`].
#[unsafe(export_name = "PyObject_GenericSetAttr")]
pub unsafe extern "C" fn generic_setattr(object: &Object, name: &Str, value: Option<&Object>) -> i32 {
    contain(|| status(attribute_name(name).and_then(|name| object.set_generic_attribute(name, value))))
}

#[inline]
pub fn attribute_name(name: &Object) -> PyResult<&Str> {
    name.downcast().ok_or_else(|| raise!(TypeError, "attribute name must be string, not '{}'", name.type_name()))
}

/// Raises the usual `AttributeError`.
#[cold]
pub fn no_attribute(object: &Object, name: &Str) -> Raised {
    exception::name_missing_attribute(no_attribute_unnamed(object, name), object, name)
}

/// The same without its `name` and `obj`. The latter would keep the object alive.
#[cold]
fn no_attribute_unnamed(object: &Object, name: &Str) -> Raised {
    raise!(AttributeError, "'{}' object has no attribute '{name}'", object.type_name())
}

impl Type {
    /// Whether attribute access is `object`'s own, with no `__getattribute__` or `__getattr__`.
    #[inline(always)]
    pub fn uses_generic_getattr(&self) -> bool {
        self.getattr.get().is_some_and(|it| fn_addr_eq(it, generic_getattr as GetAttrFunction))
    }

    #[inline(always)]
    fn uses_generic_setattr(&self) -> bool {
        self.setattr.get().is_some_and(|it| fn_addr_eq(it, generic_setattr as SetAttrFunction))
    }
}

impl Object {
    #[inline(always)]
    pub fn has_generic_getattr(&self) -> bool {
        self.class().uses_generic_getattr()
    }

    /// What `object.__getattribute__` comes to, if the cache has the name and finding out takes no call.
    ///
    /// # Safety
    /// The result is retained before anything can run Python code.
    #[inline(always)]
    unsafe fn resolve(&self, name: &Str) -> Option<Resolved<'_>> {
        // SAFETY: as the caller promises. A place is from the shape of the object's type.
        unsafe {
            let (inherited, entry) = self.class().cached(name)?;
            if let Some(descriptor) = inherited.filter(|it| it.is_data_descriptor()) {
                return descriptor.class().descr_get.get().map(|_| Resolved::Inherited(descriptor));
            }
            let own = match (self.inline_values(), entry.inline_place.get() as usize) {
                // The version changes when a shape gets a name that its class has.
                (Some((shape, _)), 0) if inherited.is_some() || shape.rules_out(name) => None,
                (Some(_), 0) => return None,
                (Some((_, values)), place) => values.field(place - 1).peek(),
                (None, _) => {
                    self.dict_field().and_then(|it| it.peek()).map_or(Some(None), |it| it.get_at_once(name))?
                }
            };
            Some(own.map(Resolved::Own).or(inherited.map(Resolved::Inherited)).unwrap_or(Resolved::Missing))
        }
    }

    pub fn get_attr(&self, name: &Str) -> PyResult<Owned> {
        // SAFETY: the value is retained at once.
        match self.has_generic_getattr().then(|| unsafe { self.resolve(name) }).flatten() {
            Some(Resolved::Own(value)) => Ok(value.retain()),
            Some(Resolved::Inherited(attribute)) => self.apply(attribute, name),
            _ => self.get_attr_by_slot(name),
        }
    }

    /// What an attribute of the object's class is for the object.
    #[inline(never)]
    fn apply(&self, attribute: &Object, name: &Str) -> PyResult<Owned> {
        let result = attribute.retain().bind(Some(self), self.class());
        result.map_err(|raised| exception::name_missing_attribute(raised, self, name))
    }

    #[inline(never)]
    fn get_attr_by_slot(&self, name: &Str) -> PyResult<Owned> {
        let class = self.class();
        // SAFETY: the slots are the object's own type's.
        let result = unsafe {
            match (class.getattr.get(), class.getattr_string.get()) {
                (Some(get), _) => get(self, name),
                (None, Some(get)) => get(self, name.to_c_str()?.as_ptr()),
                (None, None) => return Err(no_attribute(self, name)),
            }
        };
        result.map_err(|raised| exception::name_missing_attribute(raised, self, name))
    }

    /// The attribute, or `None` where [`Self::get_attr`] would raise `AttributeError`.
    pub fn find_attr(&self, name: &Str) -> PyResult<Option<Owned>> {
        if self.has_generic_getattr() {
            return Ok(self.generic_attribute(name).catch(exc::AttributeError)?.flatten());
        }
        // These two are asked for what they lack so often that making the exception would show.
        let found = match (self.exact::<Type>(), self.exact::<Module>()) {
            (Some(class), _) => class.class_attribute(name),
            (_, Some(module)) => module.module_attribute(name),
            _ => self.get_attr(name).map(Some),
        };
        Ok(found.catch(exc::AttributeError)?.flatten())
    }

    pub fn has_attr(&self, name: &Str) -> PyResult<bool> {
        Ok(self.find_attr(name)?.is_some())
    }

    /// Whether the attribute is there, and true.
    pub fn has_true_attr(&self, name: &Str) -> PyResult<bool> {
        self.find_attr(name)?.map_or(Ok(false), |flag| flag.is_true())
    }

    pub fn set_attr(&self, name: &Str, value: &Object) -> PyResult<()> {
        self.assign_attr(name, Some(value))
    }

    pub fn del_attr(&self, name: &Str) -> PyResult<()> {
        self.assign_attr(name, None)
    }

    /// Sets the attribute, or with no value deletes it.
    pub fn assign_attr(&self, name: &Str, value: Option<&Object>) -> PyResult<()> {
        // SAFETY: the look-up is done with before the store, and a place is from the shape of the object's type.
        unsafe {
            if let Some(value) = value.filter(|_| self.class().uses_generic_setattr())
                && let Some((inherited, entry)) = self.class().cached(name)
                && !inherited.is_some_and(Object::is_data_descriptor)
            {
                match (self.inline_values(), entry.inline_place.get() as usize) {
                    (Some((_, values)), place @ 1..) => {
                        values.replace(place - 1, value.retain());
                        return Ok(());
                    }
                    (None, _) if let Some(dict) = self.dict_field().and_then(Field::get) => {
                        return dict.set(&*name.intern()?, value);
                    }
                    _ => {}
                }
            }
        }
        self.assign_attr_by_slot(name, value)
    }

    #[inline(never)]
    fn assign_attr_by_slot(&self, name: &Str, value: Option<&Object>) -> PyResult<()> {
        let (class, name) = (self.class(), name.intern()?);
        // SAFETY: the slots are the object's own type's.
        let status = unsafe {
            match (class.setattr.get(), class.setattr_string.get()) {
                (Some(set), _) => set(self, &name, value),
                (None, Some(set)) => set(self, name.to_c_str()?.as_ptr(), value),
                (None, None) => {
                    let verb = if value.is_some() { "assign to" } else { "del" };
                    return Err(raise!(
                        TypeError,
                        "'{}' object has only read-only attributes ({verb} .{name})",
                        class.name()
                    ));
                }
            }
        };
        check(status).map(drop)
    }

    /// `dir(self)`.
    pub fn attribute_names(&self) -> PyResult<Owned<List>> {
        let names = self.call_special(name!("__dir__"), &[])?;
        let names = names.ok_or_else(|| raise!(TypeError, "object does not provide __dir__"))?.to_list()?;
        names.sort().map(|()| names)
    }

    /// Applies `__get__` to this class attribute, if it is a descriptor.
    #[inline]
    pub fn bind(&self, instance: Option<&Object>, owner: &Object) -> PyResult<Owned> {
        let Some(get) = self.class().descr_get.get() else { return Ok(self.retain()) };
        // The owner is often borrowed from the instance, whose `__class__` the descriptor may assign.
        let owner = owner.retain();
        // SAFETY: the slot is the object's own type's.
        unsafe { get(self, instance, Some(&owner)) }
    }

    /// Whether this class attribute takes precedence over an instance's own.
    #[inline]
    pub fn is_data_descriptor(&self) -> bool {
        self.class().descr_set.get().is_some()
    }

    /// What `object.__getattribute__` finds, or `None` if there is nothing of that name.
    pub fn generic_attribute(&self, name: &Str) -> PyResult<Option<Owned>> {
        #[inline(never)]
        fn search(object: &Object, name: &Str) -> PyResult<Option<Owned>> {
            object.generic_attribute_among(name, || object.own_attribute(name))
        }
        // SAFETY: the value is retained at once.
        match unsafe { self.resolve(name) } {
            Some(Resolved::Own(value)) => Ok(Some(value.retain())),
            Some(Resolved::Inherited(attribute)) => attribute.retain().bind(Some(self), self.class()).map(Some),
            Some(Resolved::Missing) => Ok(None),
            None => search(self, name),
        }
    }

    /// The same with `own` to look among the object's own attributes.
    #[inline(always)]
    pub fn generic_attribute_among(
        &self,
        name: &Str,
        own: impl FnOnce() -> PyResult<Option<Owned>>,
    ) -> PyResult<Option<Owned>> {
        let class = self.class().retain();
        let inherited = class.lookup(name);
        let overrides =
            inherited.as_ref().is_some_and(|it| it.is_data_descriptor() && it.class().descr_get.get().is_some());
        if !overrides && let Some(own) = own()? {
            return Ok(Some(own));
        }
        inherited.map(|attribute| attribute.bind(Some(self), &class)).transpose()
    }

    /// What `object.__setattr__` and `object.__delattr__` do.
    pub fn set_generic_attribute(&self, name: &Str, value: Option<&Object>) -> PyResult<()> {
        self.set_generic_attribute_by(name, value, || self.set_own_attribute(name, value))
    }

    /// The same with another store for the object's own attributes, which answers as [`Self::set_own_attribute`] does.
    #[inline(always)]
    pub fn set_generic_attribute_by(
        &self,
        name: &Str,
        value: Option<&Object>,
        set_own: impl FnOnce() -> PyResult<bool>,
    ) -> PyResult<()> {
        let inherited = self.class().lookup(name);
        if let Some(descriptor) = &inherited
            && let Some(set) = descriptor.class().descr_set.get()
        {
            // SAFETY: the slot is the descriptor's own type's.
            return check(unsafe { set(descriptor, self, value) }).map(drop);
        }
        if set_own()? {
            return Ok(());
        }
        let class = self.class();
        // As in CPython, only some of these errors refer to the object.
        Err(match inherited {
            _ if self.inline_values().is_some() => no_attribute_unnamed(self, name),
            _ if self.dict_field().is_some() => no_attribute(self, name),
            Some(_) => raise!(AttributeError, "'{}' object attribute '{name}' is read-only", class.name()),
            None if class.uses_generic_setattr() => {
                let raised = raise!(
                    AttributeError,
                    "'{}' object has no attribute '{name}' and no __dict__ for setting new attributes",
                    class.name()
                );
                exception::name_missing_attribute(raised, self, name)
            }
            None => no_attribute(self, name),
        })
    }

    /// An attribute that is wanted only to be called, without making a bound method where that can be avoided.
    #[inline]
    pub fn get_method(&self, name: &Str) -> PyResult<Callee> {
        // SAFETY: the function is retained at once.
        match self.has_generic_getattr().then(|| unsafe { self.resolve(name) }).flatten() {
            Some(Resolved::Inherited(it)) if it.class().has(flags::METHOD_DESCRIPTOR) => {
                Ok(Callee::Unbound(it.retain()))
            }
            Some(Resolved::Inherited(attribute)) => self.apply(attribute, name).map(Callee::Bound),
            Some(Resolved::Own(value)) => Ok(Callee::Bound(value.retain())),
            _ => self.search_for_method(name),
        }
    }

    #[inline(never)]
    fn search_for_method(&self, name: &Str) -> PyResult<Callee> {
        if self.has_generic_getattr()
            && let Some(function) = self.class().lookup(name).filter(|it| it.class().has(flags::METHOD_DESCRIPTOR))
        {
            return Ok(self.own_attribute(name)?.map_or(Callee::Unbound(function), Callee::Bound));
        }
        self.get_attr(name).map(Callee::Bound)
    }

    /// A special method, which is looked for in the type only.
    #[inline]
    pub fn find_special_callee(&self, name: &Str) -> PyResult<Option<Callee>> {
        self.class().lookup(name).map(|attribute| attribute.into_callee(self)).transpose()
    }

    /// A special method, bound to the object.
    pub fn find_special(&self, name: &Str) -> PyResult<Option<Owned>> {
        self.class().lookup(name).map(|attribute| attribute.bind(Some(self), self.class())).transpose()
    }
}
