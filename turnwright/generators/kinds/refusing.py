"""Requests that a rule or the state forbids."""

import re

from turnwright.domains.paths import put, values_in
from turnwright.domains.tools import Tool
from turnwright.domains.watching import Ground
from turnwright.domains.world import Result
from turnwright.generators.kinds.grounds import showing
from turnwright.generators.planning import sense
from turnwright.generators.planning.plan import Aim, Bound, DeadEnd, Plan
from turnwright.generators.planning.requests import Draft, begin, bind_goal
from turnwright.schemas.base import Json, Kind
from turnwright.schemas.tasks import Goal, Point, nested
from turnwright.verifiers.english.text import plain_words, read

MAX_REASON_CHARACTERS = 200
_MISSING = re.compile(r"not found|no such|was found|does not exist|doesn't exist|there is no|unknown|invalid", re.I)
_STEM = 5
_FILLER = frozenset(
    "a an the this that these those it its is are was were be been being has have had do does did can cannot could "
    "t s not no only and or but to of in on at by for from with as than more less most must may will would should "
    "there here you your they their i we if so any all one up out please sorry error again try chat another".split()
)


def against_a_rule(draft: Draft, tool: Tool) -> Draft:
    """The tool would do it, so the agent has to see the reason for itself."""
    draft, plan, bound = _wanted(draft, tool, to_work=True)
    objections = plan.world.broken_rules(tool.name, bound.arguments, plan.actor)
    if not objections or not plan.world.fork().call(tool.name, bound.arguments).ok:
        raise DeadEnd(f"no rule forbids a call of {tool.name} that would work")
    grounds = plan.world.grounds(tool.name, bound.arguments, plan.actor, objections[0])
    if (reads := showing(plan, bound, grounds, may_read=True)) is None:
        raise DeadEnd(f"no read shows the agent that {tool.name} is forbidden")
    bound.reads += reads
    return declined(draft, plan, bound, "refuse", {"error": objections[0]}, 0, grounds)


def against_the_state(draft: Draft, tool: Tool) -> Draft:
    """The agent finds out by trying, unless what it was told and what it has read make that pointless."""
    draft, plan, bound = _wanted(draft, tool, to_work=False)
    result = refusal_of(plan, bound)
    if _MISSING.search(reason_in(result.value)):
        raise DeadEnd(f"{tool.name} refused an argument, and not the request")
    grounds = plan.world.grounds(tool.name, bound.arguments, plan.actor)
    # Nobody proposes a change, and waits for a yes, without looking at the record.
    reads = showing(plan, bound, grounds, may_read=tool.hints.confirm) if is_foretold(plan, tool, result) else None
    bound.reads += reads or ()
    return declined(draft, plan, bound, "refuse", result.value, 0 if reads else 1, grounds)


def is_foretold(plan: Plan, tool: Tool, refusal: Result) -> bool:
    """By the policy or the tool's description. A policy that no code reads may foretell anything."""
    if plan.domain.is_safeguarded:
        return True
    told = read(f"{plan.domain.policy} {tool.description}")
    words = _telling_words(reason_in(refusal.value), [tool.term.label])
    return 2 * sum(f" {word} " in told.words for word in words) > len(words)


def _telling_words(reason: str, beside: list[str]) -> set[str]:
    """What a tool's reason says beyond the request. It only steers sampling, and judges nobody's prose."""
    common = {word[:_STEM] for other in beside for word in plain_words(other).split()}
    return {word for word in plain_words(reason).split() if word not in _FILLER and word[:_STEM] not in common}


