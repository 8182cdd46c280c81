"""Compiled code must behave as the interpreter does. Passes on CPython 3.14, and is run with `RVM_JIT=stress` too."""

import array
import gc
import math
import os
import random
import signal
import sys
import traceback
import warnings
import weakref

HOT = 40 if os.environ.get("RVM_JIT") == "stress" else 12000


def heat(function, *arguments):
    """Calls a function until it is compiled, and checks that its result stays the same."""
    first = function(*arguments)
    for _ in range(HOT):
        assert function(*arguments) == first
    return first


def raises(kind, function, *arguments):
    try:
        function(*arguments)
    except kind as error:
        return error
    raise AssertionError(f"{function.__name__}{arguments} did not raise")


def ints_leave_the_machine_word():
    edges = [0, 1, -1, 2, -7, 63, 2**30, 2**53 + 1, 2**60, -(2**60) - 1, 2**62, 2**63 - 1, -(2**63), 2**64]
    names = "add sub mul floordiv mod and or xor rshift truediv lt eq".split()
    for symbol, name in zip("+ - * // % & | ^ >> / < ==".split(), names):
        for left in edges:
            function = eval(f"lambda a, b: a {symbol} b")
            heat(function, 7, 3) if left in (0, 2**60) else [function(7, 3) for _ in range(40)]
            for right in edges:
                if right > 0 or right < 0 and name != "rshift":
                    assert function(left, right) == getattr(left, f"__{name}__")(right), (left, symbol, right)

    def others(a, b):
        return a << b, a**2, -a, ~a, abs(a), a // 8, a % 8

    heat(others, 5, 2)
    for a in edges:
        assert others(a, 3) == (a * 8, a * a, 0 - a, -1 - a, max(a, -a), a.__floordiv__(8), a.__mod__(8))


def floats_keep_their_edges():
    def work(a, b):
        product = a * b
        return product, product - a, -product, a < b, a <= b, a == b, a != b, not product

    heat(work, 1.5, 2.5)
    nan, inf = math.nan, math.inf
    assert repr(work(nan, 1.0)) == repr((nan, nan, nan, False, False, False, True, False))
    assert repr(work(-0.0, 1.0)) == repr((-0.0, 0.0, 0.0, True, True, False, True, True))
    assert work(1e200, 1e200)[0] == inf and work(1e-160, 1e-160)[0] == 1e-320
    assert work(2**53 + 1, float(2**53))[3:7] == (False, False, False, True)

    for source, bad, kind in [
        ("1.0 / x", 0.0, ZeroDivisionError),
        ("x ** 2", 1e200, OverflowError),
        ("x ** -1.5", 0.0, ZeroDivisionError),
        ("math.sqrt(x)", -1.0, ValueError),
        ("math.sin(x)", inf, ValueError),
        ("int(x)", nan, ValueError),
    ]:
        function = eval(f"lambda x: {source}")
        heat(function, 2.5)
        raises(kind, function, bad)


def a_number_is_boxed_once():
    def same(value):
        return value

    def work(n, given):
        for i in range(n):
            whole, real = i * 1000 + 999, i + 0.5
            twin = real
            if i % 2:
                whole += 1
            pair = [whole, whole]
            assert pair[0] is pair[1] is whole is same(whole) and twin is real and id(real) == id(same(twin))
        best = given
        for i in range(n):
            if i < 0:
                best = i * 1.5
        return best is given and max(given, 0.0) is given and float(given) is given

    assert heat(work, 5, 2.5)


def finalizers_run_at_once_and_see_true_frames():
    log = []

    class Noisy:
        def __del__(self):
            frame = sys._getframe(1)
            log.append((frame.f_code.co_name, frame.f_locals.get("count")))

    def inner(count, holder):
        holder[0] = None
        log.append("after")

    def outer(make):
        log.clear()
        holder = [[make()]]
        inner(len(holder) + 1000, holder)
        return list(log)

    assert heat(outer, list) == ["after"]
    assert heat(outer, Noisy) == [("inner", 1001), "after"]


def an_object_that_is_never_made_still_releases_its_fields():
    class Box:
        def __init__(self, item, size=1.0):
            self.item, self.size = item, size * 2

    class Item:
        pass

    def work(keep):
        item = Item()
        reference = weakref.ref(item)
        box = Box(item)
        del item
        size = box.size
        kept = box if keep else None
        box = None
        return reference() is None, size, kept and list(vars(kept))

    assert heat(work, False) == (True, 2.0, None)
    assert work(True) == (False, 2.0, ["item", "size"])


