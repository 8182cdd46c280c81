"""The objects whose methods are called, and the arguments for any call.

They are kept as source, so that a finding reads as a program. `x` is the sample, `v` marks another object for the
callbacks to change, `S` gives a subclass that is called back, and `K` gives one in some trials.
"""

PRELUDE = '''
import _asyncio, _blake2, _bz2, _hashlib, _hmac, _json, _lsprof, _lzma, _md5, _random, _sha3, _string, _thread
import _tokenize, _zstd, ctypes, mmap, os, select, socket, ssl, time as clock
import abc, ast, codecs, contextvars, copy, csv, functools, io, json, marshal, operator, pickle, pyexpat, queue, re
import bisect, heapq, math, sqlite3, struct, sys, types, typing, weakref, zlib, zoneinfo
from array import array
from collections import OrderedDict, defaultdict, deque
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Context, Decimal
from itertools import *
from string.templatelib import Interpolation, Template
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

T = typing.TypeVar("T")
VARIABLE = contextvars.ContextVar("variable")
UNBOUND = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
DOCUMENT = "<?p i?><a b='c'>d<e/><!--f--><e>g</e>h</a>"
UTC = b"TZif" + bytes(32) + (1).to_bytes(4) + (4).to_bytes(4) + bytes(6) + b"UTC\\0"

def anything(*arguments, **keywords):
    return Thing(1)

def first(*arguments, **keywords):
    return arguments[0]

def having(made, **attributes):
    for name, value in attributes.items():
        setattr(made, name, value)
    return made

def after(made, method, *arguments):
    getattr(made, method)(*arguments)
    return made

def new_class(*bases, **members):
    return (type(bases[0]) if bases else K(type))("Class" * 9, bases, members)

def generator(held):
    try:
        for item in Items(things()):
            held = held == item, (yield item)
    finally:
        bool(Thing(0))

def delegator():
    yield from v(generator(Thing(0)))

async def coroutine(held):
    await types.coroutine(generator)(held)

async def async_generator(held):
    for item in Items(things()):
        yield item

def frame(a, b):
    return sys._getframe()

def closure(held):
    return lambda a=Thing(0), *, b=Thing(1): (held == a, b)

def raised(error):
    try:
        raise error
    except BaseException:
        return error

def handshake():
    context = having(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), _msg_callback=Function(None))
    return v(context)._wrap_bio(v(ssl.MemoryBIO()), v(ssl.MemoryBIO()), False, "a")

def profiler():
    made = K(_lsprof.Profiler)(Function(1.0))
    made._pystart_callback(Thing(0), 0), made._pystart_callback(Thing(1), 0), made._pyreturn_callback(0, 0, 0)
    return made

def take_apart(subject):
    match subject:
        case [0, *_] | [_, *_, 1] | {1: 2} | {1: _, 2: _}:
            pass
        case [*rest] | {**rest}:
            return rest

def catch(group):
    try:
        raise group
    except* KeyError as caught:
        bool(Thing(v(caught)))
        raise

class Zone(tzinfo):
    utcoffset = dst = Function(lambda moment: S(timedelta)(hours=1))
    tzname = Function("zone")

class Loop:
    get_debug = Function(False)
    call_soon = call_exception_handler = Function(None)
    is_running = Function(True)

class Total:
    step = inverse = finalize = value = Function(1)

def future():
    made = K(_asyncio.Future)(loop=Loop())
    for _ in range(3):
        made.add_done_callback(Function(None))
    return made

def element():
    made = K(Element)(Thing(0), {"a": Thing(0), Thing(1): Thing(1)})
    made.extend(having(K(Element)(S(str)("a")), text=Thing(0), tail=Thing(1)) for _ in range(4))
    return made

def expat():
    names = "StartElement", "EndElement", "CharacterData", "Comment", "ProcessingInstruction"
    return having(pyexpat.ParserCreate(), buffer_text=True, **{name + "Handler": Function(None) for name in names})

def database(hook=None, *arguments):
    made = v(K(sqlite3.Connection)(":memory:"))
    made.executescript("create table t(a); insert into t values (x'01020304'), ('b'), ('c')")
    made.create_function("f", 1, Function(first))
    made.create_window_function("g", 1, Total)
    made.create_collation("c", Function(1))
    if hook:
        getattr(made, hook)(Function(0), *arguments)
    return having(made, text_factory=Function(bytes), row_factory=Function(lambda cursor, row: row))

def stream(data=b"ab\\ncd\\nef"):
    return Proxy(v(io.BytesIO(data)))

def cache(size):
    made = functools.lru_cache(size)(Function(anything))
    made(Thing(0)), made(Thing(1))
    return made

def context():
    made = contextvars.Context()
    made.run(VARIABLE.set, Thing(0))
    return made
'''


