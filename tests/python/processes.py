# Only for Unix: it needs multiprocessing.
"""Child processes under each start method, with the locks and memory that they share."""

import multiprocessing
from multiprocessing import shared_memory


def work(lock, name, results):
    with lock:
        segment = shared_memory.SharedMemory(name)
        segment.buf[0] += 1
        results.send(segment.buf[0])
        segment.close()


if __name__ == "__main__":
    segment = shared_memory.SharedMemory(create=True, size=1)
    for count, method in enumerate(["fork", "spawn", "forkserver"], 1):
        context = multiprocessing.get_context(method)
        lock, (ours, theirs) = context.RLock(), context.Pipe()
        child = context.Process(target=work, args=(lock, segment.name, theirs))
        with lock, lock:
            child.start()
            assert not ours.poll()
        assert ours.recv() == count == segment.buf[0]
        child.join()
        assert child.exitcode == 0
    segment.close()
    segment.unlink()

    semaphore = multiprocessing.get_context("fork").BoundedSemaphore(1)
    assert semaphore.acquire() and not semaphore.acquire(timeout=0.01) and not semaphore.acquire(False)
    print("ok")
