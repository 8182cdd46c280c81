# Only for Unix: it needs resource limits.
"""A mapped file can be larger than all the memory there is. Calls that copy a buffer refuse one, and do not abort."""

import fcntl
import mmap
import os
import resource
import socket
import tempfile
import termios
from unittest import TestCase

raises = TestCase().assertRaisesRegex

# AddressSanitizer has reserved far more than the limit below.
if "ASAN_OPTIONS" in os.environ:
    print("skipped, so ok")
    raise SystemExit

with tempfile.TemporaryFile() as file:
    file.truncate(1 << 32)
    huge = memoryview(mmap.mmap(file.fileno(), 0))
# Shared mappings of files do not count towards this limit.
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, resource.getrlimit(resource.RLIMIT_DATA)[1]))

near, far = socket.socketpair()
with near, far:
    with raises(OSError, "ancillary data item too large"):
        near.sendmsg([b"x"], [(0, 0, huge)])
    with raises(OSError, "too much ancillary data"):
        near.sendmsg([b"x"], [(0, 0, huge[: 1 << 26])] * 40)
    with raises(MemoryError, ""):
        near.sendmsg([b"x"], [(0, 0, huge[: 3 << 29])])

    # The family is only a label here, which lets the call get as far as its arguments.
    labelled = socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET, 0, socket.dup(near.fileno()))
    with labelled, raises(MemoryError, ""):
        labelled.sendmsg_afalg([b"x"], op=0, iv=huge)

    # Each item starts where the padding of the one before ends.
    rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, memoryview(near.fileno().to_bytes(4, "little")))] * 2
    assert near.sendmsg([b"abc"], rights) == 3
    count = bytearray(4)
    assert fcntl.ioctl(far, termios.FIONREAD, count) == 0 and count[0] == 3
    data, descriptors, *_ = socket.recv_fds(far, 3, 2)
    assert data == b"abc" and len(descriptors) == 2

    # The system is given a copy, with a guard after it. CPython gives it the buffer itself.
    with raises(MemoryError, ""):
        fcntl.ioctl(far, termios.FIONREAD, huge)

print("ok")
