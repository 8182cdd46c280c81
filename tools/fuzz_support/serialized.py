"""Damaged marshal data, pickles and JSON."""

import collections
import json
import marshal
import pickle
import pickletools
import struct
from random import Random
from typing import Any

from . import bytecode
from .assembly import OP
from .mutation import BYTE_PIECES, EDGES, Input, damage, damage_bytes, integer, phrase, real, scalar, text, value


def word(number: int) -> bytes:
    return struct.pack("<I", number % 2**32)


def marshal_code(random: Random, parts: dict[str, Any]) -> bytes:
    """Only here can the kinds of variables be anything, and a field be of any type."""
    cells, free = parts["co_cellvars"], parts["co_freevars"]
    variables = (*parts["co_varnames"], *(name for name in cells if name not in parts["co_varnames"]))
    kinds = bytes(0x20 * (name in parts["co_varnames"]) | 0x40 * (name in cells) for name in variables)
    kinds += b"\x80" * len(free)
    if random.random() < 0.5:
        kinds = bytes(random.randrange(256) if random.random() < 0.3 else kind for kind in kinds)
    counts = [parts[f"co_{name}"] for name in ("argcount", "posonlyargcount", "kwonlyargcount", "stacksize", "flags")]
    objects = [parts["co_code"], parts["co_consts"], parts["co_names"], (*variables, *free), kinds, "f", "n", "q"]
    # References are numbered through the whole stream, so only the constants are written in a version that has them.
    versions = [2, marshal.version, *[2] * 6]
    written = [*map(word, counts), *map(marshal.dumps, objects, versions), word(parts["co_firstlineno"])]
    written += [marshal.dumps(parts[name], 2) for name in ("co_linetable", "co_exceptiontable")]
    if random.random() < 0.3:
        written[random.randrange(len(written))] = marshal_tree(random, 2)
    return random.choice([b"c", b"c", b"c", b"\xe3"]) + b"".join(written)


def code_around(constants: bytes) -> bytes:
    """What follows the tag of code that returns its first constant."""
    body = marshal.dumps(bytes([OP["LOAD_CONST"], 0, OP["RETURN_VALUE"], 0]), 2)
    return bytes(20) + body + constants + b")\0)\0s\0\0\0\0" + b"z\0" * 3 + bytes(4) + b"s\0\0\0\0" * 2


def marshal_chains(random: Random) -> bytes:
    """Two like values that references make very deep, or give vastly many paths, and then a use of both."""
    tag, width, length = random.choice(b"([>:c"), random.choice([1, 2]), random.choice([3, 70, 70, 3000, 30000])

    def container(tag: int, items: list[bytes], flag: int = 0) -> bytes:
        sized = word(len(items)) + b"".join(items)
        forms = {ord("c"): code_around(b"(" + sized), ord(":"): b"".join([*items, b"N", b"N"][:3])}
        return bytes([tag | flag]) + forms.get(tag, sized)

    links = [b"\xa9\0"] * 2 + [container(tag, [b"r" + word(at)] * width, 128) for at in range(2 * length)]
    ends = [b"r" + word(2 * length), b"r" + word(2 * length + 1)]
    return container(ord("("), [container(ord("["), links), container(random.choice(b"(<>c"), ends)])


def marshal_tree(random: Random, depth: int) -> bytes:
    """Containers that refer to each other, and to themselves, in ways that no writer would."""
    if depth == 0 or random.random() < 0.2:
        leaves = [b"r" + word(random.randrange(4)), marshal.dumps(scalar(random), random.randrange(6))]
        return random.choice(leaves if random.random() < 0.9 else [b"0", b"S", b".", b"?"])
    if random.random() < 0.15:
        return random.choice([b"c", b"\xe3"]) + code_around(marshal_tree(random, depth - 1))
    tag = random.choice(b"(()[{<>:")
    count = {ord(":"): 3, ord("{"): 2 * random.randrange(3)}.get(tag, random.randrange(4))
    size = b"" if tag in b":{" else bytes([count]) if tag == ord(")") else word(count)
    items = b"".join(marshal_tree(random, depth - 1) for _ in range(count))
    return bytes([tag | random.choice([0, 128, 128])]) + size + items + b"0" * (tag == ord("{"))