def inlined_frames_appear_in_tracebacks():
    def divide(a, b):
        scaled = a * 1.5
        return scaled / b

    def middle(b):
        return divide(2, b) + 1

    def outer(b):
        return middle(b)

    heat(outer, 2)
    frames = list(traceback.walk_tb(raises(ZeroDivisionError, outer, 0).__traceback__))
    assert [frame.f_code.co_name for frame, _ in frames] == ["raises", "outer", "middle", "divide"]
    assert frames[-1][1] == divide.__code__.co_firstlineno + 2
    assert dict(frames[-1][0].f_locals) == {"a": 2, "b": 0, "scaled": 3.0}


def a_callee_can_write_its_callers_variables():
    def meddle(is_wanted):
        if is_wanted:
            sys._getframe(1).f_locals["value"] = "changed"

    def work(is_wanted):
        value = [1]
        meddle(is_wanted)
        return value

    assert heat(work, False) == [1] and work(True) == "changed"


def s8_changes_while_hot_are_seen_at_once():
    source = """
LIMIT = 1
def callee(x=1, *, y=10): return x + y
class C:
    def method(self): return 100
    @property
    def size(self): return 1000
def work(change, c=C()):
    total = 0
    for i in range(2):
        total += callee() + c.method() + c.size + LIMIT + len('a')
        change(c)
    return total
"""
    for change, second_turn in [
        ("callee.__code__ = (lambda x, *, y: 0).__code__", 1102),
        ("callee.__defaults__ = (2,)", 1114),
        ("callee.__kwdefaults__['y'] = 20", 1123),
        ("callee = lambda: 0", 1102),
        ("LIMIT = 5", 1117),
        ("len = lambda _: 0", 1112),
        ("C.method = lambda self: 0", 1013),
        ("c.method = lambda: 0", 1013),
        ("c.__class__ = type('D', (C,), {'size': 0})", 113),
        # CPython 3.14 goes on calling the getter that it has freed.
        *[("C.size.__init__(lambda self: 0)", 113)] * hasattr(sys.implementation, "_rvm_version"),
    ]:
        space, pending = {}, []
        exec(source, space)

        def maybe(c):
            if pending:
                space["c"] = c
                exec(pending.pop(), space)

        assert heat(space["work"], maybe) == 2226
        pending.append(change)
        assert space["work"](maybe) == 1113 + second_turn, change


def a_method_outlives_its_removal():
    class C:
        def method(self):
            return 1

    def work(change):
        first = C.method
        change()
        second = first
        first = None
        return second(None)

    heat(work, int)
    assert work(lambda: delattr(C, "method")) == 1


def a_loaded_item_outlives_its_container():
    def work(make):
        items = [make()]
        item, items[0] = items[0], None
        pair = (item, make()[0])
        item = None
        return pair

    assert heat(work, lambda: [[1.5]]) == ([[1.5]], [1.5])


def tracing_can_start_in_compiled_code():
    lines = []

    def tracer(frame, event, _):
        lines.append(frame.f_lineno - frame.f_code.co_firstlineno)
        return tracer

    def start(is_wanted):
        if is_wanted:
            sys._getframe(1).f_trace = tracer
            sys.settrace(lambda *_: None)

    def work(is_wanted):
        start(is_wanted)
        a = 1
        return a

    heat(work, False)
    work(True)
    sys.settrace(None)
    assert lines == [2, 3, 3] and heat(work, False) == 1


def recursion_keeps_its_limit_and_needs_no_native_stack():
    def depth(n):
        return n and depth(n - 1) + 1

    def deepest(n=0):
        try:
            return deepest(n + 1)
        except RecursionError:
            return n

    heat(depth, 3)
    assert len({deepest() for _ in range(20)}) == 1
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(300_000)
    assert depth(200_000) == 200_000
    sys.setrecursionlimit(limit)


def generators_and_handlers_go_on_in_compiled_code():
    def numbers(n):
        total = 0.0
        for i in range(n):
            try:
                total += 1 / (i % 3)
            except ZeroDivisionError:
                total += (yield -1) or 0
            finally:
                total += 1
            yield total
        return n

    def outer():
        yield (yield from numbers(4))

    assert heat(lambda: [item for item in outer()]) == [-1, 1.0, 3.0, 4.5, -1, 5.5, 4]


