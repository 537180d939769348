"""Advantages: pure functions from a group of episodes to one number for each turn of each."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from statistics import fmean, pstdev

from turnwright.schemas.training_settings import Advantage

_NO_SPREAD = 1e-6


@dataclass(frozen=True)
class ScoredEpisode:
    """One episode: each turn's reward and the state that it was taken in."""

    rewards: tuple[float, ...]
    states: tuple[Hashable, ...]
    solved: bool

    @property
    def total(self) -> float:
        return sum(self.rewards)


Group = Sequence[ScoredEpisode]
ByTurn = list[list[float]]


def has_signal(group: Group) -> bool:
    return len(group) > 1 and pstdev(one.total for one in group) > _NO_SPREAD


def episode(group: Group, discount: float) -> ByTurn:
    """Every turn gets its episode's standard score."""
    scores = _standard([one.total for one in group])
    return [[score] * len(one.rewards) for one, score in zip(group, scores, strict=True)]


def leave_one_out(group: Group, discount: float) -> ByTurn:
    """Every turn gets its episode's reward less the mean of the others'."""
    whole = sum(one.total for one in group)
    return [[one.total - (whole - one.total) / (len(group) - 1)] * len(one.rewards) for one in group]


def discounted(group: Group, discount: float) -> ByTurn:
    """Each turn's discounted return, as a standard score among all the group's turns."""
    return _among_peers(group, discount, lambda one, turn: None)


def mixed(group: Group, discount: float) -> ByTurn:
    """Half the episode's score, and half the return's among the turns with the same number."""
    return _halves(episode(group, discount), _among_peers(group, discount, lambda one, turn: turn))


def gated(group: Group, discount: float) -> ByTurn:
    """As `discounted`, but an episode that failed keeps only its penalties."""
    kept = [one if one.solved else replace(one, rewards=tuple(min(r, 0) for r in one.rewards)) for one in group]
    return discounted(kept, discount)


def shared_state(group: Group, discount: float) -> ByTurn:
    """Half the episode's score, and half the return's among the turns that were taken in the same state."""
    return _halves(episode(group, discount), _among_peers(group, discount, lambda one, turn: one.states[turn]))


ADVANTAGES: dict[Advantage, Callable[[Group, float], ByTurn]] = {
    "episode": episode,
    "leave_one_out": leave_one_out,
    "discounted": discounted,
    "mixed": mixed,
    "gated": gated,
    "shared_state": shared_state,
}


def _among_peers(group: Group, discount: float, key: Callable[[ScoredEpisode, int], Hashable]) -> ByTurn:
    returns = [[*accumulate(one.rewards[::-1], lambda later, now: now + discount * later)][::-1] for one in group]
    peers: defaultdict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    for member, one in enumerate(group):
        for turn in range(len(one.rewards)):
            peers[key(one, turn)].append((member, turn))
    scores: dict[tuple[int, int], float] = {}
    for places in peers.values():
        scores.update(zip(places, _standard([returns[member][turn] for member, turn in places]), strict=True))
    return [[scores[member, turn] for turn in range(len(one.rewards))] for member, one in enumerate(group)]


def _standard(values: Sequence[float]) -> list[float]:
    mean, spread = fmean(values), pstdev(values)
    return [(value - mean) / spread if spread > _NO_SPREAD else 0.0 for value in values]


def _halves(first: ByTurn, second: ByTurn) -> ByTurn:
    return [[(a + b) / 2 for a, b in zip(*rows, strict=True)] for rows in zip(first, second, strict=True)]
