# Only for Unix: it needs a pseudo-terminal.
"""`readline`, and `input` on a terminal."""

import os
import pty
import readline
import subprocess
import sys
import tempfile

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "é")
    for line in "one", "twö", "three":
        readline.add_history(line)
    readline.replace_history_item(0, "first")
    readline.write_history_file(path)
    readline.set_history_length(3)
    readline.append_history_file(1, path)
    readline.clear_history()
    readline.read_history_file(path)
    assert [readline.get_history_item(index) for index in range(5)] == [None, "twö", "three", "three", None]

script = """
import readline, sys
readline.parse_and_bind("tab: complete")
readline.set_completer(lambda word, state: [word + "pleted", None][state])
lines = [print("before", number) or input(f"line {number}? ") for number in range(3)]
print(lines, readline.get_current_history_length(), file=sys.stderr)
"""


def converse(terminal, *typed):
    """What the script reports, and all that the terminal was sent up to the last prompt."""
    ours, theirs = pty.openpty()
    options = {"stdin": theirs, "stdout": theirs, "stderr": subprocess.PIPE, "env": os.environ | {"TERM": terminal}}
    with subprocess.Popen([sys.executable, "-c", script], **options) as child:
        os.close(theirs)
        shown = b""
        for number, keys in enumerate(typed):
            while b"line %d? " % number not in shown:
                shown += os.read(ours, 1024)
            os.write(ours, keys)
        return child.stderr.read(), shown


report, shown = converse("xterm", b"bc\x01a\r", b"\x10\r", b"a com\t\r")
assert report == b"['abc', 'abc', 'a completed'] 2\n"
assert b"\r\nbefore 1\r\n" in shown, shown
report, shown = converse("dumb", b"a\r", b"a\r", b"b\r")
assert report == b"['a', 'a', 'b'] 2\n"
assert b"\r\nbefore 1\r\n" in shown and b"\x1b" not in shown, shown
print("ok")