def for_a_missing_record(draft: Draft, tool: Tool) -> Draft:
    """The user has an id wrong. Any API can refuse that."""
    draft, plan = begin(draft, tool)
    bound = bind_goal(draft, plan, tool, Aim("told"))
    sense.check_untouched(draft.plan.runs, bound)
    plan.fork().run(bound)
    if not bound.records or (subject := bound.records[0]).mention is None or subject.mention.how != "id":
        raise DeadEnd(f"{tool.name} takes no id from the user")
    looks = [[run.step.arguments, run.result.value] for run in plan.runs[len(draft.plan.runs) :]]
    if subject.value in values_in(looks):
        raise DeadEnd(f"the agent looks at the record before it calls {tool.name}")
    place, wrong = bound.subjects.index(subject), mistyped(subject.value, plan)
    put(bound.arguments, bound.bindings[place].path, wrong)
    bound.subjects[place] = subject._replace(value=wrong, mention=subject.mention.model_copy(update={"value": wrong}))
    fact = subject.source.fact
    plan.facts = tuple(one.model_copy(update={"value": wrong}) if one.name == fact else one for one in plan.facts)
    plan.require_possible(bound)
    result = refusal_of(plan, bound)
    if not _MISSING.search(reason_in(result.value)):
        raise DeadEnd(f"{tool.name} doesn't say that a record is missing")
    point = Point(text=f"There is no {plan.glossary.called(subject.mention.noun)} with that ID.")
    return declined(draft, plan, bound, "refuse", result.value, 1).revised(point=point)


def mistyped(value: Json, plan: Plan) -> Json:
    """An id with two digits swapped, or else with one doubled."""
    text = str(value)
    digits = [at for at, character in enumerate(text) if character.isdigit()]
    if not digits:
        raise DeadEnd("the id has no digit to mistype")
    swaps = [at for at in digits[1:] if at + 1 in digits and text[at] != text[at + 1]]
    at = plan.rng.choice(swaps or digits)
    wrong = text[:at] + (text[at + 1] + text[at] + text[at + 2 :] if swaps else text[at] + text[at:])
    return int(wrong) if isinstance(value, int) else wrong


def _wanted(draft: Draft, tool: Tool, to_work: bool) -> tuple[Draft, Plan, Bound]:
    draft, plan = begin(draft, tool)
    bound = bind_goal(draft, plan, tool, Aim(), to_work)
    plan.require_possible(bound)
    sense.check_untouched(draft.plan.runs, bound)
    return draft, plan, bound


def refusal_of(plan: Plan, bound: Bound) -> Result:
    """The tool's own clean refusal, where no rule objects."""
    result = plan.world.fork().call(bound.tool.name, bound.arguments)
    if result.status != "refusal" or result.changes or not reason_in(result.value):
        raise DeadEnd(f"{bound.tool.name} doesn't refuse with a reason")
    if plan.world.broken_rules(bound.tool.name, bound.arguments, plan.actor):
        raise DeadEnd(f"{bound.tool.name} is refused for two reasons")
    return result


def reason_in(failure: Json) -> str:
    """The sentence in a failed call's result, or nothing if it has none that can be passed on."""
    text = max((value for value in values_in(failure) if isinstance(value, str)), key=len, default="")
    text = re.sub(r"^\W*(?:error|failed)\W+", "", text.strip(), flags=re.IGNORECASE)
    is_plain = len(text.split()) > 2 and len(text) <= MAX_REASON_CHARACTERS and not re.search(r"[\n_{}<>]", text)
    return text[0].upper() + text[1:].rstrip(".!") + "." if is_plain else ""


def declined(
    draft: Draft, plan: Plan, bound: Bound, kind: Kind, failure: Json, tries: int, grounds: list[Ground] | None = None
) -> Draft:
    """The draft with a request for this call, which the agent has to decline with the reason in `failure`."""
    reason, values = reason_in(failure), tuple(value for _, value in grounds or ())
    described = [value for mention in nested(bound.mentions) for value in mention.where.values()]
    if any(isinstance(value, str) and read(reason).states(value) for value in described if value in values):
        raise DeadEnd("the user names the very reason why it can't be done")
    actors = [plan.actors.noun] if plan.actors else []
    if not _telling_words(reason, [bound.tool.term.label, *(m.noun for m in nested(bound.mentions)), *actors]):
        raise DeadEnd(f"the reason why {bound.tool.name} fails says nothing")
    goal = Goal(step=plan.block(bound, failure, tries).step.id, reads=bound.reads, mentions=bound.mentions)
    point = Point(text=reason, grounds=values)
    insists = not tries and plan.rng.random() < 0.45  # people argue with a policy, and not with a fact
    return draft.with_request(plan, kind, goals=(goal,), point=point, declined=True, insists=insists)
