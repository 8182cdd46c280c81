//! `mmap`: files and anonymous memory as changeable bytes. This file has the life of a map.

mod contents;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::arguments::add_constants;
use crate::heap::Charge;
use crate::object::{RawBuffer, allow_threads};
use crate::os::constants::various::MMAP;
use crate::os::mapping::{MAP_ANONYMOUS, MAP_PRIVATE, MAP_SHARED, Mapping, PROT_READ, PROT_WRITE};
use crate::os::path::{S_IFMT, S_IFREG};
use crate::os::{Errno, descriptor, system};
use crate::prelude::*;
use crate::runtime::{audit, blocking};

const READ_AND_WRITE: i32 = PROT_READ | PROT_WRITE;

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Default,
    Read,
    Write,
    Copy,
}

const ACCESSES: [(Access, &str); 4] = [
    (Access::Default, "ACCESS_DEFAULT"),
    (Access::Read, "ACCESS_READ"),
    (Access::Write, "ACCESS_WRITE"),
    (Access::Copy, "ACCESS_COPY"),
];

/// What an open map has. An operation shares it, so that closing the map meanwhile takes nothing from under it.
struct Region {
    mapping: Mapping,
    flags: i32,
    /// A descriptor of the map's own, by which to measure and resize the file.
    file: Option<i32>,
    /// For its [`footprint`].
    charge: Charge,
}

/// How much of a mapping counts as the instance's memory: all of it, unless a file can take its pages back.
fn footprint(length: usize, flags: i32) -> usize {
    if flags & MAP_ANONYMOUS != 0 { length } else { 0 }
}

impl Region {
    fn new(fd: i32, length: usize, protection: i32, flags: i32, offset: i64) -> PyResult<Region> {
        let charge = Charge::new(footprint(length, flags))?;
        let mapping = allow_threads(|| Mapping::new(length, protection, flags, fd, offset))?;
        Ok(Region { mapping, flags, file: None, charge })
    }

    fn resize(&mut self, length: usize) -> PyResult<()> {
        self.charge.set(footprint(length.max(self.mapping.length()), self.flags))?;
        let outcome = self.mapping.resize(length);
        self.charge.impose(footprint(self.mapping.length(), self.flags));
        Ok(outcome?)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        self.file.map(descriptor::close);
    }
}

/// How much of a file to map, where a `length` of 0 asks for all of it.
fn length_within(fd: i32, length: usize, offset: i64) -> PyResult<usize> {
    let status = allow_threads(|| descriptor::status(fd));
    let Some(size) = status.ok().filter(|it| it.st_mode & S_IFMT == S_IFREG).map(|it| it.st_size) else {
        return Ok(length);
    };
    match length {
        0 if size == 0 => Err(raise!(ValueError, "cannot mmap an empty file")),
        0 if offset >= size => Err(raise!(ValueError, "mmap offset is greater than file size")),
        0 => Ok((size - offset) as usize),
        _ if size - offset < length as i64 => Err(raise!(ValueError, "mmap length is greater than file size")),
        _ => Ok(length),
    }
}

#[layout]
struct MemoryMap {
    base: Object,
    #[untraced]
    region: RefCell<Option<Rc<Region>>>,
    #[untraced]
    access: Access,
    offset: i64,
    tracks_file: bool,
    position: Cell<usize>,
    /// How many views of the contents there are, which keep them in place.
    exports: Cell<usize>,
    #[weaklist]
    weaklist: WeakList,
}

fn closed_map() -> Raised {
    raise!(ValueError, "mmap closed or invalid")
}

impl MemoryMap {
    fn region(&self) -> PyResult<Rc<Region>> {
        self.region.borrow().clone().ok_or_else(closed_map)
    }
}

