//! Calling a class: `__new__`, then `__init__`. Only an extension's slots need a tuple and a dict for it.

use std::ptr::{self, fn_addr_eq};

use super::special::{call_python_init, call_python_new, dispatch_init, dispatch_new, expect_none};
use crate::interp::{Function, evaluate_method};
use crate::object::boundary::{check, checked, contain};
use crate::object::slots::{AllocFunction, InitFunction, NewFunction};
use crate::object::{flags, generic_alloc};
use crate::prelude::*;
use crate::types::NativeFunction;

impl Type {
    /// The one optional argument of the built-in type `T`. Keywords are left to a subclass's own `__init__`.
    pub fn sole_argument<'a, T: Class>(&self, args: Args<'a>) -> PyResult<Option<&'a Object>> {
        let base = T::type_object();
        let address = |class: &Type| class.init.get().map(|init| init as usize);
        if args.has_keywords() && address(self) == address(base) {
            args.reject_keywords(base.name())?;
        }
        match args.positional() {
            all @ [_, _, ..] => Err(super::wrong_count(base.name(), all.len(), 0, 1)),
            all => Ok(all.first().copied()),
        }
    }

    /// What `type.__call__` does.
    pub fn instantiate(&self, args: Args<'_>) -> PyResult<Owned> {
        if let Some(init) = self.plain_initializer() {
            // SAFETY: the class is plainly constructed.
            let object = unsafe { generic_alloc(self, 0) }?;
            return expect_none(&*evaluate_method(&init, &object, args)?).map(|()| object);
        }
        if self.is(Type::type_object()) {
            match args.positional() {
                [_] if args.has_keywords() => return Err(raise!(TypeError, "type() takes no keyword arguments")),
                [object] => return Ok(object.class().to_object()),
                [_, _, _] => {}
                _ => return Err(raise!(TypeError, "type() takes 1 or 3 arguments")),
            }
        }
        if let Some(new) = self.foreign_new() {
            let (positional, keywords) = args.to_tuple_and_dict()?;
            return self.instantiate_through(new, &positional, keywords.as_deref());
        }
        let object = self.new_instance(args)?;
        if object.has_type(self) {
            object.initialize(args)?;
        }
        Ok(object)
    }

    /// What the type's `__new__` gives for the type itself.
    #[inline(always)]
    pub fn new_instance(&self, args: Args<'_>) -> PyResult<Owned> {
        // SAFETY: a type's `tp_new` suits the type itself.
        unsafe { self.call_new(self, args) }
    }

    /// `__init__`, if it is written in Python and all that comes before it is [`generic_alloc`].
    #[inline]
    pub fn plain_initializer(&self) -> Option<Owned<Function>> {
        let is_in_python = self.init.get().is_some_and(|init| fn_addr_eq(init, dispatch_init as InitFunction));
        let init = (is_in_python && self.has_plain_construction()).then(|| self.lookup(name!("__init__")))??;
        init.downcast_into().ok().filter(|init: &Owned<Function>| !init.is_redirected())
    }

    /// The type's `tp_new`, if it is an extension's.
    #[inline]
    fn foreign_new(&self) -> Option<NewFunction> {
        let new =
            self.new.get().filter(|&new| !self.has_plain_new() && !fn_addr_eq(new, dispatch_new as NewFunction))?;
        let is_built_in = || self.built_in_base().0.new.get().is_some_and(|it| fn_addr_eq(it, new));
        (self.has(flags::READY) && !is_built_in()).then_some(new)
    }

    /// Gives the type's own `new`, and then `tp_init`, the very same tuple and dict.
    fn instantiate_through(&self, new: NewFunction, positional: &Tuple, keywords: Option<&Dict>) -> PyResult<Owned> {
        // SAFETY: each slot is given its own type, or an instance of that.
        unsafe {
            let object = checked(self, new(self, Some(positional), keywords))?;
            if let Some(init) =
                object.class().init.get().filter(|_| !object.class().has_plain_init() && object.has_type(self))
            {
                check(init(&object, positional, keywords))?;
            }
            Ok(object)
        }
    }

    /// Has this type's `tp_new` make an instance of `class`.
    ///
    /// # Safety
    /// `class` is this type, or a subclass for which that is all the native set-up that it needs.
    #[inline]
    unsafe fn call_new(&self, class: &Type, args: Args<'_>) -> PyResult<Owned> {
        let new = self.new.get().filter(|_| class.has(flags::READY));
        let new = new.ok_or_else(|| raise!(TypeError, "cannot create '{}' instances", class.name()))?;
        if fn_addr_eq(new, dispatch_new as NewFunction) {
            return call_python_new(class, args);
        }
        let (built_in, direct) = self.built_in_base();
        // SAFETY: as the caller promises; the direct form is of the very same slot.
        unsafe {
            if let Some(direct) = direct.new.get().filter(|_| built_in.new.get().is_some_and(|it| fn_addr_eq(it, new)))
            {
                return direct(class, args);
            }
            let (positional, keywords) = args.to_tuple_and_dict()?;
            checked(class, new(class, Some(&positional), keywords.as_deref()))
        }
    }

    /// Whether `tp_new` is `object`'s. The address is copied from there, so it is the same wherever it is inherited.
    #[inline]
    fn has_plain_new(&self) -> bool {
        self.construction().0 == Object::type_object().construction().0
    }

    #[inline]
    fn has_plain_init(&self) -> bool {
        self.construction().1 == Object::type_object().construction().1
    }

    /// The addresses of `tp_new` and `tp_init`, for comparing with another type's.
    #[inline]
    pub fn construction(&self) -> (Option<usize>, Option<usize>) {
        (self.new.get().map(|it| it as usize), self.init.get().map(|it| it as usize))
    }

    /// Whether `__new__` does no more than [`generic_alloc`].
    pub fn has_plain_construction(&self) -> bool {
        let is_generic = self.alloc.get().is_some_and(|alloc| fn_addr_eq(alloc, generic_alloc as AllocFunction));
        self.has_plain_new() && is_generic && !self.has(flags::ABSTRACT)
    }
}

