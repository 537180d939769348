"""Whether a proposal covers a call. The user's agreement binds to what was proposed, and to nothing else."""

from collections.abc import Sequence

from turnwright.domains.free_text import is_free_text
from turnwright.domains.paths import leaves, pattern_of, values_in
from turnwright.domains.tools import Tool
from turnwright.schemas.base import Json, to_text
from turnwright.schemas.messages import Message
from turnwright.schemas.reading import Action, Argument, reading_of
from turnwright.schemas.tasks import Step
from turnwright.verifiers.english.text import read
from turnwright.verifiers.item_checks import contradiction
from turnwright.verifiers.progress import rebound
from turnwright.verifiers.readers.values import agrees
from turnwright.verifiers.situation import Situation


def omission(now: Situation, proposal: Message, tool: Tool, arguments: Json) -> str | None:
    """What the proposal leaves out or gets wrong about this call."""
    reading = reading_of(proposal)
    if reading.by == "earlier":
        return None
    if not reading.is_read:
        return None if _holds_a_value(now, proposal.content or "", arguments) else "it has none of the call's values"
    gaps = [gap(now, action, tool, arguments) for action in reading.done("proposes") if action.tool == tool.name]
    return None if None in gaps else gaps[0] if gaps else f"it doesn't propose {tool.name}"


def gap(now: Situation, action: Action, tool: Tool, arguments: Json) -> str | None:
    """It must name a record, all of a list of ids, and each new value but a choice or the agent's text."""
    if action.arguments == told_in_full(arguments):
        return None
    if fault := contradiction(action, tool.with_defaults(arguments)):
        return fault
    slots = {slot.key: slot for slot in tool.all_slots}
    stated, untold = {}, []
    for path, value in leaves(arguments):
        slot = slots.get(pattern_of(path))
        if slot is None or value == slot.schema.get("default") or (now.actors and now.actors.names_one(slot.name)):
            continue
        if any(agrees(one.value, value) or read(one.value).states(value) for one in action.arguments):
            stated[slot.key] = slot
        else:
            untold.append((slot, value))
    for slot, value in untold:
        if slot.key in stated or (slot.is_id and "[]" in slot.key):
            return f"it leaves out {slot.name} {value!r}"
        if slot.is_id and not any(other.is_id for other in stated.values()):
            return f"it doesn't say which record it means ({value})"
        # As a country may go unsaid in an address.
        is_minor = isinstance(value, str) and value.isalpha() and sum(not one.is_id for one in stated.values()) > 3
        if not (slot.is_id or slot.choices or is_minor) and value not in (1, "") and _is_the_users(now, value):
            return f"it doesn't state {slot.name} {value!r}"
    return None


def told_in_full(arguments: Json) -> tuple[Argument, ...]:
    return tuple(
        Argument(name=pattern_of(path).replace("[]", ""), value=value if isinstance(value, str) else to_text(value))
        for path, value in leaves(arguments)
    )


def unagreed(now: Situation, steps: Sequence[Step]) -> list[Step]:
    """Those of these steps that need the user's agreement, and don't have it yet."""
    proposed = now.request.wording.proposed if now.request.wording else ()
    return [
        step for step in steps if (_tool(now, step).hints.confirm or step.id in proposed) and not is_agreed(now, step)
    ]


def is_agreed(now: Situation, step: Step) -> bool:
    return any(omission(now, agreed, _tool(now, step), rebound(now, step)) is None for agreed in now.agreed)


def _tool(now: Situation, step: Step) -> Tool:
    return now.domain.tools[step.tool]


def _is_the_users(now: Situation, value: Json) -> bool:
    """As against one that is copied from a record, or a summary that the agent writes."""
    facts = [one for request in now.task.requests for fact in request.facts for one in values_in(fact.value)]
    if value in facts:
        return True
    is_a_summary = isinstance(value, str) and is_free_text(value)
    return not is_a_summary and not any(value in values_in(call.result.value) for call in now.calls)


def _holds_a_value(now: Situation, prose: str, arguments: Json) -> bool:
    """All that can be asked of prose that is unread: it has a value of the call, or of a record that the call names."""
    values = [value for value in values_in(arguments) if not isinstance(value, bool | None) and value != ""]
    records = [record for record in now.evidence.records.values() if any(one in values for one in record.values())]
    traits = (trait for trait in values_in(records) if isinstance(trait, str) and len(trait) > 2)
    return not values or any(map(read(prose).states, (*values, *traits)))
