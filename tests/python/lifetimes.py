"""Objects stay alive while the runtime uses them, whatever a script does meanwhile. Passes on CPython 3.14."""

import gc
import sys
import weakref


class Other(Exception):
    pass


def survives_reassignment(instance):
    watched = weakref.ref(type(instance))
    instance.__class__ = Other
    gc.collect()
    return watched() is not None


class Manager:
    def __enter__(self):
        pass

    def __exit__(self, kind, error, traceback):
        assert survives_reassignment(error)
        return True


class Length:
    def __get__(self, instance, owner):
        assert survives_reassignment(instance)
        return lambda: 1


class Witness:
    def __iter__(self):
        return self

    def __next__(self):
        return 1

    def __del__(self):
        seen.append(frame.f_generator)


def stubborn():
    for _ in Witness():
        try:
            yield
        except GeneratorExit:
            pass


def overwrite_callers_local():
    caller = sys._getframe(1)
    caller.f_locals["items"] = None
    for referent in gc.get_referents(caller):
        if type(referent) is list and referent != [1, 2]:
            referent.clear()


def borrow_across_overwrite():
    items = [1, 2]
    return items, overwrite_callers_local()


sys.unraisablehook = lambda _: None
seen, generator = [], stubborn()
next(generator)
frame = generator.gi_frame
del generator
assert seen in ([], [None])
assert borrow_across_overwrite() == ([1, 2], None)

with Manager():
    raise type("Fleeting", (Exception,), {})()
assert len(type("Fleeting", (Exception,), {"__len__": Length()})()) == 1


def only_some_attribute_errors_refer_to_the_object():
    class Plain:
        shared = 1

    class Slotted:
        __slots__ = ()
        shared = 1

    def blamed(change, *arguments):
        try:
            change(*arguments)
        except AttributeError as error:
            return error.name, error.obj

    slotted, with_dict = Slotted(), Plain()
    with_dict.__dict__ = {}
    assert blamed(delattr, Plain(), "shared") == blamed(delattr, Plain(), "absent") == (None, None)
    assert blamed(delattr, slotted, "shared") == blamed(setattr, slotted, "shared", 2) == (None, None)
    assert blamed(setattr, slotted, "absent", 2) == ("absent", slotted)
    assert blamed(delattr, with_dict, "absent") == ("absent", with_dict)
    assert blamed(delattr, Plain, "absent") == ("absent", Plain)


only_some_attribute_errors_refer_to_the_object()
print("ok")
