//! The standard streams.

use super::{blocking, host, import, report_unraisable, settings, startup, sys_attribute};
use crate::object::instance;
use crate::os;
use crate::prelude::*;
use crate::types::codecs;

#[layout]
pub struct Printer {
    base: Object,
    fd: i32,
}

/// Text straight to a descriptor, for what has to be reported before there are codecs.
#[class(name = "stderrprinter", export = "PyStdPrinter_Type", flags(DISALLOW_INSTANTIATION))]
impl Printer {
    pub fn new(fd: i32) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), fd }.allocate()
    }

    /// Writes text at once, as UTF-8, and tells how many bytes that made.
    #[method]
    fn write(&self, text: &Str) -> PyResult<usize> {
        let bytes = codecs::encode_utf8(text, "backslashreplace")?;
        Ok(blocking::write(self.fd, bytes.as_slice())??)
    }

    /// Does nothing: the printer has no buffer, and does not own its descriptor.
    #[method]
    #[method(name = "close")]
    fn flush(&self) {}

    /// The descriptor.
    #[method]
    fn fileno(&self) -> i32 {
        self.fd
    }

    /// Whether the descriptor is a terminal.
    #[method]
    fn isatty(&self) -> bool {
        os::terminal::isatty(self.fd) != 0
    }

    /// Always false.
    #[getter]
    fn closed(&self) -> bool {
        false
    }

    /// Always None.
    #[getter]
    fn encoding(&self) {}

    /// Always 'w'.
    #[getter]
    fn mode(&self) -> &'static str {
        "w"
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<stdprinter(fd={}) object at {:p}>", self.fd, self))
    }
}

/// Gives `sys` its three streams, or `None` for a descriptor that is closed.
pub(super) fn create() -> PyResult<()> {
    let (sys, io) = (startup::sys()?, import("_io")?);
    for (fd, name) in [(0, "stdin"), (1, "stdout"), (2, "stderr")] {
        let stream = match host::raw_stream(&io, fd)? {
            Some(raw) => Some(wrap_for_host(&io, raw, fd, name)?),
            None => os::descriptor::status(fd).ok().map(|_| open(&io, fd, name)).transpose()?,
        };
        sys.set_str(&format!("__{name}__"), stream.as_ref())?;
        sys.set_str(name, stream)?;
    }
    Ok(())
}

#[cfg(unix)]
fn default_encoding(_fd: i32) -> &'static str {
    "utf-8"
}

/// Other programs expect the system's code page in a file or a pipe.
#[cfg(windows)]
fn default_encoding(fd: i32) -> &'static str {
    if settings().flags.utf8_mode || os::terminal::Console::of(fd).is_some() { "utf-8" } else { "locale" }
}

fn open(io: &Object, fd: i32, name: &str) -> PyResult<Owned> {
    let (settings, is_output) = (settings(), fd != 0);
    // A host's own output must not overtake the script's, so there nothing waits in a buffer past the end of a line.
    let (is_buffered, is_shared) = (!settings.unbuffered, !settings.owns_process);
    let (mode, buffering) = (if is_output { "w" } else { "r" }, if is_output && !is_buffered { 0 } else { -1 });
    let call = |function: &Str, arguments: Owned| io.call_method(function, arguments.extract::<&Tuple>()?.as_slice());
    let buffer = call(name!("open"), (fd, format!("{mode}b"), buffering, (), (), (), false).into_py()?)?;
    let raw = if buffering == 0 { buffer.clone() } else { buffer.get_attr(name!("raw"))? };
    raw.set_attr(name!("name"), &*Str::format(format_args!("<{name}>"))?)?;
    let by_line = is_buffered && (fd == 2 || is_shared || raw.call_method(name!("isatty"), &[])?.is_true()?);
    let encoding = settings.stream_encoding.as_deref().unwrap_or_else(|| default_encoding(fd));
    let newline = (!os::facts::LINES_END_IN_CRLF).then_some("\n");
    let errors = if fd == 2 { "backslashreplace" } else { settings.stream_errors.as_deref().unwrap_or("strict") };
    let stream = call(name!("TextIOWrapper"), (buffer, encoding, errors, newline, by_line, !is_buffered).into_py()?)?;
    stream.set_attr(name!("mode"), &*Str::new(mode)?).map(|()| stream)
}

