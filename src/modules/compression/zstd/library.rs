//! Zstandard's contexts, dictionaries and frames.

use std::ffi::{CStr, c_int, c_uint};
use std::ptr::NonNull;
use std::rc::Rc;

use zstd_sys as sys;

use crate::modules::compression::{Coder, Status, Step};
use crate::modules::foreign::{Charge, Meter, meter, work_on};
use crate::object::no_memory;
use crate::prelude::*;

// The crate takes enumerations for these, which a script's number need not be a member of.
unsafe extern "C" {
    safe fn ZSTD_cParam_getBounds(parameter: c_int) -> sys::ZSTD_bounds;
    safe fn ZSTD_dParam_getBounds(parameter: c_int) -> sys::ZSTD_bounds;
    fn ZSTD_CCtx_setParameter(context: *mut sys::ZSTD_CCtx, parameter: c_int, value: c_int) -> usize;
    fn ZSTD_DCtx_setParameter(context: *mut sys::ZSTD_DCtx, parameter: c_int, value: c_int) -> usize;
    safe fn ZSTD_isError(result: usize) -> c_uint;
    pub safe fn ZSTD_versionNumber() -> c_uint;
    pub safe fn ZSTD_defaultCLevel() -> c_int;
    pub safe fn ZSTD_DStreamOutSize() -> usize;
}

/// An error of the library.
#[derive(Clone, Copy)]
pub struct Fault(pub isize);

impl Fault {
    pub fn name(self) -> String {
        // SAFETY: any code has a name, which is a constant C string.
        unsafe { CStr::from_ptr(sys::ZSTD_getErrorName(self.0 as usize)) }.to_string_lossy().into_owned()
    }

    /// `task` is what could not be done.
    pub fn raise(self, task: &str) -> Raised {
        const NO_MEMORY: isize = -(sys::ZSTD_ErrorCode::ZSTD_error_memory_allocation as isize);
        if self.0 == NO_MEMORY { no_memory() } else { raise_own!(super::error, "Unable to {task}: {}", self.name()) }
    }
}

fn check(result: usize) -> Result<usize, Fault> {
    if ZSTD_isError(result) == 0 { Ok(result) } else { Err(Fault(result as isize)) }
}

pub fn bounds(parameter: i32, is_compressing: bool) -> Result<(i32, i32), Fault> {
    let bounds = if is_compressing { ZSTD_cParam_getBounds(parameter) } else { ZSTD_dParam_getBounds(parameter) };
    check(bounds.error).map(|_| (bounds.lowerBound, bounds.upperBound))
}

pub fn frame_size(frame: &[u8]) -> Result<usize, Fault> {
    // SAFETY: the length is the slice's.
    check(unsafe { sys::ZSTD_findFrameCompressedSize(frame.as_ptr().cast(), frame.len()) })
}

/// What is told instead of the size of a frame's content.
pub const UNKNOWN_SIZE: u64 = u64::MAX;
pub const BAD_HEADER: u64 = u64::MAX - 1;

/// The size of the content and the id of the dictionary.
pub fn frame_header(frame: &[u8]) -> (u64, u32) {
    let (start, length) = (frame.as_ptr().cast(), frame.len());
    // SAFETY: the length is the slice's.
    unsafe { (sys::ZSTD_getFrameContentSize(start, length), sys::ZSTD_getDictID_fromFrame(start, length)) }
}

pub fn dictionary_id(content: &[u8]) -> u32 {
    // SAFETY: the length is the slice's.
    unsafe { sys::ZSTD_getDictID_fromDict(content.as_ptr().cast(), content.len()) }
}

/// Samples that lie end to end.
#[derive(Clone, Copy)]
pub struct Samples<'a>(&'a [u8], &'a [usize]);

impl<'a> Samples<'a> {
    pub fn new(bytes: &'a [u8], sizes: &'a [usize]) -> Option<Self> {
        let left = sizes.iter().try_fold(bytes.len(), |left, &size| left.checked_sub(size));
        (left == Some(0) && c_uint::try_from(sizes.len()).is_ok()).then_some(Self(bytes, sizes))
    }

