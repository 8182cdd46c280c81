"""What crowd.c has its instances do. It defines `mix` first, and checks each `through_` function against that."""

import _thread
import hashlib
import locale
import os
import socket
import sys
import time
import warnings
import zlib

mix = globals()["mix"]
warnings.filterwarnings("ignore", "This process .* is multi-threaded")


class Link:
    def __init__(self, value):
        self.value, self.own = value, self

    def next(self, step):
        return Link((self.value * 31 + step) % 1_000_003)


def through_objects(value, count):
    link = Link(value)
    for step in (step for step in range(count)):
        link = link.next(step)
    return link.value


def through_threads(value, count):
    results = []
    for thread in [_thread.start_joinable_thread(lambda: results.append(mix(value, count))) for _ in range(3)]:
        thread.join()
    assert results == results[:1] * 3
    return results[0]


def through_pipe(value, count):
    """A child that another thread forks may keep the pipe open, so this does not wait for its end."""
    reading, writing = os.pipe()
    data = b"%100000d" % mix(value, count)
    with open(reading, "rb") as source, open(writing, "wb", 0) as sink:
        thread = _thread.start_joinable_thread(lambda: sink.write(data))
        received = source.read(len(data))
        thread.join()
    return int(received.strip())


def through_socket(value, count):
    left, right = socket.socketpair()
    data = b"%1000000d" % mix(value, count)
    with left, right:
        thread = _thread.start_joinable_thread(lambda: left.sendmsg([data[:10], data[10:]]))
        received = right.recv(len(data), socket.MSG_WAITALL)
        thread.join()
    return int(received.strip())


def through_libraries(value, count):
    data = b"%10000d" % mix(value, count)
    copy = zlib.decompress(zlib.compress(data))
    assert hashlib.sha256(copy).digest() == hashlib.sha256(data).digest()
    return int(copy.strip())


def through_process_state(value, count):
    """Uses what the C library has one of for the whole process. A child of a fork must find none of it locked."""
    names = [f"RVM_LOAD_{number}" for number in range(value % 100)]
    for name in names:
        os.putenv(name, "set")
    for name in names:
        assert time.mktime(time.localtime(value)) == value
        assert time.strftime("%Y", time.gmtime(0)) == "1970"
        assert locale.setlocale(locale.LC_NUMERIC) == "C"
        assert os.strerror(2) == "No such file or directory"
        os.unsetenv(name)
    return mix(value, count)


def through_fork(value, count):
    expected = mix(value, count)
    if (child := os.fork()) == 0:
        is_right = False
        try:
            is_right = through_process_state(value, count) == through_threads(value, count) == expected
        finally:
            os._exit(0 if is_right else 1)
    assert os.waitpid(child, 0) == (child, 0)
    return expected


def through_program(value, count):
    assert os.waitstatus_to_exitcode(os.system("exit 3")) == 3
    return mix(value, count)


def wait_for_ever():
    time.sleep(1e6)


def leave_a_mess():
    mess = sys.modules["mess"] = [open(os.devnull), socket.socketpair(), os.scandir("/"), zlib.compressobj()]
    mess.append(mess)
    for work in wait_for_ever, lambda: mix(1, 1 << 60), lambda: mess[1][0].recv(1):
        _thread.start_new_thread(work, ())
