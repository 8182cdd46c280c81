"""What native code relies on stays whole, though another thread or the `gc` module can reach it."""

import codecs
import contextlib
import gc
import os
import sys
import tempfile
import threading

# Another thread reads into an array that is being decoded.
SIZE = 1 << 14
array = bytearray("\U0001f600".encode() * (SIZE // 4))
is_done = threading.Event()


def refill(file):
    while not is_done.is_set():
        file.seek(0)
        file.readinto(array), file.readinto(array)


sys.setswitchinterval(1e-5)
with tempfile.TemporaryFile(buffering=0) as file:
    os.write(file.fileno(), array + b"a" * SIZE)
    filler = threading.Thread(target=refill, args=[file])
    filler.start()
    for decode in [bytearray.decode, lambda it: str(it, "ascii"), lambda it: codecs.utf_8_decode(it)[0]] * 100:
        with contextlib.suppress(UnicodeDecodeError):
            text = decode(array)
            assert len(text.encode()) <= SIZE and set(text) <= {"a", "\U0001f600"}
    is_done.set()
    filler.join()


# The names that a class has had are out of reach.
class Renamed:
    pass


Renamed.__name__ = "second"
Renamed.__name__ = type("Text", (str,), {})("third" * 8)
for found in gc.get_objects():
    if type(found) is dict and list(found)[:2] == ["Renamed", "second"]:
        found.clear()
others = [f"{number:40}" for number in range(999)]
try:
    len(Renamed())
except TypeError as error:
    message = str(error)
assert "third" * 8 in message


# A tuple that has been taken from an iterator is not filled again.
def take_tuple():
    taken.extend(it for it in gc.get_referents(pairs) if type(it) is tuple and it == (0,))
    return len(taken)


taken = []
pairs = zip(iter(take_tuple, None))
assert next(pairs)[0] == 0 and next(pairs) == (1,) and taken == [(0,)]
print("ok")
