"""popular.py [PACKAGE]: uses one more binary wheel through its native code. No argument lists the packages."""

import asyncio
import datetime
import gc
import io
import pickle
import sys
import tempfile
from pathlib import Path
from unittest import TestCase

_raises = TestCase().assertRaises
_TEXT = "to be, or not to be, café €".encode() * 200


def _is_native(module):
    return sys.modules[module].__file__.endswith(".so")


def aiohttp():  # Cython
    from aiohttp import ClientSession, web
    from aiohttp.test_utils import TestServer

    async def echo(request):
        return web.json_response({"got": await request.json(), "query": request.query["q"]})

    async def main():
        application = web.Application()
        application.router.add_post("/", echo)
        async with TestServer(application) as server, ClientSession() as session:
            async with session.post(server.make_url("/?q=é"), json=[1]) as response:
                assert await response.json() == {"got": [1], "query": "é"}

    asyncio.run(main())
    assert _is_native("aiohttp._http_parser")


def argon2_cffi_bindings():  # cffi, abi3
    from _argon2_cffi_bindings import ffi, lib

    digest, secrets = ffi.new("uint8_t[]", 16), (b"secret", 6, b"saltsalt", 8)
    assert lib.argon2_hash(1, 8, 1, *secrets, digest, 16, ffi.NULL, 0, lib.Argon2_id, 19) == lib.ARGON2_OK
    assert any(digest) and ffi.string(lib.argon2_error_message(lib.ARGON2_SALT_TOO_SHORT)) == b"Salt is too short"


def asyncpg():  # Cython and C
    from asyncpg.pgproto.pgproto import UUID
    from asyncpg.protocol.protocol import _create_record

    record = _create_record({"a": 0, "b": 1}, (1, "x"))
    assert dict(record) == {"a": 1, "b": "x"} and record[1:] == ("x",) and repr(record) == "<Record a=1 b='x'>"
    assert pickle.loads(pickle.dumps(UUID("12345678" * 4))).int == int("12345678" * 4, 16)


def black():  # mypyc
    import black

    assert black.format_str("f( a,{'b':1} )", mode=black.Mode()) == 'f(a, {"b": 1})\n'
    with _raises(black.InvalidInput):
        black.format_str("f(", mode=black.Mode())
    assert _is_native("black")


def brotli():  # C
    import brotli

    assert brotli.decompress(brotli.compress(_TEXT)) == _TEXT
    with _raises(brotli.error):
        brotli.decompress(b"damaged")


def charset_normalizer():  # compiled Python
    from charset_normalizer import from_bytes

    text = "Съешь же ещё этих мягких французских булок, да выпей чаю. " * 5
    assert str(from_bytes(text.encode("cp1251")).best()) == text and _is_native("charset_normalizer.md")


def coverage():  # C, through PyEval_SetTrace
    import runpy

    import coverage

    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "script.py")
        script.write_text("def f(x):\n    if x:\n        yield 1\n    else:\n        yield 2\nlist(f(True))\n")
        measure = coverage.Coverage(data_file=None, branch=True)
        measure.set_option("run:core", "ctrace")
        with measure.collect():
            runpy.run_path(str(script))
        assert dict(measure.sys_info())["core"] == "CTracer" and measure.analysis2(str(script))[3] == [5]


def cython():  # Cython, compiled with itself
    from Cython.Compiler.Main import compile

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "twice.pyx").write_text("def twice(int x): return 2 * x\n")
        assert compile(str(Path(folder, "twice.pyx")), language_level=3).num_errors == 0
        assert "PyInit_twice" in Path(folder, "twice.c").read_text() and _is_native("Cython.Plex.Scanners")


def duckdb():  # C++
    import duckdb

    database = duckdb.connect()
    assert database.execute("select sum(range), ? from range(5)", [datetime.date.min]).fetchall() == [
        (10, datetime.date.min)
    ]
    with _raises(duckdb.ParserException):
        database.execute("selec")


def fonttools():  # Cython
    from fontTools.misc.bezierTools import calcCubicBounds

    assert calcCubicBounds((0, 0), (25, 100), (75, 100), (100, 0)) == (0, 0, 100, 75)
    assert _is_native("fontTools.misc.bezierTools")


def frozenlist():  # Cython
    from frozenlist import FrozenList

    items = FrozenList([1])
    items.append(2)
    items.freeze()
    with _raises(RuntimeError):
        items.append(3)
    assert hash(items) == hash((1, 2)) and _is_native(FrozenList.__module__)


def grpcio():  # Cython, with threads of its own
    from concurrent.futures import ThreadPoolExecutor

    import grpc

    shout = grpc.unary_unary_rpc_method_handler(lambda request, context: request.upper())
    server = grpc.server(ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler("text", {"shout": shout})])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        assert channel.unary_unary("/text/shout")(b"hello") == b"HELLO"
    server.stop(None).wait()