def table(text: str) -> dict[str, str]:
    rows = (line.split(maxsplit=1) for line in text.strip().splitlines())
    return {name: source for name, source in rows}


SAMPLES = table(r"""
list                K(list)(things())
long_list           K(list)(things(70))
mixed_list          [(Thing(0), 1), (Thing(1), 2), v([Thing(2)]), watched()]
tuple               K(tuple)([*things(), v(things())])
dict                K(dict)(pairs())
keyword_dict        {"a": Thing(0), S(str)("b"): watched(), 1: Thing(1)}
set                 K(set)(things())
frozenset           K(frozenset)(things())
keys                v(dict(pairs())).keys()
values              v(dict(pairs())).values()
items               v(dict(pairs())).items()
mappingproxy        types.MappingProxyType(v(K(dict)(pairs())))
str                 K(str)("a b,ab\n")
template_str        K(str)("{0}{a}{0!r:{0}}")
percent_str         K(str)("%s%d%r")
percent_bytes       K(bytes)(b"%b%a")
percent_bytearray   K(bytearray)(b"%b%a" + b" " * 40)
bytes               K(bytes)(b"a b,ab\n")
bytearray           K(bytearray)(b"a b,ab\n\1" * 5)
memoryview          memoryview(v(K(bytearray)(40)))
float_view          memoryview(v(array("d", [1, 2, 3, 4])))
bool_view           memoryview(v(bytearray(4))).cast("?")
grid_view           memoryview(v(bytearray(4))).cast("B", (2, 2))
frozen_view         memoryview(S(bytes)(b"abcd"))
exporter_view       memoryview(Exporter(v(bytearray(4))))
int                 K(int)(7)
float               K(float)(1.5)
complex             K(complex)(1, 2)
range               range(9)
slice               slice(Thing(0), Thing(3), Thing(1))
instance            having(new_class(a=Descriptor(0))(), b=Thing(0), c=watched())
slotted             having(new_class(__slots__=("a", "b"))(), a=Thing(0), b=Thing(1))
odd_instance        having(new_class()(), __dict__=v({S(str)("a"): Thing(0), S(str)("b"): Thing(1)}))
class               new_class(v(new_class(b=Thing(0))), a=Descriptor(0), __doc__=Descriptor(0), __module__=Thing(0))
odd_class           K(type)("Class" * 9, (), {S(str)("a"): Thing(0), S(str)("__doc__"): Thing(1)})
abstract_class      K(abc.ABCMeta)("Class" * 9, (), {"__subclasshook__": Function(NotImplemented), "a": Proxy(0)})
super               super(v(new_class(new_class(a=Descriptor(0)))), stage.victims[-1]())
module              having(K(types.ModuleType)("module"), a=Thing(0), __getattr__=Function(1), __spec__=Proxy(0))
namespace           K(types.SimpleNamespace)(a=Thing(0), b=Thing(1))
function            having(closure(Thing(0)), __doc__=Thing(0), __annotate__=Function({}), __module__=Thing(0))
method              types.MethodType(Function(anything), Thing(0))
cell                types.CellType(Thing(0))
code                first.__code__.replace(co_consts=tuple(things()))
frame               frame(Thing(0), Thing(1))
frame_locals        v(frame(Thing(0), Thing(1))).f_locals
extra_locals        after(v(frame(Thing(0), Thing(1))).f_locals, "update", dict(pairs()))
generator           after(generator(Thing(0)), "__next__")
delegator           after(delegator(), "__next__")
coroutine           after(coroutine(Thing(0)), "send", None)
async_generator     async_generator(Thing(0))
async_step          v(async_generator(Thing(0))).asend(None)
property            K(property)(Function(1), Function(1), Function(1), Thing(0))
staticmethod        K(staticmethod)(Function(1))
classmethod         K(classmethod)(Function(1))
exception           having(K(Exception)(*things()), __notes__=v(things()), a=Thing(0))
os_error            K(OSError)(Thing(0), Thing(1), Thing(2), None, Thing(3))
syntax_error        K(SyntaxError)(Thing(0), (S(str)("a"), 1, Thing(1), Thing(2)))
import_error        K(ImportError)(Thing(0), name=Thing(1), path=Thing(2))
attribute_error     K(AttributeError)(Thing(0), name=Thing(1), obj=Thing(2))
encode_error        having(K(UnicodeEncodeError)("a", "b" * 40, 30, 31, "c"), reason=Thing(0), encoding=Thing(1))
decode_error        having(K(UnicodeDecodeError)("a", bytes(40), 30, 31, "c"), reason=Thing(0), encoding=Thing(1))
group               K(ExceptionGroup)("a", v([v(S(KeyError)(Thing(0))), ExceptionGroup("b", [S(OSError)()])]))
traceback           raised(KeyError(Thing(0))).__traceback__
alias               K(types.GenericAlias)(Proxy(list), (T, v([Proxy(T), Thing(0)]), Proxy(list[T])))
union               v(new_class()) | list[T, Thing(0)]
type_variable       typing.TypeVar("T", Function(0), Function(1), default=Thing(0))
type_alias          typing.TypeAliasType("Alias", Thing(0), type_params=(T,))
template            Template("a", Interpolation(Thing(0)))
syntax_tree         K(ast.Tuple)(v([ast.Constant(Thing(0)), v(S(ast.Name)("a"))]), lineno=Thing(1), col_offset=Thing(1))
reference           K(weakref.ref)(v(Thing(0)), Function(None))
weak_proxy          weakref.proxy(v(Proxy(things())), Function(None))
list_iterator       iter(v(things()))
reverse_iterator    reversed(v(things()))
dict_iterator       iter(v(dict(pairs())).items())
reverse_items       reversed(v(dict(pairs())).items())
set_iterator        iter(v(set(things())))
bytearray_iterator  iter(v(S(bytearray)(4)))
view_iterator       iter(v(memoryview(v(bytearray(4)))))
sequence_iterator   iter(meddler(["__getitem__"])(v(things())))
call_iterator       iter(Function(anything), Thing(0))
reversed            K(reversed)(Proxy(v(things())))
enumerate           K(enumerate)(Items(v(things())))
zip                 K(zip)(Items(v(things())), Items(things()), strict=True)
map                 K(map)(Function(anything), Items(v(things())), things())
filter              K(filter)(Function(anything), Items(v(things())))
deque               K(deque)(things(9))
bounded_deque       K(deque)(things(), 4)
deque_iterator      iter(v(deque(things())))
ordered_dict        K(OrderedDict)(pairs())
ordered_items       v(K(OrderedDict)(pairs())).items()
ordered_iterator    iter(v(K(OrderedDict)(pairs())).items())
defaultdict         K(defaultdict)(Function(anything), pairs())
int_array           K(array)("i", range(12))
float_array         K(array)("d", range(12))
text_array          K(array)("w", "abcd")
array_iterator      iter(v(S(array)("i", range(4))))
accumulate          K(accumulate)(Items(things()))
batched             K(batched)(Items(things()), 3)
chain               K(chain).from_iterable(Items([Items(things(1)), Items(things(2))]))
combinations        K(combinations)(things(), 2)
replacements        K(combinations_with_replacement)(things(), 2)
permutations        K(permutations)(things(), 2)
product             K(product)(things(2), things(2))
compress            K(compress)(Items(things()), Items(things()))
count               K(count)(Thing(0), Thing(1))
cycle               islice(v(K(cycle)(Items(things(2)))), 50)
dropwhile           K(dropwhile)(Function(anything), Items(things()))
takewhile           K(takewhile)(Function(anything), Items(things()))
filterfalse         K(filterfalse)(Function(anything), Items(things()))
groupby             K(groupby)(Items(things()), Function(anything))
grouper             next(v(groupby(Items(things()), Function(anything))))[1]
islice              K(islice)(Items(things()), 1, 4, 2)
pairwise            K(pairwise)(Items(things()))
repeat              K(repeat)(Thing(0), 3)
starmap             K(starmap)(Function(anything), Items([v(things()), Items(things())]))
tee                 list(map(v, tee(Items(things()))))[0]
zip_longest         K(zip_longest)(Items(things(1)), Items(things()), fillvalue=Thing(0))
partial             K(functools.partial)(Function(anything), functools.Placeholder, Thing(0), a=Thing(1), b=Thing(2))
partial_keywords    v(functools.partial(Function(anything), **{S(str)("a"): Thing(1)})).keywords and stage.victims[-1]
bounded_cache       cache(2)
endless_cache       cache(None)
comparison_key      functools.cmp_to_key(Function(anything))(Thing(0))
itemgetter          operator.itemgetter(Thing(0), Thing(1))
attrgetter          operator.attrgetter("a", "b.c")
methodcaller        operator.methodcaller("count", Thing(0), a=Thing(1))
queue               after(K(queue.SimpleQueue)(), "put", Thing(0))
random              K(_random.Random)(1)
bytes_io            K(io.BytesIO)(b"ab\ncd\n" * 9)
string_io           K(io.StringIO)("ab\ncd\n" * 9)
buffered_reader     K(io.BufferedReader)(stream(), 4)
buffered_writer     after(K(io.BufferedWriter)(stream(), 4), "write", b"a")
buffered_random     after(K(io.BufferedRandom)(stream(), 4), "read", 1)
buffered_pair       K(io.BufferedRWPair)(stream(), stream(), 4)
text_reader         after(K(io.TextIOWrapper)(stream(), "utf-16-le", "replace"), "read", 1)
text_writer         after(K(io.TextIOWrapper)(stream(), "utf-8"), "write", "a")
raw_stream          having(K(io.RawIOBase)(), readinto=Function(v(io.BytesIO(b"a\nb")).readinto), write=Function(1))
newline_decoder     K(io.IncrementalNewlineDecoder)(Proxy(codecs.getincrementaldecoder("utf-8")()), True)
multibyte_encoder   K(codecs.getincrementalencoder("euc_jp"))("meddle")
multibyte_decoder   K(codecs.getincrementaldecoder("euc_jp"))("meddle")
multibyte_reader    K(codecs.getreader("euc_jp"))(stream(b"a\xff\xffb\n\xa4"), "meddle")
multibyte_writer    K(codecs.getwriter("iso2022_jp"))(stream(), "meddle")
csv_reader          csv.reader(Items(v(['a,"b', 'c",d', "e"])))
csv_writer          csv.writer(Proxy(v(io.StringIO())))
struct              K(struct.Struct)("id")
bytes_struct        K(struct.Struct)("?4s")
struct_iterator     v(struct.Struct("h")).iter_unpack(Exporter(v(bytearray(8))))
json_scanner        _json.make_scanner(Proxy(json.JSONDecoder(object_hook=Function(1), parse_int=Function(1))))
json_encoder        _json.make_encoder(v({}), Function(1), Function('""'), None, ":", ",", True, True, True)
pickler             having(K(pickle.Pickler)(stream(), 5, buffer_callback=Function(1)), dispatch_table=Proxy({}))
unpickler           K(pickle.Unpickler)(stream(pickle.dumps([{1: "a"}, {2}, deque("a")])), buffers=Items([b"a"]))
pickler_memo        v(after(pickle.Pickler(stream()), "dump", things())).memo
pickle_buffer       pickle.PickleBuffer(Exporter(v(bytearray(4))))
pattern             re.compile("(?P<a>a)|b")
bytes_pattern       re.compile(b"(?P<a>a)|b")
match               re.compile(b"(?P<a>a+)(b)").search(v(S(bytearray)(b"a" * 40 + b"b")))
scanner             re.compile(b"a").scanner(Exporter(v(bytearray(b"aaa"))))
decimal             K(Decimal)("1.5")
decimal_context     K(Context)()
decimal_flags       v(Context()).flags
date                K(date)(2000, 1, 2)
datetime            K(datetime)(2000, 1, 2, tzinfo=Zone())
time_of_day         K(time)(1, tzinfo=Zone())
timedelta           K(timedelta)(1)
timezone            timezone(S(timedelta)(hours=1), S(str)("zone"))
zone                Zone()
zone_info           K(zoneinfo.ZoneInfo).from_file(stream(UTC), key=Thing(0))
element             element()
element_iterator    v(element()).iter(Thing(0))
text_iterator       v(element()).itertext()
tree_builder        after(after(K(TreeBuilder)(Function(lambda *_: v(element()))), "start", "a", {}), "data", Thing(0))
xml_parser          K(XMLParser)(target=Proxy(v(TreeBuilder())))
building_parser     K(XMLParser)(target=v(TreeBuilder(Function(Element), comment_factory=Function(Element))))
expat               expat()
context             context()
context_variable    contextvars.ContextVar(S(str)("variable"), default=Thing(0))
future              future()
done_future         after(future(), "set_result", Thing(0))
task                K(_asyncio.Task)(v(coroutine(Thing(0))), loop=Loop(), name=Thing(0))
connection          database()
cursor              database().cursor(K(sqlite3.Cursor)).execute("select f(a) from t")
authorized          database("set_authorizer")
traced              database("set_trace_callback")
progressing         database("set_progress_handler", 5)
blob                database().blobopen("t", "a", 1)
row                 K(sqlite3.Row)(v(database().execute("select 1 as a, 2 as b")), tuple(things(2)))
tokenizer           _tokenize.TokenizerIter(Function(v(io.StringIO("a = (1,\n2)\n")).readline), extra_tokens=True)
md5                 _md5.md5()
shake               _sha3.shake_128()
blake2              _blake2.blake2b()
hmac                _hashlib.hmac_new(b"a", digestmod="md5")
zlib_compressor     zlib.compressobj(1, memLevel=1, wbits=9)
zlib_decompressor   zlib.decompressobj(zdict=Exporter(v(bytearray(4))))
bz2_decompressor    _bz2.BZ2Decompressor()
lzma_decompressor   _lzma.LZMADecompressor()
zstd_decompressor   _zstd.ZstdDecompressor()
bz2_compressor      _bz2.BZ2Compressor(1)
lzma_compressor     _lzma.LZMACompressor(preset=0)
zstd_compressor     _zstd.ZstdCompressor()
gzip_decompressor   zlib._ZlibDecompressor()
own_hmac            _hmac.new(b"a", digestmod="md5")
openssl_hash        _hashlib.new("sha256")
memory_map          K(mmap.mmap)(-1, 40)
memory_bio          after(ssl.MemoryBIO(), "write", b"abcdefgh")
handshake           handshake()
profiler            profiler()
thread_local        having(K(_thread._local)(), a=Thing(0))
c_array             (ctypes.c_int * 8)()
c_chars             ctypes.create_string_buffer(40)
c_text              ctypes.create_unicode_buffer(40)
c_number            ctypes.c_int(1)
struct_time         clock.struct_time(things(9))
parameters          typing.ParamSpec("P", default=Thing(0))
variadic            typing.TypeVarTuple("P", default=Thing(0))
interpolation       Interpolation(Thing(0))
future_iterator     iter(v(future()))
async_throw         v(async_generator(Thing(0))).athrow(KeyError(Thing(0)))
async_next          anext(v(async_generator(Thing(0))), Thing(0))
coroutine_iterator  v(coroutine(Thing(0))).__await__()
context_items       v(context()).items()
dialect             csv.reader([]).dialect
unpickler_memo      v(pickle.Unpickler(stream())).memo
ordered_keys        v(OrderedDict(pairs())).keys()
reverse_deque       reversed(v(deque(things())))
stop_iteration      K(StopIteration)(Thing(0))
system_exit         K(SystemExit)(Thing(0))
translate_error     K(UnicodeTranslateError)("b" * 40, 30, 31, "c")
""")

