//! Files by name. A `directory` is the descriptor that a relative path starts from.

use std::ffi::CStr;
use std::os::unix::ffi::OsStringExt;

pub use libc::{AT_EACCESS, AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW};
pub use libc::{S_IFBLK, S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFMT, S_IFREG, S_IFSOCK};
pub use libc::{major, makedev, minor};

use super::call::{check, check_size, filled, system_calls};
use super::portable::embedded;
pub use super::portable::path::*;
use super::{Errno, Result};

pub type Status = libc::stat;
pub type FileSystemStatus = libc::statvfs;

system_calls! {
    fn chdir(path: &CStr) -> Result<()>;
    fn chroot(path: &CStr) -> Result<()>;
    fn fchmodat(directory: i32, path: &CStr, mode: u32, flags: i32) -> Result<()>;
    fn fchownat(directory: i32, path: &CStr, user: u32, group: u32, flags: i32) -> Result<()>;
    fn linkat(directory: i32, path: &CStr, new_directory: i32, new_path: &CStr, flags: i32) -> Result<()>;
    fn symlinkat(target: &CStr, directory: i32, path: &CStr) -> Result<()>;
    fn renameat(directory: i32, path: &CStr, new_directory: i32, new_path: &CStr) -> Result<()>;
    fn unlinkat(directory: i32, path: &CStr, flags: i32) -> Result<()>;
    fn mkdirat(directory: i32, path: &CStr, mode: u32) -> Result<()>;
    fn mkfifoat(directory: i32, path: &CStr, mode: u32) -> Result<()>;
    fn mknodat(directory: i32, path: &CStr, mode: u32, device: u64) -> Result<()>;
    fn truncate(path: &CStr, length: i64) -> Result<()>;
    fn umask(mask: u32) -> u32;
    fn sync() -> ();
}

/// Opens a descriptor that child programs don't inherit.
pub fn open(directory: i32, path: &CStr, flags: i32, mode: u32) -> Result<i32> {
    if let Some(node) = embedded::find(path) {
        return node?.open(flags);
    }
    // SAFETY: takes a C string and numbers.
    check(unsafe { libc::openat(directory, path.as_ptr(), flags | libc::O_CLOEXEC, mode) })
}

pub fn faccessat(directory: i32, path: &CStr, mode: i32, flags: i32) -> Result<()> {
    if let Some(node) = embedded::find(path) {
        return node?.allows(mode);
    }
    // SAFETY: takes a C string and numbers.
    check(unsafe { libc::faccessat(directory, path.as_ptr(), mode, flags) }).map(drop)
}

/// A rename always takes the place of what has the new name.
pub fn rename(directory: i32, path: &CStr, new_directory: i32, new_path: &CStr, _replaces: bool) -> Result<()> {
    renameat(directory, path, new_directory, new_path)
}

/// Links to files and to directories are alike.
pub fn symlink(target: &CStr, directory: i32, path: &CStr, _is_to_directory: bool) -> Result<()> {
    symlinkat(target, directory, path)
}

/// What stands between the path of a directory and a name in it.
pub fn separator_after(directory: &[u8]) -> &'static str {
    if matches!(directory, [] | [.., b'/']) { "" } else { "/" }
}

/// False: only Windows has junctions.
pub fn is_junction(_path: &CStr) -> bool {
    false
}

pub fn current_directory() -> Result<Vec<u8>> {
    Ok(std::env::current_dir()?.into_os_string().into_vec())
}

pub fn read_link(directory: i32, path: &CStr) -> Result<Vec<u8>> {
    let mut text = [0; libc::PATH_MAX as usize];
    // SAFETY: the length is the buffer's.
    let length =
        check_size(unsafe { libc::readlinkat(directory, path.as_ptr(), text.as_mut_ptr().cast(), text.len()) })?;
    Ok(text[..length].to_vec())
}

/// The most bytes in an extended attribute, or in a list of their names.
const ATTRIBUTE_LIMIT: usize = 1 << 16;

fn read_attributes(call: impl FnOnce(*mut u8, usize) -> isize) -> Result<Vec<u8>> {
    let mut data = vec![0; ATTRIBUTE_LIMIT];
    let length = check_size(call(data.as_mut_ptr(), data.len()))?;
    data.truncate(length);
    Ok(data)
}

/// Calls the first, second or third function for a descriptor, a link itself, or what a name leads to.
macro_rules! by_target {
    ($target:expr, $open:ident, $link:ident, $named:ident, $($argument:expr),*) => {
        match $target {
            Target::Open(fd) => libc::$open(fd, $($argument),*),
            Target::Named { path, follow_links: false, .. } => libc::$link(path.as_ptr(), $($argument),*),
            Target::Named { path, .. } => libc::$named(path.as_ptr(), $($argument),*),
        }
    };
}

