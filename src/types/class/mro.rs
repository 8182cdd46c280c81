//! The method resolution order, and the base whose layout a class extends.

use crate::object::flags;
use crate::prelude::*;

impl Type {
    /// The nearest of the type and its bases that adds fields to its instances.
    pub(super) fn solid_base(&self) -> Owned<Type> {
        let size = |class: &Type| (class.basic_size.get(), class.item_size.get());
        let found = self.lineage().find(|class| class.base.get().is_none_or(|base| size(&base) != size(class)));
        found.unwrap_or_else(|| self.retain())
    }
}

/// The base whose layout extends those of all the others.
pub fn best_base(bases: &Tuple) -> PyResult<Owned<Type>> {
    let mut best: Option<(&Type, Owned<Type>)> = None;
    for base in bases.iter() {
        let base = base.downcast::<Type>().ok_or_else(|| raise!(TypeError, "bases must be types"))?;
        base.ensure_ready()?;
        if !base.has(flags::BASE_TYPE) {
            return Err(raise!(TypeError, "type '{}' is not an acceptable base type", base.name()));
        }
        let solid = base.solid_base();
        match &best {
            Some((_, widest)) if widest.is_subtype(&solid) => {}
            Some((_, widest)) if !solid.is_subtype(widest) => {
                return Err(raise!(TypeError, "multiple bases have instance lay-out conflict"));
            }
            _ => best = Some((base, solid)),
        }
    }
    Ok(best.map_or(Object::type_object(), |(base, _)| base).retain())
}

/// The C3 linearization: the class, then a merge of its bases' orders that keeps each of them and that of the bases.
pub(super) fn linearize(class: &Type) -> PyResult<HeapVec<Owned>> {
    let bases = class.base_list();
    let incomplete = |base: &Type| raise!(TypeError, "Cannot extend an incomplete type '{}'", base.name());
    let mut orders = HeapVec::try_collect(bases.iter().map(|base| base.mro.get().ok_or_else(|| incomplete(base))))?;
    let mut merged = HeapVec::collect([class.to_object()])?;
    if let [only] = &orders[..] {
        return merged.extend_from_slice(only.items()).map(|()| merged);
    }
    if let Some((_, twice)) = bases.iter().enumerate().find(|(at, base)| bases[at + 1..].iter().any(|it| it.is(base))) {
        return Err(raise!(TypeError, "duplicate base class {}", twice.get_attr(name!("__name__"))?.str()?));
    }
    orders.extend(class.bases.get())?;
    let mut rests: Vec<&[&Object]> = orders.iter().map(|order| order.as_slice()).collect();
    loop {
        poll()?;
        rests.retain(|rest| !rest.is_empty());
        let is_free = |head: &&Object| !rests.iter().any(|rest| rest[1..].iter().any(|later| later.is(head)));
        let Some(next) = rests.iter().map(|rest| rest[0]).find(is_free) else { break };
        merged.push(next.retain())?;
        rests.iter_mut().filter(|rest| rest[0].is(next)).for_each(|rest| *rest = &rest[1..]);
    }
    if rests.is_empty() { Ok(merged) } else { Err(inconsistency(&rests)?) }
}

fn inconsistency(rests: &[&[&Object]]) -> PyResult<Raised> {
    let heads = rests.iter().enumerate().filter(|(at, rest)| !rests[..*at].iter().any(|it| it[0].is(rest[0])));
    let names = HeapVec::try_collect(heads.map(|(_, rest)| rest[0].get_attr(name!("__name__"))?.str()))?;
    let names = Str::join(name!(", "), names.iter().map(|name| &**name))?;
    Ok(raise!(TypeError, "Cannot create a consistent method resolution order (MRO) for bases {names}"))
}

/// The metaclass's `mro` method, if it is not `type`'s.
fn has_custom_order(class: &Type) -> bool {
    let method = |metaclass: &Type| metaclass.lookup(name!("mro")).map(|method| method.id());
    !class.is_exact::<Type>() && method(class.class()) != method(Type::type_object())
}

fn custom_order(class: &Type) -> PyResult<Owned<Tuple>> {
    let order = class.call_special(name!("mro"), &[])?.ok_or_else(|| exc::AttributeError.raise(&[name!("mro")]))?;
    let (order, solid) = (order.to_tuple()?, class.solid_base());
    if order.is_empty() {
        return Err(raise!(TypeError, "type MRO must not be empty"));
    }
    for item in order.iter() {
        let ancestor = item.downcast::<Type>();
        let ancestor =
            ancestor.ok_or_else(|| raise!(TypeError, "mro() returned a non-class ('{}')", item.type_name()))?;
        // A final type may keep more in its instances than its size shows.
        let is_foreign = !ancestor.has(crate::object::flags::BASE_TYPE) && !class.lineage().any(|it| it.is(ancestor));
        if is_foreign || !solid.is_subtype(&ancestor.solid_base()) {
            return Err(raise!(TypeError, "mro() returned base with unsuitable layout ('{}')", ancestor.name()));
        }
    }
    Ok(order)
}

/// Gives the class its order, and tells whether it did: a metaclass's `mro` may itself have set a newer one.
pub(super) fn recompute(class: &Type) -> PyResult<bool> {
    let (before, is_custom) = (class.mro.get(), has_custom_order(class));
    let order = if is_custom { custom_order(class)? } else { Tuple::collect(linearize(class)?)? };
    if class.mro.get().map(|it| it.id()) != before.as_ref().map(|it| it.id()) {
        return Ok(false);
    }
    class.set_order(Some(order));
    // Changes reach a class through its bases, so with any other order it would not hear of them.
    if is_custom {
        class.forbid_versions()
    } else {
        class.modified()
    }
    Ok(true)
}
