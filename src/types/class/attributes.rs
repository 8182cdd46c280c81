//! The attributes and methods that every class has.

use super::{merge_class_names, mro, rebase};
use crate::object::{HeapType, MemberDef, flags, process};
use crate::prelude::*;
use crate::runtime::audit;
use crate::types::MappingProxy;

impl Type {
    /// `__qualname__`.
    pub fn qualified_name(&self) -> PyResult<Owned<Str>> {
        self.as_heap_type().and_then(|it| it.qualname.get()).map_or_else(|| Str::new(self.short_name()), Ok)
    }

    /// `__module__`, if there is one and it is a string.
    pub fn module_name(&self) -> Option<Owned<Str>> {
        self.module().map_err(Raised::clear).ok()?.downcast_into().ok()
    }

    /// `module.qualname`, without the module if that is `builtins` or `__main__`.
    pub fn full_name(&self) -> PyResult<Owned<Str>> {
        self.full_name_with('.')
    }

    pub fn full_name_with(&self, separator: char) -> PyResult<Owned<Str>> {
        // The class is often borrowed from an instance, and a key of its dict may have an `__eq__` in Python.
        let class = self.retain();
        match class.module_name().filter(|module| **module != *"builtins" && **module != *"__main__") {
            Some(module) => Str::format(format_args!("{module}{separator}{}", class.qualified_name()?)),
            None => class.qualified_name(),
        }
    }

    /// The type as one whose attribute of that name may be changed.
    fn mutable(&self, name: &str) -> PyResult<&HeapType> {
        let class = self.as_heap_type().filter(|_| !self.has(flags::IMMUTABLE));
        class.ok_or_else(|| raise!(TypeError, "cannot set '{name}' attribute of immutable type '{}'", self.name()))
    }

    /// Checks an assignment to an attribute that cannot be deleted.
    fn assignable<'a>(&self, name: &str, value: Option<&'a Object>) -> PyResult<(&HeapType, &'a Object)> {
        let class = self.mutable(name)?;
        let value = value
            .ok_or_else(|| raise!(TypeError, "cannot delete '{name}' attribute of immutable type '{}'", self.name()))?;
        audit("object.__setattr__", || (self, name, value))?;
        Ok((class, value))
    }

    fn assignable_text<'a>(&self, name: &str, value: Option<&'a Object>) -> PyResult<(&HeapType, &'a Str)> {
        let (class, value) = self.assignable(name, value)?;
        let wrong =
            || raise!(TypeError, "can only assign string to {}.{name}, not '{}'", self.name(), value.type_name());
        Ok((class, value.downcast().ok_or_else(wrong)?))
    }

    /// Annotations belong to one class, and only a heap type has any.
    fn own_annotation_part(&self, name: &Str, stored_as: &Str) -> PyResult<Option<Owned>> {
        if !self.has(flags::HEAP_TYPE) {
            return Err(self.no_class_attribute(name));
        }
        self.own_entry(name).or_else(|| self.own_entry(stored_as)).map(|found| found.bind(None, self)).transpose()
    }
}

#[methods(ATTRIBUTES)]
impl Type {
    #[getter]
    pub fn __name__(&self) -> PyResult<Owned<Str>> {
        self.as_heap_type().and_then(|it| it.short_name.get()).map_or_else(|| Str::new(self.short_name()), Ok)
    }

    #[setter]
    fn set___name__(&self, value: Option<&Object>) -> PyResult<()> {
        self.assignable_text("__name__", value).and_then(|(class, name)| class.rename(name))
    }

    #[getter]
    fn __qualname__(&self) -> PyResult<Owned<Str>> {
        self.qualified_name()
    }

    #[setter]
    fn set___qualname__(&self, value: Option<&Object>) -> PyResult<()> {
        self.assignable_text("__qualname__", value).map(|(class, name)| class.qualname.set(name.retain()))
    }

    #[getter(name = "__module__")]
    pub fn module(&self) -> PyResult<Owned> {
        if self.has(flags::HEAP_TYPE) {
            return self.own_entry(name!("__module__")).ok_or_else(|| raise!(AttributeError, "__module__"));
        }
        Str::interned(self.name().rsplit_once('.').map_or("builtins", |(module, _)| module)).into_py()
    }

    #[setter]
    fn set___module__(&self, value: Option<&Object>) -> PyResult<()> {
        let (_, value) = self.assignable("__module__", value)?;
        self.store(name!("__firstlineno__"), None)?;
        self.store(name!("__module__"), Some(value)).map(drop)
    }

    #[getter]
    fn __bases__(&self) -> Owned {
        self.bases.get_or_none()
    }

    #[setter]
    fn set___bases__(&self, value: Option<&Object>) -> PyResult<()> {
        rebase::set_bases(self, self.assignable("__bases__", value)?.1)
    }

    #[getter]
    fn __base__(&self) -> Owned {
        self.base.get_or_none()
    }

    #[getter]
    fn __mro__(&self) -> Owned {
        self.mro.get_or_none()
    }

    #[getter]
    fn __dict__(&self) -> PyResult<Owned<MappingProxy>> {
        MappingProxy::new(&self.visible_attributes())
    }

    #[getter]
    fn __doc__(&self) -> PyResult<Owned> {
        if !self.has(flags::HEAP_TYPE) && !self.doc.get().is_null() {
            return self.documentation().text.into_py();
        }
        self.own_entry(name!("__doc__")).map(|doc| doc.bind(None, self)).into_py()
    }

    #[setter]
    fn set___doc__(&self, value: Option<&Object>) -> PyResult<()> {
        self.store(name!("__doc__"), Some(self.assignable("__doc__", value)?.1)).map(drop)
    }

    #[getter]
    fn __text_signature__(&self) -> Option<&str> {
        self.documentation().signature
    }

