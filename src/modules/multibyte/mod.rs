//! `_multibytecodec` and the `_codecs_` modules of the Chinese, Japanese and Korean encodings, over `rvm_cjk`.

mod conversion;
mod incremental;

use std::cell::Cell;

use rvm_cjk::{CODECS, Codec, Family};

use super::codecs::policy;
use crate::object::Buffer;
use crate::prelude::*;
use crate::types::codecs::Name;

#[layout]
pub struct MultibyteCodec {
    base: Object,
    codec: &'static Codec,
}

/// The input of an encoder, which takes any object as its `str`.
fn as_text(input: &Object) -> PyResult<Owned<Str>> {
    input.downcast().map_or_else(|| input.str(), |text: &Str| Ok(text.retain()))
}

/// A codec whose characters may take several bytes.
#[class(name = "_multibytecodec.MultibyteCodec")]
impl MultibyteCodec {
    /// Returns the bytes for a text, and its length.
    #[method]
    fn encode(
        &self,
        #[named] input: &Object,
        #[default(None)] errors: Option<Name<'_>>,
    ) -> PyResult<(Owned<Bytes>, usize)> {
        conversion::encode(self.codec, &Cell::new(self.codec.encoder_state()), &*as_text(input)?, policy(errors), true)
    }

    /// Returns the text for some bytes, and their length.
    #[method]
    fn decode(
        &self,
        #[named] input: Buffer,
        #[default(None)] errors: Option<Name<'_>>,
    ) -> PyResult<(Owned<Str>, usize)> {
        conversion::decode(self.codec, &Cell::new(self.codec.decoder_state()), &input, policy(errors), true)
    }
}

pub struct Multibyte;

/// The bases of the incremental and stream classes of multibyte codecs.
#[module(name = "_multibytecodec", exec = incremental::add_classes)]
impl Multibyte {}

fn find(family: Family, name: &Object) -> PyResult<Owned<MultibyteCodec>> {
    let name = name.downcast::<Str>().ok_or_else(|| raise!(TypeError, "encoding name must be a string."))?;
    let codec = CODECS.iter().find(|codec| codec.family == family && *name == *codec.name);
    let codec = codec.ok_or_else(|| raise!(LookupError, "no such codec is supported."))?;
    MultibyteCodec { base: Object::blank(), codec }.allocate()
}

macro_rules! families {
    ($($family:ident $name:literal)*) => {$(
        pub struct $family;

        /// A family of multibyte codecs.
        #[module(name = $name)]
        impl $family {
            /// The codec of that name.
            #[function]
            fn getcodec(encoding: &Object) -> PyResult<Owned<MultibyteCodec>> {
                find(Family::$family, encoding)
            }
        }
    )*};
}

families! {
    SimplifiedChinese "_codecs_cn"
    HongKong "_codecs_hk"
    Iso2022 "_codecs_iso2022"
    Japanese "_codecs_jp"
    Korean "_codecs_kr"
    Taiwanese "_codecs_tw"
}
