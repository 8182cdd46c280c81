"""Finds CPython's headers, which building an extension needs and rvm does not ship.

While they are missing, sysconfig names this module as the compiler. It runs the real one, and explains a failure.
"""

import os
import sys

VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
ADVICE = f"""
rvm: building an extension needs the headers of CPython {VERSION}, and none were found. Do one of these:
  - Install them, as with `apt install libpython{VERSION}-dev` or `dnf install python{VERSION}-devel`.
  - Put a `python{VERSION}` that has them on PATH, as `uv python install {VERSION}` does.
  - Set RVM_INCLUDE to the folder that holds Python.h."""


def find() -> str | None:
    """The folder that holds Python.h."""
    name = f"python{VERSION}"
    commands = (os.path.join(folder, name) for folder in os.get_exec_path())
    installed = [os.path.dirname(os.path.dirname(os.path.realpath(path))) for path in commands if os.path.exists(path)]
    folders = [os.path.join(prefix, "include", name) for prefix in [sys.prefix, *installed, "/usr/local", "/usr"]]
    if chosen := os.environ.get("RVM_INCLUDE"):
        folders = [os.path.abspath(chosen)]
    return next((folder for folder in folders if os.path.isfile(os.path.join(folder, "Python.h"))), None)


def adapt(variables: dict[str, str | int]) -> None:
    """Points the build variables at the headers, or the compilers at this module."""
    if folder := find():
        variables["INCLUDEPY"] = variables["CONFINCLUDEPY"] = folder
        # Some build tools ask for the scheme's folder instead. Nothing installs there in a virtual environment.
        if sysconfig := sys.modules.get("sysconfig"):
            sysconfig._INSTALL_SCHEMES["posix_venv"].update(include="{INCLUDEPY}", platinclude="{INCLUDEPY}")
    elif sys.executable and sys.prefix != sys.base_prefix:
        quoted = "'" + sys.executable.replace("'", "'\\''") + "'"
        for compiler in "CC", "CXX":
            variables[compiler] = f"{quoted} -m _rvm_headers {variables[compiler]}"


def compile_or_advise(command: list[str]) -> int:
    import subprocess

    try:
        outcome = subprocess.run(command, stderr=subprocess.PIPE)
    except OSError as error:
        print(f"rvm: cannot run the compiler: {error}", file=sys.stderr)
        return 127
    sys.stderr.buffer.write(outcome.stderr)
    if outcome.returncode and b"Python.h" in outcome.stderr:
        print(ADVICE, file=sys.stderr)
    return outcome.returncode


if __name__ == "__main__":
    sys.exit(compile_or_advise(sys.argv[1:]))
