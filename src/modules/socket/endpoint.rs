//! The `socket` class: its life, its options, and making connections.

use std::cell::Cell;

use super::{State, address, transfer};
use crate::modules::arguments::{Duration, seconds};
use crate::object::{Mismatch, allow_threads, state};
use crate::os::address::Address;
use crate::os::clock::Deadline;
use crate::os::poll::{POLLIN, watch};
use crate::os::socket::{self, AF_INET, AF_VSOCK, SO_ERROR, SO_PROTOCOL, SO_TYPE, SOL_SOCKET, SOMAXCONN};
use crate::os::socket::{SOCK_CLOEXEC, SOCK_NONBLOCK, SOCK_STREAM};
use crate::os::{self, Errno, descriptor};
use crate::prelude::*;
use crate::runtime::blocking::{self, Direction};
use crate::runtime::{audit, warn_unclosed};

const CLOSED: i32 = -1;
/// The longest option that `getsockopt` reads.
const LONGEST_OPTION: usize = 1024;

/// In nanoseconds. A descriptor blocks only if its socket has none.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Timeout(Option<i64>);

impl Timeout {
    const ZERO: Self = Self(Some(0));
}

impl FromPy<'_> for Timeout {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        match object.unless_none().map(Object::extract).transpose()? {
            Some(Duration(..0)) => Err(raise!(ValueError, "Timeout value out of range").into()),
            duration => Ok(Self(duration.map(|duration| duration.0))),
        }
    }
}

impl IntoPy for Timeout {
    fn into_py(self) -> PyResult<Owned> {
        self.0.map(seconds).into_py()
    }
}

#[layout]
pub struct Socket {
    base: Object,
    fd: Cell<i32>,
    family: Cell<i32>,
    kind: Cell<i32>,
    protocol: Cell<i32>,
    timeout: Cell<Timeout>,
}

