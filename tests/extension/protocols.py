"""Containers, argument formats, buffers and errors, as protocols_probe.c sees them. Passes on CPython 3.14."""

import array
import gc
import pickle
import signal
import sys
import warnings
import weakref

import protocols_probe as probe

ADDED, MODIFIED, DELETED, CLONED, CLEARED, DEALLOCATED = range(6)


def raised_by(function, *args, **keywords):
    try:
        function(*args, **keywords)
    except BaseException as error:
        return error
    raise AssertionError(f"{function} raised nothing")


def message_of(function, *args, **keywords):
    return str(raised_by(function, *args, **keywords))


def a_new_list_can_be_cut_before_it_is_full():
    assert probe.cut_new_list() == [True]


def appending_leaves_shared_bytes_alone():
    piece = b"ab"
    assert probe.append_pieces(piece) == b"abababababab" and piece.decode() == "ab"


def blocks_from_malloc_can_be_resized_and_freed():
    assert probe.mix_allocators() == "kept"


def struct_sequences_have_unnamed_and_hidden_fields():
    for kind in probe.Point, probe.new_point_type():
        point = probe.new_point(kind, "here")
        assert (point, point.x, point.z, point.label) == ((0, 1, 2), 0, 2, "here")
        assert (kind.n_sequence_fields, kind.n_fields, kind.n_unnamed_fields) == (3, 4, 1)
        assert (kind.__module__, kind.__name__, kind.__doc__) == ("protocols_probe", "Point", "A place.")
        assert (kind.__match_args__, kind.x.__doc__) == (("x", "z"), "Across.")
        assert kind((4, 5, 6, 7)).label == 7
        assert hash(point) == hash((0, 1, 2))
    assert pickle.loads(pickle.dumps(probe.new_point(probe.Point, None))) == (0, 1, 2)


def a_struct_sequence_type_in_a_cycle_is_collected():
    kind = probe.new_point_type()
    kind.origin = kind((1, 2, 3, kind))
    watcher = weakref.ref(kind)
    del kind
    gc.collect()
    assert watcher() is None


def new_lists_and_tuples_have_holes_and_can_be_cut_short():
    assert probe.cut_short("one") == (True, ["one"], ("one",))


def a_failed_parse_gives_back_every_buffer():
    data = bytearray(b"abc")
    assert isinstance(raised_by(probe.borrow_six, *[data] * 6, "no number"), TypeError)
    data.clear()


def parse_errors_say_where_they_are():
    assert probe.nested((1, ("s",)), colour="red") == [1, "s", "a", {"red": "é"}]
    assert message_of(probe.nested, (1, (2,))) == "nested() argument 1, item 1, item 0 must be str, not int"
    assert message_of(probe.nested, (1, ("s",)), "ab").endswith("a unicode character, not a string of length 2")
    assert message_of(probe.nested, (1, ("s",)), "a", "b") == "nested() takes at most 2 positional arguments (3 given)"
    assert message_of(probe.nested, (1, ("s",)), color="").endswith("argument 'color'. Did you mean 'colour'?")
    assert message_of(probe.nested, 1, color="") == "nested() argument 1 must be 2-item tuple, not int"
    assert message_of(probe.new_point, 1) == "new_point expected 2 arguments, got 1"


def built_in_functions_suggest_keywords_too():
    assert message_of("".split, max_split=1).endswith("argument 'max_split'. Did you mean 'maxsplit'?")


def a_failed_build_releases_what_it_was_to_steal():
    item = object()
    before = sys.getrefcount(item)
    assert message_of(probe.steal_and_fail, item) == "NULL object passed to Py_BuildValue"
    assert sys.getrefcount(item) == before


def argument_lists_can_be_reused_and_former_names_work():
    assert probe.built() == (((1, 2.5), (1, 2.5)), (b"ab", 0.5))


def a_long_list_of_objects_is_passed_whole():
    assert probe.call_with_ten(lambda *values: values) == (None,) * 9 + (True,)


