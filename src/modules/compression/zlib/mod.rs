//! `zlib`: the deflate format, bare or in zlib's or gzip's wrapping.

#[allow(unsafe_code)]
mod library;
mod objects;

use libz_rs_sys as z;

use self::library::{Stream, failure};
use self::objects::{BufferingDecompressor, Compressor, Decompressor};
use super::{Coder, Status};
use crate::modules::binascii::Checksum;
use crate::prelude::*;
use crate::types::bytes::BytesLike;

exception_class!(fn error = "zlib" "error" (Exception) "The data is damaged, or an option is out of range.");

const COMPRESSING: &str = "while compressing data";
const DECOMPRESSING: &str = "while decompressing data";
const MEMORY_LEVEL: i32 = 8;

fn exec(module: &Module) -> PyResult<()> {
    macro_rules! constants {
        ($($name:ident)*) => { $(module.add(stringify!($name), z::$name)?;)* };
    }
    constants!(Z_NO_COMPRESSION Z_BEST_SPEED Z_BEST_COMPRESSION Z_DEFAULT_COMPRESSION);
    constants!(Z_FILTERED Z_HUFFMAN_ONLY Z_RLE Z_FIXED Z_DEFAULT_STRATEGY);
    constants!(Z_NO_FLUSH Z_PARTIAL_FLUSH Z_SYNC_FLUSH Z_FULL_FLUSH Z_FINISH Z_BLOCK Z_TREES);
    for (name, value) in
        [("DEFLATED", z::Z_DEFLATED), ("MAX_WBITS", 15), ("DEF_MEM_LEVEL", MEMORY_LEVEL), ("DEF_BUF_SIZE", 16384)]
    {
        module.add(name, value)?;
    }
    module.add("ZLIB_VERSION", library::version())?;
    module.add("ZLIB_RUNTIME_VERSION", library::version())?;
    module.add("__version__", "1.0")?;
    module.add_class::<BufferingDecompressor>()?;
    module.add("error", error())
}

/// Runs a stream over all its input.
fn convert(mut stream: Stream, mut input: &[u8], activity: &str) -> PyResult<HeapVec<u8>> {
    let mut out = HeapVec::new();
    match stream.pump(&mut input, &mut out, usize::MAX, z::Z_FINISH)? {
        Status::Ended => Ok(out),
        Status::Failed(code) => Err(stream.failure(code as i32, activity)),
        _ => Err(stream.failure(z::Z_BUF_ERROR, activity)),
    }
}

pub struct Zlib;

/// Compression in the deflate format.
///
/// `wbits` is the logarithm of the window's size, from 9 to 15, for zlib's wrapping. Negated it means no wrapping,
/// and with 16 added it means gzip's. To decompress, adding 32 accepts either wrapping.
#[module(name = "zlib", exec = exec)]
impl Zlib {
    /// Compresses data, at a level from 0 for not at all to 9 for the most.
    #[function]
    fn compress(
        data: BytesLike<'_>,
        #[named]
        #[default(-1)]
        level: i32,
        #[default(15)] wbits: i32,
    ) -> PyResult<HeapVec<u8>> {
        match Stream::deflating(level, z::Z_DEFLATED, wbits, MEMORY_LEVEL, z::Z_DEFAULT_STRATEGY) {
            Ok(stream) => convert(stream, &data, COMPRESSING),
            Err(z::Z_STREAM_ERROR) => Err(raise_own!(error, "Bad compression level")),
            Err(status) => Err(failure(status, COMPRESSING, None)),
        }
    }

    /// Decompresses a whole stream. `bufsize` is a guess at the size of the result.
    #[function]
    fn decompress(
        data: BytesLike<'_>,
        #[named]
        #[default(15)]
        wbits: i32,
        #[default(16384)] bufsize: isize,
    ) -> PyResult<HeapVec<u8>> {
        if bufsize < 0 {
            return Err(raise!(ValueError, "bufsize must be non-negative"));
        }
        let stream =
            Stream::inflating(wbits).map_err(|status| failure(status, "while preparing to decompress data", None))?;
        convert(stream, &data, DECOMPRESSING)
    }

    /// An object that compresses piece by piece. `zdict` holds sequences that the data is likely to have.
    #[function]
    fn compressobj(
        #[named]
        #[default(-1)]
        level: i32,
        #[default(8)] method: i32,
        #[default(15)] wbits: i32,
        #[default(8)]
        #[name("memLevel")]
        memory_level: i32,
        #[default(0)] strategy: i32,
        zdict: Option<BytesLike<'_>>,
    ) -> PyResult<Owned<Compressor>> {
        Compressor::new(Stream::deflating(level, method, wbits, memory_level, strategy), zdict.as_deref())
    }

    /// An object that decompresses piece by piece. `zdict` is the one that the compressor had.
    #[function]
    fn decompressobj(
        #[named]
        #[default(15)]
        wbits: i32,
        zdict: Option<&Object>,
    ) -> PyResult<Owned<Decompressor>> {
        Decompressor::new(wbits, zdict)
    }

    /// The Adler-32 checksum of the data, going on from `value`.
    #[function]
    fn adler32(data: BytesLike<'_>, value: Option<Checksum>) -> PyResult<u32> {
        value.unwrap_or(Checksum(1)).update(&data, zlib_rs::adler32::adler32)
    }

    /// The CRC-32 of the data, going on from `value`.
    #[function]
    fn crc32(data: BytesLike<'_>, value: Option<Checksum>) -> PyResult<u32> {
        value.unwrap_or(Checksum(0)).update(&data, zlib_rs::crc32::crc32)
    }
}
