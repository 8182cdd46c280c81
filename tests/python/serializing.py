"""The native json and pickle give what the ones in Python give."""

import _json
import _pickle
import collections
import io
import json
import pickle


def failure(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return error
    raise AssertionError("it did not fail")


assert json.scanner.make_scanner is _json.make_scanner and pickle.Pickler is _pickle.Pickler

document = {"text": 'é"\n\U0001f600\x7f', "numbers": [0, -1, 10**30, 1.5e300, True, None], "empty": [{}, []], 1: 2}
for options in {}, {"indent": 2}, {"ensure_ascii": False, "separators": (",", ":")}:
    text = json.dumps(document, **options)
    assert text == "".join(json.JSONEncoder(**options).iterencode(document))
    assert json.loads(text) == {str(key): value for key, value in document.items()}
for text, position in ("[1,]", 2), ('{"a" 1}', 5), ('"\\x"', 1), ('"a', 0), ("[-]", 1), ('"\\u12"', 2):
    assert failure(json.loads, text).pos == position
assert isinstance(failure(json.loads, "[" * 10**6), RecursionError)
notes = failure(json.dumps, {"a": [object()]}).__notes__
assert notes == ["when serializing list item 0", "when serializing dict item 'a'"]


class Point:
    __slots__ = ("__dict__", "x")

    class Inner:
        pass


point = Point()
point.x, point.y = 1, [point]
value = [None, True, 255, 65536, -(2**71), 0.1, "é\n\\", b"\xff", bytearray(b"a"), (1, 2), {1: {2}}, frozenset([3])]
value += [collections.OrderedDict(a=1), Point.Inner, type(None), len, list(range(2500)), "x" * 70000]
for protocol in range(6):
    data = pickle.dumps(value, protocol)
    assert pickle.loads(data) == pickle._loads(data) == pickle.loads(pickle._dumps(value, protocol)) == value
    file = io.BufferedReader(io.BytesIO(data + data + b"rest"))
    assert pickle.load(file) == pickle.load(file) == value and file.read() == b"rest"
    for length in range(1, 200):
        assert isinstance(failure(pickle.loads, data[:length]), (pickle.UnpicklingError, EOFError))
copy = pickle.loads(pickle.dumps(point))
assert copy.x == 1 and copy.y[0] is copy
for straddling in b"\3" + bytes(7) + b"C\2ab.", b"\13" + bytes(7) + b"\x95" + bytes(8) + b"N.":
    assert isinstance(failure(pickle.loads, b"\x80\4\x95" + straddling), pickle.UnpicklingError)
assert isinstance(failure(pickle.dumps, vars(dict)["fromkeys"]), TypeError)

buffers = []
data = pickle.dumps(pickle.PickleBuffer(b"beside"), 5, buffer_callback=buffers.append)
assert b"beside" not in data and bytes(pickle.loads(data, buffers=buffers)) == b"beside"

print("ok")
