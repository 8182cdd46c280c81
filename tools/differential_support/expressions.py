"""The expressions of generated programs, by the kind of their value.

Each variable keeps to one kind, so that most operations succeed, and changes its type within that kind:

    p, i, j, N   integers        s, t   strs, tuples and lists     o, u   instances
    q, x, y, X   any numbers     l, d   a list and a dict          v      anything

Values stay small because `p`, `q`, `N` and `X` are never computed, and every product has one of them, a literal or a
remainder as a factor. Sequences are only compared with literals, since a NaN in one would make identity matter.
"""

from .grammar import Rules, alternatives

WIDTHS = 30, 31, 32, 53, 60, 62, 63, 64
EDGES = [sign * 2**bits + off for bits in WIDTHS for sign in (1, -1) for off in (-2, -1, 0, 1)]

# What is left when an expression may nest no deeper.
LEAVES: Rules = {
    "int": alternatives("i ; j ; p ; i ; j ; N ; $small ; $small ; $edge ; turn"),
    "number": alternatives("x ; y ; q ; x ; y ; X ; i ; p ; $float ; o.a ; u.b"),
    "test": alternatives("i < j ; x > y ; turn & 1 ; turn % 3 ; v ; v is None ; p ; q <= i"),
    "sequence": alternatives("s ; t ; l ; $items"),
    "instance": alternatives("o ; u"),
    "any": alternatives("v ; i ; x ; s ; o ; None"),
}

VALUES: Rules = {
    "small": alternatives("0 ; 1 ; 1 ; 2 ; 3 ; 5 ; 7 ; (-1) ; (-3) ; 255 ; 257 ; 1000"),
    "edge": [f"({edge})" for edge in EDGES],
    "divisor": alternatives("1 ; 2 ; 3 ; 7 ; 8 ; (-1) ; (-2) ; (-5) ; 1024 ; 4294967311 ; (p or 1) ; (N or 1) ; p"),
    "shift": alternatives("0 ; 1 ; 3 ; 29 ; 31 ; 33 ; 60 ; 63 ; 64 ; (turn % 70)"),
    "float": alternatives("0.0 ; (-0.0) ; 0.5 ; 1.0 ; (-2.5) ; 0.1 ; 3.0 ; 1e3 ; 9007199254740992.0"),
    "extreme": alternatives("nan ; inf ; -inf ; -0.0 ; 1e308 ; 5e-324 ; 2.0**63 ; -2.0**63 ; 2.0**53 ; 2.0**60"),
    "items": alternatives("""
        'abc' ; 'h\\xe9llo' ; 'a\\u20acz' ; '\\U0001f40dxy' ; (1, 2, 3) ; (0.5, 'k', None)
        [4, 5, 6] ; [1.5, -0.0, 2 ** 62, 7] ; b'xyz' ; Row([3, 2, 1])
    """),
    "index": alternatives("0 ; 1 ; -1 ; -2 ; i % 3 ; turn % 3 ; -(j & 1) ; p % 4"),
    "bound": alternatives("None ; 0 ; 1 ; 2 ; -1 ; 9 ; p ; i ; j % 4"),
    "key": alternatives("'a' ; 'b' ; 1 ; 1.0 ; True ; i % 3 ; (1, j & 1)"),
    "order": alternatives("< ; <= ; == ; != ; > ; >="),
    "class": alternatives("Base ; Child ; Sibling ; Slotted ; Make ; Make"),
    "type": alternatives("int ; float ; str ; (tuple, list) ; bool ; Base ; Child ; Other ; Make"),
    "error": alternatives("ValueError ; KeyError ; Failure ; Failure ; ZeroDivisionError ; StopIteration"),
    "caught": alternatives("Exception ; Failure ; (ArithmeticError, LookupError) ; (TypeError, ValueError)"),
    "integer_variable": alternatives("i ; j"),
    "number_variable": alternatives("x ; y"),
    "instance_variable": alternatives("o ; u"),
    "field": alternatives("a ; b"),
}

