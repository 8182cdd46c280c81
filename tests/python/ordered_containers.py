"""Deques, ordered dicts, caches and the combinatoric iterators agree with plain models of them."""

import functools
import itertools
import random
from collections import OrderedDict, deque

chance = random.Random(2)


def deque_agrees_with_a_list():
    items, model = deque(), []
    for step in range(5000):
        index = chance.randrange(-len(model) - 2, len(model) + 2)
        match chance.randrange(5):
            case 0 | 1:
                items.insert(index, step)
                model.insert(index, step)
            case 2 if model:
                del items[index % len(model)], model[index % len(model)]
            case 3 if model:
                items.rotate(index)
                cut = -index % len(model)
                model = model[cut:] + model[:cut]
            case 4:
                items.reverse()
                model.reverse()
        assert list(items) == model
    items.extend(range(10_000))
    assert [items.popleft() for _ in range(len(items))] == model + list(range(10_000))
    assert list(deque("abc", 7) * 1000) == list("cabcabc")


def ordered_dict_agrees_with_a_list():
    ordered, model = OrderedDict(), []
    for _ in range(20_000):
        key, last = chance.randrange(40), chance.random() < 0.5
        if key not in model:
            ordered[key] = -key
            model.append(key)
        elif chance.random() < 0.3:
            assert ordered.popitem(last)[0] == model.pop(-1 if last else 0)
        else:
            ordered.move_to_end(key, last)
            model.remove(key)
            model.insert(len(model) if last else 0, key)
        assert list(ordered) == model and all(ordered[key] == -key for key in model)
        assert list(reversed(ordered.values())) == [-key for key in reversed(model)]


def cache_forgets_the_least_recently_used():
    cached, model = functools.lru_cache(5)(lambda key: [key]), []
    for _ in range(2000):
        key, hits = chance.randrange(9), cached.cache_info().hits
        assert cached(key) == [key] and cached.cache_info().hits == hits + (key in model)
        model = [*(other for other in model if other != key), key][-5:]


def arrangements_are_filtered_products():
    for size, chosen in itertools.product(range(5), repeat=2):
        every = list(itertools.product(range(size), repeat=chosen))
        distinct = [row for row in every if len(set(row)) == chosen]
        assert every == sorted(set(every)) and len(every) == size**chosen
        assert list(itertools.permutations(range(size), chosen)) == distinct
        assert list(itertools.combinations(range(size), chosen)) == [row for row in distinct if [*row] == sorted(row)]
        rising = [row for row in every if [*row] == sorted(row)]
        assert list(itertools.combinations_with_replacement(range(size), chosen)) == rising


deque_agrees_with_a_list()
ordered_dict_agrees_with_a_list()
cache_forgets_the_least_recently_used()
arrangements_are_filtered_products()
print("ok")
