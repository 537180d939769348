"""Filling entities with made-up records whose links all lead somewhere."""

import datetime
import random
from collections.abc import Collection, Mapping

from turnwright.domains.names import address_part, is_id, words
from turnwright.domains.sources.entities import ID_WORDS, Entity, folded, stamp_of
from turnwright.domains.sources.plausible import Maker
from turnwright.domains.sources.results import made_up
from turnwright.domains.sources.schemas import chosen, type_of
from turnwright.schemas.base import Json, rng_for

Record = dict[str, Json]
Tables = dict[str, dict[str, Record]]

FEW, MANY = 12, 48  # records of an entity that is listed whole, and of any other
TRIES = 30
_DONE = frozenset("complete completed done finished delivered fulfilled resolved closed".split())


def key_of(entity: Entity, record: Record, position: int) -> str:
    return "/".join(str(record.get(name)) for name in entity.key) or str(position + 1)


def is_generated(name: str, entity: Entity) -> bool:
    """Whether the store chooses a key, as it does an id and doesn't a username."""
    return entity.key == (name,) and name not in entity.links and (is_id(name) or folded(name).endswith(ID_WORDS))


def seed(entities: Mapping[str, Entity], listed: Collection[str], now: datetime.datetime, variant: int) -> Tables:
    tables: Tables = {}
    for entity in _parents_first(entities):
        rng = rng_for("records", entity.noun, variant)
        targets = [entities[link.noun].table for link in entity.links.values()]
        parents = max((len(tables.get(table, ())) for table in targets), default=0)
        count = (parents or 1) if entity.single else FEW if entity.noun in listed else min(max(2 * parents, FEW), MANY)
        if entity.id and "maximum" in (ids := entity.fields[entity.id]):
            count = min(count, max(1, int(ids["maximum"] - ids.get("minimum", 0)) // 2))  # leave ids for new records
        table = tables[entity.table] = {}
        distinct = [*entity.unique, *((name,) for name in entity.names[:2] if not entity.single)]
        for _ in range(count * (TRIES if entity.single else TRIES // 6)):
            if len(table) == count:
                break
            record = _record(entity, entities, tables, Maker(entity.noun, rng, now))
            if not any(clashes(record, other, fields) for other in table.values() for fields in distinct):
                table.setdefault(key_of(entity, record, len(table)), record)
    for entity in entities.values():
        _close_cycles(entity, entities, tables, rng_for("cycles", entity.noun, variant))
    return tables


def clashes(record: Record, other: Record, fields: tuple[str, ...]) -> bool:
    return all(record.get(name) is not None and record.get(name) == other.get(name) for name in fields)


def _parents_first(entities: Mapping[str, Entity]) -> list[Entity]:
    placed: dict[str, Entity] = {}
    while waiting := [entity for entity in entities.values() if entity.noun not in placed]:
        ready = [e for e in waiting if all(link.noun in placed or link.noun == e.noun for link in e.links.values())]
        # In a cycle, whatever is nested in another record waits for it.
        ready = ready or [
            min(waiting, key=lambda e: sum(k.cascades and k.noun not in placed for k in e.links.values()))
        ]
        placed |= {entity.noun: entity for entity in ready}
    return [*placed.values()]


def _record(entity: Entity, entities: Mapping[str, Entity], tables: Tables, maker: Maker) -> Record:
    record: Record = {}
    inherited: Record = {}
    order = [*tables]
    seeded = [name for name, link in entity.links.items() if tables.get(entities[link.noun].table)]
    seeded.sort(key=lambda name: (name not in entity.key, -order.index(entities[entity.links[name].noun].table)))
    for name in seeded:
        target = entities[entity.links[name].noun]
        rows = [*tables[target.table].values()]
        # Some records stay unreferenced, so that they can be deleted.
        rows = rows if entity.single or entity.key == (name,) else rows[: max(1, len(rows) * 2 // 3)]
        agreeing = [
            row for row in rows if all(inherited.get(folded(k), row[k]) == row[k] for k in target.links if k in row)
        ]
        parent = maker.rng.choice(agreeing or rows)
        record[name] = inherited.get(folded(name), parent.get(target.id or ""))
        if target is not entity:
            # A message is in its conversation's service, and a line has its product's price.
            shared = (key for key in parent if key in target.links or folded(key).endswith("price"))
            inherited = {folded(key): parent[key] for key in shared} | inherited | {folded(name): record[name]}
            began = (value for key, value in parent.items() if stamp_of(key) == "created" and isinstance(value, str))
            maker.since = max([maker.since, *(day[:10] for day in began)])
    linked = {folded(name): value for name, value in record.items() if name not in ID_WORDS}
    for name, schema in entity.fields.items():
        if name in entity.links:
            continue
        if is_generated(name, entity):
            record[name] = maker.identifier(chosen(schema))
        elif folded(name) in inherited and not address_part(name):
            record[name] = inherited[folded(name)]
        elif folded(name) in _DONE and type_of(schema) == "boolean" and entity.status in record:
            record[name] = str(record[entity.status]).lower() in _DONE
        else:
            # A pet's category isn't named like a pet, and a repository's owner is the user that it links to.
            own = Maker(" ".join(words(name)), maker.rng, maker.now) if "properties" in chosen(schema) else maker
            record[name] = made_up(name, schema, own, linked, name in (*entity.key, *entity.required), 1)
    return {name: record[name] for name in (*entity.key, *entity.fields) if record.get(name) not in (None, {})}


def _close_cycles(entity: Entity, entities: Mapping[str, Entity], tables: Tables, rng: random.Random) -> None:
    """Set the links whose targets didn't exist yet. The first of a hierarchy keeps none."""
    for name, link in entity.links.items():
        target = entities[link.noun]
        ids = [row.get(target.id or "") for row in tables[target.table].values()]
        for record in tables[entity.table].values() if ids and target is not entity else ():
            record.setdefault(name, rng.choice(ids))
