//! `_lzma`: the xz format, its older form, and raw chains of filters.

#[allow(unsafe_code)]
mod library;

use std::cell::Cell;
use std::rc::Rc;

use liblzma_sys as sys;

use self::library::{Filter, Purpose, Stream};
use super::{Coder, Decoder, READER, Reader, Status, write};
use crate::modules::arguments::non_negative;
use crate::modules::foreign::Exclusive;
use crate::object::{Mismatch, no_memory};
use crate::prelude::*;
use crate::types::bytes::BytesLike;

exception_class!(fn error = "_lzma" "LZMAError" (Exception) "The data is damaged, or the options are not supported.");

const FORMAT_AUTO: i32 = 0;
const FORMAT_XZ: i32 = 1;
const FORMAT_ALONE: i32 = 2;
const FORMAT_RAW: i32 = 3;
const CHECK_ID_MAX: u32 = 15;
const CHECK_UNKNOWN: u32 = CHECK_ID_MAX + 1;
const MOST_FILTERS: usize = 4;

fn failure(code: isize) -> Raised {
    let message = match code as sys::lzma_ret {
        sys::LZMA_MEM_ERROR => return no_memory(),
        sys::LZMA_UNSUPPORTED_CHECK => "Unsupported integrity check",
        sys::LZMA_MEMLIMIT_ERROR => "Memory usage limit exceeded",
        sys::LZMA_FORMAT_ERROR => "Input format not supported by decoder",
        sys::LZMA_OPTIONS_ERROR => "Invalid or unsupported options",
        sys::LZMA_DATA_ERROR => "Corrupt input data",
        sys::LZMA_PROG_ERROR => "Internal error",
        _ => return raise_own!(error, "Unrecognized error from liblzma: {code}"),
    };
    raise_own!(error, "{message}")
}

/// A number of the library's, for which being negative is a `ValueError`.
struct Unsigned<T>(T);

impl<'a, T: FromPy<'a>> FromPy<'a> for Unsigned<T> {
    fn from_py(object: &'a Object) -> Result<Self, Mismatch> {
        non_negative(object)?;
        T::from_py(object).map(Self)
    }
}

fn read_filter(specifier: &Object) -> PyResult<Filter> {
    if !specifier.is_mapping() {
        return Err(raise!(TypeError, "Filter specifier must be a dict or dict-like object"));
    }
    let id = specifier.find_item(name!("id"))?;
    let Unsigned(id) = id.ok_or_else(|| raise!(ValueError, "Filter specifier must have an \"id\" entry"))?.extract()?;
    let preset =
        specifier.find_item(name!("preset"))?.map(|preset| preset.extract().map(|Unsigned(it)| it)).transpose()?;
    let mut filter = Filter::new(id, preset.unwrap_or(sys::LZMA_PRESET_DEFAULT))?;
    let (kind, options) = filter.options();
    let invalid = || raise!(ValueError, "Invalid filter specifier for {kind} filter");
    let mut known = 1 + usize::from(preset.is_some() && kind == "LZMA");
    for (name, option) in options {
        if let Some(value) = specifier.find_item(&*name.into_py()?)? {
            *option = value.extract().catch(exc::Exception)?.ok_or_else(invalid)?;
            known += 1;
        }
    }
    if specifier.length()? == known { Ok(filter) } else { Err(invalid()) }
}

fn read_chain(specifiers: &Object) -> PyResult<Vec<Filter>> {
    if !specifiers.is_sequence() && specifiers.has_length() {
        return Err(raise!(TypeError, "{} is not a sequence", specifiers.type_name()));
    }
    match specifiers.length()? {
        count @ ..=MOST_FILTERS => (0..count).map(|index| read_filter(&*specifiers.item_at(index as isize)?)).collect(),
        _ => Err(raise!(ValueError, "Too many filters - liblzma supports a maximum of {MOST_FILTERS}")),
    }
}

fn missing_filters() -> Raised {
    raise!(ValueError, "Must specify filters for FORMAT_RAW")
}

#[layout]
struct Compressor {
    base: Object,
    stream: Exclusive<Option<Stream>>,
}

