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

print("ok")
