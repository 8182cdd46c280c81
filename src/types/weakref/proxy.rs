//! Weak proxies, which pass each operation on to their target.

use super::Weak;
use crate::object::{check_stack, number};
use crate::prelude::*;

#[layout]
pub struct Proxy {
    base: Weak,
}

#[layout]
pub struct CallableProxy {
    base: Weak,
}

pub fn new_proxy(target: &Object, callback: Option<&Object>) -> PyResult<Owned<Weak>> {
    if target.is_callable() {
        let make = |base| CallableProxy { base }.allocate();
        Weak::obtain(CallableProxy::type_object(), target, callback, make).map(Owned::into_base)
    } else {
        Weak::obtain(Proxy::type_object(), target, callback, |base| Proxy { base }.allocate()).map(Owned::into_base)
    }
}

/// A proxy's target, or any other object itself.
fn unwrap(object: &Object) -> PyResult<Owned> {
    let is_proxy = object.is_exact::<Proxy>() || object.is_exact::<CallableProxy>();
    let Some(proxy) = is_proxy.then(|| Weak::of(object)).flatten() else { return Ok(object.retain()) };
    // A target may pass the operation back.
    check_stack("")?;
    proxy.target().ok_or_else(|| raise!(ReferenceError, "weakly-referenced object no longer exists"))
}

/// Stands for an object without keeping it alive, and raises ReferenceError once that has gone.
#[class(name = "weakref.ProxyType", export = "_PyWeakref_ProxyType", include(FORWARDED, OPERATORS))]
impl Proxy {
    #[method]
    fn __bytes__(&self) -> PyResult<Owned> {
        unwrap(self)?.call_method(name!("__bytes__"), &[])
    }

    #[method]
    fn __reversed__(&self) -> PyResult<Owned> {
        unwrap(self)?.call_method(name!("__reversed__"), &[])
    }
}

/// Stands for a callable without keeping it alive, and raises ReferenceError once that has gone.
#[class(name = "weakref.CallableProxyType", export = "_PyWeakref_CallableProxyType", include(FORWARDED, OPERATORS))]
impl CallableProxy {
    #[slot(call)]
    fn forward_call(&self, args: Args<'_>) -> PyResult<Owned> {
        unwrap(self)?.call_with(args)
    }
}

/// The slots of both kinds of proxy.
struct Forwarder;

#[methods(FORWARDED)]
impl Forwarder {
    #[slot]
    fn repr(proxy: &Weak) -> PyResult<Owned<Str>> {
        let address = proxy.id();
        let Some(target) = proxy.target() else {
            return Str::format(format_args!("<weakproxy at {address:#x}; dead>"));
        };
        Str::format(format_args!(
            "<weakproxy at {address:#x}; to '{}' at {:#x}>",
            target.class().full_name()?,
            target.id()
        ))
    }

    #[slot]
    fn str(proxy: &Object) -> PyResult<Owned<Str>> {
        unwrap(proxy)?.str()
    }

    #[slot]
    fn getattr(proxy: &Object, name: &Str) -> PyResult<Owned> {
        unwrap(proxy)?.get_attr(name)
    }

    #[slot]
    fn setattr(proxy: &Object, name: &Str, value: Option<&Object>) -> PyResult<()> {
        unwrap(proxy)?.assign_attr(name, value)
    }

    #[slot]
    fn compare(proxy: &Object, other: &Object, op: CompareOp) -> PyResult<Owned> {
        unwrap(proxy)?.compare(&*unwrap(other)?, op)
    }

    #[slot]
    fn truth(proxy: &Object) -> PyResult<bool> {
        unwrap(proxy)?.is_true()
    }

    #[slot]
    fn iter(proxy: &Object) -> PyResult<Owned> {
        unwrap(proxy)?.get_iter()
    }

    #[slot]
    fn next(proxy: &Object) -> PyResult<Option<Owned>> {
        let target = unwrap(proxy)?;
        if !target.is_iterator() {
            return Err(raise!(TypeError, "Weakref proxy referenced a non-iterator '{}' object", target.type_name()));
        }
        target.next_or_stop().map(Some)
    }

    #[slot(length)]
    #[slot(mapping_length)]
    fn length(proxy: &Object) -> PyResult<usize> {
        unwrap(proxy)?.length()
    }

    #[slot]
    fn contains(proxy: &Object, value: &Object) -> PyResult<bool> {
        unwrap(proxy)?.contains(value)
    }

    #[slot]
    fn subscript(proxy: &Object, key: &Object) -> PyResult<Owned> {
        unwrap(proxy)?.get_item(&*unwrap(key)?)
    }

    #[slot]
    fn set_subscript(proxy: &Object, key: &Object, value: Option<&Object>) -> PyResult<()> {
        unwrap(proxy)?.assign_item(key, value)
    }

    #[slot]
    fn power(base: &Object, exponent: &Object, modulus: &Object) -> PyResult<Owned> {
        number::power(&*unwrap(base)?, &*unwrap(exponent)?, &*unwrap(modulus)?)
    }

    #[slot]
    fn inplace_power(base: &Object, exponent: &Object, _modulus: &Object) -> PyResult<Owned> {
        number::inplace_power(&*unwrap(base)?, &*unwrap(exponent)?)
    }

    #[slot]
    fn int(proxy: &Object) -> PyResult<Owned> {
        Int::type_object().as_object().call(&[&*unwrap(proxy)?])
    }

    #[slot]
    fn float(proxy: &Object) -> PyResult<Owned> {
        Float::type_object().as_object().call(&[&*unwrap(proxy)?])
    }

    #[slot]
    fn index(proxy: &Object) -> PyResult<Owned<Int>> {
        unwrap(proxy)?.to_index()
    }
}

macro_rules! forward_operators {
    ([$($unary:ident)*] [$($binary:ident)*]) => {
        #[methods(OPERATORS)]
        impl Forwarder {
            $(#[slot]
            fn $unary(proxy: &Object) -> PyResult<Owned> {
                number::$unary(&*unwrap(proxy)?)
            })*

            $(#[slot]
            fn $binary(left: &Object, right: &Object) -> PyResult<Owned> {
                number::$binary(&*unwrap(left)?, &*unwrap(right)?)
            })*
        }
    };
}

forward_operators! {
    [negative positive absolute invert]
    [
        add subtract multiply matrix_multiply true_divide floor_divide remainder divmod lshift rshift and or xor
        inplace_add inplace_subtract inplace_multiply inplace_matrix_multiply inplace_true_divide inplace_floor_divide
        inplace_remainder inplace_lshift inplace_rshift inplace_and inplace_or inplace_xor
    ]
}
