# Only for Unix: it needs resource limits.
"""Where rvm does a job with other system calls than the obvious ones, or has a thread of its own, nobody can tell."""

import errno
import os
import resource
import select
import subprocess
import sys

# `select` takes more entries than the process may have descriptors.
reading, writing = os.pipe()
os.write(writing, b"a")
limits = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (64, limits[1]))
both = [reading, writing] * 50
assert select.select(both, both, both) == ([reading] * 50, [writing] * 50, [])
resource.setrlimit(resource.RLIMIT_NOFILE, limits)
os.close(writing)
assert select.select([], [], [reading], 0.01) == ([], [], [])
assert select.select([reading], [], [reading]) == ([reading], [], [])

# Variables that are added, replaced and removed reach a child, in order.
for number in range(300):
    os.putenv(f"RVM_TEST_{number}", "first")
for number in range(0, 300, 2):
    os.unsetenv(f"RVM_TEST_{number}")
os.putenv("RVM_TEST_1", "a=b")
os.putenv("RVM_TEST_0", "")
expected = ["RVM_TEST_1=a=b", *(f"RVM_TEST_{number}=first" for number in range(3, 300, 2)), "RVM_TEST_0="]
for options in {}, {"close_fds": False}, {"preexec_fn": int}:
    lines = subprocess.check_output(["/usr/bin/env"], text=True, **options).splitlines()
    assert [line for line in lines if line.startswith("RVM_TEST_")] == expected
assert b"\nLATE=1\n" in subprocess.check_output(["env"], preexec_fn=lambda: os.putenv("LATE", "1"))
try:
    os.putenv("", "a")
except OSError as error:
    assert error.errno == errno.EINVAL
else:
    raise AssertionError("an empty name was accepted")

# Only a process with one thread may unshare its memory, which then changes nothing. A sandbox may forbid the call.
ALONE = """
import os
for round in range(5):
    exec("def spin():\\n a = 0\\n for b in range(3000):\\n" + "  a = (a * 3 + b) % 1001\\n" * 30 + "spin()")
    try:
        os.unshare(os.CLONE_VM)
    except PermissionError:
        break
"""
subprocess.run([sys.executable, "-c", ALONE], check=True)

print("ok")