/// Output is not buffered at all, so that the host has all of it when a call returns.
fn wrap_for_host(io: &Object, raw: Owned, fd: i32, name: &str) -> PyResult<Owned> {
    raw.set_attr(name!("name"), &*Str::format(format_args!("<{name}>"))?)?;
    let buffer = if fd == 0 { io.call_method(name!("BufferedReader"), &[&raw])? } else { raw };
    let errors = if fd == 2 { "backslashreplace" } else { "strict" };
    let arguments = (buffer, "utf-8", errors, (fd != 0).then_some("\n"), false, true).into_py()?;
    let stream = io.call_method(name!("TextIOWrapper"), arguments.extract::<&Tuple>()?.as_slice())?;
    stream.set_attr(name!("mode"), if fd == 0 { name!("r") } else { name!("w") }).map(|()| stream)
}

/// A stream of `sys`, unless it is missing or `None`.
pub fn find(name: &Str) -> PyResult<Option<Owned>> {
    Ok(sys_attribute(name)?.filter(|stream| !stream.is_none()))
}

/// Calls a stream's `readline`, which has to give a string or bytes.
pub fn read_line(stream: &Object, arguments: &[&Object]) -> PyResult<Owned> {
    let line = stream.call_method(name!("readline"), arguments)?;
    if !line.is_a::<Str>() && !line.is_a::<Bytes>() {
        return Err(raise!(TypeError, "object.readline() returned non-string"));
    }
    Ok(line)
}

/// The next line without its ending, as `input` gives it.
pub fn read_entry(stream: &Object) -> PyResult<Owned> {
    let line = read_line(stream, &[])?;
    if line.length()? == 0 {
        return Err(raise!(EOFError, "EOF when reading a line"));
    }
    let newline = if line.is_a::<Str>() { name!("\n").to_object() } else { Bytes::new(b"\n")?.into_object() };
    line.call_method(name!("removesuffix"), &[&newline])
}

pub fn write(stream: &Object, text: &str) -> PyResult<()> {
    stream.call_method(name!("write"), &[&*Str::new(text)?]).map(drop)
}

/// Writes to `sys.stderr`, or straight to the descriptor if that fails.
pub fn write_error(text: &str) {
    write_to(name!("stderr"), 2, text);
}

/// Writes to a stream of `sys`, or if that fails, straight to its descriptor or to the host that stands in for it.
pub fn write_to(name: &Str, fd: i32, text: &str) {
    let written = find(name).and_then(|stream| stream.map(|stream| write(&stream, text)).transpose());
    if written.map_err(Raised::clear) != Ok(Some(())) {
        match &host::services().write {
            Some(write) => write(fd, text.as_bytes()).unwrap_or_else(Raised::clear),
            None => _ = os::signal::without_write_signals(|| os::descriptor::write(fd, text.as_bytes())),
        }
    }
}

/// Like [`find`], but a stream that start-up has yet to make is not made for this.
fn existing(name: &Str) -> Option<Owned> {
    instance().sys.get()?.get_str(name).filter(|stream| !stream.is_none())
}

fn flush_one(name: &Str) -> PyResult<()> {
    let Some(stream) = existing(name) else { return Ok(()) };
    let is_closed = stream.get_attr(name!("closed")).and_then(|closed| closed.is_true()).map_err(Raised::clear);
    if is_closed == Ok(true) { Ok(()) } else { stream.call_method(name!("flush"), &[]).map(drop) }
}

pub fn flush_quietly(name: &Str) {
    flush_one(name).unwrap_or_else(Raised::clear);
}

/// Closes the standard output after a flush has failed, so that its finalizer does not report the same again.
pub fn abandon_output() {
    if let Some(stream) = existing(name!("stdout")) {
        stream.call_method(name!("close"), &[]).map(drop).unwrap_or_else(Raised::clear);
    }
    flush_quietly(name!("stderr"));
}

/// Flushes both output streams, and tells whether that worked.
pub fn flush() -> bool {
    let complain =
        |raised| report_unraisable(raised, format_args!("Exception ignored while flushing sys.stdout"), None);
    flush_one(name!("stdout")).map_err(complain).is_ok() & flush_one(name!("stderr")).map_err(Raised::clear).is_ok()
}
