"""Imports from the standard library that is embedded in rvm.

The library stands on sys.path as a folder that is on no disk, and can be shadowed, listed and read like any other.
"""

import _frozen_importlib as _bootstrap
import _frozen_importlib_external as _external
import sys

import _rvm

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType

    from _typeshed.importlib import PathEntryFinderProtocol

ROOT: str = _rvm.LIBRARY_ROOT
_SEPARATOR: str = _external.path_sep


def _dotted(path: str) -> str | None:
    """The dotted name for a path in the library, or None for one outside it."""
    path = path.replace("/", _SEPARATOR)
    if path != ROOT and not path.startswith(ROOT + _SEPARATOR):
        return None
    return path[len(ROOT) :].strip(_SEPARATOR).replace(_SEPARATOR, ".")


class LibraryLoader(_external.SourceFileLoader):
    """Loads one embedded module, which has been compiled already unless an optimization is on or the build is small."""

    def get_code(self, fullname: str) -> CodeType:
        name = _dotted(self.path.removesuffix(".py").removesuffix(_SEPARATOR + "__init__")) or fullname
        code = None if sys.flags.optimize else _rvm.library_code(name)
        return code or self.source_to_code(self.get_data(self.path), self.path)


class LibraryFinder:
    """Finds the modules in one folder of the embedded library. It is its own path hook."""

    def __init__(self, path: str) -> None:
        package = _dotted(path)
        if package is None or path.endswith(".py"):
            raise ImportError("not a folder of the embedded library", path=path)
        self.path = path
        self._prefix = package and package + "."

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        name = self._prefix + fullname.rpartition(".")[2]
        entry = _rvm.library_entry(name)
        if entry is None:
            return None
        path = f"{ROOT}/{entry[0]}".replace("/", _SEPARATOR)
        loader = LibraryLoader(fullname, path)
        spec = _bootstrap.ModuleSpec(fullname, loader, origin=path)
        spec.has_location = True
        if entry[1]:
            spec.submodule_search_locations = [path.rpartition(_SEPARATOR)[0]]
        return spec

    def iter_modules(self, prefix: str = "") -> Iterator[tuple[str, bool]]:
        """Lists the folder, for pkgutil."""
        import pkgutil

        folder = _external.FileFinder(self.path)
        return pkgutil.iter_importer_modules(folder, prefix)  # type: ignore[attr-defined, no-any-return]

    def invalidate_caches(self) -> None:
        """Does nothing, since the library never changes."""

    def __repr__(self) -> str:
        return f"LibraryFinder({self.path!r})"


def find_in_archive(path: str) -> PathEntryFinderProtocol:
    """The path hook for zip files, which spares every other path the import of zipimport."""
    import zipimport

    return zipimport.zipimporter(path)


def install() -> None:
    sys.path_hooks.insert(0, LibraryFinder)
    sys.path_hooks.append(find_in_archive)
