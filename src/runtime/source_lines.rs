//! Finding a line of source for an error message, without running any Python code.

use rvm_compiler::{PlainHost, Source};

use super::library;
use crate::prelude::*;
use crate::types::{Code, codecs};

/// The line of that number, counting from 1, with a newline at its end if it had one.
fn line_of(source: &[u8], number: i32) -> Option<String> {
    let as_it_is = |_| String::from_utf8_lossy(source).replace("\r\n", "\n").replace('\r', "\n");
    let text = Source::Bytes(source).decode(&PlainHost::default()).unwrap_or_else(as_it_is);
    let mut lines = text.trim_start_matches('\u{feff}').split_inclusive('\n');
    lines.nth(usize::try_from(number).ok()?.checked_sub(1)?).map(str::to_owned)
}

/// A line of a file on disk or in the embedded library.
pub fn in_file(filename: &Str, number: i32) -> Option<String> {
    if let Some(module) = filename.as_ascii().and_then(library::module_at) {
        return line_of(&module.source(), number);
    }
    let path = codecs::fs_encode(filename).map_err(Raised::clear).ok()?;
    let path = crate::os::path::from_bytes(path.as_slice());
    line_of(&std::fs::read(Some(path).filter(|path| path.is_file())?).ok()?, number)
}

/// A line of the source that a code object was compiled from.
pub fn of_code(code: &Code, number: i32) -> Option<String> {
    match code.executable.source() {
        Some(source) => line_of(source.as_slice(), number),
        None => in_file(&code.filename.get(), number),
    }
}

/// Keeps source that is in no file with the code that was compiled from it.
pub fn attach(code: &Code, source: &Bytes) -> PyResult<()> {
    library::for_each_code(code, &mut |code| code.executable.set_source(source))
}
