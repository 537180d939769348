"""What a result's field or a parameter is called in full, so that `id` in a list of orders is an order id."""

from dataclasses import dataclass
from functools import cache

from turnwright.domains.glossary import Glossary
from turnwright.domains.slots import Slot


@dataclass(frozen=True)
class Field:
    """A place in a result or in the arguments, with the full name that its surroundings give it."""

    key: str
    type: str
    is_id: bool
    name: str


@cache
def field_at(glossary: Glossary, tool: str, key: str, kind: str) -> Field:
    """A bare `id` or `name` belongs to the list or object around it, or else to what the tool is about."""
    parts = [part for part in key.replace("[]", "").split(".") if part]
    leaf = parts[-1] if parts else ""
    term, around = glossary.field(leaf), [part for part in map(glossary.field, parts[:-1]) if not part.has("wrapper")]
    owner = around[-1].noun if around else glossary.tool(tool).noun
    if not leaf or (term.is_id and not term.noun):
        return Field(key, kind, kind != "number", f"{owner} id")
    if term.is_id:
        return Field(key, kind, True, f"{term.noun} id")
    if key.endswith("[]") and kind != "number":
        return Field(key, kind, False, glossary.element_of(leaf))
    name = " ".join(term.words)
    return Field(key, kind, False, f"{owner} {name}" if term.is_bare_name else name.removeprefix("new "))


def parameter_field(tool: str, slot: Slot) -> Field:
    if slot.noun:
        return Field(slot.key, slot.type, True, f"{slot.noun} id")
    return field_at(slot.glossary, tool, slot.key, slot.type)


def noun_for(tool: str, slot: Slot) -> str:
    return parameter_field(tool, slot).name.removesuffix(" id")
