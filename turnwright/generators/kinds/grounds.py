"""What a rule or a tool looks at before it says no, and the reads that show an agent the same."""

from collections.abc import Iterator, Set
from contextlib import suppress

from turnwright.domains.paths import field_of, leaves
from turnwright.domains.records import records_in
from turnwright.domains.tools import Tool
from turnwright.domains.watching import Ground
from turnwright.generators.planning.binding import bind
from turnwright.generators.planning.fields import noun_for
from turnwright.generators.planning.plan import Aim, Bound, DeadEnd, Plan, Run, Subject


def showing(plan: Plan, bound: Bound, grounds: list[Ground], may_read: bool) -> tuple[str, ...] | None:
    """The steps whose results show all these grounds, with more reads if need be. None if nothing does."""
    if may_read:
        reading(plan, bound, {field for field, _ in grounds})
    current = _since_the_last_write(plan)
    steps = [next((run.step.id for run in current if one in _shown(run, bound)), "") for one in grounds]
    return tuple(dict.fromkeys(steps)) if steps and all(steps) else None


def reading(plan: Plan, bound: Bound, fields: Set[str]) -> list[str]:
    """Read those of these fields, of the call's records, that no current result shows. Returns the steps that do."""
    current = _since_the_last_write(plan) if fields else []
    unread, steps = fields, []
    for run in reversed(current):  # the latest is the likeliest to show them
        unread = unread and unread - {field for field, _ in _shown(run, bound)}
    for tool, aim in _readers(plan, bound) if unread else ():
        trial = plan.fork()  # a read that shows nothing must leave no login or fact behind
        with suppress(DeadEnd):
            run = trial.run(bind(trial, tool, aim))
            if shown := unread & {field for field, _ in _shown(run, bound)}:
                plan.become(trial)
                steps.append(run.step.id)
                if not (unread := unread - shown):
                    break
    return steps


def _since_the_last_write(plan: Plan) -> list[Run]:
    last = max((at for at, run in enumerate(plan.runs) if run.step.effect == "write"), default=-1)
    return [run for run in plan.runs[last + 1 :] if run.step.effect == "read"]


def _shown(run: Run, bound: Bound) -> list[Ground]:
    """The fields of the records that the call is about."""
    glossary = bound.tool.glossary
    ids = [value for path, value in leaves(bound.arguments) if glossary.field(field_of(path)).is_id]
    records = [record for (_, key), record in records_in(run.result.value, glossary) if key in ids]
    if isinstance(run.result.value, dict) and any(value in ids for value in run.step.arguments.values()):
        records.append(run.result.value)
    return [(field_of(path), value) for path, value in leaves(records)]


def _readers(plan: Plan, bound: Bound) -> Iterator[tuple[Tool, Aim]]:
    """The tools that read a record of the goal whole, as `get_order` does, and then those that list the user's own."""
    nodes, tools = plan.graph.nodes, plan.domain.tools
    for subject in bound.records:
        for tool in (tools[name] for name, node in nodes.items() if node.effect == "read"):
            needed = [slot for slot in tool.slots if slot.required]
            if len(needed) == 1 and subject.noun == tool.term.noun == noun_for(tool.name, needed[0]):
                yield tool, Aim(seeking=("",), given={needed[0].key: Subject(subject.value, subject.source)})
    for mention in (subject.mention for subject in bound.records if subject.mention):
        for edge in (edge for edge in plan.graph.into(bound.tool.name, mention.parameter) if edge.finds):
            keys = tuple(slot.key for slot in tools[edge.source].slots if slot.required)
            if {nodes[edge.source].roles.get(key) for key in keys} == {"actor"}:
                yield tools[edge.source], Aim(seeking=("",), again=keys)  # with no filter that could hide the record
