//! liblzma's streams and filters.

use std::ffi::c_void;
use std::{mem, ptr};

use liblzma_sys as sys;

use super::failure;
use crate::modules::compression::{Coder, PIECE, Status, Step};
use crate::modules::foreign::{Meter, meter};
use crate::prelude::*;

/// `lzma_options_delta`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct DeltaOptions {
    /// Zero for bytes, which is the only kind.
    kind: u32,
    pub distance: u32,
    reserved: [usize; 4],
}

enum Options {
    Lzma(sys::lzma_options_lzma),
    Delta(DeltaOptions),
    /// Those of the filters for machine code, which only have a start offset.
    Branches(Option<u32>),
}

/// A filter with the kind of options that the library takes for its id.
pub struct Filter {
    id: u64,
    options: Options,
}

fn check(status: sys::lzma_ret) -> PyResult<()> {
    if status == sys::LZMA_OK { Ok(()) } else { Err(failure(status as isize)) }
}

impl Filter {
    /// A filter with its default options, or for LZMA those of a preset.
    pub fn new(id: u64, preset: u32) -> PyResult<Self> {
        let options = match id {
            sys::LZMA_FILTER_LZMA1 | sys::LZMA_FILTER_LZMA2 => {
                // SAFETY: the options are numbers and nullable pointers, which the library fills in.
                let (options, is_unknown) = unsafe {
                    let mut options = mem::zeroed();
                    let is_unknown = sys::lzma_lzma_preset(&mut options, preset) != 0;
                    (options, is_unknown)
                };
                if is_unknown {
                    return Err(raise_own!(super::error, "Invalid compression preset: {preset}"));
                }
                Options::Lzma(options)
            }
            sys::LZMA_FILTER_DELTA => Options::Delta(DeltaOptions { distance: 1, ..DeltaOptions::default() }),
            sys::LZMA_FILTER_X86..=sys::LZMA_FILTER_SPARC => Options::Branches(Some(0)),
            _ => return Err(raise!(ValueError, "Invalid filter ID: {id}")),
        };
        Ok(Self { id, options })
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// The name of the kind of filter, and each option that it has by Python's name for it.
    pub fn options(&mut self) -> (&'static str, Vec<(&'static str, &mut u32)>) {
        match &mut self.options {
            Options::Lzma(sys::lzma_options_lzma { dict_size, lc, lp, pb, mode, nice_len, mf, depth, .. }) => {
                let names = ["lc", "lp", "pb", "dict_size", "mode", "nice_len", "mf", "depth"];
                ("LZMA", names.into_iter().zip([lc, lp, pb, dict_size, mode, nice_len, mf, depth]).collect())
            }
            Options::Delta(options) => ("delta", vec![("dist", &mut options.distance)]),
            Options::Branches(offset) => ("BCJ", offset.iter_mut().map(|offset| ("start_offset", offset)).collect()),
        }
    }

    fn raw(&self) -> sys::lzma_filter {
        let options: *const c_void = match &self.options {
            Options::Lzma(options) => ptr::from_ref(options).cast(),
            Options::Delta(options) => ptr::from_ref(options).cast(),
            Options::Branches(offset) => offset.as_ref().map_or(ptr::null(), ptr::from_ref).cast(),
        };
        sys::lzma_filter { id: self.id, options: options.cast_mut() }
    }

    /// The options that a decoder needs, as they are stored in a file.
    pub fn encode(&self) -> PyResult<Owned<Bytes>> {
        let (raw, mut size) = (self.raw(), 0);
        // SAFETY: the options are of the filter's kind, and the library writes as many bytes as it has said.
        unsafe {
            check(sys::lzma_properties_size(&mut size, &raw))?;
            Bytes::build(size as usize, |bytes| check(sys::lzma_properties_encode(&raw, bytes.as_mut_ptr())))
        }
    }

    pub fn decode(id: u64, bytes: &[u8]) -> PyResult<Self> {
        let (mut raw, meter) = (sys::lzma_filter { id, options: ptr::null_mut() }, Meter::new());
        // SAFETY: the library allocates options of the filter's kind, which are ours to free. It may leave those that
        // are not stored unset, so `allocate` clears small blocks.
        unsafe {
            check(sys::lzma_properties_decode(&mut raw, &allocator(&meter), bytes.as_ptr(), bytes.len()))?;
            let filter = Self::new(id, 0).map(|blank| match blank.options {
                Options::Lzma(_) => Options::Lzma(raw.options.cast::<sys::lzma_options_lzma>().read()),
                Options::Delta(_) => Options::Delta(raw.options.cast::<DeltaOptions>().read()),
                Options::Branches(_) => Options::Branches(raw.options.cast::<u32>().as_ref().copied()),
            });
            meter::free(ptr::null_mut(), raw.options);
            filter.map(|options| Self { id, options })
        }
    }
}

