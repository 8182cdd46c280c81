//! Terminals and pseudo-terminals.

use super::Posix;
use crate::modules::arguments::{Decoded, Descriptor};
use crate::os::descriptor::{self, O_CLOEXEC};
use crate::os::terminal;
use crate::prelude::*;
use crate::runtime::{audit, blocking};

#[methods(FUNCTIONS)]
impl Posix {
    /// The name of an open terminal.
    #[function]
    fn ttyname(fd: i32) -> PyResult<Decoded<Vec<u8>>> {
        Ok(Decoded(terminal::name(fd)?))
    }

    /// A name for the controlling terminal.
    #[function]
    fn ctermid() -> &'static str {
        terminal::CONTROLLING
    }

    /// A terminal's foreground process group.
    #[function]
    fn tcgetpgrp(fd: i32) -> PyResult<i32> {
        Ok(terminal::tcgetpgrp(fd)?)
    }

    /// Changes a terminal's foreground process group.
    #[function]
    fn tcsetpgrp(fd: i32, pgid: i32) -> PyResult<()> {
        Ok(terminal::tcsetpgrp(fd, pgid)?)
    }

    /// The controlling end and the terminal end of a new pseudo-terminal.
    #[function]
    fn openpty() -> PyResult<(i32, i32)> {
        Ok(terminal::open_pair()?.into())
    }

    /// Starts a session with a terminal as its controlling one and as the standard streams.
    #[function]
    fn login_tty(fd: Descriptor) -> PyResult<()> {
        Ok(terminal::login_tty(fd.0)?)
    }

    /// Forks a child that runs on a new pseudo-terminal. Returns its id and the controlling end, or 0 and -1 in it.
    #[function]
    fn forkpty() -> PyResult<(i32, i32)> {
        audit("os.forkpty", Tuple::empty)?;
        let [controller, terminal] = terminal::open_pair()?;
        let child = Self::fork_as("forkpty");
        if child == Ok(0) {
            return Ok(descriptor::close(controller).and_then(|()| terminal::login_tty(terminal)).map(|()| (0, -1))?);
        }
        _ = descriptor::close(terminal);
        child.map(|child| (child, controller)).inspect_err(|_| _ = descriptor::close(controller))
    }

    /// The controlling end of a new pseudo-terminal.
    #[function]
    fn posix_openpt(oflag: i32) -> PyResult<i32> {
        blocking::call(|| terminal::posix_openpt(oflag | O_CLOEXEC))
    }

    /// Gives the user access to the other end of a pseudo-terminal.
    #[function]
    fn grantpt(fd: Descriptor) -> PyResult<()> {
        Ok(terminal::grantpt(fd.0)?)
    }

    /// Allows the other end of a pseudo-terminal to be opened.
    #[function]
    fn unlockpt(fd: Descriptor) -> PyResult<()> {
        Ok(terminal::unlockpt(fd.0)?)
    }

    /// The name of the other end of a pseudo-terminal.
    #[function]
    fn ptsname(fd: Descriptor) -> PyResult<Decoded<Vec<u8>>> {
        Ok(Decoded(terminal::name_of_other_end(fd.0)?))
    }
}
