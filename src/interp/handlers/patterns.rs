//! The `match` statement.

use crate::interp::machine::{Machine, Step};
use crate::object::flags;
use crate::prelude::*;
use crate::types::Set;

/// The values of a mapping pattern's keys, or `None` if one is missing.
fn values_of_keys(subject: &Object, keys: &Tuple) -> PyResult<Option<Owned<Tuple>>> {
    // `get` is used so that a mapping with `__missing__` is not changed by being matched.
    let (seen, missing, mut values) = (Set::new()?, Object::call(Object::type_object(), &[])?, HeapVec::new());
    for key in keys.iter() {
        if seen.has(key)? {
            return Err(raise!(ValueError, "mapping pattern checks duplicate key ({})", key.repr()?));
        }
        seen.add(key)?;
        match subject.call_method(name!("get"), &[key, &missing])? {
            value if value.is(&missing) => return Ok(None),
            value => values.push(value)?,
        }
    }
    Tuple::collect(values).map(Some)
}

/// The attributes that a class pattern's sub-patterns are for, or `None` if it does not match.
fn attributes_of_class(
    subject: &Object,
    class: &Object,
    positional: usize,
    named: &Tuple,
) -> PyResult<Option<Owned<Tuple>>> {
    let class = class.downcast::<Type>().ok_or_else(|| raise!(TypeError, "called match pattern must be a class"))?;
    if !subject.is_instance(class)? {
        return Ok(None);
    }
    let declared = if positional > 0 { class.find_attr(name!("__match_args__"))? } else { None };
    let not_a_tuple = |found: &Object| {
        raise!(TypeError, "{}.__match_args__ must be a tuple (got {})", class.name(), found.type_name())
    };
    let declared = declared.as_deref().map(|it| it.exact::<Tuple>().ok_or_else(|| not_a_tuple(it))).transpose()?;
    let allowed = declared.map_or(class.has(flags::MATCH_SELF).into(), Tuple::len);
    if positional > allowed {
        let (name, s) = (class.name(), if allowed == 1 { "" } else { "s" });
        return Err(raise!(TypeError, "{name}() accepts {allowed} positional sub-pattern{s} ({positional} given)"));
    }
    let mut values = HeapVec::collect((positional > 0 && declared.is_none()).then(|| subject.retain()))?;
    let names = declared.into_iter().flat_map(|names| names.iter().take(positional)).chain(named.iter());
    for (index, name) in names.clone().enumerate() {
        let not_a_string = || raise!(TypeError, "__match_args__ elements must be strings (got {})", name.type_name());
        let name = name.exact::<Str>().ok_or_else(not_a_string)?;
        if names.clone().take(index).any(|earlier| earlier.exact() == Some(name)) {
            return Err(raise!(
                TypeError,
                "{}() got multiple sub-patterns for attribute {}",
                class.name(),
                name.repr()?
            ));
        }
        let Some(value) = subject.find_attr(name)? else { return Ok(None) };
        values.push(value)?;
    }
    Tuple::collect(values).map(Some)
}

impl Machine<'_> {
    /// `subject -- subject, length`
    pub fn get_len(&mut self) -> Step {
        self.compute(0, |it| it.peek(0).length())
    }

    /// `subject -- subject, bool`
    pub fn match_kind(&mut self, flag: u64) -> Step {
        self.compute(0, |it| Ok(it.peek(0).class().has(flag)))
    }

    /// `subject, keys -- subject, keys, values or None`
    pub fn match_keys(&mut self) -> Step {
        self.compute(0, |it| values_of_keys(it.peek(1), it.operand(0)?))
    }

    /// `subject, class, names -- attributes or None`
    pub fn match_class(&mut self) -> Step {
        self.compute(3, |it| attributes_of_class(it.peek(2), it.peek(1), it.arg, it.operand(0)?))
    }
}
