# Only for Unix: it forks.
"""The part of `test.support` that rvm has."""

import gc
import os
import signal
import sys
import weakref
from types import SimpleNamespace
from unittest import TestCase

from test import support

assert support.ALWAYS_EQ == 1 and support.NEVER_EQ != support.NEVER_EQ
assert support.SMALLEST < -(10**30) and support.LARGEST > "z" and not support.SMALLEST < support.SMALLEST

holder, table = SimpleNamespace(old=1), {"old": 1}
with support.swap_attr(holder, "old", 2) as old, support.swap_attr(holder, "new", 3) as absent:
    assert (old, absent, vars(holder)) == (1, None, {"old": 2, "new": 3})
with support.swap_item(table, "old", 2), support.swap_item(table, "new", 3):
    del table["old"]
assert vars(holder) == table == {"old": 1}

with support.captured_stdout() as stream, support.disable_gc(), support.adjust_int_max_str_digits(700):
    print(gc.isenabled(), sys.get_int_max_str_digits())
assert stream.getvalue() == "False 700\n" and gc.isenabled() and sys.get_int_max_str_digits() == 4300

with support.catch_unraisable_exception() as caught:
    target = {1}
    reference = weakref.ref(target, lambda _: 1 / 0)
    del target
    assert caught.unraisable.exc_type is ZeroDivisionError
assert not hasattr(caught, "unraisable") and sys.unraisablehook is sys.__unraisablehook__

assert len(list(support.sleeping_retry(0.001, error=False))) == 1
assert support.check_impl_detail(pypy=False) and not support.check_impl_detail(pypy=True)

with support.SuppressCrashReport():
    support.wait_process(os.fork() or os.abort(), exitcode=-signal.SIGABRT)
with TestCase().assertRaisesRegex(AssertionError, "exited with code 3"):
    support.wait_process(os.fork() or os._exit(3), exitcode=0)
with TestCase().assertRaisesRegex(AssertionError, "still running"):
    support.wait_process(os.fork() or signal.pause(), exitcode=0, timeout=0.01)
print("ok")
