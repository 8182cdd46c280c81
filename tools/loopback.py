"""Keeps other projects' test suites off the network."""

import ctypes
import fcntl
import socket
import struct
import sys

CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x40000000, 0x8914, 1


def keep_to_loopback() -> None:
    """Moves this process into a network namespace that has loopback only."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNET) != 0:
        sys.exit("test suites need a network namespace of their own: run as root or under `unshare -r`")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
