"""Weights under which the sampler gives requests as often as the traces show them.

Whatever the sampler can make is an `Option`: a kind of request, its goal tool and, with a profile, its workflow. Each
real workflow's share goes to the options with its action, and mostly to those with its lookups too. A small share is
spread over all goals, so that a tool which real users seldom need is still taught. The kinds that traces can't show,
such as a tool's failure or a change of mind, keep their usual shares.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from turnwright.domains.domain import Domain
from turnwright.generators.kinds.catalog import KINDS
from turnwright.profiles.real_workflows import Key, shares
from turnwright.profiles.tool_graph import ToolGraph
from turnwright.schemas.base import Kind

FOLLOWED = 0.9  # of the requests. The rest are spread evenly
FOR_A_STRAY_LOOKUP = 0.1  # what each lookup that an option has or lacks, unlike the real workflow, does to its weight
FOR_A_RULE = 0.25  # the weight of a policy sentence's workflow, where a job has 1 for each real case of it
_DRAFTED: tuple[Kind, ...] = ("direct", "lookup", "question", "parallel", "compare", "clarify", "refuse")


class Option(NamedTuple):
    kind: Kind
    goal: str
    workflow: str  # empty for the graph sampler's
    action: str  # the goal, unless that only reads or is refused
    lookups: frozenset[str] | None  # None if they aren't known beforehand


class RealMix:
    """Without traces it is false, and only its options are of use."""

    def __init__(self, domain: Domain, graph: ToolGraph) -> None:
        self._usage = usage = domain.profile.usage if domain.profile else None
        self._options = priors = defaultdict[Option, float](float)
        for option, weight in _written(domain, graph):
            priors[option] += weight
        covered = {option.goal for option in priors}
        priors |= ((option, weight) for option, weight in _drafted(domain, graph) if option.goal not in covered)
        self.lacking: list[str] = []  # the real actions that no option has
        followed = defaultdict[Option, float](float)
        for real in usage.workflows if usage else ():
            near = self._near(real.action, real.lookups)
            self.lacking += [real.action] * bool(real.action and not near and real.action not in self.lacking)
            for option, share in shares(near).items():
                followed[option] += real.count * share
        of_a_goal = defaultdict[str, float](float)
        for option, weight in priors.items():
            of_a_goal[option.goal] += weight
        even = {option: weight / of_a_goal[option.goal] for option, weight in priors.items()}
        self._weights = blended(followed, even) if followed else {}
        self._sums = defaultdict[tuple[str, ...], float](float)
        for option, weight in self._weights.items():
            for key in (option[:1], option[:2], option[:3], ("", option.goal)):
                self._sums[key] += weight

    def __bool__(self) -> bool:
        return bool(self._weights)

    def kinds(self, given: Collection[Kind], usual: Mapping[Kind, float]) -> dict[Kind, float]:
        """Of those that the domain gives. They also get the room of those that it doesn't."""
        own = shares({kind: self._sums[kind,] for kind in given if (kind,) in self._sums})
        room = sum(share for kind, share in usual.items() if kind in own or kind not in given)
        return {kind: room * own[kind] if kind in own else usual[kind] for kind in given}

    def kind(self, kind: Kind) -> float:
        """The sum of its goals' weights."""
        return self._sums.get((kind,), 1)

    def goal(self, kind: Kind, tool: str) -> float:
        """Never 0, since the sampler may have a way that is no option."""
        return self._sums.get((kind if (kind,) in self._sums else "", tool), 1e-4)

    def workflows(self, kinds: Collection[Kind], tool: str, names: Collection[str]) -> dict[str, float]:
        return {name: sum(self._sums.get((kind, tool, name), 0) for kind in kinds) or 1e-6 for name in names}

    def lengths(self) -> dict[int, float]:
        """Real conversations, by their number of workflows."""
        return dict(enumerate(self._usage.lengths, 1)) if self._usage else {}

    def options_of(self, workflow: str) -> dict[Option, float]:
        """Those that one of the profile's workflows gives."""
        return {option: weight for option, weight in self._options.items() if option.workflow == workflow}

    def options_for(self, action: str, lookups: Collection[str], or_nearest: bool) -> dict[Option, float]:
        """Those that give this workflow, as far as is known. A tool that is no lookup here is passed over."""
        wanted = {*lookups}.intersection(self._usage.reads if self._usage else lookups)
        fitting = (pair for pair in self._options.items() if pair[0].lookups in (None, wanted))
        exact = {option: weight for option, weight in fitting if option.action == action}
        return self._near(action, wanted) if or_nearest and not exact else exact

    def _near(self, action: str, lookups: Collection[str]) -> dict[Option, float]:
        """A conversation with no call doesn't show what its user wanted, so it stands for any question or refusal."""
        return {
            option: weight * (_nearness(option, lookups) if action or lookups else 1)
            for option, weight in self._options.items()
            if option.action == action
        }


def blended(real: Mapping[Key, float], usual: Mapping[Key, float]) -> dict[Key, float]:
    """For the keys of `usual`."""
    followed = shares({key: real.get(key, 0) for key in usual})
    return {key: FOLLOWED * followed[key] + (1 - FOLLOWED) * share for key, share in shares(usual).items()}


def shuffled(weights: Mapping[Key, float], rng: random.Random) -> list[Key]:
    """The heavier tend to come first."""
    return sorted(weights, key=lambda key: rng.expovariate(weights[key]))


def _nearness(option: Option, lookups: Collection[str]) -> float:
    return FOR_A_STRAY_LOOKUP ** (1 if option.lookups is None else len(option.lookups.symmetric_difference(lookups)))


def _written(domain: Domain, graph: ToolGraph) -> Iterator[tuple[Option, float]]:
    """One for each trial run of a workflow."""
    workflows = domain.profile.workflows if domain.profile else {}
    trials = Counter(name for node in graph.nodes.values() for names in node.workflows.values() for name in names)
    for node in graph.nodes.values():
        for kind, names in node.workflows.items():
            action = "" if kind == "refuse" or node.effect == "read" else node.name
            for at, name in enumerate(names):
                lookups = frozenset(node.lookups[kind][at]) if node.lookups else None
                weight = FOR_A_RULE if workflows[name].sentence else workflows[name].seen or 1
                yield Option(kind, node.name, name, action, lookups), weight / trials[name]


def _drafted(domain: Domain, graph: ToolGraph) -> Iterator[tuple[Option, float]]:
    for name, node in (graph.draft or graph).nodes.items():
        for kind in (kind for kind in _DRAFTED if any(way.suits(node, domain.tools[name]) for way in KINDS[kind].ways)):
            action = "" if kind == "refuse" or node.effect == "read" else name
            lookups = frozenset([name]) if node.effect == "read" and domain.profile and domain.profile.usage else None
            yield Option(kind, name, "", action, lookups), KINDS[kind].share / 100
