"""Which turn of an episode used which: the graph along which `advantages.data_flow` routes credit.

A planned call's arguments have known sources: an earlier step's result, or a fact that a question drew from the user. A
write also uses the proposal that was agreed to, and a reply the goals that were reached since the last reply. For a
call outside the plan, the source of a value is taken to be the latest result that held it.
"""

from collections.abc import Iterator

from turnwright.domains.json_values import values_in
from turnwright.models.chat_template import as_object
from turnwright.schemas.tasks import Step
from turnwright.training.on_policy.advantages import TurnUse
from turnwright.training.on_policy.rollouts import Rollout
from turnwright.verifiers.episode_state import Call, EpisodeState
from turnwright.verifiers.plan_progress import is_step


def turn_uses(rollout: Rollout) -> tuple[TurnUse, ...]:
    (sources, planned), numbers, failed = _sources(rollout.episode.now), rollout.numbers, rollout.failed
    found = []
    for number, turn in enumerate(rollout.turns):
        used = {numbers.get(source, number) for position in turn.positions for source in sources.get(position, ())}
        earlier = tuple(sorted(one for one in used if one < number))
        found.append(TurnUse(earlier, number in failed, not planned.isdisjoint(turn.positions)))
    return tuple(found)


def _sources(now: EpisodeState) -> tuple[dict[int, set[int]], set[int]]:
    """By their messages' positions: what each turn used, and the turns that reply or do a step for the first time."""
    asked = {fact: act.turn - 1 for act in now.acts if act.kind == "provide" for fact in act.facts}
    goals = {goal.step: goal.reads for request in now.task.requests for goal in request.goals}
    sources, planned, done = dict[int, set[int]](), set[int](), dict[str, int]()
    calls, last_reply = [*now.calls_by_turn], 0
    for position, message in enumerate(now.messages):
        own = sources[position] = set()
        if message.role == "assistant" and not message.tool_calls:
            own.update(turn for name, turn in done.items() if name in goals and turn > last_reply)
            planned.add(last_reply := position)
        for written, call in zip(message.tool_calls, (one for turn, one in calls if turn == position), strict=False):
            if step := _step_of(now, call, done):
                own.update(done[name] for name in (*_needs(step), *goals.get(step.id, ())) if name in done)
                facts = (*step.awaits, *(binding.source.fact for binding in step.bindings))
                own.update(asked[fact] for fact in facts if fact in asked)
                agreed = [act.turn - 1 for act in now.acts if act.kind == "confirm" and act.request == call.request]
                own.update([turn for turn in agreed if turn < position and call.has_effect][-1:])
                done |= {step.id: position} if call.result.ok or step.effect == "blocked" else {}
                planned.add(position)
                continue
            given = values_in(as_object(written.function.arguments))  # an invalid call keeps none of its own
            for value in (value for value in given if type(value) in (str, int, float)):
                holding = [turn for turn, one in calls if turn < position and value in values_in(one.result.value)]
                own.update(holding[-1:])
    return sources, planned


def _step_of(now: EpisodeState, call: Call, done: dict[str, int]) -> Step | None:
    due = (step for name, step in now.steps.items() if name not in done and now.request_of[name] <= call.request)
    return next((step for step in due if is_step(now, call, step)), None)


def _needs(step: Step) -> Iterator[str]:
    yield from step.after
    for binding in step.bindings:
        yield from filter(None, (binding.source.step, *binding.source.reads))