def sites_see_several_classes():
    class A:
        def __init__(self):
            self.x = 1

        def get(self, more):
            return self.x + more

    class B(A):
        __slots__ = ("x",)

    class C(A):
        def get(self, more):
            return -more

    class D:
        x = 5
        get = A.get

    with_dict = A()
    vars(with_dict)
    things = [A(), B(), C(), D(), with_dict]
    assert heat(lambda: [(thing.x, thing.get(2)) for thing in things]) == [(1, 3), (1, 3), (1, -2), (5, 7), (1, 3)]


def a_list_can_change_under_its_loop():
    def work():
        items, seen = [1, 2, 3], []
        for index, item in enumerate(items):
            seen.append((index, item, items[-1]))
            if item == 1:
                items.append(4)
            elif item == 3:
                items.pop()
        return seen

    assert heat(work) == [(0, 1, 3), (1, 2, 4), (2, 3, 4)]


def slices_and_arrays_keep_their_edges():
    def parts(items, k):
        return items[k:], items[:k:2], items[k::-1], items[1:-1]

    for items in [[1, 2, 3, 4], (1, 2, 3, 4), "abcd", b"abcd"]:
        heat(parts, items, 2)
        for k in (0, -9, 2**62, None, True):
            slices = slice(k, None), slice(None, k, 2), slice(k, None, -1), slice(1, -1)
            assert parts(items, k) == tuple(map(items.__getitem__, slices))
    raises(TypeError, parts, [], 1.0)

    def flip(k, new):
        items = [1, 2, 3]
        items[:k] = new
        return items

    assert heat(flip, 2, [5, 6]) == [5, 6, 3] and flip(2, [5]) == [5, 3] and flip(1, "ab") == ["a", "b", 2, 3]

    def bump(numbers, index, amount):
        numbers[index] = amount
        return numbers[index] + 1

    small = array.array("b", [0, 0])
    assert heat(bump, small, -1, 5) == 6 and bump(array.array("Q", [0]), 0, 2**64 - 1) == 2**64
    assert bump(array.array("f", [0]), 0, 1e300) == math.inf
    raises(OverflowError, bump, small, 0, 128)
    raises(IndexError, bump, small, 2, 1)
    raises(TypeError, bump, small, 0, 1.0)


def super_follows_the_receivers_class():
    class Base:
        def name(self):
            return "base"

    class Left(Base):
        def name(self):
            return "left " + super().name()

    class Right(Base):
        def name(self):
            return "right"

    class Both(Left, Right):
        pass

    def names():
        return Left().name(), Both().name()

    assert heat(names) == ("left base", "left right")
    Base.name = lambda self: "new"
    assert names() == ("left new", "left right")


def delegation_keeps_every_frame():
    def inner(log):
        try:
            while True:
                command = yield [sys._getframe(depth).f_code.co_name for depth in range(4)]
                log.append((command, repr(sys.exception()), [it.gi_running for it in log[0]]))
                if command == "return":
                    return "done"
                if command == "raise":
                    raise KeyError(command)
        finally:
            log.append("left")

    def middle(log):
        try:
            raise IndexError("handled")
        except IndexError:
            yield (yield from inner(log))

    def outer(log):
        try:
            yield from log[0][1]
        except KeyError as error:
            yield [entry.line for entry in traceback.extract_tb(error.__traceback__)]

    def drive(ending):
        log = [[]]
        log[0] += [outer(log), middle(log)]
        chain = log[0][0]
        results = [next(chain), chain.send(1), chain.gi_yieldfrom is log[0][1], chain.gi_frame.f_back]
        return [*results, chain.send(ending), *log[1:], sys.exception()]

    names, seen = ["inner", "middle", "outer", "drive"], ("IndexError('handled')", [True, True])
    start = [names, names, True, None]
    assert heat(drive, "return") == [*start, "done", (1, *seen), ("return", *seen), "left", None]
    lines = ["yield from log[0][1]", "yield (yield from inner(log))", "raise KeyError(command)"]
    assert drive("raise") == [*start, lines, (1, *seen), ("raise", *seen), "left", None]


