//! An instance's codecs and error handlers, by name.

use std::cell::Cell;
use std::rc::Rc;

use super::handlers;
use crate::object::state;
use crate::prelude::*;

#[derive(Default)]
struct Registry {
    search_functions: Field<List>,
    codecs: Field<Dict>,
    handlers: Field<Dict>,
    has_standard_codecs: Cell<bool>,
}

/// The registry, in which the `encodings` package has the first search function.
fn loaded() -> PyResult<Rc<Registry>> {
    let registry = state::<Registry>();
    if !registry.has_standard_codecs.replace(true) {
        crate::runtime::import("encodings").inspect_err(|_| registry.has_standard_codecs.set(false))?;
    }
    Ok(registry)
}

pub fn register(search: &Object) -> PyResult<()> {
    if !search.is_callable() {
        return Err(raise!(TypeError, "argument must be callable"));
    }
    loaded()?.search_functions.get_or_try_init(List::new)?.push(search.retain())
}

pub fn unregister(search: &Object) -> PyResult<()> {
    let registry = loaded()?;
    let mut functions = registry.search_functions.get_or_try_init(List::new)?.snapshot()?;
    if let Some(index) = functions.iter().position(|function| function.is(search)) {
        functions.remove(index);
        registry.search_functions.set(List::from_vec(functions)?);
        registry.codecs.set(None);
    }
    Ok(())
}

/// The words of an encoding's name in lower case, joined by underscores.
fn normalized(encoding: &str) -> PyResult<Owned<Str>> {
    let words = encoding.split(|it: char| !it.is_ascii_alphanumeric() && it != '.').filter(|word| !word.is_empty());
    let bytes = words.flat_map(|word| b"_".iter().chain(word.as_bytes())).skip(1);
    Str::from_units(&HeapVec::collect(bytes.map(u8::to_ascii_lowercase))?)?.intern()
}

/// The `CodecInfo` of an encoding: a tuple of four.
pub fn lookup(encoding: &str) -> PyResult<Owned<Tuple>> {
    let registry = loaded()?;
    let name = normalized(encoding)?;
    let known = registry.codecs.get_or_try_init(Dict::new)?;
    if let Some(codec) = known.get_str(&name).and_then(|codec| codec.downcast_into().ok()) {
        return Ok(codec);
    }
    for search in registry.search_functions.get_or_try_init(List::new)?.iter() {
        match search.call(&[&name])?.downcast_into::<Tuple>() {
            Ok(codec) if codec.len() == 4 => return known.set(&name, &codec).map(|()| codec),
            Err(answer) if answer.is_none() => {}
            _ => return Err(raise!(TypeError, "codec search functions must return 4-tuples")),
        }
    }
    Err(raise!(LookupError, "unknown encoding: {encoding}"))
}

/// The same for an encoding of text as bytes. `alternative` is what to suggest for any other codec, if not empty.
pub fn lookup_text(encoding: &str, alternative: &str) -> PyResult<Owned<Tuple>> {
    let codec = lookup(encoding)?;
    match codec.find_attr(name!("_is_text_encoding"))?.map_or(Ok(true), |flag| flag.is_true())? {
        true => Ok(codec),
        false if alternative.is_empty() => Err(raise!(LookupError, "'{encoding}' is not a text encoding")),
        false => Err(raise!(
            LookupError,
            "'{encoding}' is not a text encoding; use {alternative} to handle arbitrary codecs"
        )),
    }
}

/// One of the first two items of a `CodecInfo`.
#[derive(Clone, Copy)]
pub enum Direction {
    Encode,
    Decode,
}

/// Runs a codec that [`lookup`] gave for `encoding`.
pub fn apply(
    codec: &Tuple,
    direction: Direction,
    input: &Object,
    encoding: &str,
    errors: Option<&str>,
) -> PyResult<Owned> {
    let function = codec.as_slice()[direction as usize];
    let result = match errors {
        Some(errors) => function.call(&[input, &*Str::new(errors)?]),
        None => function.call(&[input]),
    };
    let (activity, complaint) = match direction {
        Direction::Encode => ("encoding", "encoder must return a tuple (object, integer)"),
        Direction::Decode => ("decoding", "decoder must return a tuple (object,integer)"),
    };
    let result =
        result.map_err(|raised| raised.with_note(format_args!("{activity} with '{encoding}' codec failed")))?;
    match result.downcast::<Tuple>().map(Tuple::as_slice) {
        Some([output, _]) => Ok(output.to_object()),
        _ => Err(raise!(TypeError, "{complaint}")),
    }
}

fn all_handlers() -> PyResult<Owned<Dict>> {
    state::<Registry>().handlers.get_or_try_init(handlers::standard)
}

pub fn register_error_handler(name: &str, handler: &Object) -> PyResult<()> {
    if !handler.is_callable() {
        return Err(raise!(TypeError, "handler must be callable"));
    }
    all_handlers()?.set_str(name, handler)
}

/// Tells whether there was such a handler.
pub fn unregister_error_handler(name: &str) -> PyResult<bool> {
    if super::policy::Policy::named(name).is_some() {
        return Err(raise!(ValueError, "cannot un-register built-in error handler '{name}'"));
    }
    Ok(all_handlers()?.remove(&*Str::new(name)?)?.is_some())
}

pub fn error_handler(name: &str) -> PyResult<Owned> {
    all_handlers()?.get_str(&*Str::new(name)?).ok_or_else(|| raise!(LookupError, "unknown error handler name '{name}'"))
}
