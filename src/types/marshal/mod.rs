//! marshal: values to bytes and back, in CPython's format.

mod input;
mod read;
mod write;

pub use rvm_bytecode::marshal::VERSION;

use self::input::{Fetch, Stream};
use self::read::Reader;
use crate::prelude::*;

/// What becomes of code objects in the data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodePolicy {
    Refuse,
    /// Each is verified when it first runs.
    VerifyLater,
    /// Each is verified before the value is returned.
    VerifyNow,
    /// The data came from rvm's own compiler.
    Trust,
}

/// The value at the start of the data.
pub fn loads(data: &[u8]) -> PyResult<Owned> {
    loads_with(data, CodePolicy::VerifyLater)
}

/// Like [`loads`], for the embedded library.
pub fn loads_trusted(data: &[u8]) -> PyResult<Owned> {
    loads_with(data, CodePolicy::Trust)
}

pub fn loads_with(data: &[u8], policy: CodePolicy) -> PyResult<Owned> {
    Reader::new(data, policy).read()
}

/// Reads one value from a binary file, and nothing beyond it.
pub fn load(file: &Object, policy: CodePolicy) -> PyResult<Owned> {
    let nothing = file.call_method(name!("read"), &[Int::of_byte(0)])?;
    if !nothing.is_a::<Bytes>() {
        return Err(raise!(TypeError, "file.read() returned not bytes but {}", nothing.type_name()));
    }
    load_from(&|wanted, buffer| input::fetch_from(file, wanted, buffer), policy)
}

/// The same from any source of bytes.
pub fn load_from(fetch: Fetch<'_>, policy: CodePolicy) -> PyResult<Owned> {
    Reader::new(Stream::new(fetch), policy).read()
}

/// The bytes for a value, in the current version of the format.
pub fn dumps(value: &Object) -> PyResult<Owned<Bytes>> {
    dumps_with(value, VERSION, true)
}

pub fn dumps_with(value: &Object, version: i32, allow_code: bool) -> PyResult<Owned<Bytes>> {
    crate::runtime::audit("marshal.dumps", || (value, version))?;
    Bytes::new(&write::Writer::new(version, allow_code).write(value)?)
}
