//! `posix`, which Windows calls `nt`: the system calls behind `os`. The files here have what both systems offer.

mod descriptors;
mod directories;
mod files;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "nt/mod.rs")]
mod platform;
mod status;

use super::arguments::{Decoded, fspath};
use crate::os::{Errno, process, system};
use crate::prelude::*;
use crate::runtime::blocking;

pub struct Posix;

fn add_shared(module: &Module) -> PyResult<()> {
    module.add("environ", Posix::_create_environ())?;
    module.add("error", exc::OSError)?;
    module.add_class::<directories::DirEntry>()?;
    module.add_class::<platform::StatResult>()?;
    module.add_class::<descriptors::TerminalSize>()
}

fn count(size: isize) -> PyResult<usize> {
    Ok(usize::try_from(size).map_err(|_| Errno::INVALID)?)
}

#[methods(FUNCTIONS)]
impl Posix {
    /// The `str` or `bytes` that a path-like object stands for.
    #[function]
    fn fspath(#[named] path: &Object) -> PyResult<Owned> {
        fspath(path)
    }

    /// False: extensions cannot hook into the wait for console input.
    #[function]
    fn _is_inputhook_installed() -> bool {
        false
    }

    /// The description of an error number.
    #[function]
    fn strerror(code: i32) -> Decoded<Vec<u8>> {
        Decoded(Errno(code).describe())
    }

    /// How many logical processors the machine has, or None if that is unknown.
    #[function]
    fn cpu_count() -> Option<i64> {
        crate::runtime::settings().cpu_count.map(i64::from).or_else(system::processor_count)
    }

    /// That many unpredictable bytes, fit for cryptography.
    #[function]
    fn urandom(size: isize) -> PyResult<Owned<Bytes>> {
        let size = usize::try_from(size).map_err(|_| raise!(ValueError, "negative argument not allowed"))?;
        Bytes::build_up_to(size, |buffer| {
            let mut filled = 0;
            while filled < size {
                poll()?;
                filled += blocking::call(|| system::random(&mut buffer[filled..size.min(filled + (1 << 20))], 0))?;
            }
            Ok(size)
        })
    }

    /// This process's id.
    #[function]
    fn getpid() -> i32 {
        process::getpid()
    }

    /// Ends the process at once, with no cleaning up.
    #[function]
    fn _exit(#[named] status: i32) {
        process::exit(status)
    }

    /// Ends the process with SIGABRT.
    #[function]
    fn abort() {
        std::process::abort()
    }
}
