//! Finding the type variables in type arguments, and putting types in their place.

use super::as_tuple;
use crate::object::check_stack;
use crate::prelude::*;
use crate::types::ellipsis;

fn is_nested(argument: &Object) -> bool {
    argument.is_a::<Tuple>() || argument.is_a::<List>()
}

fn position(parameters: &[Owned], parameter: &Object) -> Option<usize> {
    parameters.iter().position(|known| known.is(parameter))
}

/// The type variables among the arguments and inside them, each once.
pub fn parameters_of(arguments: &Tuple) -> PyResult<Owned<Tuple>> {
    let mut found = HeapVec::new();
    gather(arguments.items(), &mut found)?;
    Tuple::collect(found)
}

fn gather(arguments: &[Owned], found: &mut HeapVec<Owned>) -> PyResult<()> {
    check_stack(" in __parameter__ calculation")?;
    // A generic class stands for itself here: its parameters are not the alias's.
    for argument in arguments.iter().filter(|argument| !argument.is_a::<Type>()) {
        poll()?;
        let inner = match argument.has_attr(name!("__typing_subst__"))? {
            true => Some(Tuple::new(&[argument])?.into_object()),
            false => argument.find_attr(name!("__parameters__"))?,
        };
        if inner.is_none() && is_nested(argument) {
            gather(&argument.to_vec()?, found)?;
        }
        for parameter in inner.as_deref().and_then(Object::downcast::<Tuple>).into_iter().flat_map(Tuple::iter) {
            poll()?;
            if position(found, parameter).is_none() {
                found.push(parameter.retain())?;
            }
        }
    }
    Ok(())
}

/// The subscript's items, with each `*tuple[...]` of a fixed length spread out.
fn spread(item: &Object) -> PyResult<Owned<Tuple>> {
    let mut items = HeapVec::new();
    for item in as_tuple(item)?.iter() {
        let inner = if item.is_a::<Type>() { None } else { item.find_attr(name!("__typing_unpacked_tuple_args__"))? };
        match inner.as_deref().and_then(Object::downcast::<Tuple>).map(Tuple::items) {
            Some(inner) if inner.last().is_none_or(|last| !last.is(ellipsis())) => items.extend_from_slice(inner)?,
            _ => items.push(item.retain())?,
        }
    }
    Tuple::collect(items)
}

/// The arguments that `alias[item]` has, when the alias has these arguments and parameters.
pub fn substitute(alias: &Object, arguments: &Tuple, parameters: &Tuple, item: &Object) -> PyResult<Owned<Tuple>> {
    if parameters.is_empty() {
        return Err(raise!(TypeError, "{} is not a generic class", alias.repr()?));
    }
    let mut values = spread(item)?;
    for parameter in parameters.iter() {
        if let Some(prepare) = parameter.find_attr(name!("__typing_prepare_subst__"))?.filter(|it| !it.is_none()) {
            values = as_tuple(&*prepare.call(&[alias, &values])?)?;
        }
    }
    let (actual, expected) = (values.len(), parameters.len());
    if actual != expected {
        let (amount, alias) = (if actual > expected { "many" } else { "few" }, alias.repr()?);
        return Err(raise!(TypeError, "Too {amount} arguments for {alias}; actual {actual}, expected {expected}"));
    }
    Tuple::collect(Bindings { parameters, values: &values }.apply(arguments.items())?)
}

/// A value for each parameter.
struct Bindings<'a> {
    parameters: &'a Tuple,
    values: &'a Tuple,
}

impl Bindings<'_> {
    fn value_of(&self, parameter: &Object) -> Option<&Object> {
        position(self.parameters.items(), parameter).map(|index| self.values.as_slice()[index])
    }

    fn apply(&self, arguments: &[Owned]) -> PyResult<HeapVec<Owned>> {
        check_stack(" while substituting type parameters")?;
        let mut results = HeapVec::new();
        for argument in arguments {
            poll()?;
            if argument.is_a::<Type>() {
                results.push(argument.clone())?;
            } else if is_nested(argument) {
                let inner = self.apply(&argument.to_vec()?)?;
                results.push(if argument.is_a::<List>() {
                    inner.into_py()
                } else {
                    Tuple::collect(inner).into_py()
                }?)?;
            } else {
                self.add_replacement(argument, &mut results)?;
            }
        }
        Ok(results)
    }

    fn add_replacement(&self, argument: &Object, results: &mut HeapVec<Owned>) -> PyResult<()> {
        let is_unpacked = argument.has_true_attr(name!("__typing_is_unpacked_typevartuple__"))?;
        let replacement = match (argument.find_attr(name!("__typing_subst__"))?, self.value_of(argument)) {
            (Some(substitute), Some(value)) => substitute.call(&[value])?,
            (Some(_), None) => {
                let argument = argument.repr()?;
                return Err(raise!(
                    TypeError,
                    "argument {argument} with __typing_subst__ was not found in __parameters__"
                ));
            }
            (None, _) => self.subscript(argument)?,
        };
        if !is_unpacked {
            return results.push(replacement);
        }
        let Some(several) = replacement.downcast::<Tuple>() else {
            let (class, found) = (argument.class().full_name()?, replacement.class().full_name()?);
            return Err(raise!(
                TypeError,
                "expected __typing_subst__ of {class} objects to return a tuple, not {found}"
            ));
        };
        results.extend_from_slice(several.items())
    }

    /// Subscripts an alias with the values of its own parameters.
    fn subscript(&self, alias: &Object) -> PyResult<Owned> {
        let parameters = alias.find_attr(name!("__parameters__"))?.and_then(|it| it.downcast_into::<Tuple>().ok());
        let Some(parameters) = parameters.filter(|it| !it.is_empty()) else { return Ok(alias.retain()) };
        let mut values = HeapVec::new();
        for parameter in parameters.iter() {
            poll()?;
            let value = self.value_of(parameter).unwrap_or(parameter);
            // Of the type variables, only a variadic one is iterable.
            match value.downcast::<Tuple>().filter(|_| parameter.class().iter.get().is_some()) {
                Some(several) => values.extend_from_slice(several.items())?,
                None => values.push(value.retain())?,
            }
        }
        alias.get_item(&*Tuple::collect(values)?)
    }
}
