"""Text that matches a regular expression, for ids and codes whose schema gives one."""

import importlib
import random
import re
import string
from typing import Any

MAX_LENGTH = 1000

_parser: Any = importlib.import_module("re._parser")
_PREFIX = re.compile(r"[A-Za-z]+[_-]|[A-Z]{1,4}(?=[0-9a-f]{4})|[A-Za-z]+(?=[0-9]+$)")
_CLASSES = {"CATEGORY_DIGIT": string.digits, "CATEGORY_SPACE": " "}


def matching(pattern: str, rng: random.Random) -> str | None:
    """None if the pattern needs more than literals, classes, groups and repeats."""
    try:
        text = _text(_parser.parse(pattern), rng)
    except OverflowError:
        return None
    return text if re.search(pattern, text) else None


def like(example: str, rng: random.Random) -> str:
    """Another id of an example's form: its prefix stays, and the rest keeps each character's class."""
    prefix = found[0] if (found := _PREFIX.match(example)) else ""
    rest = example[len(prefix) : MAX_LENGTH]
    rest = rest.ljust(4, "0") if rest.isdecimal() else rest
    letters = "abcdef" if re.fullmatch(r"[0-9a-f-]+", rest) else string.ascii_lowercase
    classes = ("123456789", letters, string.ascii_uppercase)  # no zero, which could lead a number
    return prefix + "".join(rng.choice(next((one for one in classes if c in one), c)) for c in rest.replace("0", "1"))


def _text(nodes: Any, rng: random.Random) -> str:
    text = ""
    for code, value in nodes:
        if code.name == "LITERAL":
            text += chr(value)
        elif code.name in ("ANY", "NOT_LITERAL"):
            text += rng.choice(string.ascii_lowercase)
        elif code.name == "IN":
            text += rng.choice(_members(value))
        elif code.name == "BRANCH":
            text += _text(rng.choice(value[1]), rng)
        elif code.name == "SUBPATTERN":
            text += _text(value[-1], rng)
        elif code.name.endswith("_REPEAT"):
            least, most, inner = value
            for _ in range(min(max(least, min(most, 6)), MAX_LENGTH)):
                text += _text(inner, rng)
                if len(text) > MAX_LENGTH:
                    raise OverflowError
    return text


def _members(parts: Any) -> str:
    members = ""
    for code, value in parts:
        if code.name == "LITERAL":
            members += chr(value)
        elif code.name == "RANGE":
            members += "".join(map(chr, range(value[0], min(value[1], value[0] + 25) + 1)))
        elif code.name == "CATEGORY":
            members += _CLASSES.get(value.name, string.ascii_lowercase)
    if parts[0][0].name == "NEGATE":
        return "".join(letter for letter in string.ascii_lowercase + string.digits if letter not in members) or "_"
    in_one_case = (letter for letter in members if letter.swapcase() not in members[: members.index(letter)])
    return "".join(filter(str.isalnum, in_one_case)) or members
