"""What every program starts with, and the changes that it makes to that while it runs."""

from .grammar import alternatives

# This is text, since each program needs classes and functions of its own to spoil.
PRELUDE = """
import builtins, gc, math, sys
from _weakref import ref
nan, inf = math.nan, math.inf
class Failure(Exception): pass
class Whole(int): pass
class Real(float):
    def __add__(self, other): return 0.25
class Row(list): pass
class Root:
    __slots__ = ()
    scale = $small
    def __init__(self, a, b=2):
        self.a = a
        self.b = b
    def __repr__(self): return f'{type(self).__name__}({getattr(self, "a", ...)!r}, {getattr(self, "b", ...)!r})'
    def get(self, k=1): return self.a + k
    @property
    def size(self): return self.a - self.b
    @size.setter
    def size(self, value): self.b = value
    @classmethod
    def build(cls, a): return cls(a, $small)
    @staticmethod
    def twice(a): return a + a
    def __add__(self, other): return self.a + other
    def __radd__(self, other): return other - self.b
    def __lt__(self, other): return self.a < other.a
    def __getitem__(self, at): return self.a if at & 1 else self.b
    def __setitem__(self, at, value): self.a = value
    def __call__(self, a): return self.get(a)
    __iter__ = None
class Base(Root): pass
class Other(Base):
    scale = $float
    def get(self, k=3): return self.b - k
class Child(Base):
    def __init__(self, a, b=5): super().__init__(b, a)
    def get(self, k=2): return super().get(k) * self.scale
class Sibling(Base):
    def __init__(self, a, b=0.5):
        self.b = b
        self.a = a
    @property
    def size(self): return super().size + 1
    @size.setter
    def size(self, value): self.a = value
class Slotted(Root):
    __slots__ = ('a', 'b', '__weakref__')
class Mortal:
    def __init__(self, a): self.a = a
    def __repr__(self): return 'Mortal'
    def __del__(self): note(('finalized', self.a))
class Spy:
    def __init__(self, a): self.a = (a, where(), sys._getframe(1).f_lineno)
    def __add__(self, other): return where(), sys._getframe(1).f_locals.get('i'), other
class Guard:
    def __init__(self, swallows): self.swallows = swallows
    def __enter__(self): return 'entered'
    def __exit__(self, kind, error, traceback):
        note(('left', kind))
        return self.swallows
    async def __aenter__(self): return await Pause('entering')
    async def __aexit__(self, *details): return self.__exit__(*details)
class Pause:
    def __init__(self, value): self.value = value
    def __await__(self):
        yield self.value
        return self.value
settings = type(sys)('settings')
settings.level = $small
watchers = []
def collect():
    # The order in which garbage is finalized is undefined.
    start = notes.__len__()
    gc.collect()
    notes[start:] = sorted(notes[start:], key=ascii)
def same(a): return a
def first(a, b): return a
def helper(a, b=$small, *, c=$float): return a + b - c
def rival(a, b=4, *, c=1): return b - a + c
def gather(*parts, **named): return parts[-1] - named['z']
def adder(a): return lambda b: a + b
shifted = adder($small)
def descend(depth, a): return descend(depth - 1, a + 1) if depth else a
def fragile(a, turn):
    if turn % 5 == 2: raise Failure(a)
    return a
def where(): return sys._getframe(1).f_code.co_name, sys._getframe(1).f_lineno, sys._getframe(2).f_lineno
def peek(name): return sys._getframe(1).f_locals.get(name, 'unbound')
def poke(name, value): sys._getframe(1).f_locals[name] = value
def watched(a):
    watchers.append(ref(a, lambda _, number=len(watchers): note(('cleared', number))))
    return a
def count(a):
    try:
        yield a
        yield a + 1
    finally:
        note('counted')
async def wait(a): return await Pause(a)
async def stream(a):
    yield a
    yield await Pause(a - 1)
def resume(generator, value):
    try: return generator.send(value)
    except StopIteration as stop: return 'returned', stop.value
def interrupt(generator, error):
    try: return generator.throw(error)
    except Exception as raised: return failure(raised)
def suspended(generator):
    frame = generator.gi_frame
    return frame and (frame.f_lineno, frame.f_locals.get('x'), frame.f_locals.get('i'))
def finish(coroutine):
    try:
        while True: note(coroutine.send(None))
    except StopIteration as stop: return stop.value
def store(name, value): globals()[name] = value
N, X, Make = $small, $float, Base
P, Q, S = $small, $float, $items
"""

