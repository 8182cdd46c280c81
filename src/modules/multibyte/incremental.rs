//! The classes that convert a piece at a time. A subclass names its codec in the attribute `codec`.

use std::cell::Cell;

use rvm_cjk::{Codec, State};

use super::{MultibyteCodec, as_text, conversion};
use crate::modules::codecs::policy;
use crate::object::{Buffer, Namespace};
use crate::prelude::*;
use crate::types::codecs::{self, Name};

/// How many bytes of input can wait for more.
const MOST_PENDING: usize = 8;

/// What the four classes have in common.
#[layout]
pub struct Coder {
    base: Object,
    codec: &'static Codec,
    state: Cell<State>,
    errors: Held<Str>,
    /// Input that has yet to be converted: an encoder's, and a decoder's.
    pending_text: Held<Str>,
    pending_bytes: Held<Bytes>,
    stream: Field,
}

impl Namespace for Coder {
    const NAME: &'static str = "_multibytecodec";
}

#[methods(COMMON)]
impl Coder {
    fn new(
        class: &Type,
        start: fn(&Codec) -> State,
        errors: Option<Name<'_>>,
        stream: Option<&Object>,
    ) -> PyResult<Self> {
        let codec = class.as_object().get_attr(name!("codec"))?;
        let codec = codec.exact::<MultibyteCodec>().ok_or_else(|| raise!(TypeError, "codec is unexpected type"))?.codec;
        Ok(Self {
            base: Object::blank(),
            codec,
            state: Cell::new(start(codec)),
            errors: Held::new(Str::new(policy(errors))?),
            pending_text: Held::new(Str::empty().retain()),
            pending_bytes: Held::new(Bytes::empty().retain()),
            stream: Field::new(stream.map(Object::retain)),
        })
    }

    /// It keeps the `__init__` of a later base from running.
    #[slot]
    fn init(&self, _args: Args<'_>) {}

    /// The name of the error handler.
    #[getter]
    fn errors(&self) -> Owned<Str> {
        self.errors.get()
    }

    #[setter]
    fn set_errors(&self, value: Option<&Object>) -> PyResult<()> {
        let value = value.ok_or_else(|| raise!(AttributeError, "cannot delete attribute"))?;
        let name = value.downcast::<Str>().ok_or_else(|| raise!(TypeError, "errors must be a string"))?;
        name.to_exact().map(|name| self.errors.set(name))
    }

    fn encode_next(&self, input: &Object, is_final: bool) -> PyResult<Owned<Bytes>> {
        let text = self.pending_text.get().concat(&*as_text(input)?)?;
        let (bytes, taken) = conversion::encode(self.codec, &self.state, &text, self.errors().to_str()?, is_final)?;
        self.pending_text.set(text.substring(taken..text.len())?);
        Ok(bytes)
    }

    fn decode_next(&self, input: &[u8], is_final: bool) -> PyResult<Owned<Str>> {
        let pending = self.pending_bytes.get();
        let joined = (!pending.is_empty()).then(|| Bytes::concat(&[pending.as_slice(), input])).transpose()?;
        let input = joined.as_deref().map_or(input, Bytes::as_slice);
        let (text, taken) = conversion::decode(self.codec, &self.state, input, self.errors().to_str()?, is_final)?;
        self.hold(input.get(taken..).unwrap_or_default(), "pending buffer overflow").map(|()| text)
    }

    fn hold(&self, bytes: &[u8], complaint: &str) -> PyResult<()> {
        if bytes.len() > MOST_PENDING {
            return Err(self.overflow(exc::UnicodeDecodeError, bytes, bytes.len(), complaint));
        }
        Bytes::new(bytes).map(|bytes| self.pending_bytes.set(bytes))
    }

    fn overflow(&self, class: &Type, input: impl IntoPy, length: usize, complaint: &str) -> Raised {
        let arguments = Tuple::try_collect(values![self.codec.name, input, 0, length, complaint]);
        arguments.map_or_else(|raised| raised, |arguments| class.raise(arguments.as_slice()))
    }

    /// Forgets the input that was pending, and returns to ASCII.
    fn restart(&self) {
        let mut state = self.state.get();
        self.codec.reset(&mut state);
        self.state.set(state);
        self.pending_text.set(Str::empty().retain());
        self.pending_bytes.set(Bytes::empty().retain());
    }
}

#[layout]
pub struct IncrementalEncoder {
    base: Coder,
}

/// Encodes a text that comes in pieces.
#[class(name = "_multibytecodec.MultibyteIncrementalEncoder", flags(BASE_TYPE), include(COMMON))]
impl IncrementalEncoder {
    #[slot]
    fn new(class: &Type, #[named] errors: Option<Name<'_>>) -> PyResult<Owned<Self>> {
        Self { base: Coder::new(class, Codec::encoder_state, errors, None)? }.allocate_as(class)
    }

