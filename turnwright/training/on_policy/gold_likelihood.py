"""What a turn did for the gold outcome: the rise in how likely the policy finds the calls that are the request's goal.

A look-up that shows the right id raises it, and a stray one doesn't. The likelihood is the geometric mean of the
tokens' probabilities. A turn that reaches a goal, or ends the request, has no rise: the reward pays for that.
"""

import asyncio
import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from turnwright.models.chat import ContextOverflow
from turnwright.schemas.base import to_text
from turnwright.schemas.messages import Function, Message, ToolCall, call_id
from turnwright.training.on_policy.rollouts import Rollout
from turnwright.training.on_policy.token_models import TokenModel
from turnwright.training.on_policy.turn_format import SampledTurn, TurnFormat
from turnwright.training.rendering import Unrenderable
from turnwright.verifiers.episode_state import EpisodeState
from turnwright.verifiers.plan_progress import actual_arguments, call_for
from turnwright.verifiers.rewards import gold_calls


async def likelihood_gains(group: Sequence[Rollout], form: TurnFormat, policy: TokenModel) -> list[tuple[float, ...]]:
    """For each turn of each rollout. A context that several of them share is scored once."""
    known: dict[tuple[tuple[int, ...], Message], float | None] = {}

    async def likelihood(turn: SampledTurn, gold: Message) -> float | None:
        if (key := (tuple(turn.prompt), gold)) not in known:
            known[key] = await _likelihood(turn, gold, form, policy)
        return known[key]

    async def gains(rollout: Rollout) -> tuple[float, ...]:
        found = []
        for turn, following in pairwise(rollout.turns):
            gold, before, after = gold_outcome(turn.before.now), None, None
            if gold and gold == gold_outcome(following.before.now):
                before, after = await likelihood(turn, gold), await likelihood(following, gold)
            found.append(0.0 if before is None or after is None else after - before)
        return (*found, 0.0)

    return [await gains(group[0]), *await asyncio.gather(*map(gains, group[1:]))] if group else []


def gold_outcome(now: EpisodeState) -> Message | None:
    """The request's goals that are still to be called, as one turn."""
    goals = {goal.step for goal in now.request.goals}
    steps = {step.id: step for step in gold_calls(now.request) if step.id in goals and not call_for(now, step)}
    calls = (
        ToolCall(id=call_id(name), function=Function(name=step.tool, arguments=to_text(actual_arguments(now, step))))
        for name, step in steps.items()
    )
    return Message(role="assistant", tool_calls=tuple(calls)) if steps else None


async def _likelihood(turn: SampledTurn, gold: Message, form: TurnFormat, policy: TokenModel) -> float | None:
    """None if the gold turn can't be written here."""
    try:
        prompt, tokens = form.instead_of(turn, gold)
        if (end := len(prompt) + len(tokens)) >= form.max_length:
            return None
        return math.exp(fmean(await policy.score(prompt + tokens, range(len(prompt), end), turn.before.now.task.index)))
    except (Unrenderable, ContextOverflow):
        return None
