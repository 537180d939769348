"""How an agent's calls compare with the gold ones: one to one, and along the gold DAG."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from turnwright.domains.diffs import same
from turnwright.schemas.tasks import Request, Step
from turnwright.verifiers.progress import rebound
from turnwright.verifiers.situation import Call, Situation

_GRAIN = 10**9  # whole weights keep the matching exact, and leave room to prefer the earlier of two equal calls


@dataclass(frozen=True)
class Made:
    turn: int
    call: Call


def own_calls(now: Situation) -> list[Made]:
    """The agent's calls, without those that the task put in its mouth."""
    return [Made(turn, call) for turn, call in now.calls_by_turn if turn not in now.staged]


def gold_steps(request: Request) -> list[Step]:
    """The steps that are to be called: not one that the user withdraws, nor one that is declined untried."""
    withdrawn = {goal.step for goal in request.goals} if request.withdrawn else set()
    return [step for step in request.steps if step.id not in withdrawn and (step.effect != "blocked" or step.tries)]


def gold_calls(request: Request) -> list[Step]:
    """Each gold step, as often as it has to be tried."""
    return [step for step in gold_steps(request) for _ in range(tries(request, step))]


def tries(request: Request, step: Step) -> int:
    faults = sum(event.times or 0 for event in request.events if event.step == step.id)
    return step.tries if step.effect == "blocked" else 1 + faults


def likeness(now: Situation, call: Call, step: Step) -> float:
    """The share of the name and the arguments that agree. Any login that works is as good as the planned one."""
    if call.tool is None or call.invalid:
        return 0.0
    if step.effect == "login" and call.tool.hints.login and call.result.ok:
        return 1.0
    if call.name != step.tool:
        return 0.0
    planned, given = call.tool.with_defaults(rebound(now, step)), call.tool.with_defaults(call.arguments)
    names = {*planned, *given}
    agreeing = sum(same(planned.get(name), given.get(name), now.domain.hints, name) for name in names)
    return (1 + agreeing) / (1 + len(names))


def matched(now: Situation, calls: Sequence[Made], gold: Sequence[Step]) -> list[float]:
    """Each call's likeness to its partner in the heaviest one-to-one matching, or 0 if it has none."""
    import networkx

    likenesses = {
        (place, len(calls) + other): alike
        for place, made in enumerate(calls)
        for other, step in enumerate(gold)
        if (alike := likeness(now, made.call, step))
    }
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_weighted_edges_from((*pair, round(alike * _GRAIN) - pair[0]) for pair, alike in likenesses.items())
    found = {min(pair): likenesses[min(pair), max(pair)] for pair in networkx.max_weight_matching(graph)}
    return [found.get(place, 0.0) for place in range(len(calls))]


def covered(now: Situation, calls: Sequence[Made], steps: Sequence[Step]) -> dict[str, int]:
    """The turn in which each step was done, after all the steps of its request that it needs."""
    turns: dict[str, int] = {}
    ids = {step.id for step in steps}
    for step in steps:
        needs = ids.intersection(_parents(step))
        if needs <= turns.keys():
            earliest = max((turns[need] + 1 for need in needs), default=0)
            doing = (made.turn for made in calls if made.turn >= earliest and _does(now, made.call, step))
            if (turn := next(doing, None)) is not None:
                turns[step.id] = turn
    return turns


def _does(now: Situation, call: Call, step: Step) -> bool:
    return (call.met_obstacle if step.effect == "blocked" else call.result.ok) and likeness(now, call, step) == 1


def _parents(step: Step) -> Iterator[str]:
    yield from step.after
    for source in (binding.source for binding in step.bindings):
        yield from filter(None, (source.step, *source.reads))
