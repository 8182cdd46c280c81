//! The embedded library as a read-only tree of files, so that programs can read and list it like one on a disk.

use std::ffi::CStr;
use std::io::{Seek, Write};
use std::os::fd::{FromRawFd, IntoRawFd};

use rvm_stdlib::{FILES, File, ROOT};

use super::path::{Entry, S_IFDIR, S_IFREG, Status};
use super::{Errno, Result};

/// When every file was last changed: the start of 2026. Archive formats cannot hold times as early as 1970.
const MODIFIED: i64 = 1_767_225_600;

pub(super) enum Node {
    File(&'static File),
    /// Its absolute path, with a slash at the end.
    Folder(String),
}

/// The names in a folder, each with whether it is a folder too.
fn children(folder: &str) -> Vec<(&'static str, bool)> {
    let first_part = |rest: &'static str| rest.split_once('/').map_or((rest, false), |(name, _)| (name, true));
    let Some(inside) = folder.strip_prefix(ROOT).and_then(|rest| rest.strip_prefix('/')) else {
        return ROOT.strip_prefix(folder).map(|rest| (first_part(rest).0, true)).into_iter().collect();
    };
    let later = &FILES[FILES.partition_point(|file| file.path < inside)..];
    let mut names: Vec<_> = later.iter().map_while(|file| file.path.strip_prefix(inside)).map(first_part).collect();
    names.dedup();
    names
}

/// What a path leads to, or `None` if that is for the system to say.
pub(super) fn find(path: &CStr) -> Option<Result<Node>> {
    let top = &ROOT[..=ROOT[1..].find('/')?];
    let rest = path.to_bytes().strip_prefix(top.as_bytes()).filter(|rest| matches!(rest, [] | [b'/', ..]))?;
    let mut normal = top.to_owned();
    for part in String::from_utf8_lossy(rest).split('/').filter(|part| !matches!(*part, "" | ".")) {
        match part {
            ".." => normal.truncate(normal.rfind('/').filter(|&slash| slash > 0)?),
            _ => normal.extend(["/", part]),
        }
    }
    let file = normal.strip_prefix(ROOT).and_then(|rest| rvm_stdlib::file(rest.strip_prefix('/')?));
    normal.push('/');
    Some(match file {
        Some(file) => Ok(Node::File(file)),
        None if children(&normal).is_empty() => Err(Errno(libc::ENOENT)),
        None => Ok(Node::Folder(normal)),
    })
}

impl Node {
    pub fn status(&self) -> Status {
        use std::hash::BuildHasher;
        let (path, mode, size) = match self {
            Node::File(file) => (file.path, S_IFREG | 0o644, file.size as i64),
            Node::Folder(path) => (path.as_str(), S_IFDIR | 0o755, 0),
        };
        // SAFETY: `stat` is plain data.
        let mut status: Status = unsafe { std::mem::zeroed() };
        (status.st_mode, status.st_size, status.st_nlink) = (mode, size, 1);
        (status.st_atime, status.st_mtime, status.st_ctime) = (MODIFIED, MODIFIED, MODIFIED);
        status.st_ino = rustc_hash::FxBuildHasher.hash_one(path) >> 1;
        status
    }

    /// Checks for the rights in `mode`, as `access` does.
    pub fn allows(&self, mode: i32) -> Result<()> {
        match self {
            _ if mode & libc::W_OK != 0 => Err(Errno(libc::EROFS)),
            Node::File(_) if mode & libc::X_OK != 0 => Err(Errno(libc::EACCES)),
            _ => Ok(()),
        }
    }

    /// A descriptor of a copy in memory.
    pub fn open(&self, flags: i32) -> Result<i32> {
        let Node::File(file) = self else { return Err(Errno(libc::EISDIR)) };
        if flags & libc::O_ACCMODE != libc::O_RDONLY {
            return Err(Errno(libc::EROFS));
        }
        let descriptor = super::descriptor::memory_file(c"rvm library", libc::MFD_CLOEXEC)?;
        // SAFETY: the descriptor is new.
        let mut copy = unsafe { std::fs::File::from_raw_fd(descriptor) };
        copy.write_all(&file.content())?;
        copy.rewind()?;
        Ok(copy.into_raw_fd())
    }

    pub fn entries(&self) -> Result<Vec<Entry>> {
        let Node::Folder(path) = self else { return Err(Errno(libc::ENOTDIR)) };
        let entry = |(name, is_folder): (&str, bool)| Entry {
            name: name.into(),
            inode: 0,
            kind: Some(if is_folder { S_IFDIR } else { S_IFREG }),
        };
        Ok(children(path).into_iter().map(entry).collect())
    }
}
