"""`decimal`."""

import _pydecimal
import decimal
import math
import pickle
import random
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


def outcome(module, operation, operands, **settings):
    context = module.Context(traps=[], **settings)
    result = getattr(context, operation)(*map(module.Decimal, operands))
    return str(result), {signal.__name__ for signal, is_set in context.flags.items() if is_set}


def operand():
    digits = dice.choices(dice.choice(["0123456789", "9", "99990", "00005", "0001"]), k=dice.choice(lengths))
    return f"{dice.choice('+-')}{''.join(digits)}e{dice.randint(-20, 20) * dice.randrange(2)}"


# Around each edge of what is calculated in registers, against the library's other implementation.
dice, lengths = random.Random(1), [1, 1, 2, 3, 9, 18, 19, 20, 28, 37, 38, 39]
roundings = [name for name in dir(decimal) if name.startswith("ROUND_")]
for _ in range(2000):
    bound = dice.choice([20, 45, 999])
    settings = dict(prec=dice.choice(lengths), rounding=dice.choice(roundings), Emax=bound, Emin=-bound)
    case = dice.choice(["add", "subtract", "multiply", "divide"]), (operand(), operand())
    assert outcome(decimal, *case, **settings) == outcome(_pydecimal, *case, **settings), (case, settings)
print("ok")
