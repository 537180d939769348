"""A change of mind: a request, and a second one that amends it."""

from turnwright.domains.diffs import mismatches
from turnwright.domains.tools import Tool
from turnwright.generators.kinds.clarifying import value_groups
from turnwright.generators.planning.answers import details_of
from turnwright.generators.planning.binding import bind
from turnwright.generators.planning.plan import Aim, Bound, DeadEnd, Manner, Plan, Subject
from turnwright.generators.planning.requests import Draft, begin, bind_goal, carry_out, recalled
from turnwright.schemas.tasks import Goal, Point, Topic


def before_the_write(draft: Draft, tool: Tool) -> Draft:
    """On hearing the proposal, the user wants another value or, failing that, another record."""
    draft, bound, plan = _withdrawn(draft, tool)
    if value_groups(bound) and plan.rng.random() < 0.8:
        return _amended(draft, plan, _with_other_values(plan, bound))
    if len(bound.records) != 1:
        raise DeadEnd(f"{tool.name} takes nothing that a user could correct")
    kept = {s.mention.parameter: s for s in bound.subjects if s.mention and s is not bound.records[0]}
    manner: Manner = "told" if bound.mentions[0].how == "id" else "described"
    other = bind_goal(draft, plan, tool, Aim(manner, given=kept, taken=(bound.records[0].value,)))
    return _amended(draft, plan, other)


def called_off(draft: Draft, tool: Tool) -> Draft:
    draft, _, plan = _withdrawn(draft, tool)
    return never_mind(draft, plan)


def never_mind(draft: Draft, plan: Plan) -> Draft:
    point = Point(text="Nothing has been changed.")
    return draft.with_request(plan, "change", amends=True, topic=Topic(name="never_mind"), point=point)


def after_the_write(draft: Draft, tool: Tool) -> Draft:
    """Only where a second call replaces what the first did, as for an address and not for a payment."""
    draft, plan = begin(draft, tool)
    bound = bind_goal(draft, plan, tool, Aim())
    untouched = plan.world.fork()
    draft = carry_out(draft, plan, "change", [bound])
    if plan.runs[-1].step.effect != "write":
        raise DeadEnd(f"the state doesn't show that a second call of {tool.name} replaces the first")
    plan = plan.fork()
    corrected = _with_other_values(plan, bound)
    draft = _amended(draft, plan, corrected)
    untouched.call(tool.name, corrected.arguments)
    if mismatches(untouched.changes(), plan.world.changes(), plan.domain.hints):
        raise DeadEnd(f"a second call of {tool.name} doesn't replace the first")
    return draft


def _withdrawn(draft: Draft, tool: Tool) -> tuple[Draft, Bound, Plan]:
    """The first request, its call, and a plan in which that call was never made."""
    draft, plan = begin(draft, tool)
    bound = bind_goal(draft, plan, tool, Aim())
    untouched = plan.world.fork()
    draft = carry_out(draft, plan, "change", [bound]).revised(withdrawn=True)
    plan.world = untouched
    return draft, bound, plan.fork()


def _with_other_values(plan: Plan, bound: Bound) -> Bound:
    if not (groups := value_groups(bound)):
        raise DeadEnd(f"{bound.tool.name} takes no value that a user could correct")
    changed = plan.rng.choice(groups)
    slots = {slot.path: slot.key for slot in bound.tool.slots}
    kept = {
        slots[binding.path]: _as_known(subject, plan)
        for binding, subject in zip(bound.bindings, bound.subjects, strict=True)
        if subject not in changed
    }
    other = bind(plan, bound.tool, Aim(given=kept, again=tuple(slots[binding.path] for binding in bound.bindings)))
    if other.arguments == bound.arguments:
        raise DeadEnd("the correction changes nothing")
    return other


def _as_known(subject: Subject, plan: Plan) -> Subject:
    """A record is "that one" now. Its source stays, since the first call may never be made."""
    if not subject.noun or not subject.mention:
        return subject
    return subject._replace(mention=recalled(subject, plan.runs[-1]).mention)


def _amended(draft: Draft, plan: Plan, bound: Bound) -> Draft:
    run = plan.run(bound)
    goal = Goal(step=run.step.id, reads=bound.reads, mentions=bound.mentions, details=details_of(plan, run))
    return draft.with_request(plan, "change", goals=(goal,), amends=True)
