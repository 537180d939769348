"""Splitting a name into words, and English plurals and articles. Nothing here says what a name means."""

import re
from functools import cache, lru_cache

PREPOSITIONS = frozenset("to from for by with in on of into at as".split())
_IRREGULAR = {"people": "person", "children": "child", "series": "series", "movies": "movie", "news": "news"}


@cache
def words(name: str) -> tuple[str, ...]:
    """`getHTTPStatus_v2` gives get, http, status, v2."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return tuple(re.findall(r"[^\W_]+", spaced.lower())) or (name,)


@lru_cache(maxsize=4096)
def singular(noun: str) -> str:
    if noun in _IRREGULAR:
        return _IRREGULAR[noun]
    if noun.endswith("ies") and len(noun) > 4:
        return noun[:-3] + "y"
    if noun.endswith(("sses", "shes", "ches", "xes", "tuses")):
        return noun[:-2]
    return noun[:-1] if noun.endswith("s") and not noun.endswith(("ss", "us", "is")) else noun


def plural(noun: str) -> str:
    if irregular := next((many for many, one in _IRREGULAR.items() if one == noun), None):
        return irregular
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "sh", "ch", "x")) else "s")


def article(noun: str) -> str:
    """As it is spoken: "an order", "an upload" and "a user"."""
    return "an" if re.match(r"[aio]|e(?!u)|u(?!rl|sb)[^aeiou]{2}|un[aeou]|hour", noun) else "a"


def with_article(noun: str) -> str:
    return f"{article(noun)} {noun}"
