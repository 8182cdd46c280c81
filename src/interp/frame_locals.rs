//! A frame's names as a mapping. A function's is a `FrameLocalsProxy`, which writes through to its variables.

use rvm_bytecode::{code_flag, local_kind};

use super::slot::Slot;
use super::{Frame, FrameObject};
use crate::object::{key_error, unless_being_shown};
use crate::prelude::*;

impl Frame {
    /// Whether `f_locals` is a view: in a function, or while a comprehension that was inlined elsewhere is under way.
    pub(super) fn shows_variables(&self) -> PyResult<bool> {
        let kinds = self.code().variable_kinds.as_slice().iter().enumerate();
        let mut hidden = kinds.filter(|(_, kind)| *kind & local_kind::HIDDEN != 0);
        let is_function = self.code().has(code_flag::OPTIMIZED);
        hidden.try_fold(is_function, |found, (index, _)| Ok(found || self.value(index)?.is_some()))
    }

    /// `f_locals`: the namespace of a module or class body, or else a view of the variables.
    pub fn namespace(&self) -> PyResult<Owned> {
        if self.shows_variables()? {
            return FrameLocalsProxy::new(self.frame_object()?).into_py();
        }
        self.locals.get_or_try_init(|| Dict::new().into_py())
    }

    /// A snapshot of the names that are bound, made without running Python code. So it leaves out a namespace that is
    /// not a dict, and keys that are not plain strings.
    pub fn stored_locals(&self) -> PyResult<Owned<Dict>> {
        let (snapshot, namespace) = (Dict::new()?, self.locals.get().and_then(|it| it.downcast_into::<Dict>().ok()));
        let entries = namespace.iter().flat_map(|namespace| namespace.entries());
        entries.filter(|(name, _)| name.is_exact::<Str>()).try_for_each(|(name, value)| snapshot.set(&name, &value))?;
        for (index, name) in self.code().variable_names().iter().enumerate() {
            self.value(index)?.map_or(Ok(()), |value| snapshot.set(name, &value))?;
        }
        Ok(snapshot)
    }

    /// Binds a variable of a function, or any name of a module or class body. Tells whether there was a place for it.
    pub fn assign_local(&self, name: &Str, value: &Object) -> PyResult<bool> {
        let namespace = match self.locals.get().filter(|_| !self.code().has(code_flag::OPTIMIZED)) {
            Some(namespace) => namespace,
            None if self.code().variable_names().iter().any(|it| **it == *name) => self.namespace()?,
            None => return Ok(false),
        };
        namespace.set_item(name, value).map(|()| true)
    }

    /// `locals()`: the namespace of a module or class body, or else a snapshot.
    pub fn locals_snapshot(&self) -> PyResult<Owned> {
        let namespace = self.namespace()?;
        let Some(proxy) = namespace.exact::<FrameLocalsProxy>() else { return Ok(namespace) };
        let snapshot = Dict::new()?;
        if let Some(outer) = self.locals.get().filter(|_| !self.code().has(code_flag::OPTIMIZED)) {
            snapshot.update(&outer)?;
        }
        proxy.copy_into(&snapshot).map(|()| snapshot.into_object())
    }
}

#[layout]
pub struct FrameLocalsProxy {
    base: Object,
    frame: Owned<FrameObject>,
}

