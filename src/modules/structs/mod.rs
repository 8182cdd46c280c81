//! `_struct`: values packed as C lays them out.

mod format;

use std::cell::{Cell, RefCell};

use self::format::Format;
use crate::object::{Buffer, Mismatch, WritableBuffer, state};
use crate::prelude::*;
use crate::types::bytes::BytesLike;

exception_class!(fn error = "struct" "error" (Exception) "A format is malformed, or the values or bytes do not fit it.");

/// The formats that the module's functions have met lately.
#[derive(Default)]
struct Cache {
    of_text: Field<Dict>,
    /// Apart from the others, since comparing bytes with a string can warn.
    of_bytes: Field<Dict>,
}

fn cached(source: &Object) -> PyResult<Owned<Format>> {
    const CAPACITY: usize = 100;
    let caches = state::<Cache>();
    let cache = if source.is_a::<Str>() { &caches.of_text } else { &caches.of_bytes }.get_or_try_init(Dict::new)?;
    if let Some(format) = cache.get(source)?.and_then(|format| format.downcast_into().ok()) {
        return Ok(format);
    }
    let format = Format::parse(source)?;
    if cache.len() >= CAPACITY {
        cache.clear();
    }
    cache.set(source, &format).map(|()| format)
}

/// A format as an argument, so that its errors come before those of the next.
struct Parsed(Owned<Format>);

impl FromPy<'_> for Parsed {
    fn from_py(source: &Object) -> Result<Self, Mismatch> {
        Ok(Self(cached(source)?))
    }
}

/// The format that a function's arguments start with, and the others.
fn split_format<'a>(arguments: &'a [&'a Object]) -> PyResult<(Owned<Format>, &'a [&'a Object])> {
    let (source, rest) = arguments.split_first().ok_or_else(|| raise!(TypeError, "missing format argument"))?;
    Ok((cached(source)?, rest))
}

/// The position that an offset stands for. A negative one counts from the end.
fn start_within(format: &Format, offset: isize, length: usize, verb: &str) -> PyResult<usize> {
    let size = format.size;
    if offset < 0 && offset.unsigned_abs() < size {
        let lack = if verb == "pack" { "no space" } else { "not enough data" };
        return Err(raise_own!(error, "{lack} to {verb} {size} bytes at offset {offset}"));
    }
    let start = if offset < 0 { length.checked_add_signed(offset) } else { Some(offset as usize) };
    let start = start.ok_or_else(|| raise_own!(error, "offset {offset} out of range for {length}-byte buffer"))?;
    if start + size <= length {
        return Ok(start);
    }
    let (function, needed) = (if verb == "pack" { "pack_into" } else { "unpack_from" }, start + size);
    Err(raise_own!(
        error,
        "{function} requires a buffer of at least {needed} bytes for {verb}ing {size} bytes at offset {start} \
         (actual buffer size is {length})"
    ))
}

fn pack(format: &Format, values: &[&Object]) -> PyResult<Owned<Bytes>> {
    format.check_count("pack", values.len())?;
    format.pack(values)
}

fn pack_into(format: &Format, arguments: &[&Object]) -> PyResult<()> {
    let [buffer, offset, values @ ..] = arguments else {
        return Err(raise_own!(
            error,
            "pack_into expected {} argument",
            if arguments.is_empty() { "buffer" } else { "offset" }
        ));
    };
    format.check_count("pack_into", values.len())?;
    let refuse = |_| raise!(TypeError, "argument must be read-write bytes-like object, not {}", buffer.type_name());
    let mut buffer = WritableBuffer::from_py(buffer).map_err(refuse)?;
    let start = start_within(format, offset.to_isize_or(exc::IndexError)?, buffer.len(), "pack")?;
    // Converting a value can run code that uses the buffer, so the bytes are put together elsewhere.
    let packed = format.pack(values)?;
    buffer[start..start + format.size].copy_from_slice(packed.as_slice());
    Ok(())
}

fn unpack(format: &Format, buffer: &[u8]) -> PyResult<Owned<Tuple>> {
    if buffer.len() != format.size {
        return Err(raise_own!(error, "unpack requires a buffer of {} bytes", format.size));
    }
    format.unpack(buffer)
}

fn unpack_from(format: &Format, buffer: &[u8], offset: isize) -> PyResult<Owned<Tuple>> {
    format.unpack(&buffer[start_within(format, offset, buffer.len(), "unpack")?..])
}

#[layout]
struct Records {
    base: Object,
    format: Owned<Format>,
    /// Released at the end.
    buffer: RefCell<Option<Buffer>>,
    position: Cell<usize>,
}

#[class(name = "_struct.unpack_iterator", flags(DISALLOW_INSTANTIATION))]
impl Records {
    fn over(format: Owned<Format>, buffer: &Object) -> PyResult<Owned<Self>> {
        if format.size == 0 {
            return Err(raise_own!(error, "cannot iteratively unpack with a struct of length 0"));
        }
        let buffer = buffer.buffer()?;
        if !buffer.len().is_multiple_of(format.size) {
            return Err(raise_own!(
                error,
                "iterative unpacking requires a buffer of a multiple of {} bytes",
                format.size
            ));
        }
        Self { base: Object::blank(), format, buffer: Some(buffer).into(), position: 0.into() }.allocate()
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned>> {
        if self.__length_hint__() == 0 {
            drop(self.buffer.take());
        }
        let Some(buffer) = &*self.buffer.borrow() else { return Ok(None) };
        let start = self.position.replace(self.position.get() + self.format.size);
        self.format.unpack(&buffer[start..]).into_py().map(Some)
    }

    /// How many records are left.
    #[method]
    fn __length_hint__(&self) -> usize {
        self.buffer.borrow().as_ref().map_or(0, |buffer| (buffer.len() - self.position.get()) / self.format.size)
    }
}

#[layout]
struct Struct {
    base: Object,
    /// Copies of the format's size and number of values, where C code that knows CPython's layout reads them.
    #[untraced]
    measures: Cell<[isize; 2]>,
    parsed: Field<Format>,
    #[weaklist]
    weaklist: WeakList,
}

/// A format that is parsed once, to pack and unpack with many times.
#[class(name = "_struct.Struct", flags(BASE_TYPE))]
impl Struct {
    fn parsed(&self) -> PyResult<Owned<Format>> {
        self.parsed.get().ok_or_else(|| raise!(RuntimeError, "Struct object is not initialized"))
    }

    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        let measures = Cell::new([-1; 2]);
        Self { base: Object::blank(), measures, parsed: Field::empty(), weaklist: WeakList::empty() }.allocate_as(class)
    }

    #[slot]
    fn init(&self, #[named] format: &Object) -> PyResult<()> {
        let format = Format::parse(format)?;
        self.measures.set([format.size as isize, format.value_count as isize]);
        self.parsed.set(format);
        Ok(())
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("{}({})", self.class().short_name(), self.format_text()?.repr()?))
    }

    /// The format, as text.
    #[getter(name = "format")]
    fn format_text(&self) -> PyResult<Owned<Str>> {
        Str::from_units(self.parsed()?.text.as_slice())
    }

    /// The size of the packed values in bytes.
    #[getter]
    fn size(&self) -> isize {
        self.parsed.get().map_or(-1, |format| format.size as isize)
    }

    /// The values as bytes.
    #[method]
    fn pack(&self, #[rest] values: &[&Object]) -> PyResult<Owned<Bytes>> {
        pack(&*self.parsed()?, values)
    }

    /// Takes a writable buffer, an offset and the values, and packs them there.
    #[method]
    fn pack_into(&self, #[rest] arguments: &[&Object]) -> PyResult<()> {
        pack_into(&*self.parsed()?, arguments)
    }

    /// The values in a buffer of exactly the right size.
    #[method]
    fn unpack(&self, buffer: BytesLike<'_>) -> PyResult<Owned<Tuple>> {
        unpack(&*self.parsed()?, &buffer)
    }

    /// The values at an offset in a buffer.
    #[method]
    fn unpack_from(&self, #[named] buffer: BytesLike<'_>, #[default(0)] offset: isize) -> PyResult<Owned<Tuple>> {
        unpack_from(&*self.parsed()?, &buffer, offset)
    }

    /// An iterator over the records that fill a buffer.
    #[method]
    fn iter_unpack(&self, buffer: &Object) -> PyResult<Owned<Records>> {
        Records::over(self.parsed()?, buffer)
    }

    /// The bytes that the object takes up.
    #[method]
    fn __sizeof__(&self) -> PyResult<usize> {
        Ok(self.class().basic_size.get() + self.parsed()?.memory_size())
    }
}

