//! The objects that compress and decompress a piece at a time.

use std::cell::{Cell, RefCell};

use libz_rs_sys::{Z_BUF_ERROR, Z_NEED_DICT, Z_NO_FLUSH, Z_OK, Z_STREAM_END, Z_STREAM_ERROR, Z_SYNC_FLUSH};

use super::stream::{Status, Stream, failure};
use super::{COMPRESSING, DECOMPRESSING};
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::runtime::threads::RecursiveLock;
use crate::types::bytes::BytesLike;

/// A stream that threads take turns with. There is none once it has been finished.
#[derive(Traverse)]
struct Shared {
    #[untraced]
    stream: RefCell<Option<Stream>>,
    lock: RecursiveLock,
}

impl Shared {
    fn new(stream: Stream) -> Self {
        Self { stream: Some(stream).into(), lock: RecursiveLock::default() }
    }

    fn with<R>(&self, work: impl FnOnce(&mut Option<Stream>) -> PyResult<R>) -> PyResult<R> {
        self.lock.acquire(Deadline::after(None))?;
        let stream =
            self.stream.try_borrow_mut().map_err(|_| raise!(RuntimeError, "reentrant call inside a zlib stream"));
        let result = stream.and_then(|mut stream| work(&mut stream));
        self.lock.release();
        result
    }
}

fn duplicate(stream: &mut Option<Stream>) -> PyResult<Shared> {
    let stream = stream.as_mut().ok_or_else(|| raise!(ValueError, "Inconsistent stream state"))?;
    stream.duplicate().map(Shared::new).map_err(|status| failure(status, "while copying a stream", None))
}

