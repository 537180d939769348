"""Tasks straight from a domain, for serving without a run."""

import logging
from collections.abc import Sequence
from itertools import islice
from math import ceil

from turnwright.domains.domain import Domain
from turnwright.errors import InputError
from turnwright.generators.graph import build_graph
from turnwright.generators.planning.plan import DeadEnd
from turnwright.generators.sampler import Sampler
from turnwright.schemas.base import Split
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.tasks import Task
from turnwright.simulators.user import User
from turnwright.training.data import Arena
from turnwright.training.playing import planned_reply, play
from turnwright.verifiers.own.review import Review

log = logging.getLogger(__name__)

_INDICES_PER_TASK = 1000  # enough to find the indices of a split with a small share
_TRIES_PER_TASK = 5


def refuse_live(recipe: Recipe) -> None:
    if any(own.live.url for own in recipe.per_domain()):
        raise InputError("A policy in training must not call a live API. Generate a run, and serve its recording.")


async def sampled_arena(recipe: Recipe, domains: Sequence[Domain], split: Split) -> Arena:
    """`n` tasks of the split, as a run would sample them. Each is kept only if the plan solves it."""
    arena = Arena([], {domain.name: domain for domain in domains}, Review.of(recipe))
    for domain, own, share in zip(domains, recipe.per_domain(), recipe.shares, strict=True):
        wanted, found = ceil(round(recipe.n * share, 6)), list[Task]()
        log.info("Sampling %d tasks of %s", wanted, domain.name)
        sampler = Sampler(domain, build_graph(domain, own.embedding_model, own.recordings), own)
        indices = (index for index in range(_INDICES_PER_TASK * wanted) if sampler.split(index) == split)
        for index in islice(indices, _TRIES_PER_TASK * wanted + 50):
            try:
                task = sampler.task(index)
            except DeadEnd:
                continue
            await play(episode := await arena.opened(task, User()), planned_reply)
            found += [task] * episode.succeeded
            if len(found) == wanted:
                break
        else:
            log.warning("%s gave only %d of %d tasks.", domain.name, len(found), wanted)
        arena.tasks.extend(found)
    if not arena.tasks:
        raise InputError(f"No task of the {split} split could be sampled and solved. `turnwright check` may say why.")
    arena.tasks.sort(key=lambda task: task.index)
    return arena
