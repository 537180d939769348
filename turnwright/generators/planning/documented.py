"""What a parameter's description says about its values, where its schema doesn't."""

import re
from functools import cache

from turnwright.domains.slots import Slot
from turnwright.schemas.base import Json

_NUMBER = r"(-?\d+(?:\.\d+)?)"
_RANGE = re.compile(rf"\b(?:between|from) {_NUMBER}(?: \([^)]*\))? (?:and|to) {_NUMBER}", re.IGNORECASE)
_STEP = re.compile(r"\bmultiples? of (\d+)")
_LIST = re.compile(
    r"(?:\b(?:enum|options|choices|(?:allowed|valid|possible) values)\W*(?:are)?:|\bone of:?|\be\.g\.,?)"
    r"\s*(.+?)(?:\.\s|\.?$|\))",
    re.IGNORECASE,
)
_ALTERNATIVES = re.compile(r"\(([A-Za-z]{2,}(?:/[A-Za-z]{2,})+)\)")
_QUOTED = re.compile(r"""(?<!\w)['"`]([^'"`]{1,40})['"`](?!\w)""")
_PLACEHOLDER = re.compile(r"YY|MM|DD")


def documented_values(slot: Slot) -> list[Json]:
    return [*_listed(slot.schema.get("description") or "")] if slot.type in ("string", "") else []


def documented_bounds(slot: Slot) -> dict[str, float]:
    """As JSON Schema would put them."""
    text, bounds = slot.schema.get("description") or "", {}
    if (span := _RANGE.search(text)) and float(span[1]) < float(span[2]):
        bounds = {"minimum": float(span[1]), "maximum": float(span[2])}
    return bounds | ({"multipleOf": int(step[1])} if (step := _STEP.search(text)) and int(step[1]) else {})


@cache
def _listed(description: str) -> tuple[str, ...]:
    if found := _LIST.search(description):
        parts = [part.strip(" []") for part in re.split(r",\s*(?:or |and )?| or ", found[1])]
        plain = [part for part in parts if part != "etc"] if len(parts) > 1 else []
        values = _QUOTED.findall(found[1]) or (plain if all(0 < len(part.split()) <= 3 for part in plain) else [])
    elif found := _ALTERNATIVES.search(description):
        values = found[1].split("/")
    else:
        values = quoted if len(quoted := _QUOTED.findall(description)) > 1 else []
    return tuple(value for value in values if not _PLACEHOLDER.search(value))
