"""Advantages: pure functions from a group of episodes to one number for each turn of each."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from statistics import fmean, pstdev
from typing import NamedTuple

from turnwright.schemas.training_settings import Advantage

_NO_SPREAD = 1e-6
_NO_GAIN = 0.05  # the likelihoods of two episodes never agree exactly, and standardising would blow their noise up
GAE_LAMBDA = 0.5  # how much of the later turns' surprises a turn shares


class TurnUse(NamedTuple):
    sources: tuple[int, ...]  # the earlier turns whose results it used
    failed: bool
    planned: bool  # it is a reply, or does a step of the plan


@dataclass(frozen=True)
class ScoredEpisode:
    """One episode: each turn's reward and the state that it was taken in. The last three serve one advantage each."""

    rewards: tuple[float, ...]
    states: tuple[Hashable, ...]
    solved: bool
    uses: tuple[TurnUse, ...] = ()
    gains: tuple[float, ...] = ()  # in the likelihood of the gold outcome
    values: tuple[float, ...] = ()  # the critic's, before each turn

    @property
    def total(self) -> float:
        return sum(self.rewards)


Group = Sequence[ScoredEpisode]
ByTurn = list[list[float]]


def has_signal(group: Group) -> bool:
    if len(group) < 2:
        return False
    return pstdev(one.total for one in group) > _NO_SPREAD or pstdev(sum(one.gains) for one in group) > _NO_GAIN


def returns_of(rewards: Sequence[float], discount: float) -> list[float]:
    return [*accumulate(rewards[::-1], lambda later, now: now + discount * later)][::-1]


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


def data_flow(group: Group, discount: float) -> ByTurn:
    """The episode's score, shared out among its turns with the same mean.

    Credit starts at each sound turn of the plan, and flows back to the sound turns that it used. Blame starts at each
    failed turn, or failing that at each unplanned one, and flows back only to unplanned turns. A turn passes on
    `discount` of what it has, in equal parts.
    """
    found = []
    for one, score in zip(group, _standard([one.total for one in group]), strict=True):
        has_failed = any(use.failed for use in one.uses)
        if score > 0:
            weights = [float(use.planned and not use.failed) for use in one.uses]
        else:
            weights = [float(use.failed if has_failed else not use.planned) for use in one.uses]
        takes = [not use.failed if score > 0 else not use.planned for use in one.uses]
        for turn, use in reversed([*enumerate(one.uses)]):
            for source in use.sources:
                weights[source] += takes[source] * discount * weights[turn] / len(use.sources)
        found.append([score * (weight / fmean(weights) if any(weights) else 1) for weight in weights])
    return found


def likelihood(group: Group, discount: float) -> ByTurn:
    """As `mixed`, but each turn also earns its gain, and small differences stay small."""
    paid = [replace(one, rewards=_sums(one.rewards, one.gains)) for one in group]
    scores = _standard([one.total for one in paid], _NO_GAIN)
    by_episode = [[score] * len(one.rewards) for one, score in zip(paid, scores, strict=True)]
    return _halves(by_episode, _among_peers(paid, discount, lambda one, turn: turn, _NO_GAIN))


def critic(group: Group, discount: float) -> ByTurn:
    """Generalised advantage estimation over turns, as a standard score among all the group's turns."""
    surprised = []
    for one in group:
        changes = [discount * after - before for before, after in pairwise((*one.values, 0))]
        surprised.append(replace(one, rewards=_sums(one.rewards, changes)))
    return discounted(surprised, discount * GAE_LAMBDA)


ADVANTAGES: dict[Advantage, Callable[[Group, float], ByTurn]] = {
    "episode": episode,
    "leave_one_out": leave_one_out,
    "discounted": discounted,
    "mixed": mixed,
    "gated": gated,
    "shared_state": shared_state,
    "data_flow": data_flow,
    "likelihood": likelihood,
    "critic": critic,
}


def _among_peers(
    group: Group, discount: float, key: Callable[[ScoredEpisode, int], Hashable], least: float = 0
) -> ByTurn:
    returns = [returns_of(one.rewards, discount) for one in group]
    peers: defaultdict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    for member, one in enumerate(group):
        for turn in range(len(one.rewards)):
            peers[key(one, turn)].append((member, turn))
    scores: dict[tuple[int, int], float] = {}
    for places in peers.values():
        scores.update(zip(places, _standard([returns[member][turn] for member, turn in places], least), strict=True))
    return [[scores[member, turn] for turn in range(len(one.rewards))] for member, one in enumerate(group)]


def _standard(values: Sequence[float], least: float = 0) -> list[float]:
    mean, spread = fmean(values), pstdev(values)
    return [(value - mean) / max(spread, least) if spread > _NO_SPREAD else 0.0 for value in values]


def _sums(first: Sequence[float], second: Sequence[float]) -> tuple[float, ...]:
    return tuple(a + b for a, b in zip(first, second, strict=True))


def _halves(first: ByTurn, second: ByTurn) -> ByTurn:
    return [[(a + b) / 2 for a, b in zip(*rows, strict=True)] for rows in zip(first, second, strict=True)]
