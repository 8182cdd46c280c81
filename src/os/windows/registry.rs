//! Reading the registry.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{ERROR_MORE_DATA, NO_ERROR};
pub use windows_sys::Win32::System::Registry::KEY_READ;
use windows_sys::Win32::System::Registry::*;

use super::handle::Handle;
use super::{Errno, Result, text};

/// An open key, or a predefined one.
#[derive(Clone, Copy)]
pub struct Key(pub Handle);

pub enum Value {
    Text(Vec<u8>),
    Texts(Vec<Vec<u8>>),
    Number(u64),
    Bytes(Vec<u8>),
}

/// The most units in the name of a key or a value, with its NUL.
const LONGEST_NAME: u32 = 1 << 14;

fn check_status(status: u32) -> Result<()> {
    if status == NO_ERROR { Ok(()) } else { Err(Errno::native(status)) }
}

fn name_from(call: impl FnOnce(*mut u16, &mut u32) -> u32) -> Result<Vec<u8>> {
    let (mut room, mut length) = (vec![0; LONGEST_NAME as usize], LONGEST_NAME);
    check_status(call(room.as_mut_ptr(), &mut length)).map(|()| text::narrow(&room[..length as usize]))
}

impl Value {
    fn new(kind: u32, data: Vec<u8>) -> Value {
        let units: Vec<_> = data.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        match kind {
            REG_SZ | REG_EXPAND_SZ => Value::Text(text::until_nul(&units)),
            REG_MULTI_SZ => {
                let texts = units.strip_suffix(&[0]).unwrap_or(&units).split_inclusive(|&unit| unit == 0);
                Value::Texts(texts.map(text::until_nul).collect())
            }
            REG_DWORD => Value::Number(data.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes).into())),
            REG_QWORD => Value::Number(data.first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes))),
            _ => Value::Bytes(data),
        }
    }
}

impl Key {
    pub fn open(self, path: &CStr, options: u32, access: u32) -> Result<Key> {
        let (path, mut key) = (text::terminated(path), null_mut());
        // SAFETY: the path ends in NUL, and the call writes one handle.
        check_status(unsafe { RegOpenKeyExW(self.0.raw(), path.as_ptr(), options, access, &mut key) })?;
        Ok(Key(Handle::of(key)))
    }

    pub fn close(self) -> Result<()> {
        // SAFETY: takes only a number.
        check_status(unsafe { RegCloseKey(self.0.raw()) })
    }

    /// How many keys and values it has, and when it last changed, in ticks of 100 ns since 1601.
    pub fn summary(self) -> Result<(u32, u32, u64)> {
        let (key, no, mut keys, mut values, mut changed) = (self.0.raw(), null_mut(), 0, 0, Default::default());
        // SAFETY: the call writes two counts and a time, and the other results are optional.
        check_status(unsafe {
            RegQueryInfoKeyW(key, null_mut(), no, null(), &mut keys, no, no, &mut values, no, no, no, &mut changed)
        })?;
        Ok((keys, values, u64::from(changed.dwHighDateTime) << 32 | u64::from(changed.dwLowDateTime)))
    }

    pub fn key_name(self, index: u32) -> Result<Vec<u8>> {
        // SAFETY: the length is the buffer's, and the other results are optional.
        name_from(|room, length| unsafe {
            RegEnumKeyExW(self.0.raw(), index, room, length, null(), null_mut(), null_mut(), null_mut())
        })
    }

    pub fn value_name(self, index: u32) -> Result<Vec<u8>> {
        // SAFETY: the length is the buffer's, and the other results are optional.
        name_from(|room, length| unsafe {
            RegEnumValueW(self.0.raw(), index, room, length, null(), null_mut(), null_mut(), null_mut())
        })
    }

    /// A value, and its kind.
    pub fn value(self, name: &CStr) -> Result<(Value, u32)> {
        let (name, mut data, mut kind) = (text::terminated(name), vec![0; 256], 0);
        loop {
            let (start, mut size) = (data.as_mut_ptr(), data.len() as u32);
            // SAFETY: the name ends in NUL, and the size is the buffer's.
            match unsafe { RegQueryValueExW(self.0.raw(), name.as_ptr(), null(), &mut kind, start, &mut size) } {
                // For performance data, the size that it asks for means nothing.
                ERROR_MORE_DATA => data.resize(2 * data.len(), 0),
                status => {
                    data.truncate(size as usize);
                    return check_status(status).map(|()| (Value::new(kind, data), kind));
                }
            }
        }
    }
}