def a_tracer_that_starts_in_a_delegate_hears_the_others_yield():
    events = []

    def trace(frame, event, _):
        events.append((frame.f_code.co_name, event))

    def inner():
        yield
        sys._getframe(1).f_trace = trace
        sys.settrace(lambda *_: None)
        yield

    def outer():
        yield from inner()

    chain = outer()
    next(chain), next(chain)
    sys.settrace(None)
    assert events == [("outer", "return")]


def generators_are_made_without_a_frame():
    def counting(limit, step=1, *rest, **named):
        yield (lambda: (limit, step, rest, named))()

    async def twice(value):
        return value * 2

    async def add(value):
        return await twice(value) + await twice(value + 0.5)

    def work(n):
        return list(counting(n + 1000)), raises(StopIteration, add(n).send, None).value, sum(i * n for i in (1, 2))

    assert heat(work, 3) == ([(1003, 1, (), {})], 13.0, 9)

    def origin():
        coroutine = twice(1)
        coroutine.close()
        return coroutine.cr_origin

    assert heat(origin) is None
    sys.set_coroutine_origin_tracking_depth(1)
    assert origin()[0][2] == "origin"
    sys.set_coroutine_origin_tracking_depth(0)


def native_calls_take_each_kind_of_argument():
    class Summing:
        def __add__(self, *others):
            return others

    def collect(a, b=2, **named):
        named[a] = b
        return named

    def work(text, n, callees=(collect, lambda a, b=3, c=4: (a, b, c))):
        results = [text.upper(), text.split(",", maxsplit=n), ",".join(text), divmod(n + 1000, 7), str(n), type(n / 2)]
        return [*results, collect(n), Summing() + text, [callee(n) for callee in callees], sorted(text, reverse=True)]

    expected = ["A,B", ["a", "b"], "a,,,b", (143, 0), "1", float, {1: 2}, ("a,b",), [{1: 2}, (1, 3, 4)], list("ba,")]
    assert heat(work, "a,b", 1) == expected
    assert "integer" in str(raises(TypeError, work, "a,b", None))


def short_ranges_are_sliced_like_long_ones():
    for whole in (range(10), range(7, -20, -3), range(0), range(2**31 - 5, 2**31 + 5), range(1, 2**31 - 1, 2**29)):
        for start in (None, -(2**31), -11, -3, 0, 4, 2**31 - 1):
            for stop in (None, -12, -1, 0, 3, 50):
                assert repr(whole[start:stop]) == repr(whole[start:stop:1])


def a_default_outlives_its_function():
    class Owner:
        def method(self, _, default=[1, 2, 3]):
            return default

    def remove(is_due):
        for _ in ():
            pass
        if is_due:
            del Owner.method

    def work(owner, is_due):
        result = owner.method(remove(is_due))
        return result, [7, 8]

    heat(work, Owner(), False)
    assert work(Owner(), True) == ([1, 2, 3], [7, 8])


def a_square_is_what_pow_gives():
    def square(x):
        return x**2

    heat(square, 1.5)
    values = [math.sqrt(n) for n in range(20_000)]
    assert list(map(square, values)) == [pow(value, 2) for value in values]


def no_signal_is_lost_in_a_lookup():
    if not hasattr(signal, "setitimer"):
        return
    arrived = []

    def handler(*_):
        arrived.append(True)
        raise KeyError

    def spin(table, key, pairs):
        for _ in range(100):
            assert table[key] and key not in pairs

    def wait(*arguments):
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        while not arrived:
            spin(*arguments)

    arguments = {tuple(range(20)): True}, tuple(range(20)), [(*range(19), 0)]
    for _ in range(100):
        spin(*arguments)
    earlier = signal.signal(signal.SIGALRM, handler)
    for _ in range(20):
        raises(KeyError, wait, *arguments)
        arrived.clear()
    signal.signal(signal.SIGALRM, earlier)


def variables_and_items_end_from_the_last():
    ended = []

    class Noted:
        def __init__(self, name):
            self.name = name

        def __del__(self):
            ended.append(self.name)

    def variables():
        first = Noted("a")
        _second = Noted("b")
        _third = Noted("c")
        _again = first

    def containers():
        _items = (Noted("d"), Noted("e"), [Noted("f"), Noted("g")])

    def work():
        ended.clear()
        variables()
        containers()
        return "".join(ended)

    assert heat(work) == "cbagfed"


