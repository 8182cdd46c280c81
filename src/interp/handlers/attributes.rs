//! Attributes. A load whose argument is odd is for a call: it pushes a function and its first argument, or a callable
//! and a null.

use rvm_bytecode::{SpecialMethod, op};

use crate::interp::cache::{Case, META_VERSION, POSITION, RECORD, VALUE, VERSION};
use crate::interp::frame::Link;
use crate::interp::machine::{Exit, Machine, Step, guard, miss};
use crate::interp::slot::Slot;
use crate::interp::table::size_of_instruction;
use crate::object::MANAGED_DICT_OFFSET;
use crate::object::attribute::Callee;
use crate::object::shape::InlineValues;
use crate::prelude::*;
use crate::types::Super;
use crate::types::descriptor::{ClassMethod, Property};

impl<'a> Machine<'a> {
    /// `owner -- value`
    #[inline(always)]
    pub fn load_attr(&mut self) -> Step {
        self.save();
        let (owner, name) = (self.peek(0), self.name(self.arg >> 1));
        match if self.arg & 1 == 1 { owner.get_method(name)? } else { Callee::Bound(owner.get_attr(name)?) } {
            Callee::Unbound(function) => self.produce_method(function),
            Callee::Bound(value) => self.produce_attribute(value),
        }
    }

    #[inline(always)]
    fn produce_attribute(&mut self, value: Owned) -> Step {
        self.discard(1);
        self.push_callable(value)
    }

    /// `owner -- function, owner`
    #[inline(always)]
    fn produce_method(&mut self, function: Owned) -> Step {
        self.produce_slot(0, self.entry(0).replace(Slot::owned(function)))
    }

