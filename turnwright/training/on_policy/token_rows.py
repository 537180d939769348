"""From sampled turns to the rows that the loss reads. Turns whose tokens extend one another are one row.

A token's advantage is its turn's, if a reward speaks of it, plus the teacher's term. A token with neither is masked, as
are user turns, tool results, prefixes and a task's staged mistake.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from turnwright.training.on_policy.rollouts import Rollout
from turnwright.training.on_policy.turn_format import SampledTurn


class TokenRow(NamedTuple):
    tokens: list[int]
    mask: list[bool]
    advantages: list[float]
    logprobs: list[float]  # when they were sampled; NaN for tokens that the policy didn't sample


def chains(turns: Iterable[SampledTurn]) -> list[list[SampledTurn]]:
    """In each, a turn's prompt begins with all the tokens of the turn before it."""
    found: list[list[SampledTurn]] = []
    for turn in turns:
        extended = [chain for chain in found if turn.prompt[: len(whole := _whole(chain))] == whole]
        if not extended:
            found.append([])
        max(extended, key=lambda chain: len(_whole(chain)), default=found[-1]).append(turn)
    return found


def _whole(chain: Sequence[SampledTurn]) -> list[int]:
    return chain[-1].prompt + chain[-1].tokens


def rows_of(rollout: Rollout, by_turn: Sequence[float] | None, teacher_weight: float) -> list[TokenRow]:
    """`by_turn` is None where rewards give no signal."""
    paid, rows = dict(zip(map(id, rollout.turns), by_turn or (), strict=False)), []
    for chain in *chains(rollout.turns), *([turn] for turn in rollout.unplayed):
        trained: dict[int, tuple[float, float]] = {}
        for turn in chain:
            own = {place: paid[id(turn)] for place, on in enumerate(turn.checked) if on and id(turn) in paid}
            logprobs = turn.sampled.logprobs or [math.nan] * len(turn.tokens)
            for place in own.keys() | turn.taught.keys():
                advantage = own.get(place, 0.0) + teacher_weight * turn.taught.get(place, 0.0)
                trained[len(turn.prompt) + place] = advantage, logprobs[place]
        if trained:
            length = max(trained) + 1
            row = TokenRow(_whole(chain)[:length], [False] * length, [0.0] * length, [math.nan] * length)
            for place, values in trained.items():
                row.mask[place], (row.advantages[place], row.logprobs[place]) = True, values
            rows.append(row)
    return rows
