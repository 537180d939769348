"""Finding the records inside JSON: objects that have an id of their own."""

from collections.abc import Iterator

from turnwright.domains.glossary import DRAFT, Glossary
from turnwright.domains.paths import field_of
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Path

RecordKey = tuple[str, Json]  # noun, id
Vocabulary = dict[tuple[str, str], list[str]]  # by noun and field

MAX_VOCABULARY = 2000


def records_in(value: Json, glossary: Glossary = DRAFT, path: Path = ()) -> Iterator[tuple[RecordKey, dict[str, Json]]]:
    """A record's first id is taken as its own. A bare `id` takes its noun from the list that it is in."""
    if isinstance(value, list):
        for element in value:
            yield from records_in(element, glossary, path)
    elif isinstance(value, dict):
        if own := next((key for key in value if isinstance(value[key], str | int) and glossary.field(key).is_id), None):
            yield (glossary.field(own).noun or glossary.field(field_of(path)).noun, value[own]), value
        for key, child in value.items():
            if isinstance(child, dict | list):
                yield from records_in(child, glossary, path if any(map(str.isdigit, key)) else (*path, key))


def vocabulary_of(data: Json, glossary: Glossary) -> Vocabulary:
    """The names and traits that records have in this data, such as every color of a variant."""
    found: dict[tuple[str, str], dict[str, None]] = {}
    for (noun, _), record in records_in(data, glossary):
        for field, value in record.items():
            if isinstance(value, str) and value.strip() and glossary.field(field).roles & {"name", "trait"}:
                found.setdefault((noun, field), {})[value] = None
    return {place: [*values][:MAX_VOCABULARY] for place, values in found.items()}
