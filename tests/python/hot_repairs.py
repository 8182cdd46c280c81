"""What the verifier repairs stays repaired in compiled code. CPython has no verifier, and crashes."""

import dis


def with_loads(function, opname):
    """Gives all plain loads of variables another opcode."""
    code = bytearray(function.__code__.co_code)
    for instruction in dis.get_instructions(function):
        if instruction.opname in ("LOAD_FAST", "LOAD_FAST_CHECK"):
            code[instruction.offset] = dis.opmap[opname]
    function.__code__ = function.__code__.replace(co_code=bytes(code))
    return function


def perhaps_unbound(binds):
    if binds:
        value = 1
    return str(value)


unchecked = with_loads(perhaps_unbound, "LOAD_FAST")
unbound = 0
for turn in range(100_000):
    try:
        assert unchecked(turn % 100) == "1"
    except UnboundLocalError:
        unbound += 1
assert unbound == 1000


def with_dead_code():
    return 1


dead = bytes([dis.opmap["STORE_GLOBAL"], 200, dis.opmap["RETURN_VALUE"], 0])
with_dead_code.__code__ = with_dead_code.__code__.replace(co_code=with_dead_code.__code__.co_code + dead)
assert sum(with_dead_code() for _ in range(10_000)) == 10_000
print("ok")
