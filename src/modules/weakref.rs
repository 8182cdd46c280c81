//! `_weakref`: weak references and proxies.

use crate::prelude::*;
use crate::types::dict::hash_as;
use crate::types::weakref::{self, CallableProxy, Proxy, Reference, Weak};

pub struct WeakRef;

fn exec(module: &Module) -> PyResult<()> {
    module.add("ref", Reference::type_object())?;
    module.add_class::<Reference>()?;
    module.add_class::<Proxy>()?;
    module.add_class::<CallableProxy>()
}

/// The native half of `weakref`.
#[module(name = "_weakref", exec = exec)]
impl WeakRef {
    /// How many weak references and proxies there are to an object.
    #[function]
    fn getweakrefcount(object: &Object) -> usize {
        weakref::references_to(object).count()
    }

    /// A list of the weak references and proxies to an object.
    #[function]
    fn getweakrefs(object: &Object) -> PyResult<HeapVec<Owned>> {
        HeapVec::collect(weakref::references_to(object))
    }

    /// A stand-in for an object that does not keep it alive. When the object goes, `callback` is called with the proxy.
    #[function]
    fn proxy(object: &Object, #[default(None)] callback: Option<&Object>) -> PyResult<Owned<Weak>> {
        weakref::new_proxy(object, callback)
    }

    /// Deletes a key if its value is a dead weak reference, in one step that no other thread can come between.
    #[function]
    fn _remove_dead_weakref(dct: &Dict, key: &Object) -> PyResult<()> {
        let hash = hash_as(key, "dict key")?;
        let Some(position) = dct.position(key, hash)? else { return Ok(()) };
        let Some(value) = dct.value_at(position) else { return Ok(()) };
        if Weak::of(&value).ok_or_else(|| raise!(TypeError, "not a weakref"))?.target().is_none() {
            dct.remove_at(position);
        }
        Ok(())
    }
}
