//! File descriptors. They are plain numbers, since scripts open and close them as they please.

use std::ffi::CStr;
use std::io::{IoSlice, IoSliceMut, Seek, Write};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::ptr;

pub use libc::{F_LOCK, F_TLOCK, LOCK_NB, LOCK_UN, PIPE_BUF, SEEK_CUR, SEEK_END, SEEK_SET};
pub use libc::{O_APPEND, O_CLOEXEC, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};

use super::call::{check, check_size, check_status, filled, system_calls};
use super::path::Status;
use super::{Errno, Result};

/// No file has its newlines translated by the system.
pub const O_BINARY: i32 = 0;

system_calls! {
    fn lseek(fd: i32, offset: i64, whence: i32) -> Result<i64>;
    fn ftruncate(fd: i32, length: i64) -> Result<()>;
    fn fsync(fd: i32) -> Result<()>;
    fn fdatasync(fd: i32) -> Result<()>;
    fn fchdir(fd: i32) -> Result<()>;
    fn fchmod(fd: i32, mode: u32) -> Result<()>;
    fn fchown(fd: i32, user: u32, group: u32) -> Result<()>;
    fn flock(fd: i32, operation: i32) -> Result<()>;
    fn lockf(fd: i32, command: i32, length: i64) -> Result<()>;
    fn eventfd(value: u32, flags: i32) -> Result<i32>;
    fn dup2(fd: i32, target: i32) -> Result<i32>;
    fn dup3(fd: i32, target: i32, flags: i32) -> Result<i32>;
}

pub fn close(fd: i32) -> Result<()> {
    // SAFETY: takes only a number.
    match check(unsafe { libc::close(fd) }) {
        // Linux has closed the descriptor even so.
        Ok(_) | Err(Errno::INTERRUPTED) => Ok(()),
        Err(error) => Err(error),
    }
}

/// Closes whichever of `first..=last` are open. It is safe between `fork` and `exec`.
pub fn close_range(first: i32, last: i32) {
    // SAFETY: both calls take only numbers.
    unsafe {
        if first <= last && libc::syscall(libc::SYS_close_range, first, last, 0) != 0 {
            let limit = i32::try_from(libc::sysconf(libc::_SC_OPEN_MAX)).unwrap_or(i32::MAX);
            (first..=last.min(limit)).for_each(|fd| _ = close(fd));
        }
    }
}

pub fn read(fd: i32, buffer: &mut [u8]) -> Result<usize> {
    // SAFETY: the pointer and length are the slice's.
    check_size(unsafe { libc::read(fd, buffer.as_mut_ptr().cast(), buffer.len()) })
}

pub fn write(fd: i32, data: &[u8]) -> Result<usize> {
    // SAFETY: the pointer and length are the slice's.
    check_size(unsafe { libc::write(fd, data.as_ptr().cast(), data.len()) })
}

