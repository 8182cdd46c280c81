//! The objects that compress and decompress a piece at a time, and their options.

use std::cell::Cell;

use super::encoder::{self, CONTINUE, Encoder, FLUSH_BLOCK, FLUSH_FRAME};
use super::library::{self, BAD_HEADER, Context, Fault, UNKNOWN_SIZE};
use super::{COMPRESSION_PARAMETERS, DECOMPRESSION_PARAMETERS, LEVEL, ParameterTypes, dictionary};
use crate::modules::compression::{Coder, Decoder, READER, Reader, Status};
use crate::modules::foreign::Exclusive;
use crate::object::state;
use crate::prelude::*;
use crate::types::bytes::BytesLike;

fn set_parameter(context: &mut Context, parameter: i32, value: i32) -> PyResult<()> {
    let is_compressing = context.is_compressing();
    let bounds = library::bounds(parameter, is_compressing);
    // The library would quietly take the nearest level.
    let is_level = is_compressing && parameter == LEVEL;
    if let (true, Ok((least, most))) = (is_level, bounds)
        && !(least..=most).contains(&value)
    {
        return Err(raise!(ValueError, "illegal compression level {value}; the valid range is [{least}, {most}]"));
    }
    let Err(_) = context.set(parameter, value) else { return Ok(()) };
    let (direction, known) = if is_compressing {
        ("compression", COMPRESSION_PARAMETERS)
    } else {
        ("decompression", DECOMPRESSION_PARAMETERS)
    };
    let name = known.iter().find(|it| it.2 == parameter);
    let name = name.map_or_else(|| format!("unknown parameter (key {parameter})"), |it| it.1.to_owned());
    Err(match bounds {
        Ok((least, most)) => raise!(
            ValueError,
            "{direction} parameter '{name}' received an illegal value {value}; the valid range is [{least}, {most}]"
        ),
        Err(_) => raise!(ValueError, "invalid {direction} parameter '{name}'"),
    })
}

/// Sets each of the options, and gives the level if that is among them.
fn set_options(context: &mut Context, options: &Dict) -> PyResult<Option<i32>> {
    let (types, mut level) = (state::<ParameterTypes>(), None);
    let (direction, foreign) = match context.is_compressing() {
        true => ("compression", types.decompression.get()),
        false => ("decompression", types.compression.get()),
    };
    for (key, value) in HeapVec::collect(options.entries())? {
        if let Some(foreign) = foreign.as_ref().filter(|foreign| key.has_type(foreign)) {
            let foreign = foreign.short_name();
            return Err(raise!(TypeError, "{direction} options dictionary key must not be a {foreign} attribute"));
        }
        let (parameter, value) = (key.extract()?, value.extract()?);
        set_parameter(context, parameter, value)?;
        level = (parameter == LEVEL).then_some(value).or(level);
    }
    Ok(level)
}

fn read_level(level: &Object) -> PyResult<i32> {
    let level = level.downcast::<Int>().ok_or_else(|| raise!(TypeError, "invalid type for level, expected int"))?;
    let (least, most) = library::bounds(LEVEL, true).unwrap_or_default();
    let level = level.extract().catch(exc::OverflowError)?;
    level.ok_or_else(|| raise!(ValueError, "illegal compression level; the valid range is [{least}, {most}]"))
}

#[layout]
pub struct Compressor {
    base: Object,
    encoder: Exclusive<Encoder>,
    mode: Cell<i32>,
    /// Whether the script has said how large the next frame is.
    has_pledge: Cell<bool>,
}

fn declare_modes(class: &Type) -> PyResult<()> {
    let modes = [("CONTINUE", CONTINUE), ("FLUSH_BLOCK", FLUSH_BLOCK), ("FLUSH_FRAME", FLUSH_FRAME)];
    modes.into_iter().try_for_each(|(name, mode)| class.attributes().set_str(name, mode))
}

/// Compresses data that arrives in pieces into frames, at a level or with a dict of options.
#[class(name = "compression.zstd.ZstdCompressor", setup = declare_modes)]
impl Compressor {
    #[slot]
    fn new(
        class: &Type,
        #[named]
        #[default(None)]
        level: Option<&Object>,
        #[default(None)] options: Option<&Dict>,
        #[default(None)] zstd_dict: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        let mut context = Context::new(true)?;
        let level = match (level, options) {
            (Some(_), Some(_)) => return Err(raise!(TypeError, "Only one of level or options should be used.")),
            (Some(level), None) => {
                let level = read_level(level)?;
                set_parameter(&mut context, LEVEL, level).map(|()| Some(level))?
            }
            (None, options) => options.map_or(Ok(None), |options| set_options(&mut context, options))?,
        };
        let level = level.unwrap_or_else(|| library::ZSTD_defaultCLevel());
        zstd_dict.map_or(Ok(()), |argument| dictionary::load(&mut context, argument, Some(level)))?;
        let (encoder, mode, has_pledge) =
            (Exclusive::new(Encoder::new(context, level)), FLUSH_FRAME.into(), false.into());
        Self { base: Object::blank(), encoder, mode, has_pledge }.allocate_as(class)
    }