BRANCHES: Rules = {
    "int": alternatives("""
        ($int + $int) ; ($int - $int) ; ($int + $small) ; ($int - 1) ; ($int * p) ; ($int * $small) ; (N * $int)
        ($int // $divisor) ; ($int % $divisor) ; ($int << $shift) ; ($int >> $shift) ; (-$int) ; (~(+$int))
        ($int & $int) ; ($int | $int) ; ($int ^ $int) ; abs($int) ; min($int, $int) ; max($int, $int)
        len($sequence) ; len(d) ; ($int if $test else $int) ; ($int or $int) ; ($int and $int) ; ($test and 1 or 0)
        int($number) ; (($int % $divisor) ** 2) ; ($int $order $int) ; divmod($int, $divisor)[1]
        sum([e + $int for e in range(3)]) ; sum(e ^ p for e in ($int, $int)) ; same($int) ; ($int, $int)[turn & 1]
    """),
    "number": alternatives("""
        ($number + $number) ; ($number - $number) ; ($number * q) ; ($number * $float) ; (X * $number) ; $int
        ($number / $divisor) ; ($number / ($number or 2)) ; ($int / $divisor) ; ($number // $divisor) ; ($number + $int)
        ($number % $divisor) ; ($number % (q or 1.5)) ; ($number // (q or 0.5)) ; (-$number) ; abs($number)
        min($number, $number) ; max($number, $number) ; float($number) ; ($number if $test else $number)
        math.sqrt(abs($number)) ; math.fabs($number) ; math.sin($number) ; (float($number) ** 2)
        $instance.a ; $instance.b ; $instance.size ; $instance.scale ; $instance.get($number) ; Make.scale
        $instance.get(k=$number) ; $instance.get(*[$number]) ; $instance.build($number).a ; $instance.twice($number)
        ($instance + $number) ; ($number + $instance) ; $instance[$int] ; $instance($number) ; Base.get(o, $number)
        getattr($instance, 'extra', 0) ; d.get($key, $number) ; d['a'] ; l[$index] ; settings.level
        helper($number) ; helper($number, $number) ; helper($number, c=$number) ; helper(b=$number, a=$number)
        helper(*($number, $number)) ; helper($number, **{'c': $number}) ; gather($number, $number, z=$number)
        (lambda a, b=$number: a - b)($number) ; adder($number)($number) ; shifted($number) ; descend(turn % 4, $number)
    """),
    "test": alternatives("""
        ($int $order $int) ; ($number $order $number) ; ($number $order $int) ; ($int < $number <= $int) ; (not $test)
        ($test and $test) ; ($test or $test) ; isinstance($any, $type) ; (type($any) is Make) ; ($any is None) ; $number
        ($key in d) ; ($int in (0, 1, 2)) ; ($int not in l) ; ($sequence == $items) ; $sequence ; $instance ; (o is u)
        ($instance < $instance) ; hasattr($instance, 'extra') ; any(e > q for e in ($number, $number))
    """),
    "sequence": alternatives("""
        $sequence[$bound:$bound] ; $sequence[::-1] ; (s + s)[:6] ; ($number, $number, $int) ; [$int, $number, $any]
        [e for e in $sequence if $test] ; tuple($sequence) ; [*$sequence, $int][:5] ; str($int)[:5]
        f'{$number}|{i:>4}'[-8:] ; ($sequence if $test else $sequence) ; list({e: $number for e in range(3)}.items())
        [e() for e in [lambda: w + p for w in range(3)]] ; sorted({i % 5, j % 7, 9})
    """),
    "instance": alternatives("$class($number, $number) ; $class($int, b=$number) ; (o if $test else u) ; same(o) ; u"),
    "any": alternatives("""
        $int ; $number ; $sequence ; $instance ; $test ; s[$index] ; $sequence[$index] ; ($any, $any) ; {'k': $any}
        ($any if $test else $any)
    """),
}
