"""The native halves of marshal, pickle, json, struct and csv."""

import _csv
import _pickle
import json
import marshal
import struct

value = {"list": [1, 2.5, None, 10**30], "text": "é✓", "nested": {"true": True}}
assert json.loads(json.dumps(value)) == value
value |= {"more": (b"bytes", {1000}, frozenset("a"), 1j)}
assert marshal.loads(marshal.dumps(value)) == value
assert _pickle.loads(_pickle.dumps([value, value, range(3)])) == [value, value, range(3)]
layout = struct.Struct("<2qd3s")
assert layout.unpack(layout.pack(1000, -1000, 0.5, b"abc")) == (1000, -1000, 0.5, b"abc")
assert list(_csv.reader(['one,"t,wo"'])) == [["one", "t,wo"]]
