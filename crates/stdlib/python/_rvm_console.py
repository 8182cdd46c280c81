"""The interactive prompt of the rvm command."""

import code
import sys


def interact(greets: bool) -> None:
    banner = f"Python {sys.version} on {sys.platform}" if greets else ""
    code.InteractiveConsole(vars(sys.modules["__main__"]), "<stdin>").interact(banner, exitmsg="")
