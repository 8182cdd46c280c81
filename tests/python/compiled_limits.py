"""What the JIT leaves to the interpreter."""

import subprocess
import sys

PROGRAM = """
HEAD = "(items, flags):\\n for flag in flags:\\n  if flag:\\n"
HALF = "   a, b, c, d, e, f, g, h, i, j = items\\n" * 80
exec("def one_path" + HEAD + HALF + HALF)
exec("def two_paths" + HEAD + HALF + "  else:\\n" + HALF)
one_path([None] * 10, [True, False] * 8000)
two_paths([None] * 10, [True, False] * 8000)
"""

command = [sys.executable, "-X", "jit=1", "-X", "jit_log", "-c", PROGRAM]
log = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
assert {line.split()[1] for line in log if "too large" in line} == {"one_path"}, log
print("ok")