    /// The bytes for the next piece.
    #[method]
    fn encode(&self, #[named] input: &Object, #[default(false)] r#final: bool) -> PyResult<Owned<Bytes>> {
        self.encode_next(input, r#final)
    }

    /// The state as a number: from the low end, the size of the pending text in UTF-8, that text, and the mode.
    #[method]
    fn getstate(&self) -> PyResult<Owned<Int>> {
        let pending = codecs::encode_utf8(&self.pending_text.get(), "strict")?;
        Int::from_bytes(&[&[pending.len() as u8][..], pending.as_slice(), &self.state.get()].concat(), true, false)
    }

    /// Goes back to what `getstate` gave.
    #[method]
    fn setstate(&self, state: &Int) -> PyResult<()> {
        let mut bytes = [0; 1 + MOST_PENDING + size_of::<State>()];
        state.to_bytes_into(&mut bytes, true, false)?;
        let [size, rest @ ..] = &bytes;
        let Some((pending, Some(mode))) =
            rest.split_at_checked((*size).into()).map(|(text, rest)| (text, rest.first_chunk()))
        else {
            return Err(self.overflow(
                exc::UnicodeEncodeError,
                Str::from_units(&bytes),
                bytes.len(),
                "pending buffer too large",
            ));
        };
        self.pending_text.set(codecs::decode_utf8(pending, "strict", true)?.0);
        self.state.set(*mode);
        Ok(())
    }

    /// Starts anew.
    #[method]
    fn reset(&self) {
        self.restart();
    }
}

#[layout]
pub struct IncrementalDecoder {
    base: Coder,
}

/// Decodes bytes that come in pieces.
#[class(name = "_multibytecodec.MultibyteIncrementalDecoder", flags(BASE_TYPE), include(COMMON))]
impl IncrementalDecoder {
    #[slot]
    fn new(class: &Type, #[named] errors: Option<Name<'_>>) -> PyResult<Owned<Self>> {
        Self { base: Coder::new(class, Codec::decoder_state, errors, None)? }.allocate_as(class)
    }

    /// The text for the next piece.
    #[method]
    fn decode(&self, #[named] input: Buffer, #[default(false)] r#final: bool) -> PyResult<Owned<Str>> {
        self.decode_next(&input, r#final)
    }

    /// The pending bytes, and the mode as a number.
    #[method]
    fn getstate(&self) -> (Owned<Bytes>, u64) {
        (self.pending_bytes.get(), u64::from_le_bytes(self.state.get()))
    }

    /// Goes back to what `getstate` gave.
    #[method]
    fn setstate(&self, state: &Tuple) -> PyResult<()> {
        let illegal = || raise!(TypeError, "setstate(): illegal state argument");
        let &[pending, mode] = state.as_slice() else { return Err(illegal()) };
        let (pending, mode) = pending.downcast::<Bytes>().zip(mode.downcast::<Int>()).ok_or_else(illegal)?;
        let mut bytes = State::default();
        mode.to_bytes_into(&mut bytes, true, false)?;
        self.hold(pending.as_slice(), "pending buffer too large").map(|()| self.state.set(bytes))
    }

    /// Starts anew.
    #[method]
    fn reset(&self) {
        self.restart();
    }
}

#[layout]
pub struct StreamReader {
    base: Coder,
}

/// Reads text from a stream of bytes.
#[class(
    name = "_multibytecodec.MultibyteStreamReader", flags(BASE_TYPE), include(COMMON),
    fields = fields!(StreamReader: c"stream" readonly base.stream)
)]
impl StreamReader {
    #[slot]
    fn new(class: &Type, #[named] stream: &Object, errors: Option<Name<'_>>) -> PyResult<Owned<Self>> {
        Self { base: Coder::new(class, Codec::decoder_state, errors, Some(stream))? }.allocate_as(class)
    }

