"""Making a value that fits a schema out of what is known, and making up the rest."""

from collections.abc import Mapping

from turnwright.domains.english import singular, words
from turnwright.domains.sources.entities import Schema, cases_of, folded
from turnwright.domains.sources.plausible import Maker
from turnwright.domains.sources.schemas import case_for, chosen, fits, type_of
from turnwright.schemas.base import Json

MAX_NESTING = 4  # of optional objects and lists
MAX_ITEMS = 100


def made_up(name: str, schema: Schema, maker: Maker, known: Mapping[str, Json], whole: bool, depth: int = 0) -> Json:
    """Fields named in `known`, by folded name, take those values. Unless `whole`, meaningless ones are left out."""
    cases = cases_of(schema)
    schema = maker.rng.choice(cases) if len(cases) > 1 and all("properties" in one for one in cases) else cases[0]
    if type_of(schema) == "array":
        items = chosen(element := schema.get("items", {}))
        stays_empty = depth >= MAX_NESTING or items == {"type": "object"}
        wanted = 0 if stays_empty else maker.rng.randint(1, 2) + (depth < 2 and whole)
        count = min(max(wanted, schema.get("minItems", 0)), schema.get("maxItems", MAX_ITEMS), MAX_ITEMS)
        noun = singular(" ".join(words(name))) if name and type_of(items) == "object" else maker.noun
        makers = [Maker(noun, maker.rng, maker.now) for _ in range(count)]
        elements = [made_up(name, element, one, known, whole or "minItems" in schema, depth + 1) for one in makers]
        fresh = [one for position, one in enumerate(elements) if one not in (None, *elements[:position])]
        return fresh if len(fresh) >= schema.get("minItems", 0) else elements
    if type_of(schema) != "object":
        return maker.filler(name, schema) if whole else maker.value(name, schema)
    if not schema.get("properties") and (pairs := maker.mapping(schema)):
        return pairs
    result = {}
    for key, part in ({key: {} for key in schema.get("required", ())} | schema.get("properties", {})).items():
        required, nested = key in schema.get("required", ()), type_of(chosen(part)) in ("object", "array")
        if (value := conformed(known.get(folded(key)), part, maker)) is None:
            if nested and depth >= MAX_NESTING and not required:
                continue
            inner = Maker(" ".join(words(key)), maker.rng, maker.now) if type_of(chosen(part)) == "object" else maker
            value = outcome(key, part) if depth == 0 and whole else None
            value = made_up(key, part, inner, known, whole or required, depth + 1) if value is None else value
        if required or (value not in (None, {}) and words(key)[0] not in ("error", "errors")):
            result[key] = value
    return result


def outcome(name: str, schema: Schema) -> Json:
    """A made-up result reports success, or it would be read as a refusal."""
    options: list[Json] = []
    is_own = len(words(name)) == 1 or type_of(schema) == "boolean"  # a `flight_status` is not the call's
    if words(name)[-1] in ("success", "ok", "status") and is_own:
        options = [True, "success", "ok", 200, *(one for one in schema.get("enum", ()) if one != "error")]
    elif name in ("error", "errors"):
        options = [False, "", [], 0]
    elif name in ("code", "message"):
        options = ["OK", 200]
    return next((option for option in options if fits(option, schema)), None)


def conformed(value: Json, schema: Schema, maker: Maker) -> Json:
    """A stored value as this schema shows it, or None if it can't."""
    plain = case_for(value, schema)
    if isinstance(value, dict) and "properties" in plain:
        own = {folded(key): part for key, part in value.items()}
        parts = {key: conformed(own.get(folded(key)), part, maker) for key, part in plain["properties"].items()}
        for key in plain.get("required", ()):
            if parts.get(key) is None and not fits(None, part := plain["properties"].get(key, {})):
                parts[key] = made_up(key, part, maker, {}, True, 1)
        required = plain.get("required", ())
        return {key: parts.get(key) for key in [*parts, *required] if parts.get(key) is not None or key in required}
    if value is not None and type_of(plain) == "array":
        elements = [
            conformed(one, plain.get("items", {}), maker) for one in (value if isinstance(value, list) else [value])
        ]
        kept = [one for one in elements if one is not None]
        return kept if plain.get("minItems", 0) <= len(kept) <= plain.get("maxItems", len(kept)) else None
    if value is None or fits(value, schema):
        return value
    if spelled := [one for one in plain.get("enum", ()) if str(one).casefold() == str(value).casefold()]:
        return spelled[0]
    other = str(value) if type(value) is int else int(value) if isinstance(value, str) and value.isdecimal() else None
    return other if other is not None and fits(other, schema) else None
