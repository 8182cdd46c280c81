"""Objects that tell the stage whenever they are called back, and otherwise act as the values that they stand for."""

import operator
import weakref
from collections.abc import Callable, Iterable
from typing import Any

MOST_CALLBACKS = 150


class Stage:
    """The state of one trial."""

    def __init__(self) -> None:
        self.set()

    def set(self, answers: tuple[bool, ...] = (False,), subclasses: bool = False, own_classes: bool = False) -> None:
        # What comparisons give, in turn.
        self.answers = answers
        # Whether a sample is of a subclass that is called back too.
        self.subclasses = subclasses
        # Whether each meddler has a class to itself, which can then be freed.
        self.own_classes = own_classes
        self.victims: list[Any] = []
        self.borrowed: list[Any] = []
        self.references: list[object] = []
        self.callbacks: list[str] = []
        self.is_open = False
        self.cue = -1
        self.mischief: Callable[[object], None] = lambda caller: None

    def enter(self, caller: object, name: str) -> None:
        if not self.is_open:
            return
        turn = len(self.callbacks)
        if turn >= MOST_CALLBACKS:
            raise OverflowError("too many callbacks")
        self.callbacks.append(name)
        if turn == self.cue:
            self.is_open = False
            self.mischief(caller)
            self.is_open = True

    def answer(self) -> bool:
        return self.answers[len(self.callbacks) % len(self.answers)]


stage = Stage()


def victim[T](value: T) -> T:
    stage.victims.append(value)
    return value


def hook(name: str, action: Callable[..., object]) -> Callable[..., object]:
    def method(self: object, /, *arguments: object, **keywords: object) -> object:
        stage.enter(self, name)
        return action(self, *arguments, **keywords)

    return method


def own(kind: type) -> Any:
    return type(kind)(kind.__name__ * 9, (kind,), {}) if stage.own_classes else kind


def of_value(function: Callable[..., object]) -> Callable[..., object]:
    return lambda self, *arguments: function(self.value, *arguments)


def of_attribute(self: Any, name: str) -> object:
    found = getattr(object.__getattribute__(self, "value"), name)
    return meddler(("__call__",))(found) if callable(found) else found


def call(self: Any, /, *arguments: object, **keywords: object) -> object:
    return self.value(*arguments, **keywords) if callable(self.value) else self.value


def fresh(self: object, *arguments: object) -> object:
    return Thing(1)


COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
ARITHMETIC = [f"__{side}{name}__" for name in "add sub mul truediv floordiv mod or and".split() for side in ("", "r")]
ACTIONS: dict[str, Callable[..., object]] = {
    **dict.fromkeys(COMPARISONS, lambda self, other: stage.answer()),
    **dict.fromkeys(ARITHMETIC, fresh),
    # They all collide, with each other and with the number one.
    "__hash__": lambda self: 1,
    "__bool__": lambda self: stage.answer(),
    "__repr__": lambda self: "meddler",
    "__format__": lambda self, spec: "meddler",
    "__del__": lambda self: None,
    "__index__": of_value(operator.index),
    "__float__": of_value(float),
    "__complex__": of_value(complex),
    "__len__": of_value(len),
    "__getitem__": of_value(operator.getitem),
    "__setitem__": of_value(operator.setitem),
    "__iter__": lambda self: meddler(("__next__", "__length_hint__"))(iter(self.value)),
    "__next__": of_value(next),
    "__length_hint__": of_value(operator.length_hint),
    "__buffer__": lambda self, flags: memoryview(self.value),
    "__release_buffer__": lambda self, view: None,
    "__call__": call,
    "__getattr__": of_attribute,
    "__reduce_ex__": lambda self, protocol: (int, ()),
    "__deepcopy__": fresh,
    "__get__": fresh,
    "__set__": fresh,
    "__set_name__": fresh,
    "__conform__": lambda self, protocol: 1,
}
KINDS: dict[object, type] = {}


def meddler(names: Iterable[str]) -> Callable[[object], Any]:
    """What makes objects with these special methods."""
    names = tuple(names)
    if names not in KINDS:
        members = {name: hook(name, ACTIONS[name]) for name in (*names, "__del__")}
        KINDS[names] = type("Meddler", (), members | ({"__iter__": lambda self: self} if "__next__" in names else {}))
    kind = KINDS[names]

    def make(value: object) -> object:
        made = own(kind)()
        made.value = value
        return made

    return make


OVERRIDDEN = """
    __getattribute__ __setattr__ __init__ __repr__ __str__ __hash__ __eq__ __lt__ __bool__ __len__ __iter__ __next__
    __getitem__ __setitem__ __delitem__ __contains__ __buffer__ __float__ __abs__ __add__ __mul__ __divmod__
""".split()


def subclass(base: Any) -> Any:
    """A class that acts as its base does."""
    if base not in KINDS:
        inherited = {name: it[name] for it in map(vars, reversed(base.__mro__)) for name in OVERRIDDEN if it.get(name)}
        if inherited["__init__"] is object.__init__:
            inherited["__init__"] = lambda self, *arguments, **keywords: None
        inherited["__del__"] = getattr(base, "__del__", ACTIONS["__del__"])
        KINDS[base] = type(base)(base.__name__, (base,), {name: hook(name, it) for name, it in inherited.items()})
    return own(KINDS[base])


def maybe_subclass(base: Any) -> Any:
    return subclass(base) if stage.subclasses else base


def watched() -> object:
    """An object whose end calls a weak reference's callback."""
    made = {0}
    stage.references.append(weakref.ref(made, lambda reference: stage.enter(reference, "weak callback")))
    return made


def things(count: int = 4) -> list[object]:
    return [Thing(number) for number in range(count)]


def pairs() -> list[tuple[object, object]]:
    return list(zip(things(), things(), strict=True))


PLAIN = (*COMPARISONS, "__hash__", "__repr__", "__format__", "__bool__", "__reduce_ex__", "__deepcopy__", "__conform__")
Thing = meddler((*PLAIN, *ARITHMETIC, "__index__", "__float__", "__complex__"))
Index = meddler(["__index__"])
Real = meddler(["__float__"])
Items = meddler(["__iter__"])
Exporter = meddler(["__buffer__", "__release_buffer__"])
Function = meddler((*PLAIN, "__call__"))
Descriptor = meddler(["__get__", "__set__", "__set_name__"])
Proxy = meddler((*PLAIN, "__getattr__", "__len__", "__getitem__", "__setitem__", "__iter__"))
