"""Addressing values inside JSON. A pattern such as `orders[].order_id` stands for every matching path."""

from copy import deepcopy
from functools import lru_cache

from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Path

MISSING: Json = object()
_ATOMS = frozenset({str, int, float, bool, type(None)})
_HOLDERS = (dict, list)


def leaves(value: Json, path: Path = ()) -> list[tuple[Path, Json]]:
    if not isinstance(value, _HOLDERS):
        return [(path, value)]
    found = []
    for part, child in value.items() if isinstance(value, dict) else enumerate(value):
        if type(child) in _ATOMS:
            found.append(((*path, part), child))
        else:
            found += leaves(child, (*path, part))
    return found


def values_in(value: Json) -> list[Json]:
    """The leaves, without their paths."""
    if not isinstance(value, _HOLDERS):
        return [value]
    found = []
    for child in value.values() if isinstance(value, dict) else value:
        if type(child) in _ATOMS:
            found.append(child)
        else:
            found += values_in(child)
    return found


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
        twin = value.copy()
        for key, child in value.items():
            if type(child) not in _ATOMS:
                twin[key] = clone(child)
        return twin
    if kind is list:
        return [child if type(child) in _ATOMS else clone(child) for child in value]
    return value if kind in _ATOMS else deepcopy(value)