    /// Writes a dictionary, and tells its size. It is made from some content for a level, if those are given.
    pub fn learn(self, room: &mut [u8], basis: Option<(&[u8], i32)>) -> Result<usize, Fault> {
        let (out, capacity) = (room.as_mut_ptr().cast(), room.len());
        let (samples, sizes, count) = (self.0.as_ptr().cast(), self.1.as_ptr(), self.1.len() as c_uint);
        // SAFETY: the lengths are the slices', and the sizes add up to that of the samples.
        check(unsafe {
            match basis {
                None => sys::ZDICT_trainFromBuffer(out, capacity, samples, sizes, count),
                Some((content, level)) => {
                    let settings = sys::ZDICT_params_t { compressionLevel: level, notificationLevel: 0, dictID: 0 };
                    let start = content.as_ptr().cast();
                    sys::ZDICT_finalizeDictionary(out, capacity, start, content.len(), samples, sizes, count, settings)
                }
            }
        })
    }
}

/// A dictionary in the form that is quickest to start with, for one direction.
pub struct Digest {
    raw: Either<sys::ZSTD_CDict, sys::ZSTD_DDict>,
    charge: Charge,
}

/// Something of the library's for compressing, or its counterpart for decompressing.
enum Either<C, D> {
    Compressing(NonNull<C>),
    Decompressing(NonNull<D>),
}

// SAFETY: the library's state belongs to no thread.
unsafe impl<C, D> Send for Either<C, D> {}

impl Digest {
    /// Without a level, it is for decompressing. There is none if the content is damaged.
    pub fn new(content: &[u8], level: Option<i32>) -> PyResult<Option<Self>> {
        // SAFETY: the length is the slice's, which is copied.
        let made = work_on(content.len(), || unsafe {
            let (start, length) = (content.as_ptr().cast(), content.len());
            match level {
                Some(level) => NonNull::new(sys::ZSTD_createCDict(start, length, level))
                    .map(|raw| (Either::Compressing(raw), sys::ZSTD_sizeof_CDict(raw.as_ptr()))),
                None => NonNull::new(sys::ZSTD_createDDict(start, length))
                    .map(|raw| (Either::Decompressing(raw), sys::ZSTD_sizeof_DDict(raw.as_ptr()))),
            }
        });
        let Some((raw, size)) = made else { return Ok(None) };
        let digest = Self { raw, charge: Charge::default() };
        digest.charge.set(size).map(|()| Some(digest))
    }
}

impl Drop for Digest {
    fn drop(&mut self) {
        // SAFETY: the dictionary is ours, and each context that refers to it has kept this alive.
        unsafe {
            match self.raw {
                Either::Compressing(raw) => sys::ZSTD_freeCDict(raw.as_ptr()),
                Either::Decompressing(raw) => sys::ZSTD_freeDDict(raw.as_ptr()),
            }
        };
    }
}

/// The ways in which a context can use a dictionary.
pub enum Priming {
    Digested(Rc<Digest>),
    Undigested(Owned<Bytes>),
    /// As data that came before the first frame.
    Prefix(Owned<Bytes>),
}

pub struct Context {
    raw: Either<sys::ZSTD_CCtx, sys::ZSTD_DCtx>,
    /// What the library may refer to.
    priming: Option<Priming>,
    meter: Meter,
}

// SAFETY: the library's state belongs to no thread, and the priming and the meter are only touched or dropped
// under the instance's lock.
unsafe impl Send for Context {}

impl Context {
    pub fn new(is_compressing: bool) -> PyResult<Self> {
        let meter = Meter::new();
        let memory = sys::ZSTD_customMem {
            customAlloc: Some(meter::allocate),
            customFree: Some(meter::free),
            opaque: meter.opaque(),
        };
        // SAFETY: the meter outlives the context.
        let raw = unsafe {
            match is_compressing {
                true => NonNull::new(sys::ZSTD_createCCtx_advanced(memory)).map(Either::Compressing),
                false => NonNull::new(sys::ZSTD_createDCtx_advanced(memory)).map(Either::Decompressing),
            }
        };
        meter.settle();
        Ok(Self { raw: raw.ok_or_else(no_memory)?, priming: None, meter })
    }

    pub fn is_compressing(&self) -> bool {
        matches!(self.raw, Either::Compressing(_))
    }

    pub fn is_primed(&self) -> bool {
        self.priming.is_some()
    }

