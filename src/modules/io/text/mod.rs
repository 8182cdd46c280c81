//! `TextIOWrapper`: text over a stream of bytes. This file has its set-up and writing.

mod codec;
mod position;
mod reading;

use std::cell::{Cell, RefCell};

use codec::Codec;

use super::base::TextStream;
use super::buffered::Buffered;
use super::buffered_types::Reader;
use super::forward::forward_methods;
use super::newlines::{Newline, find_either};
use super::{call_uninterrupted, cannot_pickle, closed_file, show_once, uninitialized, unsupported};
use crate::object::boundary::assigned_flag;
use crate::object::then_always;
use crate::prelude::*;

const DEFAULT_CHUNK_SIZE: usize = 8 << 10;

#[layout]
#[derive(Default)]
pub struct TextWrapper {
    base: TextStream,
    buffer: Field,
    codec: Field<Codec>,
    is_detached: Cell<bool>,
    line_buffering: Cell<bool>,
    write_through: Cell<bool>,
    is_seekable: Cell<bool>,
    has_read1: Cell<bool>,
    finalizing: Cell<bool>,
    chunk_size: Cell<usize>,
    /// Encoded text that the buffer has not been given yet.
    pending: RefCell<HeapVec<u8>>,
    /// The latest chunk of text, and how much of it has been read.
    decoded: Field<Str>,
    used: Cell<usize>,
    /// Whether chunks are recorded for `tell`, which iteration does without.
    is_telling: Cell<bool>,
    /// The bytes from which `decoded` comes, when a decoder that holds nothing starts with these flags.
    source: Field<Bytes>,
    source_flags: Cell<u64>,
}

fn parse_newline(argument: Option<&Str>) -> PyResult<Newline> {
    argument.map(Str::to_c_str).transpose()?;
    Newline::parse(argument)
        .ok_or_else(|| raise!(ValueError, "illegal newline value: {}", argument.unwrap_or(name!(""))))
}

fn resolve(encoding: &Str) -> PyResult<Owned<Str>> {
    if *encoding == *"locale" { Str::new(&crate::os::locale::encoding()) } else { Ok(encoding.retain()) }
}

impl TextWrapper {
    #[inline]
    fn current_codec(&self) -> PyResult<Owned<Codec>> {
        self.codec.get().ok_or_else(uninitialized)
    }

    #[inline]
    fn attached(&self) -> PyResult<Owned> {
        self.buffer.get().ok_or_else(|| match self.is_detached.get() {
            true => raise!(ValueError, "underlying buffer has been detached"),
            false => uninitialized(),
        })
    }

    /// The codec of a stream that is open.
    #[inline]
    fn begin(&self) -> PyResult<Owned<Codec>> {
        let buffer = self.attached()?;
        let is_closed = match Buffered::exactly(&buffer) {
            Some(buffered) if self.is_exact::<Self>() => buffered.is_closed()?,
            _ => super::base::is_closed(self)?,
        };
        if is_closed { Err(closed_file()) } else { self.current_codec() }
    }

    #[inline]
    fn forget_decoded(&self) {
        self.decoded.set(None);
        self.used.set(0);
        self.source.set(None);
    }

    fn write_to_buffer(&self, data: &[u8]) -> PyResult<()> {
        let buffer = self.attached()?;
        match Buffered::exactly(&buffer) {
            Some(native) if !native.is_a::<Reader>() && !native.dict.is_set() => {
                native.begin("write to")?.write(data).map(drop)
            }
            _ => call_uninterrupted(&buffer, name!("write"), &[&*data.into_py()?]).map(drop),
        }
    }

    #[inline]
    fn pass_on(&self) -> PyResult<()> {
        if self.pending.borrow().is_empty() {
            return Ok(());
        }
        // Other threads, and the buffer itself, may write more in the meantime.
        let mut data = self.pending.take();
        self.write_to_buffer(&data)?;
        let mut pending = self.pending.borrow_mut();
        if pending.capacity() == 0 {
            data.clear();
            *pending = data;
        }
        Ok(())
    }

    #[inline]
    fn queue(&self, data: &[u8]) -> PyResult<()> {
        if data.len() >= self.chunk_size.get() {
            while !self.pending.borrow().is_empty() {
                self.pass_on()?;
            }
            return self.write_to_buffer(data);
        }
        self.pending.borrow_mut().extend_from_slice(data)
    }

    fn call_flush(&self) -> PyResult<()> {
        self.call_method(name!("flush"), &[]).map(drop)
    }