    /// Calls a method of the stream until that makes some text, or gives nothing.
    fn pull(&self, method: &Str, size: Option<&Object>) -> PyResult<Owned<Str>> {
        let number = |size: &Object| {
            size.downcast::<Int>().ok_or_else(|| raise!(TypeError, "arg 1 must be an integer"))?.extract::<isize>()
        };
        let mut size: isize = size.map_or(Ok(-1), number)?;
        while size != 0 {
            poll()?;
            let stream = self.stream.get_or_none();
            let piece = if size < 0 {
                stream.call_method(method, &[])
            } else {
                stream.call_method(method, &[&*size.into_py()?])
            }?;
            let wrong = || raise!(TypeError, "stream function returned a non-bytes object ({})", piece.type_name());
            let bytes = piece.downcast::<Bytes>().ok_or_else(wrong)?.as_slice();
            let is_final = size < 0 || bytes.is_empty();
            let text = self.decode_next(bytes, is_final)?;
            if is_final || !text.is_empty() {
                return Ok(text);
            }
            size = 1;
        }
        Ok(Str::empty().retain())
    }

    /// The text in about so many bytes, or in all of them.
    #[method]
    fn read(&self, #[default(None)] sizeobj: Option<&Object>) -> PyResult<Owned<Str>> {
        self.pull(name!("read"), sizeobj)
    }

    /// The next line, or as much of it as is in about so many bytes.
    #[method]
    fn readline(&self, #[default(None)] sizeobj: Option<&Object>) -> PyResult<Owned<Str>> {
        self.pull(name!("readline"), sizeobj)
    }

    /// What `read` would give, as a list of lines.
    #[method]
    fn readlines(&self, #[default(None)] sizehintobj: Option<&Object>) -> PyResult<Owned> {
        self.read(sizehintobj)?.call_method(name!("splitlines"), &[Bool::of(true)])
    }

    /// Starts anew.
    #[method]
    fn reset(&self) {
        self.restart();
    }
}

#[layout]
pub struct StreamWriter {
    base: Coder,
}

/// Writes text to a stream of bytes.
#[class(
    name = "_multibytecodec.MultibyteStreamWriter", flags(BASE_TYPE), include(COMMON),
    fields = fields!(StreamWriter: c"stream" readonly base.stream)
)]
impl StreamWriter {
    #[slot]
    fn new(class: &Type, #[named] stream: &Object, errors: Option<Name<'_>>) -> PyResult<Owned<Self>> {
        Self { base: Coder::new(class, Codec::encoder_state, errors, Some(stream))? }.allocate_as(class)
    }

    fn push(&self, text: &Object, is_final: bool) -> PyResult<()> {
        let bytes = self.encode_next(text, is_final)?;
        self.stream.get_or_none().call_method(name!("write"), &[&bytes]).map(drop)
    }

    /// Writes a text.
    #[method]
    fn write(&self, strobj: &Object) -> PyResult<()> {
        self.push(strobj, false)
    }

    /// Writes each text of a sequence.
    #[method]
    fn writelines(&self, lines: &Object) -> PyResult<()> {
        if !lines.is_sequence() {
            return Err(raise!(TypeError, "arg must be a sequence object"));
        }
        lines.iterate()?.try_for_each(|line| self.write(&*line?))
    }

    /// Writes the character that was waiting for the next, if there is one.
    #[method]
    fn reset(&self) -> PyResult<()> {
        if self.pending_text.get().is_empty() { Ok(()) } else { self.push(Str::empty(), true) }
    }
}

pub fn add_classes(module: &Module) -> PyResult<()> {
    module.add_class::<IncrementalEncoder>()?;
    module.add_class::<IncrementalDecoder>()?;
    module.add_class::<StreamReader>()?;
    module.add_class::<StreamWriter>()
}