    #[getter]
    fn __abstractmethods__(&self) -> PyResult<Owned> {
        let own = self.own_entry(name!("__abstractmethods__")).filter(|_| !self.is(Type::type_object()));
        own.ok_or_else(|| raise!(AttributeError, "__abstractmethods__"))
    }

    #[setter]
    fn set___abstractmethods__(&self, value: Option<&Object>) -> PyResult<()> {
        self.mutable("__abstractmethods__")?;
        let is_abstract = value.map_or(Ok(false), Object::is_true)?;
        self.remove_flags(flags::ABSTRACT);
        self.add_flags(if is_abstract { flags::ABSTRACT } else { 0 });
        match self.store(name!("__abstractmethods__"), value)? {
            None if value.is_none() => Err(raise!(AttributeError, "__abstractmethods__")),
            _ => Ok(()),
        }
    }

    #[getter]
    fn __annotate__(&self) -> PyResult<Option<Owned>> {
        self.own_annotation_part(name!("__annotate__"), name!("__annotate_func__"))
    }

    #[setter]
    fn set___annotate__(&self, value: Option<&Object>) -> PyResult<()> {
        let value = value.ok_or_else(|| raise!(TypeError, "cannot delete __annotate__ attribute"))?;
        self.mutable("__annotate__")?;
        if !value.is_none() && !value.is_callable() {
            return Err(raise!(TypeError, "__annotate__ must be callable or None"));
        }
        self.store(name!("__annotate_func__"), Some(value))?;
        if !value.is_none() {
            self.store(name!("__annotations_cache__"), None)?;
        }
        Ok(())
    }

    #[getter]
    fn __annotations__(&self) -> PyResult<Owned> {
        if let Some(known) = self.own_annotation_part(name!("__annotations__"), name!("__annotations_cache__"))? {
            return Ok(known);
        }
        let annotate = self.get_attr(name!("__annotate__"))?;
        let annotations =
            if annotate.is_callable() { annotate.call(&[Int::of_byte(1)]) } else { Dict::new().into_py() }?;
        if !annotations.is_a::<Dict>() {
            return Err(raise!(TypeError, "__annotate__ returned non-dict of type '{}'", annotations.type_name()));
        }
        self.store(name!("__annotations_cache__"), Some(&annotations))?;
        Ok(annotations)
    }

    #[setter]
    fn set___annotations__(&self, value: Option<&Object>) -> PyResult<()> {
        self.mutable("__annotations__")?;
        let is_explicit = self.own_entry(name!("__annotations__")).is_some();
        let key = if is_explicit { name!("__annotations__") } else { name!("__annotations_cache__") };
        if self.store(key, value)?.is_none() && value.is_none() {
            return Err(raise!(AttributeError, "__annotations__"));
        }
        let outdated = [name!("__annotate_func__"), name!("__annotate__"), name!("__annotations_cache__")];
        outdated.into_iter().filter(|name| **name != *key).try_for_each(|name| self.store(name, None).map(drop))
    }

    #[getter]
    fn __type_params__(&self) -> Owned {
        let own = self.own_entry(name!("__type_params__")).filter(|_| !self.is(Type::type_object()));
        own.unwrap_or_else(|| Tuple::empty().to_object())
    }

    #[setter]
    fn set___type_params__(&self, value: Option<&Object>) -> PyResult<()> {
        self.store(name!("__type_params__"), Some(self.assignable("__type_params__", value)?.1)).map(drop)
    }

    #[getter]
    fn __basicsize__(&self) -> usize {
        self.basic_size.get()
    }

    #[getter]
    fn __itemsize__(&self) -> usize {
        self.item_size.get()
    }

    #[getter]
    fn __flags__(&self) -> u64 {
        self.flags.get()
    }

    #[getter]
    fn __weakrefoffset__(&self) -> isize {
        self.weaklist_offset.get()
    }

    #[getter]
    fn __dictoffset__(&self) -> isize {
        self.dict_offset.get()
    }

    /// Works out the order in which the class and its bases are searched.
    #[method(name = "mro")]
    fn compute_mro(&self) -> PyResult<HeapVec<Owned>> {
        mro::linearize(self)
    }

    /// The living classes that have this one among their bases.
    #[method(name = "__subclasses__")]
    pub fn direct_subclasses(&self) -> PyResult<Owned<List>> {
        let built_in = if self.has(flags::SHARED) { process().types() } else { Vec::new() };
        let built_in = built_in.into_iter().filter(|class| class.base.holds(self)).map(Type::retain);
        List::collect(built_in.chain(self.subclass_list()?))
    }

    /// The namespace that a class statement's body runs in.
    #[classmethod]
    fn __prepare__(_metaclass: &Type, _args: Args<'_>) -> PyResult<Owned<Dict>> {
        Dict::new()
    }

    /// Whether an object is an instance of the class.
    #[method]
    fn __instancecheck__(&self, instance: &Object) -> PyResult<bool> {
        instance.is_real_instance(self)
    }

    /// Whether a class derives from this one.
    #[method]
    fn __subclasscheck__(&self, subclass: &Object) -> PyResult<bool> {
        subclass.is_real_subclass(self)
    }

    /// The names that the class and its bases define.
    #[method(name = "__dir__")]
    fn class_names(&self) -> PyResult<Owned<List>> {
        let names = Dict::new()?;
        merge_class_names(&names, self)?;
        names.mapping_keys()
    }

    /// The bytes that the class takes up.
    #[method(name = "__sizeof__")]
    fn class_size(&self) -> usize {
        let own = if self.has(flags::HEAP_TYPE) { size_of::<HeapType>() } else { size_of::<Type>() };
        own + self.own_members().len() * size_of::<MemberDef>()
    }
}
