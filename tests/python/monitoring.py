"""sys.monitoring, the hooks that are built on it, jumps, and the tools that use them."""

import cProfile
import dis
import io
import pdb
import pstats
import subprocess
import sys
import tempfile
import threading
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

with tempfile.TemporaryDirectory() as folder:
    with open(f"{folder}/script.py", "w") as script:
        script.write("assert __spec__ is None and __file__.endswith('script.py')")
    subprocess.check_call([sys.executable, "-m", "cProfile", "-o", f"{folder}/profile", script.name])


def lines_are_reported_once_when_each_is_disabled():
    def either(flag):
        if flag:
            return lines
        yield flag

    def note(code, line):
        lines.append(line - code.co_firstlineno)
        return monitoring.DISABLE

    lines = []
    monitoring.use_tool_id(4, "once")
    monitoring.register_callback(4, events.LINE, note)
    monitoring.set_local_events(4, either.__code__, events.LINE)
    for flag in True, True, False, False:
        list(either(flag))
    monitoring.free_tool_id(4)
    assert lines == [1, 2, 3], lines


lines_are_reported_once_when_each_is_disabled()


def another_thread_cannot_jump():
    refusals = []

    def jump(frame):
        try:
            frame.f_lineno = frame.f_lineno
        except ValueError as error:
            refusals.append(str(error))

    def trace(frame, event, argument):
        if event == "line" and not refusals:
            thread = threading.Thread(target=jump, args=[frame])
            thread.start()
            thread.join()
        return trace

    sys.settrace(trace)
    sample(0)
    sys.settrace(None)
    assert refusals == ["f_lineno can only be set in a trace function"]


def an_error_at_a_branch_not_taken_is_handled():
    def guarded(condition):
        try:
            for _ in range(2):
                if condition:
                    sorted([])
                condition = not condition
        except KeyError:
            return "handled"

    def trace(frame, event, argument):
        frame.f_trace_opcodes = True
        if event == "opcode" and dis.opname[frame.f_code.co_code[frame.f_lasti]] == "NOT_TAKEN":
            raise KeyError
        return trace

    sys.settrace(trace)
    assert guarded(True) == "handled"


def wrapped_values_can_nest():
    async def echo():
        value = None
        while True:
            value = yield value

    def profile(frame, event, argument):
        if event == "return" and frame.f_code is echo.__code__:
            last[0] = argument

    last, generator = [None], echo()
    sys.setprofile(profile)
    for _ in range(200_000):
        try:
            generator.asend(last[0]).send(None)
        except StopIteration:
            pass
    sys.setprofile(None)
    assert type(last.pop()).__name__ == "async_generator_wrapped_value"


def the_ways_to_frames_and_defaults_are_audited():
    seen, generator = [], (it for it in ())
    sys.addaudithook(lambda event, arguments: seen.append((event[7:], arguments[1])) if "attr__" in event else None)
    _ = generator.gi_frame, generator.gi_code, warm.__defaults__
    warm.__defaults__, warm.__kwdefaults__ = (), None
    reads = [("__getattr__", name) for name in ("gi_frame", "gi_code", "__defaults__")]
    assert seen == [*reads, ("__setattr__", "__defaults__"), ("__delattr__", "__kwdefaults__")]


another_thread_cannot_jump()
an_error_at_a_branch_not_taken_is_handled()
wrapped_values_can_nest()
the_ways_to_frames_and_defaults_are_audited()
print("ok")
