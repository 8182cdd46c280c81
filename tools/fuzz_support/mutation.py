"""Random values, and damage to sequences, for every kind of input."""

from collections.abc import Sequence
from random import Random
from typing import Any

# The arguments of a target. They reach it through marshal.
type Input = tuple[Any, ...]

EDGES = [0, 1, 2, 3, *((1 << bits) + step for bits in (7, 8, 15, 16, 30, 31, 32, 62, 63, 64) for step in (-1, 0, 1))]
FLOATS = [0.0, -0.0, 0.5, 1.5, 2.675, 1e-5, 1e16, 1e22, 65520.0, 3.5e38, 5e-324, 1.7976931348623157e308]
FLOATS += [float("inf"), float("-inf"), float("nan")]
ALPHABETS = [
    "ab",
    "abcxyzABZ019_ ",
    "a \t\n\r\0\x0b\x0c\x1c\x1b\x7f\\'\"{}%+-~.&",
    "aé\x80\x85\xa0ßµÿ²",
    "aİıſǅΣςﬃ\u0301\u0345٣\u2028\u212a€\ufeff\ufffe\uffff",
    "aあカｶ漢字한글똠か\u309aÊ\u0304æ\u0300˩˥¥‾",
    "a😀𐐀𝟘\U00020089\U0010ffff",
    "a\ud800\udbff\udc00\udc80\udcff\udfff",
]


def integer(random: Random) -> int:
    size: int = random.choice([random.randrange(12), random.choice(EDGES), random.getrandbits(random.randrange(200))])
    return -size if random.random() < 0.3 else size


def real(random: Random) -> float:
    return random.choice([random.choice(FLOATS), random.uniform(-1, 1) * 10.0 ** random.randrange(-20, 20)])


def text(random: Random) -> str:
    alphabet = random.choice(ALPHABETS) + random.choice(ALPHABETS[:3] if random.random() < 0.7 else ALPHABETS)
    return "".join(random.choices(alphabet, k=random.choice([0, 1, 2, 3, 5, 8, 17, 33, 70])))


def scalar(random: Random) -> Any:
    match random.randrange(8):
        case 0 | 1:
            return integer(random)
        case 2:
            return real(random)
        case 3 | 4:
            return text(random)
        case 5:
            return random.randbytes(random.randrange(9))
        case 6:
            return complex(real(random), real(random))
    return random.choice([None, True, False])


def value(random: Random, depth: int = 3) -> Any:
    """Something that both marshal and pickle can write, perhaps with shared parts or a cycle."""
    if depth == 0 or random.random() < 0.3:
        return scalar(random)
    items = [value(random, depth - 1) for _ in range(random.randrange(4))]
    match random.randrange(7):
        case 0 | 1:
            return tuple(items)
        case 2:
            return {scalar(random): item for item in items}
        case 3:
            # A NaN's hash is its address, which would make the order differ between runs.
            members = [member for _ in items if (member := scalar(random)) == member]
            return random.choice([set, frozenset])(members)
        case 4:
            items.append(random.choice([items, *items]))
    return items


def phrase(random: Random, words: Sequence[str], most: int = 8) -> str:
    return "".join(random.choices(words, k=random.randint(1, most)))


def damage[S: (str, bytes, list[int])](random: Random, data: S, pieces: Sequence[S]) -> S:
    """Cuts, repeats, moves and overwrites stretches, and puts pieces in."""
    for _ in range(random.choice([1, 1, 1, 2, 2, 3, 6])):
        start = random.randint(0, len(data))
        end = start + random.choice([1, 1, 1, 2, 4, 8, 30])
        piece = random.choice(pieces)
        match random.randrange(12):
            case 0 | 1:
                piece = data[:0]
            case 2 | 3 | 4:
                end = start
            case 5:
                origin = random.randint(0, len(data))
                piece = data[origin : origin + end - start]
            case 6:
                piece = data[start:end] * random.choice([2, 2, 3, 3, 20, 300])
            case 7 if random.random() < 0.3:
                piece, end = data[:0], len(data)
            case _:
                end = start + len(piece)
        data = data[:start] + piece + data[end:]
    return data


BYTE_PIECES = [bytes([byte]) for byte in range(256)]
BYTE_PIECES += [edge.to_bytes(size, "little") for edge in EDGES for size in (1, 4, 8) if edge < 256**size]


def damage_bytes(random: Random, data: bytes) -> bytes:
    if data and random.random() < 0.3:
        at = random.randrange(len(data))
        byte = random.choice([data[at] ^ 1 << random.randrange(8), data[at] + 1, data[at] - 1])
        return data[:at] + bytes([byte % 256]) + data[at + 1 :]
    return damage(random, data, BYTE_PIECES)