/// Compresses data that arrives in pieces, with a preset from 0 to 9 or with a chain of filters.
#[class(name = "_lzma.LZMACompressor")]
impl Compressor {
    #[slot]
    fn new(
        class: &Type,
        #[named]
        #[default(1)]
        format: i32,
        #[default(-1)] check: i32,
        #[default(None)] preset: Option<Unsigned<u32>>,
        #[default(None)] filters: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        if format != FORMAT_XZ && check != -1 && check != sys::LZMA_CHECK_NONE as i32 {
            return Err(raise_own!(error, "Integrity checks are only supported by FORMAT_XZ"));
        }
        let preset = preset.map(|preset| preset.0);
        let of_preset = |id| Filter::new(id, preset.unwrap_or(sys::LZMA_PRESET_DEFAULT)).map(|filter| vec![filter]);
        let chain = match (format, filters) {
            (_, Some(_)) if preset.is_some() => Err(raise!(ValueError, "Cannot specify both preset and filter chain")),
            (FORMAT_XZ..=FORMAT_RAW, Some(filters)) => read_chain(filters),
            (FORMAT_XZ, None) => of_preset(sys::LZMA_FILTER_LZMA2),
            (FORMAT_ALONE, None) => of_preset(sys::LZMA_FILTER_LZMA1),
            (FORMAT_RAW, None) => Err(missing_filters()),
            _ => Err(raise!(ValueError, "Invalid container format: {format}")),
        }?;
        let stream = Stream::new(match (format, &chain[..]) {
            (FORMAT_XZ, _) => Purpose::WriteXz(&chain, if check == -1 { sys::LZMA_CHECK_CRC64 } else { check as u32 }),
            (FORMAT_RAW, _) => Purpose::WriteRaw(&chain),
            (_, [only]) if only.id() == sys::LZMA_FILTER_LZMA1 => Purpose::WriteAlone(only),
            _ => {
                return Err(raise!(
                    ValueError,
                    "Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter"
                ));
            }
        })?;
        Self { base: Object::blank(), stream: Exclusive::new(Some(stream)) }.allocate_as(class)
    }

    /// Takes more data, and gives as much of the result as is ready.
    #[method]
    fn compress(&self, data: BytesLike<'_>) -> PyResult<HeapVec<u8>> {
        write(&self.stream, Some(&data), sys::LZMA_FINISH as i32, failure)
    }

    /// Ends the stream, and gives the rest of the result.
    #[method]
    fn flush(&self) -> PyResult<HeapVec<u8>> {
        write(&self.stream, None, sys::LZMA_FINISH as i32, failure)
    }
}

/// A stream, and where it says what check it has found.
struct Reporting(Stream, Rc<Cell<u32>>);

impl Decoder for Reporting {
    fn decode(&mut self, input: &mut &[u8], out: &mut HeapVec<u8>, limit: usize) -> PyResult<bool> {
        let status = self.0.pump(input, out, limit, 0)?;
        self.1.update(|known| self.0.check.unwrap_or(known));
        if let Status::Failed(code) = status { Err(failure(code)) } else { Ok(status == Status::Ended) }
    }

    fn complaint(&self) -> &'static str {
        "Already at end of stream"
    }
}

#[layout]
struct Decompressor {
    base: Reader,
    #[untraced]
    check: Rc<Cell<u32>>,
}

