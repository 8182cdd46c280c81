"""The script that the example host runs. `show_stack` is the host's function."""

import json
from collections import Counter
from collections.abc import Callable

show_stack: Callable[[str], None]


def commonest(text: str, count: int) -> dict[str, int]:
    words = text.lower().split()
    show_stack("words")  # noqa: F821
    return dict(Counter(words).most_common(count))


def report() -> str:
    return json.dumps(commonest("To be or not to be", 2))


report()
