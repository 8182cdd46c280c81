"""Expands templates, in which `$name` stands for any one of the alternatives of that name."""

import re
from collections.abc import Callable, Mapping, Sequence
from random import Random

PLACEHOLDER = re.compile(r"\$(\w+)")

Rules = Mapping[str, Sequence[str]]


def alternatives(text: str) -> list[str]:
    """Splits at line ends and at ` ; `."""
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" ; ")]


def blocks(text: str) -> list[str]:
    """Splits at empty lines."""
    return text.strip().split("\n\n")


def indent(text: str, levels: int = 1) -> str:
    return "\n".join("    " * levels + line for line in text.splitlines())


def expand(template: str, choose: Callable[[str], str]) -> str:
    """Replaces each placeholder once. A replacement of several lines takes the indentation of its placeholder."""

    def expand_line(line: str) -> str:
        margin = "\n" + " " * (len(line) - len(line.lstrip()))
        return PLACEHOLDER.sub(lambda found: choose(found[1]).replace("\n", margin), line)

    return "\n".join(map(expand_line, template.splitlines()))


def thinned(random: Random, rules: Rules) -> Rules:
    """Some of each rule's alternatives. Few features that recur meet in more ways than many that occur once."""
    return {name: random.sample(rule, random.randint(len(rule) // 4 + 1, len(rule))) for name, rule in rules.items()}
