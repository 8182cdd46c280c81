//! The objects that compress and decompress a piece at a time.

use std::cell::Cell;

use libz_rs_sys::{Z_NEED_DICT, Z_NO_FLUSH, Z_STREAM_ERROR, Z_SYNC_FLUSH};

use super::library::{Code, Stream, failure};
use super::{COMPRESSING, DECOMPRESSING};
use crate::modules::compression::{Coder, Decoder, READER, Reader, Status};
use crate::modules::foreign::Exclusive;
use crate::prelude::*;
use crate::types::bytes::BytesLike;

/// There is no stream once it has been finished.
type Shared = Exclusive<Option<Stream>>;

fn duplicate(stream: &mut Option<Stream>) -> PyResult<Shared> {
    let stream = stream.as_mut().ok_or_else(|| raise!(ValueError, "Inconsistent stream state"))?;
    stream
        .duplicate()
        .map(|copy| Shared::new(Some(copy)))
        .map_err(|status| failure(status, "while copying a stream", None))
}

fn refuse_options(status: Code) -> Raised {
    if status == Z_STREAM_ERROR {
        raise!(ValueError, "Invalid initialization option")
    } else {
        failure(status, "while creating a stream", None)
    }
}

#[layout]
pub struct Compressor {
    base: Object,
    shared: Shared,
}

/// Compresses data that arrives in pieces.
#[class(name = "zlib.Compress", flags(DISALLOW_INSTANTIATION))]
impl Compressor {
    pub fn new(stream: Result<Stream, Code>, dictionary: Option<&[u8]>) -> PyResult<Owned<Self>> {
        let mut stream = stream.map_err(refuse_options)?;
        dictionary.map(|dictionary| stream.set_dictionary(dictionary)).transpose()?;
        Self { base: Object::blank(), shared: Shared::new(Some(stream)) }.allocate()
    }

    fn feed(&self, mut data: &[u8], mode: i32, activity: &str) -> PyResult<HeapVec<u8>> {
        self.shared.with(|slot| {
            let (stream, mut out) =
                (slot.as_mut().ok_or_else(|| failure(Z_STREAM_ERROR, activity, None))?, HeapVec::new());
            match stream.pump(&mut data, &mut out, usize::MAX, mode)? {
                Status::Ended => *slot = None,
                Status::Failed(code) => return Err(stream.failure(code as i32, activity)),
                _ => {}
            }
            Ok(out)
        })
    }

    /// Takes more data, and gives as much of the result as is ready.
    #[method]
    fn compress(&self, data: BytesLike<'_>) -> PyResult<HeapVec<u8>> {
        self.feed(&data, Z_NO_FLUSH, COMPRESSING)
    }

    /// Gives what has been held back. Z_FINISH, the default mode, also ends the stream.
    #[method]
    fn flush(&self, #[default(4)] mode: i32) -> PyResult<HeapVec<u8>> {
        if mode == Z_NO_FLUSH { Ok(HeapVec::new()) } else { self.feed(&[], mode, "while flushing") }
    }

    /// A compressor in the same state.
    #[method]
    fn copy(&self) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), shared: self.shared.with(duplicate)? }.allocate()
    }

    #[method]
    fn __copy__(&self) -> PyResult<Owned<Self>> {
        self.copy()
    }

    #[method]
    fn __deepcopy__(&self, #[name("memo")] _memo: &Object) -> PyResult<Owned<Self>> {
        self.copy()
    }
}

fn start_inflating(window: i32, dictionary: Option<&Object>) -> PyResult<Stream> {
    if dictionary.is_some_and(|dictionary| !dictionary.has_buffer()) {
        return Err(raise!(TypeError, "zdict argument must support the buffer protocol"));
    }
    let mut stream = Stream::inflating(window).map_err(refuse_options)?;
    // A raw stream has no header to ask for the dictionary.
    if let (Some(dictionary), ..0) = (dictionary, window) {
        stream.set_dictionary(&dictionary.buffer()?)?;
    }
    Ok(stream)
}

/// Inflates the start of `input`, and tells whether the stream has ended.
fn inflate(
    stream: &mut Stream,
    dictionary: Option<&Object>,
    input: &mut &[u8],
    out: &mut HeapVec<u8>,
    limit: usize,
) -> PyResult<bool> {
    match (stream.pump(input, out, limit, Z_SYNC_FLUSH)?, dictionary) {
        (Status::Failed(code), Some(dictionary)) if code as i32 == Z_NEED_DICT => {
            stream.set_dictionary(&dictionary.buffer()?)?;
            inflate(stream, None, input, out, limit)
        }
        (Status::Failed(code), _) => Err(stream.failure(code as i32, DECOMPRESSING)),
        (status, _) => Ok(status == Status::Ended),
    }
}

