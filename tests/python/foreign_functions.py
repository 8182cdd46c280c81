# Only for Unix: it needs ctypes.
"""C data and foreign functions."""

import ctypes
import errno
import unittest
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_double, c_int, c_longdouble, c_uint16, c_ulong, c_void_p

raises = unittest.TestCase().assertRaisesRegex
libc = ctypes.CDLL(None, use_errno=True)


class Header(ctypes.BigEndianStructure):
    _fields_ = [("version", c_uint16, 4), ("length", c_uint16, 12), ("name", ctypes.c_char * 4)]


header = Header(4, 0x123, b"ab")
assert bytes(header) == b"\x41\x23ab\0\0"
assert Header.from_buffer_copy(header).length == 0x123
assert memoryview((c_int * 3 * 2)()).shape == (2, 3)
assert [c_longdouble(value).value for value in (5e-324, -1.5, 1.7e308)] == [5e-324, -1.5, 1.7e308]

names = (c_char_p * 2)()
names[1] = b"kept" * 2
assert names._objects == {"1": b"keptkept"}


class Quotient(ctypes.Structure):
    _fields_ = [("whole", c_int), ("rest", c_int)]


libc.div.restype = Quotient
assert (libc.div(17, 5).whole, libc.div(17, 5).rest) == (3, 2)


class Mixed(ctypes.Structure):
    _fields_ = [("weight", c_double), ("counts", c_int * 2)]


assert CFUNCTYPE(c_double, Mixed)(lambda it: it.weight * it.counts[1])(Mixed(1.5, (2, 4))) == 6

numbers = (c_int * 4)(3, 1, 4, 2)
libc.qsort(numbers, 4, 4, CFUNCTYPE(c_int, POINTER(c_int), POINTER(c_int))(lambda a, b: a[0] - b[0]))
assert numbers[:] == [1, 2, 3, 4]

# A thread that C started can call back.
thread, result = c_ulong(), c_void_p()
body = CFUNCTYPE(c_void_p, c_void_p)(lambda argument: argument + 1)
assert libc.pthread_create(byref(thread), None, body, c_void_p(41)) == 0
assert libc.pthread_join(thread, byref(result)) == 0 and result.value == 42


class Padded(ctypes.Structure):
    """Its second word is only padding, and takes no register."""

    _align_ = 16
    _fields_ = [("number", c_int)]


class Huge(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_char * (16 << 20))]


assert CFUNCTYPE(c_double, Padded, c_double)(("ldexp", libc))(Padded(3), 1.5) == 12
add = CFUNCTYPE(c_double, Padded, c_double, c_int)(lambda padded, real, whole: padded.number + real + whole)
assert add(Padded(100), 1.5, 10) == 111.5
with raises(RecursionError, "while calling a foreign function"):
    libc.abs(Huge())

assert libc.close(-1) == -1 and ctypes.get_errno() == errno.EBADF
with raises(ctypes.ArgumentError, "argument 1: TypeError: Don't know how to convert parameter 1"):
    libc.abs(1.5)
with raises(ValueError, "NULL pointer access"):
    POINTER(c_int)()[0]
with raises(TypeError, "expected bytes, int found"):
    ctypes.pythonapi.PyBytes_Size(ctypes.py_object(1))
# A tool's pointer is released when it is replaced, and with its code object.
api, released = ctypes.pythonapi, []
release = CFUNCTYPE(None, c_void_p)(released.append)
index, code = ctypes.c_ssize_t(api.PyUnstable_Eval_RequestCodeExtraIndex(release)), compile("0", "", "eval")
for pointer in 1, 2:
    api.PyUnstable_Code_SetExtra(ctypes.py_object(code), index, c_void_p(pointer))
del code
assert released == [1, 2]
print("ok")
