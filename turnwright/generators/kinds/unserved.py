"""Requests that none of the agent's tools can serve."""

from turnwright.data import resource
from turnwright.domains.tools import Tool
from turnwright.generators.planning.plan import Aim, Bound, DeadEnd, Plan
from turnwright.generators.planning.requests import Draft, bind_goal
from turnwright.schemas.tasks import Goal, Topic
from turnwright.verifiers.english.text import plain_words
from turnwright.verifiers.english.verbs import synonyms


def without_its_tool(draft: Draft, tool: Tool) -> Draft:
    """A request that the domain could serve, in a conversation that isn't given the tool."""
    _require_a_known_answer(draft.plan)
    trial = draft.plan.fork()
    bound = bind_goal(draft, trial, tool, Aim())
    trial.run(bound)
    plan = draft.plan.fork()
    hidden = {other.name for other in plan.domain.tools.values() if _could_stand_in(other, tool)}
    if hidden & {*draft.offered, *(run.step.tool for run in plan.runs), *plan.hidden_tools}:
        raise DeadEnd(f"the agent has used {tool.name} or its like already")
    plan.hidden_tools |= hidden
    for fact in (fact for fact in trial.facts[len(plan.facts) :] if not fact.personal):
        plan.tell(fact.name.rpartition("_")[0], fact.value, said=fact.said)
    step = plan.block(Bound(tool, bound.arguments), None, 0).step
    goals = (Goal(step=step.id, mentions=bound.mentions),)
    return draft.with_request(plan, "unsupported", goals=goals, declined=True, insists=plan.rng.random() < 0.2)


def _could_stand_in(other: Tool, tool: Tool) -> bool:
    """The same deed under another name, or an edit of the whole record, which could cancel or rename it too."""
    thing, other_thing = tool.term.noun, other.term.noun
    same_deed = other.term.verb in synonyms(tool.term.verb) and other_thing == thing
    edits_it = other.term.does("edit") and bool(other_thing) and thing.startswith(other_thing)
    return other is tool or (not other.hints.login and (same_deed or edits_it))


def out_of_scope(draft: Draft, _: Tool) -> Draft:
    """An errand that has nothing to do with the domain."""
    plan = draft.plan.fork()
    _require_a_known_answer(plan)
    errand = plan.rng.choice(resource("errands"))
    if is_in_scope(plan, errand["about"].split()) or any(request.topic for request in draft.requests):
        raise DeadEnd("a tool might serve the errand")
    topic = Topic(name="errand", slots={"errand": errand["want"], "tools": some_abilities(plan, 2)})
    return draft.with_request(plan, "unsupported", topic=topic, declined=True, insists=plan.rng.random() < 0.15)


def _require_a_known_answer(plan: Plan) -> None:
    if plan.domain.is_safeguarded:
        raise DeadEnd("the policy may say what to do with a request that no tool serves")


def is_in_scope(plan: Plan, stems: list[str]) -> bool:
    described = plain_words(plan.domain.tools_text)
    return any(f" {stem}" in described for stem in stems)


def some_abilities(plan: Plan, count: int) -> list[str]:
    """Tools whose names say what they do to what, for an agent that tells what it can help with."""
    tools = [
        node.name
        for node in plan.graph.nodes.values()
        if node.effect in ("write", "action", "read") and node.name not in plan.hidden_tools
        if not (term := plan.glossary.tool(node.name)).verb.startswith(("log", "sign"))
        if 0 < len(term.object.split()) < 3 and term.object.split()[0] not in ("to", "from", "by")
    ]
    deeds = [name for name in tools if plan.graph.nodes[name].effect != "read"]
    pool = deeds if len(deeds) >= count else tools
    return plan.rng.sample(pool, min(count, len(pool)))
