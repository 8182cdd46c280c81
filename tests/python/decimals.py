"""`decimal`."""

import decimal
import math
import pickle
import unittest
from decimal import Context, Decimal, localcontext
from fractions import Fraction

raises = unittest.TestCase().assertRaisesRegex

assert str(Decimal("1.10") + Decimal("2.2")) == "3.30" and str(Decimal(2) / 3) == "0." + "6" * 27 + "7"
assert str(Decimal("1e999999") + Decimal("1e-999999")) == "1." + "0" * 27 + "E+999999"
assert Decimal("2.65").quantize(Decimal("0.1"), decimal.ROUND_HALF_UP) == Decimal("2.7") != round(Decimal("2.65"), 1)
assert divmod(Decimal(-7), 2) == (-3, -1) and pow(Decimal(3), 10**20, 1001) == pow(3, 10**20, 1001)
assert str(Decimal(2).ln()) == "0.6931471805599453094172321215" and Decimal(4) ** Decimal("0.5") == 2
assert Decimal("0.125") == Fraction(1, 8) and hash(Decimal("0.125")) == hash(0.125) and Decimal(0.1) > Decimal("0.1")
assert f"{Decimal('-1234567.125'):015,.2f} {Decimal('0.05'):.0%} {Decimal('NaN'):05}" == "-001,234,567.12 5%   NaN"
assert Decimal(" ١_2.5 ").as_tuple() == (0, (1, 2, 5), -1) and Decimal("1.5").as_integer_ratio() == (3, 2)

with raises(decimal.InvalidOperation, "ConversionSyntax"):
    Decimal("1..2")
with raises(ValueError, "invalid format string"):
    format(Decimal(1), "*^010")
with localcontext(traps=[], prec=3, Emax=5) as context:
    assert (Decimal(999) * 9999).is_infinite() and context.flags[decimal.Overflow]
    assert repr(pickle.loads(pickle.dumps(context))) == repr(context)
assert not decimal.getcontext().flags[decimal.Overflow]

vast = Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX)
large = math.factorial(2500)
assert int(vast.multiply(large, large + 1)) == large * (large + 1) and vast.divide(1, 8) == Decimal("0.125")
with unittest.TestCase().assertRaises(MemoryError):
    vast.divide(1, 3)
with unittest.TestCase().assertRaises(MemoryError):
    vast.exp(Decimal("1e-999999999999999999"))
print("ok")
