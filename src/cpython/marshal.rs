//! `marshal.h`.

use super::prelude::*;
use crate::os::stdio::File;
use crate::runtime::audit;
use crate::types::marshal::{self, CodePolicy};

fn read_exactly<const N: usize>(file: File) -> PyResult<[u8; N]> {
    let mut bytes = [0; N];
    let is_whole = file.read(&mut bytes)? == N;
    if is_whole { Ok(bytes) } else { Err(raise!(EOFError, "EOF read where not expected")) }
}

#[export]
unsafe fn PyMarshal_ReadObjectFromString(data: *const u8, size: isize) -> PyResult<Owned> {
    // SAFETY: the data is that long.
    let data = unsafe { items(data, size) }?;
    audit("marshal.loads", || (data,))?;
    marshal::loads(data)
}

#[export]
fn PyMarshal_WriteObjectToString(value: &Object, version: i32) -> PyResult<Owned<Bytes>> {
    marshal::dumps_with(value, version, true)
}

#[export]
fn PyMarshal_ReadShortFromFile(file: File) -> PyResult<i32> {
    Ok(i16::from_le_bytes(read_exactly(file)?).into())
}

#[export]
fn PyMarshal_ReadLongFromFile(file: File) -> PyResult<i64> {
    Ok(i32::from_le_bytes(read_exactly(file)?).into())
}

#[export]
fn PyMarshal_ReadObjectFromFile(file: File) -> PyResult<Owned> {
    let fetch = |wanted: usize, buffer: &mut HeapVec<u8>| {
        let start = buffer.len();
        buffer.resize(start + wanted, 0)?;
        let count = file.read(&mut buffer[start..])?;
        buffer.truncate(start + count);
        Ok(count > 0)
    };
    audit("marshal.load", || ())?;
    marshal::load_from(&fetch, CodePolicy::VerifyLater)
}

#[export]
fn PyMarshal_ReadLastObjectFromFile(file: File) -> PyResult<Owned> {
    PyMarshal_ReadObjectFromFile(file)
}

#[export]
fn PyMarshal_WriteLongToFile(value: i64, file: File, _version: i32) {
    _ = file.write(&(value as i32).to_le_bytes()).map_err(Raised::from);
}

#[export]
fn PyMarshal_WriteObjectToFile(value: &Object, file: File, version: i32) {
    _ = PyMarshal_WriteObjectToString(value, version)
        .and_then(|data| file.write(data.as_slice()).map_err(Raised::from));
}
