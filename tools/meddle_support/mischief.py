"""What a callback does to the objects in use. Each deed tries all of its ways on a victim, and most ways fail."""

import gc
import operator
import sys
import types
from collections.abc import Callable
from itertools import islice
from random import Random
from typing import Any

from .meddlers import stage
from .modules import NEVER_CALLED

DATA_DESCRIPTORS = (types.MemberDescriptorType, types.GetSetDescriptorType)
NATIVE_METHODS = (types.MethodDescriptorType, types.WrapperDescriptorType)
# A queue's `get` would wait for ever, and a connection's `__init__` would open a file.
NOT_BY_CHANCE = NEVER_CALLED | {"get", "__init__"}
QUERY = "select a from t"


def attempt(function: Callable[..., object], *arguments: object) -> None:
    try:
        function(*arguments)
    except SystemError:
        raise
    except BaseException:
        pass


def attempt_methods(victim: object, names: str, *arguments: object) -> None:
    for name in names.split():
        if hasattr(type(victim), name):
            attempt(getattr(type(victim), name), victim, *arguments)


def drain(victim: Any, count: int = 12) -> None:
    if hasattr(type(victim), "__next__"):
        attempt(lambda: list(islice(victim, count)))


def empty(victim: Any) -> None:
    attempt_methods(victim, "clear cache_clear clear_memo clear_flags reset")
    attempt_methods(victim, "truncate", 0)
    attempt(operator.delitem, victim, slice(None))
    drain(victim)


def shrink(victim: Any) -> None:
    attempt_methods(victim, "pop popitem get_nowait fetchone __next__")
    attempt_methods(victim, "truncate read", 1)
    attempt(operator.delitem, victim, 0)


def grow(victim: Any) -> None:
    attempt_methods(victim, "extend", range(200))
    attempt_methods(victim, "update", dict.fromkeys(range(2, 60)))
    attempt_methods(victim, "write feed Parse data", "x" * 9000)
    attempt_methods(victim, "write update compress", bytes(9000))
    attempt_methods(victim, "put add_done_callback", id)
    attempt_methods(victim, "__imul__", 20)
    if hasattr(type(victim), "makeelement"):
        attempt(victim.extend, [type(victim)("a") for _ in range(30)])


def refill(victim: Any) -> None:
    empty(victim)
    grow(victim)


def reorder(victim: Any) -> None:
    attempt_methods(victim, "reverse rotate")
    attempt_methods(victim, "seek", 10_000)
    attempt(lambda: victim.move_to_end(next(iter(victim))))
    attempt(lambda: victim.update([victim.popitem()]))


def restart(victim: Any) -> None:
    ways: list[tuple[object, ...]] = [(), ("b",), (b"",), ([],), (id,), (0,), ((id, (), None, None),)]
    for arguments in ways:
        attempt_methods(victim, "__setstate__", *arguments)
        # A connection would open a file.
        if type(victim).__name__[:10] not in NEVER_CALLED:
            attempt_methods(victim, "__init__", *arguments)
    attempt_methods(victim, "__init__", ":memory:")


def close(victim: Any) -> None:
    attempt_methods(victim, "close release cancel")


def detach(victim: Any) -> None:
    attempt_methods(victim, "detach rollback flush")
    attempt_methods(victim, "set_result send", None)
    attempt_methods(victim, "throw", KeyError)


def attributes(victim: object) -> list[str]:
    found = {name: it for kind in type(victim).__mro__[:-1] for name, it in vars(kind).items()}
    return [name for name, it in found.items() if isinstance(it, DATA_DESCRIPTORS)]


def strip(victim: Any) -> None:
    if isinstance(victim, type):
        for name in list(vars(victim)):
            attempt(delattr, victim, name)
        attempt(setattr, victim, "__bases__", victim.__bases__[0].__bases__)
        return
    attempt(lambda: vars(victim).clear())
    for name in attributes(victim):
        attempt(delattr, victim, name)


def overwrite(victim: Any) -> None:
    for name in attributes(victim):
        for value in None, 1, "other", (), dict[str, object]():
            attempt(setattr, victim, name, value)


def disown(victim: Any) -> None:
    """Renames a class that the victim has to itself, and takes it away."""
    kind = victim if isinstance(victim, type) else type(victim)
    if len(kind.__name__) > 20 and kind.__name__ == kind.__name__[: len(kind.__name__) // 9] * 9:
        kind.__name__ = kind.__qualname__ = "Renamed"
        attempt(object.__setattr__, victim, "__class__", type(kind)("Other", kind.__bases__, {}))


def unbind(victim: Any) -> None:
    """Overwrites the variables of a frame."""
    for name in "gi_frame", "cr_frame", "ag_frame", "tb_frame":
        victim = getattr(victim, name) if hasattr(type(victim), name) else victim
    if isinstance(victim, types.FrameType):
        for name in list(victim.f_locals):
            victim.f_locals[name] = None
        attempt(victim.clear)


def inspect(victim: Any) -> None:
    attempt(repr, victim)
    attempt(sys.getsizeof, victim)
    attempt_methods(victim, "copy __reduce__ __getstate__")
    for name in attributes(victim):
        attempt(getattr, victim, name)
    for held in gc.get_referents(victim):
        attempt(sys.getsizeof, held)


def borrow(victim: Any) -> None:
    """Takes views and iterators, which are used once the call is over."""
    for take in iter, reversed, memoryview, operator.methodcaller("getbuffer"), operator.methodcaller("execute", QUERY):
        attempt(lambda way: stage.borrowed.append(way(victim)), take)
    for each in stage.borrowed:
        drain(each, 1)


def requery(victim: Any) -> None:
    attempt_methods(victim, "execute", QUERY)
    attempt_methods(victim, "create_function", "f", 1, None)
    attempt_methods(victim, "create_collation", "c", None)
    attempt_methods(victim, "execute", "drop table t")
    attempt_methods(victim, "execute", "vacuum")
    attempt(lambda: victim.deserialize(victim.serialize()))


def wander(victim: Any, random: Random) -> None:
    """Calls a few methods by chance."""
    members = {name: it for kind in type(victim).__mro__[:-1] for name, it in vars(kind).items()}
    names = [name for name, it in members.items() if isinstance(it, NATIVE_METHODS) and name not in NOT_BY_CHANCE]
    for name in random.sample(names, min(len(names), 5)):
        for count in 0, 1, 1, 1, 2, 2:
            attempt(members[name], victim, *random.choices((0, 1, 5, "a", b"a", [1], (), None, id), k=count))


def plunder(temporaries: list[object]) -> None:
    """Looks into the containers that a call has made for itself, which may be half filled, and empties them."""
    for each in temporaries:
        # Python makes no promise to those who change a class's dict behind its back.
        if type(each) in (list, tuple, set, dict) and not (type(each) is dict and "__doc__" in map(plain, each)):
            attempt(list, each)
            attempt_methods(each, "clear")


def plain(key: object) -> object:
    return key if type(key) is str else None


DEEDS = (
    *(empty, shrink, grow, refill, reorder, restart, close, detach),
    *(strip, overwrite, disown, unbind, inspect, borrow, requery),
)
