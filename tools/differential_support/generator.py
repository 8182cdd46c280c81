"""Writes the program that a seed stands for."""

from itertools import count
from random import Random

from .expressions import BRANCHES, LEAVES, VALUES
from .grammar import expand, indent, thinned
from .statements import COMPOUND, SIMPLE, SUSPENSIONS
from .world import CALL, CHANGES, DRIVER, PRELUDE

STEPS = 30
# Nothing changes before this step, so that there is compiled code to upset.
FIRST_CHANGE = 8
FAMILIES = sorted((SIMPLE.keys() | COMPOUND.keys()) - {"numbers"})
STOCK = {"generator": "count($number)", "coroutine": "wait($number)"}
CONSUMERS = {"function": "{}", "generator": "list({})", "coroutine": "finish({})"}

FUNCTION = """
i, j, x, y, v = p, turn % 7, q, $float, None
t, l, d, u = s, [p, q, 3, 4], {'a': q, 1: p}, $class(j, q)
$top
return i, j, x, y, v, s, t, l, d, o, u
""".strip()
SMALL_FUNCTION = """
i, j, x, y, v, t, l, d, u = p, 3, q, $float, None, s, [p, q, 3, 4], {'a': q}, o
$block
return $number
""".strip()
SHIELD = "try:\n    $block\nexcept Exception as error:\n    note(failure(error))\n    y = q"


class Writer:
    """Writes one function. It calls only those written before it, so that there is no recursion."""

    def __init__(self, random: Random, sort: str, callees: dict[str, list[str]], *, is_small: bool = False) -> None:
        self.random, self.sort, self.callees, self.is_small = random, sort, callees, is_small
        self.families = ["numbers", *random.sample(FAMILIES, random.randint(0, 4))]
        self.branches = thinned(random, BRANCHES)
        self.names = (f"n{number}" for number in count())
        self.calls_left = 2

    def text(self, template: str, depth: int = 2, nesting: int = 0, *, in_loop: bool = False) -> str:
        """Fills a template. `depth` is how far expressions may still nest, and `nesting` how far blocks have."""
        own = next(self.names) if "$own" in template else ""

        def choose(name: str) -> str:
            match name:
                case "own":
                    return own
                case "top":
                    return "\n".join(self.shielded() for _ in range(self.random.randint(2, 4)))
                case "block" | "body":
                    return self.block(nesting + 1, in_loop=in_loop or name == "body")
                case "sealed":
                    # To leave a `finally` by a jump draws a warning.
                    return self.text(self.random.choice(SIMPLE["numbers"]))
                case "generator" | "coroutine":
                    return self.call(name) or self.text(STOCK[name], 0)
                case _:
                    return self.expression(name, depth)

        return expand(template, choose)

    def expression(self, kind: str, depth: int) -> str:
        if kind in VALUES:
            return self.random.choice(VALUES[kind])
        if depth <= 0 or self.random.random() < 0.3:
            return self.text(self.random.choice(LEAVES[kind]), 0)
        if kind == "number" and self.random.random() < 0.15 and (call := self.call("small")):
            return call
        return self.text(self.random.choice(self.branches[kind]), depth - 1)

    def call(self, sort: str) -> str | None:
        """A call of an earlier function. They are rationed, since loops multiply their cost."""
        if not self.calls_left or not self.callees.get(sort):
            return None
        self.calls_left -= 1
        arguments = self.text(self.random.choice(["p, q, s, o", "N, X, t, u", "$small, p, o=u, s=s"]))
        return f"{self.random.choice(self.callees[sort])}(turn, step, {arguments})"

    def shielded(self) -> str:
        """A block that mostly has a handler, so that an exception leaves the rest of the function to run."""
        return self.text(SHIELD) if self.random.random() < 0.6 else self.block(1, in_loop=False)

    def block(self, nesting: int, *, in_loop: bool) -> str:
        templates = (self.statement(nesting, in_loop=in_loop) for _ in range(self.random.randint(1, 3)))
        return "\n".join(self.text(template, 2, nesting, in_loop=in_loop) for template in templates)

    def statement(self, nesting: int, *, in_loop: bool) -> str:
        random, family = self.random, self.random.choice(self.families)
        may_nest = nesting < 3 and not self.is_small
        if random.random() < 0.06:
            # Made from inside, a change finds the code that it invalidates on the stack.
            return f"if step == {random.randrange(FIRST_CHANGE, STEPS)}: {random.choice(CHANGES)}"
        if in_loop and random.random() < 0.1:
            return f"if $test: {random.choice(['break', 'continue', 'continue', 'return x'])}"
        if self.sort in SUSPENSIONS and random.random() < 0.3:
            return random.choice([each for each in SUSPENSIONS[self.sort] if may_nest or "\n" not in each])
        if may_nest and random.random() < 0.7 / nesting:
            return random.choice(COMPOUND.get(family, COMPOUND["numbers"]))
        return random.choice(SIMPLE.get(family, SIMPLE["numbers"]))

    def function(self, name: str) -> str:
        body = self.text(SMALL_FUNCTION if self.is_small else FUNCTION)
        if self.sort == "generator":
            body = "yield q\n" + body
        return f"{'async ' * (self.sort == 'coroutine')}def {name}(turn, step, p, q, s, o):\n{indent(body)}"


def program(seed: int) -> str:
    """The program's text. It needs the names that worker.py gives it."""
    random = Random(seed)
    outside = Writer(random, "function", {})
    parts = [outside.text(PRELUDE.strip())]
    callees: dict[str, list[str]] = {}
    calls = []
    extras = random.choice([0, 0, 1, 2])
    middle = random.choices(["small", "function", "generator", "coroutine"], [1, 1, 3, 2], k=extras)
    sorts = ["small", *middle, "function"]
    for number, sort in enumerate(sorts):
        name = f"{sort}{number}"
        parts.append(Writer(random, sort, callees, is_small=sort == "small").function(name))
        callees.setdefault(sort, []).append(name)
        instance = random.choice(["Make(P, Q)", "Make(turn, 2)", "kept", "(Base, Child, Slotted)[turn % 3](Q)"])
        integer = random.choice(["P", "P", "P + turn // PACE"])
        call = CONSUMERS.get(sort, "{}").format(f"{name}(turn, step, {integer}, Q, S[:], {instance})")
        calls.append(CALL.replace("$call", call))
    steps = sorted(random.choices(range(FIRST_CHANGE, STEPS), k=random.randint(6, 20)))
    changes = "\n".join(f"if step == {step}: {outside.text(random.choice(CHANGES))}" for step in steps)
    parts.append(f"def change(step):\n{indent(changes)}")
    parts.append(expand(DRIVER.strip(), {"steps": str(STEPS), "calls": "\n".join(calls)}.__getitem__))
    return "\n".join(parts) + "\n"
