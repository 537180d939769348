"""Making one request of a given kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from turnwright.domains.diffs import held_in, mismatches
from turnwright.domains.english import plural
from turnwright.domains.json_values import leaves, values_in
from turnwright.domains.state import is_table
from turnwright.domains.tools import Tool
from turnwright.domains.world import World
from turnwright.generators.planning import plausibility
from turnwright.generators.planning.answers import choose_answer, details_of
from turnwright.generators.planning.bindings import bind
from turnwright.generators.planning.plan import (
    BoundCall,
    DeadEnd,
    Manner,
    NoneFits,
    Picking,
    Plan,
    Purpose,
    StepRun,
    Subject,
)
from turnwright.schemas.base import Kind
from turnwright.schemas.tasks import Answer, Goal, Mention, Request, Source, nested

_MANNERS: dict[Kind, Manner] = {"direct": "told", "lookup": "described", "followup": "earlier"}


@dataclass(frozen=True)
class TaskDraft:
    """A task so far. `recent` are the records that a follow-up can call "that one"."""

    plan: Plan
    requests: tuple[Request, ...] = ()
    recent: tuple[Subject, ...] = ()
    next_workflow: str = ""  # the only one that may make the next request

    def with_request(self, plan: Plan, kind: Kind, **fields: Any) -> "TaskDraft":
        """One more request, which takes the steps and facts that `plan` has gained."""
        steps = tuple(run.step for run in plan.runs[len(self.plan.runs) :])
        facts = plan.facts[len(self.plan.facts) :]
        request = Request(kind=kind, steps=steps, facts=facts, changes=plan.world.changes(), **fields)
        return TaskDraft(plan, (*self.requests, request))

    @property
    def length(self) -> int:
        """A change of mind counts as one request."""
        return sum(not request.amends for request in self.requests)

    @property
    def family(self) -> list[tuple[Kind, list[str]]]:
        """Each request's kind and goal tools."""
        tools = {run.step.id: run.step.tool for run in self.plan.runs}
        return [(request.kind, [tools[goal.step] for goal in request.goals]) for request in self.requests]

    @property
    def offered(self) -> list[str]:
        """The tools that the agent speaks of, and so must be shown."""
        return [name for request in self.requests if request.topic for name in request.topic.slots.get("tools", ())]

    def revised(self, **fields: Any) -> "TaskDraft":
        """With these fields of the last request changed."""
        return replace(self, requests=(*self.requests[:-1], self.requests[-1].model_copy(update=fields)))


def extend(draft: TaskDraft, kind: Kind, tools: Sequence[Tool]) -> TaskDraft:
    """The draft with one more request, whose goals are these tools, after any that they need first. Raises DeadEnd."""
    draft, plan = begin(draft, tools[0])
    bounds: list[BoundCall] = []
    for tool in tools:
        purpose = _beside(bounds, tool) if bounds else Purpose(_MANNERS.get(kind, "any"))
        bounds.append(bind_goal(draft, plan, tool, purpose))
        _require_kind(kind, bounds[-1])
    return carry_out(draft, plan, kind, bounds)


def begin(draft: TaskDraft, tool: Tool) -> tuple[TaskDraft, Plan]:
    """The draft after any writes that the tool needs first, and a plan on which to work out the next request."""
    for name in draft.plan.graph.nodes[tool.name].after:
        if all(run.step.tool != name for run in draft.plan.runs):
            draft = extend(draft, "direct", [draft.plan.domain.tools[name]])
    return draft, draft.plan.fork()


def new_goal(
    draft: TaskDraft, tool: Tool, manner: Manner = "any", to_work: bool = True
) -> tuple[TaskDraft, Plan, BoundCall]:
    """As `begin`, with the request's one goal bound and not yet run."""
    draft, plan = begin(draft, tool)
    return draft, plan, bind_goal(draft, plan, tool, Purpose(manner), to_work)


def bind_goal(draft: TaskDraft, plan: Plan, tool: Tool, purpose: Purpose, to_work: bool = True) -> BoundCall:
    plan.refused_statuses = plan.refused_statuses_of(tool) if plan.refused_statuses_of and to_work else frozenset()
    plan.focus, plan.compared = draft.recent if purpose.manner == "earlier" else (), ()
    plan.met = met = plausibility.just_met(draft.requests, draft.plan.runs)
    bound = bind(plan, tool, purpose)
    bound.reads, plan.refused_statuses, plan.met = plan.compared, frozenset(), ()
    plausibility.check_mentions(met, bound)
    bound.after += plan.precautions(plan, bound) if plan.precautions else ()
    return bound


def picked_goal(draft: TaskDraft, tool: Tool, picking: Picking) -> tuple[TaskDraft, Plan, BoundCall]:
    """A goal of which one record is picked from among several."""
    draft, plan = begin(draft, tool)
    plan.picking = picking
    bound = bind_goal(draft, plan, tool, Purpose("described"))
    if not any(mention.choice for mention in nested(bound.mentions)):
        raise DeadEnd(f"{tool.name} takes no record that is one of several")
    return draft, plan, bound


