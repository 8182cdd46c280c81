//! What the system knows about a file, in the terms of `stat`.

use std::ffi::CStr;
use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::SystemServices::IO_REPARSE_TAG_SYMLINK;

use super::call::{succeeded, written};
use super::clock::from_file_time;
use super::handle::Handle;
use super::path::{S_IFBLK, S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFREG, from_bytes};
use super::{Errno, Result, text};

/// As in Python, `st_ctime` is when the file was created.
#[derive(Default)]
pub struct Status {
    pub st_mode: u32,
    pub st_ino: u128,
    pub st_dev: u64,
    pub st_nlink: u32,
    pub st_size: i64,
    pub st_blksize: i64,
    pub st_atime: i64,
    pub st_atime_nsec: i64,
    pub st_mtime: i64,
    pub st_mtime_nsec: i64,
    pub st_ctime: i64,
    pub st_ctime_nsec: i64,
    pub st_file_attributes: u32,
    pub st_reparse_tag: u32,
}

impl Status {
    fn of_kind(st_mode: u32) -> Status {
        Status { st_mode, ..Status::default() }
    }

    /// The times are those of creation, access and writing.
    fn new(attributes: u32, tag: u32, [high, low]: [u32; 2], times: [FILETIME; 3]) -> Status {
        let has = |attribute| attributes & attribute != 0;
        let tag = if has(FILE_ATTRIBUTE_REPARSE_POINT) { tag } else { 0 };
        let (kind, search) = if has(FILE_ATTRIBUTE_DIRECTORY) { (S_IFDIR, 0o111) } else { (S_IFREG, 0) };
        let kind = if tag == IO_REPARSE_TAG_SYMLINK { S_IFLNK } else { kind };
        let [(st_ctime, st_ctime_nsec), (st_atime, st_atime_nsec), (st_mtime, st_mtime_nsec)] =
            times.map(from_file_time);
        Status {
            st_mode: kind | search | if has(FILE_ATTRIBUTE_READONLY) { 0o444 } else { 0o666 },
            st_size: i64::from(high) << 32 | i64::from(low),
            st_atime,
            st_atime_nsec,
            st_mtime,
            st_mtime_nsec,
            st_ctime,
            st_ctime_nsec,
            st_file_attributes: attributes,
            st_reparse_tag: tag,
            ..Status::default()
        }
    }

    /// Whether it stands for another name, as a link or a junction does and a file in the cloud does not.
    fn is_surrogate(&self) -> bool {
        self.st_reparse_tag & 1 << 29 != 0
    }
}

/// # Safety
/// `T` is the record of that class.
unsafe fn information<T>(file: Handle, class: FILE_INFO_BY_HANDLE_CLASS) -> Result<T> {
    // SAFETY: by the contract, and the size is the record's.
    unsafe { written(|it: *mut T| GetFileInformationByHandleEx(file.raw(), class, it.cast(), size_of::<T>() as u32)) }
}

pub(super) fn of_handle(file: Handle) -> Result<Status> {
    match file.file_type()? {
        FILE_TYPE_DISK => {}
        FILE_TYPE_CHAR => return Ok(Status::of_kind(S_IFCHR)),
        FILE_TYPE_PIPE => return Ok(Status::of_kind(S_IFIFO)),
        _ => return Ok(Status::default()),
    }
    // SAFETY: the call writes plain data.
    let facts = match unsafe { written(|facts| GetFileInformationByHandle(file.raw(), facts)) } {
        Err(error) if error.is_any(&[ERROR_INVALID_PARAMETER, ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED]) => {
            return Ok(Status::of_kind(S_IFBLK));
        }
        // The handle is good, but Wine tells nothing of a file that a Unix shell has opened.
        Err(error) if error.is_any(&[ERROR_INVALID_HANDLE]) => return Ok(Status::of_kind(S_IFREG)),
        facts => facts?,
    };
    // SAFETY: each record is that of its class.
    let (tag, identity) = unsafe {
        let tag = (facts.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT != 0)
            .then(|| information::<FILE_ATTRIBUTE_TAG_INFO>(file, FileAttributeTagInfo));
        (tag.transpose()?.map_or(0, |it| it.ReparseTag), information::<FILE_ID_INFO>(file, FileIdInfo))
    };
    // Only some file systems have the longer numbers.
    let (st_dev, st_ino) = identity.map_or(
        (facts.dwVolumeSerialNumber.into(), u128::from(facts.nFileIndexHigh) << 32 | u128::from(facts.nFileIndexLow)),
        |identity| (identity.VolumeSerialNumber, u128::from_le_bytes(identity.FileId.Identifier)),
    );
    let times = [facts.ftCreationTime, facts.ftLastAccessTime, facts.ftLastWriteTime];
    let status = Status::new(facts.dwFileAttributes, tag, [facts.nFileSizeHigh, facts.nFileSizeLow], times);
    Ok(Status { st_dev, st_ino, st_nlink: facts.nNumberOfLinks, ..status })
}

