//! `bytesobject.h`.

use super::prelude::*;

fn as_bytes(object: &Object) -> PyResult<&Bytes> {
    object.downcast().ok_or_else(|| raise!(TypeError, "expected bytes, {} found", object.type_name()))
}

#[export]
fn PyBytes_FromString(text: &CStr) -> PyResult<Owned<Bytes>> {
    Bytes::new(text.to_bytes())
}

#[export]
unsafe fn PyBytes_FromStringAndSize(content: *const u8, size: isize) -> PyResult<Owned<Bytes>> {
    // SAFETY: the content is that long; or there is none, and the caller fills the object.
    unsafe {
        match size {
            ..=-1 => Err(raise!(SystemError, "Negative size passed to PyBytes_FromStringAndSize")),
            1.. if content.is_null() => Bytes::uninitialized(size as usize),
            _ => Bytes::new(items(content, size)?),
        }
    }
}

#[export]
fn PyBytes_AsString(object: &Object) -> PyResult<*mut u8> {
    as_bytes(object).map(Bytes::data)
}

#[export]
fn PyBytes_Size(object: &Object) -> PyResult<usize> {
    Ok(as_bytes(object)?.as_slice().len())
}