    fn install(&self, buffer: &Object, encoding: &Str, errors: &Str, newline: Newline) -> PyResult<()> {
        let codec = Codec::new(buffer, &*resolve(encoding)?, errors, newline)?;
        if self.is_seekable.get() {
            codec.join_stream(buffer)?;
        }
        self.codec.set(codec);
        Ok(())
    }
}

forward_methods!(FORWARDED for TextWrapper, attached: seekable readable writable fileno isatty);

/// Text over a buffered stream of bytes.
///
/// With a `newline` of None, any line ending is read as `\n`. With "", any ending is recognized but left as it is. With
/// `\n`, `\r` or `\r\n`, only that ends a line, and it is what `\n` is written as. `line_buffering` flushes after each
/// line, and `write_through` passes each write straight to the buffer.
#[class(
    name = "_io.TextIOWrapper", base = TextStream, flags(BASE_TYPE),
    include(FORWARDED, reading::READING, position::POSITION)
)]
impl TextWrapper {
    #[slot]
    pub(super) fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::default().allocate_as(class)
    }

    #[slot]
    pub(super) fn init(
        &self,
        #[named] buffer: &Object,
        #[default(None)] encoding: Option<&Str>,
        #[default(None)] errors: Option<&Str>,
        #[default(None)] newline: Option<&Str>,
        #[default(false)] line_buffering: bool,
        #[default(false)] write_through: bool,
    ) -> PyResult<()> {
        self.is_detached.set(false);
        drop((self.buffer.take(), self.codec.take(), self.pending.take()));
        self.forget_decoded();
        let encoding =
            encoding.map_or_else(|| Str::new(super::default_encoding(1)?), |encoding| Ok(encoding.retain()))?;
        if let Some(errors) = errors
            && *errors != *"strict"
            && crate::runtime::sys_flag(name!("dev_mode"))?
        {
            crate::runtime::import_from("_codecs", name!("lookup_error"))?.call(&[errors])?;
        }
        let newline = parse_newline(newline)?;
        self.chunk_size.set(DEFAULT_CHUNK_SIZE);
        self.line_buffering.set(line_buffering);
        self.write_through.set(write_through);
        self.is_seekable.set(buffer.call_method(name!("seekable"), &[])?.is_true()?);
        self.is_telling.set(self.is_seekable.get());
        self.has_read1.set(buffer.has_attr(name!("read1"))?);
        self.install(buffer, &encoding, errors.unwrap_or(name!("strict")), newline)?;
        self.buffer.set(buffer.retain());
        Ok(())
    }

    /// Flushes the stream and changes the settings that are given.
    #[method]
    fn reconfigure(
        &self,
        #[keyword]
        #[default(None)]
        encoding: Option<&Str>,
        #[default(None)] errors: Option<&Str>,
        newline: Option<&Object>,
        #[default(None)] line_buffering: Option<i64>,
        #[default(None)] write_through: Option<i64>,
    ) -> PyResult<()> {
        let old = self.current_codec()?;
        if let Some(name) = encoding.map(Str::to_str).transpose()?.filter(|name| name.contains('\0')) {
            return Err(raise!(LookupError, "unknown encoding: {name}"));
        }
        let changes_codec = encoding.is_some() || errors.is_some() || newline.is_some();
        let newline = newline
            .map(|newline| parse_newline(newline.unless_none().map(Object::extract).transpose()?))
            .transpose()?;
        if changes_codec && self.decoded.is_set() {
            return Err(unsupported(
                "It is not possible to set the encoding or newline of stream after the first read",
            ));
        }
        self.call_flush()?;
        if changes_codec {
            let errors = errors.unwrap_or(if encoding.is_some() { name!("strict") } else { &old.errors });
            self.install(
                &*self.attached()?,
                encoding.unwrap_or(&old.encoding),
                errors,
                newline.unwrap_or(old.newline),
            )?;
        }
        line_buffering.inspect(|&flag| self.line_buffering.set(flag != 0));
        write_through.inspect(|&flag| self.write_through.set(flag != 0));
        Ok(())
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        let encoding = self.current_codec()?.encoding.repr()?;
        show_once(self, || {
            let mut text = StrBuilder::new();
            write!(text, "<{}", self.type_name())?;
            for field in [name!("name"), name!("mode")] {
                if let Some(value) = self.find_attr(field).catch(exc::ValueError)?.flatten() {
                    write!(text, " {field}={}", value.repr()?)?;
                }
            }
            write!(text, " encoding={encoding}>")?;
            text.finish()
        })
    }

    /// Writes a string, and returns its length.
    #[method]
    fn write(&self, text: &Str) -> PyResult<usize> {
        let codec = self.begin()?;
        if !codec.can_write {
            return Err(unsupported("not writable"));
        }
        codec.encode(&*codec.newline.expand(text)?, |data| self.queue(data))?;
        let ends_line = self.line_buffering.get() && find_either(text.units(), 0..text.len(), *b"\n\r").is_some();
        if ends_line || self.write_through.get() || self.pending.borrow().len() >= self.chunk_size.get() {
            self.pass_on()?;
        }
        if ends_line {
            self.attached()?.call_method(name!("flush"), &[])?;
        }
        if codec.can_read {
            // Where there are no positions, what was read ahead is not written over.
            if self.is_seekable.get() {
                self.forget_decoded();
            }
            codec.restart_decoder()?;
        }
        Ok(text.len())
    }

    /// Passes on what is being held back, and flushes the buffer.
    #[method]
    fn flush(&self) -> PyResult<Owned> {
        self.begin()?;
        self.is_telling.set(self.is_seekable.get());
        self.pass_on()?;
        self.attached()?.call_method(name!("flush"), &[])
    }

    /// Flushes the stream and closes the buffer, unless that is closed already.
    #[method]
    fn close(&self) -> PyResult<()> {
        // Asking can run code that detaches the buffer.
        if self.closed()?.is_true()? || self.is_detached.get() {
            return Ok(());
        }
        if self.finalizing.get() && self.attached()?.call_method(name!("_dealloc_warn"), &[self]).is_err() {
            Raised.clear();
        }
        then_always(self.call_flush(), || self.attached()?.call_method(name!("close"), &[]).map(drop))
    }

    /// Flushes the stream, gives up the buffer, and returns it.
    #[method]
    fn detach(&self) -> PyResult<Owned> {
        let buffer = self.attached().and_then(|_| self.call_flush()).and_then(|()| self.attached())?;
        self.is_detached.set(true);
        self.buffer.set(None);
        Ok(buffer)
    }

    /// Sets the size in bytes, by default to the buffer's position, and returns it.
    #[method]
    fn truncate(&self, #[default(none())] pos: &Object) -> PyResult<Owned> {
        self.attached().and_then(|_| self.call_flush())?;
        self.attached()?.call_method(name!("truncate"), &[pos])
    }

    #[method]
    fn __getstate__(&self) -> PyResult<()> {
        Err(cannot_pickle(self))
    }

    /// The stream of bytes.
    #[getter]
    fn buffer(&self) -> Owned {
        self.buffer.get_or_none()
    }

    /// The buffer's name.
    #[getter]
    fn name(&self) -> PyResult<Owned> {
        self.attached()?.get_attr(name!("name"))
    }

    /// Whether the buffer has been closed.
    #[getter]
    fn closed(&self) -> PyResult<Owned> {
        self.attached()?.get_attr(name!("closed"))
    }

    /// The name of the encoding.
    #[getter]
    fn encoding(&self) -> Option<Owned<Str>> {
        self.codec.get().map(|codec| codec.encoding.clone())
    }

    /// The name of the handler for errors in encoding and decoding.
    #[getter]
    fn errors(&self) -> PyResult<Owned<Str>> {
        Ok(self.current_codec()?.errors.clone())
    }

    /// The line endings read so far: None, a string or a tuple.
    #[getter]
    fn newlines(&self) -> PyResult<Owned> {
        self.current_codec()?.endings.seen()
    }

    /// Whether each line is flushed.
    #[getter]
    fn line_buffering(&self) -> bool {
        self.line_buffering.get()
    }

    /// Whether each write goes straight to the buffer.
    #[getter]
    fn write_through(&self) -> bool {
        self.write_through.get()
    }

    #[getter]
    fn _CHUNK_SIZE(&self) -> PyResult<usize> {
        self.attached().map(|_| self.chunk_size.get())
    }

    #[setter]
    fn set__CHUNK_SIZE(&self, size: &Object) -> PyResult<()> {
        self.attached()?;
        let size = size.to_isize_or(exc::ValueError)?;
        if size <= 0 {
            return Err(raise!(ValueError, "a strictly positive integer is required"));
        }
        self.chunk_size.set(size as usize);
        Ok(())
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
