"""Runs programs on the runtime under test, and prints their traces:  worker.py PACE PROGRAM...

It imports only native modules, since a stressed JIT would spend its time on compiling any others.
"""

import builtins
import gc
import sys

END = "end of trace"


def failure(error: BaseException) -> tuple[object, ...]:
    """What the language fixes about an exception, which its message is not."""
    # Whether a failed `del` keeps its object alive depends on how a runtime happens to store the object's attributes.
    link: BaseException | None = error
    while link is not None:
        if type(link) is AttributeError:
            link.obj = None
        link = link.__context__
    lines, traceback = [], error.__traceback__
    while traceback:
        lines.append(traceback.tb_lineno)
        traceback = traceback.tb_next
    return type(error).__name__, lines, type(error.__context__).__name__, type(error.__cause__).__name__


def run(source: str, pace: int) -> None:
    # A native `note` calls no Python, so compiled code can go on putting off its work around it.
    notes: list[object] = []

    def flush() -> None:
        print(ascii(notes))
        notes.clear()

    sys.unraisablehook = lambda details: notes.append(("unraisable", details.exc_type.__name__))
    originals = vars(builtins).copy()
    names = {"__name__": "program", "PACE": pace, "notes": notes, "note": notes.append}
    names |= {"flush": flush, "failure": failure}
    try:
        exec(compile(source, "<program>", "exec"), names)
    except Exception as error:
        print("died of", failure(error))
    for name, original in originals.items():
        if vars(builtins)[name] is not original:
            setattr(builtins, name, original)


def main() -> None:
    # Cycles are collected only between programs and where they ask, and then in every generation: which one an object
    # is in differs between runtimes. Freezing keeps that quick.
    gc.disable()
    gc.freeze()
    sys.set_int_max_str_digits(0)
    for path in sys.argv[2:]:
        with open(path, "rb") as file:
            run(file.read().decode(), int(sys.argv[1]))
        gc.collect()
        print(END, flush=True)


if __name__ == "__main__":
    main()
