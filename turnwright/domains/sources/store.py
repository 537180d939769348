"""The record store: what a tool with no implementation does when it is called."""

import random
from collections.abc import Mapping
from functools import cached_property

from turnwright.domains.names import label, with_article, words
from turnwright.domains.sources.entities import Entity, Link, Operation, Schema, folded, stamp_of
from turnwright.domains.sources.plausible import Maker
from turnwright.domains.sources.schemas import chosen, type_of
from turnwright.domains.sources.seeding import TRIES, Record, clashes, is_generated, key_of
from turnwright.domains.sources.shapes import ResultShape
from turnwright.domains.state import State
from turnwright.domains.tools import ToolError
from turnwright.schemas.base import Json

PAGE_SIZE = 50
_KINDS = {str: "string", int: "integer"}
_ENDED = frozenset("closed archived deleted".split())
_LIMITS = ("limit", "pagesize", "perpage", "maxresults", "top")


class Backed:
    """One operation, as a `Tool`'s `run`."""

    def __init__(self, operation: Operation, entities: Mapping[str, Entity]) -> None:
        self.operation, self.entities = operation, entities

    @cached_property
    def _shape(self) -> ResultShape:
        return ResultShape(self.operation)

    def __call__(self, db: State, arguments: Record) -> Json:
        operation, entity = self.operation, self.operation.entity
        for name, noun in operation.refers.items():
            if arguments.get(name) is not None and str(arguments[name]) not in db[self.entities[noun].table]:
                raise ToolError(f"No {noun} {arguments[name]!r} was found.")
        if entity is None:
            return self._shape.computed(arguments, db.now)
        if operation.action == "list":
            return self._shape.many(self._list(db, entity, arguments), arguments, db.now)
        if operation.batch:
            rows = [{entity.field_for(k) or k: v for k, v in row.items()} for row in arguments.get(operation.batch, ())]
            return self._shape.many([self._create(db, entity, row) for row in rows], arguments, db.now)
        written = {field: arguments[name] for name, field in operation.writes.items() if name in arguments}
        if operation.action == "create":
            return self._shape.one(self._create(db, entity, written), arguments, db.now)
        key = self._locate(db, entity, arguments)
        record = db[entity.table][key]
        if operation.action == "update":
            record = self._update(db, entity, key, written)
        elif operation.action == "delete":
            for table, doomed in self._doomed(db, entity, key, {}):
                del db[table][doomed]
        return self._shape.one(record, arguments, db.now)

    def _wanted(self, arguments: Record) -> Record:
        return {f: arguments[name] for name, f in self.operation.locates.items() if arguments.get(name) is not None}

    def _locate(self, db: State, entity: Entity, arguments: Record) -> str:
        wanted, table = self._wanted(arguments), db[entity.table]
        if not wanted and not entity.single:
            raise ToolError(f"Say which {entity.noun}: give {' or '.join(self.operation.locates)}.")
        keys = [key_of(entity, wanted, 0)] if entity.key and {*entity.key} <= {*wanted} else table
        for key in keys:
            if key in table and _matches(table[key], wanted):
                return key
        raise ToolError(f"No {entity.noun} was found with {_described(wanted)}.")

    def _list(self, db: State, entity: Entity, arguments: Record) -> list[Record]:
        operation, wanted = self.operation, self._wanted(arguments)
        # Links hold exact values, so the table can narrow by them without copying every record.
        exact = {
            f: v for f, v in wanted.items() if f in entity.links and type_of(entity.fields[f]) == _KINDS.get(type(v))
        }
        rows = [row for row in db[entity.table].where(**exact) if _matches(row, wanted)]
        if query := str(arguments.get(operation.search or "") or "").casefold():
            rows = [row for row in rows if query in " ".join(str(row.get(n, "")) for n in entity.names).casefold()]
        if operation.through:
            targets = db[self.entities[entity.links[operation.through].noun].table]
            rows = [targets[key] for row in rows if (key := str(row.get(operation.through))) in targets]
        paging = {folded(name): value for name, value in arguments.items() if type(value) is int and value >= 0}
        size = next((paging[name] for name in _LIMITS if name in paging), PAGE_SIZE)
        first_page = next((s.get("minimum", 1) for n, s in operation.arguments.items() if folded(n) == "page"), 1)
        start = paging.get("offset", max(0, paging.get("page", 0) - int(first_page)) * size)
        return rows[start : start + size]

    def _create(self, db: State, entity: Entity, written: Record) -> Record:
        table, maker = db[entity.table], Maker(entity.noun, random.Random(random.getrandbits(64)), db.now)
        record = {name: _initial(name, chosen(schema), db) for name, schema in entity.fields.items()}
        for name, link in entity.links.items():
            target = self.entities[link.noun]
            if target is not entity and (parent := db[target.table].get(str(written.get(name)))):
                self._require_usable(target, parent, link)
                shared = ((entity.field_for(key), parent[key]) for key in target.links if key in parent)
                record |= {own: value for own, value in shared if own in entity.links and own not in entity.key}
        record |= written
        for name in (name for name in entity.key if record[name] is None):
            if not is_generated(name, entity):
                raise ToolError(f"The {entity.noun} needs its {label(name)}.")
            ids = (maker.identifier(chosen(entity.fields[name])) for _ in range(TRIES))
            record[name] = next((new for new in ids if str(new) not in table), None)
            if record[name] is None:
                raise ToolError(f"No {label(name)} is free.")
        record = {name: record[name] for name in (*entity.key, *record) if record[name] is not None}
        key = key_of(entity, record, len(table))
        if key in table:
            raise ToolError(f"That {entity.noun} exists already.")
        self._require_unique(db, entity, key, record)
        table[key] = record
        return record

    def _require_usable(self, target: Entity, parent: Record, link: Link) -> None:
        """Only what is available can be ordered, and nothing is added to what is closed."""
        if not (field := target.status) or (status := parent.get(field)) is None:
            return
        is_taken = self.operation.acquires and "available" in target.statuses and str(status).lower() != "available"
        if is_taken or (link.cascades and self.operation.route and str(status).lower() in _ENDED):
            raise ToolError(f"The {target.noun} is {status}.")

    def _update(self, db: State, entity: Entity, key: str, written: Record) -> Record:
        old, fixed = db[entity.table][key], self.operation.sets
        if fixed and _matches(old, fixed):
            raise ToolError(f"The {entity.noun} already has {_described(fixed)}.")
        if any(str(written[name]) != str(old.get(name)) for name in entity.key if name in written):
            raise ToolError(f"The {label(entity.key[0])} of {with_article(entity.noun)} can't be changed.")
        new: Record = old | {name: value for name, value in written.items() if name not in entity.key} | fixed
        if new != old:
            self._require_unique(db, entity, key, new)
            stamps = (name for name in entity.fields if stamp_of(name) == "updated" and name not in written)
            new |= {name: _initial(name, chosen(entity.fields[name]), db) for name in stamps}
            db[entity.table][key] = new
        return new

    def _require_unique(self, db: State, entity: Entity, key: str, record: Record) -> None:
        for fields in entity.unique:
            if any(clashes(record, other, fields) for at, other in db[entity.table].items() if at != key):
                raise ToolError(f"Another {entity.noun} has {_described({name: record[name] for name in fields})}.")

    def _doomed(self, db: State, entity: Entity, key: str, found: dict[tuple[str, str], None]) -> list[tuple[str, str]]:
        """The record and all that goes with it. Nothing is deleted until all of it can be."""
        found[entity.table, key] = None
        own = db[entity.table][key].get(entity.id or "")
        for other in self.entities.values():
            for name, link in other.links.items():
                if link.noun != entity.noun or not (rows := db[other.table].where(**{name: own})):
                    continue
                if not link.cascades:
                    raise ToolError(f"The {entity.noun} still has {label(other.table)}.")
                for at in [at for at, row in db[other.table].items() if row in rows]:
                    if (other.table, at) not in found:
                        self._doomed(db, other, at, found)
        return [*found]


def _initial(name: str, schema: Schema, db: State) -> Json:
    """What a new record holds in a field that the call didn't set."""
    if stamp_of(name) and type_of(schema) == "string":
        return db.today.isoformat() if schema.get("format") == "date" else f"{db.now:%Y-%m-%dT%H:%M:%S}Z"
    if words(name)[-1] in ("status", "state") and schema.get("enum"):
        return schema.get("default", "active" if "active" in schema["enum"] else schema["enum"][0])
    return None if words(name)[-1] == "id" else schema.get("default")


def _matches(record: Record, wanted: Record) -> bool:
    """A list of wanted values means any of them, and a field that holds a list matches by any element."""
    return all(_texts(record.get(name)) & _texts(value) for name, value in wanted.items())


def _texts(value: Json) -> set[str]:
    if isinstance(value, list | dict):
        return {text for part in (value.values() if isinstance(value, dict) else value) for text in _texts(part)}
    return {str(value).casefold().removesuffix(".0")}


def _described(fields: Record) -> str:
    return " and ".join(f"the {label(name)} {value!r}" for name, value in fields.items())
