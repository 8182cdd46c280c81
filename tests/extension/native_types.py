"""Extensions' types and Python's, each built on the other, through types_probe.c. Passes on CPython 3.14."""

import collections
import datetime
import gc
import sys
import tracemalloc
import types
import weakref

import types_probe as probe


def a_cycle_through_a_subclass_is_finalized_once_and_freed():
    class Child(probe.Node):
        __slots__ = ("other",)

    before, child = probe.finalized_count(), Child()
    child.link = child.other = child.attribute = child
    assert (len(child), vars(child)) == (7, {"attribute": child})
    reference = weakref.ref(child)
    del child
    gc.collect()
    assert (reference(), probe.finalized_count()) == (None, before + 1)


def a_long_chain_is_released_without_recursion():
    before, head = probe.finalized_count(), None
    for _ in range(200_000):
        node = probe.Node()
        node.link, head = head, node
    del head, node
    assert probe.finalized_count() == before + 200_000


def built_in_types_can_be_extended():
    samples = [2**70, 1.5, 1j, "é€", b"ab", bytearray(b"ab"), (1, 2), [1], {1: 2}, {1}, frozenset({1})]
    for sample in [*samples, collections.OrderedDict(a=1), collections.deque([1])]:
        derived = probe.derive(type(sample))

        class Grandchild(derived):
            pass

        for kind in derived, Grandchild:
            count, value = sys.getrefcount(kind), kind(sample)
            if hasattr(kind, "extra"):
                value.extra = -1
            assert type(value) is kind and value == sample, sample
            assert kind.__hash__ is None or hash(value) == hash(sample), sample
            del value
            assert sys.getrefcount(kind) == count, sample


def types_with_state_can_be_extended():
    day = probe.derive(datetime.date)(2026, 1, 2)
    error = probe.derive(OSError)(2, "gone")
    module = probe.derive(types.ModuleType)("name")
    meta = probe.derive(type)("Made", (), {"__slots__": ("a", "b")})
    for value in day, error, module, meta:
        value.extra = -1
    made = meta()
    made.a, made.b = 1, 2
    assert (day.isoformat(), error.errno, module.__name__, made.a, made.b) == ("2026-01-02", 2, "name", 1, 2)


def instances_that_begin_as_zeroes_are_empty():
    items = probe.derive(list, True)()
    items.append(1)
    assert items == [1]
    assert probe.derive(float, True)() == 0.0
    assert probe.derive(bytearray, True)(b"ab") == b"ab"
    assert probe.derive(Exception, True)("a").args == ("a",)


def a_python_class_can_be_extended():
    class Base:
        def __init__(self):
            self.first = 1

    value = probe.derive(Base)()
    value.extra, value.cycle = 2, value
    assert (value.first, value.extra) == (1, 2)
    reference = weakref.ref(value)
    del value
    gc.collect()
    assert reference() is None


def constructors_that_ignore_arguments_need_no_tuple():
    assert probe.new_without_arguments(dict) == {}
    assert probe.new_without_arguments(ValueError).args == ()


def a_slot_wrapper_takes_a_new_docstring():
    assert probe.document_wrapper(probe.Node.__len__) == "__len__"
    assert (probe.Node.__len__.__doc__, probe.Node().__len__()) == ("Always seven.", 7)
    assert list.__len__.__doc__ != "Always seven."


def a_wrapper_calls_its_adapter():
    wrapper = probe.new_wrapper()
    assert wrapper(probe.Node(), 1) == wrapper.__get__(probe.Node())(1) == (7, (1,))


def an_instance_method_binds_any_callable():
    class Owner:
        kind = probe.instance_method(type)

    method = vars(Owner)["kind"]
    assert Owner.kind is method.__func__ is type and Owner().kind() is Owner
    assert method == probe.instance_method(type) and method.__name__ == "type"


def the_dict_pointer_shows_inline_attributes():
    class Point:
        def __init__(self):
            self.x = 1

    def read(point):
        return point.x

    for _ in range(100):
        point = Point()
        probe.dict_at_pointer(point)["x"] += 1
        assert (read(Point()), read(point)) == (1, 2)


def a_write_to_a_type_dict_reaches_specialized_code():
    class Child(probe.Node):
        pass

    child = Child()
    for number in range(100):
        probe.store_in_type(probe.Node, number)
        assert [child.stored for _ in range(20)] == [number] * 20


def a_type_made_by_hand_takes_attributes_before_it_is_ready():
    assert probe.set_before_ready("Early").early is True


def only_an_operand_is_a_temporary():
    for _ in range(100):
        local = object()
        assert probe.is_temporary(object()) and not probe.is_temporary(local)
        holder = [None, None, None, object()][3:]
        assert not probe.first_is_temporary(holder)

    def hot(arguments):
        local = [list(*arguments)][0]
        holder = list(*arguments)
        return probe.is_temporary(local) or probe.is_temporary(holder)

    assert not any(hot(()) for _ in range(30000))


def built_in_types_have_tables_of_methods():
    items = []
    probe.call_from_table(items, "append", 1)
    assert (items, probe.call_from_table({}, "missing", 1)) == ([1], NotImplemented)


def a_borrowing_look_up_frees_nothing():
    before, cache = probe.finalized_count(), {"key": probe.Node()}
    assert probe.find_dying_value(cache) and probe.finalized_count() == before


def foreign_memory_is_traced_in_its_domain():
    def sizes():
        return [trace.size for trace in tracemalloc.take_snapshot().traces if trace.domain == 77]

    assert probe.track(5) == -2
    tracemalloc.start()
    assert (probe.track(5), probe.track(9), sizes()) == (0, 0, [9])
    assert (probe.track(0), sizes()) == (0, [])
    tracemalloc.stop()


a_cycle_through_a_subclass_is_finalized_once_and_freed()
a_long_chain_is_released_without_recursion()
built_in_types_can_be_extended()
types_with_state_can_be_extended()
instances_that_begin_as_zeroes_are_empty()
a_python_class_can_be_extended()
constructors_that_ignore_arguments_need_no_tuple()
a_slot_wrapper_takes_a_new_docstring()
a_wrapper_calls_its_adapter()
an_instance_method_binds_any_callable()
the_dict_pointer_shows_inline_attributes()
a_write_to_a_type_dict_reaches_specialized_code()
a_type_made_by_hand_takes_attributes_before_it_is_ready()
only_an_operand_is_a_temporary()
built_in_types_have_tables_of_methods()
a_borrowing_look_up_frees_nothing()
foreign_memory_is_traced_in_its_domain()
print("ok")
