//! The C runtime's file descriptors. The first three are the host's too, so their mode is left alone and their data
//! goes round the runtime's translation of newlines.

use std::io::{Seek, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::IntoRawHandle;
use std::ptr::{null, null_mut};

pub use libc::{O_APPEND, O_BINARY, O_CREAT, O_EXCL, O_NOINHERIT as O_CLOEXEC, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};
pub use libc::{SEEK_CUR, SEEK_END, SEEK_SET};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Pipes::{GetNamedPipeHandleStateW, PIPE_NOWAIT, SetNamedPipeHandleState};

use super::call::{check, succeeded, written};
use super::handle::{Handle, portion};
use super::path::Status;
use super::terminal::Console;
use super::{Errno, Result, c, status, system};

/// Modes of [`lock`].
pub const LOCK: i32 = 1;
pub const TRY_LOCK: i32 = 2;
pub const READ_LOCK: i32 = 3;

fn is_standard(fd: i32) -> bool {
    (0..3).contains(&fd)
}

/// The handle behind a descriptor, which keeps it.
pub fn handle(fd: i32) -> Result<Handle> {
    // SAFETY: takes only a number.
    match unsafe { c::get_osfhandle(fd) } {
        // The second is for a standard stream of a program that has no console.
        -1 | -2 => Err(Errno::BAD_DESCRIPTOR),
        handle => Ok(Handle(handle.cast_unsigned())),
    }
}

/// A descriptor that takes over a handle.
pub fn adopt(handle: Handle, flags: i32) -> Result<i32> {
    // SAFETY: takes only numbers.
    check(unsafe { c::open_osfhandle(handle.0.cast_signed(), flags) })
}

fn adopt_or_close(handle: Handle, flags: i32) -> Result<i32> {
    adopt(handle, flags).inspect_err(|_| _ = handle.close())
}

pub fn close(fd: i32) -> Result<()> {
    // SAFETY: takes only a number.
    check(unsafe { c::close(fd) }).map(drop)
}

/// Closes whichever of `first..=last` are open.
pub fn close_range(first: i32, last: i32) {
    const HIGHEST: i32 = 2047;
    (first..=last.min(HIGHEST)).for_each(|fd| _ = close(fd));
}

/// Sets whether newlines are translated, and gives the previous mode.
pub fn set_mode(fd: i32, mode: i32) -> Result<i32> {
    check(c::_setmode(fd, mode))
}

/// Sees to it that [`read`] and [`write`] pass bytes as they are.
pub fn make_binary(fd: i32) -> Result<()> {
    if is_standard(fd) { Ok(()) } else { set_mode(fd, O_BINARY).map(drop) }
}

/// Makes a read or a write through the C runtime, whose error numbers don't tell what is wrong with a pipe.
fn through_runtime(call: impl FnOnce() -> i32) -> Result<usize> {
    // SAFETY: takes only a number.
    unsafe { SetLastError(NO_ERROR) };
    usize::try_from(call())
        .map_err(|_| Some(Errno::last_native()).filter(|it| it.number() == c::EPIPE).unwrap_or_else(Errno::last))
}

/// Makes a read or a write of that many bytes on the handle itself, and answers as the C runtime would.
fn around_runtime(fd: i32, length: usize, call: impl FnOnce(Handle) -> Result<usize>) -> Result<usize> {
    let file = handle(fd)?;
    // On a pipe, a read of nothing would wait, and a write of nothing would look to the reader like the end.
    if length == 0 {
        return Ok(0);
    }
    call(file).map_err(|error| if error.is_any(&[ERROR_ACCESS_DENIED]) { Errno::BAD_DESCRIPTOR } else { error })
}

pub fn read(fd: i32, buffer: &mut [u8]) -> Result<usize> {
    let outcome = match Console::of(fd) {
        Some(console) => console.read(buffer),
        None if is_standard(fd) => around_runtime(fd, buffer.len(), |file| file.read(buffer)),
        // SAFETY: the pointer and length are the slice's.
        None => through_runtime(|| unsafe { c::read(fd, buffer.as_mut_ptr().cast(), portion(buffer.len())) }),
    };
    match outcome {
        Err(error) if error.is_any(&[ERROR_BROKEN_PIPE, ERROR_HANDLE_EOF]) => Ok(0),
        Err(error) if error.is_any(&[ERROR_NO_DATA]) => Err(Errno::AGAIN),
        // The buffer has been filled with the start of a pipe's message.
        Err(error) if error.is_any(&[ERROR_MORE_DATA]) => Ok(portion(buffer.len()) as usize),
        outcome => outcome,
    }
}

fn write_through_runtime(fd: i32, data: &[u8]) -> Result<usize> {
    // SAFETY: the pointer and length are the slice's.
    through_runtime(|| unsafe { c::write(fd, data.as_ptr().cast(), portion(data.len())) })
}

/// Only the runtime knows whether a file is to be appended to. So it is given a copy, whose mode is ours to change.
fn write_standard(fd: i32, data: &[u8]) -> Result<usize> {
    let Some(Ok(copy)) = (handle(fd)?.file_type() == Ok(FILE_TYPE_DISK)).then(|| duplicate(fd)) else {
        return around_runtime(fd, data.len(), |file| file.write(data));
    };
    let outcome = set_mode(copy, O_BINARY).and_then(|_| write_through_runtime(copy, data));
    _ = close(copy);
    outcome
}

pub fn write(fd: i32, data: &[u8]) -> Result<usize> {
    let outcome = match Console::of(fd) {
        Some(console) => console.write(data),
        None if is_standard(fd) => write_standard(fd, data),
        None => write_through_runtime(fd, data),
    };
    match outcome {
        // A pipe that does not block takes all or nothing.
        Ok(0) | Err(Errno(c::ENOSPC)) if !data.is_empty() && is_pipe(fd) => match data.len() / 2 {
            0 => Err(Errno::AGAIN),
            half => write(fd, &data[..half]),
        },
        Err(error) if error.number() == c::EPIPE => Err(Errno::BROKEN_PIPE),
        outcome => outcome,
    }
}

fn is_pipe(fd: i32) -> bool {
    handle(fd).and_then(Handle::file_type) == Ok(FILE_TYPE_PIPE)
}

/// Whether a read or write may wait for as long as someone else likes.
pub fn would_wait(fd: i32, writing: bool) -> bool {
    is_pipe(fd) || !writing && Console::of(fd).is_some()
}

pub fn lseek(fd: i32, offset: i64, whence: i32) -> Result<i64> {
    // SAFETY: takes only numbers. The call would pretend to succeed on a pipe.
    if is_pipe(fd) { Err(Errno::UNSEEKABLE) } else { check(unsafe { c::lseek64(fd, offset, whence) }) }
}

pub fn ftruncate(fd: i32, length: i64) -> Result<()> {
    let (file, end) = (handle(fd)?.raw(), FILE_END_OF_FILE_INFO { EndOfFile: length });
    // SAFETY: the size is the record's.
    succeeded(unsafe { SetFileInformationByHandle(file, FileEndOfFileInfo, (&raw const end).cast(), 8) })
}

pub fn fsync(fd: i32) -> Result<()> {
    // SAFETY: takes only a number.
    check(unsafe { c::commit(fd) }).map(drop)
}

pub fn fchmod(fd: i32, mode: u32) -> Result<()> {
    status::set_mode(handle(fd)?, mode)
}

/// Fails: a directory has no descriptor.
pub fn fchdir(_fd: i32) -> Result<()> {
    Err(Errno::NOT_DIRECTORY)
}

pub fn status(fd: i32) -> Result<Status> {
    status::of_handle(handle(fd)?)
}

/// Locks or unlocks bytes from the current position on, as the `LK_` mode says.
pub fn lock(fd: i32, mode: i32, count: i32) -> Result<()> {
    // Wine sets no error number for a range that is taken.
    Errno::ACCESS.store();
    check(c::_locking(fd, mode, count)).map(drop)
}

/// The end for reading, and the end for writing.
pub fn pipe(flags: i32) -> Result<[i32; 2]> {
    let [reading, writing] = Handle::pipe(0)?;
    let reading = adopt_or_close(reading, flags | O_RDONLY).inspect_err(|_| _ = writing.close())?;
    Ok([reading, adopt_or_close(writing, flags | O_WRONLY).inspect_err(|_| _ = close(reading))?])
}

/// A temporary file that has this content, and goes when it is closed.
pub(in crate::os) fn holding(content: &[u8]) -> Result<i32> {
    let mut name = [0; 16];
    system::random(&mut name, 0)?;
    let mut copy = (std::fs::File::options().read(true).write(true).create_new(true).share_mode(0))
        .attributes(FILE_ATTRIBUTE_TEMPORARY)
        .custom_flags(FILE_FLAG_DELETE_ON_CLOSE)
        .open(std::env::temp_dir().join(format!("rvm-{:x}", u128::from_ne_bytes(name))))?;
    copy.write_all(content)?;
    copy.rewind()?;
    adopt_or_close(Handle::of(copy.into_raw_handle()), O_RDONLY | O_CLOEXEC)
}

/// A copy that child programs don't inherit.
pub fn duplicate(fd: i32) -> Result<i32> {
    // SAFETY: takes only a number.
    settle_copy(fd, check(unsafe { c::dup(fd) })?, false)
}

/// Makes `target` a copy.
pub fn duplicate_as(fd: i32, target: i32, inheritable: bool) -> Result<i32> {
    // SAFETY: takes only numbers.
    check(unsafe { c::dup2(fd, target) }).and_then(|_| settle_copy(fd, target, inheritable))
}

fn settle_copy(original: i32, copy: i32, inheritable: bool) -> Result<i32> {
    let mode = if is_standard(original) { make_binary(copy) } else { Ok(()) };
    mode.and_then(|()| set_inheritable(copy, inheritable)).map(|()| copy).inspect_err(|_| _ = close(copy))
}

pub fn is_inheritable(fd: i32) -> Result<bool> {
    handle(fd)?.is_inheritable()
}

pub fn set_inheritable(fd: i32, inheritable: bool) -> Result<()> {
    handle(fd)?.set_inheritable(inheritable)
}

fn pipe_mode(fd: i32) -> Result<u32> {
    let (pipe, unwanted) = (handle(fd)?.raw(), null_mut());
    // SAFETY: the call writes one number, and the other results are optional.
    unsafe { written(|mode| GetNamedPipeHandleStateW(pipe, mode, unwanted, unwanted, unwanted, null_mut(), 0)) }
}

/// This and the next are only for pipes.
pub fn is_blocking(fd: i32) -> Result<bool> {
    Ok(pipe_mode(fd)? & PIPE_NOWAIT == 0)
}

pub fn set_blocking(fd: i32, blocking: bool) -> Result<()> {
    let mode = pipe_mode(fd)? & !PIPE_NOWAIT | if blocking { 0 } else { PIPE_NOWAIT };
    // SAFETY: the call reads one number, and the other settings are optional.
    succeeded(unsafe { SetNamedPipeHandleState(handle(fd)?.raw(), &mode, null(), null()) })
}
