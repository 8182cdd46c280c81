"""Run by CPython, with the path of the library: rvm must work through ctypes, and keep to its own Py* functions."""

import ctypes
import sys
import threading

OK, EXCEPTION, INTERRUPTED = 0, 1, 3
INT = 2


class Value(ctypes.Structure):
    _fields_ = [("kind", ctypes.c_uint32), ("reserved", ctypes.c_uint32), ("number", ctypes.c_int64)]


Pointer, Values = ctypes.c_void_p, ctypes.POINTER(Value)
Function = ctypes.CFUNCTYPE(ctypes.c_int32, Pointer, Pointer, Values, ctypes.c_size_t, Values)

rvm = ctypes.CDLL(sys.argv[1])
rvm.rvm_error_text.restype = ctypes.c_char_p
assert not hasattr(sys.implementation, "_rvm_version")


def start():
    vm = Pointer()
    assert rvm.rvm_new(None, ctypes.byref(vm)) == OK
    return vm


def evaluate(vm, source, status=OK):
    value = Value()
    given = rvm.rvm_eval(vm, source.encode(), ctypes.c_size_t(-1), None, ctypes.byref(value))
    assert given == status, rvm.rvm_error_text(vm)
    return value.number


@Function
def digits(vm, data, args, count, out):
    out[0] = Value(INT, 0, len(str(args[0].number ** 100)))
    return OK


def work(results):
    vm, function = start(), Value()
    assert rvm.rvm_function_new(vm, b"digits(n)", digits, None, None, ctypes.byref(function)) == OK
    assert rvm.rvm_set_global(vm, b"digits", ctypes.byref(function)) == OK
    assert evaluate(vm, "import sys; hasattr(sys.implementation, '_rvm_version')")
    results.append(evaluate(vm, "import decimal, json; json.loads(str(decimal.Decimal(digits(2)) + 1))"))
    assert rvm.rvm_free(vm) == OK


results = []
threads = [threading.Thread(target=work, args=[results]) for _ in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
assert results == [32] * 3

vm, remote = start(), Pointer()
evaluate(vm, "{}['missing']", EXCEPTION)
assert b"KeyError: 'missing'" in rvm.rvm_error_text(vm)
assert rvm.rvm_remote_new(vm, ctypes.byref(remote)) == OK
endless = threading.Thread(target=lambda: results.append(evaluate(vm, "while True: pass", INTERRUPTED)))
endless.start()
while endless.is_alive():
    assert rvm.rvm_remote_interrupt(remote) == OK
    endless.join(0.01)
assert len(results) == 4 and rvm.rvm_free(vm) == OK
rvm.rvm_remote_free(remote)
print("ok")