/// Decompresses one stream that arrives in pieces, and fails if that would take more than `memlimit` bytes.
#[class(name = "_lzma.LZMADecompressor", include(READER))]
impl Decompressor {
    #[slot]
    fn new(
        class: &Type,
        #[named]
        #[default(0)]
        format: i32,
        #[default(None)] memlimit: Option<Unsigned<u64>>,
        #[default(None)] filters: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        let limit = memlimit.as_ref().map_or(u64::MAX, |limit| limit.0);
        let stream = match (format, filters) {
            (FORMAT_RAW, _) if memlimit.is_some() => {
                Err(raise!(ValueError, "Cannot specify memory limit with FORMAT_RAW"))
            }
            (FORMAT_RAW, Some(filters)) => Stream::new(Purpose::ReadRaw(&read_chain(filters)?)),
            (FORMAT_RAW, None) => Err(missing_filters()),
            (_, Some(_)) => Err(raise!(ValueError, "Cannot specify filters except with FORMAT_RAW")),
            (FORMAT_AUTO, None) => Stream::new(Purpose::ReadAny(limit)),
            (FORMAT_XZ, None) => Stream::new(Purpose::ReadXz(limit)),
            (FORMAT_ALONE, None) => Stream::new(Purpose::ReadAlone(limit)),
            _ => Err(raise!(ValueError, "Invalid container format: {format}")),
        }?;
        let check = Rc::new(Cell::new(if format <= FORMAT_XZ { CHECK_UNKNOWN } else { sys::LZMA_CHECK_NONE }));
        Self { base: Reader::over(Reporting(stream, check.clone())), check }.allocate_as(class)
    }

    /// The kind of check that the stream has, or CHECK_UNKNOWN until enough of it has been read.
    #[getter(name = "check")]
    fn found_check(&self) -> u32 {
        self.check.get()
    }
}

fn exec(module: &Module) -> PyResult<()> {
    macro_rules! constants {
        ($($name:ident)*) => { [$((&stringify!($name)["LZMA_".len()..], i128::from(sys::$name))),*] };
    }
    let of_library = constants! {
        LZMA_CHECK_NONE LZMA_CHECK_CRC32 LZMA_CHECK_CRC64 LZMA_CHECK_SHA256 LZMA_FILTER_LZMA1 LZMA_FILTER_LZMA2
        LZMA_FILTER_DELTA LZMA_FILTER_X86 LZMA_FILTER_IA64 LZMA_FILTER_ARM LZMA_FILTER_ARMTHUMB LZMA_FILTER_SPARC
        LZMA_FILTER_POWERPC LZMA_MF_HC3 LZMA_MF_HC4 LZMA_MF_BT2 LZMA_MF_BT3 LZMA_MF_BT4 LZMA_MODE_FAST LZMA_MODE_NORMAL
        LZMA_PRESET_DEFAULT LZMA_PRESET_EXTREME
    };
    of_library.into_iter().try_for_each(|(name, value)| module.add(name, value))?;
    for (name, format) in [("AUTO", FORMAT_AUTO), ("XZ", FORMAT_XZ), ("ALONE", FORMAT_ALONE), ("RAW", FORMAT_RAW)] {
        module.add(&format!("FORMAT_{name}"), format)?;
    }
    module.add("CHECK_ID_MAX", CHECK_ID_MAX)?;
    module.add("CHECK_UNKNOWN", CHECK_UNKNOWN)?;
    module.add_class::<Compressor>()?;
    module.add_class::<Decompressor>()?;
    module.add("LZMAError", error())
}

pub struct Lzma;

/// The native half of `lzma`.
#[module(name = "_lzma", exec = exec)]
impl Lzma {
    /// Whether one of the `CHECK_*` kinds can be used.
    #[function]
    fn is_check_supported(check_id: i32) -> bool {
        library::has_check(check_id)
    }

    /// The options of a filter that its decoder needs, as a file stores them.
    #[function]
    fn _encode_filter_properties(filter: &Object) -> PyResult<Owned<Bytes>> {
        read_filter(filter)?.encode()
    }

    /// The specifier of a filter, from the options that a file has stored.
    #[function]
    fn _decode_filter_properties(filter_id: u64, encoded_props: BytesLike<'_>) -> PyResult<Owned<Dict>> {
        let (mut filter, specifier) = (Filter::decode(filter_id, &encoded_props)?, Dict::new()?);
        specifier.set_str("id", filter_id)?;
        let stored = match filter_id {
            sys::LZMA_FILTER_LZMA1 => 0..4,
            sys::LZMA_FILTER_LZMA2 => 3..4,
            _ => 0..1,
        };
        for (name, value) in filter.options().1.into_iter().take(stored.end).skip(stored.start) {
            specifier.set_str(name, *value)?;
        }
        Ok(specifier)
    }
}
