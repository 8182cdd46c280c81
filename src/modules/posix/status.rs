//! What the system knows about a file, and about a file system.

use super::Posix;
use super::files::{Device, DirFd, call_on};
use crate::modules::arguments::{Account, Path};
use crate::os::clock::SECOND;
use crate::os::descriptor;
use crate::os::path::{FileSystemStatus, Status, Target};
use crate::prelude::*;
use crate::runtime::blocking;
use crate::types::struct_sequence::StructSequence;

struct_sequence! {
    /// Facts about a file. As a tuple it has the times in whole seconds.
    StatResult "os.stat_result" [st_mode st_ino st_dev st_nlink st_uid st_gid st_size _ _ _]
    [st_atime st_mtime st_ctime st_atime_ns st_mtime_ns st_ctime_ns st_blksize st_blocks st_rdev] include(OWN_MEMBERS)
}

#[methods(OWN_MEMBERS)]
impl StatResult {
    /// A time that is given only in whole seconds serves as the exact one too.
    #[slot(new)]
    fn of_sequence(class: &Type, #[named] sequence: &Object, dict: Option<&Object>) -> PyResult<Owned> {
        let status = StructSequence::construct(class, sequence, dict)?;
        let (whole, exact) = status.extract::<&Self>()?.fields()[7..13].split_at(3);
        whole
            .iter()
            .zip(exact)
            .filter(|(_, exact)| exact.holds(none()))
            .for_each(|(whole, exact)| exact.set(whole.get()));
        Ok(status)
    }
}

struct_sequence! {
    /// Facts about a file system.
    StatvfsResult "os.statvfs_result"
    [f_bsize f_frsize f_blocks f_bfree f_bavail f_files f_ffree f_favail f_flag f_namemax] [f_fsid]
}

pub(super) fn stat_result(status: Status) -> PyResult<Owned> {
    let Status { st_mode, st_ino, st_dev, st_nlink, st_uid, st_gid, st_size, st_blksize, st_blocks, st_rdev, .. } =
        status;
    let times = [
        (status.st_atime, status.st_atime_nsec),
        (status.st_mtime, status.st_mtime_nsec),
        (status.st_ctime, status.st_ctime_nsec),
    ];
    let identity = [st_mode.into_py(), st_ino.into_py(), Device(st_dev).into_py(), st_nlink.into_py()];
    let values = (identity.into_iter())
        .chain([Account::<true>(st_uid).into_py(), Account::<false>(st_gid).into_py(), st_size.into_py()])
        .chain(times.map(|(whole, _)| whole.into_py()))
        .chain(times.map(|(whole, rest)| (whole as f64 + 1e-9 * rest as f64).into_py()))
        .chain(times.map(|(whole, rest)| (i128::from(whole) * i128::from(SECOND) + i128::from(rest)).into_py()))
        .chain([st_blksize.into_py(), st_blocks.into_py(), Device(st_rdev).into_py()]);
    StatResult::new(values)
}

fn statvfs_result(status: FileSystemStatus) -> PyResult<Owned> {
    let FileSystemStatus { f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree, f_favail, .. } = status;
    let sizes = [f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree, f_favail];
    StatvfsResult::new(sizes.into_iter().chain([status.f_flag, status.f_namemax, status.f_fsid]).map(IntoPy::into_py))
}

#[methods(FUNCTIONS)]
impl Posix {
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

    /// Facts about the file system that a file is on.
    #[function]
    fn statvfs(#[named] path: &Object) -> PyResult<Owned> {
        statvfs_result(call_on(("statvfs", &Path::or_descriptor(path, "statvfs")?), None, true, |it| {
            it.file_system_status()
        })?)
    }

    /// Facts about the file system that an open file is on.
    #[function]
    fn fstatvfs(fd: i32) -> PyResult<Owned> {
        statvfs_result(blocking::call(|| Target::Open(fd).file_system_status())?)
    }
}