def make_marshal(random: Random) -> Input:
    match random.randrange(10):
        case 0 | 1 | 2:
            data = damage_bytes(random, marshal.dumps(value(random), random.randint(3, 5)))
        case 3:
            data = damage_bytes(random, marshal.dumps([scalar(random), scalar(random)], random.randrange(3)))
        case 4 | 5:
            data = damage_bytes(random, marshal.dumps(random.choice(bytecode.specimens())))
        case 6:
            data = marshal_code(random, bytecode.damaged(random, random.choice(bytecode.specimens())))
        case 7 if random.random() < 0.05:
            opening = random.choice([b")\1", b"[\1\0\0\0", b"{N", b"{", b">\1\0\0\0", b":NN", b"c" + bytes(20) + b"N"])
            data = opening * random.choice([100, 1999, 2001, 20000]) + marshal_tree(random, 1)
        case 8 if random.random() < 0.01:
            data = marshal_chains(random)
        case _:
            data = marshal_tree(random, 4)
    return data, random.getrandbits(16)


GLOBALS = [b"builtins\n%s\n" % name for name in b"set frozenset list dict tuple int str complex slice range".split()]
GLOBALS += [b"builtins\nbytearray\n", b"builtins\nobject\n", b"builtins\nValueError\n", b"targets\nThing\n"]
GLOBALS += [b"collections\nOrderedDict\n", b"collections\ndeque\n", b"copyreg\n_reconstructor\n", b"no\nsuch\n"]
PICKLE_STEPS: list[bytes] = [
    it.code.encode("latin-1") for it in pickletools.opcodes if it.arg is None and it.name != "STOP"
]
PICKLE_STEPS += [b"c" + name for name in GLOBALS] + [b"(i" + name for name in GLOBALS]
PICKLE_STEPS += [b"(", b"(", b")R", b")\x81", b")}\x92", b"\x85R", b"}b", b"N}\x86b", b"2", b"\x94", b"K\1", b"\x8c\1x"]
PICKLE_STEPS += [b"h\0", b"h\1", b"q\0", b"q\1", b"g0\n", b"p1\n", b"Px\n", b"\x82\1", b"\x96\1\0\0\0\0\0\0\0x"]
PICKLE_LINES = [" ", *r"""0 1 00 01 - L ' " \ \x \u \U0011 e9 . nan _ é""".split()]


def pickle_step(random: Random) -> bytes:
    match random.randrange(14):
        case 0:
            return random.choice(b"ILFSVgpP").to_bytes() + phrase(random, PICKLE_LINES, 4).encode() + b"\n"
        case 1:
            size: int = random.choice([4, 8])
            opcode = random.choice(b"rjTXB\x8b\x84" if size == 4 else b"\x8d\x8e\x95\x96")
            return bytes([opcode]) + (random.choice(EDGES) & (1 << 8 * size) - 1).to_bytes(size, "little")
        case 2 | 3 | 4:
            return pickle.dumps(value(random, 1), 3)[2:-1]
    return random.choice(PICKLE_STEPS)


def make_pickle(random: Random) -> Input:
    if random.random() < 0.5:
        data = b"\x80\5" + b"".join(pickle_step(random) for _ in range(random.randint(1, 12))) + b"."
    elif random.random() < 0.002:
        wrap = random.choice([b"\x85", b"\x85\x94", b"2\x86"])
        data = b"(N" + wrap * random.choice([40, 5000, 100_000]) + random.choice([b".", b"\x91.", b"Nd."])
    else:
        rich = [collections.OrderedDict(x=value(random, 1)), collections.deque([1], 2), range(3), ValueError(1)]
        whole = [value(random), random.choice([*rich, bytearray(b"ab"), slice(1)])]
        pieces = random.choice([BYTE_PIECES, PICKLE_STEPS])
        data = damage(random, pickle.dumps(whole, random.randrange(6), fix_imports=False), pieces)
    return data, random.getrandbits(16)


JSON_WORDS = [*'[]{},:"\\ \n\t-+.eE019/\0\x1fé€😀\ud800', "null", "true", "false", "NaN", "-Infinity", "1e999", '"a":']
JSON_WORDS += ["\\u", "\\ud83d", "\\ude00", "\\u00", "\\n", "9" * 30, "9" * 5000, "\ufeff", "[" * 3000, '{"a":' * 3000]


def document(random: Random, depth: int = 3) -> Any:
    if depth == 0 or random.random() < 0.3:
        return random.choice([integer(random), real(random), text(random), None, True])
    items = [document(random, depth - 1) for _ in range(random.randrange(4))]
    return items if random.random() < 0.5 else {text(random): item for item in items}


def make_json(random: Random) -> Input:
    whole = json.dumps(document(random), ensure_ascii=random.random() < 0.5, indent=random.choice([None, 1]))
    data = damage(random, whole, JSON_WORDS) if random.random() < 0.8 else phrase(random, JSON_WORDS)
    if random.random() < 0.1:
        encoded = data.encode(random.choice(["utf-8", "utf-16", "utf-32-be"]), "surrogatepass")
        return damage_bytes(random, encoded), 0, None, random.getrandbits(16)
    return data, integer(random), value(random, 2), random.getrandbits(16)
