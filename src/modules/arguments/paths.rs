//! Paths, and other text that goes to the system or comes from it.

use std::ffi::{CStr, CString};

use super::descriptor_number;
use crate::heap::Charge;
use crate::object::Mismatch;
use crate::os::{self, Errno};
use crate::prelude::*;
use crate::runtime::{blocking, restriction};
use crate::types::{codecs, exception};

/// `os.fspath`, unless the object is no kind of path.
fn find_path(object: &Object) -> PyResult<Option<Owned>> {
    let is_plain = |object: &Object| object.is_a::<Str>() || object.is_a::<Bytes>();
    if is_plain(object) {
        return Ok(Some(object.retain()));
    }
    let Some(method) = object.find_special(name!("__fspath__"))?.filter(|method| !method.is_none()) else {
        return Ok(None);
    };
    let path = method.call(&[])?;
    if !is_plain(&path) {
        let (class, found) = (object.class().short_name(), path.class().short_name());
        return Err(raise!(TypeError, "expected {class}.__fspath__() to return str or bytes, not {found}"));
    }
    Ok(Some(path))
}

/// `os.fspath`: a `str` or `bytes`.
pub fn fspath(object: &Object) -> PyResult<Owned> {
    let wrong = || raise!(TypeError, "expected str, bytes or os.PathLike object, not {}", object.class().short_name());
    find_path(object)?.ok_or_else(wrong)
}

const ANY_NAME: &str = "string, bytes or os.PathLike";

fn path_among(allowed: &str, object: &Object, function: &str, parameter: &str) -> PyResult<Owned> {
    let wrong =
        || raise!(TypeError, "{function}: {parameter} should be {allowed}, not {}", object.class().short_name());
    find_path(object)?.ok_or_else(wrong)
}

/// Like [`fspath`], but the error names a function and its parameter.
pub fn path_object(object: &Object, function: &str, parameter: &str) -> PyResult<Owned> {
    path_among(ANY_NAME, object, function, parameter)
}

/// The bytes of a `str` or `bytes`, unless there is a NUL among them.
fn encode(path: &Object) -> PyResult<Option<CString>> {
    Ok(match path.downcast::<Str>() {
        Some(text) => match text.as_ascii() {
            Some(ascii) => CString::new(ascii),
            None => CString::new(codecs::fs_encode(text)?.as_slice()),
        },
        None => {
            let bytes = path.extract::<&Bytes>()?.as_slice();
            (!os::facts::NAMES_ARE_BYTES).then(|| codecs::fs_decode(bytes)).transpose()?;
            CString::new(bytes)
        }
    }
    .ok())
}

/// Text for the system, given as anything that could be a path.
pub struct SystemText(pub CString);

impl FromPy<'_> for SystemText {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        Ok(Self(encode(&*fspath(object)?)?.ok_or_else(|| raise!(ValueError, "embedded null byte"))?))
    }
}

/// A `str` as the system would have it. As a result, it is decoded like a file name.
pub struct Decoded<T>(pub T);

impl<T: AsRef<[u8]>> IntoPy for Decoded<T> {
    fn into_py(self) -> PyResult<Owned> {
        codecs::fs_decode(self.0.as_ref()).into_py()
    }
}

/// A file's name, or where that is allowed, a descriptor.
pub struct Path {
    /// What errors show: a `str`, `bytes` or `int`.
    pub object: Owned,
    pub name: CString,
    pub fd: Option<i32>,
}

impl Path {
    /// `function` and `parameter` are for errors.
    pub fn new(object: &Object, function: &str, parameter: &str) -> PyResult<Path> {
        Self::named(object, function, parameter, ANY_NAME)
    }

    pub fn or_descriptor(object: &Object, function: &str) -> PyResult<Path> {
        Self::named_or_open(object, function, "string, bytes, os.PathLike or integer")
    }

    /// The same, but the current directory if there is no object.
    pub fn or_current(object: Option<&Object>, function: &str) -> PyResult<Path> {
        let Some(object) = object else { return Self::checked(none().to_object(), c".".into()) };
        Self::named_or_open(object, function, "string, bytes, os.PathLike, integer or None")
    }

    fn named_or_open(object: &Object, function: &str, allowed: &str) -> PyResult<Path> {
        if !object.has_index() || object.is_a::<Str>() || object.is_a::<Bytes>() {
            return Self::named(object, function, "path", allowed);
        }
        restriction::forbid("using a descriptor")?;
        Ok(Path { object: object.retain(), name: CString::default(), fd: Some(descriptor_number(object)?) })
    }

    fn named(object: &Object, function: &str, parameter: &str, allowed: &str) -> PyResult<Path> {
        let path = path_among(allowed, object, function, parameter)?;
        let name =
            encode(&path)?.ok_or_else(|| raise!(ValueError, "{function}: embedded null character in {parameter}"))?;
        Self::checked(path, name)
    }

    fn checked(object: Owned, name: CString) -> PyResult<Path> {
        restriction::check_path(&name, &object).map(|()| Path { object, name, fd: None })
    }

    pub fn error(&self, error: Errno) -> Raised {
        exception::os_error(error.0, &[&self.object])
    }

    /// Makes a system call about this file.
    pub fn call<T: Send>(&self, call: impl Fn(&CStr) -> os::Result<T> + Sync) -> PyResult<T> {
        let name = &*self.name;
        blocking::attempt(|| call(name))?.map_err(|error| self.error(error))
    }

    /// A name that the system gave, as `bytes` if this path is.
    pub fn similar(&self, name: &[u8]) -> PyResult<Owned> {
        if self.object.is_a::<Bytes>() { name.into_py() } else { Decoded(name).into_py() }
    }
}

/// A `str` without NULs, in UTF-8.
impl<'a> FromPy<'a> for &'a CStr {
    fn from_py(object: &'a Object) -> Result<Self, Mismatch> {
        Ok(<&Str>::from_py(object)?.to_c_str()?)
    }
}

/// Gathers copies of texts. One text may be listed any number of times, so together they must fit the memory limit.
pub fn gather_texts(texts: impl Iterator<Item = PyResult<CString>>) -> PyResult<Vec<CString>> {
    let charge = Charge::default();
    let admit =
        |text: CString| poll().and_then(|()| charge.add(size_of::<CString>() + text.count_bytes())).map(|()| text);
    texts.map(|text| admit(text?)).collect()
}

pub fn system_texts(items: &Object) -> PyResult<Vec<CString>> {
    gather_texts(items.to_vec()?.iter().map(|item| Ok(item.extract::<SystemText>()?.0)))
}

/// The name that source is compiled under.
pub fn source_filename(filename: &Object) -> PyResult<Owned<Str>> {
    let filename = fspath(filename)?;
    let filename =
        filename.downcast::<Bytes>().map_or_else(|| filename.str(), |it| codecs::fs_decode(it.as_slice()))?;
    if filename.chars().any(|code| code == 0) {
        return Err(raise!(ValueError, "embedded null character"));
    }
    Ok(filename)
}
