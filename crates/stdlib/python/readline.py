"""Editing, history and completion for `input` on a terminal.

The editor is that of the interactive prompt, and is loaded when a line is first edited. Its keys are fixed.
"""

import errno
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from _typeshed import StrOrBytesPath

    type Completer = Callable[[str, int], str | None]
    type Hook = Callable[[], object]

backend = "readline"

_history: list[str] = []
_history_length = -1
_adds_to_history = True
_completer: Completer | None = None
_delimiters = " \t\n`~!@#$%^&*()-=+[{]}\\|;:'\",<>/?"
_startup_hook: Hook | None = None
_pre_input_hook: Hook | None = None
_editor: Any = None


def _edit(prompt: str) -> str:
    """What `input` calls, once this module is imported."""
    # A prompt can mark the part of it that takes no room, which the editor finds by itself.
    prompt = prompt.replace("\1", "").replace("\2", "")
    reader = _reader()
    line = _read_edited(reader, prompt) if reader else _read_plain(prompt)
    if _adds_to_history and line and _history[-1:] != [line]:
        _history.append(line)
    return line


def _reader() -> Any:
    """The editor's reader, or None if the terminal cannot move its cursor."""
    global _editor
    if _editor is None:
        # That module imports `rlcompleter`, which installs itself.
        completer = _completer
        from _pyrepl.readline import _error, _ReadlineWrapper  # type: ignore[import-not-found]

        set_completer(completer)
        editor = _ReadlineWrapper(sys.stdin.fileno(), sys.stdout.fileno())
        try:
            editor.get_reader()
        except _error:
            return None
        _editor = editor
    _editor.set_completer(_completer)
    _editor.set_completer_delims(_delimiters)
    return _editor.get_reader()


def _read_edited(reader: Any, prompt: str) -> str:
    def go_to_end() -> None:
        reader.pos = len(reader.buffer)
        reader.update_cursor()

    reader.ps1, reader.history, reader.can_colorize = prompt, _history.copy(), False
    # The line is ended only once the terminal's modes are put back, so that the next starts with no escape sequence.
    reader.console.finish = go_to_end
    line: str = reader.readline(startup_hook=lambda: [hook() for hook in (_startup_hook, _pre_input_hook) if hook])
    os.write(_editor.f_out, b"\n")
    return line


def _read_plain(prompt: str) -> str:
    print(prompt, end="", flush=True)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.removesuffix("\n")


def _checked[T](function: T) -> T:
    if function is not None and not callable(function):
        raise TypeError("argument not callable")
    return function


def parse_and_bind(string: str, /) -> None:
    """Accepts a line of an init file, to no effect: Tab always completes."""


def read_init_file(filename: StrOrBytesPath | None = None, /) -> None:
    """Raises OSError, since the keys are fixed."""
    raise OSError(errno.ENOTSUP, "rvm's line editor reads no init file")


def get_line_buffer() -> str:
    """The line that is being edited."""
    return _editor.get_line_buffer() if _editor else ""


def insert_text(string: str, /) -> None:
    """Puts text at the cursor."""
    if _editor:
        _editor.insert_text(string)


def redisplay() -> None:
    """Has the line drawn again."""
    if _editor:
        _editor.get_reader().dirty = True


def _open(filename: StrOrBytesPath | None, mode: str) -> Any:
    path = os.path.expanduser("~/.history") if filename is None else filename
    # A history can hold secrets.
    private = lambda path, flags: os.open(path, flags, 0o600)  # noqa: E731
    return open(path, mode, encoding="utf-8", errors="surrogateescape", opener=private)


def _save(filename: StrOrBytesPath | None, lines: list[str]) -> None:
    kept = lines if _history_length < 0 else lines[max(len(lines) - _history_length, 0) :]
    with _open(filename, "w") as file:
        file.writelines(f"{line}\n" for line in kept)


def _load(filename: StrOrBytesPath | None) -> list[str]:
    with _open(filename, "r") as file:
        return [line.removesuffix("\n") for line in file if line != "\n"]


def read_history_file(filename: StrOrBytesPath | None = None, /) -> None:
    """Adds the lines of a file, by default ~/.history, to the history."""
    _history.extend(_load(filename))


def write_history_file(filename: StrOrBytesPath | None = None, /) -> None:
    """Replaces a file with the history."""
    _save(filename, _history)


def append_history_file(nelements: int, filename: StrOrBytesPath | None = None, /) -> None:
    """Adds the last lines of the history to a file that exists."""
    if nelements < 0:
        raise ValueError("nelements must be positive")
    _save(filename, _load(filename) + _history[max(len(_history) - nelements, 0) :])


def get_history_length() -> int:
    """The most lines that a history file gets, or -1."""
    return _history_length


def set_history_length(length: int, /) -> None:
    """Sets the most lines that a history file gets. A negative number lifts the limit."""
    global _history_length
    _history_length = length


def clear_history() -> None:
    """Forgets every line."""
    _history.clear()


def get_current_history_length() -> int:
    """How many lines the history has."""
    return len(_history)


def get_history_item(index: int, /) -> str | None:
    """A line of the history, counting from one, or None."""
    return _history[index - 1] if 0 < index <= len(_history) else None


def _position(position: int) -> int:
    if position < 0:
        raise ValueError("History index cannot be negative")
    if position >= len(_history):
        raise ValueError(f"No history item at position {position}")
    return position


def remove_history_item(pos: int, /) -> None:
    """Forgets a line, counting from zero."""
    del _history[_position(pos)]


def replace_history_item(pos: int, line: str, /) -> None:
    """Changes a line, counting from zero."""
    _history[_position(pos)] = line


def add_history(string: str, /) -> None:
    """Adds a line as if it had been typed."""
    _history.append(string)


def set_auto_history(enable: bool, /) -> None:
    """Says whether typed lines join the history."""
    global _adds_to_history
    _adds_to_history = bool(enable)


def set_startup_hook(function: Hook | None = None, /) -> None:
    """Sets or removes what is called as the editing of a line begins."""
    global _startup_hook
    _startup_hook = _checked(function)


def set_pre_input_hook(function: Hook | None = None, /) -> None:
    """Sets or removes what is called after the start-up hook."""
    global _pre_input_hook
    _pre_input_hook = _checked(function)


def set_completer(function: Completer | None = None, /) -> None:
    """Sets or removes the completer. It is given a word and 0, 1, 2 and so on, until it returns None."""
    global _completer
    _completer = _checked(function)


def get_completer() -> Completer | None:
    """The completer, or None."""
    return _completer


def get_completion_type() -> int:
    """The code of the key that completes: always that of Tab."""
    return ord("\t")


def get_begidx() -> int:
    """Where the word that is being completed begins in the line."""
    return _editor.get_begidx() if _editor else 0


def get_endidx() -> int:
    """Where that word ends."""
    return _editor.get_endidx() if _editor else 0


def set_completer_delims(string: str, /) -> None:
    """Sets the characters that part words."""
    global _delimiters
    _delimiters = string


def get_completer_delims() -> str:
    """The characters that part words."""
    return _delimiters


def set_completion_display_matches_hook(function: object = None, /) -> None:
    """Accepts only None, since the editor shows completions itself."""
    if function is not None:
        raise NotImplementedError("rvm's line editor has no hook for showing completions")
