"""A deterministic profiler with the interface of the profile module, which does its counting in native code."""

import _lsprof
import marshal
import profile as _profile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any, Self

    type Label = tuple[str, int, str]

__all__ = ["Profile", "run", "runctx"]


def label(code: CodeType | str) -> Label:
    """How pstats names a function. A native one is described by a string, and sorts last."""
    return ("~", 0, code) if isinstance(code, str) else (code.co_filename, code.co_firstlineno, code.co_name)


class Profile(_lsprof.Profiler):
    """Profile(timer=None, timeunit=0.0, subcalls=True, builtins=True)

    Times the calls that are made while it is enabled, or inside its `with` block.
    """

    def create_stats(self) -> None:
        self.disable()
        self.snapshot_stats()

    def snapshot_stats(self) -> None:
        """Puts what has been counted in `stats`, in the form that pstats reads."""
        entries = self.getstats()
        callers: dict[int, dict[Label, tuple[float, ...]]] = {id(entry.code): {} for entry in entries}
        for entry in entries:
            for call in entry.calls or ():
                counts = (call.callcount, call.callcount - call.reccallcount, call.inlinetime, call.totaltime)
                known = callers.get(id(call.code), {})
                earlier = known.get(label(entry.code), (0, 0, 0, 0))
                known[label(entry.code)] = tuple(map(sum, zip(counts, earlier, strict=True)))
        self.stats = {
            label(entry.code): (
                entry.callcount - entry.reccallcount,
                entry.callcount,
                entry.inlinetime,
                entry.totaltime,
                callers[id(entry.code)],
            )
            for entry in entries
        }

    def print_stats(self, sort: Any = -1) -> None:
        import pstats

        keys = sort if isinstance(sort, tuple) else (sort,)
        pstats.Stats(self).strip_dirs().sort_stats(*keys).print_stats()

    def dump_stats(self, file: str) -> None:
        with open(file, "wb") as output:
            self.create_stats()
            marshal.dump(self.stats, output)

    def run(self, cmd: str) -> Self:
        import __main__

        return self.runctx(cmd, vars(__main__), vars(__main__))

    def runctx(self, cmd: str | CodeType, globals: dict[str, Any], locals: dict[str, Any] | None) -> Self:
        self.enable()
        try:
            exec(cmd, globals, locals)
        finally:
            self.disable()
        return self

    def runcall[R](self, func: Callable[..., R], /, *args: object, **kw: object) -> R:
        self.enable()
        try:
            return func(*args, **kw)
        finally:
            self.disable()

    def __enter__(self) -> Self:
        self.enable()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.disable()


def run(statement: str, filename: str | None = None, sort: Any = -1) -> None:
    """Profiles a statement in __main__, and prints the report or saves it to a file."""
    _profile._Utils(Profile).run(statement, filename, sort)  # type: ignore[attr-defined]


def runctx(
    statement: str | CodeType,
    globals: dict[str, Any],
    locals: dict[str, Any] | None,
    filename: str | None = None,
    sort: Any = -1,
) -> None:
    """Like run, in the given namespaces."""
    _profile._Utils(Profile).runctx(statement, globals, locals, filename, sort)  # type: ignore[attr-defined]


def main() -> None:
    import io
    import optparse
    import os
    import pstats
    import runpy
    import sys
    import types

    parser = optparse.OptionParser("cProfile.py [-o output_file_path] [-s sort] [-m module | scriptfile] [arg] ...")
    parser.disable_interspersed_args()
    parser.add_option("-o", "--outfile", help="save the statistics to this file")
    orders = sorted(pstats.Stats.sort_arg_dict_default)
    parser.add_option("-s", "--sort", default=2, choices=orders, help="the order of the printed report")
    parser.add_option("-m", dest="module", action="store_true", help="the program is a module")
    options, arguments = parser.parse_args()
    if not arguments:
        parser.print_usage()
        sys.exit(2)
    sys.argv[:] = arguments
    # The program may change directory.
    output = options.outfile and os.path.abspath(options.outfile)
    program: str | CodeType
    if options.module:
        program = "run_module(modname, run_name='__main__')"
        namespace = {"run_module": runpy.run_module, "modname": arguments[0]}
    else:
        sys.path.insert(0, os.path.dirname(arguments[0]))
        with io.open_code(arguments[0]) as file:
            program = compile(file.read(), arguments[0], "exec")
        # With no spec, the children of `multiprocessing` find the script by its file.
        sys.modules["__main__"] = module = types.ModuleType("__main__")
        namespace = vars(module)
        namespace.update(__file__=arguments[0], __cached__=None)
    try:
        runctx(program, namespace, None, output, options.sort)
    except BrokenPipeError as error:
        sys.stdout = None
        sys.exit(error.errno)


if __name__ == "__main__":
    main()
