//! Files by name. No path starts from a descriptor here, so each `directory` is [`AT_FDCWD`].

use std::ffi::{CStr, OsString};
use std::fs;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::{MetadataExt, symlink_dir, symlink_file};
use std::path::{Component, PathBuf, Prefix, is_separator};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{ERROR_DIRECTORY, ERROR_PATH_NOT_FOUND, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Environment::SetEnvironmentVariableW;
use windows_sys::Win32::System::SystemServices::IO_REPARSE_TAG_MOUNT_POINT;

use super::call::{check, succeeded, written};
use super::clock::{self, CLOCK_REALTIME, SECOND, file_time};
use super::handle::Handle;
use super::portable::embedded;
pub use super::portable::path::*;
pub use super::status::Status;
use super::text::{self, terminated};
use super::{Errno, Result, c, descriptor, status};

pub const AT_FDCWD: i32 = -100;
pub const AT_SYMLINK_NOFOLLOW: i32 = 1;
pub const AT_SYMLINK_FOLLOW: i32 = 2;
pub const AT_REMOVEDIR: i32 = 4;
pub const AT_EACCESS: i32 = 8;

pub const S_IFMT: u32 = 0o170_000;
pub const S_IFIFO: u32 = 0o010_000;
pub const S_IFCHR: u32 = 0o020_000;
pub const S_IFDIR: u32 = 0o040_000;
pub const S_IFBLK: u32 = 0o060_000;
pub const S_IFREG: u32 = 0o100_000;
pub const S_IFLNK: u32 = 0o120_000;
pub const S_IFSOCK: u32 = 0o140_000;

/// The path that the system knows by these bytes.
pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    OsString::from_wide(&text::wide(bytes)).into()
}

fn named(path: &CStr) -> PathBuf {
    from_bytes(path.to_bytes())
}

fn to_bytes(path: PathBuf) -> Vec<u8> {
    path.into_os_string().into_encoded_bytes()
}

/// Opens a descriptor that child programs don't inherit.
pub fn open(_directory: i32, path: &CStr, flags: i32, mode: u32) -> Result<i32> {
    if let Some(node) = embedded::find(path) {
        return node?.open(flags);
    }
    let path = terminated(path);
    // SAFETY: the path ends in NUL.
    check(unsafe { c::wopen(path.as_ptr(), flags | c::O_NOINHERIT, mode & 0o600) })
}

/// Anything may be done to a file that is there, except writing one that is read-only.
pub fn faccessat(_directory: i32, path: &CStr, mode: i32, _flags: i32) -> Result<()> {
    if let Some(node) = embedded::find(path) {
        return node?.allows(mode);
    }
    let marks = status::attributes(path)? & (FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_DIRECTORY);
    if mode & c::W_OK != 0 && marks == FILE_ATTRIBUTE_READONLY { Err(Errno::ACCESS) } else { Ok(()) }
}

/// A path like `C:name` starts from the directory in the variable `=C:`, which the system reads but never sets.
pub fn chdir(path: &CStr) -> Result<()> {
    std::env::set_current_dir(named(path))?;
    let mut directory = current_directory()?;
    let [drive, b':', ..] = directory[..] else { return Ok(()) };
    directory.push(0);
    let (name, value) = (text::wide(&[b'=', drive, b':', 0]), text::wide(&directory));
    // SAFETY: both strings end in NUL.
    succeeded(unsafe { SetEnvironmentVariableW(name.as_ptr(), value.as_ptr()) })
}

pub fn current_directory() -> Result<Vec<u8>> {
    Ok(to_bytes(std::env::current_dir()?))
}

pub fn umask(mask: u32) -> u32 {
    c::_umask(mask as i32 & 0o600).cast_unsigned()
}

pub fn truncate(path: &CStr, length: i64) -> Result<()> {
    let length = length.try_into().map_err(|_| Errno::INVALID)?;
    Ok(fs::File::options().write(true).open(named(path))?.set_len(length)?)
}

/// The mode 0o700 keeps other users out, as `tempfile` counts on. Any other means nothing.
pub fn mkdirat(_directory: i32, path: &CStr, mode: u32) -> Result<()> {
    if mode != 0o700 {
        return Ok(fs::create_dir(named(path))?);
    }
    // All rights for the system, administrators and the owner, and none from the parent.
    let rules = terminated(c"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;OW)");
    // SAFETY: both strings end in NUL, and the descriptor that the first call makes is freed after its use.
    unsafe {
        let rules = written(|made| {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.as_ptr(), SDDL_REVISION_1, made, null_mut())
        })?;
        let size = size_of::<SECURITY_ATTRIBUTES>() as u32;
        let security = SECURITY_ATTRIBUTES { nLength: size, lpSecurityDescriptor: rules, bInheritHandle: 0 };
        let outcome = succeeded(CreateDirectoryW(terminated(path).as_ptr(), &security));
        LocalFree(rules);
        outcome
    }
}

