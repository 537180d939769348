"""Requests during which a tool fails or the state moves. The agent retries, takes another way, or says so."""

from contextlib import suppress
from dataclasses import replace

from turnwright.data import resource
from turnwright.domains.paths import values_in
from turnwright.domains.tools import Tool
from turnwright.generators.kinds.refusing import declined, refusal_of
from turnwright.generators.planning import sense
from turnwright.generators.planning.binding import bind, log_in
from turnwright.generators.planning.plan import Aim, Bound, DeadEnd, Plan
from turnwright.generators.planning.requests import Draft, begin, bind_goal, extend
from turnwright.schemas.tasks import Event, Point

MAX_RIVALS = 6


def by_retrying(draft: Draft, tool: Tool) -> Draft:
    return with_a_passing_fault(extend(draft, "recover", [tool]))


def with_a_passing_fault(draft: Draft) -> Draft:
    request, rng = draft.requests[-1], draft.plan.rng
    alone = [step for step in request.steps if sum(other.tool == step.tool for other in request.steps) == 1]
    if not alone:
        raise DeadEnd("the request makes no call of its own")
    step = alone[-1] if rng.random() < 0.5 else rng.choice(alone)
    faults = resource("faults")
    result = rng.choice(faults["passing"] + (faults["timeouts"] if step.effect in ("read", "login") else []))
    return draft.revised(events=(Event(kind="fault", step=step.id, result=result, times=rng.choice([1, 1, 1, 2])),))


def by_reporting(draft: Draft, tool: Tool) -> Draft:
    """The tool stays down. An error that may pass is worth a second try, and one that says it won't is not."""
    draft, plan = begin(draft, tool)
    bound = bind_goal(draft, plan, tool, Aim())
    sense.check_untouched(draft.plan.runs, bound)
    plan.fork().run(bound)
    sort, tries = plan.rng.choice([("passing", 2), ("lasting", 1)])
    fault = plan.rng.choice(resource("faults")[sort])
    draft = declined(draft, plan, bound, "recover", {"error": "The service is unavailable right now."}, tries)
    event = Event(kind="fault", step=plan.runs[-1].step.id, result=fault)
    point = Point(text="The service is unavailable right now.")
    return draft.revised(events=(event,), point=point)


def by_another_way(draft: Draft, tool: Tool) -> Draft:
    """One way to identify the user is down, and the domain has another."""
    plan = draft.plan.fork()
    others = [one for one in plan.domain.logins if one is not plan.login and plan.graph.nodes[one.name].effect]
    if not others or not plan.domain.needs_login(tool) or any(run.step.effect == "login" for run in plan.runs):
        raise DeadEnd("there is no other way to identify the user")
    fault = plan.rng.choice(resource("faults")["lasting"])
    down = plan.block(bind(plan, plan.rng.choice(others), Aim()), fault, 1).step
    plan.volunteers = False
    run = log_in(plan)
    plan.runs = (*plan.runs[:-1], run._replace(step=run.step.model_copy(update={"after": (down.id,)})))
    served = extend(replace(draft, plan=plan), "recover", [tool])
    if len(served.requests) > len(draft.requests) + 1:
        raise DeadEnd(f"{tool.name} needs another deed first")
    whole = draft.with_request(served.plan, "recover", goals=served.requests[-1].goals)
    return whole.revised(events=(Event(kind="fault", step=down.id, result=fault),))


def after_the_state_moved(draft: Draft, tool: Tool) -> Draft:
    """Between the agent's look and its call, somebody else does something to the record that rules the call out."""
    draft, plan = begin(draft, tool)
    bound = bind_goal(draft, plan, tool, Aim("described"))
    sense.check_untouched(draft.plan.runs, bound)
    plan.fork().run(bound)
    for rival in _rivals(plan, bound):
        moved = plan.fork()
        with suppress(DeadEnd):
            other = bind(moved, rival, Aim(given={s.mention.parameter: s for s in bound.records if s.mention}))
            if {s.value for s in bound.records} & {*values_in(other.arguments)}:
                moved.run(other)
                failure = refusal_of(moved, bound).value
                plan.world = moved.world
                draft = declined(draft, plan, bound, "recover", failure, 1)
                event = Event(kind="change", step=plan.runs[-1].step.id, tool=rival.name, arguments=other.arguments)
                return draft.revised(events=(event,))
    raise DeadEnd(f"no other write rules {tool.name} out")


def _rivals(plan: Plan, bound: Bound) -> list[Tool]:
    """Other writes that take the same record."""
    keys = {subject.mention.parameter for subject in bound.records if subject.mention}
    writes = (plan.domain.tools[node.name] for node in plan.graph.nodes.values() if node.effect == "write")
    rivals = [tool for tool in writes if tool is not bound.tool and keys & {slot.key for slot in tool.slots}]
    return plan.rng.sample(rivals, min(len(rivals), MAX_RIVALS))
