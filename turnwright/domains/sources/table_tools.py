"""The tools that a database's tables and foreign keys suggest."""

from collections.abc import Iterator, Sequence

from turnwright.domains.english import plural
from turnwright.domains.names import label, noun_of
from turnwright.domains.sources.entities import Action, Operation, Schema, stamp_of
from turnwright.domains.sources.seeding import is_generated
from turnwright.domains.sources.shapes import PAGE_SIZE
from turnwright.domains.sources.sqlite import SqlTable

_PAGING: dict[str, Schema] = {"offset": {"type": "integer", "minimum": 0, "description": "Records to skip."}}
_AT_MOST = f" At most {PAGE_SIZE} are returned."


def operations_of(table: SqlTable) -> Iterator[Operation]:
    entity = table.entity
    if len(entity.key) == len(entity.fields) == len(entity.links) == 2:
        yield from _memberships(table)
        return
    one, many = entity.noun.replace(" ", "_"), entity.table
    if entity.key:
        yield _operation(table, "read", f"get_{one}", f"Get one {entity.noun}.", entity.key)
    if entity.names:
        search = _operation(table, "list", f"search_{many}", f"Find {label(many)} by name.{_AT_MOST}")
        query = {"type": "string", "description": f"Part of the {' and '.join(map(label, entity.names))}."}
        search.parameters |= {"properties": {"query": query} | _PAGING, "required": ["query"]}
        search.search = "query"
        yield search
    if not entity.links:
        yield _operation(table, "list", f"list_{many}", f"List the {label(many)}.{_AT_MOST}")
    for name in entity.links:
        by = noun_of(name) or entity.links[name].noun
        text = f"List the {label(many)} that have this {by}.{_AT_MOST}"
        yield _operation(table, "list", f"list_{many}_by_{by.replace(' ', '_')}", text, [name])
    settable = [name for name in entity.fields if not is_generated(name, entity) and not stamp_of(name)]
    yield _operation(table, "create", f"create_{one}", f"Create a new {entity.noun}.", writes=settable)
    if entity.key:
        if changeable := [name for name in settable if name not in entity.key]:
            text = f"Change the given fields of one {entity.noun}."
            yield _operation(table, "update", f"update_{one}", text, entity.key, changeable)
        yield _operation(table, "delete", f"delete_{one}", f"Delete one {entity.noun}.", entity.key)


def _memberships(table: SqlTable) -> Iterator[Operation]:
    """A table that only pairs two others. Its first column is taken as the one that holds the second."""
    entity = table.entity
    nouns = {name: noun_of(name) or entity.links[name].noun for name in entity.key}
    holder, member = (nouns[name].replace(" ", "_") for name in entity.key)
    text = f"one {label(member)} {{}} one {label(holder)}."
    yield _operation(table, "create", f"add_{member}_to_{holder}", "Add " + text.replace("{}", "to"), writes=entity.key)
    yield _operation(
        table, "delete", f"remove_{member}_from_{holder}", "Remove " + text.replace("{}", "from"), entity.key
    )
    for given, listed in (entity.key, entity.key[::-1]):
        name = f"list_{plural(nouns[listed])}_by_{nouns[given]}".replace(" ", "_")
        text = f"List the {plural(nouns[listed])} of one {nouns[given]}.{_AT_MOST}"
        operation = _operation(table, "list", name, text, [given])
        operation.through = listed
        yield operation


def _operation(
    table: SqlTable, action: Action, name: str, text: str, locates: Sequence[str] = (), writes: Sequence[str] = ()
) -> Operation:
    entity = table.entity
    own = f"{entity.noun.replace(' ', '_')}_id"
    called = {field: own if field == "id" and own not in entity.fields else field for field in (*locates, *writes)}
    properties = {
        called[field]: {k: v for k, v in entity.fields[field].items() if k != "default" or action == "create"}
        for field in called
    }
    required = [
        called[field] for field in called if field in locates or (action == "create" and field in entity.required)
    ]
    paging = _PAGING if action == "list" else {}
    parameters = {"type": "object", "properties": {}, "required": required, "additionalProperties": False}
    parameters["properties"] = properties | {key: schema for key, schema in paging.items() if key not in properties}
    refers = {called[field]: entity.noun for field in locates if field == entity.id}
    refers |= {called[field]: entity.links[field].noun for field in called if field in entity.links}
    return Operation(
        name,
        text,
        parameters,
        tags=(table.name,),
        is_ours=True,
        action=action,
        entity=entity,
        locates={called[field]: field for field in locates},
        writes={called[field]: field for field in writes},
        refers=refers,
    )
