"""Files and folders with accented names, their errors, and their lines."""

import errno
import importlib
import logging.handlers
import msvcrt
import os
import shutil
import sqlite3
import stat
import sys
import tempfile
import traceback
from pathlib import Path
from unittest import TestCase

raises = TestCase().assertRaises

with tempfile.TemporaryDirectory(prefix="dossier é 日本 ") as scratch:
    folder = Path(scratch)
    path = folder / "naïve 🐍.txt"
    path.write_text("é\nb\n")
    assert path.read_bytes() == b"\xe9\r\nb\r\n" and path.read_text() == "é\nb\n"
    assert os.listdir(folder) == [path.name] and os.listdir(os.fsencode(folder)) == [path.name.encode()]
    assert [(it.path, it.is_file(), it.stat().st_size) for it in os.scandir(folder)] == [(str(path), True, 6)]
    assert os.path.samefile(path, str(path).upper().replace("\\", "/")) and not os.path.samefile(path, folder)
    assert Path(str(path).upper()).resolve().name == path.name

    # Neither a newline nor Ctrl-Z means anything in a binary file.
    path.write_bytes(b"a\n\r\n\x1a")
    with open(path, "r+b") as file:
        assert file.read() == b"a\n\r\n\x1a"
        assert file.truncate(1 << 32) == os.fstat(file.fileno()).st_size == file.seek(0, os.SEEK_END)
        file.truncate(1)
    with open(path, "ab") as file:
        file.seek(0)
        file.write(b"b")
    fd = os.open(path, os.O_WRONLY | os.O_APPEND)
    os.write(fd, b"\n")
    assert not os.get_inheritable(fd)
    os.close(fd)
    assert path.read_bytes() == b"ab\r\n"

    with raises(FileNotFoundError) as caught:
        os.stat(folder / "absent")
    error = caught.exception
    assert (error.errno, error.winerror, error.filename) == (errno.ENOENT, 2, str(folder / "absent"))
    assert str(error).startswith("[WinError 2] ") and error.args == (errno.ENOENT, error.strerror)
    with raises(FileNotFoundError) as caught:
        open(folder / "absent")
    assert caught.exception.winerror is None and str(caught.exception).startswith("[Errno 2] ")
    raises(FileExistsError, folder.mkdir)
    raises(NotADirectoryError, os.listdir, path)
    raises(PermissionError, open, folder)
    raises(ValueError, os.stat, "a\0b")
    raises(UnicodeDecodeError, os.stat, b"\xff")
    raises(NotImplementedError, os.stat, "a", dir_fd=3)
    for call in os.close, os.fstat, os.dup, os.fsync, lambda fd: os.read(fd, 1), lambda fd: os.write(fd, b"x"):
        with raises(OSError) as caught:
            call(999)
        assert caught.exception.errno == errno.EBADF

    os.utime(path, ns=(10**18, 1_234_567_890_123_456_700))
    copy = Path(shutil.copy2(path, folder / "copy"))
    assert copy.stat().st_mtime_ns == 1_234_567_890_123_456_700
    raises(FileExistsError, copy.rename, path)
    copy.replace(path)
    with open(path) as file:
        raises(PermissionError, path.unlink)
        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
        with open(path) as other:
            raises(PermissionError, msvcrt.locking, other.fileno(), msvcrt.LK_NBLCK, 1)
    path.chmod(stat.S_IREAD)
    assert path.stat().st_file_attributes & stat.FILE_ATTRIBUTE_READONLY and not os.access(path, os.W_OK)
    path.chmod(stat.S_IWRITE)
    assert stat.S_IMODE(path.stat().st_mode) == 0o666
    os.link(path, copy)
    assert path.stat().st_nlink == 2 and copy.samefile(path)

    (folder / "a/b").mkdir(parents=True)
    (folder / "a/b/módulo.py").write_bytes("\ufeffdef fail():\r\n    raise KeyError('é')".encode())
    shutil.copytree(folder / "a", folder / "c")
    shutil.unpack_archive(shutil.make_archive(folder / "packed", "zip", folder / "a"), folder / "d")
    assert sorted(it.relative_to(folder).parts[0] for it in folder.rglob("*.PY")) == ["a", "c", "d"]
    with raises(OSError) as caught:
        (folder / "c").rmdir()
    assert caught.exception.errno == errno.ENOTEMPTY
    shutil.rmtree(folder / "c")
    assert 0 < shutil.disk_usage(path).free <= shutil.disk_usage(folder).total

    sys.path.insert(0, str(folder / "d/b"))
    try:
        importlib.import_module("módulo").fail()
    except KeyError:
        assert "raise KeyError('é')" in traceback.format_exc()
    else:
        raise AssertionError("nothing was raised")
    (folder / "d/b/native.cp314-win_amd64.pyd").touch()
    importlib.invalidate_caches()
    with raises(ImportError) as caught:
        importlib.import_module("native")
    assert "cannot load extension modules on Windows" in str(caught.exception)

    before = os.getcwd()
    os.chdir(folder)
    assert os.path.abspath("a/../x") == str(folder / "x")
    os.chdir(os.path.dirname(sys.executable))
    if Path.cwd().drive != folder.drive:
        assert os.path.abspath(folder.drive + "x") == str(folder / "x")
    os.chdir(before)

    handler = logging.handlers.RotatingFileHandler(folder / "log", maxBytes=8, backupCount=1, encoding="utf-8")
    for word in "first", "second":
        handler.emit(logging.makeLogRecord({"msg": word}))
    handler.close()
    assert (folder / "log.1").read_bytes() == b"first\r\n"

    database = sqlite3.connect(folder / "données.db")
    database.execute("create table t (x)")
    database.close()
    assert (folder / "données.db").stat().st_size > 0
assert not folder.exists()

with tempfile.NamedTemporaryFile() as file:
    assert os.path.isfile(file.name)
assert not os.path.exists(file.name)
with open(os.devnull, "w") as nowhere:
    assert nowhere.write("x") == 1 and stat.S_ISCHR(os.fstat(nowhere.fileno()).st_mode)

with tempfile.TemporaryDirectory() as scratch:
    log = Path(scratch, "log")
    log.write_bytes(b"first\n")
    saved, appending = os.dup(2), os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(appending, 2)
    os.write(2, b"second\n")
    os.dup2(saved, 2)
    os.close(saved)
    os.close(appending)
    assert log.read_bytes() == b"first\nsecond\n"

reading, writing = os.pipe()
os.set_blocking(reading, False)
raises(BlockingIOError, os.read, reading, 1)

# A standard descriptor answers as any other does.
saved = os.dup(0)
os.dup2(reading, 0)
assert os.read(0, 0) == b""
with raises(OSError) as caught:
    os.write(0, b"x")
assert caught.exception.errno == errno.EBADF
os.dup2(writing, 0)
assert os.write(0, b"") == 0
with raises(OSError) as caught:
    os.read(0, 1)
assert caught.exception.errno == errno.EBADF
os.dup2(saved, 0)
os.close(saved)

os.write(writing, b"\r\n\x1a")
with open(reading, "rb") as pipe:
    assert not pipe.seekable() and pipe.read() == b"\r\n\x1a"
raises(BrokenPipeError, os.write, writing, b"x")
os.close(writing)
print("ok")
