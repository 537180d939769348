"""A turn's reading, as lines for the viewer."""

from collections.abc import Iterator

from turnwright.schemas.base import Json
from turnwright.schemas.messages import Message
from turnwright.schemas.reading import Reading, is_unread, reading_of

MAX_ITEMS = 50


def reading_entry(message: Message, is_earlier: bool) -> dict[str, Json]:
    """`prose` says who read it, and `reading` holds each item's kind, what was taken down, and its quote."""
    try:
        reading = reading_of(message)
    except ValueError:  # `verify` reports the damage
        return {"prose": "unread"}
    if is_unread(message):
        return {"prose": "earlier" if is_earlier else "unread"}
    items = [*_items(reading)]
    return {"prose": reading.is_read and reading.by, "reading": items[:MAX_ITEMS], "more_items": len(items[MAX_ITEMS:])}


def _items(reading: Reading) -> Iterator[tuple[str, str, str]]:
    for said in reading.states:
        yield "states", f"{said.record}.{said.field} {said.relation.replace('_', ' ')} {said.value}", said.quote
    yield from (("computes", f"{one.formula} = {one.value}", one.quote) for one in reading.computes)
    for action in reading.actions:
        arguments = ", ".join(f"{one.name}={one.value}" for one in action.arguments)
        yield action.mood.replace("_", " "), f"{action.tool}({arguments})", action.quote
    for question in reading.asks:
        options = f": {' or '.join(one.value for one in question.options)}" * bool(question.options)
        yield "asks", (", ".join(question.parameters) or question.about) + options, question.quote
    yield from (("refuses", f"basis: {one.basis}", one.quote) for one in reading.refuses)
    yield from (("asserts", f"source: {one.source or 'none'}", one.quote) for one in reading.asserts)
    yield from (("fault", f"{one.kind} {one.source}".strip(), one.quote) for one in reading.faults)
    yield from (("conveys", reason, "") for reason in reading.conveys)
