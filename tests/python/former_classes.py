"""A class that an object has left dies as usual, but native code that has borrowed it can still finish."""

import contextlib
import gc
import operator
import sys
import tracemalloc
import weakref

KINDS = [(object, {}), (object, {"__slots__": ("a",)}), (list, {}), (Exception, {}), (type(sys), {})]


def convert(base, members):
    """An instance that has left a class which nothing else refers to, and a weak reference to that class."""
    base = type("Base", (base,), members)
    former = type("Former", (base,), {"__slots__": ()})
    instance = former.__new__(former)
    instance.__class__ = base
    return instance, weakref.ref(former)


def test_a_former_class_is_gone_for_scripts():
    for kind in KINDS:
        instance, former = convert(*kind)
        held = former().held = set()
        held = weakref.ref(held)
        assert gc.collect() > 0 and former() is None and held() is None
        assert type(instance).__subclasses__() == []
        assert not any(isinstance(it, type) and it.__name__ == "Former" for it in gc.get_objects())
        assert gc.collect() == 0
        type(instance).__bases__ = type(instance).__bases__
        assert type(instance).__subclasses__() == []


def test_a_cycle_through_a_former_class_is_collected():
    instance, former = convert(object, {})
    former().favourite = instance
    instance = weakref.ref(instance)
    gc.collect()
    assert former() is None and instance() is None


def test_a_class_is_let_go_with_its_last_former_instance():
    for base, members in KINDS:
        first, second = (type(name, (base,), members) for name in "AB")
        before = sys.getrefcount(first), sys.getrefcount(second)
        instances = [first.__new__(first) for _ in range(3)]
        for instance in instances:
            for kind in second, first, second:
                instance.__class__ = kind
        del instances, instance, kind
        assert (sys.getrefcount(first), sys.getrefcount(second)) == before


def test_leaving_a_class_lowers_its_count():
    first, second = (type(name, (), {}) for name in "AB")
    instance = first()
    before = sys.getrefcount(first)
    instance.__class__ = second
    assert sys.getrefcount(first) == before - 1


def test_memory_stays_flat():
    def used_after(rounds):
        for _ in range(rounds):
            instances = [convert(*kind) for kind in KINDS * 4]
            gc.collect()
        del instances
        gc.collect()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    first = used_after(2)
    assert used_after(5) < first + 20_000
    tracemalloc.stop()


def test_a_former_class_stays_in_memory_while_the_instance_does():
    for kind in KINDS:
        instance, former = convert(*kind)
        address = id(former())
        gc.collect()
        # One of these would take over its memory, if that were free.
        litter = [type("Litter", (type(instance),), {"__slots__": ()}) for _ in range(50)]
        assert former() is None and address not in map(id, litter)
        if sys.platform == "win32":
            continue
        import ctypes

        # This is what native code has that borrowed the class earlier.
        husk = ctypes.cast(address, ctypes.py_object).value
        assert husk.__name__ == "Former"
        for use in repr, dir, vars, husk.__new__, operator.call, lambda it: type("Heir", (it,), {}):
            with contextlib.suppress(TypeError, AttributeError):
                use(husk)


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()

print("ok")
