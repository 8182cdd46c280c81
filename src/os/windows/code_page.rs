//! The system's tables between bytes and UTF-16.

use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{ERROR_INVALID_FLAGS, ERROR_NO_UNICODE_TRANSLATION, NO_ERROR, SetLastError};
use windows_sys::Win32::Globalization::*;

use super::call::{succeeded, written};
use super::{Errno, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CodePage(pub u32);

const GB18030: u32 = 54_936;

/// Runs a conversion once to measure and once to fill. It gives nothing for input that has no translation.
fn converted<T: Copy + Default>(mut call: impl FnMut(*mut T, i32) -> i32) -> Result<Option<Vec<T>>> {
    let mut run = |room: &mut [T]| {
        // SAFETY: takes only a number.
        unsafe { SetLastError(NO_ERROR) };
        let count = call(room.as_mut_ptr(), room.len() as i32);
        match succeeded(count) {
            // Input that only changes the state gives a count of zero, and no error.
            Err(error) if !error.is_any(&[NO_ERROR]) => Err(error),
            _ => Ok(count as usize),
        }
    };
    let outcome = run(&mut []).and_then(|count| {
        let mut output = vec![T::default(); count];
        run(&mut output).map(|_| output)
    });
    match outcome {
        Err(error) if error.is_any(&[ERROR_NO_UNICODE_TRANSLATION]) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Some code pages take no flags.
fn strictly<T>(flags: u32, mut convert: impl FnMut(u32) -> Result<T>) -> Result<T> {
    convert(flags).or_else(|error| if error.is_any(&[ERROR_INVALID_FLAGS]) { convert(0) } else { Err(error) })
}

impl CodePage {
    pub const ANSI: CodePage = CodePage(CP_ACP);
    pub const OEM: CodePage = CodePage(CP_OEMCP);

    /// Either of the system's own may be UTF-8.
    fn number(self) -> u32 {
        // SAFETY: both calls take no arguments.
        unsafe {
            match self.0 {
                CP_ACP => GetACP(),
                CP_OEMCP => GetOEMCP(),
                number => number,
            }
        }
    }

    /// The most bytes that a character takes. It fails if the system has no such code page.
    pub fn longest_character(self) -> Result<usize> {
        // SAFETY: the call writes plain data.
        unsafe { written(|facts| GetCPInfo(self.0, facts)) }.map(|facts| facts.MaxCharSize as usize)
    }

    /// Gives nothing unless all the bytes, of which there are some, spell characters.
    pub fn decode(self, bytes: &[u8]) -> Result<Option<Vec<u16>>> {
        let length = bytes.len().try_into().map_err(|_| Errno::OVERFLOW)?;
        strictly(MB_ERR_INVALID_CHARS, |flags| {
            // SAFETY: the lengths are the buffers'.
            converted(|room, size| unsafe { MultiByteToWideChar(self.0, flags, bytes.as_ptr(), length, room, size) })
        })
    }

    /// Gives nothing unless the code page has all the characters, of which there are some.
    pub fn encode(self, units: &[u16]) -> Result<Option<Vec<u8>>> {
        let (length, mut is_lossy) = (units.len().try_into().map_err(|_| Errno::OVERFLOW)?, 0);
        let (flags, loss) = match self.number() {
            CP_UTF7 => (0, null_mut()),
            CP_UTF8 | GB18030 => (WC_ERR_INVALID_CHARS, null_mut()),
            _ => (WC_NO_BEST_FIT_CHARS, &raw mut is_lossy),
        };
        let bytes = strictly(flags, |flags| {
            // SAFETY: the lengths are the buffers', and the flag is null or a local.
            converted(|room, size| unsafe {
                WideCharToMultiByte(self.0, flags, units.as_ptr(), length, room, size, null(), loss)
            })
        })?;
        Ok(bytes.filter(|_| is_lossy == 0))
    }
}
