"""Threads, signals, and an event loop that has no sockets."""

import _thread
import asyncio
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import TestCase, mock

raises = TestCase().assertRaises

with ThreadPoolExecutor(4, "ouvrière") as pool:
    assert sum(pool.map(lambda number: number * number, range(100))) == 328350
    assert pool.submit(_thread._get_name).result().startswith("ouvrière_")
    reading, writing = os.pipe()
    received = pool.submit(os.read, reading, 10)
    os.write(writing, b"hello")
    assert received.result() == b"hello"

seen = []
worker = threading.Thread(target=lambda: seen.extend([threading.get_ident(), threading.get_native_id()]))
worker.start()
worker.join()
assert seen == [worker.ident, worker.native_id] and worker.ident != threading.get_ident()

lock = threading.Lock()
assert lock.acquire() and not lock.acquire(timeout=0.01)
threading.Timer(0.01, lock.release).start()
assert lock.acquire(timeout=30)

# The C runtime's Ctrl-C comes on another thread too.
with raises(KeyboardInterrupt):
    threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
    lock.acquire(timeout=60)
signal.signal(signal.SIGTERM, lambda number, frame: seen.append(number))
for _ in range(2):
    signal.raise_signal(signal.SIGTERM)
assert seen[2:] == [signal.SIGTERM] * 2
raises(ValueError, signal.signal, 7, signal.SIG_IGN)


def nest_deeply():
    nested = []
    for _ in range(1_000_000):
        nested = [nested]
    raises(RecursionError, repr, nested)
    seen.append("survived")


nest_deeply()
threading.stack_size(1 << 16)
worker = threading.Thread(target=nest_deeply)
worker.start()
worker.join()
assert seen[4:] == ["survived"] * 2
threading.stack_size(0)


async def main():
    with raises(TimeoutError):
        await asyncio.wait_for(asyncio.Event().wait(), 0.01)
    return await asyncio.gather(asyncio.sleep(0.01, 1), asyncio.to_thread(abs, -2), mock.AsyncMock(return_value=3)())


assert asyncio.run(main()) == [1, 2, 3]
with raises(OSError) as caught:
    socket.socket()
assert "no sockets on Windows" in str(caught.exception)
print("ok")
