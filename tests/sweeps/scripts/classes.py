"""Making and changing classes, and collecting them with their instances."""

import _weakref
import gc


class Meta(type):
    pass


class Base(metaclass=Meta):
    __slots__ = ("slot", "__weakref__")

    def __init_subclass__(cls, label=None):
        cls.label = label

    @property
    def double(self):
        return self.slot * 2


class Mixin:
    def __del__(self):
        ended.append(1)


class Derived(Base, Mixin, label="derived"):
    def __init__(self):
        super().__init__()
        self.slot, self.own = 1000, self


ended = []
instance = Derived()
vars(instance).update(a=1, b=2)
Base.__len__ = lambda self: 3
Derived.__bases__ = Mixin, Base
assert (instance.double, len(instance), "own" in dir(instance)) == (2000, 3, True)
reference = _weakref.ref(instance, ended.append)
del instance
gc.collect()
assert reference() is None
