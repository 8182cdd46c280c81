//! The console. It deals in UTF-16, and is shown to the rest of rvm as a file of UTF-8.

use std::collections::VecDeque;
use std::io::Read;
use std::ptr::null;
use std::sync::{Mutex, PoisonError};

use windows_sys::Win32::Foundation::{ERROR_OPERATION_ABORTED, NO_ERROR, SetLastError};
use windows_sys::Win32::System::Console::*;

use super::call::written;
use super::handle::Handle;
use super::{Errno, Result, c, descriptor, text};

pub use super::c::{_getch, _getche, _getwch, _getwche, _kbhit, _putch, _putwch};

/// Whether it is a character device, which `NUL` is too.
pub fn isatty(fd: i32) -> i32 {
    // SAFETY: takes only a number.
    unsafe { c::isatty(fd) }
}

/// Whether `_getwch` holds the second code of a function key or an arrow, which `_kbhit` does not see.
pub fn holds_second_code() -> bool {
    const REFUSED: u16 = 0xFFFF;
    // There is room for one unit to be put back, and that code takes it.
    let is_held = c::_ungetwch(1) == REFUSED;
    if !is_held {
        _getwch();
    }
    is_held
}

/// The code page that the console has for other programs' output.
pub fn encoding() -> String {
    // SAFETY: takes no arguments.
    match unsafe { GetConsoleOutputCP() } {
        0 => super::locale::encoding(),
        page => format!("cp{page}"),
    }
}

/// Columns and lines.
pub fn size(fd: i32) -> Result<[u16; 2]> {
    let screen = descriptor::handle(fd)?.raw();
    // SAFETY: the call writes plain data.
    let window = unsafe { written(|facts| GetConsoleScreenBufferInfo(screen, facts)) }?.srWindow;
    Ok([window.Right - window.Left + 1, window.Bottom - window.Top + 1].map(i16::cast_unsigned))
}

pub struct Console {
    handle: Handle,
    mode: u32,
}

/// The most that one call passes, in bytes or in units.
const PIECE: usize = 8 << 10;

/// What has been typed, and did not fit the reader's buffer.
static UNREAD: Mutex<VecDeque<u8>> = Mutex::new(VecDeque::new());

impl Console {
    pub fn of(fd: i32) -> Option<Console> {
        let handle = (isatty(fd) != 0).then(|| descriptor::handle(fd))?.ok()?;
        // SAFETY: the call writes one number.
        unsafe { written(|mode| GetConsoleMode(handle.raw(), mode)) }.ok().map(|mode| Console { handle, mode })
    }

    /// Whether the process has one.
    pub fn exists() -> bool {
        // SAFETY: takes no arguments.
        unsafe { GetConsoleCP() != 0 }
    }

    pub fn understands_escapes(&self) -> bool {
        self.mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING != 0
    }

    pub(super) fn read(&self, buffer: &mut [u8]) -> Result<usize> {
        let unread = || UNREAD.lock().unwrap_or_else(PoisonError::into_inner);
        if !buffer.is_empty() && unread().is_empty() {
            let line = self.read_line()?;
            unread().extend(line);
        }
        Ok(unread().read(buffer)?)
    }

    /// A line that starts with Ctrl-Z is the end of the input.
    fn read_line(&self) -> Result<Vec<u8>> {
        const CONTROL_Z: u16 = 0x1A;
        let mut line = vec![0u16; PIECE];
        // SAFETY: the length is the buffer's, and the call writes one count.
        let count = unsafe {
            SetLastError(NO_ERROR);
            written(|count| ReadConsoleW(self.handle.raw(), line.as_mut_ptr().cast(), PIECE as u32, count, null()))
        }?;
        match &line[..count as usize] {
            [] if Errno::last_native().is_any(&[ERROR_OPERATION_ABORTED]) => {
                // Ctrl-C has ended the read, and its handler runs on a thread that is only now starting.
                std::thread::sleep(std::time::Duration::from_millis(100));
                Err(Errno::INTERRUPTED)
            }
            [CONTROL_Z, ..] => Ok(Vec::new()),
            line => Ok(text::narrow(line)),
        }
    }

    pub(super) fn write(&self, data: &[u8]) -> Result<usize> {
        // A long write is cut between characters.
        let starts_character = |&end: &usize| data.get(end).is_none_or(|byte| byte & 0xC0 != 0x80);
        let end = (PIECE - 3..=PIECE).rfind(starts_character).unwrap_or(PIECE).min(data.len());
        let units = text::wide(&data[..end]);
        let mut rest = &units[..];
        while !rest.is_empty() {
            let (start, length) = (rest.as_ptr(), rest.len() as u32);
            // SAFETY: the length is the slice's, and the call writes one count.
            let count = unsafe { written(|count| WriteConsoleW(self.handle.raw(), start, length, count, null())) }?;
            rest = &rest[count as usize..];
        }
        Ok(end)
    }
}
