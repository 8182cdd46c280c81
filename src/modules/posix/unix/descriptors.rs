//! Vectored and positioned transfers, and the kernel's special descriptors.

use std::io::{IoSlice, IoSliceMut};
use std::ops::Range;

use super::{Posix, count};
use crate::modules::arguments::{Descriptor, GroupId, SystemText, UserId, each, nanoseconds, seconds};
use crate::object::{Buffer, WritableBuffer};
use crate::os::descriptor::{self, O_CLOEXEC};
use crate::os::path::S_IFSOCK;
use crate::os::{Errno, clock};
use crate::prelude::*;
use crate::runtime::audit;
use crate::runtime::blocking::{self, Direction};

fn buffers_of<T: for<'a> FromPy<'a>>(buffers: &Object, function: &str) -> PyResult<HeapVec<T>> {
    if buffers.is_sequence() { each(buffers) } else { Err(raise!(TypeError, "{function}() arg 2 must be a sequence")) }
}

fn read_vectored(fd: i32, mut buffers: HeapVec<WritableBuffer>, offset: Option<i64>, flags: i32) -> PyResult<usize> {
    let mut slices: Vec<_> = buffers.iter_mut().map(|buffer| IoSliceMut::new(buffer)).collect();
    Ok(blocking::transfer(fd, Direction::Read, || descriptor::read_vectored(fd, &mut slices, offset, flags))??)
}

fn write_vectored(fd: i32, buffers: &[Buffer], offset: Option<i64>, flags: i32) -> PyResult<usize> {
    let buffers: Vec<&[u8]> = buffers.iter().map(|buffer| &**buffer).collect();
    // The buffers outside a piece stay as empty ones, so that the system still refuses too many.
    let write = |mut piece: Range<usize>| {
        let slices = buffers.iter().map(|buffer| {
            let [start, end] = [piece.start, piece.end].map(|at| at.min(buffer.len()));
            piece = piece.start - start..piece.end - end;
            IoSlice::new(&buffer[start..end])
        });
        descriptor::write_vectored(fd, &slices.collect::<Vec<_>>(), offset, flags)
    };
    Ok(blocking::write_all(fd, buffers.iter().map(|buffer| buffer.len()).sum(), write)??)
}

fn exchange_timer(fd: Descriptor, flags: i32, new: Option<[i64; 2]>) -> PyResult<(i64, i64)> {
    Ok(clock::exchange_timer(fd.0, flags, new)?.into())
}

fn in_seconds((delay, interval): (i64, i64)) -> (f64, f64) {
    (seconds(delay), seconds(interval))
}

#[methods(FUNCTIONS)]
impl Posix {
    /// Like `pipe`, with some of O_NONBLOCK and O_CLOEXEC.
    #[function]
    fn pipe2(flags: i32) -> PyResult<(i32, i32)> {
        Ok(descriptor::pipe(flags)?.into())
    }

    /// Reads into several buffers in turn, and returns the count.
    #[function]
    fn readv(fd: i32, buffers: &Object) -> PyResult<usize> {
        read_vectored(fd, buffers_of(buffers, "readv")?, None, 0)
    }

    /// Like `read`, from an offset and without moving.
    #[function]
    fn pread(fd: i32, length: isize, offset: i64) -> PyResult<Owned<Bytes>> {
        Bytes::build_up_to(count(length)?, |buffer| {
            blocking::call(|| descriptor::read_vectored(fd, &mut [IoSliceMut::new(buffer)], Some(offset), 0))
        })
    }

    /// Like `readv`, from an offset and without moving.
    #[function]
    fn preadv(fd: i32, buffers: &Object, offset: i64, #[default(0)] flags: i32) -> PyResult<usize> {
        read_vectored(fd, buffers_of(buffers, "preadv2")?, (offset != -1).then_some(offset), flags)
    }

    /// Writes several buffers in turn, and returns the count.
    #[function]
    fn writev(fd: i32, buffers: &Object) -> PyResult<usize> {
        write_vectored(fd, &buffers_of(buffers, "writev")?, None, 0)
    }

    /// Like `write`, at an offset and without moving.
    #[function]
    fn pwrite(fd: i32, buffer: Buffer, offset: i64) -> PyResult<usize> {
        write_vectored(fd, &[buffer], Some(offset), 0)
    }

    /// Like `writev`, at an offset and without moving.
    #[function]
    fn pwritev(fd: i32, buffers: &Object, offset: i64, #[default(0)] flags: i32) -> PyResult<usize> {
        write_vectored(fd, &buffers_of(buffers, "pwritev")?, (offset != -1).then_some(offset), flags)
    }

    /// Copies at most `count` bytes inside the kernel, from `offset` or for None the current position.
    #[function]
    fn sendfile(#[named] out_fd: i32, in_fd: i32, offset: &Object, count: isize) -> PyResult<usize> {
        let offset = offset.unless_none().map(Object::extract::<i64>).transpose()?;
        let send = |piece: Range<usize>| {
            descriptor::sendfile(out_fd, in_fd, offset.map(|at| at.saturating_add(piece.start as i64)), piece.len())
        };
        // A pipe is only given what fits, without being asked.
        Ok(match count > 0 && blocking::has_host() && descriptor::blocking_channel(out_fd) == Some(S_IFSOCK) {
            true => blocking::write_all(out_fd, count as usize, send),
            false => blocking::transfer(out_fd, Direction::Write, || send(0..count as usize)),
        }??)
    }

