"""The C API, as the extension in probe.c sees it. Passes on CPython 3.14."""

import threading

import probe


def error_of(function, *args, **keywords):
    try:
        function(*args, **keywords)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def f10_slots_have_the_addresses_of_their_exports():
    assert [name for name, is_same in probe.sentinels().items() if not is_same] == []


def formats_convert_both_ways():
    assert probe.parse(1) == (1, None, [None, 0.5])
    assert probe.parse(2, "é\0", bytearray(b"ab"), ratio=3) == (2, "é\0", [b"ab", 3.0])
    assert error_of(probe.describe, [1]) == "LookupError: list [1]|  -42|ab  |00ff|xy|1%"


def bad_arguments_are_named():
    assert error_of(probe.parse) == "TypeError: parse() takes at least 1 positional argument (0 given)"
    assert error_of(probe.parse, 2**31) == "OverflowError: signed integer is greater than maximum"
    assert error_of(probe.parse, 1, "", b"", 2) == "TypeError: parse() takes at most 3 positional arguments (4 given)"
    assert error_of(probe.parse, 1, zzz=1) == "TypeError: parse() got an unexpected keyword argument 'zzz'"
    assert error_of(probe.describe, None) == "TypeError: describe() argument 1 must be list, not None"
    assert error_of(probe.describe) == "TypeError: describe() takes exactly 1 argument (0 given)"


def a_buffer_is_released_when_a_later_argument_fails():
    data = bytearray(b"ab")
    assert error_of(probe.parse, 1, data=data, ratio="x").startswith("TypeError")
    data.clear()


def a_foreign_thread_can_take_the_lock():
    args, ident = probe.from_thread(lambda *args: (args, threading.get_ident()))
    assert args == (1, "two") and ident != threading.get_ident()


f10_slots_have_the_addresses_of_their_exports()
formats_convert_both_ways()
bad_arguments_are_named()
a_buffer_is_released_when_a_later_argument_fails()
a_foreign_thread_can_take_the_lock()
print("ok")
