"""The task at each index. It depends only on the domain, the recipe's task settings and that index.

The index fixes the split and the kinds of request, and rotates the first goal through the tools. Users are tried until
`TaskComposer` can make those requests for one, and the task passes its self-test. Users are hashed into splits before
any sampling, so none is in two.

With traces, `RealMix` weights the kinds, the goals and the number of requests.

`AimedSampler` adds the recipe's `target`, `only_split` and `helpful_errors`. Only the train split is aimed or eased, so
a run's held-out tasks are those that it would have had anyway.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from turnwright.domains.cached_world import SharedCache
from turnwright.domains.determinism import many_calls
from turnwright.domains.domain import Domain
from turnwright.domains.english import singular, words
from turnwright.domains.json_values import leaves
from turnwright.errors import InputError, suggestion
from turnwright.generators.kinds.catalog import KINDS
from turnwright.generators.kinds.refused_requests import learn_refusals
from turnwright.generators.planning.plan import DeadEnd
from turnwright.generators.planning.planner import Planner, Start, UserPicker, at_fraction, split_of
from turnwright.generators.planning.task_draft import TaskDraft
from turnwright.generators.real_mix import Option, RealMix, shuffled
from turnwright.generators.selftest import self_test
from turnwright.generators.task_composer import TRIES_PER_GOAL, GoalPool, KindMix, RequestSpec, TaskComposer
from turnwright.generators.trial_cache import TrialCache
from turnwright.generators.workflows.workflow_kinds import workflow_kinds
from turnwright.profiles.tool_graph import ToolGraph
from turnwright.schemas.base import Kind, Split, digest, rng_for, seed_of
from turnwright.schemas.domain_settings import Focus
from turnwright.schemas.profile import parse_workflow
from turnwright.schemas.recipe import Recipe
from turnwright.schemas.results import outlines
from turnwright.schemas.tasks import Task
from turnwright.simulators.personas import choose_persona

MAX_SHOWN_WHOLE = 32
DEFAULT_DISTRACTORS = 12
_NAME_WEIGHT = 3

ACTORS_TO_TRY = 60
RELAX_AFTER = 15  # actors, after which a request that none of them could make gives way to another kind
RELAX_WORKFLOWS_AFTER = 5  # each of their tries is several runs already
LONG_TASK = 6  # requests, above which starting again with another actor costs too much
MIN_TO_SPLIT = 10  # with fewer actors or scenarios than this, families of tasks are split instead
_SILVER = 0.41421356237309515  # a step that spreads indices evenly over [0, 1)

ATTEMPTS = 45  # actors; after each third of them, less of the structure is asked for
PLAIN_RETRY = 4  # every so many tries at an index, the task is not aimed, in case its focus has run dry
DRAWS_FOR_A_SPLIT = 200
_GOLDEN = 0.6180339887498949  # a step that keeps even a short run close to the shares


class Sampler:
    def __init__(self, domain: Domain, graph: ToolGraph, recipe: Recipe) -> None:
        self.domain, self.graph, self.recipe = domain, graph, recipe
        for name in (name for name in recipe.must_call_any if name not in domain.tools):
            raise InputError(f"must_call_any names {name!r}, which is no tool.{suggestion(name, [*domain.tools])}")
        self.planner = Planner(domain, graph.draft or graph)
        self.planner.shared = SharedCache()
        trials = TrialCache(domain, graph.to_json(), recipe.exclude)
        learn_refusals(self.planner, trials)
        has_workflows = bool(domain.profile and domain.profile.workflows)
        self._real = RealMix(domain, graph)
        catalog = workflow_kinds(domain, graph, self._real) if has_workflows else KINDS
        self._relax_after = RELAX_WORKFLOWS_AFTER if has_workflows else RELAX_AFTER
        self._users = UserPicker(domain) if has_workflows and domain.actor else None
        self._goal_pool = GoalPool(self.planner, trials, recipe.hold_out, catalog, self._real)
        self._excluded = {*map(str, recipe.exclude)}
        self.planner.starts = [start for start in self.planner.starts if str(start[1]) not in self._excluded]
        if not self.planner.starts:
            raise InputError("`exclude` leaves no user.")
        self._distractors = Distractors(domain, recipe.distractors)
        asked = recipe.kinds or {kind: entry.share for kind, entry in catalog.items()}
        asked = {kind: weight for kind, weight in asked.items() if weight}
        self.weights = {kind: weight for kind, weight in asked.items() if self._gives(kind, for_test=True)}
        self.weights = self.weights if recipe.kinds else self._real.kinds(self.weights, asked)
        lacking = [kind for kind in asked if kind not in self.weights]
        if recipe.requests.max < 2 and not recipe.kinds:
            lacking = [kind for kind in lacking if kind != "followup"]
        self.lacking = {
            kind: f"This domain gives no {kind} requests: they need {catalog[kind].needs}." for kind in lacking
        }
        self.notes = [*graph.notes, *self.lacking.values()]
        if self._real.lacking:
            self.notes.append(f"The traces call these tools, and no task does: {', '.join(self._real.lacking)}.")
        if not self.weights:
            raise InputError(f"No task can be made for {domain.name}. {' '.join(self.notes[:6])}")
        jobs = {name for name, node in graph.nodes.items() if node.workflows and node.effect == "write"}
        self._composer = TaskComposer(self._goal_pool, recipe, self.weights, jobs)
        self._mixes = {for_test: self._mix(for_test) for for_test in (True, False)}
        if not self._mixes[True].followups_fit:
            self.notes.append("The share of followup requests falls short, since each needs another request before it.")
        self.starts: dict[Split, list[Start]] = {}
        for scenario, actor in self.planner.starts if len(self.planner.starts) >= MIN_TO_SPLIT else ():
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
            fixed = attempt < self._relax_after * 2 // 3
            turn = index + retry + self.recipe.seed if attempt < self._relax_after * 2 else rng.randrange(2**30)
            first = RequestSpec(kinds[0], kinds[1:2] == ["followup"], for_test, turn, fixed)
            starts = self.starts.get(self.split(index))
            if self._users and attempt < self._relax_after * 2:
                starts = [self._users.for_requests(len(kinds), starts or self.planner.starts, rng)]
            draft = TaskDraft(self.planner.plan(rng, starts, seed))
            # Few scenarios may suit the goal.
            if attempt % 2 and (option := next(self._composer.options(draft, first), None)):
                draft = TaskDraft(self.planner.plan(rng, self.planner.suiting(option[1].name, starts), seed))
            try:
                draft = self._composer.whole(
                    draft, kinds, first, attempt >= self._relax_after or len(kinds) > LONG_TASK
                )
                task = self._finish(draft, index, retry, seed)
                self_test(self.domain, task)
                return task
            except DeadEnd as dead_end:
                causes[str(dead_end)] += 1
            if attempt >= self._relax_after and self._composer.lacks(()):
                kinds = self._mixes[for_test].kinds(rng.randrange(2**30))  # these kinds may not allow the shape
        raise DeadEnd(causes.most_common(1)[0][0])

    def _gives(self, kind: Kind, for_test: bool) -> bool:
        return bool(self._goal_pool.ways(kind, for_test)) and (kind != "followup" or self.recipe.requests.max > 1)

    def _mix(self, for_test: bool) -> KindMix:
        weights = {kind: weight for kind, weight in self.weights.items() if self._gives(kind, for_test)}
        if not weights:
            raise InputError("hold_out leaves no request for the train split.")
        plain: list[Kind] = ["direct", "lookup", "question"]
        wanted = [kind for kind in (*plain, "compare", "clarify") if kind in weights]
        choices = ([kind for kind in kinds if self._can_lead(kind, for_test)] for kinds in (wanted, plain))
        leading = next(filter(None, choices), plain) if "followup" in weights else plain
        limits = self.recipe.requests
        least = min(max(limits.min, self.recipe.shape.writes.min), limits.max)
        return KindMix(weights, leading, range(least, limits.max + 1), self.recipe.seed, self._real.lengths())

    def _can_lead(self, kind: Kind, for_test: bool) -> bool:
        return any(
            self._goal_pool.leads(way, tool)
            for way in self._goal_pool.ways_at(kind, for_test, leads=True)
            for tool in self._goal_pool.goals(kind, way, 0, for_test)
        )

    def _require_the_shape(self) -> None:
        """Say at once if the recipe asks for what the domain can't give."""
        if self._composer.is_shaped:
            for index in range(3):
                try:
                    self.task(index)
                    return
                except DeadEnd as dead_end:
                    cause = str(dead_end)
            raise InputError(f"No task of {self.domain.name} fits the recipe's shape and must_call_any: {cause}.")

    def _finish(self, draft: TaskDraft, index: int, retry: int, seed: int) -> Task:
        plan, rng = draft.plan, draft.plan.rng
        if any(request.final for request in draft.requests[:-1]):
            raise DeadEnd("a request follows a hand-off")
        shown = leaves([[run.step.arguments, run.result.value] for run in plan.runs]) if self._excluded else ()
        if any(str(value) in self._excluded or not self._excluded.isdisjoint(path) for path, value in shown):
            raise DeadEnd("it shows a record that `exclude` names")
        needed = dict.fromkeys([*(run.step.tool for run in plan.runs), *draft.offered])
        is_by_index = self.starts or self.recipe.hold_out
        return Task(
            id=digest(self.domain.name, self.recipe.seed, index, retry),
            index=index,
            split=self.split(index) if is_by_index else split_of(draft.family, self.recipe.splits),
            domain=self.domain.name,
            scenario=plan.scenario,
            seed=seed,
            actor=plan.actor,
            persona=choose_persona(rng, self.domain, plan.scenario, plan.actor),
            closing=rng.random() < 0.3 and not draft.requests[-1].final,
            tools=self._distractors.shown(needed, plan.hidden_tools, rng),
            requests=draft.requests,
        )