/// Makes a call on a file or a directory, which is opened for it with these rights.
pub(super) fn opened<T>(
    path: &CStr,
    rights: u32,
    follow_links: bool,
    call: impl FnOnce(Handle) -> Result<T>,
) -> Result<T> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | if follow_links { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT };
    let file = File::options().access_mode(rights).custom_flags(flags).open(from_bytes(path.to_bytes()))?;
    call(Handle::of(file.as_raw_handle()))
}

/// What a file's directory says about it.
pub(super) fn listed(path: &CStr) -> Result<WIN32_FIND_DATAW> {
    // A search fails if it ends in a separator.
    let mut path = path.to_bytes();
    while let [rest @ .., b'/' | b'\\'] = path
        && !matches!(rest, [] | [.., b':'])
    {
        path = rest;
    }
    let path = text::wide(&[path, b"\0"].concat());
    // SAFETY: the path ends in NUL, the call writes plain data, and a search that began is ended.
    unsafe {
        written(|entry| match FindFirstFileW(path.as_ptr(), entry) {
            INVALID_HANDLE_VALUE => 0,
            search => FindClose(search),
        })
    }
}

pub(super) fn of_path(path: &CStr, follow_links: bool) -> Result<Status> {
    let ask = |rights, follow_links| opened(path, rights, follow_links, of_handle);
    let mut status = match ask(FILE_READ_ATTRIBUTES, follow_links) {
        Ok(status) if status.st_reparse_tag != 0 && !status.is_surrogate() && !follow_links => {
            ask(FILE_READ_ATTRIBUTES, true).unwrap_or(status)
        }
        Ok(status) => status,
        // A file that cannot be opened may still be listed.
        Err(error) if error.is_any(&[ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION]) => {
            let entry = listed(path).map_err(|_| error)?;
            let times = [entry.ftCreationTime, entry.ftLastAccessTime, entry.ftLastWriteTime];
            let size = [entry.nFileSizeHigh, entry.nFileSizeLow];
            let status = Status::new(entry.dwFileAttributes, entry.dwReserved0, size, times);
            Some(status).filter(|status| !follow_links || !status.is_surrogate()).ok_or(error)?
        }
        // The console opens only for reading or writing.
        Err(error) if error.is_any(&[ERROR_INVALID_PARAMETER]) => ask(GENERIC_READ, true).map_err(|_| error)?,
        // The system cannot follow this kind of reparse point, such as an application's alias.
        Err(error) if error.is_any(&[ERROR_CANT_ACCESS_FILE]) => {
            ask(FILE_READ_ATTRIBUTES, false).ok().filter(|status| !status.is_surrogate()).ok_or(error)?
        }
        Err(error) => return Err(error),
    };
    let extension = path.to_bytes().last_chunk::<4>().map(|end| end.map(|byte| byte.to_ascii_lowercase()));
    if matches!(extension.as_ref(), Some(b".exe" | b".bat" | b".cmd" | b".com")) {
        status.st_mode |= 0o111;
    }
    Ok(status)
}

/// Of all the permissions, only the owner's to write means anything.
pub(super) fn set_mode(file: Handle, mode: u32) -> Result<()> {
    // SAFETY: the record is that of its class, and the size is the record's.
    unsafe {
        let old = information::<FILE_BASIC_INFO>(file, FileBasicInfo)?.FileAttributes;
        let new = old & !FILE_ATTRIBUTE_READONLY | if mode & 0o200 == 0 { FILE_ATTRIBUTE_READONLY } else { 0 };
        // Whatever is zero stays as it is.
        let record = FILE_BASIC_INFO { FileAttributes: new | FILE_ATTRIBUTE_NORMAL, ..Default::default() };
        let size = size_of_val(&record) as u32;
        succeeded(SetFileInformationByHandle(file.raw(), FileBasicInfo, (&raw const record).cast(), size))
    }
}

pub(super) fn attributes(path: &CStr) -> Result<u32> {
    let path = text::terminated(path);
    // SAFETY: the path ends in NUL.
    match unsafe { GetFileAttributesW(path.as_ptr()) } {
        INVALID_FILE_ATTRIBUTES => Err(Errno::last_native()),
        attributes => Ok(attributes),
    }
}
