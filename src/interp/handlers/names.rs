//! Names that live in dicts: globals, builtins, and the namespaces of modules and classes.

use rvm_bytecode::CommonConstant;

use crate::interp::cache::{POSITION, VERSION};
use crate::interp::machine::{Machine, Step, guard, miss};
use crate::interp::slot::Slot;
use crate::object::instance;
use crate::prelude::*;
use crate::runtime::importing;

#[cold]
pub(super) fn name_error(name: &Str, message: std::fmt::Arguments<'_>) -> Raised {
    let error = exc::NameError.raise_message(message).take();
    error.set_attr(name!("name"), name).map_or_else(|raised| raised, |()| error.restore())
}

#[cold]
fn undefined(name: &Str) -> Raised {
    name_error(name, format_args!("name '{name:.200}' is not defined"))
}

impl Machine<'_> {
    fn builtin(&self, name: &Str) -> PyResult<Owned> {
        self.frame.builtins().find_item(name)?.ok_or_else(|| undefined(name))
    }

    #[inline(never)]
    fn global(self, name: &Str) -> PyResult<Owned> {
        self.frame.globals().find_item(name)?.map_or_else(|| self.builtin(name), Ok)
    }

    fn namespace(&self) -> PyResult<Owned> {
        self.frame.locals.get().ok_or_else(|| raise!(SystemError, "no locals found"))
    }

    /// `-- value`, with a null after it if the argument is odd.
    #[inline(always)]
    pub(super) fn push_callable(&mut self, value: Owned) -> Step {
        self.push(value);
        if self.arg & 1 == 1 {
            self.push_slot(Slot::NULL);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn load_global(&mut self) -> Step {
        self.save();
        self.push_callable(self.global(self.name(self.arg >> 1))?)
    }

    #[inline(always)]
    pub fn load_global_module(&mut self) -> Step {
        let globals = self.frame.globals();
        guard(globals.keys_version() == self.cached(VERSION))?;
        // SAFETY: the position was found at this version, where its entry has a value.
        self.push_callable(unsafe { globals.field_at(self.cached(POSITION).into()).get().unwrap_unchecked() })
    }

    /// The globals' version says that they still lack the name.
    #[inline(always)]
    pub fn load_global_builtin(&mut self) -> Step {
        guard(self.frame.globals().keys_version() == self.cached(VERSION))?;
        let builtins = self.frame.builtins().guarded::<Dict>()?;
        self.push_callable(self.value_at_cached_position(builtins, self.name(self.arg >> 1)).ok_or_else(miss)?)
    }

    #[inline(always)]
    pub(super) fn value_at_cached_position(&self, dict: &Dict, name: &Str) -> Option<Owned> {
        // SAFETY: the field is read at once.
        unsafe { dict.field_if_key(self.cached(POSITION).into(), name) }?.get()
    }

    pub fn store_global(&mut self) -> Step {
        self.consume(1, |it| it.frame.globals().set(it.name(it.arg), it.peek(0)))
    }

    pub fn delete_global(&mut self) -> Step {
        let name = self.name(self.arg);
        self.consume(0, |it| it.frame.globals().remove(name)?.map(drop).ok_or_else(|| undefined(name)))
    }

    pub fn load_locals(&mut self) -> Step {
        self.produce(0, self.namespace()?)
    }

    pub fn load_name(&mut self) -> Step {
        let name = self.name(self.arg);
        self.compute(0, |it| match it.namespace()?.find_item(name)? {
            Some(value) => Ok(value),
            None => it.frame.globals().get(name)?.map_or_else(|| it.builtin(name), Ok),
        })
    }

    /// `namespace -- value`
    pub fn load_from_dict_or_globals(&mut self) -> Step {
        let name = self.name(self.arg);
        self.compute(1, |it| it.peek(0).find_item(name)?.map_or_else(|| it.global(name), Ok))
    }

    pub fn store_name(&mut self) -> Step {
        self.consume(1, |it| it.namespace()?.set_item(it.name(it.arg), it.peek(0)))
    }

    pub fn delete_name(&mut self) -> Step {
        let name = self.name(self.arg);
        self.consume(0, |it| it.namespace()?.del_item(name).map_err(|_| undefined(name)))
    }

    pub fn setup_annotations(&mut self) -> Step {
        let (namespace, name) = (self.namespace()?, name!("__annotations__"));
        if namespace.find_item(name)?.is_none() {
            namespace.set_item(name, &Dict::new()?.into_object())?;
        }
        Ok(())
    }

    pub fn load_build_class(&mut self) -> Step {
        let missing = || raise!(NameError, "__build_class__ not found");
        self.compute(0, |it| it.frame.builtins().find_item(name!("__build_class__"))?.ok_or_else(missing))
    }

    pub fn load_common_constant(&mut self) -> Step {
        let known = &instance().known;
        let constant = match CommonConstant::from_arg(self.arg as u32) {
            Some(CommonConstant::AssertionError) => exc::AssertionError.to_object(),
            Some(CommonConstant::NotImplementedError) => exc::NotImplementedError.to_object(),
            Some(CommonConstant::Tuple) => Tuple::type_object().to_object(),
            Some(CommonConstant::All) => known.all.get_or_none(),
            Some(CommonConstant::Any) | None => known.any.get_or_none(),
        };
        self.produce(0, constant)
    }

    /// `level, names -- module`
    pub fn import_name(&mut self) -> Step {
        self.compute(2, |it| {
            let (frame, locals) = (it.frame, it.frame.locals.get_or_none());
            importing::import_name(
                frame.builtins(),
                [it.name(it.arg), frame.globals(), &locals, it.peek(0), it.peek(1)],
            )
        })
    }

    /// `module -- module, value`
    pub fn import_from(&mut self) -> Step {
        self.compute(0, |it| importing::import_attribute(it.peek(0), it.name(it.arg)))
    }
}
