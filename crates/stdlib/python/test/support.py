"""The general-purpose helpers of `test.support`, which the test suites of other projects borrow.

Those that serve only CPython's own suite, such as its resources, memory limits and submodules, are absent.
"""

import functools
import gc
import io
import operator
import os
import signal
import sys
import time
import unittest
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import ExitStack, contextmanager
from typing import Any, Self

LOOPBACK_TIMEOUT = 10.0
SHORT_TIMEOUT = 30.0
INTERNET_TIMEOUT = 60.0
LONG_TIMEOUT = 300.0

verbose = 1
_ABSENT: Any = object()


class Error(Exception):
    """The base of this module's errors."""


class TestFailed(Error):
    """A test has failed."""


class _Equality:
    def __init__(self, answer: bool) -> None:
        self._answer = answer

    def __eq__(self, other: object) -> bool:
        return self._answer

    def __hash__(self) -> int:
        return 1


@functools.total_ordering
class _Extreme:
    def __init__(self, is_least: bool) -> None:
        self._is_least = is_least

    def __lt__(self, other: object) -> bool:
        return self._is_least and other is not self


ALWAYS_EQ, NEVER_EQ = _Equality(True), _Equality(False)
SMALLEST, LARGEST = _Extreme(True), _Extreme(False)


@contextmanager
def _swap(get: Any, put: Any, delete: Any, holder: object, key: object, value: object) -> Iterator[Any]:
    old = get(holder, key, _ABSENT)
    put(holder, key, value)
    try:
        yield None if old is _ABSENT else old
    finally:
        if old is not _ABSENT:
            put(holder, key, old)
        elif get(holder, key, _ABSENT) is not _ABSENT:
            delete(holder, key)


@contextmanager
def swap_attr(obj: object, attr: str, new_val: object) -> Iterator[Any]:
    """Gives an attribute another value for the length of a block, which gets the old one."""
    with _swap(getattr, setattr, delattr, obj, attr, new_val) as old:
        yield old


@contextmanager
def swap_item(obj: MutableMapping[Any, Any], item: object, new_val: object) -> Iterator[Any]:
    """Gives an item another value for the length of a block, which gets the old one."""
    with _swap(type(obj).get, operator.setitem, operator.delitem, obj, item, new_val) as old:
        yield old


def patch(test_instance: unittest.TestCase, object_to_patch: object, attr_name: str, new_value: object) -> None:
    """Gives an existing attribute another value until the test ends."""
    getattr(object_to_patch, attr_name)
    test_instance.enterContext(swap_attr(object_to_patch, attr_name, new_value))


@contextmanager
def captured_output(stream_name: str) -> Iterator[io.StringIO]:
    """Puts a `StringIO` in the place of one of the streams of `sys`."""
    with swap_attr(sys, stream_name, stream := io.StringIO()):
        yield stream


captured_stdin, captured_stdout, captured_stderr = (
    functools.partial(captured_output, name) for name in ("stdin", "stdout", "stderr")
)


class catch_unraisable_exception(ExitStack):
    """Keeps what `sys.unraisablehook` was last given in `unraisable`, until the block ends."""

    def __enter__(self) -> Self:
        self.unraisable = None
        self.callback(delattr, self, "unraisable")
        self.enter_context(swap_attr(sys, "unraisablehook", functools.partial(setattr, self, "unraisable")))
        return self


def gc_collect() -> None:
    """Collects garbage, and then what its finalizers have let go of."""
    for _ in range(3):
        gc.collect()


@contextmanager
def disable_gc() -> Iterator[None]:
    """Keeps the collector from running by itself for the length of a block."""
    with ExitStack() as undo:
        undo.callback(gc.enable if gc.isenabled() else gc.disable)
        gc.disable()
        yield


@contextmanager
def adjust_int_max_str_digits(max_digits: int) -> Iterator[None]:
    """Sets the limit on the digits of an integer's text for the length of a block."""
    with ExitStack() as undo:
        undo.callback(sys.set_int_max_str_digits, sys.get_int_max_str_digits())
        sys.set_int_max_str_digits(max_digits)
        yield


def busy_retry(timeout: float, err_msg: str | None = None, /, *, error: bool = True) -> Iterator[None]:
    """Repeats until the loop breaks. Running out of time is an `AssertionError`, unless `error` is false."""
    if timeout <= 0:
        raise ValueError("timeout must be greater than zero")
    start = time.monotonic()
    yield
    while (spent := time.monotonic() - start) < timeout:
        yield
    if error:
        raise AssertionError(f"timeout ({spent:.1f} seconds)" + (f": {err_msg}" if err_msg else ""))


def sleeping_retry(
    timeout: float, err_msg: str | None = None, /, *, init_delay: float = 0.01, max_delay: float = 1, error: bool = True
) -> Iterator[None]:
    """Like `busy_retry`, with a pause after each round that doubles up to `max_delay`."""
    delay = init_delay
    for _ in busy_retry(timeout, err_msg, error=error):
        yield
        time.sleep(delay)
        delay = min(2 * delay, max_delay)


def wait_process(pid: int, *, exitcode: int, timeout: float | None = None) -> None:
    """Asserts that a child ends in time with that code, or with minus a signal's number. A late one is killed."""
    timeout = LONG_TIMEOUT if timeout is None else timeout
    for _ in sleeping_retry(timeout, max_delay=0.1, error=False):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            if (code := os.waitstatus_to_exitcode(status)) != exitcode:
                raise AssertionError(f"process {pid} exited with code {code}, but exit code {exitcode} is expected")
            return
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    raise AssertionError(f"process {pid} is still running after {timeout:.1f} seconds")


class SuppressCrashReport(ExitStack):
    """Keeps this process and its children from dumping core for the length of a block."""

    def __enter__(self) -> Self:
        if sys.platform == "win32":
            return self
        import resource

        _, most = limits = resource.getrlimit(resource.RLIMIT_CORE)
        self.callback(resource.setrlimit, resource.RLIMIT_CORE, limits)
        resource.setrlimit(resource.RLIMIT_CORE, (0, most))
        return self


def check_impl_detail(**guards: bool) -> bool:
    """Whether this is one of the implementations named as true, or none of those named as false."""
    guards = guards or {"cpython": True}
    return guards.get(sys.implementation.name, not any(guards.values()))


def impl_detail[T: Callable[..., Any]](msg: str | None = None, **guards: bool) -> Callable[[T], T]:
    """Skips a test unless `check_impl_detail` is true."""
    return unittest.skipUnless(check_impl_detail(**guards), msg or "implementation detail")


def cpython_only[T: Callable[..., Any]](test: T) -> T:
    """Skips a test unless `sys.implementation.name` is "cpython"."""
    return impl_detail(cpython=True)(test)


def get_attribute(obj: object, name: str) -> Any:
    """An attribute, without which the test is skipped."""
    if not hasattr(obj, name):
        raise unittest.SkipTest(f"object {obj!r} has no attribute {name!r}")
    return getattr(obj, name)
