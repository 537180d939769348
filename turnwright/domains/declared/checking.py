"""Whether a spec's parts agree. Each problem names its place, for a person or for the model that wrote it."""

import ast
import datetime
import keyword
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar, get_args

from pydantic import ValidationError

from turnwright.domains.declared.records import is_value_of
from turnwright.domains.declared.spec import CREATED, EntitySpec, RuleSpec, Spec, ToolSpec, table_of
from turnwright.domains.hints import suggestion
from turnwright.domains.names import is_id
from turnwright.schemas.base import Json, Record

Shape = TypeVar("Shape", bound=Record)

# The keys that each kind of tool may have, beside those that all have.
_COMMON = {"does", "entity", "description", "confirm", "phrases"}
_KEYS = {
    "identify": {"takes"},
    "create": {"takes"},
    "update": {"takes", "when"},
    "transition": {"when", "to"},
    "delete": {"when"},
    "code": {"when", "asks", "returns", "changes", "refuses", "code"},
}
_NEEDED = {"identify": ["takes"], "update": ["takes"], "transition": ["when", "to"], "code": ["returns", "code"]}
_LIMITED = {"at_most": "count money", "at_least": "count money", "never": "choice flag", "notice_days": "date"}
RESERVED = ("status", CREATED, "actor", "tool", "db", "query", "today", "error", "errors", "success", "ok")


class Problem(NamedTuple):
    place: str  # as in `tools.cancel_order.when`
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


def shaped(shape: type[Shape], document: Json) -> Shape | list[Problem]:
    try:
        return shape.model_validate(document)
    except ValidationError as invalid:
        errors = invalid.errors()
    problems = []
    for error in errors:
        path = [str(part + 1) if isinstance(part, int) else part for part in error["loc"] if part != "[key]"]
        message = error["msg"].removeprefix("Value error, ").removeprefix("Input ").replace("tuple", "list") + "."
        if error["type"] == "extra_forbidden":
            message = f"unknown key.{suggestion(path[-1], _keys_at(shape, path[:-1]))}"
        elif error["type"] in ("missing", "model_type", "dict_type"):
            message = "it is missing." if error["type"] == "missing" else "it should hold keys and values."
        problems.append(Problem(".".join(path)[:200], message))
    return problems


def problems_of(spec: Spec) -> list[Problem]:
    """Tools are looked at once the entities are sound, and rules once the tools are."""
    tools = (problem for name, tool in spec.tools.items() for problem in _tool(spec, name, tool))
    rules = (problem for at, rule in enumerate(spec.rules, 1) for problem in _rule(spec, f"rules.{at}", rule))
    return [*_entities(spec)] or [*tools] or [*rules]


def field_name_problem(name: str) -> str | None:
    if name in RESERVED or keyword.iskeyword(name):
        return f"the name {name!r} is reserved."
    return f"{name!r} reads like an id. Use `links` for that." if is_id(name) else None


def _entities(spec: Spec) -> Iterator[Problem]:
    try:
        if not 1900 < datetime.datetime.fromisoformat(spec.now).year < 9000:
            raise ValueError
    except ValueError:
        yield Problem("now", "it must look like 2031-02-03 or 2031-02-03T09:00.")
    yield from unknown("actor", "entity", [spec.actor], spec.entities)
    above: list[str] = []
    for noun, entity in spec.entities.items():
        place = f"entities.{noun}"
        if noun in RESERVED or table_of(noun) in map(table_of, above):
            yield Problem(place, "that name is taken.")
        if missing := [*unknown(f"{place}.links", "earlier entity", entity.links, above)]:
            yield from missing
            continue
        above.append(noun)
        if noun == spec.actor and (entity.links or entity.statuses):
            yield Problem(place, "the actor has no links or statuses.")
        elif not spec.is_owned(noun) and (owned := [link for link in entity.links if spec.is_owned(link)]):
            yield Problem(f"{place}.links", f"{owned[0]} is owned, so link to {spec.actor} too.")
        elif noun != spec.actor and not spec.is_owned(noun) and "name" not in entity.of_type("text", "person"):
            yield Problem(f"{place}.fields", "what all users share needs a `name`, of type text or person.")
        for key in ("links", "statuses"):
            if len({one.casefold() for one in getattr(entity, key)}) < len(getattr(entity, key)):
                yield Problem(f"{place}.{key}", "one appears twice.")
        for name, field in entity.fields.items():
            taken = name in spec.copied(noun) and "it is copied from the linked record already."
            empty = field.type == "text" and not field.values and "a text needs `values`, as examples."
            listed = entity.records and all(name in record for record in entity.records)
            if message := field_name_problem(name) or taken or (not listed and empty):
                yield Problem(f"{place}.fields.{name}", message)
        if entity.records and (noun == spec.actor or spec.is_owned(noun)):
            yield Problem(f"{place}.records", "only what all users share can be listed.")
        else:
            yield from _records(f"{place}.records", entity)


def _records(place: str, entity: EntitySpec) -> Iterator[Problem]:
    schemas = {name: field.value_schema for name, field in entity.fields.items()}
    for at, record in enumerate(entity.records):
        yield from unknown(f"{place}.{at + 1}", "field", record, schemas)
        for name in (name for name in record if name in schemas and not is_value_of(schemas[name], record[name])):
            yield Problem(f"{place}.{at + 1}.{name}", f"it doesn't fit the field, which is {schemas[name]}.")
        if "name" in record and any(other.get("name") == record["name"] for other in entity.records[:at]):
            yield Problem(f"{place}.{at + 1}.name", "another record has that name.")


