"""An event loop for tasks, timers and threads. It has no sockets, pipes or subprocesses yet."""

import contextlib
import queue
from asyncio import base_events, events

__all__ = ("EventLoop", "SelectorEventLoop", "_DefaultEventLoopPolicy")


class _Alarm(queue.SimpleQueue[None]):
    """Stands where a selector would, and waits for another thread or a signal handler to put something in it."""

    def select(self, timeout: float | None) -> list[object]:
        with contextlib.suppress(queue.Empty):
            self.get(timeout=timeout)
            for _ in range(self.qsize()):
                self.get_nowait()
        return []


class EventLoop(base_events.BaseEventLoop):
    def __init__(self) -> None:
        super().__init__()
        self._selector = _Alarm()

    def _process_events(self, event_list: list[object]) -> None:
        """Does nothing, since there are never any."""

    def _write_to_self(self) -> None:
        self._selector.put(None)


class _DefaultEventLoopPolicy(events._BaseDefaultEventLoopPolicy):
    _loop_factory = EventLoop


SelectorEventLoop = EventLoop
