"""Runs programs in batches, and tells how two traces differ."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from .worker import END

WORKER = Path(__file__).with_name("worker.py")
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


@dataclass(frozen=True)
class Outcome:
    trace: str
    # How the process ended, if it did so before its time.
    accident: str = ""


@dataclass(frozen=True)
class Runner:
    command: tuple[str, ...]
    # The value of RVM_JIT, or nothing for the default.
    jit: str
    pace: int
    timeout: float

    def start(self, programs: Sequence[Path]) -> tuple[str, str, bool]:
        """One process's output, its accident, and whether that was running out of time."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("RVM_JIT")}
        env |= {"RVM_JIT": self.jit} if self.jit else {}
        command = [*self.command, "-S", str(WORKER), str(self.pace), *map(str, programs)]
        try:
            done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=self.timeout)
        except subprocess.TimeoutExpired as expired:
            return (expired.stdout or b"").decode(errors="replace"), f"hung for {self.timeout:g} seconds", True
        last_words = done.stderr.decode(errors="replace")[-400:].strip()
        accident = f"ended with status {done.returncode}: {last_words}" if done.returncode else ""
        return done.stdout.decode(errors="replace"), accident, False

    def run(self, programs: Sequence[Path]) -> list[Outcome]:
        """An outcome for each program. Those after an accident get a new process."""
        outcomes: list[Outcome] = []
        while waiting := programs[len(outcomes) :]:
            output, accident, timed_out = self.start(waiting)
            *whole, partial = ADDRESS.sub("", output).split(END + "\n")
            outcomes += map(Outcome, whole)
            if len(whole) == len(waiting):
                outcomes[-1] = Outcome(whole[-1], accident)
            # A program is said to hang only when it has had all of the time to itself.
            elif not (timed_out and whole):
                outcomes.append(Outcome(partial, accident or "ended early"))
        return outcomes


def difference(expected: Outcome, actual: Outcome) -> str | None:
    if actual.accident:
        return actual.accident
    pairs = zip_longest(expected.trace.splitlines(), actual.trace.splitlines(), fillvalue="")
    for turn, (wanted, got) in enumerate(pairs):
        if wanted != got:
            start = max(len(os.path.commonprefix([wanted, got])) - 60, 0)
            return f"differs in turn {turn}\n  expected: {wanted[start:][:160]}\n  actual:   {got[start:][:160]}"
    return None