def buffers_are_copied_between_layouts():
    target = bytearray(6)
    probe.copy_data(memoryview(target)[::2], memoryview(b"abc")[::-1])
    assert target == b"c\0b\0a\0"
    assert isinstance(raised_by(probe.copy_data, target, bytes(7)), BufferError)
    rows = memoryview(array.array("h", range(6))).cast("B").cast("h", (2, 3))
    columns = probe.contiguous(rows)
    expected = rows.tolist()
    del rows
    assert (columns.tolist(), columns.strides, columns.format, columns.readonly) == (expected, (2, 4), "h", True)


def a_buffer_without_dimensions_keeps_its_length():
    assert (bytes(probe.shapeless()), probe.shapeless().nbytes) == (b"plain", 5)


def any_exception_can_be_given_a_place_in_the_source():
    for kind in SyntaxError, ValueError:
        error = raised_by(probe.fail_at, kind)
        assert (type(error), error.msg) == (kind, "bad")
        assert (error.filename, error.lineno, error.offset) == ("no such file", 3, 7)


def errno_picks_the_class():
    error = raised_by(probe.fail_with_files, "name")
    assert (type(error), error.filename, error.filename2) == (FileExistsError, "name", "name")


def a_bare_stop_iteration_holds_none():
    assert probe.stop_value(raised_by(next, iter(()))) is None
    assert probe.stop_value(raised_by((item for item in ()).send, None)) is None


def a_warning_can_name_its_place():
    with warnings.catch_warnings(record=True, action="always") as seen:
        probe.warn_at(FutureWarning)
    [only] = seen
    assert (str(only.message), only.category, only.filename, only.lineno) == ("42", FutureWarning, "far.py", 9)


def a_foreign_thread_can_interrupt_unless_the_signal_is_ignored():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    assert isinstance(raised_by(probe.interrupt_from_outside), KeyboardInterrupt)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    probe.interrupt_from_outside()
    signal.signal(signal.SIGINT, previous)


def a_watched_dict_stays_so_as_it_grows_and_empties():
    table = {}
    events = probe.watch(table)
    for key in range(50):
        table.setdefault(key, key)
    table.popitem()
    table.clear()
    table["again"] = 1
    assert events[:50] == [(ADDED, key, key) for key in range(50)]
    assert events[50:] == [(DELETED, 49, None), (CLEARED, None, None), (ADDED, "again", 1)]
    events.clear()
    del table
    assert events.pop() == (DEALLOCATED, {"again": 1}, None)


def specialized_code_respects_watchers():
    class Holder:
        pass

    def assign(count):
        for value in range(count):
            holder.value = value

    holder = Holder()
    holder.__dict__ = {}
    assign(100)
    events = probe.watch(vars(holder))
    assign(100)
    assert events[-100:] == [(MODIFIED, "value", value) for value in range(100)]

    namespace = {}
    exec("def size(): return len('ab')", namespace)
    probe.watch(namespace)
    assert [namespace["size"]() for _ in range(100)] == [2] * 100
    namespace["len"] = str.upper
    assert namespace["size"]() == "AB"


struct_sequences_have_unnamed_and_hidden_fields()
a_struct_sequence_type_in_a_cycle_is_collected()
new_lists_and_tuples_have_holes_and_can_be_cut_short()
a_failed_parse_gives_back_every_buffer()
parse_errors_say_where_they_are()
built_in_functions_suggest_keywords_too()
a_failed_build_releases_what_it_was_to_steal()
argument_lists_can_be_reused_and_former_names_work()
a_long_list_of_objects_is_passed_whole()
buffers_are_copied_between_layouts()
a_buffer_without_dimensions_keeps_its_length()
any_exception_can_be_given_a_place_in_the_source()
errno_picks_the_class()
a_bare_stop_iteration_holds_none()
a_warning_can_name_its_place()
a_foreign_thread_can_interrupt_unless_the_signal_is_ignored()
a_watched_dict_stays_so_as_it_grows_and_empties()
specialized_code_respects_watchers()
a_new_list_can_be_cut_before_it_is_full()
appending_leaves_shared_bytes_alone()
blocks_from_malloc_can_be_resized_and_freed()
print("ok")