# A line is a family of arguments, of which a function that takes one is likely to take the others.
ARGUMENTS = [
    line.split(" | ")
    for line in r"""
x | x | None | True | Thing(1) | watched()
0 | 1 | 3 | -1 | Index(0) | Index(1) | Index(3) | Index(-1) | Index(30) | Thing(2) | S(int)(1)
Thing(0) | Thing(1) | Thing(97) | Real(1.5) | S(float)(1.5) | 1.5
slice(Index(0), Index(3)) | slice(Index(1), None, Index(2)) | slice(None, None, Index(-1)) | slice(None) | slice(1, 30)
"a" | "b" | S(str)("a") | S(str)("b") | "" | "utf-8" | "meddle" | "a\u20acb\udc80" | "big" | "B" | "id" | "%Z%z"
DOCUMENT | '[{"a": 1}, 2]' | "select f(a), g(a) over () from t order by a collate c" | "insert into t values (f(?))"
b"a" | b"ab\xff\xffa" | v(bytearray(b"ab a" * 9)) | v(S(bytearray)(b"a")) | S(bytes)(b"abcd") | v(array("b", b"abcd"))
Exporter(v(bytearray(b"ab" * 16))) | Exporter(b"a") | v(memoryview(v(bytearray(b"abcd")))) | Exporter(x)
v(things()) | v(things(1)) | v(things(2)) | v(S(list)(things())) | Items(v(things())) | Proxy(v(things())) | Items(x)
tuple(things(1)) | tuple(things(2)) | tuple(things(3)) | S(tuple)(things(2)) | () | (Index(1), Index(1)) | (x, Thing(0))
v([Exporter(b"a"), v(bytearray(b"b")), Exporter(b"c")]) | Items([b"a", v(bytearray(b"b"))]) | (Exporter(b"z"), b"a")
v([S(str)("a"), S(str)("b")]) | Items(["a", "b"]) | v([Real(1.5), Real(2.5)]) | v([v(things(1)), v(things(1))])
v(dict(pairs())) | v(S(dict)(pairs())) | Proxy(v(dict(pairs()))) | v(OrderedDict(pairs())) | v({}) | v(pairs())
v({"a": Thing(0), S(str)("b"): Thing(1)}) | v({97: Thing(1)}) | Proxy({97: "b", "a": 1}) | v([v(things(2))])
v(set(things())) | frozenset(things()) | v(S(set)(things())) | v(dict(pairs())).items() | v(deque(things()))
Function(anything) | Function(first) | Function(None) | Function("a") | Function(b"a") | Function(0) | Function(x)
v(new_class()) | v(new_class(a=Descriptor(0)))() | (v(new_class()),) | S(KeyError) | v(S(KeyError)(Thing(0))) | type(x)
stream() | Proxy(v(io.StringIO("a\nb"))) | Proxy(x) | Loop() | v(element()) | v([element(), element()])
S(Decimal)(2) | v(S(Context)()) | S(timedelta)(1) | S(datetime)(2000, 1, 2, tzinfo=Zone()) | Zone() | VARIABLE
""".strip().splitlines()
]

