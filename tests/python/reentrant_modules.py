# Only for Unix: it needs ssl.
"""Native modules stay sound when the code that they call changes what they are working on."""

import _asyncio
import _thread
import _tokenize
import codecs
import contextlib
import csv
import gc
import io
import itertools
import os
import pickle
import signal
import ssl
import weakref
import zoneinfo


def complaint(kind, function, *args, **keywords):
    try:
        function(*args, **keywords)
    except kind as error:
        return str(error)
    raise AssertionError(f"{function} did not raise {kind.__name__}")


def named(*bases, **members):
    """A class that has the only reference to its name."""
    return type("".join(["Before"] * 20), bases, members)


class Renamer:
    def __init__(self, victim):
        self.victim = victim

    def __call__(self):
        self.victim.__name__ = self.victim.__qualname__ = "After"
        self.litter = ["".join(["litter"] * 20) for _ in range(100)]
        return "renamed"

    __repr__ = __call__

    def __bool__(self):
        return bool(self())


def test_a_class_may_be_renamed_while_its_instance_is_shown():
    with named(io.FileIO)(os.devnull) as raw:
        raw.name = Renamer(type(raw))
        assert repr(raw) == "<After name=renamed mode='rb' closefd=True>"
        buffered = named(io.BufferedReader)(raw)
        raw.name = Renamer(type(buffered))
        assert repr(buffered) == "<After name=renamed>"
    utc = b"TZif" + bytes(32) + (1).to_bytes(4) + (4).to_bytes(4) + bytes(6) + b"UTC\0"
    zone = named(zoneinfo.ZoneInfo)
    assert repr(zone.from_file(io.BytesIO(utc), key=Renamer(zone))) == "After(key=renamed)"


def test_a_class_may_be_renamed_before_it_is_blamed():
    wrong = named()
    assert complaint(TypeError, csv.reader, [], lineterminator=wrong(), doublequote=Renamer(wrong)).endswith("After")
    wrong = named(__buffer__=lambda self, flags: rename())
    rename = Renamer(wrong)
    text = io.TextIOWrapper(named(io.BytesIO, read=lambda self: wrong())(), "ascii")
    assert complaint(TypeError, text.read).endswith("'After'")


def test_a_callback_may_use_the_future_that_drops_it():
    class Loop:
        def get_debug(self):
            return False

    class Callback:
        def __del__(self):
            future.__init__(loop=loop)
            future.add_done_callback(print)

    loop = Loop()
    future = _asyncio.Future(loop=loop)
    future.add_done_callback(Callback())
    future.__init__(loop=loop)
    assert future.get_loop() is loop and not future.done()


def test_zip_longest_has_ended_when_its_last_source_is_finalized():
    class Source:
        def __iter__(self):
            return self

        def __next__(self):
            raise StopIteration

        def __del__(self):
            late.extend(itertools.islice(zipped, 3))

    late, zipped = [], itertools.zip_longest(Source())
    assert list(zipped) == late == []


def test_a_lock_that_is_restored_to_any_depth_can_be_released():
    for depth in 0, 2**64 - 1:
        lock = _thread.RLock()
        with contextlib.suppress(OverflowError):
            lock._acquire_restore((depth, _thread.get_ident()))
        with lock:
            assert lock.locked()
        with contextlib.suppress(RuntimeError):
            lock.release()
        assert not lock.locked()


def is_interrupted(function, *arguments):
    def interrupt(number, frame):
        raise InterruptedError("stopped")

    def run():
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        function(*arguments)

    signal.signal(signal.SIGALRM, interrupt)
    return complaint(InterruptedError, run) == "stopped"


def test_a_signal_ends_a_read_that_never_finds_text():
    class Endless:
        read = {1: b"\x0f"}.get

    assert is_interrupted(codecs.getreader("iso2022_kr")(Endless()).read, 1)


def test_a_signal_ends_a_search_that_never_finds_a_token():
    assert is_interrupted(next, _tokenize.TokenizerIter(itertools.repeat("\n").__next__, extra_tokens=False))


def test_a_class_outlasts_its_look_up_in_a_dispatch_table():
    class Table:
        def __getitem__(self, kind):
            watch = weakref.ref(kind)
            del kind
            instance.__class__ = Table
            gc.collect()
            raise InterruptedError("freed" if watch() is None else "kept")

    instance, pickler = type("Brief", (), {})(), pickle.Pickler(io.BytesIO())
    pickler.dispatch_table = Table()
    assert complaint(InterruptedError, pickler.dump, instance) == "kept"


def test_streams_inherit_their_iterator():
    for stream in io.StringIO(), io.BufferedReader(io.BytesIO()), io.TextIOWrapper(io.BytesIO(), "ascii"):
        assert "__iter__" not in vars(type(stream)) and iter(stream) is stream
        stream.close()
        complaint(ValueError, iter, stream)
    with io.BytesIO() as stream:
        pass
    assert iter(stream) is stream


def test_settings_cannot_be_deleted():
    context = ssl._SSLContext(ssl.PROTOCOL_TLS_SERVER)
    connection = context._wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), True)
    for owner, name, kind in (context, "options", "_SSLContext"), (connection, "owner", "_SSLSocket"):
        expected = f"attribute '{name}' of '_ssl.{kind}' objects cannot be deleted"
        assert complaint(AttributeError, delattr, owner, name) == expected


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
print("ok")
