//! `FileIO`: a descriptor as a raw stream.

use std::cell::Cell;

use super::base::RawStream;
use super::{DEFAULT_BUFFER_SIZE, Limit, cannot_pickle, show_once, unsupported};
use crate::modules::arguments::{SystemText, warn_if_bool};
use crate::object::boundary::assigned_flag;
use crate::object::{Buffer, WritableBuffer, allow_threads, then_always};
use crate::os::descriptor::{self, O_APPEND, O_CLOEXEC, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};
use crate::os::descriptor::{O_BINARY, SEEK_CUR, SEEK_END};
use crate::os::path::{self, AT_FDCWD, S_IFCHR, S_IFDIR, S_IFMT, S_IFREG};
use crate::os::{self, Errno};
use crate::prelude::*;
use crate::runtime::{audit, blocking, restriction, warn_unclosed};
use crate::types::exception::os_error;

/// What the file was like when it was opened.
#[derive(Clone, Copy, Default)]
struct Facts {
    /// The `S_IFMT` bits, or 0 if they are not known.
    kind: u32,
    size: usize,
    block_size: usize,
}

#[layout]
#[derive(Default)]
pub struct File {
    base: RawStream,
    fd: Cell<Option<i32>>,
    /// As for `os.open`.
    flags: Cell<i32>,
    facts: Cell<Facts>,
    seekable: Cell<Option<bool>>,
    closefd: Cell<bool>,
    finalizing: Cell<bool>,
}

fn flags_of(mode: &str) -> PyResult<i32> {
    if mode.contains(|letter| !"xrwab+".contains(letter)) {
        return Err(raise!(ValueError, "invalid mode: {mode}"));
    }
    let mut purposes = mode.matches(['x', 'r', 'w', 'a']);
    let (access, creation) = match (purposes.next(), purposes.next(), mode.matches('+').count()) {
        (Some("r"), None, ..2) => (O_RDONLY, 0),
        (Some("w"), None, ..2) => (O_WRONLY, O_CREAT | O_TRUNC),
        (Some("x"), None, ..2) => (O_WRONLY, O_CREAT | O_EXCL),
        (Some("a"), None, ..2) => (O_WRONLY, O_CREAT | O_APPEND),
        _ => {
            return Err(raise!(
                ValueError,
                "Must have exactly one of create/read/write/append mode and at most one plus"
            ));
        }
    };
    Ok(O_BINARY | O_CLOEXEC | creation | if mode.contains('+') { O_RDWR } else { access })
}

fn unless_it_would_block(outcome: os::Result<usize>) -> PyResult<Option<usize>> {
    if outcome == Err(Errno::AGAIN) { Ok(None) } else { Ok(Some(outcome?)) }
}

impl File {
    fn open(name: &Object, path: &SystemText, flags: i32, opener: Option<&Object>) -> PyResult<i32> {
        let Some(opener) = opener else {
            let opened = blocking::attempt(|| path::open(AT_FDCWD, &path.0, flags, 0o666))?;
            return opened.map_err(|error| os_error(error.0, &[name]));
        };
        let fd = opener.call(&[name, &*flags.into_py()?])?;
        match fd.downcast::<Int>().ok_or_else(|| raise!(TypeError, "expected integer from opener"))?.extract()? {
            fd @ ..0 => Err(raise!(ValueError, "opener returned {fd}")),
            fd => Ok(descriptor::set_inheritable(fd, false).map(|()| fd)?),
        }
    }