# What is done to every sample apart from calling its methods. `a` and `b` are arguments.
OPERATORS = table(r"""
show        repr(x), format(x), "%s" % (x,), f"{x!a}"
compare     x == a, a != x, x < a
hash        {x: a, a: x}
get         x[a]
put         x[a] = b
remove      del x[a]
attribute   x.a = x.b = a; x.a, x.b; del x.b
dir         dir(x)
unpack      p, q, r = x
spread      anything(**x)
iterate     [item == a for item in islice(x, 12)]
convert     [kind(x) for kind in (list, tuple, set, sorted, dict, bytes) if not isinstance(x, count)]
pickle      pickle.dumps(x)
copy        copy.copy(x), copy.deepcopy(x)
json        json.dumps(x, default=Function(1), skipkeys=True)
marshal     marshal.dumps(x)
check       isinstance(a, x), issubclass(b, x)
compile     compile(ast.Expression(x), "", "eval")
""")

SQL = table(r"""
select      x.execute("select f(a), g(a) over () from t order by cast(a as text) collate c").fetchall()
insert      x.executemany("insert into t values (f(?))", Items([v(things(1)), Proxy(things(1))]))
alter       x.executescript("alter table t rename to u; vacuum; drop table u")
copy        x.deserialize(x.serialize())
blob        x.blobopen("t", "a", 1).read()
back_up     x.backup(database(), pages=1, progress=Function(None))
restore     database().backup(x, pages=1, progress=Function(None))
""")

