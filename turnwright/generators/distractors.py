"""The tools that one conversation shows: those that it needs, and the ones most easily mistaken for them."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property

from turnwright.domains.domain import Domain
from turnwright.domains.english import singular, words

MAX_SHOWN_WHOLE = 32
DEFAULT_DISTRACTORS = 12
_NAME_WEIGHT = 3


class Distractors:
    def __init__(self, domain: Domain, count: int | None) -> None:
        self._domain = domain
        is_small = len(domain.tools) <= MAX_SHOWN_WHOLE
        self._count = count if count is not None else len(domain.tools) if is_small else DEFAULT_DISTRACTORS

    def shown(self, needed: Collection[str], hidden: Collection[str], rng: random.Random) -> tuple[str, ...] | None:
        """In the domain's order, so that place gives nothing away. None stands for all."""
        tools = self._domain.tools
        kept = {*needed, *(login.name for login in self._domain.logins)}.difference(hidden)
        others = [name for name in tools if name not in kept and name not in hidden]
        if len(others) > self._count:
            likeness = self._likeness(needed)
            # With some chance in it, or the same goal would always come with the same company.
            others.sort(key=lambda name: -(likeness[name] + 0.1) * rng.uniform(0.5, 1))
        kept.update(others[: self._count])
        return None if len(kept) == len(tools) else tuple(name for name in tools if name in kept)

    def _likeness(self, needed: Collection[str]) -> Counter[str]:
        """To the closest of the needed tools, by the rare words that they share."""
        closest: Counter[str] = Counter()
        for name in needed:
            scores: Counter[str] = Counter()
            for word, weight in self._words[name].items():
                rarity = round(10 * math.log(len(self._words) / len(self._users[word])))
                scores.update({other: rarity * min(weight, self._words[other][word]) for other in self._users[word]})
            closest |= scores
        return closest

    @cached_property
    def _words(self) -> dict[str, dict[str, int]]:
        return {
            name: dict.fromkeys(map(singular, words(tool.description)[:30]), 1)
            | dict.fromkeys(map(singular, tool.term.words), _NAME_WEIGHT)
            for name, tool in self._domain.tools.items()
        }

    @cached_property
    def _users(self) -> dict[str, list[str]]:
        users = defaultdict(list)
        for name, used in self._words.items():
            for word in used:
                users[word].append(name)
        return users
