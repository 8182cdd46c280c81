"""The interactive prompt of the rvm command."""

import code
import os
import sys

import _rvm

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType


class PlainConsole(code.InteractiveConsole):
    """The prompt for input that is not a terminal, or for one that cannot be edited on."""

    statements = 0

    def raw_input(self, prompt: str = "") -> str:
        if "readline" in sys.modules and os.isatty(0) and os.isatty(1):
            return input(prompt)
        sys.stdout.flush()
        print(prompt, end="", file=sys.stderr, flush=True)
        if line := sys.stdin.readline():
            return line.removesuffix("\n")
        if self.buffer:
            # The end of the input also ends the statement that is under way.
            self.push("")
        raise EOFError

    def runsource(self, source: str, filename: str = "<stdin>", symbol: str = "single") -> bool:
        # Tracebacks show the lines of a statement whose file is named so, and name the file "<stdin>".
        name = f"<stdin-{self.statements}>"
        try:
            compiled = self.compile(source, name, symbol)
        except (OverflowError, SyntaxError, ValueError, MemoryError, RecursionError) as error:
            if isinstance(error, SyntaxError):
                error.filename = filename
            _report(error, None)
            return False
        if compiled is None:
            return True
        import linecache

        linecache._register_code(compiled, source, name)  # type: ignore[attr-defined]
        self.statements += 1
        self.runcode(compiled)
        return False

    def showtraceback(self) -> None:
        error = sys.exception()
        assert error is not None and error.__traceback__ is not None
        _report(error, error.__traceback__.tb_next)


def _report(error: BaseException, traceback: TracebackType | None) -> None:
    sys.stdout.flush()
    _rvm.report_uncaught(error.with_traceback(traceback))


def _setting(name: str) -> str | None:
    return None if sys.flags.ignore_environment else os.environ.get(name)


def _run_startup_file(path: str) -> None:
    sys.audit("cpython.run_startup", path)
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        print("Could not open PYTHONSTARTUP", file=sys.stderr)
        return _report(error, None)
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(sys.modules["__main__"]))
    except Exception as error:
        _report(error, error.__traceback__ and error.__traceback__.tb_next)


def interact_plainly() -> None:
    for name, prompt in ("ps1", ">>> "), ("ps2", "... "):
        vars(sys).setdefault(name, prompt)
    PlainConsole(vars(sys.modules["__main__"]), "<stdin>").interact(banner="", exitmsg="")


def interact(is_session: bool) -> None:
    """Gives a prompt: as the whole of a session, or else after a program."""
    if is_session and not sys.flags.quiet:
        print(f"Python {sys.version} on {sys.platform}", file=sys.stderr)
        if not sys.flags.no_site:
            print('Type "help", "copyright", "credits" or "license" for more information.', file=sys.stderr)
    if is_session and (path := _setting("PYTHONSTARTUP")):
        _run_startup_file(path)
    if hook := getattr(sys, "__interactivehook__", None):
        sys.audit("cpython.run_interactivehook", hook)
        try:
            hook()
        except Exception as error:
            print("Failed calling sys.__interactivehook__", file=sys.stderr)
            _report(error, error.__traceback__)
    sys.audit("cpython.run_stdin")
    # On Windows the editor needs ctypes, and the console edits a line by itself.
    if not os.isatty(0) or os.name == "nt" or _setting("PYTHON_BASIC_REPL"):
        return interact_plainly()
    from _pyrepl.main import interactive_console  # type: ignore[import-not-found]

    interactive_console(sys.modules["__main__"])
