//! Displays, comprehensions, f-strings and functions.

use rvm_bytecode::{Conversion, FunctionAttribute};

use crate::interp::machine::{Machine, Step};
use crate::interp::slot::Slot;
use crate::interp::{CellObject, Function};
use crate::prelude::*;
use crate::types::{Code, Set, Slice, template};

/// # Safety
/// There are that many slots of objects, which are taken over unless this fails.
#[inline(never)]
pub(crate) unsafe fn list_of_slots(slots: *const Slot, count: usize) -> PyResult<Owned<List>> {
    let list = List::new()?;
    // SAFETY: each is read once, after all the memory has been got.
    let items = HeapVec::from_fn(count, |index| unsafe { slots.add(index).read().into_owned() })?;
    std::mem::forget(list.replace_all(items));
    Ok(list)
}

impl<'a> Machine<'a> {
    /// The top entries, the deepest first.
    #[inline(always)]
    fn operands(self, count: usize) -> impl ExactSizeIterator<Item = &'a Object> + Clone {
        (0..count).rev().map(move |depth| self.peek(depth))
    }

    /// Takes the top entries over, the deepest first. Those that are not asked for stay on the stack.
    #[inline(always)]
    fn take_operands(self) -> impl ExactSizeIterator<Item = Owned> {
        // SAFETY: each entry is an object, and is emptied as it is taken.
        (0..self.arg).rev().map(move |depth| unsafe { self.entry(depth).replace(Slot::NULL).into_owned() })
    }

    #[inline(always)]
    pub fn build_tuple(&mut self) -> Step {
        let tuple = Tuple::collect(self.take_operands())?;
        self.forget(self.arg);
        self.produce(0, tuple)
    }

    #[inline(always)]
    pub fn build_list(&mut self) -> Step {
        // SAFETY: the top entries are objects, and leave the stack if they are taken.
        let list = unsafe { list_of_slots(self.top.sub(self.arg), self.arg) }?;
        self.forget(self.arg);
        self.produce(0, list)
    }

    pub fn build_set(&mut self) -> Step {
        let set = Set::new()?;
        self.operands(self.arg).try_for_each(|item| set.add(item).map(drop))?;
        self.produce(self.arg, set)
    }

    pub fn build_map(&mut self) -> Step {
        let dict = if self.arg == 0 { Dict::new() } else { Dict::with_capacity(self.arg) }?;
        (0..self.arg).rev().try_for_each(|pair| dict.set(self.peek(2 * pair + 1), self.peek(2 * pair)))?;
        self.produce(2 * self.arg, dict)
    }

    pub fn build_slice(&mut self) -> Step {
        let mut parts = self.operands(self.arg);
        let [start, stop, step] = std::array::from_fn(|_| parts.next().unwrap_or(none()).retain());
        self.produce(self.arg, Slice::new(start, stop, step)?)
    }

    /// `list, others, item -- list, others`
    #[inline(always)]
    pub fn list_append(&mut self) -> Step {
        Ok(self.operand::<List>(self.arg)?.push(self.pop())?)
    }

    /// A module can rebind `__conditional_annotations__`, so even the compiler's code may find no set here.
    pub fn set_add(&mut self) -> Step {
        self.consume(1, |it| match it.peek(it.arg).downcast::<Set>() {
            Some(set) => set.add(it.peek(0)).map(drop),
            None => Err(raise!(TypeError, "'{}' object is not a set", it.peek(it.arg).type_name())),
        })
    }

    /// `dict, others, key, value -- dict, others`
    pub fn map_add(&mut self) -> Step {
        self.consume(2, |it| it.operand::<Dict>(it.arg + 1)?.set(it.peek(1), it.peek(0)))
    }

    pub fn list_extend(&mut self) -> Step {
        self.consume(1, |it| match it.peek(0) {
            iterable if iterable.is_iterable() => it.operand::<List>(it.arg)?.extend(iterable),
            other => Err(raise!(TypeError, "Value after * must be an iterable, not {}", other.type_name())),
        })
    }

    pub fn set_update(&mut self) -> Step {
        self.consume(1, |it| it.operand::<Set>(it.arg)?.update(it.peek(0)))
    }

    pub fn dict_update(&mut self) -> Step {
        self.consume(1, |it| {
            let updated = it.operand::<Dict>(it.arg)?.update(it.peek(0)).catch(exc::AttributeError)?;
            updated.ok_or_else(|| raise!(TypeError, "'{}' object is not a mapping", it.peek(0).type_name()))
        })
    }

    /// `callable, null, arguments, keywords, others, mapping -- callable, null, arguments, keywords, others`
    pub fn dict_merge(&mut self) -> Step {
        self.consume(1, |it| {
            let (callable, keywords, mapping) = (it.peek(it.arg + 3), it.operand::<Dict>(it.arg)?, it.peek(0));
            let add = |key: &Object, value: &dyn Fn() -> PyResult<Owned>| match keywords.has(key)? {
                true => Err(raise!(
                    TypeError,
                    "{} got multiple values for keyword argument '{}'",
                    callable.call_name()?,
                    key.str()?
                )),
                false => keywords.set(key, &*value()?),
            };
            if let Some(dict) = mapping.exact::<Dict>() {
                if keywords.is_empty() {
                    return if dict.is_empty() { Ok(()) } else { keywords.update(dict) };
                }
                keywords.reserve(dict.len())?;
                return dict.entries().try_for_each(|(key, value)| add(&key, &|| Ok(value.clone())));
            }
            let Some(keys) = mapping.mapping_keys().catch(exc::AttributeError)? else {
                let (name, found) = (callable.call_name()?, mapping.type_name());
                return Err(raise!(TypeError, "{name} argument after ** must be a mapping, not {found}"));
            };
            keys.iter().try_for_each(|key| add(&key, &|| mapping.get_item(&key)))
        })
    }

    pub fn build_string(&mut self) -> Step {
        (0..self.arg).try_for_each(|depth| self.operand::<Str>(depth).map(drop))?;
        self.produce(self.arg, Str::join(Str::empty(), self.operands(self.arg).filter_map(Object::downcast))?)
    }

    pub fn format_simple(&mut self) -> Step {
        if self.peek(0).is_exact::<Str>() { Ok(()) } else { self.compute(1, |it| it.peek(0).format(Str::empty())) }
    }

    /// `value, specification -- text`
    pub fn format_with_spec(&mut self) -> Step {
        self.compute(2, |it| it.peek(1).format(it.operand(0)?))
    }

    pub fn convert_value(&mut self) -> Step {
        self.compute(1, |it| match Conversion::from_arg(it.arg as u32) {
            Some(Conversion::Str) => it.peek(0).str(),
            Some(Conversion::Repr) => it.peek(0).repr(),
            Some(Conversion::Ascii) | None => it.peek(0).ascii(),
        })
    }

    /// `value, expression, specification if the argument is odd -- interpolation`
    pub fn build_interpolation(&mut self) -> Step {
        let extra = self.arg & 1;
        self.compute(2 + extra, |it| {
            let specification = if extra == 1 { it.operand(0)? } else { Str::empty() };
            let conversion = Conversion::from_arg(it.arg as u32 >> 2);
            template::interpolation(it.peek(1 + extra), it.operand(extra)?, conversion, specification)
        })
    }

    /// `strings, interpolations -- template`
    pub fn build_template(&mut self) -> Step {
        self.compute(2, |it| template::from_parts(it.operand(1)?, it.operand(0)?))
    }

    /// `code -- function`
    pub fn make_function(&mut self) -> Step {
        self.compute(1, |it| Function::new(it.operand::<Code>(0)?, it.frame.globals()))
    }

    /// `attribute, function -- function`
    pub fn set_function_attribute(&mut self) -> Step {
        let function = self.operand::<Function>(0)?;
        match FunctionAttribute::from_arg(self.arg as u32) {
            Some(FunctionAttribute::Defaults) => function.defaults.set(self.operand::<Tuple>(1)?.retain()),
            Some(FunctionAttribute::KeywordDefaults) => {
                function.keyword_defaults.set(self.operand::<Dict>(1)?.retain())
            }
            Some(FunctionAttribute::Annotations) => function.annotations.set(self.peek(1).retain()),
            Some(FunctionAttribute::Annotate) => {
                let name = Str::format(format_args!("{}.__annotate__", function.qualified_name.get()))?;
                self.operand::<Function>(1)?.qualified_name.set(name);
                function.annotate.set(self.peek(1).retain());
            }
            Some(FunctionAttribute::Closure)
                if self.operand::<Tuple>(1)?.iter().all(Object::is_exact::<CellObject>) =>
            {
                function.closure.set(self.operand::<Tuple>(1)?.retain());
            }
            _ => {
                return Err(
                    raise!(SystemError, "bad bytecode: {} is not a suitable function attribute", self.arg).into()
                );
            }
        }
        self.end_send()
    }
}