pub fn close(fd: i32) -> PyResult<()> {
    match allow_threads(|| descriptor::close(fd)) {
        Ok(()) | Err(Errno::RESET) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

fn timed_out() -> Raised {
    raise!(TimeoutError, "timed out")
}

impl Socket {
    pub(super) fn around(fd: i32, family: i32, kind: i32, protocol: i32) -> PyResult<Owned<Self>> {
        let socket =
            Self::new(Self::type_object(), Args::default()).inspect_err(|_| descriptor::close(fd).unwrap_or(()))?;
        socket.adopt(fd, family, kind, protocol).map(|()| socket)
    }

    fn adopt(&self, fd: i32, family: i32, kind: i32, protocol: i32) -> PyResult<()> {
        self.fd.set(fd);
        self.family.set(family);
        self.kind.set(kind & !(SOCK_NONBLOCK | SOCK_CLOEXEC));
        self.protocol.set(protocol);
        let timeout = if kind & SOCK_NONBLOCK == 0 { state::<State>().default_timeout.get() } else { Timeout::ZERO };
        self.timeout.set(timeout);
        if timeout.0.is_some() { self.settimeout(timeout) } else { Ok(()) }
    }

    /// Reads an address, and tells the audit hooks that `caller`, such as `socket.bind`, is about to use it.
    pub(super) fn destination(&self, address: &Object, caller: &str) -> PyResult<Address> {
        let parsed = address::parse(address, self.family.get(), self.protocol.get(), &caller["socket.".len()..])?;
        audit(caller.trim_end_matches("_ex"), || (self, address)).map(|()| parsed)
    }

    /// How many nanoseconds an operation may wait, unless it may for any number.
    pub fn timeout(&self) -> Option<i64> {
        self.timeout.get().0
    }

    /// When an operation that starts now has to end.
    pub fn deadline(&self) -> Deadline {
        Deadline::after(self.timeout())
    }

    /// Makes a call on the descriptor, waiting as the timeout and the call's `MSG_` flags allow.
    /// The inner error is the system's.
    pub(super) fn perform<T: Send>(
        &self,
        direction: Direction,
        flags: i32,
        deadline: Deadline,
        mut call: impl FnMut(i32, i32) -> os::Result<T> + Send,
    ) -> PyResult<os::Result<T>> {
        let waits_outside = flags & socket::NEVER_WAITING == 0 && self.must_wait_outside();
        let mut system_deadline = None;
        loop {
            let (fd, is_timed) = (self.fd.get(), matches!(self.timeout(), Some(1..)));
            if waits_outside && flags & socket::MSG_WAITALL != 0 {
                return blocking::transfer(fd, direction, || call(fd, flags));
            }
            // Whoever shares the descriptor may have made it block, and the timeout holds all the same.
            let haste = if is_timed || waits_outside { socket::MSG_DONTWAIT } else { 0 };
            match blocking::attempt(|| call(fd, flags | haste))? {
                Err(Errno::AGAIN) if is_timed => {
                    blocking::wait_for(fd, direction, deadline)?.then_some(()).ok_or_else(timed_out)?
                }
                Err(Errno::AGAIN) if waits_outside => {
                    let deadline = *system_deadline.get_or_insert_with(|| blocking::system_deadline(fd, direction));
                    if !blocking::wait_for(fd, direction, deadline)? {
                        return Ok(Err(Errno::AGAIN));
                    }
                }
                outcome => return Ok(outcome),
            }
        }
    }

    /// Whether a call on a stream would wait inside the system until all its bytes have moved.
    pub(super) fn would_wait_for_all(&self, flags: i32) -> bool {
        self.kind.get() == SOCK_STREAM && flags & socket::NEVER_WAITING == 0 && self.must_wait_outside()
    }

    /// Whether a call would wait inside the system, where a host that wants to stop the instance cannot reach it.
    fn must_wait_outside(&self) -> bool {
        self.timeout().is_none() && blocking::has_host() && descriptor::is_blocking(self.fd.get()) == Ok(true)
    }

    /// The outcome of connecting, unless the time ran out.
    fn try_connect(&self, address: &Address) -> PyResult<Option<os::Result<()>>> {
        let (fd, timeout) = (self.fd.get(), self.timeout.get());
        let waits_outside = matches!(address, Address::V4(_) | Address::V6(_)) && self.must_wait_outside();
        let start = || match waits_outside {
            true => descriptor::without_blocking(fd, || socket::connect(fd, address)),
            false => socket::connect(fd, address),
        };
        match allow_threads(start) {
            // An interrupted attempt goes on by itself.
            Err(Errno::INTERRUPTED) if timeout != Timeout::ZERO => {}
            Err(Errno::IN_PROGRESS) if waits_outside || matches!(timeout.0, Some(1..)) => {}
            outcome => return Ok(Some(outcome)),
        }
        let outcome = || match Errno(socket::number_option(fd, SOL_SOCKET, SO_ERROR)?) {
            Errno(0) | Errno::IS_CONNECTED => Ok(()),
            error => Err(error),
        };
        if waits_outside {
            let is_over = blocking::wait_for(fd, Direction::Write, blocking::system_deadline(fd, Direction::Write))?;
            return Ok(Some(if is_over { outcome() } else { Err(Errno::IN_PROGRESS) }));
        }
        Ok(blocking::wait_for(fd, Direction::Write, self.deadline())?.then(outcome))
    }
}

/// One end of a connection, or a place to wait for connections.
#[class(name = "_socket.socket", flags(BASE_TYPE), include(transfer::METHODS))]
impl Socket {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Self>> {
        let [fd, family, kind, protocol] = [CLOSED, 0, 0, 0].map(Cell::new);
        Self { base: Object::blank(), fd, family, kind, protocol, timeout: Cell::default() }.allocate_as(class)
    }

    #[slot]
    fn init(
        &self,
        #[named]
        #[default(-1)]
        family: i32,
        #[default(-1)]
        #[name("type")]
        kind: i32,
        #[default(-1)] proto: i32,
        #[default(None)] fileno: Option<i32>,
    ) -> PyResult<()> {
        audit("socket.__new__", || (self, family, kind, proto))?;
        crate::runtime::restriction::forbid("making a socket")?;
        let or = |given: i32, default: i32| if given == -1 { default } else { given };
        let Some(fd) = fileno else {
            let (family, kind, proto) = (or(family, AF_INET), or(kind, SOCK_STREAM), or(proto, 0));
            return self.adopt(socket::socket(family, kind | SOCK_CLOEXEC, proto)?, family, kind, proto);
        };
        if fd < 0 {
            return Err(raise!(ValueError, "negative file descriptor"));
        }
        let family = match socket::address(fd, false) {
            Ok(address) => or(family, address.family()),
            Err(error) if family == -1 || matches!(error, Errno::BAD_DESCRIPTOR | Errno::NOT_SOCKET) => {
                return Err(error.into());
            }
            Err(_) => family,
        };
        let or_option = |given, name| if given == -1 { socket::number_option(fd, SOL_SOCKET, name) } else { Ok(given) };
        self.adopt(fd, family, or_option(kind, SO_TYPE)?, or_option(proto, SO_PROTOCOL)?)
    }

    #[slot]
    fn finalize(&self) {
        if self.fd.get() != CLOSED {
            warn_unclosed("", self);
            self.close().unwrap_or_else(Raised::clear);
        }
    }

    #[slot(repr)]
    fn show(&self) -> String {
        let [fd, family, kind, protocol] = [&self.fd, &self.family, &self.kind, &self.protocol].map(Cell::get);
        format!("<socket object, fd={fd}, family={family}, type={kind}, proto={protocol}>")
    }

    /// The address family.
    #[getter]
    pub(super) fn family(&self) -> i32 {
        self.family.get()
    }

    /// The kind of socket.
    #[getter(name = "type")]
    fn kind(&self) -> i32 {
        self.kind.get()
    }

    /// The protocol.
    #[getter]
    fn proto(&self) -> i32 {
        self.protocol.get()
    }

    /// How many seconds an operation may wait, or None for any number.
    #[getter(name = "timeout")]
    #[method]
    fn gettimeout(&self) -> Timeout {
        self.timeout.get()
    }

    /// Sets how many seconds an operation may wait, or None for any number.
    #[method]
    fn settimeout(&self, timeout: Timeout) -> PyResult<()> {
        self.timeout.set(timeout);
        Ok(descriptor::set_blocking(self.fd.get(), timeout.0.is_none())?)
    }

    /// Whether operations wait at all.
    #[method]
    fn getblocking(&self) -> bool {
        self.timeout.get() != Timeout::ZERO
    }

    /// Makes operations wait for as long as it takes, or not at all.
    #[method]
    fn setblocking(&self, flag: bool) -> PyResult<()> {
        self.settimeout(if flag { Timeout(None) } else { Timeout::ZERO })
    }

    /// The descriptor, or -1 once the socket is closed.
    #[method]
    pub fn fileno(&self) -> i32 {
        self.fd.get()
    }

    /// Gives up the descriptor without closing it, and returns it.
    #[method]
    fn detach(&self) -> i32 {
        self.fd.replace(CLOSED)
    }

    /// Closes the socket.
    #[method]
    fn close(&self) -> PyResult<()> {
        match self.detach() {
            CLOSED => Ok(()),
            fd => close(fd),
        }
    }

    /// Ends reading, writing or both.
    #[method]
    fn shutdown(&self, flag: i32) -> PyResult<()> {
        Ok(socket::shutdown(self.fd.get(), flag)?)
    }

    /// Gives the socket a local address.
    #[method]
    fn bind(&self, address: &Object) -> PyResult<()> {
        let address = self.destination(address, "socket.bind")?;
        Ok(socket::bind(self.fd.get(), &address)?)
    }

    /// Starts to take connections, of which `backlog` may wait to be accepted.
    #[method]
    fn listen(&self, backlog: Option<i32>) -> PyResult<()> {
        Ok(socket::listen(self.fd.get(), backlog.unwrap_or(SOMAXCONN.min(128)).max(0))?)
    }

    /// Waits for a connection, and returns its descriptor and the peer's address.
    #[method]
    fn _accept(&self) -> PyResult<Owned> {
        // `accept` has no flag for not waiting.
        let would_wait = |fd| {
            descriptor::would_wait(fd, false) && os::poll::poll(&mut [watch(fd, POLLIN)], Deadline::PAST) == Ok(false)
        };
        let accept = |fd, flags| if flags != 0 && would_wait(fd) { Err(Errno::AGAIN) } else { socket::accept(fd) };
        let (fd, peer) = self.perform(Direction::Read, 0, self.deadline(), accept)??;
        (fd, &peer).into_py().inspect_err(|_| descriptor::close(fd).unwrap_or(()))
    }

    /// Connects to an address.
    #[method]
    fn connect(&self, address: &Object) -> PyResult<()> {
        Ok(self.try_connect(&self.destination(address, "socket.connect")?)?.ok_or_else(timed_out)??)
    }

    /// Connects to an address, and returns 0 or the number of the error.
    #[method]
    fn connect_ex(&self, address: &Object) -> PyResult<i32> {
        let outcome = self.try_connect(&self.destination(address, "socket.connect_ex")?)?;
        Ok(outcome.unwrap_or(Err(Errno::AGAIN)).err().map_or(0, |error| error.0))
    }

    /// The address of this end.
    #[method]
    fn getsockname(&self) -> PyResult<Owned> {
        socket::address(self.fd.get(), false)?.into_py()
    }

    /// The address of the other end.
    #[method]
    fn getpeername(&self) -> PyResult<Owned> {
        socket::address(self.fd.get(), true)?.into_py()
    }

    /// An option: a number, or at most `buffersize` bytes.
    #[method]
    fn getsockopt(&self, level: i32, option: i32, #[default(0)] buffersize: i32) -> PyResult<Owned> {
        let fd = self.fd.get();
        match buffersize as usize {
            0 if level == AF_VSOCK => {
                let mut value = [0; 8];
                socket::option(fd, level, option, &mut value)?;
                u64::from_ne_bytes(value).into_py()
            }
            0 => socket::number_option(fd, level, option)?.into_py(),
            size @ ..=LONGEST_OPTION => {
                Bytes::build_up_to(size, |room| Ok(socket::option(fd, level, option, room)?)).into_py()
            }
            _ => Err(raise!(OSError, "getsockopt buflen out of range")),
        }
    }

    /// Sets an option to a number, to bytes, or to None with a length.
    #[method]
    fn setsockopt(&self, level: i32, option: i32, value: &Object, optlen: Option<u32>) -> PyResult<()> {
        let set = |value: Result<&[u8], u32>| Ok(socket::set_option(self.fd.get(), level, option, value)?);
        match (value.unless_none(), optlen) {
            (None, Some(length)) => set(Err(length)),
            (None, None) => Err(raise!(TypeError, "setsockopt() requires 4 arguments when the third argument is None")),
            (Some(value), Some(_)) => {
                Err(raise!(TypeError, "setsockopt() argument 3 must be NoneType, not {}", value.type_name()))
            }
            // The numbers of this one level have 64 bits.
            (Some(value), None) if value.has_index() && level == AF_VSOCK => {
                set(Ok(&value.extract::<u64>()?.to_ne_bytes()))
            }
            (Some(value), None) if value.has_index() => set(Ok(&value.extract::<i32>()?.to_ne_bytes())),
            (Some(value), None) => set(Ok(&value.buffer()?)),
        }
    }
}
