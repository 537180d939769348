"""Adding requests to a draft, one at a time, until it has the kinds and the shape that the recipe asks for."""

from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from turnwright.domains.tools import Tool
from turnwright.generators import shape
from turnwright.generators.kinds.catalog import Way
from turnwright.generators.planning.plan import DeadEnd, NoneFits
from turnwright.generators.planning.requests import Draft
from turnwright.generators.repertoire import Repertoire
from turnwright.schemas.base import Kind, rng_for
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.tasks import Request

GOALS_PER_WAY = 3
TRIES_PER_GOAL = 3
REPEATS = 0.3  # the share of later requests that first try a write that the task has had


@dataclass(frozen=True)
class Place:
    """What is wanted of the next request. `turn` picks its goal, and `patient` keeps to that goal and to one way."""

    kind: Kind
    leads: bool
    for_test: bool
    turn: int
    patient: bool = False


class Drafter:
    def __init__(
        self, repertoire: Repertoire, recipe: Recipe, weights: Mapping[Kind, float], jobs: Set[str] = frozenset()
    ) -> None:
        """`jobs` are the writes that workflows make."""
        self._jobs = jobs
        self._repertoire, self._recipe, self._weights = repertoire, recipe, weights
        self.is_shaped = bool(recipe.must_call_any) or recipe.shape != type(recipe.shape)()

    def lacks(self, requests: Sequence[Request]) -> dict[str, int]:
        return shape.lacks(self._recipe.shape, self._recipe.must_call_any, requests) if self.is_shaped else {}

    def whole(self, draft: Draft, kinds: Sequence[Kind], first: Place, settling: bool) -> Draft:
        """When `settling`, a request that can't be made gives way to another kind. Raises DeadEnd."""
        rng, limits = draft.plan.rng, self._recipe.requests
        for position, kind in enumerate(kinds):
            if draft.length >= len(kinds):  # a goal brought requests that it needs first
                break
            if draft.length >= limits.min and draft.requests[-1].final:
                break
            leads = kinds[position + 1 : position + 2] == ["followup"]
            place = Place(kind, leads, first.for_test, rng.randrange(2**30)) if position else first
            try:
                draft = self._extend(draft, place)
            except DeadEnd:
                # Starting again would waste the writes that a live API has had for the earlier requests.
                if not (settling or (position and self._recipe.live.writes)):
                    raise
                if extended := self.extend_somehow(draft, first.for_test):
                    draft = extended
                elif draft.length >= limits.min and draft.requests[-1].kind in self._weights:
                    break
                else:
                    raise
        if draft.length > limits.max:
            raise DeadEnd("its goal needs more requests before it than `requests` allows")
        if lacking := self.lacks(draft.requests):
            raise DeadEnd(f"it falls short of `{next(iter(lacking))}`")
        return draft

    def extend_somehow(self, draft: Draft, for_test: bool) -> Draft | None:
        rng = draft.plan.rng
        kinds = rng.choices([*self._weights], [*self._weights.values()], k=2 * len(self._weights))
        for kind in sorted(kinds, key=[request.kind for request in draft.requests[-2:]].count):
            with suppress(DeadEnd):
                return self._extend(draft, Place(kind, False, for_test, rng.randrange(2**30)))
        return None

    def options(self, draft: Draft, place: Place) -> Iterator[tuple[Way, Tool]]:
        """New goals mostly come first. Few tools can follow up on a given record, so many are tried."""
        kind, dice = place.kind, rng_for(place.turn, "way")
        ways = self._repertoire.ways_at(kind, place.for_test, place.leads)
        ways.sort(key=lambda way: -(dice.random() ** (1 / way.weight)))
        lacking = self.lacks(draft.requests)
        wanted = [*self._recipe.must_call_any] if "must_call_any" in lacking else []
        wanted += self._repertoire.held_out_tools(kind) if place.for_test and not draft.requests else []
        had = {run.step.tool for run in draft.plan.runs if run.step.effect != "read"}
        had |= {step.tool for request in draft.requests[-2:] for step in request.steps[-1:]}
        # People often want one thing done to several records. A workflow's own checks keep the second sensible.
        again = sorted(had & self._jobs)
        if again and not wanted and rng_for(place.turn, "again").random() < REPEATS:
            wanted, had = again, set()
        patient = place.patient and not lacking
        count = 1 if patient else GOALS_PER_WAY * (6 if kind == "followup" else 2 if lacking else 1)
        for way in ways[: 1 if patient else None]:
            goals = self._repertoire.goals(kind, way, place.turn, place.for_test, wanted)
            goals = filter(partial(self._repertoire.leads, way), goals) if place.leads else goals
            some = islice(goals, count + (len(had) if way.aimed else 0))
            yield from ((way, tool) for tool in sorted(some, key=lambda tool: tool.name in had)[:count])

    def require_allowed(self, draft: Draft, start: int, for_test: bool) -> None:
        """Of the requests from `start` on."""
        if self.is_shaped and (name := shape.excess(self._recipe.shape, draft.requests)):
            raise DeadEnd(f"it exceeds `shape.{name}`")
        if self._recipe.hold_out and not for_test:
            for kind, tools in draft.family[start:]:
                if any(self._repertoire.is_held_out(kind, tool) for tool in tools):
                    raise DeadEnd("it is held out for the test split")

    def _extend(self, draft: Draft, place: Place) -> Draft:
        """The first request that works and, while the task lacks something, that brings it closer."""

        def gap(some: Draft) -> int:
            return sum(self.lacks(some.requests).values())

        # Only the cause is kept: an exception would hold this frame, and with it every plan, in a cycle.
        cause, best, lacking = f"no goal suits a {place.kind} request here", None, gap(draft)
        for way, tool in self.options(draft, place):
            for _ in range(TRIES_PER_GOAL):
                try:
                    extended = way.make(draft, tool)
                    self.require_allowed(extended, len(draft.requests), place.for_test)
                except DeadEnd as dead_end:
                    cause = str(dead_end)
                    if isinstance(dead_end, NoneFits):
                        break
                    continue
                if not lacking or not gap(extended):
                    return extended
                best = min(best or extended, extended, key=gap)
        if best is None:
            raise DeadEnd(cause)
        return best