fn refuse_options(status: Status) -> Raised {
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
    pub fn new(stream: Result<Stream, Status>, dictionary: Option<&[u8]>) -> PyResult<Owned<Self>> {
        let mut stream = stream.map_err(refuse_options)?;
        dictionary.map(|dictionary| stream.set_dictionary(dictionary)).transpose()?;
        Self { base: Object::blank(), shared: Shared::new(stream) }.allocate()
    }

    fn feed(&self, mut data: &[u8], mode: i32, activity: &str) -> PyResult<HeapVec<u8>> {
        self.shared.with(|slot| {
            let (stream, mut out) =
                (slot.as_mut().ok_or_else(|| failure(Z_STREAM_ERROR, activity, None))?, HeapVec::new());
            match stream.pump(&mut data, &mut out, usize::MAX, mode)? {
                Z_OK | Z_BUF_ERROR => {}
                Z_STREAM_END => *slot = None,
                status => return Err(stream.failure(status, activity)),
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

/// What the two kinds of decompressor have in common.
#[derive(Traverse)]
struct Inflation {
    shared: Shared,
    dictionary: Field,
    /// What came after the end of the stream.
    unused: Held<Bytes>,
    is_at_end: Cell<bool>,
}

impl Inflation {
    fn new(window: i32, dictionary: Option<&Object>) -> PyResult<Self> {
        if dictionary.is_some_and(|dictionary| !dictionary.has_buffer()) {
            return Err(raise!(TypeError, "zdict argument must support the buffer protocol"));
        }
        let mut stream = Stream::inflating(window).map_err(refuse_options)?;
        // A raw stream has no header to ask for the dictionary.
        if let (Some(dictionary), ..0) = (dictionary, window) {
            stream.set_dictionary(&dictionary.buffer()?)?;
        }
        let (dictionary, unused) = (Field::new(dictionary.map(Object::to_object)), Held::new(Bytes::new(&[])?));
        Ok(Self { shared: Shared::new(stream), dictionary, unused, is_at_end: false.into() })
    }

    /// Inflates the start of `input`. Once the stream ends, the rest is set aside as unused.
    fn run(
        &self,
        stream: &mut Option<Stream>,
        input: &mut &[u8],
        out: &mut HeapVec<u8>,
        limit: usize,
    ) -> PyResult<Result<(), Status>> {
        let Some(stream) = stream else { return Ok(Err(Z_STREAM_ERROR)) };
        let mut status = stream.pump(input, out, limit, Z_SYNC_FLUSH)?;
        if let (Z_NEED_DICT, Some(dictionary)) = (status, self.dictionary.get()) {
            stream.set_dictionary(&dictionary.buffer()?)?;
            status = stream.pump(input, out, limit, Z_SYNC_FLUSH)?;
        }
        if status == Z_STREAM_END {
            self.is_at_end.set(true);
            self.unused.set(Bytes::concat(&[self.unused.get().as_slice(), std::mem::take(input)])?);
        }
        Ok(if matches!(status, Z_OK | Z_BUF_ERROR | Z_STREAM_END) { Ok(()) } else { Err(status) })
    }
}

fn damaged(stream: Option<&Stream>, status: Status) -> Raised {
    stream.map_or_else(|| failure(status, DECOMPRESSING, None), |stream| stream.failure(status, DECOMPRESSING))
}

#[layout]
pub struct Decompressor {
    base: Object,
    inflation: Inflation,
    tail: Held<Bytes>,
}

/// Decompresses data that arrives in pieces. Input that a call leaves in `unconsumed_tail` must be passed again.
#[class(
    name = "zlib.Decompress",
    flags(DISALLOW_INSTANTIATION),
    fields = fields!(Decompressor: c"unconsumed_tail" readonly tail, c"unused_data" readonly inflation.unused)
)]
impl Decompressor {
    pub fn new(window: i32, dictionary: Option<&Object>) -> PyResult<Owned<Self>> {
        Self {
            base: Object::blank(),
            inflation: Inflation::new(window, dictionary)?,
            tail: Held::new(Bytes::new(&[])?),
        }
        .allocate()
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
        self.inflation.shared.with(|stream| {
            let (mut input, mut out) = (&*data, HeapVec::new());
            let outcome =
                self.inflation.run(stream, &mut input, &mut out, if limit == 0 { usize::MAX } else { limit })?;
            self.tail.set(Bytes::new(input)?);
            outcome.map(|()| out).map_err(|status| damaged(stream.as_ref(), status))
        })
    }

    /// Gives all that the input so far still stands for. `length` is a guess at its size.
    #[method]
    fn flush(&self, #[default(16384)] length: isize) -> PyResult<HeapVec<u8>> {
        if length <= 0 {
            return Err(raise!(ValueError, "length must be greater than zero"));
        }
        self.inflation.shared.with(|stream| {
            let (tail, mut out) = (self.tail.get(), HeapVec::new());
            let mut input = tail.as_slice();
            let outcome = self.inflation.run(stream, &mut input, &mut out, usize::MAX)?;
            self.tail.set(Bytes::new(input)?);
            if let (Some(stream), Err(status)) = (&*stream, outcome) {
                return Err(stream.failure(status, DECOMPRESSING));
            }
            stream.take_if(|_| self.eof());
            Ok(out)
        })
    }

    /// Whether the end of the compressed stream has been reached.
    #[getter]
    fn eof(&self) -> bool {
        self.inflation.is_at_end.get()
    }

    /// A decompressor in the same state.
    #[method]
    fn copy(&self) -> PyResult<Owned<Self>> {
        let inflation = Inflation {
            shared: self.inflation.shared.with(duplicate)?,
            dictionary: Field::new(self.inflation.dictionary.get()),
            unused: Held::new(self.inflation.unused.get()),
            is_at_end: self.eof().into(),
        };
        Self { base: Object::blank(), inflation, tail: Held::new(self.tail.get()) }.allocate()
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

#[layout]
pub struct BufferingDecompressor {
    base: Object,
    inflation: Inflation,
    /// Where the unused part of `pending` starts, if the last call stopped at its limit.
    backlog: Cell<Option<usize>>,
    pending: RefCell<HeapVec<u8>>,
}

/// Decompresses data that arrives in pieces, and keeps what it has not used yet.
#[class(name = "zlib._ZlibDecompressor", fields = fields!(BufferingDecompressor: c"unused_data" readonly inflation.unused))]
impl BufferingDecompressor {
    #[slot]
    fn new(
        _class: &Type,
        #[named]
        #[default(15)]
        wbits: i32,
        zdict: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        let (backlog, pending) = Default::default();
        Self { base: Object::blank(), inflation: Inflation::new(wbits, zdict)?, backlog, pending }.allocate()
    }

    /// Takes more data, and gives what it stands for: at most `max_length` bytes, unless that is negative.
    #[method]
    fn decompress(&self, #[named] data: BytesLike<'_>, #[default(-1)] max_length: isize) -> PyResult<HeapVec<u8>> {
        self.inflation.shared.with(|stream| {
            if self.eof() {
                return Err(raise!(EOFError, "End of stream already reached"));
            }
            let (mut pending, mut out, limit) =
                (self.pending.take(), HeapVec::new(), usize::try_from(max_length).unwrap_or(usize::MAX));
            let start = self.backlog.take().unwrap_or(0);
            pending.extend_from_slice(&data)?;
            let mut input = &pending[start..];
            self.inflation
                .run(stream, &mut input, &mut out, limit)?
                .map_err(|status| damaged(stream.as_ref(), status))?;
            if !self.eof() && (!input.is_empty() || out.len() == limit) {
                // The used input is dropped only when it is the larger part, so that little is copied.
                let (used, left) = (pending.len() - input.len(), input.len());
                self.backlog.set(Some(if used > left { 0 } else { used }));
                self.pending.replace(if used > left { HeapVec::from_slice(input)? } else { pending });
            }
            Ok(out)
        })
    }

    /// Whether the end of the compressed stream has been reached.
    #[getter]
    fn eof(&self) -> bool {
        self.inflation.is_at_end.get()
    }

    /// Whether `decompress` can give no more without more data.
    #[getter]
    fn needs_input(&self) -> bool {
        !self.eof() && self.backlog.get().is_none()
    }
}
