//! A stream of libbzip2.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;

use libbz2_rs_sys as sys;

use super::failure;
use crate::modules::compression::{Coder, Decoder, Status, Step};
use crate::modules::foreign::{Meter, meter};
use crate::prelude::*;

pub struct Stream {
    /// It is boxed because the library remembers where it is.
    raw: Box<sys::bz_stream>,
    is_compressing: bool,
    /// The library's state is not safe to use after an error.
    has_failed: bool,
    meter: Meter,
}

// SAFETY: the library's state belongs to no thread.
unsafe impl Send for Stream {}

unsafe extern "C" fn allocate(opaque: *mut c_void, count: c_int, size: c_int) -> *mut c_void {
    // SAFETY: the argument is the stream's meter's.
    unsafe { meter::allocate(opaque, count as usize * size as usize) }
}

impl Stream {
    /// Without a level, it decompresses.
    pub fn new(level: Option<c_int>) -> PyResult<Self> {
        let meter = Meter::new();
        let mut raw = Box::new(sys::bz_stream {
            next_in: ptr::null(),
            avail_in: 0,
            total_in_lo32: 0,
            total_in_hi32: 0,
            next_out: ptr::null_mut(),
            avail_out: 0,
            total_out_lo32: 0,
            total_out_hi32: 0,
            state: ptr::null_mut(),
            bzalloc: Some(allocate),
            bzfree: Some(meter::free),
            opaque: meter.opaque(),
        });
        // SAFETY: the stream is blank but for its allocator.
        let status = unsafe {
            match level {
                Some(level) => sys::BZ2_bzCompressInit(&mut *raw, level, 0, 0),
                None => sys::BZ2_bzDecompressInit(&mut *raw, 0, 0),
            }
        };
        meter.settle();
        match status {
            sys::BZ_OK => Ok(Self { raw, is_compressing: level.is_some(), has_failed: false, meter }),
            _ => Err(failure(status as isize)),
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let end = if self.is_compressing { sys::BZ2_bzCompressEnd } else { sys::BZ2_bzDecompressEnd };
        // SAFETY: the stream is live, and of that direction.
        unsafe { end(&mut *self.raw) };
    }
}

impl Coder for Stream {
    fn step(&mut self, input: &[u8], room: &mut [u8], action: i32) -> Step {
        let raw = &mut *self.raw;
        (raw.next_in, raw.avail_in) = (input.as_ptr().cast(), input.len() as c_uint);
        (raw.next_out, raw.avail_out) = (room.as_mut_ptr().cast(), room.len() as c_uint);
        // SAFETY: the stream is live, and has just been pointed at both slices.
        let status = match unsafe {
            if self.is_compressing { sys::BZ2_bzCompress(raw, action) } else { sys::BZ2_bzDecompress(raw) }
        } {
            sys::BZ_OK | sys::BZ_RUN_OK => Status::Going,
            // That is how a compressor says that it had nothing to do.
            sys::BZ_PARAM_ERROR if self.is_compressing && action == sys::BZ_RUN && input.is_empty() => Status::Going,
            sys::BZ_FINISH_OK => Status::Unfinished,
            sys::BZ_STREAM_END => Status::Ended,
            code => Status::Failed(code as isize),
        };
        (status, input.len() - raw.avail_in as usize, room.len() - raw.avail_out as usize)
    }

    fn meter(&self) -> &Meter {
        &self.meter
    }
}

impl Decoder for Stream {
    fn decode(&mut self, input: &mut &[u8], out: &mut HeapVec<u8>, limit: usize) -> PyResult<bool> {
        if self.has_failed {
            return Err(raise!(ValueError, "Decompressor is unusable after a previous error"));
        }
        match self.pump(input, out, limit, 0)? {
            Status::Failed(code) => {
                self.has_failed = true;
                Err(failure(code))
            }
            status => Ok(status == Status::Ended),
        }
    }
}
