//! `_io`: files, buffers and text streams.
//!
//! Each layer calls the methods of the one below by name, since that may be any object. Where it is exactly one of the
//! types here, it goes straight to the Rust function instead.

mod base;
mod buffered;
mod buffered_types;
mod bytes_io;
mod file;
mod forward;
mod memory;
mod newlines;
mod open;
mod pair;
mod string_io;
mod text;

pub use open::{Options, open};

use crate::heap::collector;
use crate::prelude::*;
use crate::runtime::{import_from, sys_flag, warn};
use crate::types::{ByteArray, MemoryView};

pub const DEFAULT_BUFFER_SIZE: usize = 128 << 10;

type CodeOpener = dyn Fn(&Str) -> PyResult<Owned> + Send + Sync;

/// What a host has put in the place of `open_code`. It may do so before there is an instance, so this is for all.
pub static CODE_OPENER: std::sync::OnceLock<Box<CodeOpener>> = std::sync::OnceLock::new();

exception_class!(
    fn unsupported_class = "io" "UnsupportedOperation" (OSError, ValueError) "The stream cannot do what was asked of it."
);

fn unsupported(message: &str) -> Raised {
    raise_own!(unsupported_class, "{message}")
}

fn closed_file() -> Raised {
    raise!(ValueError, "I/O operation on closed file.")
}

fn uninitialized() -> Raised {
    raise!(ValueError, "I/O operation on uninitialized object")
}

fn cannot_pickle(stream: &Object) -> Raised {
    raise!(TypeError, "cannot pickle '{}' instances", stream.class().short_name())
}

/// A size that may be negative or `None` to mean no limit.
#[derive(Clone, Copy)]
pub struct Limit(isize);

impl FromPy<'_> for Limit {
    fn from_py(object: &Object) -> Result<Self, crate::object::Mismatch> {
        match object.unless_none() {
            None => Ok(Limit(-1)),
            Some(size) if size.has_index() => Ok(Limit(size.to_isize_or(exc::OverflowError)?)),
            Some(other) => {
                Err(raise!(TypeError, "argument should be integer or None, not '{}'", other.type_name()).into())
            }
        }
    }
}

impl Limit {
    pub const NONE: Limit = Limit(-1);

    pub fn most(self) -> usize {
        usize::try_from(self.0).unwrap_or(usize::MAX)
    }
}

fn new_bytearray(length: usize) -> PyResult<Owned> {
    Object::call(ByteArray::type_object(), &[&*length.into_py()?])
}

fn view_of(exporter: &Object) -> PyResult<Owned> {
    Object::call(MemoryView::type_object(), &[exporter])
}

/// Calls a method of a lower layer, and again if it raises `InterruptedError`.
fn call_uninterrupted(stream: &Object, method: &Str, args: &[&Object]) -> PyResult<Owned> {
    loop {
        if let Some(result) = stream.call_method(method, args).catch(exc::InterruptedError)? {
            return Ok(result);
        }
        poll()?;
    }
}

/// Runs `show` for a stream's `repr`, which includes that of its name.
fn show_once(stream: &Object, show: impl FnOnce() -> PyResult<Owned<Str>>) -> PyResult<Owned<Str>> {
    let shown = crate::object::unless_being_shown(stream, show)?;
    shown.ok_or_else(|| raise!(RuntimeError, "reentrant call inside {}.__repr__", stream.type_name()))
}

/// The encoding for a caller, `level` frames up, that has named none.
fn default_encoding(level: usize) -> PyResult<&'static str> {
    if sys_flag(name!("warn_default_encoding"))? {
        warn(exc::EncodingWarning, "'encoding' argument not specified", level)?;
    }
    Ok(if sys_flag(name!("utf8_mode"))? { "utf-8" } else { "locale" })
}

/// When a cycle is collected, streams are closed after other finalizers have had the use of them, and from the top
/// layer down: a file that was closed first would lose what the layers above it still hold.
fn finalizing_turn(object: &Object) -> u8 {
    let is_raw = |object: &Object| object.is_a::<base::RawStream>();
    match buffered::Buffered::of(object) {
        _ if object.is_a::<base::TextStream>() => 1,
        Some(buffered) if !buffered.raw.get().is_some_and(|raw| is_raw(&raw)) => 2,
        None if object.is_a::<base::BufferedStream>() => 3,
        Some(_) => 4,
        None if is_raw(object) => 5,
        None => 0,
    }
}

pub struct Io;

fn exec(module: &Module) -> PyResult<()> {
    collector::current().finalizing_turn.set(finalizing_turn);
    module.add("DEFAULT_BUFFER_SIZE", DEFAULT_BUFFER_SIZE)?;
    module.add("UnsupportedOperation", unsupported_class())?;
    module.add("BlockingIOError", exc::BlockingIOError)?;
    module.add_class::<base::Stream>()?;
    module.add_class::<base::RawStream>()?;
    module.add_class::<base::BufferedStream>()?;
    module.add_class::<base::TextStream>()?;
    module.add_class::<file::File>()?;
    module.add_class::<buffered_types::Reader>()?;
    module.add_class::<buffered_types::Writer>()?;
    module.add_class::<buffered_types::Random>()?;
    module.add_class::<pair::Pair>()?;
    module.add_class::<bytes_io::BytesIo>()?;
    module.add_class::<string_io::StringIo>()?;
    module.add_class::<newlines::NewlineDecoder>()?;
    module.add_class::<text::TextWrapper>()
}

/// The native streams behind the `io` module.
#[module(name = "_io", exec = exec)]
impl Io {
    /// Opens a file by name or descriptor, and returns a stream.
    ///
    /// The mode has one of r (read), w (replace), x (create) and a (append), perhaps + (both read and write), and
    /// perhaps b (bytes rather than text). `buffering` is a size, 0 for none, or 1 to flush text after each line.
    /// `encoding`, `errors` and `newline` are for text, as in TextIOWrapper. If `closefd` is false, closing the stream
    /// leaves the descriptor open. `opener(file, flags)` may supply the descriptor.
    #[function]
    fn open(
        #[named] file: &Object,
        #[default("r")] mode: &str,
        #[default(-1)] buffering: i32,
        #[default(None)] encoding: Option<&Str>,
        #[default(None)] errors: Option<&Str>,
        #[default(None)] newline: Option<&Str>,
        #[default(true)] closefd: bool,
        #[default(None)] opener: Option<&Object>,
    ) -> PyResult<Owned> {
        open(file, mode, &Options { buffering, encoding, errors, newline, closefd, opener })
    }

    /// Opens a file of code for reading as bytes.
    #[function]
    pub fn open_code(#[named] path: &Str) -> PyResult<Owned> {
        match CODE_OPENER.get() {
            Some(open) => open(path),
            None => import_from("_io", name!("open"))?.call(&[path, name!("rb")]),
        }
    }

    /// Returns `encoding`, or in place of None the default, for a function that passes it on to `open`.
    #[function]
    fn text_encoding(encoding: &Object, #[default(2)] stacklevel: i32) -> PyResult<Owned> {
        if encoding.is_none() { default_encoding(stacklevel.max(1) as usize).into_py() } else { encoding.into_py() }
    }
}
