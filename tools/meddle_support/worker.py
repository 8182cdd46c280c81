"""Runs on the runtime under test:  worker targets | forgotten | sweep SEED EFFORT

A sweep reads the file `targets`, and writes each trial to the file `progress` before it begins.
"""

import codecs
import gc
import os
import resource
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from .meddlers import Function, stage, victim
from .mischief import DEEDS, attempt, disown, drain, plunder, wander
from .modules import COVERED, LEFT_OUT
from .samples import ARGUMENTS
from .targets import Target, groups, maker, targets_of

MEMORY = 2 << 30
ANSWERS = ((False,), (True,), (False, False, True))
DEEDS_BY_NAME = {deed.__name__: deed for deed in DEEDS}
# The last makes the same call again from inside the first.
MISCHIEF = (*DEEDS_BY_NAME, "wander", "plunder", "repeat")
# What the driver has the allocator write over freed memory, as it is and as `repr` shows it.
FREED = ("\x7f" * 6, r"\x7f" * 6)

type Argument = tuple[str, str]


@dataclass(frozen=True)
class Call:
    # Each has a keyword or none, and its source.
    arguments: tuple[Argument, ...]
    answers: tuple[bool, ...]
    subclasses: bool
    # Whether the sample gives way to an object of its class that `__init__` has not seen.
    is_blank: bool


@dataclass(frozen=True)
class Outcome:
    error: str
    callbacks: tuple[str, ...]


