"""Reading a function's compiled code, which is there even when its source isn't, and its source."""

import ast
import inspect
import io
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from types import CodeType
from typing import Any

MAX_LITERAL_WORDS = 3

_CITING = ("cites", "unchecked")
_REST_OF_LINE = re.compile(rb",?[ \t]*(#.*)?\n")
_SEPARATOR = re.compile(rb"\s*,?\s*")


def codes_of(function: Any) -> Iterator[CodeType]:
    """A function's code, that of the functions inside it, and that of its decorators."""
    waiting = [function.__code__] if inspect.isfunction(function) else []
    while waiting:
        yield (code := waiting.pop())
        waiting += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    if inspect.isfunction(function) and hasattr(function, "__wrapped__"):
        yield from codes_of(function.__wrapped__)


def literals_of(function: Any) -> list[str]:
    """Sorted, since a set's order differs between processes."""
    found, waiting = set(), [constant for code in codes_of(function) for constant in code.co_consts]
    while waiting:
        if isinstance(constant := waiting.pop(), tuple | frozenset):
            waiting += constant
        elif isinstance(constant, str) and constant[:1].isalnum() and constant[-1].isalnum():
            found.add(constant)
    return sorted(text for text in found if len(text.split()) <= MAX_LITERAL_WORDS)


def source_of(function: Any, whole_file: bool) -> str:
    """As it read before any citation was added, since those change no task. Raises what `inspect` does."""
    lines, start = inspect.findsource(function if whole_file else inspect.unwrap(function))
    uncited = _uncited("".join(lines))
    if whole_file:
        return "".join(uncited)
    return "".join(inspect.getblock(io.StringIO("".join(uncited[start:])).readlines()))


@lru_cache(16)
def _uncited(source: str) -> list[str]:
    """Line for line, so that a line's number still finds it."""
    text = source.encode()  # the parser counts columns in bytes
    lines, cut = io.BytesIO(text).readlines(), set[int]()
    starts = [0, *accumulate(map(len, lines))]
    try:
        nodes = [*ast.walk(ast.parse(source))] if any(name in source for name in _CITING) else []
    except SyntaxError:  # the file was edited after it was imported
        nodes = []

    def end_of(node: ast.expr | ast.keyword) -> int:
        return starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)

    for call in (node for node in nodes if isinstance(node, ast.Call)):
        if getattr(call.func, "attr", getattr(call.func, "id", "")) not in ("Domain", "tool", "rule"):
            continue
        citing = [one for one in call.keywords if one.arg in _CITING]
        if citing and len(citing) == len(call.args) + len(call.keywords):
            cut.update(range(end_of(call.func), end_of(call)))  # back to a bare decorator
        for keyword in citing:
            cut.update(_with_its_comma(text, starts[keyword.lineno - 1], keyword.col_offset, end_of(keyword)))
    return [
        bytes(byte for at, byte in enumerate(line, start) if at not in cut).decode() if cut else line.decode()
        for start, line in zip(starts, lines, strict=False)
    ]


def _with_its_comma(text: bytes, line: int, column: int, end: int) -> range:
    start = line + column
    if not text[line:start].strip() and (rest := _REST_OF_LINE.match(text, end)):
        return range(line, rest.end())
    if (before := text[:start].rstrip()).endswith(b","):
        return range(len(before) - 1, end)
    after = _SEPARATOR.match(text, end)
    return range(start, after.end() if after else end)
