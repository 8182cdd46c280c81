# Only for Unix: it runs a C compiler.
"""What sysconfig tells build tools of CPython's headers, in a virtual environment."""

import os
import pathlib
import shlex
import subprocess
import tempfile
import venv


def ask(folder, expression):
    command = [folder / "env/bin/python", "-c", f"from sysconfig import *; print({expression})"]
    return subprocess.check_output(command, env={**os.environ, "RVM_INCLUDE": str(folder)}, text=True).strip()


def the_compiler_says_how_to_get_missing_headers(folder):
    (source := folder / "module.c").write_text("#include <Python.h>\n")
    compiler = shlex.split(ask(folder, "get_config_var('CC')"))
    outcome = subprocess.run([*compiler, "-fsyntax-only", source], capture_output=True, text=True)
    assert outcome.returncode and "Set RVM_INCLUDE" in outcome.stderr, outcome


def headers_that_are_there_are_named(folder):
    (folder / "Python.h").touch()
    assert ask(folder, "get_path('include'), *get_config_vars('INCLUDEPY', 'CC')") == f"{folder} {folder} cc"


with tempfile.TemporaryDirectory() as scratch:
    venv.create(pathlib.Path(scratch, "env"), symlinks=True)
    the_compiler_says_how_to_get_missing_headers(pathlib.Path(scratch))
    headers_that_are_there_are_named(pathlib.Path(scratch))
print("ok")