pub struct Structs;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Struct>()?;
    module.add("error", error())
}

/// Converts between values and the bytes of C structs.
///
/// A format may start with a byte order: @ for the machine's, with its sizes and alignment, = for the machine's with
/// standard sizes, < for little-endian, and > or ! for big-endian. Each letter after it may have a count.
///
///   x padding    c one byte    s bytes    p bytes after their length    ? bool
///   b h i l q n  signed integers: char, short, int, long, long long, ssize_t; in upper case, unsigned
///   e f d        floats of 2, 4 and 8 bytes    F D complex numbers    P a pointer
#[module(name = "_struct", exec = exec)]
impl Structs {
    /// The size in bytes of what a format describes.
    #[function]
    fn calcsize(format: &Object) -> PyResult<usize> {
        Ok(cached(format)?.size)
    }

    /// Takes a format and the values, and gives them as bytes.
    #[function]
    fn pack(#[rest] arguments: &[&Object]) -> PyResult<Owned<Bytes>> {
        split_format(arguments).and_then(|(format, values)| pack(&format, values))
    }

    /// Takes a format, a writable buffer, an offset and the values, and packs them there.
    #[function]
    fn pack_into(#[rest] arguments: &[&Object]) -> PyResult<()> {
        split_format(arguments).and_then(|(format, rest)| pack_into(&format, rest))
    }

    /// The values in a buffer of exactly the format's size.
    #[function]
    fn unpack(format: Parsed, buffer: BytesLike<'_>) -> PyResult<Owned<Tuple>> {
        unpack(&format.0, &buffer)
    }

    /// The values at an offset in a buffer.
    #[function]
    fn unpack_from(
        format: Parsed,
        #[named] buffer: BytesLike<'_>,
        #[default(0)] offset: isize,
    ) -> PyResult<Owned<Tuple>> {
        unpack_from(&format.0, &buffer, offset)
    }

    /// An iterator over the records that fill a buffer.
    #[function]
    fn iter_unpack(format: &Object, buffer: &Object) -> PyResult<Owned<Records>> {
        Records::over(cached(format)?, buffer)
    }

    /// Forgets the formats parsed so far.
    #[function]
    fn _clearcache() {
        let caches = state::<Cache>();
        caches.of_text.set(None);
        caches.of_bytes.set(None);
    }
}
