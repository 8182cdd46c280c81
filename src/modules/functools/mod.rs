//! `_functools`: partial application, caches, `reduce` and `cmp_to_key`.

mod cache;
mod partial;

use crate::prelude::*;

#[layout]
struct KeyWrapper {
    base: Object,
    comparison: Owned,
    object: Field,
}

/// A sort key that compares through a function. Calling it gives the key of an object.
#[class(name = "functools.KeyWrapper", flags(DISALLOW_INSTANTIATION), fields = fields!(KeyWrapper: c"obj" writable object))]
impl KeyWrapper {
    #[slot(call)]
    fn wrap(&self, #[named] obj: &Object) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), comparison: self.comparison.clone(), object: Field::new(obj.retain()) }.allocate()
    }

    #[slot]
    fn compare(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        let other = other.exact::<Self>().ok_or_else(|| raise!(TypeError, "other argument must be K instance"))?;
        let (left, right) =
            self.object.get().zip(other.object.get()).ok_or_else(|| raise!(AttributeError, "object"))?;
        self.comparison.call(&[&left, &right])?.compare(Int::of_byte(0), op)
    }

    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj)"
    }
}

pub struct Functools;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<cache::Cached>()?;
    module.add_class::<partial::Partial>()?;
    module.add_class::<partial::Placeholder>()?;
    module.add("Placeholder", partial::placeholder())
}

/// The native half of `functools`.
#[module(name = "_functools", exec = exec)]
impl Functools {
    /// Folds the items into one value from the left: function(function(first, second), third), and so on. `initial` goes
    /// before the items.
    #[function]
    fn reduce(function: &Object, iterable: &Object, #[named] initial: Option<&Object>) -> PyResult<Owned> {
        let items = iterable.iterate().catch(exc::TypeError)?;
        let mut items = items.ok_or_else(|| raise!(TypeError, "reduce() arg 2 must support iteration"))?;
        let first = initial.map(|initial| Ok(initial.retain())).or_else(|| items.next());
        let first = first.ok_or_else(|| raise!(TypeError, "reduce() of empty iterable with no initial value"))??;
        items.try_fold(first, |total, item| function.call(&[&total, &*item?]))
    }

    /// Makes a key function of one that compares two objects and returns a negative number, zero or a positive one.
    #[function]
    fn cmp_to_key(#[named] mycmp: &Object) -> PyResult<Owned> {
        KeyWrapper { base: Object::blank(), comparison: mycmp.retain(), object: Field::empty() }.allocate().into_py()
    }
}

/// The `__get__` of a callable that binds as a function does.
fn bind_as_method(callable: &Object, instance: Option<&Object>) -> PyResult<Owned> {
    match instance.and_then(Object::unless_none) {
        Some(instance) => crate::interp::Method::new(callable, instance).into_py(),
        None => Ok(callable.retain()),
    }
}