/// A file, or with a `fileno` of -1 new memory, as changeable bytes that also have a file's methods.
///
/// A `length` of 0 maps all of the file from `offset` on. Give either `access`, or `flags` and `prot`. Unless `trackfd`
/// is false, the map keeps a descriptor of its own for `size` and `resize`.
#[class(name = "mmap.mmap", flags(BASE_TYPE), include(contents::METHODS))]
impl MemoryMap {
    #[slot]
    fn new(
        class: &Type,
        #[named] fileno: i32,
        length: isize,
        #[default(MAP_SHARED)] flags: i32,
        #[default(READ_AND_WRITE)] prot: i32,
        #[default(0)] access: i32,
        #[default(0)] offset: i64,
        #[keyword]
        #[default(true)]
        trackfd: bool,
    ) -> PyResult<Owned<Self>> {
        let length = length.try_into().map_err(|_| raise!(OverflowError, "memory mapped length must be positive"))?;
        if offset < 0 {
            return Err(raise!(OverflowError, "memory mapped offset must be positive"));
        }
        if access != 0 && (flags, prot) != (MAP_SHARED, READ_AND_WRITE) {
            return Err(raise!(ValueError, "mmap can't specify both access and flags, prot."));
        }
        let (access, flags, protection) = match (ACCESSES.get(access as usize).map(|it| it.0), prot & READ_AND_WRITE) {
            (None, _) => return Err(raise!(ValueError, "mmap invalid access parameter.")),
            (Some(Access::Read), _) => (Access::Read, flags, PROT_READ),
            (Some(Access::Copy), _) => (Access::Copy, MAP_PRIVATE, prot),
            (Some(access), READ_AND_WRITE) => (access, flags, prot),
            (_, PROT_WRITE) => (Access::Write, flags, prot),
            _ => (Access::Read, flags, prot),
        };
        audit("mmap.__new__", || (fileno, length, access as i32, offset))?;
        let mut region = match fileno {
            -1 => Region::new(fileno, length, protection, flags | MAP_ANONYMOUS, offset),
            _ => Region::new(fileno, length_within(fileno, length, offset)?, protection, flags, offset),
        }?;
        region.file = (trackfd && fileno != -1).then(|| descriptor::duplicate(fileno)).transpose()?;
        let (region, (position, exports, weaklist)) = (RefCell::new(Some(Rc::new(region))), Default::default());
        Self { base: Object::blank(), region, access, offset, tracks_file: trackfd, position, exports, weaklist }
            .allocate_as(class)
    }

    #[slot]
    fn repr(&self) -> String {
        let class = self.type_name();
        let Some(region) = &*self.region.borrow() else { return format!("<{class} closed=True>") };
        let (access, length, position) =
            (ACCESSES[self.access as usize].1, region.mapping.length(), self.position.get());
        format!("<{class} closed=False, access={access}, length={length}, pos={position}, offset={}>", self.offset)
    }

    #[slot]
    #[expect(unsafe_code)]
    fn get_buffer(&self, view: &mut RawBuffer, request: i32) -> PyResult<()> {
        let region = self.region()?;
        region.contents()?;
        // SAFETY: a map is neither closed nor resized while it counts an export.
        unsafe { view.export_bytes(self, region.mapping.raw(), self.access == Access::Read, request) }?;
        self.exports.update(|count| count + 1);
        Ok(())
    }

    #[slot]
    fn release_buffer(&self, _view: &mut RawBuffer) {
        self.exports.update(|count| count - 1);
    }

    /// Removes the map. The file stays open.
    #[method]
    fn close(&self) -> PyResult<()> {
        if self.exports.get() > 0 {
            return Err(raise!(BufferError, "cannot close exported pointers exist"));
        }
        self.region.take();
        Ok(())
    }

    /// Whether the map has been removed.
    #[getter]
    fn closed(&self) -> bool {
        self.region.borrow().is_none()
    }

    #[method]
    fn __enter__(&self) -> PyResult<&Self> {
        self.region().map(|_| self)
    }

