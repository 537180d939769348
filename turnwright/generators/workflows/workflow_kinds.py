"""The kinds of request that a profile's workflows give: as they are recorded, or with something happening around them.

`drawn` picks which workflow makes a request, and how long it is tried, so that easy cases don't crowd out the others.

The graph sampler's ways are mixed in for the tools and kinds that no workflow gives. It obeys rules, but can't read a
policy or a tool's behaviour, so `with_draft` allows it fewer tools than it gets with no profile.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from turnwright.domains.domain import Domain
from turnwright.domains.interpreter import CodeError, NoRecord, Skipped
from turnwright.domains.json_values import value_at
from turnwright.domains.preflight import uncovered_sentences, unread_sentences
from turnwright.domains.recipe_hints import editable_copy
from turnwright.domains.sources.source_domain import SourceDomain
from turnwright.domains.tools import Tool
from turnwright.generators.kinds import clarifications, no_call_requests, tool_failures
from turnwright.generators.kinds.catalog import KINDS, KindSpec, Way
from turnwright.generators.planning.plan import BoundCall, DeadEnd, NoneFits
from turnwright.generators.planning.task_draft import TaskDraft
from turnwright.generators.real_mix import RealMix, shuffled
from turnwright.generators.workflows.recorder import ANY, Unwanted, Wanted, WorkflowRun, record
from turnwright.generators.workflows.workflow_checks import Repeated
from turnwright.generators.workflows.workflow_tests import ENOUGH
from turnwright.profiles.tool_graph import Node, ToolGraph
from turnwright.schemas.base import Kind
from turnwright.schemas.profile import Workflow
from turnwright.schemas.tasks import Goal

WORKFLOWS = 3  # tried for one request
SKIPS = 4  # of one workflow, after which this user is taken not to suit it
MAX_OTHERS = 16  # runs of one workflow that come out as another request than the one wanted
MISLEADING_AFTER = 3  # trial runs with the same facts, none of which gave the request that is wanted
NEAR_MISSES = 0.2  # the most that the policy's workflows get, of the requests that a job gives too

# Those that a workflow's own code decides. The others are built around its requests.
WRITTEN_KINDS: tuple[Kind, ...] = ("direct", "lookup", "question", "parallel", "compare", "clarify", "refuse")

_SERVED: tuple[Kind, ...] = ("direct", "lookup", "question", "compare", "parallel")
_ONE_WRITE: tuple[Kind, ...] = ("direct", "lookup")

Transform = Callable[[TaskDraft, WorkflowRun], TaskDraft]


def workflow_kinds(domain: Domain, graph: ToolGraph, mix: RealMix | None = None) -> dict[Kind, KindSpec]:
    recorded = _recorded_kinds(graph, mix)
    if not graph.draft:
        return recorded
    nodes, is_trusted = graph.draft.nodes, is_self_contained(domain)
    uncovered = {name for name, node in graph.nodes.items() if node.kinds}
    # "That one" can only point at a record of a request that the graph sampler has made itself.
    follows = is_trusted and any("followup" in node.kinds for node in nodes.values())

    def goals(ways: Collection[Way], among: Collection[str]) -> int:
        return sum(any(way.suits(nodes[name], domain.tools[name]) for way in ways) for name in among)

    def mixed(kind: Kind, own: KindSpec) -> KindSpec:
        drafted, covered = KINDS[kind], goals(own.ways, nodes)
        if kind in ("followup", "chat"):
            return drafted if follows or (kind == "chat" and is_trusted) else own
        needs, ways = own.needs, drafted.ways
        # Words that were guessed from a spec are too poor to stand beside a workflow's for the same tool.
        if not covered and (is_trusted or (domain.has_an_author and kind in WRITTEN_KINDS)):
            return KindSpec(own.share, needs, tuple(replace(way, leads=way.leads and follows) for way in ways))
        # Each tool gets about the same share. What happens around a request has more forms in the graph sampler.
        among = nodes if is_trusted and kind not in WRITTEN_KINDS else uncovered
        scale = goals(ways, among) / max(covered, 1) / sum(way.weight for way in ways)
        filling = (
            replace(way, suits=partial(_suits, way, among), weight=way.weight * scale, leads=False)
            for way in ways
            if scale and (way.aimed or among is nodes)
        )
        share = own.share if covered else own.share * len(uncovered) / len(nodes)  # or a few tools would fill it all
        leading = (replace(way, only_leads=True) for way in ways if way.leads and follows and covered)
        written = (replace(way, leads=way.leads and not follows) for way in own.ways)
        return KindSpec(share, needs, (*written, *filling, *leading))

    return {kind: mixed(kind, own) for kind, own in recorded.items()}


def _suits(way: Way, among: Collection[str], node: Node, tool: Tool) -> bool:
    return tool.name in among and way.suits(node, tool)


def _recorded_kinds(graph: ToolGraph, mix: RealMix | None) -> dict[Kind, KindSpec]:
    def way(
        kinds: Collection[Kind], transform: Transform | None = None, only: Callable[[Tool], bool] = bool
    ) -> tuple[Way, ...]:
        names = {
            tool: [name for kind in kinds for name in node.workflows.get(kind, ())]
            for tool, node in graph.nodes.items()
        }
        make = partial(_request, names, cache(partial(_wanted, graph, (*kinds,))), transform, mix)
        goals = {tool for tool in names if names[tool]}
        return (
            Way(
                make,
                lambda _, tool: tool.name in goals and only(tool),
                sure=True,
                leads=not transform,
                by_workflow=True,
            ),
        )

    # Where there is a hand-off, that is what an agent does with a request that it has no tool for.
    hands_off = any("unsupported" in node.workflows for node in graph.nodes.values())
    chats = (no_call_requests.about_the_date, no_call_requests.a_sum)
    return {
        "direct": KindSpec(10, "a workflow that writes only what the user said", way(["direct"])),
        "lookup": KindSpec(26, "a workflow that looks a record up, and writes", way(["lookup"])),
        "question": KindSpec(15, "a workflow that answers a question", way(["question"])),
        "parallel": KindSpec(8, "a workflow that makes several writes", way(["parallel"])),
        "followup": KindSpec(
            0, "room for two requests, and two workflows for one record", way(_SERVED, _as_a_followup)
        ),
        "compare": KindSpec(7, "a workflow that picks a record with best()", way(["compare"])),
        "clarify": KindSpec(9, "a workflow that calls inquire()", way(["clarify"])),
        "change": KindSpec(
            2, "a write that is confirmed first", way(_ONE_WRITE, _called_off, lambda tool: tool.hints.confirm)
        ),
        "refuse": KindSpec(10, "a workflow that calls refuse()", way(["refuse"])),
        "unsupported": KindSpec(
            3,
            "a hand-off or a write",
            way(["unsupported"]) if hands_off else way(_ONE_WRITE, partial(_without_its_tools, graph)),
        ),
        "chat": KindSpec(
            0, "something to ask that no tool is about", tuple(Way(one, lambda *_: True, aimed=False) for one in chats)
        ),
        "recover": KindSpec(4, "a workflow that is served", way(_SERVED, _with_a_fault)),
        "mistake": KindSpec(2, "a workflow that makes one write", way(_ONE_WRITE, _with_a_mistake)),
    }


def _wanted(graph: ToolGraph, kinds: Collection[Kind], tool: str) -> Wanted:
    """Which facts the user gives mostly decides the kind: a rank makes a comparison, and two ids make two writes."""
    trials = Counter(
        (name, facts, node.name == tool and kind in kinds)
        for node in graph.nodes.values()
        for kind, given in node.facts.items()
        for name, facts in zip(node.workflows[kind], given, strict=True)
    )
    others = ((name, facts) for (name, facts, _), count in trials.items() if count >= MISLEADING_AFTER)
    return Wanted(kinds, {other for other in others if not trials[*other, True]})


def _request(
    names: dict[str, list[str]],
    wanted: Callable[[str], Wanted],
    transform: Transform | None,
    mix: RealMix | None,
    draft: TaskDraft,
    tool: Tool,
) -> TaskDraft:
    def made(run: WorkflowRun) -> TaskDraft | None:
        if run.draft.requests[-1].kind in wanted(tool.name).kinds and any(
            example.tool == tool.name for example in run.examples
        ):
            return transform(draft, run) if transform else run.draft
        return None

    cause = f"no workflow gives such a request for {tool.name} here"
    if not (seen := [name for name in names[tool.name] if draft.next_workflow in ("", name)]):
        raise NoneFits(cause)
    weights = mix.workflows(wanted(tool.name).kinds, tool.name, seen) if mix else None
    return drawn(draft, seen, made, cause, wanted(tool.name), weights)


def _as_a_followup(before: TaskDraft, run: WorkflowRun) -> TaskDraft:
    """It is about a record that the request before it was about."""

    def looked_up(draft: TaskDraft) -> set[str]:
        goals = {goal.step for goal in draft.requests[-1].goals}
        logins = {one.step.id for one in draft.plan.runs if one.step.effect == "login"}
        return {
            str(value_at(one.step.arguments, binding.path))
            for one in draft.plan.runs
            for binding in one.step.bindings
            if one.step.id in goals and binding.source.step not in (None, *logins)
        }

    if not before.requests or not looked_up(before) & looked_up(run.draft):
        raise DeadEnd("it is about another record than the request before it")
    return run.draft.revised(kind="followup")


def _called_off(_: TaskDraft, run: WorkflowRun) -> TaskDraft:
    draft = run.draft.revised(kind="change", withdrawn=True)
    draft.plan.world = run.untouched
    return clarifications.never_mind(draft, draft.plan.fork())


def _with_a_fault(_: TaskDraft, run: WorkflowRun) -> TaskDraft:
    return tool_failures.with_a_passing_fault(run.draft.revised(kind="recover"))


def _with_a_mistake(_: TaskDraft, run: WorkflowRun) -> TaskDraft:
    plan, example = run.draft.plan.fork(), run.examples[0]
    plan.world = run.untouched
    slip = tool_failures.harmless_slip(plan, BoundCall(plan.domain.tools[example.tool], example.arguments))
    return tool_failures.with_the_slip(run.draft.revised(kind="mistake"), example.tool, slip)


def _without_its_tools(graph: ToolGraph, before: TaskDraft, run: WorkflowRun) -> TaskDraft:
    """The agent is shown no tool that changes the same tables, since any of them might do in its place."""
    plan, request, (example,) = before.plan.fork(), run.draft.requests[-1], run.examples
    assert example.result and request.wording
    if any(binding.source.kind == "computation" for step in request.steps for binding in step.bindings):
        raise DeadEnd("the agent could still work out a part of it")
    tables = {str(change.path[0]) for change in example.result.changes}
    hidden = {example.tool} | {
        name
        for name, node in graph.nodes.items()
        if not tables.isdisjoint(node.changes)
        or ((node.problem or node.kinds) and not plan.domain.tools[name].sounds_like_a_read)
    }
    wanted = BoundCall(plan.domain.tools[example.tool], example.arguments)
    step = no_call_requests.step_without_tools(plan, wanted, hidden, request.facts)
    wording = request.wording.model_copy(update={"proposal": (), "proposed": (), "outcome": ()})
    return before.with_request(plan, "unsupported", goals=(Goal(step=step.id),), declined=True, wording=wording)


def in_order(seen: Sequence[str], workflows: Mapping[str, Workflow], rng: random.Random) -> list[str]:
    """`seen` has a workflow's name for each of its trials that gave such a request.

    A long policy has more workflows than there are jobs, and each serves only what is close to its own refusal.
    """
    weights: dict[str, float] = {**Counter(seen)}
    near = sum(weight for name, weight in weights.items() if workflows[name].sentence)
    if 0 < near < len(seen):
        scale = min(1, (len(seen) - near) / near * NEAR_MISSES / (1 - NEAR_MISSES))
        weights = {name: weight * (scale if workflows[name].sentence else 1) for name, weight in weights.items()}
    return shuffled(weights, rng)


def drawn(
    draft: TaskDraft,
    seen: Sequence[str],
    made: Callable[[WorkflowRun], TaskDraft | None],
    cause: str,
    wanted: Wanted = ANY,
    weights: Mapping[str, float] | None = None,
) -> TaskDraft:
    """What `made` gives for the first run that it accepts. The rarer that was in a workflow's trials, the more runs."""
    profile = draft.plan.domain.profile
    assert profile
    rng = draft.plan.rng
    first, *rest = shuffled(weights, rng) if weights else in_order(seen, profile.workflows, rng)
    # If a user's records don't suit a job, the policy's workflows will only refuse that user.
    is_a_job = not profile.workflows[first].sentence
    for name in [first, *(name for name in rest if not (is_a_job and profile.workflows[name].sentence))][:WORKFLOWS]:
        skips, others = SKIPS, min(math.ceil(2 * ENOUGH / seen.count(name)), MAX_OTHERS)
        while skips > 0 and others > 0:
            try:
                if extended := made(record(draft, name, profile.workflows[name], wanted=wanted)):
                    return extended
                others -= 1
            except Unwanted:
                others -= 1
            except (CodeError, Skipped, DeadEnd) as error:
                skips -= SKIPS // 2 if isinstance(error, NoRecord | Repeated) else 1
                cause = f"the workflow {name}: {error}"
    raise NoneFits(cause)


