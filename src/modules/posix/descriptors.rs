//! Open files, by their descriptors.

use super::{Posix, count};
use crate::modules::arguments::Descriptor;
use crate::object::{Buffer, WritableBuffer, allow_threads};
use crate::os::descriptor::{self, O_CLOEXEC};
use crate::os::terminal;
use crate::prelude::*;
use crate::runtime::{audit, blocking, sys_flag};

struct_sequence! {
    /// The size of a terminal in characters.
    TerminalSize "os.terminal_size" [columns lines] []
}

#[methods(FUNCTIONS)]
impl Posix {
    /// Closes a descriptor.
    #[function]
    fn close(#[named] fd: i32) -> PyResult<()> {
        Ok(allow_threads(|| descriptor::close(fd))?)
    }

    /// Closes whichever descriptors from `fd_low` up to but without `fd_high` are open.
    #[function]
    fn closerange(fd_low: i32, fd_high: i32) {
        allow_threads(|| descriptor::close_range(fd_low.max(0), fd_high.saturating_sub(1)));
    }

    /// Another descriptor for the same open file.
    #[function]
    fn dup(fd: i32) -> PyResult<i32> {
        Ok(descriptor::duplicate(fd)?)
    }

    /// Makes `fd2` a descriptor for the same open file as `fd`, and returns it.
    #[function]
    fn dup2(#[named] fd: i32, fd2: i32, #[default(true)] inheritable: bool) -> PyResult<i32> {
        blocking::call(|| descriptor::duplicate_as(fd, fd2, inheritable))
    }

    /// A new pipe's ends for reading and for writing.
    #[function]
    fn pipe() -> PyResult<(i32, i32)> {
        Ok(descriptor::pipe(O_CLOEXEC)?.into())
    }

    /// Reads at most `length` bytes. There are none at the end of the file.
    #[function]
    fn read(fd: i32, length: isize) -> PyResult<Owned<Bytes>> {
        Bytes::build_up_to(count(length)?, |buffer| Ok(blocking::read(fd, buffer)??))
    }

    /// Reads into a buffer, and returns the count.
    #[function]
    fn readinto(fd: i32, mut buffer: WritableBuffer) -> PyResult<usize> {
        Ok(blocking::read(fd, &mut buffer)??)
    }

    /// Writes bytes, and returns how many.
    #[function]
    fn write(fd: i32, data: Buffer) -> PyResult<usize> {
        let count = blocking::write(fd, &data)??;
        // A signal may have cut the write short.
        poll().map(|()| count)
    }

    /// Moves to `position` from where `whence` says, and returns the distance from the start.
    #[function]
    fn lseek(fd: i32, position: i64, whence: i32) -> PyResult<i64> {
        Ok(descriptor::lseek(fd, position, whence)?)
    }

    /// Sets an open file's size.
    #[function]
    pub(super) fn ftruncate(fd: i32, length: i64) -> PyResult<()> {
        audit("os.truncate", || (fd, length))?;
        blocking::growing_file(|| blocking::call(|| descriptor::ftruncate(fd, length)))
    }

    /// Writes a file's changes to disk.
    #[function]
    fn fsync(#[named] fd: Descriptor) -> PyResult<()> {
        blocking::call(|| descriptor::fsync(fd.0))
    }

    /// Changes an open file's permissions.
    #[function]
    fn fchmod(#[named] fd: i32, mode: i32) -> PyResult<()> {
        audit("os.chmod", || (fd, mode, -1))?;
        blocking::call(|| descriptor::fchmod(fd, mode as u32))
    }

    /// Whether child programs inherit a descriptor.
    #[function]
    fn get_inheritable(fd: i32) -> PyResult<bool> {
        Ok(descriptor::is_inheritable(fd)?)
    }

    /// Sets whether child programs inherit a descriptor.
    #[function]
    fn set_inheritable(fd: i32, inheritable: i32) -> PyResult<()> {
        Ok(descriptor::set_inheritable(fd, inheritable != 0)?)
    }

    /// Whether reads and writes wait.
    #[function]
    fn get_blocking(fd: i32) -> PyResult<bool> {
        Ok(descriptor::is_blocking(fd)?)
    }

    /// Sets whether reads and writes wait.
    #[function]
    fn set_blocking(fd: i32, blocking: bool) -> PyResult<()> {
        Ok(descriptor::set_blocking(fd, blocking)?)
    }

    /// Whether a descriptor is a terminal.
    #[function]
    fn isatty(fd: i32) -> bool {
        terminal::isatty(fd) != 0
    }

    /// The encoding of a terminal, or None for any other file.
    #[function]
    fn device_encoding(#[named] fd: i32) -> PyResult<Option<String>> {
        let is_utf8 = sys_flag(name!("utf8_mode"))?;
        Ok(Self::isatty(fd).then(|| if is_utf8 { "utf-8".into() } else { terminal::encoding() }))
    }

    /// The size of a terminal, by default that of the standard output.
    #[function]
    fn get_terminal_size(#[default(1)] fd: i32) -> PyResult<Owned> {
        TerminalSize::new(terminal::size(fd)?.map(IntoPy::into_py))
    }
}