/// A link to a directory is itself a directory to the system, and a file to Python.
pub fn unlinkat(_directory: i32, path: &CStr, flags: i32) -> Result<()> {
    use std::os::windows::fs::FileTypeExt;
    let is_link = || named(path).symlink_metadata().is_ok_and(|it| it.file_type().is_symlink_dir());
    let remove = if flags & AT_REMOVEDIR != 0 || is_link() { RemoveDirectoryW } else { DeleteFileW };
    let path = terminated(path);
    // SAFETY: the path ends in NUL.
    succeeded(unsafe { remove(path.as_ptr()) })
}

pub fn rename(_directory: i32, path: &CStr, _new_directory: i32, new_path: &CStr, replaces: bool) -> Result<()> {
    let flags = if replaces { MOVEFILE_REPLACE_EXISTING } else { 0 };
    let (path, new_path) = (terminated(path), terminated(new_path));
    // SAFETY: both paths end in NUL.
    succeeded(unsafe { MoveFileExW(path.as_ptr(), new_path.as_ptr(), flags) })
}

pub fn linkat(_directory: i32, path: &CStr, _new_directory: i32, new_path: &CStr, _flags: i32) -> Result<()> {
    Ok(fs::hard_link(named(path), named(new_path))?)
}

/// The link is one to a directory if it is said to be, or if its target is one now.
pub fn symlink(target: &CStr, _directory: i32, path: &CStr, is_to_directory: bool) -> Result<()> {
    let (target, path) = (named(target), named(path));
    let is_to_directory = is_to_directory || path.parent().is_some_and(|folder| folder.join(&target).is_dir());
    if is_to_directory { symlink_dir(target, &path) } else { symlink_file(target, &path) }?;
    // Wine says that it has made a link, and makes none.
    Ok(path.symlink_metadata().map(drop)?)
}

pub fn read_link(_directory: i32, path: &CStr) -> Result<Vec<u8>> {
    Ok(to_bytes(named(path).read_link()?))
}

pub fn is_junction(path: &CStr) -> bool {
    status::of_path(path, false).is_ok_and(|status| status.st_reparse_tag == IO_REPARSE_TAG_MOUNT_POINT)
}

/// What stands between the path of a directory and a name in it.
pub fn separator_after(directory: &[u8]) -> &'static str {
    if matches!(directory, [] | [.., b'/' | b'\\' | b':']) { "" } else { "\\" }
}

/// How many bytes at the start of a path are its drive and its root.
pub fn anchor_length(path: &[u8]) -> usize {
    let drive = match from_bytes(path).components().next() {
        Some(Component::Prefix(drive)) => drive.as_os_str().len().min(path.len()),
        _ => 0,
    };
    drive + usize::from(path.get(drive).is_some_and(|&byte| is_separator(byte.into())))
}

/// The absolute path, by its spelling alone.
pub fn full_name(path: &CStr) -> Result<Vec<u8>> {
    let path = terminated(path);
    // SAFETY: the path ends in NUL, and the length is the buffer's.
    text::asked(|room, length| unsafe { GetFullPathNameW(path.as_ptr(), length, room, null_mut()) })
}

/// The absolute path, without links. On a disk it starts with `\\?\`.
pub fn final_name(path: &CStr) -> Result<Vec<u8>> {
    match embedded::find(path) {
        Some(Ok(_)) => full_name(path),
        _ => Ok(to_bytes(named(path).canonicalize()?)),
    }
}

