# Only for Unix: it needs names that are not UTF-8, and /dev/full.
"""What the command makes of its options, its environment and `sitecustomize`."""

import os
import subprocess
import sys
import tempfile


def printed(code, *options, **variables):
    command = [sys.executable, "-B", *options, "-c", "import sys\n" + code]
    return subprocess.check_output(command, env=os.environ | variables, text=True).strip()


# A recursion limit that is set during start-up holds afterwards.
DEPTH = """
def dive(depth):
    try:
        return dive(depth + 1)
    except RecursionError:
        return depth
print(dive(2))
"""
for limit in 300, 3000:
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/sitecustomize.py", "w") as file:
            file.write(f"import sys; sys.setrecursionlimit({limit})")
        assert printed(DEPTH, PYTHONPATH=folder) == str(limit)

# A complaint that cannot be written does not change the status.
with open("/dev/full", "w") as full:
    for option, status in ("--unknown", 2), ("-Xutf8=7", 1):
        assert subprocess.call([sys.executable, option, "-c", ""], stderr=full) == status

# Paths and filters keep bytes that are not UTF-8.
SETTINGS = "print(ascii([sys.pycache_prefix, *sys.warnoptions]))"
variables = {"PYTHONPYCACHEPREFIX": "a\udcff", "PYTHONWARNINGS": "ignore:b\udcff,,once"}
assert printed(SETTINGS, **variables) == ascii(["a\udcff", "ignore:b\udcff", "once"])
assert printed(SETTINGS, "-Xpycache_prefix=c\udcff") == ascii(["c\udcff"])

# Of two options with one name the first counts, though `sys._xoptions` has the last.
COUNTS = "import os; print(os.cpu_count(), sys._xoptions['cpu_count'])"
assert printed(COUNTS, "-Xcpu_counts=2", "-Xcpu_count=3", "-Xcpu_count=4") == "3 4"

# Large numbers are not taken for small ones.
assert printed("print(sys.flags.optimize >= 2)", PYTHONOPTIMIZE="300") == "True"
refused = subprocess.run([sys.executable, f"-Xint_max_str_digits={2**31}", "-c", ""], capture_output=True)
assert refused.returncode == 1 and b"invalid limit" in refused.stderr

print("ok")
