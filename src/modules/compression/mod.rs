//! The formats of compression, and what they share: feeding a library in bounded pieces, and keeping the input that a
//! decompressor has not got to.

#[cfg(feature = "bz2")]
pub mod bz2;
#[cfg(feature = "lzma")]
pub mod lzma;
pub mod zlib;
#[cfg(feature = "zstd")]
pub mod zstd;

use std::cell::Cell;

use super::foreign::{Alarm, Exclusive, Meter, SHORT, work_on};
use crate::object::Namespace;
use crate::prelude::*;
use crate::types::bytes::BytesLike;

/// The most that goes in between two polls.
const PIECE: usize = 1 << 14;
/// The most that comes out.
const MOST_ROOM: usize = 1 << 17;

/// How a stream stands after a call of its library.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    /// It has done what it could with the input and the room that it had.
    Going,
    /// It has to be called again, even so.
    Unfinished,
    Ended,
    /// With the library's own code.
    Failed(isize),
}

/// The status after one call of a library, and how much was read and written.
type Step = (Status, usize, usize);

/// A stream of one of the libraries, in either direction.
trait Coder: Send {
    /// One call of the library.
    fn step(&mut self, input: &[u8], room: &mut [u8], action: i32) -> Step;

    fn meter(&self) -> &Meter;

    /// The most input that one call gets through in about a millisecond, if that is less than a piece.
    fn mouthful(&self) -> usize {
        PIECE
    }

    /// Works on one piece while other threads run. A signal or a stop ends that between two mouthfuls.
    fn advance(&mut self, piece: &[u8], room: &mut [u8], action: i32) -> Step {
        let (alarm, mouthful) = (Alarm::of(thread()), self.mouthful());
        self.meter().settle();
        let step = work_on(piece.len().max(room.len()), || {
            let (mut read, mut written) = (0, 0);
            loop {
                let end = piece.len().min(read + mouthful);
                let is_last = end == piece.len();
                let (status, taken, given) =
                    self.step(&piece[read..end], &mut room[written..], if is_last { action } else { 0 });
                (read, written) = (read + taken, written + given);
                if is_last || status != Status::Going || written == room.len() || alarm.is_ringing() {
                    return (status, read, written);
                }
            }
        });
        self.meter().settle();
        step
    }

    /// [`in_pieces`] through this stream.
    fn pump(&mut self, input: &mut &[u8], out: &mut HeapVec<u8>, limit: usize, action: i32) -> PyResult<Status> {
        in_pieces(input, out, limit, action, |piece, room, action| Ok(self.advance(piece, room, action)))
    }
}

/// Converts the start of `input` until that is used up, the stream ends or fails, or `out` has `limit` bytes.
/// `action` goes with the last piece. Every library takes 0 to mean that more is to come.
fn in_pieces(
    input: &mut &[u8],
    out: &mut HeapVec<u8>,
    limit: usize,
    action: i32,
    mut advance: impl FnMut(&[u8], &mut [u8], i32) -> PyResult<Step>,
) -> PyResult<Status> {
    loop {
        let (piece, start) = (&input[..input.len().min(PIECE)], out.len());
        let action = if piece.len() == input.len() { action } else { 0 };
        let size = (start + 2 * piece.len()).clamp(SHORT / 2, MOST_ROOM).min(limit - start);
        out.resize(start + size, 0)?;
        let (status, read, written) = advance(piece, &mut out[start..], action)?;
        *input = &input[read..];
        out.truncate(start + written);
        match status {
            Status::Unfinished => {}
            Status::Going if out.len() < limit && (written == size || !input.is_empty()) => {}
            // Input that makes no output is used even when there is no room, as it would be in one piece.
            Status::Going if read == piece.len() && !input.is_empty() => {}
            _ => return Ok(status),
        }
        poll()?;
    }
}

/// What a [`Reader`] gets its output from.
trait Decoder {
    /// Like [`Coder::pump`], but it raises the format's errors. Tells whether the stream has ended.
    fn decode(&mut self, input: &mut &[u8], out: &mut HeapVec<u8>, limit: usize) -> PyResult<bool>;

