//! The Python half of the standard library, as bytecode and compressed source that the build script prepared.

#![forbid(unsafe_code)]

use std::borrow::Cow;
use std::ops::Range;

/// The folder, on no disk, in which the embedded modules appear to be.
pub const ROOT: &str = env!("RVM_LIBRARY_ROOT");

/// Every module, sorted by name.
pub static MODULES: &[Module] = &include!(concat!(env!("OUT_DIR"), "/modules.rs"));

/// Every file, sorted by path: the modules' sources, and the data that they read.
pub static FILES: &[File] = &include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The code of all modules. Sources are kept apart, so that running code pages in none of them.
pub static CODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/code"));
static CONTENTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/contents"));

/// A part of [`CODE`] or [`CONTENTS`].
#[derive(Debug)]
struct Packed {
    range: Range<usize>,
    /// What it inflates to, if it is deflated.
    inflated_size: Option<usize>,
}

impl Packed {
    fn unpack(&self, all: &'static [u8]) -> Cow<'static, [u8]> {
        let bytes = &all[self.range.clone()];
        let Some(size) = self.inflated_size else { return Cow::Borrowed(bytes) };
        let mut inflated = vec![0; size];
        let without_header = zlib_rs::InflateConfig { window_bits: -15 };
        let (_, status) = zlib_rs::decompress_slice(&mut inflated, bytes, without_header);
        assert_eq!(status, zlib_rs::ReturnCode::Ok, "the build script deflated it");
        Cow::Owned(inflated)
    }
}

#[derive(Debug)]
pub struct File {
    /// Where it is under [`ROOT`].
    pub path: &'static str,
    pub size: usize,
    content: Packed,
}

impl File {
    pub fn content(&self) -> Vec<u8> {
        self.content.unpack(CONTENTS).into_owned()
    }
}

pub fn file(path: &str) -> Option<&'static File> {
    FILES.binary_search_by_key(&path, |file| file.path).ok().map(|index| &FILES[index])
}

#[derive(Debug)]
pub struct Module {
    /// The dotted name.
    pub name: &'static str,
    /// Where its file is under [`ROOT`].
    pub path: &'static str,
    pub is_package: bool,
    code: Option<Packed>,
}

impl Module {
    /// Its marshalled code, which only the common modules have without the feature `precompiled`.
    pub fn code(&self) -> Option<Cow<'static, [u8]>> {
        self.code.as_ref().map(|code| code.unpack(CODE))
    }
}

pub fn find(name: &str) -> Option<&'static Module> {
    MODULES.binary_search_by_key(&name, |module| module.name).ok().map(|index| &MODULES[index])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_are_found_by_their_dotted_names() {
        let package = find("xml.dom").unwrap();
        assert_eq!((package.path, package.is_package), ("xml/dom/__init__.py", true));
        assert!(find("xml.dom.__init__").is_none() && find("tkinter").is_none());
    }

    #[test]
    fn everything_unpacks() {
        assert!(FILES.iter().all(|file| file.content().len() == file.size));
        let has_code = |module: &Module| module.code().is_some_and(|code| code[0] & 0x7f == b'c');
        assert_eq!(MODULES.iter().all(has_code), cfg!(feature = "precompiled"));
        assert!(has_code(find("importlib._bootstrap").unwrap()));
    }

    #[test]
    fn site_packages_are_where_cpython_has_them() {
        for name in ["site", "sysconfig"] {
            let source = String::from_utf8(file(find(name).unwrap().path).unwrap().content()).unwrap();
            assert!(source.contains("return 'Python'") && !source.to_lowercase().contains("rustpython"));
        }
    }
}
