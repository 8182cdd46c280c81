"""Damaged code objects. Most damage keeps the stack's depth, so that the verifier lets it through to be run."""

import dis
from functools import cache
from pathlib import Path
from random import Random
from types import CodeType
from typing import Any

from .assembly import OP, Handler, Instruction, assemble, disassemble, fields
from .mutation import EDGES, Input, damage_bytes, value

OPCODES = sorted(opcode for opcode in OP.values() if opcode <= OP["YIELD_VALUE"] and opcode != dis.EXTENDED_ARG)
STRAIGHT = [opcode for opcode in OPCODES if opcode not in dis.hasjump]
LOADS = [OP[name] for name in ("LOAD_CONST", "LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_FAST_BORROW", "LOAD_SMALL_INT")]
LOADS += [OP[name] for name in ("COPY", "COPY", "PUSH_NULL", "BUILD_LIST", "BUILD_MAP", "LOAD_COMMON_CONSTANT")]
COUNTS = ["co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_nlocals", "co_stacksize", "co_firstlineno"]


def nested(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


@cache
def specimen_sources() -> list[str]:
    return Path(__file__).with_name("specimens.txt").read_text().split("# ---")


@cache
def specimens() -> list[CodeType]:
    functions, module = (compile(source, "<specimen>", "exec") for source in specimen_sources())
    return [*nested(functions), module]


# Equal code objects have the same instructions.
listing = cache(disassemble)


def effect(it: Instruction) -> int:
    try:
        return dis.stack_effect(it.opcode, it.arg, jump=False)
    except ValueError:
        return 0


def instruction(random: Random, code: CodeType, opcode: int) -> Instruction:
    """One whose argument is likely to be in range."""
    variables = len({*code.co_varnames, *code.co_cellvars}) + len(code.co_freevars) or 1
    if dis.opname[opcode].count("FAST") == 2:
        return Instruction(opcode, random.randrange(variables) % 16 << 4 | random.randrange(variables) % 16)
    if opcode in dis.haslocal or opcode in dis.hasfree:
        return Instruction(opcode, random.randrange(variables))
    if opcode in dis.hasconst:
        return Instruction(opcode, random.randrange(len(code.co_consts) + 1))
    if opcode in dis.hasname:
        return Instruction(opcode, random.randrange(len(code.co_names) or 1))
    if opcode in (OP["BUILD_LIST"], OP["BUILD_MAP"]):
        return Instruction(opcode)
    return Instruction(opcode, random.choice([0, 1, 1, 1, 2, 2, 3, 4, random.randrange(27), random.randrange(256)]))


def balanced(random: Random, code: CodeType, core: list[Instruction], wanted: int = 0) -> list[Instruction]:
    """The instructions with loads before them and pops after, so that they change the depth by so much."""
    excess = sum(map(effect, core)) - wanted
    if abs(excess) > 8:
        return core
    count = max(-excess, 0) + random.choice([0, 0, 1, 1, 2])
    loads = [instruction(random, code, opcode) for opcode in random.choices(LOADS, k=count)]
    return [*loads, *core, *[Instruction(OP["POP_TOP"])] * (count + excess)]


def replacement(random: Random, code: CodeType, body: list[Instruction], it: Instruction) -> list[Instruction]:
    """What is to stand where an instruction was."""
    other = instruction(random, code, random.choice(STRAIGHT))
    match random.randrange(13):
        case 0 | 1:
            load = instruction(random, code, random.choice(LOADS))
            swap = [Instruction(OP["SWAP"], random.randint(2, 5))]
            return [load, *swap, Instruction(OP["POP_TOP"]), it]
        case 2:
            return [Instruction(OP["SWAP"], random.randint(2, 4)), it]
        case 3 | 4 | 5:
            return [*balanced(random, code, [other]), it]
        case 6:
            return balanced(random, code, [other], effect(it))
        case 7:
            return balanced(random, code, [instruction(random, code, it.opcode)._replace(target=it.target)], effect(it))
        case 8:
            return balanced(random, code, [], effect(it))
        case 9:
            start = random.randrange(len(body))
            return [*balanced(random, code, body[start : start + random.randint(1, 4)]), it]
        case 10:
            jump = Instruction(random.choice([opcode for opcode in OPCODES if opcode in dis.hasjump]))
            jump = (it if it.target is not None and random.random() < 0.5 else jump)._replace(
                target=random.choice(body).label
            )
            return balanced(random, code, [jump], effect(it))
        case 11:
            store = instruction(random, code, OP[random.choice(["STORE_FAST", "DELETE_FAST", "MAKE_CELL"])])
            return [*balanced(random, code, [store]), it]
    return [random.choice([it._replace(arg=random.choice(EDGES) % 2**32), it._replace(opcode=random.randrange(256))])]


def damage_instructions(random: Random, code: CodeType) -> list[Instruction]:
    body = listing(code).copy()
    for _ in range(random.choice([0, 1, 1, 1, 1, 2, 2, 3])):
        at = random.randrange(len(body))
        it = body[at]
        if random.random() < 0.1:
            invented = Handler(random.choice(body).label or 0, random.randrange(3), random.random() < 0.5)
            handler = random.choice([random.choice(body).handler, invented])
            end = at + random.choice([1, 3, 20])
            body[at:end] = [covered._replace(handler=handler) for covered in body[at:end]]
            continue
        new = replacement(random, code, body, it) or [Instruction(OP["NOP"])]
        labels = [it.label, *[None] * (len(new) - 1)]
        body[at : at + 1] = [
            one._replace(label=label, handler=it.handler) for one, label in zip(new, labels, strict=True)
        ]
    return body


def damage_field(random: Random, parts: dict[str, Any]) -> None:
    match random.randrange(8):
        case 7:
            # What lies in a cache must count for nothing, even to what reads instructions backwards.
            units = [parts["co_code"][at : at + 2] for at in range(0, len(parts["co_code"]), 2)]
            filling = bytes([random.choice(OPCODES), random.choice([0, 1, 2, 200])])
            parts["co_code"] = b"".join(filling if unit == b"\0\0" else unit for unit in units)
        case 0:
            name = random.choice(COUNTS)
            parts[name] = random.choice([parts[name] + 1, parts[name] - 1, random.choice(EDGES)])
        case 1 | 2:
            parts["co_flags"] ^= 1 << random.choice([0, 1, 2, 3, 5, 7, 8, 9, random.randrange(31)])
        case 3 | 4:
            name = random.choice(["co_code", "co_linetable", "co_exceptiontable"])
            parts[name] = damage_bytes(random, parts[name])
        case 5:
            constants = list(parts["co_consts"])
            constants[random.randrange(len(constants))] = value(random, 2)
            parts["co_consts"] = tuple(constants)
        case _:
            name = random.choice(["co_names", "co_varnames", "co_freevars", "co_cellvars"])
            names = [*parts[name], *random.choices([*parts["co_varnames"], "__class__", "__classdict__", ".0", ""])]
            parts[name] = tuple(random.choices(names, k=random.randint(len(names) - 1, len(names))))
            parts["co_nlocals"] = len(parts["co_varnames"])


def damaged(random: Random, code: CodeType) -> dict[str, Any]:
    """The fields of a code object. Among its constants, code may be given in the same way."""
    parts, inner = fields(code), nested(code)
    if inner and random.random() < 0.5:
        chosen = random.choice(inner)
        parts["co_consts"] = tuple(damaged(random, it) if it is chosen else it for it in code.co_consts)
        return parts
    body = damage_instructions(random, code)
    parts["co_code"], parts["co_exceptiontable"] = assemble(body)
    spare = [(), ("x",), ("y", "x"), (1, 2), "x", None, random.choice(specimens()), value(random, 1)]
    parts["co_consts"] += (random.choice(spare),)
    while random.random() < 0.2 or body == listing(code) and parts["co_code"] == code.co_code:
        damage_field(random, parts)
        body = []
    return parts


def make(random: Random) -> Input:
    return damaged(random, random.choice(specimens())), random.getrandbits(16)