/// Reads at `offset` or else at the file's position.
pub fn read_vectored(fd: i32, buffers: &mut [IoSliceMut<'_>], offset: Option<i64>, flags: i32) -> Result<usize> {
    let (vectors, count) = (buffers.as_ptr().cast(), buffers.len().try_into().map_err(|_| Errno::INVALID)?);
    // SAFETY: an `IoSliceMut` is an `iovec`.
    check_size(unsafe { libc::preadv2(fd, vectors, count, position(offset)?, flags) })
}

/// Writes at `offset` or else at the file's position.
pub fn write_vectored(fd: i32, buffers: &[IoSlice<'_>], offset: Option<i64>, flags: i32) -> Result<usize> {
    let (vectors, count) = (buffers.as_ptr().cast(), buffers.len().try_into().map_err(|_| Errno::INVALID)?);
    // SAFETY: an `IoSlice` is an `iovec`.
    check_size(unsafe { libc::pwritev2(fd, vectors, count, position(offset)?, flags) })
}

fn position(offset: Option<i64>) -> Result<i64> {
    if offset.is_some_and(i64::is_negative) { Err(Errno::INVALID) } else { Ok(offset.unwrap_or(-1)) }
}

fn optional(offset: &mut Option<i64>) -> *mut i64 {
    offset.as_mut().map_or(ptr::null_mut(), ptr::from_mut)
}

pub fn sendfile(to: i32, from: i32, mut offset: Option<i64>, count: usize) -> Result<usize> {
    // SAFETY: the offset is null or a local.
    check_size(unsafe { libc::sendfile(to, from, optional(&mut offset), count) })
}

/// Moves data through a pipe. Each end is a descriptor and perhaps an offset.
pub fn splice(mut from: (i32, Option<i64>), mut to: (i32, Option<i64>), count: usize, flags: u32) -> Result<usize> {
    // SAFETY: the offsets are null or locals.
    check_size(unsafe { libc::splice(from.0, optional(&mut from.1), to.0, optional(&mut to.1), count, flags) })
}

pub fn copy_file_range(mut from: (i32, Option<i64>), mut to: (i32, Option<i64>), count: usize) -> Result<usize> {
    // SAFETY: the offsets are null or locals.
    check_size(unsafe { libc::copy_file_range(from.0, optional(&mut from.1), to.0, optional(&mut to.1), count, 0) })
}

pub fn allocate(fd: i32, offset: i64, length: i64) -> Result<()> {
    // SAFETY: takes only numbers.
    check_status(unsafe { libc::posix_fallocate(fd, offset, length) })
}

pub fn advise(fd: i32, offset: i64, length: i64, advice: i32) -> Result<()> {
    // SAFETY: takes only numbers.
    check_status(unsafe { libc::posix_fadvise(fd, offset, length, advice) })
}

pub fn status(fd: i32) -> Result<Status> {
    // SAFETY: `stat` is plain data.
    unsafe { filled(|status| libc::fstat(fd, status)) }
}

/// The end for reading, and the end for writing.
pub fn pipe(flags: i32) -> Result<[i32; 2]> {
    // SAFETY: the call writes two numbers.
    unsafe { filled(|ends: *mut [i32; 2]| libc::pipe2(ends.cast(), flags)) }
}

pub fn memory_file(name: &CStr, flags: u32) -> Result<i32> {
    // SAFETY: takes a C string and a number.
    check(unsafe { libc::memfd_create(name.as_ptr(), flags) })
}

/// A file without a name that has this content, and goes when it is closed.
pub(in crate::os) fn holding(content: &[u8]) -> Result<i32> {
    // SAFETY: the descriptor is new.
    let mut copy = unsafe { std::fs::File::from_raw_fd(memory_file(c"rvm library", libc::MFD_CLOEXEC)?) };
    super::signal::without_write_signals(|| copy.write_all(content))?;
    copy.rewind()?;
    Ok(copy.into_raw_fd())
}

/// `fcntl` with a number. Should the command want an address, the kernel checks it.
pub fn control(fd: i32, command: i32, argument: i32) -> Result<i32> {
    // SAFETY: a script that passes an address here answers for it, as with `ctypes`.
    check(unsafe { libc::fcntl(fd, command, argument) })
}

/// `fcntl` with a buffer, whose size must suit the command.
pub fn control_with(fd: i32, command: i32, buffer: &mut [u8]) -> Result<i32> {
    // SAFETY: as in `control`.
    check(unsafe { libc::fcntl(fd, command, buffer.as_mut_ptr()) })
}

pub fn device_control(fd: i32, request: u64, argument: i32) -> Result<i32> {
    // SAFETY: as in `control`.
    check(unsafe { libc::ioctl(fd, request, argument) })
}

pub fn device_control_with(fd: i32, request: u64, buffer: &mut [u8]) -> Result<i32> {
    // SAFETY: as in `control`.
    check(unsafe { libc::ioctl(fd, request, buffer.as_mut_ptr()) })
}

/// Locks or unlocks a range, as the `LOCK_` flags in `operation` say. There is no result if they say neither.
pub fn lock_range(fd: i32, operation: i32, whence: i16, start: i64, length: i64) -> Option<Result<()>> {
    let kind = match operation {
        libc::LOCK_UN => libc::F_UNLCK,
        _ if operation & libc::LOCK_SH != 0 => libc::F_RDLCK,
        _ if operation & libc::LOCK_EX != 0 => libc::F_WRLCK,
        _ => return None,
    };
    let lock = libc::flock { l_type: kind as i16, l_whence: whence, l_start: start, l_len: length, l_pid: 0 };
    let command = if operation & libc::LOCK_NB != 0 { libc::F_SETLK } else { libc::F_SETLKW };
    // SAFETY: both commands read one `flock`.
    Some(check(unsafe { libc::fcntl(fd, command, &raw const lock) }).map(drop))
}

/// What came of an attempt at a lock: nothing, if another process has it.
pub fn unless_locked<T>(attempt: Result<T>) -> Result<Option<T>> {
    if matches!(attempt, Err(Errno::AGAIN | Errno::ACCESS)) { Ok(None) } else { attempt.map(Some) }
}

/// A copy that child programs don't inherit.
pub fn duplicate(fd: i32) -> Result<i32> {
    control(fd, libc::F_DUPFD_CLOEXEC, 0)
}

/// Makes `target` a copy.
pub fn duplicate_as(fd: i32, target: i32, inheritable: bool) -> Result<i32> {
    if inheritable { dup2(fd, target) } else { dup3(fd, target, O_CLOEXEC) }
}

pub fn is_inheritable(fd: i32) -> Result<bool> {
    Ok(control(fd, libc::F_GETFD, 0)? & libc::FD_CLOEXEC == 0)
}

pub fn set_inheritable(fd: i32, inheritable: bool) -> Result<()> {
    control(fd, libc::F_SETFD, if inheritable { 0 } else { libc::FD_CLOEXEC }).map(drop)
}

pub fn is_blocking(fd: i32) -> Result<bool> {
    Ok(control(fd, libc::F_GETFL, 0)? & libc::O_NONBLOCK == 0)
}

pub fn set_blocking(fd: i32, blocking: bool) -> Result<()> {
    device_control_with(fd, libc::FIONBIO, &mut i32::from(!blocking).to_ne_bytes()).map(drop)
}

/// Makes a call during which a blocking descriptor does not block.
pub fn without_blocking<T>(fd: i32, call: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = set_blocking(fd, false).and_then(|()| call());
    set_blocking(fd, true).and(outcome)
}

/// Whether a read or write waits until the descriptor is ready, and does not fail at once.
pub fn would_wait(fd: i32, writing: bool) -> bool {
    let wrong_way = if writing { O_RDONLY } else { O_WRONLY };
    control(fd, libc::F_GETFL, 0)
        .is_ok_and(|flags| flags & libc::O_NONBLOCK == 0 && flags & libc::O_ACCMODE != wrong_way)
}

/// The `S_IF` kind of a descriptor, if it is a pipe or a socket that blocks.
pub fn blocking_channel(fd: i32) -> Option<u32> {
    let kind = status(fd).ok()?.st_mode & libc::S_IFMT;
    (matches!(kind, libc::S_IFIFO | libc::S_IFSOCK) && is_blocking(fd) == Ok(true)).then_some(kind)
}
