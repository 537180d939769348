"""Putting records into the shape that a tool says it returns."""

import datetime

from turnwright.domains.names import object_of, singular, verb_of
from turnwright.domains.slots import inline
from turnwright.domains.sources.entities import Operation, Schema, folded
from turnwright.domains.sources.plausible import Maker
from turnwright.domains.sources.results import conformed, made_up
from turnwright.domains.sources.schemas import chosen, records_at, type_of
from turnwright.domains.sources.seeding import Record
from turnwright.domains.tools import ToolError
from turnwright.schemas.base import Json, rng_for, to_text

MAX_REMEMBERED = 500  # records in the shape of one tool
_COUNTS = ("count", "total", "totalcount", "totalresults")


class ResultShape:
    def __init__(self, operation: Operation) -> None:
        returns: Schema | None = inline(operation.returns) if operation.returns else None
        self.operation, self.returns = operation, returns
        self.noun = operation.entity.noun if operation.entity else singular(object_of(operation.name))
        self.is_list = operation.action == "list" or bool(operation.batch)
        self._seen: dict[str, Json] = {}
        # A search whose result is one record gives the first that it finds.
        self.gives_first = self.is_list and bool(returns) and not records_at(returns or {}, self.noun, many=True)
        self.place = records_at(returns, self.noun, self.is_list and not self.gives_first) if returns else None
        entity, shown = operation.entity, self.place[1].get("properties", ()) if self.place else ()
        fields = {name: field for name in shown if entity and (field := entity.field_for(name))}
        # A record's own id comes first, which is how it is told from the ids of other records.
        self.fields = dict(sorted(fields.items(), key=lambda pair: not entity or pair[1] not in entity.key))

    def computed(self, arguments: Record, now: datetime.datetime) -> Json:
        """The same for the same arguments, whose values it repeats wherever a field has their name."""
        if not self.returns and verb_of(self.operation.name) in ("search", "find", "list"):
            maker = self._maker(arguments, now)
            own = f"{self.noun.replace(' ', '_') or 'result'}_id"
            return [{own: maker.identifier({}), **arguments} for _ in range(maker.rng.randint(1, 4))]
        if not self.returns:
            return {"success": True, **arguments}
        known = {folded(name): value for name, value in arguments.items()}
        return made_up("", self.returns, self._maker(arguments, now), known, True)

    def one(self, record: Record, arguments: Record, now: datetime.datetime) -> Json:
        if not self.returns:
            key = self.operation.entity.key if self.operation.entity else ()
            deleted = {name: record[name] for name in key} | {"deleted": True}
            return deleted if self.operation.action == "delete" else record
        path, schema = self.place or ((), chosen(self.returns))
        if (shown := self._shown(record, schema, now)) in (None, {}):
            return self.computed(record | arguments, now)
        return self._wrapped(shown, self.returns, path, self._maker(arguments, now))

    def many(self, records: list[Record], arguments: Record, now: datetime.datetime) -> Json:
        if not self.returns:
            return records
        if self.gives_first or not self.place:
            if not records:
                raise ToolError(f"No such {self.noun} was found.")
            return self.one(records[0], arguments, now)
        shown = [self._shown(record, self.place[1], now) for record in records]
        return self._wrapped(shown, self.returns, self.place[0], self._maker(arguments, now))

    def _shown(self, record: Record, schema: Schema, now: datetime.datetime) -> Json:
        if not (entity := self.operation.entity) or ("properties" not in schema and type_of(schema) in ("object", "")):
            return record
        key = to_text(record)
        if key not in self._seen:
            # Seeded by the record alone, so that every tool fills a gap in it alike.
            maker = Maker(self.noun, rng_for(self.noun, [*record.values()][:1]), now)
            if "properties" not in schema:
                return conformed(record.get(entity.id or ""), schema, maker)
            shown = conformed({name: record.get(field) for name, field in self.fields.items()}, schema, maker)
            self._seen = self._seen if len(self._seen) < MAX_REMEMBERED else {}
            self._seen[key] = {name: shown[name] for name in (*self.fields, *shown) if name in shown}
        return self._seen[key]

    def _wrapped(self, content: Json, schema: Schema, path: tuple[str, ...], maker: Maker) -> Json:
        if not path:
            return content
        schema = chosen(schema)
        counts = dict.fromkeys(_COUNTS, len(content)) if isinstance(content, list) else {}
        needed = {
            n: s for n, s in schema["properties"].items() if n in schema.get("required", ()) or folded(n) in counts
        }
        around = made_up("", schema | {"properties": needed}, maker, counts, True)
        return around | {path[0]: self._wrapped(content, schema["properties"][path[0]], path[1:], maker)}

    def _maker(self, arguments: Record, now: datetime.datetime) -> Maker:
        return Maker(self.noun, rng_for(self.operation.name, sorted(arguments.items())), now)
