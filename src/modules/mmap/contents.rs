//! Reading and changing a map, as a sequence and as a file.
//!
//! Converting an argument can close or resize the map, so each method takes its region only afterwards.

use std::ops::Range;
use std::rc::Rc;

use super::{Access, MemoryMap, Region};
use crate::modules::io::Limit;
use crate::object::{Buffer, within};
use crate::prelude::*;
use crate::types::Slice;
use crate::types::text::search;

/// `count` bytes from `start`, if they are all within `length`.
pub fn span(start: isize, count: isize, length: usize) -> Option<Range<usize>> {
    let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
    (start + count <= length).then_some(start..start + count)
}

fn out_of_range() -> Raised {
    raise!(IndexError, "mmap index out of range")
}

impl Region {
    pub(super) fn contents(&self) -> PyResult<&[u8]> {
        self.mapping.contents().ok_or_else(|| raise!(TypeError, "mmap can't read a memory map without PROT_READ."))
    }

    fn put(&self, position: usize, data: &[u8], complaint: &str) -> PyResult<()> {
        if self.mapping.write(position, data) { Ok(()) } else { Err(raise!(ValueError, "{complaint} out of range")) }
    }
}

impl MemoryMap {
    fn writable_region(&self) -> PyResult<Rc<Region>> {
        match self.region()? {
            _ if self.access == Access::Read => Err(raise!(TypeError, "mmap can't modify a readonly memory map.")),
            region => Ok(region),
        }
    }

    /// Reads as many of the bytes ahead as `count` says.
    fn take(&self, count: impl FnOnce(&[u8]) -> usize) -> PyResult<Owned<Bytes>> {
        let region = self.region()?;
        let ahead = region.contents()?.get(self.position.get()..).unwrap_or_default();
        let taken = Bytes::new(&ahead[..count(ahead).min(ahead.len())])?;
        self.position.update(|position| position + taken.len());
        Ok(taken)
    }

    fn append(&self, data: &[u8], complaint: &str) -> PyResult<()> {
        self.writable_region()?.put(self.position.get(), data, complaint)?;
        self.position.update(|position| position + data.len());
        Ok(())
    }

    fn search(&self, bounds: [Option<isize>; 2], find: impl FnOnce(&[u8]) -> Option<usize>) -> PyResult<isize> {
        let region = self.region()?;
        let contents = region.contents()?;
        let length = contents.len() as isize;
        let bounds = [bounds[0].unwrap_or(self.position.get() as isize), bounds[1].unwrap_or(length)];
        let [start, end] = bounds.map(|bound| if bound < 0 { bound + length } else { bound }.clamp(0, length) as usize);
        Ok(contents.get(start..end).and_then(find).map_or(-1, |index| (start + index) as isize))
    }

    fn set_slice(&self, slice: &Slice, value: Option<&Object>) -> PyResult<()> {
        let bounds = slice.bounds()?;
        let data = value.ok_or_else(|| raise!(TypeError, "mmap object doesn't support slice deletion"))?.buffer()?;
        let region = self.writable_region()?;
        let selection = bounds.select(region.mapping.length());
        match selection.range() {
            _ if selection.count != data.len() => Err(raise!(IndexError, "mmap slice assignment is wrong size")),
            Some(range) => region.put(range.start, &data, "data"),
            None => selection.positions().zip(data.chunks(1)).try_for_each(|(at, byte)| region.put(at, byte, "data")),
        }
    }
}

#[methods(METHODS)]
impl MemoryMap {
    #[slot(length)]
    #[slot(mapping_length)]
    fn len(&self) -> PyResult<usize> {
        Ok(self.region()?.mapping.length())
    }

