//! `fcntl`: control of descriptors and devices, and locks on files.

use super::arguments::{Descriptor, add_constants};
use crate::os::constants::various::FCNTL;
use crate::os::{self, descriptor};
use crate::prelude::*;
use crate::runtime::{audit, blocking};

/// The system is given a copy this large, so that a command that writes more than the script expected does no harm.
const ROOM: usize = 1024;
const GUARD: [u8; 8] = *b"\x00\xA5rvm\x5A\xC3\x3C";

/// Makes a call with a copy of `data`, and gives its result and the copy.
fn call_with_copy(data: &[u8], call: impl Fn(&mut [u8]) -> os::Result<i32> + Sync) -> PyResult<(i32, HeapVec<u8>)> {
    let mut copy = HeapVec::filled(data.len().max(ROOM) + GUARD.len(), 0)?;
    copy[..data.len()].copy_from_slice(data);
    copy[data.len()..][..GUARD.len()].copy_from_slice(&GUARD);
    let room = &mut copy[..];
    let result = blocking::call(|| call(room))?;
    if !copy[data.len()..].starts_with(&GUARD) {
        return Err(raise!(SystemError, "buffer overflow"));
    }
    copy.truncate(data.len());
    Ok((result, copy))
}

/// Makes a call with a number, or with bytes for which it returns what the system left in their place.
fn control(
    function: &str,
    argument: Option<&Object>,
    with_number: impl Fn(i32) -> os::Result<i32> + Sync,
    with_buffer: impl Fn(&mut [u8]) -> os::Result<i32> + Sync,
) -> PyResult<Owned> {
    let data = match argument {
        Some(text) if text.is_a::<Str>() => Bytes::new(text.extract::<&str>()?.as_bytes())?.buffer()?,
        Some(data) if data.has_buffer() && !data.has_index() => data.buffer()?,
        Some(other) if !other.has_index() => {
            let expected = "an integer, a bytes-like object, or a string";
            return Err(raise!(TypeError, "{function}() argument 3 must be {expected}, not {}", other.type_name()));
        }
        number => {
            let number = number.map_or(Ok(0), Object::extract::<i64>)? as i32;
            return blocking::call(|| with_number(number)).into_py();
        }
    };
    if data.len() > ROOM {
        return Err(raise!(ValueError, "{function} argument 3 is too long"));
    }
    call_with_copy(&data, with_buffer)?.1.into_py()
}

/// Makes a call that takes `LOCK_` flags, in such a way that a stop ends its wait.
fn lock<T: Send>(operation: i32, call: impl Fn(i32) -> os::Result<T> + Sync) -> PyResult<T> {
    blocking::call_or_retry(|may_wait| match may_wait || operation & (descriptor::LOCK_NB | descriptor::LOCK_UN) != 0 {
        true => call(operation).map(Some),
        false => descriptor::unless_locked(call(operation | descriptor::LOCK_NB)),
    })
}

pub struct Fcntl;

/// Control of descriptors and devices, and locks on files.
#[module(name = "fcntl", exec = |module| add_constants(module, FCNTL))]
impl Fcntl {
    /// Performs a command on a descriptor. Given bytes, it returns what the system left in a copy of them.
    #[function]
    fn fcntl(fd: Descriptor, cmd: i32, arg: Option<&Object>) -> PyResult<Owned> {
        audit("fcntl.fcntl", || (fd.0, cmd, arg))?;
        control(
            "fcntl",
            arg,
            |number| descriptor::control(fd.0, cmd, number),
            |data| descriptor::control_with(fd.0, cmd, data),
        )
    }

    /// Like `fcntl`, for a device. A writable buffer is changed in place, unless `mutate_flag` is false.
    #[function]
    fn ioctl(
        fd: Descriptor,
        request: i64,
        arg: Option<&Object>,
        #[default(true)] mutate_flag: bool,
    ) -> PyResult<Owned> {
        audit("fcntl.ioctl", || (fd.0, request, arg))?;
        let with_buffer = |data: &mut [u8]| descriptor::device_control_with(fd.0, request as u64, data);
        if let Some(arg) = arg.filter(|arg| mutate_flag && arg.has_buffer())
            && let Some(mut buffer) = arg.writable_buffer().catch(exc::BufferError)?
        {
            let (result, copy) = call_with_copy(&buffer, with_buffer)?;
            buffer.copy_from_slice(&copy);
            return result.into_py();
        }
        control("ioctl", arg, |number| descriptor::device_control(fd.0, request as u64, number), with_buffer)
    }

    /// Locks or unlocks a whole file.
    #[function]
    fn flock(fd: Descriptor, operation: i32) -> PyResult<()> {
        audit("fcntl.flock", || (fd.0, operation))?;
        lock(operation, |operation| descriptor::flock(fd.0, operation))
    }

    /// Locks or unlocks `len` bytes from `start`, or for 0 all the rest.
    #[function]
    fn lockf(
        fd: Descriptor,
        cmd: i32,
        #[default(0)] len: i64,
        #[default(0)] start: i64,
        #[default(0)] whence: i16,
    ) -> PyResult<()> {
        audit("fcntl.lockf", || (fd.0, cmd, len, start, whence))?;
        let done = lock(cmd, |cmd| descriptor::lock_range(fd.0, cmd, whence, start, len).transpose())?;
        done.ok_or_else(|| raise!(ValueError, "unrecognized lockf argument"))
    }
}