/// The `tp_call` of `type`.
///
/// # Safety
/// `class` is a type.
pub unsafe extern "C" fn call_class(class: &Object, positional: &Tuple, keywords: Option<&Dict>) -> PyResult<Owned> {
    // SAFETY: as the caller promises.
    let class = unsafe { class.cast::<Type>() };
    contain(|| match class.foreign_new() {
        Some(new) => class.instantiate_through(new, positional, keywords),
        None => Args::from_tuple_and_dict(positional, keywords, &mut |args| class.instantiate(args)),
    })
}

impl Object {
    /// Runs the `tp_init` of the object's type, after `tp_new` has had the same arguments.
    #[inline]
    pub fn initialize(&self, args: Args<'_>) -> PyResult<()> {
        // What `object.__init__` would refuse, `object.__new__` has refused already.
        if self.class().has_plain_init() { Ok(()) } else { self.run_init(args) }
    }

    fn run_init(&self, args: Args<'_>) -> PyResult<()> {
        let Some(init) = self.class().init.get() else { return Ok(()) };
        if fn_addr_eq(init, dispatch_init as InitFunction) {
            return call_python_init(self, args);
        }
        let (built_in, direct) = self.class().built_in_base();
        // SAFETY: the slot is the object's own type's, and the direct form is of the very same slot.
        unsafe {
            match direct.init.get().filter(|_| built_in.init.get().is_some_and(|it| fn_addr_eq(it, init))) {
                Some(direct) => direct(self, args),
                None => {
                    let (positional, keywords) = args.to_tuple_and_dict()?;
                    check(init(self, &positional, keywords.as_deref())).map(drop)
                }
            }
        }
    }
}