class AimedSampler(Sampler):
    focuses: Sequence[Focus] = ()  # none while the plain sampler checks the recipe

    def __init__(self, domain: Domain, graph: ToolGraph, recipe: Recipe) -> None:
        if (only := recipe.only_split) and not recipe.splits.get(only):
            raise InputError(f"`splits` gives the {only} split no share, so it has no tasks.")
        super().__init__(domain, graph, recipe)
        if only and not self._has_tasks_in(only):
            raise InputError(f"{domain.name} has no task in the {only} split. Give it a larger share in `splits`.")
        own = [focus for focus in recipe.target if focus.domain in ("", domain.name)]
        self.focuses = [focus for focus in own if self._can_give(focus)]
        names = (focus.name for focus in own if focus not in self.focuses)
        if lost := dict.fromkeys(name for name in names if name not in self.lacking):  # which has a note already
            self.notes.append(f"The target names requests that this recipe doesn't give: {', '.join(lost)}.")

    def split(self, index: int) -> Split:
        only = self.recipe.only_split
        return only if only and (self.starts or self.recipe.hold_out) else super().split(index)

    def task(self, index: int, retry: int = 0) -> Task:
        focus = self._focus_at(index) if (retry + 1) % PLAIN_RETRY else None
        with many_calls():
            aimed = self.aimed(focus, index, retry) if focus else None
        task = aimed or self._plain(index, retry)
        share = self.recipe.helpful_errors
        if share and task.split == "train" and rng_for(task.seed, "errors").random() < share:
            return task.model_copy(update={"helpful_errors": True})
        return task

    def _plain(self, index: int, retry: int) -> Task:
        """Where families of tasks are split, a task's split is known only once it has been made."""
        only = self.recipe.only_split
        for draw in range(DRAWS_FOR_A_SPLIT):
            task = super().task(seed_of(index, draw) if draw else index, retry)
            if only in (None, task.split):
                return task.model_copy(update={"index": index}) if draw else task
        raise DeadEnd(f"no task that was drawn is in the {only} split")

    def _has_tasks_in(self, split: Split) -> bool:
        if self.starts or self.recipe.hold_out:
            return not self.starts or split in self.starts
        with suppress(DeadEnd):
            return bool(self._plain(0, 0))
        return False

    def _can_give(self, focus: Focus) -> bool:
        if focus.workflow:
            return bool(self._options(focus))
        kind, goal = focus.parts[-1]
        return kind in self.weights and (not goal or goal in self.domain.tools)

    def _options(self, focus: Focus) -> dict[Option, float]:
        options = self._real.options_of(focus.workflow)
        options = options or self._real.options_for(*parse_workflow(focus.workflow), focus.or_nearest)
        return {option: weight for option, weight in options.items() if option.kind in self.weights}

    def _as_requests(self, focus: Focus, rng: random.Random) -> Focus:
        """A workflow doesn't say what kind of request it is, so one that gives it is drawn."""
        option = shuffled(self._options(focus), rng)[0]
        needs = (*focus.needs, *sorted(option.lookups or ()))
        return focus.model_copy(update={"requests": (f"{option.kind}:{option.goal}",), "needs": needs})

    def _focus_at(self, index: int) -> Focus | None:
        if not self.focuses or self.split(index) != "train" or self.recipe.only_split not in (None, "train"):
            return None
        shares = {place: focus.share for place, focus in enumerate(self.focuses)}
        place = at_fraction(shares | {-1: max(1 - sum(shares.values()), 0)}, (index + 1) * _GOLDEN % 1)
        return self.focuses[place] if place >= 0 else None

    def aimed(self, focus: Focus, index: int, retry: int) -> Task | None:
        """A task of the train split that has the structure, if one can be made."""
        identity = (self.domain.name, self.recipe.seed, index, retry, focus.requests, focus.needs)
        rng, seed, starts = rng_for(*identity), seed_of(*identity), self.starts.get("train")
        workflow = focus.workflow if focus.workflow and self._real.options_of(focus.workflow) else ""
        focus = self._as_requests(focus, rng) if focus.workflow else focus
        goal = focus.parts[-1][1]
        for attempt in range(ATTEMPTS):
            relaxed = 3 * attempt // ATTEMPTS
            parts = (focus.shortened(1) if relaxed else focus).parts
            if relaxed == 2:  # any goal will do for what leads up to a follow-up
                parts = [*((kind, "") for kind, _ in parts[:-1]), parts[-1]]
            suiting = self.planner.suiting(goal, starts) if goal and attempt % 2 else starts
            with suppress(DeadEnd):
                draft = TaskDraft(self.planner.plan(rng, suiting, seed), next_workflow=workflow)
                draft = self._following(draft, parts, focus.needs)
                task = self._finish(draft, index, retry, seed).model_copy(update={"id": digest(*identity)})
                if task.split == "train":
                    self_test(self.domain, task)
                    return task
        return None

    def _following(self, draft: TaskDraft, parts: Sequence[tuple[Kind, str]], needs: Sequence[str]) -> TaskDraft:
        limits, composer = self.recipe.requests, self._composer
        for place, (kind, goal) in enumerate(parts, 1):
            leads = any(following == "followup" for following, _ in parts[place : place + 1])
            draft = self._with_request(draft, kind, goal, needs if place == len(parts) else (), leads)
        while draft.length < limits.max and (draft.length < limits.min or composer.lacks(draft.requests)):
            if not (longer := composer.extend_somehow(draft, False)):
                raise DeadEnd("no request can follow")
            draft = longer
        if draft.length > limits.max or composer.lacks(draft.requests):
            raise DeadEnd("it doesn't fit the recipe")
        return draft

    def _with_request(self, draft: TaskDraft, kind: Kind, goal: str, needs: Sequence[str], leads: bool) -> TaskDraft:
        rng, ways = draft.plan.rng, self._goal_pool.ways(kind, False)
        if any(way.only_leads for way in ways):
            ways = self._goal_pool.ways_at(kind, False, leads)
        options = [
            (way, tool)
            for way in ways
            if way.by_workflow or not draft.next_workflow
            if (tool := next(self._goal_pool.goals(kind, way, rng.randrange(2**30), False, [goal]), None))
        ]
        # Some ways end on another tool than the one that they start from.
        options = [(way, tool) for way, tool in options if tool.name == goal and way.aimed] or options
        if not options:
            raise DeadEnd(f"the train split has no {kind} request")
        for way, tool in rng.choices(options, [way.weight for way, _ in options], k=TRIES_PER_GOAL):
            with suppress(DeadEnd):
                extended = way.make(draft, tool)
                self._composer.require_allowed(extended, len(draft.requests), False)
                added = outlines(extended.requests)[len(draft.requests) :]
                has = {name for one in added for name in (one.goal, *one.tools, *one.edges)}
                if has.issuperset(filter(None, (goal, *needs))):
                    return extended
        raise DeadEnd(f"no {kind} request has this structure here")


class Distractors:
    """The tools that one conversation shows: those that it needs, and the ones most easily mistaken for them."""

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
