//! What a `class` statement does: it finds the metaclass, prepares a namespace, runs the body and makes the class.

use crate::interp::{CellObject, Function, evaluate};
use crate::prelude::*;
use crate::types::class::calculate_metaclass;

/// The bases, with each that has `__mro_entries__` replaced by those; or `None` if none has.
fn resolve_bases(bases: &Tuple) -> PyResult<Option<Owned<Tuple>>> {
    let (mut resolved, mut is_changed) = (HeapVec::new(), false);
    for base in bases.iter() {
        let Some(method) = (if base.is_a::<Type>() { None } else { base.find_attr(name!("__mro_entries__"))? }) else {
            resolved.push(base.retain())?;
            continue;
        };
        let entries = method.call(&[bases])?;
        let entries =
            entries.downcast::<Tuple>().ok_or_else(|| raise!(TypeError, "__mro_entries__ must return a tuple"))?;
        resolved.extend_from_slice(entries.items())?;
        is_changed = true;
    }
    is_changed.then(|| Tuple::collect(resolved)).transpose()
}

pub(super) fn build_class(args: Args<'_>) -> PyResult<Owned> {
    let [body, name, written @ ..] = args.positional() else {
        return Err(raise!(TypeError, "__build_class__: not enough arguments"));
    };
    let body = body.exact::<Function>().ok_or_else(|| raise!(TypeError, "__build_class__: func must be a function"))?;
    if !name.is_a::<Str>() {
        return Err(raise!(TypeError, "__build_class__: name is not a string"));
    }
    let written = Tuple::new(written)?;
    let resolved = resolve_bases(&written)?;
    let bases = resolved.as_ref().unwrap_or(&written);
    let keywords = args.keyword_dict()?;
    let named = keywords.as_ref().map_or(Ok(None), |keywords| keywords.remove(name!("metaclass")))?;
    let named = named.unwrap_or_else(|| bases.iter().next().map_or(Type::type_object(), Object::class).to_object());
    let metaclass =
        named.downcast::<Type>().map_or(Ok(named.clone()), |it| calculate_metaclass(it, bases).into_py())?;
    let namespace = match metaclass.find_attr(name!("__prepare__"))? {
        Some(prepare) => prepare.call_unpacked(&*Tuple::new(&[name, bases])?, keywords.as_deref())?,
        None => Dict::new()?.into_object(),
    };
    if !namespace.is_mapping() {
        let owner = metaclass.downcast::<Type>().map_or("<metaclass>", Type::name);
        return Err(raise!(TypeError, "{owner}.__prepare__() must return a mapping, not {}", namespace.type_name()));
    }
    let cell = evaluate(body, Args::default(), Some(&namespace))?;
    if resolved.is_some() {
        namespace.set_item(name!("__orig_bases__"), &written)?;
    }
    let class = metaclass.call_unpacked(&*Tuple::new(&[name, bases, &namespace])?, keywords.as_deref())?;
    match cell.exact::<CellObject>().filter(|_| class.is_a::<Type>()).map(|cell| cell.value.get()) {
        Some(Some(other)) if !other.is(&class) => {
            Err(raise!(TypeError, "__class__ set to {} defining {} as {}", other.repr()?, name.repr()?, class.repr()?))
        }
        Some(None) => Err(raise!(
            RuntimeError,
            "__class__ not set defining {} as {}. Was __classcell__ propagated to type.__new__?",
            name.repr()?,
            class.repr()?
        )),
        _ => Ok(class),
    }
}
