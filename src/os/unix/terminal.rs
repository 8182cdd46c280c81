//! Terminals and pseudo-terminals.

use std::ptr::{null, null_mut};

use super::Result;
use super::call::{check, check_status, filled, system_calls, until_nul};

pub const CONTROLLING: &str = "/dev/tty";

system_calls! {
    fn isatty(fd: i32) -> i32;
    fn tcgetpgrp(fd: i32) -> Result<i32>;
    fn tcsetpgrp(fd: i32, group: i32) -> Result<()>;
    fn posix_openpt(flags: i32) -> Result<i32>;
    fn grantpt(fd: i32) -> Result<()>;
    fn unlockpt(fd: i32) -> Result<()>;
    fn login_tty(fd: i32) -> Result<()>;
    fn tcdrain(fd: i32) -> Result<()>;
    fn tcflow(fd: i32, action: i32) -> Result<()>;
    fn tcflush(fd: i32, queue: i32) -> Result<()>;
    fn tcsendbreak(fd: i32, duration: i32) -> Result<()>;
}

/// The encoding of what passes through a terminal.
pub fn encoding() -> String {
    super::locale::encoding()
}

pub fn name(fd: i32) -> Result<Vec<u8>> {
    let mut name = [0; libc::PATH_MAX as usize];
    // SAFETY: the length is the buffer's.
    check_status(unsafe { libc::ttyname_r(fd, name.as_mut_ptr(), name.len()) }).map(|()| until_nul(&name))
}

/// The name of the terminal that `controller` is the other end of.
pub fn name_of_other_end(controller: i32) -> Result<Vec<u8>> {
    let mut name = [0; libc::PATH_MAX as usize];
    // SAFETY: the length is the buffer's.
    check_status(unsafe { libc::ptsname_r(controller, name.as_mut_ptr(), name.len()) }).map(|()| until_nul(&name))
}

/// The controller and the terminal of a new pair.
pub fn open_pair() -> Result<[i32; 2]> {
    // SAFETY: the call writes two numbers, and the other arguments are optional.
    let ends = unsafe {
        filled(|ends: *mut [i32; 2]| {
            libc::openpty(&raw mut (*ends)[0], &raw mut (*ends)[1], null_mut(), null(), null())
        })
    }?;
    ends.into_iter().try_for_each(|fd| super::descriptor::set_inheritable(fd, false)).map(|()| ends)
}

/// Columns and lines.
pub fn size(fd: i32) -> Result<[u16; 2]> {
    // SAFETY: the request writes one `winsize`.
    let size: libc::winsize = unsafe { filled(|size| libc::ioctl(fd, libc::TIOCGWINSZ, size)) }?;
    Ok([size.ws_col, size.ws_row])
}

pub fn set_size(fd: i32, [columns, lines]: [u16; 2]) -> Result<()> {
    // SAFETY: the first request writes one `winsize`, and the second reads one.
    unsafe {
        let old: libc::winsize = filled(|size| libc::ioctl(fd, libc::TIOCGWINSZ, size))?;
        check(libc::ioctl(fd, libc::TIOCSWINSZ, &libc::winsize { ws_col: columns, ws_row: lines, ..old })).map(drop)
    }
}

/// How a terminal treats what passes through it.
pub struct Modes {
    /// Input, output, control and local.
    pub flags: [u32; 4],
    /// Input and output.
    pub speeds: [u32; 2],
    pub characters: [u8; libc::NCCS],
}

fn raw_modes(fd: i32) -> Result<libc::termios> {
    // SAFETY: the call writes one `termios`.
    unsafe { filled(|raw| libc::tcgetattr(fd, raw)) }
}

impl Modes {
    pub fn of(fd: i32) -> Result<Self> {
        let raw = raw_modes(fd)?;
        // SAFETY: the calls only read the struct.
        let speeds = unsafe { [libc::cfgetispeed(&raw), libc::cfgetospeed(&raw)] };
        Ok(Self { flags: [raw.c_iflag, raw.c_oflag, raw.c_cflag, raw.c_lflag], speeds, characters: raw.c_cc })
    }

    pub fn apply(&self, fd: i32, when: i32) -> Result<()> {
        let mut raw = raw_modes(fd)?;
        [raw.c_iflag, raw.c_oflag, raw.c_cflag, raw.c_lflag] = self.flags;
        raw.c_cc = self.characters;
        // SAFETY: each call is given a whole struct.
        unsafe {
            check(libc::cfsetispeed(&mut raw, self.speeds[0]))?;
            check(libc::cfsetospeed(&mut raw, self.speeds[1]))?;
            check(libc::tcsetattr(fd, when, &raw)).map(drop)
        }
    }

    /// Whether the control character at an index is a count instead, as two are while input is not read by the line.
    pub fn is_count(&self, index: usize) -> bool {
        self.flags[3] & libc::ICANON == 0 && [libc::VMIN, libc::VTIME].contains(&index)
    }
}