/// The absolute path, without links, as users spell it.
pub fn resolve(path: &std::path::Path) -> Result<PathBuf> {
    let real = path.canonicalize()?;
    let bytes = real.as_os_str().as_encoded_bytes();
    Ok(match real.components().next() {
        Some(Component::Prefix(drive)) => match drive.kind() {
            Prefix::VerbatimDisk(_) => from_bytes(&bytes[r"\\?\".len()..]),
            Prefix::VerbatimUNC(..) => from_bytes(&[br"\", &bytes[r"\\?\UNC".len()..]].concat()),
            _ => real.clone(),
        },
        _ => real.clone(),
    })
}

/// The path with no name in its short form.
pub fn long_name(path: &CStr) -> Result<Vec<u8>> {
    let path = terminated(path);
    // SAFETY: the path ends in NUL, and the length is the buffer's.
    text::asked(|room, length| unsafe { GetLongPathNameW(path.as_ptr(), room, length) })
}

/// The last name of a path, as its directory spells it.
pub fn listed_name(path: &CStr) -> Result<Vec<u8>> {
    status::listed(path).map(|entry| text::until_nul(&entry.cFileName))
}

/// Where the volume that holds a file is mounted.
pub fn mount_point(path: &CStr) -> Result<Vec<u8>> {
    let (path, mut room) = (terminated(path), vec![0; 1 << 15]);
    // SAFETY: the path ends in NUL, and the length is the buffer's.
    succeeded(unsafe { GetVolumePathNameW(path.as_ptr(), room.as_mut_ptr(), room.len() as u32) })?;
    Ok(text::until_nul(&room))
}

/// The letters of the drives that there are.
pub fn drives() -> Result<impl Iterator<Item = char>> {
    // SAFETY: takes no arguments.
    let present = unsafe { GetLogicalDrives() };
    succeeded(present.cast_signed())?;
    Ok(('A'..='Z').enumerate().filter(move |(bit, _)| present >> bit & 1 != 0).map(|(_, letter)| letter))
}

/// The total and the free bytes of the disk that holds a file.
pub fn disk_space(path: &CStr) -> Result<(u64, u64)> {
    use std::os::windows::ffi::OsStrExt;
    let (path, mut total, mut free) = (named(path), 0, 0);
    // The name of a share has to end in a separator.
    let folder = if path.is_file() { std::path::absolute(path)?.with_file_name("") } else { path.join("") };
    let folder: Vec<_> = folder.as_os_str().encode_wide().chain([0]).collect();
    // SAFETY: the path ends in NUL, and the call writes two numbers.
    succeeded(unsafe { GetDiskFreeSpaceExW(folder.as_ptr(), null_mut(), &mut total, &mut free) })?;
    Ok((total, free))
}

impl Target<'_> {
    pub fn status(self) -> Result<Status> {
        if let Some(node) = self.embedded() {
            return node.map(|node| node.status());
        }
        match self {
            Target::Open(fd) => descriptor::status(fd),
            Target::Named { path, follow_links, .. } => status::of_path(path, follow_links),
        }
    }

    fn change(self, change: impl FnOnce(Handle) -> Result<()>) -> Result<()> {
        match self {
            Target::Open(fd) => change(descriptor::handle(fd)?),
            Target::Named { path, follow_links, .. } => {
                status::opened(path, FILE_READ_ATTRIBUTES | FILE_WRITE_ATTRIBUTES, follow_links, change)
            }
        }
    }

    pub fn set_mode(self, mode: u32) -> Result<()> {
        self.change(|file| status::set_mode(file, mode))
    }

    /// Sets the times of access and change, as seconds and nanoseconds, or else to now.
    pub fn set_times(self, times: Option<[(i64, i64); 2]>) -> Result<()> {
        let now = clock::read(CLOCK_REALTIME)?;
        let [access, change] = times.unwrap_or([(now / SECOND, now % SECOND); 2]).map(file_time);
        // SAFETY: the call reads two times, and leaves the third as it is.
        self.change(|file| succeeded(unsafe { SetFileTime(file.raw(), null(), &access?, &change?) }))
    }
}

pub(in crate::os) fn list(target: Target<'_>) -> Result<Directory> {
    let Target::Named { path, .. } = target else { return Err(Errno::NOT_DIRECTORY) };
    if path.is_empty() {
        return Err(Errno::native(ERROR_PATH_NOT_FOUND));
    }
    let explain = |error| if named(path).is_file() { Errno::native(ERROR_DIRECTORY) } else { Errno::from(error) };
    Ok(Box::new(named(path).read_dir().map_err(explain)?.map(|entry| {
        let entry = entry?;
        let kind = match entry.metadata()?.file_attributes() {
            attributes if attributes & FILE_ATTRIBUTE_REPARSE_POINT != 0 => None,
            attributes if attributes & FILE_ATTRIBUTE_DIRECTORY != 0 => Some(S_IFDIR),
            _ => Some(S_IFREG),
        };
        Ok(Entry { name: entry.file_name().into_encoded_bytes(), inode: None, kind })
    })))
}
