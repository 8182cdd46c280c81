"""Odd corners of classes: descriptors that fail, orders without the class, and objects that are their own dict."""

import abc
import gc
import sys
import types


def raises(kind, action):
    try:
        action()
    except kind:
        return True
    return False


def an_operator_whose_descriptor_fails_is_missing():
    class Shy:
        @property
        def __eq__(self):
            raise AttributeError

    assert (Shy() == Shy()) is False


def a_dict_that_is_its_own_namespace_is_collected():
    class Record(dict):
        def __init__(self):
            self.__dict__ = self

    Record()
    gc.collect()
    assert not any(type(found) is Record for found in gc.get_objects())


def a_class_must_be_in_its_own_order():
    class Meta(type):
        def mro(cls):
            return (object,)

    assert raises(TypeError, lambda: Meta("Lost", (), {}))


def a_metaclass_cannot_reach_a_class_dict_through_a_plain_base():
    class Plain:
        pass

    class Meta(Plain, type):
        pass

    made = Meta("Made", (), {})
    assert type(Plain.__dict__["__dict__"].__get__(made)) is types.MappingProxyType


def isinstance_does_without_a_class_attribute():
    class Hidden:
        def __getattribute__(self, name):
            raise AttributeError(name)

    assert not isinstance(Hidden(), abc.ABC)


def the_dicts_of_built_in_types_do_not_leak_through_operators():
    class Thief:
        def __eq__(self, other):
            other["stolen"] = True

    assert vars(int).__eq__(Thief()) is None
    assert "stolen" not in vars(int)


an_operator_whose_descriptor_fails_is_missing()
a_dict_that_is_its_own_namespace_is_collected()
a_class_must_be_in_its_own_order()
a_metaclass_cannot_reach_a_class_dict_through_a_plain_base()
isinstance_does_without_a_class_attribute()
if hasattr(sys.implementation, "_rvm_version"):
    the_dicts_of_built_in_types_do_not_leak_through_operators()
print("ok")
