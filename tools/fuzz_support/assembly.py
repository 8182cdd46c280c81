"""Takes code apart into instructions that can be moved, and puts any run of them together again."""

import dis
from collections.abc import Sequence
from itertools import accumulate, groupby
from types import CodeType
from typing import Any, NamedTuple

OP = dis.opmap
CACHES = [getattr(dis, "_inline_cache_entries").get(name, 0) for name in dis.opname[:256]]  # noqa: B009
BACKWARD = {OP["JUMP_BACKWARD"], OP["JUMP_BACKWARD_NO_INTERRUPT"], OP["END_ASYNC_FOR"]}
# The arguments of CodeType, in order.
FIELDS = """argcount posonlyargcount kwonlyargcount nlocals stacksize flags code consts names varnames filename name
qualname firstlineno linetable exceptiontable freevars cellvars""".split()


class Handler(NamedTuple):
    target: int
    depth: int
    pushes_offset: bool


class Instruction(NamedTuple):
    opcode: int
    arg: int = 0
    # What jumps and handlers know it by.
    label: int | None = None
    target: int | None = None
    handler: Handler | None = None


def fields(code: CodeType) -> dict[str, Any]:
    return {f"co_{name}": getattr(code, f"co_{name}") for name in FIELDS}


def disassemble(code: CodeType) -> list[Instruction]:
    handlers = {
        offset: Handler(entry.target, entry.depth, entry.lasti)
        for entry in getattr(dis.Bytecode(code), "exception_entries")  # noqa: B009
        for offset in range(entry.start, entry.end, 2)
    }
    return [
        Instruction(it.opcode, it.arg or 0, it.start_offset, it.jump_target, handlers.get(it.offset))
        for it in dis.get_instructions(code)
        if it.opcode != dis.EXTENDED_ARG
    ]


def varint(number: int, mark: int = 0) -> bytes:
    digits = [number & 63]
    while number := number >> 6:
        digits.insert(0, number & 63 | 64)
    return bytes([digits[0] | mark, *digits[1:]])


def assemble(instructions: Sequence[Instruction]) -> tuple[bytes, bytes]:
    """The code and its exception table."""
    args = [it.arg for it in instructions]
    jumps = [(at, it) for at, it in enumerate(instructions) if it.target is not None]
    prefixes = [0] * len(args)
    while True:
        sizes = [1 + more + CACHES[it.opcode] for it, more in zip(instructions, prefixes, strict=True)]
        starts = [0, *accumulate(sizes)]
        places = {it.label: start for it, start in zip(instructions, starts, strict=False)}
        for at, it in jumps:
            distance = places.get(it.target, 0) - starts[at + 1]
            args[at] = max(-distance if it.opcode in BACKWARD else distance, 0)
        short = [at for at, arg in enumerate(args) if arg >> 8 * prefixes[at] > 255]
        if not short:
            break
        for at in short:
            prefixes[at] += 1

    code = bytearray(2 * starts[-1])
    for it, arg, more, start in zip(instructions, args, prefixes, starts, strict=False):
        at = 2 * start
        while more:
            code[at], code[at + 1] = dis.EXTENDED_ARG, arg >> 8 * more & 255
            at, more = at + 2, more - 1
        code[at], code[at + 1] = it.opcode, arg & 255

    table, first = b"", 0
    for handler, covered in groupby(it.handler for it in instructions):
        last = first + len(list(covered))
        if handler:
            table += varint(starts[first], 128) + varint(starts[last] - starts[first])
            table += varint(places.get(handler.target, 0)) + varint(handler.depth << 1 | handler.pushes_offset)
        first = last
    return bytes(code), table