def an_instance_is_not_taken_for_a_tuple_of_classes():
    class Not:
        def __init__(self, other):
            self.other = other

        def __instancecheck__(self, value):
            return not isinstance(value, self.other)

    assert heat(lambda: isinstance(1, Not(int))) is False


def isinstance_asks_for_the_class_at_the_first_miss():
    class Proxy:
        @property
        def __class__(self):
            raise ZeroDivisionError

    assert heat(lambda: type(raises(ZeroDivisionError, lambda: isinstance(Proxy(), (str, Proxy))))) is ZeroDivisionError


def a_borrowed_dict_descriptor_checks_its_owner():
    class Owner:
        pass

    class Other:
        borrowed = Owner.__dict__["__dict__"]

    other = Other()
    other.__dict__["x"] = 1

    def read():
        try:
            return other.borrowed
        except TypeError:
            return "refused"

    assert heat(read) == "refused"


def iterators_of_pairs_keep_no_old_item():
    class Item:
        pass

    def by_key(items):
        alive = 0
        for key, item in items.items():
            items[key] = None
            alive += key > 1 and references[key - 2]() is not None
        return alive

    def by_position(items):
        alive = 0
        for position, item in enumerate(items):
            items[position] = None
            alive += position > 1 and references[position - 2]() is not None
        return alive

    for count_alive, gather in [(by_key, lambda items: dict(enumerate(items))), (by_position, list)]:
        items = [Item() for _ in range(20 * HOT)]
        references, items = list(map(weakref.ref, items)), gather(items)
        assert count_alive(items) == 0


def more_values_than_registers_survive_moves_and_calls():
    """The expected values come from the same statements on globals, which stay in memory."""
    for seed in range(12):
        choices = random.Random(seed)
        ints, floats = ([f"{kind}{number}" for number in range(choices.randint(4, 20))] for kind in "if")
        lines = [f"{name} = {number}" for number, name in enumerate(ints)]
        lines += [f"{name} = {number}.5" for number, name in enumerate(floats)] + ["for n in range(3):"]
        for _ in range(16):
            (a, b, c), (x, y, z) = choices.sample(ints, 3), choices.sample(floats, 3)
            forms = [
                f"{a}, {b}, {c}, {x}, {y}, {z} = {b}, {c}, {a}, {z}, {x}, {y}",
                f"{a} = ({b} << ({c} & 7)) % 1009 - {c} // (({a} & 15) + 1)",
                f"{x} = math.sin({y}) * {z} + ({a} >> n)",
                f"if {x} < {y}: {a}, {b}, {x} = {b}, {a} ^ n, {y} / 3",
                f"for {a} in range({b} & 3): {c} += len(str({a})); {x} -= {z}",
            ]
            lines.append(" " + choices.choice(forms))
        lines.append(f"result = {', '.join(ints + floats)}")
        space = {"math": math}
        exec("\n".join(lines), space)
        exec("\n ".join(["def work():", *lines, "return result"]), space)
        assert heat(space["work"]) == space["result"], seed


def array_items_keep_their_types_and_errors():
    def copy(items, source, target):
        items[target] = items[source]
        return items[target]

    def store(items, value):
        items[0] = value
        return items[0]

    assert heat(copy, array.array("b", [1, -2]), -1, 0) == -2
    assert copy(array.array("Q", [2**64 - 1, 0]), 0, 1) == 2**64 - 1
    assert copy(array.array("w", "ab"), 0, 1) == "a"
    raises(IndexError, copy, array.array("b", [1]), 0, 1)
    assert repr(heat(store, array.array("d", [0]), 3)) == "3.0"
    raises(OverflowError, store, array.array("b", [0]), 128)
    raises(TypeError, store, array.array("b", [0]), 1.5)


def long_arguments_survive_a_miss():
    space = {"items": [type("Kind", (), {f"a{number}": number for number in range(300)})() for _ in range(9)]}
    exec(f"def work(): return [{' + '.join(f'it.a{number}' for number in range(300))} for it in items]", space)
    assert [space["work"]() for _ in range(5)] == [[sum(range(300))] * 9] * 5


def floats_that_others_hold_are_not_overwritten():
    class Body:
        pass

    def work():
        body, items = Body(), [math.sqrt(4)]
        body.x = math.sqrt(9)
        kept = [body.x, items[0]]
        for _ in range(3):
            body.x += 1.0
            items[0] *= 2.0
        return kept, body.x, items

    assert heat(work) == ([3.0, 2.0], 6.0, [16.0])


