"""Runs in the runtime under test, and prints the processor time and added peak memory of a shape at a size."""

import json
import resource
import sys
import time
from pathlib import Path

from .shapes import SHAPES

MOST_SECONDS = 60
MOST_BYTES = 3 << 30


def peak_kibibytes() -> int:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def main(shape: str, size: str) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    work = SHAPES[shape].prepare(int(size))
    # This brings the peak down to what is resident now.
    Path("/proc/self/clear_refs").write_text("5")
    memory, start = peak_kibibytes(), time.process_time()
    work()
    print(json.dumps([time.process_time() - start, peak_kibibytes() - memory]))


main(*sys.argv[1:])
