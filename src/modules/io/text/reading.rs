//! Reading text, a chunk of bytes at a time.

use super::TextWrapper;
use super::codec::Codec;
use crate::modules::io::base::Stream;
use crate::modules::io::newlines::Newline;
use crate::modules::io::{Limit, call_uninterrupted, unsupported};
use crate::object::Buffer;
use crate::prelude::*;

fn data_from(result: &Object, method: &Str) -> PyResult<Buffer> {
    if result.is_none() {
        return Err(raise!(BlockingIOError, "Read returned None."));
    }
    let data = result.buffer().map_err(|raised| {
        raised.clear();
        let found = result.type_name();
        raise!(TypeError, "underlying {method}() should have returned a bytes-like object, not '{found}'")
    })?;
    data.settled()
}

impl TextWrapper {
    #[inline]
    fn begin_reading(&self) -> PyResult<Owned<Codec>> {
        let codec = self.begin()?;
        if !codec.can_read {
            return Err(unsupported("not readable"));
        }
        self.pass_on().map(|()| codec)
    }

    /// Replaces the decoded text with the next chunk, and tells whether there may be more.
    fn read_chunk(&self, codec: &Codec, wanted: usize) -> PyResult<bool> {
        poll()?;
        let before = self.is_telling.get().then(|| codec.state()).transpose()?;
        let method = if self.has_read1.get() { name!("read1") } else { name!("read") };
        let size = wanted.min(1 << 20).max(self.chunk_size.get()).into_py()?;
        let chunk = call_uninterrupted(&*self.attached()?, method, &[&size])?;
        let data = data_from(&chunk, method)?;
        let text = codec.decode(&data, data.is_empty())?;
        let has_more = !data.is_empty() || !text.is_empty();
        self.used.set(0);
        self.decoded.set(text);
        if let Some((held, flags)) = before {
            self.source_flags.set(flags);
            self.source.set(match chunk.exact::<Bytes>() {
                Some(chunk) if held.as_slice().is_empty() => chunk.retain(),
                _ => Bytes::concat(&[held.as_slice(), &data])?,
            });
        }
        Ok(has_more)
    }

    /// Reads at most `most` characters, and with `ending` no further than the end of a line.
    #[inline]
    fn read_text(&self, codec: &Codec, most: usize, ending: Option<Newline>) -> PyResult<Owned<Str>> {
        let (mut result, mut after_cr) = (StrBuilder::new(), false);
        loop {
            if let Some(text) = self.decoded.get() {
                let (start, room) = (self.used.get().min(text.len()), most - result.len());
                let limit = start + room.min(text.len() - start);
                let line_end = match ending {
                    Some(Newline::CrLf) if after_cr && start < limit && text.char_at(start) == Some(b'\n'.into()) => {
                        Some(start + 1)
                    }
                    Some(ending) => ending.find_end(text.units(), start..limit),
                    None => None,
                };
                let end = line_end.unwrap_or(limit);
                self.used.set(end);
                let is_complete = line_end.is_some() || end - start == room;
                if is_complete && result.is_empty() {
                    return text.substring(start..end);
                }
                with_units!(text, |units| result.push_units(&units[start..end]))?;
                if is_complete {
                    return result.finish();
                }
                if end > start {
                    after_cr = text.char_at(end - 1) == Some(b'\r'.into());
                }
            }
            if most == 0 {
                return result.finish();
            }
            if !self.read_chunk(codec, if ending.is_some() { 0 } else { most - result.len() })? {
                if ending.is_some() {
                    self.forget_decoded();
                }
                return result.finish();
            }
        }
    }
}

#[methods(READING)]
impl TextWrapper {
    /// Reads at most `size` characters, or all that are left.
    #[method]
    fn read(&self, #[default(Limit::NONE)] size: Limit) -> PyResult<Owned<Str>> {
        let codec = self.begin_reading()?;
        if size.0 >= 0 {
            return self.read_text(&codec, size.most(), None);
        }
        let data = data_from(&*self.attached()?.call_method(name!("read"), &[])?, name!("read"))?;
        let rest = codec.decode(&data, true)?;
        let unread = self.decoded.get().map(|text| text.substring(self.used.get().min(text.len())..text.len()));
        self.forget_decoded();
        unread.map_or_else(|| Ok(rest.clone()), |unread| unread?.concat(&rest))
    }

    /// Reads up to the end of a line, or at most `size` characters.
    #[method]
    fn readline(&self, #[default(-1)] size: isize) -> PyResult<Owned<Str>> {
        let codec = self.begin_reading()?;
        self.read_text(&codec, Limit(size).most(), Some(codec.newline))
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        self.is_telling.set(false);
        let line = match self.is_exact::<Self>() {
            true => Some(self.readline(-1)?).filter(|line| !line.is_empty()).map(Owned::into_object),
            false => self.attached().and_then(|_| Stream::next(self))?,
        };
        if line.is_none() {
            self.source.set(None);
            self.is_telling.set(self.is_seekable.get());
        }
        Ok(line)
    }
}
