//! Positions in text. One is a place in the bytes where decoding can start afresh, and the way from there.

use super::TextWrapper;
use super::codec::Codec;
use crate::modules::io::unsupported;
use crate::object::then_always;
use crate::prelude::*;

/// What `tell` packs into a number, lowest field first. With nothing to replay, that is the plain offset.
#[derive(Default)]
struct Cookie {
    start: u64,
    flags: u64,
    /// How many bytes to decode from the start, and how many of the resulting characters to drop.
    feed: u32,
    skip: u32,
    /// Whether those characters only come out at the end of the input.
    needs_end: bool,
}

impl Cookie {
    fn pack(&self) -> PyResult<Owned> {
        let way = u128::from(self.feed) | u128::from(self.skip) << 32 | u128::from(self.needs_end) << 64;
        let bytes = [&self.start.to_le_bytes()[..], &self.flags.to_le_bytes(), &way.to_le_bytes()].concat();
        Int::from_bytes(&bytes, true, false).into_py()
    }

    fn unpack(number: &Int) -> PyResult<Cookie> {
        let mut words = [[0; 8]; 4];
        number.to_bytes_into(words.as_flattened_mut(), true, false)?;
        let [start, flags, way, needs_end] = words.map(u64::from_le_bytes);
        Ok(Cookie { start, flags, feed: way as u32, skip: (way >> 32) as u32, needs_end: needs_end != 0 })
    }

    fn rewind(&self, codec: &Codec) -> PyResult<()> {
        if self.start == 0 && self.flags == 0 { codec.restart_decoder() } else { codec.set_state(&[], self.flags) }
    }

    /// Moves the start forward in `source` as far as decoding allows, and notes the way from there past `skip`
    /// characters. `guess` is about how many bytes they take.
    fn advance(&mut self, codec: &Codec, source: &[u8], mut skip: usize, mut guess: usize) -> PyResult<()> {
        let mut step = 1;
        while guess > 0 {
            codec.set_state(&[], self.flags)?;
            let count = codec.decode(&source[..guess], false)?.len();
            let (held, flags) = codec.state()?;
            match held.as_slice().len() {
                _ if count > skip => (guess, step) = (guess.saturating_sub(step), step * 2),
                0 => {
                    (self.flags, skip) = (flags, skip - count);
                    break;
                }
                held => (guess, step) = (guess.saturating_sub(held), 1),
            }
        }
        self.start += guess as u64;
        codec.set_state(&[], self.flags)?;
        let (mut bytes, mut count) = (source[guess..].iter(), 0);
        while count < skip {
            let Some(byte) = bytes.next() else {
                self.needs_end = true;
                if count + codec.decode(&[], true)?.len() < skip {
                    return Err(raise!(OSError, "can't reconstruct logical file position"));
                }
                break;
            };
            count += codec.decode(&[*byte], false)?.len();
            self.feed += 1;
            let (held, flags) = codec.state()?;
            if held.as_slice().is_empty() && count <= skip {
                *self = Cookie { start: self.start + u64::from(self.feed), flags, ..Cookie::default() };
                (skip, count) = (skip - count, 0);
            }
        }
        self.skip = skip as u32;
        Ok(())
    }
}

impl TextWrapper {
    fn begin_seeking(&self) -> PyResult<Owned<Codec>> {
        let codec = self.begin()?;
        if self.is_seekable.get() { Ok(codec) } else { Err(unsupported("underlying stream is not seekable")) }
    }

    fn restore(&self, codec: &Codec, cookie: &Cookie) -> PyResult<()> {
        self.call_flush()?;
        self.attached()?.call_method(name!("seek"), &[&*cookie.start.into_py()?])?;
        self.forget_decoded();
        cookie.rewind(codec)?;
        self.source_flags.set(cookie.flags);
        self.source.set(Bytes::empty().retain());
        if cookie.skip > 0 {
            let source = self.attached()?.call_method(name!("read"), &[&*cookie.feed.into_py()?])?;
            let source = source.downcast_into::<Bytes>().map_err(|other| {
                raise!(TypeError, "underlying read() should have returned a bytes object, not '{}'", other.type_name())
            })?;
            let text = codec.decode(source.as_slice(), cookie.needs_end)?;
            if text.len() < cookie.skip as usize {
                return Err(raise!(OSError, "can't restore logical file position"));
            }
            self.source.set(source);
            self.decoded.set(text);
            self.used.set(cookie.skip as usize);
        }
        codec.restart_encoder(cookie.start == 0 && cookie.flags == 0)
    }
}

#[methods(POSITION)]
impl TextWrapper {
    /// The current position, as a number that means something only to `seek`.
    #[method]
    fn tell(&self) -> PyResult<Owned> {
        let codec = self.begin_seeking()?;
        if !self.is_telling.get() {
            return Err(raise!(OSError, "telling position disabled by 'next()' call"));
        }
        self.pass_on()?;
        self.call_flush()?;
        let position = self.attached()?.call_method(name!("tell"), &[])?;
        let Some(source) = self.source.get().filter(|_| codec.can_read) else { return Ok(position) };
        let (source, skip) = (source.as_slice(), self.used.get());
        let start = position.extract::<u64>()?.saturating_sub(source.len() as u64);
        let mut cookie = Cookie { start, flags: self.source_flags.get(), ..Cookie::default() };
        if let Some(text) = self.decoded.get().filter(|_| skip > 0) {
            let guess = (skip as u128 * source.len() as u128 / text.len().max(skip) as u128) as usize;
            let (held, flags) = codec.state()?;
            then_always(cookie.advance(&codec, source, skip, guess), || codec.set_state(held.as_slice(), flags))?;
        }
        cookie.pack()
    }

    /// Moves to a position from `tell` (0), or with a `cookie` of 0 stays (1) or moves to the end (2).
    #[method]
    fn seek(&self, cookie: &Object, #[default(0)] whence: i32) -> PyResult<Owned> {
        let (codec, zero) = (self.begin_seeking()?, Int::of_byte(0));
        let cookie = match whence {
            0 => cookie.retain(),
            1 | 2 if !cookie.equals(zero)? => {
                return Err(unsupported(&format!(
                    "can't do nonzero {}-relative seeks",
                    if whence == 1 { "cur" } else { "end" }
                )));
            }
            1 => self.call_method(name!("tell"), &[])?,
            2 => {
                self.call_flush()?;
                self.forget_decoded();
                codec.restart_decoder()?;
                let end = self.attached()?.call_method(name!("seek"), &[zero, Int::of_byte(2)])?;
                return codec.restart_encoder(end.equals(zero)?).map(|()| end);
            }
            _ => return Err(raise!(ValueError, "invalid whence ({whence}, should be 0, 1 or 2)")),
        };
        if cookie.compare_bool(zero, CompareOp::Less)? {
            return Err(raise!(ValueError, "negative seek position {}", cookie.repr()?));
        }
        self.restore(&codec, &Cookie::unpack(&*cookie.to_index()?)?).map(|()| cookie)
    }
}