def is_self_contained(domain: Domain) -> bool:
    """Whether its author has put all of a policy in code, so that a request that runs is as sound as a workflow's."""
    is_coded = domain.has_an_author and bool(domain.rules and domain.citations)
    return is_coded and not (uncovered_sentences(domain) or unread_sentences(domain))


def with_draft(domain: Domain, graph: ToolGraph, explore: Callable[[Domain], ToolGraph]) -> ToolGraph:
    """The workflows' graph, with the graph sampler's own if there is a gap for that to fill."""
    allowed = editable_copy(domain)
    allowed.tools = {name: tool for name, tool in domain.tools.items() if not _objection(domain, name)}
    unused = [node for node in graph.nodes.values() if node.problem]
    given = {kind for node in graph.nodes.values() for kind in node.workflows}
    has_gaps = any(node.name in allowed.tools and not domain.tools[node.name].hints.login for node in unused)
    lacks_kinds = domain.has_an_author and not given.issuperset(WRITTEN_KINDS)
    if allowed.tools and (has_gaps or lacks_kinds or is_self_contained(domain)):
        graph.draft = draft = explore(allowed)
        for node in unused:
            if drafted := draft.nodes.get(node.name):
                node.effect, node.problem, node.kinds = drafted.effect, drafted.problem, drafted.kinds
        for edge in (edge for edge in draft.edges if graph.nodes[edge.target].kinds):
            graph.add(edge)
        for name in (name for name in domain.tools if name not in draft.nodes):
            draft.nodes[name] = Node(name=name)
    for node in (node for node in unused if node.problem):
        node.problem = f"no workflow calls it, and {_objection(domain, node.name) or node.problem}"
    graph.notes += (f"{node.name} is in no task: {node.problem.rstrip('.')}." for node in unused if node.problem)
    return graph


def _objection(domain: Domain, name: str) -> str | None:
    """Why the graph sampler may not call a tool."""
    assert domain.profile
    if (entry := domain.profile.tools.get(name)) and entry.effect in ("handoff", "scratchpad"):
        return "nobody asks for it by name"
    if isinstance(domain, SourceDomain) and name in domain.left_out:
        return f"a draft leaves it out: {domain.left_out[name]}"
    if domain.profile.usage and not domain.has_an_author:
        return "the traces show no job for it"
    unenforced = uncovered_sentences(domain)
    restrictions = (one.sentence for one in domain.profile.policy if name in one.tools and one.sentence in unenforced)
    return next((f"no code enforces {sentence!r}" for sentence in restrictions), None)
