"""The functions through which a profile's code reads and changes a world's tables."""

import random
from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

from turnwright.domains.domain import Domain
from turnwright.domains.hints import suggestion
from turnwright.domains.state import State, Table
from turnwright.domains.values import as_json
from turnwright.domains.world import World
from turnwright.profiles.sandbox import CodeError
from turnwright.schemas.base import Json

Host = dict[str, Callable[..., Any]]


class Skipped(Exception):
    """These records don't suit the code, which is no fault of it."""


class NoRecord(Skipped):
    """pick() found nothing, and another throw of the dice will seldom change that."""


def visible(world: World, scenario: str) -> Mapping[str, Any]:
    """The world's tables as they stand."""
    return ChainMap(world.view(), dict(world.domain.scenarios[scenario]))


def readers(state: Callable[[], Mapping[str, Any]], rng: random.Random) -> Host:
    def get(table: str, key: Json = None, /) -> Json:
        held = _table(state(), table)
        if not isinstance(held, Mapping):
            return as_json(held) if key is None else None
        if key is None:
            return None if isinstance(held, Table) else as_json(held)
        read = held._current if isinstance(held, Table) else held.__getitem__  # opening a record would copy it twice
        return next((as_json(read(one)) for one in (key, str(key)) if one in held), None)

    def rows(table: str, /, **equal: Json) -> list[Json]:
        held = _table(state(), table)
        if isinstance(held, Table):
            return [as_json(held._current(key)) for key in held._keys_where(equal)]
        every = as_json([*held.values()] if isinstance(held, Mapping) else held)
        return [row for row in every if all(row.get(name) == value for name, value in equal.items())]

    def keys(table: str, /) -> list[Json]:
        return [*_table(state(), table).keys()]

    def pick(table: str, /, **equal: Json) -> Json:
        held = _table(state(), table)
        found = (held._keys_where(equal) if equal else [*held]) if isinstance(held, Table) else rows(table, **equal)
        if not found:
            raise NoRecord(f"no record of {table} fits")
        return as_json(held._current(rng.choice(found))) if isinstance(held, Table) else rng.choice(found)

    def skip(why: Json = "skip()") -> None:
        raise Skipped(str(why))

    return {"get": get, "rows": rows, "keys": keys, "pick": pick, "skip": skip}


def writers(state: State) -> Host:
    def keyed(table: str) -> MutableMapping[Any, Any]:
        if not isinstance(held := _table(state, table), MutableMapping):
            raise CodeError(f"{table} is not a table of records by key")
        return held

    def put(table: str, key: Json, record: Json, /) -> Json:
        if not isinstance(record, dict):
            raise CodeError("put() takes a table's name, a key and a record, which is a dict")
        keyed(table)[str(key)] = record
        return record

    def remove(table: str, key: Json, /) -> None:
        keyed(table).pop(str(key), None)

    return {"put": put, "remove": remove}


def actor_record(domain: Domain, scenario: str, actor: Json) -> Json:
    """What code gets as `me`. The record's key is in it as `id`, since a table may hold that nowhere else."""
    actors = domain.actors.get(scenario)
    return {"id": actor} | actors.record(actor) if actors and actor is not None else None


def _table(state: Mapping[str, Any], name: str) -> Any:
    if name not in (names := [*state]):
        raise CodeError(f"There is no table {name!r}.{suggestion(str(name), names)}")
    return state[name]