    fn adopt(&self, fd: i32, name: &Object) -> PyResult<()> {
        let facts = match allow_threads(|| descriptor::status(fd)) {
            Ok(status) => Facts {
                kind: status.st_mode & S_IFMT,
                size: status.st_size as usize,
                block_size: status.st_blksize as usize,
            },
            // Some shared file systems refuse this for files that work otherwise.
            Err(error) if error != Errno::BAD_DESCRIPTOR => Facts::default(),
            Err(error) => return Err(error.into()),
        };
        if facts.kind == S_IFDIR {
            return Err(os_error(Errno::IS_DIRECTORY.0, &[name]));
        }
        #[cfg(windows)]
        descriptor::make_binary(fd)?;
        self.facts.set(facts);
        self.set_attr(name!("name"), name)?;
        match (self.flags.get() & O_APPEND != 0).then(|| descriptor::lseek(fd, 0, SEEK_END)) {
            Some(Err(error)) if error != Errno::UNSEEKABLE => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn close_descriptor(&self) -> PyResult<()> {
        match self.fd.take() {
            Some(fd) if self.closefd.get() => Ok(allow_threads(|| descriptor::close(fd))?),
            _ => Ok(()),
        }
    }

    fn allows(&self, access: i32) -> bool {
        [access, O_RDWR].contains(&(self.flags.get() & (O_WRONLY | O_RDWR)))
    }

    fn reading(&self) -> PyResult<i32> {
        self.fileno()
            .and_then(|fd| self.allows(O_RDONLY).then_some(fd).ok_or_else(|| unsupported("File not open for reading")))
    }

    fn writing(&self) -> PyResult<i32> {
        self.fileno()
            .and_then(|fd| self.allows(O_WRONLY).then_some(fd).ok_or_else(|| unsupported("File not open for writing")))
    }

    /// Gives nothing if the file does not block and has no data.
    pub(super) fn read_into(&self, buffer: &mut [u8]) -> PyResult<Option<usize>> {
        let fd = self.reading()?;
        unless_it_would_block(match self.facts.get().kind {
            S_IFREG => blocking::attempt(|| descriptor::read(fd, buffer))?,
            _ => blocking::read(fd, buffer)?,
        })
    }

    /// Gives nothing if the file does not block and has no room.
    pub(super) fn write_bytes(&self, data: &[u8]) -> PyResult<Option<usize>> {
        let fd = self.writing()?;
        unless_it_would_block(match self.facts.get().kind {
            S_IFREG => blocking::growing_file(|| blocking::attempt(|| descriptor::write(fd, data)))?,
            _ => blocking::write(fd, data)?,
        })
    }

    /// Fills `buffer` until the data ends or runs dry, and gives the count and the last read's result.
    fn fill(&self, buffer: &mut [u8]) -> PyResult<(usize, Option<usize>)> {
        let mut filled = 0;
        loop {
            let last = self.read_into(&mut buffer[filled..])?;
            filled += last.unwrap_or(0);
            if filled == buffer.len() || matches!(last, None | Some(0)) {
                return Ok((filled, last));
            }
        }
    }
}

/// A file as a raw stream. `file` is a name or a descriptor, and the other arguments are as for `open`.
#[class(name = "_io.FileIO", base = RawStream, flags(BASE_TYPE))]
impl File {
    #[slot]
    pub(super) fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::default().allocate_as(class).inspect(|file| file.closefd.set(true))
    }

    #[slot]
    pub(super) fn init(
        &self,
        #[named] file: &Object,
        #[default("r")] mode: &str,
        #[default(true)] closefd: bool,
        #[default(None)] opener: Option<&Object>,
    ) -> PyResult<()> {
        self.close_descriptor()?;
        warn_if_bool(file)?;
        let number = file.has_index().then(|| file.extract::<i32>()).transpose().catch(exc::Exception)?.flatten();
        let source = match number {
            Some(..0) => return Err(raise!(ValueError, "negative file descriptor")),
            Some(fd) => Ok(fd),
            None => Err(file.extract::<SystemText>()?),
        };
        let flags = flags_of(mode)?;
        audit("open", || (file, mode, flags))?;
        match &source {
            Ok(0..=2) if !closefd => {}
            Err(path) if flags == O_BINARY | O_CLOEXEC | O_RDONLY && opener.is_none() => {
                restriction::check_path(&path.0, file)?
            }
            Err(_) if opener.is_none() => restriction::forbid("writing to a file")?,
            _ => restriction::forbid("using a descriptor")?,
        }
        let fd = match source {
            Ok(fd) => fd,
            Err(_) if !closefd => return Err(raise!(ValueError, "Cannot use closefd=False with file name")),
            Err(path) => Self::open(file, &path, flags, opener)?,
        };
        self.flags.set(flags);
        self.closefd.set(closefd);
        self.seekable.set(None);
        self.adopt(fd, file).inspect_err(|_| _ = number.is_none().then(|| descriptor::close(fd)))?;
        self.fd.set(Some(fd));
        Ok(())
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let Some(fd) = self.fd.get() else { return Str::format(format_args!("<{} [closed]>", self.type_name())) };
        show_once(self, || {
            let (label, shown) = match self.find_attr(name!("name"))? {
                Some(name) => ("name", name.repr()?),
                None => ("fd", fd.into_py()?.repr()?),
            };
            let (class, mode, closefd) = (self.type_name(), self.mode(), if self.closefd() { "True" } else { "False" });
            Str::format(format_args!("<{class} {label}={shown} mode='{mode}' closefd={closefd}>"))
        })
    }

    /// Closes the file, unless it is closed already.
    #[method]
    fn close(&self) -> PyResult<()> {
        // Only a subclass, or a method set on the instance, can have anything to flush.
        let is_plain = self.is_exact::<Self>() && self.own_attribute(name!("flush"))?.is_none();
        let flushed = if is_plain { Ok(()) } else { super::base::Stream::close(self) };
        then_always(flushed, || {
            if self.finalizing.get() {
                self._dealloc_warn(self);
            }
            self.close_descriptor()
        })
    }

    /// Fails if the file is closed. There is never anything to pass on.
    #[method]
    fn flush(&self) -> PyResult<()> {
        if self.closed() { Err(super::closed_file()) } else { Ok(()) }
    }

    #[method]
    fn _dealloc_warn(&self, source: &Object) {
        if !self.closed() && self.closefd() {
            warn_unclosed("file", source);
        }
    }

    /// Reads at most `size` bytes with one call, or else all. Returns None if none are available without waiting.
    #[method]
    fn read(&self, #[default(Limit::NONE)] size: Limit) -> PyResult<Option<Owned<Bytes>>> {
        if size.0 < 0 {
            return self.readall();
        }
        let mut count = None;
        self.reading()?;
        let data = Bytes::build_up_to(size.most(), |buffer| {
            self.read_into(buffer).inspect(|read| count = *read).map(Option::unwrap_or_default)
        })?;
        Ok(count.map(|_| data))
    }

    /// Reads to the end, or as far as it can without waiting. Returns None if that is nothing.
    #[method]
    pub(super) fn readall(&self) -> PyResult<Option<Owned<Bytes>>> {
        const UNKNOWN_SIZE: usize = 8 << 10;
        let (fd, mut expected, mut last) = (self.reading()?, self.facts.get().size, None);
        if expected > 64 << 10 {
            expected = expected.saturating_sub(descriptor::lseek(fd, 0, SEEK_CUR).unwrap_or(0) as usize);
        }
        // One byte more leaves room for the read that finds the end.
        let room = if expected == 0 { UNKNOWN_SIZE } else { expected + 1 };
        let first = Bytes::build_up_to(room, |buffer| {
            self.fill(buffer).inspect(|filled| last = filled.1).map(|filled| filled.0)
        })?;
        if first.as_slice().len() < room {
            return Ok((last.is_some() || !first.as_slice().is_empty()).then_some(first));
        }
        let mut data = HeapVec::from_slice(first.as_slice())?;
        while let Some(1..) = last {
            poll()?;
            let length = data.len();
            data.resize(length + (length / 4).max(UNKNOWN_SIZE), 0)?;
            let count;
            (count, last) = self.fill(&mut data[length..])?;
            data.truncate(length + count);
        }
        Bytes::new(&data).map(Some)
    }

    /// Reads into a buffer with one call, and returns the count, or None if it would have to wait.
    #[method]
    fn readinto(&self, mut buffer: WritableBuffer) -> PyResult<Option<usize>> {
        self.read_into(&mut buffer)
    }

    /// Writes with one call, and returns the count, or None if it would have to wait.
    #[method]
    fn write(&self, b: Buffer) -> PyResult<Option<usize>> {
        let count = self.write_bytes(&b)?;
        // A signal may have cut the write short.
        poll().map(|()| count)
    }

    /// Moves to `pos` from the start (0), the current position (1) or the end (2), and returns the new position.
    #[method]
    fn seek(&self, pos: &Object, #[default(0)] whence: i32) -> PyResult<i64> {
        self.fileno()?;
        let offset = pos.extract()?;
        Ok(descriptor::lseek(self.fileno()?, offset, whence)?)
    }

    /// The current position.
    #[method]
    fn tell(&self) -> PyResult<i64> {
        Ok(descriptor::lseek(self.fileno()?, 0, SEEK_CUR)?)
    }

    /// Sets the size, by default to the current position, and returns it.
    #[method]
    fn truncate(&self, #[default(None)] size: Option<&Object>) -> PyResult<i64> {
        self.writing()?;
        let (size, fd) = (size.map_or_else(|| self.tell(), Object::extract)?, self.fileno()?);
        self.facts.update(|facts| Facts { size: 0, ..facts });
        blocking::growing_file(|| blocking::call(|| descriptor::ftruncate(fd, size))).map(|()| size)
    }

    /// The descriptor.
    #[method]
    fn fileno(&self) -> PyResult<i32> {
        self.fd.get().ok_or_else(|| raise!(ValueError, "I/O operation on closed file"))
    }

    /// Whether the file was opened for reading.
    #[method]
    fn readable(&self) -> PyResult<bool> {
        self.fileno().map(|_| self.allows(O_RDONLY))
    }

    /// Whether the file was opened for writing.
    #[method]
    fn writable(&self) -> PyResult<bool> {
        self.fileno().map(|_| self.allows(O_WRONLY))
    }

    /// Whether the position can be changed.
    #[method]
    fn seekable(&self) -> PyResult<bool> {
        let fd = self.fileno()?;
        let probe = || {
            self.facts.get().size > 0 && self.facts.get().kind == S_IFREG || descriptor::lseek(fd, 0, SEEK_CUR).is_ok()
        };
        let seekable = self.seekable.get().unwrap_or_else(probe);
        self.seekable.set(Some(seekable));
        Ok(seekable)
    }

    /// Whether the file is a terminal.
    #[method]
    fn isatty(&self) -> PyResult<bool> {
        Ok(os::terminal::isatty(self.fileno()?) != 0)
    }

    /// `isatty`, from what was known on opening if that is enough.
    #[method]
    pub(super) fn _isatty_open_only(&self) -> PyResult<bool> {
        Ok(matches!(self.facts.get().kind, 0 | S_IFCHR) && self.isatty()?)
    }

    #[method]
    fn __getstate__(&self) -> PyResult<()> {
        Err(cannot_pickle(self))
    }

    /// Whether the file has been closed.
    #[getter]
    pub(super) fn closed(&self) -> bool {
        self.fd.get().is_none()
    }

    /// Whether closing this closes the descriptor.
    #[getter]
    fn closefd(&self) -> bool {
        self.closefd.get()
    }

    /// How the file was opened.
    #[getter]
    fn mode(&self) -> &'static str {
        let (flags, modes) = (self.flags.get(), [(O_EXCL, "xb+"), (O_APPEND, "ab+"), (O_WRONLY, "wb+")]);
        let mode = modes.into_iter().find(|mode| flags & mode.0 != 0).map_or("rb+", |mode| mode.1);
        if flags & O_RDWR != 0 { mode } else { &mode[..2] }
    }

    #[getter]
    pub(super) fn _blksize(&self) -> usize {
        Some(self.facts.get().block_size).filter(|&size| size > 1).unwrap_or(DEFAULT_BUFFER_SIZE)
    }

    #[getter]
    fn _finalizing(&self) -> bool {
        self.finalizing.get()
    }

    #[setter]
    fn set__finalizing(&self, value: Option<&Object>) -> PyResult<()> {
        assigned_flag(value).map(|value| self.finalizing.set(value))
    }
}