def h5py():  # Cython
    import h5py
    import numpy

    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        file.create_dataset("group/squares", data=numpy.arange(9) ** 2, compression="gzip").attrs["unit"] = "m²"
    with h5py.File(stream) as file:
        assert list(file["group/squares"][2:4]) == [4, 9] and file["group/squares"].attrs["unit"] == "m²"


def httptools():  # Cython
    from types import SimpleNamespace

    import httptools

    headers = {}
    httptools.HttpRequestParser(SimpleNamespace(on_header=headers.__setitem__)).feed_data(
        b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"
    )
    assert headers == {b"Host": b"a"} and httptools.parse_url(b"/a?b=1").query == b"b=1"


def jiter():  # PyO3
    import jiter

    assert jiter.from_json(b'{"a": [1, 2.5, 100000000000000000000000, "\\u20ac"]}') == {"a": [1, 2.5, 10**23, "€"]}
    with _raises(ValueError):
        jiter.from_json(b"[1,")


def kiwisolver():  # C++
    from kiwisolver import Solver, UnsatisfiableConstraint, Variable

    x, y, solver = Variable("x"), Variable("y"), Solver()
    for constraint in x + y == 10, 2 * x - y == 2:
        solver.addConstraint(constraint)
    solver.updateVariables()
    assert (round(x.value()), round(y.value())) == (4, 6)
    with _raises(UnsatisfiableConstraint):
        solver.addConstraint(x >= 5)


def lazy_object_proxy():  # C
    from lazy_object_proxy.cext import Proxy

    calls = []
    proxy = Proxy(lambda: calls.append(1) or [1, 2])
    assert not calls and proxy + [3] == [1, 2, 3] and isinstance(proxy, list) and calls == [1]


def lz4():  # C
    from lz4 import block, frame

    assert frame.decompress(frame.compress(_TEXT)) == block.decompress(block.compress(_TEXT)) == _TEXT


def matplotlib():  # pybind11
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure, image = Figure(figsize=(2, 2)), io.BytesIO()
    FigureCanvasAgg(figure)
    figure.subplots().plot([1, 4, 9], label="squares")
    figure.legend()
    figure.savefig(image, format="png")
    assert image.getvalue().startswith(b"\x89PNG") and len(set(bytes(figure.canvas.buffer_rgba()))) > 100


def msgspec():  # C, with a metaclass
    import msgspec

    class Event(msgspec.Struct):
        name: str
        at: datetime.datetime
        tags: list[int] = []

    event = Event("é", datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC), [1])
    for codec in msgspec.json, msgspec.msgpack:
        assert codec.decode(codec.encode(event), type=Event) == event
    with _raises(msgspec.ValidationError):
        msgspec.json.decode(b'{"name": 1}', type=Event)


def propcache():  # Cython
    from propcache.api import cached_property

    class Lazy:
        value = cached_property(lambda self: object())

    lazy = Lazy()
    assert lazy.value is lazy.value and _is_native(cached_property.__module__)


def protobuf():  # C, abi3, with a metaclass
    from google.protobuf import json_format, struct_pb2

    message = json_format.ParseDict({"a": [1.5, "é", None]}, struct_pb2.Struct())
    assert json_format.MessageToDict(struct_pb2.Struct.FromString(message.SerializeToString())) == {
        "a": [1.5, "é", None]
    }
    assert _is_native("google._upb._message")


def pyarrow():  # Cython and C++
    import pyarrow
    from pyarrow import parquet

    table = pyarrow.table({"key": ["a", "b", "a"], "day": [datetime.date.max] * 3, "n": [1, 2, 3]})
    stream = io.BytesIO()
    parquet.write_table(table, stream)
    assert parquet.read_table(stream).to_pylist() == table.to_pylist()
    assert table.group_by("key").aggregate([("n", "sum")]).sort_by("key")["n_sum"].to_pylist() == [4, 2]


def pycryptodome():  # libraries, through cffi or ctypes
    from Crypto.Cipher import AES

    key, nonce = bytes(16), bytes(12)
    secret, tag = AES.new(key, AES.MODE_GCM, nonce).encrypt_and_digest(_TEXT)
    assert AES.new(key, AES.MODE_GCM, nonce).decrypt_and_verify(secret, tag) == _TEXT != secret


def pymongo():  # C
    import bson

    document = {"a": [1, 2**40, "é"], "at": datetime.datetime(2020, 1, 2), "id": bson.ObjectId()}
    assert bson.has_c() and bson.decode(bson.encode(document)) == document


def pynacl():  # cffi, abi3, built against old headers
    from nacl.exceptions import BadSignatureError
    from nacl.signing import SigningKey

    key = SigningKey.generate()
    assert key.verify_key.verify(key.sign(b"text")) == b"text"
    with _raises(BadSignatureError):
        key.verify_key.verify(key.sign(b"text") + b"!")


