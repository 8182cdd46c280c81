# Only for Unix: it needs timers.
"""Threads, their own data, signals and stack dumps."""

import contextvars
import faulthandler
import queue
import signal
import tempfile
import threading
import time

numbers, squares = queue.SimpleQueue(), queue.SimpleQueue()
local, variable = threading.local(), contextvars.ContextVar("variable", default="unset")
local.name = "main"
variable.set("main")


def work():
    assert not hasattr(local, "name") and variable.get() == "unset"
    for number in iter(numbers.get, None):
        squares.put(number * number)


workers = [threading.Thread(target=work) for _ in range(3)]
for worker in workers:
    worker.start()
for item in [*range(100), None, None, None]:
    numbers.put(item)
assert sum(squares.get(timeout=30) for _ in range(100)) == 328350
for worker in workers:
    worker.join()

lock = threading.Lock()
assert lock.acquire() and not lock.acquire(timeout=0.01)
signal.signal(signal.SIGALRM, lambda *_: lock.release())
signal.setitimer(signal.ITIMER_REAL, 0.01)
assert lock.acquire(timeout=30)

with tempfile.TemporaryFile() as file:
    faulthandler.dump_traceback_later(0.01, file=file)
    while not file.seek(0, 2):
        time.sleep(0.01)
    faulthandler.cancel_dump_traceback_later()
    file.seek(0)
    report = file.read()
assert report.startswith(b"Timeout (0:00:00.010000)!\nThread 0x") and b" in <module>" in report
print("ok")
