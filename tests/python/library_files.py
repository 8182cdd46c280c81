"""The standard library can be read and listed as files."""

import importlib.resources
import inspect
import json
import os
import pkgutil
import shutil
import tempfile

folder = os.path.dirname(json.__file__)
assert os.path.isdir(folder) and os.path.isdir(os.path.dirname(os.path.dirname(folder)))
assert "decoder.py" in os.listdir(folder) and not os.path.exists(f"{folder}/absent.py")
assert os.path.samefile(json.__file__, f"{folder}/../json/./__init__.py")
assert "decoder" in [module.name for module in pkgutil.iter_modules(json.__path__)]
with open(json.__file__, "rb") as file:
    source = file.read()
assert len(source) == os.path.getsize(json.__file__) and source.decode() == inspect.getsource(json)
assert importlib.resources.read_text("pydoc_data", "_pydoc.css").count("{") > 3
with tempfile.TemporaryDirectory() as scratch:
    assert os.path.getsize(shutil.copy2(json.__file__, scratch)) == len(source)
assert next(iter(inspect.signature(open).parameters)) == "file"
print("ok")
