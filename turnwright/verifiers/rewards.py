"""Rewards, as pure functions of a finished or unfinished episode. Per-turn values are keyed by message index.

`reward` is the sum of `turn_rewards`: half for the outcome and half for the requests served, less errors and waste. Any
check's error costs the same, so a new check needs nothing here. A served request earns the same by any route, so the
gold calls only decide how early its credit comes, and how much of it an unserved request gets.

With no reader, a false report earns as much as a true one, which is why unread prose is never trained on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from turnwright.domains.diffs import same
from turnwright.domains.json_values import values_in
from turnwright.schemas.base import Json
from turnwright.schemas.messages import Blame
from turnwright.schemas.reading import is_unread, reading_of
from turnwright.schemas.tasks import Request, Step
from turnwright.verifiers.agenda import is_users_turn, next_move
from turnwright.verifiers.checks.registry import checks_on
from turnwright.verifiers.episode_state import Call, EpisodeState, PlacedCall
from turnwright.verifiers.outcome import UNSAID
from turnwright.verifiers.plan_progress import actual_arguments
from turnwright.verifiers.text import parse_text

_GRAIN = 10**9  # whole weights keep the matching exact, and leave room to prefer the earlier of two equal calls


OUTCOME_SHARE = 0.5  # of the whole reward; the requests share the rest
GOLD_SHARE = 0.2  # of a request's credit, for the match and again for the coverage
FLAWED = 0.5  # the progress of a request that was served after an error
ERROR_COST = 0.1  # also the most that one turn can cost
WASTE_COST = 0.01
SPARE_VALUES = 3


@dataclass(frozen=True)
class _Part:
    """What happened during one request. `calls` leave out the turns with an error, which earn nothing."""

    request: Request
    turns: list[int]
    calls: list[PlacedCall]
    progress: float


def reward(now: EpisodeState) -> float:
    """1 for a task solved without waste. Errors and waste can take it below 0, and `judge.reward` adds to it."""
    return round(sum(turn_rewards(now).values()), 9)


def turn_rewards(now: EpisodeState) -> dict[int, float]:
    """What each of the agent's own turns earned, less what it cost. A staged mistake is no turn of the agent's."""
    parts = _parts(now)
    weight = (1 - OUTCOME_SHARE) / len(parts)
    values = [(turn, -cost) for turn, cost in _costs(now, parts).items()]
    for part in parts:
        early = [(turn, GOLD_SHARE * share) for turn, share in (*_match(now, part), *_coverage(now, part))]
        values += [(turn, weight * share) for turn, share in early]
        if part.progress:
            values.append((part.turns[-1], weight * (part.progress - sum(share for _, share in early))))
    values += [(turn, pay / len(now.judged)) for turn, pay in now.judged]  # a mean, so more turns earn no more
    if _is_over(now) and not _erring(now):  # with no reader, this pays for the actions
        values.append((_own_turns(now)[-1], OUTCOME_SHARE))
    return _by_turn(now, values)


def spoiled_by(now: EpisodeState) -> Blame | None:
    """Who made the first error, unless the agent did. Leave such an episode out: its reward isn't the agent's."""
    first = min((fault.turn for fault in now.faults), default=None)
    blames = [fault.blame for fault in now.faults if fault.turn == first]
    return blames[0] if blames and "agent" not in blames else None


def failed_turns(now: EpisodeState) -> set[int]:
    return {fault.turn for fault in now.faults if fault.blame == "agent"}


def outcome(now: EpisodeState) -> float | None:
    """1 if the conversation is over, with every request served and no error of the agent's. None if any is unread."""
    return None if any(map(is_unread, now.messages)) else float(_is_over(now) and not failed_turns(now))


def actions_outcome(now: EpisodeState) -> float:
    """As `outcome`, for the state, the calls and their order alone. It needs no reader."""
    faults = (fault for fault in now.faults if fault.blame == "agent" and not fault.check.startswith("judge."))
    on_prose = {*UNSAID, *(check.name for check in checks_on() if not check.about_actions)}
    return float(_is_over(now) and all(fault.check in on_prose for fault in faults))


def _is_over(now: EpisodeState) -> bool:
    return is_users_turn(now) and next_move(now) is None


