//! `codecs.h`.

use super::prelude::*;
use crate::types::codecs::Handlers;
use crate::types::codecs::registry::{self, Direction};

fn lookup(encoding: Option<&str>) -> PyResult<Owned<Tuple>> {
    registry::lookup(encoding.ok_or_else(bad_argument)?)
}

/// Calls a codec's factory, with `errors` last if there is one.
fn construct(factory: &Object, stream: Option<&Object>, errors: Option<&str>) -> PyResult<Owned> {
    let errors = errors.map(IntoPy::into_py).transpose()?;
    factory.call(&HeapVec::collect(stream.into_iter().chain(errors.as_deref()))?)
}

#[export]
fn PyCodec_Register(search: &Object) -> PyResult<()> {
    registry::register(search)
}

#[export]
fn PyCodec_Unregister(search: &Object) -> PyResult<()> {
    registry::unregister(search)
}

#[export]
fn PyCodec_KnownEncoding(encoding: Option<&CStr>) -> bool {
    lookup(encoding.and_then(|name| name.to_str().ok())).map_err(Raised::clear).is_ok()
}

macro_rules! directions {
    ($(
        $direction:ident: $apply:ident $function:ident
        $incremental:ident = $attribute:literal, $stream:ident = $index:literal;
    )*) => {$(
        #[export]
        pub(super) fn $apply(input: &Object, encoding: Option<&str>, errors: Option<&str>) -> PyResult<Owned> {
            registry::apply(&*lookup(encoding)?, Direction::$direction, input, encoding.unwrap_or_default(), errors)
        }

        #[export]
        fn $function(encoding: Option<&str>) -> PyResult<Owned> {
            Ok(lookup(encoding)?.as_slice()[Direction::$direction as usize].to_object())
        }

        #[export]
        fn $incremental(encoding: Option<&str>, errors: Option<&str>) -> PyResult<Owned> {
            construct(&*lookup(encoding)?.get_attr(name!($attribute))?, None, errors)
        }

        #[export]
        fn $stream(encoding: Option<&str>, stream: &Object, errors: Option<&str>) -> PyResult<Owned> {
            construct(lookup(encoding)?.as_slice()[$index], Some(stream), errors)
        }
    )*};
}

directions! {
    Encode: PyCodec_Encode PyCodec_Encoder PyCodec_IncrementalEncoder = "incrementalencoder", PyCodec_StreamWriter = 3;
    Decode: PyCodec_Decode PyCodec_Decoder PyCodec_IncrementalDecoder = "incrementaldecoder", PyCodec_StreamReader = 2;
}

#[export]
fn PyCodec_RegisterError(name: &str, handler: &Object) -> PyResult<()> {
    registry::register_error_handler(name, handler)
}

#[export]
fn PyCodec_LookupError(name: Option<&str>) -> PyResult<Owned> {
    registry::error_handler(name.unwrap_or("strict"))
}

macro_rules! handlers {
    ($($name:ident = $handler:ident,)*) => {$(
        #[export]
        fn $name(error: &Object) -> PyResult<Owned> {
            Handlers::$handler(error)
        }
    )*};
}

handlers! {
    PyCodec_StrictErrors = strict_errors,
    PyCodec_IgnoreErrors = ignore_errors,
    PyCodec_ReplaceErrors = replace_errors,
    PyCodec_XMLCharRefReplaceErrors = xmlcharrefreplace_errors,
    PyCodec_BackslashReplaceErrors = backslashreplace_errors,
    PyCodec_NameReplaceErrors = namereplace_errors,
}
