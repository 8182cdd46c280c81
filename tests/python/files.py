# Only for Unix: it opens /dev/full, and a file twice.
"""Files, streams and child processes."""

import io
import os
import subprocess
import sys
import tempfile

with tempfile.TemporaryDirectory() as directory:
    path = os.path.join(directory, "é.txt")
    for encoding in "utf-8", "utf-8-sig", "utf-16", "latin-1":
        with open(path, "w", encoding=encoding, newline="\r\n") as file:
            file.write("é\nb\nc")
        with open(path, encoding=encoding) as file:
            assert file.readline() == "é\n"
            place = file.tell()
            assert list(file) == ["b\n", "c"]
            file.seek(place)
            assert file.read() == "b\nc" and file.newlines == "\r\n"

    with open(path, "r+b", buffering=2) as file:
        assert file.read(1) == b"\xe9"
        file.write(b"xyz")
        file.seek(0)
        assert file.read() == b"\xe9xyz\r\nc"
    assert [(entry.name, entry.stat().st_size) for entry in os.scandir(directory)] == [("é.txt", 7)]

try:
    open(path)
except FileNotFoundError as error:
    assert error.filename == path
else:
    raise AssertionError("the file is still there")

memory = io.BytesIO(b"abc")
with memory.getbuffer() as view:
    view[0] = ord("x")
memory.seek(5)
memory.write(b"y")
assert memory.getvalue() == b"xbc\0\0y"
assert io.StringIO("a\r\nb\r", newline=None).readlines() == ["a\n", "b\n"]

# The class puts the module's names in a cycle, whose streams the collector has to close from the top layer down.
script = """
import sys
class Cyclic:
    def method(self): pass
left_open = open(sys.argv[1], "w")
left_open.write("kept")
"""
with tempfile.NamedTemporaryFile() as file:
    subprocess.run([sys.executable, "-c", script, file.name], check=True)
    assert file.read() == b"kept"

script = "import atexit, sys; atexit.register(print, input()); sys.exit(3)"
child = subprocess.run([sys.executable, "-c", script], input="hello", capture_output=True, text=True)
assert (child.returncode, child.stdout, child.stderr) == (3, "hello\n", "")

with open("/dev/full", "w") as full:
    child = subprocess.run([sys.executable, "-I", "-c", "print(1)"], stdout=full, stderr=subprocess.PIPE, text=True)
assert child.returncode == 120 and child.stderr.count("No space left on device") == 1
print("ok")