impl Target<'_> {
    pub fn status(self) -> Result<Status> {
        if let Some(node) = self.embedded() {
            return node.map(|node| node.status());
        }
        match self {
            Target::Open(fd) => super::descriptor::status(fd),
            // SAFETY: `stat` is plain data.
            Target::Named { directory, path, follow_links } => unsafe {
                filled(|status| libc::fstatat(directory, path.as_ptr(), status, link_flags(follow_links)))
            },
        }
    }

    pub fn file_system_status(self) -> Result<FileSystemStatus> {
        // SAFETY: `statvfs` is plain data.
        unsafe { filled(|status| by_target!(self, fstatvfs, statvfs, statvfs, status)) }
    }

    pub fn configuration(self, name: i32) -> Result<i64> {
        // SAFETY: takes a C string and numbers.
        super::call::check_errno(|| unsafe { by_target!(self, fpathconf, pathconf, pathconf, name) })
    }

    pub fn set_mode(self, mode: u32) -> Result<()> {
        match self {
            Target::Open(fd) => super::descriptor::fchmod(fd, mode),
            Target::Named { directory, path, follow_links } => {
                fchmodat(directory, path, mode, link_flags(follow_links))
            }
        }
    }

    pub fn set_owner(self, user: u32, group: u32) -> Result<()> {
        match self {
            Target::Open(fd) => super::descriptor::fchown(fd, user, group),
            Target::Named { directory, path, follow_links } => {
                fchownat(directory, path, user, group, link_flags(follow_links))
            }
        }
    }

    /// Sets the times of access and change, as seconds and nanoseconds, or else to now.
    pub fn set_times(self, times: Option<[(i64, i64); 2]>) -> Result<()> {
        let times =
            times.unwrap_or([(0, libc::UTIME_NOW); 2]).map(|(tv_sec, tv_nsec)| libc::timespec { tv_sec, tv_nsec });
        // SAFETY: both calls read two times.
        let result = unsafe {
            match self {
                Target::Open(fd) => libc::futimens(fd, times.as_ptr()),
                Target::Named { directory, path, follow_links } => {
                    libc::utimensat(directory, path.as_ptr(), times.as_ptr(), link_flags(follow_links))
                }
            }
        };
        check(result).map(drop)
    }

    pub fn attribute(self, name: &CStr) -> Result<Vec<u8>> {
        // SAFETY: the pointer and length are a buffer's.
        read_attributes(|data, size| unsafe {
            by_target!(self, fgetxattr, lgetxattr, getxattr, name.as_ptr(), data.cast(), size)
        })
    }

    /// The names of the extended attributes, each ended by a NUL.
    pub fn attribute_names(self) -> Result<Vec<u8>> {
        if let Some(node) = self.embedded() {
            return node.map(|_| Vec::new());
        }
        // SAFETY: the pointer and length are a buffer's.
        read_attributes(|data, size| unsafe { by_target!(self, flistxattr, llistxattr, listxattr, data.cast(), size) })
    }

    pub fn set_attribute(self, name: &CStr, value: &[u8], flags: i32) -> Result<()> {
        let (name, data) = (name.as_ptr(), value.as_ptr().cast());
        // SAFETY: the pointer and length are the slice's.
        check(unsafe { by_target!(self, fsetxattr, lsetxattr, setxattr, name, data, value.len(), flags) }).map(drop)
    }

    pub fn remove_attribute(self, name: &CStr) -> Result<()> {
        // SAFETY: takes C strings.
        check(unsafe { by_target!(self, fremovexattr, lremovexattr, removexattr, name.as_ptr()) }).map(drop)
    }
}

pub(in crate::os) fn list(target: Target<'_>) -> Result<Directory> {
    Ok(Box::new(Stream::open(target)?))
}

struct Stream {
    stream: std::ptr::NonNull<libc::DIR>,
    /// The position is shared with the descriptor that this was opened from, whose owner expects it back at the start.
    rewind: bool,
}

// SAFETY: a stream belongs to no thread.
unsafe impl Send for Stream {}

impl Stream {
    fn open(target: Target<'_>) -> Result<Self> {
        let fd = match target {
            Target::Open(fd) => super::descriptor::duplicate(fd)?,
            Target::Named { directory, path, .. } => open(directory, path, libc::O_DIRECTORY | libc::O_NONBLOCK, 0)?,
        };
        // SAFETY: the descriptor is ours to give to the stream.
        let stream = std::ptr::NonNull::new(unsafe { libc::fdopendir(fd) }).ok_or_else(Errno::last);
        let stream = stream.inspect_err(|_| _ = super::descriptor::close(fd))?;
        Ok(Self { stream, rewind: matches!(target, Target::Open(_)) })
    }
}

impl Iterator for Stream {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Result<Entry>> {
        loop {
            Errno(0).store();
            // SAFETY: the stream is open.
            let entry = unsafe { libc::readdir(self.stream.as_ptr()) };
            if entry.is_null() {
                return Some(Errno::last()).filter(|error| error.0 != 0).map(Err);
            }
            // SAFETY: the entry lasts until the next read. It may end early, so no reference to all of it is made.
            let (name, inode, kind) =
                unsafe { (CStr::from_ptr((&raw const (*entry).d_name).cast()), (*entry).d_ino, (*entry).d_type) };
            if !matches!(name.to_bytes(), b"." | b"..") {
                let kind = (kind != libc::DT_UNKNOWN).then_some(u32::from(kind) << 12);
                return Some(Ok(Entry { name: name.to_bytes().to_vec(), inode: Some(inode), kind }));
            }
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is open, and is not used again.
        unsafe {
            if self.rewind {
                libc::rewinddir(self.stream.as_ptr());
            }
            libc::closedir(self.stream.as_ptr());
        }
    }
}

/// The path that the system knows by these bytes.
pub fn from_bytes(bytes: &[u8]) -> std::path::PathBuf {
    std::ffi::OsString::from_vec(bytes.to_vec()).into()
}

/// The absolute path, without links, as users spell it.
pub fn resolve(path: &std::path::Path) -> Result<std::path::PathBuf> {
    Ok(path.canonicalize()?)
}

/// Keeps a file in a shared folder from being opened through a link, or for others to read.
pub fn refuse_links(options: &mut std::fs::OpenOptions) {
    use std::os::unix::fs::OpenOptionsExt;
    options.custom_flags(libc::O_NOFOLLOW).mode(0o600);
}