fn allocator(meter: &Meter) -> sys::lzma_allocator {
    extern "C" fn allocate(opaque: *mut c_void, count: usize, size: usize) -> *mut c_void {
        let size = count.saturating_mul(size);
        // SAFETY: the argument is a live meter's, and the block has that size.
        unsafe {
            let block = meter::allocate(opaque, size);
            if !block.is_null() && size <= size_of::<sys::lzma_options_lzma>() {
                block.write_bytes(0, size);
            }
            block
        }
    }
    extern "C" fn free(opaque: *mut c_void, block: *mut c_void) {
        // SAFETY: the library only frees what it has allocated.
        unsafe { meter::free(opaque, block) }
    }
    sys::lzma_allocator { alloc: Some(allocate), free: Some(free), opaque: meter.opaque() }
}

/// What a stream does. The numbers of the decoders are limits on their memory.
pub enum Purpose<'a> {
    WriteXz(&'a [Filter], u32),
    WriteAlone(&'a Filter),
    WriteRaw(&'a [Filter]),
    ReadAny(u64),
    ReadXz(u64),
    ReadAlone(u64),
    ReadRaw(&'a [Filter]),
}

pub struct Stream {
    raw: sys::lzma_stream,
    _allocator: Box<sys::lzma_allocator>,
    /// The kind of check that the input has, once a decoder has got that far.
    pub check: Option<u32>,
    is_compressing: bool,
    meter: Meter,
}

// SAFETY: the library's state belongs to no thread.
unsafe impl Send for Stream {}

impl Stream {
    pub fn new(purpose: Purpose<'_>) -> PyResult<Self> {
        const TELL_CHECK: u32 = sys::LZMA_TELL_ANY_CHECK | sys::LZMA_TELL_NO_CHECK;
        let meter = Meter::new();
        let allocator = Box::new(allocator(&meter));
        // SAFETY: a blank stream is all zeroes.
        let mut raw: sys::lzma_stream = unsafe { mem::zeroed() };
        raw.allocator = &raw const *allocator;
        let is_compressing = matches!(purpose, Purpose::WriteXz(..) | Purpose::WriteAlone(_) | Purpose::WriteRaw(_));
        let mut stream = Self { raw, _allocator: allocator, check: None, is_compressing, meter };
        let chain = |filters: &[Filter]| -> Vec<_> {
            let end = sys::lzma_filter { id: sys::LZMA_VLI_UNKNOWN, options: ptr::null_mut() };
            filters.iter().map(Filter::raw).chain([end]).collect()
        };
        let raw = &mut stream.raw;
        // SAFETY: each chain is ended, and has options of its filters' kinds, which the library copies.
        let status = unsafe {
            match purpose {
                Purpose::WriteXz(filters, check) => sys::lzma_stream_encoder(raw, chain(filters).as_ptr(), check),
                Purpose::WriteAlone(Filter { options: Options::Lzma(options), .. }) => {
                    sys::lzma_alone_encoder(raw, options)
                }
                Purpose::WriteAlone(_) => sys::LZMA_OPTIONS_ERROR,
                Purpose::WriteRaw(filters) => sys::lzma_raw_encoder(raw, chain(filters).as_ptr()),
                Purpose::ReadAny(limit) => sys::lzma_auto_decoder(raw, limit, TELL_CHECK),
                Purpose::ReadXz(limit) => sys::lzma_stream_decoder(raw, limit, TELL_CHECK),
                Purpose::ReadAlone(limit) => sys::lzma_alone_decoder(raw, limit),
                Purpose::ReadRaw(filters) => sys::lzma_raw_decoder(raw, chain(filters).as_ptr()),
            }
        };
        stream.meter.settle();
        check(status).map(|()| stream)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is blank or live.
        unsafe { sys::lzma_end(&mut self.raw) }
    }
}

impl Coder for Stream {
    fn step(&mut self, input: &[u8], room: &mut [u8], action: i32) -> Step {
        let raw = &mut self.raw;
        (raw.next_in, raw.avail_in) = (input.as_ptr(), input.len());
        (raw.next_out, raw.avail_out) = (room.as_mut_ptr(), room.len());
        // SAFETY: the stream is live, and has just been pointed at both slices.
        let status = match unsafe { sys::lzma_code(raw, action as sys::lzma_action) } {
            sys::LZMA_OK if action != 0 => Status::Unfinished,
            sys::LZMA_OK | sys::LZMA_BUF_ERROR => Status::Going,
            sys::LZMA_STREAM_END => Status::Ended,
            sys::LZMA_GET_CHECK | sys::LZMA_NO_CHECK => {
                // SAFETY: the library has just said that it knows.
                self.check = Some(unsafe { sys::lzma_get_check(raw) });
                Status::Unfinished
            }
            code => Status::Failed(code as isize),
        };
        (status, input.len() - raw.avail_in, room.len() - raw.avail_out)
    }

    fn meter(&self) -> &Meter {
        &self.meter
    }

    fn mouthful(&self) -> usize {
        // Once its dictionary has filled, the search for matches can take two microseconds for each byte.
        if self.is_compressing { 512 } else { PIECE }
    }
}

pub fn has_check(check: i32) -> bool {
    // SAFETY: the library takes any number.
    unsafe { sys::lzma_check_is_supported(check as sys::lzma_check) != 0 }
}
