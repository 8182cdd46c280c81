//! `msvcrt`: the C runtime's descriptors, locks and keyboard.

use crate::modules::arguments::add_constants;
use crate::object::allow_threads;
use crate::os::clock::{Deadline, SECOND};
use crate::os::constants::various::MSVCRT;
use crate::os::descriptor::{self, LOCK, READ_LOCK, TRY_LOCK};
use crate::os::handle::Handle;
use crate::os::terminal::{self, Console};
use crate::os::{Errno, crash, wake};
use crate::prelude::*;
use crate::runtime::{audit, blocking};

/// The C runtime's wait for a key cannot be stopped, so under a host it is called only once there is one.
fn next_key<T: Send>(take: extern "C" fn() -> T) -> PyResult<T> {
    while blocking::has_host() && Console::exists() && terminal::_kbhit() == 0 {
        blocking::sleep(Deadline::after(Some(wake::GLANCE)))?;
    }
    Ok(allow_threads(|| take()))
}

fn next_character(take: extern "C" fn() -> u16) -> PyResult<Owned<Str>> {
    let is_ready = blocking::has_host() && Console::exists() && terminal::holds_second_code();
    let unit = if is_ready { take() } else { next_key(take)? };
    Str::from_char(unit.into())
}

pub struct Msvcrt;

/// Services of the C runtime.
#[module(name = "msvcrt", exec = |module| add_constants(module, MSVCRT))]
impl Msvcrt {
    /// The handle behind a descriptor.
    #[function]
    fn get_osfhandle(fd: i32) -> PyResult<Handle> {
        audit("msvcrt.get_osfhandle", || (fd,))?;
        Ok(descriptor::handle(fd)?)
    }

    /// A descriptor that takes over a handle.
    #[function]
    fn open_osfhandle(handle: Handle, flags: i32) -> PyResult<i32> {
        audit("msvcrt.open_osfhandle", || (handle, flags))?;
        Ok(descriptor::adopt(handle, flags)?)
    }

    /// Sets a descriptor to os.O_TEXT or os.O_BINARY, and returns the previous mode.
    #[function]
    fn setmode(fd: i32, mode: i32) -> PyResult<i32> {
        Ok(descriptor::set_mode(fd, mode)?)
    }

    /// Locks or unlocks bytes from the current position on. LK_LOCK and LK_RLCK try ten times, a second apart.
    #[function]
    fn locking(fd: i32, mode: i32, nbytes: i32) -> PyResult<()> {
        audit("msvcrt.locking", || (fd, mode, nbytes))?;
        if mode != LOCK && mode != READ_LOCK {
            return blocking::call(|| descriptor::lock(fd, mode, nbytes));
        }
        for pause in std::iter::once(0).chain([SECOND; 9]) {
            blocking::sleep(Deadline::after(Some(pause)))?;
            match blocking::attempt(|| descriptor::lock(fd, TRY_LOCK, nbytes))? {
                Err(Errno::ACCESS) => {}
                outcome => return Ok(outcome?),
            }
        }
        Err(Errno::DEADLOCK.into())
    }

    /// The SEM_ flags, which say what the system shows no dialog for.
    #[function]
    fn GetErrorMode() -> u32 {
        crash::error_mode()
    }

    /// Sets those flags, and returns the previous ones.
    #[function]
    fn SetErrorMode(mode: u32) -> u32 {
        crash::set_error_mode(mode)
    }

    /// Nonzero if a key is waiting to be read.
    #[function]
    fn kbhit() -> i32 {
        terminal::_kbhit()
    }

    /// The next key, as a byte.
    #[function]
    fn getch() -> PyResult<Owned<Bytes>> {
        Bytes::new(&[next_key(terminal::_getch)? as u8])
    }

    /// The next key, as a byte, which is also shown.
    #[function]
    fn getche() -> PyResult<Owned<Bytes>> {
        Bytes::new(&[next_key(terminal::_getche)? as u8])
    }

    /// The next key, as a character.
    #[function]
    fn getwch() -> PyResult<Owned<Str>> {
        next_character(terminal::_getwch)
    }

    /// The next key, as a character, which is also shown.
    #[function]
    fn getwche() -> PyResult<Owned<Str>> {
        next_character(terminal::_getwche)
    }

    /// Shows one byte on the console.
    #[function]
    fn putch(char: &Bytes) -> PyResult<()> {
        let &[byte] = char.as_slice() else {
            return Err(raise!(TypeError, "putch() argument must be a byte string of length 1"));
        };
        terminal::_putch(byte.into());
        Ok(())
    }

    /// Shows one character on the console.
    #[function]
    fn putwch(unicode_char: &Str) -> PyResult<()> {
        let wrong = || raise!(TypeError, "putwch() argument must be a unicode character");
        let units = crate::types::codecs::engine::utf16_units(unicode_char.only_char().ok_or_else(wrong)?);
        units.for_each(|unit| _ = terminal::_putwch(unit as u16));
        Ok(())
    }
}