# Calls whose arguments chance would seldom find, by sample.
SCENES = {
    **dict.fromkeys(["connection", "authorized", "traced", "progressing"], SQL),
    "list": table(r"""
        sort        x.sort(key=Function(first))
        search      bisect.insort(x, a, key=Function(first)), heapq.heapify(x), heapq.heappushpop(x, a)
        numbers     math.fsum(x), math.dist(x, x), math.sumprod(x, x), math.prod(x), sum(x), max(x)
        match       take_apart(x)
        rows        csv.writer(Proxy(v(io.StringIO()))).writerows([x, x])
        slots       new_class(__slots__=v([S(str)("a"), S(str)("b")]))
        calendar    clock.strftime(S(str)("%c"), tuple(things(9))), clock.mktime(tuple(things(9)))
        select      select.select(v([having(new_class()(), fileno=Function(0)) for _ in x]), [], x, 0)
        gather      os.writev(-1, v([Exporter(v(bytearray(4))) for _ in x]))
        scatter     os.readv(-1, v([Exporter(v(bytearray(4))) for _ in x]))
        spawn       os.posix_spawn("", v([new_class(__fspath__=Function("a"))() for _ in x]), v({"a": "b"}))
        message     UNBOUND.sendmsg(v([Exporter(v(bytearray(4))) for _ in x]), v([v([Thing(0), Thing(1), b"a"])]))
        fields      type("Record", (ctypes.Structure,), {"_fields_": v([("a", ctypes.c_int, Index(3))])})(*x[:1])
        elements    (ctypes.c_int * 8)()[Index(0) : Index(4)] = x
    """),
    "dict": table(r"""
        execute     exec("a = 1; b = a; del a; import sys", v({S(str)("a"): x}), v(S(dict)(x)))
        encode      json.dumps(v({S(str)("b"): x, S(str)("a"): Thing(0)}), default=Function(1), sort_keys=True)
        translate   "a\1".translate(x), codecs.charmap_encode("\1", "meddle", x)
        match       take_apart(x)
    """),
    "class": table(r"""
        rebase      x.__bases__ = v(S(tuple)([new_class(a=Descriptor(0))]))
        derive      types.new_class("Heir", (x, Proxy(list[T])), {"metaclass": S(type(x))})
        order       type("Meta", (type(x),), {"mro": lambda cls: Items(type.mro(v(cls)))})("Heir", (x,), {})
    """),
    "bytearray": table(r"""
        pack        struct.pack_into("i?d", x, Index(1), Thing(0), Thing(1), Thing(2))
        substitute  re.sub(b"a", Function(lambda match: v(bytearray(b"b"))), x)
        decode      x.extend(b"\xff\xff"), [x.decode(name, "meddle") for name in ("utf-8", "utf-16", "euc_jp")]
        read        io.BufferedReader(stream(), 4).readinto(x)
        load        marshal.load(stream(marshal.dumps([x, x]))), pickle.loads(v(bytearray(pickle.dumps(Thing(0)))))
    """),
    "element": table(r"""
        find        x.findall(S(str)("a")), x.findtext(Thing(0)), x.find(Thing(1)), x.get(Thing(1))
        assign      x[Index(0) : Index(3) : Index(2)] = Items([element(), element()])
        state       x.__setstate__(v({S(str)("tag"): a, "_children": v([element()]), "attrib": v({})}))
    """),
    "group": table("split  x.split(Function(anything)), x.subgroup(KeyError), catch(x)"),
    "pickler": table("dump  x.dump(v([v(dict(pairs())), v(set(things())), v(deque(things())), x.dump]))"),
    "xml_parser": table("parse  x.feed(DOCUMENT), x.flush(), x.close()"),
    "building_parser": table("parse  x.feed(DOCUMENT), x.flush(), x.close()"),
    "expat": table("parse  x.ParseFile(stream(DOCUMENT.encode()))"),
    "text_reader": table("position  x.seek(x.tell()), x.readline(), x.write('a'), x.reconfigure(newline=S(str)(''))"),
    "context": table("run  x.run(lambda: VARIABLE.reset(VARIABLE.set(Thing(1)))), x == context()"),
}
