# Only for Unix: it needs mmap.
"""Memory maps as sequences and as files, and arguments that pull a map away from under its methods."""

import mmap
import tempfile


def raises(error, action):
    try:
        action()
    except error:
        return True
    return False


with tempfile.TemporaryFile() as file:
    file.write(b"one\ntwo\nthree")
    file.flush()
    with mmap.mmap(file.fileno(), 0) as whole:
        assert (whole.readline(), whole.read(3), whole.tell()) == (b"one\n", b"two", 7)
        assert (whole.find(b"t"), whole.rfind(b"o", 0), whole[-1], whole[::4]) == (8, 6, ord("e"), b"otte")
        whole[:3] = b"ONE"
        whole.move(4, 0, 3)
        with memoryview(whole) as view:
            assert raises(BufferError, whole.close) and raises(BufferError, lambda: whole.resize(4))
            whole[1:8] = view[:7]
        whole.resize(8)
        assert whole.size() == 8 and raises(ValueError, lambda: whole.write(b"too much"))
    file.seek(0)
    assert file.read() == b"OONE\nONE"
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as fixed:
        assert raises(TypeError, lambda: fixed.write_byte(0)) and memoryview(fixed).readonly


class Shrinking:
    def __index__(self):
        anonymous.resize(1)
        return 9000


anonymous = mmap.mmap(-1, 10000, flags=mmap.MAP_PRIVATE)
assert raises(IndexError, lambda: anonymous[Shrinking()])
anonymous.close()
assert raises(ValueError, lambda: len(anonymous))
print("ok")
