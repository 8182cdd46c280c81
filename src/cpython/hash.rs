//! `pyhash.h`.

use super::prelude::*;
use crate::object::{Shared, address_hash, boundary};
use crate::types::float::binary;
use crate::types::str::hash_bytes;

/// `PyHash_FuncDef`.
#[repr(C)]
struct Definition {
    hash: unsafe extern "C" fn(*const u8, isize) -> isize,
    name: *const c_char,
    hash_bits: i32,
    seed_bits: i32,
}

#[export]
fn PyHash_GetFuncDef() -> *const c_void {
    unsafe extern "C" fn hash(bytes: *const u8, size: isize) -> isize {
        // SAFETY: there are that many bytes.
        boundary::hash(unsafe { Py_HashBuffer(bytes, size) })
    }
    static DEFINITION: Shared<Definition> =
        Shared(Definition { hash, name: c"siphash13".as_ptr(), hash_bits: 64, seed_bits: 128 });
    (&raw const DEFINITION).cast()
}

#[export]
unsafe fn Py_HashBuffer(bytes: *const u8, size: isize) -> PyResult<isize> {
    // SAFETY: there are that many bytes.
    unsafe { items(bytes, size) }.map(hash_bytes)
}

#[export]
fn Py_HashPointer(address: usize) -> isize {
    boundary::hash(address_hash(address))
}

#[export]
fn PyObject_GenericHash(object: &Object) -> isize {
    object.identity_hash()
}

/// A NaN hashes by the identity of the object that holds it.
#[export]
fn _Py_HashDouble(holder: usize, value: f64) -> isize {
    binary::hash(value).unwrap_or_else(|| Py_HashPointer(holder))
}
