//! Users and groups: the process's credentials, and the databases of accounts.

use std::ffi::{CStr, c_char};

use std::sync::{Mutex, MutexGuard};

use super::call::{check, check_status, copy_text, filled, look_up, system_calls, until_nul, until_null};
use super::{Errno, Result};
use crate::os::locked;

system_calls! {
    fn getuid() -> u32;
    fn geteuid() -> u32;
    fn getgid() -> u32;
    fn getegid() -> u32;
    fn setuid(user: u32) -> Result<()>;
    fn seteuid(user: u32) -> Result<()>;
    fn setgid(group: u32) -> Result<()>;
    fn setegid(group: u32) -> Result<()>;
    fn setreuid(real: u32, effective: u32) -> Result<()>;
    fn setregid(real: u32, effective: u32) -> Result<()>;
    fn setresuid(real: u32, effective: u32, saved: u32) -> Result<()>;
    fn setresgid(real: u32, effective: u32, saved: u32) -> Result<()>;
    fn initgroups(user: &CStr, group: u32) -> Result<()>;
}

pub const MOST_GROUPS: usize = 1 << 16;

/// The real, effective and saved user.
pub fn user_ids() -> Result<[u32; 3]> {
    // SAFETY: the call writes three numbers.
    unsafe { filled(|ids: *mut [u32; 3]| libc::getresuid(&raw mut (*ids)[0], &raw mut (*ids)[1], &raw mut (*ids)[2])) }
}

/// The real, effective and saved group.
pub fn group_ids() -> Result<[u32; 3]> {
    // SAFETY: the call writes three numbers.
    unsafe { filled(|ids: *mut [u32; 3]| libc::getresgid(&raw mut (*ids)[0], &raw mut (*ids)[1], &raw mut (*ids)[2])) }
}

pub fn groups() -> Result<Vec<u32>> {
    let mut groups = vec![0; MOST_GROUPS];
    // SAFETY: the count is the buffer's.
    let count = check(unsafe { libc::getgroups(MOST_GROUPS as i32, groups.as_mut_ptr()) })?;
    Ok(groups[..count as usize].to_vec())
}

pub fn groups_of(user: &CStr, primary: u32) -> Result<Vec<u32>> {
    let (mut groups, mut count) = (vec![0; MOST_GROUPS], MOST_GROUPS as i32);
    // SAFETY: the count is the buffer's.
    let count = unsafe { libc::getgrouplist(user.as_ptr(), primary, groups.as_mut_ptr(), &mut count) };
    Ok(groups[..usize::try_from(count).map_err(|_| Errno::RANGE)?].to_vec())
}

pub fn set_groups(groups: &[u32]) -> Result<()> {
    // SAFETY: the pointer and count are the slice's.
    check(unsafe { libc::setgroups(groups.len(), groups.as_ptr()) }).map(drop)
}

pub fn login_name() -> Result<Vec<u8>> {
    unsafe extern "C" {
        fn getlogin_r(name: *mut c_char, size: usize) -> i32;
    }
    let mut name = [0; 257];
    // SAFETY: the length is the buffer's.
    check_status(unsafe { getlogin_r(name.as_mut_ptr(), name.len()) }).map(|()| until_nul(&name))
}

pub struct User {
    pub name: Option<Vec<u8>>,
    pub password: Option<Vec<u8>>,
    pub id: u32,
    pub group: u32,
    pub comment: Option<Vec<u8>>,
    pub home: Option<Vec<u8>>,
    pub shell: Option<Vec<u8>>,
}

pub struct Group {
    pub name: Option<Vec<u8>>,
    pub password: Option<Vec<u8>>,
    pub id: u32,
    pub members: Vec<Vec<u8>>,
}

/// The C library has one position in each database for the whole process.
pub(super) fn enumerating() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    locked(&TURN)
}

macro_rules! database {
    ($entry:ident, $by_id:ident, $by_name:ident, $rewind:ident, $next:ident, $close:ident) => {
        impl $entry {
            pub fn with_id(id: u32) -> Option<Self> {
                // SAFETY: this is a reentrant look-up.
                unsafe {
                    look_up(|entry, buffer, size, found| libc::$by_id(id, entry, buffer, size, found), Self::copy)
                }
            }

            pub fn named(name: &CStr) -> Option<Self> {
                let name = name.as_ptr();
                // SAFETY: this is a reentrant look-up.
                unsafe {
                    look_up(|entry, buffer, size, found| libc::$by_name(name, entry, buffer, size, found), Self::copy)
                }
            }

            pub fn all() -> Vec<Self> {
                let _turn = enumerating();
                // SAFETY: each entry is copied before the next is read.
                unsafe {
                    libc::$rewind();
                    let all = std::iter::from_fn(|| libc::$next().as_ref().map(|entry| Self::copy(entry))).collect();
                    libc::$close();
                    all
                }
            }
        }
    };
}

database!(User, getpwuid_r, getpwnam_r, setpwent, getpwent, endpwent);
database!(Group, getgrgid_r, getgrnam_r, setgrent, getgrent, endgrent);

impl User {
    /// # Safety
    /// The C library has just filled `entry`.
    unsafe fn copy(entry: &libc::passwd) -> User {
        let fields = [entry.pw_name, entry.pw_passwd, entry.pw_gecos, entry.pw_dir, entry.pw_shell];
        // SAFETY: by the contract.
        let [name, password, comment, home, shell] = fields.map(|field| unsafe { copy_text(field) });
        User { name, password, id: entry.pw_uid, group: entry.pw_gid, comment, home, shell }
    }
}

impl Group {
    /// # Safety
    /// The C library has just filled `entry`.
    unsafe fn copy(entry: &libc::group) -> Group {
        // SAFETY: by the contract.
        unsafe {
            let members = until_null(entry.gr_mem).filter_map(|member| copy_text(member)).collect();
            Group { name: copy_text(entry.gr_name), password: copy_text(entry.gr_passwd), id: entry.gr_gid, members }
        }
    }
}
