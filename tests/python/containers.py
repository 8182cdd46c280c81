"""Lists, tuples, dicts and sets: sorting, slicing, order, and changes made in the middle of an operation."""

import itertools
import pickle


def raises(kind, action):
    try:
        action()
    except kind as error:
        return str(error)
    raise AssertionError(f"{kind.__name__} was not raised")


def scrambled(count, modulus):
    state = count
    for _ in range(count):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        yield (state >> 33) % modulus


def test_sorting_is_stable_for_every_kind_of_key():
    kinds = [
        lambda n: n - 50,
        lambda n: (n - 50) * 2**62,
        lambda n: (n - 50) / 4 if n % 2 else (n - 50) // 4,
        lambda n: -0.0 if n % 2 else 0.0,
        lambda n: "a" * (n % 11) + chr(250 + n % 9) + str(n),
        lambda n: (n % 7, str(n)),
        lambda n: (n % 3,) * (n % 4),
    ]
    for count, make, reverse in itertools.product([0, 1, 2, 63, 65, 1000], kinds, [False, True]):
        noise = list(scrambled(count, 100))
        for numbers in [noise, sorted(noise[::2]) + sorted(noise[1::2], reverse=True)]:
            keys = [make(n) for n in numbers]
            order = sorted(range(count), key=keys.__getitem__, reverse=reverse)
            assert set(order) == set(range(count))
            for a, b in itertools.pairwise(order):
                assert a < b if keys[a] == keys[b] else (keys[a] < keys[b]) != reverse


def test_a_failed_or_fickle_sort_loses_no_item():
    class Fickle:
        def __lt__(self, other):
            return next(answers)

    items = [Fickle() for _ in range(500)]
    before = set(items)
    answers = scrambled(10**5, 2)
    items.sort()
    answers = scrambled(2000, 2)
    raises(StopIteration, items.sort)
    assert set(items) == before
    assert raises(ValueError, lambda: items.sort(key=lambda item: items.append(1) or 0)) == "list modified during sort"
    assert set(items) == before


def test_slices_select_the_same_positions_as_ranges():
    bounds = [None, -9, -2, 0, 1, 4, 9]
    for start, stop, step in itertools.product(bounds, bounds, [None, -3, -1, 2, 2**70]):
        chosen = range(6)[start:stop:step]
        items = list(range(6))
        assert items[start:stop:step] == list(chosen) and tuple(items)[start:stop:step] == tuple(chosen)
        items[start:stop:step] = [~n for n in chosen]
        assert items == [~n if n in chosen else n for n in range(6)]
        del items[start:stop:step]
        assert items == [n for n in range(6) if n not in chosen]


def test_hashes_and_set_order_are_the_usual_ones():
    assert hash((1, 2.5, (3,))) == 3112700724483305790
    assert hash(frozenset({1, 2, 300})) == -1391273711564157077
    assert hash(slice(1, 2, 3)) == -2340833382717974474
    assert list(set(range(0, 400, 37)) - {74} | {8, 1000}) == [0, 259, 37, 296, 8, 1000, 333, 111, 370, 148, 185, 222]


def test_a_comparison_may_empty_the_container():
    class Vandal:
        def __hash__(self):
            return 1

        def __eq__(self, other):
            victim.clear()
            return False

    for make in [list, set, dict.fromkeys]:
        victim = []
        victim = make([Vandal(), Vandal(), *range(20)])
        assert Vandal() not in victim and not victim


def test_a_copied_dict_is_whole_and_can_grow():
    for size, popped, deleted in itertools.product([3, 5, 6, 100], range(3), range(2)):
        table = {n * 8: n for n in range(size)}
        for _ in range(popped):
            table.popitem()
        if deleted:
            del table[0]
        copy, added = table.copy(), [(~n, n) for n in range(200)]
        assert table == copy and 1 not in copy
        copy.update(added)
        assert list(copy.items()) == list(table.items()) + added


def test_iterators_resume_after_pickling():
    table = dict.fromkeys("abc", 1)
    for make in [
        lambda: iter([1, 2, 3]),
        lambda: reversed([1, 2, 3]),
        lambda: reversed((1, 2, 3)),
        lambda: iter({1, 2, 3}),
        lambda: reversed(table.items()),
        lambda: enumerate("abc", 2**63 - 2),
        lambda: zip("abc", table.values(), strict=True),
        lambda: map(pow, [1, 2, 3], [3, 2, 1]),
    ]:
        iterator = make()
        next(iterator)
        assert list(pickle.loads(pickle.dumps(iterator))) == list(make())[1:]


def test_sum_compensates_for_rounding():
    assert sum([0.1] * 10) == 1.0 and sum([1e100, 1, -1e100, 1j]) == 1 + 1j
    assert sum([2**62] * 4) == 2**64


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
print("ok")
