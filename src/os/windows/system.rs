//! The machine and the process's surroundings: its version, user, environment and randomness.

use std::ffi::CStr;

use windows_sys::Wdk::System::SystemServices::RtlGetVersion;
use windows_sys::Win32::Security::Cryptography::{BCRYPT_USE_SYSTEM_PREFERRED_RNG, BCryptGenRandom};
use windows_sys::Win32::System::SystemInformation::*;
use windows_sys::Win32::System::Threading::{ALL_PROCESSOR_GROUPS, GetActiveProcessorCount};
use windows_sys::Win32::System::WindowsProgramming::GetUserNameW;

use super::call::{check, succeeded};
use super::handle::portion;
use super::portable::shared::turn;
use super::{Errno, Result, c, text};

/// The environment's names and values. Names that start with `=` are the system's, and the C runtime refuses them.
pub fn environment() -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
    let all = std::env::vars_os().map(|(name, value)| (name.into_encoded_bytes(), value.into_encoded_bytes()));
    all.filter(|(name, _)| !name.starts_with(b"="))
}

/// Sets a variable for the process and for the C runtime. An empty value removes it.
pub fn set_variable(name: &CStr, value: &CStr) -> Result<()> {
    let entry = text::wide(&[name.to_bytes(), value.to_bytes_with_nul()].join(&b'='));
    let _turn = turn();
    // A refusal need not set an error number.
    Errno::INVALID.store();
    // SAFETY: the entry ends in NUL, and is copied.
    check(unsafe { c::wputenv(entry.as_ptr()) }).map(drop)
}

pub fn processor_count() -> Option<i64> {
    // SAFETY: takes only a number.
    Some(unsafe { GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) }.into()).filter(|&count| count > 0)
}

/// Fills the start of `buffer` with unpredictable bytes, and tells how many.
pub fn random(buffer: &mut [u8], _flags: u32) -> Result<usize> {
    let (start, size) = (buffer.as_mut_ptr(), portion(buffer.len()));
    // SAFETY: the pointer and length are the slice's.
    let status = unsafe { BCryptGenRandom(std::ptr::null_mut(), start, size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) };
    if status == 0 { Ok(size as usize) } else { Err(Errno(c::EIO)) }
}

fn name_from(call: impl FnOnce(*mut u16, &mut u32) -> i32) -> Result<Vec<u8>> {
    let mut room = [0; 257];
    succeeded(call(room.as_mut_ptr(), &mut 257)).map(|()| text::until_nul(&room))
}

pub fn user_name() -> Result<Vec<u8>> {
    // SAFETY: the length is the buffer's.
    name_from(|room, length| unsafe { GetUserNameW(room, length) })
}

pub fn host_name() -> Result<Vec<u8>> {
    // SAFETY: the length is the buffer's.
    name_from(|room, length| unsafe { GetComputerNameExW(ComputerNamePhysicalDnsHostname, room, length) })
}

pub struct Version {
    /// Major, minor and build.
    pub numbers: [u32; 3],
    pub platform: u32,
    pub service_pack: Vec<u8>,
    pub service_pack_numbers: [u16; 2],
    pub suites: u16,
    pub product_type: u8,
}

/// The true version, whatever the program's manifest says that it was written for.
pub fn version() -> Version {
    let size = size_of::<OSVERSIONINFOEXW>() as u32;
    let mut facts = OSVERSIONINFOEXW { dwOSVersionInfoSize: size, ..Default::default() };
    // SAFETY: the record says how long it is.
    unsafe { RtlGetVersion((&raw mut facts).cast()) };
    Version {
        numbers: [facts.dwMajorVersion, facts.dwMinorVersion, facts.dwBuildNumber],
        platform: facts.dwPlatformId,
        service_pack: text::until_nul(&facts.szCSDVersion),
        service_pack_numbers: [facts.wServicePackMajor, facts.wServicePackMinor],
        suites: facts.wSuiteMask,
        product_type: facts.wProductType,
    }
}
