//! The opcodes that find classes and functions, call them, and give instances their state.

use super::errors::{malformed, unpickling_error};
use super::load::Loader;
use super::names::registry;
use super::op;
use crate::prelude::*;
use crate::types::codecs;

/// Makes an instance as the first two protocols did, which skip `__init__` when there are no arguments.
fn instantiate(class: &Object, arguments: &[&Object]) -> PyResult<Owned> {
    if arguments.is_empty() && class.is_a::<Type>() && !class.has_attr(name!("__getinitargs__"))? {
        return class.call_method(name!("__new__"), &[class]);
    }
    class.call(arguments)
}

impl Loader<'_> {
    pub fn instance(&mut self, opcode: u8) -> PyResult<Owned> {
        match opcode {
            op::GLOBAL => self.named_global("utf-8"),
            op::STACK_GLOBAL => match (self.pop()?, self.pop()?) {
                (name, module) if name.is_exact::<Str>() && module.is_exact::<Str>() => self.find(&module, &name),
                _ => Err(malformed("STACK_GLOBAL requires str")),
            },
            op::EXT1 => self.input.size::<1>().and_then(|code| self.extension(code as i32)),
            op::EXT2 => self.input.size::<2>().and_then(|code| self.extension(code as i32)),
            op::EXT4 => self.input.size::<4>().and_then(|code| self.extension(code as i32)),
            op::REDUCE => {
                let (arguments, function) = (self.pop()?, self.pop()?);
                let arguments =
                    arguments.downcast::<Tuple>().ok_or_else(|| raise!(TypeError, "argument list must be a tuple"))?;
                function.call(arguments.as_slice())
            }
            op::NEWOBJ => self.new_object("NEWOBJ", None),
            op::NEWOBJ_EX => self.pop().and_then(|keywords| self.new_object("NEWOBJ_EX", Some(&keywords))),
            op::INST => {
                let arguments = self.take_marked(Tuple::new)?;
                instantiate(&*self.named_global("ascii")?, arguments.as_slice())
            }
            op::OBJ => self.take_marked(|entries| match entries {
                [class, arguments @ ..] => instantiate(class, arguments),
                [] => Err(malformed("unpickling stack underflow")),
            }),
            op::BINPERSID => self.unpickler.call_method(name!("persistent_load"), &[&*self.pop()?]),
            op::PERSID => match self.input.line()? {
                id if id.is_ascii() => self.unpickler.call_method(name!("persistent_load"), &[&*Str::from_units(id)?]),
                _ => Err(malformed("persistent IDs in protocol 0 must be ASCII strings")),
            },
            b' '..=b'~' if !matches!(opcode, b'\'' | b'\\') => {
                Err(unpickling_error(format_args!("invalid load key, '{}'.", char::from(opcode))))
            }
            _ => Err(unpickling_error(format_args!("invalid load key, '\\x{opcode:02x}'."))),
        }
    }

    fn find(&self, module: &Object, name: &Object) -> PyResult<Owned> {
        match &self.find_class {
            Some(find_class) => find_class.call(&[module, name]),
            None => self.unpickler.find_class(module, name),
        }
    }

    fn named_global(&mut self, encoding: &str) -> PyResult<Owned> {
        let mut line = || codecs::decode(self.input.nonempty_line()?, encoding, "strict");
        let (module, name) = (line()?, line()?);
        self.find(&module, &name)
    }

    fn extension(&self, code: i32) -> PyResult<Owned> {
        if code <= 0 {
            return Err(malformed("EXT specifies code <= 0"));
        }
        let (key, cache) = (code.into_py()?, registry(name!("_extension_cache"))?);
        if let Some(known) = cache.find_item(&key)? {
            return Ok(known);
        }
        let pair = registry(name!("_inverted_registry"))?.find_item(&key)?;
        let pair = pair.ok_or_else(|| raise!(ValueError, "unregistered extension code {code}"))?;
        let found = match pair.downcast::<Tuple>().map(Tuple::as_slice) {
            Some(&[module, name]) if module.is_a::<Str>() && name.is_a::<Str>() => self.find(module, name)?,
            _ => return Err(raise!(ValueError, "_inverted_registry[{code}] isn't a 2-tuple of strings")),
        };
        cache.set_item(&key, &found).map(|()| found)
    }

    fn new_object(&mut self, opcode: &str, keywords: Option<&Object>) -> PyResult<Owned> {
        fn operand<'a, T: Class>(value: &'a Object, opcode: &str, role: &str) -> PyResult<&'a T> {
            let (kind, found) = (T::type_object().name(), value.type_name());
            value
                .downcast()
                .ok_or_else(|| unpickling_error(format_args!("{opcode} {role} argument must be a {kind}, not {found}")))
        }
        let (arguments, class) = (self.pop()?, self.pop()?);
        operand::<Type>(&class, opcode, "class")?;
        let arguments = operand::<Tuple>(&arguments, opcode, "args")?;
        let keywords = keywords.map(|keywords| operand::<Dict>(keywords, opcode, "kwargs")).transpose()?;
        let new = class.get_attr(name!("__new__"))?;
        Args::from_tuple_and_dict(arguments, keywords, &mut |args| args.with_first(&class, |args| new.call_with(args)))
    }

    /// The state is for `__setstate__`, or else is a dict of attributes, or a pair of that and a dict of slots.
    pub fn build(&mut self) -> PyResult<()> {
        let state = self.pop()?;
        let instance = self.top()?;
        if let Some(set_state) = instance.find_attr(name!("__setstate__"))? {
            return set_state.call(&[&state]).map(drop);
        }
        let (attributes, slots) = match state.downcast::<Tuple>().map(Tuple::as_slice) {
            Some(&[attributes, slots]) => (attributes, slots),
            _ => (&*state, none()),
        };
        if let Some(attributes) = attributes.unless_none() {
            let attributes = attributes.downcast::<Dict>().ok_or_else(|| malformed("state is not a dictionary"))?;
            let namespace = instance.get_attr(name!("__dict__"))?;
            for (key, value) in attributes.entries() {
                namespace.set_item(
                    &*key.exact::<Str>().map_or_else(|| Ok(key.clone()), |name| name.intern().into_py())?,
                    &value,
                )?;
            }
        }
        if let Some(slots) = slots.unless_none() {
            let slots = slots.downcast::<Dict>().ok_or_else(|| malformed("slot state is not a dictionary"))?;
            slots.entries().try_for_each(|(name, value)| {
                instance.set_attr(crate::object::attribute::attribute_name(&name)?, &value)
            })?;
        }
        Ok(())
    }
}
