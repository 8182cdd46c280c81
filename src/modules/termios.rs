//! `termios`: the modes of terminals.

use super::arguments::{Descriptor, add_constants, raise_numbered};
use crate::os::constants::terminal::TERMIOS;
use crate::os::{self, terminal, terminal::Modes};
use crate::prelude::*;
use crate::runtime::blocking;

exception_class!(fn error_class = "termios" "error" (Exception) "A call on a terminal failed.");

fn call<T: Send>(call: impl FnMut() -> os::Result<T> + Send) -> PyResult<T> {
    blocking::attempt(call)?.map_err(|error| raise_numbered(error_class(), error.0, &error.describe()))
}

fn control_character(value: &Object) -> PyResult<u8> {
    match value.downcast::<Bytes>().map(Bytes::as_slice) {
        Some(&[byte]) => Ok(byte),
        _ if value.is_a::<Int>() => Ok(value.extract::<i64>()? as u8),
        _ => Err(raise!(TypeError, "tcsetattr: elements of attributes must be bytes objects of length 1 or integers")),
    }
}

fn parse_modes(attributes: &Object) -> PyResult<Modes> {
    let items = |list: &Object| list.downcast::<List>().map(List::snapshot).transpose().map(Option::unwrap_or_default);
    let fields = items(attributes)?;
    let [numbers @ .., characters] = <&[Owned; 7]>::try_from(&fields[..])
        .map_err(|_| raise!(TypeError, "tcsetattr, arg 3: must be 7 element list"))?;
    let mut modes = Modes { flags: [0; _], speeds: [0; _], characters: [0; _] };
    for (field, number) in modes.flags.iter_mut().chain(&mut modes.speeds).zip(numbers) {
        *field = number.extract::<i64>()? as u32;
    }
    let (characters, count) = (items(characters)?, modes.characters.len());
    if characters.len() != count {
        return Err(raise!(TypeError, "tcsetattr: attributes[6] must be {count} element list"));
    }
    for (field, character) in modes.characters.iter_mut().zip(&characters) {
        *field = control_character(character)?;
    }
    Ok(modes)
}

pub struct Termios;

/// The modes of terminals.
#[module(name = "termios", exec = |module| add_constants(module, TERMIOS).and_then(|()| module.add("error", error_class())))]
impl Termios {
    /// The list [iflag, oflag, cflag, lflag, ispeed, ospeed, cc], where cc is a list of the control characters.
    #[function]
    fn tcgetattr(fd: Descriptor) -> PyResult<Owned<List>> {
        let modes = call(|| Modes::of(fd.0))?;
        let show = |(index, &byte): (usize, &u8)| {
            if modes.is_count(index) { byte.into_py() } else { Bytes::new(&[byte]).into_py() }
        };
        let characters = List::collect(modes.characters.iter().enumerate().map(show)).into_py();
        List::collect(modes.flags.into_iter().chain(modes.speeds).map(u32::into_py).chain([characters]))
    }

    /// Sets the modes from a list like that of `tcgetattr`. `when` is TCSANOW, TCSADRAIN or TCSAFLUSH.
    #[function]
    fn tcsetattr(fd: Descriptor, when: i32, attributes: &Object) -> PyResult<()> {
        let modes = parse_modes(attributes)?;
        call(|| modes.apply(fd.0, when))
    }

    /// Sends a break, for 0 of the usual length.
    #[function]
    fn tcsendbreak(fd: Descriptor, duration: i32) -> PyResult<()> {
        call(|| terminal::tcsendbreak(fd.0, duration))
    }

    /// Waits until all output has been sent.
    #[function]
    fn tcdrain(fd: Descriptor) -> PyResult<()> {
        call(|| terminal::tcdrain(fd.0))
    }

    /// Discards queued input (TCIFLUSH), output (TCOFLUSH) or both (TCIOFLUSH).
    #[function]
    fn tcflush(fd: Descriptor, queue: i32) -> PyResult<()> {
        call(|| terminal::tcflush(fd.0, queue))
    }

    /// Suspends or resumes output (TCOOFF, TCOON) or input (TCIOFF, TCION).
    #[function]
    fn tcflow(fd: Descriptor, action: i32) -> PyResult<()> {
        call(|| terminal::tcflow(fd.0, action))
    }

    /// The window's lines and columns.
    #[function]
    fn tcgetwinsize(fd: Descriptor) -> PyResult<(u16, u16)> {
        call(|| terminal::size(fd.0)).map(|[columns, lines]| (lines, columns))
    }

    /// Sets the window's lines and columns.
    #[function]
    fn tcsetwinsize(fd: Descriptor, winsize: &Object) -> PyResult<()> {
        if !winsize.is_sequence() || winsize.length()? != 2 {
            return Err(raise!(TypeError, "tcsetwinsize, arg 2: must be a two-item sequence"));
        }
        let side = |index| {
            let side = u16::try_from(winsize.item_at(index)?.extract::<i64>()?);
            side.map_err(|_| raise!(OverflowError, "winsize value(s) out of range."))
        };
        let (lines, columns) = (side(0)?, side(1)?);
        call(|| terminal::set_size(fd.0, [columns, lines]))
    }
}
