"""Finding the entities behind operations, and how each argument and result field maps to theirs."""

from collections.abc import Sequence
from dataclasses import replace

from turnwright.domains.names import PEOPLE, SEARCH_WORDS, is_trait, noun_of, plural, singular, words
from turnwright.domains.slots import inline
from turnwright.domains.sources.entities import Entity, Link, Operation, Schema, folded
from turnwright.domains.sources.intents import STATUSES, Intent, is_record_id, of_name, of_route
from turnwright.domains.sources.schemas import chosen, records_at, type_of

_KEY_KEYWORDS = ("type", "pattern", "format", "minLength", "maxLength", "minimum", "maximum")
_PAGING = frozenset("limit offset page size cursor token sort order per max results top".split())


def infer(operations: Sequence[Operation]) -> dict[str, Entity]:
    """Fills in what each operation does. Those that fit no entity keep the action `other`."""
    routes = [operation for operation in operations if operation.route]
    intents = {op: _checked(op, of_route(op, routes) if op.route else of_name(op)) for op in operations}
    entities: dict[str, Entity] = {}
    for operation, intent in sorted(intents.items(), key=lambda pair: pair[1].action != "read"):
        if intent.action != "other":
            operation.action = intent.action
            operation.entity = entities.setdefault(intent.noun, Entity(intent.noun, single=intent.single))
            _learn_result(operation, operation.entity)
        for _, noun in intent.parents:
            entities.setdefault(noun, Entity(noun))
    _find_keys(intents, entities)
    for operation, intent in intents.items():
        _map_arguments(operation, intent, entities)
    for entity in entities.values():
        _complete(entity, entities, declared=any(op.entity is entity and op.returns for op in operations))
    for operation, intent in intents.items():
        _settle(operation, intent, entities)
    return entities


def _checked(operation: Operation, intent: Intent) -> Intent:
    """A search by several values at once would find nothing among a few records, so its results are made up."""
    filters = [name for name in operation.required if name not in dict(intent.parents)]
    is_open = len(filters) > 1 and not all(map(is_record_id, filters))
    return replace(intent, action="other") if intent.action == "list" and is_open else intent


def _arguments(operation: Operation) -> dict[str, Schema]:
    return dict(inline(operation.parameters).get("properties", {}))


def _add(entity: Entity, name: str, schema: Schema) -> str:
    if not (field := entity.field_for(name)):
        entity.fields[field := name] = chosen(schema)
    elif type_of(known := entity.fields[field]) == type_of(chosen(schema)) == "string" and "enum" in chosen(schema):
        entity.fields[field] = {"enum": chosen(schema)["enum"]} | known  # a result may show as text what is a choice
    return field


def _learn_result(operation: Operation, entity: Entity) -> None:
    if operation.returns and operation.action != "delete":
        returns = inline(operation.returns)
        found = records_at(returns, entity.noun, operation.action == "list") or records_at(returns, entity.noun, False)
        for name, schema in found[1].get("properties", {}).items() if found else ():
            is_a_flag = name == "status" and chosen(schema).get("type") == "boolean"
            if not is_a_flag and folded(name) not in ("success", "ok", "error", "errors"):
                field = _add(entity, name, schema)
                entity.required += [field] if found and name in found[1].get("required", ()) else []


def _find_keys(intents: dict[Operation, Intent], entities: dict[str, Entity]) -> None:
    named = [(intent.noun, intent.key, op) for op, intent in intents.items() if intent.key and op.entity]
    named += [(noun, key, op) for op, intent in intents.items() for key, noun in intent.parents]
    for entity in (entity for entity in entities.values() if not entity.single):
        own = [name for name in entity.fields if is_record_id(name) and noun_of(name) in ("", entity.noun)]
        key, schema = next(((k, _arguments(op).get(k, {})) for n, k, op in named if n == entity.noun), ("", {}))
        if key and not (is_record_id(key) and own):
            own = [_add(entity, key, {k: v for k, v in chosen(schema).items() if k in _KEY_KEYWORDS})]
        elif not own:
            own = [_add(entity, f"{entity.noun.replace(' ', '_')}_id", {"type": "string"})]
        entity.key = (own[0],)
        # Every tool has to accept the ids, though some allow fewer than others.
        for noun, key, operation in named:
            limits = chosen(_arguments(operation).get(key, {})) if noun == entity.noun else {}
            entity.fields[own[0]] = {k: v for k, v in limits.items() if k in _KEY_KEYWORDS} | entity.fields[own[0]]
        for twin in own[1:]:
            del entity.fields[twin]


