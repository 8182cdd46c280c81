"""Finds all that can be called."""

import importlib
import re
import sys
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from . import meddlers
from .mischief import NATIVE_METHODS, attributes
from .modules import COVERED, NEVER_CALLED, NEVER_TARGETS
from .samples import OPERATORS, PRELUDE, SAMPLES, SCENES

NAMES = vars(meddlers) | {"v": meddlers.victim, "S": meddlers.subclass, "K": meddlers.maybe_subclass}
exec(PRELUDE, NAMES)

NATIVE = (*NATIVE_METHODS, types.ClassMethodDescriptorType)
# The methods of `object` are called only for these.
INSTANCES = ("instance", "slotted", "odd_instance")
# Exceptions are many, and most have no code of their own.
ERRORS = ("OSError", "SyntaxError", "ImportError", "ExceptionGroup", "UnicodeDecodeError", "UnicodeEncodeError")


@dataclass(frozen=True)
class Target:
    name: str
    sample: str
    # It takes the sample and then the arguments.
    call: Callable[..., object]
    # How many arguments it takes, if that is known.
    count: int | None = None
    keywords: tuple[str, ...] = ()


@cache
def maker(source: str) -> Callable[[object], Any]:
    made: Callable[[object], Any] = eval(f"lambda x: {source}", NAMES)
    return made


@cache
def statement(source: str) -> Callable[..., object]:
    exec(f"def statement(x, a=None, b=None): {source}", NAMES)
    made: Callable[..., object] = NAMES.pop("statement")
    return made


def keywords_of(function: object) -> tuple[str, ...]:
    signature = getattr(function, "__text_signature__", None)
    return tuple(re.findall(r"(\w+)=", signature.rpartition("/")[2])) if isinstance(signature, str) else ()


def method_targets(label: str, sample: str) -> Iterator[Target]:
    value = maker(sample)(None)
    kinds = type(value).__mro__[: None if label in INSTANCES else -1]
    for name, member in {name: it for kind in reversed(kinds) for name, it in vars(kind).items()}.items():
        if isinstance(member, NATIVE) and name not in NEVER_CALLED:
            yield Target(f"{label}.{name}", sample, caller(name), keywords=keywords_of(member))
    for name in attributes(value):
        yield Target(f"{label}.{name}", sample, accessor(name), 1)
    for kind, sources in ("operator", OPERATORS), ("scene", SCENES.get(label, {})):
        for name, source in sources.items():
            names = compile(source, "", "exec").co_names
            yield Target(f"{label}.{kind}.{name}", sample, statement(source), ("a" in names) + ("b" in names))


def caller(name: str) -> Callable[..., object]:
    def call(x: object, /, *arguments: object, **keywords: object) -> object:
        # Looking in the instance would find, for a class, the methods of its own instances.
        member = next(vars(kind)[name] for kind in type(x).__mro__ if name in vars(kind))
        return member.__get__(x, type(x))(*arguments, **keywords)

    return call


def accessor(name: str) -> Callable[..., object]:
    def access(x: object, value: object) -> None:
        hasattr(x, name)
        setattr(x, name, value)
        delattr(x, name)

    return access


def ignoring_sample(function: Any) -> Callable[..., object]:
    return lambda x, /, *arguments, **keywords: function(*arguments, **keywords)


def function_targets(module: str) -> Iterator[Target]:
    for name, member in vars(importlib.import_module(module)).items():
        is_plain_class = isinstance(member, type) and (
            issubclass(member, BaseException) and name not in ERRORS or module == "_ast" and name != "Name"
        )
        if isinstance(member, (type, types.BuiltinFunctionType)) and name not in NEVER_CALLED and not is_plain_class:
            yield Target(f"{module}.{name}", "things()", ignoring_sample(member), keywords=keywords_of(member))


def targets_of(group: str) -> dict[str, Target]:
    """Those of one sample or one module."""
    found = method_targets(group, SAMPLES[group]) if group in SAMPLES else function_targets(group)
    return {target.name: target for target in found if target.name not in NEVER_TARGETS}


def groups() -> list[str]:
    return [*SAMPLES, *(module for module in COVERED if module in sys.builtin_module_names)]
