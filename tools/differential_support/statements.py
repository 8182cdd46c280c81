"""The statements of generated functions, in families that a function takes or leaves together.

`$block` is a nested block, and `$body` one that is the body of a loop. `$own` is a name that no other statement has.
Every loop is over something short that its body cannot lengthen without limit.
"""

from .grammar import Rules, alternatives, blocks

SIMPLE: Rules = {
    "numbers": alternatives("""
        $integer_variable = $int ; $integer_variable += $int ; $integer_variable -= $small ; $integer_variable ^= $int
        $integer_variable *= p ; $number_variable = $number ; $number_variable += $number ; $number_variable *= q
        i, j = j, $int ; x, y = y, x ; x = y = $number ; x = (j := $int) ; v = $any
    """),
    "containers": alternatives("""
        t = $sequence ; s = $sequence ; l[$index] = $number ; l[$index] += $number ; d[$key] = $number ; d['a'] += $int
        if len(l) < 7: l.append($number) ; if len(l) > 4: x = l.pop() ; x, y = $number, $number ; v, *t = $sequence
        v, _, _ = $sequence ; l[1:2] = [$number] ; v = d.pop('b', None) ; l = [x, y, $int] ; v = $sequence[$index]
    """),
    "instances": alternatives("""
        $instance_variable.$field = $number ; $instance_variable.$field += $number ; $instance_variable = $instance
        o, u = u, o ; o[$int] = $number ; o.size = $number ; x = $instance.get($number) ; y = $instance.size
        if type(u) is not Slotted: u.extra = $number ; if type(o) is not Slotted: o.__dict__['a'] = $number
        if type(u) is Child: u.__class__ = Sibling ; if hasattr(u, 'extra'): del u.extra
    """),
    "notes": alternatives("note($any) ; note(($int, $number)) ; note($test)"),
    "frames": alternatives("""
        note(sys._getframe().f_lineno) ; note(where()) ; note(peek('x')) ; note(peek('i')) ; note(peek('u'))
        poke('x', $number) ; poke('j', $int) ; sys._getframe().f_locals['y'] = $number ; note(locals().get('t'))
        x = y + (poke('y', $number) or y) ; note(sys._getframe().f_locals['j']) ; note(Spy($int).a) ; note(Spy(0) + x)
    """),
    "identity": alternatives("""
        v = x = $number; note(v is x) ; x = $number; note(same(x) is x) ; i = $int; v = (i, i); note(v[0] is v[1])
        y = $number; l[0] = y; note(l[0] is y) ; x = $number; note(Base(x, x).a is x) ; j = $int; note(id(j) == id(j))
        x = $number; v = [x, x]; note(v[1] is x) ; v = ($int, $number); d['v'] = v; note(d.pop('v') is v)
        x = y = $number; note(peek('x') is y) ; u = $instance; v = (u, 1); note(v[0] is u)
        u = $instance; note((u.a, u is kept)) ; v = Mortal($int); note((v, (v := None))) ; x = x + (x := $number)
        v = str($int); note(f'{v}{(v := None)}') ; u = $instance; y = u.get((u := $instance).b)
    """),
    "lifetimes": alternatives("""
        v = Mortal($int) ; v = None ; Mortal($int) ; x = Mortal($number).a ; v = (Mortal(1), Mortal(2)) ; note('alive')
        v = watched($instance) ; u = watched(Base($int, $number)) ; same(Mortal($int)); note('after')
        d['m'] = Mortal($int); d['m'] = 0; note('stored') ; y = first($number, Mortal(3)) ; v = [Mortal(i), v][0]
        u.b = Mortal($int); u.b = $small ; v = Mortal(j); del v; v = x ; v = Base(Mortal(4), x).b
        collect() ; v = (u, [x]); collect(); note(v) ; x = first($number, [Base(o, x), collect()])
    """),
    "exceptions": alternatives("""
        if turn % 7 == 3 and $test: raise $error($int) ; x = fragile($number, turn) ; assert turn % 11 or $test
        note(type(sys.exception())) ; if turn % 13 == 5: del y
    """),
}

COMPOUND: Rules = {
    "numbers": blocks("""
if $test:
    $block

if $test:
    $block
else:
    $block

for $own in range(turn % 5):
    i += $own
    $body

for j in range(p, p + 3):
    $body

for j in range(N + 4, N, -2):
    $body
else:
    $block

$own = 4
while ($own := $own - 1) > 0 and $test:
    $body
"""),
    "containers": blocks("""
for v in $sequence:
    $body

for x in l:
    $body

$own = {'a': Mortal($int), 1: $number}
for v in $own.values():
    $own = None
    $body

for j, (v, y) in enumerate(zip(s, l)):
    $body

for v, x in list(d.items()):
    $body

match $any:
    case int(j) if $test:
        $block
    case [v, _, *t]:
        $block
    case Base(a=x) | float(x):
        $block
"""),
    "exceptions": blocks("""
try:
    $block
except $caught as error:
    note(failure(error))
    $block

try:
    $block
finally:
    $sealed

try:
    x = fragile($number, turn)
except Failure as error:
    if turn & 1: raise $error(1) from error
    $block
else:
    $block

with Guard($test) as v:
    $block
"""),
    "closures": blocks("""
def $own(a, b=$int):
    nonlocal x
    x = a + b
    return $number
y = $own($number)

$own = lambda: (i, y)
$block
note($own())
"""),
    "generators": blocks("""
for x in $generator:
    $body

$own = $generator
note(next($own, None))
$block
note(resume($own, $int))

$own = $generator
note(next($own, None))
note(interrupt($own, $error(2)))

$own = $generator
note(next($own, None))
note(suspended($own))
$own = None

$own = $generator
for x in $own:
    $own = None
    $body

v = iter(s)
v.__length_hint__()
for v in v:
    $body

v = $generator
note([v for v in v])

note(list($generator))

note(finish($coroutine))
"""),
}

# What only one sort of function may do.
SUSPENSIONS: Rules = {
    "generator": alternatives("""
        yield $number ; v = yield $int ; v = yield from $generator ; x = $int + ((yield y) or 1)
    """),
    "coroutine": [
        *alternatives("v = await Pause($any) ; v = await $coroutine ; x = $number + await Pause($number)"),
        "async with Guard($test):\n    $block",
        "async for x in stream($number):\n    $body",
    ],
}