    fn feed(&self, data: &[u8], mode: i32) -> PyResult<HeapVec<u8>> {
        self.encoder.with(|encoder| {
            // The size of a whole frame goes into its header, and the library is only shown a piece at a time.
            if !self.has_pledge.take() && self.mode.get() == FLUSH_FRAME && mode == FLUSH_FRAME {
                encoder.context()?.pledge(data.len() as u64).map_err(encoder::failure)?;
            }
            let outcome = encoder.compress(data, mode);
            self.mode.set(if outcome.is_ok() { mode } else { FLUSH_FRAME });
            outcome
        })
    }

    /// Takes more data, and gives as much of the result as is ready, or with a mode that flushes all of it.
    #[method]
    fn compress(&self, #[named] data: BytesLike<'_>, #[default(0)] mode: i32) -> PyResult<HeapVec<u8>> {
        if !(CONTINUE..=FLUSH_FRAME).contains(&mode) {
            let modes = "ZstdCompressor.CONTINUE, ZstdCompressor.FLUSH_BLOCK, ZstdCompressor.FLUSH_FRAME";
            return Err(raise!(ValueError, "mode argument wrong value, it should be one of {modes}."));
        }
        self.feed(&data, mode)
    }

    /// Ends the frame or only the block, and gives what has been held back.
    #[method]
    fn flush(
        &self,
        #[named]
        #[default(2)]
        mode: i32,
    ) -> PyResult<HeapVec<u8>> {
        if !(FLUSH_BLOCK..=FLUSH_FRAME).contains(&mode) {
            let modes = "ZstdCompressor.FLUSH_FRAME or ZstdCompressor.FLUSH_BLOCK";
            return Err(raise!(ValueError, "mode argument wrong value, it should be {modes}."));
        }
        self.feed(&[], mode)
    }

    /// Promises how much data the next frame will have, for its header, or with None says that this is not known.
    #[method]
    fn set_pledged_input_size(&self, size: &Object) -> PyResult<()> {
        let read = |size: &Object| {
            let size = size.extract::<u64>().catch(exc::OverflowError)?.filter(|&size| size < BAD_HEADER);
            size.ok_or_else(|| raise!(ValueError, "size argument should be a positive int less than {BAD_HEADER}"))
        };
        let size = size.unless_none().map_or(Ok(UNKNOWN_SIZE), read)?;
        self.encoder.with(|encoder| {
            if self.mode.get() != FLUSH_FRAME {
                return Err(raise!(
                    ValueError,
                    "set_pledged_input_size() method must be called when last_mode == FLUSH_FRAME"
                ));
            }
            encoder.context()?.pledge(size).map_err(|fault| fault.raise("set pledged uncompressed content size"))?;
            self.has_pledge.set(size != UNKNOWN_SIZE);
            Ok(())
        })
    }

    /// The mode of the last call. It is FLUSH_FRAME between frames.
    #[getter]
    fn last_mode(&self) -> i32 {
        self.mode.get()
    }
}

impl Decoder for Context {
    fn decode(&mut self, input: &mut &[u8], out: &mut HeapVec<u8>, limit: usize) -> PyResult<bool> {
        match self.pump(input, out, limit, 0)? {
            Status::Failed(code) => {
                self.reset();
                Err(Fault(code).raise("decompress Zstandard data"))
            }
            status => Ok(status == Status::Ended),
        }
    }

    fn complaint(&self) -> &'static str {
        "Already at the end of a Zstandard frame."
    }
}

#[layout]
pub struct Decompressor {
    base: Reader,
}

/// Decompresses one frame that arrives in pieces.
#[class(name = "compression.zstd.ZstdDecompressor", include(READER))]
impl Decompressor {
    #[slot]
    fn new(
        class: &Type,
        #[named]
        #[default(None)]
        zstd_dict: Option<&Object>,
        #[default(None)] options: Option<&Dict>,
    ) -> PyResult<Owned<Self>> {
        let mut context = Context::new(false)?;
        zstd_dict.map_or(Ok(()), |argument| dictionary::load(&mut context, argument, None))?;
        options.map(|options| set_options(&mut context, options)).transpose()?;
        Self { base: Reader::over(context) }.allocate_as(class)
    }
}
