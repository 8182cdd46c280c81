"""The tests that have passed before, by module. A line has a module, the part that its tests share, and their names."""

from collections import defaultdict
from pathlib import Path


def read(path: Path) -> dict[str, set[str]]:
    tests: dict[str, set[str]] = defaultdict(set)
    for line in path.read_text(encoding="utf-8").splitlines():
        module, prefix, *names = line.split("\t")
        tests[module].update(prefix + name for name in names)
    return tests


def write(path: Path, tests: dict[str, set[str]]) -> None:
    lines = defaultdict(list)
    for module, names in tests.items():
        for name in sorted(names):
            owner, dot, method = name.rpartition(".")
            lines[module, owner + dot].append(method)
    path.write_text("".join("\t".join([*key, *lines[key]]) + "\n" for key in sorted(lines)), encoding="utf-8")