# `P`, `Q` and `S` are the arguments. Each change is one line, so that it can stand anywhere.
CHANGES = alternatives("""
    store('P', $edge) ; store('P', $edge) ; store('P', $edge - 20) ; store('P', $small) ; store('P', True)
    store('P', Whole(6)) ; store('Q', $extreme) ; store('Q', $extreme) ; store('Q', $edge) ; store('Q', $small)
    store('Q', $float) ; store('Q', Real(1.5)) ; store('S', $items) ; store('S', $items) ; store('S', $items[:2])
    store('N', $edge) ; store('N', $small) ; store('X', $extreme) ; store('X', $edge) ; store('X', $float)
    store('Make', $class) ; store('Make', $class) ; store('Make', Other) ; store('helper', rival)
    settings.level = $float ; settings.__dict__['level'] = $edge ; $class.scale = $float ; Root.scale = $edge
    $class.get = lambda self, k=7: self.b + k ; Root.get = lambda self, k=0: k - self.a ; Other.get = Root.get
    $class.get = staticmethod(lambda k=1: k) ; $class.twice = lambda self, a: a - self.a
    $class.size = property(lambda self: self.b, lambda self, value: None) ; Base.size = $small
    Sibling.a = property(lambda self: 11, lambda self, value: note('set')) ; $class.extra = $float
    Child.__bases__ = (Other,) ; Child.__bases__ = (Sibling,) ; Sibling.__bases__ = (Other,)
    kept.__class__ = Other ; kept.__class__ = Sibling ; kept.get = lambda k=0: k ; kept.__dict__ = {'b': 1, 'a': 2.5}
    $class.__add__ = lambda self, other: other ; $class.__radd__ = lambda self, other: self.a
    $class.__getitem__ = lambda self, at: at ; $class.__bool__ = lambda self: self.a > 2 ; $class.__len__ = lambda _: 0
    $class.__call__ = lambda self, a: -a ; $class.__lt__ = lambda self, other: 0 ; $class.__getattr__ = lambda *_: 9
    Base.__setattr__ = lambda self, name, value: object.__setattr__(self, name, 4 if name == 'b' else value)
    Other.__getattribute__ = lambda self, name: 8 if name == 'b' else object.__getattribute__(self, name)
    $class.__del__ = lambda self: note('ended') ; Mortal.__del__ = lambda self: note('replaced')
    $class.__init__ = Sibling.__init__ ; Base.__new__ = lambda cls, *_, **__: object.__new__(cls)
    helper.__defaults__ = ($float,) ; helper.__kwdefaults__ = {'c': $edge} ; helper.__kwdefaults__['c'] = $small
    Root.get.__defaults__ = ($edge,) ; Root.__init__.__defaults__ = ($float,) ; helper.__code__ = rival.__code__
    Root.size.fget.__code__ = (lambda self: self.b).__code__ ; Root.__add__.__code__ = (lambda _, b: b).__code__
    shifted.__closure__[0].cell_contents = $float ; count.__code__ = (lambda a: (yield a)).__code__
    builtins.abs = lambda a: a ; builtins.min = max ; store('max', min) ; store('abs', lambda a: -a)
    store('len', lambda a: a.__len__() + 1) ; builtins.isinstance = lambda a, b: False ; globals().pop('abs', None)
""")

# The clock is `turn`. A change comes once in `PACE` turns at most, which lets one text serve a short run and a long.
DRIVER = """
kept = Base(1, 2)
def main():
    for turn in range($steps * PACE):
        step = -1 if turn % PACE else turn // PACE
        if step >= 0: change(step)
        kept.a, kept.b = turn % 9, Q
        $calls
        watchers.clear()
        flush()
main()
"""

CALL = """
try:
    note($call)
except Exception as error:
    note(('escaped', failure(error)))
""".strip()