def _map_arguments(operation: Operation, intent: Intent, entities: dict[str, Entity]) -> None:
    entity, parents = operation.entity, dict(intent.parents)
    operation.refers = parents.copy()
    if not entity:
        return
    arguments = _arguments(operation)
    for name, schema in arguments.items():
        sent_in, sent_as = operation.places.get(name, ("", name))
        items = chosen(chosen(schema).get("items", {}))
        if name == intent.key and entity.id:
            operation.locates[name], operation.refers[name] = entity.id, entity.noun
        elif name in parents:
            # A parent's key may have the name of this record's own, as in /teams/{id}/members.
            own = f"{parents[name].replace(' ', '_')}_id" if entity.field_for(name) in entity.key else name
            field = _add(entity, own, schema)
            entity.links[field] = Link(parents[name], cascades=True)
            (operation.writes if operation.action == "create" else operation.locates)[name] = field
        elif operation.action == "create" and len(arguments) == len(parents) + 1 and "properties" in items:
            operation.batch = name
            for key, part in items["properties"].items():
                _add(entity, key, part)
        elif operation.action in ("create", "update") and sent_in not in ("header", "cookie"):
            own = (sent_as or name).removeprefix("new_")
            operation.writes[name] = (items and entity.field_for(plural(own))) or _add(entity, own, schema)
        elif operation.action == "list" and _is_a_filter(operation, name):
            operation.locates[name] = _filtered(entity, name) or _add(entity, name, items or schema)
    if entity.single:
        entity.key = tuple(operation.locates.values())


def _is_a_filter(operation: Operation, name: str) -> bool:
    """Whether records need a field for this argument, if they have none."""
    selects = name in operation.required or is_trait(name) or is_record_id(name)
    return selects and words(name)[-1] not in SEARCH_WORDS and not _PAGING.issuperset(words(name))


def _filtered(entity: Entity, name: str) -> str | None:
    return entity.field_for(name) or entity.field_for(singular(name))


def _complete(entity: Entity, entities: dict[str, Entity], declared: bool) -> None:
    """Link its id fields, and where no result is declared, add what lets a user describe a record."""
    for name, schema in entity.fields.items():
        if name not in entity.links and name not in entity.key and (noun := _named_by(name, schema, entities)):
            entity.links[name] = Link(noun)
    for name, link in entity.links.items():
        target = entities[link.noun]
        entity.fields[name] = target.fields[target.id] if target.id else entity.fields[name]
    if not declared and not entity.single:
        if not entity.names and (entity.noun in PEOPLE or not entity.links):
            _add(entity, "name", {"type": "string"})
        _add(entity, "created_at", {"type": "string", "format": "date-time"})


def _named_by(name: str, schema: Schema, entities: dict[str, Entity]) -> str | None:
    """`owner_user_id` names a user, unless its pattern says that it is another kind of id."""
    parts = noun_of(name).split() if is_record_id(name) and type_of(schema) != "array" else []
    for noun in (" ".join(parts[start:]) for start in range(len(parts))):
        if (target := entities.get(noun)) and target.id and is_record_id(target.id):
            pattern = schema.get("pattern")
            return noun if pattern in (None, target.fields[target.id].get("pattern")) else None
    return None


def _settle(operation: Operation, intent: Intent, entities: dict[str, Entity]) -> None:
    """What depends on every entity being complete: links, optional filters, searches and statuses."""
    entity = operation.entity
    for name, schema in _arguments(operation).items():
        if entity and operation.action == "list" and name not in operation.locates:
            if words(name)[-1] in SEARCH_WORDS and type_of(chosen(schema)) in ("string", ""):
                operation.search = name
                if not entity.names:
                    _add(entity, "name", {"type": "string"})
            elif field := _filtered(entity, name):
                operation.locates[name] = field
        field = operation.locates.get(name) or operation.writes.get(name) or ""
        linked = entity.links[field].noun if entity and field in entity.links else None
        if type_of(chosen(schema)) != "array" and (
            noun := linked if entity else _named_by(name, chosen(schema), entities)
        ):
            operation.refers.setdefault(name, noun)
    if entity and (status := STATUSES.get(intent.status_verb)):
        field = entity.status or _add(entity, "status", {"type": "string"})
        choices = [choice for choice in entity.fields[field].get("enum", ()) if isinstance(choice, str)]
        spelled = next((choice for choice in choices if choice.lower()[:5] == status[:5]), status)
        operation.sets, operation.status_verb = {field: spelled}, intent.status_verb