def _tool(spec: Spec, name: str, tool: ToolSpec) -> Iterator[Problem]:
    place = f"tools.{name}"
    if not (entity := spec.entities.get(tool.entity)):
        yield from unknown(f"{place}.entity", "entity", [tool.entity], spec.entities)
        return
    for key in sorted(tool.model_fields_set - _COMMON - _KEYS.get(tool.does, set())):
        yield Problem(f"{place}.{key}", f"a tool that does `{tool.does}` has no such key.")
    for key in (key for key in _NEEDED.get(tool.does, ()) if not getattr(tool, key)):
        yield Problem(f"{place}.{key}", "it is missing.")
    is_actor, is_owned = tool.entity == spec.actor, spec.is_owned(tool.entity)
    if tool.does not in (
        ("identify", "get", "update", "code")
        if is_actor
        else ("list", "get", "create", "update", "transition", "delete", "code")
        if is_owned
        else ("search", "list", "get", "code")
    ) or (tool.changes and not (is_actor or is_owned)):
        whose = "the actor" if is_actor else "each user's own" if is_owned else "shared by all users"
        yield Problem(f"{place}.does", f"it can't do that to {tool.entity}, which is {whose}.")
    yield from unknown(f"{place}.takes", "field", tool.takes, entity.fields)
    yield from unknown(f"{place}.changes", "field", tool.changes, [*entity.fields, *["status"][: len(entity.statuses)]])
    yield from unknown(f"{place}.when", "status", tool.when, entity.statuses)
    yield from unknown(f"{place}.to", "status", filter(None, [tool.to]), entity.statuses)
    if tool.to in tool.when:
        yield Problem(f"{place}.when", f"a record that is {tool.to} can't become {tool.to}.")
    if tool.does == "identify" and tool.takes and not {*tool.takes} & {*entity.of_type("email", "phone")}:
        yield Problem(f"{place}.takes", "it needs an email or a phone, which tell users apart.")
    for key, field in tool.asks.items():
        empty = field.type == "text" and not field.values and "a text needs `values`, as examples."
        if message := field_name_problem(key) or (key in spec.entities and "an entity has that name.") or empty:
            yield Problem(f"{place}.asks.{key}", message)
    if tool.does == "code" and not tool.description:
        yield Problem(f"{place}.description", "it is missing.")
    if tool.code and (fault := _code_problem(name, tool.code)):
        yield Problem(f"{place}.code", fault)


def _code_problem(name: str, code: str) -> str | None:
    """Parsing runs nothing."""
    try:
        body = ast.parse(code).body
    except SyntaxError as error:
        return f"line {error.lineno} is not valid Python: {error.msg}."
    except (ValueError, RecursionError, MemoryError):
        return "it is not valid Python."
    defined = any(isinstance(node, ast.FunctionDef) and node.name == name for node in body)
    return None if defined else f"it must define the function {name}."


def _rule(spec: Spec, place: str, rule: RuleSpec) -> Iterator[Problem]:
    if missing := [*unknown(f"{place}.tools", "tool", rule.tools, spec.tools)]:
        yield from missing
        return
    tools = [spec.tools[name] for name in rule.tools]
    noun, creates = tools[0].entity, [tool.does == "create" for tool in tools]
    if any(tool.entity != noun or not (tool.writes or tool.does == "code") for tool in tools):
        yield Problem(f"{place}.tools", "a rule's tools all change, or run code on, one entity.")
    elif rule.max_open and not all(creates):
        yield Problem(f"{place}.tools", "max_open is for tools that create.")
    elif rule.within_days and (any(creates) or not spec.is_owned(noun)):
        yield Problem(f"{place}.tools", "within_days is for tools that work on a user's existing record.")
    elif rule.field:
        holder, name, field = spec.field_at(noun, rule.field)
        if not field:
            linked = [f"{link}.{one}" for link in spec.entities[noun].links for one in spec.entities[link].fields]
            yield from unknown(f"{place}.field", "field", [rule.field], [*spec.entities[noun].fields, *linked])
        elif field.type not in (types := _LIMITED[rule.kind].split()):
            yield Problem(f"{place}.field", f"{rule.kind} needs a {' or '.join(types)}, and {name} is a {field.type}.")
        elif holder == noun and any(tool.does == "create" and name not in tool.takes for tool in tools):
            yield Problem(f"{place}.field", f"the tool that creates the {noun} doesn't take {name}.")
        elif wrong := [one for one in rule.never if one not in (field.values or (True, False))]:
            yield Problem(
                f"{place}.never", f"{name} is never {wrong[0]!r}: it is {[*field.values] or 'true or false'}."
            )


def unknown(place: str, noun: str, given: Iterable[str], known: Iterable[str]) -> Iterator[Problem]:
    names = [*known]
    return (Problem(place, f"there is no {noun} {one!r}.{suggestion(one, names)}") for one in given if one not in names)


def _keys_at(shape: Json, path: list[str]) -> list[str]:
    for key in path:
        if key in shape.model_fields:  # any other is an entry's name or number
            waiting = [shape.model_fields[key].annotation]
            while waiting and not hasattr(waiting[-1], "model_fields"):
                waiting += get_args(waiting.pop())
            shape = waiting[-1] if waiting else shape
    return [*shape.model_fields]
