"""The task at each index. It depends only on the domain, the recipe's task settings and that index."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from turnwright.domains.ambient import many_calls
from turnwright.domains.domain import Domain
from turnwright.domains.hints import suggestion
from turnwright.domains.tools import Tool
from turnwright.errors import InputError
from turnwright.generators import shape
from turnwright.generators.distractors import Distractors
from turnwright.generators.kinds.catalog import KINDS, Way
from turnwright.generators.mix import Mix
from turnwright.generators.planning.barring import Barred
from turnwright.generators.planning.plan import DeadEnd, NoneFits
from turnwright.generators.planning.requests import Draft
from turnwright.generators.planning.stage import Stage, Start, at_fraction, split_of
from turnwright.generators.repertoire import Repertoire
from turnwright.generators.selftest import self_test
from turnwright.generators.toolgraph import ToolGraph
from turnwright.schemas.base import Kind, Split, digest, rng_for, seed_of
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.tasks import Task
from turnwright.simulators.personas import choose_persona

ACTORS_TO_TRY = 60
SETTLE_AFTER = 15  # actors, after which a request that none of them could make gives way to another kind
LONG_TASK = 6  # requests, above which starting again with another actor costs too much
GOALS_PER_WAY = 3
TRIES_PER_GOAL = 3
MIN_TO_SPLIT = 10  # with fewer actors or scenarios than this, families of tasks are split instead
_SILVER = 0.41421356237309515  # a step that spreads indices evenly over [0, 1)


@dataclass(frozen=True)
class _Place:
    """What is wanted of the next request. `turn` picks its goal, and `patient` keeps to that goal and to one way."""

    kind: Kind
    leads: bool
    for_test: bool
    turn: int
    patient: bool = False


class Sampler:
    def __init__(self, domain: Domain, graph: ToolGraph, recipe: Recipe) -> None:
        self.domain, self.graph, self.recipe = domain, graph, recipe
        for name in (name for name in recipe.must_call_any if name not in domain.tools):
            raise InputError(f"must_call_any names {name!r}, which is no tool.{suggestion(name, [*domain.tools])}")
        self.stage = Stage(domain, graph)
        self.stage.bars = Barred(self.stage)
        self._repertoire = Repertoire(self.stage, recipe.hold_out)
        self._distractors = Distractors(domain, recipe.distractors)
        asked = recipe.kinds or {kind: entry.share for kind, entry in KINDS.items()}
        asked = {kind: weight for kind, weight in asked.items() if weight}
        self.weights = {kind: weight for kind, weight in asked.items() if self._gives(kind, for_test=True)}
        lacking = [kind for kind in asked if kind not in self.weights]
        if recipe.requests.max < 2 and not recipe.kinds:
            lacking.remove("followup")
        self.notes = [*graph.notes]
        self.notes += (f"This domain gives no {kind} requests: they need {KINDS[kind].needs}." for kind in lacking)
        if not self.weights:
            raise InputError(f"No task can be made for {domain.name}. {' '.join(self.notes[:6])}")
        self._mixes = {for_test: self._mix(for_test) for for_test in (True, False)}
        if not self._mixes[True].followups_fit:
            self.notes.append("The share of followup requests falls short, since each needs another request before it.")
        self.starts: dict[Split, list[Start]] = {}
        for scenario, actor in self.stage.starts if len(self.stage.starts) >= MIN_TO_SPLIT else ():
            split = split_of(scenario if actor is None else actor, recipe.splits)
            self.starts.setdefault(split, []).append((scenario, actor))
        self._require_the_shape()

    def split(self, index: int) -> Split:
        splits = sorted(self.starts or (self.recipe.splits if self.recipe.hold_out else ()))
        shares = {split: self.recipe.splits[split] for split in splits}
        return at_fraction(shares, (0.5 + index * _SILVER) % 1) if shares else "train"

    def task(self, index: int, retry: int = 0) -> Task:
        """Each retry is another task of the same kinds. Raises DeadEnd, with the commonest cause, if there is none."""
        with many_calls():
            return self._task(index, retry)

    def _task(self, index: int, retry: int) -> Task:
        seed = seed_of(self.recipe.seed, index, self.domain.name, retry)
        rng, for_test = rng_for(self.recipe.seed, index, retry), self.split(index) == "test"
        kinds = self._mixes[for_test].kinds(index)
        causes: Counter[str] = Counter()
        for attempt in range(ACTORS_TO_TRY):
            # The index fixes the first goal; only one that keeps failing gives way to the others.
            patient = attempt < SETTLE_AFTER * 2 // 3
            turn = index + retry + self.recipe.seed if attempt < SETTLE_AFTER * 2 else rng.randrange(2**30)
            first = _Place(kinds[0], kinds[1:2] == ["followup"], for_test, turn, patient)
            starts = self.starts.get(self.split(index))
            draft = Draft(self.stage.plan(rng, starts, seed))
            if attempt % 2 and (option := next(self._options(draft, first), None)):  # few scenarios may suit the goal
                draft = Draft(self.stage.plan(rng, self.stage.suiting(option[1].name, starts), seed))
            try:
                draft = self._draft(draft, kinds, first, settling=attempt >= SETTLE_AFTER or len(kinds) > LONG_TASK)
                task = self._finish(draft, index, retry, seed)
                self_test(self.domain, task)
                return task
            except DeadEnd as dead_end:
                causes[str(dead_end)] += 1
            if attempt >= SETTLE_AFTER and shape.lacks(self.recipe.shape, self.recipe.must_call_any, ()):
                kinds = self._mixes[for_test].kinds(rng.randrange(2**30))  # these kinds may not allow the shape
        raise DeadEnd(causes.most_common(1)[0][0])

    def _gives(self, kind: Kind, for_test: bool) -> bool:
        return bool(self._repertoire.ways(kind, for_test)) and (kind != "followup" or self.recipe.requests.max > 1)

    def _mix(self, for_test: bool) -> Mix:
        weights = {kind: weight for kind, weight in self.weights.items() if self._gives(kind, for_test)}
        if not weights:
            raise InputError("hold_out leaves no request for the train split.")
        plain: list[Kind] = ["direct", "lookup", "question"]
        wanted = [kind for kind in (*plain, "compare", "clarify") if kind in weights]
        choices = ([kind for kind in kinds if self._can_lead(kind, for_test)] for kinds in (wanted, plain))
        leading = next(filter(None, choices), plain) if "followup" in weights else plain
        limits = self.recipe.requests
        least = min(max(limits.min, self.recipe.shape.writes.min), limits.max)
        return Mix(weights, leading, range(least, limits.max + 1), self.recipe.seed)

    def _can_lead(self, kind: Kind, for_test: bool) -> bool:
        ways = (way for way in self._repertoire.ways(kind, for_test) if way.leads)
        return any(self._leads(tool) for way in ways for tool in self._repertoire.goals(kind, way, 0, for_test))

    def _leads(self, tool: Tool) -> bool:
        return self.graph.nodes[tool.name].leads

    def _require_the_shape(self) -> None:
        """Say at once if the recipe asks for what the domain can't give."""
        recipe = self.recipe
        if recipe.must_call_any or recipe.shape != type(recipe.shape)():
            for index in range(3):
                try:
                    self.task(index)
                    return
                except DeadEnd as dead_end:
                    cause = str(dead_end)
            raise InputError(f"No task of {self.domain.name} fits the recipe's shape and must_call_any: {cause}.")

    def _draft(self, draft: Draft, kinds: Sequence[Kind], first: _Place, settling: bool) -> Draft:
        rng = draft.plan.rng
        for position, kind in enumerate(kinds):
            if _count(draft) >= len(kinds):  # a goal brought requests that it needs first
                break
            leads = kinds[position + 1 : position + 2] == ["followup"]
            place = _Place(kind, leads, first.for_test, rng.randrange(2**30)) if position else first
            try:
                draft = self._extend(draft, place)
            except DeadEnd:
                if not settling:
                    raise
                if extended := self._extend_somehow(draft, first.for_test):
                    draft = extended
                elif _count(draft) >= self.recipe.requests.min and draft.requests[-1].kind in self.weights:
                    break
                else:
                    raise
        if _count(draft) > self.recipe.requests.max:
            raise DeadEnd("its goal needs more requests before it than `requests` allows")
        if lacking := shape.lacks(self.recipe.shape, self.recipe.must_call_any, draft.requests):
            raise DeadEnd(f"it falls short of `{next(iter(lacking))}`")
        return draft

    def _extend_somehow(self, draft: Draft, for_test: bool) -> Draft | None:
        rng = draft.plan.rng
        kinds = rng.choices([*self.weights], [*self.weights.values()], k=2 * len(self.weights))
        for kind in sorted(kinds, key=[request.kind for request in draft.requests[-2:]].count):
            with suppress(DeadEnd):
                return self._extend(draft, _Place(kind, False, for_test, rng.randrange(2**30)))
        return None

    def _extend(self, draft: Draft, place: _Place) -> Draft:
        """The first request that works and, while the task lacks something, that brings it closer."""

        def gap(some: Draft) -> int:
            return sum(shape.lacks(self.recipe.shape, self.recipe.must_call_any, some.requests).values())

        failure, best, lacking = DeadEnd(f"no goal suits a {place.kind} request here"), None, gap(draft)
        for way, tool in self._options(draft, place):
            for _ in range(TRIES_PER_GOAL):
                try:
                    extended = way.make(draft, tool)
                    self._require_allowed(extended, len(draft.requests), place.for_test)
                except DeadEnd as dead_end:
                    failure = dead_end
                    if isinstance(dead_end, NoneFits):
                        break
                    continue
                if not lacking or not gap(extended):
                    return extended
                best = min(best or extended, extended, key=gap)
        if best is None:
            raise failure
        return best

    def _options(self, draft: Draft, place: _Place) -> Iterator[tuple[Way, Tool]]:
        """Goals that this task hasn't had come first. Few tools can follow up on a given record, so many are tried."""
        kind, dice = place.kind, rng_for(place.turn, "way")
        ways = [way for way in self._repertoire.ways(kind, place.for_test) if way.leads or not place.leads]
        ways.sort(key=lambda way: -(dice.random() ** (1 / way.weight)))
        lacking = shape.lacks(self.recipe.shape, self.recipe.must_call_any, draft.requests)
        wanted = [*self.recipe.must_call_any] if "must_call_any" in lacking else []
        wanted += self._repertoire.held_out_tools(kind) if place.for_test and not draft.requests else []
        had = {run.step.tool for run in draft.plan.runs if run.step.effect != "read"}
        had |= {step.tool for request in draft.requests[-2:] for step in request.steps[-1:]}
        patient = place.patient and not lacking
        count = 1 if patient else GOALS_PER_WAY * (6 if kind == "followup" else 2 if lacking else 1)
        for way in ways[: 1 if patient else None]:
            goals = self._repertoire.goals(kind, way, place.turn, place.for_test, wanted)
            goals = filter(self._leads, goals) if place.leads else goals
            some = islice(goals, count + (len(had) if way.aimed else 0))
            yield from ((way, tool) for tool in sorted(some, key=lambda tool: tool.name in had)[:count])

    def _require_allowed(self, draft: Draft, start: int, for_test: bool) -> None:
        if name := shape.excess(self.recipe.shape, draft.requests):
            raise DeadEnd(f"it exceeds `shape.{name}`")
        if self.recipe.hold_out and not for_test:
            for kind, tools in _family(draft)[start:]:
                if any(self._repertoire.is_held_out(kind, tool) for tool in tools):
                    raise DeadEnd("it is held out for the test split")

    def _finish(self, draft: Draft, index: int, retry: int, seed: int) -> Task:
        plan, rng = draft.plan, draft.plan.rng
        needed = dict.fromkeys([*(run.step.tool for run in plan.runs), *draft.offered])
        is_by_index = self.starts or self.recipe.hold_out
        return Task(
            id=digest(self.domain.name, self.recipe.seed, index, retry),
            index=index,
            split=self.split(index) if is_by_index else split_of(_family(draft), self.recipe.splits),
            domain=self.domain.name,
            scenario=plan.scenario,
            seed=seed,
            actor=plan.actor,
            persona=choose_persona(rng, self.domain, plan.scenario, plan.actor),
            closing=rng.random() < 0.3,
            tools=self._distractors.shown(needed, plan.hidden_tools, rng),
            requests=draft.requests,
        )


def _count(draft: Draft) -> int:
    return sum(not request.amends for request in draft.requests)


def _family(draft: Draft) -> list[tuple[Kind, list[str]]]:
    tools = {run.step.id: run.step.tool for run in draft.plan.runs}
    return [(request.kind, [tools[goal.step] for goal in request.goals]) for request in draft.requests]
