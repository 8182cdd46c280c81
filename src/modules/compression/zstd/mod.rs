//! `_zstd`: the Zstandard format.

mod dictionary;
mod encoder;
#[allow(unsafe_code)]
mod library;
mod objects;

use self::library::{BAD_HEADER, Samples, UNKNOWN_SIZE};
use crate::modules::foreign::Charge;
use crate::object::{allow_threads, state};
use crate::prelude::*;
use crate::types::bytes::BytesLike;

exception_class!(fn error = "compression.zstd" "ZstdError" (Exception) "The data is damaged, or Zstandard has failed.");

/// The library's name for each, Python's, and the number.
type Parameters = &'static [(&'static str, &'static str, i32)];

const LEVEL: i32 = 100;

const COMPRESSION_PARAMETERS: Parameters = &[
    ("c_compressionLevel", "compression_level", LEVEL),
    ("c_windowLog", "window_log", 101),
    ("c_hashLog", "hash_log", 102),
    ("c_chainLog", "chain_log", 103),
    ("c_searchLog", "search_log", 104),
    ("c_minMatch", "min_match", 105),
    ("c_targetLength", "target_length", 106),
    ("c_strategy", "strategy", 107),
    ("c_enableLongDistanceMatching", "enable_long_distance_matching", 160),
    ("c_ldmHashLog", "ldm_hash_log", 161),
    ("c_ldmMinMatch", "ldm_min_match", 162),
    ("c_ldmBucketSizeLog", "ldm_bucket_size_log", 163),
    ("c_ldmHashRateLog", "ldm_hash_rate_log", 164),
    ("c_contentSizeFlag", "content_size_flag", 200),
    ("c_checksumFlag", "checksum_flag", 201),
    ("c_dictIDFlag", "dict_id_flag", 202),
    ("c_nbWorkers", "nb_workers", 400),
    ("c_jobSize", "job_size", 401),
    ("c_overlapLog", "overlap_log", 402),
];

const DECOMPRESSION_PARAMETERS: Parameters = &[("d_windowLogMax", "window_log_max", 100)];

/// The two enumerations, whose members have the same numbers and must not be mixed up.
#[derive(Default)]
struct ParameterTypes {
    compression: Field<Type>,
    decompression: Field<Type>,
}

/// Makes a dictionary of at most `capacity` bytes. It is made from some content for a level, if those are given.
fn learn(samples: &Bytes, sizes: &Tuple, capacity: isize, basis: Option<(&[u8], i32)>) -> PyResult<Owned<Bytes>> {
    /// About what the library's tables of frequencies take.
    const TABLES: usize = 16 << 20;
    if capacity <= 0 {
        return Err(raise!(ValueError, "dict_size argument should be positive number."));
    }
    let sizes = HeapVec::try_collect(sizes.iter().map(|size| size.to_isize_clamped().map(isize::cast_unsigned)))?;
    let mismatch = || raise!(ValueError, "The samples size tuple doesn't match the concatenation's size.");
    let samples = Samples::new(samples.as_slice(), &sizes).ok_or_else(mismatch)?;
    let _memory = Charge::new(TABLES.saturating_add(capacity as usize))?;
    let task = if basis.is_some() { "finalize the Zstandard dictionary" } else { "train the Zstandard dictionary" };
    Bytes::build_up_to(capacity as usize, |room| {
        allow_threads(|| samples.learn(room, basis)).map_err(|fault| fault.raise(task))
    })
}

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<dictionary::Dictionary>()?;
    module.add_class::<objects::Compressor>()?;
    module.add_class::<objects::Decompressor>()?;
    module.add("ZstdError", error())?;
    let version = library::ZSTD_versionNumber();
    module.add("zstd_version_number", version)?;
    module.add("zstd_version", format!("{}.{}.{}", version / 10_000, version / 100 % 100, version % 100))?;
    module.add("ZSTD_CLEVEL_DEFAULT", library::ZSTD_defaultCLevel())?;
    module.add("ZSTD_DStreamOutSize", library::ZSTD_DStreamOutSize())?;
    let parameters = COMPRESSION_PARAMETERS.iter().chain(DECOMPRESSION_PARAMETERS).map(|it| (it.0, it.2));
    let strategies = "fast dfast greedy lazy lazy2 btlazy2 btopt btultra btultra2".split(' ').zip(1..);
    parameters.chain(strategies).try_for_each(|(name, number)| module.add(&format!("ZSTD_{name}"), number))
}

pub struct Zstd;

/// The native half of `compression.zstd`.
#[module(name = "_zstd", exec = exec)]
impl Zstd {
    /// Trains a dictionary on samples that lie end to end.
    #[function]
    fn train_dict(samples_bytes: &Bytes, samples_sizes: &Tuple, dict_size: isize) -> PyResult<Owned<Bytes>> {
        learn(samples_bytes, samples_sizes, dict_size, None)
    }

    /// Makes some content a proper dictionary, with the statistics of samples that lie end to end.
    #[function]
    fn finalize_dict(
        custom_dict_bytes: &Bytes,
        samples_bytes: &Bytes,
        samples_sizes: &Tuple,
        dict_size: isize,
        compression_level: i32,
    ) -> PyResult<Owned<Bytes>> {
        learn(samples_bytes, samples_sizes, dict_size, Some((custom_dict_bytes.as_slice(), compression_level)))
    }

    /// The least and the greatest value of a parameter.
    #[function]
    fn get_param_bounds(#[named] parameter: i32, is_compress: bool) -> PyResult<(i32, i32)> {
        let task = if is_compress {
            "get zstd compression parameter bounds"
        } else {
            "get zstd decompression parameter bounds"
        };
        library::bounds(parameter, is_compress).map_err(|fault| fault.raise(task))
    }

    /// How many of the bytes the first frame takes.
    #[function]
    fn get_frame_size(#[named] frame_buffer: BytesLike<'_>) -> PyResult<usize> {
        library::frame_size(&frame_buffer).map_err(|fault| {
            raise_own!(
                error,
                "Error when finding the compressed size of a Zstandard frame. Ensure the frame_buffer argument starts \
                 from the beginning of a frame, and its length is not less than this complete frame. Zstd error \
                 message: {}.",
                fault.name()
            )
        })
    }

    /// The size of the first frame's content, if its header has that, and the id of its dictionary.
    #[function]
    fn get_frame_info(#[named] frame_buffer: BytesLike<'_>) -> PyResult<(Option<u64>, u32)> {
        match library::frame_header(&frame_buffer) {
            (BAD_HEADER, _) => Err(raise_own!(
                error,
                "Error when getting information from the header of a Zstandard frame. Ensure the frame_buffer argument \
                 starts from the beginning of a frame, and its length is not less than the frame header (6~18 bytes)."
            )),
            (size, dictionary) => Ok(((size != UNKNOWN_SIZE).then_some(size), dictionary)),
        }
    }

    /// Says which classes the names of the parameters are, so that one for the wrong direction can be refused.
    #[function]
    fn set_parameter_types(#[named] c_parameter_type: &Type, d_parameter_type: &Type) {
        let types = state::<ParameterTypes>();
        types.compression.set(c_parameter_type.retain());
        types.decompression.set(d_parameter_type.retain());
    }
}
