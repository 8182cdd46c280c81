//! A deflate or inflate stream, with its memory in the instance's heap.

use std::ffi::{CStr, c_uint, c_void};
use std::ptr::{self, NonNull};

use libz_rs_sys as z;

use super::error;
use crate::heap;
use crate::object::{allow_threads, no_memory};
use crate::prelude::*;

/// The most that goes in or comes out between two polls.
const PIECE: usize = 1 << 18;
/// With less input than this, letting other threads run costs more than it gains.
const SHORT: usize = 1 << 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Deflate,
    Inflate,
}

/// It is boxed because the library may remember where it is.
pub struct Stream(Box<z::z_stream>, Direction);

// SAFETY: the library's state belongs to no thread, and it allocates only while a stream is made.
unsafe impl Send for Stream {}

unsafe extern "C" fn allocate(_: *mut c_void, count: c_uint, size: c_uint) -> *mut c_void {
    thread().heap().try_allocate(count as usize * size as usize).map_or(ptr::null_mut(), |block| block.as_ptr().cast())
}

unsafe extern "C" fn free(_: *mut c_void, block: *mut c_void) {
    if let Some(block) = NonNull::new(block) {
        // SAFETY: the block came from `allocate`.
        unsafe { heap::free(block.cast()) }
    }
}

/// A status of the library, other than success.
pub type Status = i32;

impl Stream {
    fn start(direction: Direction, set_up: impl FnOnce(&mut z::z_stream) -> i32) -> Result<Self, Status> {
        let mut raw = Box::new(z::z_stream { zalloc: Some(allocate), zfree: Some(free), ..z::z_stream::default() });
        match set_up(&mut raw) {
            z::Z_OK => Ok(Self(raw, direction)),
            status => Err(status),
        }
    }

    pub fn deflating(level: i32, method: i32, window: i32, memory: i32, strategy: i32) -> Result<Self, Status> {
        let size = size_of::<z::z_stream>() as i32;
        // SAFETY: the stream is blank but for its allocator.
        Self::start(Direction::Deflate, |raw| unsafe {
            z::deflateInit2_(raw, level, method, window, memory, strategy, z::zlibVersion(), size)
        })
    }

    pub fn inflating(window: i32) -> Result<Self, Status> {
        // SAFETY: the stream is blank but for its allocator.
        Self::start(Direction::Inflate, |raw| unsafe {
            z::inflateInit2_(raw, window, z::zlibVersion(), size_of::<z::z_stream>() as i32)
        })
    }

    pub fn duplicate(&mut self) -> Result<Self, Status> {
        // SAFETY: this stream is live, and of that direction.
        Self::start(self.1, |copy| unsafe {
            match self.1 {
                Direction::Deflate => z::deflateCopy(copy, &mut *self.0),
                Direction::Inflate => z::inflateCopy(copy, &*self.0),
            }
        })
    }

    pub fn set_dictionary(&mut self, dictionary: &[u8]) -> PyResult<()> {
        let length = c_uint::try_from(dictionary.len());
        let length = length.map_err(|_| raise!(OverflowError, "zdict length does not fit in an unsigned int"))?;
        let set = if self.1 == Direction::Deflate { z::deflateSetDictionary } else { z::inflateSetDictionary };
        // SAFETY: the stream is live, and copies what it needs of the dictionary.
        match unsafe { set(&mut *self.0, dictionary.as_ptr(), length) } {
            z::Z_OK => Ok(()),
            _ if self.1 == Direction::Deflate => Err(raise!(ValueError, "Invalid dictionary")),
            status => Err(self.failure(status, "while setting zdict")),
        }
    }

    /// One call of the library. It gives the status, and how much was read and written.
    fn step(&mut self, input: &[u8], out: &mut [u8], flush: i32) -> (i32, usize, usize) {
        let raw = &mut *self.0;
        (raw.next_in, raw.avail_in) = (input.as_ptr(), input.len() as c_uint);
        (raw.next_out, raw.avail_out) = (out.as_mut_ptr(), out.len() as c_uint);
        // SAFETY: the stream is live, and has just been pointed at both slices.
        let status =
            unsafe { if self.1 == Direction::Deflate { z::deflate(raw, flush) } else { z::inflate(raw, flush) } };
        (status, input.len() - raw.avail_in as usize, out.len() - raw.avail_out as usize)
    }

    /// Converts the start of `input` until that is used up, the stream ends or fails, or `out` has `limit` bytes.
    /// It gives the last status.
    pub fn pump(&mut self, input: &mut &[u8], out: &mut HeapVec<u8>, limit: usize, flush: i32) -> PyResult<i32> {
        loop {
            let (piece, start) = (&input[..input.len().min(PIECE)], out.len());
            let flush = if piece.len() == input.len() { flush } else { z::Z_NO_FLUSH };
            let room = (start + 2 * piece.len()).clamp(SHORT, PIECE).min(limit - start);
            out.resize(start + room, 0)?;
            let space = &mut out[start..];
            let (status, read, written) = if piece.len() < SHORT {
                self.step(piece, space, flush)
            } else {
                allow_threads(|| self.step(piece, space, flush))
            };
            *input = &input[read..];
            out.truncate(start + written);
            if !matches!(status, z::Z_OK | z::Z_BUF_ERROR) || out.len() == limit || input.is_empty() && written < room {
                return Ok(status);
            }
            poll()?;
        }
    }

    pub fn failure(&self, status: Status, activity: &str) -> Raised {
        // SAFETY: a message is a constant C string.
        let own = (!self.0.msg.is_null()).then(|| unsafe { CStr::from_ptr(self.0.msg) }.to_string_lossy());
        failure(status, activity, own.as_deref())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is live, and of that direction.
        unsafe { if self.1 == Direction::Deflate { z::deflateEnd(&mut *self.0) } else { z::inflateEnd(&mut *self.0) } };
    }
}

pub fn failure(status: Status, activity: &str, detail: Option<&str>) -> Raised {
    let detail = match (status, detail) {
        (z::Z_MEM_ERROR, _) => return no_memory(),
        (_, Some(detail)) => detail,
        (z::Z_BUF_ERROR, _) => "incomplete or truncated stream",
        (z::Z_STREAM_ERROR, _) => "inconsistent stream state",
        (z::Z_DATA_ERROR, _) => "invalid input data",
        _ => return raise_own!(error, "Error {status} {activity}"),
    };
    raise_own!(error, "Error {status} {activity}: {detail}")
}

/// The version of zlib's interface that the library has, and its own.
pub fn version() -> String {
    // SAFETY: the version is a constant C string.
    unsafe { CStr::from_ptr(z::zlibVersion()) }.to_string_lossy().into_owned()
}
