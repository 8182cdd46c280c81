"""The C API's text, numbers, dates and files, through value_probe.c and ctypes. Passes on CPython 3.14."""

import ctypes
import errno
import io
import math
import string
import sys
import warnings
from ctypes import byref, c_char_p, c_double, c_int, c_long, c_size_t, c_ssize_t, c_ulong, c_void_p, py_object
from datetime import UTC, date, datetime, time, timedelta

import value_probe

LIBRARY = ctypes.PyDLL(None, use_errno=True)


def call(name, result, *arguments):
    function = LIBRARY[name]
    function.restype = result
    return function(*(py_object(it) if isinstance(it, str | type) else it for it in arguments))


def error_of(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def the_older_writer_widens_under_its_macros():
    for text in ["", "plain", "aé", "aé€" * 40, "aé€\U0001f600z"]:
        assert value_probe.bracket(text) == f"[{text}]"


def datetimes_are_read_and_built_through_the_capsule():
    class Unusual(datetime):
        def __new__(cls):
            raise AssertionError("the table does not call a subclass")

    parts = value_probe.dissect(datetime(2024, 2, 29, 23, 58, 57, 999_999, UTC, fold=1))
    assert parts == (date(2024, 2, 29), time(23, 58, 57, 999_999), timedelta(0, -23, 999_999), UTC)
    assert parts[1].fold == 1
    assert value_probe.dissect(datetime.min)[3] is None
    made = value_probe.new_year(Unusual, 2000)
    assert type(made) is Unusual and made == datetime(2000, 1, 1, tzinfo=UTC)
    assert error_of(value_probe.new_year, datetime, 0) == "ValueError: year must be in 1..9999, not 0"


def a_copy_of_an_int_is_its_own():
    number = -(10**30)
    assert (value_probe.magnitude(number), str(number)[0]) == (10**30, "-")


def marshal_reads_no_further_than_its_value():
    value = {"key": [1.5, b"x" * 100_000, 2**100]}
    first, copy, last, error = value_probe.through_file(value)
    assert (first, copy, last, repr(error)) == (-7, value, -2, "EOFError('EOF read where not expected')")


def interning_gives_one_address():
    for name in ["__name__", "".join(["never", "seen"]), "é", "naïve"]:
        place = py_object(name)
        call("Py_IncRef", None, place)
        call("PyUnicode_InternInPlace", None, byref(place))
        assert place.value is call("PyUnicode_InternFromString", py_object, name.encode()) is sys.intern(name)


def integers_are_read_as_far_as_they_go():
    def read(name, text, base):
        end, result = c_char_p(), c_long if name == "strtol" else c_ulong
        ctypes.set_errno(0)
        return call(f"PyOS_{name}", result, text, byref(end), base), end.value, ctypes.get_errno()

    assert read("strtol", b"  -0x1fz", 0) == (-31, b"z", 0)
    assert read("strtol", b"0xg", 16) == (0, b"xg", 0)
    assert read("strtol", b"0017", 0) == (0, b"17", 0)
    assert read("strtol", b"0b1", 16) == (0xB1, b"", 0)
    assert read("strtol", b"-9223372036854775808", 10) == (-(2**63), b"", 0)
    assert read("strtol", b"9223372036854775808,", 10) == (2**63 - 1, b",", errno.ERANGE)
    assert read("strtoul", b"99999999999999999999.", 10) == (2**64 - 1, b".", errno.ERANGE)
    assert read("strtoul", b"-1", 10) == (0, b"-1", 0)
    assert read("strtoul", b"12", 37) == (0, b"12", 0)


def floats_are_read_as_far_as_they_go():
    def read(text, end=None, overflow=None):
        return call("PyOS_string_to_double", c_double, text, end, overflow)

    end = c_char_p()
    assert (read(b"-1.5e3e, 2", byref(end)), end.value) == (-1500, b"e, 2")
    assert (read(b"1e+", byref(end)), end.value) == (1, b"e+")
    assert read(b"1e999") == read(b"Infinity", None, OverflowError) == math.inf
    assert error_of(read, b"1e999", None, KeyError) == "KeyError: \"value too large to convert to float: '1e999'\""
    assert error_of(read, b"1 ") == "ValueError: could not convert string to float: '1 '"
    assert error_of(read, b" 1", byref(end)) == "ValueError: could not convert string to float: ' 1'"


def floats_are_written_as_the_flags_say():
    def write(value, code, precision, flags):
        kind, arguments = c_int(), (c_double(value), ord(code), precision, flags)
        block = c_void_p(call("PyOS_double_to_string", c_void_p, *arguments, byref(kind)))
        text = ctypes.string_at(block)
        call("PyMem_Free", None, block)
        return text, kind.value

    assert write(1, "r", 0, 0) == (b"1", 0)
    assert write(1, "r", 0, 1 | 2) == (b"+1.0", 0)
    assert write(1e-7, "G", 3, 4) == (b"1.00E-07", 0)
    assert write(-0.001, "f", 2, 8) == (b"0.00", 0)
    assert write(-math.inf, "F", 2, 1) == (b"-INF", 1)
    assert write(math.nan, "e", 2, 1) == (b"+nan", 2)


def tables_of_characters_agree_with_the_methods():
    classes = (c_int * 256).in_dll(LIBRARY, "_Py_ctype_table")
    kinds = [string.ascii_lowercase, string.ascii_uppercase, string.digits, string.whitespace, string.hexdigits]
    for bit, members in enumerate(kinds):
        assert {chr(code) for code in range(256) if classes[code] >> bit & 1} == set(members)
    spaces = (ctypes.c_bool * 128).in_dll(LIBRARY, "_Py_ascii_whitespace")
    assert list(spaces) == [chr(code).isspace() for code in range(128)]
    assert bytes((ctypes.c_char * 256).in_dll(LIBRARY, "_Py_ctype_toupper")) == bytes(range(256)).upper()
    assert call("_PyUnicode_ToUppercase", c_int, ord("ß")) == ord("S")
    assert call("_PyUnicode_ToNumeric", c_double, ord("½")) == 0.5
    assert call("_PyUnicode_IsAlpha", c_int, 0x110000) == 0
    assert call("PyOS_mystricmp", c_int, b"Spam", b"sPAMs") < 0
    assert call("PyOS_mystrnicmp", c_int, b"Spam", b"sPAMs", c_ssize_t(4)) == 0


def undecodable_bytes_survive_wide_text():
    size = c_size_t()
    wide = c_void_p(call("Py_DecodeLocale", c_void_p, b"a\xff\xc3\xa9", byref(size)))
    assert ctypes.wstring_at(wide, size.value) == "a\udcffé"
    narrow = c_void_p(call("Py_EncodeLocale", c_void_p, wide, None))
    assert ctypes.string_at(narrow) == b"a\xff\xc3\xa9"
    call("PyMem_RawFree", None, wide)
    call("PyMem_Free", None, narrow)
    assert (call("Py_EncodeLocale", c_void_p, ctypes.c_wchar_p("ab\ud800"), byref(size)), size.value) == (None, 2)


def deprecated_codec_functions_warn():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert call("PyUnicode_AsEncodedUnicode", py_object, "abc", b"rot13", None) == "nop"
        assert error_of(call, "PyUnicode_AsEncodedUnicode", py_object, "abc", None, None) == (
            "TypeError: 'utf-8' encoder returned 'bytes' instead of 'str'; "
            "use codecs.encode() to encode to arbitrary types"
        )
    assert [warning.category for warning in caught] == [DeprecationWarning] * 2


def the_hook_that_opens_code_is_set_once():
    def open_code(path, _data):
        return io.BytesIO(b"hooked") if path == "<hooked>" else open(path, "rb")

    hook = py_object(ctypes.PYFUNCTYPE(py_object, py_object, c_void_p)(open_code))
    call("Py_IncRef", None, hook)
    assert call("PyFile_SetOpenCodeHook", c_int, hook.value, None) == 0
    assert io.open_code("<hooked>").read() == call("PyFile_OpenCode", py_object, b"<hooked>").read() == b"hooked"
    assert error_of(call, "PyFile_SetOpenCodeHook", c_int, hook.value, None).startswith("SystemError")


for test in [
    the_older_writer_widens_under_its_macros,
    datetimes_are_read_and_built_through_the_capsule,
    a_copy_of_an_int_is_its_own,
    marshal_reads_no_further_than_its_value,
    interning_gives_one_address,
    integers_are_read_as_far_as_they_go,
    floats_are_read_as_far_as_they_go,
    floats_are_written_as_the_flags_say,
    tables_of_characters_agree_with_the_methods,
    undecodable_bytes_survive_wide_text,
    deprecated_codec_functions_warn,
    the_hook_that_opens_code_is_set_once,
]:
    test()
print("ok")
