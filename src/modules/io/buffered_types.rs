//! The buffered streams' classes and methods.

use super::base::{BufferedStream, Stream, require};
use super::buffered::Buffered;
use super::forward::forward_methods;
use super::{DEFAULT_BUFFER_SIZE, Limit, cannot_pickle, show_once};
use crate::object::boundary::assigned_flag;
use crate::object::{Buffer, Namespace, WritableBuffer, then_always};
use crate::prelude::*;

pub(super) const DEFAULT_SIZE: isize = DEFAULT_BUFFER_SIZE as isize;

impl Namespace for Buffered {
    const NAME: &'static str = "_io._Buffered";
}

forward_methods!(FORWARDED for Buffered, raw_stream: seekable fileno isatty);

#[methods(COMMON)]
impl Buffered {
    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        show_once(self, || match self.find_attr(name!("name")).catch(exc::ValueError)?.flatten() {
            Some(name) => name.repr().and_then(|name| Str::format(format_args!("<{} name={name}>", self.type_name()))),
            None => Str::format(format_args!("<{}>", self.type_name())),
        })
    }

    /// Flushes the stream and closes the raw one, unless that is closed already.
    #[method]
    fn close(&self) -> PyResult<()> {
        if self.turn().and_then(|_turn| self.is_closed())? {
            return Ok(());
        }
        if self.finalizing.get() {
            self._dealloc_warn(self);
        }
        then_always(self.call_method(name!("flush"), &[]).map(drop), || {
            let _turn = self.turn()?;
            let closed = self.raw_stream()?.call_method(name!("close"), &[]);
            self.release_buffers();
            closed.map(drop)
        })
    }

    /// Flushes the stream, gives up the raw one, and returns it.
    #[method]
    fn detach(&self) -> PyResult<Owned> {
        self.raw_stream()?;
        self.call_method(name!("flush"), &[])?;
        let (_turn, raw) = (self.turn()?, self.raw_stream()?);
        self.release_buffers();
        self.is_detached.set(true);
        self.raw.set(None);
        Ok(raw)
    }

    /// Moves to `target` from the start (0), the current position (1) or the end (2), and returns the new position.
    #[method]
    fn seek(&self, target: &Object, #[default(0)] whence: i32) -> PyResult<i64> {
        let raw = self.raw_stream()?;
        if !(0..=4).contains(&whence) {
            return Err(raise!(ValueError, "whence value {whence} unsupported"));
        }
        let (offset, turn) = (target.to_isize_or(exc::ValueError)?, self.begin("seek of")?);
        require(&raw, name!("seekable"))?;
        turn.seek(offset as i64, whence)
    }

    /// The current position.
    #[method]
    fn tell(&self) -> PyResult<i64> {
        let _turn = self.turn()?;
        self.current_position()
    }

    /// Sets the size, by default to the current position, and returns it.
    #[method]
    fn truncate(&self, #[default(none())] pos: &Object) -> PyResult<Owned> {
        let turn = self.begin("truncate of")?;
        if self.is_a::<Reader>() {
            return Err(super::unsupported("truncate"));
        }
        turn.flush()?;
        self.raw_stream()?.call_method(name!("truncate"), &[pos])
    }

    #[method]
    fn _dealloc_warn(&self, source: &Object) {
        if let Some(Err(raised)) = self.raw.get().map(|raw| raw.call_method(name!("_dealloc_warn"), &[source])) {
            raised.clear();
        }
    }

    #[method]
    fn __sizeof__(&self) -> usize {
        self.class().basic_size.get() + self.size.get()
    }

    #[method]
    fn __getstate__(&self) -> PyResult<()> {
        Err(cannot_pickle(self))
    }

    /// The stream underneath.
    #[getter]
    fn raw(&self) -> Owned {
        self.raw.get_or_none()
    }

    /// Whether the raw stream has been closed.
    #[getter]
    fn closed(&self) -> PyResult<Owned> {
        self.raw_stream()?.get_attr(name!("closed"))
    }

    /// The raw stream's name.
    #[getter]
    fn name(&self) -> PyResult<Owned> {
        self.raw_stream()?.get_attr(name!("name"))
    }

    /// The raw stream's mode.
    #[getter]
    fn mode(&self) -> PyResult<Owned> {
        self.raw_stream()?.get_attr(name!("mode"))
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

#[methods(READING)]
impl Buffered {
    /// Whether the raw stream can be read.
    #[method]
    fn readable(&self) -> PyResult<Owned> {
        self.raw_stream()?.call_method(name!("readable"), &[])
    }

    /// Reads `size` bytes unless the stream ends first, or all of them. Returns None if it would have to wait for any.
    #[method]
    fn read(&self, #[default(Limit::NONE)] size: Limit) -> PyResult<Owned> {
        match size.0 {
            ..-1 => Err(raise!(ValueError, "read length must be non-negative or -1")),
            -1 => self.begin("read of")?.read_all(),
            _ => self.begin("read of")?.read(size.most()).into_py(),
        }
    }

    /// Reads at most `size` bytes, with at most one read of the raw stream.
    #[method]
    fn read1(&self, #[default(-1)] size: isize) -> PyResult<Owned<Bytes>> {
        self.begin("read of")?.read_once(usize::try_from(size).unwrap_or(self.size.get()))
    }

    /// Like `read`, but fills a buffer and returns the count.
    #[method]
    fn readinto(&self, mut buffer: WritableBuffer) -> PyResult<Option<usize>> {
        self.begin("readinto of")?.read_into(&mut buffer, false)
    }

    /// Like `read1`, but fills a buffer and returns the count.
    #[method]
    fn readinto1(&self, mut buffer: WritableBuffer) -> PyResult<Option<usize>> {
        self.begin("readinto of")?.read_into(&mut buffer, true)
    }

    /// Returns some of the bytes that come next, and leaves them to be read.
    #[method]
    fn peek(&self, #[default(0)] _size: isize) -> PyResult<Owned<Bytes>> {
        self.begin("peek of")?.peek()
    }

    /// Reads up to the end of a line, or at most `size` bytes.
    #[method]
    fn readline(&self, #[default(Limit::NONE)] size: Limit) -> PyResult<Owned<Bytes>> {
        self.begin("readline of")?.read_line(size.most())
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        if Self::exactly(self).is_none() {
            return Stream::next(self);
        }
        Ok(Some(self.readline(Limit::NONE)?).filter(|line| !line.as_slice().is_empty()).map(Owned::into_object))
    }
}

#[methods(WRITING)]
impl Buffered {
    /// Whether the raw stream can be written.
    #[method]
    fn writable(&self) -> PyResult<Owned> {
        self.raw_stream()?.call_method(name!("writable"), &[])
    }

    /// Writes bytes, and returns how many. Raises BlockingIOError if it would have to wait.
    #[method]
    fn write(&self, buffer: Buffer) -> PyResult<usize> {
        self.begin("write to")?.write(&buffer)
    }

    /// Passes on what is being held back.
    #[method]
    fn flush(&self) -> PyResult<()> {
        self.begin("flush of")?.flush()
    }
}

forward_methods!(FLUSHING for Reader, raw_stream: flush);

macro_rules! buffered_class {
    ($(#[$doc:meta])* $class:ident $name:literal, $($ability:literal)*, $($table:ident)*) => {
        #[layout]
        pub struct $class {
            base: Buffered,
        }

        $(#[$doc])*
        #[class(name = $name, base = BufferedStream, flags(BASE_TYPE), include(COMMON, FORWARDED, $($table),*))]
        impl $class {
            #[slot]
            fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
                Self { base: Buffered::default() }.allocate_as(class)
            }

            #[slot]
            fn init(&self, #[named] raw: &Object, #[default(DEFAULT_SIZE)] buffer_size: isize) -> PyResult<()> {
                self.attach(raw, buffer_size, &[$(name!($ability)),*])
            }
        }
    };
}

buffered_class! {
    /// Reads a raw stream in large pieces.
    Reader "_io.BufferedReader", "readable", READING FLUSHING
}

buffered_class! {
    /// Writes to a raw stream in large pieces.
    Writer "_io.BufferedWriter", "writable", WRITING
}

buffered_class! {
    /// Reads and writes a seekable raw stream in large pieces.
    Random "_io.BufferedRandom", "seekable" "readable" "writable", READING WRITING
}
