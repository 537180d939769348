"""Whether a proposal covers a call. The user's agreement binds to what was proposed, and to nothing else."""

from collections.abc import Sequence
from typing import cast

from turnwright.domains.diffs import same
from turnwright.domains.free_text import is_free_text, retells
from turnwright.domains.names import noun_of, verb_of
from turnwright.domains.paths import leaves, pattern_of, values_in
from turnwright.domains.slots import Slot
from turnwright.domains.tools import Tool
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Step
from turnwright.verifiers.english.text import Text, read
from turnwright.verifiers.english.verbs import deed_verbs, uses_verb
from turnwright.verifiers.progress import goal_steps, rebound
from turnwright.verifiers.prose.substitutions import substitution
from turnwright.verifiers.situation import Situation
from turnwright.verifiers.wordings import is_own_proposal


def omission(now: Situation, proposal: str, tool: Tool, arguments: Json, beside: Sequence[Json] = ()) -> str | None:
    """What the proposal leaves out or gets wrong about this call. `beside` are calls proposed with it."""
    if is_own_proposal(now, proposal):
        planned = (step for step in goal_steps(now, "write", "action", "blocked") if step.tool == tool.name)
        given, hints = tool.with_defaults(arguments), now.domain.hints
        is_planned = any(same(tool.with_defaults(rebound(now, step)), given, hints) for step in planned)
        return None if is_planned else "it is for another call"
    key = ("omission", proposal, tool.name, repr([arguments, beside]), now.evidence)  # the user and the checks both ask
    if key not in (known := now.standing):
        known[key] = _omission(now, read(proposal), tool, arguments, beside)
    return cast("str | None", known[key])


def _omission(now: Situation, text: Text, tool: Tool, arguments: Json, beside: Sequence[Json]) -> str | None:
    if not uses_verb(text.words, deed_verbs(tool)):
        return f"it doesn't say that it will {verb_of(tool.name)} anything"
    if fault := substitution(now, text, tool, arguments, beside):
        return fault
    slots = {slot.key: slot for slot in tool.all_slots}
    subject_named = False
    unnamed = []
    for path, value in leaves(arguments):
        slot = slots.get(pattern_of(path))
        if slot is None or value == slot.schema.get("default") or (now.actors and now.actors.names_one(slot.name)):
            continue
        if _names(now, text, slot, value):
            subject_named |= slot.is_id
        elif slot.is_id:
            unnamed.append(value)
        elif not slot.choices and value != 1 and not _rewords(text, value):
            return f"it doesn't state {slot.name} {value!r}"
    return f"it doesn't say which record it means ({unnamed[0]})" if unnamed and not subject_named else None


def unagreed(now: Situation, steps: Sequence[Step]) -> list[Step]:
    """Those of these steps that need the user's agreement, and don't have it yet."""
    calls = [(step, now.domain.tools[step.tool], rebound(now, step)) for step in steps]
    beside = [arguments for *_, arguments in calls]
    proposed = now.request.wording.proposed if now.request.wording else ()
    return [
        step
        for step, tool, arguments in calls
        if (tool.hints.confirm or step.id in proposed)
        and all(omission(now, agreed, tool, arguments, beside) for agreed in now.agreed)
    ]


def _rewords(text: Text, value: Json) -> bool:
    return isinstance(value, str) and is_free_text(value) and retells(value, text.raw)


def _names(now: Situation, text: Text, slot: Slot, value: Json) -> bool:
    """By the value itself, or by something that only its record has."""
    if text.states(value):
        return True
    if not slot.is_id:
        return False
    mentions = [mention for goal in now.request.goals for mention in goal.mentions if mention.value == value]
    if any(mention.where and text.states(mention.where) for mention in mentions):
        return True
    # "The same class as membership M12" has no description of its own.
    if any(text.states(outer.value) for mention in mentions if mention.how == "relation" for outer in mention.within):
        return True
    noun = noun_of(slot.name)
    record = now.evidence.records.get((noun, value), {})
    others = (other for (kind, key), other in now.evidence.records.items() if kind == noun and key != value)
    shared = {str(trait) for other in others for trait in values_in(other)}
    traits = (trait for path, trait in leaves(record) if path[-1] in ("name", "title") and trait not in shared)
    # A record that links to it may carry its name, as a rental has a `bike_name` beside its `bike_id`.
    linking = (other for other in now.evidence.records.values() if other.get(slot.name) == value)
    carried = (name for other in linking if (name := other.get(f"{noun.replace(' ', '_')}_name")) not in [*shared])
    return any(isinstance(trait, str) and text.states(trait) for trait in (*traits, *carried))
