//! Whether a class leaves some behaviour as it is built in, so that its instances can take a short way.

use std::ops::Deref;

use super::{Class, Object, StaticType, Type, flags};
use crate::types::descriptor::{Descriptor, GetSetDescriptor, MethodDescriptor, SlotWrapper};
use crate::types::{self, Str};

impl Type {
    /// Whether the class has `object`'s own comparison and hash.
    #[inline]
    pub fn has_identity_equality(&self) -> bool {
        let slots = |class: &Self| (class.compare.get().map(|it| it as usize), class.hash.get().map(|it| it as usize));
        // SAFETY: `object` is ready before there is any other type.
        slots(self) == slots(unsafe { &*Object::TYPE.cast() })
    }

    /// Whether an instance, among those of such classes, equals only itself and one of its own that has the same value.
    #[inline(always)]
    pub fn has_atoms(&self) -> bool {
        let is = |class: *const StaticType| std::ptr::addr_eq(self, class);
        // A string or an int compares its value with one of a subclass, whatever that subclass does itself.
        let is_apart =
            || self.has_identity_equality() && !self.has(flags::STR_SUBCLASS) && !self.has(flags::INT_SUBCLASS);
        is(Str::TYPE) || is(types::Int::TYPE) || is_apart() || is(types::NoneType::TYPE)
    }

    /// Whether the end of an instance runs no Python code unless the deallocator has asked [`super::held_back::hold_back`] first. It
    /// stops being so if C code replaces that.
    #[inline(always)]
    pub fn ends_quietly(&self) -> bool {
        self.dealloc.get().map(|it| it as usize) == self.quiet_dealloc.get().map(|it| it as usize)
    }

    #[inline(always)]
    pub fn has_finalizer(&self) -> bool {
        self.finalize.get().is_some() || self.legacy_finalize.get().is_some()
    }

    /// Whether the instances have neither a truth value nor a length.
    #[inline]
    pub fn is_always_true(&self) -> bool {
        self.number().is_none_or(|it| it.truth.get().is_none())
            && self.sequence().is_none_or(|it| it.length.get().is_none())
            && self.mapping().is_none_or(|it| it.mapping_length.get().is_none())
            && !self.is(types::none().class())
    }

    /// Whether the attribute is the descriptor that a built-in class has of that name. No two of those share a hash.
    #[inline(always)]
    fn inherits_descriptor<T: Class + Deref<Target = Descriptor>>(&self, name: &Str, owner: &Type) -> bool {
        self.lookup(name).is_some_and(|it| {
            it.exact::<T>().is_some_and(|it| it.owner().is(owner) && it.name().hash_value() == name.hash_value())
        })
    }

    /// Whether the `__class__` of each instance is this class.
    #[inline]
    pub fn tells_its_own_class(&self) -> bool {
        if self.has(flags::SHARED) {
            return self.uses_generic_getattr() || self.is(Type::type_object());
        }
        let root = Object::type_object();
        self.inherits_descriptor::<GetSetDescriptor>(name!("__class__"), root)
            && (self.uses_generic_getattr() || self.inherits_descriptor::<SlotWrapper>(name!("__getattribute__"), root))
    }

    /// Whether `isinstance` with this class comes to `type.__instancecheck__`.
    #[inline]
    pub fn has_plain_instance_check(&self) -> bool {
        self.is_exact::<Type>()
            || self.class().inherits_descriptor::<MethodDescriptor>(name!("__instancecheck__"), Type::type_object())
    }
}
