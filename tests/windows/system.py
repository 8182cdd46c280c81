"""What rvm says of the system, its code pages and registry, and child processes."""

import array
import codecs
import errno
import locale
import math
import mimetypes
import os
import pickle
import platform
import struct
import subprocess
import sys
import sysconfig
import winreg
from unittest import TestCase

raises = TestCase().assertRaises

assert (sys.platform, os.name, os.sep, os.linesep) == ("win32", "nt", "\\", "\r\n")
assert platform.system() == "Windows" and sysconfig.get_platform() == "win-amd64"
assert sys.getwindowsversion().major >= 6 and sys.executable.endswith("\\rvm.exe")
assert os.__file__ == os.path.join(sysconfig.get_path("stdlib"), "os.py") == os.walk.__code__.co_filename
assert struct.calcsize("l") == array.array("L").itemsize == 4 and struct.calcsize("P") == 8
raises(struct.error, struct.pack, "l", 1 << 31)
assert math.fma(0.1, 10, -1) == 2**-54 and math.fma(sys.float_info.max, 2, -sys.float_info.max) == sys.float_info.max

error = pickle.loads(pickle.dumps(WindowsError(0, "denied", None, 5)))
assert (type(error), error.errno, error.winerror, str(error)) == (PermissionError, 13, 5, "[WinError 5] denied")

assert locale.getencoding() == "cp1252" and "€é".encode("mbcs") == b"\x80\xe9" and b"\x82".decode("oem") == "é"
assert "a日b".encode("mbcs", "replace") == b"a?b"
raises(UnicodeEncodeError, "ā".encode, "mbcs")
assert codecs.code_page_decode(932, b"\x93\xfa\x96") == ("日", 2)
raises(UnicodeDecodeError, codecs.code_page_decode, 932, b"\x93\xfa\x96", "strict", True)
assert codecs.code_page_decode(65000, b"+", "strict", True) == ("", 1)
raises(LookupError, codecs.lookup, "cp12345")
assert os.fsdecode(os.fsencode("\ud800")) == "\ud800"

with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"Software\Microsoft\Windows NT\CurrentVersion") as key:
    build = str(sys.getwindowsversion().build)
    assert winreg.QueryValueEx(key, "CurrentBuildNumber") == (build, winreg.REG_SZ)
    values = [winreg.EnumValue(key, index) for index in range(winreg.QueryInfoKey(key)[1])]
    assert ("CurrentBuildNumber", build, winreg.REG_SZ) in values
    raises(FileNotFoundError, winreg.QueryValueEx, key, "absent")
assert not key and mimetypes.guess_type("a.html")[0] == "text/html"

os.environ["rvm_été"] = "日本"
script = "import os, sys; print(ascii([input(), sys.argv[1], os.environ['RVM_ÉTÉ'], os.getppid()]), 'é'); sys.exit(3)"
for environment in None, dict(os.environ):
    command = [sys.executable, "-c", script, 'a "b" 🐍']
    child = subprocess.run(command, input=b"\xe9\r\n", capture_output=True, env=environment)
    expected = ascii(["é", command[-1], "日本", os.getpid()]).encode() + b" \xe9\r\n"
    assert (child.returncode, child.stdout, child.stderr) == (3, expected, b"")
raises(subprocess.TimeoutExpired, subprocess.run, [sys.executable, "-c", "while True: pass"], timeout=0.1)
raises(FileNotFoundError, subprocess.run, ["no such program"])
assert os.system("exit 7") == 7 and subprocess.check_output("echo hi", shell=True, text=True) == "hi\n"

# The command prompt gives its children a variable for each drive's directory.
script = "import os; os.environ.clear(); print(os.path.abspath('Q:x'))"
environment = {**os.environ, "=Q:": "Q:\\work"}
assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "Q:\\work\\x\n"
with raises(OSError) as caught:
    os.putenv("=Q:", "Q:\\work")
assert caught.exception.errno == errno.EINVAL
environment = {**os.environ, "rvm_ß": "1", "rvm_ss": "2", "RVM_SS": "3"}
assert subprocess.check_output("echo %rvm_ß% %rvm_ss%", shell=True, env=environment, text=True) == "1 3\n"
print("ok")
