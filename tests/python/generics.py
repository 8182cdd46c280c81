"""Generic aliases, unions, type parameters and templates."""

import pickle
import typing

type Pair[T: int, *Rest, **P] = tuple[T, *Rest]
T, Rest, P = Pair.__type_params__
assert T.__bound__ is int and Pair.__value__[int, str, bytes] == tuple[int, str, bytes]
assert Pair.__value__.__parameters__ == (T, Rest) and repr(P.args) == "P.args"


class Box[Item = Later]:
    pass


Later = str
assert Box.__type_params__[0].__default__ is str and typing.Generic in Box.__mro__
assert typing.get_args(Box[int]) == (int,)

assert int | None | int == typing.Optional[int] and hash(int | str) == hash(str | int)
assert repr(list[int] | None) == "list[int] | None" and isinstance(None, int | None)
assert (list[T] | None)[str] == list[str] | None
assert pickle.loads(pickle.dumps(dict[str, int | None])) == dict[str, int | None]

template = t"a{1 + 1!r:>{3}}" + t"b"
[field] = template.interpolations
assert template.strings == ("a", "b")
assert (field.value, field.expression, field.conversion, field.format_spec) == (2, "1 + 1", "r", ">3")
assert typing.ParamSpec("P", bound=(int, str)).__bound__ == (int, str)
print("ok")
