"""Telling the sampler how people use an operation: which arguments they give, with what values, in what words."""

import datetime
from collections.abc import Mapping, Sequence

from turnwright.domains.hints import ToolHints
from turnwright.domains.names import (
    READ_VERBS,
    address_part,
    is_trait,
    noun_of,
    verb_of,
    words,
)
from turnwright.domains.slots import Slot, inline, slots_of
from turnwright.domains.sources.entities import Entity, Operation, Schema, folded, stamp_of
from turnwright.domains.sources.phrases import REPORTS, TWO_WORDS, phrases_for
from turnwright.domains.sources.plausible import Maker, meaning_of
from turnwright.domains.sources.schemas import fits
from turnwright.domains.sources.seeding import Tables, is_generated
from turnwright.domains.sources.shapes import ResultShape
from turnwright.domains.tools import SlotUsage
from turnwright.schemas.base import Json, rng_for

MAX_OPTIONAL = 4  # each is given now and then, so with more a request becomes a form
EXAMPLES = 24
_TECHNICAL = frozenset(
    "password secret token attributes metadata index limit offset page cursor sort timestamp".split()
)
_CONTENT = frozenset("body text content message comment email identity".split())
_SECONDARY = frozenset("subject title uniquename slug".split())  # would have to agree with the main text
_PASSING = frozenset("initializing creating deleting processing updating provisioning failed error unknown".split())
_ENDS = {"origin": "destination", "from": "to", "source": "target", "base": "target"}
_AGREEING = frozenset("email firstname lastname phone".split())  # the sampler makes these up together