    /// What the `EOFError` says that is raised after the end.
    fn complaint(&self) -> &'static str {
        "End of stream already reached"
    }
}

struct Backlog {
    decoder: Box<dyn Decoder>,
    input: HeapVec<u8>,
    /// How much of the input has been used.
    start: usize,
}

/// The start of the layout of each decompressor that keeps the input that it has not used yet.
#[layout]
pub struct Reader {
    base: Object,
    backlog: Exclusive<Backlog>,
    is_hungry: Cell<bool>,
    /// What came after the end of the stream, once that has been reached.
    surplus: Field<Bytes>,
}

impl Namespace for Reader {
    const NAME: &'static str = "Decompressor";
}

#[methods(READER)]
impl Reader {
    fn over(decoder: impl Decoder + 'static) -> Self {
        let backlog = Exclusive::new(Backlog { decoder: Box::new(decoder), input: HeapVec::new(), start: 0 });
        Self { base: Object::blank(), backlog, is_hungry: true.into(), surplus: Field::empty() }
    }

    /// Takes more data, and gives what it stands for: at most `max_length` bytes, unless that is negative.
    #[method]
    fn decompress(&self, #[named] data: BytesLike<'_>, #[default(-1)] max_length: isize) -> PyResult<HeapVec<u8>> {
        self.backlog.with(|backlog| {
            if self.eof() {
                return Err(raise!(EOFError, "{}", backlog.decoder.complaint()));
            }
            let (mut kept, start) = (std::mem::take(&mut backlog.input), std::mem::take(&mut backlog.start));
            if !kept.is_empty() {
                kept.extend_from_slice(&data)?;
            }
            let mut input = if kept.is_empty() { &*data } else { &kept[start..] };
            let (mut out, limit) = (HeapVec::new(), usize::try_from(max_length).unwrap_or(usize::MAX));
            self.is_hungry.set(false);
            if backlog.decoder.decode(&mut input, &mut out, limit)? {
                self.surplus.set(Bytes::new(input)?);
                return Ok(out);
            }
            self.is_hungry.set(input.is_empty() && out.len() < limit);
            // The used input is dropped only when it is the larger part, so that little is copied.
            match kept.len().checked_sub(input.len()).filter(|&used| used < input.len()) {
                Some(used) => (backlog.input, backlog.start) = (kept, used),
                None => backlog.input = HeapVec::from_slice(input)?,
            }
            Ok(out)
        })
    }

    /// Whether the end of the compressed stream has been reached.
    #[getter]
    fn eof(&self) -> bool {
        self.surplus.is_set()
    }

    /// Whether `decompress` can give no more without more data.
    #[getter]
    fn needs_input(&self) -> bool {
        self.is_hungry.get()
    }

    /// What came after the end of the compressed stream.
    #[getter]
    fn unused_data(&self) -> Owned<Bytes> {
        self.surplus.get().unwrap_or_else(|| Bytes::empty().retain())
    }
}

/// Gives data to a compressor whose stream ends when it is flushed, which `finish` is the action for.
#[cfg(any(feature = "bz2", feature = "lzma"))]
fn write(
    stream: &Exclusive<Option<impl Coder>>,
    data: Option<&[u8]>,
    finish: i32,
    fail: fn(isize) -> Raised,
) -> PyResult<HeapVec<u8>> {
    stream.with(|slot| {
        let complaint = if data.is_some() { "Compressor has been flushed" } else { "Repeated call to flush()" };
        let (stream, mut out) = (slot.as_mut().ok_or_else(|| raise!(ValueError, "{complaint}"))?, HeapVec::new());
        match stream.pump(
            &mut data.unwrap_or_default(),
            &mut out,
            usize::MAX,
            if data.is_some() { 0 } else { finish },
        )? {
            Status::Failed(code) => return Err(fail(code)),
            Status::Ended => *slot = None,
            _ => {}
        }
        Ok(out)
    })
}
