//! A deflate or inflate stream.

use std::ffi::{CStr, c_uint, c_void};
use std::rc::Rc;

use libz_rs_sys as z;

use super::error;
use crate::modules::compression::{Coder, Status, Step};
use crate::modules::foreign::lent::text_at;
use crate::modules::foreign::{Meter, meter};
use crate::object::no_memory;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Deflate,
    Inflate,
}

/// It is boxed because the library may remember where it is.
pub struct Stream(Box<z::z_stream>, Direction, Rc<Meter>);

// SAFETY: the library's state belongs to no thread, and the meter is only touched under the instance's lock.
unsafe impl Send for Stream {}

unsafe extern "C" fn allocate(opaque: *mut c_void, count: c_uint, size: c_uint) -> *mut c_void {
    // SAFETY: the argument is the stream's meter's.
    unsafe { meter::allocate(opaque, count as usize * size as usize) }
}

/// A status of the library, other than success.
pub type Code = i32;

impl Stream {
    fn start(
        direction: Direction,
        meter: Rc<Meter>,
        set_up: impl FnOnce(&mut z::z_stream) -> i32,
    ) -> Result<Self, Code> {
        let (zalloc, zfree) = (Some(allocate as _), Some(meter::free as _));
        let mut raw = Box::new(z::z_stream { zalloc, zfree, opaque: meter.opaque(), ..z::z_stream::default() });
        meter.settle();
        let status = set_up(&mut raw);
        meter.settle();
        if status == z::Z_OK { Ok(Self(raw, direction, meter)) } else { Err(status) }
    }

    pub fn deflating(level: i32, method: i32, window: i32, memory: i32, strategy: i32) -> Result<Self, Code> {
        let size = size_of::<z::z_stream>() as i32;
        // SAFETY: the stream is blank but for its allocator.
        Self::start(Direction::Deflate, Rc::default(), |raw| unsafe {
            z::deflateInit2_(raw, level, method, window, memory, strategy, z::zlibVersion(), size)
        })
    }

    pub fn inflating(window: i32) -> Result<Self, Code> {
        // SAFETY: the stream is blank but for its allocator.
        Self::start(Direction::Inflate, Rc::default(), |raw| unsafe {
            z::inflateInit2_(raw, window, z::zlibVersion(), size_of::<z::z_stream>() as i32)
        })
    }

    /// The library gives the copy the same allocator, so the two share a meter.
    pub fn duplicate(&mut self) -> Result<Self, Code> {
        // The library refuses to copy a stream that has never been given room for output.
        (self.0.next_out, self.0.avail_out) = (std::ptr::dangling_mut(), 0);
        // SAFETY: this stream is live, and of that direction.
        Self::start(self.1, self.2.clone(), |copy| unsafe {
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

    pub fn failure(&self, status: Code, activity: &str) -> Raised {
        // SAFETY: a message is a constant C string.
        let own = unsafe { text_at(self.0.msg) }.map(CStr::to_string_lossy);
        failure(status, activity, own.as_deref())
    }
}

impl Coder for Stream {
    fn step(&mut self, input: &[u8], room: &mut [u8], flush: i32) -> Step {
        let raw = &mut *self.0;
        (raw.next_in, raw.avail_in) = (input.as_ptr(), input.len() as c_uint);
        (raw.next_out, raw.avail_out) = (room.as_mut_ptr(), room.len() as c_uint);
        // SAFETY: the stream is live, and has just been pointed at both slices.
        let status =
            match unsafe { if self.1 == Direction::Deflate { z::deflate(raw, flush) } else { z::inflate(raw, flush) } }
            {
                z::Z_OK | z::Z_BUF_ERROR => Status::Going,
                z::Z_STREAM_END => Status::Ended,
                code => Status::Failed(code as isize),
            };
        (status, input.len() - raw.avail_in as usize, room.len() - raw.avail_out as usize)
    }

    fn meter(&self) -> &Meter {
        &self.2
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is live, and of that direction.
        unsafe { if self.1 == Direction::Deflate { z::deflateEnd(&mut *self.0) } else { z::inflateEnd(&mut *self.0) } };
        self.2.settle();
    }
}

pub fn failure(status: Code, activity: &str, detail: Option<&str>) -> Raised {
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