    /// The top entry, if its type has the cached version.
    #[inline(always)]
    fn guarded_owner(&self) -> Result<&'a Object, Exit> {
        guard(self.peek(0).class().version.get() == self.cached(VERSION)).map(|()| self.peek(0))
    }

    #[inline(always)]
    fn cached_value(&self) -> &'a Object {
        // SAFETY: handlers ask only after they have checked the version, and then the class holds the value.
        unsafe { &*self.cached(VALUE) }
    }

    /// The values of an owner whose type was seen to keep them inline.
    #[inline(always)]
    fn inline_values(owner: &Object) -> Result<&InlineValues, Exit> {
        // SAFETY: the site was specialized for a type with inline values, and the version says that this is it.
        unsafe { InlineValues::in_use(owner) }.ok_or_else(miss)
    }

    /// The `__slots__` entry of an owner whose type was seen to have it.
    #[inline(always)]
    fn slot_field(&self) -> Result<&'a Field, Exit> {
        // SAFETY: the offset is that of a member of the type that has this version.
        Ok(unsafe { &*self.guarded_owner()?.at_offset(self.cached(POSITION) as isize) })
    }

    /// What the site's record says about the top entry's type.
    #[inline(always)]
    fn recorded_case(&self) -> Result<Case, Exit> {
        // SAFETY: the record lives as long as the code.
        unsafe { &*self.cached(RECORD).get() }.find(self.peek(0).class().version.get()).ok_or_else(miss)
    }

    #[inline(always)]
    fn load_field(&mut self, field: &Field, is_call: bool) -> Step {
        // SAFETY: the value is retained before anything is released.
        self.produce_part::<1>(unsafe { field.peek() }.ok_or_else(miss)?)?;
        if is_call { self.push_null() } else { Ok(()) }
    }

    #[inline(always)]
    pub fn load_attr_inline(&mut self, is_call: bool) -> Step {
        let values = Self::inline_values(self.guarded_owner()?)?;
        // SAFETY: the position is from the shape of the owner's type.
        self.load_field(unsafe { values.field(self.cached(POSITION).into()) }, is_call)
    }

    /// Inline values and methods of several classes.
    #[inline(always)]
    pub fn load_attr_various(&mut self) -> Step {
        let case = self.recorded_case()?;
        let values = Self::inline_values(self.peek(0))?;
        // SAFETY: the class that has this version holds the method, or has that position in its shape.
        unsafe {
            match case.method.as_ref() {
                Some(method) => self.produce_method(method.retain()),
                None => self.load_field(values.field(case.position as usize), self.arg & 1 == 1),
            }
        }
    }

    #[inline(always)]
    pub fn load_attr_slot(&mut self) -> Step {
        self.load_field(self.slot_field()?, self.arg & 1 == 1)
    }

    #[inline(always)]
    fn load_from_dict(&mut self, field: &Field<Dict>) -> Step {
        // SAFETY: the dict is done with before anything is released.
        let dict = unsafe { field.peek() }.ok_or_else(miss)?;
        self.produce_attribute(self.value_at_cached_position(dict, self.name(self.arg >> 1)).ok_or_else(miss)?)
    }

    #[inline(always)]
    pub fn load_attr_dict(&mut self) -> Step {
        self.load_from_dict(self.guarded_owner()?.dict_field().ok_or_else(miss)?)
    }

    #[inline(always)]
    pub fn load_attr_module(&mut self) -> Step {
        self.load_from_dict(&self.peek(0).guarded::<Module>()?.dict)
    }

    /// An attribute of a class itself: a plain value, a function, or a class method that is about to be called.
    #[inline(always)]
    pub fn load_attr_of_class(&mut self) -> Step {
        guard(self.peek(0).class().version.get() == self.cached(META_VERSION))?;
        // SAFETY: that version is a metaclass's.
        guard(unsafe { self.peek(0).cast::<Type>() }.version.get() == self.cached(VERSION))?;
        let value = self.cached_value();
        if let Some(method) = value.exact::<ClassMethod>().filter(|_| self.arg & 1 == 1) {
            return self.produce_method(method.callable.get().ok_or_else(miss)?);
        }
        guard(value.class().descr_get.get().is_none() || value.is_exact::<crate::interp::Function>())?;
        self.produce_attribute(value.retain())
    }

    /// A plain value of the class, which the instance does not hide.
    #[inline(always)]
    pub fn load_attr_inherited(&mut self) -> Step {
        guard(!self.guarded_owner()?.dict_field().is_some_and(Field::is_set))?;
        guard(self.cached_value().class().descr_get.get().is_none())?;
        self.produce_attribute(self.cached_value().retain())
    }

    /// Calls a property's getter inside this loop.
    #[inline(always)]
    pub fn load_attr_property(&mut self) -> Step {
        self.guarded_owner()?;
        let getter = self.cached_value().exact::<Property>().and_then(|it| it.getter.get()?.downcast_into().ok());
        let callee = self.frame_of_special(getter.ok_or_else(miss)?, [self.slot(0)])?;
        self.forget(1);
        self.enter(callee, Link::Call, size_of_instruction(op::LOAD_ATTR))
    }

    #[inline(always)]
    pub fn load_method(&mut self, may_have_dict: bool) -> Step {
        let owner = self.guarded_owner()?;
        // SAFETY: the site was specialized for a type with a managed dict, and the version says that this is it.
        guard(!may_have_dict || !unsafe { &*owner.at_offset::<Field<Dict>>(MANAGED_DICT_OFFSET) }.is_set())?;
        self.produce_method(self.cached_value().retain())
    }

    /// `value, owner --`
    #[inline(always)]
    pub fn store_attr(&mut self) -> Step {
        self.consume(2, |it| it.peek(0).set_attr(it.name(it.arg), it.peek(1)))
    }

    /// Finishes a store whose guards have passed. `replace` gives the old value.
    #[inline(always)]
    fn store_with(&mut self, replace: impl FnOnce(Owned) -> Option<Owned>) -> Step {
        let owner = self.pop_slot();
        if let Some(old) = replace(self.pop()) {
            self.release(Slot::owned(old));
        }
        self.release(owner);
        Ok(())
    }

    #[inline(always)]
    fn store_inline(&mut self, position: usize) -> Step {
        let values = Self::inline_values(self.peek(0))?;
        // SAFETY: the position is from the shape of the owner's type.
        self.store_with(|value| unsafe { values.replace(position, value) })
    }

    #[inline(always)]
    pub fn store_attr_inline(&mut self) -> Step {
        self.guarded_owner()?;
        self.store_inline(self.cached(POSITION).into())
    }

    #[inline(always)]
    pub fn store_attr_various(&mut self) -> Step {
        self.store_inline(self.recorded_case()?.position as usize)
    }

    #[inline(always)]
    pub fn store_attr_slot(&mut self) -> Step {
        let field = self.slot_field()?;
        self.store_with(|value| field.replace(value))
    }

    #[inline(always)]
    pub fn store_attr_dict(&mut self) -> Step {
        let (dict, position) = (self.guarded_owner()?.dict_field().ok_or_else(miss)?, self.cached(POSITION).into());
        // SAFETY: the field is written before anything is released.
        let field = unsafe {
            dict.peek().filter(|it| !it.is_watched()).and_then(|dict| dict.field_if_key(position, self.name(self.arg)))
        }
        .ok_or_else(miss)?;
        self.store_with(|value| field.replace(value))
    }

    pub fn delete_attr(&mut self) -> Step {
        self.consume(1, |it| it.peek(0).del_attr(it.name(it.arg)))
    }

    /// `super, class, instance -- value`. The argument's second bit says that the call to `super` had both arguments.
    pub fn load_super_attr(&mut self) -> Step {
        let (called, class, instance, name) = (self.peek(2), self.peek(1), self.peek(0), self.name(self.arg >> 2));
        let found = match class.downcast::<Type>().filter(|_| called.is(Super::type_object())) {
            Some(class) => Super::lookup(class, instance, name)?,
            None => Callee::Bound(called.call(&[class, instance][..self.arg & 2])?.get_attr(name)?),
        };
        match found {
            Callee::Unbound(function) if self.arg & 1 == 1 => {
                let instance = self.pop_slot();
                self.produce(2, function)?;
                self.produce_slot(0, instance)
            }
            Callee::Unbound(function) => self.produce(3, function.bind(Some(instance), &instance.class().retain())?),
            Callee::Bound(value) => {
                self.discard(3);
                self.push_callable(value)
            }
        }
    }

    /// `manager -- method, manager or null`
    pub fn load_special(&mut self) -> Step {
        use SpecialMethod::*;
        let names = [name!("__enter__"), name!("__exit__"), name!("__aenter__"), name!("__aexit__")];
        let (manager, which) = (self.peek(0), SpecialMethod::from_arg(self.arg as u32).unwrap_or(Enter));
        match manager.find_special_callee(names[which as usize])? {
            Some(Callee::Unbound(function)) => return self.produce_method(function),
            Some(Callee::Bound(method)) => return self.produce(1, method).and_then(|()| self.push_null()),
            None => {}
        }
        let (kind, others, other_kind, keyword) = match which {
            Enter | Exit => ("", &names[2..], "asynchronous ", "async with"),
            AsyncEnter | AsyncExit => ("asynchronous ", &names[..2], "", "with"),
        };
        let is_method =
            |name: &&Str| manager.class().lookup(name).is_some_and(|it| it.class().descr_get.get().is_some());
        let hint = match others.iter().all(is_method) {
            true => {
                format!(" but it supports the {other_kind}context manager protocol. Did you mean to use '{keyword}'?")
            }
            false => String::new(),
        };
        let (class, missed) = (manager.class().full_name()?, which.text());
        Err(raise!(
            TypeError,
            "'{class}' object does not support the {kind}context manager protocol (missed {missed} method){hint}"
        )
        .into())
    }
}
