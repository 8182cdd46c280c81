"""sys.monitoring, the hooks that are built on it, jumps, and the tools that use them."""

import cProfile
import dis
import io
import pdb
import pstats
import sys
import warnings
from sys import monitoring

events = monitoring.events


def sample(limit):
    total = 0
    for number in range(limit):
        if number > 0:
            total += number
    return total


def warm():
    for _ in range(50):
        sample(5)


def recorded(event, answer=None):
    seen = []
    monitoring.use_tool_id(3, "test")
    monitoring.register_callback(3, event, lambda code, *details: (seen.append(details), answer)[1])
    monitoring.set_local_events(3, sample.__code__, event)
    assert sample(3) == 3
    monitoring.free_tool_id(3)
    monitoring.restart_events()
    return seen


warm()
first = sample.__code__.co_firstlineno
assert [line - first for (line,) in recorded(events.LINE)] == [1, 2, 3, 2, 3, 4, 2, 3, 4, 2, 5]
assert [line - first for (line,) in recorded(events.LINE, monitoring.DISABLE)] == [1, 2, 3, 2, 4, 5]
branches = {source: (left, right) for source, left, right in sample.__code__.co_branches()}
for side, event in enumerate([events.BRANCH_LEFT, events.BRANCH_RIGHT]):
    assert {*recorded(event)} == {(source, targets[side]) for source, targets in branches.items()}
assert [details[1:] for details in recorded(events.CALL)] == [(range, 3)]

# A comparison and its branch are two instructions, also in code that has run hot.
warm()
offsets = {offset for (offset,) in recorded(events.INSTRUCTION)}
assert all(it.offset in offsets for it in dis.get_instructions(sample) if it.opname.startswith(("COMPARE", "POP_JUMP")))


def jumping(function, origin, target):
    def trace(frame, event, argument):
        if event == "line" and frame.f_lineno == start + origin and not jumps:
            jumps.append(frame)
            frame.f_lineno = start + target
        return trace

    start, jumps = function.__code__.co_firstlineno, []
    sys.settrace(trace)
    try:
        with warnings.catch_warnings(action="ignore"):
            return function(3)
    except ValueError as error:
        return str(error)
    finally:
        sys.settrace(None)


assert jumping(sample, 4, 5) == 0
assert jumping(sample, 5, 1) == 3
assert jumping(sample, 1, 3) == "can't jump into the body of a for loop"

output = io.StringIO()
debugger = pdb.Pdb(stdin=io.StringIO("next\nnext\np limit * 7\ncontinue\n"), stdout=output, readrc=False, nosigint=True)
assert debugger.runcall(sample, 6) == 15 and "42" in output.getvalue()

with cProfile.Profile() as profile:
    warm()
    sorted([])
calls = {name: numbers[1] for (_, _, name), numbers in pstats.Stats(profile).stats.items()}
assert (calls["warm"], calls["sample"], calls["<built-in method builtins.sorted>"]) == (1, 50, 1)
print("ok")
