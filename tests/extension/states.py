"""What the extension in keeping.c keeps in the runtime. Passes on CPython 3.14."""

import importlib
import sys
import threading
import weakref

import keeping


def each_module_has_its_own_state():
    class Heir(keeping.Counter):
        pass

    del sys.modules["keeping"]
    other = importlib.import_module("keeping")
    assert other.Counter is not keeping.Counter
    assert [keeping.Counter().count(), Heir().count(), other.Counter().count(), Heir().count()] == [1, 2, 1, 3]


def the_last_release_ends_a_thread_state():
    class Token:
        pass

    local, tokens, was_kept = threading.local(), [], []

    def visit():
        was_kept.append(hasattr(local, "token"))
        local.token = Token()
        tokens.append(weakref.ref(local.token))

    assert keeping.visit_from_thread(visit)
    assert was_kept == [False, True, False] and [token() for token in tokens] == [None] * 3


def a_built_in_type_shows_what_c_has_added():
    class Heir(list):
        def through_super(self):
            return super().added

    def found():
        return [getattr(holder, "added", None) for holder in (list, [], Heir, Heir())]

    for _ in range(100):
        assert found() == [None] * 4
    for value in "first", "second":
        keeping.store_in_type(list, "added", value)
        assert found() == [value] * 4 and Heir().through_super() == vars(list)["added"] == value
    assert "added" in dir([]) and not hasattr((), "added")
    keeping.store_in_type(list, "added")
    assert found() == [None] * 4


def null_without_an_exception_is_a_system_error():
    counter = keeping.Counter()
    for use in lambda: counter + 1, lambda: counter[0], lambda: counter.fail(0):
        for _ in range(100):
            try:
                use()
            except SystemError:
                continue
            raise AssertionError("no SystemError")


each_module_has_its_own_state()
the_last_release_ends_a_thread_state()
a_built_in_type_shows_what_c_has_added()
null_without_an_exception_is_a_system_error()
print("ok")
