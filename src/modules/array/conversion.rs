//! An array to and from bytes, text, lists, files and pickles.

use super::Array;
use crate::object::{RawBuffer, no_memory};
use crate::prelude::*;
use crate::types::memoryview::Export;

#[methods(CONVERSION)]
impl Array {
    /// The letter that names the type of the items.
    #[getter]
    fn typecode(&self) -> char {
        self.item_type.code
    }

    /// The size of one item in bytes.
    #[getter]
    fn itemsize(&self) -> usize {
        self.item_type.size()
    }

    /// The address of the items, and their number.
    #[method]
    fn buffer_info(&self) -> (usize, usize) {
        (if self.len() == 0 { 0 } else { self.bytes().as_ptr().expose_provenance() }, self.len())
    }

    /// Turns the bytes of each item around.
    #[method]
    pub(super) fn byteswap(&self) {
        self.bytes.borrow_mut().chunks_exact_mut(self.item_type.size()).for_each(<[u8]>::reverse);
    }

    /// The items as they lie in memory.
    #[method]
    fn tobytes(&self) -> PyResult<Owned<Bytes>> {
        Bytes::new(&self.bytes())
    }

    /// Adds the items whose memory a bytes-like object holds.
    #[method]
    pub(super) fn frombytes(&self, buffer: &Object) -> PyResult<()> {
        let export = Export::requesting(buffer, RawBuffer::SIMPLE)?;
        let geometry = export.geometry()?;
        if geometry.item_size != 1 {
            return Err(raise!(TypeError, "a bytes-like object is required"));
        }
        if !geometry.size().is_multiple_of(self.item_type.size()) {
            return Err(raise!(ValueError, "bytes length not a multiple of item size"));
        }
        geometry.with_bytes(b'C', |bytes| self.append_bytes(bytes))
    }

    /// Writes the items to a binary file.
    #[method]
    fn tofile(&self, f: &Object) -> PyResult<()> {
        const BLOCK: usize = 1 << 16;
        let block = |start: usize| self.bytes().get(start..)?.chunks(BLOCK).next().map(Bytes::new);
        let end = self.bytes().len();
        (0..end)
            .step_by(BLOCK)
            .map_while(block)
            .try_for_each(|block| f.call_method(name!("write"), &[&*block?]).map(drop))
    }

    /// Adds `n` items from a binary file. If it has fewer, they are added and EOFError is raised.
    #[method]
    fn fromfile(&self, f: &Object, n: isize) -> PyResult<()> {
        if n < 0 {
            return Err(raise!(ValueError, "negative count"));
        }
        let size = n.checked_mul(self.item_type.size() as isize).ok_or_else(no_memory)?;
        let read = f.call_method(name!("read"), &[&*size.into_py()?])?;
        let read = read.downcast::<Bytes>().ok_or_else(|| raise!(TypeError, "read() didn't return bytes"))?;
        self.frombytes(read)?;
        if read.len() == size as usize { Ok(()) } else { Err(raise!(EOFError, "read() didn't return enough bytes")) }
    }

    /// The items as a list.
    #[method]
    fn tolist(&self) -> PyResult<Owned<List>> {
        let mut pace = Pace::default();
        List::collect(
            self.bytes()
                .chunks_exact(self.item_type.size())
                .map(|item| pace.step().and_then(|()| self.item_type.read(item))),
        )
    }

    /// Adds all the items of a list, or none if one does not fit.
    #[method]
    fn fromlist(&self, list: &Object) -> PyResult<()> {
        let list = list.downcast::<List>().ok_or_else(|| raise!(TypeError, "arg must be list"))?;
        let (new, count) = (self.similar(HeapVec::new())?, list.len());
        for item in list.iter() {
            poll()?;
            new.append(&item)?;
            if list.len() != count {
                return Err(raise!(RuntimeError, "list changed size during iteration"));
            }
        }
        self.append_bytes(&new.bytes())
    }

    fn require_text(&self, method: &str) -> PyResult<()> {
        let refuse = || raise!(ValueError, "{method}() may only be called on unicode type arrays ('u' or 'w')");
        self.item_type.is_text().then_some(()).ok_or_else(refuse)
    }

    /// The characters as a string.
    #[method]
    fn tounicode(&self) -> PyResult<Owned<Str>> {
        self.require_text("tounicode")?;
        let mut text = StrBuilder::new();
        self.bytes()
            .chunks_exact(self.item_type.size())
            .try_for_each(|item| text.push(self.item_type.character(item)?))?;
        text.finish()
    }

    /// Adds the characters of a string.
    #[method]
    pub(super) fn fromunicode(&self, ustr: &Str) -> PyResult<()> {
        self.require_text("fromunicode")?;
        self.append_bytes(&HeapVec::collect(ustr.chars().flat_map(u32::to_ne_bytes))?)
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let (class, code) = (self.class().retain(), self.item_type.code);
        let name = class.short_name();
        let items = match self.len() {
            0 => return Str::format(format_args!("{name}('{code}')")),
            _ if self.item_type.is_text() => self.tounicode()?.repr()?,
            _ => self.tolist()?.repr()?,
        };
        Str::format(format_args!("{name}('{code}', {items})"))
    }

    #[method]
    fn __reduce_ex__(&self, value: &Object) -> PyResult<Owned> {
        let protocol =
            value.downcast::<Int>().ok_or_else(|| raise!(TypeError, "__reduce_ex__ argument should be an integer"))?;
        let (state, code) = (self.find_attr(name!("__dict__"))?, self.item_type.code);
        if protocol.extract::<i64>()? < 3 {
            return (self.class(), (code, self.tolist()), state).into_py();
        }
        let rebuild = crate::runtime::import_from("array", name!("_array_reconstructor"))?;
        (rebuild, (self.class(), code, self.item_type.machine_format(), self.tobytes()), state).into_py()
    }

    /// The bytes that the array takes up.
    #[method]
    fn __sizeof__(&self) -> usize {
        self.class().basic_size.get() + self.bytes().capacity()
    }
}
