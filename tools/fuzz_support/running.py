"""Builds the host, and runs batches of inputs in it."""

import marshal
import os
import re
import shlex
import signal
import struct
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .mutation import Input

HERE = Path(__file__).resolve().parent


def build(library: Path, folder: Path) -> Path:
    host, include = folder / "host", HERE.parent.parent / "include"
    flags = ["-std=c11", "-O1", "-Wall", "-Wextra", "-Werror", "-I", str(include)]
    flags += shlex.split(os.getenv("CFLAGS", ""))
    search = ["-Xlinker", "-rpath", "-Xlinker", str(library.parent)]
    subprocess.run(["cc", *flags, HERE / "host.c", library, *search, "-o", host], check=True)
    return host


@dataclass(frozen=True)
class Outcome:
    # The host's letter for each input that it got through.
    verdicts: str
    # How the process ended, if not well. With a verdict for every input, that was in freeing the instance.
    accident: str


def kind(accident: str) -> str:
    """What an accident has in common with others of its cause."""
    place = re.search(r"\S+\.rs:\d+", accident)
    return place[0] if place else re.sub(r"\d+", "", accident.strip().rpartition("\n")[2])[:60]


@dataclass(frozen=True)
class Runner:
    host: Path
    target: str
    jit: str
    milliseconds: int
    patience: int

    def run(self, inputs: Sequence[Input]) -> Outcome:
        """Runs inputs in one new instance, as far as the first accident."""
        journal = self.host.with_name("journal")
        journal.write_text("")
        batch = b"".join(struct.pack("I", len(data)) + data for data in map(marshal.dumps, inputs))
        settings = [self.target, self.jit, str(self.milliseconds), str(self.patience)]
        # A backtrace would push the place of a panic out of the last words.
        env = os.environ | {"RUST_BACKTRACE": "0"}
        done = subprocess.run([self.host, HERE, *settings, journal], input=batch, env=env, capture_output=True)
        last_words, letters = done.stderr.decode(errors="replace")[-1500:].strip(), journal.read_text()
        if not letters:
            raise SystemExit(f"the host did not start (status {done.returncode}): {last_words}")
        if -done.returncode in (signal.SIGPROF, signal.SIGALRM):
            last_words = "hung"
        elif done.returncode < 0:
            last_words = f"{last_words}\ndied of {signal.Signals(-done.returncode).name}".strip()
        return Outcome(letters[1:], last_words or "failed" if done.returncode else "")