def pyzmq():  # Cython, abi3
    import zmq

    with zmq.Context() as context, context.socket(zmq.PAIR) as near, context.socket(zmq.PAIR) as far:
        near.bind("inproc://pair")
        far.connect("inproc://pair")
        near.send_multipart([b"head", _TEXT * 50], copy=False)
        assert [frame.bytes for frame in far.recv_multipart(copy=False)] == [b"head", _TEXT * 50]


def rapidfuzz():  # Cython and C++
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    assert Levenshtein.distance("kitten", "sitting€") == 4 and type(Levenshtein.distance) is not type(_is_native)
    assert process.extractOne("aple", ["pear", "apple"])[0] == "apple"


def scikit_learn():  # Cython
    from sklearn.datasets import load_iris
    from sklearn.ensemble import RandomForestClassifier

    measures, kinds = load_iris(return_X_y=True)
    forest = RandomForestClassifier(5, random_state=0, n_jobs=2).fit(measures, kinds)
    assert pickle.loads(pickle.dumps(forest)).score(measures, kinds) > 0.9


def scipy():  # Cython, pybind11, f2py and Pythran
    import math

    from scipy import integrate, linalg, optimize, sparse, stats

    assert math.isclose(integrate.quad(math.sin, 0, math.pi)[0], 2) and math.isclose(stats.norm.cdf(0), 0.5)
    assert math.isclose(optimize.brentq(lambda x: x * x - 2, 0, 2), math.sqrt(2))
    assert math.isclose(linalg.det((sparse.eye(3).tocsr() * 2).toarray()), 8)


def shapely():  # C, with numpy's ufuncs
    from shapely import box, from_wkt

    assert box(0, 0, 2, 2).intersection(from_wkt("POLYGON ((1 1, 3 1, 3 3, 1 3, 1 1))")).area == 1
    assert pickle.loads(pickle.dumps(box(0, 0, 1, 1))) == box(0, 0, 1, 1)


def sqlalchemy():  # Cython
    from sqlalchemy import create_engine, orm, select

    class Base(orm.DeclarativeBase):
        pass

    class Word(Base):
        __tablename__ = "words"
        text: orm.Mapped[str] = orm.mapped_column(primary_key=True)

    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        session.add_all([Word(text="é"), Word(text="a")])
        assert session.execute(select(Word.text).order_by(Word.text)).all() == [("a",), ("é",)]
    assert _is_native("sqlalchemy.engine._row_cy")


def tornado():  # C, abi3
    from tornado.speedups import websocket_mask

    assert websocket_mask(b"mask", websocket_mask(b"mask", _TEXT)) == _TEXT != websocket_mask(b"mask", _TEXT)


def uvloop():  # Cython, with contexts, coroutines and signals
    import uvloop

    async def shout(reader, writer):
        writer.write((await reader.readline()).upper())
        writer.close()

    async def main():
        async with await asyncio.start_server(shout, "127.0.0.1", 0) as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            writer.write(b"hello\n")
            assert await reader.read() == b"HELLO\n" and await asyncio.to_thread(abs, -1) == 1
            writer.close()

    uvloop.run(main())


def watchfiles():  # PyO3, abi3
    from watchfiles import Change, watch

    with tempfile.TemporaryDirectory() as folder:
        for changes in watch(folder, rust_timeout=100, yield_on_timeout=True):
            if changes:
                break
            Path(folder, "é").touch()
        assert (Change.added, str(Path(folder, "é"))) in changes


def websockets():  # C
    from websockets.speedups import apply_mask

    assert apply_mask(memoryview(b"\1\2\3\4\5"), b"\1\1\1\1") == b"\0\3\2\5\4"


def xxhash():  # C
    import xxhash

    assert xxhash.xxh64(b"").hexdigest() == "ef46db3751d8e999" and xxhash.xxh3_128(_TEXT).intdigest() > 2**64


def yarl():  # Cython
    from yarl import URL

    assert str(URL("http://a.test/é").with_query(q="a b")) == "http://a.test/%C3%A9?q=a+b"
    assert _is_native("yarl._quoting_c")


def zope_interface():  # C
    from zope.interface import Interface, implementer, providedBy

    class Readable(Interface):
        pass

    @implementer(Readable)
    class Book:
        pass

    assert list(providedBy(Book())) == [Readable] and Readable(1, None) is None
    assert _is_native("zope.interface._zope_interface_coptimizations")


def zstandard():  # C
    import zstandard

    stream = zstandard.ZstdDecompressor().stream_reader(zstandard.compress(_TEXT))
    assert zstandard.backend == "cext" and io.BufferedReader(stream).read() == _TEXT


CHECKS = {name: f for name, f in globals().items() if type(f) is type(_is_native) and not name.startswith("_")}
if sys.argv[1:]:
    CHECKS[sys.argv[1]]()
    gc.collect()
    print("ok")
else:
    print(*CHECKS)
