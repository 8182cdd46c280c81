//! The Python half of the standard library, as bytecode and compressed source that the build script prepared.

#![forbid(unsafe_code)]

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

#[derive(Debug)]
pub struct File {
    /// Where it is under [`ROOT`].
    pub path: &'static str,
    pub size: usize,
    compressed: Range<usize>,
}

impl File {
    pub fn content(&self) -> Vec<u8> {
        let compressed = &CONTENTS[self.compressed.clone()];
        miniz_oxide::inflate::decompress_to_vec(compressed).expect("the build script deflated it")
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
    code: Range<usize>,
}

impl Module {
    /// Its marshalled code.
    pub fn code(&self) -> &'static [u8] {
        &CODE[self.code.clone()]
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
    fn site_packages_are_where_cpython_has_them() {
        for name in ["site", "sysconfig"] {
            let source = String::from_utf8(file(find(name).unwrap().path).unwrap().content()).unwrap();
            assert!(source.contains("return 'Python'") && !source.to_lowercase().contains("rustpython"));
        }
    }
}