    #[method]
    fn __exit__(&self, #[rest] _exception: &[&Object]) -> PyResult<()> {
        self.close()
    }

    /// The size of the file, which may be more than is mapped.
    #[method]
    fn size(&self) -> PyResult<i64> {
        Ok(descriptor::status(self.region()?.file.ok_or(Errno::BAD_DESCRIPTOR)?)?.st_size)
    }

    /// Changes the length of the map, and the size of the file with it.
    #[method]
    fn resize(&self, newsize: isize) -> PyResult<()> {
        let mut region = self.region.take().ok_or_else(closed_map)?;
        let outcome = match Rc::get_mut(&mut region).filter(|_| self.exports.get() == 0) {
            Some(region) => self.resize_unshared(region, newsize),
            None => Err(raise!(BufferError, "mmap can't resize with extant buffers exported.")),
        };
        self.region.replace(Some(region));
        outcome
    }

    fn resize_unshared(&self, region: &mut Region, length: isize) -> PyResult<()> {
        if !self.tracks_file {
            return Err(raise!(ValueError, "mmap can't resize with trackfd=False."));
        }
        if matches!(self.access, Access::Read | Access::Copy) {
            return Err(raise!(TypeError, "mmap can't resize a readonly or copy-on-write memory map."));
        }
        let end = self.offset.checked_add(length as i64).filter(|_| length >= 0);
        let (end, length) = (end.ok_or_else(|| raise!(ValueError, "new size out of range"))?, length as usize);
        match region.file {
            // Refused before the file is emptied under pages that would stay mapped.
            _ if length == 0 => return Err(Errno::INVALID.into()),
            Some(fd) => blocking::growing_file(|| descriptor::ftruncate(fd, end))?,
            // Linux would add pages with nothing behind them.
            None if region.flags & MAP_PRIVATE == 0 && length > region.mapping.length() => {
                return Err(raise!(ValueError, "mmap: can't expand a shared anonymous mapping"));
            }
            None => {}
        }
        region.resize(length)
    }

    /// Writes changes to the file: all of them, or `size` bytes from `offset`, which is at the start of a page.
    #[method]
    fn flush(&self, #[default(0)] offset: isize, size: Option<isize>) -> PyResult<()> {
        let region = self.region()?;
        let mapping = &region.mapping;
        let range = contents::span(offset, size.unwrap_or(mapping.length() as isize), mapping.length());
        let range = range.ok_or_else(|| raise!(ValueError, "flush values out of range"))?;
        match self.access {
            Access::Read | Access::Copy => Ok(()),
            _ => blocking::call(|| mapping.synchronize(range.clone())),
        }
    }

    /// Tells the system how `length` bytes from `start` will be used, or all of them.
    #[method]
    fn madvise(&self, option: i32, #[default(0)] start: isize, length: Option<isize>) -> PyResult<()> {
        let region = self.region()?;
        let whole = region.mapping.length() as isize;
        if !(0..whole).contains(&start) {
            return Err(raise!(ValueError, "madvise start out of bounds"));
        }
        let end = match length.unwrap_or(whole) {
            ..0 => return Err(raise!(ValueError, "madvise length invalid")),
            length => start.checked_add(length).ok_or_else(|| raise!(OverflowError, "madvise length too large"))?,
        };
        Ok(region.mapping.advise(start as usize..end.min(whole) as usize, option)?)
    }
}

pub struct MemoryMaps;

fn exec(module: &Module) -> PyResult<()> {
    add_constants(module, MMAP)?;
    ACCESSES.into_iter().try_for_each(|(access, name)| module.add(name, access as i32))?;
    module.add("PAGESIZE", system::page_size()?)?;
    module.add("ALLOCATIONGRANULARITY", system::page_size()?)?;
    module.add("error", exc::OSError)?;
    module.add_class::<MemoryMap>()
}

/// Files and anonymous memory as changeable bytes.
#[module(name = "mmap", exec = exec)]
impl MemoryMaps {}
