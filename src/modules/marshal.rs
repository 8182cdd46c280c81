//! `marshal`: the format of `.pyc` files.

use crate::object::Buffer;
use crate::prelude::*;
use crate::runtime::audit;
use crate::types::marshal::{self, CodePolicy, VERSION};

fn policy(allow_code: bool) -> CodePolicy {
    if allow_code { CodePolicy::VerifyLater } else { CodePolicy::Refuse }
}

pub struct Marshal;

/// Converts built-in values and code objects to bytes and back.
#[module(name = "marshal", exec = |module| module.add("version", VERSION))]
impl Marshal {
    /// Writes a value to a binary file.
    #[function]
    fn dump(
        value: &Object,
        file: &Object,
        #[default(5)] version: i32,
        #[keyword]
        #[default(true)]
        allow_code: bool,
    ) -> PyResult<Owned> {
        file.call_method(name!("write"), &[&*marshal::dumps_with(value, version, allow_code)?])
    }

    /// The bytes that stand for a value. A value of an unsupported type is a ValueError.
    #[function]
    fn dumps(
        value: &Object,
        #[default(5)] version: i32,
        #[keyword]
        #[default(true)]
        allow_code: bool,
    ) -> PyResult<Owned<Bytes>> {
        marshal::dumps_with(value, version, allow_code)
    }

    /// Reads one value from a binary file, and leaves the file just after it.
    #[function]
    fn load(
        file: &Object,
        #[keyword]
        #[default(true)]
        allow_code: bool,
    ) -> PyResult<Owned> {
        audit("marshal.load", || ())?;
        marshal::load(file, policy(allow_code))
    }

    /// The value at the start of some bytes.
    #[function]
    fn loads(
        bytes: Buffer,
        #[keyword]
        #[default(true)]
        allow_code: bool,
    ) -> PyResult<Owned> {
        let bytes = bytes.settled()?;
        audit("marshal.loads", || (&bytes[..],))?;
        marshal::loads_with(&bytes, policy(allow_code))
    }
}