    pub fn set(&mut self, parameter: i32, value: i32) -> Result<usize, Fault> {
        // SAFETY: the context is live, and the library checks both numbers.
        check(unsafe {
            match self.raw {
                Either::Compressing(raw) => ZSTD_CCtx_setParameter(raw.as_ptr(), parameter, value),
                Either::Decompressing(raw) => ZSTD_DCtx_setParameter(raw.as_ptr(), parameter, value),
            }
        })
    }

    /// A context is primed at most once, before it is used.
    pub fn prime(&mut self, priming: Priming) -> Result<usize, Fault> {
        use Either::{Compressing, Decompressing};
        assert!(self.priming.is_none());
        // SAFETY: the context keeps the dictionary, and the lengths are its own.
        let result = unsafe {
            match (&self.raw, &*self.priming.insert(priming)) {
                (raw, Priming::Digested(digest)) => match (raw, &digest.raw) {
                    (Compressing(raw), Compressing(digest)) => sys::ZSTD_CCtx_refCDict(raw.as_ptr(), digest.as_ptr()),
                    (Decompressing(raw), Decompressing(digest)) => {
                        sys::ZSTD_DCtx_refDDict(raw.as_ptr(), digest.as_ptr())
                    }
                    _ => unreachable!("a digest is made for its context's direction"),
                },
                (Compressing(raw), Priming::Undigested(it)) => {
                    sys::ZSTD_CCtx_loadDictionary(raw.as_ptr(), it.data().cast(), it.len())
                }
                (Compressing(raw), Priming::Prefix(it)) => {
                    sys::ZSTD_CCtx_refPrefix(raw.as_ptr(), it.data().cast(), it.len())
                }
                (Decompressing(raw), Priming::Undigested(it)) => {
                    sys::ZSTD_DCtx_loadDictionary(raw.as_ptr(), it.data().cast(), it.len())
                }
                (Decompressing(raw), Priming::Prefix(it)) => {
                    sys::ZSTD_DCtx_refPrefix(raw.as_ptr(), it.data().cast(), it.len())
                }
            }
        };
        self.meter.settle();
        check(result)
    }

    /// Promises the size of the next frame's content.
    pub fn pledge(&mut self, size: u64) -> Result<usize, Fault> {
        let Either::Compressing(raw) = self.raw else { return Ok(0) };
        // SAFETY: the context is live.
        check(unsafe { sys::ZSTD_CCtx_setPledgedSrcSize(raw.as_ptr(), size) })
    }

    /// Gives up the current frame.
    pub fn reset(&mut self) {
        let scope = sys::ZSTD_ResetDirective::ZSTD_reset_session_only;
        // SAFETY: the context is live.
        unsafe {
            match self.raw {
                Either::Compressing(raw) => sys::ZSTD_CCtx_reset(raw.as_ptr(), scope),
                Either::Decompressing(raw) => sys::ZSTD_DCtx_reset(raw.as_ptr(), scope),
            }
        };
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context is ours.
        unsafe {
            match self.raw {
                Either::Compressing(raw) => sys::ZSTD_freeCCtx(raw.as_ptr()),
                Either::Decompressing(raw) => sys::ZSTD_freeDCtx(raw.as_ptr()),
            }
        };
    }
}

impl Coder for Context {
    fn step(&mut self, input: &[u8], room: &mut [u8], action: i32) -> Step {
        use sys::ZSTD_EndDirective::{ZSTD_e_continue, ZSTD_e_end, ZSTD_e_flush};
        let mut from = sys::ZSTD_inBuffer { src: input.as_ptr().cast(), size: input.len(), pos: 0 };
        let mut to = sys::ZSTD_outBuffer { dst: room.as_mut_ptr().cast(), size: room.len(), pos: 0 };
        let directive = [ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end][action as usize];
        // SAFETY: the context is live, and the buffers describe the slices.
        let left = check(unsafe {
            match self.raw {
                Either::Compressing(raw) => sys::ZSTD_compressStream2(raw.as_ptr(), &mut to, &mut from, directive),
                Either::Decompressing(raw) => sys::ZSTD_decompressStream(raw.as_ptr(), &mut to, &mut from),
            }
        });
        let status = match left {
            Err(Fault(code)) => Status::Failed(code),
            Ok(0) if !self.is_compressing() || action != 0 && from.pos == from.size => Status::Ended,
            Ok(_) if action != 0 => Status::Unfinished,
            Ok(_) => Status::Going,
        };
        (status, from.pos, to.pos)
    }

    fn meter(&self) -> &Meter {
        &self.meter
    }
}