class Sweep:
    def __init__(self, target: Target, seed: str, progress: int) -> None:
        self.target, self.random, self.progress = target, Random(f"{seed} {target.name}"), progress
        self.trials = 0

    def announce(self, call: Call, cue: int, deed: str) -> None:
        self.trials += 1
        arguments = ", ".join(f"{keyword}={source}" if keyword else source for keyword, source in call.arguments)
        text = (
            f"{self.target.name}\ntrial {self.trials}: x = {self.target.sample}; arguments ({arguments})\n"
            f"{deed or 'nothing'} in callback {cue}, answers {call.answers}, subclasses {call.subclasses}"
            f"{', x made by __new__ alone' * call.is_blank}\0"
        )
        os.pwrite(self.progress, text.encode(), 0)

    def trial(self, call: Call, cue: int = -1, deed: str = "") -> Outcome:
        self.announce(call, cue, deed)
        stage.set(call.answers, call.subclasses, own_classes=deed == "disown")
        x = maker(self.target.sample)(None)
        if call.is_blank:
            with suppress(TypeError, ValueError):
                kind: Any = type(x)
                x = kind.__new__(kind)
        victim(x)

        def prepare() -> Callable[[], object]:
            positional = [maker(source)(x) for keyword, source in call.arguments if not keyword]
            keywords = {keyword: maker(source)(x) for keyword, source in call.arguments if keyword}
            if deed == "disown":
                stage.victims += positional
            return lambda: self.target.call(x, *positional, **keywords)

        def mischief(caller: object) -> None:
            if deed == "repeat":
                # The inner call too needs its callbacks counted, or it might never end.
                stage.is_open = True
                attempt(lambda: use(prepare()()))
                return
            if deed == "plunder":
                plunder(gc.get_objects(0))
                return
            # The stage lets go of the victims, so that those that lose their other references are freed.
            victims, stage.victims = stage.victims, []
            do = partial(wander, random=self.random) if deed == "wander" else DEEDS_BY_NAME[deed]
            while victims:
                attempt(do, victims.pop())
            if deed == "disown":
                disown(caller)
            gc.collect(0)

        stage.cue, stage.mischief, error = cue, mischief, ""
        make_call = prepare()
        if deed == "plunder":
            gc.collect(0)
        stage.is_open = True
        try:
            result = victim(make_call())
        except SystemError:
            raise
        except BaseException as raised:
            result, error = None, type(raised).__name__
            for message in raised.args:
                check_text(message)
        during_call = len(stage.callbacks)
        if not error:
            use(result)
        # What the sample does later is the business of other targets, unless the call has spoiled it.
        callbacks = tuple(stage.callbacks[: during_call if result is x else None])
        stage.is_open = False
        if deed:
            for each in x, *stage.borrowed:
                use(each)
        stage.set()
        return Outcome(error, callbacks)

    def argument(self) -> str:
        return self.random.choice(self.random.choice(ARGUMENTS))

    def new_call(self, count: int) -> Call:
        arguments = tuple(("", self.argument()) for _ in range(count))
        return Call(arguments, self.random.choice(ANSWERS), self.random.random() < 0.3, self.random.random() < 0.08)

    def varied(self, call: Call) -> Call:
        arguments, chance = list(call.arguments), self.random.random()
        if arguments and (chance < 0.7 or self.target.count is not None):
            place = self.random.randrange(len(arguments))
            keyword, source = arguments[place]
            family = next((family for family in ARGUMENTS if source in family), ["x"])
            # Another like the sample reaches the code for two of a kind.
            choices = [self.random.choice(family), self.argument(), self.argument(), f"v({self.target.sample})"]
            arguments[place] = keyword, self.random.choice(choices)
        elif self.target.count is None:
            keyword = self.random.choice(self.target.keywords) if self.target.keywords and chance > 0.85 else ""
            arguments.append((keyword, self.argument()))
        return replace(self.new_call(0), arguments=tuple(arguments))

    def calls(self, effort: int) -> Iterator[tuple[Call, int]]:
        """Calls that are called back in a way that no earlier one was, and how often."""
        seen: set[object] = set()
        promising: list[Call] = []
        for turn in range(effort):
            if promising and turn > 4 and self.random.random() < 0.7:
                call = self.varied(self.random.choice(promising))
            elif self.target.count is None:
                call = self.new_call(turn if turn < 5 else self.random.choice((1, 1, 2, 2, 2, 3, 3, 4)))
            else:
                call = self.new_call(self.target.count)
            outcome = self.trial(call)
            way = outcome.error, call.is_blank, len(call.arguments), tuple(dict.fromkeys(outcome.callbacks))
            if way in seen:
                continue
            seen.add(way)
            if outcome.error != "TypeError" or set(outcome.callbacks) - {"__getattribute__"}:
                promising += [call] * (1 if outcome.error else 4)
            if outcome.callbacks:
                yield call, len(outcome.callbacks)

    def run(self, effort: int) -> None:
        # The effort also bounds how many of the pairs of a callback and a deed are tried for one call.
        for call, callbacks in self.calls(effort // 8 + 1 if self.target.count == 0 else effort):
            plans = [(cue, deed) for cue in range(callbacks) for deed in MISCHIEF]
            most = effort * 5 if ".scene." in self.target.name else len(MISCHIEF) + effort // 10
            for cue, deed in self.random.sample(plans, min(len(plans), most)):
                self.trial(call, cue, deed)
            gc.collect(0)
        gc.collect()


def use(value: Any) -> None:
    drain(value)
    if type(value) is memoryview:
        attempt(lambda: check_text(value.tobytes().decode("latin-1")))
    attempt(lambda: check_text(repr(value)))


def check_text(text: object) -> None:
    if type(text) is str and any(mark in text for mark in FREED):
        raise SystemError(f"freed memory is shown in {text!a}")


def sweep(seed: str, effort: int) -> None:
    # AddressSanitizer has reserved far more than that by now.
    if "ASAN_OPTIONS" not in os.environ:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    codecs.register_error("meddle", Function(lambda error: ("?", error.end)))
    progress = os.open("progress", os.O_WRONLY)
    with open("targets") as file:
        names = file.read().splitlines()
    # Cycles are collected only at set points, so that a trial can be repeated.
    gc.disable()
    known: dict[str, Target] = {}
    for name in names:
        if name not in known:
            known = targets_of(name.partition(".")[0])
            gc.collect()
            gc.freeze()
        Sweep(known[name], seed, progress).run(effort)


def main() -> None:
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda details: None
    match sys.argv[1:]:
        case ["targets"]:
            print(*(name for group in groups() for name in targets_of(group)), sep="\n")
        case ["forgotten"]:
            for name in sorted(set(sys.builtin_module_names).difference(COVERED, *LEFT_OUT.values())):
                print(name)
        case ["sweep", seed, effort]:
            sweep(seed, int(effort))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