def a_dict_that_grows_in_a_loop_says_so():
    def total(items, grows_at):
        result = 0
        for key, value in items.items():
            result += key * value
            if key == grows_at:
                items[-1] = 0
        return result

    assert heat(total, {1: 2, 3: 4}, 0) == 14
    assert "changed size" in str(raises(RuntimeError, total, {1: 2, 3: 4}, 1))


def compiled_code_keeps_nothing_alive():
    space = {}
    exec("class C:\n def f(self): return g()\ndef g(): return 1\ndef work(): return C().f()", space)
    heat(space["work"])
    references = [weakref.ref(it) for it in (space["C"], space["g"], space["g"].__code__, space["work"].__code__)]
    del space
    gc.collect()
    assert [reference() for reference in references] == [None] * 4


def a_number_waits_on_the_stack_while_its_generator_is_compiled():
    def add(first):
        number = first + 100000
        yield number + (yield)

    waiting = [add(first) for first in range(HOT)]
    for generator in waiting:
        next(generator)
    assert [generator.send(2) for generator in waiting] == [first + 100002 for first in range(HOT)]


def a_handler_that_nothing_reaches_may_yield():
    def twice():
        try:
            pass
        finally:
            yield from (1, 2)

    assert heat(lambda: list(twice())) == [1, 2]


def handlers_nest_and_let_go_of_their_exceptions():
    ended = []

    class Mortal(Exception):
        def __del__(self):
            ended.append(repr(sys.exception()))

    def work(pattern):
        ended.clear()
        seen = []
        for number in range(2):
            try:
                raise KeyError(number)
            except (IndexError, KeyError):
                try:
                    raise Mortal
                except pattern:
                    seen.append(repr(sys.exception().__context__))
                seen.append(len(ended))
            seen.append(sys.exception())
        return seen + ended

    assert heat(work, Mortal) == ["KeyError(0)", 1, None, "KeyError(1)", 2, None, "KeyError(0)", "KeyError(1)"]
    assert type(raises(TypeError, work, (Mortal, int)).__context__) is Mortal
    raises(Mortal, work, ())
    assert sys.exception() is None


def a_lowered_recursion_limit_reaches_inlined_calls():
    def inner():
        return 1

    def middle():
        return inner()

    def work(limits):
        for limit in limits:
            sys.setrecursionlimit(limit)
            middle()

    usual, depth = sys.getrecursionlimit(), len(traceback.extract_stack())
    try:
        raises(RecursionError, work, [usual] * HOT * 4 + [depth + 3])
    finally:
        sys.setrecursionlimit(usual)


def deep_nests_of_unmade_objects_are_made_in_time():
    wrap = "def wrap(it): return " + "(" * 30 + "it" + ",)" * 30
    space = {}
    steps = "   it = wrap(it)\n" * 150
    exec(f"{wrap}\ndef work(n):\n for i in range(n):\n  if i < 3:\n   it = i\n{steps} return it", space)
    nest, depth = space["work"](HOT * 8), 0
    while type(nest) is tuple:
        (nest,), depth = nest, depth + 1
    assert (nest, depth) == (2, 4500)


def a_key_that_collides_with_a_name_is_compared_only_by_the_program():
    callers = set()

    class Impostor:
        def __hash__(self):
            return hash("abs")

        def __eq__(self, other):
            callers.add(sys._getframe(1).f_lineno)
            return False

    space = {Impostor(): 0}
    exec("def work():\n pass\n return abs(-1)", space)
    assert heat(space["work"]) == 1
    assert callers == {3}


def a_key_that_collides_with_an_attribute_sees_true_frames():
    # This comes last, since nothing is compiled afterwards.
    callers = set()

    class Impostor:
        def __hash__(self):
            return hash("__class__")

        def __eq__(self, other):
            callers.add(sys._getframe(1).f_code.co_name)
            return False

    def check(value):
        return isinstance(value, int)

    def work(value):
        type(value).changed = 1
        return check(value)

    with warnings.catch_warnings(action="ignore"):
        odd = type("Odd", (), {Impostor(): 0})()
    callers.clear()
    assert heat(work, odd) is False
    assert callers == {"check"}, callers


for case in [it for it in list(globals().values()) if type(it) is type(heat) and not it.__code__.co_argcount]:
    case()
print("ok")
