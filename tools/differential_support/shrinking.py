"""Makes a differing program smaller, by dropping its statements while it still differs."""

import time
import warnings
from collections.abc import Callable, Iterator


def margin(line: str) -> int:
    return len(line) - len(line.lstrip())


def reductions(lines: list[str], at: int) -> Iterator[list[str]]:
    """The lines without the statement that starts at one of them, or with less of it."""
    end = at + 1
    while end < len(lines) and margin(lines[end]) > margin(lines[at]):
        end += 1
    yield lines[:at] + lines[end:]
    if lines[at].strip() != "pass" and margin(lines[at]):
        yield [*lines[:at], " " * margin(lines[at]) + "pass", *lines[end:]]
    if end > at + 1 and margin(lines[at]):
        yield lines[:at] + [line[4:] for line in lines[at + 1 : end]] + lines[end:]


def compiles(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<program>", "exec")
    except SyntaxError:
        return False
    return True


def shrink(source: str, differs: Callable[[str], bool], seconds: float) -> str:
    deadline = time.monotonic() + seconds
    lines: list[str] = source.splitlines()
    before: list[str] = []
    while lines != before:
        before = lines
        # Callers and whole definitions go first, since each that goes takes many lines or makes them unused.
        for level in sorted({margin(line) for line in lines}):
            for at in reversed(range(len(lines))):
                if at >= len(lines) or margin(lines[at]) != level:
                    continue
                for candidate in reductions(lines, at):
                    if time.monotonic() > deadline:
                        return "\n".join(lines) + "\n"
                    text = "\n".join(candidate) + "\n"
                    if compiles(text) and differs(text):
                        lines = candidate
                        break
    return "\n".join(lines) + "\n"