class Guide:
    def __init__(
        self, operations: Sequence[Operation], entities: Mapping[str, Entity], tables: Tables, now: datetime.datetime
    ) -> None:
        self.entities, self.tables, self.now = entities, tables, now
        lists = (self._result_nouns(operation) for operation in operations if operation.action == "list")
        self.findable = {noun for nouns in lists for noun in nouns.values()}

    def of(self, operation: Operation) -> tuple[ToolHints, SlotUsage]:
        slots = [slot for slot in slots_of(inline(operation.parameters)) if slot.path]
        always = self._always(operation)
        needed = [slot for slot in slots if slot.required or slot.path[-1 if operation.batch else 0] in always]
        optional = [slot for slot in slots if slot not in needed and self._is_worth_giving(operation, slot)]
        if operation.action == "create" and always:
            optional = [slot for slot in optional if folded(slot.name) not in _SECONDARY]
        if operation.action == "update" and not any(s.path[0] in operation.writes for s in needed + optional):
            optional = [slot for slot in slots if slot.path[0] in operation.writes and slot.name.isidentifier()]
            optional = [] if operation.sets else optional[:1]
        optional.sort(key=lambda slot: (str(slot.path[0]) in operation.refers, slot.type == "boolean"))
        address = [slot for slot in optional if address_part(slot.name) and not slot.choices]
        used = needed + [slot for slot in optional if slot not in address][:MAX_OPTIONAL] + address
        examples = {slot.name: values for slot in used if (values := self._examples(operation, slot))}
        verb = verb_of(operation.name)
        fetches = operation.route and operation.route[0] == "get" and operation.returns and verb not in TWO_WORDS
        hints = ToolHints(
            confirm=operation.action == "delete",
            acts=operation.action == "other" and not fetches and verb not in READ_VERBS,
            examples=examples,
            valid=_goes_somewhere if _journeys(operation.arguments) else None,
            phrases=phrases_for(operation, used),
            reports=() if operation.entity else REPORTS.get(verb, ()),
        )
        usage = SlotUsage(
            nouns=operation.refers,
            result_nouns=self._result_nouns(operation),
            nested=tuple(s.key for s in slots if operation.places.get(s.key, ("",))[0] == "path"),
            always=frozenset(slot.key for slot in needed),
            never=frozenset(slot.key for slot in slots if slot not in used),
            unlinked=frozenset(slot.key for slot in used if operation.entity and slot.key not in operation.refers),
        )
        return hints, usage

    def _always(self, operation: Operation) -> list[str]:
        """What a request would be empty without, though the schema leaves it optional."""
        entity = operation.entity
        if not entity and verb_of(operation.name) == "upload":
            return [name for name, schema in operation.arguments.items() if schema.get("format") == "binary"][:1]
        if not entity or operation.action != "create":
            return [name for name, field in operation.locates.items() if entity and field in entity.key]
        names = entity.names[: 2 if entity.names and words(entity.names[0])[0] in ("first", "last") else 1]
        own = [field for field in entity.key if not is_generated(field, entity)]
        writes = {name: name for name in entity.fields} if operation.batch else operation.writes
        main = [name for name, f in writes.items() if f in (*names, *own) or words(f)[-1] in _CONTENT]
        linked = [name for name in operation.writes if name in operation.refers or words(name)[-1] == "quantity"]
        says_something = any(words(writes[name])[-1] in ("body", "text", "content") for name in main)
        return [name for name in main if not (says_something and folded(name) in _SECONDARY)] or linked

    def _is_worth_giving(self, operation: Operation, slot: Slot) -> bool:
        name = str(slot.path[0])
        if not name.isidentifier() or len(slot.path) > 1 + slot.many or _TECHNICAL & {*words(name)} or stamp_of(name):
            return False
        if operation.action in ("read", "delete") or operation.places.get(name, ("",))[0] in ("header", "cookie"):
            return False
        if operation.action == "list":
            return name == operation.search or (
                name in operation.locates and (is_trait(name) or name in operation.refers)
            )
        entity, field = operation.entity, operation.writes.get(name)
        if entity and (not field or field in entity.key):
            return False
        if name in operation.refers or slot.is_id:
            return name in operation.refers and noun_of(name) == operation.refers[name]
        if operation.action == "update" and {"first", "birth", "dob", "birthday"} & {*words(name)}:
            return False  # a random new one would make it somebody else
        is_progress = slot.type == "boolean" or (words(name)[-1] in ("status", "state") and slot.choices)
        if operation.action == "create" and is_progress:
            return False
        return self._maker(operation).value(slot.name, slot.schema) is not None

    def _examples(self, operation: Operation, slot: Slot) -> str | tuple[Json, ...]:
        name, entity = str(slot.path[0]), operation.entity
        if noun := operation.refers.get(name):
            return "" if noun in self.findable else self._column(self.entities[noun], self.entities[noun].id)
        if operation.action == "update" and _PASSING & {str(choice).lower() for choice in slot.choices}:
            return tuple(choice for choice in slot.choices if str(choice).lower() not in _PASSING)  # the service's own
        if words(name)[-1] == "quantity" and any(
            "sold" in self.entities[n].statuses for n in operation.refers.values()
        ):
            return (1,)  # what is either for sale or sold is one of a kind
        if slot.choices or (slot.is_id and not entity and slot.required):
            return ()
        if entity and name == operation.search:
            return self._column(entity, max(entity.names, key=lambda field: words(field)[0] == "last"))
        if entity and name in operation.locates:
            return self._column(entity, operation.locates[name])
        stored = entity.fields[operation.writes[name]] if entity and name in operation.writes else {}
        if choices := tuple(choice for choice in stored.get("enum", ()) if choice and fits(choice, slot.schema)):
            return choices
        dated = slot.schema.get("format") in ("date", "date-time") or words(slot.name)[-1] == "date"
        if slot.type == "string" and "pattern" not in slot.schema and meaning_of(slot.name, slot.schema) == slot.name:
            if dated or address_part(slot.name) not in (None, "state") or "".join(words(slot.name)) in _AGREEING:
                return ()
            if address_part(slot.name) and sum(bool(address_part(other)) for other in operation.arguments) > 1:
                return ()
        values = (self._maker(operation, n).filler(slot.name, slot.schema) for n in range(EXAMPLES))
        return () if slot.type in ("object", "array") else tuple(dict.fromkeys(v for v in values if _is_scalar(v)))

    def _column(self, entity: Entity, field: str | None) -> str:
        """Where the sampler finds a field's values; for a list of objects, their names."""
        values = [row[field] for row in self.tables.get(entity.table, {}).values() if row.get(field or "") and field]
        inner = values[0][0] if values and isinstance(values[0], list) else values[0] if values else None
        if isinstance(inner, dict):
            return f"{entity.table}.{field}.name" if "name" in inner else ""
        return f"{entity.table}.{field}" if values and not isinstance(inner, bool) else ""

    def _maker(self, operation: Operation, number: int = 0) -> Maker:
        noun = operation.entity.noun if operation.entity else ""
        return Maker(noun, rng_for("examples", operation.name, number), self.now, new=True)

    def _result_nouns(self, operation: Operation) -> dict[str, str]:
        """Where a result holds the ids of its records, and for one record, of those that it links to."""
        if not (entity := operation.entity) or operation.action in ("update", "delete"):
            return {}
        entity = self.entities[entity.links[operation.through].noun] if operation.through else entity
        shape = ResultShape(operation)
        whole: Schema = {"properties": entity.fields}
        path, schema = shape.place or ((), whole)
        prefix = ".".join(path) + "[]" * (shape.is_list and not shape.gives_first)
        nouns = {entity.id: entity.noun} if entity.id else {}
        if operation.action == "read" and len(operation.locates) == 1:
            given = operation.locates.values()
            nouns |= {f: link.noun for f, link in entity.links.items() if noun_of(f) == link.noun and f not in given}
        fields = {name: entity.field_for(name) or "" for name in schema.get("properties", entity.fields)}
        return {f"{prefix}.{name}".lstrip("."): nouns[field] for name, field in fields.items() if field in nouns}


def _journeys(arguments: Mapping[str, Json]) -> list[tuple[str, str]]:
    """Pairs such as `origin` and `destination`, or `from_currency` and `to_currency`."""
    named = {words(name): name for name in arguments}
    ends = ((name, (_ENDS.get(parts[0], ""), *parts[1:])) for parts, name in named.items())
    return [(name, named[end]) for name, end in ends if end in named]


def _goes_somewhere(arguments: dict[str, Json]) -> bool:
    return all(arguments[start] != arguments[end] for start, end in _journeys(arguments))


def _is_scalar(value: Json) -> bool:
    return isinstance(value, str | int | float)