    /// Iteration gives `bytes`, although indexing gives numbers.
    #[slot]
    fn item(&self, index: isize) -> PyResult<Owned<Bytes>> {
        Bytes::new(&[*self.region()?.contents()?.get(index as usize).ok_or_else(out_of_range)?])
    }

    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        if let Some(slice) = key.exact::<Slice>() {
            let (bounds, region) = (slice.bounds()?, self.region()?);
            let contents = region.contents()?;
            let selection = bounds.select(contents.len());
            return match selection.range() {
                Some(range) => contents[range].into_py(),
                None => HeapVec::collect(selection.positions().map(|position| contents[position]))?.into_py(),
            };
        }
        if !key.has_index() {
            return self.region().and_then(|_| Err(raise!(TypeError, "mmap indices must be integers")));
        }
        let (index, region) = (key.to_isize_or(exc::IndexError)?, self.region()?);
        region.contents()?[within(index, region.mapping.length()).ok_or_else(out_of_range)?].into_py()
    }

    #[slot]
    fn set_subscript(&self, key: &Object, value: Option<&Object>) -> PyResult<()> {
        self.writable_region()?;
        if let Some(slice) = key.exact::<Slice>() {
            return self.set_slice(slice, value);
        }
        if !key.has_index() {
            return Err(raise!(TypeError, "mmap indices must be integer"));
        }
        let position = within(key.to_isize_or(exc::IndexError)?, self.len()?).ok_or_else(out_of_range)?;
        let value = value.ok_or_else(|| raise!(TypeError, "mmap doesn't support item deletion"))?;
        if !value.has_index() {
            return Err(raise!(TypeError, "mmap item value must be an int"));
        }
        let byte = u8::try_from(value.to_isize_or(exc::TypeError)?);
        let byte = byte.map_err(|_| raise!(ValueError, "mmap item value must be in range(0, 256)"))?;
        if self.region()?.mapping.write(position, &[byte]) { Ok(()) } else { Err(out_of_range()) }
    }

    /// Reads at most `n` bytes, or all that are left.
    #[method]
    fn read(&self, #[default(Limit::NONE)] n: Limit) -> PyResult<Owned<Bytes>> {
        self.take(|_| n.most())
    }

    /// Reads one byte, as a number.
    #[method]
    fn read_byte(&self) -> PyResult<u8> {
        self.take(|_| 1)?.as_slice().first().copied().ok_or_else(|| raise!(ValueError, "read byte out of range"))
    }

    /// Reads up to the end of a line.
    #[method]
    fn readline(&self) -> PyResult<Owned<Bytes>> {
        self.take(|ahead| memchr::memchr(b'\n', ahead).map_or(ahead.len(), |end| end + 1))
    }

    /// Writes bytes, all of which must fit, and returns how many.
    #[method]
    fn write(&self, bytes: Buffer) -> PyResult<usize> {
        self.append(&bytes, "data").map(|()| bytes.len())
    }

    /// Writes one byte, given as a number.
    #[method]
    fn write_byte(&self, byte: u8) -> PyResult<()> {
        self.append(&[byte], "write byte")
    }

    /// Moves to `pos` from the start (0), the current position (1) or the end (2), and returns the new position.
    #[method]
    fn seek(&self, pos: isize, #[default(0)] whence: i32) -> PyResult<usize> {
        let length = self.len()?;
        let origin = [0, self.position.get(), length].get(whence as usize).copied();
        let position = origin.ok_or_else(|| raise!(ValueError, "unknown seek type"))?.checked_add_signed(pos);
        self.position.set(position.filter(|&it| it <= length).ok_or_else(|| raise!(ValueError, "seek out of range"))?);
        Ok(self.position.get())
    }

    /// True.
    #[method]
    fn seekable(&self) -> bool {
        true
    }

    /// The current position.
    #[method]
    fn tell(&self) -> PyResult<usize> {
        self.region().map(|_| self.position.get())
    }

    /// Where `sub` first occurs between `start`, by default the current position, and `end`; or -1.
    #[method]
    fn find(&self, sub: Buffer, start: Option<isize>, end: Option<isize>) -> PyResult<isize> {
        self.search([start, end], |part| search::find(part, &sub))
    }

    /// Where `sub` last occurs between `start`, by default the current position, and `end`; or -1.
    #[method]
    fn rfind(&self, sub: Buffer, start: Option<isize>, end: Option<isize>) -> PyResult<isize> {
        self.search([start, end], |part| search::rfind(part, &sub))
    }

    /// Copies `count` bytes from `src` to `dest`. The two ranges may overlap.
    #[method(name = "move")]
    fn move_bytes(&self, dest: isize, src: isize, count: isize) -> PyResult<()> {
        const COMPLAINT: &str = "source, destination, or count";
        let region = self.writable_region()?;
        let source = span(src, count, region.mapping.length());
        let source = source.ok_or_else(|| raise!(ValueError, "{COMPLAINT} out of range"))?;
        region.put(dest as usize, &region.contents()?[source], COMPLAINT)
    }
}