    /// Moves at most `count` bytes into or out of a pipe, inside the kernel.
    #[function]
    fn splice(
        #[named] src: i32,
        dst: i32,
        count: isize,
        #[default(None)] offset_src: Option<i64>,
        #[default(None)] offset_dst: Option<i64>,
        #[default(0)] flags: u32,
    ) -> PyResult<usize> {
        let count = usize::try_from(count).map_err(|_| raise!(ValueError, "negative value not allowed"))?;
        Ok(blocking::transfer(dst, Direction::Write, || {
            descriptor::splice((src, offset_src), (dst, offset_dst), count, flags)
        })??)
    }

    /// Copies at most `count` bytes from one file to another, inside the kernel.
    #[function]
    fn copy_file_range(
        #[named] src: i32,
        dst: i32,
        count: isize,
        #[default(None)] offset_src: Option<i64>,
        #[default(None)] offset_dst: Option<i64>,
    ) -> PyResult<usize> {
        let count = usize::try_from(count).map_err(|_| raise!(ValueError, "negative value not allowed"))?;
        blocking::growing_file(|| {
            blocking::call(|| descriptor::copy_file_range((src, offset_src), (dst, offset_dst), count))
        })
    }

    /// Like `fsync`, but only what is needed to read the data back.
    #[function]
    fn fdatasync(#[named] fd: Descriptor) -> PyResult<()> {
        blocking::call(|| descriptor::fdatasync(fd.0))
    }

    /// Makes an open directory the current one.
    #[function]
    fn fchdir(#[named] fd: Descriptor) -> PyResult<()> {
        audit("os.chdir", || (fd.0,))?;
        blocking::call(|| descriptor::fchdir(fd.0))
    }

    /// Changes an open file's owner and group. Either stays if it is -1.
    #[function]
    fn fchown(#[named] fd: i32, uid: UserId, gid: GroupId) -> PyResult<()> {
        audit("os.chown", || (fd, uid, gid, -1))?;
        blocking::call(|| descriptor::fchown(fd, uid.0, gid.0))
    }

    /// Locks, unlocks or tests the next `length` bytes.
    #[function]
    fn lockf(fd: i32, command: i32, length: i64) -> PyResult<()> {
        audit("os.lockf", || (fd, command, length))?;
        blocking::call_or_retry(|may_wait| match may_wait || command != descriptor::F_LOCK {
            true => descriptor::lockf(fd, command, length).map(Some),
            false => descriptor::unless_locked(descriptor::lockf(fd, descriptor::F_TLOCK, length)),
        })
    }

    /// Reserves disk space for a range of a file.
    #[function]
    fn posix_fallocate(fd: i32, offset: i64, length: i64) -> PyResult<()> {
        blocking::growing_file(|| blocking::call(|| descriptor::allocate(fd, offset, length)))
    }

    /// Tells the kernel how a range of a file will be used.
    #[function]
    fn posix_fadvise(fd: i32, offset: i64, length: i64, advice: i32) -> PyResult<()> {
        blocking::call(|| descriptor::advise(fd, offset, length, advice))
    }

    /// A new file that exists only in memory.
    #[function]
    fn memfd_create(#[named] name: SystemText, #[default(1)] flags: u32) -> PyResult<i32> {
        Ok(descriptor::memory_file(&name.0, flags)?)
    }

    /// A new counter that can be waited for.
    #[function]
    fn eventfd(#[named] initval: u32, #[default(O_CLOEXEC)] flags: i32) -> PyResult<i32> {
        Ok(descriptor::eventfd(initval, flags)?)
    }

    /// Takes the count, or for a semaphore 1, from such a counter.
    #[function]
    fn eventfd_read(#[named] fd: Descriptor) -> PyResult<u64> {
        let mut value = [0; 8];
        let count = blocking::read(fd.0, &mut value)??;
        if count == value.len() { Ok(u64::from_ne_bytes(value)) } else { Err(Errno::INVALID.into()) }
    }

    /// Adds to such a counter.
    #[function]
    fn eventfd_write(#[named] fd: Descriptor, value: u64) -> PyResult<()> {
        Ok(blocking::write(fd.0, &value.to_ne_bytes())?.map(drop)?)
    }

    /// A new timer that can be waited for.
    #[function]
    fn timerfd_create(
        clockid: i32,
        #[keyword]
        #[default(0)]
        flags: i32,
    ) -> PyResult<i32> {
        Ok(clock::timerfd_create(clockid, flags | O_CLOEXEC)?)
    }

    /// Sets such a timer in seconds, and returns its previous delay and interval.
    #[function]
    fn timerfd_settime(
        fd: Descriptor,
        #[keyword]
        #[default(0)]
        flags: i32,
        initial: Option<&Object>,
        interval: Option<&Object>,
    ) -> PyResult<(f64, f64)> {
        let convert = |time: Option<&Object>| time.map_or(Ok(0), |time| nanoseconds(time, clock::SECOND, f64::floor));
        exchange_timer(fd, flags, Some([convert(initial)?, convert(interval)?])).map(in_seconds)
    }

    /// Like `timerfd_settime`, in nanoseconds.
    #[function]
    fn timerfd_settime_ns(
        fd: Descriptor,
        #[keyword]
        #[default(0)]
        flags: i32,
        #[default(0)] initial: i64,
        #[default(0)] interval: i64,
    ) -> PyResult<(i64, i64)> {
        exchange_timer(fd, flags, Some([initial, interval]))
    }

    /// Such a timer's delay and interval in seconds.
    #[function]
    fn timerfd_gettime(fd: Descriptor) -> PyResult<(f64, f64)> {
        exchange_timer(fd, 0, None).map(in_seconds)
    }

    /// Like `timerfd_gettime`, in nanoseconds.
    #[function]
    fn timerfd_gettime_ns(fd: Descriptor) -> PyResult<(i64, i64)> {
        exchange_timer(fd, 0, None)
    }
}