impl FrameLocalsProxy {
    pub(super) fn new(frame: Owned<FrameObject>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), frame }.allocate()
    }

    /// The first variable of that name which `suits`.
    fn position(&self, key: &Object, suits: impl Fn(usize, u8) -> PyResult<bool>) -> PyResult<Option<usize>> {
        let (code, hash) = (self.frame.code(), key.hash()?);
        for (index, (name, &kind)) in code.variable_names().iter().zip(code.variable_kinds.as_slice()).enumerate() {
            if name.hash_value() == hash && key.equals(name)? && suits(index, kind)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// The variables of an inlined comprehension cannot be written.
    fn writable_position(&self, key: &Object) -> PyResult<Option<usize>> {
        self.position(key, |_, kind| Ok(kind & local_kind::HIDDEN == 0))
    }

    fn find(&self, key: &Object) -> PyResult<Option<Owned>> {
        match self.position(key, |index, _| Ok(self.frame.frame().value(index)?.is_some()))? {
            Some(index) => self.frame.frame().value(index),
            None => self.frame.extra_locals.get().map_or(Ok(None), |extra| extra.get(key)),
        }
    }

    fn assign(&self, key: &Object, value: &Object) -> PyResult<()> {
        let Some(index) = self.writable_position(key)? else {
            return self.frame.extra_locals.get_or_try_init(Dict::new)?.set(key, value);
        };
        let frame = self.frame.frame();
        if let Some(cell) = frame.cell(index)? {
            cell.value.set(value.retain());
            return Ok(());
        }
        if let Some(old) = frame.variable(index)?.filter(|old| !old.is_immortal() && !old.is(value)) {
            self.frame.overwritten.set((old, self.frame.overwritten.get()).into_py()?);
        }
        crate::jit::discard(frame.code(), "a variable was set from outside");
        // SAFETY: the old slot was live, and its value is kept alive for whoever borrows it.
        unsafe { frame.variables()[index].replace(Slot::owned(value.retain())).release() };
        Ok(())
    }

    fn remove(&self, key: &Object) -> PyResult<Option<Owned>> {
        if self.writable_position(key)?.is_some() {
            return Err(raise!(ValueError, "cannot remove local variables from FrameLocalsProxy"));
        }
        self.frame.extra_locals.get().map_or(Ok(None), |extra| extra.remove(key))
    }

    fn entries(&self) -> PyResult<HeapVec<(Owned, Owned)>> {
        let (code, mut entries) = (self.frame.code(), HeapVec::new());
        for (index, name) in code.variable_names().iter().enumerate() {
            entries.extend(self.frame.frame().value(index)?.map(|value| (name.to_object(), value)))?;
        }
        self.frame.extra_locals.get().map_or(Ok(()), |extra| entries.extend(extra.entries())).map(|()| entries)
    }

    pub(super) fn copy_into(&self, dict: &Dict) -> PyResult<()> {
        self.entries()?.iter().try_for_each(|(key, value)| dict.set(key, value))
    }

    fn accepts(other: &Object) -> bool {
        other.is_a::<Dict>() || other.is_exact::<Self>()
    }
}

/// The variables of a running or finished function. Assigning to an item assigns to the variable.
#[class(name = "FrameLocalsProxy", export = "PyFrameLocalsProxy_Type", flags(MAPPING))]
impl FrameLocalsProxy {
    #[slot(new)]
    fn construct(_class: &Type, frame: &Object) -> PyResult<Owned<Self>> {
        let invalid = || raise!(TypeError, "expect frame, not {}", frame.type_name());
        Self::new(frame.exact::<FrameObject>().ok_or_else(invalid)?.retain())
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        match self.find(key)? {
            Some(value) => Ok(value),
            None => Err(raise!(KeyError, "local variable '{}' is not defined", key.repr()?)),
        }
    }

    #[slot]
    fn set_subscript(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        match value {
            Some(value) => self.assign(key, value),
            None => self.remove(key)?.map(drop).ok_or_else(|| key_error(key)),
        }
    }

    #[slot]
    fn contains(&self, key: &Object) -> PyResult<bool> {
        Ok(self.find(key)?.is_some())
    }

    #[slot]
    fn mapping_length(&self) -> PyResult<usize> {
        Ok(self.entries()?.len())
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned> {
        self.keys()?.get_iter()
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        Ok(unless_being_shown(self, || self.copy()?.as_object().repr())?.unwrap_or_else(|| name!("{...}").retain()))
    }

    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        match other.exact::<Self>() {
            Some(other) => or_not_implemented(op.of_equality(self.frame.is(&other.frame))),
            None if other.is_a::<Dict>() => self.copy()?.as_object().compare(other, op),
            None => or_not_implemented(None::<bool>),
        }
    }

    #[slot]
    fn or(left: &Object, right: &Object) -> PyResult<Owned> {
        let merge = || {
            Dict::new().and_then(|merged| [left, right].iter().try_for_each(|it| merged.update(it)).map(|()| merged))
        };
        or_not_implemented((Self::accepts(left) && Self::accepts(right)).then(merge))
    }

    #[slot]
    fn inplace_or(&self, other: &Object) -> PyResult<Owned> {
        or_not_implemented(Self::accepts(other).then(|| self.update(other).map(|()| self)))
    }

    /// Assigns each item of a dict or of another frame's variables.
    #[method]
    fn update(&self, other: &Object) -> PyResult<()> {
        if !Self::accepts(other) {
            return Err(raise!(TypeError, "update() argument must be dict or another FrameLocalsProxy"));
        }
        other.mapping_keys()?.iter().try_for_each(|key| self.assign(&key, &*other.get_item(&key)?))
    }

    /// The names, as a list.
    #[method]
    fn keys(&self) -> PyResult<Owned<List>> {
        List::collect(self.entries()?.into_iter().map(|(key, _)| key))
    }

    /// The values, as a list.
    #[method]
    fn values(&self) -> PyResult<Owned<List>> {
        List::collect(self.entries()?.into_iter().map(|(_, value)| value))
    }

    /// The pairs of name and value, as a list.
    #[method]
    fn items(&self) -> PyResult<Owned<List>> {
        List::collect(self.entries()?)
    }

    /// The names from last to first, as a list.
    #[method]
    fn __reversed__(&self) -> PyResult<Owned<List>> {
        List::collect(self.entries()?.into_iter().rev().map(|(key, _)| key))
    }

    /// A dict of the present values.
    #[method]
    fn copy(&self) -> PyResult<Owned<Dict>> {
        Dict::new().and_then(|copy| self.copy_into(&copy).map(|()| copy))
    }

    /// A name's value, or the default.
    #[method]
    fn get(&self, key: &Object, #[default(none())] default: &Object) -> PyResult<Owned> {
        Ok(self.find(key)?.unwrap_or_else(|| default.retain()))
    }

    /// A name's value, which is first set to the default if it has none.
    #[method]
    fn setdefault(&self, key: &Object, #[default(none())] default: &Object) -> PyResult<Owned> {
        self.find(key)?.map_or_else(|| self.assign(key, default).map(|()| default.retain()), Ok)
    }

    /// Removes a name that is not a variable, and returns its value.
    #[method]
    fn pop(&self, key: &Object, default: Option<&Object>) -> PyResult<Owned> {
        self.remove(key)?.or_else(|| default.map(Object::retain)).ok_or_else(|| key_error(key))
    }
}
