//! Finding a line of source for an error message. No Python code runs, unless a host's codecs are that.

use rvm_compiler::{Host, PlainHost, Source};

use crate::prelude::*;
use crate::types::{Code, codecs};

/// The line of that number, counting from 1, with a newline at its end if it had one.
fn line_of(source: &[u8], number: i32, host: &dyn Host) -> Option<String> {
    let as_it_is = |_| String::from_utf8_lossy(source).replace("\r\n", "\n").replace('\r', "\n");
    let text = Source::Bytes(source).decode(host).unwrap_or_else(as_it_is);
    let mut lines = text.trim_start_matches('\u{feff}').split_inclusive('\n');
    lines.nth(usize::try_from(number).ok()?.checked_sub(1)?).map(str::to_owned)
}

/// A line of a file on disk or in the embedded library.
pub fn in_file(filename: &Str, number: i32, host: &dyn Host) -> Option<String> {
    let path = codecs::fs_encode(filename).map_err(Raised::clear).ok()?;
    let path = crate::os::path::from_bytes(path.as_slice());
    super::restriction::may_read(&path).then_some(())?;
    // A pipe or a device could make the read wait.
    let is_special = path.metadata().is_ok_and(|it| !it.is_file());
    line_of(&crate::os::path::read(Some(&path).filter(|_| !is_special)?).ok()?, number, host)
}

/// A line of the source that a code object was compiled from.
pub fn of_code(code: &Code, number: i32) -> Option<String> {
    match code.executable.source() {
        Some(source) => line_of(source.as_slice(), number, &PlainHost::default()),
        None => in_file(&code.filename.get(), number, &PlainHost::default()),
    }
}

/// Keeps source that is in no file with the code that was compiled from it.
pub fn attach(code: &Code, source: &Bytes) -> PyResult<()> {
    code.walk(&mut |code| code.executable.set_source(source))
}

/// Gives a syntax error in such source its line. The compiler's later stages leave that to be read from a file.
#[cold]
pub fn complete_syntax_error(raised: Raised, source: &[u8]) -> Raised {
    let error = raised.take();
    let origin = super::rendering::syntax_error_origin(&error);
    if let Some(line) = origin.and_then(|(_, number)| line_of(source, number, &PlainHost::default())) {
        Str::new(&line).and_then(|line| error.set_attr(name!("text"), &line)).unwrap_or_else(Raised::clear);
    }
    error.restore()
}
