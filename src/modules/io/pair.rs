//! `BufferedRWPair`: a reader and a writer as one stream.

use super::base::{BufferedStream, require};
use super::buffered_types::{DEFAULT_SIZE, Reader, Writer};
use super::forward::forward_methods;
use super::uninitialized;
use crate::object::then_always;
use crate::prelude::*;

#[layout]
#[derive(Default)]
pub struct Pair {
    base: BufferedStream,
    reader: Field,
    writer: Field,
}

forward_methods!(PAIR_READING for Pair, reader: readable; read peek read1 readinto readinto1);
forward_methods!(PAIR_WRITING for Pair, writer: flush writable; write);

/// Two raw streams, one for each direction, as one buffered stream.
#[class(name = "_io.BufferedRWPair", base = BufferedStream, flags(BASE_TYPE), include(PAIR_READING, PAIR_WRITING))]
impl Pair {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        Self::default().allocate_as(class)
    }

    #[slot]
    fn init(&self, reader: &Object, writer: &Object, #[default(DEFAULT_SIZE)] buffer_size: isize) -> PyResult<()> {
        require(reader, name!("readable"))?;
        require(writer, name!("writable"))?;
        let size = buffer_size.into_py()?;
        self.reader.set(Object::call(Reader::type_object(), &[reader, &size])?);
        self.writer.set(Object::call(Writer::type_object(), &[writer, &size])?);
        Ok(())
    }

    fn reader(&self) -> PyResult<Owned> {
        self.reader.get().ok_or_else(uninitialized)
    }

    fn writer(&self) -> PyResult<Owned> {
        self.writer.get().ok_or_else(uninitialized)
    }

    /// Closes both streams.
    #[method]
    fn close(&self) -> PyResult<()> {
        then_always(self.writer()?.call_method(name!("close"), &[]).map(drop), || {
            self.reader()?.call_method(name!("close"), &[]).map(drop)
        })
    }

    /// Whether either stream is a terminal.
    #[method]
    fn isatty(&self) -> PyResult<bool> {
        let ask = |stream: Owned| stream.call_method(name!("isatty"), &[])?.is_true();
        Ok(ask(self.writer()?)? || ask(self.reader()?)?)
    }

    /// Whether the stream for writing has been closed.
    #[getter]
    fn closed(&self) -> PyResult<Owned> {
        self.writer()?.get_attr(name!("closed"))
    }
}
