"""Addressing values inside JSON. A pattern such as `orders[].order_id` stands for every matching path."""

from collections.abc import Iterator
from copy import deepcopy
from functools import lru_cache

from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Path

MISSING: Json = object()
_ATOMS = frozenset({str, int, float, bool, type(None)})


def leaves(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    if isinstance(value, dict):
        for key, child in value.items():
            if type(child) in _ATOMS:
                yield (*path, key), child
            else:
                yield from leaves(child, (*path, key))
    elif isinstance(value, list):
        for position, child in enumerate(value):
            yield from leaves(child, (*path, position))
    else:
        yield path, value


def value_at(value: Json, path: Path) -> Json:
    for part in path:
        try:
            value = MISSING if isinstance(value, str) else value[part]
        except (LookupError, TypeError):
            return MISSING
    return value


def put(target: Json, path: Path, value: Json) -> None:
    """Set a value, making the objects and lists on the way. A position just past a list's end appends."""
    for part, following in zip(path, [*path[1:], None], strict=True):
        child = value if following is None else [] if isinstance(following, int) else {}
        if isinstance(target, list) and part == len(target):
            target.append(child)
        elif following is None or (isinstance(target, dict) and part not in target):
            target[part] = child
        target = target[part]


@lru_cache(maxsize=4096)
def pattern_of(path: Path) -> str:
    return "".join("[]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def show(path: Path) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def field_of(path: Path) -> str:
    """The last name on a path."""
    for part in reversed(path):
        if isinstance(part, str):
            return part
    return ""


def clone(value: Json) -> Json:
    """A deep copy that is quick for JSON and still right for anything else."""
    kind = type(value)
    if kind is dict:
        return {key: child if type(child) in _ATOMS else clone(child) for key, child in value.items()}
    if kind is list:
        return [child if type(child) in _ATOMS else clone(child) for child in value]
    return value if kind in _ATOMS else deepcopy(value)