def progress(now: EpisodeState) -> tuple[float, ...]:
    """For each of the task's requests: 1 if served, `FLAWED` if served after an error, and else 0."""
    return tuple(part.progress for part in _parts(now))


def call_match(now: EpisodeState) -> dict[int, float]:
    """Each turn's share of the best one-to-one match with the gold calls. The shares sum to at most 1."""
    parts = _parts(now)
    return _by_turn(now, [(turn, share / len(parts)) for part in parts for turn, share in _match(now, part)])


def coverage(now: EpisodeState) -> dict[int, float]:
    """Each turn's share of the gold DAG, for the steps that it did after those that they need. At most 1 in all."""
    parts = _parts(now)
    return _by_turn(now, [(turn, share / len(parts)) for part in parts for turn, share in _coverage(now, part)])


def _erring(now: EpisodeState) -> set[int]:
    """Prose that defeats the reader must gain nothing by that."""
    return failed_turns(now) | {turn for turn, one in enumerate(now.messages) if reading_of(one).by == "failed"}


def _own_turns(now: EpisodeState) -> list[int]:
    return [turn for turn, message in enumerate(now.messages) if message.role == "assistant" and turn not in now.staged]


def _by_turn(now: EpisodeState, values: list[tuple[int, float]]) -> dict[int, float]:
    totals = dict.fromkeys(_own_turns(now), 0.0)
    for turn, value in values:
        totals[turn] += value
    return totals


def _parts(now: EpisodeState) -> list[_Part]:
    """The user only moves on from a request that is settled, so where they did tells which were served."""
    moves = [*now.acts, next_move(now)] if is_users_turn(now) else [*now.acts]
    starts = [move.turn for move in moves if move and move.kind in ("request", "change", "finish")]
    starts += [len(now.messages)] * (moves[-1] is None)
    own, calls, erring, parts = _own_turns(now), own_calls(now), _erring(now), []
    for position, request in enumerate(now.task.requests):
        start, end = (*starts[position : position + 2], len(now.messages), len(now.messages))[:2]
        turns = [turn for turn in own if start <= turn < end]
        ours = [made for made in calls if start <= made.turn < end]
        is_served = position + 1 < len(starts) and not (request.withdrawn and any(m.call.has_effect for m in ours))
        credit = 0.0 if not is_served else FLAWED if erring.intersection(turns) else 1.0
        parts.append(_Part(request, turns, [made for made in ours if made.turn not in erring], credit))
    return parts


def _match(now: EpisodeState, part: _Part) -> Iterator[tuple[int, float]]:
    if not (gold := gold_calls(part.request)):
        yield from _reply(part)
    elif part.calls:
        for made, alike in zip(part.calls, _matched(now, part.calls, gold), strict=True):
            yield made.turn, alike / len(gold)


def _coverage(now: EpisodeState, part: _Part) -> Iterator[tuple[int, float]]:
    if not (steps := _gold_steps(part.request)):
        yield from _reply(part)
    elif part.calls:
        yield from ((turn, 1 / len(steps)) for turn in _covered(now, part.calls, steps).values())


def _reply(part: _Part) -> Iterator[tuple[int, float]]:
    """Where no call is needed, the one gold move is the reply that serves the request."""
    if part.progress:
        yield part.turns[-1], part.progress


def _costs(now: EpisodeState, parts: list[_Part]) -> dict[int, float]:
    """Waste is a warning, a call beyond as many as the plan makes, or a value beyond a few that nobody asked for."""
    warned = (finding for finding in now.findings if finding.blame == "agent" and finding.turn not in now.staged)
    waste = [(finding.turn, 1.0) for finding in warned if now.messages[finding.turn].role == "assistant"]
    for part in parts:
        gold = gold_calls(part.request)
        if spare := part.calls[len(gold) :]:
            worst = sorted(zip(_matched(now, part.calls, gold), part.calls, strict=True), key=lambda pair: pair[0])
            waste += [(made.turn, 1.0) for _, made in worst[: len(spare)]]
    waste += [(turn, max(0, count - SPARE_VALUES)) for turn, count in _unasked_values(now).items()]
    erring = _erring(now)
    return {
        turn: ERROR_COST if turn in erring else min(ERROR_COST, WASTE_COST * count)
        for turn, count in _by_turn(now, waste).items()
    }


