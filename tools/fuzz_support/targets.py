"""What is done with each kind of input. This runs on rvm, inside the host, and imports nothing else of the tool.

A target tells whether its input was accepted. It may raise nothing: any exception is a right answer to bad input, but
for a `SystemError` from anything other than a code object or a tree that was made by hand.
"""

import builtins
import io
import marshal
import sys
import warnings
from _sre import compile as compile_code  # type: ignore[import-not-found, unused-ignore]
from collections.abc import Callable, Generator
from importlib import import_module
from itertools import islice
from types import AsyncGeneratorType, CellType, CodeType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any

type Target = Callable[..., bool]

FAILED: Any = object()
# How often code is called: enough to specialize it, or with a JIT, to compile it.
CALLS = {"0": 4, "stress": 8, "1": 1500}
calls = 0


def attempt(function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    try:
        return function(*args, **keywords)
    except SystemError:
        raise
    except Exception as error:
        try:
            str(error)
        except Exception:
            pass
        return FAILED


def exhaust(function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    return attempt(lambda: list(islice(function(*args, **keywords), 2000)))


class Thing:
    """An object that takes part in most protocols."""

    __match_args__ = ("x",)

    def __init__(self, x: Any = 0) -> None:
        self.x = x

    def method(self, y: Any) -> Any:
        return self.x + y

    __add__ = __getitem__ = method

    @property
    def twice(self) -> Any:
        return self.x * 2

    def __iter__(self) -> Any:
        return iter((self.x, 2))

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *error: object) -> bool:
        return True

    def __await__(self) -> Generator[Any, Any, Any]:
        yield self.x
        return self

    async def __aenter__(self) -> Any:
        return await self

    async def __aexit__(self, *error: object) -> bool:
        return True

    def __aiter__(self) -> Any:
        return self

    async def __anext__(self) -> Any:
        self.x -= 1
        if self.x < 0:
            raise StopAsyncIteration
        return await self


def helper(x: Any, y: Any = 0, z: Any = 1) -> Any:
    return x + y


class Module:
    __all__ = ["y"]
    y = 1


HARMLESS = """__build_class__ abs all enumerate int isinstance len list max range str sum super tuple type zip Exception
ExceptionGroup IndexError KeyError TypeError ValueError ZeroDivisionError"""
BUILTINS = {name: getattr(builtins, name) for name in HARMLESS.split()} | {"__import__": lambda *_: Module}


def tracer(frame: FrameType, event: str, argument: object) -> Any:
    if frame.f_globals is globals():
        return None
    frame.f_trace_opcodes = True
    _ = frame.f_lineno, dict(frame.f_locals)
    return tracer


def drive(result: Any, choices: int) -> None:
    """Takes a few steps of what can be suspended."""
    if isinstance(result, AsyncGeneratorType):
        for step in (result.asend(None), result.athrow(ValueError()) if choices & 1 else result.aclose()):
            for _ in islice(step.__await__(), 4):
                pass
    elif isinstance(result, GeneratorType | CoroutineType):
        for _ in range(choices % 11):
            result.send(None)
        _ = result.gi_yieldfrom if isinstance(result, GeneratorType) else result.cr_await
        if choices & 16:
            result.throw(ValueError())
        if choices & 32:
            result.close()


def run_code(code: CodeType, choices: int) -> bool:
    if choices % 7 == 0:
        for reader in (code.co_lines, code.co_positions, code.co_branches):
            exhaust(reader)
        attempt(lambda: (hash(code), code == code.replace(), repr(code), marshal.dumps(code)))
    names = {"__builtins__": BUILTINS.copy(), "__name__": "specimen", "Thing": Thing, "helper": helper}
    closure = tuple(CellType(1) for _ in code.co_freevars)
    function = attempt(FunctionType, code, names, closure=closure)
    if function is FAILED:
        return False
    for call in range(calls):
        # The last call brings other types to what has been specialized.
        first = 1 if call < calls - 1 else (1, 2.5, 2**62, "x", None)[choices % 5]
        arguments = (first, [1, 2, 3], {"x": 1, "y": 2})[: code.co_argcount]
        try:
            if call == 2 and choices % 13 == 0:
                sys.settrace(tracer)
            drive(function(*arguments) if arguments or choices & 64 else eval(code, names, {}), choices)
        except BaseException as error:
            if type(error) is SystemError and str(error).startswith("bad bytecode in") and call == 0:
                return False
            traceback = error.__traceback__ if call == 0 else None
            while traceback := traceback and traceback.tb_next:
                attempt(lambda at: (at.tb_lineno, repr(at.tb_frame), dict(at.tb_frame.f_locals)), traceback)
        finally:
            sys.settrace(None)
    return True


def construct(fields: dict[str, Any]) -> CodeType:
    constants = tuple(construct(it) if type(it) is dict and "co_code" in it else it for it in fields["co_consts"])
    return CodeType(*(fields | {"co_consts": constants}).values())


def bytecode(fields: dict[str, Any], choices: int) -> bool:
    try:
        code = construct(fields)
    except Exception:
        return False
    return run_code(code, choices)


def marshal_data(data: bytes, choices: int) -> bool:
    try:
        loaded = attempt(marshal.load, io.BytesIO(data)) if choices % 3 == 0 else attempt(marshal.loads, data)
    except SystemError:
        return False
    if isinstance(loaded, CodeType):
        run_code(loaded, choices)
    elif loaded is not FAILED:
        for use in (repr, hash, marshal.dumps, lambda it: it == marshal.loads(data)):
            attempt(use, loaded)
    return loaded is not FAILED


def source(text: Any, choices: int) -> bool:
    ast, tokenize = sys.modules["ast"], sys.modules["tokenize"]
    mode = ("eval", "single", "func_type")[choices % 16] if choices % 16 < 3 else "exec"
    # Await at the top level, incomplete input, and no implied dedent.
    flags = (0, 0, 0x2000, 0x4200)[choices >> 4 & 3]
    code = attempt(compile, text, "<source>", mode, flags, optimize=choices % 3)
    if isinstance(code, CodeType):
        verify(code)
        run_module(code, choices)
    tree = attempt(ast.parse, text, mode=mode, type_comments=choices & 64 != 0, optimize=choices % 3)
    if tree is not FAILED:
        attempt(compile, tree, "<tree>", mode)
        attempt(sys.modules["_symtable"].symtable, text, "<source>", mode)
    if isinstance(text, bytes):
        exhaust(tokenize.tokenize, io.BytesIO(text).readline)
    else:
        exhaust(tokenize.generate_tokens, io.StringIO(text).readline)
    return code is not FAILED


def edit(nodes: list[Any], where: int, which: int, how: int, other: int, plain: object) -> None:
    """Gives a field, or an item of one, a plain value or one from elsewhere. An item may also go or come."""
    # Each class is as likely as any other, or nearly every edit would be to a name.
    classes = list(dict.fromkeys(map(type, nodes)))
    alike = [it for it in nodes if type(it) is classes[where % len(classes)]]
    node: Any = alike[where // len(classes) % len(alike)]
    names = node._fields * 4 + node._attributes
    name = names[which % len(names)]
    old: Any = getattr(node, name, None)
    is_plain, is_item = how & 3 == 0, isinstance(old, list) and old and how >> 8 & 7
    family: Any = type(old[0] if is_item else old).__base__
    if getattr(family, "__name__", "") in ("expr_context", "operator", "unaryop", "boolop", "cmpop"):
        relatives = [it() for it in family.__subclasses__()]
    elif type(old) in (str, int, list) and not is_item:
        values = (getattr(it, field, None) for it in nodes for field in it._fields)
        relatives = [value for value in values if type(value) is type(old)]
    else:
        relatives = [it for it in nodes if type(it).__base__ is family] or nodes
    new = plain if is_plain or not relatives else relatives[other % len(relatives)]
    if is_item:
        at, removed, added = other % len(old), how >> 3 & 1, how >> 4 & 1
        old[at : at + removed] = [new] * added
    else:
        setattr(node, name, new)


def syntax_tree(text: str, edits: list[tuple[int, int, int, int, object]], choices: int) -> bool:
    ast = sys.modules["ast"]
    tree = attempt(ast.parse, text)
    if tree is FAILED:
        return False
    nodes = [node for node in ast.walk(tree) if node._fields]
    for numbers in edits:
        edit(nodes, *numbers)
    try:
        code = compile(tree, "<tree>", "exec", optimize=choices % 3)
    except Exception:
        return False
    verify(code)
    try:
        run_module(code, choices)
    except SystemError:
        pass
    return True


class Anything(Thing):
    """What every name of a generated program stands for, so that it gets far. It is true twice in three times."""

    def __init__(self, *args: object, **keywords: object) -> None:
        self.x = 2

    def itself(self, /, *args: object, **keywords: object) -> Any:
        return self

    __call__ = __getitem__ = __setitem__ = __delitem__ = __add__ = __radd__ = __neg__ = __lt__ = __gt__ = itself

    def __getattr__(self, name: str) -> Any:
        return self if len(name) == 1 else object.__getattribute__(self, name)

    def __iter__(self) -> Any:
        return iter((self, self))

    def __bool__(self) -> bool:
        self.turns = vars(self).get("turns", 0) + 1
        return bool(self.turns % 3)


def run_module(code: CodeType, choices: int) -> None:
    names: dict[str, Any] = dict.fromkeys("abcdefghijklmnopqxyz", Anything()) | {"__name__": "program"}
    names["__builtins__"] = BUILTINS | {"any": any}
    attempt(eval, code, names)
    if isinstance(function := names.get("f"), FunctionType):
        for _ in range(calls):
            attempt(lambda: drive(function(Anything()), choices))


def verify(code: CodeType) -> None:
    """The compiler's output is trusted, so it had better be what the verifier accepts."""
    copy = marshal.loads(marshal.dumps(code))
    pending = [copy]
    while pending:
        code = pending.pop()
        pending += [it for it in code.co_consts if isinstance(it, CodeType)]
        function = FunctionType(code, {}, closure=tuple(CellType() for _ in code.co_freevars))
        # A call is verified before its arguments are looked at, and no function takes these.
        if code.co_argcount:
            attempt(function)
        elif not code.co_flags & 4:
            attempt(function, None)


def pickles(data: bytes, choices: int) -> bool:
    pickle, collections = sys.modules["pickle"], sys.modules["collections"]
    classes = [set, frozenset, list, dict, tuple, int, str, complex, slice, range, bytearray, object, ValueError, Thing]
    classes += [collections.OrderedDict, collections.deque, sys.modules["copyreg"]._reconstructor]

    class Unpickler(pickle.Unpickler):  # type: ignore[misc, name-defined]
        def find_class(self, module: str, name: str) -> Any:
            # A subclass can have its attributes set without harm to later inputs.
            return type(name, (Thing,), {}) if name == "Thing" else {it.__name__: it for it in classes}[name]

        def persistent_load(self, key: object) -> object:
            return key

    file = io.BufferedReader(io.BytesIO(data), 1 + choices % 9) if choices & 16 else io.BytesIO(data)
    unpickler = Unpickler(file, encoding=("ASCII", "bytes", "latin-1")[choices % 3], buffers=[b"ab", bytearray(2)])
    loaded = attempt(unpickler.load)
    attempt(unpickler.memo.copy)
    attempt(unpickler.load)
    if loaded is not FAILED:
        attempt(repr, loaded)
        attempt(pickle.dumps, loaded, choices % 6)
    return loaded is not FAILED


def json_text(text: Any, index: int, value: object, choices: int) -> bool:
    json = sys.modules["json"]
    hooks: tuple[dict[str, Any], ...] = (
        {},
        {},
        {"object_pairs_hook": list},
        {"parse_int": str, "parse_float": str, "object_hook": len},
    )
    loaded = attempt(json.loads, text, strict=choices & 4 != 0, **hooks[choices & 3])
    attempt(json.JSONDecoder().raw_decode, text, index)
    attempt(json.decoder.scanstring, text, index)
    options = {"ensure_ascii": choices & 8, "sort_keys": choices & 16, "skipkeys": choices & 32}
    indent = (None, 1, "é")[choices % 3]
    attempt(json.dumps, [loaded, value], indent=indent, check_circular=choices >> 9, default=repr, **options)
    return loaded is not FAILED


def use_pattern(pattern: Any, subject: Any, template: Any, start: int, end: int) -> bool:
    if pattern is FAILED:
        return False
    found = [attempt(pattern.search, subject), attempt(pattern.fullmatch, subject)]
    found += [attempt(pattern.match, subject, start), attempt(pattern.search, subject, start, end)]
    for match in found:
        if match and match is not FAILED:
            for use in (type(match).groups, type(match).groupdict, repr, lambda it: (it.regs, it.lastgroup)):
                attempt(use, match)
            attempt(match.expand, template)
            attempt(match.span, "n")
    for use in (pattern.findall, pattern.split):
        attempt(use, subject)
    exhaust(pattern.finditer, subject, start)
    attempt(pattern.subn, template, subject)
    attempt(lambda: (hash(pattern), repr(pattern)))
    return True


def regex(pattern: Any, subject: Any, template: Any, flags: int, start: int, end: int) -> bool:
    return use_pattern(attempt(sys.modules["re"].compile, pattern, flags), subject, template, start, end)


def regex_code(code: list[int], groups: int, *rest: Any) -> bool:
    numbers, names, subject, items, start, end = rest
    pattern = attempt(compile_code, None, 0, code, groups, numbers, names)
    # A template that is not a plain literal is compiled by whatever `re` has under this name.
    vars(sys.modules["re"])["_compile_template"] = lambda *_: sys.modules["_sre"].template(pattern, items)
    return use_pattern(pattern, subject, "\\1", start, end)


def struct_format(layout: str, values: list[Any], data: bytes, offset: int) -> bool:
    struct = sys.modules["struct"]
    size = attempt(struct.calcsize, layout)
    attempt(struct.pack, layout, *values)
    attempt(struct.pack_into, layout, bytearray(data), offset, *values)
    attempt(struct.unpack_from, layout, data, offset)
    exhaust(struct.iter_unpack, layout, data)
    if size is not FAILED and size < 4096:
        attempt(struct.unpack, layout, (data * size)[:size])
    attempt(lambda: memoryview(data).cast(layout).tolist())  # type: ignore[call-overload]
    return size is not FAILED


def format_string(style: str, template: str, values: list[Any]) -> bool:
    datetime, first = sys.modules["datetime"], values[0] if values else None
    if style == "%":
        attempt(template.encode(errors="replace").__mod__, tuple(values))
        attempt(template.__mod__, {"x": first})
        result = attempt(template.__mod__, tuple(values))
    elif style == "{":
        exhaust(sys.modules["_string"].formatter_parser, template)
        exhaust(lambda: sys.modules["_string"].formatter_field_name_split(template[1:])[1])
        result = attempt(template.format, *values, x=first)
    elif style == ":":
        attempt(lambda: format(sys.modules["decimal"].Decimal(first), template))
        result = attempt(format, first, template)
    else:
        attempt(lambda: datetime.datetime(*values[:7], datetime.UTC).strftime(template))
        attempt(lambda: datetime.time(*values[3:6]).strftime(template))
        result = attempt(sys.modules["time"].strftime, template, tuple(values))
    return result is not FAILED


def codec(name: str, errors: str, text: str, data: bytes, step: int, answer: Any, state: Any) -> bool:
    codecs, turns = sys.modules["codecs"], iter(range(50))

    def scripted(error: Any) -> Any:
        # A handler that never moves on would only use up the time limit.
        next(turns)
        if step == 5 and isinstance(error, UnicodeDecodeError):
            error.object = data[: len(data) // 2]
        return answer[0], error.start + answer[1]

    def feed(make: Any, method: str, whole: Any, first_state: Any) -> None:
        coder = make(errors)
        if state:
            attempt(coder.setstate, first_state)
        for start in range(0, min(len(whole), 100), step):
            attempt(getattr(coder, method), whole[start : start + step])
            attempt(lambda: coder.setstate(coder.getstate()))
        attempt(getattr(coder, method), whole[:0], True)
        coder.reset()

    codecs.register_error("scripted", scripted)
    info = attempt(codecs.lookup, name)
    if info is FAILED:
        return False
    plain = text if info._is_text_encoding or name == "rot_13" else data
    attempt(info.encode, plain, errors)
    attempt(feed, info.incrementalencoder, "encode", plain, state and state[1])
    attempt(feed, info.incrementaldecoder, "decode", data, state)
    attempt(lambda: info.streamwriter(io.BytesIO(), errors).writelines([plain[:step], plain[step:]]))
    if (reader := attempt(info.streamreader, io.BytesIO(data), errors)) is not FAILED:
        attempt(lambda: (reader.read(step), reader.readline(), reader.read()))
    if (file := attempt(io.TextIOWrapper, io.BytesIO(data), name, errors)) is not FAILED:
        attempt(lambda: (file.read(step), file.seek(file.tell()), file.read()))
    attempt(codecs.escape_decode, data, errors)
    return attempt(info.decode, data, errors) is not FAILED


def csv_lines(dialect: dict[str, Any], lines: list[str], row: list[object]) -> bool:
    csv = sys.modules["csv"]
    attempt(lambda: csv.writer(io.StringIO(), **dialect).writerows([row, lines]))
    return exhaust(csv.reader, lines, **dialect) is not FAILED


def xml_document(data: bytes, path: str, step: int, choices: int) -> bool:
    expat, etree = sys.modules["pyexpat"], sys.modules["xml.etree.ElementTree"]

    def feed(take: Callable[[bytes], object]) -> None:
        for start in range(0, len(data), step):
            take(data[start : start + step])

    def handle(*details: object) -> int:
        _ = repr(details), parser.GetInputContext(), parser.CurrentByteIndex
        return 1

    parser = expat.ParserCreate(namespace_separator=" " if choices & 1 else None)
    parser.buffer_text, parser.ordered_attributes, parser.buffer_size = choices & 2, choices & 4, 16
    parser.SetParamEntityParsing(choices % 3)
    for at, name in enumerate(name for name in dir(parser) if "Handler" in name):
        setattr(parser, name, handle if (choices + at) % 5 else None)
    attempt(feed, parser.Parse)
    attempt(parser.Parse, b"", True)
    puller = etree.XMLPullParser(["start", "end", "start-ns", "end-ns", "comment", "pi"])
    attempt(feed, puller.feed)
    exhaust(puller.read_events)
    if (root := attempt(etree.fromstring, data)) is not FAILED:
        attempt(lambda: (etree.tostring(root), list(root.itertext()), root.findtext(path), root.findall(path)))
    return root is not FAILED


def zone_file(data: bytes, times: list[int]) -> bool:
    datetime = sys.modules["datetime"].datetime
    zone = attempt(sys.modules["zoneinfo"].ZoneInfo.from_file, io.BytesIO(data))
    if zone is FAILED:
        return False
    attempt(zone.utcoffset, None)
    for seconds in times:
        if (moment := attempt(datetime.fromtimestamp, seconds, zone)) is not FAILED:
            for use in (datetime.dst, datetime.tzname, datetime.timestamp):
                attempt(use, moment.replace(fold=seconds & 1))
    return True


def faulty(text: str) -> bool:
    """Goes wrong on request, through functions that the host adds for this target alone."""
    for word in ("crash", "hang"):
        if word in text:
            globals()[word]()
    if "raise" in text:
        raise SystemError("as requested")
    while "loop" in text:
        pass
    return True


# With each, the modules that it needs. They are imported before there is a time limit that could cut that short.
TARGETS: dict[str, tuple[Target, str]] = {
    "source": (source, "ast tokenize _symtable unicodedata encodings.idna string.templatelib annotationlib"),
    "tree": (syntax_tree, "ast string.templatelib annotationlib"),
    "marshal": (marshal_data, "string.templatelib annotationlib"),
    "bytecode": (bytecode, "string.templatelib annotationlib"),
    "pickle": (pickles, "pickle collections copyreg"),
    "json": (json_text, "json"),
    "regex": (regex, "re unicodedata"),
    "regex-code": (regex_code, "re"),
    "struct": (struct_format, "struct"),
    "format": (format_string, "datetime decimal time _string"),
    "codecs": (codec, "codecs unicodedata encodings.idna"),
    "csv": (csv_lines, "csv"),
    "xml": (xml_document, "pyexpat xml.etree.ElementTree"),
    "zone": (zone_file, "datetime zoneinfo"),
    "faulty": (faulty, ""),
}


def prepare(name: str, jit: str) -> Callable[[bytes], bool]:
    global calls
    calls = CALLS[jit]
    target, modules = TARGETS[name]
    for module in modules.split():
        import_module(module)
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda _: None
    return lambda data: target(*marshal.loads(data))
