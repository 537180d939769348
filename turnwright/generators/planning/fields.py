"""What a result's field or a parameter is called in full, so that `id` in a list of orders is an order id."""

from dataclasses import dataclass
from functools import cache

from turnwright.domains.english import singular, words
from turnwright.domains.names import is_id, label, noun_of, object_of
from turnwright.domains.slots import Slot


@dataclass(frozen=True)
class Field:
    """A place in a result or in the arguments, with the full name that its surroundings give it."""

    key: str
    type: str
    is_id: bool
    name: str


@cache
def field_at(tool: str, key: str, kind: str) -> Field:
    """A bare `id` or `name` belongs to the list or object around it, or else to what the tool is about."""
    parts = [part for part in key.replace("[]", "").split(".") if part]
    leaf = parts[-1] if parts else ""
    around = [part for part in parts[:-1] if part not in ("results", "result", "data", "records", "rows", "values")]
    owner = noun_of(around[-1]) if around else singular(object_of(tool))
    if not leaf or (is_id(leaf) and not noun_of(leaf)):
        return Field(key, kind, kind != "number", f"{owner} id")
    if is_id(leaf):
        return Field(key, kind, True, f"{noun_of(leaf)} id")
    if key.endswith("[]") and kind != "number":
        return Field(key, kind, False, singular(label(leaf)))
    bare = words(leaf) in (("name",), ("title",))
    return Field(key, kind, False, f"{owner} {leaf.lower()}" if bare else " ".join(words(leaf)).removeprefix("new "))


def parameter_field(tool: str, slot: Slot) -> Field:
    return Field(slot.key, slot.type, True, f"{slot.noun} id") if slot.noun else field_at(tool, slot.key, slot.type)


def noun_for(tool: str, slot: Slot) -> str:
    return parameter_field(tool, slot).name.removesuffix(" id")
