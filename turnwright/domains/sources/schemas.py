"""Small questions about a JSON Schema whose references are inlined."""

import re

from turnwright.domains.slots import merged
from turnwright.domains.sources.entities import Schema
from turnwright.schemas.base import Json

_TYPES: dict[type, tuple[str, ...]] = {
    type(None): ("null",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    str: ("string",),
    list: ("array",),
    dict: ("object",),
}
_WRAPPERS = frozenset("data result results response payload".split())


def chosen(schema: Schema) -> Schema:
    """The schema with its first alternative that isn't null in place of the alternatives."""
    while options := [part for part in schema.get("anyOf") or schema.get("oneOf") or () if part.get("type") != "null"]:
        rest = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
        schema = merged(rest, options[0])
    return schema


def type_of(schema: Schema) -> str:
    declared = schema.get("type") or ("object" if "properties" in schema else "array" if "items" in schema else "")
    return str(declared if isinstance(declared, str) else next((kind for kind in declared if kind != "null"), "null"))


def fits(value: Json, schema: Schema) -> bool:
    """A quick check of the value itself, and not of what it holds."""
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return any(fits(value, option) for option in options)
    declared = schema.get("type", ())
    if declared and not {*_TYPES[type(value)]} & ({declared} if isinstance(declared, str) else {*declared}):
        return False
    if value not in schema.get("enum", [value]) or value != schema.get("const", value):
        return False
    if isinstance(value, str):
        sized = schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value))
        return sized and ("pattern" not in schema or bool(re.search(schema["pattern"], value)))
    if isinstance(value, int | float):
        inside = schema.get("exclusiveMinimum", value - 1) < value < schema.get("exclusiveMaximum", value + 1)
        return bool(inside and schema.get("minimum", value) <= value <= schema.get("maximum", value))
    return True


def records_at(schema: Schema, noun: str, many: bool) -> tuple[tuple[str, ...], Schema] | None:
    """Where a result holds its record, or its list of records, and a record's schema."""
    schema = chosen(schema)
    if type_of(schema) == "array":
        return ((), chosen(schema.get("items", {}))) if many else None
    parts = {name: chosen(part) for name, part in schema.get("properties", {}).items()}
    own = noun.replace(" ", "")
    for name, part in parts.items():
        plain = re.sub(r"[\W_]", "", name.lower())
        if many:
            lists_them = type_of(part) == "array" and (
                type_of(chosen(part.get("items", {}))) == "object" or len(parts) == 1
            )
            holds = (lists_them and not {"id", "sid"} & {*parts}) or plain in _WRAPPERS
        else:
            holds = "properties" in part and plain in (own, *_WRAPPERS)
        if holds and (inner := records_at(part, noun, many)):
            return (name, *inner[0]), inner[1]
    return None if many else ((), schema)
