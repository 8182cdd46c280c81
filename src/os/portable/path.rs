//! Files by name, on a disk or in the embedded library.

use std::ffi::CStr;

use super::embedded;
use crate::os::path::{self, AT_SYMLINK_NOFOLLOW};
use crate::os::{Errno, Result};

/// A file for a call that takes a name or a descriptor.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Open(i32),
    Named { directory: i32, path: &'a CStr, follow_links: bool },
}

pub fn link_flags(follow_links: bool) -> i32 {
    if follow_links { 0 } else { AT_SYMLINK_NOFOLLOW }
}

/// All that a file holds.
pub fn read(path: &std::path::Path) -> Result<Vec<u8>> {
    let name = std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).map_err(|_| Errno::INVALID)?;
    match embedded::find(&name).transpose()? {
        Some(embedded::Node::File(file)) => Ok(file.content()),
        _ => Ok(std::fs::read(path)?),
    }
}

/// An open directory, as an iterator over all but `.` and `..`.
pub type Directory = Box<dyn Iterator<Item = Result<Entry>> + Send>;

pub fn open_directory(target: Target<'_>) -> Result<Directory> {
    Ok(match target.embedded() {
        Some(node) => Box::new(node?.entries()?.into_iter().map(Ok)),
        None => path::list(target)?,
    })
}

pub struct Entry {
    pub name: Vec<u8>,
    pub inode: Option<u64>,
    /// The `S_IFMT` bits of the entry's mode, if the file system tells.
    pub kind: Option<u32>,
}

impl Target<'_> {
    pub(in crate::os) fn embedded(self) -> Option<Result<embedded::Node>> {
        if let Target::Named { path, .. } = self { embedded::find(path) } else { None }
    }
}
