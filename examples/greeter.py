"""A plugin that behaves."""

from host import say

seen: list[str] = []


def on_event(event: str) -> None:
    seen.append(event)
    say(f"Hello, event {len(seen)}: {event}")
