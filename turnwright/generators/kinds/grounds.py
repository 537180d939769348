"""What a rule or a tool looked at before it said no, and the reads that would show an agent the same."""

from collections.abc import Iterator
from contextlib import suppress

from turnwright.domains.names import is_id, object_of, singular
from turnwright.domains.paths import field_of, leaves
from turnwright.domains.records import records_in
from turnwright.domains.watching import Ground
from turnwright.generators.planning.binding import bind
from turnwright.generators.planning.fields import noun_for
from turnwright.generators.planning.plan import Aim, Bound, DeadEnd, Plan, Run, Subject
from turnwright.schemas.base import Json


def showing(plan: Plan, bound: Bound, grounds: list[Ground], may_read: bool) -> tuple[str, ...] | None:
    """The steps whose results show all these grounds, with more reads if need be. None if nothing does."""
    ids = [value for path, value in leaves(bound.arguments) if is_id(field_of(path))]
    readers = _readers(plan, bound) if may_read else iter(())
    while grounds:
        current = _since_the_last_write(plan)
        steps = [next((run.step.id for run in current if one in _shown(run, ids)), "") for one in grounds]
        if all(steps):
            return tuple(dict.fromkeys(steps))
        if (reader := next(readers, None)) is None:
            break
        with suppress(DeadEnd):
            if any(one in _shown(plan.fork().run(reader), ids) for one in grounds):
                plan.run(reader)
    return None


def _since_the_last_write(plan: Plan) -> list[Run]:
    last = max((at for at, run in enumerate(plan.runs) if run.step.effect == "write"), default=-1)
    return [run for run in plan.runs[last + 1 :] if run.step.effect == "read"]


def _shown(run: Run, ids: list[Json]) -> list[Ground]:
    """The fields of the records that the call is about."""
    records = [record for (_, key), record in records_in(run.result.value) if key in ids]
    if isinstance(run.result.value, dict) and any(value in ids for value in run.step.arguments.values()):
        records.append(run.result.value)
    return [(field_of(path), value) for path, value in leaves(records)]


def _readers(plan: Plan, bound: Bound) -> Iterator[Bound]:
    """A call that reads each record of the goal whole, as `get_order` does."""
    for subject in bound.records:
        for node in plan.graph.nodes.values():
            tool = plan.domain.tools[node.name]
            needed = [slot for slot in tool.slots if slot.required] if node.effect == "read" else []
            if len(needed) == 1 and subject.noun == singular(object_of(tool.name)) == noun_for(tool.name, needed[0]):
                given = {needed[0].key: Subject(subject.value, subject.source)}
                yield bind(plan, tool, Aim(seeking=("",), given=given))
