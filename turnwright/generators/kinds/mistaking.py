"""Requests in which the agent first gets a call wrong, in a way that does no harm and whose error shows the fix."""

from collections.abc import Iterator
from contextlib import suppress

from turnwright.domains.english import words
from turnwright.domains.tools import Tool
from turnwright.generators.kinds.refusing import mistyped
from turnwright.generators.planning.plan import Aim, Bound, DeadEnd, Plan
from turnwright.generators.planning.requests import Draft, begin, bind_goal, carry_out
from turnwright.schemas.base import Json
from turnwright.schemas.tasks import Event
from turnwright.verifiers.english.verbs import synonyms

_OTHER_READS = ("get", "fetch", "find", "lookup", "list")


def with_a_wrong_call(draft: Draft, tool: Tool) -> Draft:
    draft, plan = begin(draft, tool)
    bound = bind_goal(draft, plan, tool, Aim())
    slip = harmless_slip(plan, bound)
    return with_the_slip(carry_out(draft, plan, "mistake", [bound]), tool.name, slip)


def harmless_slip(plan: Plan, bound: Bound) -> tuple[str, dict[str, Json]]:
    slips = [*_slips(plan, bound)]
    plan.rng.shuffle(slips)
    if (slip := next((slip for slip in slips if _fails_cleanly(plan, *slip)), None)) is None:
        raise DeadEnd(f"{bound.tool.name} accepts every wrong call that was tried")
    return slip


def with_the_slip(draft: Draft, tool: str, slip: tuple[str, dict[str, Json]]) -> Draft:
    request = draft.requests[-1]
    if all(step.id != request.goals[0].step for step in request.steps):
        raise DeadEnd("the request makes no call of its own")
    if sum(step.tool == tool for step in request.steps) > 1:
        raise DeadEnd("the call is one of several that are made together, and a wrong call is staged alone")
    return draft.revised(events=(Event(kind="mistake", step=request.goals[0].step, tool=slip[0], arguments=slip[1]),))


def _slips(plan: Plan, bound: Bound) -> Iterator[tuple[str, dict[str, Json]]]:
    """One of each sort that models make."""
    name, arguments, rng = bound.tool.name, bound.arguments, plan.rng
    verb = bound.tool.term.verb
    verbs = sorted(_OTHER_READS if bound.tool.sounds_like_a_read else synonyms(verb))
    if (wrong_name := name.replace(verb, rng.choice(verbs), 1)) not in plan.domain.tools:
        yield wrong_name, arguments
    if not arguments:
        return
    key = rng.choice([*arguments])
    rest = {other: value for other, value in arguments.items() if other != key}
    if rest:
        yield name, rest
    if len(parts := words(key)) > 1:
        respelled = "_".join(parts) if "_" not in key else parts[0] + "".join(part.title() for part in parts[1:])
        wrong_key = rng.choice([respelled, parts[-1]])
        yield name, {wrong_key if other == key else other: value for other, value in arguments.items()}
    for slot in (slot for slot in bound.tool.slots if slot.key in arguments):
        value = arguments[slot.key]
        if type(value) in (int, float):
            yield name, arguments | {slot.key: str(value)}
        elif slot.choices and isinstance(value, str):
            recased = value.title() if value.islower() else value.lower()
            yield name, arguments | {slot.key: value.replace(" ", "_") if " " in value else recased}
    for mention in (mention for mention in bound.mentions if mention.how != "value" and mention.parameter in arguments):
        with suppress(DeadEnd):
            yield name, arguments | {mention.parameter: mistyped(mention.value, plan)}
        if called := next((one for key, one in mention.where.items() if plan.glossary.field(key).is_bare_name), None):
            yield name, arguments | {mention.parameter: called}


def _fails_cleanly(plan: Plan, name: str, arguments: dict[str, Json]) -> bool:
    if (tool := plan.domain.tools.get(name)) is None or tool.argument_problem(arguments):
        return True
    result = plan.world.fork().call(name, arguments)
    return result.status == "refusal" and not result.changes and not result.moved
