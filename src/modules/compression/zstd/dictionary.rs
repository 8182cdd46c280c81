//! `ZstdDict`: data that is typical of what is to be compressed, which makes small pieces compress well.

use std::cell::RefCell;
use std::rc::Rc;

use super::error;
use super::library::{self, Context, Digest, Priming};
use crate::prelude::*;
use crate::types::bytes::BytesLike;

const DIGESTED: i32 = 0;
const UNDIGESTED: i32 = 1;
const PREFIX: i32 = 2;

#[layout]
pub struct Dictionary {
    base: Object,
    content: Owned<Bytes>,
    /// By the level of compression, or for decompression none.
    #[untraced]
    digests: RefCell<HeapVec<(Option<i32>, Rc<Digest>)>>,
}

/// A dictionary that has been trained or, with `is_raw`, any bytes to be used as one.
#[class(name = "compression.zstd.ZstdDict", fields = fields!(Dictionary: c"dict_content" readonly content))]
impl Dictionary {
    #[slot]
    fn new(
        class: &Type,
        dict_content: BytesLike<'_>,
        #[keyword]
        #[default(false)]
        is_raw: bool,
    ) -> PyResult<Owned<Self>> {
        if dict_content.len() < 8 {
            return Err(raise!(ValueError, "Zstandard dictionary content too short (must have at least eight bytes)"));
        }
        if !is_raw && library::dictionary_id(&dict_content) == 0 {
            return Err(raise!(ValueError, "invalid Zstandard dictionary"));
        }
        Self { base: Object::blank(), content: Bytes::new(&dict_content)?, digests: RefCell::default() }
            .allocate_as(class)
    }

    fn digest(&self, level: Option<i32>) -> PyResult<Rc<Digest>> {
        if let Some((_, digest)) = self.digests.borrow().iter().find(|it| it.0 == level) {
            return Ok(digest.clone());
        }
        let kind = if level.is_some() { "ZSTD_CDict" } else { "ZSTD_DDict" };
        let damaged = || raise_own!(error, "Failed to create a {kind} instance from Zstandard dictionary content.");
        let digest = Rc::new(Digest::new(self.content.as_slice(), level)?.ok_or_else(damaged)?);
        self.digests.borrow_mut().push((level, digest.clone())).map(|()| digest)
    }

    /// The number that frames name the dictionary by, or 0 for a raw one.
    #[getter]
    fn dict_id(&self) -> u32 {
        library::dictionary_id(self.content.as_slice())
    }

    /// Pass this as `zstd_dict` to start quickly. The dictionary's settings then override the compressor's.
    #[getter]
    fn as_digested_dict(&self) -> (&Self, i32) {
        (self, DIGESTED)
    }

    /// Pass this as `zstd_dict` to keep the compressor's settings. It is what compressors do by default.
    #[getter]
    fn as_undigested_dict(&self) -> (&Self, i32) {
        (self, UNDIGESTED)
    }

    /// Pass this as `zstd_dict` to treat the content as if it had come just before the first frame.
    #[getter]
    fn as_prefix(&self) -> (&Self, i32) {
        (self, PREFIX)
    }

    #[slot]
    fn length(&self) -> usize {
        self.content.len()
    }

    #[slot(repr)]
    fn show(&self) -> String {
        format!("<ZstdDict dict_id={} dict_size={}>", self.dict_id(), self.content.len())
    }
}

/// Gives a context the dictionary that a `zstd_dict` argument stands for. A decompressor has no level.
pub fn load(context: &mut Context, argument: &Object, level: Option<i32>) -> PyResult<()> {
    let (dictionary, way) = match argument.exact::<Tuple>().map(Tuple::as_slice) {
        Some(&[dictionary, way]) if way.is_a::<Int>() => (dictionary, way.extract()?),
        _ => (argument, if level.is_some() { UNDIGESTED } else { DIGESTED }),
    };
    let priming = match (dictionary.downcast::<Dictionary>(), way) {
        (Some(dictionary), DIGESTED) => Priming::Digested(dictionary.digest(level)?),
        (Some(dictionary), UNDIGESTED) => Priming::Undigested(dictionary.content.clone()),
        (Some(dictionary), PREFIX) => Priming::Prefix(dictionary.content.clone()),
        _ => return Err(raise!(TypeError, "zstd_dict argument should be a ZstdDict object.")),
    };
    let direction = if level.is_some() { "compression" } else { "decompression" };
    context
        .prime(priming)
        .map(drop)
        .map_err(|fault| fault.raise(&format!("load Zstandard dictionary or prefix for {direction}")))
}
