//! Assigning `__bases__`.

use super::{best_base, mro};
use crate::object::reclass::{MANAGED, check_compatible};
use crate::object::{check_stack, flags, special};
use crate::prelude::*;

/// A class, with the order that it had and the one that it was given.
type Change = (Owned<Type>, Option<Owned<Tuple>>, Option<Owned<Tuple>>);

fn recompute_orders(class: &Type, changes: &mut HeapVec<Change>) -> PyResult<()> {
    check_stack(" while assigning __bases__")?;
    poll()?;
    let before = class.mro.get();
    if !mro::recompute(class)? {
        return Ok(());
    }
    changes.push((class.retain(), before, class.mro.get()))?;
    class.subclass_list()?.iter().try_for_each(|subclass| recompute_orders(subclass, changes))
}

/// Changes the fields, and the lists of subclasses with them.
fn relink(class: &Type, bases: Option<Owned<Tuple>>, base: Option<Owned<Type>>) -> PyResult<()> {
    class.modified();
    class.base_list().iter().for_each(|base| base.remove_subclass(class));
    let _old = (class.bases.replace(bases), class.base.replace(base));
    // A class that is still being made, whose metaclass's `mro` has assigned, joins the lists once it is ready.
    if class.has(flags::READYING) {
        return Ok(());
    }
    class.base_list().iter().try_for_each(|base| base.add_subclass(class))
}

pub(super) fn set_bases(class: &Type, value: &Object) -> PyResult<()> {
    let Some(bases) = value.downcast::<Tuple>() else {
        return Err(raise!(
            TypeError,
            "can only assign tuple to {}.__bases__, not {}",
            class.name(),
            value.type_name()
        ));
    };
    if bases.is_empty() {
        return Err(raise!(TypeError, "can only assign non-empty tuple to {}.__bases__, not ()", class.name()));
    }
    for item in bases.iter() {
        let Some(base) = item.downcast::<Type>() else {
            return Err(raise!(
                TypeError,
                "{}.__bases__ must be tuple of classes, not '{}'",
                class.name(),
                item.type_name()
            ));
        };
        if base.is_subtype(class) || base.lineage().any(|it| it.is(class)) {
            return Err(raise!(TypeError, "a __bases__ item causes an inheritance cycle"));
        }
    }
    let (base, old_base, old_bases) = (best_base(bases)?, class.base.get(), class.bases.get());
    if let Some(old_base) = &old_base {
        check_compatible(old_base, &base, "__bases__", MANAGED & !flags::INLINE_VALUES)?;
    }
    let mut changes = HeapVec::new();
    let result = relink(class, Some(bases.retain()), Some(base)).and_then(|()| recompute_orders(class, &mut changes));
    if result.is_err() {
        // A metaclass's `mro` may have assigned again meanwhile, and that stands.
        for (class, before, after) in changes.iter().rev() {
            if after.as_ref().is_some_and(|after| class.mro.holds(after)) {
                class.set_order(before.clone());
                class.modified();
            }
        }
        if class.bases.holds(bases) {
            relink(class, old_bases, old_base)?;
        }
        return result;
    }
    class.family(&|_| true)?.iter().for_each(|class| special::update_all_slots(class));
    Ok(())
}
