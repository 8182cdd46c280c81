//! `_bz2`: the bzip2 format.

#[allow(unsafe_code)]
mod library;

use std::ffi::c_int;

use libbz2_rs_sys as sys;

use self::library::Stream;
use super::{READER, Reader, write};
use crate::modules::foreign::Exclusive;
use crate::object::no_memory;
use crate::prelude::*;
use crate::types::bytes::BytesLike;

fn failure(code: isize) -> Raised {
    match code as c_int {
        sys::BZ_MEM_ERROR => no_memory(),
        sys::BZ_DATA_ERROR | sys::BZ_DATA_ERROR_MAGIC => raise!(OSError, "Invalid data stream"),
        sys::BZ_SEQUENCE_ERROR => {
            raise!(RuntimeError, "Internal error - Invalid sequence of commands sent to libbzip2")
        }
        _ => raise!(OSError, "Unrecognized error from libbzip2: {code}"),
    }
}

#[layout]
struct Compressor {
    base: Object,
    stream: Exclusive<Option<Stream>>,
}

/// Compresses data that arrives in pieces, at a level from 1 for the least to 9 for the most.
#[class(name = "_bz2.BZ2Compressor")]
impl Compressor {
    #[slot]
    fn new(class: &Type, #[default(9)] compresslevel: i32) -> PyResult<Owned<Self>> {
        if !(1..=9).contains(&compresslevel) {
            return Err(raise!(ValueError, "compresslevel must be between 1 and 9"));
        }
        Self { base: Object::blank(), stream: Exclusive::new(Some(Stream::new(Some(compresslevel))?)) }
            .allocate_as(class)
    }

    /// Takes more data, and gives as much of the result as is ready.
    #[method]
    fn compress(&self, data: BytesLike<'_>) -> PyResult<HeapVec<u8>> {
        write(&self.stream, Some(&data), sys::BZ_FINISH, failure)
    }

    /// Ends the stream, and gives the rest of the result.
    #[method]
    fn flush(&self) -> PyResult<HeapVec<u8>> {
        write(&self.stream, None, sys::BZ_FINISH, failure)
    }
}

#[layout]
struct Decompressor {
    base: Reader,
}

/// Decompresses one stream that arrives in pieces.
#[class(name = "_bz2.BZ2Decompressor", include(READER))]
impl Decompressor {
    #[slot]
    fn new(class: &Type) -> PyResult<Owned<Self>> {
        Self { base: Reader::over(Stream::new(None)?) }.allocate_as(class)
    }
}

pub struct Bz2;

/// The native half of `bz2`.
#[module(name = "_bz2", exec = |module| module.add_class::<Compressor>().and_then(|()| module.add_class::<Decompressor>()))]
impl Bz2 {}
