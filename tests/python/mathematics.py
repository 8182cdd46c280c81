"""`math`, `cmath` and `random`."""

import cmath
import math
import random
import unittest

raises = unittest.TestCase().assertRaisesRegex

assert math.fsum([1e100, 1.0, -1e100, 1e-100]) == 1.0
assert math.fsum([1e-16, 1, 1e16]) == 10000000000000002.0
assert [str(math.remainder(x, 5e-324)) for x in (4.824693988946451e-285, -4.824693988946451e-285)] == ["0.0", "-0.0"]
assert math.sumprod([0.1] * 10, [1] * 10) == 1.0
assert math.hypot(3e300, 4e300) == 5e300 and math.hypot(15e-324, 20e-324) == 25e-324
assert math.factorial(25) == 15511210043330985984000000
assert math.comb(100, 50) == 100891344545564193334812497256 and math.perm(10**20, 2) == 10**40 - 10**20
assert math.isqrt(10**80 - 1) == 10**40 - 1 and math.lcm(4, -6, 10) == 60
assert math.frexp(5e-324) == (0.5, -1073) and math.ldexp(0.75, -1074) == 5e-324
assert math.nextafter(5e-324, -1, steps=2) == -5e-324 and math.log2(1 << 5000) == 5000
with raises(ValueError, "expected a nonnegative input, got -1.0"):
    math.sqrt(-1)
assert repr((math.nextafter(-5e-324, 0.0), math.nextafter(-5e-324, 0.0, steps=1))) == "(-0.0, 0.0)"
with raises(OverflowError, "math range error"):
    math.exp(1000)

assert (cmath.sqrt(complex(-4, 0.0)), cmath.sqrt(complex(-4, -0.0))) == (2j, -2j)
for name in "sin", "cos", "tan", "sinh", "cosh", "tanh":
    assert cmath.isclose(getattr(cmath, "a" + name)(getattr(cmath, name)(0.5 + 0.25j)), 0.5 + 0.25j)
assert repr(cmath.exp(complex(math.inf, -0.0))) == "(inf-0j)"

assert random.Random(42).random() == 0.6394267984578837
generator = random.Random(1 << 100)
state, bits = generator.getstate(), generator.getrandbits(100)
generator.setstate(state)
assert generator.getrandbits(100) == bits

print("ok")
