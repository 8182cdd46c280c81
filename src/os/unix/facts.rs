//! What Python calls this system, and its conventions for files and text.

/// `sys.platform`.
pub const PLATFORM: &str = "linux";
/// `sys.platlibdir`.
pub const LIBRARY_FOLDER: &str = "lib";
/// How many folders the standard library lies below the prefix.
pub const LIBRARY_DEPTH: usize = 2;
/// What threads are made of, and what their locks are.
pub const THREADS: (&str, Option<&str>) = ("pthread", Some("mutex+cond"));
pub const EXTENSION_SUFFIXES: &[&str] = &[".cpython-314-x86_64-linux-gnu.so", ".abi3.so", ".so"];
/// The error handler by which UTF-8 can spell every file name.
pub const FILE_NAME_ERRORS: &str = "surrogateescape";
/// Whether any bytes are a name, and not only those that spell some text.
pub const NAMES_ARE_BYTES: bool = true;
pub const IGNORES_CASE: bool = false;
/// Whether a relative path can start from the descriptor of a directory.
pub const HAS_DIRECTORY_DESCRIPTORS: bool = true;
pub const LINES_END_IN_CRLF: bool = false;
