"""pip builds and installs a C source package in a virtual environment. The argument is the reference folder."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

REFERENCE = Path(sys.argv[1])
PROJECT = """
[project]
name = "loading"
version = "1"

[tool.setuptools]
ext-modules = [{name = "loading", sources = ["loading.c"]}]
"""

with tempfile.TemporaryDirectory(suffix=" é") as scratch:
    environment, source = Path(scratch, "venv"), Path(scratch, "source")
    venv.create(environment, symlinks=True, with_pip=True)
    # setuptools is taken from there, so that no index is needed.
    (environment / "lib/python3.14/site-packages/tools.pth").write_text(str(REFERENCE / "wheels"))
    source.mkdir()
    (source / "pyproject.toml").write_text(PROJECT)
    shutil.copy(Path(__file__).parent.parent / "extension/loading.c", source)
    python = environment / "bin/python"
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", source],
        env=os.environ | {"RVM_INCLUDE": str(REFERENCE / "cpython/include/python3.14")},
        check=True,
    )
    subprocess.run([python, "-I", "-c", "import loading; assert loading.counts() == (1, 0)"], check=True)
print("ok")
