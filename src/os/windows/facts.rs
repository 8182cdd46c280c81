//! What Python calls this system, and its conventions for files and text. `unix/facts.rs` says what each means.

pub const PLATFORM: &str = "win32";
pub const LIBRARY_FOLDER: &str = "DLLs";
pub const LIBRARY_DEPTH: usize = 1;
pub const THREADS: (&str, Option<&str>) = ("nt", None);
/// With none, a package that has both a compiled module and its source imports the source.
pub const EXTENSION_SUFFIXES: &[&str] = &[];
pub const FILE_NAME_ERRORS: &str = "surrogatepass";
pub const NAMES_ARE_BYTES: bool = false;
pub const IGNORES_CASE: bool = true;
pub const HAS_DIRECTORY_DESCRIPTORS: bool = false;
pub const LINES_END_IN_CRLF: bool = true;
