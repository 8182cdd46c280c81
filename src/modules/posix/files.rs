//! Files by name. A relative path starts from `dir_fd` if there is one.

use std::ffi::CStr;

use super::Posix;
use super::platform::stat_result;
use crate::modules::arguments::{Decoded, Path, Timestamp, descriptor_number};
use crate::object::{Mismatch, number};
use crate::os::path::{self, AT_EACCESS, AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, Target, link_flags};
use crate::os::{self, Errno, clock, descriptor};
use crate::prelude::*;
use crate::runtime::{audit, blocking};
use crate::types::exception::os_error;

#[derive(Clone, Copy)]
pub(super) struct DirFd(i32);

impl FromPy<'_> for DirFd {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        if !object.has_index() {
            return Err(raise!(TypeError, "argument should be integer or None, not {}", object.type_name()).into());
        }
        if !os::facts::HAS_DIRECTORY_DESCRIPTORS {
            return Err(raise!(NotImplementedError, "dir_fd unavailable on this platform").into());
        }
        Ok(DirFd(descriptor_number(object)?))
    }
}

pub(super) fn at(dir_fd: Option<DirFd>) -> i32 {
    dir_fd.map_or(AT_FDCWD, |dir_fd| dir_fd.0)
}

/// A `dir_fd` as audit events have it.
pub(super) fn audited(dir_fd: Option<DirFd>) -> i32 {
    dir_fd.map_or(-1, |dir_fd| dir_fd.0)
}

pub(super) fn target(path: &Path, dir_fd: Option<DirFd>, follow_links: bool) -> Target<'_> {
    path.fd.map_or(Target::Named { directory: at(dir_fd), path: &path.name, follow_links }, Target::Open)
}

