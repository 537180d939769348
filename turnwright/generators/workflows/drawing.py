"""Which workflow makes a request, and how long it is tried, so that the easy cases don't crowd out the others."""

import math
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from turnwright.generators.planning.plan import DeadEnd, NoneFits
from turnwright.generators.planning.requests import Draft
from turnwright.generators.workflows.recorder import Recorded, record
from turnwright.generators.workflows.trials import ENOUGH
from turnwright.profiles.sandbox import CodeError
from turnwright.profiles.tables import NoRecord, Skipped
from turnwright.schemas.profile import Workflow

WORKFLOWS = 3  # tried for one request
SKIPS = 4  # of one workflow, after which this user is taken not to suit it
MAX_OTHERS = 16  # runs of one workflow that come out as another request than the one wanted
NEAR_MISSES = 0.2  # the most that the policy's workflows get, of the requests that a job gives too


def in_order(seen: Sequence[str], workflows: Mapping[str, Workflow], rng: random.Random) -> list[str]:
    """`seen` has a workflow's name for each of its trials that gave such a request.

    A long policy has more workflows than there are jobs, and each serves only what is close to its own refusal.
    """
    weights: dict[str, float] = {**Counter(seen)}
    near = sum(weight for name, weight in weights.items() if workflows[name].sentence)
    if 0 < near < len(seen):
        scale = min(1, (len(seen) - near) / near * NEAR_MISSES / (1 - NEAR_MISSES))
        weights = {name: weight * (scale if workflows[name].sentence else 1) for name, weight in weights.items()}
    return sorted(weights, key=lambda name: rng.expovariate(weights[name]))


def drawn(draft: Draft, seen: Sequence[str], made: Callable[[Recorded], Draft | None], cause: str) -> Draft:
    """What `made` gives for the first run that it accepts. The rarer that was in a workflow's trials, the more runs."""
    profile = draft.plan.domain.profile
    assert profile
    for name in in_order(seen, profile.workflows, draft.plan.rng)[:WORKFLOWS]:
        skips, others = SKIPS, min(math.ceil(2 * ENOUGH / seen.count(name)), MAX_OTHERS)
        while skips > 0 and others > 0:
            try:
                if extended := made(record(draft, name, profile.workflows[name])):
                    return extended
                others -= 1
            except (CodeError, Skipped, DeadEnd) as error:
                skips -= SKIPS // 2 if isinstance(error, NoRecord) else 1
                cause = f"the workflow {name}: {error}"
    raise NoneFits(cause)
