"""The cycle collector frees exactly what cannot be reached, and runs finalizers and callbacks in a safe order."""

import gc
import random
import sys
import weakref


class Node:
    pass


def frees_exactly_the_unreachable():
    chance = random.Random(1)
    for trial in range(300):
        nodes = []
        for _ in range(chance.randrange(1, 60)):
            nodes.append(Node())
            if chance.random() < 0.03:
                gc.collect(chance.randrange(2))
        edges = [chance.choices(range(len(nodes)), k=chance.randrange(3)) for _ in nodes]
        for index, targets in enumerate(edges):
            nodes[index].edges = chance.choice([list, tuple])([nodes[target] for target in targets])
        reached = chance.choices(range(len(nodes)), k=chance.randrange(3))
        roots = [nodes[index] for index in reached]
        for index in reached:
            reached.extend(set(edges[index]) - set(reached))
        watchers = [weakref.ref(node) for node in nodes]
        del nodes
        gc.collect(trial % 3)
        assert all(len(watchers[index]().edges) == len(edges[index]) for index in reached)
        gc.collect()
        assert {index for index, watcher in enumerate(watchers) if watcher()} == set(reached)
        del roots


def counts_past_sixteen_bits():
    for outside in (0, 1 << 16):
        node = Node()
        node.inside = [node] * (1 << 16)
        watcher, holder = weakref.ref(node), [node] * outside
        del node
        gc.collect()
        assert (watcher() is not None) == bool(holder)


def frees_a_long_ring():
    gc.collect()
    first = last = []
    for _ in range(300_000):
        last = [last]
    first.append(last)
    assert gc.collect() == 0
    del first, last
    assert gc.collect() == 300_001


def finalizes_once_and_spares_the_resurrected():
    saved = []

    class Phoenix:
        def __del__(self):
            saved.append(self)

    phoenix = Phoenix()
    phoenix.cargo = [phoenix, "whole"]
    del phoenix
    gc.collect()
    assert saved[0].cargo[1] == "whole" and gc.is_finalized(saved[0])
    watcher = weakref.ref(saved.pop())
    gc.collect()
    assert watcher() is None and not saved


def calls_back_only_from_outside_the_garbage():
    calls = []
    node = Node()
    node.cycle, node.inner = node, weakref.ref(node, lambda _: calls.append("inner"))
    outer = weakref.ref(node, lambda reference: calls.append(reference()))
    del node
    gc.collect()
    assert calls == [None] and outer() is None


def leaves_the_frozen_alone():
    node = Node()
    node.cycle, watcher = node, weakref.ref(node)
    gc.freeze()
    del node
    gc.collect()
    assert watcher() is not None and gc.get_freeze_count() > 0
    gc.unfreeze()
    gc.collect()
    assert watcher() is None


def starts_by_itself():
    phases = []
    gc.callbacks.append(lambda phase, _: phases.append(phase))
    kept = [[] for _ in range(5 * gc.get_threshold()[0])]
    gc.callbacks.clear()
    assert kept and phases[:2] == ["start", "stop"]


def references_are_shared_and_called_newest_first():
    node, calls = Node(), []
    references = [weakref.ref(node, lambda _, index=index: calls.append(index)) for index in range(3)]
    proxy, plain = weakref.proxy(node), weakref.ref(node)
    assert weakref.ref(node) is plain is node.__weakref__ and weakref.proxy(node) is proxy
    assert weakref.ref(int) is weakref.ref(int) and weakref.ref(int)() is int
    del node
    assert calls == [2, 1, 0] and references[0].__callback__ is None and "dead" in repr(proxy)


def old_garbage_goes_after_a_large_heap_has_come_and_gone():
    large = [[] for _ in range(5000)]
    gc.collect()
    del large
    node = Node()
    node.own, reference = node, weakref.ref(node)
    gc.collect()
    del node
    thresholds = gc.get_threshold()
    gc.set_threshold(100, 1, 1)
    for _ in range(2000):
        passing = [[] for _ in range(1000)]
        if reference() is None:
            break
    gc.set_threshold(*thresholds)
    assert reference() is None


frees_exactly_the_unreachable()
old_garbage_goes_after_a_large_heap_has_come_and_gone()
counts_past_sixteen_bits()
frees_a_long_ring()
finalizes_once_and_spares_the_resurrected()
calls_back_only_from_outside_the_garbage()
leaves_the_frozen_alone()
starts_by_itself()
references_are_shared_and_called_newest_first()


def what_a_debugging_report_revives_stays_whole():
    class Cycle:
        pass

    class Reviving:
        def write(self, text):
            kept.append(reference())

    cycle, kept = Cycle(), []
    cycle.itself, reference = cycle, weakref.ref(cycle)
    del cycle
    errors, sys.stderr = sys.stderr, Reviving()
    gc.set_debug(gc.DEBUG_COLLECTABLE)
    gc.collect()
    gc.set_debug(0)
    sys.stderr = errors
    assert kept[0].itself is kept[0]


what_a_debugging_report_revives_stays_whole()
print("ok")