/// The `__new__` and `__init__` of `object`.
#[methods(PLAIN_CONSTRUCTION)]
impl Object {
    /// Arguments are an error unless they are meant for an `__init__` that the class overrides.
    #[slot(new)]
    #[inline]
    fn new_plain(class: &Type, args: Args<'_>) -> PyResult<Owned> {
        if !args.is_empty() && !class.has_plain_new() {
            return Err(raise!(TypeError, "object.__new__() takes exactly one argument (the type to instantiate)"));
        }
        if !args.is_empty() && class.has_plain_init() {
            return Err(raise!(TypeError, "{}() takes no arguments", class.name()));
        }
        if class.has(flags::ABSTRACT) {
            return Err(refuse_abstract(class)?);
        }
        // SAFETY: the slot is the class's own, and a class whose `__new__` is this one needs only zeroes.
        unsafe { class.alloc.get().unwrap_or(generic_alloc)(class, 0) }
    }

    /// Arguments are an error unless they were meant for a `__new__` that the class overrides.
    #[slot(init)]
    fn init_plain(&self, args: Args<'_>) -> PyResult<()> {
        let class = self.class();
        if args.is_empty() || (class.has_plain_init() && !class.has_plain_new()) {
            return Ok(());
        }
        let owner = if class.has_plain_init() { class.name() } else { "object" };
        Err(raise!(TypeError, "{owner}.__init__() takes exactly one argument (the instance to initialize)"))
    }
}

#[cold]
fn refuse_abstract(class: &Type) -> PyResult<Raised> {
    let names = class.get_attr(name!("__abstractmethods__"))?.to_list()?;
    names.sort()?;
    let (plural, names) = (super::plural(names.len()), name!("', '").call_method(name!("join"), &[&names])?);
    let (names, class) = (names.str()?, class.name());
    Ok(raise!(
        TypeError,
        "Can't instantiate abstract class {class} without an implementation for abstract method{plural} '{names}'"
    ))
}

#[methods(NATIVE_NEW)]
impl Type {
    /// __new__($type, *args, **kwargs)
    /// --
    ///
    /// Makes an instance of the class that is given first. The class's own help has the other parameters.
    #[method]
    fn __new__(&self, args: Args<'_>) -> PyResult<Owned> {
        let owner = || self.name();
        let (class, args) =
            args.split_first().ok_or_else(|| raise!(TypeError, "{}.__new__(): not enough arguments", owner()))?;
        let Some(class) = class.downcast::<Type>() else {
            return Err(raise!(TypeError, "{}.__new__(X): X is not a type object ({})", owner(), class.type_name()));
        };
        if !class.is_subtype(self) {
            let (owner, class) = (owner(), class.name());
            return Err(raise!(TypeError, "{owner}.__new__({class}): {class} is not a subtype of {owner}"));
        }
        let native = native_base(class);
        if native.new.get().is_none() {
            return Err(raise!(TypeError, "cannot create '{}' instances", class.name()));
        }
        if native.construction().0 != self.construction().0 {
            let (owner, class, native) = (owner(), class.name(), native.name());
            return Err(raise!(TypeError, "{owner}.__new__({class}) is not safe, use {native}.__new__()"));
        }
        // SAFETY: this is the nearest native `tp_new` that the class has.
        unsafe { self.call_new(class, args) }
    }
}

/// The nearest of a class and its bases whose `__new__` is not written in Python.
fn native_base(class: &Type) -> Owned<Type> {
    let is_native = |it: &Owned<Type>| !it.new.get().is_some_and(|new| fn_addr_eq(new, dispatch_new as NewFunction));
    class.lineage().find(is_native).unwrap_or_else(|| Object::type_object().retain())
}

pub(super) fn native_new_of(class: &Type) -> Option<NewFunction> {
    native_base(class).new.get()
}

/// The `__new__` of a type that has a `tp_new` of its own.
pub fn native_new(class: &Type) -> PyResult<Owned> {
    NativeFunction::of_only_method(&NATIVE_NEW, class).into_py()
}

pub(super) fn is_native_new(method: &Object) -> bool {
    method.exact::<NativeFunction>().is_some_and(|it| ptr::eq(it.definition(), &NATIVE_NEW.methods[0]))
}
