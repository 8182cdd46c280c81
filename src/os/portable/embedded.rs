//! The embedded library as a read-only tree of files, so that programs can read and list it like one on a disk.

use std::ffi::CStr;
use std::hash::BuildHasher;
use std::path::is_separator;

use rvm_stdlib::{FILES, File, ROOT};

use crate::os::facts::IGNORES_CASE;
use crate::os::path::{Entry, S_IFDIR, S_IFREG, Status};
use crate::os::{Errno, Result, c, descriptor};

/// When every file was last changed: the start of 2026. Archive formats cannot hold times as early as 1970.
const MODIFIED: i64 = 1_767_225_600;

pub enum Node {
    File(&'static File),
    /// Its path under the root. Each name in it ends in a slash.
    Folder(String),
    /// A folder above the root, by the name of the one folder in it.
    Ancestor(&'static str),
}

/// The names in a folder, each with whether it is a folder too.
fn children(folder: &str) -> Vec<(&'static str, bool)> {
    let first_part = |rest: &'static str| rest.split_once('/').map_or((rest, false), |(name, _)| (name, true));
    let later = &FILES[FILES.partition_point(|file| file.path < folder)..];
    let mut names: Vec<_> = later.iter().map_while(|file| file.path.strip_prefix(folder)).map(first_part).collect();
    names.dedup();
    names
}

fn is_same(one: &[u8], other: &[u8]) -> bool {
    if IGNORES_CASE { one.eq_ignore_ascii_case(other) } else { one == other }
}

/// What a path leads to, or `None` if that is for the system to say.
pub fn find(path: &CStr) -> Option<Result<Node>> {
    let mut given = path.to_bytes().split(|&byte| is_separator(byte.into()));
    // The root starts with a drive, which may be empty, and a name that no folder on it has.
    let mut root = ROOT.split(is_separator);
    root.by_ref().take(2).all(|own| given.next().is_some_and(|name| is_same(name, own.as_bytes()))).then_some(())?;
    let mut names = Vec::new();
    for name in given {
        match name {
            b"" | b"." => {}
            b".." => _ = names.pop()?,
            _ => names.push(name),
        }
    }
    let mut names = names.into_iter();
    for own in root {
        match names.next() {
            None => return Some(Ok(Node::Ancestor(own))),
            Some(name) if is_same(name, own.as_bytes()) => {}
            Some(_) => return Some(Err(Errno::NOT_FOUND)),
        }
    }
    let folder: String = names.flat_map(|name| [String::from_utf8_lossy(name), "/".into()]).collect();
    Some(match folder.strip_suffix('/').and_then(rvm_stdlib::file) {
        Some(file) => Ok(Node::File(file)),
        None if children(&folder).is_empty() => Err(Errno::NOT_FOUND),
        None => Ok(Node::Folder(folder)),
    })
}

impl Node {
    pub fn status(&self) -> Status {
        let (path, mode, size) = match self {
            Node::File(file) => (file.path, S_IFREG | 0o644, file.size as i64),
            Node::Folder(path) => (path.as_str(), S_IFDIR | 0o755, 0),
            Node::Ancestor(name) => (*name, S_IFDIR | 0o755, 0),
        };
        // SAFETY: a status is plain data.
        let mut status: Status = unsafe { std::mem::zeroed() };
        (status.st_mode, status.st_size, status.st_nlink) = (mode, size, 1);
        (status.st_atime, status.st_mtime, status.st_ctime) = (MODIFIED, MODIFIED, MODIFIED);
        status.st_ino = (rustc_hash::FxBuildHasher.hash_one(path) >> 1) as _;
        status
    }

    /// Checks for the rights in `mode`, as `access` does.
    pub fn allows(&self, mode: i32) -> Result<()> {
        match self {
            _ if mode & c::W_OK != 0 => Err(Errno::READ_ONLY),
            Node::File(_) if mode & c::X_OK != 0 => Err(Errno::ACCESS),
            _ => Ok(()),
        }
    }

    /// A descriptor of a copy.
    pub fn open(&self, flags: i32) -> Result<i32> {
        let Node::File(file) = self else { return Err(Errno::IS_DIRECTORY) };
        if flags & (c::O_WRONLY | c::O_RDWR) != 0 {
            return Err(Errno::READ_ONLY);
        }
        descriptor::holding(&file.content())
    }

    pub fn entries(&self) -> Result<Vec<Entry>> {
        let names = match self {
            Node::File(_) => return Err(Errno::NOT_DIRECTORY),
            Node::Folder(path) => children(path),
            Node::Ancestor(name) => vec![(*name, true)],
        };
        let entry = |(name, is_folder): (&str, bool)| Entry {
            name: name.into(),
            inode: None,
            kind: Some(if is_folder { S_IFDIR } else { S_IFREG }),
        };
        Ok(names.into_iter().map(entry).collect())
    }
}
