"""What `socket` needs in order to be imported, as `logging.handlers`, `pdb` and `asyncio` import it.

rvm has no sockets on Windows yet, and whatever would use the network raises an OSError that says so.
"""

import _winapi
import errno

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

error = OSError
timeout = TimeoutError
has_ipv6 = False

AF_UNSPEC, AF_INET, AF_INET6 = 0, 2, 23
SOCK_STREAM, SOCK_DGRAM, SOCK_RAW = 1, 2, 3
IPPROTO_IP, IPPROTO_TCP, IPPROTO_UDP = 0, 6, 17
SHUT_RD, SHUT_WR, SHUT_RDWR = 0, 1, 2
SOL_SOCKET, SO_REUSEADDR, AI_PASSIVE = 0xFFFF, 4, 1


class herror(OSError):
    __module__ = "socket"


class gaierror(OSError):
    __module__ = "socket"


def _refuse(*args: object, **keywords: object) -> NoReturn:
    raise OSError(errno.EAFNOSUPPORT, "rvm has no sockets on Windows yet")


class socket:
    """Cannot be created."""

    __slots__ = ()
    __new__ = _refuse


SocketType = socket
dup = getaddrinfo = getnameinfo = gethostbyname = gethostbyname_ex = gethostbyaddr = _refuse
getservbyname = getservbyport = getprotobyname = inet_aton = inet_ntoa = setdefaulttimeout = _refuse


def getdefaulttimeout() -> None:
    """None, since no timeout can have been set."""


def gethostname() -> str:
    """This machine's name."""
    return _winapi._host_name()  # type: ignore[attr-defined, no-any-return]
