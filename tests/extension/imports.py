"""Loading extensions, sound and unsound."""

import gc
import importlib
import importlib.util
import pathlib
import sys
import tempfile
import weakref

import loading

CONTENT = pathlib.Path(loading.__file__).read_bytes()


def load(name, path=loading.__file__):
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def failure(kind, function, *args):
    try:
        function(*args)
    except kind as error:
        return str(error)
    raise AssertionError(f"{function} raised no {kind}")


def a_module_with_static_state_is_initialized_once():
    del sys.modules["loading"]
    again = importlib.import_module("loading")
    assert again is not loading and again.counts()[0] == 1


def a_cycle_through_module_state_is_collected():
    module, frees = load("isolated"), loading.counts()[1]
    module.keep((module,))
    watch = weakref.ref(module)
    del module
    gc.collect()
    assert watch() is None and loading.counts()[1] == frees + 1


def a_result_must_agree_with_the_error_indicator():
    assert "returned NULL without setting an exception" in failure(SystemError, loading.null_without_error)
    assert "returned a result with an exception set" in failure(SystemError, loading.value_with_error)
    assert failure(SystemError, load, "silent") == "initialization of silent failed without raising an exception"


def a_damaged_file_is_refused(folder):
    for size in 0, 30, 100, 1000, 5000, len(CONTENT) // 2:
        path = folder / f"short{size}.so"
        path.write_bytes(CONTENT[:size])
        assert str(path) in failure(ImportError, load, "loading", path)
    (path := folder / "text.so").write_text("This is no library.\n" * 100)
    assert "invalid ELF header" in failure(ImportError, load, "loading", path)


def a_missing_symbol_is_named(folder):
    (path := folder / "lacking.so").write_bytes(CONTENT.replace(b"PyLong_FromLong", b"PyLong_FromMars"))
    assert "PyLong_FromMars" in failure(ImportError, load, "loading", path)
    assert "PyInit_absent" in failure(ImportError, load, "absent")


def a_build_for_another_python_is_named(folder):
    (folder / "package").mkdir()
    sys.path.append(str(folder))
    for name, tag, cause in ("older", "313", "for Python 3.13"), ("freer", "314t", "for free-threaded Python"):
        for place in folder / "package", folder:
            (path := place / f"{name}.cpython-{tag}-x86_64-linux-gnu.so").write_bytes(CONTENT)
        importlib.invalidate_caches()
        assert cause in failure(ImportError, load, name, path)
        assert cause in failure(ModuleNotFoundError, importlib.import_module, name)
        assert cause in failure(ModuleNotFoundError, exec, f"import package.{name}")
        assert cause in failure(ImportError, exec, f"from package import {name}")
    assert "free-threaded" in failure(ImportError, load, "threaded")
    assert failure(ModuleNotFoundError, importlib.import_module, "old") == "No module named 'old'"


a_module_with_static_state_is_initialized_once()
a_cycle_through_module_state_is_collected()
a_result_must_agree_with_the_error_indicator()
with tempfile.TemporaryDirectory() as scratch:
    a_damaged_file_is_refused(pathlib.Path(scratch))
    a_missing_symbol_is_named(pathlib.Path(scratch))
    a_build_for_another_python_is_named(pathlib.Path(scratch))
print("ok")