/// Makes a call about a file that may be given by name or by descriptor.
pub(super) fn call_on<T: Send>(
    (function, path): (&str, &Path),
    dir_fd: Option<DirFd>,
    follow_links: bool,
    call: impl Fn(Target<'_>) -> os::Result<T> + Sync,
) -> PyResult<T> {
    if path.fd.is_some() && dir_fd.is_some() {
        return Err(raise!(ValueError, "{function}: can't specify dir_fd without matching path"));
    }
    if path.fd.is_some() && !follow_links {
        return Err(raise!(ValueError, "{function}: cannot use fd and follow_symlinks together"));
    }
    let target = target(path, dir_fd, follow_links);
    path.call(|_| call(target))
}

/// A call about two names.
struct Pair(Path, Path);

impl Pair {
    fn new(function: &str, src: &Object, dst: &Object) -> PyResult<Pair> {
        Ok(Pair(Path::new(src, function, "src")?, Path::new(dst, function, "dst")?))
    }

    fn call(&self, call: impl Fn(&CStr, &CStr) -> os::Result<()> + Sync) -> PyResult<()> {
        let (src, dst) = (&*self.0.name, &*self.1.name);
        blocking::attempt(|| call(src, dst))?.map_err(|error| os_error(error.0, &[&self.0.object, &self.1.object]))
    }

    fn rename(&self, src_dir_fd: Option<DirFd>, dst_dir_fd: Option<DirFd>, replaces: bool) -> PyResult<()> {
        audit("os.rename", || (&self.0.object, &self.1.object, audited(src_dir_fd), audited(dst_dir_fd)))?;
        self.call(|src, dst| path::rename(at(src_dir_fd), src, at(dst_dir_fd), dst, replaces))
    }
}

fn remove(function: &str, path: &Object, dir_fd: Option<DirFd>, flags: i32) -> PyResult<()> {
    let path = Path::new(path, function, "path")?;
    audit(if flags == 0 { "os.remove" } else { "os.rmdir" }, || (&path.object, audited(dir_fd)))?;
    path.call(|name| path::unlinkat(at(dir_fd), name, flags))
}

fn two_times(
    pair: &Object,
    complaint: &str,
    convert: fn(&Object) -> PyResult<(i64, i64)>,
) -> PyResult<[(i64, i64); 2]> {
    match pair.exact::<Tuple>().map(Tuple::as_slice) {
        Some([access, change]) => Ok([convert(access)?, convert(change)?]),
        _ => Err(raise!(TypeError, "utime: {complaint}")),
    }
}

fn split_nanoseconds(time: &Object) -> PyResult<(i64, i64)> {
    let parts = number::divmod(time, &*clock::SECOND.into_py()?)?;
    match parts.exact::<Tuple>().map(Tuple::as_slice) {
        Some([seconds, rest]) => Ok((seconds.to_index()?.extract::<Timestamp>()?.seconds, rest.extract()?)),
        _ => {
            Err(raise!(TypeError, "{}.__divmod__() must return a 2-tuple, not {}", time.type_name(), parts.type_name()))
        }
    }
}

#[methods(FUNCTIONS)]
impl Posix {
    /// Opens a file, and returns a descriptor that child programs don't inherit.
    #[function]
    fn open(
        #[named] path: &Object,
        flags: i32,
        #[default(0o777)] mode: i32,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
    ) -> PyResult<i32> {
        let path = Path::new(path, "open", "path")?;
        audit("open", || (&path.object, (), flags | descriptor::O_CLOEXEC))?;
        path.call(|name| path::open(at(dir_fd), name, flags, mode as u32))
    }

    /// Facts about a file.
    #[function]
    fn stat(
        #[named] path: &Object,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<Owned> {
        stat_result(call_on(("stat", &Path::or_descriptor(path, "stat")?), dir_fd, follow_symlinks, |it| it.status())?)
    }

    /// Like `stat`, but for a symbolic link itself.
    #[function]
    fn lstat(
        #[named] path: &Object,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
    ) -> PyResult<Owned> {
        stat_result(call_on(("lstat", &Path::new(path, "lstat", "path")?), dir_fd, false, |it| it.status())?)
    }

    /// Facts about an open file.
    #[function]
    fn fstat(#[named] fd: i32) -> PyResult<Owned> {
        stat_result(blocking::call(|| descriptor::status(fd))?)
    }

    /// Whether the real user, or the effective one, may do what `mode` says: F_OK, or some of R_OK, W_OK and X_OK.
    #[function]
    fn access(
        #[named] path: &Object,
        mode: i32,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
        #[default(false)] effective_ids: bool,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<bool> {
        let flags = link_flags(follow_symlinks) | if effective_ids { AT_EACCESS } else { 0 };
        Path::new(path, "access", "path")?.call(|name| Ok(path::faccessat(at(dir_fd), name, mode, flags).is_ok()))
    }

    /// Changes the current directory.
    #[function]
    fn chdir(#[named] path: &Object) -> PyResult<()> {
        let path = Path::or_descriptor(path, "chdir")?;
        audit("os.chdir", || (&path.object,))?;
        let fd = path.fd;
        path.call(|name| fd.map_or_else(|| path::chdir(name), descriptor::fchdir))
    }

    /// The current directory.
    #[function]
    fn getcwd() -> PyResult<Decoded<Vec<u8>>> {
        blocking::call(path::current_directory).map(Decoded)
    }

    /// The current directory, as bytes.
    #[function]
    fn getcwdb() -> PyResult<Owned<Bytes>> {
        Bytes::new(&blocking::call(path::current_directory)?)
    }

    /// Changes a file's permissions.
    #[function]
    fn chmod(
        #[named] path: &Object,
        mode: i32,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        let path = Path::or_descriptor(path, "chmod")?;
        audit("os.chmod", || (&path.object, mode, audited(dir_fd)))?;
        let target = target(&path, dir_fd, follow_symlinks);
        match blocking::attempt(|| target.set_mode(mode as u32))? {
            Err(Errno::NOT_SUPPORTED) if !follow_symlinks => {
                Err(raise!(NotImplementedError, "chmod: follow_symlinks unavailable on this platform"))
            }
            outcome => outcome.map_err(|error| path.error(error)),
        }
    }

    /// Gives the file `src` the further name `dst`.
    #[function]
    fn link(
        #[named] src: &Object,
        dst: &Object,
        #[keyword]
        #[default(None)]
        src_dir_fd: Option<DirFd>,
        #[default(None)] dst_dir_fd: Option<DirFd>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        let (pair, flags) = (Pair::new("link", src, dst)?, if follow_symlinks { AT_SYMLINK_FOLLOW } else { 0 });
        audit("os.link", || (&pair.0.object, &pair.1.object, audited(src_dir_fd), audited(dst_dir_fd)))?;
        pair.call(|src, dst| path::linkat(at(src_dir_fd), src, at(dst_dir_fd), dst, flags))
    }

    /// Makes `dst` a symbolic link to `src`.
    #[function]
    fn symlink(
        #[named] src: &Object,
        dst: &Object,
        #[default(false)] target_is_directory: bool,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
    ) -> PyResult<()> {
        let pair = Pair::new("symlink", src, dst)?;
        audit("os.symlink", || (&pair.0.object, &pair.1.object, audited(dir_fd)))?;
        pair.call(|src, dst| path::symlink(src, at(dir_fd), dst, target_is_directory))
    }

    /// What a symbolic link points to.
    #[function]
    fn readlink(
        #[named] path: &Object,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
    ) -> PyResult<Owned> {
        let path = Path::new(path, "readlink", "path")?;
        path.similar(&path.call(|name| path::read_link(at(dir_fd), name))?)
    }

    /// Gives a file or directory another name.
    #[function]
    fn rename(
        #[named] src: &Object,
        dst: &Object,
        #[keyword]
        #[default(None)]
        src_dir_fd: Option<DirFd>,
        #[default(None)] dst_dir_fd: Option<DirFd>,
    ) -> PyResult<()> {
        Pair::new("rename", src, dst)?.rename(src_dir_fd, dst_dir_fd, false)
    }

    /// Gives a file or directory another name, in place of whatever has that name.
    #[function]
    fn replace(
        #[named] src: &Object,
        dst: &Object,
        #[keyword]
        #[default(None)]
        src_dir_fd: Option<DirFd>,
        #[default(None)] dst_dir_fd: Option<DirFd>,
    ) -> PyResult<()> {
        Pair::new("replace", src, dst)?.rename(src_dir_fd, dst_dir_fd, true)
    }

    /// Removes a file.
    #[function]
    fn unlink(
        #[named] path: &Object,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
    ) -> PyResult<()> {
        remove("unlink", path, dir_fd, 0)
    }

    /// Removes a file.
    #[function]
    fn remove(
        #[named] path: &Object,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
    ) -> PyResult<()> {
        remove("remove", path, dir_fd, 0)
    }

    /// Removes an empty directory.
    #[function]
    fn rmdir(
        #[named] path: &Object,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
    ) -> PyResult<()> {
        remove("rmdir", path, dir_fd, AT_REMOVEDIR)
    }

    /// Creates a directory.
    #[function]
    fn mkdir(
        #[named] path: &Object,
        #[default(0o777)] mode: i32,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
    ) -> PyResult<()> {
        let path = Path::new(path, "mkdir", "path")?;
        audit("os.mkdir", || (&path.object, mode, audited(dir_fd)))?;
        path.call(|name| path::mkdirat(at(dir_fd), name, mode as u32))
    }

    /// Sets a file's size.
    #[function]
    fn truncate(#[named] path: &Object, length: i64) -> PyResult<()> {
        let path = Path::or_descriptor(path, "truncate")?;
        if let Some(fd) = path.fd {
            return Self::ftruncate(fd, length);
        }
        audit("os.truncate", || (&path.object, length))?;
        blocking::growing_file(|| path.call(|name| path::truncate(name, length)))
    }

    /// Sets when a file was last read and changed: to `times` in seconds, to `ns` in nanoseconds, or to now.
    #[function]
    fn utime(
        #[named] path: &Object,
        #[default(None)] times: Option<&Object>,
        #[keyword] ns: Option<&Object>,
        #[default(None)] dir_fd: Option<DirFd>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        let path = Path::or_descriptor(path, "utime")?;
        let split_seconds = |time: &Object| time.extract().map(|time: Timestamp| (time.seconds, time.nanoseconds));
        let new = match (times, ns) {
            (Some(_), Some(_)) => {
                return Err(raise!(ValueError, "utime: you may specify either 'times' or 'ns' but not both"));
            }
            (Some(times), _) => {
                Some(two_times(times, "'times' must be either a tuple of two ints or None", split_seconds)?)
            }
            (_, Some(ns)) => Some(two_times(ns, "'ns' must be a tuple of two ints", split_nanoseconds)?),
            _ => None,
        };
        audit("os.utime", || (&path.object, times, ns, audited(dir_fd)))?;
        call_on(("utime", &path), dir_fd, follow_symlinks, |target| target.set_times(new))
    }

    /// Sets the permissions that new files are denied, and returns the previous ones.
    #[function]
    fn umask(mask: i32) -> u32 {
        path::umask(mask as u32)
    }
}
