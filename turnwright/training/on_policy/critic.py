"""A turn-level critic: the return to expect from the state in which a turn is taken.

It sees what the policy can't: the plan's next steps, how many are left, and whether a check has failed. With those it
needs to read no text, so it is a linear model of them, which costs no memory on a GPU and learns in a few steps.
"""

from collections.abc import Sequence

from turnwright.schemas.base import rng_for
from turnwright.verifiers.episode_state import EpisodeState
from turnwright.verifiers.plan_progress import call_for, next_steps
from turnwright.verifiers.rewards import failed_turns

Features = tuple[str, ...]
RATE = 0.1  # the share of its error on one turn that an update removes


def features_of(now: EpisodeState) -> Features:
    steps, later = next_steps(now), now.task.requests[now.position + 1 :]
    left = sum(not call_for(now, step) for step in now.request.steps) + sum(len(one.steps) for one in later)
    move = f"{now.task.domain} {sorted({step.tool for step in steps})} {any(map(now.awaited, steps))}"
    facts = "any", f"steps {left}", f"requests {len(later)} of {len(now.task.requests)}", move
    return tuple(f"{bool(failed_turns(now))} {fact}" for fact in (*facts, f"{now.request.kind} {move} {left}"))


class Critic:
    def __init__(self) -> None:
        self.weights: dict[str, float] = {}

    def value(self, features: Features) -> float:
        return sum(self.weights.get(name, 0.0) for name in features)

    def learn(self, returns: Sequence[tuple[Features, float]]) -> None:
        """Normalised least mean squares, after a step's advantages are made. Shuffled, or its last task would win."""
        for features, earned in rng_for("critic").sample(returns, len(returns)):
            change = RATE * (earned - self.value(features)) / len(features)
            self.weights |= {name: self.weights.get(name, 0.0) + change for name in features}
