# Only for Unix: it needs resource limits.
"""A disk that fills, or a kill, at any point of writing a `.pyc` leaves none that is cut short, and imports go on."""

import importlib
import importlib.util
import os
import resource
import signal
import sys
import tempfile

TEXT = "text " * 60_000


def import_anew():
    sys.modules.pop("cached", None)
    assert importlib.import_module("cached").text == TEXT


def status_of_import(room, on_overflow):
    """Imports in a child whose files can have only that many bytes. By default, a write past them kills it."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.signal(signal.SIGXFSZ, on_overflow)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            import_anew()
            status = 0
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def read(path):
    with open(path, "rb") as file:
        return file.read()


def write_source(path, text):
    with open(path, "w") as file:
        file.write(f"text = {text!r}\n")


with tempfile.TemporaryDirectory() as folder:
    source = os.path.join(folder, "cached.py")
    write_source(source, TEXT)
    sys.path.insert(0, folder)
    sys.dont_write_bytecode, sys.pycache_prefix = False, None
    cache = importlib.util.cache_from_source(source)
    caches = os.path.dirname(cache)
    import_anew()
    whole = read(cache)
    os.remove(cache)
    rooms = 0, 1, 16, 17, 4096, len(whole) // 2, len(whole) - 1

    for room in rooms:
        assert status_of_import(room, signal.SIG_IGN) == 0
        assert os.listdir(caches) == []

    for room in rooms:
        assert status_of_import(room, signal.SIG_DFL) == -signal.SIGXFSZ
        (leftover,) = os.listdir(caches)
        assert not leftover.endswith(".pyc") and read(os.path.join(caches, leftover)) == whole[:room]
        import_anew()
        assert not os.path.exists(cache) or read(cache) == whole
        for name in os.listdir(caches):
            os.remove(os.path.join(caches, name))

    assert status_of_import(len(whole), signal.SIG_DFL) == 0
    assert read(cache) == whole

    # One that is out of date stays whole, and is not used.
    write_source(source, TEXT := TEXT + "more")
    assert status_of_import(4096, signal.SIG_IGN) == 0
    assert status_of_import(4096, signal.SIG_DFL) == -signal.SIGXFSZ
    assert read(cache) == whole
    import_anew()

print("ok")
