"""Each step's tasks: the run's, in turn, and with `task_pool` new variants of those whose rewards varied.

A task that always passes or always fails teaches GRPO nothing, and which tasks those are changes as the policy learns.
So the pool keeps the structures of the tasks whose rewards varied most. A variant has the same kinds, goals and tools,
with other records, users and wording from the train split. A structure is in the pool once.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from statistics import fmean
from typing import NamedTuple

from pydantic import ValidationError

from turnwright.domains.determinism import many_calls
from turnwright.domains.domain import Domain
from turnwright.domains.sources.source_domain import SourceDomain
from turnwright.errors import InputError, first_problem
from turnwright.generators.mixture import saved_graph
from turnwright.generators.sampler import AimedSampler
from turnwright.generators.weaknesses import RequestCase
from turnwright.schemas.base import Json, Record, rng_for, seed_of
from turnwright.schemas.domain_settings import Focus
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.results import outlines
from turnwright.schemas.tasks import Task
from turnwright.schemas.training_settings import GrpoSettings
from turnwright.store.run_folder import RunFolder
from turnwright.training.task_set import RunData
from turnwright.verifiers.reviewer import NO_DOMAIN

MOST_FROM_THE_POOL = 0.75  # of a step; the rest find new members, and keep the training from narrowing
LEAST_SPREAD = 0.02  # more than a little waste makes
# The recipe's keys that shape a task or keep it out of the other splits. None can open a file or run anything.
_TASK_KEYS = "kinds", "requests", "shape", "must_call_any", "distractors", "hold_out", "exclude", "splits"


class Member(Record):
    focus: Focus
    spread: float


class Drawn(NamedTuple):
    task: Task
    parent: Focus | None = None


class Variants:
    """Samples new tasks of a run's train split."""

    def __init__(self, data: RunData, domains: dict[str, Domain], seed: int) -> None:
        manifest, self._samplers = data.manifest, dict[str, AimedSampler]()
        entries: list[Json] = manifest.recipe.get("domains") or [{}]
        names = [stamp.name for stamp in manifest.domains] or [*domains]
        for name, entry, path in zip(names, entries, RunFolder(data.path).graph_paths(len(entries)), strict=False):
            if not (domain := domains.get(name)):
                continue
            if domain.results == "recorded" or not (graph := saved_graph(path)):
                cause = f"{name}'s results are recordings" if domain.results == "recorded" else f"{path} is missing"
                raise InputError(f"task_pool can't make new tasks, since {cause}. Set it to 0.")
            keys = {key: value for key, value in (manifest.recipe | entry).items() if key in _TASK_KEYS}
            try:
                recipe = Recipe(domain=NO_DOMAIN, seed=seed_of("variants", seed), only_split="train", **keys)
            except ValidationError as error:
                raise InputError(f"The manifest's recipe has a bad setting: {first_problem(error)}") from None
            self._samplers[name] = AimedSampler(domain, graph, recipe)

    def of(self, focus: Focus, index: int) -> Task | None:
        """None if there is none, or if it would need a result that only a model can make up."""
        domain = (sampler := self._samplers[focus.domain]).domain
        with many_calls(), ExitStack() as stack:
            deferred = stack.enter_context(domain.recording.rehearsing()) if isinstance(domain, SourceDomain) else []
            task = sampler.aimed(focus, index, 0)
        return None if deferred or not task else task.model_copy(update={"domain": focus.domain})


class TaskPool:
    def __init__(self, tasks: Sequence[Task], settings: GrpoSettings, variants: Variants | None) -> None:
        self._tasks, self._settings, self._variants = tasks, settings, variants
        self.members: list[Member] = []

    def draw(self, step: int) -> list[Drawn]:
        """It changes nothing, so a step that is played again after a stop gets the same tasks."""
        settings = self._settings
        drawn, rng = [*map(Drawn, tasks_at(step, self._tasks, settings))], rng_for(settings.seed, step, "pool")
        most = int(MOST_FROM_THE_POOL * settings.batch_size + rng.random())  # rounded at random, for a small batch
        parents = rng.choices(self.members, [one.spread for one in self.members], k=most) if self.members else ()
        for slot, parent in enumerate(parents):
            assert self._variants
            if variant := self._variants.of(parent.focus, step * settings.batch_size + slot):
                drawn[slot] = Drawn(variant, parent.focus)
        return drawn

    def update(self, drawn: Sequence[Drawn], spreads: Sequence[float]) -> None:
        """With the standard deviation of each task's unhinted rewards. A member's moves half-way to the new mean."""
        measured, known = defaultdict(list), {member.focus: member.spread for member in self.members}
        for one, spread in zip(drawn, spreads, strict=True) if self._settings.task_pool else ():
            measured[one.parent or structure_of(one.task)].append(spread)
        known |= {focus: (known.get(focus, fmean(own)) + fmean(own)) / 2 for focus, own in measured.items()}
        varying = [Member(focus=focus, spread=spread) for focus, spread in known.items() if spread > LEAST_SPREAD]
        self.members = sorted(varying, key=lambda member: -member.spread)[: self._settings.task_pool]


def structure_of(task: Task) -> Focus:
    requests = tuple(outlines(task.requests))
    return RequestCase(task.domain, requests, 0).focus(requests[-1].tools)


def tasks_at(step: int, tasks: Sequence[Task], settings: GrpoSettings) -> list[Task]:
    """Each epoch has an order of its own."""
    places = [divmod(step * settings.batch_size + offset, len(tasks)) for offset in range(settings.batch_size)]
    orders = {epoch: rng_for(settings.seed, epoch).sample(tasks, len(tasks)) for epoch in {e for e, _ in places}}
    return [orders[epoch][place] for epoch, place in places]
