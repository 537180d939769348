"""The values inside a computed text, such as a query, that the agent couldn't have known.

`solve` sees no data, so whatever it builds at run time comes from the facts and the results. Only a literal that its
writer copied from the sample records into the code can come from nowhere.
"""

import re
from collections.abc import Iterator

# A quoted text, a number that something equals, or a bracket, with the name of the function that it opens.
_PARTS = re.compile(
    r"""(?<!\w)'(?P<single>(?:[^']|'')*)'(?!\w)
      | [=:~]\s*"(?P<double>[^"]*)"
      | (?<![<>])=\s*(?P<number>\d+)(?![\w.])
      | (?P<open>\w*\() | (?P<close>\))""",
    re.VERBOSE,
)
_OPENS_A_LIST = ("(", "in(", "values(")


def unknown_literal(text: str, code: str, known: str) -> str | None:
    """The first one that the code spells out, and that is not in what the agent has seen."""
    code, known = _words(code), _words(known)
    return next((one for one in _literals(text) if _words(one) in code and _words(one) not in known), None)


def _literals(text: str) -> Iterator[str]:
    """A function's arguments, such as a date's format, are the language's and not the data's."""
    in_a_call = [False]
    for part in _PARTS.finditer(text):
        if part["open"]:
            in_a_call.append(part["open"].lower() not in _OPENS_A_LIST)
        elif part["close"]:
            in_a_call = in_a_call[:-1] or [False]
        elif not in_a_call[-1] or text[: part.start()].rstrip().endswith("=") or part["single"] is None:
            literal = part["single"] or part["double"] or part["number"] or ""
            if _words(literal).strip() not in ("", "0", "1"):
                yield literal


def _words(text: str) -> str:
    """Without case, wildcards or escapes."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])