def carry_out(draft: TaskDraft, plan: Plan, kind: Kind, bounds: Sequence[BoundCall]) -> TaskDraft:
    """Run the goals of a request whose look-ups are in `plan`."""
    before_goals = plan.world.fork()
    goals: list[Goal] = []
    for bound in bounds:
        earlier, run = plan.runs, plan.run(bound)
        if run.step.effect == "login" or (kind == "parallel" and run in earlier):
            raise DeadEnd(f"{bound.tool.name} is not something to ask for here")
        plausibility.check_call(earlier, run, bound, plan.graph.nodes[bound.tool.name].after)
        goal, recent = _goal(draft, plan, bound, run, goals[0] if goals and bounds[0].tool is bound.tool else None)
        if kind == "direct" and any(answer.about for answer in goal.answers):
            raise DeadEnd("picking one record out of a list is a look-up")
        goals.append(goal.model_copy(update={"reads": bound.reads}))
    if kind == "parallel":
        _require_independent(before_goals, plan, bounds)

    nouns = [subject.noun for subject in recent]  # after a transfer, "that account" could be either
    earlier_ones = (recalled(one, run) for one in recent if len(goals) == 1 and nouns.count(one.noun) == 1)
    extended = draft.with_request(plan, kind, goals=goals)
    return replace(extended, recent=tuple(subject for subject in earlier_ones if subject.source.step))


def _goal(
    draft: TaskDraft, plan: Plan, bound: BoundCall, run: StepRun, twin: Goal | None
) -> tuple[Goal, list[Subject]]:
    """The goal, and the records that it leaves open for a follow-up."""
    if run.step.effect == "read":
        stale = plausibility.stale_fields(draft.requests, draft.plan.runs)
        answer, element = _sole_answer(plan, run) or choose_answer(
            plan, bound, run, stale, twin.answers[0] if twin else None
        )
        plausibility.check_answer(draft.requests, answer)
        goal = Goal(step=run.step.id, mentions=bound.mentions, answers=(answer,))
        return goal, bound.records + ([element] if element else [])
    goal = Goal(step=run.step.id, mentions=bound.mentions, details=details_of(plan, run))
    return goal, [] if bound.tool.term.does("remove") else _created(goal, run) or bound.records


def _sole_answer(plan: Plan, run: StepRun) -> tuple[Answer, None] | None:
    """Where a result holds one thing: the number of records in a table, or the id that the tool is named for."""
    if not isinstance(run.result.value, dict) or len(run.result.value) != 1:
        return None
    ((name, value),) = run.result.value.items()
    if value and is_table(value):
        source = Source(kind="computation", step=run.step.id, path=(name,))
        return Answer(
            field=plural(held_in(name, plan.domain.glossary)), form="count", value=len(value), source=source
        ), None
    term = plan.glossary.field(name)
    is_its_purpose = term.is_id and plan.glossary.tool(run.step.tool).words[-len(term.words) :] == term.words
    if is_its_purpose and isinstance(value, str | int) and not plan.actors and name not in plan.domain.hints.hidden:
        source = Source(kind="result", step=run.step.id, path=(name,))
        return Answer(field=name, form="value", value=value, source=source), None
    return None


def _require_kind(kind: Kind, bound: BoundCall) -> None:
    described = any(mention.how in ("description", "relation") for mention in nested(bound.mentions))
    main = [*bound.mentions, *(outer for mention in bound.mentions[:1] for outer in mention.within)]
    if (kind == "lookup" and not described) or (kind == "followup" and all(m.how != "earlier" for m in main)):
        is_sure = kind == "followup" and not any(mention.how == "earlier" for mention in nested(bound.mentions))
        raise (NoneFits if is_sure else DeadEnd)(f"{bound.tool.name} takes no record that makes a {kind} request")


def _beside(others: Sequence[BoundCall], tool: Tool) -> Purpose:
    """A second call of one tool shares the first's values and takes another record, in the same manner."""
    first = others[0]
    if tool is not first.tool or (not first.records and tool.sounds_like_a_read and first.mentions):
        return Purpose()
    if not first.records:
        raise DeadEnd(f"{tool.name} takes no record to vary")
    shared = {
        subject.mention.parameter: subject
        for subject in first.subjects
        if subject.mention and subject is not first.records[0] and (not subject.noun or subject.mention.owned)
    }
    told = all(mention.how in ("id", "value") for mention in first.mentions)
    return Purpose("told" if told else "described", given=shared, taken=tuple(o.records[0].value for o in others))


def _require_independent(world: World, after: Plan, bounds: Sequence[BoundCall]) -> None:
    works_backwards = all(world.call(bound.tool.name, bound.arguments).ok for bound in reversed(bounds))
    if not works_backwards or mismatches(after.world.changes(), world.changes(), after.domain.hints):
        raise DeadEnd("the order of the calls matters")


def _created(goal: Goal, run: StepRun) -> list[Subject]:
    return [
        Subject(new, detail.source, Mention(parameter="", how="id", noun=noun, value=new), noun)
        for noun, new in run.result.new_ids
        for detail in goal.details
        if detail.value == new
    ]


def recalled(subject: Subject, goal: StepRun) -> Subject:
    """The subject as a later request sees it: "that order", known from a result."""
    assert subject.mention
    source = Source(kind="result", step=subject.source.step, path=subject.source.path)
    echoes = [path for path, value in leaves(goal.result.value) if value == subject.value]
    if source.step is None and echoes:
        source = Source(kind="result", step=goal.step.id, path=echoes[0])
    # Once it is renamed or sold, it is no longer "the available pet Milo".
    replaced = [value for change in goal.result.changes for value in values_in(change.before)]
    where = {} if any(value in replaced for value in subject.mention.where.values()) else subject.mention.where
    mention = subject.mention.model_copy(
        update={"how": "earlier", "noun": subject.noun, "where": where, "choice": None}
    )
    return subject._replace(source=source, mention=mention)
