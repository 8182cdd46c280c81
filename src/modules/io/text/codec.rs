//! A text stream's encoder and decoder. UTF-8, ASCII and Latin-1 need no codec objects, and so import nothing.

use std::cell::RefCell;

use crate::modules::io::newlines::{Endings, Newline, decoded_text, split_state};
use crate::prelude::*;
use crate::types::codecs;

const UTF_8: &str = "utf-8";

fn native_name(encoding: &str) -> Option<&'static str> {
    match &*encoding.to_ascii_lowercase().replace('_', "-") {
        "utf-8" | "utf8" => Some(UTF_8),
        "ascii" | "us-ascii" | "ansi-x3.4-1968" => Some("ascii"),
        "latin-1" | "latin1" | "iso-8859-1" | "iso8859-1" => Some("latin-1"),
        _ => None,
    }
}

/// How many bytes at the end are the start of a UTF-8 sequence, that of a surrogate included.
fn unfinished_length(data: &[u8]) -> usize {
    let is_unfinished = |tail: &[u8]| {
        matches!(tail, [0xED, 0xA0..=0xBF])
            || str::from_utf8(tail).is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (1..=data.len().min(3)).find(|length| is_unfinished(&data[data.len() - length..])).unwrap_or(0)
}

#[layout]
pub(super) struct Codec {
    base: Object,
    pub encoding: Owned<Str>,
    pub errors: Owned<Str>,
    pub newline: Newline,
    pub can_read: bool,
    pub can_write: bool,
    native: Option<&'static str>,
    encoder: Field,
    decoder: Field,
    /// What the native decoder holds back.
    unfinished: RefCell<HeapVec<u8>>,
    pub endings: Endings,
}

impl Traverse for Newline {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut crate::object::Visitor) {}
}

#[class(name = "_io._Codec", flags(DISALLOW_INSTANTIATION))]
impl Codec {}

impl Codec {
    /// A codec for what `buffer` can do.
    pub fn new(buffer: &Object, encoding: &Str, errors: &Str, newline: Newline) -> PyResult<Owned<Codec>> {
        // Neither name may have a NUL in it.
        encoding.to_c_str()?;
        errors.to_c_str()?;
        let name = encoding.to_str()?;
        let native = native_name(name);
        let info = native.is_none().then(|| codecs::lookup(name)).transpose()?;
        if let Some(info) = &info
            && !info.find_attr(name!("_is_text_encoding"))?.map_or(Ok(true), |is_text| is_text.is_true())?
        {
            return Err(raise!(LookupError, "'{name}' is not a text encoding"));
        }
        let can = |ability: &Str| buffer.call_method(ability, &[])?.is_true();
        let (can_read, can_write) = (can(name!("readable"))?, can(name!("writable"))?);
        let make = |is_needed: bool, kind: &Str| {
            info.as_ref()
                .filter(|_| is_needed)
                .map(|info| info.call_method(kind, &[errors]))
                .transpose()
                .map(Field::new)
        };
        Codec {
            base: Object::blank(),
            decoder: make(can_read, name!("incrementaldecoder"))?,
            encoder: make(can_write, name!("incrementalencoder"))?,
            encoding: encoding.retain(),
            errors: errors.retain(),
            newline,
            can_read,
            can_write,
            native,
            unfinished: RefCell::default(),
            endings: Endings::default(),
        }
        .allocate()
    }

    /// Encodes text, and hands the bytes to `deliver`.
    #[inline]
    pub fn encode(&self, text: &Str, deliver: impl FnOnce(&[u8]) -> PyResult<()>) -> PyResult<()> {
        let encoded = match (self.native, text.as_ascii()) {
            (Some(_), Some(ascii)) => return deliver(ascii.as_bytes()),
            (Some(name), None) => codecs::encode(text, name, self.errors.to_str()?)?,
            (None, _) => {
                self.encoder.get_or_none().call_method(name!("encode"), &[text])?.downcast_into().map_err(|other| {
                    raise!(TypeError, "encoder should return a bytes object, not '{}'", other.type_name())
                })?
            }
        };
        deliver(encoded.as_slice())
    }

    /// Tells the encoder whether what comes next starts the stream, and so gets a byte order mark.
    pub fn restart_encoder(&self, at_start: bool) -> PyResult<()> {
        match self.encoder.get() {
            Some(encoder) if at_start => encoder.call_method(name!("reset"), &[]).map(drop),
            Some(encoder) => encoder.call_method(name!("setstate"), &[Int::of_byte(0)]).map(drop),
            None => Ok(()),
        }
    }

    /// Leaves out the byte order mark if `buffer` is past its start.
    pub fn join_stream(&self, buffer: &Object) -> PyResult<()> {
        let is_past_start = self.encoder.is_set() && buffer.call_method(name!("tell"), &[])?.is_true()?;
        if is_past_start { self.restart_encoder(false) } else { Ok(()) }
    }

    pub fn decode(&self, data: &[u8], is_last: bool) -> PyResult<Owned<Str>> {
        let text = match self.native {
            Some(name) => self.decode_natively(name, data, is_last)?,
            None => decoded_text(
                self.decoder.get_or_none().call_method(name!("decode"), &[&*data.into_py()?, Bool::of(is_last)])?,
            )?,
        };
        if !self.newline.is_universal() {
            return Ok(text);
        }
        self.endings.process(text, self.newline == Newline::Translated, is_last)
    }

    fn decode_natively(&self, name: &str, data: &[u8], is_last: bool) -> PyResult<Owned<Str>> {
        let mut joined = HeapVec::from_slice(&self.unfinished.borrow())?;
        let data = if joined.is_empty() { data } else { joined.extend_from_slice(data).map(|()| &joined[..])? };
        let kept = if name == UTF_8 && !is_last { unfinished_length(data) } else { 0 };
        let (whole, unfinished) = data.split_at(data.len() - kept);
        let text = codecs::decode(whole, name, self.errors.to_str()?)?;
        self.unfinished.replace(HeapVec::from_slice(unfinished)?);
        Ok(text)
    }

    /// The input that the decoder holds, and a number for the rest of its state.
    pub fn state(&self) -> PyResult<(Owned<Bytes>, u64)> {
        let (held, flags) = match self.decoder.get() {
            None => (Bytes::new(&self.unfinished.borrow())?, 0),
            Some(decoder) => {
                let state = decoder.call_method(name!("getstate"), &[])?;
                let (held, flags) = split_state(&state)?;
                let wrong = || {
                    let found = held.type_name();
                    raise!(TypeError, "illegal decoder state: the first item should be a bytes object, not '{found}'")
                };
                (held.downcast::<Bytes>().ok_or_else(wrong)?.retain(), flags)
            }
        };
        Ok((
            held,
            if self.newline.is_universal() { flags << 1 | u64::from(self.endings.holds_cr.get()) } else { flags },
        ))
    }

    pub fn set_state(&self, held: &[u8], mut flags: u64) -> PyResult<()> {
        if self.newline.is_universal() {
            self.endings.holds_cr.set(flags & 1 != 0);
            flags >>= 1;
        }
        match self.decoder.get() {
            Some(decoder) => decoder.call_method(name!("setstate"), &[&*(held, flags).into_py()?]).map(drop),
            None => HeapVec::from_slice(held).map(|held| drop(self.unfinished.replace(held))),
        }
    }

    #[inline]
    pub fn restart_decoder(&self) -> PyResult<()> {
        self.endings.reset();
        self.unfinished.borrow_mut().clear();
        self.decoder.get().map_or(Ok(()), |decoder| decoder.call_method(name!("reset"), &[]).map(drop))
    }
}