#[layout]
pub struct Decompressor {
    base: Object,
    shared: Shared,
    dictionary: Field,
    /// What came after the end of the stream.
    unused: Held<Bytes>,
    tail: Held<Bytes>,
    is_at_end: Cell<bool>,
}

/// Decompresses data that arrives in pieces. Input that a call leaves in `unconsumed_tail` must be passed again.
#[class(
    name = "zlib.Decompress",
    flags(DISALLOW_INSTANTIATION),
    fields = fields!(Decompressor: c"unconsumed_tail" readonly tail, c"unused_data" readonly unused)
)]
impl Decompressor {
    pub fn new(window: i32, dictionary: Option<&Object>) -> PyResult<Owned<Self>> {
        Self {
            base: Object::blank(),
            shared: Shared::new(Some(start_inflating(window, dictionary)?)),
            dictionary: Field::new(dictionary.map(Object::to_object)),
            unused: Held::new(Bytes::empty().retain()),
            tail: Held::new(Bytes::empty().retain()),
            is_at_end: false.into(),
        }
        .allocate()
    }

    /// What is left of the input becomes the tail, or once the stream has ended is set aside as unused.
    fn run(&self, stream: &mut Stream, mut input: &[u8], limit: usize) -> PyResult<HeapVec<u8>> {
        let mut out = HeapVec::new();
        let outcome = inflate(stream, self.dictionary.get().as_deref(), &mut input, &mut out, limit);
        if outcome == Ok(true) {
            self.is_at_end.set(true);
            self.unused.set(Bytes::concat(&[self.unused.get().as_slice(), std::mem::take(&mut input)])?);
        }
        self.tail.set(Bytes::new(input)?);
        outcome.map(|_| out)
    }

    /// Takes more data, and gives what it stands for: at most `max_length` bytes, unless that is zero.
    #[method]
    fn decompress(
        &self,
        data: BytesLike<'_>,
        #[named]
        #[default(0)]
        max_length: isize,
    ) -> PyResult<HeapVec<u8>> {
        let limit = usize::try_from(max_length).map_err(|_| raise!(ValueError, "max_length must be non-negative"))?;
        self.shared.with(|stream| {
            let stream = stream.as_mut().ok_or_else(|| failure(Z_STREAM_ERROR, DECOMPRESSING, None))?;
            self.run(stream, &data, if limit == 0 { usize::MAX } else { limit })
        })
    }

    /// Gives all that the input so far still stands for. `length` is a guess at its size.
    #[method]
    fn flush(&self, #[default(16384)] length: isize) -> PyResult<HeapVec<u8>> {
        if length <= 0 {
            return Err(raise!(ValueError, "length must be greater than zero"));
        }
        self.shared.with(|slot| {
            let Some(stream) = slot else { return Ok(HeapVec::new()) };
            let out = self.run(stream, self.tail.get().as_slice(), usize::MAX)?;
            slot.take_if(|_| self.eof());
            Ok(out)
        })
    }

    /// Whether the end of the compressed stream has been reached.
    #[getter]
    fn eof(&self) -> bool {
        self.is_at_end.get()
    }

    /// A decompressor in the same state.
    #[method]
    fn copy(&self) -> PyResult<Owned<Self>> {
        Self {
            base: Object::blank(),
            shared: self.shared.with(duplicate)?,
            dictionary: Field::new(self.dictionary.get()),
            unused: Held::new(self.unused.get()),
            tail: Held::new(self.tail.get()),
            is_at_end: self.eof().into(),
        }
        .allocate()
    }

    #[method]
    fn __copy__(&self) -> PyResult<Owned<Self>> {
        self.copy()
    }

    #[method]
    fn __deepcopy__(&self, #[name("memo")] _memo: &Object) -> PyResult<Owned<Self>> {
        self.copy()
    }
}

/// A stream with a copy of its dictionary.
struct Inflation(Stream, Option<Owned<Bytes>>);

impl Decoder for Inflation {
    fn decode(&mut self, input: &mut &[u8], out: &mut HeapVec<u8>, limit: usize) -> PyResult<bool> {
        inflate(&mut self.0, self.1.as_deref().map(Bytes::as_object), input, out, limit)
    }
}

#[layout]
pub struct BufferingDecompressor {
    base: Reader,
}

/// Decompresses data that arrives in pieces, and keeps what it has not used yet.
#[class(name = "zlib._ZlibDecompressor", include(READER))]
impl BufferingDecompressor {
    #[slot]
    fn new(
        class: &Type,
        #[named]
        #[default(15)]
        wbits: i32,
        zdict: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        let stream = start_inflating(wbits, zdict)?;
        let dictionary = zdict.map(|dictionary| Bytes::new(&dictionary.buffer()?)).transpose()?;
        Self { base: Reader::over(Inflation(stream, dictionary)) }.allocate_as(class)
    }
}