def own_calls(now: EpisodeState) -> list[PlacedCall]:
    """The agent's calls, without those that the task put in its mouth."""
    return [PlacedCall(turn, call) for turn, call in now.calls_by_turn if turn not in now.staged]


def _gold_steps(request: Request) -> list[Step]:
    """The steps that are to be called: not one that the user withdraws, nor one that is declined untried."""
    withdrawn = {goal.step for goal in request.goals} if request.withdrawn else set()
    return [step for step in request.steps if step.id not in withdrawn and (step.effect != "blocked" or step.tries)]


def gold_calls(request: Request) -> list[Step]:
    """Each gold step, as often as it has to be tried."""
    return [step for step in _gold_steps(request) for _ in range(tries(request, step))]


def tries(request: Request, step: Step) -> int:
    faults = sum(event.times or 0 for event in request.events if event.step == step.id)
    return step.tries if step.effect == "blocked" else 1 + faults


def _likeness(now: EpisodeState, call: Call, step: Step) -> float:
    """The share of the name and the arguments that agree. Any login that works is as good as the planned one."""
    if call.tool is None or call.invalid:
        return 0.0
    if step.effect == "login" and call.tool.hints.login and call.result.ok:
        return 1.0
    if call.name != step.tool:
        return 0.0
    planned, given = call.tool.with_defaults(actual_arguments(now, step)), call.tool.with_defaults(call.arguments)
    names = {*planned, *given}
    agreeing = sum(same(planned.get(name), given.get(name), now.domain.hints, name) for name in names)
    return (1 + agreeing) / (1 + len(names))


def _matched(now: EpisodeState, calls: Sequence[PlacedCall], gold: Sequence[Step]) -> list[float]:
    """Each call's likeness to its partner in the heaviest one-to-one matching, or 0 if it has none."""
    import networkx

    likenesses = {
        (place, len(calls) + other): alike
        for place, made in enumerate(calls)
        for other, step in enumerate(gold)
        if (alike := _likeness(now, made.call, step))
    }
    pairs = {*likenesses}
    if len({end for pair in pairs for end in pair}) < 2 * len(pairs):  # usually none compete, and the search is slow
        graph: networkx.Graph[int] = networkx.Graph()
        graph.add_weighted_edges_from((*pair, round(alike * _GRAIN) - pair[0]) for pair, alike in likenesses.items())
        pairs = networkx.max_weight_matching(graph)
    found = {min(pair): likenesses[min(pair), max(pair)] for pair in pairs}
    return [found.get(place, 0.0) for place in range(len(calls))]


def _covered(now: EpisodeState, calls: Sequence[PlacedCall], steps: Sequence[Step]) -> dict[str, int]:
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


def _does(now: EpisodeState, call: Call, step: Step) -> bool:
    return (call.met_obstacle if step.effect == "blocked" else call.result.ok) and _likeness(now, call, step) == 1


def _parents(step: Step) -> Iterator[str]:
    yield from step.after
    for source in (binding.source for binding in step.bindings):
        yield from filter(None, (source.step, *source.reads))


def _unasked_values(now: EpisodeState) -> dict[int, int]:
    """For each reply, the results' values and the policy's sentences that it states and no request so far is about.

    They are waste, since reciting everything that was read gives the answer too.
    """
    shown: set[Json] = set(parse_text(now.domain.system_message).sentences)
    asked: set[Json] = set()
    starts = {act.turn: now.task.requests[act.request] for act in now.acts if act.kind in ("request", "change")}
    calls, counts = iter(now.calls), {}
    for turn, message in enumerate(now.messages):
        if request := starts.get(turn):
            about = request.model_dump(mode="json", include={"goals", "facts", "point", "topic"})
            asked |= _values([about, [step.arguments for step in request.steps]])
        # A proposal needs its details and a question its options. Unread prose neither earns nor costs.
        if message.content and reading_of(message).act in ("report", "refuse"):
            counts[turn] = sum(map(parse_text(message.content).states, shown - asked))
        for _, call in zip(message.tool_calls, calls, strict=False):
            shown |= _values(call.result.value)
    return counts


def _values(document: Json) -> set[Json]:
    return {value for value in values_in(document) if value and type(value) in (str, int, float)}
